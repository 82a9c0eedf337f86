"""Turning each unit's votes into clusters that are each one piece of the map."""

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, dijkstra

from somlab.engine.compiler import Array

_MOST_BRIDGES = (12, 3)  # islands tried, and those tried in turn after each bridge


def unit_graph(edges: Array, lengths: Array, n_units: int) -> csr_array:
    return csr_array((lengths, tuple(edges.T.astype(np.int32))), shape=(n_units, n_units))


def contiguous_clusters(votes: Array, hits: Array, edges: Array) -> Array:
    """Each unit's cluster, from 0. `votes` is (units, clusters), and every cluster gets an occupied unit.

    A unit follows its votes where it can. An island is bridged to its cluster or joins one that it touches,
    whichever overrules fewer votes.
    """
    clusters, occupied = votes.argmax(axis=1), np.flatnonzero(hits)
    chosen, cluster = linear_sum_assignment(votes[occupied] / hits[occupied, None], maximize=True)
    if len(np.unique(clusters[occupied])) < votes.shape[1]:
        clusters[occupied[chosen]] = cluster

    return _mended(clusters, votes, hits, edges, _MOST_BRIDGES)


def _mended(clusters: Array, votes: Array, hits: Array, edges: Array, bridges: tuple[int, ...]) -> Array:
    """The best of absorbing all islands and of bridging some. A bridge can cut off an island that needs its own."""
    best, each = _absorbed(clusters, votes, hits, edges), np.arange(len(votes))
    stranded = _islands(clusters, hits, edges)
    islands = sorted(np.flatnonzero(stranded & (hits > 0)), key=lambda unit: -hits[unit])
    for unit in islands[: bridges[0] if bridges else 0]:
        if not stranded[unit]:
            continue
        bridged = _bridged(clusters, int(unit), stranded, votes, edges)
        if len(np.unique(bridged[hits > 0])) == votes.shape[1]:
            # The bridge's units now vote for it, or the next bridge would simply take them back.
            pledged = votes + (bridged != clusters)[:, None] * np.eye(votes.shape[1])[bridged] * votes.sum()
            mended = _mended(bridged, pledged, hits, edges, bridges[1:])
            if votes[each, mended].sum() > votes[each, best].sum():
                best, clusters, stranded = mended, bridged, _islands(bridged, hits, edges)
    return best


def _absorbed(clusters: Array, votes: Array, hits: Array, edges: Array) -> Array:
    """The clusters after each island's units, from the shore inwards, have joined the neighbour they favour."""
    clusters, stranded = clusters.copy(), _islands(clusters, hits, edges)
    both_ways = np.vstack([edges, edges[:, ::-1]])
    while stranded.any():
        units, shores = both_ways[stranded[both_ways[:, 0]] & ~stranded[both_ways[:, 1]]].T
        by_favour = np.argsort(-votes[units, clusters[shores]], kind="stable")
        best = by_favour[np.unique(units[by_favour], return_index=True)[1]]
        clusters[units[best]], stranded[units[best]] = clusters[shores[best]], False
    return clusters


def _islands(clusters: Array, hits: Array, edges: Array) -> Array:
    """Which units lie outside their cluster's most populous piece."""
    inner = edges[clusters[edges[:, 0]] == clusters[edges[:, 1]]]
    pieces = connected_components(unit_graph(inner, np.ones(len(inner)), len(hits)), directed=False)[1]
    population = np.bincount(pieces, hits)[pieces]
    mainlands = [pieces[np.where(clusters == cluster, population, -1).argmax()] for cluster in np.unique(clusters)]
    return np.isin(pieces, mainlands, invert=True)


def _bridged(clusters: Array, unit: int, stranded: Array, votes: Array, edges: Array) -> Array:
    """The clusters after the path from `unit` to its mainland that overrules the fewest votes has joined them."""
    own = clusters == clusters[unit]
    tolls = 1e-9 + np.maximum(0, votes[np.arange(len(votes)), clusters] - votes[:, clusters[unit]])[edges].sum(axis=1)
    cost, previous = dijkstra(unit_graph(edges, tolls, len(votes)), False, unit, return_predecessors=True)
    bridged, step = clusters.copy(), np.where(own & ~stranded, cost, np.inf).argmin()
    while step != unit:
        bridged[step], step = clusters[unit], previous[step]
    return bridged
