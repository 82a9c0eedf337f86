"""Numbers and vectors as captions and formulas show them."""

import numpy as np

from somlab.compute.compiler import Array

_MOST_SHOWN = 5
_NEGLIGIBLE = 1e-4  # of the largest number in sight, which is shown to three digits


def number(value: float, beside: Array | None = None) -> str:
    """A value that is as nothing `beside` these others is 0: a right angle's cosine comes as 6e-17."""
    if np.isnan(value):
        return "?"
    if beside is not None and abs(value) < _NEGLIGIBLE * np.fmax.reduce(np.abs(beside)):
        return "0"
    if 1e-6 <= abs(value) < 1e-4:
        return np.format_float_positional(value, 2, fractional=False, trim="-")
    return f"{value + 0.0:.3g}" if abs(value) < 999.5 or abs(value) >= 1e7 else f"{value:.0f}"


def added(value: float) -> str:
    """As the next term of a sum."""
    return f"{'-' if value < 0 else '+'} {number(abs(value))}"


def vector(values: Array, beside: Array | None = None) -> str:
    whole = len(values) <= _MOST_SHOWN
    shown = [number(value, values if beside is None else beside) for value in (values if whole else values[:3])]
    return f"({', '.join(shown)}{'' if whole else ', …'})"


def distance_formula(x: Array, w: Array, distance: float) -> str:
    """Vectors too long for a line stand as letters, here and below, so that the result stays in sight."""
    working = f" = distance({vector(x)}, {vector(w)})" if len(x) <= 3 else ""
    return f"distance(x, w){working} = {number(distance, np.minimum(np.abs(x), 1))}"


def move_formula(share: str, factor: str, x: Array, w: Array, moved: Array, sign: str = "+") -> str:
    """`share` is the factor of (x - w) in letters, and `factor` is the same in numbers."""
    working = f"{vector(w)} {sign} {factor} {vector(x - w, x)}" if len(x) <= 3 else f"w {sign} {factor} (x - w)"
    return f"w {sign} {share} (x - w) = {working} = {vector(moved)}"


def degrees_between(first: Array, second: Array) -> float:
    """From 0 to 180. A vector of length zero counts as at right angles to all."""
    lengths = np.linalg.norm(first) * np.linalg.norm(second)
    return float(np.degrees(np.arccos(np.clip(first @ second / lengths, -1, 1)))) if lengths else 90.0
