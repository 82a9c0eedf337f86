"""The perceptron, as a scikit-learn classifier."""

from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils.validation import check_is_fitted

from somlab.backends.cpu.rows import all_in_range
from somlab.compute.compiler import Array
from somlab.core.metrics import LARGEST_VALUE, as_rows
from somlab.core.perceptron import train, weighted_sums
from somlab.data import Dataset, as_dataset
from somlab.errors import SomlabError, warn
from somlab.estimators import parameters
from somlab.estimators.classes import classes_of
from somlab.estimators.saving import Storable


@dataclass(kw_only=True, repr=False, eq=False)
class Perceptron(ClassifierMixin, Storable):  # type: ignore[misc]
    """Rosenblatt's perceptron. It answers `classes_[1]` if w . x + b > 0; beyond two classes, one against the rest.

    Parameters
    ----------
    algorithm : "online" or "batch"
        "online" corrects at each mistake, in the order of the rows; "batch" applies a pass's corrections together.
    max_epochs : int
    fit_intercept : bool
    init : "first", "zeros" or an array
        "first" starts from b = 1 and w = the first row. An array is w or (b, w), or a row of either for each class.
    pocket : bool
        Keep the weights that got the fewest rows wrong, in place of the last. Up to 1,000 rows, they are scored after
        every correction; on a longer table, 1,000,000 / rows times a pass, and at least once.

    Attributes
    ----------
    coef_, intercept_ : (1, features) and (1,); beyond two classes, a row for each.
    converged_ : whether every perceptron made a whole pass with no mistake.
    n_iter_, mistakes_ : the most passes that any took, and for each the list of its mistakes in each pass.
    """

    algorithm: str = "online"
    max_epochs: int = 1000
    fit_intercept: bool = True
    init: Any = "first"
    pocket: bool = False

    def fit(self, X: Any, y: Any) -> Self:
        batch = parameters.choice("algorithm", self.algorithm, ("online", "batch")) == "batch"
        epochs, pocket = parameters.count("max_epochs", self.max_epochs), parameters.flag("pocket", self.pocket)
        bias = parameters.flag("fit_intercept", self.fit_intercept)
        with self._refitting():
            data = as_dataset(X)
            rows = _complete_rows(data)
            self.classes_, codes = classes_of(y, data, "a perceptron")
            self._adopt_columns(rows.shape[1], data.columns)
            targets = [1] if len(self.classes_) == 2 else list(range(len(self.classes_)))
            starts = self._starts(rows, len(targets), bias)
            outcomes = [
                train(rows, codes == target, start, bias, batch, epochs, pocket)
                for target, start in zip(targets, starts, strict=True)
            ]
            weights = np.array([own for own, _ in outcomes])
            self.intercept_, self.coef_ = weights[:, 0].copy(), weights[:, 1:].copy()
            self.mistakes_ = [mistakes for _, mistakes in outcomes]
            self.n_iter_ = max(map(len, self.mistakes_))
            self.converged_ = all(mistakes[-1] == 0 for mistakes in self.mistakes_)
        if not self.converged_ and not pocket:
            warn(f"The perceptron still made mistakes in pass {epochs:,}: raise max_epochs, or use pocket=True.")
        return self

    def decision_function(self, X: Any) -> Array:
        """w . x + b for each row; beyond two classes, (rows, classes)."""
        check_is_fitted(self)
        self._check_fitted_state()
        data = as_dataset(X, self._names)
        self._check_width(data.n_features)
        rows, weights = _complete_rows(data), np.column_stack([self.intercept_, self.coef_]).astype(np.float64, "C")
        sums = [weighted_sums(rows, own) for own in weights]
        return sums[0] if len(sums) == 1 else np.column_stack(sums)

    def predict(self, X: Any) -> Array:
        sums = self.decision_function(X)
        return np.asarray(self.classes_[(sums > 0).astype(np.intp) if sums.ndim == 1 else sums.argmax(axis=1)])

    def _check_fitted_state(self) -> None:
        super()._check_fitted_state()
        classes = self.classes_
        self._require("classes_", isinstance(classes, np.ndarray) and classes.ndim == 1 and len(classes) > 1)
        count = 1 if len(classes) == 2 else len(classes)
        self._require_numbers("coef_", (count, self.n_features_in_))
        self._require_numbers("intercept_", (count,))

    def _starts(self, rows: Array, count: int, bias: bool) -> Array:
        width = rows.shape[1]
        if isinstance(self.init, str):
            first = parameters.choice("init", self.init, ("first", "zeros")) == "first"
            return np.tile(np.append(float(bias), rows[0]) if first else np.zeros(1 + width), (count, 1))
        advice = f"init must be {width} weights or a bias and {width} weights, once or for each class against the rest."
        try:
            given = np.atleast_2d(np.asarray(self.init, np.float64))
            given = np.broadcast_to(given, (count, given.shape[-1]))
        except (TypeError, ValueError):
            raise SomlabError(advice) from None
        if given.shape[1] not in (width, 1 + width):
            raise SomlabError(advice)
        starts = parameters.codebook("init", np.pad(given, ((0, 0), (1 + width - given.shape[1], 0))), (count,))
        if not bias and starts[:, 0].any():
            raise SomlabError("init has a bias but fit_intercept is False: leave the bias out.")
        return starts


def _complete_rows(data: Dataset) -> Array:
    rows = as_rows(data.to_numpy())
    if not all_in_range(rows):
        row, column = np.argwhere(~(np.abs(rows, dtype=np.float64) <= LARGEST_VALUE))[0]
        value = "NaN" if np.isnan(rows[row, column]) else f"{rows[row, column]:g}"
        raise SomlabError(
            f"{data.cell_name(row, column)} is {value}, which a perceptron cannot weigh: fill it in or drop the row."
        )
    return rows
