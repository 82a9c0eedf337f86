import numpy as np
import pandas as pd
import pytest
import xarray as xr
from simulated_fields import naive_distances, simulated_pressure

from somlab import SOM, SomlabError, load, map_field, map_table
from somlab.data.fields import netcdf
from somlab.report.fields import field_methods
from somlab.workflow import field_result

pytestmark = pytest.mark.filterwarnings("ignore::somlab.SomlabWarning")


@pytest.fixture
def undrawn(monkeypatch):
    monkeypatch.setattr(field_result, "field_figures", lambda *_: {})


def test_from_a_models_files_to_a_folder_and_then_a_reanalysis_on_it(command, tmp_path):
    field = simulated_pressure(1080, calendar="360_day", cycle=15).assign_attrs(long_name="<b>$x^$ pressure")
    field[500:].to_netcdf(tmp_path / "a.nc", engine="h5netcdf")
    field[:500].to_netcdf(tmp_path / "b.nc", engine="scipy")
    output, _ = command("map", "a.nc", "b.nc", "--variable", "slp", "--shape", "2x3", "--anomalies", "--figures=svg")
    folder = tmp_path / "a-map"
    assert "1,080 days fall into 2 x 3 patterns" in output
    assert {file.stem for file in (folder / "figures").iterdir()} == set(
        "patterns seasons years persistence transitions".split()  # noqa: SIM905
    )
    samples, units = (pd.read_csv(folder / f"{name}.csv") for name in ("samples", "units"))
    assert samples["time"][59].startswith("2000-02-30")
    np.testing.assert_allclose(units["frequency"], np.bincount(samples["unit"]) / 1080)
    assert pd.read_csv(folder / "frequency_by_season.csv").iloc[:, 2:].to_numpy().max() < 0.4  # the cycle is gone
    assert pd.read_csv(folder / "transitions.csv", index_col=0).to_numpy().sum() == 1079
    with xr.open_dataset(folder / "patterns.nc") as written:
        xr.testing.assert_allclose(written.slp, load(folder / "model.somlab").patterns())
    page = (folder / "report.html").read_text()
    assert page.count("<img") == 5
    assert "somlab map a.nc b.nc --variable=slp --anomalies --shape=2x3" in page

    other = field[:30].convert_calendar("standard", align_on="date").rename(time="valid_time", lat="latitude")
    other[-1] += 50 * np.random.default_rng(0).normal(size=(7, 7))
    other = other.assign_coords(lon=other.lon % 360).sortby("lon").sortby("latitude", ascending=False)
    other.rename("msl").to_netcdf(tmp_path / "era.nc")
    _, messages = command("place", folder, "era.nc", "-o", "placed.csv")
    placed = pd.read_csv(tmp_path / "placed.csv")
    assert np.mean(placed["unit"] == samples["unit"][:30]) > 0.9
    assert placed["novelty"][29] > 5
    assert placed["novel"][:29].sum() <= 1  # one ordinary day in a hundred is, by design
    assert "2000-01-30" in messages


def test_real_heights_give_an_ordered_map_that_spans_the_oscillation(reference_data):
    path = reference_data / "fields" / "hgt_djf.nc"
    result = map_table(path, variable="z", shape="3x4")
    patterns, quality = result.som.patterns(), result.analysis.quality
    assert result.analysis.order > 0.85
    assert quality.loc["held out", "topographic_error"] < 0.1
    assert quality.loc["held out", "explained"] < quality.loc["training", "explained"] - 0.1
    oscillation = patterns.sel(latitude=37.5, longitude=-25) - patterns.sel(latitude=65, longitude=-22.5)
    # The winter of 2010 had the most negative North Atlantic Oscillation on record.
    assert result.tables["samples"].set_index("year").loc[2010, "unit"] == oscillation.argmin("unit")
    assert result.tables["transitions"].to_numpy().sum() == 64


