"""A file's cells beside what the reader made of them: each cell's role, and the matrix."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from somlab.compute.compiler import Array
from somlab.errors import AmbiguousTable, SomlabError, quiet
from somlab.tables.apply import rows_read
from somlab.tables.cells import Cells
from somlab.tables.formats.grid import Dialect
from somlab.tables.formats.opening import TableFile
from somlab.tables.guess.proposal import propose
from somlab.tables.options import ReadOptions
from somlab.tables.reading import read
from somlab.tables.recipe import Area, Recipe, Role, column_letters
from somlab.tables.sheet import Sheet
from somlab.tables.table import Table

NAME, VARIABLE, LABEL, SKIPPED, UNKNOWN = "nvls?"
_OF_ROLE = {"variable": VARIABLE, "label": LABEL, "category": LABEL, "unused": SKIPPED}
_OF_THE_BLOCK = ("sheet", "range", "header", "separator", "encoding", "decimal")
_MOST_LETTERS = 120
_LONG_DECIMAL = re.compile(r"-?[0-9]{1,6}\.[0-9]{8,}")  # as a formula leaves it, and a spreadsheet would not show it


@dataclass(frozen=True, eq=False)
class Reading:
    """`table` is what the options give, or else `trouble` says why they give none."""

    file: TableFile
    options: ReadOptions
    table: Table | None = None
    trouble: SomlabError | None = None

    @classmethod
    def of(cls, file: TableFile, options: ReadOptions) -> "Reading":
        try:
            return cls(file, options, read(Path(file.path), options, warn_of_decisions=False))
        except SomlabError as trouble:
            return cls(file, options, trouble=trouble)

    @property
    def recipe(self) -> Recipe | None:
        return self.table.recipe if self.table else None

    @cached_property
    def sheets(self) -> list[str]:
        try:
            return self.file.visible_sheets()
        except SomlabError:
            return []

    @cached_property
    def dialect(self) -> Dialect:
        """While the reader asks which sheet is meant, the likeliest is shown."""
        likeliest = self.trouble.choices[0] if isinstance(self.trouble, AmbiguousTable) else {}
        sheet = (self.recipe and self.recipe.sheet) or self.options.sheet or likeliest.get("sheet")
        return Dialect.of(self.options)._replace(sheet=sheet or self.sheets[0] if self.sheets else "")

    @cached_property
    def cells(self) -> Cells:
        try:
            return self.file.grid(self.dialect).cells
        except SomlabError:
            return Cells.of_numbers(np.empty((0, 0)))

    @cached_property
    def block(self) -> Sheet | None:
        """The cells that are read, a row a sample or a record. Without a recipe, the table as it stands."""
        try:
            with quiet():
                return rows_read(self.cells, self.recipe) if self.recipe else self.upright
        except SomlabError:
            return None

    @cached_property
    def upright(self) -> Sheet | None:
        given = {name: value for name, value in self.options.keywords().items() if name in _OF_THE_BLOCK}
        try:
            with quiet():
                options = ReadOptions.of_keywords(given | {"sheet": self.dialect.sheet or None})
                grid, recipe = propose(self.file, options, None, matrix=False)
                return Sheet.cut(grid.cells, recipe)
        except SomlabError:
            return None

    @property
    def is_turned(self) -> bool:
        return self.recipe is not None and self.recipe.layout == "transposed"

    @cached_property
    def column_roles(self) -> dict[str, Role]:
        """By the block's names. Those of an FCS file are its detectors', where the recipe has its markers'."""
        recipe = self.recipe or Recipe()
        return {recipe.detectors.get(name, name): role for name, role in recipe.columns.items()}

    def variables_in(self, block: Sheet) -> set[int]:
        return {column for column, name in enumerate(block.names) if self.column_roles.get(name) == "variable"}

    @cached_property
    def _roles(self) -> tuple[Array, Array]:
        """Of each line of the file, where a sample's is VARIABLE, and of each place along the lines."""
        recipe, block, shape = self.recipe, self.block, self.cells.values.shape[:: -1 if self.is_turned else 1]
        if recipe is None or block is None:
            return np.full(shape[0], VARIABLE), np.full(shape[1], UNKNOWN)
        lines, places = np.full(shape[0], SKIPPED), np.full(shape[1], SKIPPED)
        lines[block.lines - 1] = VARIABLE
        lines[[line - 1 for line in (*recipe.header, recipe.layer) if line]] = NAME
        roles = {name: _OF_ROLE[role] for name, role in self.column_roles.items()}
        roles |= dict.fromkeys([*recipe.sample_names, *recipe.long_variable], NAME)
        roles |= dict.fromkeys(recipe.long_value, VARIABLE)
        places[block.places - 1] = [roles.get(name, SKIPPED) for name in block.names]
        return lines, places

    def sheet_window(self, area: Area) -> dict[str, Any]:
        """The text and the role of each of these cells, and the headings of their rows and columns."""
        rows, columns = slice(area.top, area.bottom), slice(area.left, area.right)
        cells, (of_lines, of_places) = self.cells[rows, columns], self._roles
        lines, places = (columns, rows) if self.is_turned else (rows, columns)
        line, place = of_lines[lines, None], of_places[places]
        roles = np.where((line == VARIABLE) | (place == SKIPPED), place, line)
        height, width = cells.values.shape
        names = dict(zip(self.block.places.tolist(), self.block.names, strict=True)) if self.block else {}
        across = {} if self.is_turned else names
        texts = cells.strings() if height * width else []
        texts = [f"{float(text):.7g}" if _LONG_DECIMAL.fullmatch(text) else text for text in texts]
        return {
            "text": np.array(_short(texts), object).reshape(height, width).tolist(),
            "roles": ["".join(row) for row in (roles.T if self.is_turned else roles)],
            "rows": [str(number + 1) for number in range(area.top, area.top + height)],
            "columns": _short(
                f"{column_letters(number)}\t{across.get(number, '')}"
                for number in range(area.left + 1, area.left + width + 1)
            ),
        }

    def matrix_window(self, area: Area) -> dict[str, Any]:
        if self.table is None:
            raise SomlabError("There is no matrix yet.")
        frame = self.table.variables.iloc[area.top : area.bottom, area.left : area.right]
        return {
            "text": [[f"{value:.6g}" if value == value else "" for value in row] for row in frame.to_numpy().tolist()],
            "roles": [VARIABLE * frame.shape[1]] * len(frame),
            "rows": _short(map(str, frame.index)),
            "columns": _short(f"\t{name}" for name in frame.columns),
        }


def _short(texts: Any) -> list[str]:
    return [text if len(text) <= _MOST_LETTERS else text[:_MOST_LETTERS] + "…" for text in texts]
