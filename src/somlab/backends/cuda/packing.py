"""The codebook as the screen reads it: centred, weighted, stretched to a known size and rounded.

A row x enters the screen as (x - centre) * scale. This is done again in every epoch, so it takes two launches.
"""

from typing import NamedTuple

import numpy as np
import torch
import triton.language as tl
from torch import Tensor

from somlab.backends.cuda.dialect import INFINITY, TILE, Block, blocks_for, jit
from somlab.backends.error_bounds import feature_factors, greatest_stretch
from somlab.compute.compiler import Array
from somlab.core.metrics import ABSOLUTE_RATIO, SQUARES, Metric

_SIZE = tl.constexpr(8.0)  # of a unit's largest value: in the middle of float16's range, so rows may be far from it
_PACKED_UNITS = 16  # for one program
_SCANNED_UNITS, _SCANNED_FEATURES = 512, 4  # at a time; few features, so that a narrow codebook still has many programs


class Units(NamedTuple):
    values: Tensor  # float16 (planes, padded units, depth) for products; float32 (depth, padded units) for differences
    bias: Tensor  # infinite for the padding
    limits: Tensor  # the longest unit's length, and the farthest that rounding took a unit


def factors_for(metric: Metric, single: bool) -> Array:
    """Each feature's factor, and then the most by which they may all be stretched."""
    return np.append(feature_factors(metric), greatest_stretch(metric, _SIZE.value, single))


