"""The steps that every search is made of: score a tile in float32, find its leaders, settle close calls in float64."""

import numpy as np

from somlab.engine.backend import COMPLETE, GAPS
from somlab.engine.compiler import Array, inline
from somlab.engine.cpu.packing import PANEL, Packed, Panels, Scratch
from somlab.engine.metrics import BLOCK, BRAYCURTIS, CHEBYSHEV, block_distances, is_angular, is_squared, lowest
from somlab.engine.vectors import LANES, Vector, filled, greater, if_less, lesser, load, multiply_add, store

TRUSTED_SIZE = 1e30  # a longer row may have overflowed float32


@inline
def _add_term(metric: int, score: Vector, values: Vector, present: Vector, unit: float) -> Vector:
    if metric == CHEBYSHEV:
        return greater(score, abs(values - unit) * present)
    if not is_squared(metric):
        return multiply_add(abs(values - unit), present, score)
    return multiply_add(values, unit, score)


@inline
def sweep(
    metric: int, tile: Array, depth: int, panels: Panels, visited: Array, start: Vector, biased: bool, scores: Array
) -> None:
    """Score each visited slot: start, its bias if `biased`, and the metric's terms over `depth` vectors."""
    for place in range(len(visited)):
        panel = np.uint64(visited[place])
        slot = panel * np.uint64(PANEL)
        s0 = s1 = s2 = s3 = s4 = s5 = start
        if biased:
            bias = panels.bias[slot:]
            s0, s1, s2, s3, s4, s5 = s0 + bias[0], s1 + bias[1], s2 + bias[2], s3 + bias[3], s4 + bias[4], s5 + bias[5]
        for k in range(np.uint64(depth)):
            at = np.intp(k) * LANES
            values = present = load(tile, at)
            if not is_squared(metric):
                present = load(tile, at + depth * LANES)
            s0 = _add_term(metric, s0, values, present, panels.values[panel, k, 0])
            s1 = _add_term(metric, s1, values, present, panels.values[panel, k, 1])
            s2 = _add_term(metric, s2, values, present, panels.values[panel, k, 2])
            s3 = _add_term(metric, s3, values, present, panels.values[panel, k, 3])
            s4 = _add_term(metric, s4, values, present, panels.values[panel, k, 4])
            s5 = _add_term(metric, s5, values, present, panels.values[panel, k, 5])
        first = place * PANEL * LANES
        store(scores, first, s0)
        store(scores, first + LANES, s1)
        store(scores, first + 2 * LANES, s2)
        store(scores, first + 3 * LANES, s3)
        store(scores, first + 4 * LANES, s4)
        store(scores, first + 5 * LANES, s5)


@inline
def find_leaders(n_slots: int, scratch: Scratch) -> None:
    # Scores are compared by their bits, on the integer units. Only negative scores sort wrongly that way, among
    # themselves, and a negative score is a zero with rounding error: two of them are a close call in any case.
    least = following = filled(np.int32(0x7F800000))
    leading = filled(np.int32(0))
    for slot in range(n_slots):
        score = load(scratch.score_bits, slot * LANES)
        following = lesser(following, greater(least, score))
        leading = if_less(score, least, slot, leading)
        least = lesser(least, score)
    store(scratch.leader_bits, 0, least)
    store(scratch.leader_bits, LANES, following)
    store(scratch.leading_slot, 0, leading)


@inline
def unit_in(slot: int, panels: Panels, scratch: Scratch) -> int:
    place, within = divmod(np.uint32(slot), np.uint32(PANEL))
    unit: int = panels.units[np.uint64(scratch.visited[place] * PANEL + within)]
    return unit


@inline
def want_blocks(lane: int, bound: float, n_slots: int, panels: Panels, scratch: Scratch) -> None:
    """Mark the blocks with a unit that the screen did not put beyond `bound`."""
    for block in range(len(scratch.wanted_blocks)):
        scratch.wanted_blocks[block] = not bound < np.inf
    for slot in range(n_slots):
        if not scratch.scores[slot, lane] > bound:
            scratch.wanted_blocks[unit_in(slot, panels, scratch) // BLOCK] = True


@inline
def settle(metric: int, sample: Array, taken: int, packed: Packed, scratch: Scratch) -> int:
    """The best unit of the wanted blocks in float64, other than `taken`."""
    for block in range(len(packed.blocks)):
        distances = filled(np.inf)
        if scratch.wanted_blocks[block]:
            distances = block_distances(metric, sample, packed.weights, packed.blocks[block], False, None, None)
        store(scratch.distances, block * BLOCK, distances)
    if taken >= 0:
        scratch.distances[taken] = np.inf
    return lowest(metric, scratch.distances, packed.n_units)


@inline
def rank_tile(
    metric: int,
    rows: Array,
    findings: Array,
    first: int,
    n_slots: int,
    packed: Packed,
    panels: Panels,
    scratch: Scratch,
    ranked: Array,
) -> None:
    """From the scores of the tile that starts at row `first`, fill its part of `ranked`: best units, then second."""
    for rank in range(len(ranked)):
        find_leaders(n_slots, scratch)
        for lane in range(min(LANES, len(rows) - first)):
            row, slot, size = np.uint64(first + lane), scratch.leading_slot[lane], scratch.sizes[lane]
            bound = abs(scratch.leaders[0, lane]) * packed.ratio + size * packed.spread + packed.floor
            # With gaps, a unit's direction differs from row to row, which the screen cannot follow.
            if (is_angular(metric) and findings[row] != COMPLETE) or not size < TRUSTED_SIZE:
                bound = np.inf
            if metric == BRAYCURTIS and size < 1e-3 * rows.shape[1]:  # the flushed values would count
                bound = np.inf
            if findings[row] > GAPS or rank >= packed.n_units:
                ranked[rank, row] = -1
            elif scratch.leaders[1, lane] > bound:
                ranked[rank, row] = unit_in(slot, panels, scratch)
                if rank + 1 < len(ranked):
                    scratch.scores[slot, lane] = np.inf
            else:
                want_blocks(lane, bound, n_slots, panels, scratch)
                ranked[rank, row] = settle(metric, rows[row], ranked[0, row] if rank else -1, packed, scratch)
                for slot in range(n_slots if rank + 1 < len(ranked) else 0):
                    if unit_in(slot, panels, scratch) == ranked[rank, row]:
                        scratch.scores[slot, lane] = np.inf
