"""Clusters of units that rest on the consensus of many refitted maps."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import squareform

from somlab.analysis.cluster_count import best_count, score_counts
from somlab.analysis.consensus import consensus
from somlab.analysis.distances import between_samples, some_of
from somlab.analysis.partitions import renaming
from somlab.analysis.refits import Refitter
from somlab.analysis.regions import contiguous_clusters
from somlab.analysis.study import Study
from somlab.engine.compiler import Array
from somlab.engine.metrics import Metric
from somlab.errors import SomlabError

MOST_CHOSEN, MOST_CLUSTERS = 10, 30
CONSENSUS_ROWS = 400


@dataclass(frozen=True)
class Clusters:
    of_units: Array  # numbered from 1, in the order in which the table first meets them
    stability: Array  # for each row, the share of refits that put it in its cluster
    scores: pd.DataFrame  # the silhouette and separation of the consensus, for each count that was tried
    refits: int

    @property
    def count(self) -> int:
        return int(self.of_units.max())

    def of_rows(self, units: Array) -> Array:
        return np.where(units >= 0, self.of_units[units], -1)


def check_count(count: object) -> None:
    if count is not None and (not isinstance(count, int | np.integer) or not 1 <= count <= MOST_CLUSTERS):
        raise SomlabError(f"The number of clusters must be a whole number from 1 to {MOST_CLUSTERS}, not {count!r}.")


def find_clusters(study: Study, count: int | None) -> Clusters:
    """`count` clusters, or the best number."""
    occupied = int(np.count_nonzero(study.hits))
    if count is not None and count > occupied:
        raise SomlabError(
            f"The samples occupy {occupied} of the map's units, too few for {count} clusters: "
            "ask for fewer clusters or a larger map."
        )
    counts = [count] if count else list(range(2, min(MOST_CHOSEN, occupied, len(study.placed) // 2) + 1))
    if max(counts, default=1) == 1:
        stability = np.where(study.match.unit >= 0, 1.0, np.nan)
        return Clusters(np.ones(len(study.hits), np.intp), stability, score_counts(np.empty(0), {}), 0)

    metric, scaled = study.rows.metric, study.rows.data
    refitter = Refitter.like(study.som.grid_, metric, max(counts))
    times = int(np.clip(4_000_000 // (len(study.placed) * scaled.shape[1]), 40, 600))
    refits = study.repeat("Finding clusters", lambda rng: refitter.fit(scaled, study.placed, rng), times)
    heard = some_of(np.arange(len(study.placed)), CONSENSUS_ROWS, study.generator("witnesses"))
    witnesses = scaled[study.placed[heard]]
    opinions = np.stack([refit.clusters_of(witnesses) for refit in refits], axis=1)
    distances = between_samples(metric, witnesses)
    agreed = {k: consensus(opinions[k - 1], k, distances) for k in counts}
    scores = score_counts(distances, agreed)
    count = best_count(scores)

    row_votes = np.zeros((len(study.placed), count), np.uint16)
    prototype_votes = np.zeros((len(study.hits), count))
    for number, refit in enumerate(study.watched("Scoring stability", refits, times)):
        clusters = renaming(opinions[count - 1, number], agreed[count], count)[refit.cuts[count - 1]]
        ballots = np.eye(count, dtype=np.uint16)[clusters]
        row_votes += ballots.take(study.rows.match(refit.codebook).unit[study.placed], axis=0)
        prototype_votes += ballots[metric.pairwise(study.som.codebook_, refit.codebook).argmin(axis=1)]
    units = study.match.unit[study.placed]
    unit_votes = np.column_stack([np.bincount(units, votes, len(study.hits)) for votes in row_votes.T])
    np.add.at(unit_votes, (units[heard], agreed[count]), times)  # the consensus outweighs a sample's own tally
    # A prototype's own votes settle the empty units, and weigh next to nothing against a sample's.
    clusters = contiguous_clusters(unit_votes + 1e-4 * prototype_votes, study.hits, study.som.grid_.edges)

    stability = np.full(len(scaled), np.nan)
    stability[study.placed] = row_votes[np.arange(len(units)), clusters[units]] / times
    first_met = np.unique(clusters[units], return_index=True)[1]
    return Clusters(1 + np.argsort(np.argsort(first_met))[clusters], stability, scores, times)


def unit_tree(metric: Metric, prototypes: Array, clusters: Array) -> Array:
    """A SciPy linkage of the prototypes by mean distance, which completes each cluster before it joins two."""
    if len(prototypes) < 2:
        return np.empty((0, 4))
    distances = metric.pairwise(prototypes, prototypes)
    barrier = 2 * distances.max() or 1.0
    tree = linkage(squareform(distances + barrier * (clusters[:, None] != clusters), checks=False), "average")
    tree[tree[:, 2] >= 0.75 * barrier, 2] -= barrier
    for step, parts in enumerate(tree[:, :2].astype(int) - len(prototypes)):
        tree[step, 2] = tree[[step, *parts[parts >= 0]], 2].max()  # a fork never lies below its branches
    return np.asarray(tree)
