"""What a map predicts for a row: a mean of its nearest units' values v, by Franke and Nielson's (1980) weights.

    prediction = sum(s v)        where s is in proportion to ((R - d) / d)^2, and adds up to 1

d is the distance to a unit, and R that to the nearest unit without a vote. So a row between units gets a value between
theirs, which changes smoothly as the row moves.
"""

import numpy as np
from scipy.sparse import csr_array, eye_array
from scipy.sparse.csgraph import laplacian
from scipy.sparse.linalg import splu

from somlab.compute.compiler import Array
from somlab.compute.threads import for_each, spans
from somlab.core.rows import Rows
from somlab.core.sampling import fixed_sample

_MOST_VOTERS = 16
_ROWS_PER_UNIT = 200  # are ample to refit the values
_RIDGE = 0.5  # a unit's trained value counts as half a row that lies on it, where all rows have a target


def vote_shares(rows: Rows, codebook: Array) -> csr_array:
    """(rows, units): s. What it holds for a flagged row means nothing."""
    ranked = min(_MOST_VOTERS, len(codebook) // 2) + 1
    units, shares = np.empty((rows.n_rows, ranked), np.intp), np.empty((rows.n_rows, ranked))

    def share_out(span: slice) -> None:
        distances = rows.metric.pairwise(rows.take(np.arange(span.start, span.stop)), codebook)
        units[span] = distances.argpartition(ranked - 1, axis=1)[:, :ranked]
        near = np.take_along_axis(distances, units[span], axis=1)
        near = np.maximum(near / (near[:, -1:] + 1e-300), 1e-50)  # d / R
        say = (1 / near - 1) ** 2 + 1e-100  # equal where all tie
        shares[span] = say / say.sum(axis=1, keepdims=True)

    for_each(share_out, spans(rows.n_rows, 64 + 200_000 // len(codebook)), rows.threads)
    return csr_array((shares.ravel(), units.ravel(), np.arange(rows.n_rows + 1) * ranked), (rows.n_rows, len(codebook)))


def refitted(rows: Rows, codebook: Array, values: Array, targets: Array) -> Array:
    """The units' `values`, (units, columns), moved so that the vote fits `targets`, (rows, columns) with NaN for none.

    In training a row's target helps to choose its unit, which it cannot for a new row, and neighbours blur each other.
    Ridge regression corrects both, as in the output layer of a radial basis network (Moody and Darken 1989).
    A row with no target asks its voters to agree, as in manifold regularization (Belkin, Niyogi and Sindhwani 2006).
    """
    placed = np.delete(np.arange(rows.n_rows), rows.flagged()[0])
    values, columns_by_gaps = values.copy(), dict[bytes, list[int]]()
    for column, gaps in enumerate(np.isnan(targets)[placed].T):
        columns_by_gaps.setdefault(np.packbits(gaps).tobytes(), []).append(column)
    for columns in columns_by_gaps.values():
        gaps = np.isnan(targets[placed, columns[0]])
        labelled, unlabelled = (
            fixed_sample(own, _ROWS_PER_UNIT * len(codebook)) for own in (placed[~gaps], placed[gaps])
        )
        shares, others = (vote_shares(rows.subset(own), codebook) for own in (labelled, unlabelled))
        disagreement = laplacian(others.T @ others) * (gaps.mean() * len(labelled) / max(len(unlabelled), 1))
        ridge = _RIDGE * max(1 - gaps.mean(), 1e-6) * eye_array(len(codebook))
        normal = splu((shares.T @ shares + disagreement + ridge).tocsc())
        values[:, columns] = normal.solve(shares.T @ targets[labelled[:, None], columns] + ridge @ values[:, columns])
    return values
