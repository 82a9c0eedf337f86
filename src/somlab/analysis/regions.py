"""Turning each unit's votes into clusters that are each one piece of the map."""

import numpy as np
from scipy.optimize import linear_sum_assignment
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components, dijkstra

from somlab.engine.compiler import Array

_MOST_BRIDGES = 20


def unit_graph(edges: Array, lengths: Array, n_units: int) -> csr_array:
    return csr_array((lengths, tuple(edges.T.astype(np.int32))), shape=(n_units, n_units))


def contiguous_clusters(votes: Array, hits: Array, edges: Array) -> Array:
    """Each unit's cluster, from 0. `votes` is (units, clusters), and every cluster gets an occupied unit.

    A unit follows its votes where it can. An island is bridged to its cluster across empty units, or else
    joins a cluster that it touches.
    """
    clusters, occupied = votes.argmax(axis=1), np.flatnonzero(hits)
    chosen, cluster = linear_sum_assignment(votes[occupied] / hits[occupied, None], maximize=True)
    if len(np.unique(clusters[occupied])) < votes.shape[1]:
        clusters[occupied[chosen]] = cluster

    stranded = _islands(clusters, hits, edges)
    for unit in sorted(np.flatnonzero(stranded & (hits > 0)), key=lambda unit: -hits[unit])[:_MOST_BRIDGES]:
        if stranded[unit]:
            bridged = _bridged(clusters, int(unit), stranded, hits, edges)
            still = _islands(bridged, hits, edges)
            if hits[still].sum() < hits[stranded].sum():
                clusters, stranded = bridged, still

    both_ways = np.vstack([edges, edges[:, ::-1]])
    while stranded.any():
        units, shores = both_ways[stranded[both_ways[:, 0]] & ~stranded[both_ways[:, 1]]].T
        best = votes[units, clusters[shores]].argmax()
        clusters[units[best]], stranded[units[best]] = clusters[shores[best]], False
    return np.asarray(clusters)


def _islands(clusters: Array, hits: Array, edges: Array) -> Array:
    """Which units lie outside their cluster's most populous piece."""
    inner = edges[clusters[edges[:, 0]] == clusters[edges[:, 1]]]
    pieces = connected_components(unit_graph(inner, np.ones(len(inner)), len(hits)), directed=False)[1]
    population = np.bincount(pieces, hits)[pieces]
    mainlands = [pieces[np.where(clusters == cluster, population, -1).argmax()] for cluster in np.unique(clusters)]
    return np.isin(pieces, mainlands, invert=True)


def _bridged(clusters: Array, unit: int, stranded: Array, hits: Array, edges: Array) -> Array:
    """The clusters after the path from `unit` to its mainland that moves the fewest samples has joined them."""
    own = clusters == clusters[unit]
    tolls = np.where(own, 1e-6, hits + 1e-3)[edges].sum(axis=1)
    cost, previous = dijkstra(unit_graph(edges, tolls, len(hits)), False, unit, return_predecessors=True)
    bridged, step = clusters.copy(), np.where(own & ~stranded, cost, np.inf).argmin()
    while step != unit:
        bridged[step], step = clusters[unit], previous[step]
    return bridged
