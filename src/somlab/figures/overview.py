"""One figure for a paper: the map, what marks its clusters, and how their environment differs."""

from typing import TYPE_CHECKING

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from somlab.analysis.differences import MOST_ROWS
from somlab.analysis.prototypes import full_umatrix
from somlab.analysis.result import Analysis
from somlab.analysis.significance import LEVEL
from somlab.errors import counted
from somlab.figures.boxes import LETTERS_CAPTION, boxes_caption, fill_panel, test_result
from somlab.figures.lattice import Lattice
from somlab.figures.maps import draw_hits, draw_umatrix
from somlab.figures.names import draw_names, lay_out_names
from somlab.figures.panels import head_panel
from somlab.figures.style import new_figure, shortened

if TYPE_CHECKING:
    from somlab.figures.analysis_plots import AnalysisPlots

# In inches. The width is 180 mm, the two columns of most journals, so no letter is shrunk in print.
_WIDTH, _MAP_ROOM, _LOWER_HEIGHT, _LEAST_NAMED_UNIT = 7.08, (6.4, 4.3), 2.9, 0.5
_MOST_NAMED_A_UNIT, _MOST_PROFILED, _MOST_BOXED = 3, 16, 4
_MOST_CUT = 0.1  # of the names


def draw_overview(plots: "AnalysisPlots", greyscale: bool) -> Figure:
    analysis, extent = plots.analysis, plots.lattice.extent
    map_width, map_height = extent * min(_MAP_ROOM / extent)
    rows, boxed = min(_MOST_PROFILED, len(analysis.indicators)), _boxed(analysis)
    # The U-matrix keeps its shape, so it takes the width that few clusters leave, and sets the row's height.
    spare = 0 if boxed else max(0, 1.6 - 0.4 * max(2, analysis.n_clusters))
    small = extent * min((2.6 + spare, _LOWER_HEIGHT - 0.3) / extent)
    lower = _LOWER_HEIGHT if boxed else max(1.8, 0.17 * rows, small[1] + 0.3)
    height = map_height + lower + 1.5
    figure = new_figure(_WIDTH, height)

    def panel(*inches: float) -> Axes:
        return figure.add_axes(tuple(np.divide(inches, [_WIDTH, height] * 2)))

    def head(letter: str, left: float, bottom: float) -> None:
        figure.text(left / _WIDTH, bottom / height, letter, weight="bold", fontsize=11)

    top, palette = (
        panel(0.45 + (_MAP_ROOM[0] - map_width) / 2, lower + 1.4, map_width, map_height),
        plots.palette(greyscale),
    )
    if _names_fit(analysis):  # the clusters carry their numbers, and need no key
        draw_names(plots.lattice, analysis.study.match.unit, analysis.table.index, top, palette, keyed=False)
    else:
        draw_hits(plots.lattice, analysis.study.hits, top, palette, keyed=False)
    head("a", 0.05, height - 0.15)

    tall = min(lower, max(1.8, 0.4 * rows))
    left = panel(1.5, 0.7 + lower - tall, 1.6 - spare, tall)
    plots.profiles(left, most=rows, letters=22, greyscale=greyscale)
    head("b", 0.05, lower + 0.82)

    head("c", 4.0 - spare, lower + 0.82)
    across, down = 1 + (len(boxed) > 2), 1 + (len(boxed) > 1)
    wide, tall = 3.0 / across, (_LOWER_HEIGHT + 0.3) / down
    for place, name in enumerate(boxed):
        row, col = divmod(place, across)
        ax = panel(4.45 + col * wide, 0.7 + (down - 1 - row) * (tall + 0.05), wide - 0.48, tall - 0.62)
        column = "environment", name
        fill_panel(analysis.differences, column, analysis.n_clusters, ax, palette)
        head_panel(ax, f"{shortened(name, 44 // across)}\n{test_result(analysis.differences, column)}", 7.5)
        ax.set_xlabel(ax.get_xlabel() * (place >= len(boxed) - across), fontsize=9)
    if not boxed:
        middle, foot = 5.7 - spare / 2, 0.85 + (lower - small[1]) / 2
        ax, bar = panel(middle - small[0] / 2, foot, *small), panel(middle - 0.9, foot - 0.5, 1.8, 0.11)
        draw_umatrix(plots.lattice, full_umatrix(analysis.som), ax, palette, cax=bar, orientation="horizontal")
    return figure


def overview_caption(analysis: Analysis) -> str:
    rows, cols = analysis.som.shape_
    marks = "their names" if _names_fit(analysis) else "marks whose area follows their number, and empty units white"
    values = (
        "Indicator value (IndVal) of the strongest indicator species in each cluster"
        if analysis.community
        else "Each cluster's mean, in standard deviations from the overall mean"
        + f" after the {analysis.som.scaler_.log_scale} transformation" * bool(analysis.som.scaler_.log_scale)
    )
    last = "Distances between neighbouring units: dark ridges separate dissimilar regions."
    if boxed := _boxed(analysis):
        most = f"{len(boxed)} that differ" if len(boxed) > 1 else "one that differs"
        last = (
            "Numeric descriptors that took no part in training"
            + f" (the {most} most)" * (len(boxed) < analysis.overlays.shape[1])
            + f", in {MOST_ROWS:,} random samples" * (len(analysis.study.placed) > MOST_ROWS)
            + f": {boxes_caption(analysis.differences, [('environment', name) for name in boxed])}"
            + f" {LETTERS_CAPTION}" * any(test_result(analysis.differences, ("environment", name)) for name in boxed)
        )
    return (
        f"(a) Self-organizing map of {rows} by {cols} units, with the {counted(len(analysis.study.placed), 'sample')} "
        f"shown by {marks}. Black lines separate the {analysis.n_clusters} numbered clusters. (b) {values}"
        + f"; a star shows one that marks its cluster (q ≤ {LEVEL})" * bool(analysis.indicators["marks"].any())
        + f". (c) {last}"
    )


def _names_fit(analysis: Analysis) -> bool:
    unit_inches = min(_MAP_ROOM / Lattice(analysis.som.grid_).extent)
    if unit_inches < _LEAST_NAMED_UNIT or analysis.study.hits.mean() > _MOST_NAMED_A_UNIT:
        return False
    texts = lay_out_names(analysis.study.match.unit, analysis.table.index, 72 * unit_inches)
    cut = sum(line.count("…") for lines, _ in texts.values() for line in lines)
    return cut <= _MOST_CUT * len(analysis.study.placed)


def _boxed(analysis: Analysis) -> list[str]:
    """The environment columns of numbers that differ between the clusters, the greatest effects first."""
    tests = analysis.environment.loc[analysis.overlays.columns, ["effect", "q_value"]].dropna().astype(float)
    names = list(tests.loc[tests["q_value"] <= LEVEL, "effect"].sort_values(ascending=False, kind="stable").index)
    # A panel prints the q of another test, of ranks, which may disagree.
    agreed = [name for name in names if analysis.differences.tests["q_value"].get(("environment", name), 1) <= LEVEL]
    return (agreed or names)[:_MOST_BOXED]
