"""How well a map fits its table, in the map's own metric."""

from dataclasses import dataclass

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import dijkstra

from somlab.analysis.distances import between_samples
from somlab.analysis.group_statistics import GroupMoments
from somlab.analysis.neighbours import Neighbours
from somlab.analysis.study import Study
from somlab.compute.compiler import Array
from somlab.compute.threads import spans
from somlab.core.measures import edge_lengths, quantization_error, topographic_error
from somlab.core.sampling import some_of
from somlab.estimators.held_out import far_out, held_out_match

_MOST_COMPARED_ROWS = 1000
_MOST_PATH_STEPS = 30_000_000  # starting units times units


@dataclass(frozen=True)
class Quality:
    quantization_error: float
    topographic_error: float
    kaski_lagus_error: float
    variance_explained: float  # 1 - (squared distances to the best unit) / (squared distances to the mean)
    empty_units: int
    trustworthiness: float


@dataclass(frozen=True)
class HeldOut:
    """The fit to samples that the map was not trained on, by cross-validation."""

    distances: Array  # a value a row, NaN where it has no unit
    outliers: Array  # for each row, whether that is beyond Tukey's outer fence
    quantization_error: float
    topographic_error: float
    variance_explained: float


def measure_quality(study: Study) -> Quality:
    grid, metric, scaled = study.som.grid_, study.rows.metric, study.rows.data
    best, second, distances = (
        each[study.placed] for each in (study.match.unit, study.match.second, study.match.distance)
    )
    second = np.where(second >= 0, second, best)  # a map of one unit
    compared = some_of(study.placed, _MOST_COMPARED_ROWS, study.generator("trustworthiness"))
    units = study.match.unit[compared]
    return Quality(
        quantization_error=quantization_error(study.match),
        topographic_error=topographic_error(grid, study.match),
        kaski_lagus_error=float(distances.mean() + _mean_path(study, best, second)),
        variance_explained=_variance_explained(study, study.match.distance),
        empty_units=int(np.count_nonzero(study.hits == 0)),
        trustworthiness=trustworthiness(
            between_samples(metric, scaled[compared]), grid.distance(units[:, None], units)
        ),
    )


def measure_held_out(study: Study) -> HeldOut:
    match = held_out_match(study.som, study.rows.data, study.match)
    errors = quantization_error(match), topographic_error(study.som.grid_, match)
    return HeldOut(match.distance, far_out(match.distance), *errors, _variance_explained(study, match.distance))


def _variance_explained(study: Study, distances: Array) -> float:
    scaled, known = study.rows.data, study.placed[~np.isnan(distances[study.placed])]
    mean = np.nan_to_num(GroupMoments(scaled, np.minimum(study.match.unit, 0), 1).means)
    spread = np.sum(study.rows.metric.pairwise(scaled, mean)[known] ** 2)
    return float(1 - np.sum(distances[known] ** 2) / spread) if spread > 0 else np.nan


def _mean_path(study: Study, best: Array, second: Array) -> float:
    """The mean length of the shortest path along the grid from best to second-best unit; on a vast map, of a sample."""
    n_units = len(study.hits)
    if np.count_nonzero(study.hits) * n_units > _MOST_PATH_STEPS:
        kept = some_of(np.arange(len(best)), _MOST_PATH_STEPS // n_units, study.generator("paths"))
        best, second = best[kept], second[kept]
    lengths = edge_lengths(study.som.grid_, study.rows.metric, study.som.codebook_)
    graph = csr_array((lengths, tuple(study.som.grid_.edges.T.astype(np.int32))), shape=(n_units, n_units))
    starts, start_of = np.unique(best, return_inverse=True)
    total = 0.0
    for span in spans(len(starts), 1 + 2_000_000 // n_units):
        own = (start_of >= span.start) & (start_of < span.stop)
        total += dijkstra(graph, directed=False, indices=starts[span])[start_of[own] - span.start, second[own]].sum()
    return float(total / len(best))


def trustworthiness(in_data: Array, on_map: Array) -> float:
    """Venna and Kaski's measure: 1 when each sample's nearest on the map are also its nearest in the data."""
    return Neighbours(in_data).confirm(Neighbours(on_map))
