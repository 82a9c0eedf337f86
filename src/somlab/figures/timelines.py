"""Subjects in time: their paths across the map, and their clusters visit by visit."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd
from matplotlib import colormaps
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.cm import ScalarMappable
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import ListedColormap, Normalize
from matplotlib.dates import AutoDateLocator, ConciseDateFormatter, date2num
from matplotlib.ticker import MaxNLocator

from somlab.compute.compiler import Array
from somlab.errors import SomlabError
from somlab.figures.colours import CLUSTER_COLOURS
from somlab.figures.fitted_text import FittedText, points_per_unit, text_width
from somlab.figures.lattice import MOST_IN_LEGEND, Lattice
from somlab.figures.panels import PAGE_WIDTH
from somlab.figures.style import (
    INK,
    MUTED,
    Palette,
    add_legend,
    axes_or_new,
    lighten_frame,
    name_axes,
    shortened,
    swatch,
)
from somlab.tables.joining import natural

MOST_PATHS, MOST_TIMELINES = 24, 60
_MOST_PATH_CELLS, _MOST_NUMBERED = 20_000, 1000


def most_visited(trajectories: pd.DataFrame, most: int) -> dict[str, pd.DataFrame]:
    """The paths of the subjects with the most visits, those of one group together."""
    path = trajectories[trajectories["on_path"]]
    if path.empty:
        raise SomlabError("No sample has both a time and a place on the map.")
    visits = path.groupby("subject", observed=True, sort=False).size()
    path = path[path["subject"].isin(visits.nlargest(most).index)]
    paths = {str(name): own for name, own in path.groupby("subject", observed=True)}
    return dict(sorted(paths.items(), key=lambda item: natural(f"{_group(item[1])}\n{item[0]}")))


def _group(path: pd.DataFrame) -> str:
    return str(path["group"].iloc[0]) if "group" in path and pd.notna(path["group"].iloc[0]) else ""


def draw_trajectories(
    lattice: Lattice, paths: dict[str, pd.DataFrame], subject: str, time: str, ax: Axes | None, palette: Palette
) -> Axes:
    """A small map for each subject, with its visits joined in order and shaded by time."""
    (width, height), count = lattice.extent, len(paths)
    across = min(count, 4 if width >= height else 6, int(np.ceil(np.sqrt(count))) + 1)
    letter = 0.0155 * across * width * (1.3 if count == 1 else 1)
    step = np.array([1.06 * width, height + 2.6 * letter])
    page = step * [across, -(-count // across)]
    ax = axes_or_new(ax, *(page * min(PAGE_WIDTH / page[0], 8.5 / page[1], 5.5 / step.max()) / [0.775, 0.77]))
    ax.set(xlim=(0, page[0]), ylim=(page[1], 0), aspect="equal", xticks=[], yticks=[], frame_on=False)
    corners = step * np.column_stack(np.divmod(np.arange(count), across)[::-1])
    origins = corners + np.array([0.03 * width, 1.9 * letter]) - lattice.outline.min(axis=0)
    assert lattice.clusters is not None
    tints = np.array([palette.tint(cluster - 1) for cluster in lattice.clusters])
    centres = (origins[:, None] + lattice.positions).reshape(-1, 2)
    lattice.draw_cells(ax, centres, facecolors=np.tile(tints, (count, 1)))
    lattice.draw_borders(ax, origins, width=0.4)

    times = [_as_numbers(path["time"]) for path in paths.values()]
    scale = ScalarMappable(Normalize(min(map(min, times)), max(map(max, times))), _time_ramp(palette))
    # A fixed scatter within the unit, so that visits which return to it can be told apart.
    places = [
        origin + lattice.positions[path["unit"]] + 0.22 * np.sin(np.outer(np.arange(len(path)), [2.4, 3.9]))
        for origin, path in zip(origins, paths.values(), strict=True)
    ]
    steps = np.concatenate([np.stack([own[:-1], own[1:]], axis=1) for own in places])
    shades = scale.to_rgba(np.concatenate([(own[:-1] + own[1:]) / 2 for own in times]))
    ax.add_collection(LineCollection(list(steps), colors=shades, linewidths=0.8, zorder=3), autolim=False)
    x, y = np.concatenate(places).T
    ax.scatter(x, y, 5, scale.to_rgba(np.concatenate(times)), linewidths=0, zorder=4)
    ends = {
        name: ax.plot(*np.array([own[end] for own in places]).T, shape, ms=4, mfc=face, mec=edge, mew=0.7, zorder=5)[0]
        for name, end, shape, face, edge in (
            ("First visit", 0, "o", "white", INK),
            ("Last visit", -1, "s", INK, "white"),
        )
    }
    for (x, y), (name, path) in zip(corners, paths.items(), strict=True):
        label = shortened(f"{subject} {name}" if name.isdigit() else name, 24) if subject else ""
        label += f": {shortened(_group(path), 26)}" * bool(_group(path))
        FittedText(ax, (x + step[0] / 2, y + letter), label, min(letter, width / max(text_width(label), 1)))

    inch = ax.figure.dpi / ax.bbox.height
    bar = ax.figure.colorbar(scale, cax=ax.inset_axes((0.6, -0.2 * inch, 0.36, 0.09 * inch)), orientation="horizontal")
    bar.ax.spines["outline"].set_visible(False)
    _time_axis(bar.ax, next(iter(paths.values()))["time"], time, 4)
    clusters = {f"Cluster {name}": mark for name, mark in _swatches(np.unique(lattice.clusters), palette.tint).items()}
    add_legend(
        ax,
        {**ends, **(clusters if len(clusters) <= MOST_IN_LEGEND else {})},
        loc="upper left",
        bbox_to_anchor=(0, 0),
        ncols=4 if across > 1 else 2,
    )
    return ax


def fitting_paths(lattice: Lattice) -> int:
    """How many small maps can be drawn in good time."""
    return int(np.clip(_MOST_PATH_CELLS // lattice.grid.n_units, 1, MOST_PATHS))


def draw_timeline(paths: dict[str, pd.DataFrame], subject: str, time: str, ax: Axes | None, palette: Palette) -> Axes:
    """A row for each subject, and a tile for each visit in the colour of its cluster."""
    ax = axes_or_new(ax, 6.4, max(1.0, 0.15 * len(paths)) / 0.77)
    visits = pd.concat(paths.values())
    groups = [_group(path) for path in paths.values()]
    rows = np.arange(len(paths)) + 0.6 * np.cumsum(np.diff(pd.factorize(pd.Series(groups))[0], prepend=0) != 0)
    x, y = _as_numbers(visits["time"]), np.repeat(rows, [len(path) for path in paths.values()])
    gaps = np.diff(x)[np.diff(y) == 0]
    span = np.ptp(x) or 1  # a wide tile would pass for a long stay
    half = np.clip(0.46 * np.quantile(gaps, 0.02, method="lower") if len(gaps) else span, span / 220, span / 30)
    tiles = np.column_stack([x, y])[:, None] + np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * [half, 0.42]
    pale = palette.greyscale or len(palette.clusters) > len(CLUSTER_COLOURS)
    shade = palette.tint if pale else palette.colour
    colours = [shade(cluster - 1) for cluster in visits["cluster"]]
    ax.add_collection(PolyCollection(list(tiles), facecolors=colours, edgecolors=MUTED, lw=0.3 * palette.greyscale))
    ax.set(xlim=(x.min() - 1.5 * half, x.max() + 1.5 * half), ylim=(rows[-1] + 0.7, -0.7))
    roomy = 2 * half * points_per_unit(ax) > 7 and len(visits) <= _MOST_NUMBERED
    if roomy and pale:  # greys, or many colours, are hard to tell apart
        for across, down, cluster in zip(x, y, visits["cluster"], strict=True):
            ax.text(across, down, str(cluster), ha="center", va="center_baseline", fontsize=5.5, in_layout=False)
    ax.set_yticks(rows, [shortened(name, 24) for name in paths], parse_math=False)
    name_axes(ax, "", shortened(subject, 40))
    lighten_frame(ax)
    ax.tick_params(axis="y", length=0, labelsize=7)
    _time_axis(ax, visits["time"], time, 7)
    for group, own in pd.Series(rows).groupby(np.array(groups)):
        label = ax.text(1.012, own.mean(), shortened(group, 30), transform=ax.get_yaxis_transform(), va="center")
        label.set(fontsize=8, parse_math=False)
    entries = _swatches(np.unique(visits["cluster"]), shade) | {"No sample": swatch(facecolor="white")}
    add_legend(ax, entries, "Cluster", loc="lower left", bbox_to_anchor=(0, 1), ncols=min(len(entries), 10))
    return ax


def _swatches(clusters: Array, shade: Callable[[int], Any]) -> dict[str, Artist]:
    return {str(cluster): swatch(facecolor=shade(cluster - 1)) for cluster in clusters}


def _time_ramp(palette: Palette) -> ListedColormap:
    """Dark enough throughout to show on the clusters' tints."""
    name, ends = ("Greys", (0.55, 1)) if palette.greyscale else ("inferno_r", (0.25, 1))
    return ListedColormap(colormaps[name](np.linspace(*ends, 128)))


def _as_numbers(times: pd.Series) -> Array:
    return np.asarray(date2num(times.to_numpy()) if times.dtype.kind == "M" else times, float)  # type: ignore[no-untyped-call]


def _time_axis(ax: Axes, times: pd.Series, name: str, most_ticks: int) -> None:
    if times.dtype.kind == "M":
        locator = AutoDateLocator(minticks=2, maxticks=most_ticks + 1)  # type: ignore[no-untyped-call]
        ax.xaxis.set(major_locator=locator, major_formatter=ConciseDateFormatter(locator))  # type: ignore[no-untyped-call]
    else:
        ax.xaxis.set_major_locator(MaxNLocator(most_ticks, integer=True, steps=[1, 2, 5, 10]))
        ax.xaxis.set_major_formatter("{x:.10g}")
    ax.tick_params(axis="x", labelsize=8, length=2)
    ax.xaxis.get_offset_text().set_fontsize(8)
    ax.set_xlabel(shortened(name, 40), fontsize=9, parse_math=False)
