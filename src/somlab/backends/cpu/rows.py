"""Rows in main memory, validated and searched in spans on all cores."""

from collections.abc import Callable
from copy import copy
from typing import Self

import numpy as np

from somlab.backends.cpu.search.packing import Search
from somlab.backends.cpu.search.plan import plan_search
from somlab.compute.compiler import Array, inline, kernel
from somlab.compute.threads import for_each, in_order, spans
from somlab.compute.vectors import aligned_zeros, prefetch
from somlab.core.blocks import to_blocks
from somlab.core.formulas import direction
from somlab.core.metrics import LARGEST_VALUE, Metric, as_rows
from somlab.core.row_views import Chosen, ColumnMajor, RowView
from somlab.core.rows import COMPLETE, GAPS, NEGATIVE, TOO_LARGE, UNPLACEABLE, DeviceArray, Match, Rows, to_host

_LARGEST_FLOAT32 = np.finfo(np.float32).max
_VALUES_AT_ONCE = 2_000_000


class CpuRows(Rows):
    """`table` gives any span or choice of rows. `data` is all of them, which for a `RowView` takes a copy."""

    def __init__(self, data: DeviceArray, metric: Metric, row_weights: Array | None = None, threads: int = 1) -> None:
        self.table = data if isinstance(data, RowView) else as_rows(to_host(data))
        (self.n_rows, self.n_features), self.row_weights, self.threads = self.table.shape, row_weights, threads
        self.metric = metric = metric.for_width(self.n_features)
        self.status = np.zeros(self.n_rows, np.int8)
        restricted = metric.angular or metric.non_negative or metric.needs_nonzero

        def validate_span(span: slice) -> None:
            rows = self.table[span]
            if restricted or not all_in_range(rows):
                _validate(metric, rows, self.status[span])

        if restricted or not _columns_in_range(self.table, threads):
            for_each(validate_span, spans(self.n_rows, 1 + _VALUES_AT_ONCE // self.n_features), threads)
        self.has_gaps = bool((self.status == GAPS).any())

    @property
    def data(self) -> Array:
        return as_rows(np.asarray(self.table))

    def flagged(self) -> tuple[Array, Array]:
        (rows,) = (self.status >= UNPLACEABLE).nonzero()
        return rows, self.status[rows]

    def take(self, indices: Array) -> Array:
        return np.asarray(Chosen(self.table, indices, self.threads))

    def subset(self, indices: Array) -> Self:
        some = copy(self)
        vars(some).pop("population", None)  # it may be cached
        some.table, some.status = Chosen(self.table, indices, self.threads), self.status[indices]
        some.n_rows, some.row_weights, some.has_gaps = len(indices), None, bool((some.status == GAPS).any())
        return some

    def match(self, codebook: Array, distance: bool = False, second: bool = False) -> Match:
        blocks = to_blocks(codebook)
        rank = self._ranker(codebook, blocks)
        ranked = np.empty((1 + second, self.n_rows), np.intp)
        distances = np.empty(self.n_rows if distance else 0)

        def match_span(span: slice) -> None:
            rows, ranked[:, span] = rank(span, len(ranked))
            if distance:
                distances[span] = self.metric.paired(rows, blocks, ranked[0, span])

        for_each(match_span, self._spans(codebook), self.threads)
        return Match(ranked[0], distances, ranked[1:].reshape(-1))

    def sums(self, codebook: Array) -> Array:
        rank, parts = self._ranker(codebook, to_blocks(codebook)), self._spans(codebook)
        shape, mass_width = (len(codebook), self.n_features), self.n_features if self.has_gaps else 1

        def zeros() -> tuple[Array, Array]:
            return aligned_zeros(shape, np.float64), np.zeros((len(codebook), mass_width))

        def add(span: slice, rows: Array, ranked: Array, totals: tuple[Array, Array]) -> tuple[Array, Array]:
            weights = np.empty(0) if self.row_weights is None else self.row_weights[span]
            _add_rows(rows, weights, ranked[0], self.has_gaps, *totals)
            return totals

        sums, mass = totals = zeros()
        if parts[0].stop < 2 * len(codebook):  # a span's own sums would be as large as its rows
            for span, found in zip(parts, in_order(lambda span: rank(span, 1), parts, self.threads), strict=True):
                add(span, *found, totals)
        else:
            for own_sums, own_mass in in_order(lambda span: add(span, *rank(span, 1), zeros()), parts, self.threads):
                sums += own_sums
                mass += own_mass
        return np.hstack([sums, mass])

    def _plan(self, codebook: Array, blocks: Array) -> Search:
        return plan_search(self.metric, self.table, self.has_gaps, codebook, blocks)

    def _ranker(self, codebook: Array, blocks: Array) -> Callable[[slice, int], tuple[Array, Array]]:
        """A function from a span to its rows and their best one or two units."""
        search = self._plan(codebook, blocks)

        def rank(span: slice, ranks: int) -> tuple[Array, Array]:
            rows, ranked = self.table[span], np.empty((ranks, span.stop - span.start), np.intp)
            search(rows, self.status[span], ranked)
            return rows, ranked

        return rank

    def _spans(self, codebook: Array) -> list[slice]:
        """Spans depend on the sizes alone, never on the threads, so sums are always added in the same order."""
        worth_a_thread, interruptible = 30_000_000 // codebook.size, 2_000_000_000 // codebook.size
        size = min(max(self.n_rows // 8, worth_a_thread, 2 * len(codebook), 512), interruptible, 32_768)
        return spans(self.n_rows, 64 * (1 + size // 64))


def all_in_range(rows: Array) -> bool:
    """Whether no value is missing, infinite or too large, for rows from `as_rows`."""
    return _all_within(rows.reshape(-1), _LARGEST_FLOAT32 if rows.dtype == np.float32 else LARGEST_VALUE)


def _columns_in_range(table: Array | RowView, threads: int) -> bool:
    """Whether the table is held by columns and all are in range, which shows without making rows of them."""
    if not isinstance(table, ColumnMajor):
        return False
    groups = spans(table.shape[1], 1 + _VALUES_AT_ONCE // len(table))
    return all(in_order(lambda group: all(map(all_in_range, table.columns[group])), groups, threads))


@kernel
def _all_within(values: Array, limit: float | np.float32) -> bool:
    outside = False
    for index in range(len(values)):
        outside |= not abs(values[index]) <= limit
    return not outside


@inline
def _status_of(metric: Metric, sample: Array) -> int:
    gaps = negative = too_large = usable = False
    for k in range(len(sample)):
        value = sample[k]
        gaps |= value != value
        negative |= value < 0
        too_large |= abs(value) > LARGEST_VALUE
        usable |= (metric.weights[k] > 0) & (abs(value) > 0 if metric.needs_nonzero else value == value)
    if too_large:
        return TOO_LARGE
    if metric.non_negative and negative:
        return NEGATIVE
    if metric.angular:
        usable = direction(sample, metric.weights, metric.centred)[3] > 0
    if not usable:
        return UNPLACEABLE
    return GAPS if gaps else COMPLETE


@kernel
def _validate(metric: Metric, rows: Array, status: Array) -> None:
    for row in range(len(rows)):
        status[row] = _status_of(metric, rows[row])


@kernel
def _add_rows(rows: Array, weights: Array, units: Array, gaps: bool, sums: Array, mass: Array) -> None:
    """sums[units[r]] += weights[r] * rows[r], and mass[units[r]] += weights[r]. Empty weights are all 1.

    rows: (rows, features); sums: (units, features); mass: (units, features with gaps, else 1).
    """
    n_features = rows.shape[1]
    for row in range(len(rows)):
        if units[row] < 0:
            continue
        weight, sample, unit = weights[row] if len(weights) else 1.0, rows[row], np.uint64(units[row])
        total, weighed = sums[unit], mass[unit]
        if gaps:
            for k in range(n_features):
                present = sample[k] == sample[k]
                total[k] += weight * sample[k] if present else 0.0
                weighed[k] += weight if present else 0.0
            continue
        prefetch(rows, (row + 16) * n_features)
        for k in range(n_features):
            total[k] += weight * sample[k]
        weighed[0] += weight
