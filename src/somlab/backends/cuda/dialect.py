"""What the Triton kernels are written with: their decorator, and the engine's constants in a form they may read."""

from collections.abc import Callable
from typing import Any, TypeAlias

import triton
import triton.language as tl

from somlab.core import metrics
from somlab.core.blocks import TIE_RATIO
from somlab.core.formulas import ANGLE_NOISE

Block: TypeAlias = tl.tensor

SQUARES = tl.constexpr(metrics.SQUARES)
ABSOLUTE_MAX = tl.constexpr(metrics.ABSOLUTE_MAX)
ABSOLUTE_RATIO = tl.constexpr(metrics.ABSOLUTE_RATIO)
# The exact kernels take a FORM: the metric's screen, or one of these for an angle.
ANGLE, CENTRED_ANGLE = tl.constexpr(-1), tl.constexpr(-2)
TIE_EXCESS = tl.constexpr(TIE_RATIO - 1)  # a literal in a kernel is float32, where the ratio itself is 1
TIE_ANGLE = tl.constexpr(ANGLE_NOISE)
INFINITY = tl.constexpr(float("inf"))

TILE = tl.constexpr(128)  # units screened at once; a unit's place in its tile is its lane
# A close call is a record of int32: the row, the first and last tile that may hold its unit, and a bit for each lane.
CALL_WORDS = tl.constexpr(8)


def jit(function: Callable[..., Any]) -> Any:
    """Triton would otherwise compile again for counts that are 1 or multiples of 16."""
    return triton.jit(function, do_not_specialize=["n_rows", "n_units"])


def blocks_for(count: int, size: int) -> int:
    """As `triton.cdiv`, whose wrapper takes longer than a small kernel."""
    return -(-count // size)


def step_for(n_features: int) -> int:
    """How many features a float64 kernel reads at a time: a power of two."""
    return min(1 << (n_features - 1).bit_length(), 128)
