"""Sparse rows (CSR), searched and summed by their nonzeros alone. With c the features' weights, and all in float64:

    Euclidean    d^2 = |x|^2 + |w|^2 - 2 x . w        where x . w = sum(c x w), and |x|^2 = x . x
    cosine       d = 1 - x . w / (|x| |w|)

These differences lose digits where a row lies almost on a unit, so there the dense formula measures it again.
A row that holds a NaN has nothing to match on: that is how a scaling marks a row with no total.
"""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import reduce
from typing import Any, NamedTuple, Self

import numpy as np

from somlab.compute.compiler import Array, frozen, kernel
from somlab.compute.threads import for_each, spans
from somlab.compute.vectors import filled, if_less, least_lane, load, root, store
from somlab.core.blocks import BLOCK, TIE_RATIO, to_blocks
from somlab.core.column_summary import Summary, Transform, merged, summarize_sparse
from somlab.core.metrics import LARGEST_VALUE, SQUARES, Metric
from somlab.core.rows import COMPLETE, NEGATIVE, TOO_LARGE, UNPLACEABLE, Match, Result, Rows
from somlab.errors import SomlabError

_NONZEROS_AT_ONCE = 500_000
_STRIP_VALUES = 200_000  # of the codebook: a strip and its working copies stay in the cache
_SURE = 1e-8  # a score below this share of the terms that it is the difference of is measured again


def takes_sparse(metric: Metric) -> bool:
    return metric.screen == SQUARES and not metric.centred


class _Csr(NamedTuple):
    starts: Array  # (rows + 1,): where each row's entries begin
    columns: Array  # (entries,), rising within a row
    values: Array  # (entries,)


