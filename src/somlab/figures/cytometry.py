"""A cytometrist's figures: the heat map of medians, the spanning tree with star plots, and the files' shares."""

import re
from string import ascii_lowercase
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PatchCollection
from matplotlib.patches import Circle, Wedge
from scipy.cluster.hierarchy import leaves_list, linkage

from somlab.analysis.abundance import design_of
from somlab.analysis.result import Analysis
from somlab.analysis.significance import LEVEL
from somlab.analysis.spanning_tree import spanning_tree
from somlab.errors import SomlabError, listed
from somlab.figures.style import INK, MUTED, Palette, add_colorbar, axes_or_new, lighten_frame, shortened
from somlab.tables.joining import classes_in_order

MOST_MARKERS, MOST_RAYS, MOST_PANELS = 60, 12, 12
_MOST_BOXES = 8


def percent(share: float) -> str:
    return f"{100 * share:.{0 if share >= 0.0995 or share == 0 else 1 if share >= 0.000995 else 3}f}%"


def _markers(analysis: Analysis, most: int) -> pd.DataFrame:
    """The levels of the markers that differ most between clusters, similar ones side by side."""
    levels = analysis.phenotypes.levels.fillna(0)
    levels = levels.iloc[:, np.sort(np.argsort(-levels.std(ddof=0).to_numpy(), kind="stable")[:most])]
    return levels.iloc[:, leaves_list(linkage(levels.T, "average"))] if levels.shape[1] > 2 else levels


def _first_markers(label: str, most: int) -> str:
    """A label that is too long loses its last markers whole."""
    gaps = [gap.start() for gap in re.finditer(", " if ", " in label else " ", label) if gap.start() <= most - 2]
    return shortened(f"{label[: gaps[-1]]} …" if len(label) > most and gaps else label, most)


def draw_heatmap(analysis: Analysis, ax: Axes | None, palette: Palette) -> Axes:
    levels, about = _markers(analysis, MOST_MARKERS), analysis.populations
    rows, cols = levels.shape
    ax = axes_or_new(ax, max(1.6, 0.26 * cols) / 0.77, max(1.6, 0.19 * rows) / 0.77)
    cells = ax.pcolormesh(levels, cmap=palette.ramp(), vmin=0, vmax=1, edgecolors="white", linewidth=0.8)
    names = [
        f"{_first_markers(row.label, 56)}   {percent(row.share):>5}   {row.Index:>2}"
        for row in about.iloc[:, :3].itertuples()
    ]
    ax.set_yticks(np.arange(rows) + 0.5, names, parse_math=False)
    ax.set_xticks(np.arange(cols) + 0.5, [shortened(name, 24) for name in levels], rotation=90, parse_math=False)
    ax.set_ylim(rows, 0)
    ax.annotate("Label, share, cluster", (0, 1), (-3, 3), "axes fraction", "offset points", ha="right", size=8, c=MUTED)
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0, labelsize=8)
    add_colorbar(ax, cells, "Median, scaled 0 to 1")
    return ax


def draw_stars(analysis: Analysis, ax: Axes | None, palette: Palette) -> Axes:
    """A ray's length is a marker's level in the node, and a node with more cells is larger."""
    ax, markers = axes_or_new(ax, 11, 10), _markers(analysis, MOST_RAYS).columns
    tree = spanning_tree(analysis.study, analysis.clusters.of_units, analysis.phenotypes)
    levels = tree.levels[:, analysis.table.columns.get_indexer(markers)]
    radii = 0.36 + 0.17 * np.sqrt(tree.cells / tree.cells.max())
    angles = np.linspace(90, -270, len(markers) + 1)
    colours = [
        str(0.15 + 0.3 * (ray % 3)) if palette.greyscale else palette.class_colour(ray) for ray in range(len(markers))
    ]

    def star(centre: np.ndarray, radius: float, lengths: np.ndarray) -> list[Wedge]:
        ends = zip(lengths, angles[1:], angles, colours, strict=False)
        return [
            Wedge(tuple(centre), radius * length, start, stop, fc=colour, lw=0) for length, start, stop, colour in ends
        ]

    patches: list[Circle | Wedge] = []
    for centre, radius, cluster in zip(tree.points, radii, tree.clusters, strict=True):
        patches.append(Circle(centre, radius + 0.14, fc=palette.tint(cluster - 1), lw=0))
    ax.add_collection(PatchCollection(patches, match_original=True))
    ax.add_collection(LineCollection(list(tree.points[tree.edges]), colors=MUTED, linewidths=0.7))
    patches = []
    for centre, radius, own in zip(tree.points, radii, levels, strict=True):
        patches += [Circle(centre, radius, fc="white", ec=MUTED, lw=0.4), *star(centre, radius, own)]

    low, high = tree.points.min(axis=0) - 1, tree.points.max(axis=0) + 1
    size = max(*(high - low), 14) / 20
    key = np.array([high[0] + 2 * size, high[1] - 1.6 * size])
    patches += star(key, size, np.ones(len(markers)))
    ax.add_collection(PatchCollection(patches, match_original=True, zorder=3))
    for ray, (name, angle) in enumerate(zip(markers, np.radians(angles[1:] + angles[:-1]) / 2, strict=True)):
        x, y = key + 1.25 * size * np.array([np.cos(angle), np.sin(angle)])
        ax.text(x, y, ascii_lowercase[ray], ha="center", va="center", fontsize=8)
        place: dict[str, Any] = {
            "xy": (key[0] - size, key[1] - 1.7 * size),
            "xytext": (0, -11 * ray),
            "textcoords": "offset points",
        }
        ax.annotate(f"{ascii_lowercase[ray]}  {shortened(name, 24)}", **place, va="top", size=8, parse_math=False)
    for cluster in np.unique(tree.clusters):
        largest = np.argmax(tree.cells * (tree.clusters == cluster))
        x, y = _roomiest(tree.points, tree.points[largest], radii[largest] + 0.45)
        ax.text(x, y, str(cluster), ha="center", va="center", fontsize=8, weight="bold", color=INK, zorder=4)
    ax.set(xlim=(low[0], key[0] + 2 * size), ylim=(min(low[1], key[1] - 2 * size), high[1]), aspect="equal")
    ax.set_axis_off()
    return ax


