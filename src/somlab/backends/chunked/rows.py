"""The back end for chunks: each in turn is wrapped in `CpuRows`, and the results are put together."""

from collections.abc import Callable, Iterable
from copy import copy
from dataclasses import replace
from functools import partial, reduce
from typing import Any

import numpy as np

from somlab.backends.chunked.chunks import Chunks, Picks
from somlab.backends.cpu.rows import CpuRows
from somlab.backends.cpu.search.packing import Search
from somlab.compute.compiler import Array
from somlab.compute.threads import in_order, spans
from somlab.core.column_summary import Summary, Transform, merged, summarize
from somlab.core.metrics import Metric
from somlab.core.rows import Match, Result, Rows
from somlab.core.sampling import Sample

_SPAN_ROWS = 32_768
_HELD_VALUES = 2**23  # the samples of early epochs are read in one pass, as many as fit in this


class ChunkedRows(Rows):
    data: Chunks

    def __init__(self, data: Chunks, metric: Metric, threads: int = 1) -> None:
        self.data, self.metric, self.row_weights, self.threads = data, metric, data.weights, threads
        self.n_rows, self.n_features = data.shape
        self._picks: Picks | None = None
        self._empty_columns = np.ones(self.n_features, bool)
        flagged, statuses = [], []
        for span, (rows, found, empty) in zip(data.spans, data.each(partial(_validate, metric)), strict=True):
            flagged.append(rows + span.start)
            statuses.append(found)
            self._empty_columns &= empty
        self._flagged = np.concatenate(flagged), np.concatenate(statuses)

    def flagged(self) -> tuple[Array, Array]:
        return self._flagged

    def take(self, indices: Array) -> Array:
        return self.data.take(indices)

    def map_reduce(
        self, work: Callable[[Array, Array | None], Result], add: Callable[[Result, Result], Result]
    ) -> Result:
        return self.data.total(work, add)

    def column_summary(self, after: Transform | None = None) -> Summary:
        return replace(self.map_reduce(partial(summarize, after=after), merged), row_weights=self.row_weights)

    def empty_columns(self) -> Array:
        return self._empty_columns

    def subset(self, indices: Array) -> CpuRows:
        return CpuRows(self.take(indices), self.metric, None, self.threads)

    def match(self, codebook: Array, distance: bool = False, second: bool = False) -> Match:
        """Units are int32, since they are all that grows with the table."""
        n_rows, work = self.n_rows, partial(_match, self.metric, _Plans(), codebook, distance, second)
        whole = Match(np.empty(n_rows, np.int32), np.empty(n_rows * distance), np.empty(n_rows * second, np.int32))
        for span, part in zip(self.data.spans, self.data.each(work), strict=True):
            whole.unit[span], whole.distance[span], whole.second[span] = part.unit, part.distance, part.second
        return whole

    def sums(self, codebook: Array) -> Array:
        work, add = partial(_sums, self.metric, _Plans(), codebook), partial(_add_sums, self.n_features)
        if self._picks is None or self.data.remote:
            return self.data.total(work, add, self._picks)
        # One chunk's share of a sample is too few rows for the search's short cuts.
        return reduce(add, in_order(lambda rows: work(rows, None), self.data.picked(self._picks), self.threads))

    def sampler(self, sample_for: Callable[[int], Sample | None], epochs: int) -> Callable[[int], Rows]:
        held: dict[int, Array] = {}

        def rows_for(epoch: int) -> Rows:
            if not held and not self.data.remote:
                held.update(self._read_ahead(map(sample_for, range(epoch, epochs)), epoch))
            if epoch in held:
                return CpuRows(held.pop(epoch), self.metric, None, self.threads)
            sample, rows = sample_for(epoch), copy(self)
            if sample:
                rows._picks = {number: sample.within(span) for number, span in enumerate(self.data.spans)}
            return rows

        return rows_for

    def _read_ahead(self, samples: Iterable[Sample | None], first: int) -> dict[int, Array]:
        wanted, room = [], _HELD_VALUES // self.n_features
        for sample in samples:
            if sample is None or (room := room - sample.count) < 0:
                break
            wanted.append(sample.rows)
        if not wanted:
            return {}
        ends = np.cumsum([len(rows) for rows in wanted])
        return dict(enumerate(np.split(self.take(np.concatenate(wanted)), ends[:-1]), first))


class _Plans(dict[object, Search]):
    """The searches of one codebook, by kind of chunk. Preparing one costs as much as a small chunk's search."""

    def __reduce__(self) -> Any:
        return _Plans, ()  # each process makes its own


class _Chunk(CpuRows):
    """One chunk, on one thread."""

    def __init__(self, data: Array, metric: Metric, row_weights: Array | None, plans: _Plans) -> None:
        super().__init__(data, metric, row_weights)
        self.plans = plans

    def _plan(self, codebook: Array, blocks: Array) -> Search:
        kind = (self.data.dtype, self.has_gaps, self.n_rows.bit_length())
        if kind not in self.plans:
            self.plans[kind] = super()._plan(codebook, blocks)
        return self.plans[kind]

    def _spans(self, codebook: Array) -> list[slice]:
        return spans(self.n_rows, _SPAN_ROWS)


def _validate(metric: Metric, values: Array, weights: Array | None) -> tuple[Array, Array, Array]:
    rows = CpuRows(values, metric)
    suspects = values if np.isnan(values[0]).any() else values[:1]
    return *rows.flagged(), np.asarray(np.isnan(suspects).all(axis=0))


def _match(
    metric: Metric, plans: _Plans, codebook: Array, distance: bool, second: bool, values: Array, _: Array | None
) -> Match:
    found = _Chunk(values, metric, None, plans).match(codebook, distance, second)
    return Match(found.unit.astype(np.int32), found.distance, found.second.astype(np.int32))


def _sums(metric: Metric, plans: _Plans, codebook: Array, values: Array, weights: Array | None) -> Array:
    return _Chunk(values, metric, weights, plans).sums(codebook)


def _add_sums(n_features: int, first: Array, second: Array) -> Array:
    """A chunk with gaps has a weight for each feature, to each of which a complete chunk adds its one."""
    if first.shape == second.shape:
        return np.asarray(first + second)
    return np.hstack([first[:, part] + second[:, part] for part in (slice(n_features), slice(n_features, None))])
