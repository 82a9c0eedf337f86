"""A table between its file and its meaning: named columns of cells, and where in the file each cell lies."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from difflib import get_close_matches
from functools import lru_cache
from typing import Any, Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from somlab.errors import SomlabError, listed
from somlab.tables.options import as_list

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]
Row = list[str]  # the cells of a line in the file

PROBE_ROWS = 2000


@lru_cache(maxsize=1)
def _nowhere(count: int) -> Mask:
    """One mask for all the columns that have nothing to mark."""
    mask = np.zeros(count, bool)
    mask.flags.writeable = False
    return mask


@dataclass(eq=False)
class Column:
    name: str
    values: Floats  # NaN wherever a cell is not a number
    blank: Mask
    unread: Mask  # neither a number, nor blank, nor a mark for a missing value
    typed: Any = None  # the cells as an Arrow array of text; None where the file stores numbers
    _summed: tuple[Floats, float] | None = field(default=None, init=False)

    @classmethod
    def of_numbers(cls, name: str, values: Floats, blank: Mask | None = None) -> Self:
        nowhere = _nowhere(len(values))
        return cls(name, values, nowhere if blank is None else blank, nowhere)

    @property
    def text(self) -> Any:
        if self.typed is not None:
            return self.typed
        if np.abs(self.values).max(initial=0) < 2**53 and is_whole(self.values):
            return pc.cast(pa.array(self.values.astype(np.int64)), pa.string())
        written = pc.cast(pa.array(self.values, from_pandas=True), pa.string())
        return pc.if_else(pa.array(self.blank), "", written.fill_null("NA"))

    def total(self) -> float:
        """Finite only if every value is. Summed once, since a large table takes a while."""
        if self._summed is None or self._summed[0] is not self.values:
            with np.errstate(all="ignore"):
                self._summed = self.values, float(self.values.sum())
        return self._summed[1]

    def head(self, count: int) -> Self:
        return self.take(np.arange(min(count, len(self.values))))

    def word(self, row: int) -> str:
        return str(self.take(np.array([row])).text[0].as_py())

    def take(self, rows: Mask | NDArray[np.intp]) -> Self:
        typed = None if self.typed is None else self.typed.take(np.flatnonzero(rows) if rows.dtype == bool else rows)
        return replace(self, values=self.values[rows], blank=self.blank[rows], unread=self.unread[rows], typed=typed)


@dataclass
class Sheet:
    columns: list[Column]
    rows: NDArray[np.int64]  # each row's number in the file
    decimal: str = "."
    row_word: str = "row"  # a transposed sheet's rows were the file's columns
    # What a file format or a reshaping has already settled:
    names: Column | None = None
    set_aside: dict[str, str] = field(default_factory=dict)
    scaling: str | None = None
    from_instrument: bool = False  # holds nothing but data, so its columns need no second look
    from_records: bool = False  # a blank is a pair that a long table does not list

    def keep_rows(self, rows: Mask) -> None:
        """Columns are changed in place, so that they keep any role they have been given."""
        for column in self.columns:
            vars(column).update(vars(column.take(rows)))
        self.rows = self.rows[rows]

    def cell(self, column: Column, row: int) -> str:
        """Where a cell is and what it holds, for a message."""
        return f"{column.name!r} has {column.word(row)[:40]!r} in {self.row_word} {self.rows[row]}"

    def find(self, name: str, flag: str) -> Column:
        """The column with this name (in any case), or else with this number from 1."""
        column = self.lookup(name)
        if column is None:
            names = [column.name for column in self.columns]
            near = get_close_matches(name, names, n=3)
            mend = f"did you mean {listed(near)}?" if near else f"the columns are {listed(names)}."
            raise SomlabError(f"{flag} names {name!r}, which is not a column: {mend}")
        return column

    def lookup(self, name: str) -> Column | None:
        name = name.strip()
        for fold in (str, str.casefold):
            for column in self.columns:
                if fold(column.name) == fold(name):
                    return column
        return self.columns[int(name) - 1] if name.isdecimal() and 1 <= int(name) <= len(self.columns) else None

    def select(self, wanted: str | Sequence[str] | None, flag: str, separator: str = ",") -> list[Column]:
        """The columns that names, numbers and FIRST:LAST ranges stand for."""
        chosen: list[Column] = []
        for item in map(str, as_list(wanted)):
            for part in [item] if self.lookup(item) else item.split(separator):
                if ":" in part and not self.lookup(part):
                    first, last = part.split(":", 1)
                    ends = [self.find(first or "1", flag), self.find(last, flag) if last else self.columns[-1]]
                    start, stop = sorted(map(self.columns.index, ends))
                    chosen += self.columns[start : stop + 1]
                else:
                    chosen.append(self.find(part, flag))
        return list(dict.fromkeys(chosen))


def probe(columns: Sequence[Column]) -> tuple[Floats, Mask]:
    """Values and blanks, rows x columns, of enough rows from all over the table to judge its kind."""
    count = len(columns[0].values)
    rows = slice(None) if count <= PROBE_ROWS else _scattered(count)
    return (
        np.column_stack([column.values[rows] for column in columns]),
        np.column_stack([column.blank[rows] for column in columns]),
    )


@lru_cache(maxsize=1)
def _scattered(count: int) -> NDArray[np.int64]:
    return np.sort(np.random.default_rng(0).choice(count, PROBE_ROWS, replace=False))


def is_whole(values: Floats) -> bool:
    return not (np.floor(values) < values).any()


def kept_apart(names: Iterable[str]) -> tuple[list[str], list[str]]:
    """Distinct names, in which a second 'a' is 'a (2)', and the names that were repeated."""
    distinct = list(names)
    taken = set(distinct)
    seen: dict[str, int] = {}
    for position, name in enumerate(distinct):
        seen[name] = seen.get(name, 0) + 1
        if seen[name] > 1:
            while f"{name} ({seen[name]})" in taken:
                seen[name] += 1
            distinct[position] = f"{name} ({seen[name]})"
    return distinct, [name for name, count in seen.items() if count > 1]