def _roomiest(points: np.ndarray, centre: np.ndarray, radius: float) -> np.ndarray:
    """The place on a circle that is furthest from the other points."""
    turns = np.linspace(0, 2 * np.pi, 16, endpoint=False)
    places = centre + radius * np.column_stack([np.cos(turns), np.sin(turns)])
    return np.asarray(places[np.exp(-4 * ((places[:, None] - points) ** 2).sum(axis=2)).sum(axis=1).argmin()])


def draw_abundance(analysis: Analysis, name: str | None, ax: Axes | None, palette: Palette) -> Axes:
    """A panel for each of the clusters with the least q, with a point a file."""
    tested = analysis.differential.index.unique("variable")
    if name not in tested and (name is not None or tested.empty):
        known = f"choose from {listed(tested)}" if len(tested) else "pass an env with a row a file"
        raise SomlabError(f"No such column was tested across files: {known}.")
    name = name or tested[0]
    tests = analysis.differential.loc[name].sort_values("p_value", kind="stable").head(MOST_PANELS).sort_index()
    column = design_of(analysis.study.descriptors, analysis.abundance.index)[name].dropna()
    groups, classes = classes_in_order(column)
    along = tests["test"].iloc[0] == "Spearman" and len(classes) > _MOST_BOXES
    cols = min(4, len(tests))
    rows = -(-len(tests) // cols)
    ax = axes_or_new(ax, 2.3 * cols / 0.77, 2.1 * rows / 0.77)
    ax.set_axis_off()
    offsets = np.random.default_rng(0).uniform(-0.18, 0.18, len(groups))
    for place, (cluster, test) in enumerate(tests.iterrows()):
        row, col = divmod(place, cols)
        panel = ax.inset_axes(((col + 0.2) / cols, 1 - (row + 0.9) / rows, 0.76 / cols, 0.68 / rows))
        shares = 100 * analysis.abundance.loc[column.index, cluster]
        panel.scatter(
            column if along else groups + offsets, shares, s=13, clip_on=False, color=palette.colour(cluster - 1), lw=0
        )
        last = place >= len(tests) - cols
        if not along:
            places = np.arange(len(classes))
            panel.hlines(shares.groupby(groups).median(), places - 0.32, places + 0.32, INK, lw=1)
            words = [shortened(f"{each:g}" if isinstance(each, float) else each, 18) * last for each in classes]
            slant: dict[str, Any] = {"rotation": 35, "ha": "right"} if sum(map(len, words)) > 22 else {}
            panel.set_xticks(range(len(classes)), words, parse_math=False, **slant)
        label = _first_markers(analysis.populations.at[cluster, "label"], 30)
        heading = f"Cluster {cluster}, q = {test.q_value:.2g}" + " *" * (test.q_value <= LEVEL)
        panel.set_title(f"{heading}\n{label}", loc="left", y=1, fontsize=8, parse_math=False)
        panel.set_xlabel(shortened(name, 28) * last, fontsize=9, parse_math=False)
        panel.set_ylabel(f"% of a file's {analysis.sample_noun}s" * (col == 0), fontsize=9)
        panel.set_ylim(0, 1.08 * shares.max() or 1)
        panel.locator_params(axis="y", nbins=4)
        lighten_frame(panel)
    return ax
