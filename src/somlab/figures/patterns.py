"""The panel of a map of fields: each unit's pattern in the unit's place, all on one colour scale."""

from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.colors import BoundaryNorm, ListedColormap
from matplotlib.ticker import MaxNLocator

from somlab.compute.compiler import Array
from somlab.core.grid import Grid
from somlab.errors import SomlabError
from somlab.figures.geography import View, view_of
from somlab.figures.panels import PAGE_WIDTH
from somlab.figures.style import INK, Palette, axes_or_new, shortened

MOST_PATTERNS = 100
_LEFT, _GAP, _HEAD, _FOOT = 0.3, 0.08, 0.2, 0.72  # inches
_NARROWEST, _TALLEST = 1.0, 8.5
_OFF_SCALE = 0.001  # of the cells, at each end
_NO_DATA = "0.86"
_MOST_VECTOR_CELLS = 12_000  # in all the panels


def draw_patterns(
    grid: Grid, patterns: Any, hits: Array, label: str, ax: Axes | None, palette: Palette, lines: Any = None
) -> Axes:
    """`patterns` is a DataArray whose first dimension is the units. `lines`, like it, is drawn as contours."""
    if grid.n_units > MOST_PATTERNS:
        raise SomlabError(f"A panel shows at most {MOST_PATTERNS} patterns, not {grid.n_units:,}: use som.patterns().")
    view = view_of(patterns[0])
    shaded, contoured = (
        None if each is None else each.values.reshape(grid.n_units, -1)[:, view.order] for each in (patterns, lines)
    )
    assert shaded is not None
    scale, levels = _colour_scale(shaded, palette)
    if contoured is not None:
        contours = MaxNLocator(9).tick_values(np.nanmin(contoured), np.nanmax(contoured))
        label += f"; contours every {contours[1] - contours[0]:g}"
    ax, panels, bar = _panels(grid, view.height, ax)
    for unit, panel in enumerate(panels):
        _shade(panel, view, shaded[unit], scale, levels, shaded.size > _MOST_VECTOR_CELLS)
        if contoured is not None:
            _contour(panel, view, contoured[unit], contours)
        if palette.greyscale and levels[0] == -levels[-1]:  # both arms of the scale darken
            _hatch_negatives(panel, view, shaded[unit])
        row, col = divmod(unit, grid.cols)
        view.frame(panel, left=col == 0, bottom=row == grid.rows - 1)
        panel.set_title(f"{unit}", loc="left", y=1, pad=2.5, fontsize=8, weight="bold")
        if hits.any():
            panel.set_title(f"{hits[unit] / hits.sum():.1%}", loc="right", y=1, pad=2.5, fontsize=8)
    every = 1 + len(levels) // 10
    ticks = levels[np.abs(levels).argmin() % every :: every]  # through zero
    key = ax.figure.colorbar(scale, cax=bar, orientation="horizontal", ticks=ticks, extend=_beyond(shaded, levels))
    key.set_label(shortened(label, 110), fontsize=8, parse_math=False)
    key.formatter.set_useOffset(False)  # type: ignore[attr-defined]
    bar.tick_params(labelsize=7, length=2, width=0.5)
    bar.minorticks_off()
    bar.spines["outline"].set_linewidth(0.5)
    return ax


def label_of(patterns: Any, departures: bool = False) -> str:
    name = str(patterns.attrs.get("long_name") or patterns.attrs.get("standard_name") or patterns.name or "Value")
    if " " in (name := name.replace("_", " ")).removesuffix(" anomaly"):  # a short name such as slp keeps its case
        name = name[0].upper() + name[1:]
    units = patterns.attrs.get("units", "").strip()
    return shortened(name, 50) + ", departure from its mean" * departures + (f" ({units})" if units else "")


def is_signed(values: Array) -> bool:
    """Whether they lie well to both sides of zero, as anomalies and winds do."""
    low, high = np.nanmin(values), np.nanmax(values)
    return bool(min(-low, high) > 0.1 * max(-low, high))


def _beyond(values: Array, levels: Array) -> str:
    return ("neither", "min", "max", "both")[
        int(np.nanmin(values) < levels[0]) + 2 * int(np.nanmax(values) > levels[-1])
    ]


