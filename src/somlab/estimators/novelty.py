"""How far from a map an ordinary new sample may lie, learnt from rows that were held out of refits of the map."""

from itertools import compress
from typing import Any

import numpy as np
import pandas as pd

from somlab.compute.compiler import Array
from somlab.compute.threads import spans
from somlab.core.rows import Match, Rows
from somlab.data import Dataset
from somlab.data.files import is_file
from somlab.data.frames import spelled_like
from somlab.errors import SomlabError, quiet
from somlab.estimators.held_out import far_out, held_out_match, needs_refits
from somlab.estimators.saving import NoveltyLimits
from somlab.estimators.som import SOM

FEWEST_SAMPLES = 5
_MOST_ROWS = 20_000
_UNSEEN_SHARE_RANGE = (0.25, 0.9)
_SHUFFLES = 20
_NEAR_CHANCE = 0.9  # a fence beyond this would let sites through that fit no better than by chance


def calibrate(som: SOM, table: Any, *, held_out: Array | None = None) -> SOM:
    """Learn from the training table what is ordinary, and keep it in the map for `place` to score novelty by.

    Refits the map five times, unless `held_out` gives the rows' distances to such refits, as an analysis has
    them. With fewer than five usable samples there is nothing to learn from.
    """
    if is_file(table):
        raise SomlabError("calibrate needs the training table itself: pass a DataFrame or an array of rows.")
    table = spelled_like(table, som._names, som._rare_species)
    with quiet():  # the fit has already warned of these
        data = som._dataset(table, whole=True)
        flattered = needs_refits(som, som.metadata_.get("streamed_rows", len(data)))
        named_species = som.is_for_communities and som._names is not None and data.columns
        found = _all_species(som, data).any() if named_species else pd.Series()
        if len(data) > _MOST_ROWS and not flattered:
            data = data.take(np.random.default_rng(0).choice(len(data), _MOST_ROWS, replace=False))
        prepared = som._scaled_rows(data)
    match = prepared.match(som.codebook_, distance=True, second=True)
    placed = match.unit >= 0
    som.metadata_.pop("novelty", None)
    if placed.sum() < FEWEST_SAMPLES:
        return som
    scaled = prepared.take(np.arange(prepared.n_rows))
    if held_out is None:
        fair = held_out_match(som, scaled, match, data.in_time) if flattered else match
        held_out = np.where(placed, fair.distance, np.nan)
    distances = held_out[~np.isnan(held_out)]
    limits = NoveltyLimits(distance=_limit(distances), samples=len(distances))
    if (outliers := far_out(held_out)).any() and flattered:
        limits["remoteness"] = _remoteness(som, scaled[outliers], scaled[placed & ~outliers]).tolist()
    if som.is_for_communities:
        ratios = held_out / _chance_distances(som, prepared)
        if (ratios := ratios[np.isfinite(ratios)]).size:
            limits["chance_ratio"] = _limit(ratios, _NEAR_CHANCE)
    if named_species:
        shares = _shares_of_species_found_nowhere_else(_all_species(som, data).to_numpy()[placed])
        spreads = np.ptp(som.codebook_, axis=0)  # the table may be only a part of what the map has seen
        learnt = {*compress(som.feature_names_in_, spreads > 1e-9 * spreads.max())}
        limits["never_found"] = [name for name in found.index[~found] if name not in learnt]
        limits["unseen_share"] = float(np.clip(_limit(shares), *_UNSEEN_SHARE_RANGE))
    som.metadata_["novelty"] = limits
    return som


def _all_species(som: SOM, data: Dataset) -> pd.DataFrame:
    """Those of the map and the rare ones, with 0 for a gap."""
    rare = [] if data.frame is None else [data.frame.filter(som._rare_species)]
    return pd.concat([each.reset_index(drop=True) for each in (data.to_frame(), *rare)], axis=1).astype(float).fillna(0)


def novelty(som: SOM, rows: Rows, match: Match, unseen_shares: Array | None) -> Array:
    """Each sample's worst measure over its limit, so that above 1 is novel.

    The measures are its distance and, among species, that over its distance by chance, and its share of unseen species.
    """
    limits = som.metadata_["novelty"]
    distances = match.distance + (np.asarray(limits["remoteness"])[match.unit] if "remoteness" in limits else 0)
    scores = distances / limits["distance"]
    if "chance_ratio" in limits:
        scores = np.fmax(scores, distances / _chance_distances(som, rows) / limits["chance_ratio"])
    if unseen_shares is not None and "unseen_share" in limits:
        scores = np.fmax(scores, unseen_shares / limits["unseen_share"])
    return np.asarray(scores)


def _chance_distances(som: SOM, rows: Rows) -> Array:
    """Each row's mean distance to copies of the map whose species are shuffled.

    A site of many species in even amounts lies near any map, and one of two or three species far from most.
    """
    rng = np.random.default_rng(0)
    shuffled = (rng.permutation(som.codebook_, axis=1) for _ in range(_SHUFFLES))
    total = sum(rows.match(np.ascontiguousarray(codebook), distance=True).distance for codebook in shuffled)
    return np.asarray(np.maximum(total / _SHUFFLES, 1e-12))


def _remoteness(som: SOM, outliers: Array, ordinary: Array) -> Array:
    """For a unit that an outlier has drawn away, its distance from the nearest ordinary row; for the others, 0."""

    def nearest(rows: Array) -> Array:
        parts = spans(len(rows), 1 + 1_000_000 // len(som.codebook_))
        return np.asarray(
            np.fmin.reduce([np.fmin.reduce(som.metric_.pairwise(rows[part], som.codebook_)) for part in parts])
        )

    to_ordinary = nearest(ordinary)
    return np.where(nearest(outliers) < to_ordinary, to_ordinary, 0)


def _limit(ordinary: Array, highest_fence: float = np.inf) -> float:
    """The value that one ordinary sample in a hundred exceeds, and at least Tukey's fence for outliers."""
    lower, upper = np.quantile(ordinary, [0.25, 0.75])
    iqr = upper - lower
    limit = np.quantile(ordinary, 0.99, method="weibull")  # below 100 samples, the largest
    if len(ordinary) < 100 and iqr > 0:
        limit = min(limit, upper + 3 * iqr)  # or one stray training row would carry it off
    return float(max(limit, min(upper + 1.5 * iqr, highest_fence), 1e-12))


def _shares_of_species_found_nowhere_else(abundances: Array) -> Array:
    only_here = (abundances > 0).sum(axis=0) == 1
    return np.asarray(abundances[:, only_here].sum(axis=1) / np.maximum(abundances.sum(axis=1), 1e-300))