def test_real_sea_temperatures_keep_their_land_and_put_the_great_ninos_together(reference_data):
    result = map_table(reference_data / "fields" / "sst_ndjfm_anom.nc")
    patterns, units = result.som.patterns(), result.tables["samples"].set_index("year")["unit"]
    assert patterns[0].isnull().sum() == 90
    warmest = patterns.sel(latitude=slice(-5, 5), longitude=slice(210, 270)).mean(["latitude", "longitude"])
    assert units[1983] == units[1998] == warmest.argmax("unit")


def test_folds_are_stretches_of_time():
    field = simulated_pressure(50)
    result = map_field(field, shape=(2, 2))
    twin = SOM(**result.som.get_params()).fit(field[10:])
    expected = naive_distances(field[:10], twin.patterns()).min(axis=1)
    np.testing.assert_allclose(result.tables["samples"]["held_out_distance"][:10], expected, rtol=1e-6)
    squares = naive_distances(field, field.mean("time").expand_dims("unit")) ** 2
    explained = 1 - (result.tables["samples"]["distance"] ** 2).sum() / squares.sum()
    assert result.analysis.quality.loc["training", "explained"] == pytest.approx(explained)
    assert result.command == "somlab.map_field(field, shape=(2, 2))"


@pytest.fixture
def levels(tmp_path):
    field = simulated_pressure(48, "MS", lon=np.arange(-180.0, 180, 30))
    field = field.assign_coords(lon=field.lon % 360).sortby("lon").sortby("lat", ascending=False)
    stack = xr.concat([field, 2 * field], pd.Index([850, 500], name="plev")).transpose("time", ...)
    xr.Dataset({"z": stack, "t": field}).rename(lat="latitude").to_netcdf(tmp_path / "levels.nc")
    return stack


@pytest.mark.usefixtures("undrawn")
def test_a_level_a_region_a_period_and_a_season_are_selected(command, levels, tmp_path):
    parts = ["--select=level=500", "--select=lat=60:30", "--select=lon=-60:30", "--select=time=2001:2003-01"]
    command("map", "levels.nc", "--variable=z,t", "--shape=1x2", "--season=DJF", *parts)
    with xr.open_dataset(tmp_path / "levels-map" / "patterns.nc") as patterns:
        assert patterns.lon.values.tolist() == [-60, -30, 0, 30]
        assert patterns.latitude.values.tolist() == [60, 50, 40, 30]
        xr.testing.assert_allclose(patterns.z, 2 * patterns.t)
    years = pd.read_csv(tmp_path / "levels-map" / "frequency_by_year.csv")
    assert years[["year", "steps"]].to_numpy().tolist() == [[2001, 2], [2002, 3], [2003, 2]]
    output, _ = command("place", "levels-map", "levels.nc", "--season=1")
    assert len(output.splitlines()) == 5
    _, messages = command("map", "levels.nc", "--variable=t", "--shape=1x2")
    assert "The new result is in levels-map-2" in messages


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("", "choose with --variable from 'z', 't'"),
        ("--variable=q", "no field 'q'"),
        ("--variable=z", "--select plev=850"),
        ("--variable=z --select=plev=300", "it has 500, 850"),
        ("--variable=t --select=member=1", "no 'member' to select"),
        ("--variable=t --select=time=1990", "No time step is left"),
        ("--variable=t --select=time=soon", "takes dates"),
        ("--variable=t --select=lat", "NAME=VALUE"),
        ("--variable=t levels.nc", "the time 2000-01-01"),
        ("--variable=t --clusters=3 --transpose", "--clusters, --transpose cannot apply"),
        ("--variable=t --scheduler=nowhere", "--scheduler cannot take a field"),
        ("--variable=t --shape=20x20", "at most 100 patterns"),
        ("--variable=t table.csv", "give one kind"),
        ("--variable=t text.nc", "text.nc is not a NetCDF file"),
        ("--variable=t cut.nc", "Cannot read cut.nc"),
        ("--variable=t moved.nc", "different grids"),
    ],
)
def test_mistakes_get_a_sentence_and_leave_nothing(command, levels, tmp_path, words, message):
    (tmp_path / "text.nc").write_text("a,b\n1,2\n")
    (tmp_path / "cut.nc").write_bytes((tmp_path / "levels.nc").read_bytes()[:3000])
    if "moved" in words:
        levels[:, 0, ::-1].rename("t").rename(lat="latitude").to_netcdf(tmp_path / "moved.nc")
    assert message in command("map", "levels.nc", *words.split(), status=2)[1]
    assert not any(entry.is_dir() for entry in tmp_path.iterdir())


