"""A table held by columns, as data frames and Parquet hold it, read as rows a part at a time."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from somlab.compute.compiler import Array, frozen, kernel
from somlab.compute.threads import for_each, spans
from somlab.compute.vectors import SQUARE, copy_square, prefetch_at, value_at

_VALUES_AT_ONCE = 1_000_000
_BAND = 16  # rows that are filled together, so that they stay in the first-level cache


class ColumnMajor:
    """A slice or an array of row numbers gives those rows in C order, and `np.asarray` gives all of them.

    `dtype` is float32 or float64. A column that is contiguous and of that type is read where it lies.
    """

    ndim, device = 2, "cpu"

    def __init__(self, columns: Iterable[Array], dtype: Any, threads: int = 1) -> None:
        self.columns = [frozen(np.require(column, dtype, ("C", "A", "E"))) for column in columns]
        self._addresses = np.array([column.ctypes.data for column in self.columns], np.uintp)
        [(n_rows,)] = {column.shape for column in self.columns}  # the kernels do not check bounds
        self.shape, self.dtype, self._threads = (n_rows, len(self.columns)), np.dtype(dtype), threads
        self._whole: Array | None = None

    def __len__(self) -> int:
        return len(self.columns[0])

    def __reduce__(self) -> Any:
        return ColumnMajor, (self.columns, self.dtype, self._threads)  # a copy has other addresses

    def __getitem__(self, rows: slice | Array) -> Array:
        count = len(range(len(self))[rows]) if isinstance(rows, slice) else len(rows)
        return frozen(self.read(rows, np.empty((count, self.shape[1]), self.dtype)))

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Array:
        if self._whole is None:
            whole, parts = np.empty(self.shape, self.dtype), spans(len(self), _BAND + _VALUES_AT_ONCE // self.shape[1])
            for_each(lambda part: self.read(part, whole[part]), parts, self._threads)
            self._whole = whole
        return np.array(self._whole, dtype, copy=copy)

    def read(self, rows: slice | Array, out: Array) -> Array:
        """Fill `out`, which is C-ordered and of this type, with these rows."""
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
            prefetch_at(addresses, k, first + band + 4 * _BAND, out)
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
