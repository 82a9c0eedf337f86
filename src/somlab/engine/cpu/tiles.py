"""A tile is LANES rows in float32, turned so that each row has a lane. All of the screen then works lane by lane.

Its first `features` vectors hold the values, with 0 for a gap; the next `features` hold 1 where a value is present.
"""

import numpy as np

from somlab.engine.compiler import Array, inline
from somlab.engine.metrics import CHEBYSHEV, direction, is_squared
from somlab.engine.vectors import (
    LANES,
    SQUARE,
    Vector,
    filled,
    greater,
    if_less,
    load,
    multiply_add,
    store,
    transpose_square,
)


@inline
def fill_tile(rows: Array, first: int, count: int, centre: Array, scale: Array, tile: Array) -> None:
    n_features = rows.shape[1]
    if count == LANES and n_features >= SQUARE:
        for lane in range(0, LANES, SQUARE):
            for start in range(0, n_features, SQUARE):
                k = min(start, n_features - SQUARE)  # the last square overlaps the one before
                transpose_square(
                    rows, (first + lane) * n_features + k, n_features, centre, scale, k, tile, k * LANES + lane
                )
    else:
        for lane in range(count):
            for k in range(n_features):
                tile[k, lane] = (rows[first + lane, k] - centre[k]) * scale[k]


@inline
def fill_directions(metric: int, rows: Array, first: int, count: int, weights: Array, directions: Array) -> None:
    for lane in range(count):
        sample = rows[first + lane]
        _, origin, mean, factor, _ = direction(metric, sample, weights)
        for k in range(len(sample)):
            directions[lane, k] = (sample[k] - origin - mean) * factor


@inline
def mark_gaps(tile: Array, n_features: int) -> None:
    for k in range(n_features):
        values = load(tile, k * LANES)
        # -1 < |v| fails for NaN alone
        store(tile, (n_features + k) * LANES, if_less(filled(np.float32(-1)), abs(values), 1.0, 0.0))
        store(tile, k * LANES, if_less(filled(np.float32(-1)), abs(values), values, 0.0))


@inline
def row_sizes(metric: int, tile: Array, n_features: int) -> Vector:
    """Each row's distance from the centre, on the scale of the screen's scores."""
    sizes = filled(np.float32(0))
    for k in range(n_features):
        values = load(tile, k * LANES)
        if metric == CHEBYSHEV:
            sizes = greater(sizes, abs(values))
        elif not is_squared(metric):
            sizes = sizes + abs(values)
        else:
            sizes = multiply_add(values, values, sizes)
    return sizes
