"""Figures about the clusters and the training that are not drawn on the map."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray
from scipy.cluster.hierarchy import leaves_list

from somlab.figures.style import (
    INK,
    MUTED,
    Palette,
    add_colorbar,
    add_note,
    axes_or_new,
    lighten_frame,
    name_axes,
)

_MOST_NAMED_LEAVES = 60
_RARE = 0.01  # of the samples
_BAND = ((0, 0, -1), (1, 0, -1), (1, -1, 1), (0, -1, 1))  # each corner's x, its end of a run of leaves, and its side


def draw_profiles(
    profiles: pd.DataFrame,
    marks: Sequence[bool],
    sizes: Sequence[int],
    label: str,
    letters: int,
    ax: Axes | None,
    palette: Palette,
) -> Axes:
    """A table of variables by clusters, shaded, with a star at those that `marks`. Signed values are white at zero."""
    rows, cols = profiles.shape
    ax = axes_or_new(ax, min(0.6 + 0.55 * cols, 9) / 0.77, max(2.0, 0.21 * rows) / 0.77)
    values = profiles.to_numpy(dtype=float)
    reach = _colour_limit(values, np.asarray(sizes))
    signed = bool((values < 0).any())
    ramp = palette.diverging() if signed else palette.ramp()
    points = ax.bbox.width * 72 / ax.figure.dpi / cols
    edges = "white" if points > 6 else "none"  # they would cover narrow cells
    cells = ax.pcolormesh(values, cmap=ramp, vmin=-reach * signed, vmax=reach, edgecolors=edges, linewidth=0.8)
    size = min(7.0, points / 2.9)  # the points that '-0.00' has room for
    for row, col in np.argwhere((np.abs(values) >= 0.005) & (size >= 4.5)):
        dark = np.dot(cells.to_rgba(values[row, col])[:3], [0.3, 0.59, 0.11]) < 0.56
        text = ax.text(col + 0.5, row + 0.54, f"{values[row, col]:.2f}", ha="center", va="center", fontsize=size)
        text.set(color="white" if dark else INK, in_layout=False)
    if palette.greyscale and size < 4.5:
        ax.plot(*(np.argwhere(values <= -0.005) + 0.5).T[::-1], "_", color=INK, markersize=3)
    names = [palette.abridged(name, letters) + " *" * mark for name, mark in zip(profiles.index, marks, strict=True)]
    _name_rows(ax, np.arange(rows) + 0.5, names, profiles.index, palette)
    ax.set_ylim(rows, 0)
    cluster_axis(ax, sizes, first_at=0.5)
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0, labelsize=8)
    ax.tick_params(axis="x", labelsize=7)
    keys = {
        "* marks its cluster": any(marks),
        "blank: under 0.005" + ", or no data" * signed: size >= 4.5 and (np.abs(values) < 0.005).any(),
        "dash: below the mean": palette.greyscale and size < 4.5 and signed,
    }
    add_note(ax, "; ".join(key for key, needed in keys.items() if needed), 36)
    beyond = (values < -reach).any() + 2 * (values > reach).any()
    add_colorbar(ax, cells, label, extend=("neither", "min", "max", "both")[beyond])
    return ax


def _colour_limit(values: NDArray[np.float64], sizes: NDArray[np.intp]) -> float:
    """The greatest value, but for the most extreme clusters while they hold few samples: they would pale the rest."""
    greatest = np.abs(np.nan_to_num(values)).max(axis=0)
    order = np.argsort(-greatest)
    return max(1.0, float(greatest[order][np.argmax(np.cumsum(sizes[order]) > _RARE * sizes.sum())]))


def draw_bars(values: pd.Series, label: str, ax: Axes | None, palette: Palette) -> Axes:
    ax, rows = axes_or_new(ax, 3.6, max(1.2, 0.17 * len(values)) / 0.77), np.arange(len(values))
    ax.hlines(rows, 0, values.to_numpy(), colors=MUTED, linewidth=7)
    _name_rows(ax, rows, [palette.abridged(name, 34) for name in values.index], values.index, palette)
    ax.set(xlim=(0, None), ylim=(len(values) - 0.3, -0.7))
    ax.locator_params(axis="x", nbins=4)
    name_axes(ax, label)
    lighten_frame(ax)
    ax.tick_params(axis="y", length=0)
    return ax


def _name_rows(ax: Axes, places: Any, texts: Sequence[str], variables: pd.Index, palette: Palette) -> None:
    for tick, name in zip(ax.set_yticks(places, texts, parse_math=False), variables, strict=True):
        tick.label1.set_fontstyle(palette.slant(name))


def cluster_axis(ax: Axes, sizes: Sequence[int], first_at: float) -> None:
    """The clusters' numbers along the foot, as many as there is room for, and if there is room their sizes."""
    count, beneath = len(sizes), [f"({size})" for size in sizes]
    if 4.2 * max(map(len, beneath)) > ax.bbox.width * 72 / ax.figure.dpi / count:
        beneath = []
    step = int(np.ceil(count * (0.09 if count < 10 else 0.19) * ax.figure.dpi / ax.bbox.width))
    names = [f"{index + 1}\n{beneath[index]}" if beneath else str(index + 1) for index in range(0, count, step)]
    ax.set_xticks(np.arange(0, count, step) + first_at, names)
    name_axes(ax, "Cluster (n)" if beneath else "Cluster")


