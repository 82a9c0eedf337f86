"""Cross-validation: how far samples lie from a map that never saw them.

A map sits closer to its training rows than to new ones. An outlier can draw a unit most of the way to itself.
"""

from collections.abc import Callable

import numpy as np
from sklearn.base import clone

from somlab.compute.compiler import Array
from somlab.core.rows import Match
from somlab.data import Dataset
from somlab.errors import SomlabError, quiet
from somlab.estimators.som import SOM

FOLDS = 5
_AMPLE_ROWS_PER_UNIT = 50


def folds_of(count: int, in_time: bool) -> Array:
    """Each row's fold. Time steps go in unbroken stretches, or a day's neighbours would stay in the training."""
    return np.arange(count) * FOLDS // count if in_time else np.random.default_rng(0).permutation(count) % FOLDS


def cross_validate(
    som: SOM, data: Dataset, rows: Array, own: Match | None = None, done: Callable[[int], object] = lambda folds: None
) -> tuple[Match, list[int]]:
    """Each row's match on a copy of `som` that was trained without its fold, and how many units each copy used.

    Only `rows` take part. The others keep their `own` match, as do those of a fold whose fit fails, as it does when a
    column's only values are in that fold. Without `own`, they have no unit, and such a failure is an error.
    """
    start = own or Match(np.full(len(data), -1), np.full(len(data), np.nan), np.full(len(data), -1))
    whole, used = Match(start.unit.copy(), start.distance.copy(), start.second.copy()), []
    twin, folds = clone(som).set_params(callback=None, progress=False), folds_of(len(rows), data.in_time)
    for fold in range(FOLDS):
        held = rows[folds == fold]
        try:
            with quiet():
                match = twin.fit(data.take(rows[folds != fold])).match(data.take(held))
        except SomlabError:
            if own is None:
                raise
            continue
        whole.unit[held], whole.distance[held], whole.second[held] = match.unit, match.distance, match.second
        used.append(len(np.union1d(twin.labels_, match.unit)))
        done(fold + 1)
    return whole, used


def needs_refits(som: SOM, rows: int) -> bool:
    """Whether so few rows share each unit that they pull it noticeably towards themselves."""
    return rows < _AMPLE_ROWS_PER_UNIT * len(som.codebook_)


def held_out_match(som: SOM, scaled: Array, own: Match, in_time: bool = False) -> Match:
    """Each scaled row's cross-validated match, or its `own` if the rows are so many that it makes no difference.

    The scaling is not refitted: without an outlier it would stretch, and that fold's distances with it.
    """
    placed = np.flatnonzero(own.unit >= 0)
    if len(placed) < FOLDS or not needs_refits(som, len(placed)):
        return own
    data = Dataset(scaled)
    data.in_time = in_time
    return cross_validate(som._in_scaled_space(), data, placed, own)[0]


def far_out(distances: Array) -> Array:
    """Beyond Tukey's outer fence: three interquartile ranges above the upper quartile."""
    lower, upper = np.nanquantile(distances, [0.25, 0.75])
    return np.asarray(distances > max(upper + 3 * (upper - lower), 1e-12))
