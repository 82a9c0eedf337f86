"""The tables that a command or `map_table` reads, and the words that name them."""

import os
import re
import shlex
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from glob import glob
from pathlib import Path
from typing import Any, Self

from somlab.errors import SomlabError
from somlab.storage.results import at_home
from somlab.tables.options import ReadOptions
from somlab.tables.recipe import Recipe

_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


@dataclass(frozen=True, eq=False)
class Sources:
    tables: list[Any]  # paths, or one data frame, array or open file
    reading: ReadOptions = field(default_factory=ReadOptions)
    env: Any = None  # likewise
    env_sheet: str | None = None

    def __post_init__(self) -> None:
        object.__setattr__(self, "tables", expanded(map(_as_path, self.tables)))
        object.__setattr__(self, "env", _as_path(self.env))
        if len(self.tables) != 1 and not 0 < len(self.paths) == len(self.tables):
            raise SomlabError("Give one table, or the paths of several: join data frames with pandas.concat.")
        one_workbook = len(self.paths) == 1 and self.paths[0].suffix.lower() in _WORKBOOKS
        if self.env_sheet and self.env is None and not one_workbook:
            raise SomlabError("--env-sheet names a sheet of the environment workbook: give that file with --env.")

    @classmethod
    def of(cls, given: Any) -> Self:
        """Of one table, or a list of paths."""
        several = isinstance(given, list | tuple) and all(isinstance(each, str | os.PathLike) for each in given)
        return cls(list(given) if several else [given])

    @property
    def paths(self) -> list[Path]:
        """The tables' files and folders; none for a table in memory."""
        return [table for table in self.tables if isinstance(table, Path)]

    @property
    def inputs(self) -> list[Path]:
        """Every file and folder that is read, and that a result must therefore not replace."""
        others = self.env, _as_path(self.reading.recipe), self._matrix
        return [each for each in (*self.tables, *others) if isinstance(each, Path)]

    @property
    def _matrix(self) -> Any:
        compensate = self.reading.compensate
        return compensate if compensate in ("auto", "none") else _as_path(compensate)

    @property
    def environment(self) -> Any:
        """A sheet alone is one of the table's own workbook."""
        return self.tables[0] if self.env_sheet and self.env is None else self.env

    @property
    def sheet(self) -> str | int | None:
        """The sheet that the flag or else the recipe names."""
        recipe = self.reading.recipe
        if self.reading.sheet is not None or recipe is None:
            return self.reading.sheet
        return (recipe if isinstance(recipe, Recipe) else Recipe.load(recipe)).sheet or None

    def shareable(self) -> Self:
        """A copy for the report and the methods, where an absolute path would give away the user's folders."""
        env, recipe, matrix = (
            not_absolute([each])[0] if isinstance(each, Path) else each
            for each in (self.env, _as_path(self.reading.recipe), self._matrix)
        )
        tables = not_absolute(self.paths) or self.tables
        reading = replace(self.reading, recipe=recipe, compensate=matrix and str(matrix))
        return replace(self, tables=tables, env=env, reading=reading)

    def words(self) -> list[str]:
        """Of a command line. What is not a file is called TABLE or ENV."""
        words = [f".{os.sep}" * str(path).startswith("-") + str(path) for path in self.paths] or ["TABLE"]
        env = self.env if isinstance(self.env, Path | None) else "ENV"
        words += [f"--{flag}={value}" for flag, value in (("env", env), ("env-sheet", self.env_sheet)) if value]
        return words + self.reading.flags()


def expanded(tables: Iterable[Any]) -> list[Any]:
    """With a pattern such as *.fcs replaced by its files: neither Python nor cmd.exe expands one."""
    found: list[Any] = []
    for table in tables:
        is_pattern = isinstance(table, Path) and not os.path.lexists(table)
        found += (is_pattern and sorted(map(Path, glob(str(table))))) or [table]  # noqa: PTH207 - it may be absolute
    return found


def not_absolute(paths: list[Path]) -> list[Path]:
    """From the working folder if they lie in it, and else from their own."""
    from somlab.tables.provenance import short_names  # late, so that --help answers at once

    paths = [path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path for path in paths]
    return list(map(Path, short_names(paths))) if any(path.is_absolute() for path in paths) else paths


def _as_path(source: Any) -> Any:
    return at_home(source) if isinstance(source, str | os.PathLike) else source


def shell_line(words: list[str]) -> str:
    """Double quotes mean the same to sh, cmd.exe and PowerShell, so a line that needs no others suits them all."""
    return " ".join(map(_quoted, words))


def _quoted(word: str) -> str:
    if re.fullmatch(r"[\w+=:./-]+", word):
        return word
    if os.name != "nt":
        return shlex.quote(word) if re.search(r'[$`"\\!\n]', word) else f'"{word}"'
    # cmd.exe expands %NAME% even within quotes, and a backslash escapes only before a quote.
    return (
        '"'
        + re.sub(r'(\\*)(["%]|\Z)', lambda found: found[1] * 2 + {'"': '""', "%": '"^%"', "": ""}[found[2]], word)
        + '"'
    )
