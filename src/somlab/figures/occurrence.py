"""When the patterns of a map of fields occur: by season, by year, and one after another."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import Collection
from matplotlib.ticker import MaxNLocator

from somlab.compute.compiler import Array
from somlab.figures.lattice import Lattice
from somlab.figures.panels import PAGE_WIDTH, head_panel, split_axes
from somlab.figures.style import FAINT, INK, Palette, add_colorbar, axes_or_new, lighten_frame, name_axes

_MOST_NUMBERED = 24  # units, beyond which a transition's figure has no room
_FULL_YEAR = 0.9  # of the usual number of steps


def draw_seasons(lattice: Lattice, by_season: pd.DataFrame, ax: Axes | None, palette: Palette) -> Axes:
    """The map once for each season, with each pattern's share of that season's steps."""
    shares = 100 * by_season.drop(columns="steps").to_numpy()
    ax, panels = _maps(lattice, len(shares), ax)
    for panel, values, (season, steps) in zip(panels, shares, by_season["steps"].items(), strict=True):
        cells = _numbered_map(lattice, panel, values, (0, shares.max()), ".1f", palette)
        head_panel(panel, f"{season} (n = {steps:,})")
    add_colorbar(ax, cells, "Frequency (%)")
    return ax


def draw_persistence(lattice: Lattice, persistence: pd.DataFrame, step: str, ax: Axes | None, palette: Palette) -> Axes:
    ax, panels = _maps(lattice, 2, ax)
    heads = {"stays": "Followed by the same pattern (%)", "mean_duration": f"Mean duration ({step})"}
    for panel, (name, head) in zip(panels, heads.items(), strict=True):
        values = persistence[name].to_numpy() * (100 if name == "stays" else 1)
        ends = float(name != "stays"), max(np.nan_to_num(values).max(), 1.5)
        _numbered_map(lattice, panel, values, ends, ".0f" if name == "stays" else ".1f", palette)
        head_panel(panel, head)
    return ax


def draw_years(lattice: Lattice, by_year: pd.DataFrame, ax: Axes | None, palette: Palette) -> Axes:
    """A panel a pattern, in its place on the map. A year that lacks many of its steps is pale."""
    shares, steps, (rows, cols) = 100 * by_year.drop(columns="steps"), by_year["steps"], lattice.grid.shape
    width = min(max(PAGE_WIDTH / cols, 1.1), 3)
    ax, panels = split_axes(ax, rows * cols, cols, (width, 1.05), (0.14, 0.08, 0, 0.2))
    colours = [palette.colour(0) if count >= _FULL_YEAR * steps.median() else FAINT for count in steps]
    for panel, (unit, values) in zip(panels, shares.items(), strict=True):
        edges = np.column_stack([values.index - 0.4, values.index + 0.4]).ravel()
        for colour in dict.fromkeys(colours):  # one outline for all the bars of a colour, as a record may be long
            heights = np.column_stack([values * (np.array(colours) == colour), np.zeros(len(values))]).ravel()
            panel.stairs(heights[:-1], edges, fill=True, color=colour, linewidth=0)
        panel.axhline(np.average(values, weights=steps), color=INK, linewidth=0.6, linestyle="--")
        panel.set(xlim=(edges[0] - 0.3, edges[-1] + 0.3), ylim=(0, 1.03 * shares.to_numpy().max()))
        panel.xaxis.set_major_locator(MaxNLocator(3, integer=True, steps=[1, 2, 3, 4, 5, 10]))
        panel.ticklabel_format(useOffset=False)
        panel.locator_params(axis="y", nbins=4)
        lighten_frame(panel)
        panel.tick_params(labelsize=6.5, length=2, labelleft=unit % cols == 0, labelbottom=unit // cols == rows - 1)
        head_panel(panel, str(unit))
    name_axes(ax, "Year", "Frequency (%)")
    ax.xaxis.labelpad = ax.yaxis.labelpad = 12
    return ax


def draw_transitions(transitions: pd.DataFrame, ax: Axes | None, palette: Palette) -> Axes:
    """Where each pattern goes when it changes. Staying would swamp the scale, and has its own figure."""
    count, moves = len(transitions), transitions.to_numpy(float, copy=True)
    np.fill_diagonal(moves, np.nan)
    shares = 100 * moves / np.maximum(np.nansum(moves, axis=1, keepdims=True), 1)
    side = np.clip(0.28 * count, 2, 6) / 0.77
    ax, edges = axes_or_new(ax, side, side), np.arange(count + 1) - 0.5
    ramp = palette.ramp().with_extremes(bad=FAINT)
    cells = ax.pcolormesh(edges, edges, shares, cmap=ramp, vmin=0, vmax=max(np.nan_to_num(shares).max(), 1))
    for row, col in np.argwhere((shares >= 0.5) & (count <= _MOST_NUMBERED)):
        _number(ax, (col, row), f"{shares[row, col]:.0f}", cells.to_rgba(shares[row, col]), 7)
    ticks = np.arange(0, count, 1 + (count - 1) // _MOST_NUMBERED)
    ax.set(xticks=ticks, yticks=ticks, ylim=(count - 0.5, -0.5), aspect="equal")
    ax.tick_params(length=0, labelsize=8)
    ax.spines[:].set_visible(False)
    name_axes(ax, "To pattern", "From pattern")
    add_colorbar(ax, cells, "Share of the row's changes (%)")
    return ax


def _maps(lattice: Lattice, count: int, ax: Axes | None) -> tuple[Axes, list[Axes]]:
    size = lattice.extent * np.clip(2.6 / lattice.extent[0], 0.36, 0.62)
    return split_axes(ax, count, min(count, 2), (max(size[0], 2.3) + 0.2, size[1] + 0.3), (0.1, 0.08, 0.1, 0.22))


def _numbered_map(
    lattice: Lattice, ax: Axes, values: Array, ends: tuple[float, float], form: str, palette: Palette
) -> Collection:
    cells = lattice.draw_cells(ax, array=np.ma.masked_invalid(values), cmap=palette.ramp(), edgecolors="white")
    cells.set(clim=ends, linewidth=1)
    left, top = lattice.outline.min(axis=0)
    ax.set(xlim=(left, left + lattice.extent[0]), ylim=(top + lattice.extent[1], top), aspect="equal", anchor="NW")
    ax.set(xticks=[], yticks=[], frame_on=False)
    for unit in np.flatnonzero(~np.isnan(values)):
        ground, (x, y) = cells.to_rgba(values[unit]), lattice.positions[unit]
        _number(ax, (x, y + 0.08), format(values[unit], form), ground, 8)
        _number(ax, (x - 0.3, y - 0.3 + 0.06 * lattice.grid.hexagonal), str(unit), ground, 5.5)
    return cells


def _number(ax: Axes, place: Any, text: str, ground: Any, size: float) -> None:
    dark = np.dot(ground[:3], [0.3, 0.59, 0.11]) < 0.56
    x, y = place
    ax.text(x, y, text, ha="center", va="center", size=size, color="white" if dark else INK, in_layout=False)
