"""Hard competitive learning and the dot-product SOM, as scikit-learn estimators."""

from typing import Any

import numpy as np

from somlab.backends.cpu.products import ProductRows, product_distances
from somlab.backends.cpu.rows import CpuRows
from somlab.compute.compiler import Array
from somlab.core.competitive import DOT_RATE, HARD_RATE, LARGEST_DOT_RATE, DotLearner, HardLearner
from somlab.core.rows import Rows
from somlab.errors import SomlabError
from somlab.estimators.online import NearestNetwork, OnlineNetwork

_LAST_STREAM_RATE = 0.01  # at the usual 0, a stream would stop being learnt


class _WinnerOnly(OnlineNetwork):
    def _resume(self, learner: HardLearner) -> None:
        if self.learning_rate is None:
            learner.rate = learner.rate[0], _LAST_STREAM_RATE


class CompetitiveLearning(NearestNetwork, _WinnerOnly):
    """Hard competitive learning: the unit nearest to each sample moves towards it, w += c (x - w).

    Parameters
    ----------
    n_units : int, optional
        By default 8, or as many as `init` has.
    epochs : int, optional
        Passes over the data. By default enough for 500 steps a unit.
    learning_rate : (first, last), optional
        It falls in equal steps, by default from 1 to 0, or in `partial_fit` to 0.01.
    order : "random", "sequential" or a list of row numbers
        "random" shuffles each pass. A list is one epoch, and by default the only one.
    init : "sample" or an array in scaled space
    metric, scaling, feature_weights, random_state, n_jobs
        As for `SOM`. Training takes one sample at a time, so `n_jobs` serves only the placing of rows.

    Attributes
    ----------
    codebook_ : (units, features), in scaled space.
    labels_ : the best unit of each training row, or -1.
    wins_, n_steps_ : how many steps each unit won, and of how many.
    """

    def _learner(self, start: Array, n_units: int, total: int) -> HardLearner:
        return HardLearner(start, self.metric_, total, self._rate(HARD_RATE))


class DotProductSOM(_WinnerOnly):
    """The unit with the greatest x . m wins, and turns towards the sample: m = (m + c x) / |m + c x|.

    Samples are not normalised, and a unit of `init` keeps its length until it first wins. Distances are
    1 - x . m / |x|, which for a unit of length 1 is the cosine distance. A row of zeros gets unit -1.

    The parameters and attributes are those of `CompetitiveLearning`, without a metric or feature weights.
    The rate falls from 1.5 to 0 by default, and sampled starting units are brought to length 1.
    """

    metric = "cosine"

    def _distances(self, rows: Rows) -> Array:
        distances = np.empty((rows.n_rows, len(self.codebook_)))
        for span, values in rows.parts(1_000_000 // max(self.codebook_.shape) * rows.n_features):
            distances[span] = product_distances(values, self.codebook_)
        distances[rows.flagged()[0]] = np.nan
        return distances

    def impute(self, X: Any) -> Any:
        raise SomlabError(
            "A dot-product unit is a direction with no size, so it cannot fill gaps: use another network."
        )

    def _back_end(self) -> type[ProductRows]:
        return ProductRows

    def _drawn_start(self, rows: CpuRows, count: int) -> Array:
        start = super()._drawn_start(rows, count)
        return np.asarray(start / np.linalg.norm(start, axis=1, keepdims=True))

    def _learner(self, start: Array, n_units: int, total: int) -> DotLearner:
        return DotLearner(start, self.metric_, total, self._rate(DOT_RATE, most=LARGEST_DOT_RATE))
