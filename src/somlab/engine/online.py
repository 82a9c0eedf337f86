"""The one loop of online learning, and Kohonen's rule as a competition and an adaptation.

A competition is `compete(metric, sample, blocks, scores, rule) -> winner`: it fills `scores` and names the winner.
An adaptation is `adapt(sample, blocks, scores, winner, step, rule)`: it moves units. `rule` holds their settings.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from somlab.engine.compiler import Array, inline, kernel
from somlab.engine.grid import Grid
from somlab.engine.metrics import BLOCK, Metric, block_distances, is_plain, lowest, measure_all, pulled, scores_for
from somlab.engine.neighborhood import fill_profiles, strength
from somlab.engine.vectors import filled, lanes_below, load, prefetch, store

WORK_AT_ONCE = 200_000_000  # values touched in one call of a kernel, which is how long Ctrl-C waits
_NO_PULL = 1e-18  # moves a unit by less than float64 resolves, at the scale of the data


@inline
def _nothing_owed(blocks: Array, rule: Any) -> None:
    return


def online_loop(
    compete: Callable[..., int], adapt: Callable[..., None], finish: Callable[..., None] = _nothing_owed
) -> Callable[..., None]:
    """A kernel that presents `rows[order]` one by one, changes `blocks` in place and notes each step's winner.

    An adaptation may leave its move to the next competition; `finish(blocks, rule)` then makes the last one.
    """

    def loop(metric: int, rows: Array, order: Array, blocks: Array, scores: Array, rule: Any, winners: Array) -> None:
        for step in range(len(order)):
            following = order[min(step + 1, len(order) - 1)] * rows.shape[1]
            for at in range(following, following + rows.shape[1] + 8, 8):
                prefetch(rows, at)
            sample = rows[order[step]]
            winners[step] = compete(metric, sample, blocks, scores, rule)
            adapt(sample, blocks, scores, winners[step], step, rule)
        finish(blocks, rule)

    loop.__qualname__ = f"online_{compete.__name__}_{adapt.__name__}"  # its name in the cache
    return kernel(loop)


@inline
def nearest(metric: int, sample: Array, blocks: Array, scores: Array, rule: Any) -> int:
    measure_all(metric, sample, rule.weights, blocks, scores)
    return lowest(metric, scores, rule.n_units)


@inline
def _moves(pulls: Array, block: int) -> bool:
    return bool(lanes_below(filled(_NO_PULL), load(pulls, block * BLOCK)))


@inline
def move(sample: Array, blocks: Array, pulls: Array) -> None:
    """w += pull (x - w), for each unit and each feature that the sample has."""
    for block in range(len(blocks)):
        if _moves(pulls, block):
            units, block_pulls = blocks[block], load(pulls, block * BLOCK)
            for k in range(len(sample)):
                pulled(units, k, sample, block_pulls, False)


class Kohonen(NamedTuple):
    n_units: int
    weights: Array
    rates: Array  # one a step
    radii: Array
    bubble: bool
    hexagonal: bool
    pitch: float
    rows_apart: Array  # by the difference in rows, the way round a torus included
    half_cols_apart: Array
    by_rows: Array
    by_half_cols: Array
    pulls: Array  # after a step: rate * neighbourhood, for each unit
    owed: Array  # the sample that the pulls are towards, until that move is made; NaN if none is owed
    sample: Array


def kohonen_rule(grid: Grid, metric: Metric, neighborhood: str, blocks: Array, rates: Array, radii: Array) -> Kohonen:
    return Kohonen(
        n_units=grid.n_units,
        weights=metric.weights,
        rates=rates,
        radii=radii,
        bubble=neighborhood == "bubble",
        hexagonal=grid.hexagonal,
        pitch=grid.pitch,
        rows_apart=grid.rows_apart(np.arange(grid.rows)).astype(np.uint64),
        half_cols_apart=grid.half_cols_apart(np.arange(2 * grid.cols)).astype(np.uint64),
        by_rows=np.empty(grid.rows),
        by_half_cols=np.empty(2 * grid.cols),
        pulls=scores_for(blocks),
        owed=np.full(blocks.shape[1], np.nan),
        sample=np.empty(blocks.shape[1]),
    )


@inline
def move_and_find_nearest(metric: int, sample: Array, blocks: Array, scores: Array, rule: Kohonen) -> int:
    """The last step's move and this step's distances, in one pass through the codebook."""
    for k in range(len(sample)):
        rule.sample[k] = sample[k]
    plain = is_plain(rule.sample, rule.weights) & is_plain(rule.owed, rule.weights)
    for block in range(len(blocks)):
        if _moves(rule.pulls, block):
            pulls = load(rule.pulls, block * BLOCK)
            distances = block_distances(metric, rule.sample, rule.weights, blocks[block], plain, rule.owed, pulls)
        else:
            distances = block_distances(metric, rule.sample, rule.weights, blocks[block], plain, None, None)
        store(scores, block * BLOCK, distances)
    return lowest(metric, scores, rule.n_units)


@inline
def draw_neighborhood(sample: Array, blocks: Array, scores: Array, winner: int, step: int, rule: Kohonen) -> None:
    fill_profiles(rule.bubble, rule.radii[step], rule.pitch, rule.by_rows, rule.by_half_cols)
    rows, cols, rate = len(rule.by_rows), len(rule.by_half_cols) // 2, rule.rates[step]
    winner_row, winner_col = divmod(winner, cols)
    for row in range(rows):
        vertical = rule.by_rows[rule.rows_apart[np.uint64(abs(row - winner_row))]]
        shift = ((row & 1) - (winner_row & 1) if rule.hexagonal else 0) - 2 * winner_col
        for col in range(cols):
            horizontal = rule.by_half_cols[rule.half_cols_apart[np.uint64(abs(2 * col + shift))]]
            rule.pulls[np.uint64(row * cols + col)] = rate * strength(rule.bubble, vertical, horizontal)
    for k in range(len(sample)):
        rule.owed[k] = sample[k]


@inline
def make_last_move(blocks: Array, rule: Kohonen) -> None:
    move(rule.owed, blocks, rule.pulls)
    for k in range(len(rule.owed)):
        rule.owed[k] = np.nan


kohonen_steps = online_loop(move_and_find_nearest, draw_neighborhood, make_last_move)
