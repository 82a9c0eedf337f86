"""The samples on classical axes in the map's colours, alone or beside the map."""

import numpy as np
import pandas as pd
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from somlab.analysis.ordination import Ordination
from somlab.analysis.result import Analysis
from somlab.compute.compiler import Array
from somlab.figures.charts import draw_dendrogram
from somlab.figures.lattice import Lattice
from somlab.figures.maps import draw_hits
from somlab.figures.names import draw_names
from somlab.figures.panels import PAGE_WIDTH, head_panel, split_axes
from somlab.figures.point_labels import PointLabels
from somlab.figures.scatter import add_cluster_legend, frame_points, mark_points
from somlab.figures.style import INK, Palette, add_note, axes_or_new, shortened, turn_long_numbers

MOST_NAMED, MOST_NAMED_IN_PANELS, MOST_ARROWS, LEAST_R2 = 100, 40, 6, 0.1
_ARROW_HEAD = 0.045 * np.exp([2.75j, -2.75j])  # its two barbs, in the longest possible arrow's lengths


def arrow_columns(analysis: Analysis, arrows: str = "auto") -> tuple[str, pd.DataFrame]:
    """The kind of arrows, and their columns for the compared samples: by default the environment's, if it has two."""
    rows, environment = analysis.classical.rows, analysis.labels[analysis.overlays.columns]
    if arrows == "environment" or (arrows == "auto" and environment.shape[1] > 1):
        return "environment", environment.iloc[rows]
    scaled = analysis.study.rows.data[rows]
    if arrows == "none" or scaled.shape[1] != analysis.table.shape[1]:
        return "none", pd.DataFrame(index=rows)
    return "variables", pd.DataFrame(scaled, columns=analysis.table.columns)


def draw_ordination(analysis: Analysis, method: str, arrows: str, ax: Axes | None, palette: Palette) -> Axes:
    ordination, ax = analysis.classical.ordination(method), axes_or_new(ax, 6, 5.2)
    add_cluster_legend(ax, _fill(analysis, ordination, arrows, ax, palette, MOST_NAMED, 7))
    add_note(
        ax, f"In {ordination.distance} distance" + f"; stress {ordination.stress:.3f}" * bool(ordination.starts), 34
    )
    return ax


def draw_comparison(analysis: Analysis, lattice: Lattice, arrows: str, ax: Axes | None, palette: Palette) -> Axes:
    classical, units = analysis.classical, analysis.study.match.unit
    table, count = analysis.comparison, len(analysis.comparison)
    ax, panels = split_axes(ax, count, 2, (PAGE_WIDTH / 2, 2.85), (0.5, 0.45, 0.1, 0.25))
    for letter, (method, row), panel in zip("abcdef", table.iterrows(), panels, strict=False):
        stress = f", stress {row['stress']:.2f}" * bool(pd.notna(row["stress"]))
        head_panel(panel, f"({letter}) {method}, {shortened(row['distance'], 34)}{stress}", 7.5)
    if len(analysis.table) <= MOST_NAMED_IN_PANELS:
        draw_names(lattice, units, analysis.table.index, panels[0], palette, keyed=False)
    else:
        draw_hits(lattice, analysis.study.hits, panels[0], palette, keyed=False)
    panels[0].set_anchor("N")
    for method, panel in zip(classical.methods, panels[1:], strict=False):
        entries = _fill(analysis, classical.ordination(method), arrows, panel, palette, MOST_NAMED_IN_PANELS, 5.5)
        turn_long_numbers(panel, 100)
    leaves = [shortened(name, 10) for name in analysis.table.index[classical.rows]]
    draw_dendrogram(classical.upgma, leaves, _clusters(analysis), "Mean distance", panels[-1], palette, letter=5)
    columns = min(len(entries), 6 if len(entries) <= 20 else 14)
    add_cluster_legend(ax, entries, loc="upper left", bbox_to_anchor=(0.05, 0), ncols=columns)
    return ax


def _clusters(analysis: Analysis) -> Array:
    return analysis.clusters.of_rows(analysis.study.match.unit[analysis.classical.rows])


def _fill(
    analysis: Analysis, ordination: Ordination, arrows: str, ax: Axes, palette: Palette, most_named: int, letter: float
) -> dict[str, Artist]:
    points, shares = ordination.scores.to_numpy()[:, :2], ordination.explained
    entries = mark_points(ax, points, _clusters(analysis), palette, 0.8 * letter)
    vectors = ordination.fit_vectors(arrow_columns(analysis, arrows)[1])
    vectors = vectors[vectors["r2"] >= LEAST_R2].nlargest(MOST_ARROWS, "r2")
    reach = 0.42 * np.ptp(points, axis=0).max()
    tips = reach * np.sqrt(vectors["r2"].to_numpy()) * (vectors.to_numpy()[:, :2] @ [1, 1j])
    ends = np.column_stack([tips.real, tips.imag])
    strokes = [np.array([0, tip, *(tip + reach * _ARROW_HEAD * tip / abs(tip))])[[0, 1, 2, 1, 3]] for tip in tips]
    lines = [np.column_stack([stroke.real, stroke.imag]) for stroke in strokes]
    ax.add_collection(LineCollection(lines, colors=INK, linewidths=0.7, zorder=4))
    ax.margins(0.1)
    axes = ordination.scores.columns[:2]
    frame_points(ax, [axis if shares is None else f"{axis} ({shares[axis]:.0%})" for axis in axes])
    named = len(points) <= most_named
    labels = PointLabels(ax, points if named else points[:0], 0.52 * letter)
    backing = {"facecolor": "white", "alpha": 0.7, "linewidth": 0, "pad": 0.5}
    for end, name in zip(ends, vectors.index, strict=True):
        labels.add(
            end,
            palette.abridged(name, 16 if name in palette.italics else 22),
            letter + 1,
            away=end,
            fontstyle=palette.slant(name),
            bbox=backing,
        )
    if named:
        labels.add_all(points, ordination.scores.index, letter)
    return entries
