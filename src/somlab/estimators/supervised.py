"""Maps that predict. The target is one more layer in training (Melssen, Wehrens and Buydens 2006), and none after it."""

from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.utils.validation import check_is_fitted

from somlab.backends.cpu.rows import CpuRows
from somlab.compute.compiler import Array
from somlab.compute.threads import serial_blas
from somlab.core.layers import balanced
from somlab.core.metrics import metric_named, side_by_side
from somlab.core.rows import Rows
from somlab.data.frames import as_frame
from somlab.errors import SomlabError
from somlab.estimators import parameters
from somlab.estimators.saving import Storable
from somlab.estimators.som import SOM


@dataclass(repr=False, eq=False)
class _SupervisedMap(Storable):
    shape: tuple[int, int] | None = None
    _: KW_ONLY
    target_weight: float = 0.5
    grid: str = "hex"
    toroidal: bool = False
    metric: str = "euclidean"
    scaling: Any = None
    layers: Any = None
    feature_weights: Any = None
    algorithm: str = "auto"
    epochs: int | None = None
    radius: tuple[float, float] | float | None = None
    learning_rate: tuple[float, float] | float | None = None
    neighborhood: str = "gaussian"
    random_state: Any = 0
    n_jobs: int | None = None

    def _train(self, X: Any, targets: Array) -> None:
        """`targets` is (rows, columns), about as wide in each, with NaN where a row has no label."""
        settings = self.get_params(deep=False)
        share = parameters.number("target_weight", settings.pop("target_weight"))
        som = SOM(**settings)
        rows = som._training_rows(X, None)
        if not rows.plain:
            raise SomlabError("X is a sparse matrix, which only a plain SOM can train on or match: pass X.toarray().")
        joint = _with_targets(rows, targets, share)
        if rows.metric.relational:
            som.init = "sample"
        trainer = som._first_trainer(joint)
        units = trainer.train(None, None)
        som._keep(trainer.grid, np.ascontiguousarray(units[:, : rows.n_features]), rows)
        self.som_, self.unit_targets_ = som, units[:, rows.n_features :].copy()
        self._adopt_columns(som.n_features_in_, getattr(som, "feature_names_in_", None))

    def _votes(self, X: Any) -> Array:
        check_is_fitted(self)
        self._check_fitted_state()
        return vote(self.som_._rows(X), self.som_.codebook_, self.unit_targets_)

    def _check_fitted_state(self) -> None:
        super()._check_fitted_state()
        self._require_numbers("unit_targets_", (len(self.som_.codebook_), self.unit_targets_.shape[1]))


def _with_targets(rows: Rows, targets: Array, share: float) -> Rows:
    of_targets = balanced(CpuRows(targets, metric_named("euclidean")), share)
    metric = side_by_side([balanced(rows, 1 - share), of_targets])
    return CpuRows(np.hstack([rows.data, targets], dtype=rows.data.dtype), metric, None, rows.threads)


class SOMClassifier: ...
class SOMRegressor: ...
