import numpy as np
import pandas as pd
import pytest

from somlab import SOM, SomlabError, SomlabWarning, analyze
from somlab.analysis.coordinates import find_coordinates
from somlab.analysis.ions import lacks_units, major_ions
from somlab.analysis.times import as_times
from somlab.figures.piper import piper_points

LINE = SOM.from_codebook(pd.DataFrame({"x": [0.0, 1, 2]}), (1, 3))
# One meq/L of each, and so a balanced water.
WATER = {"Ca (mg/L)": 20.039, "Mg_mgL": 12.1525, "Na+ µmol/l": 1000, "Cl- [meq/L]": 1, "SO4-S mg L-1": 16.03}


def followed(rows, **options):
    visits = pd.DataFrame(rows, columns=["plot", "year", "x"])
    return analyze(LINE, visits[["x"]], visits[["plot", "year"]], clustering=[1, 2, 3], shuffles=0, **options)


def test_transitions_follow_each_subject_in_time_over_gaps_and_repeats():
    rows = [
        ("b", 9, 2),
        ("a", 10, 1),
        ("a", 2, 0),
        ("b", 1, 2),
        ("a", 3, 2),
        ("a", 3, 0),
        ("a", 3, 0.1),
        ("b", None, 0),
    ]
    with pytest.warns(SomlabWarning, match="lack of a 'year': 1 sample"):
        analysis = followed(rows, time="year")
    assert analysis.transitions.to_numpy().tolist() == [[1, 1, 0], [0, 0, 0], [0, 0, 1]]
    path = analysis.trajectories.query("on_path and subject == 'a'")
    assert (path.index.tolist(), path["elapsed"].tolist()[1:]) == ([2, 5, 1], [1, 7])
    assert len(analysis.trajectories) == 7


def test_time_needs_a_column_and_a_subject_if_it_repeats():
    rows = [(plot, year, year) for plot in "abc" for year in range(3)]
    for options, cause in [({"time": "month"}, "not among"), ({"time": "year", "subject": "none"}, "--subject")]:
        with pytest.raises(SomlabError, match=cause):
            followed(rows, **options)
    with pytest.raises(SomlabError, match="--time"):
        _ = followed(rows).transitions


def test_what_all_subjects_share_in_a_year_is_tested_by_year():
    visits = pd.DataFrame([(plot, year) for plot in "abcdefgh" for year in range(6)], columns=["plot", "year"])
    visits["rain"], table = visits["year"] ** 2.0, pd.DataFrame({"x": visits["year"] // 2})
    tests = analyze(LINE, table, visits, clustering=[1, 2, 3], shuffles=0, time="year").differences.tests
    assert tests.at[("environment", "rain"), "subject"] == "year"
    assert tests.at[("environment", "rain"), "p_value"] > 0.05  # six years, and not 48 samples


@pytest.mark.parametrize(
    "times",
    [
        ["2020-02-01", "2020-10-01 12:00", None],
        ["02.12.2019", "01.01.2020", None],
        ["31/01/2020", "01/02/2020", None],
        ["01/31/2020", "02/01/2020", None],
        ["Sep 2020", "Apr 2021", None],
        ["visit-2", "visit-10", None],
        ["-10", "-2", None],
        pd.Categorical(["spring", "autumn", None], ["spring", "autumn"], ordered=True),
    ],
)
def test_times_are_put_in_order(times):
    first, second, missing = as_times(pd.Series(times))
    assert first < second
    assert pd.isna(missing)


@pytest.mark.parametrize(
    ("times", "cause"), [(["01/02/2020", "02/01/2020"], "day or the month"), (["wet", "dry"], "'wet'")]
)
def test_unclear_times_are_refused(times, cause):
    with pytest.raises(SomlabError, match=cause):
        as_times(pd.Series(times))


@pytest.mark.parametrize(
    ("names", "scale", "axes"),
    [
        (["Lat", "decimalLongitude"], 1, ["longitude", "latitude"]),
        (["coord_y", "coord_x"], 1e5, ["x", "y"]),
        (["Northing (m)", "Easting (m)"], 1e5, ["x", "y"]),
        (["lat", "long"], 1e5, None),
        (["lateral roots", "long shoots"], 1, None),
    ],
)
def test_coordinates_are_known_by_their_names(names, scale, axes):
    places = find_coordinates(pd.DataFrame(scale * np.array([[50.0, 8], [51, 9]]), columns=names))
    assert (places is None) if axes is None else (list(places), places.iloc[0, 0]) == (axes, 8 * scale)


def test_ions_are_converted_by_their_own_units():
    ions = major_ions([pd.DataFrame([WATER | {"ANC_mgL_CaCO3": 50.0435}, WATER | {"Cl- [meq/L]": None}])], None)
    np.testing.assert_allclose(ions.iloc[0, :-1].astype(float), [1] * 6 + [0], atol=1e-9)
    assert ions["water_type"].iloc[0] == "mixed"
    assert ions.iloc[1].isna().all()


@pytest.mark.parametrize(
    "carbon", [{}, {"HCO3": 61}, {"alkalinity mg/L": 50}, {"HCO3 mg/L": 61, "HCO3 (meq/L)": 1}, {"HCO3 mg/kg": 61}]
)
def test_unclear_ions_give_nothing(carbon):
    assert major_ions([pd.DataFrame([WATER | carbon])], None) is None
    assert lacks_units([*WATER, *carbon]) == ("HCO3" in carbon)


def test_given_units_serve_only_names_without_their_own():
    ions = major_ions([pd.DataFrame([WATER | {"HCO3": 3 * 61.017}])], "mg/L")
    assert (ions.at[0, "HCO3"], ions.at[0, "Cl"], ions.at[0, "water_type"]) == (pytest.approx(3), 1, "mixed-HCO3")


def test_the_diamonds_point_is_where_the_triangles_points_project():
    cations, anions, diamond = piper_points(np.random.default_rng(0).dirichlet([1, 1, 1], (5, 2)).reshape(5, 6))
    np.testing.assert_allclose(np.degrees(np.arctan2(*(diamond - cations).T[::-1])), 60)
    np.testing.assert_allclose(np.degrees(np.arctan2(*(diamond - anions).T[::-1])), 120)


@pytest.mark.parametrize(
    ("nitrate", "balance"),
    [
        ({"NO3 mg/L": 62.004}, -1 / 7),
        ({"NO3-N (mg/L)": 14.007}, -1 / 7),
        ({"NO3 mg/L": np.nan}, 0),
        ({"NO3": 9}, 0),
        ({"NO3 mg/L": -0.01, "Ca_n": 3}, 0),
    ],
)
def test_nitrate_counts_in_the_balance_if_its_units_are_clear(nitrate, balance):
    ions = major_ions([pd.DataFrame([WATER | {"HCO3 meq/L": 1} | nitrate])], None)
    assert (ions.at[0, "charge_balance"], ions.at[0, "water_type"]) == (pytest.approx(balance, abs=1e-9), "mixed")
