"""Permutation tests that respect repeated visits, and q-values for many tests."""

from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array
from scipy.stats import false_discovery_control

from somlab.analysis.partitions import memberships
from somlab.compute.compiler import Array
from somlab.compute.threads import spans

LEVEL = 0.05
PERMUTATIONS = 999
_VALUES_AT_ONCE = 1_000_000

Statistic = Callable[[Array], Array]  # from (..., groups, features) sums to (..., tests)


def p_values(observed: Array | float, null: Array) -> Array:
    """The share of trials (the first axis of `null`) that reach the observed value, which counts as one of them."""
    return np.where(np.isnan(observed), np.nan, (1 + _reached(observed, null)) / (1 + len(null)))


def _reached(observed: Array | float, null: Array) -> Array:
    return np.asarray((null >= observed - 1e-9 * np.abs(observed)).sum(axis=0))


def q_values(p: Array) -> Array:
    """Benjamini and Hochberg's adjustment. NaN marks a test that could not be made."""
    q, tested = np.array(p, dtype=float), ~np.isnan(p)
    if tested.any():
        q[tested] = false_discovery_control(q[tested])
    return q


def permutation_test(
    statistic: Statistic, features: Array, groups: Array, subjects: Array | None, times: int, rng: np.random.Generator
) -> Array:
    """The p-values of a statistic of the sums of (rows, features) in each group.

    With `subjects`, each subject's mean is permuted among the subjects, and the rows' deviations from it within the
    subject. So what is constant within subjects moves as whole subjects, and with one row each, rows move freely.
    """
    members = memberships(np.unique(groups, return_inverse=True)[1], len(np.unique(groups)))
    subjects = np.arange(len(groups)) if subjects is None else np.unique(subjects, return_inverse=True)[1]
    by_subject = np.argsort(subjects, kind="stable")
    members, features, subjects = members[by_subject], features[by_subject], subjects[by_subject]
    visits = csr_array((np.ones(len(subjects)), (subjects, np.arange(len(subjects)))))
    means, shares = visits @ features / np.bincount(subjects)[:, None], visits @ members
    deviations = features - means[subjects]
    varies = np.abs(deviations).max() > 1e-12 * np.abs(features).max()

    observed = statistic(members.T @ features)
    reached, each = np.zeros(observed.shape), len(groups) * min(members.shape[1], features.shape[1])
    for span in spans(times, 1 + _VALUES_AT_ONCE // (each + members.shape[1] * features.shape[1])):
        trials = span.stop - span.start
        sums = _permuted_sums(shares, means, rng.permuted(np.tile(np.arange(len(means)), (trials, 1)), axis=1))
        if varies:
            sums += _permuted_sums(members, deviations, np.argsort(subjects + rng.random((trials, len(subjects)))))
        reached += _reached(observed, statistic(sums))
    return np.asarray((1 + reached) / (1 + times))


def shift_test(statistic: Statistic, features: Array, groups: Array, times: int, rng: np.random.Generator) -> Array:
    """As `permutation_test`, for rows in order of time. The features slide along the groups, and keep their runs.

    They are reflected at the ends: joined end to start, a trend would get a jump, and pass one time in four.
    """
    members, count = memberships(groups, groups.max() + 1), len(groups)
    reflected = np.r_[0:count, count - 1 : -1 : -1, 0:count]
    shifts = 1 + rng.permutation(2 * count - 1)[:times]
    null = np.array([statistic(members.T @ features[reflected[shift : shift + count]]) for shift in shifts])
    return p_values(statistic(members.T @ features), null)


def _permuted_sums(members: Array, features: Array, orders: Array) -> Array:
    """(orders, groups, features). Either side may be permuted, and the narrower is quicker."""
    if features.shape[1] < members.shape[1]:
        return np.asarray((np.ascontiguousarray(features.T).take(orders, axis=1) @ members).transpose(1, 2, 0))
    return np.asarray((np.ascontiguousarray(members.T).take(orders, axis=1) @ features).transpose(1, 0, 2))
