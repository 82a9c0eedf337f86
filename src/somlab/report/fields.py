"""The report, the summary and the methods of a map of gridded fields."""

from collections.abc import Mapping

import numpy as np
from markupsafe import Markup

from somlab.analysis.fields import FieldAnalysis
from somlab.data.fields.calendar import HARMONICS, is_dated
from somlab.data.fields.layout import Variable
from somlab.errors import counted
from somlab.estimators.fields import layout_of
from somlab.estimators.held_out import FOLDS
from somlab.report.numbers import as_text
from somlab.report.page import report_templates
from somlab.report.prose import in_prose
from somlab.report.references import references
from somlab.version import __version__
from somlab.web.bundle import data_url, source

_WELL_ORDERED = 0.15  # the greatest topographic error
_SEASONAL = 0.5  # the share of the steps that would have to change pattern for all the seasons to look alike


def render_field_report(
    analysis: FieldAnalysis, title: str, pictures: Mapping[str, tuple[bytes, str]], decisions: list[str], command: str
) -> str:
    """`pictures` has each figure as PNG, with its caption."""
    paragraphs = field_methods(analysis)
    return (
        report_templates()
        .get_template("fields.html")
        .render(
            analysis=analysis,
            noun=analysis.occurrence.noun,
            title=title,
            version=__version__,
            findings=field_findings(analysis),
            pictures={name: (data_url("image/png", png), caption) for name, (png, caption) in pictures.items()},
            distance=_distance(analysis),
            decisions=decisions,
            methods=paragraphs,
            references=references(" ".join(paragraphs)),
            command=command,
            style=Markup(source("report.css")),
        )
    )


def field_findings(analysis: FieldAnalysis) -> list[str]:
    units, occurrence, (rows, cols) = analysis.units, analysis.occurrence, analysis.som.shape_
    shares, noun = units["frequency"], occurrence.noun
    explained = analysis.quality["explained"].dropna()
    found = [
        f"The {occurrence.hits.sum():,} {noun}s fall into {rows} x {cols} patterns"
        + (f", which account for {explained.iloc[0]:.0%} of the variance" if len(explained) else "")
        + (f" ({explained.iloc[1]:.0%} in held-out {noun}s)" if len(explained) > 1 else "")
        + f". The commonest is pattern {shares.idxmax()} ({shares.max():.1%}), and the rarest is pattern "
        f"{shares.idxmin()} ({shares.min():.1%})."
    ]
    errors = analysis.quality["topographic_error"]  # those held out are of other maps, which may be better ordered
    steps, folded = errors.idxmax(), errors.max()
    if len(units) > 4:  # or every unit touches every other
        found.append(
            f"For {folded:.0%} of {steps.replace(' ', '-')} {noun}s, the two closest patterns are not neighbours on "
            + ("the map." if folded <= _WELL_ORDERED else "the map: a wider last --radius gives more order.")
        )
    if occurrence.successive.any():
        stays, durations = np.trace(occurrence.transitions) / occurrence.successive.sum(), units["mean_duration"]
        found.append(
            f"A pattern lasts into the next {noun} {stays:.0%} of the time. Pattern {durations.idxmax()} lasts "
            f"longest, {durations.max():.1f} {noun}s on average."
        )
    if not analysis.anomalies and (seasons := occurrence.by_season) is not None:
        unlike = (seasons.drop(columns="steps") - shares).abs().sum(axis=1) / 2
        if np.average(unlike, weights=seasons["steps"]) > _SEASONAL:
            found.append("The patterns mostly follow the seasons: --anomalies removes the annual cycle.")
    return found


def field_methods(analysis: FieldAnalysis) -> list[str]:
    return [_data(analysis), _map(analysis), _counts(analysis)]


def field_methods_file(analysis: FieldAnalysis, captions: Mapping[str, str], command: str) -> str:
    paragraphs = field_methods(analysis)
    parts = ["Methods", *paragraphs, "Captions", *(f"figures/{stem}: {text}" for stem, text in captions.items())]
    return "\n\n".join([*parts, "References", *references(" ".join(paragraphs)), "Command", command]) + "\n"


