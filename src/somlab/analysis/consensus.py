"""The partition of the samples that many refits agree on."""

import numpy as np

from somlab.analysis.partitions import memberships
from somlab.engine.compiler import Array
from somlab.engine.ward import ward_cuts

LEAST_SUPPORT = 0.2
_BATCH, _MOST_BATCHED_SAMPLES = 50, 100


def consensus(clusterings: Array, count: int, distances: Array) -> Array:
    """The `count` groups that keep together what the (refits, samples) clusterings do.

    A close vote would go either way with the seed, so the `distances` between the samples settle it. Among few
    samples whole groups can hang on one such vote: there, batches of refits propose partitions and the tightest wins.
    """
    refits, samples = clusterings.shape
    batches = [clusterings]
    if samples <= _MOST_BATCHED_SAMPLES and refits >= 2 * _BATCH:
        batches += np.array_split(clusterings, refits // _BATCH)
    proposals = []
    for batch in batches:
        votes = memberships(batch.T, count).reshape(samples, -1)
        together = votes @ votes.T / len(batch)
        groups = ward_cuts(np.sqrt(1 - together), np.ones(samples), count)[-1]
        groups = _tightened(1 - together, groups, np.ones((samples, count), bool))[1]
        members = memberships(groups, count)
        support = together @ members / np.maximum(members.sum(axis=0), 1)
        proposals.append(_tightened(distances**2, groups, support >= LEAST_SUPPORT))
    return min(proposals, key=lambda proposal: proposal[0])[1]


def _tightened(squares: Array, groups: Array, allowed: Array) -> tuple[float, Array]:
    """Hartigan's method: make the `allowed` move of one sample that most lowers the sum of squares, while any does.

    Returns that sum within the groups, and the groups.
    """
    groups, each = groups.copy(), np.arange(len(groups))
    members = memberships(groups, allowed.shape[1])
    totals, sizes = squares @ members, members.sum(axis=0)
    while True:
        within = np.bincount(groups, totals[each, groups], len(sizes)) / np.maximum(2 * sizes, 1)
        to_centres = (totals - within) / np.maximum(sizes, 1)
        saved = to_centres[each, groups] * (sizes / np.maximum(sizes - 1, 1))[groups]
        gains = (saved[:, None] - to_centres * sizes / (sizes + 1)) * allowed * (sizes[groups, None] > 1)
        gains[each, groups] = 0
        sample, group = np.unravel_index(gains.argmax(), gains.shape)
        if not gains[sample, group] > 1e-9 * within.sum() > 0:
            return float(within.sum()), groups
        for changed, sign in ((groups[sample], -1), (group, 1)):
            totals[:, changed] += sign * squares[sample]
            sizes[changed] += sign
        groups[sample] = group
