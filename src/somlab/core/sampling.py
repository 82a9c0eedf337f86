"""Drawing rows at random, in proportion to their weights, from those that can have a best unit."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np

from somlab.compute.compiler import Array
from somlab.compute.threads import for_each, spans

_DRAWN_AT_ONCE = 65_536  # rows, whose few arrays stay in the cache
_MOST_DRAWING_THREADS = 6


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
                self._shares_so_far = np.cumsum(self._shares)

    def _rows(self, places: Array) -> Array:
        return _skipping(self._left_out, places) if self._members is None else self._members[places]

    def everyone(self) -> tuple[Array, Array]:
        """Every member, and its share of the weight."""
        shares = np.full(self.size, 1 / self.size) if self._shares is None else self._shares
        return self._rows(np.arange(self.size)), shares

    def stratified(self, count: int, rng: np.random.Generator) -> Array:
        """One row from each of `count` equal stretches of the table, so that a sorted table is covered evenly."""
        return self._rows_at(_points(slice(0, count), count, rng))

    def _rows_at(self, points: Array) -> Array:
        """The rows at these shares of the way through the table's weight."""
        places = points * self.size if self._shares is None else np.searchsorted(self._shares_so_far, points)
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
    threads: int = 1

    @cached_property
    def rows(self) -> Array:
        rows = np.empty(self.count, np.intp)

        def draw(stretches: slice) -> None:
            rows[stretches] = self.population._rows_at(_seeded_points(stretches, self.count, self.seed))

        parts = spans(self.count, _DRAWN_AT_ONCE)
        for_each(draw, parts, min(self.threads, 1 + len(parts) // 4, _MOST_DRAWING_THREADS))
        return rows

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


def _points(stretches: slice, count: int, rng: np.random.Generator) -> Array:
    """A random point in each of these, among `count` equal stretches from 0 to 1."""
    points: Array = rng.random(stretches.stop - stretches.start)
    points += np.arange(stretches.start, stretches.stop, dtype=np.float64)
    points /= count
    return points


def _seeded_points(stretches: slice, count: int, seed: tuple[int, int]) -> Array:
    """The same points, however the stretches are shared out."""
    return _points(stretches, count, np.random.Generator(np.random.PCG64(seed).advance(stretches.start)))


def _stratified_between(count: int, seed: tuple[int, int], size: int, first: int, stop: int, left_out: Array) -> Array:
    stretches = slice(max(first * count // size - 1, 0), min(stop * count // size + 2, count))
    places = np.minimum((_seeded_points(stretches, count, seed) * size).astype(np.intp), size - 1)
    return _skipping(left_out, places[(first <= places) & (places < stop)] - first)


def _skipping(left_out: Array, places: Array) -> Array:
    """The rows at these places, among those that are not left out."""
    return places + np.searchsorted(left_out - np.arange(len(left_out)), places, "right") if len(left_out) else places
