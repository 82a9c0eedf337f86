"""Simulated pressure fields: two centres of action that wander with a memory of some days, on an annual cycle."""

import numpy as np
import xarray as xr
from scipy.signal import lfilter

LATITUDES, LONGITUDES = np.arange(20.0, 81, 10), np.arange(-60.0, 31, 15)


def simulated_pressure(steps=120, freq="D", calendar="standard", seed=0, lat=LATITUDES, lon=LONGITUDES, cycle=0.0):
    rng = np.random.default_rng(seed)
    time = xr.date_range("2000-01-01", periods=steps, freq=freq, calendar=calendar)
    north, east = np.meshgrid(lat, lon, indexing="ij")
    centres = [np.exp(-(((north - y) / 18) ** 2) - ((east - x) / 35) ** 2) for y, x in ((65, -25), (40, 5))]
    strengths = lfilter([1], [1, -0.7], rng.normal(size=(steps, 2)), axis=0)
    values = 1010 + 6 * np.tensordot(strengths, centres, 1) + rng.normal(size=(steps, *north.shape))
    field = xr.DataArray(values, {"time": time, "lat": lat, "lon": lon}, name="slp", attrs={"units": "hPa"})
    season = np.cos(2 * np.pi * (field.time.dt.dayofyear - 1) / field.time.dt.days_in_year)
    return field.copy(data=(field + cycle * season * field.lat / 50).values)


def naive_distances(field, patterns, weights=None):
    """(steps, units): the root mean square difference over the cells that both have, by the cosine of latitude."""
    weights = np.cos(np.radians(field.lat)) if weights is None else weights
    squares = (field.astype(float) - patterns) ** 2
    return np.sqrt(squares.weighted(weights).mean([dim for dim in field.dims if dim != "time"])).values
