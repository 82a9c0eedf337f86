"""Rows with a standard error e for each value. With c the features' weights, each value counts by v = c / e^2:

    chi-square = sum(v (x - w)^2)        and in the batch rule        w = sum(h x / e^2) / sum(h / e^2)

The distance is the root of chi-square, scaled up for gaps as the Euclidean distance is, which it equals where e = 1.

Every row has a metric of its own, so no screen applies. But a box around some units bounds them under any v: none is
nearer than the box's nearest point. The search descends a tree of boxes, nearest first, all in float64.
"""

from collections.abc import Callable
from typing import NamedTuple, Self

import numpy as np

from somlab.backends.cpu.rows import CpuRows
from somlab.compute.compiler import Array, frozen, inline, kernel
from somlab.compute.threads import for_each, spans
from somlab.compute.vectors import (
    Vector,
    filled,
    first_lane,
    greater,
    lanes_below,
    least_lane,
    lesser,
    load,
    root,
    store,
)
from somlab.core.blocks import BLOCK, TIE_RATIO, least_of, scores_for, to_blocks, within
from somlab.core.metrics import Metric, as_rows
from somlab.core.rows import GAPS, Match, Result

_FAR = 1e300  # where padding lies: so far from any row that its chi-square is infinite


class _Tree(NamedTuple):
    """A leaf is a block of units, and a branch a block of leaves. Boxes are in blocks: (blocks, features, BLOCK)."""

    blocks: Array  # the units, in the leaves' order
    units: Array  # (leaves * BLOCK,): the number of each
    leaf_low: Array
    leaf_high: Array
    branch_low: Array
    branch_high: Array
    n_branches: int


