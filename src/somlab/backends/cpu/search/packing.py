"""A codebook laid out for the float32 screen, and the scratch that a thread needs to search it."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from somlab.backends.error_bounds import ROUNDING, difference_bounds, directions, feature_factors, greatest_stretch
from somlab.compute.compiler import Array
from somlab.compute.vectors import LANES, aligned_zeros
from somlab.core.blocks import BLOCK, to_blocks
from somlab.core.metrics import ABSOLUTE_RATIO, SQUARES, Metric

# (rows, their status, ranked): fills `ranked`, (1 or 2, rows), with each row's best unit and its second best.
Search = Callable[[Array, Array, Array], object]

PANEL = 6  # units scored at once: their running sums fill the registers
_SIZE = 2.0**20  # of the largest value in the screen, far from float32's overflow and underflow alike


class Panels(NamedTuple):
    values: Array  # (panels, depth, PANEL): what each vector of a tile is combined with
    bias: Array  # (panels, PANEL); infinite for padding
    unbiased: Array  # 0 for each slot, but infinite for padding
    units: Array  # the unit in each slot, or -1


class Packed(NamedTuple):
    n_units: int
    centre: Array  # (features,), as is the next
    scale: Array
    framed: Array  # (units, features), float32
    bias: Array  # (units,): |w|^2 under SQUARES, else sum(w)
    blocks: Array  # the float64 units, for close calls
    # The screen's error, from which `screen._bounds` finds the scores that the true best unit can have.
    ratio: float  # relative to the least score
    slope: float  # relative to the row's size
    floor: float  # absolute
    longest: float  # of the units
    coarseness: float  # error for each unit of the row's length


class Scratch(NamedTuple):
    tile: Array  # (2 * features, LANES)
    directions: Array  # (LANES, features): the rows at length 1, under an angle
    visited: Array  # the panels that the tile is scored against: all of them, unless a search narrows them down
    scores: Array  # (slots of the visited panels, LANES)
    totals: Array  # likewise, for a ratio's denominators
    bounds: Array  # for each lane: the score beyond which no unit can be the best,
    counts: Array  # how many slots are within it,
    slots: Array  # and which, if it is one
    block: Array  # float64 distances, for a close call
    close_slots: Array
    close_distances: Array


def _frame(metric: Metric, codebook: Array, single: bool) -> tuple[Array, Array, Array, Array | float]:
    """The centre, the scale, the units as (w - centre) * scale, and what is added to their scores."""
    dtype, factors = np.float32 if single else np.float64, feature_factors(metric)
    units = directions(metric, metric.weights, codebook) if metric.angular else codebook
    centre = units.mean(0) * (metric.screen != ABSOLUTE_RATIO)
    centre = centre.clip(-1e30, 1e30).astype(dtype) if single else centre
    framed = units - centre
    framed *= factors
    reach = max(framed.max(), -framed.min(), 1e-300)
    stretch = min(_SIZE / reach, greatest_stretch(metric, _SIZE, single))
    framed *= stretch
    # A unit with no direction sits at the origin, but is as far as a right angle from any row.
    penalty = (((units * units * metric.weights).sum(1) == 0) * stretch) * stretch if metric.angular else 0.0
    return centre, (factors * stretch).astype(dtype), framed, penalty


def pack(metric: Metric, codebook: Array, blocks: Array, dtype: np.dtype[np.floating], gaps: bool) -> Packed:
    n_units, n_features = codebook.shape
    single = dtype == np.float32 and not metric.angular
    centre, scale, units, penalty = _frame(metric, codebook, single)
    framed = units.astype(np.float32)
    framed *= np.abs(framed) >= 1e-12  # subnormal products are slow; `floor` covers the loss
    if metric.screen == SQUARES:
        # |x - w|^2 = |x|^2 + x . (-2 w) + |w|^2, off by at most accumulated (|x| + |w|)^2, and
        # (|x| + |w|)^2 <= 5 (|x|^2 + |x - w|^2). Either of two scores may be off, hence twice that, and a tenth spare.
        # Scores leave out |x|^2, so where all units are short the error is less: accumulated |w| (2 |x| + |w|).
        accumulated = (n_features * (1 + gaps) + 12) * ROUNDING
        ratio, slope, floor = 1 + 11 * accumulated, 11 * accumulated, 1e-15 * n_features
        bias = np.einsum("ij,ij->i", units, units) + penalty
    else:
        ratio, slope, floor = difference_bounds(metric, n_features)
        bias = units.sum(axis=1)
    if ratio > 1.1:  # too many features for these bounds: measure every unit
        floor = np.inf
    longest = max(float(bias.max()), 1.0) ** 0.5
    # Directions are rounded in float64 too, which shows once all units point the same way and are stretched far.
    grain = 4 * metric.noise**0.5 * float(scale.max() / metric.weights.max() ** 0.5)
    bounds = ratio, slope, floor + grain * (grain + longest), longest, grain
    return Packed(n_units, centre, scale, framed, bias.astype(np.float32), blocks, *bounds)


def to_panels(values: Array, bias: Array, units: Array | None = None) -> Panels:
    """Row i of `values` goes into slot i."""
    panels = to_blocks(values, PANEL, np.float32)
    padded_bias, padded_units = np.full(len(panels) * PANEL, np.inf, np.float32), np.full(len(panels) * PANEL, -1)
    padded_bias[: len(values)] = bias
    padded_units[: len(values)] = np.arange(len(values)) if units is None else units
    unbiased = np.where(padded_units < 0, np.inf, 0).astype(np.float32)
    return Panels(panels, padded_bias.reshape(-1, PANEL), unbiased.reshape(-1, PANEL), padded_units)


def all_panels(metric: Metric, packed: Packed, gaps: bool) -> Panels:
    """With gaps, |w|^2 over the features present is a second product: present . w^2."""
    units = packed.framed
    if metric.screen == SQUARES:
        units = np.hstack([-2 * units, units * units]) if gaps else -2 * units
    return to_panels(units, packed.bias)


def scratch_for(packed: Packed, n_panels: int) -> Scratch:
    n_features = len(packed.centre)
    tile = aligned_zeros((2 * n_features, LANES), np.float32)
    tile[n_features:] = 1
    scores, totals = aligned_zeros((2, n_panels * PANEL, LANES), np.float32)
    return Scratch(
        tile=tile,
        directions=np.zeros((LANES, n_features)),
        visited=np.arange(n_panels),
        scores=scores,
        totals=totals,
        bounds=np.zeros(LANES, np.float32),
        counts=np.zeros(LANES, np.int32),
        slots=np.zeros(LANES, np.int32),
        block=np.zeros(BLOCK),
        close_slots=np.zeros(n_panels * PANEL, np.intp),
        close_distances=np.empty(n_panels * PANEL),
    )