def _distance(analysis: FieldAnalysis) -> str:
    """What a distance is, to follow 'Distances are'."""
    som, variables = analysis.som, layout_of(analysis.som).variables
    if not som.metric_.euclidean or som.scaler_.name or (len(variables) == 1 and variables[0].areas is None):
        return f"{som.metric_.title}{', after scaling' if som.scaler_.name else ''}"
    units = "standard deviations" if len(variables) > 1 else variables[0].grid.attrs.get("units", "the field's units")
    return f"root mean square differences over the area, in {units}"


def _data(analysis: FieldAnalysis) -> str:
    variables, occurrence, cycle = layout_of(analysis.som).variables, analysis.occurrence, analysis.anomalies
    named = in_prose(map(_described, variables), letters=300)
    text = f"The data were {len(occurrence.units):,} {occurrence.noun}s of {named}"
    if is_dated(time := occurrence.time):
        first, last = (str(each)[:10] for each in time.values[[0, -1]])
        months = np.unique(time.dt.month.values)
        text += f", from {first} to {last}" + f" (months {', '.join(map(str, months))})" * (1 < len(months) < 12)
    text += "." + " Missing values in those cells were left out of the distances." * analysis.has_gaps
    if empty := int(np.count_nonzero(occurrence.units < 0)):
        text += f" The map leaves out {counted(empty, occurrence.noun)} with no value."
    if cycle:
        fitted = f"the least-squares fit of a mean and {HARMONICS} annual harmonics"
        text += f" From each cell, {'the mean of each calendar month' if cycle['monthly'] else fitted} was subtracted."
    if len(variables) > 1:
        text += " Each variable was divided by the root of its mean variance in time, and all counted equally."
    if all(each.areas is not None for each in variables):
        text += " Cells were weighted by their area."
    return text + f" The cells' values were {analysis.som.scaler_.description}." * bool(analysis.som.scaler_.name)


def _described(variable: Variable) -> str:
    grid = variable.grid
    places = [
        f"{name} {as_text(float(each.min()), 'g')}" + f" to {as_text(float(each.max()), 'g')}" * (each.size > 1)
        for name, each in grid.coords.items()
        if each.dtype.kind in "iuf" and "area" not in str(name)
    ]
    return f"{grid.name or 'a field'} ({', '.join([f'{len(variable.cells):,} cells with values', *places])})"


def _map(analysis: FieldAnalysis) -> str:
    som, grid, run = analysis.som, analysis.som.grid_, analysis.som.metadata_.get("training_run")
    layout = ("toroidal " * grid.toroidal) + ("hexagonal" if grid.hexagonal else "rectangular")
    text = (
        f"They were classified with a self-organizing map (Kohonen 1982) of {grid.rows} by {grid.cols} {layout} units "
        f"in somlab {__version__} (seed {som.random_state}), using {som.metric_.title} distance and a Gaussian "
        "neighbourhood."
    )
    if run:
        rule = "the online rule from random samples" if run["online"] else "the batch rule (Kohonen 2013)"
        text += (
            f" It was trained for {run['epochs']:,} epochs by {rule}"
            + " from the plane of the first two principal components" * (not run["online"])
            + f", with a radius that fell from {run['radius'][0]:g} to {run['radius'][1]:g}."
        )
    (error, folded, _), (held_error, held_folded, _) = analysis.quality.iloc[0], analysis.quality.iloc[-1]
    text += (
        f" The quantization error was {as_text(error)}, and the topographic error (Kiviluoto 1996) {folded:.3f}, "
        "on the training data."
    )
    held = (
        f" They were {as_text(held_error)} and {held_folded:.3f} when each of {FOLDS} unbroken stretches of the record "
        "was held out of the training in turn."
    )
    return text + held * bool(analysis.held_out)


def _counts(analysis: FieldAnalysis) -> str:
    noun = analysis.occurrence.noun
    return (
        f"Each {noun} was assigned to its closest pattern. Persistence and transitions were counted between successive "
        f"{noun}s, and not across gaps in the record, which therefore end an episode. Successive {noun}s are not "
        "independent, and no tests of significance were made."
    )
