"""What a back end supplies to the training loops: the search and the per-unit sums over rows that it holds."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from types import ModuleType
from typing import Any, Protocol, TypeVar

import numpy as np
from array_api_compat import array_namespace, is_torch_array
from scipy.sparse import csr_array

from somlab.compute.compiler import Array
from somlab.compute.threads import spans
from somlab.core.column_summary import Summary, Transform, summarize
from somlab.core.metrics import Metric
from somlab.core.sampling import Population, Sample

Result = TypeVar("Result")
DeviceArray = Any  # a NumPy array, or a PyTorch tensor on the back end's device

# A row's status. The last two are mistakes in the input.
COMPLETE, GAPS, UNPLACEABLE, NEGATIVE, TOO_LARGE = range(5)


@dataclass(frozen=True)
class Match:
    """For each row its best unit and, where asked for, its distance and second-best unit; -1 and NaN if it has none."""

    unit: Array
    distance: Array
    second: Array


class Rows(Protocol):
    """Rows in scaled space, with their weights and the metric."""

    data: Any  # (rows, features), in the back end's own form
    metric: Metric
    n_rows: int
    n_features: int
    row_weights: Array | None
    threads: int
    plain: bool = True  # whether `take` gives all that is known of a row, at no great cost
    on_gpu: bool = False

    def flagged(self) -> tuple[Array, Array]:
        """The rows that are UNPLACEABLE or worse, and the status of each."""

    @cached_property
    def population(self) -> Population:
        return Population(self.n_rows, self.flagged()[0], self.row_weights)

    @cached_property
    def table(self) -> Any:
        """What gives any span of the rows: `data`, unless a back end has a view that spares a copy."""
        return self.data

    def take(self, indices: Array) -> Array:
        """Some rows, in main memory."""

    def parts(self, values: int = 1_000_000) -> Iterator[tuple[slice, Array]]:
        """All rows in main memory, about so many values at a time."""
        for span in spans(self.n_rows, 1 + values // self.n_features):
            yield span, self.take(np.arange(span.start, span.stop))

    def map_reduce(
        self, work: Callable[[Array, Array | None], Result], add: Callable[[Result, Result], Result]
    ) -> Result:
        """`work(rows, weights)` of each part of the table, where it lies, added up in a fixed order."""
        weights = self.row_weights
        return reduce(add, (work(rows, None if weights is None else weights[span]) for span, rows in self.parts()))

    def column_summary(self, after: Transform | None = None) -> Summary:
        """The weighted statistics of the columns, or of what `after` makes of them."""
        return replace(summarize(self.table, self.row_weights, after, self.threads), row_weights=self.row_weights)

    def empty_columns(self) -> Array:
        """Whether each column is all missing. The first rows nearly always decide it."""
        empty = np.isnan(self.take(np.arange(min(self.n_rows, 64)))).all(axis=0)
        for _, rows in self.parts() if empty.any() else ():
            if not (empty := empty & np.isnan(rows).all(axis=0)).any():
                break
        return np.asarray(empty)

    def subset(self, indices: Array) -> "Rows":
        """Some rows, unweighted, on the same device."""

    def sampler(self, sample_for: Callable[[int], Sample | None], epochs: int) -> Callable[[int], "Rows"]:
        """A function from an epoch to rows that can give its sums. A sample of None means all rows."""
        return lambda epoch: self.subset(sample.rows) if (sample := sample_for(epoch)) else self

    def to_device(self, array: Array) -> DeviceArray:
        return array

    def match(self, codebook: DeviceArray, distance: bool = False, second: bool = False) -> Match: ...

    def sums(self, codebook: DeviceArray) -> DeviceArray:
        """For each unit, the weighted sum of the rows it wins, followed by their weight.

        The weight takes one column if all rows are complete, and one for each feature if some have gaps.
        """

    def updated(self, codebook: DeviceArray, rule: Callable[[DeviceArray, DeviceArray], DeviceArray]) -> DeviceArray:
        """`rule(codebook, sums)`. A back end may apply it to some columns at a time, and overwrite `codebook`."""
        return rule(codebook, self.sums(codebook))

    def distances(self, codebook: Array) -> Array:
        """(rows, units). What it holds for a flagged row means nothing."""
        distances = np.empty((self.n_rows, len(codebook)))
        for part, values in self.parts(8_000_000):
            self.metric.pairwise(values, codebook, self.threads, out=distances[part])
        return distances


def is_tensor(array: object) -> bool:
    return bool(is_torch_array(array))


def namespace(array: DeviceArray) -> ModuleType:
    """NumPy or PyTorch, with the functions of the array API standard."""
    return array_namespace(array) if is_tensor(array) else np


def beside(array: DeviceArray, values: Array) -> DeviceArray:
    """`values`, on the device that `array` is on."""
    if not is_tensor(array):
        return values
    # From pinned memory the copy joins the GPU's queue, where from pageable memory it would wait for it to empty.
    import torch  # it is loaded, since there is a tensor

    staged = torch.empty(values.shape, dtype=getattr(torch, values.dtype.name), device="cpu", pin_memory=array.is_cuda)
    np.copyto(staged.numpy(), values)
    return staged.to(array.device, non_blocking=True)


def canonical(matrix: Any) -> Any:
    """Any SciPy sparse matrix as a float CSR array with sorted, distinct entries. It is copied only if it must be."""
    rows = csr_array(matrix, dtype=np.float32 if matrix.dtype == np.float32 else np.float64)
    rows.check_format()  # kernels do not check bounds
    if not rows.has_canonical_format:
        rows = rows.copy()
        rows.sum_duplicates()
    return rows


def to_host(array: DeviceArray) -> Array:
    return np.asarray(array.detach().cpu() if is_tensor(array) else array)
