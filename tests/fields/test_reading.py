"""Fields through `SOM`: areas, masks, matching by coordinates, several variables, chunks."""

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from simulated_fields import naive_distances, simulated_pressure

from somlab import SOM, NeuralGas, SomlabError, SomlabWarning, SOMRegressor, load, ordinate, place
from somlab.data.fields import columns
from somlab.data.fields.adapter import training_field
from somlab.data.fields.axes import cell_areas


def fitted(field, **settings):
    return SOM((2, 3), grid="rect", algorithm="batch", **settings).fit(field)


@pytest.fixture(scope="module")
def field():
    field = simulated_pressure()
    field[:, 2, 3] = field[:, 0, :2] = np.nan  # land
    field[5:9, 4] = np.nan  # a passing gap
    return field


@pytest.fixture(scope="module")
def som(field):
    return fitted(field)


def test_the_search_is_that_of_the_area_weighted_oracle(som, field):
    distances = naive_distances(field, som.patterns())
    np.testing.assert_array_equal(som.labels_, distances.argmin(axis=1))
    np.testing.assert_allclose(som.transform(field), distances, rtol=1e-6)
    assert (som.labels_ != naive_distances(field, som.patterns(), xr.ones_like(field.lat)).argmin(axis=1)).any()


def test_principal_components_weight_by_area_as_the_map_does():
    field = simulated_pressure()
    areas = np.cos(np.radians(field.lat))
    expected = ordinate((field * np.sqrt(areas)).to_numpy().reshape(len(field), -1), "pca").explained
    np.testing.assert_allclose(ordinate(field, "pca").explained[:2], expected[:2], rtol=1e-3)


def test_at_no_radius_the_patterns_are_the_composites_of_their_days(field):
    som = fitted(field, radius=(1, 0), epochs=300)
    composites = field.groupby(som.predict(field)).mean()
    patterns = som.patterns()
    assert patterns.dims == ("unit", "lat", "lon")
    assert (patterns.name, patterns.units, patterns.col.values.tolist()) == ("slp", "hPa", [0, 1, 2] * 2)
    xr.testing.assert_allclose(patterns.drop_vars(["row", "col"]), composites)
    assert som.n_features_in_ == 7 * 7 - 3


REARRANGED = {
    "reversed latitudes": lambda f: f.isel(lat=slice(None, None, -1)),
    "longitudes from 0 to 360": lambda f: f.assign_coords(lon=f.lon % 360).sortby("lon"),
    "time last": lambda f: f.transpose("lon", "lat", "time"),
    "other names": lambda f: f.rename(lat="latitude", lon="longitude", time="valid_time").rename("msl"),
    "stacked and reversed": lambda f: f.isel(lat=slice(None, None, -1)).stack(cell=("lat", "lon")),
    "stacked without its land": lambda f: f.stack(cell=("lon", "lat")).dropna("cell", how="all"),
    "a wider region": lambda f: f.reindex(lat=np.arange(0, 90, 5.0), lon=np.arange(-90, 90, 15.0), fill_value=0),
    "rounded coordinates": lambda f: f.assign_coords(lat=(f.lat + 1e-4).astype("f4"), lon=f.lon - 1e-14),
    "one level": lambda f: f.expand_dims(level=[1000], axis=1),
    "in a Dataset with bounds": lambda f: xr.Dataset({"slp": f, "time_bnds": (("time", "b"), np.zeros((120, 2)))}),
    "millibars": lambda f: f.assign_attrs(units="mb"),
    "chunked": lambda f: f.isel(lat=slice(None, None, -1)).chunk(time=50, lon=3),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("how", REARRANGED)
def test_new_data_is_matched_by_its_coordinates(som, field, how):
    units = som.predict(REARRANGED[how](field))
    np.testing.assert_array_equal(units, som.labels_)
    np.testing.assert_array_equal(units[units.dims[0]], field.time)


def test_a_map_of_a_stacked_field_has_the_same_grid(som, field):
    stacked = fitted(field.stack(cell=("lat", "lon")))
    xr.testing.assert_allclose(stacked.patterns(), som.patterns())


def test_one_moment_is_one_sample(som, field):
    assert som.predict(field[17]).values.tolist() == [som.labels_[17]]
    bare = xr.DataArray(field.values[:, 1:, 4:].clip(0, 2000), dims=("member", "y", "x")).fillna(1010)
    plain = fitted(bare)
    assert plain.predict(bare[3]).values.tolist() == [plain.labels_[3]]
    np.testing.assert_array_equal(plain.codebook_, fitted(bare.values.reshape(120, -1)).codebook_)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda f: f.isel(lat=slice(2, None)), "lacks the map's lat 20.0, 30.0"),
        (lambda f: f.assign_coords(lon=f.lon + 7.5), "lacks the map's lon"),
        (lambda f: f.isel(lat=3), "lacks the map's lat"),
        (lambda f: f.mean("lon"), "has the dimension 'lon'"),
        (lambda f: f.assign_attrs(units="Pa"), "is in 'Pa'"),
        (lambda f: f.expand_dims(member=3, axis=1), "3 of 'member'"),
        (lambda f: f.isel(time=[]), "empty"),
        (
            lambda f: f.where((f.lat != 50) | (f.lon != 15), np.inf),
            r"2000-01-01.*slp\(lat=50.0, lon=15.0\) is infinite",
        ),
    ],
)
def test_a_field_that_does_not_fit_is_refused(som, field, change, message):
    with pytest.raises(SomlabError, match=message):
        som.predict(change(field))


