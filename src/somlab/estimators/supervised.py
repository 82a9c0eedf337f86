"""Maps that predict. The target is one more layer in training (Melssen, Wehrens and Buydens 2006)."""

from dataclasses import KW_ONLY, dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin, RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils.validation import check_is_fitted

from somlab.backends.cpu.rows import CpuRows
from somlab.compute.compiler import Array
from somlab.compute.threads import serial_blas
from somlab.core.column_summary import summarize
from somlab.core.layers import balanced
from somlab.core.metrics import metric_named, side_by_side
from somlab.core.scaler import NamedScaler
from somlab.core.voting import refitted, vote_shares
from somlab.data import Dataset, as_dataset
from somlab.data.alignment import read_weights
from somlab.data.frames import as_frame
from somlab.data.layers import MOST_LEVELS, indicators
from somlab.errors import SomlabError
from somlab.estimators import parameters
from somlab.estimators.classes import coded_classes, measurements, target_columns
from somlab.estimators.saving import Storable
from somlab.estimators.som import SOM

_LAST_RADIUS = 0.45  # below a plain map's, so that neighbours blur the border between two classes less
_LEAST_PROBABILITY = 0.02  # of a class's own share: a few units' vote cannot show that it is impossible


@dataclass(repr=False, eq=False)
class _SupervisedMap(Storable):
    shape: tuple[int, int] | None = None
    _: KW_ONLY
    target_weight: float = 0.4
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
        """`targets` is (rows, columns), with NaN for no label."""
        settings = self.get_params(deep=False)
        share = parameters.number("target_weight", settings.pop("target_weight"))
        if share == 1:
            raise SomlabError("With a target_weight of 1 the map would ignore X: keep it below 1.")
        som = SOM(**settings)
        rows = som._training_rows(X, None)
        if rows.metric.relational:  # with a target beside them, mixtures have no principal plane
            som.init = "sample"
        of_targets = CpuRows(targets, metric_named("euclidean"), threads=rows.threads)
        metric = side_by_side([balanced(rows, 1 - share), balanced(of_targets, share)])
        joined = np.hstack([rows.data, targets], dtype=rows.data.dtype)
        joined[rows.flagged()[0]] = np.nan  # a label alone says nothing of where it belongs
        trainer = som._first_trainer(CpuRows(joined, metric, None, rows.threads))
        trainer.last_radius = _LAST_RADIUS
        codebook, unit_targets = np.hsplit(trainer.train(None, None), [rows.n_features])
        som._keep(trainer.grid, codebook.copy(), rows)
        som.metadata_["supervised"] = True
        self.som_: SOM = som
        self._adopt_columns(som.n_features_in_, getattr(som, "feature_names_in_", None))
        summary = of_targets.column_summary()
        self.prior_: Array = summary.mean
        self.target_range_: Array = np.array([summary.low, summary.high])
        self.coef_: Array = refitted(rows, som.codebook_, unit_targets, targets)

    def _votes(self, X: Any) -> Array:
        check_is_fitted(self)
        self._check_fitted_state()
        rows = self.som_._rows(X)
        votes: Array = vote_shares(rows, self.som_.codebook_) @ self.coef_
        votes[rows.flagged()[0]] = self.prior_
        return self._within_range(votes)

    def _within_range(self, votes: Array) -> Array:
        """Only a finished vote is held to it: holding each unit's part would bias the sum."""
        return np.asarray(votes.clip(*self.target_range_))

    @property
    def unit_targets_(self) -> Array:
        return self._within_range(self.coef_)

    def _scored(self, X: Any, y: Any, sample_weight: Any) -> tuple[pd.DataFrame, pd.DataFrame, Array]:
        """The targets, read as `fit` reads them, with the predictions and the weights: of the rows that have any."""
        rows = _rows_of(X)
        given = pd.DataFrame(dict(enumerate(target_columns(y, rows, type(self).__name__)[0])))
        found, known = pd.DataFrame(self.predict(X)), given.notna().any(axis=1).to_numpy()
        if given.shape != found.shape or not known.any():
            raise SomlabError(f"y must have {found.shape[1]} columns, as in training, and some known value.")
        weights = np.ones(len(rows)) if sample_weight is None else sample_weight
        return given[known], found[known], read_weights(weights, rows.index, len(rows), "sample_weight")[known]

    def _check_fitted_state(self) -> None:
        super()._check_fitted_state()
        self._require_numbers("prior_", (np.size(self.prior_),))
        self._require_numbers("target_range_", (2, len(self.prior_)))
        self._require_numbers("coef_", (len(self.som_.codebook_), len(self.prior_)))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags = replace(SOM(metric=self.metric).__sklearn_tags__().input_tags, sparse=False)
        tags.target_tags.multi_output = True
        return tags


