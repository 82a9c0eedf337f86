"""Measuring and comparing partitions."""

import numpy as np
from scipy.optimize import linear_sum_assignment

from somlab.engine.compiler import Array


def memberships(groups: Array, count: int) -> Array:
    """Ones and zeros, with a last axis for the group."""
    return np.eye(count)[groups]


def silhouette(distances: Array, groups: Array) -> float:
    """Rousseeuw's mean silhouette width: 1 for tight groups far apart, 0 for none. A lone item counts as 0."""
    groups = np.unique(groups, return_inverse=True)[1]
    sizes = np.bincount(groups)
    if len(sizes) < 2:
        return 0.0
    totals, own = distances @ memberships(groups, len(sizes)), (np.arange(len(groups)), groups)
    within = totals[own] / np.maximum(sizes[groups] - 1, 1)
    totals[own] = np.inf
    between = (totals / sizes).min(axis=1)
    larger = np.maximum(within, between)
    return float(((between - within) / np.where(larger > 0, larger, 1) * (sizes[groups] > 1)).mean())


def renaming(groups: Array, reference: Array, count: int) -> Array:
    """For each of `count` groups, the reference group that it corresponds to, matched one to one."""
    overlap = np.bincount(groups * count + reference, minlength=count * count).reshape(count, count)
    return np.asarray(linear_sum_assignment(overlap, maximize=True)[1])
