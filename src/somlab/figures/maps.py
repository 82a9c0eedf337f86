"""Figures that colour or mark the units of one map."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from numpy.typing import NDArray

from somlab.figures.fitted_text import FittedText, points_per_unit, text_width
from somlab.figures.lattice import Lattice
from somlab.figures.style import FAINT, Palette, add_colorbar, add_empty_key, add_legend, add_note, swatch


def draw_umatrix(lattice: Lattice, full: NDArray[np.float64], ax: Axes | None, palette: Palette, **bar: Any) -> Axes:
    """`full` has a cell for each unit and one between each two neighbours."""
    ax = lattice.axes(ax)
    cells = lattice.draw_cells(ax, lattice.umatrix_centres(), 0.5, array=full.ravel(), cmap=palette.ramp("YlOrBr"))
    if not np.ptp(full):
        cells.set_clim(0, 2 * full.max() or 1)
    if points_per_unit(ax) > 15:
        lattice.draw_cells(ax, size=0.06, facecolors="0.35")
    lattice.draw_borders(ax)
    lattice.number_clusters(ax)
    add_colorbar(ax, cells, "Distance between units", **bar)
    return ax


def draw_values(
    lattice: Lattice,
    values: NDArray[np.float64],
    name: str,
    label: str,
    ax: Axes | None,
    palette: Palette,
    blank: str = "No samples",
) -> Axes:
    """One number a unit. Units without one stay white, and the key calls them `blank`."""
    ax = lattice.axes(ax)
    cells = lattice.draw_cells(ax, array=np.ma.masked_invalid(values), cmap=palette.ramp(), edgecolors=FAINT)
    lattice.draw_borders(ax)
    lattice.number_clusters(ax)
    add_colorbar(ax, cells, label, name, palette.slant(name))
    if np.isnan(values).any():
        add_empty_key(ax, blank)
    return ax


def draw_hits(lattice: Lattice, hits: NDArray[np.intp], ax: Axes | None, palette: Palette, keyed: bool = True) -> Axes:
    """The area of each unit's mark is proportional to its count of samples."""
    ax = lattice.axes(ax)
    lattice.draw_ground(ax)
    occupied = np.flatnonzero(hits)
    clusters = np.ones_like(hits) if lattice.clusters is None else lattice.clusters
    lattice.draw_cells(
        ax,
        lattice.positions[occupied],
        0.88 * np.sqrt(hits[occupied] / max(hits.max(), 1)),
        facecolors=[palette.tint(cluster - 1) for cluster in clusters[occupied]],
        edgecolors=[palette.colour(0 if palette.greyscale else cluster - 1) for cluster in clusters[occupied]],
        linewidths=0.6,
    )
    size = min(0.22, 0.75 / text_width(f"{hits.max():,}"))
    if size * points_per_unit(ax) >= 4.5:
        for unit in occupied:
            FittedText(ax, lattice.positions[unit], text=f"{hits[unit]:,}", height=size)
    elif keyed:
        add_note(ax, f"A mark's area follows its number of samples: the largest has {hits.max():,}", 26)
    lattice.number_clusters(ax)
    if keyed:
        lattice.add_key(ax, palette, hits, empty=not hits.all())
    return ax


def draw_pies(lattice: Lattice, counts: pd.DataFrame, title: str, ax: Axes | None, palette: Palette) -> Axes:
    """`counts` has a row a unit and a column a class. A pie's area follows its unit's count."""
    ax = lattice.axes(ax)
    lattice.draw_ground(ax)
    table = counts.to_numpy()
    totals = table.sum(axis=1)
    radii = 0.45 * np.sqrt(totals / max(totals.max(), 1))
    turns = 2 * np.pi * np.cumsum(np.pad(table, ((0, 0), (1, 0))), axis=1) / np.maximum(totals, 1)[:, None]
    entries = {}
    for index, name in enumerate(counts.columns):
        slices = []
        for unit in np.flatnonzero(table[:, index]):
            angles = np.linspace(turns[unit, index], turns[unit, index + 1], 40)
            rim = radii[unit] * np.column_stack([np.sin(angles), -np.cos(angles)])
            whole = table[unit, index] == totals[unit]
            slices.append(lattice.positions[unit] + (rim if whole else np.vstack([rim, [0, 0]])))
        style = {"facecolor": palette.class_colour(index), "hatch": palette.hatch(index)}
        entries[name] = swatch(**style)
        edge = "0.1" if palette.greyscale else "white"
        ax.add_collection(PolyCollection(slices, edgecolor=edge, linewidth=0.4, **style), autolim=False)  # type: ignore[arg-type]
    lattice.number_clusters(ax)
    add_legend(ax, {str(name): mark for name, mark in entries.items()}, title)
    add_note(
        ax, f"n = {totals.sum():,}. A pie's area follows its number of samples: the largest has {totals.max():,}", 26
    )
    return ax