class SOMClassifier(ClassifierMixin, _SupervisedMap):  # type: ignore[misc]
    """A map whose units carry the shares of the classes, and vote on each new row.

    `target_weight` is the classes' share of the distance in training. The other parameters are as in `SOM`.

    Attributes
    ----------
    som_ : the map of X alone, for figures.
    classes_ : the sorted labels; with several outputs, a list of them.
    unit_targets_ : (units, classes), each unit's probabilities; with several outputs, theirs side by side.
    coef_ : the units' parts in the vote: `unit_targets_`, before it is held to the range of the targets.
    prior_ : the shares of the classes, which a row with nothing to match on is given.
    """

    def fit(self, X: Any, y: Any) -> Self:
        """A row labelled None or NaN takes part all the same: it shapes the map, and smooths the vote."""
        with serial_blas(), self._refitting():
            columns, _ = target_columns(y, _rows_of(X), "SOMClassifier")
            classes, codes = zip(*(coded_classes(column, "SOMClassifier") for column in columns), strict=True)
            if (most := max(map(len, classes))) > MOST_LEVELS:
                raise SomlabError(f"y has {most:,} classes: keep to {MOST_LEVELS:,}, or use SOMRegressor.")
            shares = [indicators(each, len(levels)) for each, levels in zip(codes, classes, strict=True)]
            self.classes_: Any = classes[0] if len(classes) == 1 else list(classes)
            self._train(X, shares[0] if len(shares) == 1 else np.hstack(shares))
            self.target_range_[0] = _LEAST_PROBABILITY * self.prior_
        return self

    def predict_proba(self, X: Any) -> Any:
        """(rows, classes); with several outputs, a list of those."""
        outputs = self._by_output(self._votes(X))
        return outputs if len(outputs) > 1 else outputs[0]

    def predict(self, X: Any) -> Array:
        outputs = zip(self._by_output(self._votes(X)), self._class_lists, strict=True)
        labels = [classes[shares.argmax(axis=1)] for shares, classes in outputs]
        mixed = len({each.dtype.kind for each in labels}) > 1
        return np.stack(labels, 1, dtype=object if mixed else None) if len(labels) > 1 else labels[0]

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of the labelled rows that get all their labels right."""
        given, found, weights = self._scored(X, y, sample_weight)
        return float(np.average((given.isna() | (given.astype(object) == found)).all(axis=1), weights=weights))

    def _within_range(self, votes: Array) -> Array:
        outputs = self._by_output(votes.clip(self.target_range_[0]) + 1e-300)
        return np.hstack([shares / shares.sum(axis=1, keepdims=True) for shares in outputs])

    @property
    def _class_lists(self) -> list[Array]:
        return self.classes_ if isinstance(self.classes_, list) else [self.classes_]

    def _by_output(self, votes: Array) -> list[Array]:
        return np.hsplit(votes, np.cumsum([len(each) for each in self._class_lists])[:-1])

    def _check_fitted_state(self) -> None:
        super()._check_fitted_state()
        listed = all(isinstance(each, np.ndarray) and each.ndim == 1 and each.size for each in self._class_lists)
        self._require("classes_", listed and sum(map(len, self._class_lists)) == len(self.prior_))

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_label = True
        return tags


class SOMRegressor(RegressorMixin, _SupervisedMap):  # type: ignore[misc]
    """A map whose units carry one or several quantities, and vote on each new row.

    `target_weight` is the outputs' share of the distance in training, where each counts alike whatever its units. The
    other parameters are as in `SOM`.

    Attributes
    ----------
    som_ : the map of X alone, for figures.
    unit_targets_ : (units, outputs), in y's units.
    coef_ : the units' parts in the vote: `unit_targets_`, before it is held to the range of the targets.
    prior_ : the outputs' means, which a row with nothing to match on is given.
    """

    def fit(self, X: Any, y: Any) -> Self:
        """A row whose value is NaN takes part all the same: it shapes the map, and smooths the vote."""
        with serial_blas(), self._refitting():
            columns, self.flat_output_ = target_columns(y, _rows_of(X), "SOMRegressor")
            values = measurements(columns)
            scaler = NamedScaler.fit("standardize", len(columns), partial(summarize, values, None))
            self._train(X, scaler.transform(values))
            self.coef_, self.prior_ = scaler.inverse_transform(self.coef_), scaler.inverse_transform(self.prior_)
            self.target_range_ = np.array([np.nanmin(values, axis=0), np.nanmax(values, axis=0)])
        return self

    def predict(self, X: Any) -> Array:
        """One value a row, or (rows, outputs) if y had columns."""
        votes = self._votes(X)
        return votes[:, 0] if self.flat_output_ else votes

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """R squared over the rows that have a value, and of several outputs its mean."""
        given, found, weights = self._scored(X, y, sample_weight)
        known = given.notna().to_numpy()
        scores = [r2_score(given[k][own], found[k][own], sample_weight=weights[own]) for k, own in enumerate(known.T)]
        return float(np.mean(scores))

    def _check_fitted_state(self) -> None:
        super()._check_fitted_state()
        self._require("flat_output_", isinstance(self.flat_output_, bool))


def _rows_of(X: Any) -> Dataset:
    """Only to count and name the rows: which columns take part is the map's business."""
    frame = as_frame(X)
    return as_dataset(X) if frame is None else Dataset(frame, index=frame.index)
