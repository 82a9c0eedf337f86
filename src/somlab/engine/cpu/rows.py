"""Rows in main memory, searched in spans on all cores."""

from collections.abc import Callable
from typing import Self

import numpy as np

from somlab.engine.backend import GAPS, UNPLACEABLE, Match
from somlab.engine.compiler import Array, kernel
from somlab.engine.cpu.search import plan_search
from somlab.engine.cpu.survey import survey
from somlab.engine.metrics import LARGEST_VALUE, Metric, as_rows, to_blocks
from somlab.engine.threads import for_each, in_order, spans


class CpuRows:
    def __init__(self, data: Array, metric: Metric, row_weights: Array | None = None, threads: int = 1) -> None:
        self.data, self.metric, self.row_weights, self.threads = as_rows(data), metric, row_weights, threads
        self.n_rows, self.n_features = self.data.shape
        self.findings = np.zeros(self.n_rows, np.int8)
        limit = self.data.dtype.type(min(LARGEST_VALUE, float(np.finfo(self.data.dtype).max)))

        def survey_span(span: slice) -> None:
            rows = self.data[span]
            survey(metric.code, rows, rows.reshape(-1), limit, metric.weights, self.findings[span])

        for_each(survey_span, spans(self.n_rows, 1 + 4_000_000 // self.n_features), threads)
        self.has_gaps = bool((self.findings == GAPS).any())

    def flagged(self) -> tuple[Array, Array]:
        rows = np.flatnonzero(self.findings >= UNPLACEABLE)
        return rows, self.findings[rows]

    def take(self, indices: Array) -> Array:
        return self.data.take(indices, axis=0)

    def subset(self, indices: Array) -> Self:
        return type(self)(self.take(indices), self.metric, None, self.threads)

    def to_device(self, array: Array) -> Array:
        return array

    def match(self, codebook: Array, distance: bool = False, second: bool = False) -> Match:
        blocks = to_blocks(codebook)
        rank = self._ranker(codebook, blocks)
        ranked = np.empty((1 + second, self.n_rows), np.intp)
        distances = np.empty(self.n_rows if distance else 0)

        def match_span(span: slice) -> None:
            ranked[:, span] = rank(span, len(ranked))
            if distance:
                distances[span] = self.metric.paired(self.data[span], blocks, ranked[0, span])

        for_each(match_span, self._spans(codebook), self.threads)
        return Match(ranked[0], distances, ranked[1:].reshape(-1))

    def sums(self, codebook: Array) -> Array:
        rank = self._ranker(codebook, to_blocks(codebook))
        shape = (len(codebook), self.n_features + (self.n_features if self.has_gaps else 1))

        def sum_span(span: slice) -> Array:
            sums = np.zeros(shape)
            weights = np.empty(0) if self.row_weights is None else self.row_weights[span]
            _add_rows(self.data[span], weights, rank(span, 1)[0], self.has_gaps, sums)
            return sums

        total = np.zeros(shape)
        for sums in in_order(sum_span, self._spans(codebook), self.threads):
            total += sums
        return total

    def _ranker(self, codebook: Array, blocks: Array) -> Callable[[slice, int], Array]:
        """A function from a span of rows to their best one or two units."""
        search = plan_search(self.metric, self.data, self.has_gaps, codebook, blocks)

        def rank(span: slice, ranks: int) -> Array:
            ranked = np.empty((ranks, span.stop - span.start), np.intp)
            search(self.data[span], self.findings[span], ranked)
            return ranked

        return rank

    def _spans(self, codebook: Array) -> list[slice]:
        """Spans depend on the sizes alone, never on the threads, so sums are always added in the same order."""
        worth_a_thread, interruptible = 30_000_000 // codebook.size, 2_000_000_000 // codebook.size
        size = min(max(self.n_rows // 8, worth_a_thread, 512), interruptible, 32_768)
        return spans(self.n_rows, 64 * (1 + size // 64))


@kernel
def _add_rows(rows: Array, weights: Array, units: Array, gaps: bool, sums: Array) -> None:
    n_features = rows.shape[1]
    for row in range(len(rows)):
        if units[row] < 0:
            continue
        weight, sample, total = weights[row] if len(weights) else 1.0, rows[row], sums[units[row]]
        if gaps:
            mass = total[n_features:]
            for k in range(n_features):
                present = sample[k] == sample[k]
                total[k] += weight * sample[k] if present else 0.0
                mass[k] += weight if present else 0.0
        else:
            for k in range(n_features):
                total[k] += weight * sample[k]
            total[n_features] += weight
