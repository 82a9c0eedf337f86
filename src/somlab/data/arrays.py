"""Arrays, lists of rows and PyTorch tensors."""

from collections.abc import Callable
from os import PathLike
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.utils import check_array

from somlab.compute.compiler import Array
from somlab.compute.threads import for_each, spans
from somlab.core.rows import is_tensor, to_host
from somlab.data.dataset import Dataset, Request
from somlab.data.sparse import SparseDataset
from somlab.errors import SomlabError

_VALUES_AT_ONCE = 1_000_000


class _ArrayDataset(Dataset):
    def _converted(self) -> Array:
        table = self.table
        if type(table) is np.ndarray and table.dtype in (np.float32, np.float64):
            return row_major(table.__getitem__, table.shape, self.threads)
        return as_numbers(table)

    def take(self, rows: Array) -> Dataset:
        return _ArrayDataset((self.table if isinstance(self.table, np.ndarray) else self.values)[rows])


def read_array(X: Any, request: Request) -> Dataset:
    if isinstance(X, str | PathLike):
        raise SomlabError(f"X must be a table, not a file's name: pass somlab.read_table({str(X)!r}).")
    if issparse(X):
        return SparseDataset(X)
    sides = [isinstance(side, int) and side > 0 for side in getattr(X, "shape", None) or ()]
    return _ArrayDataset(X) if sides == [True, True] else Dataset(as_numbers(X))


def read_tensor(X: Any, request: Request) -> Dataset | None:
    """A table on a GPU stays there."""
    if not is_tensor(X):
        return None
    if not X.is_cuda or X.ndim != 2 or not X.numel() or X.is_complex():
        return read_array(to_host(X), request)
    exact = X.is_floating_point() and X.element_size() >= 4
    data = Dataset((X if exact else X.float() if X.element_size() < 4 else X.double()).detach())
    data.on_device = True
    return data


def as_numbers(table: Any) -> Array:
    """C-ordered float32 or float64, copied only if it is not that already."""
    if type(table) is np.ndarray and table.dtype in (np.float32, np.float64) and table.ndim == 2 and table.size:
        return np.ascontiguousarray(table)  # scikit-learn's checks would take longer than placing a few rows
    if isinstance(table, np.ma.MaskedArray):
        table = np.ma.filled(table.astype(np.float64), np.nan)
    try:
        values: Array = check_array(
            table, dtype=(np.float64, np.float32), order="C", ensure_all_finite=False, input_name="X"
        )
    except ValueError as error:
        cause = str(error).partition("\n")[0].rstrip(" :.")
        raise SomlabError(f"Reshape your data into a table of numbers with a row for each sample ({cause}).") from None
    return values


def row_major(rows_in: Callable[[slice], Array], shape: tuple[int, ...], threads: int) -> Array:
    """All of a table's rows in C order. One that is held by columns is copied part by part, on all threads."""
    parts = spans(shape[0], max(_VALUES_AT_ONCE // max(shape[1], 1), 2048))
    if len(parts) <= 1 or (first := rows_in(slice(0, 2))).flags.c_contiguous:
        return as_numbers(rows_in(slice(None)))
    result = np.empty(shape, first.dtype)
    for_each(lambda part: np.copyto(result[part], rows_in(part)), parts, threads)
    return result
