"""Distances between samples in the map's own metric, and the principal coordinates that picture them."""

import numpy as np

from somlab.compute.compiler import Array
from somlab.core.metrics import Metric
from somlab.core.ordination import classical_scaling


def filled(rows: Array) -> Array:
    """The rows, with each gap set to its column's mean."""
    seen = ~np.isnan(rows)
    if seen.all():
        return rows
    means = np.nansum(rows, axis=0, dtype=np.float64) / np.maximum(seen.sum(axis=0), 1)
    return np.where(seen, rows, means)


def between_samples(metric: Metric, rows: Array) -> Array:
    """(rows, rows) distances. A pair with no variable in common is as far apart as the average pair."""
    distances = metric.between(rows, rows) if np.isnan(rows).any() else metric.pairwise(rows, rows)
    if (unknown := np.isnan(distances)).any():
        np.fill_diagonal(unknown, True)
        distances[unknown] = distances[~unknown].mean() if not unknown.all() else 0
    np.fill_diagonal(distances, 0)
    return np.asarray((distances + distances.T) / 2)


def principal_coordinates(distances: Array) -> tuple[Array, Array]:
    """Coordinates on two or more axes, and each axis's share of the variance. On Euclidean distances this is PCA."""
    points, values = classical_scaling(distances**2, len(distances))
    values = values[values > 1e-9 * max(values[0], 0)]
    lacking = (0, max(0, 2 - len(values)))
    return np.pad(points[:, : len(values)], ((0, 0), lacking)), np.pad(values / (values.sum() or 1), lacking)
