"""Distances between samples in the map's own metric, and the principal coordinates that picture them."""

import numpy as np

from somlab.engine.compiler import Array
from somlab.engine.metrics import Metric


def some_of(indices: Array, most: int, rng: np.random.Generator) -> Array:
    """All of `indices`, or `most` of them drawn at random, in their order."""
    return indices if len(indices) <= most else np.sort(rng.choice(indices, most, replace=False))


def filled(rows: Array) -> Array:
    """The rows, with each gap set to its column's mean."""
    seen = ~np.isnan(rows)
    if seen.all():
        return rows
    means = np.nansum(rows, axis=0, dtype=np.float64) / np.maximum(seen.sum(axis=0), 1)
    return np.where(seen, rows, means)


def between_samples(metric: Metric, rows: Array) -> Array:
    """(rows, rows) distances. Where both of a pair have gaps, the mean of the two ways round."""
    distances = metric.pairwise(rows, filled(rows))
    np.fill_diagonal(distances, 0)
    return np.asarray((distances + distances.T) / 2)


def in_fewer_columns(metric: Metric, rows: Array, distances: Array) -> tuple[Metric, Array]:
    """A metric and rows on which a map learns just as it would on those given, and sooner if they are wide.

    Units are mixtures of rows, so under Euclidean distance they never leave the rows' own few dimensions.
    """
    if metric.name != "euclidean" or rows.shape[1] < 2 * len(rows) or np.isnan(rows).any():
        return metric, rows
    coordinates = principal_coordinates(distances)[0]
    return Metric("euclidean", np.ones(coordinates.shape[1])), coordinates


def principal_coordinates(distances: Array) -> tuple[Array, Array]:
    """Coordinates on two or more axes, and each axis's share of the variance. On Euclidean distances this is PCA."""
    squares = -0.5 * distances**2
    values, vectors = np.linalg.eigh(squares - squares.mean(axis=0) - squares.mean(axis=1)[:, None] + squares.mean())
    kept = np.flatnonzero(values > 1e-9 * max(values[-1], 0))[::-1]
    values, vectors = values[kept], vectors[:, kept]
    vectors *= np.sign(vectors[np.abs(vectors).argmax(axis=0), np.arange(len(kept))])  # the same on any LAPACK
    lacking = (0, max(0, 2 - len(kept)))
    return np.pad(vectors * np.sqrt(values), ((0, 0), lacking)), np.pad(values / (values.sum() or 1), lacking)
