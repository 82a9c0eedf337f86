"""Whether the samples form groups, and how many clusters suit them. Any method will cut a gradient into pieces.

All of it rests on Ward's tree of the samples, so it owes nothing to the map or to the seed.
"""

from dataclasses import dataclass
from itertools import combinations
from typing import Literal

import numpy as np
import pandas as pd
from scipy.sparse.csgraph import connected_components
from scipy.stats import nct

from somlab.analysis.distances import between_samples
from somlab.analysis.partitions import cut, memberships, silhouette
from somlab.analysis.significance import LEVEL, p_values
from somlab.analysis.study import Study
from somlab.compute.compiler import Array
from somlab.core.ordination import double_centred
from somlab.core.sampling import fixed_sample

MOST_CHOSEN = 10
EVEN_DISJUNCTION = float(np.sqrt(3))  # Sneath's W for two adjacent stretches of an even gradient, wherever it is cut
GAP_LEVEL = 0.005  # strict, since the pairs were picked by the clustering, from nine cuts
GAP_DENSITY = 0.15  # a gradient that bends is thinned in projection, though seldom to this share
COUNT_LEVEL = 0.25  # enough to prefer a finer cut, and far too little to claim a gap
FEWEST_MEMBERS = 4
SHUFFLES = 99
_MOST_SHUFFLED_ROWS, _MOST_SCORE_LEVELS = 150, 20


@dataclass(frozen=True)
class Structure:
    verdict: Literal["clusters", "gradient", "none", "no gap", "untested"]
    groups: int  # how many have gaps between them; 1 if no gap was shown
    suggested: int  # the number of clusters
    cuts: pd.DataFrame  # by the number of clusters in Ward's tree: `silhouette`, `groups`, `tested` and `weakest_p`
    p_shuffled: float = np.nan


@dataclass(frozen=True)
class Border:
    """Between two clusters, on the line through their means."""

    disjunction: float  # Sneath's W
    p_value: float  # that W is no more than an even gradient's
    density: float  # at its thinnest between them, over that at the lower peak

    @property
    def is_gap(self) -> bool:
        return self.p_value <= GAP_LEVEL and self.density <= GAP_DENSITY


