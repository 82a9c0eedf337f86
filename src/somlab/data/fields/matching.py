"""Finding the cells of a map's grid in a new field, by their coordinates."""

import re
from typing import Any

import numpy as np
import pandas as pd
from scipy.spatial import KDTree

from somlab.compute.compiler import Array
from somlab.data.fields.axes import coordinate_for, on_sphere, role_of
from somlab.errors import SomlabError, listed, warn

_SLACK = 0.02  # of the spacing, by which two files may round one coordinate differently
_SPELLINGS = {
    "pa": "pascal pascals",
    "hpa": "mb mbar millibar millibars hectopascal hectopascals",
    "k": "kelvin degk degreek degreesk",
    "degc": "c °c celsius degreec degreesc degreecelsius degreescelsius",
    "m": "gpm meter meters metre metres",
    "m2s-2": "m2/s2",
    "ms-1": "m/s",
    "mm/day": "mmday-1 mm/d mmd-1",
    "kgm-2s-1": "kg/m2/s",
}
_UNITS = {spelling: unit for unit, others in _SPELLINGS.items() for spelling in (unit, *others.split())}


def locate_cells(grid: Any, cells: Array, field: Any, samples: Any) -> dict[Any, Array]:
    """For each dimension of `field` but `samples`, the position on it of each of the flat `cells` of `grid`."""
    own = dict(zip(grid.dims, np.unravel_index(cells, grid.shape), strict=True))
    found = _by_place(grid, own, field)
    placed = coordinate_for(grid, "latitude").dims if found else ()
    for dim in (dim for dim in grid.dims if dim not in placed):
        other = _counterpart(grid[dim], field)
        if other is None and grid.sizes[dim] > 1:
            raise SomlabError(f"The map's grid has the dimension {dim!r}, and the field has {listed(field.dims)}.")
        if other is not None and (other.ndim or role_of(grid[dim]) == "level" or grid.sizes[dim] > 1):
            found |= _along(grid[dim], own[dim], other, dim in grid.coords and other.name in field.coords)
    level = coordinate_for(grid, "level")
    if level is not None and not level.ndim and (other := _counterpart(level, field)) is not None and other.ndim < 2:
        found |= _along(level, np.zeros(len(cells), int), other, other.name in field.coords)
    for dim in (dim for dim in field.dims if dim != samples and dim not in found):
        if field.sizes[dim] > 1:
            raise SomlabError(f"The field has {field.sizes[dim]:,} of {dim!r}, which the map's grid lacks: select one.")
        found[dim] = np.zeros(len(cells), int)
    return {dim: found[dim] for dim in field.dims if dim != samples}


def check_units(grid: Any, field: Any) -> None:
    trained, given = grid.attrs.get("units"), field.attrs.get("units")
    if not trained or not given or _spelled(trained) == _spelled(given):
        return
    difference = f"The field is in {str(given)!r}, and the map was trained in {trained!r}"
    if _spelled(trained) in _SPELLINGS and _spelled(given) in _SPELLINGS:
        raise SomlabError(f"{difference}: convert it, and set its attribute 'units'.")
    warn(f"{difference}. They are taken to be the same.")


def _spelled(units: Any) -> str:
    plain = re.sub(r"[\s_*^.]", "", str(units).lower())
    return _UNITS.get(plain, plain)


def _counterpart(coordinate: Any, field: Any) -> Any:
    """Of the same name, or else of the same role, as 'latitude' is to 'lat'."""
    if coordinate.name in field.dims or coordinate.name in field.coords:
        return field[coordinate.name]
    return coordinate_for(field, role) if (role := role_of(coordinate)) else None


