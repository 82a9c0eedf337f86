"""Community table or measurements, and what follows for blank cells."""

import numpy as np

from somlab.tables.sheet import Column, Floats, is_whole, probe


def with_blanks_as_zero(columns: list[Column]) -> Floats:
    values, blank = probe(columns)
    return np.where(blank, 0, values)


def is_sparse(values: Floats) -> bool:
    """Many zeros, spread over the columns. A few 0/1 columns among measurements do not qualify."""
    zeros = values == 0
    spread = zeros.any(axis=0).mean() > 0.5
    return bool(values.shape[1] >= 3 and spread and zeros.sum() >= 0.2 * np.isfinite(values).sum())


def is_community(columns: list[Column]) -> bool:
    return is_sparse(probe(columns)[0]) and not any((column.values < 0).any() for column in columns)


def has_zeros(columns: list[Column]) -> bool:
    return any((column.values == 0).any() for column in columns)


def could_be_abundances(columns: list[Column]) -> bool:
    """Whether zero is a believable value for the blanks: a penguin whose mass is blank does not weigh nothing."""
    values, blank = probe(columns)
    occurring = np.isfinite(values).any(axis=0)
    if not occurring.any() or (values < 0).any():
        return False
    values, share = values[:, occurring], blank[:, occurring].mean()
    least, most = np.nanmin(values, axis=0), np.nanmax(values, axis=0)
    small_counts = is_whole(values) and np.median(least) <= 5
    reaches_towards_zero = np.mean(least <= 0.15 * most) >= 0.5
    return bool(share >= 0.4 or (small_counts and share >= 0.05) or (reaches_towards_zero and share >= 0.15))
