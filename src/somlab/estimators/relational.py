"""`metric="precomputed"`: the relational map, which learns from the distances between its rows alone."""

from dataclasses import replace
from typing import Any

import numpy as np

from somlab.core.metrics import RELATIONAL
from somlab.core.rows import Rows
from somlab.core.sampling import fixed_sample
from somlab.core.scaler import SquaredDistances
from somlab.data import Dataset
from somlab.data.distances import distance_matrix, distances_to_rows
from somlab.errors import SomlabError, warn
from somlab.estimators.codebook import CodebookNetwork

MOST_ROWS = 10_000
_FEW_TIED, _MOST_TIED = 0.02, 0.2


class RelationalNetwork(CodebookNetwork):
    """With any other metric it changes nothing."""

    @property
    def _is_relational(self) -> bool:
        return isinstance(self.metric, str) and self.metric == RELATIONAL.name

    def _open(self, X: Any, whole: bool, errors: Any = None, **options: Any) -> Dataset:
        if not self._is_relational:
            return super()._open(X, whole, errors, **options)
        if errors is not None or any(each is not None for each in (self.scaling, self.feature_weights)):
            raise SomlabError("Precomputed distances have no variables: leave out scaling, feature_weights and errors.")
        if self.device != "cpu":
            raise SomlabError("Only device='cpu' takes precomputed distances.")
        if getattr(X, "ndim", None) == 1 and getattr(X.dtype, "names", None) is None:
            raise SomlabError(
                "Reshape your data: distances come as a table, with a column for each training row. "
                "scipy.spatial.distance.squareform makes one of what pdist gives."
            )
        data = super()._open(X, True, **options | {"absent_is_zero": False})
        distances_to_rows(data)
        return data

    def _learn_space(self, data: Dataset) -> Dataset:
        if not self._is_relational:
            return super()._learn_space(data)
        if min(len(data), data.n_features) > MOST_ROWS:
            raise SomlabError(
                f"The distances between {len(data):,} rows would need about {38 * len(data) ** 2 / 1e9:,.0f} GB "
                f"of memory: train on {MOST_ROWS:,} at most, and give `predict` the others' distances to those."
            )
        distance_matrix(data)
        self.scaler_, self.metric_ = SquaredDistances(), replace(RELATIONAL, weights=np.ones(2 * len(data)))
        return self._scale(data)

    def _label(self, rows: Rows) -> None:
        if self._is_relational:
            some, (mixtures, mixed) = rows.take(fixed_sample(np.arange(rows.n_rows), 500)), np.hsplit(self.codebook_, 2)
            squares = some[:, mixtures.shape[1] :] @ mixtures.T - (mixtures * mixed).sum(axis=1) / 2
            tied = np.mean((squares < -1e-9 * mixed.max()).sum(axis=1) > 1)
            trouble = (
                f"The distances are so far from Euclidean that {tied:.0%} of the rows lie at zero from several units, "
                "and have no one best unit: map the distances' square roots."
            )
            if tied > _MOST_TIED:
                raise SomlabError(trouble)
            if tied > _FEW_TIED:
                warn(trouble)
        super()._label(rows)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = tags.input_tags.positive_only = self._is_relational
        tags.input_tags.allow_nan = not self._is_relational
        return tags
