"""Dividing the map's units into clusters."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from warnings import catch_warnings

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import linkage
from scipy.optimize import linear_sum_assignment

from somlab.analysis.distances import between_samples, filled, principal_coordinates
from somlab.analysis.metaclustering import MOST_POPULATIONS, Metaclusters, metaclusters
from somlab.analysis.partitions import centroids, cut, davies_bouldin, silhouette
from somlab.analysis.refits import Refit, consensus_tree, refit_count, refit_maps, stability
from somlab.analysis.structure import Structure, borders
from somlab.analysis.study import Study
from somlab.compute.compiler import Array
from somlab.compute.threads import serial_blas
from somlab.errors import SomlabError, listed

CLUSTERINGS = ("auto", "samples", "populations", "consensus", "ward", "average", "kmeans")
MOST_CLUSTERS, MOST_LINKED_UNITS = MOST_POPULATIONS, 10_000
MANY_ROWS, _DOMINANT_SHARE, LEAST_SILHOUETTE = 5000, 0.95, 0.15
KMEANS_STARTS = 25
_STABILITY_REFITS, _CONSENSUS_REFITS = 200, 600


@dataclass(frozen=True)
class Tree:
    linkage: Array  # SciPy's
    method: str  # "ward" or "average" of distances, or "consensus"
    units: Array | None = None  # its leaves, unless those are `Study.witnesses`


@dataclass(frozen=True)
class Clusters:
    study: Study
    method: str  # one of CLUSTERINGS but "auto", or "own"
    chosen: bool  # whether the number was left to the analysis
    asked: int  # the number that the method aimed for, which k-means may fall short of
    of_units: Array  # from 1, as the table first meets them; populations by size, and the user's own in their order
    partitions: dict[int, Array]  # each unit's cluster from 0, for each number that was tried
    tree: Tree  # the one that was cut; Ward's of the samples for a method that has none
    refits: int
    voters: Sequence[Refit] = ()  # the refits of a consensus. Other methods need theirs only for `stability`

    @property
    def count(self) -> int:
        return int(self.of_units.max())

    @cached_property
    def stability(self) -> Array:
        """For each row, the share of refits that put it in its cluster."""
        study = self.study
        if not self.refits:
            return np.where((study.match.unit >= 0) & (self.count == 1), 1, np.nan)
        with serial_blas():
            refits = list(self.voters) or refit_maps(study, max(self.partitions), self.refits)
            return stability(study, refits, np.maximum(self.of_rows(study.match.unit) - 1, -1), self.asked)

    @cached_property
    def scores(self) -> pd.DataFrame:
        """For each number that was tried, the samples' `silhouette`, `davies_bouldin` and `separation`."""
        with serial_blas():
            return _scores(self.study, self.partitions)

    def of_rows(self, units: Array) -> Array:
        return np.where(units >= 0, self.of_units[units], -1)


def check_clustering(clustering: Any, count: object, n_units: int | None) -> None:
    if count is not None and (not isinstance(count, int | np.integer) or not 1 <= count <= MOST_CLUSTERS):
        raise SomlabError(f"The number of clusters must be a whole number from 1 to {MOST_CLUSTERS}, not {count!r}.")
    if not isinstance(clustering, str):
        given = _own_clusters(clustering, n_units).max() + 1
        if count not in (None, given):
            raise SomlabError(f"Your labels name {given} clusters, not {count}: leave the number out.")
    elif clustering not in CLUSTERINGS:
        raise SomlabError(
            f"clustering cannot be {clustering!r}: choose from {listed(CLUSTERINGS)}, or label the units."
        )
    elif clustering in ("ward", "average", "populations") and (n_units or 0) > MOST_LINKED_UNITS:
        raise SomlabError(f"A tree takes {MOST_LINKED_UNITS:,} units at most: use 'kmeans' or a smaller map.")


def find_clusters(study: Study, structure: Callable[[], Structure], clustering: Any, count: int | None) -> Clusters:
    """`count` clusters, or as many as the method chooses."""
    if not isinstance(clustering, str):
        own, tree = _own_clusters(clustering, len(study.hits)), Tree(study.tree, "ward")
        return _without_refits(study, "own", False, own, tree)
    occupied, chosen = int(np.count_nonzero(study.hits)), count is None
    if count and count > occupied:
        raise SomlabError(
            f"The samples occupy {occupied} of the map's units, too few for {count} clusters: "
            "ask for fewer clusters or a larger map."
        )
    if found := _populations(study, structure, clustering, count):
        clusters = found.partition(count or found.suggested)
        by_size = np.argsort(np.argsort(-np.bincount(clusters, study.hits), kind="stable"))
        return _without_refits(
            study, "populations", chosen, by_size[clusters], Tree(found.linkage, "average", found.units)
        )

    method, count = clustering.replace("auto", "samples"), count or min(structure().suggested, occupied)
    if count == 1:
        return _without_refits(study, method, chosen, np.zeros(len(study.hits), int), Tree(study.tree, "ward"))
    counts = [k for k in sorted({count, *structure().cuts.index}) if k <= occupied]
    refits = refit_count(study, _CONSENSUS_REFITS if method == "consensus" else _STABILITY_REFITS)
    voters = refit_maps(study, counts[-1], refits) if method == "consensus" else []
    results = dict(zip(counts, map(_partitioner(study, method, voters), counts), strict=True))
    partitions = {k: _in_order_met(study, clusters) for k, (clusters, _) in results.items()}
    return Clusters(study, method, chosen, count, partitions[count] + 1, partitions, results[count][1], refits, voters)


