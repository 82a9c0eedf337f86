import numpy as np
import pandas as pd
import pytest
import xarray as xr

from somlab import SomlabError
from somlab.analysis.occurrence import Occurrence
from somlab.data.fields.calendar import months_named


def dated(units, times):
    return Occurrence(np.array(units), 3, xr.DataArray(times, {"time": times}, "time").time)


def test_nothing_is_counted_across_a_gap_or_a_step_without_a_unit():
    days = ["2000-12-30", "2000-12-31", "2001-01-01", "2001-01-02", "2001-12-01", "2001-12-02", "2001-12-03"]
    found = dated([0, 0, 0, 1, 1, -1, 1, 0], pd.to_datetime([*days, "2001-12-04"]))
    assert found.transitions.to_numpy().tolist() == [[2, 1, 0], [1, 0, 0], [0, 0, 0]]
    expected = [[2 / 3, 2, 2, 3], [0, 3, 1, 1], [np.nan, 0, np.nan, 0]]
    np.testing.assert_allclose(found.persistence[["stays", "episodes", "mean_duration", "longest"]], expected)
    assert found.noun == "day"
    assert found.by_year.index.tolist() == [2001, 2002]  # winters
    np.testing.assert_allclose(found.by_year, [[4, 0.75, 0.25, 0], [3, 1 / 3, 2 / 3, 0]])


@pytest.mark.parametrize("calendar", ["standard", "noleap", "360_day"])
def test_frequencies_are_those_of_a_cross_table_in_any_calendar(calendar):
    times = xr.date_range("2003-01-01", periods=800, calendar=calendar)
    units = np.random.default_rng(0).integers(3, size=800)
    found, years, months = dated(units, times), np.array(times.year), np.array(times.month)
    seasons = np.array(["DJF"] * 2 + ["MAM"] * 3 + ["JJA"] * 3 + ["SON"] * 3 + ["DJF"])[months - 1]
    for table, keys in (
        (found.by_year, years),
        (found.by_season, seasons),
        (found.by_year_and_season, [years + (months == 12), seasons]),
    ):
        np.testing.assert_allclose(table[[0, 1, 2]], pd.crosstab(keys, units, normalize="index").loc[list(table.index)])
        assert table["steps"].sum() == 800
    assert found.transitions.to_numpy().sum() == 799


def test_months_follow_each_other_although_their_lengths_differ():
    months = pd.date_range("2000-01-01", periods=36, freq="MS")
    found = dated([0] * 9, months[months.month.isin([1, 2, 3])])
    assert (found.noun, found.transitions.loc[0, 0], found.by_year.index.tolist()) == ("month", 6, [2000, 2001, 2002])


def test_steps_without_dates_have_no_seasons():
    found = Occurrence(np.array([0, 1, 1]), 2)
    assert found.by_season is found.by_year is None
    assert found.transitions.to_numpy().tolist() == [[0, 1], [0, 1]]


def test_seasons_by_initials_or_numbers():
    assert [months_named(each) for each in ("djf", "JJAS", "11, 12,1")] == [[12, 1, 2], [6, 7, 8, 9], [11, 12, 1]]
    for wrong in ("winter", "13", "J", "MA,"):
        with pytest.raises(SomlabError, match="--season"):
            months_named(wrong)