def _colour_scale(values: Array, palette: Palette) -> tuple[ScalarMappable, Array]:
    """A few extreme cells would leave all the others pale, so they take the colours of the ends."""
    low, high = np.nanquantile(values, [_OFF_SCALE, 1 - _OFF_SCALE])
    low, high = (low, high) if low < high else (np.nanmin(values), np.nanmax(values))
    if is_signed(values):
        high = max(-low, high)
        upper = MaxNLocator(8, steps=[1, 2, 2.5, 4, 5, 10]).tick_values(0, high)
        levels, ramp = np.concatenate([-np.asarray(upper)[:0:-1], upper]), palette.diverging()
    else:
        ends = (low, high) if low < high else (low - 1, high + 1)
        levels, ramp = np.asarray(MaxNLocator(14, steps=[1, 2, 2.5, 4, 5, 10]).tick_values(*ends)), palette.ramp()
    colours = ramp((np.arange(len(levels) - 1) + 0.5) / (len(levels) - 1))
    return ScalarMappable(BoundaryNorm(levels, len(colours), clip=True), ListedColormap(colours)), levels


def _shade(ax: Axes, view: View, values: Array, scale: ScalarMappable, levels: Array, dense: bool) -> None:
    style: dict[str, Any] = {"cmap": scale.cmap, "norm": scale.norm}
    if values.ndim == 1:
        size = np.clip(4000 / len(values), 0.5, 20)
        ax.scatter(view.x, view.y, size, values, linewidths=0.2 * (size > 5), edgecolors=INK, rasterized=dense, **style)
    elif np.isnan(values).any():  # filled contours would eat into every shore
        style["cmap"] = scale.cmap.with_extremes(bad=_NO_DATA)
        ax.pcolormesh(*map(_corners, (view.x, view.y)), values, rasterized=dense, **style)
    else:
        ax.contourf(view.x, view.y, values, levels, extend="both", **style).set(edgecolor="face", linewidth=0.1)


def _corners(centres: Array) -> Array:
    padded = np.pad(centres, 1, "reflect", reflect_type="odd")
    return np.asarray((padded[:-1, :-1] + padded[1:, :-1] + padded[:-1, 1:] + padded[1:, 1:]) / 4)


def _contour(ax: Axes, view: View, values: Array, levels: Any) -> None:
    if values.ndim == 2:
        ax.contour(view.x, view.y, values, levels, colors="0.3", linewidths=0.5, linestyles="solid")


def _hatch_negatives(ax: Axes, view: View, values: Array) -> None:
    if values.ndim == 1:
        ax.plot(view.x[values < 0], view.y[values < 0], "_", color=INK, markersize=2, markeredgewidth=0.4)
    elif np.nanmin(values) < 0:
        marks = ax.contourf(view.x, view.y, values, [2 * np.nanmin(values), 0], colors="none", hatches=["/////"])
        marks.set_hatch_linewidth(0.25)


def _panels(grid: Grid, height: float, ax: Axes | None) -> tuple[Axes, list[Axes], Axes]:
    """The whole, a panel for each unit, and the colour bar. `height` is a panel's, over its width."""
    across = grid.positions[:, 0].max() + 1
    wide = min((PAGE_WIDTH - _LEFT) / across - _GAP, ((_TALLEST - _FOOT) / grid.rows - _HEAD) / height, 3.2)
    size = max(wide, _NARROWEST) * np.array([1, height])
    step = size + np.array([_GAP, _HEAD])
    whole = np.array([_LEFT + across * step[0] - _GAP, _FOOT + grid.rows * step[1]])
    ax = axes_or_new(ax, *whole / [0.775, 0.77])
    ax.set(xticks=[], yticks=[], frame_on=False, box_aspect=whole[1] / whole[0])
    places = np.column_stack([grid.positions[:, 0], grid.rows - 1 - np.arange(grid.n_units) // grid.cols])
    panels = [ax.inset_axes((*corner / whole, *size / whole)) for corner in places * step + [_LEFT, _FOOT]]
    length = min(4.2, whole[0] - _LEFT) / whole[0]
    bar = ax.inset_axes(((1 + _LEFT / whole[0] - length) / 2, 0.36 / whole[1], length, 0.1 / whole[1]))
    return ax, panels, bar
