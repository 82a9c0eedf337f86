"""How well a codebook fits rows, and how it lies on its grid."""

import numpy as np

from somlab.compute.compiler import Array, kernel
from somlab.core.blocks import to_blocks
from somlab.core.grid import Grid
from somlab.core.metrics import Metric
from somlab.core.rows import Match


def _mean_over_placed(match: Match, values: Array, weights: Array | None) -> float:
    placed = match.unit >= 0
    if not placed.all():
        values, weights = values[placed], None if weights is None else weights[placed]
    return float(np.average(values, weights=weights))


def quantization_error(match: Match, weights: Array | None = None) -> float:
    return _mean_over_placed(match, match.distance, weights)


def topographic_error(grid: Grid, match: Match, weights: Array | None = None) -> float:
    return _mean_over_placed(match, (match.second >= 0) & ~grid.touching(match.unit, match.second), weights)


def edge_lengths(grid: Grid, metric: Metric, codebook: Array) -> Array:
    """The distance between the two units of each of `grid.edges`."""
    return metric.paired(codebook[grid.edges[:, 0]], to_blocks(codebook), grid.edges[:, 1])


def umatrix(grid: Grid, metric: Metric, codebook: Array) -> Array:
    ends = grid.edges.ravel()
    totals = np.bincount(ends, edge_lengths(grid, metric, codebook).repeat(2), grid.n_units)
    return np.asarray(totals / np.maximum(np.bincount(ends, minlength=grid.n_units), 1)).reshape(grid.shape)


def remoteness(distances: Array, hits: Array, share: float, spread: float) -> Array:
    """The geometric mean of each row's distances to the nearest units that hold `share` of the hits.

    A unit's rows lie about `spread` from it, which also keeps the logarithm finite for a row that sits on a unit.
    """
    logarithms = np.empty(len(distances))
    _mean_logarithms(distances, distances.argsort(axis=1), hits / hits.sum() / share, spread, logarithms)
    return np.asarray(np.exp(logarithms))


@kernel
def _mean_logarithms(distances: Array, order: Array, masses: Array, spread: float, result: Array) -> None:
    """sum(mass * log(hypot(d, spread))) over the nearest units, up to a mass of 1 in all.

    distances, order: (rows, units); masses: (units,).
    """
    for row in range(len(distances)):
        left, total = 1.0, 0.0
        for unit in order[row]:
            taken = min(masses[unit], left)
            total += taken * np.log(np.hypot(distances[row, unit], spread))
            left -= taken
            if left <= 0:
                break
        result[row] = total
