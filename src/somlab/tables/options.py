"""What a user can say about a table. The library's keywords and the command's flags both come from here."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, fields
from difflib import get_close_matches
from numbers import Integral, Real
from os import PathLike
from typing import Any, Self

from somlab.errors import SomlabError, listed
from somlab.tables.cover_scales import codes_of
from somlab.tables.recipe import Recipe

_FROM_PANDAS = {
    **{"sep": "separator", "delimiter": "separator", "sheet_name": "sheet", "index_col": "id"},
    **{"usecols": "columns", "na_values": "missing", "skiprows": "header"},
}


def _option(default: Any, metavar: str | None, description: str, choices: tuple[str, ...] = ()) -> Any:
    return field(default=default, metadata={"metavar": metavar, "help": description, "choices": choices})


def flag_for(option: str) -> str:
    return "--" + option.replace("_", "-")


@dataclass(frozen=True)
class ReadOptions:
    """How to read a table. Whatever is left out is worked out from the file, and reported."""

    sheet: str | int | None = _option(None, "NAME", "The sheet, by name or by number from 1; an FCS file's data set.")
    range: str | None = _option(None, "B11:AH337", "The block of cells to read, with its header.")
    transpose: bool = _option(False, None, "The variables (species) are in rows and the samples in columns.")
    long: str | Sequence[str | Sequence[str]] | None = _option(
        None,
        "SAMPLE,VARIABLE[,VALUE]",
        "One row a record. Join several sample columns with +. With no VALUE, rows are counted.",
    )
    as_is: bool = _option(False, None, "Each row is a sample, although the table looks transposed or long.")
    id: str | Sequence[str] | None = _option(
        None, "COLUMN", "The column of sample names; join several with +; 'none' numbers them."
    )
    columns: str | Sequence[str] | None = _option(
        None, "FIRST:LAST", "The variables: names, numbers from 1, or ranges of either, separated by commas."
    )
    drop: str | Sequence[str] = _option((), "NAMES", "Leave out these columns or rows, or the rows where COLUMN=VALUE.")
    label: str | Sequence[str] = _option((), "COLUMNS", "Use these columns for colouring, not for training.")
    keep: str | Sequence[str] = _option((), "NAMES", "Train on these columns or rows, which would be set aside.")
    blank: str | None = _option(None, "zero|missing", "What an empty cell, '.' or '-' means.", ("zero", "missing"))
    missing: str | Sequence[str] = _option((), "TEXT", "A further way of writing a missing value, such as -999.")
    zero: str | Sequence[str] = _option((), "TEXT", "A further way of writing zero, such as NA for an absent species.")
    below_limit: str | None = _option(
        None, "half|zero|limit|missing", "What '<0.05' becomes. [default: half]", ("half", "zero", "limit", "missing")
    )
    annotated: bool = _option(False, None, "Read cells such as '5 ± 1', '12 cm' or '3.4*' as their first number.")
    cover_scale: str | None = _option(
        None,
        "SCALE",
        "Turn cover codes into numbers: braun-blanquet or domin (percent), van-der-maarel (1 to 9), dafor (5 to 1), "
        "or your own, as in R=1,C=5,A=20.",
    )
    header: int | None = _option(None, "ROW", "The row that holds the column names, from 1; 0 if there is none.")
    decimal: str | None = _option(None, ".|,", "The decimal mark.", (".", ","))
    separator: str | None = _option(None, "CHARACTER", "What separates the cells of a text file; 'tab' for a tab.")
    encoding: str | None = _option(None, "NAME", "The encoding of a text file, such as cp1251.")
    marker_names: bool = _option(False, None, "Keep an FCS file's marker names whole, as in 89Y_CD45.")
    compensate: str | PathLike[str] | None = _option(  # noqa: RUF009 - it returns a field
        None, "auto|none|FILE", "The spillover matrix for FCS files: each file's own, none, or that in a CSV file."
    )
    cofactor: float | int | None = _option(
        None, "N", "Scale FCS files by arcsinh(x / N). [default: 150 for flow, 5 for mass, or by the range]"
    )
    recipe: str | PathLike[str] | Recipe | None = _option(  # noqa: RUF009 - it returns a field
        None, "FILE", "Read by this recipe.toml, and guess nothing."
    )

    @classmethod
    def of_keywords(cls, keywords: Mapping[str, Any]) -> Self:
        """Unlike the constructor, says what to write in place of an unknown keyword. None is the default."""
        names = [option.name for option in fields(cls)]
        for keyword in keywords:
            if keyword not in names:
                near = get_close_matches(_FROM_PANDAS.get(keyword, keyword), names, n=1)
                fix = f"did you mean {near[0]!r}?" if near else f"choose from {listed(names, most=len(names))}."
                raise SomlabError(f"The reader has no option {keyword!r}: {fix}")
        return cls(**{name: value for name, value in keywords.items() if value is not None})

    def __post_init__(self) -> None:
        for option in fields(self):
            value, choices = getattr(self, option.name), option.metadata["choices"]
            if value is not None and not _suits(value, option.type):
                raise SomlabError(f"{flag_for(option.name)} cannot be {value!r}. {option.metadata['help']}")
            if choices and value is not None and value not in choices:
                raise SomlabError(f"{flag_for(option.name)} cannot be {value!r}: choose from {listed(choices)}.")
        if self.cover_scale is not None:
            codes_of(self.cover_scale)
        if self.cofactor is not None and not 0 < self.cofactor < float("inf"):
            raise SomlabError(f"--cofactor cannot be {self.cofactor:g}: give a number above 0, such as 150.")
        if self.transpose and self.long:
            raise SomlabError("A table is either transposed or long: give only one of --transpose and --long.")

    def keywords(self) -> dict[str, Any]:
        """Those that were given."""
        return {each.name: value for each in fields(self) if not _is_default(value := getattr(self, each.name))}

    def refuse_all_but(self, names: Collection[str], table: str) -> None:
        if unsuited := [flag_for(name) for name in self.keywords() if name not in names]:
            raise SomlabError(f"{', '.join(unsuited)} cannot apply to {table}: leave that out.")

    def flags(self) -> list[str]:
        """The command-line arguments that repeat these options."""
        arguments = []
        for option in fields(self):
            value, flag = getattr(self, option.name), flag_for(option.name)
            if value is True:
                arguments.append(flag)
            elif option.name == "recipe" and value is not None:
                arguments.append(f"{flag}={'recipe.toml' if isinstance(value, Recipe) else value}")
            elif isinstance(value, PathLike | float):
                arguments.append(f"{flag}={value:g}" if isinstance(value, float) else f"{flag}={value}")
            elif option.default == ():
                arguments += [f"{flag}={item}" for item in as_list(value)]
            elif value is not None and value is not False:
                parts = ["+".join(map(str, as_list(item))) for item in as_list(value)]
                arguments.append(f"{flag}={('+' if option.name == 'id' else ',').join(parts)}")
        return arguments


def _is_default(value: Any) -> bool:
    return value is None or value is False or (isinstance(value, list | tuple) and not value)


def _suits(value: Any, kind: Any) -> bool:
    if "PathLike" in str(kind):
        return isinstance(value, str | PathLike) or ("Recipe" in str(kind) and isinstance(value, Recipe))
    if kind is bool:
        return value in (True, False)
    if isinstance(value, bool):
        return False
    if "Sequence" in str(kind):  # of columns, by name or number, or of marks
        item = Collection | Real if "Sequence[str | " in str(kind) else str | Real  # --long has parts
        return isinstance(value, Real) or (isinstance(value, Collection) and all(isinstance(v, item) for v in value))
    return isinstance(int(value) if isinstance(value, Integral) else value, kind)


def as_list(value: Any) -> list[Any]:
    """One item or several, as a list."""
    if value is None:
        return []
    items = [value] if isinstance(value, str | Real) else value
    return [str(item) if isinstance(item, Real) else item for item in items]
