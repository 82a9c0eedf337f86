"""The block of a file that a recipe points to, turned so that each row is a sample or a record."""

import re
from collections import Counter
from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, replace
from difflib import get_close_matches
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from somlab.errors import SomlabError, counted, listed, warn
from somlab.tables.cells import CODED, COVER, EMPTY, FLAW, NA, UNCLEAR_COMMA, UNCLEAR_POINT, Cells, Mask
from somlab.tables.cover_scales import codes_of
from somlab.tables.options import as_list
from somlab.tables.recipe import Area, Recipe

AROUND = "around the header"
_SAMPLE_ROWS, _MARKING_CELLS = 2000, 6


@dataclass(frozen=True)
class Sheet:
    cells: Cells
    names: list[str]  # distinct; only the first may be empty
    lines: NDArray[np.intp]  # each row's number in the file
    places: NDArray[np.intp]  # each column's
    line_word: str = "row"
    source: Cells | None = None  # every line of the file as it was written, within the range

    @classmethod
    def cut(cls, cells: Cells, recipe: Recipe) -> "Sheet":
        turned = recipe.layout == "transposed"
        whole, area = cells.transposed() if turned else cells, Area.of(recipe.range).turned(turned)
        cells, (word, other) = whole[:, area.left : area.right], ("column", "row") if turned else ("row", "column")
        headers = [line - 1 for line in (*recipe.header, *filter(None, [recipe.layer]), *recipe.spare_headers)]
        if not all(0 <= line < len(cells) for line in headers) or not cells.values[area.top :].size:
            raise SomlabError(f"The range {recipe.range} or its header lies outside the table: check it.")

        def skipped(what: str, lines: Any, detail: str = "") -> None:
            if len(lines):
                warn(f"Skipped {what}{'s' * (len(lines) > 1)} {listed(np.add(lines[:8], 1), len(lines))}{detail}.")

        used, empty = np.zeros(len(cells), bool), cells.all(EMPTY, axis=1)
        used[area.top : area.bottom] = True
        reasons = dict.fromkeys(np.flatnonzero(~empty & ~used).tolist(), "outside the table")
        reasons |= dict.fromkeys((line - 1 for line in recipe.spare_headers), AROUND) | _skipped(cells, recipe)
        for reason in dict.fromkeys(reasons.values()):
            lines = sorted(line for line in reasons if reasons[line] == reason and line + 1 not in recipe.header)
            skipped(word, lines, f" ({first_cell(cells[lines[0]])[:40]!r}): {reason}" if lines else "")
        skipped(f"empty {word}", np.flatnonzero(empty & used))
        beyond = np.setdiff1d(np.arange(whole.values.shape[1]), np.arange(cells.values.shape[1]) + area.left)
        skipped(other, beyond[~whole[:, beyond].all(EMPTY, axis=0)], ": outside the table")
        used[[*reasons, *headers]] = False
        rows = np.flatnonzero(used & ~empty)
        body, names = cells.take(rows), _names(cells, recipe)
        if recipe.cover_scale:  # its codes are then values to every stage, and no longer text
            codes = codes_of(recipe.cover_scale)
            body = body.changed(body.has(CODED) & body.spelling(codes), body.spelling(filter(codes.get, codes)), COVER)
        if recipe.annotated and body.any(FLAW):
            warn(f"Read {counted(body.annotated().sum(), 'cell')} as the first number in it, without what follows.")
            body = body.without_annotations()
        unused = body.all(EMPTY, axis=0) & np.array([not name or not recipe.header for name in names])
        if not len(rows) or unused.all():
            raise SomlabError("The table has a header but no samples: check that the file was saved whole.")
        skipped(f"empty {other}", np.flatnonzero(unused) + area.left)
        columns = np.flatnonzero(~unused)
        names = [names[column] or f"column {number}" * (number > 1) for number, column in enumerate(columns, 1)]
        names = kept_apart(names, "variables")
        return cls(body.take(columns, axis=1), names, rows + 1, columns + area.left + 1, word, cells)

    @cached_property
    def sample(self) -> Cells:
        """Enough rows, from all over the table, to judge its columns by."""
        if len(self.lines) <= _SAMPLE_ROWS:
            return self.cells
        starts = 10 * np.random.default_rng(0).choice(len(self.lines) // 10, _SAMPLE_ROWS // 10, replace=False)
        return self.cells[np.add.outer(np.sort(starts), range(10)).ravel()]  # in runs, which touch fewer pages

    def with_marks(self, recipe: Recipe) -> "Sheet":
        """With the thousands, and the marks for zero and for missing, as the recipe has them."""
        cells = self.cells
        thousands = {".": UNCLEAR_COMMA, ",": UNCLEAR_POINT}.get(recipe.decimal, 0)
        if cells.any(thousands):
            cells = replace(cells, values=np.where(cells.has(thousands), np.round(cells.values * 1000), cells.values))
        for meaning, marks, value, kind in (("missing", recipe.missing, np.nan, NA), ("zero", recipe.zero, 0, 0)):
            if marks:
                marked = cells.among(marks)
                if meaning == "zero":  # where NA is an absent species, it is still an unknown depth
                    marked[:, [recipe.columns.get(name, "variable") != "variable" for name in self.names]] = False
                cells = cells.changed(marked, value, kind)
                warn(f"Read {counted(marked.sum(), 'cell')} with {listed(marks)} as {meaning}.")
        return self if cells is self.cells else replace(self, cells=cells)

    def filled_down(self, columns: list[int]) -> "Sheet":
        if not columns:
            return self
        places = np.indices(self.cells.values.shape)
        rows = places[0]
        rows[:, columns] = np.maximum.accumulate(rows * ~self.cells.has(EMPTY))[:, columns]
        warn(f"Repeated the cell above in the empty cells of {listed(self.names[column] for column in columns)}.")
        return replace(self, cells=self.cells[tuple(places)])

    def meeting(self, conditions: dict[str, list[str]]) -> Mask:
        """The rows in which one of these columns, if the table has it, holds one of its values."""
        met = np.zeros(len(self.lines), bool)
        for name, values in conditions.items():
            if (column := self.lookup(name)) is not None:
                met |= self.cells[:, column].fitting(values)
        return met

    def without(self, conditions: dict[str, list[str]]) -> "Sheet":
        sheet = self
        for name, values in conditions.items():
            if not (out := sheet.meeting({name: values})).any():
                continue
            what = f"{counted(out.sum(), self.line_word)} with {listed(values)} under {name!r}"
            if out.all():
                raise SomlabError(
                    f"No sample is left without the {what}: take that out of --drop or the recipe's [leave_out], "
                    f'or give place --keep "{name}={values[0]}".'
                )
            warn(f"Left out {what}.")
            sheet = sheet.rows(np.flatnonzero(~out))
        return sheet

    def mark(self, row: int, ambiguous: Container[str]) -> str:
        """By which a recipe's `skip` knows the row: its first cell, or if that is `ambiguous` several."""
        line = self.cells[row] if self.source is None else self.source[self.lines[row] - 1]
        return first_cell(line, _MARKING_CELLS if first_cell(line) in ambiguous else 1)

    def rows(self, rows: Any) -> "Sheet":
        return replace(self, cells=self.cells.take(rows), lines=self.lines[rows])

    def cell(self, row: int, column: int) -> str:
        """Where a cell is and what it holds, for a message."""
        word = self.cells[row, column].strings()[0]
        return f"{self.names[column]!r} has {word[:40]!r} in {self.line_word} {self.lines[row]}"

    @cached_property
    def _positions(self) -> dict[str, int]:
        numbered = list(enumerate(self.names))
        by_number = {str(column + 1): column for column, _ in numbered}
        folded = {name.casefold(): column for column, name in reversed(numbered)}
        return by_number | folded | {name: column for column, name in numbered}

    def lookup(self, name: str) -> int | None:
        """The column with this name (in any case), or else with this number from 1."""
        return self._positions.get(name.strip(), self._positions.get(name.strip().casefold()))

    def find(self, name: str, flag: str) -> int:
        column = self.lookup(name)
        if column is None:
            near = get_close_matches(name, self.names, n=3)
            fix = f"did you mean {listed(near)}?" if near else f"the columns are {listed(self.names)}."
            raise SomlabError(f"{flag} names {name!r}, which is not a column: {fix}")
        return column

    def find_all(self, names: list[str]) -> list[int]:
        return [self.find(name, "The recipe") for name in names]

    def select(self, wanted: str | Sequence[str] | None, flag: str, separator: str = ",") -> list[int]:
        """The columns that names, numbers and FIRST:LAST ranges stand for."""
        chosen: list[int] = []
        for item in map(str, as_list(wanted)):
            for part in item.split(separator) if self.lookup(item) is None else [item]:
                if ":" in part and self.lookup(part) is None:
                    first, last = part.split(":", 1)
                    ends = self.find(first, flag) if first else 0, self.find(last or self.names[-1], flag)
                    chosen += range(min(ends), max(ends) + 1)
                else:
                    chosen.append(self.find(part, flag))
        return list(dict.fromkeys(chosen))

    def refer(self, column: int) -> str:
        """What `select` takes for a column: its name, or its number if a shell or a list would mangle the name."""
        name, number = self.names[column], str(column + 1)
        return name if re.fullmatch(r"\w[\w .()/-]*", name) or self.lookup(number) != column else number

    def refer_to_rows(self, rows: Any) -> list[str]:
        """What --drop takes for these rows; nothing if they are too many to leave out or to list."""
        lines = self.lines[rows]
        return [f"{self.line_word} {line}" for line in lines] if len(lines) <= min(40, len(self.lines) / 2) else []

    def spans(self, columns: Iterable[int]) -> list[str]:
        ordered = np.array(sorted(columns), int)
        runs = np.split(ordered, np.flatnonzero(np.diff(ordered) > 1) + 1)
        return [":".join(map(self.refer, dict.fromkeys(run[[0, -1]].tolist()))) for run in runs if len(run)]


def first_cell(line: Cells, count: int = 1) -> str:
    """That is not empty; or the first few, joined by tabs."""
    return "\t".join(line[~line.has(EMPTY)][:count].strings())


def kept_apart(names: list[str], what: str) -> list[str]:
    """Distinct names, in which a second 'a' is 'a (2)'."""
    distinct, taken, seen = list(names), set(names), Counter[str]()
    for position, name in enumerate(names):
        seen[name] += 1
        if seen[name] > 1:
            while f"{name} ({seen[name]})" in taken:
                seen[name] += 1
            distinct[position] = f"{name} ({seen[name]})"
    if repeated := [name for name, count in seen.items() if count > 1]:
        warn(f"Kept apart the {what} that share a name, by adding (2), (3)...: {listed(repeated)}.")
    return distinct


def _is_marked(line: Cells, mark: str) -> bool:
    return mark == first_cell(line) or mark == first_cell(line, _MARKING_CELLS)


def _skipped(cells: Cells, recipe: Recipe) -> dict[int, str]:
    """In a file with more or fewer samples, a line has moved, and is found by its first cell."""
    reasons = {}
    for line, first, reason in recipe.skip:
        if 1 <= line <= len(cells) and (not first or _is_marked(cells[line - 1], first)):
            reasons[line - 1] = reason
            continue
        worded = [part for part in first.split("\t") if re.search(r"[^\W\d]", part)]
        holding = np.all([cells.among([part]).any(axis=1) for part in worded], axis=0) if worded else np.empty(0)
        moved = [row for row in np.flatnonzero(holding).tolist() if _is_marked(cells[row], first)]
        reasons |= dict.fromkeys(moved, reason)
        if not moved:
            warn(f"The recipe skips {first!r} ({reason}), which this table lacks: check its last samples.")
    return reasons


def _names(cells: Cells, recipe: Recipe) -> list[str]:
    def line(number: int) -> list[str]:
        return [" ".join(name.split()) for name in cells[number - 1].strings()]

    if not recipe.header:
        return [f"V{number + 1}" for number in range(cells.values.shape[1])]
    names = [" ".join(filter(None, parts)) for parts in zip(*map(line, recipe.header), strict=True)]
    for number in recipe.spare_headers:
        names = [name or spare for name, spare in zip(names, line(number), strict=True)]
    listings, layers = Counter(names), line(recipe.layer) if recipe.layer else [""] * len(names)
    return [name + f" ({at})" * bool(at and listings[name] > 1) for name, at in zip(names, layers, strict=True)]
