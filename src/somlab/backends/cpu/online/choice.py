"""Which form of Kohonen's rule is quickest. That depends on the rows and the sizes alone, never on the machine."""

import numpy as np

from somlab.backends.cpu.online.fused import FusedMapLearner
from somlab.backends.cpu.online.lazy import LazyMapLearner
from somlab.compute.compiler import Array
from somlab.core.kohonen import MapLearner, Plan
from somlab.core.metrics import ABSOLUTE_RATIO, Metric

# Below any of these, the lazy update costs about what it saves. Work is steps x units x features, in one epoch.
_LEAST_UNITS, _LEAST_FEATURES, _LEAST_WORK = 33, 32, 4_000_000
_SPARSE = 0.4  # the greatest share of values that are not zero
_ROWS_LOOKED_AT = 256


def map_learner(rows: Array, codebook: Array, metric: Metric, plan: Plan) -> MapLearner:
    n_units, n_features = codebook.shape
    if n_units >= _LEAST_UNITS and n_features >= _LEAST_FEATURES and plan.epoch * codebook.size >= _LEAST_WORK:
        some = rows[:: 1 + len(rows) // _ROWS_LOOKED_AT]
        sparse_or_gappy = np.mean(some != 0) <= _SPARSE or np.isnan(some).any()
        if metric.screen == ABSOLUTE_RATIO or (metric.euclidean and sparse_or_gappy):
            return LazyMapLearner(codebook, metric, plan)
    return (MapLearner if metric.add_term is None else FusedMapLearner)(codebook, metric, plan)
