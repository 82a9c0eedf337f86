"""Which of a field's coordinates are time, latitude, longitude and level, and how large its cells are."""

import sys
from typing import Any

import numpy as np
import pandas as pd

from somlab.compute.compiler import Array
from somlab.errors import SomlabError, warn

# A coordinate is known by its name, its CF standard name or its units.
_SIGNS = {
    "latitude": {"lat", "lats", "latitude", "nav_lat", "xlat", "degrees_north", "degree_north", "degrees_n"},
    "longitude": {"lon", "lons", "long", "longitude", "nav_lon", "xlong", "degrees_east", "degree_east", "degrees_e"},
    "rotated latitude": {"rlat", "grid_latitude"},
    "level": {"level", "lev", "plev", "pressure", "pressure_level", "isobaricinhpa", "air_pressure", "depth", "height"},
    "area": {"area", "cell_area", "areacella", "areacello"},
}
_HOLE = 1.9  # a gap so many times its neighbour is where cells were cut out


def is_field(X: Any) -> bool:
    library = sys.modules.get("xarray")  # whoever has a field has imported it
    return library is not None and isinstance(X, library.DataArray | library.Dataset)


def role_named(sign: object) -> str | None:
    return next((role for role, signs in _SIGNS.items() if str(sign).lower() in signs), None)


def role_of(coordinate: Any) -> str | None:
    if coordinate.dtype.kind not in "iuf" or str(coordinate.attrs.get("units")).startswith("radian"):
        return None
    signs = coordinate.attrs.get("standard_name"), coordinate.name, coordinate.attrs.get("units")
    return next(filter(None, map(role_named, signs)), "level" if coordinate.attrs.get("axis") == "Z" else None)


def coordinate_for(field: Any, role: str) -> Any:
    """The field's coordinate of that role, or None."""
    return next((each for each in field.coords.values() if role_of(each) == role), None)


def holds_dates(coordinate: Any) -> bool:
    """NumPy's dates, or cftime's for any other calendar."""
    if coordinate.dtype.kind == "O" and coordinate.size:
        return hasattr(coordinate.values.flat[0], "calendar")
    return bool(coordinate.dtype.kind == "M")


def time_of(field: Any) -> Any:
    """The coordinate that dates or numbers the time steps, or None. It may be a scalar."""

    def likeliness(each: Any) -> tuple[bool, ...]:
        return each.ndim == 1, holds_dates(each), each.name in field.dims, each.name == "time"

    named = ("time", "valid_time")
    times = [each for each in field.coords.values() if each.ndim <= 1 and (holds_dates(each) or each.name in named)]
    return max(times, key=likeliness, default=None)


def sample_dimension(field: Any) -> Any:
    """Time, or else the first dimension. None for a field of one moment, which has only its grid."""
    if "time" in field.dims:
        return "time"
    if (time := time_of(field)) is not None and time.ndim:
        return time.dims[0]
    places = [each for each in field.coords.values() if role_of(each) in ("latitude", "longitude", "level")]
    first = next(iter(field.dims), None)
    # A table of casts or stations has a place for each row, and no grid.
    on_rows = field.ndim > 1 and sum(each.dims == (first,) and each.name != first for each in places) > 1
    return None if any(first in each.dims for each in places) and not on_rows else first


def cell_areas(grid: Any) -> Array | None:
    """Each cell's area on any scale, in the shape of `grid`, which has no time. None if its cells have no places."""
    latitude, longitude = coordinate_for(grid, "latitude"), coordinate_for(grid, "longitude")
    if (areas := coordinate_for(grid, "area")) is not None:
        areas = areas.fillna(0)
        if not (np.isfinite(areas) & (areas >= 0)).all():
            raise SomlabError(f"The coordinate {areas.name!r} must hold areas of zero or more: fix it, or drop it.")
    elif latitude is not None and longitude is not None and latitude.ndim == longitude.ndim == 2:
        areas = latitude.copy(data=_curvilinear_areas(latitude.values, longitude.transpose(*latitude.dims).values))
    elif latitude is not None and longitude is not None and latitude.ndim == 1 and latitude.dims == longitude.dims:
        warn("The points form no grid, so each counts equally: add a coordinate 'cell_area' to weight them.")
        return None
    else:
        latitude = coordinate_for(grid, "rotated latitude") if latitude is None else latitude
        if latitude is None or latitude.ndim != 1:
            return None
        areas = latitude.copy(data=_widths(latitude.values) * _cosines(latitude.values))
        if longitude is not None and longitude.ndim == 1:
            areas = areas * longitude.copy(data=_widths(eastwards(longitude.values)))
    return np.asarray(areas.variable.set_dims(grid.sizes).values, np.float64)


