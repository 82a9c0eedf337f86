"""Outlier detection with a self-organizing map, as a scikit-learn estimator.

A row's distance to its best unit misses outliers that were trained on, since they draw units to themselves. So each
unit stands for the training rows that it won, and a row's remoteness is its geometric mean distance to the nearest
fifth of those. That is a distance to a measure (Chazal, Cohen-Steiner and Mérigot 2011), with the map as the measure.
"""

from dataclasses import KW_ONLY, dataclass
from numbers import Real
from typing import Any, Self

import numpy as np
from sklearn.base import OutlierMixin
from sklearn.utils.validation import check_is_fitted

from somlab.compute.compiler import Array
from somlab.compute.threads import for_each, spans
from somlab.core.measures import quantization_error, remoteness
from somlab.core.rows import Rows
from somlab.errors import SomlabError, quiet
from somlab.estimators import parameters
from somlab.estimators.saving import Storable
from somlab.estimators.som import SOM

_DISTANCES_AT_ONCE = 500_000


@dataclass(repr=False, eq=False)
class SOMOutlierDetector(OutlierMixin, Storable):  # type: ignore[misc]
    """Finds the rows that lie far from the well-used part of a map: new rows, and those that it was trained on.

    Parameters
    ----------
    contamination : "auto" or a number up to 0.5
        The share of the training rows to call outliers. "auto" takes those beyond Tukey's fence.
    neighbor_share : number up to 1
        A row is measured against this share of the training rows. A group far smaller than that counts as outliers.
    shape and the others
        As for `SOM`.

    Attributes
    ----------
    som_ : the map.
    hits_, quantization_error_ : the training rows in each unit, and their mean distance from it.
    offset_ : the score below which a row is an outlier.
    """

    shape: tuple[int, int] | None = None
    _: KW_ONLY
    contamination: float | str = "auto"
    neighbor_share: float = 0.2
    metric: str = "euclidean"
    scaling: Any = None
    random_state: Any = 0

    def fit(self, X: Any, y: Any = None) -> Self:
        """Train the map on X, outliers and all, and set the limit."""
        given = self.contamination
        if not (given == "auto" if isinstance(given, str) else isinstance(given, Real) and 0 < float(given) <= 0.5):
            raise SomlabError(f"contamination must be 'auto', or above 0 and 0.5 at most, not {given!r}.")
        self._share()
        with self._refitting():
            self.som_ = som = SOM(
                self.shape, metric=self.metric, scaling=self.scaling, random_state=self.random_state
            ).fit(X)
            self._adopt_columns(som.n_features_in_, getattr(som, "feature_names_in_", None))
            with quiet():  # the fit has said it all
                rows = som._rows(X)
            match = rows.match(som.codebook_, distance=True)
            self.hits_ = np.bincount(match.unit[match.unit >= 0], minlength=len(som.codebook_))
            self.quantization_error_ = quantization_error(match)
            scores = self._scores(rows)
            lower, upper = np.nanquantile(scores, [0.25, 0.75])
            fence = lower - 1.5 * (upper - lower)
            self.offset_ = float(fence if given == "auto" else np.nanquantile(scores, float(given)))
        return self

    def score_samples(self, X: Any) -> Array:
        """Each row's remoteness, negated as in scikit-learn so that outliers score low. NaN if it has no values."""
        check_is_fitted(self)
        self._check_fitted_state()
        return self._scores(self.som_._rows(X))

    def decision_function(self, X: Any) -> Array:
        """Below 0 for an outlier."""
        return self.score_samples(X) - self.offset_

    def predict(self, X: Any) -> Array:
        """1 for an ordinary row, and -1 for an outlier or a row with nothing to match on."""
        return np.where(self.decision_function(X) >= 0, 1, -1)

    def _share(self) -> float:
        if (share := parameters.number("neighbor_share", self.neighbor_share)) == 0:
            raise SomlabError("neighbor_share must be above 0.")
        return share

    def _scores(self, rows: Rows) -> Array:
        scores, share = np.empty(rows.n_rows), self._share()

        def score(part: slice) -> None:
            some = rows.subset(np.arange(part.start, part.stop))
            some.threads = 1
            distances = self.som_._distances(some)
            scores[part] = -remoteness(distances, self.hits_, share, self.quantization_error_ or 1e-300)

        for_each(
            score, spans(rows.n_rows, 1 + _DISTANCES_AT_ONCE // max(len(self.hits_), rows.n_features)), rows.threads
        )
        return scores

    def _check_fitted_state(self) -> None:
        super()._check_fitted_state()
        self._require_numbers("hits_", (len(self.som_.codebook_),))
        self._require("hits_", self.hits_.min() >= 0 and self.hits_.any())
        for name in ("offset_", "quantization_error_"):
            self._require_numbers(name, ())

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags = SOM(metric=self.metric, scaling=self.scaling).__sklearn_tags__().input_tags
        return tags
