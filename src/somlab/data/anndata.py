"""AnnData: `X` is the table, `var_names` are its columns, and `obs` holds its rows' labels."""

import sys
from typing import Any

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, hstack, issparse

from somlab.compute.compiler import Array
from somlab.data.dataset import Dataset, Request
from somlab.data.frames import FrameDataset, chosen_columns
from somlab.data.sparse import SparseDataset
from somlab.errors import SomlabError

_MOST_SPARSE_VALUES = 20_000_000  # in full; a sparse X with more stays sparse


class _AnnDataset(FrameDataset):
    def filled(self, values: Array) -> Any:
        result = self.native.to_memory(copy=True)
        result.X = FrameDataset(self.frame, self.frame, self.table).filled(values).to_numpy()
        return result


def read_anndata(X: Any, request: Request) -> Dataset | None:
    library = sys.modules.get("anndata")  # whoever has an AnnData has imported it
    if library is None or not isinstance(X, library.AnnData):
        return None
    if X.X is None or 0 in X.shape:
        raise SomlabError("The AnnData has no values in X: pass a layer, as adata.to_df(layer).")
    held = X.to_memory() if X.isbacked else X
    if issparse(held.X) and np.prod(X.shape, dtype=float) > _MOST_SPARSE_VALUES:
        return _left_sparse(held, request)
    frame = held.to_df()
    data = _AnnDataset(X, frame, chosen_columns(frame, request))
    data.labels = X.obs
    return data


def _left_sparse(adata: Any, request: Request) -> Dataset:
    """The columns are chosen on one row that numbers them from 1, where a column that is filled in gets 0."""
    numbers = chosen_columns(pd.DataFrame([np.arange(1, adata.n_vars + 1)], columns=adata.var_names), request)
    places, matrix = numbers.to_numpy()[0], adata.X
    if not np.array_equal(places, np.arange(1, adata.n_vars + 1)):
        matrix = hstack([csr_array((adata.n_obs, 1), dtype=matrix.dtype), matrix], "csr")[:, places]
    data = SparseDataset(matrix, list(numbers.columns), adata.obs_names)
    data.labels = adata.obs
    return data
