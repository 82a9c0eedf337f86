"""How well a picture keeps each sample's nearest neighbours (Venna and Kaski 2001)."""

from functools import cached_property

import numpy as np

from somlab.compute.compiler import Array

NEIGHBOURS = 5


class Neighbours:
    """Each sample's ranking of the others, from (rows, rows) distances. Ties count as if they were broken at random."""

    def __init__(self, distances: Array) -> None:
        self.count = count = len(distances)
        self.nearest = min(NEIGHBOURS, (count - 1) // 2)
        others = distances[~np.eye(count, dtype=bool)].reshape(count, count - 1)
        self._distances = (others / (others.max(initial=0) or 1)).round(12)  # rounding must not split a tie

    @cached_property
    def _sorted(self) -> Array:
        return np.sort(self._distances, axis=1)

    @cached_property
    def _nearest(self) -> tuple[Array, Array, Array]:
        """Each sample, each of its nearest, and a weight of 1; those that tie for the last places share them."""
        limit = self._sorted[:, self.nearest - 1]
        samples, others = np.nonzero(self._distances <= limit[:, None])
        tied = self._distances[samples, others] == limit[samples]
        shares = (self.nearest - np.bincount(samples, ~tied)) / np.bincount(samples, tied)
        return samples, others, np.where(tied, shares[samples], 1)

    def _excess(self, samples: Array, others: Array) -> Array:
        """How many ranks each other lies beyond its sample's nearest; for a tie, the mean over its ranks."""
        each = np.split(self._distances[samples, others], np.flatnonzero(np.diff(samples)) + 1)
        below, through = (
            np.concatenate([row.searchsorted(own, side) for row, own in zip(self._sorted, each, strict=True)])
            for side in ("left", "right")
        )
        totals = np.cumsum(np.maximum(0, np.arange(self.count) - self.nearest))  # over the ranks up to each
        return np.asarray((totals[through] - totals[below]) / (through - below))

    def confirm(self, other: "Neighbours") -> float:
        """1 when each sample's nearest in `other` are also its nearest here, and about 0.5 by chance.

        `data.confirm(picture)` is the picture's trustworthiness, and `picture.confirm(data)` its continuity.
        """
        if self.nearest < 1:
            return np.nan
        worst = self.count * self.nearest * (2 * self.count - 3 * self.nearest - 1) / 2
        samples, others, weights = other._nearest
        return float(1 - weights @ self._excess(samples, others) / worst)
