"""How a file becomes a matrix, as plain data, and its TOML form."""

import json
import re
import tomllib
from dataclasses import dataclass, field
from os import PathLike
from typing import Any, ClassVar, Literal, NamedTuple, Self

from somlab.errors import SomlabError
from somlab.storage.results import at_home
from somlab.tables.cover_scales import codes_of

Role = Literal["variable", "label", "category", "unused"]  # a category is a label that stays text, as plot 7 does


@dataclass
class Recipe:
    """Everything that decides which matrix a file gives. docs/reading-tables.md describes each field.

    A "line" is a row of the file, or a column of a transposed one, and is counted from 1.
    """

    __pydantic_config__: ClassVar[Any] = {"extra": "forbid", "allow_inf_nan": False}

    sheet: str = ""
    encoding: str = ""
    separator: str = ""
    marker_names: bool = False

    range: str = "A1"
    layout: Literal["wide", "transposed", "long"] = "wide"
    header: list[int] = field(default_factory=lambda: [1])  # the lines whose cells, joined, name the variables
    spare_headers: list[int] = field(default_factory=list)  # the lines that supply a name where the header has none
    layer: int = 0  # the line that tells apart variables of one name
    skip: list[tuple[int, str, str]] = field(default_factory=list)  # a line, its first cell ("" for any), the reason
    sample_names: list[str] = field(default_factory=list)
    long_variable: list[str] = field(default_factory=list)
    long_value: list[str] = field(default_factory=list)  # with none, records are counted
    repeats: Literal["sum", "mean"] = "sum"  # of the values of a pair that is listed more than once
    fill_down: list[str] = field(default_factory=list)  # columns in which an empty cell repeats the one above

    kind: Literal["community", "measurements", "distances"] = "measurements"
    scaling: Literal["standardize", "log,standardize", "hellinger", "arcsinh", "none"] = "standardize"
    decimal: Literal[".", ",", ""] = ""
    percent: Literal["fraction", "number"] = "fraction"
    blank: Literal["zero", "missing", "zero unless zeros are written"] = "missing"
    missing: list[str] = field(default_factory=list)
    zero: list[str] = field(default_factory=list)
    ticks: bool = False
    annotated: bool = False  # whether '5 ± 1' and '12 cm' stand for their first number
    cover_scale: str = ""  # as `codes_of` takes it
    below_limit: Literal["half", "zero", "limit", "missing"] = "half"
    keep: list[str] = field(default_factory=list)  # what the user vouched for, so that later files raise no question

    # Of FCS files. `events` is how they were stored; without it, a file's values are taken as they stand.
    events: Literal["linear", "compensated", "transformed", ""] = ""
    compensate: Literal["auto", "none"] = "auto"
    cofactor: float = 0.0  # of the arcsinh scaling

    columns: dict[str, Role] = field(default_factory=dict)
    reasons: dict[str, str] = field(default_factory=dict)  # why a column is no variable
    leave_out: dict[str, list[str]] = field(default_factory=dict)  # the rows in which a column holds one of these
    limits: dict[str, float] = field(default_factory=dict)  # of detection, for cells such as '<LOQ' that give none
    detectors: dict[str, str] = field(default_factory=dict)  # of the markers
    spillover: dict[str, list[float]] = field(default_factory=dict)  # a row a dye; it replaces each file's own matrix

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        try:
            return cls.from_toml(at_home(path).read_text(encoding="utf-8-sig"), str(path))
        except (OSError, UnicodeError) as error:
            raise SomlabError(f"Cannot read the recipe {path} ({error}): give a recipe.toml in UTF-8.") from None

    @classmethod
    def from_toml(cls, text: str, source: str = "The recipe") -> Self:
        from pydantic import TypeAdapter, ValidationError  # late: slow to import

        try:
            recipe = TypeAdapter(cls).validate_python(tomllib.loads(text))
        except ValidationError as error:
            first = error.errors()[0]
            cause = "no such setting" if first["type"] == "unexpected_keyword_argument" else first["msg"]
            raise SomlabError(
                f"{source} has a mistake at {'.'.join(map(str, first['loc']))} ({cause}): fix it."
            ) from None
        except (tomllib.TOMLDecodeError, RecursionError) as error:
            raise SomlabError(f"{source} is not valid TOML ({error}): fix it, or use a copy.") from None
        if recipe.cover_scale:
            codes_of(recipe.cover_scale)
        if not recipe.columns:
            raise SomlabError(f"{source} names no variable under [columns]: check that it is whole.")
        return recipe

    def to_toml(self) -> str:
        lines = ["# How somlab reads the table. Edit it, and pass it to --recipe."]
        for name, value in vars(self).items():
            if name in ("events", "compensate", "cofactor") and not self.events:
                continue
            if not isinstance(value, dict):
                lines.append(f"{name} = {_toml(value)}")
            elif value:
                lines += [f"\n[{name}]", *(f"{_toml(key)} = {_toml(item)}" for key, item in value.items())]
        return "\n".join(lines) + "\n"

    def save(self, path: str | PathLike[str]) -> None:
        at_home(path).write_text(self.to_toml(), encoding="utf-8", errors="replace")

    def add_condition(self, column: str, value: str) -> None:
        self.leave_out[column] = list(dict.fromkeys([*self.leave_out.get(column, ()), value]))

    @property
    def full_scaling(self) -> str:
        """As `SOM` takes it."""
        return f"arcsinh:{self.cofactor:.12g}" if self.scaling == "arcsinh" and self.cofactor else self.scaling

    @property
    def variables(self) -> list[str]:
        return [name for name, role in self.columns.items() if role == "variable"]


_json = json.JSONEncoder(ensure_ascii=False).encode


def _toml(value: object) -> str:
    """JSON's strings, numbers and lists are TOML's too, but for one control character."""
    return _json(value).replace("\x7f", "\\u007f")


class Area(NamedTuple):
    """A block of cells as slices do it: from 0, and open where an end is None."""

    top: int = 0
    left: int = 0
    bottom: int | None = None
    right: int | None = None

    @classmethod
    def of(cls, text: str) -> Self:
        """From B11:AH337. The second corner, or half of it, may be left out."""
        corner = r"\$?([A-Z]{0,4})\$?([1-9][0-9]{0,9})?"
        if parts := re.fullmatch(f"{corner}(?::{corner})?", text.strip().upper()):
            left, top, right, bottom = parts.groups("")
            start = int(top or 1) - 1, max(column_number(left) - 1, 0)
            area = cls(*start, int(bottom) if bottom else None, column_number(right) or None)
            if all(end is None or end > first for first, end in zip(start, (area.bottom, area.right), strict=True)):
                return area
        raise SomlabError(f"The range cannot be {text!r}: give its first and last cell, such as B11:AH337.")

    def __str__(self) -> str:
        end = f"{column_letters(self.right or 0)}{self.bottom or ''}"
        return f"{column_letters(self.left + 1)}{self.top + 1}{':' * bool(end)}{end}"

    def turned(self, transposed: bool = True) -> "Area":
        return Area(self.left, self.top, self.right, self.bottom) if transposed else self


def column_number(letters: str) -> int:
    return sum((ord(letter) - ord("A") + 1) * 26**place for place, letter in enumerate(letters[::-1]))


def column_letters(number: int) -> str:
    return column_letters((number - 1) // 26) + chr(ord("A") + (number - 1) % 26) if number else ""