class UncertainRows(CpuRows):
    """`errors` are positive and finite wherever `data` has a value."""

    plain = False

    def __init__(self, data: Array, metric: Metric, row_weights: Array | None, threads: int, errors: Array) -> None:
        super().__init__(data, metric, row_weights, threads)
        self.errors = as_rows(errors)

    def subset(self, indices: Array) -> Self:
        return type(self)(self.take(indices), self.metric, None, self.threads, self.errors[indices])

    def map_reduce(
        self, work: Callable[[Array, Array | None], Result], add: Callable[[Result, Result], Result]
    ) -> Result:
        return add(super().map_reduce(work, add), work(self.errors, self.row_weights))

    def match(self, codebook: Array, distance: bool = False, second: bool = False) -> Match:
        tree = _grow_tree(codebook, self._typical_precision())
        ranked, distances = np.empty((self.n_rows, 1 + second), np.intp), np.empty(self.n_rows)

        def search(span: slice) -> None:
            scratch = np.empty((2, self.n_features)), scores_for(tree.branch_low), np.empty((2, BLOCK)), np.empty(2)
            rows = self.data[span], self.errors[span], self.status[span]
            _search(*rows, self.metric.weights, tree, *scratch, ranked[span], distances[span])

        for_each(search, self._spans(codebook), self.threads)
        return Match(ranked[:, 0], distances[: self.n_rows * distance], ranked[:, 1:].reshape(-1))

    def sums(self, codebook: Array) -> Array:
        sums = np.zeros((len(codebook), 2 * self.n_features))
        weights = np.ones(self.n_rows) if self.row_weights is None else self.row_weights
        _add_rows(self.data, self.errors, frozen(weights), np.ascontiguousarray(self.match(codebook).unit), sums)
        return sums

    def distances(self, codebook: Array) -> Array:
        blocks = to_blocks(codebook)
        distances = np.empty((self.n_rows, len(blocks) * BLOCK))

        def measure(span: slice) -> None:
            terms = np.empty((2, self.n_features))
            _measure(self.data[span], self.errors[span], self.metric.weights, blocks, terms, distances[span])

        for_each(measure, self._spans(codebook), self.threads)
        return distances[:, : len(codebook)]

    def _typical_precision(self) -> Array:
        some = slice(None, None, 1 + self.n_rows // 512)
        errors = np.where(np.isnan(self.data[some]), np.inf, self.errors[some])
        return np.asarray(np.median(np.sqrt(self.metric.weights) / errors, axis=0))


def _grow_tree(codebook: Array, precision: Array) -> _Tree:
    """Halve the units again and again across their widest feature, in whole branches and then in whole leaves."""
    order, pending = np.arange(len(codebook)), [slice(0, len(codebook))]
    scaled = np.ascontiguousarray((codebook * precision).T)
    while pending:
        span = pending.pop()
        if (count := span.stop - span.start) > BLOCK:
            whole, values = BLOCK**2 if count > BLOCK**2 else BLOCK, scaled.take(order[span], axis=1)
            middle = whole * (-(-count // whole) // 2)
            order[span] = order[span][values[np.ptp(values, axis=1).argmax()].argpartition(middle)]
            pending += [slice(span.start, span.start + middle), slice(span.start + middle, span.stop)]

    def in_blocks(values: Array) -> Array:
        return to_blocks(np.pad(values, ((0, -len(values) % BLOCK), (0, 0)), constant_values=_FAR))

    def boxes(size: int) -> tuple[Array, Array]:
        starts, ordered = np.arange(0, len(order), size), codebook[order]
        return in_blocks(np.minimum.reduceat(ordered, starts)), in_blocks(np.maximum.reduceat(ordered, starts))

    units = np.pad(order, (0, -len(order) % BLOCK), constant_values=-1)
    return _Tree(in_blocks(codebook[order]), units, *boxes(BLOCK), *boxes(BLOCK**2), len(spans(len(order), BLOCK**2)))


@inline
def _prepare(sample: Array, errors: Array, weights: Array, terms: Array) -> float:
    """Fill `terms` with x and v, both 0 in a gap. Returns the factor that scales a sum up for the gaps."""
    observed = whole = 0.0
    for k in range(len(sample)):
        present, error = sample[k] == sample[k], np.float64(errors[k])
        terms[0, k], terms[1, k] = sample[k] if present else 0.0, weights[k] / (error * error) if present else 0.0
        observed, whole = observed + (weights[k] if present else 0.0), whole + weights[k]
    return whole / observed


@inline
def _to_units(terms: Array, units: Array) -> Vector:
    total = filled(0.0)
    for k in range(terms.shape[1]):
        apart = load(units, k * BLOCK) - terms[0, k]
        total += apart * terms[1, k] * apart
    return total


@inline
def _to_boxes(terms: Array, low: Array, high: Array) -> Vector:
    total = filled(0.0)
    for k in range(terms.shape[1]):
        apart = lesser(greater(load(low, k * BLOCK), terms[0, k]), load(high, k * BLOCK)) - terms[0, k]
        total += apart * terms[1, k] * apart
    return total


@inline
def _offer(unit: int, score: float, leaders: Array, least: Array) -> None:
    """Put a unit among the `leaders`, whose scores are `least`, if it belongs there. A tie goes to the lower unit."""
    for rank in range(len(leaders)):
        ahead = score * TIE_RATIO < least[rank] or (score <= least[rank] * TIE_RATIO and unit < leaders[rank])
        if unit >= 0 and (ahead or leaders[rank] < 0):
            leaders[rank], least[rank], unit, score = unit, score, leaders[rank], least[rank]


@inline
def _search_branch(terms: Array, tree: _Tree, branch: int, scratch: Array, leaders: Array, least: Array) -> None:
    bounds, scores = scratch[0], scratch[1]
    store(bounds, 0, _to_boxes(terms, tree.leaf_low[branch], tree.leaf_high[branch]))
    while True:
        nearest = least_lane(load(bounds, 0))
        if nearest == np.inf or nearest > least[len(leaders) - 1] * TIE_RATIO:
            return
        leaf = within(bounds, nearest)[0]
        bounds[leaf], leaf = np.inf, branch * BLOCK + leaf
        if leaf >= len(tree.blocks):  # padding, under weights so small that it seems in reach
            return
        store(scores, 0, _to_units(terms, tree.blocks[leaf]))
        # Only the leaf's own best can be the best, but any that beats the second may be the second.
        limit = least[len(leaders) - 1] if len(leaders) > 1 else min(least[0], least_lane(load(scores, 0)))
        close = lanes_below(filled(limit * TIE_RATIO), load(scores, 0)) ^ ((1 << BLOCK) - 1)
        while close:
            lane, close = first_lane(close), close & (close - 1)
            _offer(tree.units[leaf * BLOCK + lane], scores[lane], leaders, least)


@kernel
def _search(
    rows: Array,
    errors: Array,
    status: Array,
    weights: Array,
    tree: _Tree,
    terms: Array,
    bounds: Array,
    scratch: Array,
    least: Array,
    ranked: Array,
    distances: Array,
) -> None:
    """rows, errors: (rows, features); terms: (2, features); bounds: one a branch; ranked: (rows, 1 or 2)."""
    for row in range(len(rows)):
        leaders, distances[row] = ranked[row], np.nan
        for rank in range(len(leaders)):
            leaders[rank], least[rank] = -1, np.inf
        if status[row] > GAPS:
            continue
        factor = _prepare(rows[row], errors[row], weights, terms)
        for block in range(len(tree.branch_low)):
            store(bounds, block * BLOCK, _to_boxes(terms, tree.branch_low[block], tree.branch_high[block]))
        while True:
            nearest = least_of(bounds, tree.n_branches)
            if nearest == np.inf or nearest > least[len(leaders) - 1] * TIE_RATIO:
                break
            branch = within(bounds, nearest)[0]
            bounds[branch] = np.inf
            _search_branch(terms, tree, branch, scratch, leaders, least)
        distances[row] = np.sqrt(least[0] * factor)


@kernel
def _measure(rows: Array, errors: Array, weights: Array, blocks: Array, terms: Array, distances: Array) -> None:
    """distances: (rows, blocks * BLOCK)."""
    for row in range(len(rows)):
        factor = _prepare(rows[row], errors[row], weights, terms)
        for block in range(len(blocks)):
            store(distances[row], block * BLOCK, root(_to_units(terms, blocks[block]) * factor))


@kernel
def _add_rows(rows: Array, errors: Array, weights: Array, units: Array, sums: Array) -> None:
    """To the sums of each row's unit, (units, 2 features): weight x / e^2, and after those weight / e^2."""
    n_features = rows.shape[1]
    for row in range(len(rows)):
        for k in range(n_features if units[row] >= 0 else 0):
            if rows[row, k] == rows[row, k]:
                share = weights[row] / (np.float64(errors[row, k]) * errors[row, k])
                sums[units[row], k] += share * rows[row, k]
                sums[units[row], n_features + k] += share