def test_what_cannot_be_trained_on_or_put_on_a_grid(field):
    for bad, message in (
        (field[0], "no time steps"),
        (field * np.nan, "no values"),
        (field.astype(str), "real numbers"),
    ):
        with pytest.raises(SomlabError, match=message):
            fitted(bad)
    of_table = fitted(field.fillna(0).values.reshape(120, -1))
    for call in (of_table.patterns, lambda: of_table.predict(field.stack(cell=("lat", "lon")))):
        with pytest.raises(SomlabError, match="trained on a table"):
            call()


def test_the_level_is_found_in_any_units_and_another_is_refused(field):
    def at(levels, units, name):
        stack = xr.concat([field[::-1].assign_coords(time=field.time), field][-len(levels) :], name)
        return stack.assign_coords({name: (name, levels, {"units": units})})

    for trained in (at([500], "hPa", "level"), at([500], "hPa", "level").squeeze()):
        som = fitted(trained)
        np.testing.assert_array_equal(som.predict(at([85000, 50000], "Pa", "plev")), som.labels_)
        with pytest.raises(SomlabError, match="lacks the map's level 500"):
            som.predict(at([850], "hPa", "level").squeeze())


def test_areas_are_those_of_the_sphere():
    def areas(lat, lon):
        return cell_areas(xr.DataArray(np.zeros((len(lat), len(lon))), {"lat": lat, "lon": lon}))

    edges = 10 + 60 * np.linspace(0, 1, 41) ** 1.2
    exact = np.diff(np.sin(np.radians(edges)))[3:-1]
    stretched = areas((edges[1:] + edges[:-1]) / 2, [0.0, 1.0])[3:-1, 0]
    np.testing.assert_allclose(stretched / stretched.sum(), exact / exact.sum(), rtol=0.01)
    assert np.ptp(areas([0.0], [0.0, 5, 10, 345, 350, 355])) == 0  # a region across the seam has no wide cell
    lon, lat = np.meshgrid(np.arange(150.0, 210, 2), np.arange(30.0, 80, 2))
    coordinates = {"lat": (("y", "x"), lat), "lon": (("y", "x"), (lon + 180) % 360 - 180)}
    curved = cell_areas(xr.DataArray(lat, coordinates, ("y", "x")))
    np.testing.assert_allclose(curved, np.cos(np.radians(lat)) * np.radians(2) ** 2, rtol=2e-3)