def test_inspect_says_where_a_field_goes(command, levels):
    assert "a gridded field goes to somlab map" in command("inspect", "levels.nc", status=2)[1]


def test_a_table_refuses_the_options_of_fields():
    with pytest.raises(SomlabError, match="--anomalies can only apply to NetCDF"):
        map_table(np.eye(9), anomalies=True)


def test_means_stamped_with_the_next_month_are_dated_by_their_middle(tmp_path):
    edges = np.arange(25) * 30.0
    dataset = simulated_pressure(24).to_dataset().assign(time_bnds=(("time", "b"), np.c_[edges[:-1], edges[1:]]))
    stamps = ("time", edges[1:], {"units": "days since 0001-01-01", "calendar": "360_day", "bounds": "time_bnds"})
    dataset.assign_coords(time=stamps).to_netcdf(tmp_path / "cesm.nc")
    result = map_table(tmp_path, shape=(1, 2))
    assert result.tables["frequency_by_year"]["steps"].to_dict() == {1: 12, 2: 12}


def test_a_large_file_is_left_to_dask_and_gives_the_same_map(tmp_path, monkeypatch):
    simulated_pressure(60, "MS").to_netcdf(tmp_path / "slp.nc")
    options = {"shape": (2, 2), "epochs": 3, "anomalies": True}
    loaded = map_table(tmp_path / "slp.nc", **options)
    monkeypatch.setattr(netcdf, "MOST_LOADED_VALUES", 100)
    lazy = map_table(tmp_path / "slp.nc", **options)
    assert lazy.analysis.held_out is None
    xr.testing.assert_allclose(lazy.som.patterns(), loaded.som.patterns(), atol=1e-9)
    with pytest.raises(SomlabError, match="chunk by chunk"):
        map_table(tmp_path / "slp.nc", device="cuda")


@pytest.mark.usefixtures("undrawn")
def test_variables_with_the_maps_own_names_are_not_swapped(command, tmp_path):
    field = simulated_pressure()
    xr.Dataset({"u": field, "v": field.copy(data=field.values[::-1] * 2)}).to_netcdf(tmp_path / "wind.nc")
    command("map", "wind.nc", "--variable", "u,v", "--shape", "2x2")
    command("place", "wind-map", "wind.nc", "--variable", "v,u", "-o", "placed.csv")
    own, placed = (pd.read_csv(tmp_path / name)["unit"] for name in ("wind-map/samples.csv", "placed.csv"))
    assert placed.tolist() == own.tolist()


def test_annual_means_have_no_season():
    field = simulated_pressure()[:30].assign_coords(time=pd.date_range("1990", periods=30, freq="YS-JUN"))
    with pytest.raises(SomlabError, match="a year or more apart"):
        map_field(field, season="JJA")


def test_the_methods_give_the_gaps_and_the_maps_own_error():
    field = simulated_pressure()
    field[3], field[5, 0, 0] = np.nan, np.nan
    analysis = map_field(field, shape=(2, 3)).analysis
    text = " ".join(field_methods(analysis))
    assert "Missing values in those cells were left out of the distances. The map leaves out 1 day" in text
    assert all(f"{error:.3f}" in text for error in analysis.quality["topographic_error"])
