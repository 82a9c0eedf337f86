"""The workbench's one HTML page, with its styles and modules inside it, and the line that explains each choice."""

from typing import Any

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup

from somlab.core.metrics import METRICS
from somlab.web.bundle import module_scripts, source
from somlab.workbench.asking import LEAST_MM, MOST_MM
from somlab.workbench.saved import SAVED_SUFFIXES
from somlab.workbench.store import MOST_FILE_BYTES, too_large
from somlab.workbench.work import CONTROLS, Work
from somlab.workflow.options import MOST_NAME_LETTERS

_SCALINGS = {
    "hellinger": ("Hellinger", "Roots of each sample's shares, so that common species do not drown the rest."),
    "total": ("Relative abundance", "Each sample's shares: composition counts, and the total does not."),
    "chord": ("Chord", "Each sample gets the length 1, which favours its dominant species."),
    "wisconsin": ("Wisconsin", "Each species by its maximum, then each sample by its total: rare ones count more."),
    "presence": ("Presence", "Only whether a species occurs."),
    "log1p": ("Log (1 + x)", "Shrinks large counts, and keeps the differences in total."),
    "standardize": ("Standardise", "Each variable gets mean 0 and SD 1, so its units do not matter."),
    "log,standardize": ("Log, then standardise", "For skewed measurements, such as concentrations."),
    "range": ("Range", "Each variable runs from 0 to 1."),
    "max": ("Maximum", "Each variable is divided by its greatest value."),
    "none": ("None", "The values as they are: variables with large numbers count most."),
}
_CLUSTERINGS = {
    "samples": ("Ward, of the samples", "Each unit takes the cluster of most of its samples."),
    "consensus": ("Consensus", "What many maps of resampled rows agree on. Slower."),
    "populations": ("Populations", "For cells: keeps large groups whole and rare ones apart."),
    "ward": ("Ward, of the units", "The two-level method of many papers."),
    "average": ("Average linkage, of the units", "Tends to split off outliers first."),
    "kmeans": ("k-means, of the units", "Compact clusters of similar size."),
}


def workbench_page(start: Work, nonce: str) -> str:
    metrics = {
        name: (metric.title[0].upper() + metric.title[1:], f"Two samples differ by {metric.description}.")
        for name, metric in METRICS.items()
    }
    given: dict[str, Any] = {
        "start": start.model_dump(),
        "mostFileBytes": MOST_FILE_BYTES,
        "tooLarge": str(too_large()),
        "savedSuffixes": SAVED_SUFFIXES,
        "mostNameLetters": MOST_NAME_LETTERS,
    }
    template = Environment(autoescape=True, undefined=StrictUndefined).from_string(source("workbench/index.html"))
    return template.render(
        given=given,
        labels=CONTROLS,
        scalings=_SCALINGS,
        metrics=metrics,
        clusterings=_CLUSTERINGS,
        widths=(LEAST_MM, MOST_MM),
        style=Markup("".join(map(source, ["report.css", "workbench/frame.css", "workbench/steps.css"]))),
        scripts=Markup(module_scripts("workbench/main.js").replace("<script ", f'<script nonce="{nonce}" ')),
    )
