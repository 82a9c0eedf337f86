"""Populations of very unequal size, as in cytometry: average linkage of the units, cut as often as density dips.

Ward's method splits a large population before it separates a rare one. Average linkage of the units, which is
FlowSOM's metaclustering, does not: a unit counts once, however many rows it holds.
"""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.cluster.hierarchy import leaves_list, linkage
from scipy.ndimage import gaussian_filter1d

from somlab.analysis.distances import filled
from somlab.analysis.partitions import cut
from somlab.analysis.structure import lower_peaks, unrounded
from somlab.analysis.study import Study
from somlab.compute.compiler import Array
from somlab.core.sampling import fixed_sample

MOST_POPULATIONS = 100
DIP_DENSITY = 0.5  # of the lower peak
DIP_ERRORS, CLEAR_ERRORS = 3, 4  # in standard errors: a dip's least depth; and the deepest's, since 99 are tried
MOST_ROWS = 60_000  # of which a population of 0.1% has 60, enough to show its dip
BANDWIDTH = 0.08  # of the distance between the two means
_MOST_AXES, _SHRINKAGE, _BINS, _TUBE_SHARE = 50, 0.2, 100, 0.5


@dataclass(frozen=True)
class Metaclusters:
    linkage: Array  # SciPy's, of `units`
    units: Array  # those that hold rows
    leaves: Array  # for each unit of the map, its place among those, or the nearest one's
    suggested: int  # one more than the forks that have a dip, or lie above one that has

    def partition(self, count: int) -> Array:
        """Each unit's cluster, from 0."""
        return np.asarray(cut(self.linkage, count)[self.leaves])


def metaclusters(study: Study) -> Metaclusters:
    units, metric, codebook = np.flatnonzero(study.hits), study.rows.metric, study.som.codebook_
    leaves = np.cumsum(study.hits > 0) - 1
    if len(empty := np.flatnonzero(study.hits == 0)):
        leaves[empty] = np.nan_to_num(metric.pairwise(codebook[empty], codebook[units])).argmin(axis=1)
    if len(units) < 2:
        return Metaclusters(np.empty((0, 4)), units, leaves, 1)
    prototypes = codebook[units] * np.sqrt(metric.weights)
    tree = linkage(prototypes, "average")
    order = leaves_list(tree)
    spans = _spans_of_forks(tree, order)[: MOST_POPULATIONS - 1]

    # In the order of the leaves, every branch's rows are one slice.
    chosen = fixed_sample(study.placed, MOST_ROWS)
    places = np.argsort(order)[leaves[study.match.unit[chosen]]]
    rows = filled(unrounded(study, study.rows.data[chosen[np.argsort(places, kind="stable")]]))
    rows = (rows - rows.mean(axis=0)) * np.sqrt(metric.weights)
    if rows.shape[1] > _MOST_AXES:
        rows = rows @ np.linalg.svd(prototypes - prototypes.mean(axis=0), full_matrices=False)[2][:_MOST_AXES].T
    depths = _dips(rows, np.searchsorted(np.sort(places), spans))
    dipping = (depths > DIP_ERRORS) & (depths.max() > CLEAR_ERRORS)

    contains = (spans[:, None, 0] <= spans[:, 0]) & (spans[:, 2] <= spans[:, None, 2])
    return Metaclusters(tree, units, leaves, 1 + int((contains & dipping).any(axis=1).sum()))


def _spans_of_forks(tree: Array, order: Array) -> Array:
    """(forks, 3), the highest first: where in `order` each fork starts, divides and stops."""
    starts, stops = list(np.argsort(order)), list(np.argsort(order) + 1)
    middles = []
    for first, second in tree[:, :2].astype(int):
        starts.append(starts[first])
        middles.append(stops[first])
        stops.append(stops[second])
    return np.column_stack([starts[len(order) :], middles, stops[len(order) :]])[::-1]


def _dips(rows: Array, spans: Array) -> Array:
    """How deeply the density dips between each fork's two slices of the rows, along Fisher's discriminant.

    It is that of all rows in a tube through the two means, of whatever branch. Two pieces of one cloud may touch at a
    narrow waist, but a tube through a Gaussian or an even cloud has a single peak.
    """
    edges = np.unique(spans)
    blocks = np.split(rows, edges[1:-1])
    sums, products = (
        np.cumsum([0 * terms[0], *terms], axis=0)
        for terms in ([block.sum(axis=0) for block in blocks], [block.T @ block for block in blocks])
    )
    found, squares = np.zeros(len(spans)), (rows**2).sum(axis=1)
    for fork, span in enumerate(spans):
        if (sizes := np.diff(span)).min() < DIP_ERRORS**2:  # too few to rise so far above any dip
            continue
        at = np.searchsorted(edges, span)
        means = np.diff(sums[at], axis=0) / sizes[:, None]
        within = (np.diff(products[at], axis=0) / sizes[:, None, None]).mean(axis=0) - means.T @ means / 2
        # Shrunk towards a sphere, or a small branch would find a direction that separates it by chance.
        sphere = np.eye(len(within)) * (np.trace(within) / len(within) + 1e-9 * np.sum(np.diff(means, axis=0) ** 2))
        direction = np.linalg.lstsq((1 - _SHRINKAGE) * within + _SHRINKAGE * sphere, means[1] - means[0])[0]
        step = means[1] - means[0]
        if (length := direction @ step) <= 0:
            continue
        # The means are at places 0 and 1. Rows far beyond them are passed over, for speed.
        places = rows @ (direction / length) - means[0] @ direction / length
        near = np.abs(places - 0.5) < 1
        near[span[0] : span[2]] = True
        near = np.flatnonzero(near)
        vectors, places = np.array([step, means[0]]), places[near]
        along, towards = (vectors @ rows.T)[:, near] - (vectors @ means[0])[:, None]
        off_axis = squares[near] - 2 * towards - means[0] @ means[0] - 2 * places * along + places**2 * (step @ step)
        own = pairwise(np.searchsorted(near, span))
        width = min(np.quantile(off_axis[start:stop], _TUBE_SHARE) for start, stop in own)
        found[fork] = _dip(places[off_axis <= width + 1e-9 * (step @ step)])
    return found


def _dip(places: Array) -> float:
    """Its depth in standard errors, between 0 and 1; none if the density stays above DIP_DENSITY."""
    counts = np.histogram(places, _BINS, (-0.5, 1.5))[0]
    sigma = BANDWIDTH * _BINS / 2
    # Scaled to the number of rows that each estimate rests on, which is then also its variance.
    density = gaussian_filter1d(counts.astype(float), sigma, mode="constant") * sigma * 2 * np.sqrt(np.pi)
    between = slice(_BINS // 5, -_BINS // 5)
    density, peaks = density[between], lower_peaks(density)[between]
    depths = (peaks - density) / np.sqrt(peaks + density + 1)
    deepest = depths.argmax()
    return float(depths[deepest] * (density[deepest] + 1 < DIP_DENSITY * (peaks[deepest] + 1)))
