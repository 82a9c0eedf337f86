"""Kohonen's batch rule (Kohonen 2013), on any back end. Each unit u becomes a weighted mean of the rows x:

    w[u] = sum(h(u, best unit of x) * x) / sum(h(u, best unit of x))

where h is the neighbourhood. Rows with the same best unit share their h, so they are added up first.
"""

from functools import partial

from somlab.core.grid import Grid
from somlab.core.rows import DeviceArray, Rows, namespace
from somlab.core.smoothing import smooth
from somlab.errors import SomlabError

LONGEST_SIDE = 50_000  # smoothing takes time with the square of a side
_OUT_OF_REACH = 1e-80  # of the total weight: a unit whose sum of h is less stays where it is


def batch_epoch(
    rows: Rows, codebook: DeviceArray, grid: Grid, neighborhood: str, radius: float, rate: float | None = None
) -> DeviceArray:
    """The next codebook, (units, features). With a `rate`, units go only as far as online steps would take them."""
    if radius > 0 and max(grid.shape) > LONGEST_SIDE:
        raise SomlabError(
            f"Batch epochs take a map of up to {LONGEST_SIDE:,} units a side, not {max(grid.shape):,}: "
            "use algorithm='online' for so long a chain."
        )
    return rows.updated(codebook, partial(_weighted_means, grid, neighborhood, radius, rate))


def _weighted_means(
    grid: Grid, neighborhood: str, radius: float, rate: float | None, codebook: DeviceArray, sums: DeviceArray
) -> DeviceArray:
    """`sums` has, for each unit, the sum of the rows that it wins, and then their weight."""
    xp, n_features = namespace(codebook), codebook.shape[1]
    smoothed = smooth(grid, neighborhood, radius, sums)
    sum_of_h_x, sum_of_h = smoothed[:, :n_features], smoothed[:, n_features:]
    reached = sum_of_h > _OUT_OF_REACH * sums[:, n_features:].sum(0)
    means = sum_of_h_x / xp.where(reached, sum_of_h, 1.0)
    if rate is not None:
        means = means + (codebook - means) * xp.exp(-rate * sum_of_h)
    means = xp.where(reached, means, codebook)
    # The mean of equal values is that value: rounding must not put a pattern into a constant feature.
    first = codebook[0]
    strayed = xp.maximum(xp.amax(means, 0) - first, first - xp.amin(means, 0))
    constant = (codebook == first).all(0) & (strayed <= 1e-12 * abs(first))
    return xp.where(constant, first, means)
