"""Joining the pieces of a large file as they come, so that its numbers are held only once."""

from typing import Any

import numpy as np
import pyarrow as pa

from somlab.tables.sheet import Column

_SPARE = 1.1  # room that is never written to takes no memory


class Gatherer:
    def __init__(self, names: list[str]) -> None:
        self.count = 0
        self._names = names
        self._values = [np.empty(0) for _ in names]
        # For each column, the pieces that hold more than numbers, by their first row.
        self._marked: list[dict[int, Column]] = [{} for _ in names]

    def add(self, piece: list[Column], share_read: float) -> None:
        """`share_read` of the file, this piece included, tells how many rows to make room for."""
        start, self.count = self.count, self.count + len(piece[0].values)
        for position, column in enumerate(piece):
            if self.count > len(self._values[position]):
                earlier, self._values[position] = (
                    self._values[position],
                    np.empty(int(self.count / share_read * _SPARE)),
                )
                self._values[position][:start] = earlier[:start]
            values = self._values[position][start : self.count]
            values[:] = column.values
            if column.typed is not None or column.blank.any():
                column.values = values[:0]
                self._marked[position][start] = column

    def columns(self) -> list[Column]:
        whole = zip(self._names, self._values, self._marked, strict=True)
        return [_with_marks(Column.of_numbers(name, values[: self.count]), marked) for name, values, marked in whole]


def _with_marks(column: Column, pieces: dict[int, Column]) -> Column:
    if not pieces:
        return column
    column.blank, column.unread = np.zeros((2, len(column.values)), bool)
    for start, piece in pieces.items():
        rows = slice(start, start + len(piece.blank))
        column.blank[rows], column.unread[rows] = piece.blank, piece.unread
    typed = {start: piece.typed for start, piece in pieces.items() if piece.typed is not None}
    if column.unread.any() or sum(map(len, typed.values())) == len(column.values):
        column.typed = _text(column, typed)
    return column


def _text(column: Column, typed: dict[int, Any]) -> Any:
    """The cells as typed where a piece kept them, and written out from the numbers in between."""
    parts, done = [], 0
    for start, text in [*typed.items(), (len(column.values), pa.array([], pa.string()))]:
        parts += [column.take(np.arange(done, start)).text, text]
        done = start + len(text)
    return pa.chunked_array([part for part in parts if len(part)], pa.string())
