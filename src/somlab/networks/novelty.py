"""How far from a map an ordinary new sample may lie.

A map sits closer to the rows it was trained on than to new ones, on a small table several times closer. The limit
therefore comes from rows that were held out of refits of the same map.
"""

import warnings
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from somlab.engine.compiler import Array
from somlab.errors import SomlabError, SomlabWarning
from somlab.networks.som import SOM
from somlab.tables.vocabulary import respelled

FEWEST_SAMPLES = 5
_FOLDS = 5
_ENOUGH_HELD_OUT = 1000
_MOST_ROWS = 20_000
_ROWS_A_UNIT_WITHOUT_OPTIMISM = 50
_UNSEEN_SHARE_RANGE = (0.25, 0.9)


def calibrate(som: SOM, table: Any) -> SOM:
    """Learn from the training table what is ordinary, and keep it in the map for `place` to score novelty by.

    Refits the map up to five times. With fewer than five usable samples there is nothing to learn from.
    """
    named = isinstance(table, pd.DataFrame) and hasattr(som, "feature_names_in_")
    frame = respelled(table, som.feature_names_in_) if named else pd.DataFrame(np.asarray(table))
    rng = np.random.default_rng(0)
    large = len(frame) >= _ROWS_A_UNIT_WITHOUT_OPTIMISM * len(som.codebook_)
    frame = frame.iloc[rng.choice(len(frame), min(len(frame), _MOST_ROWS) if large else len(frame), replace=False)]
    if not named:
        frame = frame.to_numpy()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", SomlabWarning)  # fitting has said it all
        match = som.match(frame)
        frame, distances = frame[match.unit >= 0], np.array(match.distance[match.unit >= 0], float)
        som.metadata_.pop("novelty", None)
        if len(frame) < FEWEST_SAMPLES:
            return som
        if named:
            frame = frame.reindex(columns=som.feature_names_in_, fill_value=0)
        if not large:
            distances = _held_out(som, frame, distances)
    som.metadata_["novelty"] = {"distance": _limit(distances), "samples": len(distances)}
    if som.is_for_communities and named:
        shares = _shares_of_species_found_nowhere_else(np.nan_to_num(frame.to_numpy(float)))
        som.metadata_["novelty"]["unseen_share"] = float(np.clip(_limit(shares), *_UNSEEN_SHARE_RANGE))
    return som


def novelty(som: SOM, distances: Array, unseen_shares: Array | None) -> Array:
    """Each sample's distance, or share of unseen species if that is worse, over its limit. Above 1 is novel."""
    limits = som.metadata_["novelty"]
    scores = np.asarray(distances / limits["distance"])
    if unseen_shares is None or "unseen_share" not in limits:
        return scores
    return np.asarray(np.fmax(scores, unseen_shares / limits["unseen_share"]))


def _held_out(som: SOM, frame: Any, own_distances: Array) -> Array:
    """Distances of rows to refits that never saw them, and never less than to the map itself."""
    rows = getattr(frame, "iloc", frame)
    twin = clone(som).set_params(shape=som.shape_, callback=None, progress=False)
    distances: list[float] = []
    for fold in range(_FOLDS):
        held = np.arange(len(frame)) % _FOLDS == fold
        try:
            refit = twin.fit(rows[~held]).match(rows[held]).distance
        except SomlabError:  # such as a column whose only values are in this fold
            refit = own_distances[held]
        distances.extend(np.fmax(refit, own_distances[held]))
        if len(distances) >= _ENOUGH_HELD_OUT:
            break
    return np.array(distances)


def _limit(ordinary: Array) -> float:
    """The value that one ordinary sample in a hundred exceeds, and at least Tukey's fence for outliers."""
    lower, upper = np.quantile(ordinary, [0.25, 0.75])
    spread = upper - lower
    top = np.quantile(ordinary, 0.99, method="weibull")
    if len(ordinary) < 100 and spread > 0:
        top = min(top, upper + 3 * spread)  # this is the maximum, which one stray training row would carry off
    return float(max(top, upper + 1.5 * spread, 1e-12))


def _shares_of_species_found_nowhere_else(abundances: Array) -> Array:
    only_here = (abundances > 0).sum(axis=0) == 1
    return np.asarray(abundances[:, only_here].sum(axis=1) / np.maximum(abundances.sum(axis=1), 1e-300))
