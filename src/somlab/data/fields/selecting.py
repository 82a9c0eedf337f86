"""Part of a field, as `--select` and `--season` name it."""

from typing import Any

import numpy as np

from somlab.data.fields.axes import coordinate_for, holds_dates, role_named, role_of, time_of
from somlab.data.fields.calendar import elapsed, months_named, require_dates, usual_step
from somlab.errors import SomlabError, listed

_ROUNDING = 1e-6  # of a coordinate's size: most are stored in float32
_SHORTEST_YEAR = 360


def in_season(field: Any, season: str) -> Any:
    require_dates(time := time_of(field), "--season")
    if time.size > 1 and usual_step(elapsed(time)) >= _SHORTEST_YEAR:
        raise SomlabError("The steps are a year or more apart, so --season has none to choose among: leave it out.")
    return field.isel({time.dims[0]: np.isin(time.dt.month.values, months_named(season))})


def parsed(selection: str) -> tuple[str, list[str]]:
    """The coordinate's name, and its one value or the ends of its range."""
    name, _, wanted = selection.partition("=")
    ends = [end.strip() for end in wanted.split(":")]
    if not name or not wanted or len(ends) > 2:
        raise SomlabError(f"--select cannot be {selection!r}: give NAME=VALUE or NAME=FROM:TO, such as lat=30:70.")
    return name.strip(), ends


def named_coordinate(field: Any, name: str) -> Any:
    """By its own name or a usual one, such as 'lat' for 'latitude'; or None."""
    if name in field.coords or name in field.dims:
        return field[name]
    if name == "time":
        return time_of(field)
    return coordinate_for(field, role) if (role := role_named(name)) else None


def selected(field: Any, coordinate: Any, ends: list[str]) -> Any:
    """Both ends are included, and either may be empty. A range of longitudes runs eastwards."""
    if coordinate.dtype.kind in "iuf":
        kept, field = _among_numbers(field, coordinate, ends)
    elif holds_dates(coordinate) and coordinate.ndim:
        return _in_period(field, coordinate, ends)
    else:
        kept = coordinate.astype(str) == ":".join(ends)
    if not kept.any() and coordinate.dims != getattr(time_of(field), "dims", None):  # another file may have the times
        values = np.unique(coordinate.values).tolist()
        has = listed(values) if len(values) <= 20 else f"{values[0]} to {values[-1]}"
        raise SomlabError(f"No {coordinate.name} of the field is {' to '.join(ends)}: it has {has}.")
    if kept.ndim < 2:
        field = field.isel(dict.fromkeys(kept.dims, kept.values))
        return field.sortby(coordinate.name) if role_of(coordinate) == "longitude" and kept.ndim else field
    spans = zip(kept.dims, np.nonzero(kept.values), strict=True)
    box = {dim: slice(places.min(), places.max() + 1) for dim, places in spans}
    return field.isel(box).where(kept.variable.isel(box)).assign_attrs(field.attrs)


def _among_numbers(field: Any, coordinate: Any, ends: list[str]) -> tuple[Any, Any]:
    try:
        low, high = float(ends[0] or "-inf"), float(ends[-1] or "inf")
    except ValueError:
        raise SomlabError(f"--select {coordinate.name} takes numbers, not {':'.join(ends)!r}.") from None
    slack = _ROUNDING * float(np.abs(coordinate).max()) * (coordinate.dtype.kind == "f")
    if role_of(coordinate) == "longitude" and np.isfinite(high - low):
        high = high if high >= low else high + 360
        turns = np.floor((coordinate.values.astype(np.float64) - low + slack) / 360)
        coordinate = coordinate.copy(data=coordinate.values - 360 * turns)
        field = field.assign_coords({coordinate.name: coordinate.variable})
    return (coordinate >= min(low, high) - slack) & (coordinate <= max(low, high) + slack), field


def _in_period(field: Any, time: Any, ends: list[str]) -> Any:
    """Dates as far as they are given: 1979:2010 runs to the end of 2010."""
    import xarray as xr

    steps = xr.DataArray(np.arange(time.size), {"time": time.values}, "time").sortby("time")
    try:
        return field.isel({time.dims[0]: steps.sel(time=slice(ends[0] or None, ends[-1] or None)).values})
    except (KeyError, TypeError, ValueError):
        raise SomlabError(f"--select {time.name} takes dates such as 1979:2010-06, not {':'.join(ends)!r}.") from None
