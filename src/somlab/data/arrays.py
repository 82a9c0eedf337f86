"""Arrays, lists of rows and PyTorch tensors."""

from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.utils import check_array

from somlab.compute.compiler import Array
from somlab.core.row_views import ColumnMajor
from somlab.core.rows import is_tensor, to_host
from somlab.data.dataset import Dataset, Request
from somlab.data.sparse import SparseDataset
from somlab.errors import SomlabError
from somlab.tables.formats.opening import opening_call


class _ArrayDataset(Dataset):
    def _converted(self) -> Array | ColumnMajor:
        return numbers_in_place(self.table, self.threads)

    def take(self, rows: Array) -> Dataset:
        return _ArrayDataset((self.table if isinstance(self.table, np.ndarray) else self.values)[rows])


def read_array(X: Any, request: Request) -> Dataset:
    if isinstance(X, str | PathLike):
        raise SomlabError(f"X must be a table, not a file's name: pass {opening_call(Path(X))}.")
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


def numbers_in_place(table: Any, threads: int) -> Array | ColumnMajor:
    """As `as_numbers`, but a large array in Fortran's order is not copied either."""
    by_columns = type(table) is np.ndarray and table.strides[0] == table.itemsize < table.strides[1]
    if by_columns and table.dtype in (np.float32, np.float64) and worth_reading_in_place(table.shape):
        return ColumnMajor(table.T, table.dtype, threads)
    return as_numbers(table)


def worth_reading_in_place(shape: tuple[int, ...]) -> bool:
    """Whether a table that is held by columns has enough in each, and in all, to be read without a copy."""
    return shape[0] >= 2048 and shape[0] * shape[1] >= 1_000_000
