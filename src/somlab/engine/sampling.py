"""Drawing rows at random, in proportion to their weights, from those that can have a best unit."""

import numpy as np

from somlab.engine.backend import Rows
from somlab.engine.compiler import Array


class Population:
    """The rows that take part in training. If that is all of them, equally, it holds no array of their length."""

    def __init__(self, rows: Rows) -> None:
        left_out = rows.flagged()[0]
        self.size = rows.n_rows
        self._members: Array | None = None
        self._shares: Array | None = None
        if len(left_out) or rows.row_weights is not None:
            weights = np.ones(rows.n_rows) if rows.row_weights is None else rows.row_weights.copy()
            weights[left_out] = 0
            self._members = np.flatnonzero(weights)
            self.size, weights = len(self._members), weights[self._members]
            if self.size and weights.min() < weights.max():
                self._shares = weights / weights.sum()

    def _rows(self, places: Array) -> Array:
        return places if self._members is None else self._members[places]

    def everyone(self) -> tuple[Array, Array]:
        """Every member, and its share of the weight."""
        shares = np.full(self.size, 1 / self.size) if self._shares is None else self._shares
        return self._rows(np.arange(self.size)), shares

    def spread(self, count: int, rng: np.random.Generator) -> Array:
        """One row from each of `count` equal stretches of the table, so that a sorted table is covered evenly."""
        points = (np.arange(count) + rng.random(count)) / count
        places = points * self.size if self._shares is None else np.searchsorted(np.cumsum(self._shares), points)
        return self._rows(np.minimum(places.astype(np.intp), self.size - 1))

    def distinct(self, count: int, rng: np.random.Generator) -> Array:
        """Different rows, in random order; with replacement only if there are too few."""
        return self._rows(rng.choice(self.size, count, replace=count > self.size, p=self._shares))

    def passes(self, count: int, rng: np.random.Generator) -> Array:
        """`count` shuffled passes, end to end. Unweighted, each pass holds every row once."""
        if self._shares is None:
            table = np.tile(self._rows(np.arange(self.size)), (count, 1))
        else:
            # Each stretch's draws come in the table's order: shuffled, or the late passes would favour its last rows.
            table = rng.permuted(self.spread(count * self.size, rng).reshape(self.size, count), axis=1).T
        return rng.permuted(table, axis=1).ravel()