def test_given_areas_are_used_in_place_of_the_grid(field):
    areas = field[0].drop_vars("time").copy(data=np.arange(49.0).reshape(7, 7)).T
    som = fitted(field.assign_coords(cell_area=areas))
    np.testing.assert_allclose(som.transform(field), naive_distances(field, som.patterns(), areas), rtol=1e-6)
    assert np.ptp(fitted(field.assign_coords(cell_area=1)).metric_.weights) == 0


def test_curvilinear_grids_and_stations_are_matched_by_place(field):
    lon, lat = np.meshgrid(field.lon, field.lat)
    places = {"nav_lat": (("y", "x"), lat + lon / 20), "nav_lon": (("y", "x"), lon + lat / 9)}
    curved = xr.DataArray(field.values, {"time": field.time, **places}, ("time", "y", "x"))
    som = fitted(curved)
    turned = curved.isel(y=slice(None, None, -1)).transpose("x", "time", "y").rename(x="i", nav_lat="lat")
    np.testing.assert_array_equal(som.predict(turned.assign_coords(nav_lon=turned.nav_lon % 360)), som.labels_)
    with pytest.raises(SomlabError, match="lacks 7 of the map's 46 places"):
        som.predict(curved.isel(y=slice(-1)))
    stations = field.stack(station=("lat", "lon")).reset_index("station")
    with pytest.warns(SomlabWarning, match="form no grid"):
        som = fitted(stations)
    np.testing.assert_array_equal(som.predict(stations[:, ::-1]), som.labels_)


def test_variables_count_equally_whatever_their_units(field, tmp_path):
    other = simulated_pressure(seed=1).rename("q")
    som, rescaled = (fitted(xr.Dataset({"slp": field, "q": other * factor})) for factor in (1, 1e-6))
    np.testing.assert_array_equal(som.labels_, rescaled.labels_)
    xr.testing.assert_allclose(som.patterns().q, rescaled.patterns().q * 1e6)
    weights, whole = np.cos(np.radians(field.lat)), slice(10, None)
    squares = [
        naive_distances(each[whole], som.patterns()[each.name]) ** 2 / float(each.var("time").weighted(weights).mean())
        for each in (field, other)
    ]
    som.save(tmp_path / "two.somlab")
    again, swapped = load(tmp_path / "two.somlab"), xr.Dataset({"q": other, "slp": field})
    np.testing.assert_allclose(again.transform(swapped)[whole], np.sqrt(np.mean(squares, axis=0)), rtol=1e-6)
    xr.testing.assert_identical(again.patterns(), som.patterns())
    with pytest.raises(SomlabError, match="trained on 'q'"):
        som.predict(field)


def test_a_chunked_field_is_never_whole_in_memory(som, field, monkeypatch):
    monkeypatch.setattr(columns, "_BLOCK_VALUES", (1, 49 * 40))
    convert, sizes = columns._as_rows, []
    monkeypatch.setattr(columns, "_as_rows", lambda *given: sizes.append(len(given[-1])) or convert(*given))
    chunked = field.chunk(lon=4)
    lazy = fitted(chunked, epochs=3)
    np.testing.assert_allclose(lazy.codebook_, fitted(field.copy(), epochs=3).codebook_)
    assert sorted(set(sizes)) == [40, 120]
    assert sizes.count(120) == 1  # the fit in memory
    sizes.clear()
    units = lazy.predict(chunked)
    assert units.chunks
    assert not sizes
    np.testing.assert_array_equal(units, lazy.labels_)
    for settings, message in (({"device": "cuda"}, "Only device='cpu'"), ({"algorithm": "online"}, "Online")):
        with pytest.raises(SomlabError, match=message):
            SOM((2, 2), **settings).fit(chunked)


