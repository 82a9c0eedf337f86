"""SciPy's sparse matrices, which are never made dense."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.sparse import issparse

from somlab.backends.cpu.sparse import SparseRows
from somlab.compute.compiler import Array
from somlab.core.metrics import Metric
from somlab.core.rows import Rows, canonical
from somlab.data.dataset import BackEnd, Dataset
from somlab.errors import SomlabError

ONLY_A_PLAIN_SOM = "X is a sparse matrix, which only a plain SOM on the CPU can train on or match: pass X.toarray()."


class SparseDataset(Dataset):
    """`table` is a CSR array. It has no `values`, so whatever needs those refuses it."""

    sparse = True

    def __init__(self, matrix: Any, columns: list[str] | None = None, index: Any = None, scaled: bool = False) -> None:
        if matrix.ndim != 2 or 0 in matrix.shape or matrix.dtype.kind not in "biuf":
            raise SomlabError(
                f"A sparse X must be a table of real numbers, not {matrix.dtype} of shape {matrix.shape}: "
                "reshape your data, with a row for each sample."
            )
        super().__init__(canonical(matrix), columns, index)
        for at in [] if scaled else np.flatnonzero(np.isnan(self.table.data))[:1]:
            cell = self.cell_name(np.searchsorted(self.table.indptr, at, "right") - 1, self.table.indices[at])
            raise SomlabError(f"{cell} is NaN, but sparse rows can have no gaps: replace it, or pass X.toarray().")

    def _converted(self) -> Array:
        raise SomlabError(ONLY_A_PLAIN_SOM)

    def take(self, rows: Array) -> Dataset:
        return SparseDataset(self.table[rows], self.columns, None if self.index is None else self.index[rows])

    def held(self, most_rows: int) -> Any:
        return self.table

    def mapped(self, function: Callable[..., Any], threads: int, keeps_width: bool) -> Dataset:
        values = function(self.table, threads)
        names = self.columns if values.shape[1] == self.n_features else None, self.index
        data = SparseDataset(values, *names, scaled=True) if issparse(values) else Dataset(values, *names)
        data.weights = self.weights
        return data

    def _on(self, back_end: BackEnd, metric: Metric, threads: int) -> Rows:
        return SparseRows(self.table, metric, self.weights, threads)
