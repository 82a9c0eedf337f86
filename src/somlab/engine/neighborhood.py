"""How strongly a winner draws the units around it."""

import numpy as np

from somlab.engine.compiler import Array, inline, kernel
from somlab.engine.grid import Grid

NEIGHBORHOODS = ("gaussian", "bubble")
FAINTEST = 1e-100  # weaker Gaussian factors count as zero, which keeps their products out of the slow subnormal range


@inline
def _fill_profile(bubble: bool, radius: float, step: float, profile: Array) -> None:
    """profile[i] is one axis's share of the neighbourhood at distance i * step; `strength` joins two shares."""
    if bubble:  # the shares are each half of r^2, less the squared distance: inside where they sum to 0 or more
        for i in range(len(profile)):
            profile[i] = (radius * radius + 1e-9) / 2 - (i * step) * (i * step)
        return
    # exp(-(i step)^2 / 2 r^2) = q^(i^2), and (i + 1)^2 - i^2 = 2 i + 1: one exp serves the whole axis.
    q = np.exp(-step * step / (2 * radius * radius)) if radius > 0 else 0.0
    value, ratio, reached = 1.0, q, 0
    while reached < len(profile) and value > FAINTEST:
        profile[reached] = value
        value, ratio, reached = value * ratio, ratio * (q * q), reached + 1
    for i in range(reached, len(profile)):
        profile[i] = 0.0


@inline
def fill_profiles(bubble: bool, radius: float, pitch: float, by_rows: Array, by_half_cols: Array) -> None:
    _fill_profile(bubble, radius, pitch, by_rows)
    _fill_profile(bubble, radius, 0.5, by_half_cols)


@inline
def strength(bubble: bool, vertical: float, horizontal: float) -> float:
    if bubble:
        return 1.0 if vertical + horizontal >= 0 else 0.0
    return vertical * horizontal


@kernel
def _profiles(bubble: bool, radius: float, pitch: float, by_rows: Array, by_half_cols: Array) -> None:
    fill_profiles(bubble, radius, pitch, by_rows, by_half_cols)


def separable_terms(grid: Grid, neighborhood: str, radius: float) -> list[tuple[Array, Array]]:
    """The neighbourhood as a sum of products f[rows apart] * g[half columns apart]."""
    by_rows, by_half_cols = np.empty(grid.rows), np.empty(2 * grid.cols)
    _profiles(neighborhood == "bubble", float(radius), grid.pitch, by_rows, by_half_cols)
    if neighborhood == "gaussian":
        return [(by_rows, by_half_cols)]
    widths = np.searchsorted(-by_half_cols, by_rows, side="right")  # a disc is a stack of strips
    half_cols = np.arange(len(by_half_cols))
    return [((widths == width) * 1.0, (half_cols < width) * 1.0) for width in np.unique(widths[widths > 0])]
