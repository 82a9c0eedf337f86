"""A metric that is no more than an entry in `METRICS` works everywhere, and agrees with the oracle."""

import math
import sys

import numpy as np
import oracle
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from somlab import SOM, NeuralGas, SomlabError, load
from somlab.backends.cpu.online.choice import map_learner
from somlab.cli.main import main
from somlab.core import schedules
from somlab.core.formulas import max_of, ratio_of, root_of_squares, sum_of
from somlab.core.grid import Grid
from somlab.core.kohonen import Plan
from somlab.core.metrics import METRICS, Metric, metric_named

pytestmark = pytest.mark.filterwarnings("ignore::somlab.SomlabWarning")
WAVE_HEDGES = Metric(
    name="wavehedges",
    title="Wave Hedges",
    description="the sum of the differences, each over the greater value",
    formula=sum_of(lambda x, w: abs(x - w) / max(x, w)),
    non_negative=True,
)
SHAPE, WEIGHTS = (4, 5), np.array([1, 0.5, 2, 0, 1, 3, 1, 1, 0.2])
APART = oracle.grid_distances(SHAPE)


def naive(row, units, weights, share):
    greater = np.maximum(row, units)
    return share * (weights * np.abs(row - units) / np.where(greater > 0, greater, 1)).sum(axis=1)


@pytest.fixture(autouse=True)
def _added(monkeypatch):
    monkeypatch.setitem(METRICS, "wavehedges", WAVE_HEDGES)


def table(n_rows):
    """Rows with zeros and gaps, and units with zeros, so that some terms are 0 / 0."""
    rng = np.random.default_rng(n_rows)
    rows, units = (rng.random((count, 9)) * (rng.random((count, 9)) > 0.2) for count in (n_rows, 20))
    rows[:, 4:][rng.random((n_rows, 5)) < 0.1] = np.nan
    return rows, units


def som(start, **settings):
    return SOM(SHAPE, metric="wavehedges", feature_weights=WEIGHTS, init=start, **settings)


def test_online_training():
    rows, start = table(150)
    metric, plan = metric_named("wavehedges", WEIGHTS), Plan(Grid(*SHAPE), "gaussian", (3, 0.3), (0.5, 0.02), 150, 150)
    learner = map_learner(rows, start, metric, plan)
    learner.present(rows, np.arange(150), 0)
    rates, radii = (schedules.two_phase(ends, np.linspace(0, 1, 150)) for ends in [(0.5, 0.02), (3, 0.3)])
    expected = oracle.online_steps(rows, start, APART, rates, radii, "gaussian", naive, WEIGHTS)
    assert_allclose(learner.codebook, expected, rtol=1e-9)


@pytest.mark.parametrize("source", ["array", "file"])
def test_batch_training_on_enough_rows_for_a_screen(source, tmp_path):
    rows, start = table(3001)
    np.save(tmp_path / "rows.npy", rows)
    given = rows if source == "array" else tmp_path / "rows.npy"
    fitted, expected = som(start, algorithm="batch", epochs=2, radius=(1.2, 0.6)).fit(given), start
    for radius in (1.2, 0.6):
        expected = oracle.batch_epoch(rows, expected, oracle.neighborhood(APART, radius), naive, WEIGHTS)
    assert_allclose(fitted.codebook_, expected, rtol=1e-9)
    oracle.assert_exact(rows, expected, fitted.labels_, None, naive, WEIGHTS)


def test_a_saved_map_predicts_transforms_and_has_a_umatrix(tmp_path):
    rows, units = table(60)
    som(units, epochs=2, radius=0.3).fit(rows).save(tmp_path / "map.somlab")
    loaded = load(tmp_path / "map.somlab")
    units, rows[7] = loaded.codebook_, np.nan
    assert_array_equal(loaded.predict(rows), oracle.best_two(rows, units, naive, WEIGHTS)[0])
    assert_allclose(loaded.transform(rows), oracle.distances(rows, units, naive, WEIGHTS), rtol=1e-9)
    assert_allclose(loaded.umatrix().ravel(), oracle.umatrix(units, APART, naive, WEIGHTS), rtol=1e-9)
    assert loaded.quantization_error(rows) == pytest.approx(oracle.quantization_error(rows, units, naive, WEIGHTS))
    del METRICS["wavehedges"]
    with pytest.raises(SomlabError):
        load(tmp_path / "map.somlab")


def test_another_network():
    rows = table(60)[0]
    gas = NeuralGas(n_units=5, metric="wavehedges").fit(rows)
    oracle.assert_exact(rows, gas.codebook_, gas.labels_, None, naive)


def test_its_domain_is_checked():
    rows, units = table(60)
    rows[7, 2] = -1
    with pytest.raises(SomlabError, match=r"Row 7, column 2 is negative.*Wave Hedges"):
        som(units).fit(rows)


def test_the_command(monkeypatch, tmp_path):
    pd.DataFrame(table(60)[0], columns=list("abcdefghi")).to_csv(tmp_path / "table.csv", index=False)
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(
        sys,
        "argv",
        ["somlab", "map", "table.csv", "--output=out", "--metric=wavehedges", "--shuffles=9", "--figures=none"],
    )
    with pytest.raises(SystemExit) as ending:
        main()
    assert not ending.value.code
    assert "Wave Hedges distance" in (tmp_path / "out" / "methods.txt").read_text(encoding="utf-8")


@pytest.mark.parametrize(
    ("form", "term", "join"),
    [
        (sum_of, lambda x, w: x != w, sum),
        (sum_of, lambda x, w: 2 * (x - w) * (x - w), sum),
        (max_of, lambda x, w: abs(math.log1p(x) - np.sqrt(w)) if x else 0, max),
        (root_of_squares, lambda x, w: x**0.5 - w**0.5, lambda terms: math.hypot(*terms)),
        (lambda term: ratio_of(term, lambda x, w: 1), lambda x, w: min(x, w), np.mean),
    ],
)
def test_a_term_is_plain_python(form, term, join):
    units = table(1)[1]
    expected = [[join([term(*pair) for pair in zip(row, unit, strict=True)]) for unit in units] for row in units[:3]]
    assert_allclose(Metric("any", "any", "", form(term)).pairwise(units[:3], units), expected, rtol=1e-9)
