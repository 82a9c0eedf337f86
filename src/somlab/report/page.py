"""One HTML file that needs no network."""

from collections.abc import Callable, Mapping
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from matplotlib.colors import to_hex

from somlab.analysis.prototypes import full_umatrix, plane_order, planes_caption, prototypes
from somlab.analysis.result import Analysis
from somlab.analysis.significance import LEVEL
from somlab.analysis.structure import COUNT_LEVEL
from somlab.figures.cytometry import percent
from somlab.figures.export import abundance_files, all_figures, embedded_figures
from somlab.figures.overview import overview_caption
from somlab.figures.planes import scale_ends
from somlab.report.captions import captions
from somlab.report.findings import findings, strongest_first, structure_sentence, variable_noun
from somlab.report.groups import class_labels, groupings_of
from somlab.report.methods import methods
from somlab.report.numbers import as_text, figures_for, p_value
from somlab.report.payload import css_gradient, map_payload
from somlab.report.plane_values import planes_are_columns
from somlab.report.prediction import prediction_finding
from somlab.report.references import references
from somlab.report.samples import sample_payload, sample_scores
from somlab.version import __version__
from somlab.web.bundle import data_url, module_scripts, source

_MOST_PLANES, _MOST_PLANE_VALUES, _MOST_TABLE_ROWS = 200, 500_000, 500


def render_report(
    analysis: Analysis,
    title: str,
    pictures: Mapping[str, bytes],
    decisions: list[str],
    command: str,
    shapes: pd.DataFrame | None = None,
) -> str:
    """`pictures` are the PNG files of `write_figures`, and `shapes` the result of `compare_shapes`."""
    urls = {name: data_url("image/png", picture) for name, picture in pictures.items()}
    return _render(
        "report.html",
        analysis,
        _statistics(analysis, urls, shapes),
        served=False,
        title=title,
        version=__version__,
        decisions=decisions,
        command=command,
        style=Markup(source("report.css")),
        scripts=Markup(module_scripts("report/main.js")),
    )


def render_map(analysis: Analysis) -> str:
    """The views that need no statistics, for a page that runs web/report/views.js on them."""
    return _render("views.html", analysis, {}, served=True)


def render_views(analysis: Analysis, shapes: pd.DataFrame | None, reword: Callable[[str], str]) -> str:
    """All the views, for such a page. Its pictures are only named, and `reword` takes the flags out of a finding."""
    named = {name: {"figure": name} for name in embedded_figures(analysis, all_figures(analysis))}
    statistics = _statistics(analysis, named, shapes)
    statistics["findings"] = list(map(reword, statistics["findings"]))
    return _render("views.html", analysis, statistics, served=True)


def _statistics(analysis: Analysis, pictures: Mapping[str, object], shapes: pd.DataFrame | None) -> dict[str, Any]:
    indicators, paragraphs = strongest_first(analysis.indicators).head(_MOST_TABLE_ROWS), methods(analysis)
    return {
        "findings": findings(analysis),
        "prediction_finding": prediction_finding(analysis),
        "level": LEVEL,
        "indicators": indicators.sort_values("cluster", kind="stable"),
        "labels": class_labels(analysis),
        "abundances": abundance_files(analysis),
        "sample_scores": sample_scores(analysis),
        "held_out": analysis.held_out if analysis.flatters_its_samples else None,
        "shapes": shapes,
        "methods": paragraphs,
        "references": references(" ".join(paragraphs)),
        "caption": overview_caption(analysis) if "overview" in pictures else "",
        "verdict": "" if analysis.study.of_cells else structure_sentence(analysis),
        "captions": captions(analysis),
        "count_level": COUNT_LEVEL,
        "pictures": pictures,
    }


def _render(template: str, analysis: Analysis, statistics: dict[str, Any], **page: Any) -> str:
    palette, som, complete = analysis.plot.palette(), analysis.som, bool(statistics)
    most_planes = min(_MOST_PLANES, _MOST_PLANE_VALUES // som.grid_.n_units)
    shown, labels = plane_order(som, most_planes), statistics.get("labels", [])
    overlays = [plane for _, plane in analysis.overlays.iloc[:, :most_planes].items()] if complete else []
    scores = statistics.get("sample_scores", {}).values()
    templates = report_templates()
    parts = templates.get_template("parts.html").make_module(
        {"tint": lambda cluster: to_hex(palette.tint(cluster - 1)), "italics": palette.italics}  # type: ignore[arg-type]
    )
    return templates.get_template(template).render(
        statistics | page,
        parts=parts,
        analysis=analysis,
        complete=complete,
        noun=variable_noun(analysis),
        after_scaling=", after scaling" * (not analysis.study.of_distances),
        sample_noun=analysis.sample_noun,
        umatrix=full_umatrix(som),
        variables=[plane for _, plane in prototypes(som).iloc[:, shown].items()],
        plane_units=planes_caption(som),
        planes_are_columns=planes_are_columns(analysis),
        overlays=overlays,
        labels=labels,
        class_colour=palette.class_colour,
        samples=sample_payload(analysis, groupings_of(analysis, labels), scores),
        ramps=[css_gradient(palette.ramp()), css_gradient(palette.ramp("YlOrBr"))],
        payload=map_payload(analysis, shown, overlays, labels, palette, complete),
    )


def compile_templates() -> None:
    """Ahead of their use, for a caller that has time to spare."""
    for name in report_templates().list_templates():
        report_templates().get_template(name)


@cache
def report_templates() -> Environment:
    """Compiled once, since that takes longer than filling them in. Each gets parts.html's macros as `parts`."""
    templates = Environment(
        loader=PackageLoader("somlab.report", "templates"),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters |= {
        "cell": as_text,
        "figures": figures_for,
        "percent": percent,
        "p": p_value,
        "ends": lambda values: scale_ends(np.nanmin(values), np.nanmax(values)),
    }
    templates.globals["known"] = pd.notna
    return templates
