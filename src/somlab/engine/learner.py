"""A competitive network in training: its units, and the rule that the online loop applies to them."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any, ClassVar

import numpy as np

from somlab.engine import schedules
from somlab.engine.compiler import Array, frozen
from somlab.engine.metrics import Metric, from_blocks, scores_for, to_blocks
from somlab.engine.online import WORK_AT_ONCE
from somlab.engine.threads import spans

_VALUES_AT_ONCE = 65_536


class Learner(ABC):
    """After `present`, `scores` and `rule` hold the working of the last step, for those who want to show it."""

    loop: ClassVar[Callable[..., None]]
    rule: Any

    def __init__(self, codebook: Array, metric: Metric, total: int) -> None:
        self.metric, self.total, self.done = metric, total, 0
        self.blocks, self.n_units = to_blocks(codebook), len(codebook)
        self.scores = scores_for(self.blocks)

    @abstractmethod
    def rule_for(self, steps: Array) -> Any:
        """The rule's settings for these steps of the run, counted from 0."""

    def present(self, rows: Array, order: Array, done: int) -> Array:
        """Present `rows[order]` as the steps that follow the first `done`, and return each step's winner."""
        winners, work = np.empty(len(order), np.intp), self.blocks.size + len(self.scores) ** 2 // 8
        for span in spans(len(order), 1 + min(_VALUES_AT_ONCE // (8 + rows.shape[1]), WORK_AT_ONCE // work)):
            samples = frozen(rows.take(order[span], axis=0))  # fetched together, so that no step waits for memory
            in_turn = np.arange(len(samples))
            self.rule = self.rule_for(np.arange(done + span.start, done + span.stop))
            type(self).loop(self.metric.code, samples, in_turn, self.blocks, self.scores, self.rule, winners[span])
        self.done = done + len(order)
        return winners

    def progress(self, steps: Array) -> Array:
        return schedules.progress(steps, self.total)

    @property
    def codebook(self) -> Array:
        return from_blocks(self.blocks, self.n_units)
