"""Writing an analysis's figures to a folder."""

import re
from collections.abc import Callable, Collection, Sequence
from functools import partial
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from somlab.analysis.descriptors import has_classes, is_measured
from somlab.analysis.processes import in_processes
from somlab.analysis.result import Analysis
from somlab.analysis.significance import LEVEL
from somlab.analysis.study import Progress
from somlab.figures.analysis_plots import AnalysisPlots
from somlab.figures.files import PRINT_DPI, drawn, figure_files, fonts_for, whole_figure
from somlab.figures.names import MOST_NAMED_SAMPLES
from somlab.figures.plots import MOST_PROJECTED_UNITS
from somlab.figures.style import shortened, swatch

MOST_LABEL_FIGURES = 8
_MOST_DRAWN_VISITS = 20_000
_DRAWN_BY_THE_PAGE = ("umatrix", "hits", "planes", "samples", "environment")
_NOT_FOR_CELLS = ("samples", "projection", "ordination")
# So that the workers finish together:
_SLOWEST_FIRST = ("comparison", "variables", "boxes", "overview", "planes", "trajectories", "profiles")
_NO_CLUSTERS = ("training", "prediction", "structuring", "planes", "environment")  # or only their borders

Drawing = Callable[..., Axes | Figure]  # takes `greyscale`


def figure_set(analysis: Analysis) -> dict[str, Callable[..., Axes]]:
    """Each figure that suits the analysis, by the stem of its file."""
    plots = AnalysisPlots(analysis)
    names = ["umatrix", "hits", *["planes"] * (not analysis.study.of_distances), "dendrogram", "training"]
    names += ["ordination"] * bool(analysis.classical.methods) + _of_results(plots)
    names += ["profiles"] * analysis.has_indicators
    names += ["samples"] * (len(analysis.table) <= MOST_NAMED_SAMPLES)
    names += ["projection"] * (analysis.som.grid_.n_units <= MOST_PROJECTED_UNITS)
    names = [name for name in names if not (analysis.study.of_cells and name in _NOT_FOR_CELLS)]
    figures = {name: getattr(plots, name) for name in names + ["heatmap", "stars"] * analysis.has_populations}
    figures |= {stem: partial(plots.abundance, name) for name, stem in abundance_files(analysis).items()}
    if analysis.overlays.shape[1]:
        figures["environment"] = plots.environment
    return figures | {stem: partial(plots.pies, name) for name, stem in pie_files(analysis).items()}


def _of_results(plots: AnalysisPlots) -> list[str]:
    suited = plots.analysis.suited
    timed = "trajectories" in suited and plots.analysis.trajectories["on_path"].sum() <= _MOST_DRAWN_VISITS
    suits = {
        "boxes": "differences" in suited and bool(plots.boxed()),
        "variables": "differences" in suited and plots.analysis.study.measured.any() and not plots.analysis.community,
        "structuring": "structuring" in suited,
        "comparison": "comparison" in suited,
        "timeline": timed,
        "trajectories": timed,
        "sites": "coordinates" in suited,
        "piper": "ions" in suited,
        "prediction": plots.analysis.target is not None,
    }
    return [name for name in suits if suits[name]]


def pie_files(analysis: Analysis) -> dict[str, str]:
    """For each column of classes that gets pies, its file's stem. Of many, those that differ most between clusters."""
    labels, target = analysis.descriptive_labels.items(), analysis.target
    predicted = [target.name] if target and target.kind == "classes" else []
    names = [name for name, column in labels if not is_measured(column) and has_classes(column)]
    names = [name for name in names if name not in predicted]
    if len(predicted + names) > MOST_LABEL_FIGURES:
        tests = analysis.environment.loc[names]
        # Among those that pass, the effect decides. One that made the map has no test, and counts as passing.
        doubt = tests["q_value"].mask(tests["kind"] == "mapped", 0).clip(lower=LEVEL)
        names = list(tests.assign(doubt=doubt).sort_values(["doubt", "effect"], ascending=[True, False]).index)
    chosen = (predicted + names)[:MOST_LABEL_FIGURES]
    return _stems("classes", [name for name in analysis.labels if name in chosen])


