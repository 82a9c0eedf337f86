"""Neural gas: every unit moves by rate * exp(-rank / lambda), and the best two are linked."""

from typing import NamedTuple

import numpy as np

from somlab.engine.compiler import Array, inline
from somlab.engine.edges import link_and_age, runner_up
from somlab.engine.learner import Learner
from somlab.engine.metrics import BLOCK, Metric, scores_for
from somlab.engine.online import move, nearest, online_loop
from somlab.engine.schedules import Ends, geometric
from somlab.engine.vectors import filled, if_less, load, store

GAS_RATE, LAST_LAMBDA = (0.5, 0.005), 0.01
_FAINTEST = 1e-17  # a share of the winner's pull that float64 would not notice


def usual_lambda(n_units: int) -> Ends:
    return n_units / 2, LAST_LAMBDA


class Gas(NamedTuple):
    n_units: int
    weights: Array
    rates: Array  # one a step
    lambdas: Array
    max_age: int
    links: Array
    second: Array  # after a step: the second-best unit
    by_rank: Array
    taken: Array
    pulls: Array  # after a step: for each unit


@inline
def nearest_two(metric: int, sample: Array, blocks: Array, scores: Array, rule: Gas) -> int:
    winner = nearest(metric, sample, blocks, scores, rule)
    rule.second[0] = runner_up(metric, scores, rule.n_units, winner)
    return winner


@inline
def _count_nearer(scores: Array, n_units: int, counts: Array) -> None:
    """Comparing all pairs takes no branch, which makes it quicker than a sort for some hundreds of units."""
    for start in range(0, len(scores), BLOCK):
        own, even, odd = load(scores, start), filled(0.0), filled(0.0)
        for pair in range((n_units + 1) // 2):  # the padding is infinite, and so is never nearer
            even = if_less(filled(scores[2 * pair]), own, even + 1.0, even)
            odd = if_less(filled(scores[2 * pair + 1]), own, odd + 1.0, odd)
        store(counts, start, even + odd)


@inline
def draw_by_rank(sample: Array, blocks: Array, scores: Array, winner: int, step: int, rule: Gas) -> None:
    pulls, rate, second = rule.pulls, rule.rates[step], rule.second[0]
    fall = np.exp(-1 / rule.lambdas[step])  # the ratio between the pulls of successive ranks
    if fall * fall < _FAINTEST:
        for unit in range(len(pulls)):
            pulls[unit] = 0.0
        pulls[second] = rate * fall
        pulls[winner] = rate
    else:
        share = 1.0
        for rank in range(rule.n_units):
            rule.by_rank[rank], rule.taken[rank] = rate * share, 0
            share = share * fall if share > _FAINTEST else 0.0
        _count_nearer(scores, rule.n_units, pulls)
        for unit in range(rule.n_units):
            nearer = np.uint64(pulls[unit])  # units that tie take the next ranks in turn
            pulls[unit] = rule.by_rank[nearer + rule.taken[nearer]]
            rule.taken[nearer] += 1
        for unit in range(rule.n_units, len(pulls)):
            pulls[unit] = 0.0
    move(sample, blocks, pulls)
    link_and_age(rule.links, rule.n_units, winner, second, rule.max_age)


class GasLearner(Learner):
    loop = online_loop(nearest_two, draw_by_rank)

    def __init__(
        self, codebook: Array, metric: Metric, total: int, rate: Ends, reach: Ends, max_age: int, links: Array
    ) -> None:
        super().__init__(codebook, metric, total)
        self.rate, self.reach, self.max_age, self.links = rate, reach, max_age, links

    def rule_for(self, steps: Array) -> Gas:
        lambdas = geometric(self.reach, self.progress(steps))
        return Gas(
            n_units=self.n_units,
            weights=self.metric.weights,
            rates=geometric(self.rate, self.progress(steps)),
            lambdas=lambdas,
            max_age=self.max_age,
            links=self.links,
            second=np.zeros(1, np.intp),
            by_rank=np.zeros(self.n_units),
            taken=np.zeros(self.n_units, np.uint64),
            pulls=scores_for(self.blocks),
        )
