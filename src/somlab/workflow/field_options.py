"""The choices that only a map of gridded fields has, and which of a table's it shares."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Self

from somlab.errors import SomlabError
from somlab.tables.options import as_list, flag_for
from somlab.workflow.options import MapOptions, split_keywords

_OF_TRAINING = ("shape", "grid", "toroidal", "metric", "scaling", "algorithm", "epochs", "radius", "learning_rate")
_SHARED = (*_OF_TRAINING, "seed", "device", "checkpoint", "figures", "dpi", "greyscale")


@dataclass(frozen=True)
class FieldOptions:
    """docs/fields.md describes each."""

    variable: tuple[str, ...] = ()
    select: tuple[str, ...] = ()
    season: str | None = None
    anomalies: bool = False

    @classmethod
    def of_keywords(cls, variable: Any = None, select: Any = None, season: Any = None, anomalies: Any = False) -> Self:
        names = [name.strip() for each in as_list(variable) for name in str(each).split(",")]
        months = ",".join(map(str, as_list(season))) or None
        return cls(tuple(dict.fromkeys(names)), tuple(map(str, as_list(select))), months, bool(anomalies))

    def keywords(self) -> dict[str, Any]:
        """Those that were given."""
        return {each.name: value for each in fields(self) if (value := getattr(self, each.name))}

    def flags(self) -> list[str]:
        flags = [f"--variable={','.join(self.variable)}"] * bool(self.variable)
        flags += [f"--select={each}" for each in self.select]
        return flags + [f"--season={self.season}"] * bool(self.season) + ["--anomalies"] * self.anomalies

    def refuse_for_table(self) -> None:
        if given := self.keywords():
            raise SomlabError(f"{', '.join(map(flag_for, given))} can only apply to NetCDF files: leave that out.")


def take_field_options(keywords: dict[str, Any]) -> FieldOptions:
    """Out of the keywords."""
    return FieldOptions.of_keywords(**{each.name: keywords.pop(each.name, None) for each in fields(FieldOptions)})


def shared_options(keywords: Mapping[str, Any]) -> MapOptions:
    """A table's options, of which a field refuses those that it would not use."""
    options, reading = split_keywords(keywords)
    if options.scheduler:
        raise SomlabError("--scheduler cannot take a field: in Python, fit a chunked one while a Dask client is open.")
    refuse_for_field([name for name in options.keywords() | reading.keywords() if name not in _SHARED])
    if options.shape == "search":
        raise SomlabError("--shape search cannot apply to a field: give a shape, and compare the held-out errors.")
    return options


def refuse_for_field(names: list[str]) -> None:
    if names:
        raise SomlabError(f"{', '.join(map(flag_for, names))} cannot apply to a gridded field: leave that out.")
