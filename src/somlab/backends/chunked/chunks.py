"""A table cut into runs of rows, and work that visits them one by one."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from copy import copy
from functools import partial, reduce
from itertools import accumulate, pairwise
from typing import Any, Self, TypeVar

import numpy as np

from somlab.compute.compiler import Array

Result = TypeVar("Result")
Work = Callable[[Array, Array | None], Result]  # of a chunk's rows and their weights
Pick = Callable[[], Array]  # gives some of a chunk's rows, counted from its first, where that chunk lies
Picks = Mapping[int, Pick | None]  # the chunks to visit, in rising order; None takes the whole chunk
Task = Callable[[Any, Array | None, Pick | None], Any]  # of a chunk as it is stored


class Chunks(ABC):
    """`steps` turn a stored chunk into rows of numbers. They run at each visit, so no converted copy is kept."""

    remote = False  # whether the chunks belong to a scheduler, and should stay with it

    def __init__(self, sizes: Sequence[int], n_features: int, steps: Sequence[Callable[[Any], Array]] = ()) -> None:
        self.spans = [slice(start, stop) for start, stop in pairwise(accumulate(sizes, initial=0))]
        self.shape, self.steps = (sum(sizes), n_features), tuple(steps)
        self.weights: Array | None = None

    def __len__(self) -> int:
        return self.shape[0]

    def then(self, step: Callable[[Array], Array], n_features: int) -> Self:
        other = copy(self)
        other.steps, other.shape = (*self.steps, step), (len(self), n_features)
        return other

    def weighted(self, weights: Array) -> Self:
        other = copy(self)
        other.weights = weights
        return other

    def each(self, work: Work[Result], picks: Picks | None = None) -> Iterator[Result]:
        """The result for each chunk, in order."""
        return self._each(partial(_visit, work, self.steps), self._all_unless(picks))

    def total(self, work: Work[Result], add: Callable[[Result, Result], Result], picks: Picks | None = None) -> Result:
        """The results added up, in an order that depends on the chunks alone."""
        total: Result = self._total(
            partial(_visit, work, self.steps), partial(_add_unless_none, add), self._all_unless(picks)
        )
        return total

    def take(self, indices: Array) -> Array:
        order = np.argsort(indices, kind="stable")
        rising = indices[order]
        cuts = np.searchsorted(rising, [0, *(span.stop for span in self.spans)])
        picks = {
            chunk: partial(np.asarray, rising[cuts[chunk] : cuts[chunk + 1]] - self.spans[chunk].start)
            for chunk in np.flatnonzero(np.diff(cuts)).tolist()
        }
        found = np.concatenate(list(self.each(_rows, picks)))
        return found if (order[1:] > order[:-1]).all() else found[np.argsort(order)]

    def picked(self, picks: Picks) -> Iterator[Array]:
        """The picked rows in order, joined until they make half of the largest chunk."""
        parts, largest = list[Array](), max(span.stop - span.start for span in self.spans)
        for part in self.each(_rows, picks):
            parts += [] if part is None else [part]
            if 2 * sum(map(len, parts)) >= largest:
                yield np.concatenate(parts)
                parts = []
        if parts:
            yield np.concatenate(parts)

    def _all_unless(self, picks: Picks | None) -> Picks:
        return dict.fromkeys(range(len(self.spans))) if picks is None else picks

    def _weights_of(self, chunk: int) -> Array | None:
        return None if self.weights is None else self.weights[self.spans[chunk]]

    @abstractmethod
    def _each(self, task: Task, picks: Picks) -> Iterator[Any]: ...

    def _total(self, task: Task, add: Callable[[Any, Any], Any], picks: Picks) -> Any:
        return reduce(add, self._each(task, picks))


def _visit(
    work: Work[Result], steps: Sequence[Callable[[Any], Array]], chunk: Any, weights: Array | None, pick: Pick | None
) -> Result | None:
    if pick is not None:
        chosen, weights = pick(), None  # a sample is drawn by weight, so its rows count equally
        if not len(chosen):
            return None
        chunk = take_rows(chunk, chosen)
    for step in steps:
        chunk = step(chunk)
    return work(chunk, weights)


def take_rows(chunk: Any, rows: Array) -> Any:
    if not isinstance(chunk, np.ndarray):
        return chunk.take(rows)
    return chunk.take(rows, axis=0) if chunk.flags.c_contiguous else chunk[rows]  # take would copy it all first


def _add_unless_none(add: Callable[[Result, Result], Result], first: Result | None, second: Result | None) -> Any:
    return second if first is None else first if second is None else add(first, second)


def _rows(rows: Array, weights: Array | None) -> Array:
    return rows
