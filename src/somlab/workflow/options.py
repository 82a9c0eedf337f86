"""The choices of `map_table` and `somlab map`, checked before any work."""

import csv
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, fields, replace
from difflib import get_close_matches
from pathlib import Path
from typing import Any, Literal, Self

from somlab.errors import SomlabError, listed
from somlab.tables.options import ReadOptions, flag_for

Ends = tuple[float, float]
MOST_NAME_LETTERS = 60


@dataclass(frozen=True)
class MapOptions:
    """docs/command.md describes each."""

    shape: tuple[int, int] | Literal["search"] | None = None
    grid: str = "hex"
    toroidal: bool = False
    metric: str = "euclidean"
    scaling: str | None = None
    algorithm: str = "auto"
    epochs: int | None = None
    radius: Ends | None = None
    learning_rate: Ends | None = None
    seed: int = 0
    device: str = "cpu"
    clusters: int | None = None
    clustering: str | Path | tuple[int | str, ...] = "auto"  # a method, a table of units, or one label a unit
    cluster_names: tuple[str, ...] = ()
    env_drop: tuple[str, ...] = ()
    env_classes: tuple[str, ...] = ()
    subject: str | None = None
    time: str | None = None
    predict: str | None = None  # a column, or "species"
    min_occurrences: int | str | None = None  # a number of samples, or a share such as "5%"
    ion_units: str | None = None
    shuffles: int | None = None
    figures: tuple[Literal["png", "svg", "pdf"], ...] = ("png", "svg")
    dpi: int = 300
    greyscale: bool = False
    write_fcs: bool = False
    scheduler: str | None = None
    checkpoint: Path | None = None

    @classmethod
    def of_keywords(cls, keywords: Mapping[str, Any]) -> Self:
        """From values, or from the text that a flag or a form gives for them. None is the default."""
        from pydantic import TypeAdapter, ValidationError  # late, so that --help answers at once

        values = {name: _parsed(name, value) for name, value in keywords.items() if value is not None}
        try:
            options = TypeAdapter(cls).validate_python(values)
        except ValidationError as error:
            name, cause = str(error.errors()[0]["loc"][0]), error.errors()[0]["msg"].replace("Input", "it")
            raise SomlabError(f"{flag_for(name)} cannot be {keywords[name]!r}: {_FORMS.get(name, cause)}.") from None
        if options.seed < 0:
            raise SomlabError(f"--seed cannot be {options.seed}: give a whole number of 0 or more.")
        if not 50 <= options.dpi <= 1200:
            raise SomlabError(f"--dpi cannot be {options.dpi}: give 50 to 1200, or use the SVG or PDF figures.")
        if options.sides and min(options.sides) < 1:
            raise SomlabError(f"--shape cannot be {keywords['shape']!r}: {_FORMS['shape']}.")
        if not all(name.isprintable() and len(name) <= MOST_NAME_LETTERS for name in options.cluster_names):
            raise SomlabError(f"A cluster's name must be one line of {MOST_NAME_LETTERS} letters at most: shorten it.")
        return replace(options, cluster_names=tuple(name.strip() for name in options.cluster_names))

    @property
    def sides(self) -> tuple[int, int] | None:
        return None if self.shape == "search" else self.shape

    def keywords(self) -> dict[str, Any]:
        """Those that differ from the defaults."""
        return {each.name: value for each in fields(self) if (value := getattr(self, each.name)) != each.default}

    def flags(self) -> list[str]:
        """The command-line arguments that repeat these options."""
        return [
            flag_for(name) if value is True else f"{flag_for(name)}={_as_text(name, value)}"
            for name, value in self.keywords().items()
        ]


def split_keywords(keywords: Mapping[str, Any]) -> tuple[MapOptions, ReadOptions]:
    """The map's options and the reader's, which a caller gives together."""
    own, readers = ({each.name for each in fields(kind)} for kind in (MapOptions, ReadOptions))
    for keyword in keywords.keys() - own - readers:
        if near := get_close_matches(_FROM_ESTIMATORS.get(keyword, keyword), own, n=1, cutoff=0.8):
            raise SomlabError(f"There is no option {keyword!r}: did you mean {listed(near)}?")
    return (
        MapOptions.of_keywords({name: value for name, value in keywords.items() if name in own}),
        ReadOptions.of_keywords({name: value for name, value in keywords.items() if name not in own}),
    )


_FROM_ESTIMATORS = {"random_state": "seed", "n_clusters": "clusters"}
_FORMS = {
    "shape": "give rows and columns, such as 6x4, or 'search'",
    "radius": "give FIRST,LAST, such as 3,0.5",
    "learning_rate": "give FIRST,LAST, such as 0.5,0.05",
    "min_occurrences": "give a number of samples, or a share such as 5%",
    "figures": "give some of png,svg,pdf, or none",
    "clustering": "give a method, a table of units, or a whole number or a name for each unit",
}
_NAMES = ("cluster_names", "env_drop", "env_classes")
_FROM_TEXT: dict[str, Callable[[str], Any]] = {
    "shape": lambda text: text if text == "search" else re.split("[xX\N{MULTIPLICATION SIGN}]", text),
    "radius": lambda text: text.split(",") if "," in text else (text, text),
    "figures": lambda text: () if text == "none" else [name.strip() for name in text.lower().split(",")],
}
_FROM_TEXT["learning_rate"] = _FROM_TEXT["radius"]
_FROM_TEXT |= dict.fromkeys(
    _NAMES, lambda text: next(csv.reader([" ".join(text.splitlines())], skipinitialspace=True), [])
)


def _parsed(name: str, value: Any) -> Any:
    value = value.tolist() if hasattr(value, "tolist") else value  # NumPy's and pandas' own types
    return _FROM_TEXT[name](str(value)) if name in _FROM_TEXT and isinstance(value, str | int | float) else value


def _as_text(name: str, value: Any) -> str:
    if not isinstance(value, tuple):
        return str(value)
    if name in _NAMES:  # as a row of CSV, since a name may hold a comma
        return ",".join('"{}"'.format(part.replace('"', '""')) if {*',"'} & {*part} else part for part in value)
    return ("x" if name == "shape" else ",").join(str(part).removesuffix(".0") for part in value) or "none"
