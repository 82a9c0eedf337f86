"""Distances that a user has worked out, for `metric="precomputed"`."""

import numpy as np

from somlab.compute.compiler import Array
from somlab.compute.threads import spans
from somlab.core.metrics import LARGEST_VALUE
from somlab.core.scaler import ROUNDING
from somlab.data.dataset import Dataset
from somlab.errors import SomlabError

_LARGEST_DISTANCE = LARGEST_VALUE**0.5  # the relational map holds their squares


def distance_matrix(data: Dataset) -> Array:
    """The values, once they are seen to be the distances between some rows, to within rounding."""
    matrix, size = distances_to_rows(data), len(data)
    if matrix.shape != (size, size):
        raise SomlabError(f"A precomputed matrix must be square, not {matrix.shape}: scipy's squareform makes one.")
    names = None if data.columns is None else [str(name) for name in data.index]
    if names is not None and names != data.columns and sorted(names) == sorted(data.columns or ()):
        raise SomlabError("The matrix has its rows and columns in different orders: reorder one to match the other.")
    slack = ROUNDING * matrix.max()
    for span in spans(size, 1 + 1_000_000 // size):
        part = matrix[span].astype(np.float64)
        _refuse_first(data, span, np.abs(part - matrix[:, span].T) > slack, "differs from its mirror image")
        _refuse_first(data, span, (part > slack) & np.eye(len(part), size, span.start, bool), "is not zero")
    return matrix


def distances_to_rows(data: Dataset) -> Array:
    """The values, once they are seen to be distances."""
    matrix = data.to_numpy()
    if not (matrix.min() >= 0 and float(matrix.max()) <= _LARGEST_DISTANCE):
        whole = slice(0, len(matrix))
        _refuse_first(data, whole, ~np.isfinite(matrix), "is NaN or infinite")
        _refuse_first(data, whole, matrix > np.float64(_LARGEST_DISTANCE), f"is beyond {_LARGEST_DISTANCE:g}")
        _refuse_first(
            data, whole, matrix < -ROUNDING * matrix.max(), "is negative. Negative values in data cannot be right"
        )
    return matrix


def _refuse_first(data: Dataset, span: slice, faults: Array, fault: str) -> None:
    if faults.any():
        row, column = divmod(int(faults.argmax()), faults.shape[1])
        raise SomlabError(
            f"{data.cell_name(span.start + row, column)} {fault}: "
            "a precomputed matrix holds distances, symmetric and with zeros on its diagonal."
        )
