"""Generalized learning vector quantization (GLVQ; Sato and Yamada 1996). Each unit belongs to a class.

Of the units of the sample's class the nearest, w+, is at the squared distance d+; of all the others, w- is at d-.

    mu = (d+ - d-) / (d+ + d-)                       from -1 to 1, and below 0 if the sample is classified correctly
    gain = 4 f (1 - f), f = 1 / (1 + exp(-s mu))     1 on the border between the two, and less away from it
    w+ += rate * gain * d- / (d+ + d-) * (x - w+)
    w- -= rate * gain * d+ / (d+ + d-) * (x - w-)

That is the gradient of f, a smoothed count of mistakes, times (d+ + d-) / s, so that the rate has no units.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from somlab.compute.compiler import Array, inline
from somlab.core.blocks import BLOCK, lowest, scores_for
from somlab.core.metrics import Metric
from somlab.core.online import Learner, move, nearest, online_loop
from somlab.core.schedules import Ends, geometric

LVQ_RATE, STEEPNESS = (0.1, 0.0), (5.0, 20.0)


class Contest(NamedTuple):
    n_units: int
    unit_classes: Array  # (units,)
    classes: Array  # these three: (steps,)
    rates: Array
    steepness: Array
    pair: Array  # (2,), after a step: w+ and w-
    pair_pulls: Array  # (2,), after a step: their pulls, of which the second is negative
    candidates: Array  # as `scores`
    pulls: Array  # (BLOCK,): zeros between steps


@inline
def _nearest_on_side(metric: Metric, scores: Array, label: int, own: bool, rule: Contest) -> int:
    for unit in range(rule.n_units):
        rule.candidates[unit] = scores[unit] if (rule.unit_classes[unit] == label) == own else np.inf
    return lowest(rule.candidates, rule.n_units, metric.noise)


@inline
def attract_and_repel(
    metric: Metric, samples: Array, step: int, blocks: Array, scores: Array, winner: int, rule: Contest
) -> None:
    right = rule.pair[0] = _nearest_on_side(metric, scores, rule.classes[step], True, rule)
    wrong = rule.pair[1] = _nearest_on_side(metric, scores, rule.classes[step], False, rule)
    near, rival = scores[right] * scores[right], scores[wrong] * scores[wrong]
    mu = (near - rival) / (near + rival) if near + rival > 0 else 0.0
    f = 1 / (1 + np.exp(-rule.steepness[step] * mu))
    strength = rule.rates[step] * 4 * f * (1 - f)
    rule.pair_pulls[0] = strength * (1 - mu) / 2  # d- / (d+ + d-)
    rule.pair_pulls[1] = -strength * (1 + mu) / 2  # d+ / (d+ + d-)
    for side in range(2):
        block, lane = divmod(rule.pair[side], BLOCK)
        rule.pulls[lane] = rule.pair_pulls[side]
        move(samples[step], blocks[block : block + 1], rule.pulls)  # w += pull * (x - w)
        rule.pulls[lane] = 0.0


class LvqLearner(Learner):
    """`row_classes` has the class of each of the rows that `present` will be given. Classes are whole numbers."""

    loop = online_loop(nearest, attract_and_repel)

    def __init__(
        self,
        codebook: Array,
        metric: Metric,
        total: int,
        unit_classes: Array,
        row_classes: Array,
        rate: Ends = LVQ_RATE,
        steepness: Ends = STEEPNESS,
    ) -> None:
        super().__init__(codebook, metric, total)
        self.unit_classes, self.row_classes = np.array(unit_classes, np.intp), np.asarray(row_classes, np.intp)
        self.rate, self.steepness = rate, steepness
        if self.unit_classes.shape != (self.n_units,) or len(np.unique(self.unit_classes)) < 2:
            raise ValueError("each unit needs a class, and there must be two classes or more")

    def present(
        self, rows: Array, order: Array, done: int, tick: Callable[[float], None] | None = None, threads: int = 1
    ) -> Array:
        self._first_step, self._classes = done, self.row_classes[order]
        if not np.isin(self._classes, self.unit_classes).all():
            raise ValueError("a row's class has no unit")
        return super().present(rows, order, done, tick, threads)

    def rule_for(self, steps: Array) -> Contest:
        progress = self.progress(steps)
        return Contest(
            n_units=self.n_units,
            unit_classes=self.unit_classes,
            classes=self._classes[steps - self._first_step],
            rates=np.interp(progress, (0, 1), self.rate),
            steepness=geometric(self.steepness, progress),
            pair=np.zeros(2, np.intp),
            pair_pulls=np.zeros(2),
            candidates=scores_for(self.blocks),
            pulls=np.zeros(BLOCK),
        )