def _without_refits(study: Study, method: str, chosen: bool, clusters: Array, tree: Tree) -> Clusters:
    count = int(clusters.max()) + 1
    return Clusters(study, method, chosen, count, clusters + 1, {count: clusters}, tree, 0)


def _populations(
    study: Study, structure: Callable[[], Structure], clustering: str, count: int | None
) -> Metaclusters | None:
    """If asked for. "auto" takes them for cells, and for a large table in which they are distinct and compact."""
    if clustering == "populations":
        if study.of_distances:
            raise SomlabError(
                "Populations are told by their variables, and distances have none: use another clustering."
            )
        return metaclusters(study)
    if clustering != "auto" or len(study.hits) > MOST_LINKED_UNITS:
        return None
    if study.of_cells:
        return metaclusters(study)
    if len(study.placed) < MANY_ROWS or study.som.is_for_communities or study.rows.metric.name != "euclidean":
        return None
    found = metaclusters(study)
    own = found.partition(found.suggested)
    largest = np.bincount(found.partition(min(count or MOST_CLUSTERS, found.suggested)), study.hits).max()
    if largest > _DOMINANT_SHARE * len(study.placed):  # the cut sets off stray rows at most
        return None
    # Where columns of noise outweigh the gaps, average linkage shatters the groups into pieces that hardly cohere.
    width = silhouette(study.distances, own[study.match.unit[study.witnesses]])
    if width < LEAST_SILHOUETTE:
        return None
    # Rounded values make dips in a gradient too. Without a gap, populations must cohere better than Ward's clusters.
    return found if structure().verdict == "clusters" or width >= structure().cuts["silhouette"].max() else None


def _own_clusters(labels: Any, n_units: int | None) -> Array:
    labels = np.ravel(np.asarray(labels, dtype=object))
    if n_units and len(labels) != n_units:
        raise SomlabError(f"There are {len(labels):,} cluster labels for {n_units:,} units: give one a unit.")
    clusters, names = pd.factorize(labels, sort=True)
    if (clusters < 0).any():
        raise SomlabError(f"Unit {listed(np.flatnonzero(clusters < 0).tolist())} has no cluster: label every unit.")
    if not 1 <= len(names) <= MOST_CLUSTERS:
        raise SomlabError(f"The labels name {len(names):,} clusters: keep to 1 to {MOST_CLUSTERS}.")
    return np.asarray(clusters)


def _partitioner(study: Study, method: str, refits: list[Refit]) -> Callable[[int], tuple[Array, Tree]]:
    """A function from a number of clusters to each unit's cluster, and the tree to show beside them."""
    prototypes = study.som.codebook_ * np.sqrt(study.rows.metric.weights)
    if study.of_distances and method in ("ward", "average", "kmeans"):
        prototypes = principal_coordinates(between_samples(study.rows.metric, study.som.codebook_))[0]
    of_samples = Tree(study.tree, "ward")
    if method in ("ward", "average"):
        of_units = Tree(linkage(prototypes, method), method, np.arange(len(prototypes)))
        return lambda count: (cut(of_units.linkage, count), of_units)
    if method == "kmeans":
        return lambda count: (_kmeans(prototypes, count, study.seed), of_samples)

    def by_samples(count: int) -> tuple[Array, Tree]:
        tree = Tree(consensus_tree(refits, count), method) if method == "consensus" else of_samples
        return _by_majority(study, cut(tree.linkage, count), count), tree

    return by_samples


def _kmeans(prototypes: Array, count: int, seed: int) -> Array:
    from sklearn.cluster import KMeans  # late: slow to import

    with catch_warnings(action="ignore"):  # of equal units, which just give fewer clusters
        return np.asarray(KMeans(count, n_init=KMEANS_STARTS, random_state=seed).fit_predict(prototypes))


def _by_majority(study: Study, clusters: Array, count: int) -> Array:
    """Each unit takes the cluster of most of its witnesses. The nearest mean settles a tie, and an empty unit."""
    means = centroids(filled(study.rows.data[study.witnesses]), clusters, count)
    remoteness = np.nan_to_num(study.rows.metric.pairwise(study.som.codebook_, means))
    votes = -remoteness / (2 * remoteness.max() or 1)
    np.add.at(votes, (study.match.unit[study.witnesses], clusters), 1)
    winners, occupied = votes.argmax(axis=1), np.flatnonzero(study.hits)
    if len(np.unique(winners[occupied])) < count:  # an outvoted cluster gets the unit that overrules the fewest
        unit, cluster = linear_sum_assignment(votes[occupied].max(axis=1, keepdims=True) - votes[occupied])
        winners[occupied[unit]] = cluster
    return np.asarray(winners)


def _in_order_met(study: Study, clusters: Array) -> Array:
    """Renumbered from 0 as the table first meets them. Any that hold no sample come last."""
    met = pd.unique(np.concatenate([clusters[study.match.unit[study.placed]], clusters]))
    return np.asarray(pd.Index(met).get_indexer(clusters))


def _scores(study: Study, partitions: dict[int, Array]) -> pd.DataFrame:
    rows, squares = filled(study.rows.data[study.witnesses]), study.distances**2
    scores = {}
    for count, partition in partitions.items():
        if count > 1:
            clusters = partition[study.match.unit[study.witnesses]]
            found = borders(squares, clusters, study.independent_units[study.witnesses])[1]
            scores[count] = (
                silhouette(study.distances, clusters),
                davies_bouldin(study.rows.metric, rows, clusters),
                2 * min((border.disjunction for border in found.values()), default=np.nan),
            )
    index = pd.Index(list(scores), int, name="clusters")
    return pd.DataFrame(list(scores.values()), index, ["silhouette", "davies_bouldin", "separation"], float)
