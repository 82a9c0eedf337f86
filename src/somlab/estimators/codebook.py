"""What every network with a codebook can do once it is fitted: place rows, measure them and fill their gaps."""

from collections.abc import Callable
from copy import copy
from functools import partial
from typing import Any, cast

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin

from somlab.compute.compiler import Array
from somlab.compute.threads import for_each, spans
from somlab.core import measures
from somlab.core.metrics import LARGEST_VALUE, as_rows
from somlab.core.rows import Match, Rows
from somlab.data import Dataset, as_dataset
from somlab.data.frames import as_frame
from somlab.errors import SomlabError
from somlab.estimators import parameters
from somlab.estimators.preparing import RowPreparer


class CodebookNetwork(ClassNamePrefixFeaturesOutMixin, TransformerMixin, RowPreparer):  # type: ignore[misc]
    """A subclass's `fit` sets `codebook_`, and calls `_label`."""

    codebook_: Array
    labels_: Array

    def predict(self, X: Any, errors: Any = None) -> Array:
        """Each row's best-matching unit, or -1 for a row that has none. A SOM answers Dask input lazily.

        With `errors`, a standard error for each value, the best unit has the least sum of ((x - w) / e)^2.
        """
        data = self._dataset(X, errors=errors)
        return cast(Array, data.per_row(self._for_each_row(data, type(self)._best_units, np.empty(0, np.intp))))

    def fit_predict(self, X: Any, y: Any = None, **fit_params: Any) -> Array:
        return np.array(self.fit(X, **fit_params).labels_)

    def match(self, X: Any, errors: Any = None) -> Match:
        """Each row's best `unit`, its `distance` to it, and its `second` best unit."""
        return self._rows(X, errors=errors).match(self.codebook_, distance=True, second=True)

    def transform(self, X: Any, errors: Any = None) -> Array:
        """(rows, units): each row's distance to every unit; NaN for a row that has no best unit."""
        data = self._dataset(X, errors=errors)
        return self._for_each_row(data, type(self)._distances, np.empty((0, len(self.codebook_))))

    def quantization_error(self, X: Any, sample_weight: Any = None, errors: Any = None) -> float:
        """The mean distance to the best unit, in the network's own metric and in scaled space."""
        rows = self._not_empty(self._rows(X, sample_weight, errors))
        return measures.quantization_error(rows.match(self.codebook_, distance=True), rows.row_weights)

    def score(self, X: Any, y: Any = None, sample_weight: Any = None, errors: Any = None) -> float:
        """The quantization error, negated so that greater is better."""
        return -self.quantization_error(X, sample_weight, errors)

    def impute(self, X: Any) -> Any:
        """A copy of X with each NaN taken from the row's best unit, in X's units. Rows of unit -1 stay as they are."""
        data = self._dataset(X, whole=True)
        units, rows = self._best_units(self._scaled_rows(data)), as_rows(data.to_numpy())
        if self.scaler_.can_impute:
            unscaled = self.scaler_.inverse_transform(self.codebook_)
            return data.filled(imputed(rows, units, unscaled, self.scaler_.by_row, self._threads))
        if np.isnan(rows[units >= 0]).any():
            raise SomlabError(
                f"{self.scaler_.name} cannot be undone, so there is nothing to impute from: use another scaling."
            )
        return data.filled(rows.copy())

    def _best_units(self, rows: Rows) -> Array:
        return rows.match(self.codebook_).unit

    def _label(self, rows: Rows) -> None:
        """The last step of every fit. Squares that vanish or overflow make all units tie, so that map is refused."""
        size = (np.maximum(self.codebook_.max(0), -self.codebook_.min(0)) * np.sqrt(self.metric_.weights)).max()
        # Units also dwindle on rows of zeros, where nothing is lost.
        vanishing = 0 < size < 1 / LARGEST_VALUE and np.nan_to_num(rows.take(np.arange(min(rows.n_rows, 1000)))).any()
        if self.metric_.euclidean and (vanishing or size > 10 * LARGEST_VALUE):
            raise SomlabError(
                f"Values of about {size:.0e}, feature weights included, are beyond what can be squared: "
                "use scaling='standardize', and weights near 1."
            )
        self.labels_ = self._best_units(rows)

    def _distances(self, rows: Rows) -> Array:
        distances = rows.distances(self.codebook_)
        distances[rows.flagged()[0]] = np.nan
        return distances

    def _for_each_row(self, data: Dataset, answer: Callable[[Any, Rows], Array], empty: Array) -> Array:
        if data.lazy:
            twin = copy(self)  # all that the workers need, which a later fit cannot change
            twin.__dict__.update(n_jobs=1, callback=None, labels_=None)
            return cast(Array, data.map_blocks(partial(twin._answer_for, answer), empty))
        return self._answer_for(answer, data)

    def _answer_for(self, answer: Callable[[Any, Rows], Array], data: Dataset) -> Array:
        return answer(self, self._scaled_rows(data))

    def _given_units(self, init: Any, shape: tuple[int, ...], n_features: int) -> Array:
        """The start that the user gave. A data frame that has the table's columns is put in their order."""
        frame, names = as_frame(init), list(getattr(self, "feature_names_in_", ()))
        if frame is not None and len(names) == n_features and set(map(str, frame.columns)) & set(names):
            init = as_dataset(frame, names).values
        units = parameters.codebook("init", init, shape, n_features)
        self._refuse_negative_units("init", units)
        return units

    def _refuse_negative_units(self, name: str, units: Array) -> None:
        negative = np.flatnonzero((units < 0).any(axis=0))
        if self.metric_.non_negative and len(negative):
            raise SomlabError(f"{name} is negative in column {negative[0]}, which {self.metric_.title} cannot take.")

    def _check_fitted_state(self) -> None:
        super()._check_fitted_state()
        self._require_numbers("codebook_", (len(self.codebook_), len(self.metric_.weights)))
        self.codebook_ = np.asarray(self.codebook_, np.float64)
        self._require("codebook_", max(self.codebook_.max(), -self.codebook_.min()) <= LARGEST_VALUE)

    @property
    def _n_features_out(self) -> int:
        return len(self.codebook_)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "codebook_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags


def imputed(rows: Array, units: Array, prototypes: Array, by_row: bool, threads: int) -> Array:
    """A copy of the rows with each NaN taken from its row's unit, which `by_row` first sizes to the row's total."""
    prototypes = np.vstack([prototypes, np.full(rows.shape[1], np.nan)])  # the last is unit -1
    result = np.empty_like(rows)

    def fill(part: slice) -> None:
        given, gaps = rows[part], np.flatnonzero(np.isnan(rows[part]))
        row, column = np.divmod(gaps, rows.shape[1])
        estimates = prototypes[units[part][row], column]
        if by_row:
            expected = np.where(np.isnan(given), 0, np.abs(prototypes[units[part]])).sum(axis=1)
            estimates *= (np.nansum(np.abs(given), axis=1) / np.where(expected > 0, expected, 1))[row]
        result[part] = given
        result[part].put(gaps, estimates)

    for_each(fill, spans(len(rows), 1 + 500_000 // rows.shape[1]), threads)
    return result
