"""Sammon's mapping (Sammon 1969): places in few dimensions whose distances d keep the given distances D.

    stress = sum((D - d)^2 / D) / sum(D)

It is lowered by majorization. With the other points held still, the stress lies under a quadratic that touches it at a
point's present place y, and whose minimum is at

    y + sum((1 / d - 1 / D) * (y - other)) / sum(1 / D)

Any step of less than twice the way there lowers the stress, so no step size has to be tuned. A sweep moves each point.
"""

from collections.abc import Callable

import numpy as np
from scipy.spatial.distance import cdist

from somlab.compute.compiler import Array, inline, kernel
from somlab.compute.threads import spans
from somlab.compute.vectors import (
    LANES,
    LANES64,
    Vector,
    aligned_zeros,
    filled,
    if_less,
    load,
    multiply_add,
    root,
    store,
    total,
)
from somlab.core.ordination import classical_scaling

MOST_ROWS = 10_000
Distances = Callable[[slice], Array]  # from some rows to all of them, in float64
_OVERSHOOT = 1.85
_PRECISE_ROWS = 1000  # beyond this the sweeps run in float32, which is three times as quick
_ROUND = 10  # sweeps between looks at the stress
_USUAL_TOLERANCE = (100, 1000, 2000), (-13, -4.5, -2.7)  # rows, and powers of ten: cheap sweeps are spent freely


@inline
def _distances_to(places: Array, point: int, start: int, zero: Vector) -> Vector:
    squares = zero
    for axis in range(len(places)):
        gap = load(places[axis], start) - places[axis, point]
        squares = multiply_add(gap, gap, squares)
    return root(squares)


@kernel
def _sweep(inverses: Array, counts: Array, stiffness: Array, places: Array, forces: Array, lanes: int) -> None:
    """y += overshoot * sum((1 / d - 1 / D) * (y - other)) / sum(1 / D), for each point in turn.

    inverses: (points, padded points), 1 / D; stiffness: (points,), sum(1 / D); places: (dimensions, padded points);
    counts and forces: (padded points,), the rows at each point and scratch; lanes: the length of a vector.
    """
    zero = filled(counts[0]) * 0.0
    for point in range(len(inverses)):
        for start in range(0, len(counts), lanes):
            inverse, apart = load(inverses[point], start), _distances_to(places, point, start, zero)
            force = if_less(zero, apart * inverse, (zero + 1.0) / apart - inverse, zero)
            store(forces, start, force * load(counts, start))
        for axis in range(len(places)):
            pull, own = zero, places[axis, point]
            for start in range(0, len(counts), lanes):
                pull = multiply_add(load(forces, start), load(places[axis], start) - own, pull)
            if stiffness[point] > 0:
                places[axis, point] = own - _OVERSHOOT * total(pull) / stiffness[point]


@kernel
def _stress(inverses: Array, counts: Array, places: Array, lanes: int) -> float:
    """sum((d / D - 1)^2 * D) / sum(D), with the arrays of `_sweep`."""
    zero, misfit, length = filled(counts[0]) * 0.0, 0.0, 0.0
    for point in range(len(inverses)):
        misfits = lengths = zero
        for start in range(0, len(counts), lanes):
            inverse = load(inverses[point], start)
            wanted = if_less(zero, inverse, load(counts, start) / inverse, zero)
            error = _distances_to(places, point, start, zero) * inverse - 1.0
            misfits, lengths = multiply_add(error * error, wanted, misfits), lengths + wanted
        misfit += counts[point] * total(misfits)
        length += counts[point] * total(lengths)
    return misfit / length if length > 0 else 0.0


@kernel
def _misfit(wanted: Array, found: Array, noise: float) -> float:
    misfit = 0.0
    for row in range(len(wanted)):
        for column in range(wanted.shape[1]):
            gap = wanted[row, column] - found[row, column]
            misfit += gap * gap / wanted[row, column] if wanted[row, column] > noise else 0.0
    return misfit


