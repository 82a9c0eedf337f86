"""Where a field's cells and the coasts lie on the page."""

from dataclasses import dataclass
from functools import cache
from importlib.resources import files
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Circle
from matplotlib.ticker import MaxNLocator
from scipy.spatial import KDTree

from somlab.compute.compiler import Array
from somlab.data.fields.axes import coordinate_for, eastwards, on_sphere
from somlab.errors import SomlabError, listed
from somlab.figures.style import INK, MUTED

_COAST_DETAIL = 400  # steps across a panel, below which a coast is thinned


@dataclass(frozen=True, eq=False)
class View:
    """`x` and `y` place the cells that `order` picks from the flattened field: as a mesh, or as single points."""

    x: Array
    y: Array
    order: Array
    coasts: Array  # (points, 2), with NaN between lines
    stretch: float = 1.0  # of a step in y over one in x
    kind: str = "plain"  # "degrees" labels the axes with them, and "polar" is a disc

    @property
    def limits(self) -> Array:
        """((left, right), (bottom, top))."""
        ends = np.array([[np.nanmin(each), np.nanmax(each)] for each in (self.x, self.y)])
        if self.kind == "polar":
            return np.asarray(np.abs(ends).max() * np.array([[-1, 1], [-1, 1]]))
        margin = 0.05 * np.ptp(ends, axis=1).max() or 1
        return np.asarray(ends + np.array([-margin, margin]) * (self.x.ndim == 1))

    @property
    def height(self) -> float:
        """Over the width. A strip is drawn thicker than it is."""
        across, up = np.ptp(self.limits, axis=1)
        return float(np.clip(self.stretch * up / across, 0.2, 2.5))

    def frame(self, ax: Axes, left: bool, bottom: bool) -> None:
        """The coasts and the outline, with degrees on the sides that are named."""
        ax.plot(*self.coasts.T, color=INK, linewidth=0.35, solid_joinstyle="round", zorder=3)
        ax.set(xlim=self.limits[0], ylim=self.limits[1], xticks=[], yticks=[])
        ax.spines[:].set(color=MUTED, linewidth=0.5, visible=self.kind != "polar")
        if self.kind == "polar":
            rim = ax.add_patch(Circle((0, 0), self.limits[0, 1], fill=False, color=MUTED, lw=0.5, clip_on=False))
            for artist in [*ax.lines, *ax.collections]:
                artist.set_clip_path(rim)
        if self.kind != "degrees":
            return
        ax.tick_params(labelsize=6, length=1.5, width=0.5, pad=1.5, color=MUTED, labelleft=left, labelbottom=bottom)
        for axis, (low, high), names in zip((ax.xaxis, ax.yaxis), self.limits, ("WE", "SN"), strict=True):
            ticks = MaxNLocator(
                3 + (axis is ax.xaxis), steps=[1, 2, 3, 6, 9, 10] if high - low > 30 else [1, 2, 4, 5, 10]
            ).tick_values(low, high)
            ticks = [tick for tick in ticks if low <= tick <= high - 0.04 * (high - low) * (axis is ax.xaxis)]
            axis.set_ticks(ticks, [_degrees(tick, names) for tick in ticks])


def view_of(grid: Any) -> View:
    """Longitude and latitude as they are, or a polar view of a cap. A curvilinear grid is shown in its own rows."""
    grid = grid.squeeze()
    order = grid.copy(data=np.arange(grid.size).reshape(grid.shape))
    latitude, longitude = (coordinate_for(grid, role) for role in ("latitude", "longitude"))
    placed = latitude is not None and longitude is not None and latitude.ndim and longitude.ndim
    if placed and grid.ndim == 1:
        return _in_degrees(eastwards(longitude.values), latitude.values, order.values)
    if grid.ndim != 2:
        raise SomlabError(f"Patterns are drawn on two dimensions, and these have {listed(grid.dims)}: select a part.")
    if placed and latitude.ndim == longitude.ndim == 2:
        return _curvilinear(on_sphere(latitude.values, longitude.transpose(*latitude.dims).values), order, latitude)
    if placed and latitude.ndim == longitude.ndim == 1 and latitude.dims != longitude.dims:
        return _regular(eastwards(longitude.values), latitude.values, order.transpose(*latitude.dims, ...).values)
    up, across = (grid[dim].values if grid[dim].dtype.kind in "iuf" else range(grid.sizes[dim]) for dim in grid.dims)
    x, y = np.meshgrid(np.array(across, float), np.array(up, float))
    return View(x, y, order.values, np.empty((0, 2)), grid.shape[0] / grid.shape[1] * np.ptp(x) / np.ptp(y))