def _along(axis: Any, places: Array, other: Any, labelled: bool) -> dict[Any, Array]:
    """Where these `places` on the map's `axis` lie on the field's `other`. A scalar is only checked."""
    if other.ndim > 1:
        raise SomlabError(f"The field's {other.name!r} is not along one axis, as the map's is: regrid it first.")
    if labelled:
        positions = _positions(axis, other)[places]
        if len(absent := np.unique(np.atleast_1d(axis.values)[places[positions < 0]])):
            given = np.atleast_1d(other.values).tolist()
            raise SomlabError(
                f"The field lacks the map's {axis.name} {listed(absent.tolist(), most=3)}; it has "
                f"{listed(given, most=3)}. Regrid it first, as with field.interp_like(som.patterns())."
            )
    elif other.size != axis.size:
        raise SomlabError(
            f"The field has {other.size:,} of {other.name!r} and the map {axis.size:,}, with no coordinates to match."
        )
    return dict.fromkeys(other.dims, positions if labelled else places)


def _positions(axis: Any, other: Any) -> Array:
    """Of each of the axis's values among the other's, or -1."""
    wanted, given = _comparable(axis, other), _comparable(other, axis)
    if np.array_equal(wanted, given):
        return np.arange(len(wanted))
    if wanted.dtype.kind != "f" or given.dtype.kind != "f":
        labels = pd.Index(given.astype(str))
        if labels.has_duplicates:
            raise SomlabError(f"The field's {other.name!r} has a label twice, so it cannot be matched: drop one.")
        return np.asarray(labels.get_indexer(wanted.astype(str)))
    gaps = np.diff(np.unique(wanted))
    slack = _SLACK * gaps.min() if len(gaps) else 1e-5 * abs(wanted[0])
    period = 360 if role_of(axis) == "longitude" else None
    if period:  # twice, since the remainder of a tiny negative number is rounded up to the period
        wanted, given = wanted % period % period, given % period % period
    return _nearest(wanted[:, None], given[:, None], slack, period)


def _comparable(coordinate: Any, other: Any) -> Array:
    """Numbers in float64, and pressures in hPa if the other's units are known too."""
    values: Array = np.atleast_1d(coordinate.values)
    if values.dtype.kind not in "iuf":
        return values
    units = [_spelled(each.attrs.get("units")) for each in (coordinate, other)]
    return values.astype(np.float64) / (100 if units == ["pa", "hpa"] else 1)


def _by_place(grid: Any, own: dict[Any, Array], field: Any) -> dict[Any, Array]:
    """For a curvilinear grid or stations, whose latitude and longitude share their dimensions. Otherwise nothing."""
    ours, theirs = ([coordinate_for(each, role) for role in ("latitude", "longitude")] for each in (grid, field))
    if any(each is None or not each.ndim for each in (*ours, *theirs)) or set(ours[0].dims) != set(ours[1].dims):
        return {}
    (dims, points), (other_dims, others) = _points(*ours), _points(*theirs)
    if np.array_equal(points, others, equal_nan=True):  # which also serves where cells share a place
        return {other: own[dim] for dim, other in zip(dims, other_dims, strict=True)}
    wanted = points[tuple(own[dim] for dim in dims)]
    positions = _nearest(wanted, others.reshape(-1, 3), np.radians(1e-3))
    if absent := int(np.sum(positions < 0)):
        raise SomlabError(f"The field lacks {absent:,} of the map's {len(wanted):,} places: regrid it first.")
    return dict(zip(other_dims, np.unravel_index(positions, others.shape[:-1]), strict=True))


def _points(latitude: Any, longitude: Any) -> tuple[tuple[Any, ...], Array]:
    sizes = {**latitude.sizes, **longitude.sizes}
    return tuple(sizes), on_sphere(*(each.variable.set_dims(sizes).values for each in (latitude, longitude)))


def _nearest(wanted: Array, given: Array, slack: float, period: float | None = None) -> Array:
    known, sought = np.flatnonzero(np.isfinite(given).all(axis=1)), np.isfinite(wanted).all(axis=1)
    distances, nearest = KDTree(given[known], boxsize=period).query(np.nan_to_num(wanted))
    return np.where(sought & (distances <= slack), np.append(known, -1)[nearest], -1)
