"""Columns that took no part in training: how they lie on the map, and whether they differ between clusters."""

from collections.abc import Collection

import numpy as np
import pandas as pd

from somlab.analysis.descriptors import Descriptors, has_classes, is_measured
from somlab.analysis.group_statistics import GroupMoments, between_squares, ratio
from somlab.analysis.partitions import memberships
from somlab.analysis.significance import LEVEL, PERMUTATIONS, permutation_test, q_values, shift_test
from somlab.compute.compiler import Array
from somlab.core.sampling import some_of
from somlab.tables.joining import classes_in_order

MOST_TESTED_ROWS = 5000
_MOST_TIED = 3  # that are named


def as_numbers(column: pd.Series) -> Array:
    values = column.to_numpy(dtype=float, na_value=np.nan)
    return np.where(np.isfinite(values), values, np.nan)


def means_by(groups: Array, count: int, column: pd.Series) -> Array:
    return np.asarray(GroupMoments(as_numbers(column)[:, None], groups, count).means[:, 0])


def counts_by(groups: Array, count: int, column: pd.Series) -> pd.DataFrame:
    """The number of rows of each class (columns) in each of `count` groups (rows)."""
    codes, classes = classes_in_order(column)
    known = (codes >= 0) & (groups >= 0)
    counts = np.bincount(groups[known] * len(classes) + codes[known], minlength=count * len(classes))
    names = [f"{name:.15g}" if isinstance(name, float) else name for name in classes]
    return pd.DataFrame(counts.reshape(count, len(classes)), columns=names)


def compare_clusters(
    descriptors: Descriptors, groups: Array, count: int, rng: np.random.Generator, by_file: Collection[str] = ()
) -> pd.DataFrame:
    """A permutation test for each column that is not tested `by_file`. None shaped the clusters, so this is fair."""
    labels, untested = descriptors.labels, ("design", int(np.sum(groups >= 0)), None, np.nan, np.nan)
    rows = [untested if name in by_file else _compare(descriptors, name, groups, rng) for name in labels]
    table = pd.DataFrame(rows, labels.columns.rename("variable"), ["kind", "samples", "subject", "effect", "p_value"])
    table["q_value"] = q_values(table["p_value"].to_numpy(dtype=float))
    typical = [_typical(column, groups, count) for _, column in labels.items()]
    return table.join(pd.DataFrame(typical, table.index, [f"cluster_{number + 1}" for number in range(count)]))


def _typical(column: pd.Series, groups: Array, count: int) -> list[object]:
    """Each cluster's mean, or its commonest class."""
    if is_measured(column):
        return list(means_by(groups, count, column))
    if not has_classes(column):
        return [None] * count
    return [_commonest(counts) for _, counts in counts_by(groups, count, column).iterrows()]


def _commonest(counts: pd.Series) -> object:
    if not counts.any():
        return None
    leaders = counts.index[counts == counts.max()]
    if len(leaders) > _MOST_TIED:
        return f"tie of {len(leaders)} classes"
    return leaders[0] if len(leaders) == 1 else "tie: " + " / ".join(map(str, leaders))


def _compare(
    descriptors: Descriptors, name: str, groups: Array, rng: np.random.Generator
) -> tuple[str, int, str | None, float, float]:
    """The effect is eta squared for numbers, and Cramér's V squared for classes: both run from 0 to 1."""
    column = descriptors.labels[name]
    kind = "identifier" if name in descriptors.identifiers else "number" if is_measured(column) else "class"
    kind = "mapped" if name in descriptors.mapped else kind
    values = as_numbers(column) if kind == "number" else pd.factorize(column)[0]
    known = np.flatnonzero((groups >= 0) & (~np.isnan(values) if kind == "number" else values >= 0))
    known = some_of(known, MOST_TESTED_ROWS, rng)
    values, groups = values[known], np.unique(groups[known], return_inverse=True)[1]
    testable = kind == "number" or (kind == "class" and has_classes(column))
    if not testable or len(np.unique(values)) < 2 or groups.max() < 1:
        return kind, len(known), None, np.nan, np.nan

    if kind == "number":
        features, statistic = np.column_stack([(values - values.mean()) / values.std(), np.ones(len(known))]), _eta
    else:
        codes = np.unique(values, return_inverse=True)[1]
        features, statistic = memberships(codes, codes.max() + 1), _cramer
    subject = descriptors.subject_for(name)
    subjects = descriptors.subjects[subject][known] if subject else None
    if kind == "class" and subjects is not None and np.array_equal(pd.factorize(values)[0], pd.factorize(subjects)[0]):
        return "identifier", len(known), None, np.nan, np.nan  # only another name for each subject
    effect = statistic(memberships(groups, groups.max() + 1).T @ features).item()
    if descriptors.least_p(name) > LEVEL:
        return kind, len(known), subject, effect, np.nan
    if descriptors.follows_series(name):
        order = descriptors.in_order_of_time(known)
        if kind == "number":
            features, statistic = np.column_stack([features, features[:, 0] ** 2]), _eta_of_a_stretch
        p = shift_test(statistic, features[order], groups[order], PERMUTATIONS, rng)
    else:
        p = permutation_test(statistic, features, groups, subjects, PERMUTATIONS, rng)
    return kind, len(known), subject, effect, p.item()


def _eta(sums: Array) -> Array:
    """From each group's sum of standard scores and its size."""
    return np.asarray(between_squares(sums[..., 1:], sums[..., :1]) / sums[..., 1:].sum(axis=-2))


def _eta_of_a_stretch(sums: Array) -> Array:
    """A reflected stretch of a series has its own spread, so this also takes each group's sum of squares."""
    total, size, squares = sums.sum(axis=0)
    return np.asarray(between_squares(sums[:, 1:2], sums[:, :1]) / max(squares - total**2 / size, 1e-9))


def _cramer(sums: Array) -> Array:
    """From each group's count of each class."""
    counts = np.maximum(sums, 0)
    margins = counts.sum(axis=-1, keepdims=True) * counts.sum(axis=-2, keepdims=True)
    phi_squared = ratio(counts**2, margins).sum(axis=(-2, -1))[..., None] - 1
    return np.asarray(np.maximum(phi_squared, 0) / (min(counts.shape[-2:]) - 1))
