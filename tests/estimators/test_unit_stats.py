import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from scipy import stats
from simulated_fields import simulated_pressure

from somlab import SOM, SomlabError

pytestmark = pytest.mark.filterwarnings("ignore::somlab.SomlabWarning")

NAIVE = {
    "mean": np.mean,
    "median": np.median,
    "std": lambda values: np.std(values, ddof=1),
    "var": lambda values: np.var(values, ddof=1),
    "mad": stats.median_abs_deviation,
    "nmad": lambda values: stats.median_abs_deviation(values, scale="normal"),
    "iqr": stats.iqr,
    "min": min,
    "max": max,
    "sum": sum,
    "count": len,
    0.84: lambda values: np.quantile(values, 0.84),
    np.ptp: np.ptp,
}


@pytest.fixture(scope="module")
def case():
    """Unit 3 wins no row, row 0 has no unit, and two values are missing."""
    rng = np.random.default_rng(0)
    rows, values = rng.uniform(-0.4, 2.4, (90, 2)), rng.lognormal(size=90)
    rows[0], values[[1, 2]] = np.nan, [np.nan, np.inf]
    units = np.r_[-1, np.round(rows[1:].mean(axis=1)).astype(int)]
    return SOM.from_codebook([[0, 0], [1, 1], [2, 2], [9, 9]], (2, 2)), rows, values, units


@pytest.mark.parametrize("statistic", NAIVE)
def test_each_statistic_is_that_of_the_units_rows(case, statistic):
    som, rows, values, units = case
    expected = [NAIVE[statistic](values[(units == unit) & np.isfinite(values)]) for unit in range(3)]
    found = som.unit_stats(rows, values, statistic)
    assert type(found) is np.ndarray
    np.testing.assert_allclose(found, [*expected, 0 if statistic in ("sum", "count") else np.nan])


def test_named_values_follow_their_rows_and_keep_their_names(case):
    som, rows, values, _ = case
    table = pd.DataFrame(rows, [f"g{number}" for number in range(90)])
    given = pd.DataFrame({"z": values, "twice": 2 * values}, table.index).sample(frac=1, random_state=0)
    expected = som.unit_stats(rows, values, "median")
    found = som.unit_stats(table, given, "median")
    np.testing.assert_allclose(found[["z", "twice"]], np.c_[expected, 2 * expected])
    pd.testing.assert_series_equal(som.unit_stats(table, given["z"], "median"), found["z"])
    np.testing.assert_allclose(som.unit_stats(rows, np.ma.masked_invalid(values), "median"), expected)


def test_another_field_gives_composites_by_date():
    field, rain = simulated_pressure(), simulated_pressure(150, seed=1, lat=np.arange(3.0)).rename("rain")
    som = SOM((1, 3), algorithm="batch").fit(field)
    expected = rain[:120].groupby(som.predict(field)).mean()
    xr.testing.assert_allclose(
        som.unit_stats(field, rain[::-1].transpose("lon", "time", "lat")).transpose(*expected.dims), expected
    )
    with pytest.raises(SomlabError, match="each time of X once"):
        som.unit_stats(field, rain[5:])


@pytest.mark.parametrize(
    ("values", "statistic", "message"),
    [
        (np.ones(89), "mean", "each of the 90 samples"),
        (["a"] * 90, "mean", "must be numbers"),
        (np.ones(90), "average", "must be one of"),
        (np.ones(90), 84, "from 0 to 1"),
        (np.ones(90), np.sort, "one number"),
    ],
)
def test_mistakes(case, values, statistic, message):
    with pytest.raises(SomlabError, match=message):
        case[0].unit_stats(case[1], values, statistic)


def test_the_plot_shows_the_statistic(case):
    som, rows, values, _ = case
    plt.switch_backend("agg")
    ax = som.plot.overlay(values, rows, statistic="iqr")
    np.testing.assert_allclose(ax.collections[0].get_array().filled(np.nan), som.unit_stats(rows, values, "iqr"))
    assert ax.child_axes[0].get_ylabel().startswith("Interquartile range")
    plt.close("all")


def test_errors_decide_the_unit_in_the_statistic_and_the_plots(case):
    som, rows, values, plain = (case[0], *(each[3:] for each in case[1:]))
    errors = np.random.default_rng(0).lognormal(0, 1, rows.shape).astype(np.float32)
    units = (((rows[:, None] - som.codebook_) / errors[:, None]) ** 2).sum(axis=2).argmin(axis=1)
    assert np.mean(units == plain) < 0.8
    expected = [*(np.median(values[units == unit]) for unit in range(3)), np.nan]
    np.testing.assert_allclose(som.unit_stats(rows, values, "median", errors=errors), expected)
    plt.switch_backend("agg")
    ax = som.plot.overlay(values, rows, statistic="median", errors=errors)
    np.testing.assert_allclose(ax.collections[0].get_array().filled(np.nan), expected)
    counts = {text.get_text() for text in som.plot.hits(rows, errors=errors).findobj(plt.Text)}
    assert set(map(str, np.bincount(units))) <= counts
    plt.close("all")
    with pytest.raises(SomlabError, match="pass the table as X"):
        som.unit_stats(None, values, errors=errors)
