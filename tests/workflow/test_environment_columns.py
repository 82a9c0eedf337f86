"""What the environment's columns are taken for, and which of them can be tested."""

import numpy as np
import pandas as pd
import pytest

from somlab import SomlabError, map_table

pytestmark = pytest.mark.filterwarnings("ignore::somlab.SomlabWarning")
RNG = np.random.default_rng(0)
PLOT, YEAR = np.repeat(np.arange(24), 4), np.tile(np.arange(2001, 2005), 24)
NAMES = pd.Index([f"S{number}" for number in range(96)], name="sample")
# The first year stands apart, and so does the first plot.
TABLE = pd.DataFrame(RNG.normal(size=(96, 4)), NAMES, list("abcd")).round(2)
TABLE["a"] += 12 * (YEAR == 2001)
TABLE["b"] += 30 * (PLOT == 0)
ENV = pd.DataFrame(
    {"plot": PLOT, "year": YEAR, "first": (YEAR == 2001) * 1, "p0": (PLOT == 0) * 1, "GROUP": PLOT % 4 + 1}, NAMES
).assign(soil=PLOT % 3 * 10, **{"db.no": RNG.permutation(96) + 7000})


def mapped(table=TABLE, env=ENV, **options):
    return map_table(table, env, **{"clusters": 3, "shuffles": 0, "time": "year"} | options)


@pytest.fixture(scope="module")
def result():
    return mapped()


def test_groups_are_classes_and_a_records_number_is_an_identifier(result):
    kinds = result.analysis.environment["kind"]
    assert kinds[["GROUP", "db.no", "soil"]].tolist() == ["class", "identifier", "number"]


def test_columns_are_dropped_and_made_classes():
    result = mapped(env_drop="first, p0", env_classes="soil")
    assert result.analysis.environment.at["soil", "kind"] == "class"
    assert not {"first", "p0"} & set(result.analysis.labels)
    assert result.options.flags()[1:3] == ["--env-drop=first,p0", "--env-classes=soil"]
    with pytest.raises(SomlabError, match="--env-drop names 'sol', which the environment lacks: its columns are"):
        mapped(env_drop="sol")


def test_four_years_cannot_test_what_marks_one_of_them(result):
    first = result.analysis.environment.loc["first"]
    assert first["effect"] > 0.9
    assert np.isnan(first["p_value"])
    assert ("environment", "first") not in result.analysis.differences.tests.index
    assert "No test was made of first, with one value for each year: 4 of" in " ".join(result.findings)


def test_one_plot_of_24_is_no_rarer_than_that(result):
    tests = result.analysis.differences.tests
    assert tests.at[("environment", "p0"), "H"] > 20
    assert tests.at[("environment", "p0"), "p_value"] == pytest.approx(1 / 24)


def test_the_summary_does_not_contradict_the_figures():
    """Two huge values hide from a test of means what the ranks show."""
    skewed = np.where(YEAR == 2001, 1.0, 0) + RNG.uniform(size=96)
    skewed[[4, 5]] = 1e6
    result = mapped(env=ENV[[]].assign(zinc=skewed), time=None)
    assert result.analysis.differences.tests.at[("environment", "zinc"), "q_value"] < 0.001
    assert result.analysis.environment.at["zinc", "q_value"] > 0.05
    assert [line for line in result.findings if "zinc" in line] == [
        "The evidence is mixed for zinc: of the test of means and that of ranks, only one shows a difference."
    ]


def test_a_time_that_helps_to_name_the_samples_stays_a_number():
    table = pd.concat([ENV[["plot", "year"]], TABLE], axis=1).reset_index(drop=True)
    assert mapped(table, None, id="plot+year").analysis.environment.at["year", "kind"] == "number"


@pytest.mark.parametrize("values", [(0, 1), ("mown", "burnt")])
@pytest.mark.parametrize(("each", "tested"), [(3, False), (4, True)])
def test_three_plots_against_three_could_never_pass(values, each, tested):
    env = ENV[["plot"]].assign(use=np.take(values, PLOT % 2))[: 8 * each]
    found = mapped(TABLE[: 8 * each], env, time=None).analysis.environment
    assert pd.notna(found.at["use", "p_value"]) == tested


def test_richness_and_doses_stay_numbers():
    env = ENV[[]].assign(species=3 + np.arange(96) % 8, treatment=PLOT % 4 * 50)
    assert mapped(env=env, time=None).analysis.environment["kind"].tolist() == ["number"] * 2