class SparseRows(Rows):
    plain = False

    def __init__(self, data: Any, metric: Metric, row_weights: Array | None = None, threads: int = 1) -> None:
        """`data` is a CSR array in canonical form."""
        self.data, self.row_weights, self.threads = data, row_weights, threads
        self.n_rows, self.n_features = data.shape
        self.metric = metric.for_width(self.n_features)
        unsigned = (each.view(f"u{each.itemsize}") for each in (data.indptr, data.indices))  # no test for a sign
        self._csr = _Csr(*(frozen(each) for each in (*unsigned, data.data)))
        self.status, self._squares = np.empty(self.n_rows, np.int8), np.empty(self.n_rows)
        _validate(self.metric, self._csr, self.status, self._squares)
        self._spans = spans(self.n_rows, 1 + _NONZEROS_AT_ONCE * self.n_rows // max(data.nnz, self.n_rows, 1))

    def flagged(self) -> tuple[Array, Array]:
        (rows,) = self.status.nonzero()
        return rows, self.status[rows]

    def take(self, indices: Array) -> Array:
        return np.asarray(self.data[indices].toarray())

    def subset(self, indices: Array) -> Self:
        return type(self)(self.data[indices], self.metric, None, self.threads)

    def empty_columns(self) -> Array:
        return np.zeros(self.n_features, bool)

    def map_reduce(
        self, work: Callable[[Array, Array | None], Result], add: Callable[[Result, Result], Result]
    ) -> Result:
        raise SomlabError("A fit of sparse rows cannot be checkpointed yet: leave checkpoint out.")

    def column_summary(self, after: Transform | None = None) -> Summary:
        def of_span(span: slice) -> Summary:
            rows = after(self.data[span]) if after else self.data[span]
            return summarize_sparse(rows, None if self.row_weights is None else self.row_weights[span])

        return replace(reduce(merged, map(of_span, self._spans)), row_weights=self.row_weights)

    def match(self, codebook: Array, distance: bool = False, second: bool = False) -> Match:
        units, scores = np.full((2, self.n_rows), -1), np.full((2, self.n_rows), np.inf)

        def keep(span: slice, first: int, count: int, block_scores: Array) -> None:
            _keep_leaders(block_scores, first, count, span.start, units, scores)

        self._score(codebook, keep)
        units[:, self.status > COMPLETE] = -1
        distances = self._as_distances(np.where(units[0] < 0, np.nan, scores[0]))
        return Match(units[0], distances[: self.n_rows * distance], units[1, : self.n_rows * second])

    def distances(self, codebook: Array) -> Array:
        scores = np.empty((self.n_rows, len(codebook)))

        def keep(span: slice, first: int, count: int, block_scores: Array) -> None:
            scores[span, first : first + count] = block_scores[:, :count]

        self._score(codebook, keep)
        return self._as_distances(scores)

    def sums(self, codebook: Array) -> Array:
        return next(self._sums_by_strip(codebook, self.n_features))[1]

    def updated(self, codebook: Array, rule: Callable[[Array, Array], Array]) -> Array:
        """In place, a strip of columns at a time: the codebook is often larger than the rows."""

        def update(strip: tuple[slice, Array]) -> None:
            columns, sums = strip
            codebook[:, columns] = rule(np.ascontiguousarray(codebook[:, columns]), sums)

        for_each(update, self._sums_by_strip(codebook, max(_STRIP_VALUES // len(codebook), 256)), self.threads)
        return codebook

    def _sums_by_strip(self, codebook: Array, width: int) -> Iterator[tuple[slice, Array]]:
        units, cursors = self.match(codebook).unit, self._csr.starts[:-1].copy()
        weights = np.where(units < 0, 0.0, 1.0 if self.row_weights is None else self.row_weights)
        mass = np.bincount(np.maximum(units, 0), weights, len(codebook))
        upcoming = np.zeros(self.n_rows, self._csr.columns.dtype)
        for columns in spans(self.n_features, width):
            sums = np.zeros((len(codebook), columns.stop - columns.start + 1))
            sums[:, -1] = mass
            _add_strip(self._csr, weights, units, columns.start, columns.stop, cursors, upcoming, sums)
            yield columns, sums

    def _score(self, codebook: Array, keep: Callable[[slice, int, int, Array], None]) -> None:
        """Give `keep` the scores of each span of rows against each block of units, which stays in the cache for all."""
        if not takes_sparse(self.metric):
            raise SomlabError(
                f"Sparse rows take the Euclidean or the cosine metric, not {self.metric.title} distance: "
                "choose one of those, or pass X.toarray()."
            )
        block, squares = to_blocks(codebook[:1])[0], np.empty(BLOCK)
        for units in spans(len(codebook), BLOCK):
            _fill_block(codebook[units], self.metric.weights, block, squares)

            def score_span(span: slice, units: slice = units) -> None:
                scores = np.empty((span.stop - span.start, BLOCK))
                sure = np.empty(len(scores), bool)
                _score_block(self.metric, self._csr, self._squares, span.start, block, squares, scores, sure)
                unsure = np.flatnonzero(~sure & (self.status[span] == COMPLETE))
                for part in spans(len(unsure), 1 + 1_000_000 // self.n_features):
                    exact = self.metric.pairwise(self.take(span.start + unsure[part]), codebook[units])
                    scores[unsure[part], : exact.shape[1]] = exact if self.metric.angular else exact**2
                keep(span, units.start, units.stop - units.start, scores)

            for_each(score_span, self._spans, self.threads)

    def _as_distances(self, scores: Array) -> Array:
        return scores if self.metric.angular else np.sqrt(scores, out=scores)


@kernel
def _validate(metric: Metric, rows: _Csr, status: Array, squares: Array) -> None:
    """Each row's status, and its |x|^2."""
    for row in range(len(status)):
        total, negative, too_large = 0.0, False, False
        for at in range(rows.starts[row], rows.starts[row + 1]):
            value = rows.values[at]
            total += metric.weights[rows.columns[at]] * value * value
            negative |= value < 0
            too_large |= abs(value) > LARGEST_VALUE
        squares[row], status[row] = total, COMPLETE
        if total != total or (total == 0 and (metric.angular or metric.needs_nonzero)):
            status[row] = UNPLACEABLE
        if too_large or (negative and metric.non_negative):
            status[row] = TOO_LARGE if too_large else NEGATIVE


@kernel
def _fill_block(units: Array, weights: Array, block: Array, squares: Array) -> None:
    """block[k, u] = c[k] w[u, k], and squares[u] = |w[u]|^2. units: (BLOCK at most, features)."""
    for lane in range(BLOCK):
        squares[lane] = 0
    for k in range(len(block)):
        for lane in range(BLOCK):
            value = units[lane, k] if lane < len(units) else 0.0
            block[k, lane] = weights[k] * value
            squares[lane] += block[k, lane] * value


@kernel
def _score_block(
    metric: Metric, rows: _Csr, row_squares: Array, first: int, block: Array, squares: Array, scores: Array, sure: Array
) -> None:
    """d^2, or the cosine distance, of the rows from `first` on. block: (features, BLOCK); scores: (rows, BLOCK)."""
    unit_squares = load(squares, 0)
    inverse_lengths = if_less(0.0, unit_squares, 1.0 / root(unit_squares), 0.0)
    for place in range(len(scores)):
        row, products = first + place, filled(0.0)
        for at in range(rows.starts[row], rows.starts[row + 1]):
            products += load(block, np.intp(rows.columns[at]) * BLOCK) * np.float64(rows.values[at])
        if metric.angular:
            score = 1.0 - products * inverse_lengths / np.sqrt(row_squares[row])
        else:
            score = unit_squares + row_squares[row] - 2.0 * products
        store(scores, place * BLOCK, score)
        sure[place] = least_lane(score) >= _SURE * (1.0 if metric.angular else row_squares[row])


@kernel
def _keep_leaders(scores: Array, first_unit: int, count: int, first: int, units: Array, least: Array) -> None:
    """Bring each row's two best `units` and their `least` scores, both (2, all rows), up to date with one block."""
    for place in range(len(scores)):
        row = first + place
        if least_lane(load(scores, place * BLOCK)) < least[1, row]:
            for lane in range(count):
                score = scores[place, lane]
                if score * TIE_RATIO < least[0, row]:
                    units[1, row], least[1, row] = units[0, row], least[0, row]
                    units[0, row], least[0, row] = first_unit + lane, score
                elif score * TIE_RATIO < least[1, row]:
                    units[1, row], least[1, row] = first_unit + lane, score


@kernel
def _add_strip(
    rows: _Csr, weights: Array, units: Array, first: int, stop: int, cursors: Array, upcoming: Array, sums: Array
) -> None:
    """sums[units[r], k - first] += weights[r] * rows[r, k], for first <= k < stop. Strips must come in order.

    `cursors` has each row's first entry not yet added, and `upcoming` its column, which spares idle rows a look.
    """
    for row in range(len(units)):
        if weights[row] == 0 or upcoming[row] >= stop:
            continue
        at, end, total = np.intp(cursors[row]), np.intp(rows.starts[row + 1]), sums[units[row]]
        while at < end and rows.columns[at] < stop:
            total[np.intp(rows.columns[at]) - first] += weights[row] * rows.values[at]
            at += 1
        cursors[row], upcoming[row] = at, rows.columns[at] if at < end else stop
