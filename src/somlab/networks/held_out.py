"""How far samples lie from a map that never saw them.

A map sits closer to its training rows than to new ones. With about a unit for each row, most of them are at 0.
"""

from typing import Any
from warnings import catch_warnings

import numpy as np
from sklearn.base import clone

from somlab.engine.compiler import Array
from somlab.errors import SomlabError, SomlabWarning
from somlab.networks.som import SOM

FOLDS = 5
_ENOUGH_HELD_OUT = 1000
_ROWS_A_UNIT_WITHOUT_OPTIMISM = 50


def folds_of(count: int) -> Array:
    return np.random.default_rng(0).permutation(count) % FOLDS


def needs_refits(som: SOM, rows: int) -> bool:
    """Whether so few rows share each unit that they pull it noticeably towards themselves."""
    return rows < _ROWS_A_UNIT_WITHOUT_OPTIMISM * len(som.codebook_)


def held_out_distances(som: SOM, table: Any, own_distances: Array) -> Array:
    """Each row's distance to a refit without its fifth of the rows, and never less than its distance to `som`.

    `table` is a DataFrame or an array. Rows without a unit get NaN, as do the rest once 1,000 have been held out.
    """
    placed = np.flatnonzero(~np.isnan(own_distances))
    if not needs_refits(som, len(placed)):
        return own_distances
    rows, distances = getattr(table, "iloc", table), np.full(len(own_distances), np.nan)
    twin = clone(som).set_params(shape=som.shape_, callback=None, progress=False)
    folds = folds_of(len(placed))
    for fold in range(FOLDS if len(placed) >= FOLDS else 0):
        held, kept = placed[folds == fold], placed[folds != fold]
        try:
            with catch_warnings(action="ignore", category=SomlabWarning):  # the first fit has said it all
                refit = twin.fit(rows[kept]).match(rows[held]).distance
        except SomlabError:  # such as a column whose only values are in this fold
            refit = own_distances[held]
        distances[held] = np.fmax(refit, own_distances[held])
        if np.count_nonzero(folds <= fold) >= _ENOUGH_HELD_OUT:
            break
    return distances
