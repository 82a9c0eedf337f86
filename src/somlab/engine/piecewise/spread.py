"""Pieces that Dask holds. Work goes to them, and only results come back."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial, reduce
from typing import Any, Self

import dask
from dask.base import get_scheduler

from somlab.engine.compiler import Array
from somlab.engine.piecewise.pieces import Pick, Picks, Pieces, Task
from somlab.engine.threads import serial_blas, spans

_FAN_IN = 8


class SpreadPieces(Pieces):
    """One task a piece, on one thread: the scheduler alone decides how many run at once.

    Everything travels inside graphs and nothing is scattered, so a cluster can rebuild whatever a lost worker held.
    """

    remote = True

    def __init__(self, blocks: Sequence[Any], n_features: int) -> None:
        blocks = _kept(blocks)
        sizes = dask.compute(*map(dask.delayed(len), blocks))
        super().__init__([size for size in sizes if size], n_features)
        self._blocks = [block for block, size in zip(blocks, sizes, strict=True) if size]
        self._pairs: Sequence[Any] | None = None

    def weighted(self, weights: Array | None) -> Self:
        other = super().weighted(weights)
        other._pairs = None
        if weights is not None:
            pair = dask.delayed(_pair)
            other._pairs = _kept([pair(block, other._weights_of(number)) for number, block in enumerate(self._blocks)])
        return other

    def _each(self, task: Task, picks: Picks) -> Iterator[Any]:
        yield from dask.compute(*self._tasks(task, picks))

    def _total(self, task: Task, add: Callable[[Any, Any], Any], picks: Picks) -> Any:
        level, add_all = self._tasks(task, picks), dask.delayed(partial(reduce, add), name="add")
        while len(level) > 1:
            level = [add_all(level[group]) for group in spans(len(level), _FAN_IN)]
        return level[0].compute()

    def _tasks(self, task: Task, picks: Picks) -> list[Any]:
        shared = dask.delayed([task], traverse=False)  # one node, so a worker fetches the codebook once
        visit, pieces = dask.delayed(_visit), self._pairs or self._blocks
        return [visit(shared, pieces[number], pick) for number, pick in picks.items()]


def _kept(blocks: Sequence[Any]) -> Sequence[Any]:
    """A cluster keeps the blocks, and spills them to disk if it must. Dask's own threads cannot, so they read anew."""
    on_cluster = type(getattr(get_scheduler(), "__self__", None)).__module__.startswith("distributed")
    return list(dask.persist(*blocks)) if on_cluster else blocks


def _pair(block: Array, weights: Array) -> tuple[Array, Array]:
    return block, weights


def _visit(shared: list[Task], piece: Array | tuple[Array, Array], pick: Pick | None) -> Any:
    rows, weights = piece if isinstance(piece, tuple) else (piece, None)
    with serial_blas():
        return shared[0](rows, weights, pick)
