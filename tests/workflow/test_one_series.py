"""Samples that follow one another in time are not independent."""

import numpy as np
import pandas as pd
import pytest

from somlab import map_table
from somlab.analysis.environment import _eta_of_a_stretch
from somlab.analysis.significance import shift_test

pytestmark = pytest.mark.filterwarnings("ignore::somlab.SomlabWarning")
RNG = np.random.default_rng(0)
MONTHS = pd.date_range("1990", periods=240, freq="MS")


def walks(names):
    return pd.DataFrame(RNG.normal(size=(240, len(names))).cumsum(axis=0).round(2), columns=list(names))


def shuffled(table):
    """The file's order must not matter."""
    return table.assign(date=MONTHS).sample(frac=1, random_state=0).reset_index(drop=True)


def test_every_shift_of_a_short_series_is_tried():
    values, groups = RNG.normal(size=12).cumsum(), np.repeat([0, 1, 0, 2], 3)
    there_and_back = np.r_[values, values[::-1]]

    def eta_squared(series):
        return pd.Series(series).groupby(groups).transform("mean").var() / series.var(ddof=1)

    null = np.array([eta_squared(np.roll(there_and_back, -shift)[:12]) for shift in range(24)])
    p = shift_test(_eta_of_a_stretch, np.column_stack([values, np.ones(12), values**2]), groups, 999, RNG)
    assert p.item() == pytest.approx(np.mean(null >= null[0] - 1e-9))


def test_unrelated_random_walks_neither_differ_nor_are_predicted():
    others = [f"walk_{letter}" for letter in "abcdefghij"]
    table = shuffled(pd.concat([walks("pqrs"), walks(others)], axis=1))
    result = map_table(table, time="date", label=others, predict="walk_a", clusters=3, shuffles=0)
    assert (result.analysis.environment.loc[others, "q_value"] > 0.05).all()
    assert "environment" not in result.analysis.differences.tests.index.get_level_values("kind")
    found = result.analysis.prediction
    assert found.skill[1] < 0
    assert np.count_nonzero(np.diff(found.folds[np.argsort(table["date"].to_numpy())])) == 4
    assert "held-out stretches of time" in result.findings[-1]


def test_a_column_that_follows_the_spells_still_passes():
    spell = np.repeat(RNG.integers(0, 2, 40), 6)
    table = pd.DataFrame(RNG.normal(size=(240, 5)) + 3 * spell[:, None], columns=[*"pqrs", "rain"]).round(2)
    result = map_table(shuffled(table), time="date", label="rain", clusters=2, shuffles=0)
    assert result.analysis.environment.at["rain", "q_value"] < 0.01
