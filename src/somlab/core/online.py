"""Online learning: for each sample x in turn the units compete, and then they move by w += pull * (x - w).

The networks differ in their pulls. Each is a `Learner`, whose loop is compiled from these `inline` functions:

    compete(metric, samples, step, blocks, scores, rule)          fills `scores` and returns the winner
    adapt(metric, samples, step, blocks, scores, winner, rule)    moves the units
    finish(metric, samples, done, blocks, rule)                   for a back end that puts moves off, makes the last

    samples   (steps, features), float64      blocks   (blocks, features, BLOCK): the units
    rule      settings and scratch            scores   (blocks * BLOCK,), as are the pulls
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from somlab.compute.compiler import Array, frozen, inline, kernel
from somlab.compute.threads import in_order, spans
from somlab.compute.vectors import Vector, filled, lanes_below, load, store
from somlab.core import schedules
from somlab.core.blocks import BLOCK, from_blocks, lowest, scores_for, to_blocks
from somlab.core.metrics import Metric

UNSURE = -1  # from a competition that cannot tell the winner; the loop stops before that step
_NO_PULL = 1e-18  # moves a unit by less than float64 resolves, at the scale of the data
_VALUES_AT_ONCE = 320_000  # of the samples and the schedules
_WORK_AT_ONCE = 400_000_000  # values touched in one call of a kernel, which is how long Ctrl-C waits


@inline
def moved(w: Vector, x: float, pull: Vector) -> Vector:
    """The update itself, in one feature of a block of units. In Kohonen's rule, pull = rate * h."""
    w += pull * (x - w)
    return w


@inline
def any_pull(pull: Vector) -> bool:
    return bool(lanes_below(filled(_NO_PULL), abs(pull)))


@inline
def move(sample: Array, blocks: Array, pulls: Array) -> None:
    """Move every unit by its pull, in each feature that the sample has."""
    for block in range(len(blocks)):
        units, pull = blocks[block], load(pulls, block * BLOCK)
        if any_pull(pull):
            for k in range(len(sample)):
                if sample[k] == sample[k]:
                    store(units, k * BLOCK, moved(load(units, k * BLOCK), sample[k], pull))


@inline
def nearest(metric: Metric, samples: Array, step: int, blocks: Array, scores: Array, rule: Any) -> int:
    metric.measure(samples[step], metric.weights, blocks, scores)
    return lowest(scores, rule.n_units, metric.noise)


@inline
def _nothing_left(metric: Metric, samples: Array, done: int, blocks: Array, rule: Any) -> None:
    return


def online_loop(
    compete: Callable[..., int], adapt: Callable[..., None], finish: Callable[..., None] = _nothing_left
) -> Callable[..., int]:
    """A kernel that presents the samples in turn, changes `blocks`, notes the winners and counts its steps."""

    def loop(metric: Metric, samples: Array, blocks: Array, scores: Array, rule: Any, winners: Array) -> int:
        done = len(samples)
        for step in range(done):
            winners[step] = compete(metric, samples, step, blocks, scores, rule)
            if winners[step] == UNSURE:
                done = step
                break
            adapt(metric, samples, step, blocks, scores, winners[step], rule)
        finish(metric, samples, done, blocks, rule)
        return done

    loop.__qualname__ = f"online_{compete.__name__}_{adapt.__name__}"  # its name in the cache
    return kernel(loop)


class Learner(ABC):
    """After `present`, `scores` and `rule` hold the working of the last step, except in the lazy update."""

    loop: ClassVar[Callable[..., int]]
    rule: Any

    def __init__(self, codebook: Array, metric: Metric, total: int) -> None:
        self.metric, self.total, self.done = metric.for_width(codebook.shape[1]), total, 0
        self.blocks, self.n_units = to_blocks(codebook), len(codebook)
        self.scores = scores_for(self.blocks)

    @abstractmethod
    def rule_for(self, steps: Array) -> Any:
        """The rule's settings for these steps of the run, counted from 0."""

    def present(
        self, rows: Array, order: Array, done: int, tick: Callable[[float], None] | None = None, threads: int = 1
    ) -> Array:
        """Present `rows[order]` as the steps that follow the first `done`, and return each step's winner.

        `tick` is told now and then what share of the run is done. Spare threads get the coming steps ready.
        """
        winners = np.empty(len(order), np.intp)

        def prepare(span: slice) -> tuple[slice, Array, Array, Any]:
            samples = frozen(rows.take(order[span], axis=0).astype(np.float64, copy=False))
            steps = np.arange(done + span.start, done + span.stop)
            return span, samples, steps, self.prepare(samples, steps)

        size = 1 + min(_VALUES_AT_ONCE // (8 + rows.shape[1]), _WORK_AT_ONCE // self.step_work)
        for span, samples, steps, rule in in_order(prepare, self.stretches(len(order), size), min(threads, 2)):
            self.take_steps(samples, steps, rule, winners[span])
            if tick:
                tick(min((done + span.stop) / self.total, 1.0))
        self.done = done + len(order)
        return winners

    def stretches(self, count: int, size: int) -> list[slice]:
        """How `count` steps are shared out among calls of the loop."""
        return spans(count, size)

    def prepare(self, samples: Array, steps: Array) -> Any:
        """All that can be worked out for these steps without the units."""
        return self.rule_for(steps)

    def take_steps(self, samples: Array, steps: Array, rule: Any, winners: Array) -> None:
        self.rule = rule
        type(self).loop(self.metric, samples, self.blocks, self.scores, rule, winners)

    @property
    def step_work(self) -> int:
        """About how many values one step touches."""
        return self.blocks.size

    def progress(self, steps: Array) -> Array:
        return schedules.progress(steps, self.total)

    @property
    def codebook(self) -> Array:
        return from_blocks(self.blocks, self.n_units)