def eastwards(longitudes: Array) -> Array:
    """The same meridians, numbered so that they rise without a jump from the region's western edge."""
    longitudes = longitudes.astype(np.float64)
    rising = np.sort(longitudes)
    gaps = np.diff(rising, append=rising[0] + 360)
    if len(rising) < 3 or gaps.max() < _HOLE * max(gaps[-1], np.median(gaps)):
        return longitudes
    return np.where(longitudes > rising[gaps.argmax()], longitudes - 360, longitudes)


def on_sphere(latitudes: Array, longitudes: Array) -> Array:
    """(..., 3): the places as unit vectors, in which neither the poles nor the date line are special."""
    north, east = np.radians(latitudes, dtype=np.float64), np.radians(longitudes, dtype=np.float64)
    return np.stack([np.cos(north) * np.cos(east), np.cos(north) * np.sin(east), np.sin(north)], axis=-1)


def unstacked(field: Any) -> Any:
    """With a dimension that `stack` made of the grid's taken apart again."""
    samples = sample_dimension(field)
    stacked = [dim for dim in field.dims if dim != samples and isinstance(field.indexes.get(dim), pd.MultiIndex)]
    if any(field.indexes[dim].has_duplicates for dim in stacked):
        raise SomlabError("The stacked field has a cell twice: drop one, with drop_duplicates.")
    return field.unstack(stacked) if stacked else field


def _cosines(latitudes: Array) -> Array:
    if not (np.abs(latitudes) <= 90.001).all():
        raise SomlabError("The latitudes are not all within -90 and 90 degrees: fix them, or rename the coordinate.")
    return np.asarray(np.cos(np.radians(latitudes, dtype=np.float64)).clip(0))


def _widths(centres: Array) -> Array:
    """Of the cells along one axis, which reach halfway to their neighbours."""
    rising, places = np.unique(centres.astype(np.float64), return_inverse=True)
    gaps = np.diff(rising)
    if not len(gaps) or np.ptp(gaps) < 1e-3 * gaps.min():  # even, but for the rounding of float32
        return np.ones(len(centres))
    sides = np.array([np.r_[gaps[0], gaps], np.r_[gaps, gaps[-1]]])
    least = sides.min(axis=0)
    return np.asarray(np.where(sides.max(axis=0) > _HOLE * least, least, sides.mean(axis=0))[places])


def _curvilinear_areas(latitudes: Array, longitudes: Array) -> Array:
    """Of the parallelograms that a step along each axis spans. Ocean models leave jumps over land: hence `_steps`."""
    points = on_sphere(latitudes, longitudes)
    if min(latitudes.shape) < 2:
        return np.ones(latitudes.shape)
    return np.asarray(np.nan_to_num(np.linalg.norm(np.cross(_steps(points, 0), _steps(points, 1)), axis=-1)))


def _steps(points: Array, axis: int) -> Array:
    """Centred differences, or the shorter side's where the other is a jump."""
    gaps = np.moveaxis(np.diff(points, axis=axis), axis, 0)
    before, after = np.concatenate([gaps[:1], gaps]), np.concatenate([gaps, gaps[-1:]])
    back, on = (np.nan_to_num(np.linalg.norm(side, axis=-1, keepdims=True), nan=9) for side in (before, after))
    steps = np.where(back > _HOLE * on, after, np.where(on > _HOLE * back, before, (before + after) / 2))
    return np.moveaxis(steps, 0, axis)