def assess_structure(study: Study) -> Structure:
    distances, subjects = study.distances, study.independent_units[study.witnesses]
    unrounded = _unrounded_distances(study) ** 2
    scores = {}
    for count in range(2, min(MOST_CHOSEN, max(2, len(distances) // FEWEST_MEMBERS), len(distances) // 2) + 1):
        clusters = cut(study.tree, count)
        tested, found = borders(unrounded, clusters, subjects)
        joined = np.zeros((tested, tested), bool)
        for pair, border in found.items():
            joined[pair] = not border.is_gap
        groups = max(1, connected_components(joined, directed=False)[0])
        weakest = max((border.p_value for border in found.values()), default=np.nan)
        scores[count] = (silhouette(distances, clusters), groups, tested, weakest)
    cuts = pd.DataFrame(list(scores.values()), list(scores), ["silhouette", "groups", "tested", "weakest_p"])
    if len(distances) < 2 * FEWEST_MEMBERS:
        return Structure("untested", 1, _suggested(cuts), cuts)
    if (groups := int(cuts["groups"].max())) > 1:
        return Structure("clusters", groups, _suggested(cuts), cuts)
    if study.of_distances:  # which have no columns to shuffle, so a gradient cannot be told from noise
        return Structure("no gap", 1, _suggested(cuts), cuts)
    p = _parallel_analysis(study)
    if p <= LEVEL:
        return Structure("gradient", 1, _suggested(cuts), cuts, p)
    return Structure("none", 1, 2, cuts, p)  # in noise the silhouette often grows with the number


def _suggested(cuts: pd.DataFrame) -> int:
    """The widest silhouette lumps related groups, so a finer cut is taken where its clusters stand apart."""
    if cuts.empty:
        return 1
    real = cuts[cuts["tested"] > 1] if (cuts["tested"] > 1).any() else cuts  # not those that only split off outliers
    apart = cuts.loc[cuts["weakest_p"] <= COUNT_LEVEL, "tested"]
    return int(max(real["silhouette"].idxmax(), cuts["groups"].idxmax(), apart.idxmax() if len(apart) else 0))


def borders(squares: Array, clusters: Array, subjects: Array) -> tuple[int, dict[tuple[int, int], Border]]:
    """How many clusters are large enough to test, and the border between each two, from squared distances.

    The samples of a smaller cluster join the nearest of those: left out, they would leave a gap where there is none.
    """
    members = memberships(clusters, clusters.max() + 1)
    large = np.flatnonzero([len(np.unique(subjects[own > 0])) >= FEWEST_MEMBERS for own in members.T])
    if len(large) < 2:
        return len(large), {}
    nearest = (squares @ members[:, large] / members[:, large].sum(axis=0)).argmin(axis=1)
    clusters = np.where(np.isin(clusters, large), np.searchsorted(large, clusters), nearest)
    members = memberships(clusters, len(large))
    # The squared distance to a cluster's mean, less its sampling variance, from the distances to its members.
    # A sample is left out of its own cluster, or any split of a wide table would look clean.
    totals, others = squares @ members, members.sum(axis=0) - members
    within = (totals * members).sum(axis=0) - 2 * totals * members
    to_means = totals / others - within / (2 * others * (others - 1))
    found, size, rows = {}, squares.max() or 1, [np.flatnonzero(own) for own in members.T]
    counts = [len(np.unique(subjects[own])) for own in rows]
    for low, high in combinations(range(len(large)), 2):
        along = (to_means[:, low] - to_means[:, high]) / size
        found[low, high] = border(along[rows[low]], along[rows[high]], counts[low], counts[high])
    return len(large), found


def border(low: Array, high: Array, low_count: int, high_count: int) -> Border:
    """Sneath's (1977) test, of two clusters' places on a line. The counts are their independent samples.

    W = (difference of means) / sqrt((n1 + n2) (s1^2 / n1 + s2^2 / n2)), and W sqrt(n1 + n2) is a noncentral t.
    """
    counts, total = np.array([low_count, high_count]), low_count + high_count
    errors = (np.array([low.var(ddof=1), high.var(ddof=1)]) + 1e-12) / counts
    disjunction = (high.mean() - low.mean()) / np.sqrt(total * errors.sum())
    freedom = errors.sum() ** 2 / (errors**2 / (counts - 1)).sum()
    # Beyond these bounds p is 1 or 0 to any digit that matters, and SciPy's series may not converge.
    p = nct.sf(np.clip(disjunction, 1.5, 100) * np.sqrt(total), freedom, EVEN_DISJUNCTION * np.sqrt(total))
    if (apart := np.median(high) - np.median(low)) <= 0:
        return Border(float(disjunction), 1.0, 1.0)
    places = (np.concatenate([low, high]) - np.median(low)) / apart
    weights = np.repeat(counts / [len(low), len(high)], [len(low), len(high)])
    density = weights @ np.exp(-0.5 * ((places[:, None] - np.linspace(-0.2, 1.2, 29)) / 0.1) ** 2)
    peaks = lower_peaks(density)
    # Half a sample is added between them, since among few samples a stretch is often empty by chance.
    return Border(float(disjunction), float(p), float(((density + 0.5) / np.maximum(peaks, 1e-9))[4:-4].min()))


def lower_peaks(density: Array) -> Array:
    """At each place, the lower of the highest densities to its left and to its right. A dip lies below that."""
    return np.asarray(np.minimum(np.maximum.accumulate(density), np.maximum.accumulate(density[::-1])[::-1]))


def unrounded(study: Study, rows: Array) -> Array:
    """A score from 1 to 5 has gaps that mean nothing, so each such value is spread over its step."""
    few = rows[fixed_sample(np.arange(len(rows)), 2000)]
    levels = [] if study.community or study.of_distances else [np.unique(column[~np.isnan(column)]) for column in few.T]
    steps = [np.diff(own).min() if 2 < len(own) <= min(_MOST_SCORE_LEVELS, len(few) / 4) else 0 for own in levels]
    return rows + np.random.default_rng(0).uniform(-0.5, 0.5, rows.shape) * steps if any(steps) else rows


def _unrounded_distances(study: Study) -> Array:
    rows = study.rows.data[study.witnesses]
    if (spread := unrounded(study, rows)) is rows:
        return study.distances
    return between_samples(study.rows.metric, abs(spread) if study.rows.metric.non_negative else spread)


def _parallel_analysis(study: Study) -> float:
    """The p-value of the first principal axis's share of the variance, among tables with each column shuffled."""
    values, rng = study.values[fixed_sample(study.observed, _MOST_SHUFFLED_ROWS)], np.random.default_rng(0)

    def first_share(values: Array) -> float:
        if len(scaled := study.scale(values)[0]) < 2:
            return 1.0
        variances = np.linalg.eigvalsh(double_centred(between_samples(study.rows.metric, scaled) ** 2))
        return float(variances[-1] / (variances.sum() or 1))

    def shuffled() -> Array:
        orders = rng.permuted(np.indices(values.shape)[0], axis=0)
        return np.take_along_axis(values, orders[:, study.variable_of], axis=0)

    null = [first_share(shuffled()) for _ in range(SHUFFLES)]
    return float(p_values(first_share(values), np.array(null)))