def draw_dendrogram(
    tree: NDArray[np.float64],
    leaves: Sequence[str],
    clusters: NDArray[np.intp],
    axis: str,
    ax: Axes | None,
    palette: Palette,
    letter: float = 7.0,
) -> Axes:
    """`tree` is a SciPy linkage of the leaves. A branch within one cluster takes its colour. `letter` is in points."""
    count = len(leaves)
    named = count <= _MOST_NAMED_LEAVES
    ax = axes_or_new(ax, 6, max(3.0, 0.17 * count / 0.77) if named else 7)
    lines = ax.bbox.height * 72 / ax.figure.dpi / letter  # of text, that there is room for
    named &= count <= lines
    order = leaves_list(tree) if count > 1 else np.zeros(1, dtype=int)
    places, heights, owners = list(np.argsort(order).astype(float)), [0.0] * count, list(clusters)
    forks = []
    for (a, b), height in zip(tree[:, :2].astype(int), tree[:, 2], strict=True):
        forks.append([(heights[a], places[a]), (height, places[a]), (height, places[b]), (heights[b], places[b])])
        places.append((places[a] + places[b]) / 2)
        heights.append(height)
        owners.append(owners[a] if owners[a] == owners[b] else 0)
    colours = [palette.colour(owner - 1) if owner and not palette.greyscale else MUTED for owner in owners[count:]]
    ax.add_collection(LineCollection(forks, colors=colours, linewidths=1.2 if named else 0.6))
    reach = max(heights) or 1.0
    runs = np.split(np.arange(count), 1 + np.flatnonzero(np.diff(clusters[order])))
    owned = [clusters[order[run[0]]] for run in runs]
    bands = [[(x, run[end] + 0.5 * side) for x, end, side in _BAND] for run in runs]
    tints = [palette.tint(cluster - 1) for cluster in owned]
    ground = PolyCollection(bands, facecolors=tints, alpha=0.6, lw=0, zorder=0, transform=ax.get_yaxis_transform())
    ax.add_collection(ground, autolim=False)
    for run, cluster in zip(runs, owned, strict=True):
        if len(run) >= count / lines:
            ax.text(1.22 * reach, run.mean(), f"Cluster {cluster}", ha="right", va="center", fontsize=letter)
    ax.set(xlim=(0, 1.24 * reach), ylim=(count - 0.5, -0.5))
    name_axes(ax, axis)
    shown = order if named else order[:0]
    ax.set_yticks(range(len(shown)), [leaves[leaf] for leaf in shown], parse_math=False)
    lighten_frame(ax)
    ax.tick_params(axis="y", length=0, labelsize=letter)
    return ax


def draw_curve(curve: pd.Series, final: float, ax: Axes | None, palette: Palette) -> Axes:
    ax = axes_or_new(ax, 5, 3.2)
    ax.plot(curve, color=palette.colour(0), marker="." if len(curve) < 40 else "")
    ax.axhline(final, color=MUTED, linestyle="--", linewidth=0.8, label="Finished map")
    ax.legend(frameon=False, fontsize=9)
    ax.set_ylim(0, None)
    name_axes(ax, "Epoch", "Quantization error")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    lighten_frame(ax)
    return ax
