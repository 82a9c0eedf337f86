"""What a map predicts for a row: the units' values v, weighted by inverse distance (Shepard 1968).

    prediction = sum(v / d^12) / sum(1 / d^12)

A unit a tenth further than the best has a third of its say, so a row between units gets a value between theirs.
"""

import numpy as np

from somlab.compute.compiler import Array
from somlab.compute.threads import for_each, serial_blas, spans
from somlab.core.rows import Rows


def vote(rows: Rows, codebook: Array, values: Array) -> Array:
    """(rows, columns) from the units' `values`, (units, columns). What it holds for a flagged row means nothing."""
    result = np.empty((rows.n_rows, values.shape[1]))

    def vote_in(span: slice) -> None:
        distances = rows.metric.pairwise(rows.take(np.arange(span.start, span.stop)), codebook) + 1e-300
        with np.errstate(invalid="ignore"):
            say = np.square(np.square(distances.min(axis=1, keepdims=True) / distances))
            say *= say * say
            result[span] = say @ values / say.sum(axis=1, keepdims=True)

    with serial_blas():
        for_each(vote_in, spans(rows.n_rows, 64 + 100_000 // len(codebook)), rows.threads)
    return result
