"""Whether a table has clusters at all. Any method will cut a smooth cloud into pieces."""

from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.spatial.distance import cdist

from somlab.analysis.clusters import MOST_CHOSEN
from somlab.analysis.distances import between_samples, principal_coordinates, some_of
from somlab.analysis.partitions import silhouette
from somlab.analysis.significance import LEVEL, p_values
from somlab.analysis.study import Study
from somlab.engine.compiler import Array
from somlab.engine.ward import ward_cuts

TRIALS = 99
_MOST_ROWS, _FEWEST_ROWS = 250, 6
# Shuffling keeps the gaps within a single column, so groups this distinct need not beat the shuffled tables.
_PLAIN_GAPS = 0.6


@dataclass(frozen=True)
class Structure:
    verdict: Literal["clusters", "gradient", "none", "untested"]
    p_shuffled: float = np.nan  # against tables whose columns are shuffled independently
    p_smooth: float = np.nan  # against evenly filled clouds with the table's principal variances


def assess_structure(study: Study) -> Structure:
    """Compare the widest silhouette among Ward's cuts of the samples with that of two kinds of table without groups."""
    metric = study.rows.metric
    values = study.values[some_of(study.observed, _MOST_ROWS, study.generator("structure"))]
    scaled = study.scale(values)[0]
    if len(scaled) < _FEWEST_ROWS:
        return Structure("untested")
    distances = between_samples(metric, scaled)
    coordinates = principal_coordinates(distances)[0]

    def trial(rng: np.random.Generator) -> tuple[float, float]:
        shuffled = study.scale(rng.permuted(values, axis=0))[0]
        smooth = rng.uniform(size=coordinates.shape) * coordinates.std(axis=0)
        return _widest_silhouette(between_samples(metric, shuffled)), _widest_silhouette(cdist(smooth, smooth))

    observed = np.array([_widest_silhouette(distances), _widest_silhouette(cdist(coordinates, coordinates))])
    p_shuffled, p_smooth = p_values(observed, np.array(study.repeat("Looking for gaps", trial, TRIALS))).tolist()
    if p_smooth <= LEVEL and (p_shuffled <= LEVEL or observed[0] > _PLAIN_GAPS):
        return Structure("clusters", p_shuffled, p_smooth)
    return Structure("gradient" if p_shuffled <= LEVEL else "none", p_shuffled, p_smooth)


def _widest_silhouette(distances: Array) -> float:
    cuts = ward_cuts(distances, np.ones(len(distances)), min(MOST_CHOSEN, len(distances) // 2))
    return max((silhouette(distances, groups) for groups in cuts[1:]), default=0.0)
