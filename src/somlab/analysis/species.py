"""Diversity, rare species, and how much each species structures the map."""

import re
from math import ceil

import numpy as np
import pandas as pd
from scipy.special import entr

from somlab.analysis.group_statistics import ratio
from somlab.compute.compiler import Array
from somlab.core.sampling import fixed_sample
from somlab.errors import SomlabError
from somlab.estimators.som import SOM

_MOST_TERMS = 200_000_000  # pairs of units times variables


def diversity(abundances: pd.DataFrame, rare: pd.DataFrame | None = None) -> pd.DataFrame:
    """Each sample's `richness` and `shannon` index, in natural logarithms. Presences alone have only the first."""
    values = np.nan_to_num(np.hstack([each.to_numpy(float) for each in (abundances, rare) if each is not None]))
    indices = {"richness": (values > 0).sum(axis=1)}
    if not np.isin(values, (0, 1)).all():
        indices["shannon"] = entr(ratio(values, values.sum(axis=1, keepdims=True))).sum(axis=1)
    return pd.DataFrame(indices, abundances.index)


def fewest_occurrences(given: int | str, samples: int) -> int:
    """From a number of samples, or a share of them such as '5%'."""
    if share := re.fullmatch(r"(\d+\.?\d*) ?%", str(given)):
        return ceil(round(float(share[1]) / 100 * samples, 9))
    if not re.fullmatch("[0-9]+", str(given)):
        raise SomlabError(f"--min-occurrences cannot be {given!r}: give a number of samples, or a share such as 5%.")
    return int(given)


def structuring_index(som: SOM) -> Array:
    """Park et al. (2006): for each variable, the sum over all pairs of units of |w_j - w_k| / their grid distance.

    It is large for a species whose plane has a strong gradient. On a vast map, some units stand for all.
    """
    codebook, units = som.codebook_, np.arange(len(som.codebook_))
    some = fixed_sample(units, max(50, _MOST_TERMS // codebook.size))
    total = np.zeros(codebook.shape[1])
    for unit in some:
        total += ratio(np.ones(len(units)), som.grid_.distance(unit, units)) @ np.abs(codebook - codebook[unit])
    return np.asarray(total / 2 * len(units) / len(some))
