"""Tables whose rows are made a part at a time, so that the whole is never copied: a data frame, or a sample."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import Any

import numpy as np

from somlab.compute.compiler import Array, frozen, kernel
from somlab.compute.threads import for_each, spans
from somlab.compute.vectors import SQUARE, copy_square, prefetch_at, value_at

_VALUES_AT_ONCE = 1_000_000
_CACHE_LINE = 64
_BAND = 16  # rows that are filled together, so that they stay in the first-level cache


class RowView(ABC):
    """A slice or an array of row numbers gives those rows in C order, and `np.asarray` gives all of them."""

    ndim, device = 2, "cpu"

    def __init__(self, shape: tuple[int, int], dtype: Any, threads: int) -> None:
        self.shape, self.dtype, self.threads = shape, np.dtype(dtype), threads
        self._whole: Array | None = None

    @abstractmethod
    def read(self, rows: slice | Array, out: Array) -> Array:
        """Fill `out`, which is C-ordered and of this type, with these rows."""

    def __len__(self) -> int:
        return self.shape[0]

    def __getitem__(self, rows: slice | Array) -> Array:
        count = len(range(len(self))[rows]) if isinstance(rows, slice) else len(rows)
        return frozen(self.read(rows, np.empty((count, self.shape[1]), self.dtype)))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        if self._whole is None:
            whole, parts = np.empty(self.shape, self.dtype), spans(len(self), _BAND + _VALUES_AT_ONCE // self.shape[1])
            for_each(lambda part: self.read(part, whole[part]), parts, self.threads)
            self._whole = whole
        return np.array(self._whole, dtype, copy=copy)


class Chosen(RowView):
    """Some rows of an array or of another view."""

    def __init__(self, table: Array | RowView, indices: Array, threads: int = 1) -> None:
        super().__init__((len(indices), table.shape[1]), table.dtype, threads)
        self._table, self._indices = table, indices

    def read(self, rows: slice | Array, out: Array) -> Array:
        if isinstance(self._table, RowView):
            return self._table.read(self._indices[rows], out)
        return self._table.take(self._indices[rows], 0, out, "wrap")  # by default NumPy fills a buffer and copies that


class ColumnMajor(RowView):
    """`dtype` is float32 or float64. A column that is contiguous and of that type is read where it lies."""

    def __init__(self, columns: Iterable[Array], dtype: Any, threads: int = 1) -> None:
        self.columns = [frozen(np.require(column, dtype, ("C", "A", "E"))) for column in columns]
        self._addresses = np.array([column.ctypes.data for column in self.columns], np.uintp)
        [(n_rows,)] = {column.shape for column in self.columns}  # the kernels do not check bounds
        super().__init__((n_rows, len(self.columns)), dtype, threads)

    def __reduce__(self) -> Any:
        return ColumnMajor, (self.columns, self.dtype, self.threads)  # a copy has other addresses

    def read(self, rows: slice | Array, out: Array) -> Array:
        if isinstance(rows, slice):
            start, stop, step = rows.indices(len(self))
            if step == 1 and min(out.shape) >= SQUARE:
                _transpose(self._addresses, start, out)
                return out
            rows = np.arange(start, stop, step)
        if len(rows) and not 0 <= rows.min() <= rows.max() < len(self):
            raise IndexError(f"The table has rows 0 to {len(self) - 1}.")
        _gather(self._addresses, frozen(np.ascontiguousarray(rows, np.intp)), out)
        return out


@kernel
def _transpose(addresses: Array, first: int, out: Array) -> None:
    """out[r, k] = column k's value at first + r. out: (rows, columns), with at least SQUARE of each."""
    n_rows, n_columns = out.shape
    for band in range(0, n_rows, _BAND):
        for k in range(n_columns):  # more streams than a processor follows by itself
            for row in range(0, _BAND, _CACHE_LINE // out.itemsize):
                prefetch_at(addresses, k, first + band + row + 4 * _BAND, out)
        for left in range(0, n_columns, SQUARE):
            k = min(left, n_columns - SQUARE)  # the last squares overlap those before them
            for top in range(band, min(band + _BAND, n_rows), SQUARE):
                row = min(top, n_rows - SQUARE)
                copy_square(addresses, k, first + row, out, row * n_columns + k, n_columns)


@kernel
def _gather(addresses: Array, rows: Array, out: Array) -> None:
    """out[r, k] = column k's value at rows[r]. out: (rows, columns)."""
    last = np.uint64(len(rows) - 1)
    for band in range(0, len(rows), _BAND):
        for k in range(out.shape[1]):
            for row in range(np.uint64(band), np.uint64(min(band + _BAND, len(rows)))):
                prefetch_at(addresses, k, rows[min(row + np.uint64(_BAND), last)], out)
                out[row, k] = value_at(addresses, k, rows[row], out)
