"""p-values from simulated null statistics, and q-values for many tests."""

import numpy as np
from scipy.stats import false_discovery_control

from somlab.engine.compiler import Array

LEVEL = 0.05


def p_values(observed: Array | float, null: Array) -> Array:
    """The share of trials (the first axis of `null`) that reach the observed value, which counts as one of them."""
    reached = (null >= observed - 1e-9 * np.abs(observed)).sum(axis=0)
    return np.where(np.isnan(observed), np.nan, (1 + reached) / (1 + len(null)))


def q_values(p: Array) -> Array:
    """Benjamini and Hochberg's adjustment. NaN marks a test that could not be made."""
    q, tested = np.array(p, dtype=float), ~np.isnan(p)
    if tested.any():
        q[tested] = false_discovery_control(q[tested])
    return q