def row_spans(n_rows: int) -> list[slice]:
    return spans(n_rows, 1 + 250_000 // n_rows)


def exact_stress(distances: Distances, embedding: Array) -> float:
    """In float64, from the distances themselves."""
    misfit = length = 0.0
    for span in row_spans(len(embedding)):
        wanted = distances(span)
        noise = 1e-14 * wanted.max()  # an angle between parallel rows comes out this small, and stands for zero
        own = _misfit(wanted, cdist(embedding[span], embedding), noise)
        misfit, length = misfit + own, length + wanted.sum()
    return misfit / length if length > 0 else 0.0


class Flattening:
    """The distances between `n_rows` rows, set out for sweeps. Rows that coincide act as one point of more weight."""

    def __init__(self, distances: Distances, n_rows: int) -> None:
        dtype, lanes = (np.float64, LANES64) if n_rows <= _PRECISE_ROWS else (np.float32, LANES)
        width, resolution = -(-n_rows // lanes) * lanes, np.finfo(dtype).eps ** 0.85
        self.n_rows, self._lanes = n_rows, lanes
        # A power of two near the data's size: dividing by it keeps float32 in range, and rounds nothing.
        self.unit = 2.0 ** np.frexp(distances(slice(0, 1)).max())[1]
        self._inverses, self.twin = aligned_zeros((n_rows, width), dtype), np.arange(n_rows)
        for span in row_spans(n_rows):
            scaled = (distances(span) / self.unit).astype(dtype, copy=False)
            apart = scaled > resolution
            np.divide(1, scaled, out=self._inverses[span, :n_rows], where=apart)
            self.twin[span] = apart.argmin(axis=1)
        for row in np.flatnonzero(self.twin < np.arange(n_rows)):
            self.twin[row] = self.twin[self.twin[row]]
            pair = distances(slice(row, row + 1)), distances(slice(self.twin[row], self.twin[row] + 1))
            if np.abs(pair[0] - pair[1]).max() > 1e-5 * self.unit:  # a dissimilarity can be 0 between different rows
                self.twin[row] = row
        self._counts = np.bincount(self.twin, minlength=width).astype(dtype)
        self._stiffness = np.where(self.twin == np.arange(n_rows), self._inverses @ self._counts, 0).astype(np.float64)

    def classical_start(self, n_components: int) -> Array:
        """Classical scaling, which for Euclidean distances is the projection on the principal axes."""
        n, inverses = self.n_rows, self._inverses[:, : self.n_rows]
        squares: Array = np.square(inverses)
        np.divide(1, squares, out=squares, where=squares > 0)
        if not squares.any():
            return np.zeros((n, n_components))
        places = classical_scaling(squares, n_components)[0] * self.unit
        return np.pad(places, ((0, 0), (0, n_components - places.shape[1])))[self.twin]

    def sweep(self, embedding: Array, count: int) -> Array:
        places, forces = self._places(embedding), np.zeros_like(self._counts)
        self._separate_coinciding(places)
        for _ in range(count):
            _sweep(self._inverses, self._counts, self._stiffness, places, forces, self._lanes)
        return np.asarray(places.T[self.twin].astype(np.float64) * self.unit)

    def converge(self, embedding: Array, most_sweeps: int, tolerance: float | None) -> tuple[Array, int]:
        """Sweep until a round gains less than this share of the stress. Returns the places, and the sweeps taken."""
        if tolerance is None:
            tolerance = 10 ** np.interp(self.n_rows, *_USUAL_TOLERANCE)
        stress, taken = np.inf, 0
        while taken < most_sweeps:
            count = min(_ROUND, most_sweeps - taken)
            embedding, taken = self.sweep(embedding, count), taken + count
            before, stress = stress, self.stress(embedding)
            if tolerance and before - stress <= tolerance * stress:
                break
        return embedding, taken

    def stress(self, embedding: Array) -> float:
        """In the precision of the sweeps, and with coinciding rows in one place."""
        return _stress(self._inverses, self._counts, self._places(embedding), self._lanes)

    def _separate_coinciding(self, places: Array) -> None:
        """Different rows that start in one place would push each other in no direction."""
        points = np.flatnonzero(self._counts)
        points = points[np.lexsort(places[:, points])]
        stuck = points[1:][(places[:, points[1:]] == places[:, points[:-1]]).all(axis=0)]
        places[:, stuck] += 1e-5 * np.sin(np.outer(1 + np.arange(len(places)), 1 + stuck) ** 2)

    def _places(self, embedding: Array) -> Array:
        places = aligned_zeros((embedding.shape[1], len(self._counts)), self._counts.dtype.type)
        places[:, : self.n_rows] = embedding.T / self.unit
        return places
