"""How many clusters to report.

The widest silhouette finds the coarsest division: it lumps neighbouring zones of a river, or related habitats. So it
only sets the fewest, and a finer division is taken if there is still a gap between every two of its clusters.
"""

from itertools import combinations

import numpy as np
import pandas as pd

from somlab.analysis.partitions import memberships, silhouette
from somlab.engine.compiler import Array

# Adjacent stretches of an even gradient, with no gap at all, have means this many standard deviations apart.
GAP = float(np.sqrt(12))
AS_WIDE = 0.05  # silhouettes this close to the widest differ by chance, and the fewest clusters among them win
_FEWEST_MEMBERS = 3


def score_counts(distances: Array, partitions: dict[int, Array]) -> pd.DataFrame:
    """The `silhouette` and `separation` of each partition, by its number of clusters."""
    scores = {
        count: (silhouette(distances, groups), separation(distances, groups)) for count, groups in partitions.items()
    }
    return pd.DataFrame(scores, ["silhouette", "separation"]).T.rename_axis("clusters")


def best_count(scores: pd.DataFrame) -> int:
    widest = scores["silhouette"].max()
    fewest = scores.index[scores["silhouette"] >= widest - AS_WIDE * abs(widest)].min()
    return int(max([fewest, *scores.index[scores["separation"] > GAP]]))


def separation(distances: Array, groups: Array) -> float:
    """How far apart the closest two groups are, in pooled standard deviations along the line between their means.

    Each sample is left out of its own group's mean, and 2 / sqrt(samples) is taken off for chance.
    NaN where a group is too small to tell.
    """
    members = memberships(groups, groups.max() + 1)
    if members.sum(axis=0).min() < _FEWEST_MEMBERS:
        return np.nan
    mean_squares = distances**2 @ members / (members.sum(axis=0) - members)
    apart = []
    for first, second in combinations(range(members.shape[1]), 2):
        along = mean_squares[:, first] - mean_squares[:, second]  # the place on that line, up to shift and scale
        near, far = along[groups == first], along[groups == second]
        samples = len(near) + len(far)
        spread = np.sqrt((len(near) * near.var() + len(far) * far.var()) / (samples - 2))
        apart.append((far.mean() - near.mean()) / max(spread, 1e-6 * mean_squares.max() or 1) - 2 / np.sqrt(samples))
    return float(min(apart, default=np.nan))
