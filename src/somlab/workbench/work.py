"""What a page asks about: the files and the settings. Each request carries all of it, so Undo needs no server."""

from typing import Any, Self

from pydantic import BaseModel, ConfigDict, Field

from somlab.analysis.clusters import CLUSTERINGS
from somlab.errors import SomlabError, listed
from somlab.tables.options import ReadOptions
from somlab.workflow.options import MapOptions

# The options that a page may set, each with its label there. None takes a path or an address.
READING_CONTROLS = {
    "sheet": "Sheet",
    "range": "Block",
    "transpose": "Samples in columns",
    "as_is": "Samples in rows",
    "long": "One record a row",
    "id": "Sample names",
    "columns": "Only these",
    "keep": "Variable",
    "label": "Label",
    "drop": "Leave out",
    "header": "Row of names",
    "blank": "Blank cells",
    "missing": "Also missing",
    "zero": "Also zero",
    "below_limit": "Below the limit",
    "annotated": "First number only",
    "cover_scale": "Cover codes",
    "decimal": "Decimal mark",
    "separator": "Separator",
    "encoding": "Encoding",
    "compensate": "Compensation",
    "cofactor": "Cofactor",
}
MAP_CONTROLS = {
    "scaling": "Scaling",
    "metric": "Metric",
    "shape": "Size",
    "min_occurrences": "Rare species",
    "clusters": "Clusters",
    "cluster_names": "Names",
    "clustering": "Clustering",
    "grid": "Grid",
    "seed": "Seed",
    "subject": "Subject",
    "time": "Time",
    "predict": "Predict",
    "ion_units": "Ion units",
    "greyscale": "Greyscale",
}
CONTROLS = READING_CONTROLS | MAP_CONTROLS | {"env_sheet": "Its sheet"}
_WORDS_OR_PATHS = {"compensate": ("auto", "none"), "clustering": CLUSTERINGS}


class Upload(BaseModel):
    model_config = ConfigDict(frozen=True)

    key: str
    name: str = ""


class Work(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    table: Upload | None = None
    reading: dict[str, Any] = Field(default_factory=dict)
    env: Upload | None = None
    env_sheet: str | None = None  # without `env`, one of the table's own workbook
    options: dict[str, Any] = Field(default_factory=dict)
    saved: Upload | None = None  # an earlier result, on which new samples go in place of this table's map
    fresh: Upload | None = None  # the new samples
    fresh_reading: dict[str, Any] = Field(default_factory=dict)

    @property
    def map_options(self) -> MapOptions:
        return MapOptions.of_keywords(_allowed(self.options, MAP_CONTROLS))

    def without(self, *options: str) -> Self:
        """All that a stage depends on, given the options that it ignores."""
        kept = {name: self.options[name] for name in sorted(self.options) if name not in options}
        return self.model_copy(update={"options": kept, "saved": None, "fresh": None, "fresh_reading": {}})


def read_options(keywords: dict[str, Any]) -> ReadOptions:
    return ReadOptions.of_keywords(_allowed(keywords, READING_CONTROLS))


def _allowed(keywords: dict[str, Any], controls: dict[str, str]) -> dict[str, Any]:
    refused = [name for name in keywords if name not in controls]
    refused += [name for name, words in _WORDS_OR_PATHS.items() if keywords.get(name) not in (None, *words)]
    if refused:
        raise SomlabError(f"The workbench cannot set {listed(refused)} in that way: use the command somlab map.")
    return keywords
