"""The codebook as a low-precision screen sees it: centred, weighted and brought to a known size.

A search screens all units in low precision, with a bound on the error. If no other unit comes within that bound of the
best, the best is certain; otherwise those that do are measured by the metric's formula, in float64.
"""

import numpy as np

from somlab.compute.compiler import Array
from somlab.core.metrics import ABSOLUTE_RATIO, SQUARES, Metric
from somlab.core.rows import DeviceArray, namespace

ROUNDING = 2.0**-24  # float32's


def feature_factors(metric: Metric) -> Array:
    """What each feature is multiplied by, so that a screen needs no weights."""
    return metric.weights**0.5 if metric.screen == SQUARES else metric.weights


def greatest_stretch(metric: Metric, size: float, single: bool) -> float:
    """The limit on stretching nearly equal units to `size`. With `single`, the stretched factors must fit float32."""
    stretch = size / (1e-12 if metric.angular else 1e-140)
    return min(stretch, 1e30 / float(feature_factors(metric).max())) if single else stretch


def difference_bounds(metric: Metric, n_features: int) -> tuple[float, float, float]:
    """(ratio, slope, floor) for a float32 screen by |x - w|.

    A unit may be the true best if its score <= the least score * ratio + the row's size * slope + floor.
    """
    accumulated = (2 * n_features + 8) * ROUNDING
    if metric.screen == ABSOLUTE_RATIO:
        return 1 + 5 * accumulated, 0.0, 16 * ROUNDING
    return 1 + 3 * accumulated, 16 * ROUNDING, 1e-11 * n_features


def directions(metric: Metric, weights: DeviceArray, rows: DeviceArray) -> DeviceArray:
    """Complete float64 rows at length 1, where cosine and correlation rank units as Euclidean distance does."""
    if metric.centred:
        first = int(np.argmax(metric.weights > 0))
        rows = rows - rows[:, first : first + 1]
        rows = rows - (rows * weights).sum(1)[:, None] / weights.sum()
    lengths = (rows * rows * weights).sum(1)[:, None] ** 0.5
    return rows / namespace(rows).where(lengths > 0, lengths, 1.0)