def _regular(longitudes: Array, latitudes: Array, order: Array) -> View:
    order = order[np.argsort(latitudes)][:, np.argsort(longitudes)]
    longitudes, latitudes = np.sort(longitudes), np.sort(latitudes).astype(np.float64)
    around = np.ptp(longitudes) + 1.5 * np.diff(longitudes).max() >= 360
    if not (around and latitudes[0] * latitudes[-1] >= 0 and np.abs(latitudes).max() >= 75):
        return _in_degrees(*np.meshgrid(longitudes, latitudes), order)
    pole = np.sign(latitudes.sum())
    if np.ptp(longitudes) < 360:  # closes the ring
        longitudes, order = np.append(longitudes, longitudes[0] + 360), np.column_stack([order, order[:, 0]])

    def stereographic(east: Array, north: Array) -> tuple[Array, Array]:
        radius = np.tan(np.radians(90 - pole * north) / 2)
        return radius * np.sin(np.radians(east)), -pole * radius * np.cos(np.radians(east))

    coasts = np.where(pole * _coasts()[:, 1:] >= 0, _coasts(), np.nan)
    x, y = stereographic(*np.meshgrid(longitudes, latitudes))
    return View(x, y, order, _thinned(np.column_stack(stereographic(*coasts.T)), x, y), kind="polar")


def _in_degrees(x: Array, y: Array, order: Array) -> View:
    middle, coasts = (np.nanmin(x) + np.nanmax(x)) / 2, _coasts().copy()
    coasts[:, 0] = (coasts[:, 0] - middle + 180) % 360 + middle - 180
    coasts[1:][np.abs(np.diff(coasts[:, 0])) > 180] = np.nan
    stretch = 1 / np.cos(np.radians(min(abs(np.nanmin(y) + np.nanmax(y)) / 2, 75)))
    return View(x, y, order, _thinned(coasts, x, y), float(stretch), "degrees")


def _curvilinear(points: Array, order: Any, latitude: Any) -> View:
    """A coast's place among the rows and columns is found from its nearest cell, and the steps to the next."""
    places, steps = order.transpose(*latitude.dims).values, np.gradient(np.nan_to_num(points), axis=(0, 1))
    if np.nanmean(np.abs(steps[1][..., 2])) > np.nanmean(np.abs(steps[0][..., 2])):  # north is along the second axis
        return _curvilinear(points.swapaxes(0, 1), order, latitude.T)
    flip_rows = -1 if np.median(steps[0][..., 2]) < 0 else 1
    mirrored = flip_rows * np.nanmedian(np.sum(np.cross(steps[1], steps[0]) * points, axis=-1)) < 0
    upright = np.s_[::flip_rows, :: -1 if mirrored else 1]
    points, places = np.nan_to_num(points[upright]), places[upright]
    coasts = on_sphere(*np.nan_to_num(_coasts()).T[::-1])
    cell = np.unravel_index(KDTree(points.reshape(-1, 3)).query(coasts)[1], places.shape)
    jacobians = np.stack([step[cell] for step in np.gradient(points, axis=(1, 0))], axis=-1)
    offsets = (np.linalg.pinv(jacobians) @ (coasts - points[cell])[..., None])[..., 0]
    near = np.linalg.norm(coasts - points[cell], axis=1) < np.linalg.norm(jacobians, axis=(1, 2))
    lines = np.where((near & ~np.isnan(_coasts()[:, 0]))[:, None], np.column_stack(cell[::-1]) + offsets, np.nan)
    lines[1:][np.abs(np.diff(lines, axis=0)).max(axis=1) > max(places.shape) / 8] = np.nan  # across the grid's seam
    x, y = np.meshgrid(*(np.arange(side, dtype=float) for side in places.shape[::-1]))
    return View(x, y, places, _thinned(lines, x, y))


def _thinned(coasts: Array, x: Array, y: Array) -> Array:
    """Only what a panel can show, since a vector file holds a copy for each."""
    low, high = np.array([[np.nanmin(x), np.nanmin(y)], [np.nanmax(x), np.nanmax(y)]])
    size = (high - low).max() or 1
    inside = ((coasts > low - size / 8) & (coasts < high + size / 8)).all(axis=1)
    spots = np.where(inside[:, None], np.round(coasts / size * _COAST_DETAIL / 2), 1e9)
    moved = np.r_[True, np.diff(spots, axis=0).any(axis=1)]
    return np.asarray(np.where(inside[:, None], coasts, np.nan)[moved | np.roll(~inside, -1) & inside])


@cache
def _coasts() -> Array:
    """Natural Earth's 1:50m coastline (public domain) as longitude and latitude, with NaN between its lines.

    The file holds each line's length, and the steps from point to point in hundredths of a degree.
    """
    with files("somlab.figures").joinpath("coastlines.npz").open("rb") as stream, np.load(stream) as stored:
        points = np.cumsum(stored["steps"], axis=1, dtype=np.int16).T / 100
        return np.insert(points, np.cumsum(stored["lengths"]), np.nan, axis=0)


def _degrees(value: float, names: str) -> str:
    value = round((value + 180) % 360 - 180, 6)
    return f"{abs(value):g}°" + ("" if abs(value) in (0, 180) else names[int(value > 0)])
