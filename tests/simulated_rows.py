"""A simulated table with all that a piece of it can get wrong, and a comparison of two maps of it."""

import numpy as np


def awkward_rows(n_rows=6000, seed=0):
    """Sorted groups; gaps in one stretch only; a column that starts empty; and rows with nothing to match on."""
    rng = np.random.default_rng(seed)
    rows = rng.gamma(2, size=(n_rows, 5)) + 4 * rng.random((6, 5))[np.sort(rng.integers(6, size=n_rows))]
    rows[: n_rows // 5, 2] = np.nan
    rows[[0, 1, n_rows // 2, n_rows - 1]] = np.nan
    return rows


def assert_same_map(som, expected):
    assert som.shape_ == expected.shape_
    np.testing.assert_allclose(som.codebook_, expected.codebook_, rtol=1e-9, atol=1e-11)
    np.testing.assert_array_equal(som.labels_, expected.labels_)
