"""The exact search: a float32 screen of a tile of rows against every unit, then float64 for the close calls."""

from typing import NamedTuple

import numpy as np

from somlab.engine.backend import COMPLETE, GAPS
from somlab.engine.compiler import Array, inline, kernel
from somlab.engine.cpu.tiles import fill_directions, fill_tile, mark_gaps, row_sizes
from somlab.engine.metrics import (
    BLOCK,
    BRAYCURTIS,
    CHEBYSHEV,
    EUCLIDEAN,
    Metric,
    aligned_zeros,
    block_distances,
    is_angular,
    is_squared,
    lowest,
    scores_for,
    to_blocks,
)
from somlab.engine.screening import ROUNDING, difference_bounds, frame
from somlab.engine.vectors import LANES, Vector, filled, greater, if_less, lesser, load, multiply_add, store

PANEL = 6  # units scored at once: their running sums fill the registers
_SIZE = 2.0**20  # of the largest value in the screen, far from float32's overflow and underflow alike
_TRUSTED_SIZE = 1e30


class Packed(NamedTuple):
    """A codebook, ready for the search."""

    n_units: int
    centre: Array
    scale: Array
    panels: Array  # (panels, depth, PANEL): what each vector of a tile is combined with
    bias: Array
    blocks: Array
    weights: Array
    # A unit may be the true best if its score <= best * ratio + row size * spread + floor.
    ratio: float
    spread: float
    floor: float


class Scratch(NamedTuple):
    tile: Array
    directions: Array
    sizes: Array
    scores: Array  # (units, LANES)
    score_bits: Array
    totals: Array
    leaders: Array  # (2, LANES): the least score and the next
    leader_bits: Array
    leading_unit: Array
    distances: Array


def pack(metric: Metric, codebook: Array, blocks: Array, dtype: np.dtype[np.floating], gaps: bool) -> Packed:
    n_units, n_features = codebook.shape
    view = frame(metric, metric.weights, codebook, _SIZE, single=dtype == np.float32 and not metric.angular)
    units = np.where(np.abs(view.units) < 1e-12, 0, view.units)  # subnormal products are slow; `floor` covers the loss
    if metric.squared:
        # |x - w|^2 = |x|^2 + x . (-2 w) + present . w^2, off by at most accumulated (|x| + |w|)^2, and
        # (|x| + |w|)^2 <= 5 (|x|^2 + |x - w|^2). Either of two scores may be off, hence twice that, and a tenth spare.
        units = np.hstack([-2 * units, units * units]) if gaps else -2 * units
        accumulated = (units.shape[1] + 12) * ROUNDING
        ratio, spread, floor = 1 + 11 * accumulated, 11 * accumulated, 1e-15 * n_features
    else:
        ratio, spread, floor = difference_bounds(metric, n_features)
    panels = to_blocks(units, PANEL, np.float32)
    bias = np.zeros(len(panels) * PANEL, np.float32)
    bias[:n_units] = (view.units**2 if metric.squared else view.units).sum(axis=1) + view.penalty
    if not np.isfinite(bias).all() or ratio > 1.1:  # past the reach of these bounds: measure every unit
        floor = np.inf
    return Packed(n_units, view.centre, view.scale, panels, bias, blocks, metric.weights, ratio, spread, floor)


def scratch_for(packed: Packed) -> Scratch:
    n_features = len(packed.centre)
    tile = aligned_zeros((2 * n_features, LANES), np.float32)
    tile[n_features:] = 1
    scores, totals = aligned_zeros((2, len(packed.bias), LANES), np.float32)
    leaders = np.zeros((2, LANES), np.float32)
    return Scratch(
        tile=tile,
        directions=np.zeros((LANES, n_features)),
        sizes=np.zeros(LANES, np.float32),
        scores=scores,
        score_bits=scores.view(np.int32),
        totals=totals,
        leaders=leaders,
        leader_bits=leaders.view(np.int32),
        leading_unit=np.zeros(LANES, np.int32),
        distances=scores_for(packed.blocks),
    )


@inline
def _add_term(metric: int, score: Vector, values: Vector, present: Vector, unit: float) -> Vector:
    if metric == CHEBYSHEV:
        return greater(score, abs(values - unit) * present)
    if not is_squared(metric):
        return multiply_add(abs(values - unit), present, score)
    return multiply_add(values, unit, score)


@inline
def _sweep(
    metric: int, tile: Array, depth: int, packed: Packed, start: Vector, biased: np.float32, scores: Array
) -> None:
    """scores[unit] = start + biased * bias[unit] + the metric's terms over the tile's first `depth` vectors."""
    panels, bias = packed.panels, packed.bias
    for panel in range(len(panels)):
        unit = panel * PANEL
        s0, s1, s2 = start + biased * bias[unit], start + biased * bias[unit + 1], start + biased * bias[unit + 2]
        s3, s4, s5 = start + biased * bias[unit + 3], start + biased * bias[unit + 4], start + biased * bias[unit + 5]
        for k in range(np.uint64(depth)):
            at = np.intp(k) * LANES
            values = present = load(tile, at)
            if not is_squared(metric):
                present = load(tile, at + depth * LANES)
            s0 = _add_term(metric, s0, values, present, panels[panel, k, 0])
            s1 = _add_term(metric, s1, values, present, panels[panel, k, 1])
            s2 = _add_term(metric, s2, values, present, panels[panel, k, 2])
            s3 = _add_term(metric, s3, values, present, panels[panel, k, 3])
            s4 = _add_term(metric, s4, values, present, panels[panel, k, 4])
            s5 = _add_term(metric, s5, values, present, panels[panel, k, 5])
        store(scores, unit * LANES, s0)
        store(scores, (unit + 1) * LANES, s1)
        store(scores, (unit + 2) * LANES, s2)
        store(scores, (unit + 3) * LANES, s3)
        store(scores, (unit + 4) * LANES, s4)
        store(scores, (unit + 5) * LANES, s5)


