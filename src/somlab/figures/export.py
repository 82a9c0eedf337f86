"""Writing an analysis's figures to a folder."""

import re
from collections.abc import Callable, Sequence
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import Any
from warnings import catch_warnings, filterwarnings

import matplotlib
from matplotlib import pyplot
from matplotlib.axes import Axes

from somlab.analysis.analyze import Analysis
from somlab.analysis.environment import has_classes, is_measured
from somlab.errors import warn
from somlab.figures.analysis_plots import AnalysisPlots
from somlab.figures.names import MOST_NAMED_SAMPLES
from somlab.figures.plots import MOST_PROJECTED_UNITS

MOST_LABEL_FIGURES = 8
# Text stays editable, and the same figure gives the same bytes.
_SAVING: Any = {"pdf.fonttype": 42, "svg.fonttype": "none", "svg.hashsalt": "somlab"}
_OPTIONS: Any = {
    "png": {"pil_kwargs": {"compress_level": 3}},
    "svg": {"metadata": {"Date": None}},
    "pdf": {"metadata": {"CreationDate": None}},
}


def figure_set(analysis: Analysis) -> dict[str, Callable[..., Axes]]:
    """Each figure that suits the analysis, by the stem of its file."""
    plots = AnalysisPlots(analysis)
    names = ["umatrix", "hits", "planes", "profiles", "dendrogram", "ordination", "training"]
    names += ["samples"] * (len(analysis.table) <= MOST_NAMED_SAMPLES)
    names += ["projection"] * (analysis.som.grid_.n_units <= MOST_PROJECTED_UNITS)
    figures = {name: getattr(plots, name) for name in names}
    if analysis.overlays.shape[1]:
        figures["environment"] = plots.environment
    return figures | {stem: partial(plots.pies, name) for name, stem in pie_files(analysis).items()}


def pie_files(analysis: Analysis) -> dict[str, str]:
    """For each text column that gets pies, a stem that is safe on any file system."""
    classes = [name for name, column in analysis.labels.items() if not is_measured(column) and has_classes(column)]
    return {
        name: "-".join(["classes", str(number), *re.findall("[a-z0-9]+", name[:30].lower())])
        for number, name in enumerate(classes[:MOST_LABEL_FIGURES], start=1)
    }


def write_figures(analysis: Analysis, folder: Path, formats: Sequence[str], greyscale: bool) -> dict[str, bytes]:
    """Write every figure in each format, and return them as PNG for the report."""
    figures, pictures = figure_set(analysis), {}

    def write(name: str) -> None:
        figure = figures[name](greyscale=greyscale).get_figure(root=True)
        assert figure is not None
        try:
            box = figure.get_tightbbox().padded(0.1)
            for kind in {"png", *formats}:
                file = BytesIO()
                figure.savefig(file, format=kind, dpi=160, bbox_inches=box, **_OPTIONS[kind])
                if kind == "png":
                    pictures[name] = file.getvalue()
                if kind in formats:
                    folder.mkdir(exist_ok=True)
                    (folder / f"{name}.{kind}").write_bytes(file.getvalue())
        finally:
            pyplot.close(figure)

    with matplotlib.rc_context(_SAVING), catch_warnings(record=True) as complaints:
        filterwarnings("always", "Glyph")
        analysis.study.each("Drawing figures", write, list(figures))
    if any("Glyph" in str(complaint.message) for complaint in complaints):
        warn("The figures' font lacks some letters of the names; the report and the SVG files show them.")
    return pictures