class Framed:
    """A float64 codebook, of directions if the metric is angular. `dtype` is that of the rows."""

    def __init__(self, metric: Metric, factors: Tensor, codebook: Tensor, dtype: torch.dtype) -> None:
        self.metric, self.factors, self.codebook = metric, factors, codebook
        n_units, n_features = codebook.shape
        self.centre, self.scale = (codebook.new_empty(n_features, dtype=dtype) for _ in range(2))
        self.reach = codebook.new_empty(n_features)
        _extents[(blocks_for(n_features, _SCANNED_FEATURES),)](
            *(codebook, n_units, factors, self.centre, self.reach),
            CENTRED=metric.screen != ABSOLUTE_RATIO,
            FEATURES=n_features,
            UNITS=_SCANNED_UNITS,
            STEP=_SCANNED_FEATURES,
        )

    def packed(self, step: int, halves: int, gaps: bool) -> Units:
        """With the features padded to a multiple of `step`. Products will use so many float16 `halves` of a value."""
        codebook, squared = self.codebook, self.metric.screen == SQUARES
        n_units, n_features = codebook.shape
        padded, depth = blocks_for(n_units, TILE.value) * TILE.value, blocks_for(n_features, step) * step
        shape, dtype = ((4 if gaps else 2, padded, depth), torch.half) if squared else ((depth, padded), torch.float)
        units = Units(
            codebook.new_empty(shape, dtype=dtype),
            codebook.new_empty(padded, dtype=torch.float),
            codebook.new_zeros(2, dtype=torch.float),
        )
        _pack[(padded // _PACKED_UNITS,)](
            *(codebook, n_units, self.factors, self.centre, self.reach, self.scale, *units),
            HALVES=halves if squared else 0,
            ANGULAR=self.metric.angular,
            GAPS=gaps,
            FEATURES=n_features,
            UNITS=_PACKED_UNITS,
            STEP=step,
            DEPTH=depth,
        )
        return units


@jit
def _extents(
    codebook: Block,
    n_units: Block,
    factors: Block,
    centre: Block,
    reach: Block,
    CENTRED: tl.constexpr,
    FEATURES: tl.constexpr,
    UNITS: tl.constexpr,
    STEP: tl.constexpr,
) -> None:
    """centre[k] = the mean of w[:, k], in centre's own type; reach[k] = max |w[:, k] - centre[k]| * factors[k]."""
    feature = tl.program_id(0) * STEP + tl.arange(0, STEP)
    inside, start = feature < FEATURES, tl.full((), 0, tl.int32)
    total, low = tl.zeros((UNITS, STEP), tl.float64), tl.full((UNITS, STEP), INFINITY, tl.float64)
    high = -low
    while start < n_units:
        unit = (start + tl.arange(0, UNITS))[:, None]
        values = tl.load(codebook + tl.minimum(unit, n_units - 1) * FEATURES + feature[None, :], inside[None, :], 0.0)
        total += tl.where(unit < n_units, values, 0.0)
        low, high = tl.minimum(low, values), tl.maximum(high, values)
        start += UNITS
    mean = tl.sum(total, 0) / n_units if CENTRED else tl.zeros((STEP,), tl.float64)
    if centre.dtype.element_ty == tl.float32:
        mean = tl.minimum(tl.maximum(mean, -1e30), 1e30).to(tl.float32).to(tl.float64)
    farthest = tl.maximum(tl.max(high, 0) - mean, mean - tl.min(low, 0))
    tl.store(centre + feature, mean, inside)
    tl.store(reach + feature, farthest * tl.load(factors + feature, inside, 0.0), inside)


@jit
def _store_halves(at: Block, plane: Block, values: Block) -> tuple[Block, Block]:
    """Two float16 numbers whose sum is nearly the value, a plane apart. They are returned in float64."""
    high = values.to(tl.float32).to(tl.float16)
    low = (values - high.to(tl.float64)).to(tl.float32).to(tl.float16)
    tl.store(at, high)
    tl.store(at + plane, low)
    return high.to(tl.float64), low.to(tl.float64)


@jit
def _pack(
    codebook: Block,
    n_units: Block,
    factors: Block,
    centre: Block,
    reach: Block,
    scale: Block,
    packed: Block,
    bias: Block,
    limits: Block,
    HALVES: tl.constexpr,
    ANGULAR: tl.constexpr,
    GAPS: tl.constexpr,
    FEATURES: tl.constexpr,
    UNITS: tl.constexpr,
    STEP: tl.constexpr,
    DEPTH: tl.constexpr,
) -> None:
    """Fill `scale` and the three parts of `Units`, for w = (codebook - centre) * scale.

    With HALVES, the planes are the halves of -2 w, and with GAPS also those of w^2, which then leaves the bias, |w|^2.
    """
    unit, step = tl.program_id(0) * UNITS + tl.arange(0, UNITS), tl.arange(0, STEP)
    real, padded = unit < n_units, tl.num_programs(0) * UNITS
    farthest = tl.zeros((STEP,), tl.float64)
    for start in range(0, DEPTH, STEP):
        farthest = tl.maximum(farthest, tl.load(reach + start + step, start + step < FEATURES, 0.0))
    stretch = tl.minimum(_SIZE / tl.max(farthest, 0), tl.load(factors + FEATURES))

    zero = tl.zeros((UNITS,), tl.float64)
    size, moved, given_size = zero, zero, zero
    for start in range(0, DEPTH, STEP):
        feature = start + step
        inside = feature < FEATURES
        factor, shift = tl.load(factors + feature, inside, 0.0), tl.load(centre + feature, inside, 0.0).to(tl.float64)
        tl.store(scale + feature, factor * stretch, inside & (tl.program_id(0) == 0))
        given = tl.load(codebook + unit[:, None] * FEATURES + feature[None, :], real[:, None] & inside[None, :], 0.0)
        values = tl.where(real[:, None], (given - shift[None, :]) * factor[None, :] * stretch, 0.0)
        if HALVES == 0:
            tl.store(packed + feature[None, :] * padded + unit[:, None], values)
        else:
            at, plane = packed + unit[:, None] * DEPTH + feature[None, :], padded.to(tl.int64) * DEPTH
            high, low = _store_halves(at, plane, -2 * values)
            kept = (high + low if HALVES == 2 else high) * -0.5
            if GAPS:
                _store_halves(at + 2 * plane, plane, kept * kept)
            size += tl.sum(kept * kept, 1)
            moved += tl.sum((kept - values) * (kept - values), 1)
            given_size += tl.sum(tl.abs(given) * factor[None, :], 1)

    own_bias = zero if GAPS else size
    if ANGULAR:  # a unit with no direction sits at the origin, but is as far as a right angle from any row
        own_bias += tl.where(given_size == 0, stretch * stretch, 0.0)
    tl.store(bias + unit, tl.where(real, own_bias, INFINITY))
    tl.atomic_max(limits, tl.sqrt(tl.max(size, 0)).to(tl.float32))
    tl.atomic_max(limits + 1, tl.sqrt(tl.max(moved, 0)).to(tl.float32))
