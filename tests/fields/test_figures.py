import matplotlib.pyplot as plt
import numpy as np
import pytest
import xarray as xr
from simulated_fields import simulated_pressure

from somlab import SOM, SomlabError
from somlab.figures.geography import view_of


@pytest.fixture(autouse=True)
def _closed():
    plt.switch_backend("agg")
    yield
    plt.close("all")


def test_each_panel_has_its_pattern_and_frequency_on_one_scale():
    field = simulated_pressure()
    field[:, 0, 0] = np.nan
    som = SOM((2, 3), grid="rect", algorithm="batch").fit(field.assign_coords(lon=field.lon % 360).sortby("lon"))
    *panels, bar = som.plot.patterns(departures=True).child_axes
    expected = som.patterns().assign_coords(lon=lambda p: (p.lon + 180) % 360 - 180).sortby("lon") - field.mean("time")
    for unit, panel in enumerate(panels):
        np.testing.assert_allclose(panel.collections[0].get_array().filled(np.nan), expected[unit], atol=1e-9)
        assert panel.get_title("right") == f"{np.mean(som.labels_ == unit):.1%}"
        assert panel.collections[0].norm is panels[0].collections[0].norm
        assert panel.get_xlim() == (-60, 30)
    corners = [panel.get_axes_locator()(panel, None).p0 for panel in panels]
    assert corners[0][0] == corners[3][0] < corners[1][0]
    assert corners[0][1] == corners[2][1] > corners[3][1]
    assert bar.get_xlabel().startswith("slp, departure from its mean (hPa)")
    with pytest.raises(SomlabError, match="no variable 't'"):
        som.plot.patterns(variable="t")


def grid(lat, lon, curved):
    if not curved:
        return xr.DataArray(np.zeros((len(lat), len(lon))), {"lat": lat, "lon": lon})
    east, north = np.meshgrid(lon, lat[::-1])
    return xr.DataArray(north.T, {"lat": (("a", "b"), north.T), "lon": (("a", "b"), east.T)}, ("a", "b"))


@pytest.mark.parametrize("curved", [False, True])
@pytest.mark.parametrize("turn", [0, 360])
def test_iceland_is_where_it_should_be(curved, turn):
    view = view_of(grid(np.arange(63.0, 67.1), np.arange(-26.0, -11.9) + turn, curved))
    coast = view.coasts - [view.x.min(), view.y.min()] + [-26, 63]
    coast = coast[~(coast[:, 1] > 67)]  # Greenland
    np.testing.assert_allclose(np.nanmin(coast, axis=0), [-24.5, 63.4], atol=0.15)
    np.testing.assert_allclose(np.nanmax(coast, axis=0), [-13.5, 66.5], atol=0.15)


@pytest.mark.parametrize("pole", [1, -1])
def test_a_polar_cap_is_a_closed_disc(pole):
    view = view_of(grid(pole * np.arange(50.0, 91, 10), np.arange(0.0, 360, 30), False))
    assert view.kind == "polar"
    np.testing.assert_array_equal(view.order[:, 0], view.order[:, -1])
    assert view.x[2, 3] > 0  # 90°E is on the right, from above either pole
    assert np.sign(view.y[2, 0]) == -pole
