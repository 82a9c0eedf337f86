"""A short cut for many features: bound each distance from below on the codebook's own principal axes.

With p the part of a vector on those axes and r the length of the rest, x . w <= p(x) . p(w) + r(x) r(w). A trained
codebook has little besides its first few dozen axes, so the bound is close, and only a few units need measuring.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from scipy.linalg import lu, qr

from somlab.engine.backend import GAPS
from somlab.engine.compiler import Array, inline, kernel
from somlab.engine.cpu.packing import PANEL, Packed, Panels, Scratch, scratch_for, to_panels
from somlab.engine.cpu.screen import TRUSTED_SIZE, find_leaders, settle, sweep, want_blocks
from somlab.engine.cpu.tiles import fill_tile, row_sizes
from somlab.engine.metrics import EUCLIDEAN, aligned_zeros
from somlab.engine.screening import ROUNDING
from somlab.engine.vectors import LANES, filled, greater, lanes_below, load, multiply_add, root, store, total

_FEWEST_FEATURES = 64
_PAIR_COST = 8  # measuring one pair alone, against one pair of a screen


class _Projection(NamedTuple):
    axes: Panels
    units: Panels  # -2 p(w), then -2 r(w)
    error: float  # of a lower bound, relative to |x|^2 + |x - w|^2
    pair_error: float  # the same, for a measured pair
    framed: Array  # the units, padded with zeros to whole vectors


def projected_search(packed: Packed, trial: Array) -> Callable[[Array, Array, Array], int] | None:
    """The search, or None if it would not pay."""
    n_units, n_features = packed.framed.shape
    n_axes = PANEL * min(round(n_features**0.5 / 3), 10)
    share = n_axes / n_units + n_axes / n_features  # of the plain screen's work
    if n_features < _FEWEST_FEATURES or share > 0.6:
        return None
    axes = _principal_axes(packed.framed, n_axes)
    units = packed.framed.astype(np.float64)
    parts, squares = units @ axes, np.einsum("ij,ij->i", units, units)
    rests = np.sqrt(np.maximum(squares - (parts * parts).sum(axis=1), 0) + 1e-12 * squares)
    width = LANES * -(-n_features // LANES)
    projection = _Projection(
        axes=to_panels(axes.T, np.zeros(n_axes)),
        units=to_panels(-2 * np.column_stack([parts, rests]), packed.bias),
        error=3 * (n_axes**0.5 + 2) * (n_features + n_axes) * ROUNDING,
        pair_error=2 * (width // LANES + 32) * ROUNDING,
        framed=aligned_zeros((n_units, width), np.float32),
    )
    projection.framed[:, :n_features] = packed.framed

    def search(rows: Array, findings: Array, ranked: Array) -> int:
        scratch = scratch_for(packed, len(projection.units.values))
        parts, samples = aligned_zeros((n_axes + 1, LANES), np.float32), aligned_zeros((LANES, width), np.float32)
        bounds, leaders = np.zeros(LANES, np.float32), np.zeros(LANES, np.intp)
        return _screen_projected(rows, findings, packed, projection, scratch, parts, samples, bounds, leaders, ranked)

    pairs = search(trial, np.zeros(len(trial), np.int8), np.empty((1, len(trial)), np.intp))
    return search if share + _PAIR_COST * pairs / (len(trial) * n_units) < 0.8 else None


def _principal_axes(units: Array, n_axes: int) -> Array:
    """Orthonormal columns, by one round of subspace iteration. Any such are correct; principal ones are quick."""
    mixed = units.T @ np.random.default_rng(0).standard_normal((len(units), n_axes), np.float32)
    mixed = units.T @ (units @ lu(mixed, permute_l=True, check_finite=False)[0])
    return np.asarray(qr(mixed.astype(np.float64), mode="economic", check_finite=False)[0])


@inline
def _squared_distance(sample: Array, unit: Array) -> float:
    squares = filled(np.float32(0))
    for at in range(0, len(sample), LANES):
        gap = load(sample, at) - load(unit, at)
        squares = multiply_add(gap, gap, squares)
    result: float = total(squares)
    return result


@inline
def _bound_from_below(packed: Packed, projection: _Projection, scratch: Scratch, parts: Array) -> None:
    n_features, n_axes = len(packed.centre), len(parts) - 1
    sizes, zero = row_sizes(EUCLIDEAN, scratch.tile, n_features), filled(np.float32(0))
    store(scratch.sizes, 0, sizes)
    sweep(EUCLIDEAN, scratch.tile, n_features, projection.axes, scratch.visited[: n_axes // PANEL], zero, False, parts)
    rest = greater(sizes - row_sizes(EUCLIDEAN, parts, n_axes), zero) + sizes * projection.error  # too long is safe
    store(parts, n_axes * LANES, root(rest))
    sweep(EUCLIDEAN, parts, n_axes + 1, projection.units, scratch.visited, sizes, True, scratch.scores)


@kernel
def _screen_projected(
    rows: Array,
    findings: Array,
    packed: Packed,
    projection: _Projection,
    scratch: Scratch,
    parts: Array,
    samples: Array,
    bounds: Array,
    first_leaders: Array,
    ranked: Array,
) -> int:
    """Returns how many pairs it measured. Their distances replace the lower bounds among the scores."""
    scores, leaders, pairs = scratch.scores, scratch.leaders, 0
    for first in range(0, len(rows), LANES):
        count = min(LANES, len(rows) - first)
        fill_tile(rows, first, count, packed.centre, packed.scale, scratch.tile)
        _bound_from_below(packed, projection, scratch, parts)
        for lane in range(count):
            sample, given = samples[lane], rows[first + lane]
            for k in range(len(given)):
                sample[k] = (given[k] - packed.centre[k]) * packed.scale[k]
        for rank in range(len(ranked)):
            find_leaders(packed.n_units, scratch)
            store(bounds, 0, filled(np.float32(-np.inf)))
            for lane in range(count):
                unit, size = scratch.leading_slot[lane], scratch.sizes[lane]
                least = _squared_distance(samples[lane], projection.framed[unit])
                leaders[0, lane], leaders[1, lane], scores[unit, lane] = least, np.inf, least
                first_leaders[lane] = unit
                if size < TRUSTED_SIZE:
                    bounds[lane] = least + (least + size) * 2 * projection.error + packed.floor
            for unit in range(packed.n_units):
                lanes, lane = lanes_below(load(scores, unit * LANES), load(bounds, 0)), 0
                while lanes:
                    if lanes & 1 and unit != first_leaders[lane]:
                        scores[unit, lane] = _squared_distance(samples[lane], projection.framed[unit])
                        _challenge(unit, lane, scratch)
                        pairs += 1
                    lanes, lane = (lanes >> 1) & 0x7FFFFFFFFFFFFFFF, lane + 1
            for lane in range(count):
                row, unit, size = first + lane, scratch.leading_slot[lane], scratch.sizes[lane]
                least = leaders[0, lane]
                bound = least + (least + size) * projection.pair_error + packed.floor if size < TRUSTED_SIZE else np.inf
                if findings[row] <= GAPS and not leaders[1, lane] > bound:
                    want_blocks(lane, bound, packed.n_units, projection.units, scratch)
                    unit = settle(EUCLIDEAN, rows[row], ranked[0, row] if rank else -1, packed, scratch)
                ranked[rank, row], scores[unit, lane] = unit if findings[row] <= GAPS else -1, np.inf
    return pairs


@inline
def _challenge(unit: int, lane: int, scratch: Scratch) -> None:
    """Let a measured unit take the lead, or second place."""
    leaders, distance = scratch.leaders, scratch.scores[unit, lane]
    leaders[1, lane] = min(leaders[1, lane], max(distance, leaders[0, lane]))
    if distance < leaders[0, lane]:
        leaders[0, lane], scratch.leading_slot[lane] = distance, unit
