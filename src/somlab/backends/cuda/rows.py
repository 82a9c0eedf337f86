"""Rows on the GPU, or streamed to it chunk by chunk when they do not fit. The chunks, and so the bits, are the same."""

from collections.abc import Iterator
from copy import copy
from functools import reduce
from typing import Self

import numpy as np
import torch
from torch import Tensor

from somlab.backends.cuda.search import HostSearch, Search, screening_for
from somlab.backends.cuda.sums import unit_sums
from somlab.backends.cuda.transfer import default_device, download, free_bytes, upload
from somlab.compute.compiler import Array
from somlab.compute.threads import spans
from somlab.core.metrics import LARGEST_VALUE, Metric, as_rows
from somlab.core.rows import COMPLETE, GAPS, NEGATIVE, TOO_LARGE, UNPLACEABLE, DeviceArray, Match, Rows, beside, to_host

# A chunk's offsets fit int32. The smaller size is for work that makes float64 copies of a chunk.
_CHUNK_ROWS, _CHUNK_VALUES, _COPIED_VALUES = 2**23, 2**28, 2**25
_WORKING_BYTES = 2**31


class CudaRows(Rows):
    on_gpu = True

    def __init__(self, data: DeviceArray, metric: Metric, row_weights: Array | None = None, threads: int = 1) -> None:
        self.n_rows, self.n_features = data.shape
        self.metric, self.row_weights, self.threads = metric.for_width(self.n_features), row_weights, threads
        self.data: Tensor | Array
        if isinstance(data, Tensor):
            self.device, self.data = data.device, data.contiguous()
        else:
            self.device, self.data = default_device(), as_rows(data)
            if self.data.nbytes + 32 * self.n_rows + _WORKING_BYTES < free_bytes(self.device):
                self.data = upload(self.data, self.device, threads)
        self.device_row_weights = None if row_weights is None else upload(row_weights, self.device, threads)
        self.has_gaps, self.status = False, self._statuses()
        if self.status is not None:
            self.has_gaps = bool((self.status == GAPS).any())
            self.status = self.status if int(self.status.max()) > GAPS else None
        self.screening = screening_for(self.metric, self.data.dtype.itemsize == 4, self.has_gaps, self.device)

    def flagged(self) -> tuple[Array, Array]:
        if self.status is None:
            return np.empty(0, np.intp), np.empty(0, np.int8)
        rows = (self.status >= UNPLACEABLE).nonzero()[:, 0]
        return to_host(rows), to_host(self.status[rows])

    def take(self, indices: Array) -> Array:
        return to_host(self._picked(indices))

    def subset(self, indices: Array) -> Self:
        """It is not validated again, which would wait for the GPU: where the table has gaps, so may the subset."""
        some = copy(self)
        for cached in ("population", "table"):
            vars(some).pop(cached, None)
        some.data, some.n_rows = self._picked(indices), len(indices)
        some.row_weights = some.device_row_weights = None
        some.status = None if self.status is None else self.status[beside(self.status, indices)]
        return some

    def to_device(self, array: DeviceArray) -> Tensor:
        return array if isinstance(array, Tensor) else torch.tensor(np.ascontiguousarray(array), device=self.device)

    def match(self, codebook: DeviceArray, distance: bool = False, second: bool = False) -> Match:
        search = self._search(self.to_device(codebook))
        units, distances, seconds = [], [], []
        for span, rows in self._chunks():
            units.append(self._placed(span, search.best(rows)))
            if distance:
                distances.append(search.distances(rows, units[-1]))
            if second and len(codebook) == 1:
                seconds.append(torch.full_like(units[-1], -1))
            elif second:
                seconds.append(self._placed(span, search.best(rows, taken=units[-1])))
        return Match(download(units, torch.int64), download(distances, torch.float64), download(seconds, torch.int64))

    def sums(self, codebook: Tensor) -> DeviceArray:
        search, weights = self._search(codebook), self.device_row_weights
        parts = (
            unit_sums(
                rows,
                None if weights is None else weights[span],
                self._placed(span, search.best(rows)),
                len(codebook),
                self.has_gaps,
            )
            for span, rows in self._chunks()
        )
        return reduce(torch.add, parts)

    def _search(self, codebook: Tensor) -> Search | HostSearch:
        if self.metric.screen is None:
            return HostSearch(self.metric, codebook, self.threads)
        with self._on_device():
            return Search(self.screening, codebook)

    def _picked(self, indices: Array) -> DeviceArray:
        if isinstance(self.data, Tensor):
            return self.data.index_select(0, beside(self.data, indices))
        return self.data.take(indices, axis=0)

    def _placed(self, span: slice, units: Tensor) -> Tensor:
        return units if self.status is None else units.masked_fill(self.status[span] > GAPS, -1)

    def _on_device(self) -> torch.cuda.device:
        """Triton runs on the current device."""
        return torch.cuda.device(self.device.index if self.device.type == "cuda" else -1)

    def _chunks(self) -> Iterator[tuple[slice, Tensor]]:
        values = _COPIED_VALUES if self.metric.angular else _CHUNK_VALUES
        size = min(_CHUNK_ROWS, 16 * (1 + values // self.n_features // 16))
        with self._on_device():
            for span in spans(self.n_rows, size):
                rows = self.data[span]
                yield span, rows if isinstance(rows, Tensor) else upload(rows, self.device, self.threads)

    def _statuses(self) -> Tensor | None:
        """Each row's status, or None if the table's extremes show that all are complete."""
        restricted = self.metric.angular or self.metric.non_negative or self.metric.needs_nonzero
        if not restricted and all(_in_range(rows) for _, rows in self._chunks()):
            return None
        size = 1 + _COPIED_VALUES // self.n_features
        parts = (rows[part] for _, rows in self._chunks() for part in spans(len(rows), size))
        return torch.cat([self._status_of(part.double()) for part in parts])

    def _status_of(self, rows: Tensor) -> Tensor:
        counted = ~rows.isnan() & beside(rows, self.metric.weights > 0)
        if self.metric.centred:
            counted &= rows != rows.gather(1, counted.byte().argmax(1, keepdim=True))
        elif self.metric.angular or self.metric.needs_nonzero:
            counted &= rows != 0
        status = torch.where(rows.isnan().any(1), GAPS, COMPLETE).masked_fill(~counted.any(1), UNPLACEABLE)
        if self.metric.non_negative:
            status = status.masked_fill((rows < 0).any(1), NEGATIVE)
        return status.masked_fill((rows.abs() > LARGEST_VALUE).any(1), TOO_LARGE).to(torch.int8)


def _in_range(rows: Tensor) -> bool:
    low, high = torch.stack(rows.aminmax()).tolist()
    return bool(low >= -LARGEST_VALUE and high <= LARGEST_VALUE)
