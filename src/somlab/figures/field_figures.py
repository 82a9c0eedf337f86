"""The figures of a map of fields, each with its caption."""

import re
from collections.abc import Callable
from functools import partial

from matplotlib.axes import Axes

from somlab.analysis.fields import FieldAnalysis
from somlab.data.fields.adapter import variables_of
from somlab.figures.occurrence import draw_persistence, draw_seasons, draw_transitions, draw_years
from somlab.figures.patterns import is_signed

Captioned = tuple[Callable[[], Axes], str]


def field_figures(analysis: FieldAnalysis, greyscale: bool) -> dict[str, Captioned]:
    """Each figure that suits the record, by the stem of its file."""
    plots, occurrence, figures = analysis.som.plot, analysis.occurrence, _panels(analysis, greyscale)
    lattice, palette, steps = plots.lattice, plots.palette(greyscale), f"{occurrence.noun}s"
    if (seasons := occurrence.by_season) is not None and len(seasons) > 1:
        figures["seasons"] = (
            partial(draw_seasons, lattice, seasons, None, palette),
            f"Each pattern's share of the {steps} of each season, in its place on the map. Small figures number the "
            "patterns.",
        )
    if (years := occurrence.by_year) is not None and len(years) > 1 and years["steps"].median() > 1:
        figures["years"] = (
            partial(draw_years, lattice, years, None, palette),
            f"Each pattern's share of the {steps} of each year, with its overall share as a dashed line. A year that "
            f"lacks over a tenth of the usual number of {steps} is pale.",
        )
    if occurrence.successive.any():
        figures["persistence"] = (
            partial(draw_persistence, lattice, occurrence.persistence, steps, None, palette),
            f"How often a pattern's {occurrence.noun} is followed by another of the same pattern, and the mean length "
            "of its unbroken episodes. Small figures number the patterns.",
        )
        figures["transitions"] = (
            partial(draw_transitions, occurrence.transitions, None, palette),
            f"Which pattern follows when a pattern changes from one {occurrence.noun} to the next. Each row adds up "
            "to 100%.",
        )
    return figures


def _panels(analysis: FieldAnalysis, greyscale: bool) -> dict[str, Captioned]:
    som, figures = analysis.som, dict[str, Captioned]()
    variables = variables_of(som.patterns())
    key = (
        f"Above each are its number and its share of the {analysis.occurrence.hits.sum():,} "
        f"{analysis.occurrence.noun}s. All have one colour scale"
    )
    for number, each in enumerate(variables, 1):
        suffix = "-".join(["", str(number), *re.findall("[a-z0-9]+", str(each.name)[:30].lower())])
        suffix, name = suffix * (len(variables) > 1), each.name or "the field"
        draw = partial(som.plot.patterns, variable=each.name, greyscale=greyscale)
        ending = "; cells without values are grey." if each.isnull().any() else "."
        dashes = " Hatched areas are below zero." * greyscale * is_signed(each.values)
        figures[f"patterns{suffix}"] = (
            draw,
            f"The patterns of {name}, in their places on the map. {key}{ending}{dashes}",
        )
        if not analysis.anomalies and som.scaler_.restores_units and not is_signed(each.values):
            figures[f"departures{suffix}"] = (
                partial(draw, departures=True),
                f"The patterns of {name} (contours), shaded by their departures from its mean. {key}{ending}"
                + " Hatched areas are below the mean." * greyscale,
            )
    return figures