@inline
def _screen(metric: int, gaps: bool, packed: Packed, scratch: Scratch) -> None:
    """Score the tile against every unit."""
    tile, scores, n_features = scratch.tile, scratch.scores, len(packed.centre)
    sizes, off, on = row_sizes(metric, tile, n_features), np.float32(0), np.float32(1)
    store(scratch.sizes, 0, sizes)
    if not is_squared(metric):
        _sweep(metric, tile, n_features, packed, filled(off), off, scores)
    else:
        _sweep(metric, tile, n_features * (2 if gaps else 1), packed, sizes, off if gaps else on, scores)
    if metric == BRAYCURTIS:
        presence = tile[n_features:]
        _sweep(EUCLIDEAN, presence, n_features if gaps else 0, packed, sizes, off if gaps else on, scratch.totals)
        for at in range(0, packed.n_units * LANES, LANES):
            store(scores, at, load(scores, at) / load(scratch.totals, at))


@inline
def _find_leaders(n_units: int, scratch: Scratch) -> None:
    # Scores are compared by their bits, on the integer units. Only negative scores sort wrongly that way, among
    # themselves, and a negative score is a zero with rounding error: two of them are a close call in any case.
    least = following = filled(np.int32(0x7F800000))
    leading = filled(np.int32(0))
    for unit in range(n_units):
        score = load(scratch.score_bits, unit * LANES)
        following = lesser(following, greater(least, score))
        leading = if_less(score, least, unit, leading)
        least = lesser(least, score)
    store(scratch.leader_bits, 0, least)
    store(scratch.leader_bits, LANES, following)
    store(scratch.leading_unit, 0, leading)


@inline
def _settle(metric: int, sample: Array, lane: int, bound: float, taken: int, packed: Packed, scratch: Scratch) -> int:
    """The best unit in float64, other than `taken`, among those that the screen did not put beyond `bound`."""
    for block in range(len(packed.blocks)):
        distances = filled(np.inf)
        for unit in range(block * BLOCK, min(packed.n_units, (block + 1) * BLOCK)):
            if not scratch.scores[unit, lane] > bound:
                distances = block_distances(metric, sample, packed.weights, packed.blocks[block])
                break
        store(scratch.distances, block * BLOCK, distances)
    if taken >= 0:
        scratch.distances[taken] = np.inf
    return lowest(metric, scratch.distances, packed.n_units)


@kernel
def search(metric: int, rows: Array, findings: Array, packed: Packed, scratch: Scratch, ranked: Array) -> None:
    """Fill `ranked`, (1 or 2, rows), with each row's best unit and its second best."""
    angular = is_angular(metric)
    marked = False
    for first in range(0, len(rows), LANES):
        count, gaps = min(LANES, len(rows) - first), False
        for lane in range(count):
            gaps |= findings[first + lane] == GAPS and not angular
        if angular:
            fill_directions(metric, rows, first, count, packed.weights, scratch.directions)
            fill_tile(scratch.directions, 0, count, packed.centre, packed.scale, scratch.tile)
        else:
            fill_tile(rows, first, count, packed.centre, packed.scale, scratch.tile)
        marked |= gaps  # once a tile has cleared marks of presence, later tiles must set them again
        if marked:
            mark_gaps(scratch.tile, rows.shape[1])
        _screen(metric, gaps, packed, scratch)
        for rank in range(len(ranked)):
            _find_leaders(packed.n_units, scratch)
            for lane in range(count):
                row, unit, size = first + lane, int(scratch.leading_unit[lane]), scratch.sizes[lane]
                bound = abs(scratch.leaders[0, lane]) * packed.ratio + size * packed.spread + packed.floor
                # With gaps, a unit's direction differs from row to row, which the screen cannot follow.
                if (angular and findings[row] != COMPLETE) or not size < _TRUSTED_SIZE:
                    bound = np.inf
                if metric == BRAYCURTIS and size < 1e-3 * rows.shape[1]:  # the flushed values would count
                    bound = np.inf
                if findings[row] > GAPS or rank >= packed.n_units:
                    ranked[rank, row] = -1
                    continue
                if not scratch.leaders[1, lane] > bound:
                    taken = ranked[0, row] if rank else -1
                    unit = _settle(metric, rows[row], lane, bound, taken, packed, scratch)
                ranked[rank, row] = unit
                scratch.scores[unit, lane] = np.inf