def abundance_files(analysis: Analysis) -> dict[str, str]:
    return _stems("abundance", analysis.design_columns)


def _stems(kind: str, names: Sequence[str]) -> dict[str, str]:
    """They are safe on any file system."""
    return {
        name: "-".join([kind, str(number), *re.findall("[a-z0-9]+", name[:30].lower())])
        for number, name in enumerate(names[:MOST_LABEL_FIGURES], start=1)
    }


def all_figures(analysis: Analysis) -> dict[str, Drawing]:
    """`figure_set`, and the overview where it suits."""
    figures: dict[str, Drawing] = {**figure_set(analysis)}
    if analysis.has_indicators:
        figures["overview"] = AnalysisPlots(analysis).overview
    return with_cluster_names(figures, analysis.cluster_names)


def with_cluster_names(figures: dict[str, Drawing], names: Sequence[str]) -> dict[str, Drawing]:
    """Each figure that numbers the clusters gets their names."""
    return {
        stem: draw if stem in _NO_CLUSTERS or not any(names) else partial(_named, names, draw)
        for stem, draw in figures.items()
    }


def embedded_figures(analysis: Analysis, names: Collection[str]) -> set[str]:
    """Those that the report shows as pictures."""
    return set(names) - {*_DRAWN_BY_THE_PAGE, *pie_files(analysis).values(), *["ordination"] * ("comparison" in names)}


def _named(names: Sequence[str], draw: Drawing, *, greyscale: bool) -> Figure:
    """The names go underneath, as the panels have room only for numbers. Colours are left to each figure's own key."""
    figure = whole_figure(draw(greyscale=greyscale))
    named = [f"{number}: {shortened(name, 60)}" for number, name in enumerate(names, 1) if name]
    box, inches = figure.get_tightbbox(), 0.2 + 0.068 * max(map(len, named))
    key = figure.legend(
        [swatch(visible=False)] * len(named),
        named,
        loc="upper center",
        bbox_to_anchor=(box.intervalx.mean() / figure.get_figwidth(), box.y0 / figure.get_figheight()),
        ncols=max(1, int(box.width / inches)),
        frameon=False,
        fontsize=8,
        handlelength=0,
        handletextpad=0,
    )
    for text in key.get_texts():
        text.set_parse_math(False)
    return figure


def write_figures(
    analysis: Analysis,
    folder: Path,
    formats: Sequence[str],
    greyscale: bool,
    progress: Progress | None = None,
    dpi: int = PRINT_DPI,
    meanwhile: Callable[[], object] = lambda: None,
) -> dict[str, bytes]:
    """Write every figure in each format, and return those that the report shows as PNG.

    `meanwhile` is done here while other processes draw.
    """
    figures = all_figures(analysis)
    embedded, families = embedded_figures(analysis, figures), fonts_for(names_in_figures(analysis))
    names = sorted(
        (name for name in figures if formats or name in embedded), key=lambda name: (*_SLOWEST_FIRST, name).index(name)
    )

    def render(name: str) -> dict[str, bytes]:
        with drawn(partial(figures[name], greyscale=greyscale), families) as figure:
            return figure_files(figure, formats, dpi, name in embedded)

    pictures = {}
    for done, files in enumerate(in_processes(render, names, analysis.study.processes)):
        if not done:
            meanwhile()
        for kind in formats:
            folder.mkdir(exist_ok=True)
            (folder / f"{names[done]}.{kind}").write_bytes(files[kind])
        if "page" in files:
            pictures[names[done]] = files["page"]
        if progress:
            progress("Drawing figures", done + 1, len(names))
    return pictures


def names_in_figures(analysis: Analysis) -> list[object]:
    classes = [name for column in pie_files(analysis) for name in analysis.labels[column].unique()]
    if (subjects := analysis.study.descriptors.subject_names) is not None:
        classes += list(subjects.cat.categories[:MOST_NAMED_SAMPLES])
    classes += analysis.cluster_names
    return [*analysis.table.index[:MOST_NAMED_SAMPLES], *analysis.table.columns, *analysis.labels.columns, *classes]
