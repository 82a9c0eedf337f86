"""Columns that took no part in training: how they lie on the map, and whether they differ between clusters."""

import numpy as np
import pandas as pd

from somlab.analysis.distances import some_of
from somlab.analysis.group_statistics import GroupMoments, ratio
from somlab.analysis.significance import p_values, q_values
from somlab.engine.compiler import Array

PERMUTATIONS = 999
MOST_TESTED_ROWS = 5000
MOST_CLASSES = 200


def is_measured(column: pd.Series) -> bool:
    return bool(pd.api.types.is_numeric_dtype(column) and not pd.api.types.is_bool_dtype(column))


def has_classes(column: pd.Series) -> bool:
    """Whether a column sorts the rows into groups, as a treatment or a year does and a note or a weight does not."""
    classes, present = column.nunique(), column.count()
    if is_measured(column):
        if not 1 < classes <= min(50, present / 3):
            return False
        steps = np.diff(np.unique(column.dropna().to_numpy(dtype=float)))
        return bool((steps == 1).all() or (classes <= 5 and (steps == steps.round()).all()))
    return bool(1 < classes <= MOST_CLASSES and classes < present)


def as_numbers(column: pd.Series) -> Array:
    values = column.to_numpy(dtype=float, na_value=np.nan)
    return np.where(np.isfinite(values), values, np.nan)


def means_by(groups: Array, count: int, column: pd.Series) -> Array:
    return np.asarray(GroupMoments(as_numbers(column)[:, None], groups, count).means[:, 0])


def counts_by(groups: Array, count: int, column: pd.Series) -> pd.DataFrame:
    """The number of rows of each class (columns) in each of `count` groups (rows)."""
    codes, classes = pd.factorize(column, sort=True)
    known = (codes >= 0) & (groups >= 0)
    counts = np.bincount(groups[known] * len(classes) + codes[known], minlength=count * len(classes))
    names = [f"{name:.15g}" if isinstance(name, float) else name for name in classes]
    return pd.DataFrame(counts.reshape(count, len(classes)), columns=names)


def compare_clusters(labels: pd.DataFrame, groups: Array, rng: np.random.Generator) -> pd.DataFrame:
    """A permutation test for each column. These columns did not shape the clusters, so permuting them is fair."""
    count = int(groups.max()) + 1
    rows = [_compare(column, groups, count, rng) for _, column in labels.items()]
    table = pd.DataFrame(rows, labels.columns.rename("variable"), ["kind", "samples", "effect", "p_value"])
    table["q_value"] = q_values(table["p_value"].to_numpy(dtype=float))
    typical = [_typical(column, groups, count) for _, column in labels.items()]
    return table.join(pd.DataFrame(typical, table.index, [f"cluster_{number + 1}" for number in range(count)]))


def _typical(column: pd.Series, groups: Array, count: int) -> list[object]:
    """Each cluster's mean, or its commonest class."""
    if is_measured(column):
        return list(means_by(groups, count, column))
    if not has_classes(column):
        return [None] * count
    counts = counts_by(groups, count, column)
    return list(counts.idxmax(axis=1).where(counts.any(axis=1)))


def _compare(column: pd.Series, groups: Array, count: int, rng: np.random.Generator) -> tuple[str, int, float, float]:
    """The effect is eta squared for numbers, and Cramér's V squared for classes: both run from 0 to 1."""
    measured = is_measured(column)
    values = as_numbers(column) if measured else pd.factorize(column)[0]
    known = np.flatnonzero((groups >= 0) & (~np.isnan(values) if measured else values >= 0))
    known = some_of(known, MOST_TESTED_ROWS, rng)
    kind, values, groups = "number" if measured else "class", values[known], groups[known]
    if len(np.unique(values)) < 2 or len(np.unique(groups)) < 2 or not (measured or has_classes(column)):
        return kind, len(known), np.nan, np.nan

    sizes = np.bincount(groups, minlength=count)
    if measured:
        scores = (values - values.mean()) / values.std()
    else:
        codes = np.unique(values, return_inverse=True)[1]
        expected = np.outer(sizes, np.bincount(codes))

    def effect(groups: Array) -> float:
        if measured:
            return float(ratio(np.bincount(groups, scores, count) ** 2, sizes).sum() / len(groups))
        counts = np.bincount(groups * expected.shape[1] + codes, minlength=expected.size).reshape(expected.shape)
        return float(max(0, ratio(counts**2, expected).sum() - 1) / (min(np.count_nonzero(sizes), codes.max() + 1) - 1))

    null = np.array([effect(rng.permutation(groups)) for _ in range(PERMUTATIONS)])
    return kind, len(known), effect(groups), float(p_values(effect(groups), null))
