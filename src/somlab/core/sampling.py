"""Drawing rows at random, in proportion to their weights, from those that can have a best unit."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from somlab.compute.compiler import Array


def some_of(indices: Array, most: int, rng: np.random.Generator) -> Array:
    """All of `indices`, or `most` of them drawn at random, in their order."""
    return indices if len(indices) <= most else np.sort(rng.choice(indices, most, replace=False))


def fixed_sample(indices: Array, most: int) -> Array:
    """Like `some_of`, and the same whatever the seed."""
    return some_of(indices, most, np.random.default_rng(0))


class Population:
    """The rows that take part in training. Unless they are weighted, it holds no array of their length."""

    def __init__(self, n_rows: int, left_out: Array, row_weights: Array | None) -> None:
        self._left_out, self.size = left_out, n_rows - len(left_out)
        self._members: Array | None = None
        self._shares: Array | None = None
        if row_weights is not None:
            weights = row_weights.copy()
            weights[left_out] = 0
            self._members = np.flatnonzero(weights)
            self.size, weights = len(self._members), weights[self._members]
            if self.size and weights.min() < weights.max():
                self._shares = weights / weights.sum()

    def _rows(self, places: Array) -> Array:
        return _skipping(self._left_out, places) if self._members is None else self._members[places]

    def everyone(self) -> tuple[Array, Array]:
        """Every member, and its share of the weight."""
        shares = np.full(self.size, 1 / self.size) if self._shares is None else self._shares
        return self._rows(np.arange(self.size)), shares

    def stratified(self, count: int, rng: np.random.Generator) -> Array:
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
            table = rng.permuted(self.stratified(count * self.size, rng).reshape(self.size, count), axis=1).T
        return rng.permuted(table, axis=1).ravel()


@dataclass(frozen=True)
class Sample:
    """A stratified sample from a seed. Each chunk of the table can draw its own share, and need not be sent it."""

    population: Population
    count: int
    seed: tuple[int, int]

    @cached_property
    def rows(self) -> Array:
        return self.population.stratified(self.count, np.random.Generator(np.random.PCG64(self.seed)))

    def within(self, span: slice) -> Callable[[], Array]:
        """A function that gives the sample's rows in the span, counted from its start."""
        population = self.population
        listed = self.rows if population._members is not None else population._left_out
        before, through = np.searchsorted(listed, [span.start, span.stop]).tolist()
        own = listed[before:through] - span.start
        if population._members is not None:
            return partial(np.asarray, own)
        return partial(
            _stratified_between, self.count, self.seed, population.size, span.start - before, span.stop - through, own
        )


def _stratified_between(count: int, seed: tuple[int, int], size: int, first: int, stop: int, left_out: Array) -> Array:
    stretches = np.arange(max(first * count // size - 1, 0), min(stop * count // size + 2, count))
    rng = np.random.Generator(np.random.PCG64(seed).advance(int(stretches[0])))
    places = np.minimum(((stretches + rng.random(len(stretches))) / count * size).astype(np.intp), size - 1)
    return _skipping(left_out, places[(first <= places) & (places < stop)] - first)


def _skipping(left_out: Array, places: Array) -> Array:
    """The rows at these places, among those that are not left out."""
    return places + np.searchsorted(left_out - np.arange(len(left_out)), places, "right") if len(left_out) else places
