"""Box plots of a column in each cluster, with Dunn's letters."""

from collections.abc import Iterable, Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.patches import Patch
from matplotlib.ticker import LogLocator, NullLocator

from somlab.analysis.differences import Differences
from somlab.analysis.significance import LEVEL
from somlab.compute.compiler import Array
from somlab.figures.charts import cluster_axis
from somlab.figures.panels import PAGE_WIDTH, head_panel, split_axes
from somlab.figures.style import INK, Palette, add_note, axes_or_new, lighten_frame, shortened, turn_long_numbers
from somlab.tables.cells import is_whole

Column = tuple[str, str]  # its kind and name
LETTERS_CAPTION = (
    "The q-value is that of a Kruskal-Wallis test. Where there are letters, clusters that share none differ in Dunn's "
    f"test (Holm's adjustment, p ≤ {LEVEL})."
)
_DIVERSITY = {"richness": "Species richness", "shannon": "Shannon index"}
_LOG_BEYOND = 20  # the ratio of the greatest value to the median
_MOST_OUTLIERS, _EXTREMES = 60, 10  # of a box, and those at each end that are always drawn


def column_title(column: Column) -> str:
    return _DIVERSITY[column[1]] if column[0] == "diversity" else column[1]


def boxes_caption(found: Differences, columns: Iterable[Column]) -> str:
    bars = any(_is_binary(found.values[column].to_numpy()) for column in columns)
    boxes = "median, quartiles and whiskers to 1.5 times the interquartile range. Circles are the values beyond"
    boxes += ", thinned where many but for the most extreme." if len(found.values) > 2 * _MOST_OUTLIERS else "."
    return boxes + " For a column of 0 and 1, a bar shows the share of ones." * bars


def _is_binary(values: Array) -> bool:
    return bool(((values == 0) | (values == 1) | np.isnan(values)).all())


def draw_boxes(found: Differences, column: Column, count: int, ax: Axes | None, palette: Palette) -> Axes:
    ax = axes_or_new(ax, min(1.5 + 0.55 * count, 9), 3)
    fill_panel(found, column, count, ax, palette)
    ax.set_ylabel(shortened(column_title(column), 40), fontsize=9, parse_math=False)
    add_note(ax, test_result(found, column).replace("q", "Kruskal-Wallis q"), 40)
    return ax


def draw_box_panels(
    found: Differences, columns: Sequence[Column], count: int, ax: Axes | None, palette: Palette
) -> Axes:
    across = int(np.clip(PAGE_WIDTH // (0.55 + 0.23 * count), 1, 4))
    size = PAGE_WIDTH / across, 1.95
    ax, panels = split_axes(ax, len(columns), min(across, len(columns)), size, (0.45, 0.42, 0.08, 0.33))
    for place, (column, panel) in enumerate(zip(columns, panels, strict=True)):
        fill_panel(found, column, count, panel, palette)
        head_panel(panel, f"{shortened(column_title(column), 84 // across)}\n{test_result(found, column)}".strip(), 7.5)
        panel.set_xlabel(panel.get_xlabel() * (place >= len(columns) - across), fontsize=8, labelpad=2)
    return ax


def test_result(found: Differences, column: Column) -> str:
    q = found.tests["q_value"].get(column, np.nan)
    return "" if np.isnan(q) else "q < 0.001" if q < 0.001 else f"q = {q:.3f}"


def fill_panel(found: Differences, column: Column, count: int, ax: Axes, palette: Palette) -> None:
    """Each cluster's n is under its number where there is room."""
    values = found.values[column].to_numpy()
    groups = [values[(found.clusters == number + 1) & ~np.isnan(values)] for number in range(count)]
    binary = _is_binary(values)  # its boxes would be flat or full
    if binary:
        shares = [own.mean() if len(own) else np.nan for own in groups]
        marks = list(ax.bar(np.arange(count) + 1, shares, 0.65))
        ax.update_datalim([(1, 1)])
    else:
        marks = _boxes(groups, ax)
    for index, mark in enumerate(marks):
        mark.set(facecolor=palette.tint(index), edgecolor=INK, linewidth=0.7)
    if np.nanmin(values) > 0 and np.nanmax(values) > _LOG_BEYOND * np.nanmedian(values):
        ax.set_yscale("log")
        ax.yaxis.set(major_locator=LogLocator(numticks=5), minor_locator=NullLocator())
    else:
        ax.locator_params(axis="y", nbins=4, integer=is_whole(values))
    points = ax.bbox.width * 72 / ax.figure.dpi / count  # for each box
    letters = found.letters(column)
    longest = max(map(len, letters.values()), default=0)
    if longest and points > 4:
        stacked = 4.7 * longest > points
        ax.margins(y=0.06 + 0.1 * (longest if stacked else 1))
        for cluster, own in letters.items():
            text = ax.text(cluster, 1, "\n".join(own) if stacked else own, transform=ax.get_xaxis_transform())
            text.set(ha="center", va="top", fontsize=min(7.5, points), linespacing=0.85, in_layout=False)
        ax.set_ylim(_lowest(ax, np.nanmin(values), np.nanmax(values)), None)
    ax.yaxis.set_major_formatter("{x:.7g}" if max(map(abs, ax.get_ylim())) >= 1e7 else "{x:.10g}")  # no offset on top
    turn_long_numbers(ax, 1e5)
    if binary:
        ax.set_yticks([0, 0.5, 1], ["0", "50%", "100%"])
    ax.set_xlim(0.5, count + 0.5)
    cluster_axis(ax, list(map(len, groups)), first_at=1)
    lighten_frame(ax)
    ax.tick_params(labelsize=7, length=2, pad=2)


def _boxes(groups: list[Array], ax: Axes) -> list[Patch]:
    line = {"color": INK, "linewidth": 0.7}
    parts = ax.boxplot(
        groups,
        widths=0.65,
        patch_artist=True,
        manage_ticks=False,
        showcaps=False,
        medianprops=line | {"linewidth": 1.2},
        whiskerprops=line,
        flierprops={"markersize": 2.5, "markeredgewidth": 0.5},
    )
    for circles in parts["fliers"]:
        shown = _thinned(np.unique(circles.get_ydata()))
        circles.set_data(circles.get_xdata()[: len(shown)], shown)
    return list(parts["boxes"])


def _thinned(outliers: Array) -> Array:
    """From sorted values. Thousands of circles would be a bar, and swell the file."""
    if len(outliers) <= _MOST_OUTLIERS:
        return outliers
    between = np.linspace(_EXTREMES, len(outliers) - _EXTREMES - 1, _MOST_OUTLIERS - 2 * _EXTREMES).astype(int)
    return np.asarray(outliers[np.r_[:_EXTREMES, between, -_EXTREMES:0]])


def _lowest(ax: Axes, least: float, most: float) -> float:
    """A little under the least value: the letters need room only at the top."""
    return least / (most / least) ** 0.05 if ax.get_yscale() == "log" else least - 0.05 * (most - least)