def test_gaps_are_filled_and_steps_are_placed_in_the_fields_own_terms(som, field):
    turned = field.isel(lat=slice(None, None, -1)).transpose("lon", "time", "lat")
    expected = turned.fillna(som.patterns().sel(unit=som.predict(field)).drop_vars(["unit", "row", "col"]))
    xr.testing.assert_allclose(som.impute(turned), expected)
    assert turned.isnull().sum() > expected.isnull().sum()
    with pytest.warns(SomlabWarning, match="Novelty"):
        pd.testing.assert_index_equal(place(som, field).index, field.indexes["time"])
    gas = NeuralGas(4).fit(field)
    np.testing.assert_array_equal(gas.predict(turned), gas.labels_)


@pytest.mark.parametrize("calendar", ["standard", "noleap", "360_day"])
def test_daily_anomalies_are_the_residuals_of_three_harmonics(calendar):
    field = simulated_pressure(400, "2D", calendar, cycle=20)
    field[::3, 1, 1] = np.nan
    field = field[field.time.dt.month.isin([12, 1, 2, 3])]
    phase = 2 * np.pi * np.array([(t.timetuple().tm_yday - 1) for t in field.indexes["time"]])
    phase /= {"noleap": 365, "360_day": 360}.get(calendar) or np.where(field.time.dt.year == 2000, 366, 365)
    terms = np.column_stack([wave(n * phase) for n in range(4) for wave in (np.cos, np.sin)])
    expected = field.values.reshape(len(field), -1).copy()
    for column in expected.T:
        known = ~np.isnan(column)
        column -= terms @ np.linalg.lstsq(terms[known], column[known])[0]
    np.testing.assert_allclose(training_field(field, anomalies=True).values, expected, atol=1e-6)
    np.testing.assert_allclose(
        training_field(field.chunk(time=50), True).take(np.arange(9)).values, expected[:9], atol=1e-6
    )


def test_new_months_lose_the_training_climatology_and_unknown_months_are_refused():
    field = simulated_pressure(96, "MS", cycle=20)
    early, late = (part[part.time.dt.month <= 6] for part in (field[:60], field[60:] + 3))
    som = fitted(training_field(early, anomalies=True))
    anomalies = (late.groupby("time.month") - early.groupby("time.month").mean()).drop_vars("month")
    np.testing.assert_allclose(som.transform(late), naive_distances(anomalies, som.patterns()), rtol=1e-6)
    with pytest.raises(SomlabError, match="no climatology for month 7"):
        som.predict(field)
    with pytest.raises(SomlabError, match="month 3 is only in 2000"):
        training_field(field[:14], anomalies=True)


def test_a_field_of_errors_is_matched_by_its_coordinates_and_times(som, field):
    errors = field.copy(data=np.random.default_rng(0).lognormal(0, 1.5, field.shape))
    expected = naive_distances(field / errors, som.patterns() / errors).argmin(axis=1)
    assert np.mean(expected == som.labels_) < 0.9
    for given in (errors, errors[::-1, ::-1].T, errors.values):
        np.testing.assert_array_equal(som.predict(field, errors=given), expected)
    np.testing.assert_array_equal(som.predict(field[:, ::-1], errors=errors.values[:, ::-1]), expected)
    steady = errors.isel(time=0, drop=True)
    np.testing.assert_array_equal(
        SOM((2, 3), epochs=2).fit(field, errors=steady).codebook_,
        SOM((2, 3), epochs=2).fit(field, errors=steady.broadcast_like(field)).codebook_,
    )
    with pytest.raises(SomlabError, match="each time of X once"):
        som.predict(field, errors=errors[1:])


def test_targets_and_weights_follow_their_times(field):
    level = field.mean(field.dims[1:])
    weights = xr.ones_like(level).cumsum()
    straight, backwards = (SOM((2, 2)).fit(field, sample_weight=each) for each in (weights.values, weights[::-1]))
    np.testing.assert_array_equal(backwards.codebook_, straight.codebook_)
    straight, backwards = (SOMRegressor((2, 2)).fit(field, each) for each in (level.values, level[::-1]))
    np.testing.assert_array_equal(backwards.coef_, straight.coef_)
