"""Learning vector quantization, as a scikit-learn classifier."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import ClassifierMixin

from somlab.backends.cpu.rows import CpuRows
from somlab.compute.compiler import Array
from somlab.compute.threads import serial_blas
from somlab.core.competitive import HardLearner
from somlab.core.lvq import LVQ_RATE, STEEPNESS, LvqLearner
from somlab.core.rows import UNPLACEABLE
from somlab.data import as_dataset
from somlab.errors import SomlabError
from somlab.estimators import parameters
from somlab.estimators.classes import classes_of
from somlab.estimators.codebook import CodebookNetwork
from somlab.estimators.online import steps_for

_STEEPEST = 500  # its exponential is still finite
_START_STEPS_PER_UNIT, _START_RATE = 100, (0.3, 0.0)
_USUAL_EPOCHS, _MOST_USUAL_STEPS = 30, 3_000_000


@dataclass(repr=False, eq=False)
class LVQ(ClassifierMixin, CodebookNetwork):  # type: ignore[misc]
    """Generalized learning vector quantization (GLVQ): a few units stand for each class, and the nearest one decides.

    The units start at the centres that competitive learning finds within each class. Then each sample attracts the
    nearest unit of its own class and repels the nearest of another, most strongly when it is near their border.

    Parameters
    ----------
    units_per_class : int
        A class with fewer rows than this gets a unit for each.
    epochs : int, optional
        Passes over the data. By default 30, or as many as make 3,000,000 steps if that is fewer.
    learning_rate : (first, last), optional
        It falls in equal steps, by default from 0.1 to 0.
    steepness : (first, last), optional
        The greater it is, the nearer a border a sample must be to count. By default it rises from 5 to 20.
    order, scaling, feature_weights, random_state, n_jobs
        As for `CompetitiveLearning`. The distance is Euclidean.

    Attributes
    ----------
    codebook_ : (units, features), in scaled space.
    classes_, class_counts_ : the sorted classes, and how many training rows each has.
    unit_classes_ : each unit's place in `classes_`.
    labels_ : the best unit of each training row, or -1.
    """

    units_per_class: int = 5
    _: KW_ONLY
    epochs: int | None = None
    learning_rate: Any = None
    steepness: Any = None
    order: Any = "random"
    scaling: Any = None
    feature_weights: Any = None
    random_state: Any = 0
    n_jobs: int | None = None

    def fit(self, X: Any, y: Any) -> Self:
        """Train on the rows of X and their classes. A fit that fails leaves the estimator as it was."""
        rate = parameters.ends("learning_rate", self.learning_rate, 1) or LVQ_RATE
        steepness = parameters.ends("steepness", self.steepness, _STEEPEST) or STEEPNESS
        with serial_blas(), self._refitting():
            data = as_dataset(X)
            self.classes_, codes = classes_of(y, data, "LVQ")
            rows = self._training_rows(data, None)
            assert isinstance(rows, CpuRows)
            members = self._members(rows, codes)
            start, self.unit_classes_ = self._start(rows, members)
            total, parts = steps_for(self, rows, min(_USUAL_EPOCHS * rows.population.size, _MOST_USUAL_STEPS))
            learner = LvqLearner(start, self.metric_, total, self.unit_classes_, codes, rate, steepness)
            for part in parts:
                learner.present(rows.data, part, learner.done, threads=rows.threads)
            self.codebook_, self.class_counts_ = learner.codebook, np.array([len(own) for own in members])
            self._label(rows)
        return self

    def predict(self, X: Any, errors: Any = None) -> Array:
        """The class of each row's nearest unit. A row with no values gets the commonest class, with a warning."""
        units = super().predict(X, errors)
        return np.asarray(self.classes_[np.append(self.unit_classes_, self.class_counts_.argmax())[units]])

    def fit_predict(self, X: Any, y: Any = None, **fit_params: Any) -> Array:
        return self.fit(X, y, **fit_params).predict(X)

    def decision_function(self, X: Any) -> Array:
        """(rows, classes): -mu, from -1 to 1, and above 0 for the predicted class. Of two classes, the second's."""
        squares = self._distances(self._rows(X)) ** 2
        own = np.minimum.reduceat(squares, np.searchsorted(self.unit_classes_, range(len(self.classes_))), axis=1)
        best, second = np.partition(own, 1, axis=1)[:, :2].T
        rival = np.where(own == best[:, None], second[:, None], best[:, None])
        margins = np.divide(rival - own, rival + own, out=np.zeros_like(own), where=rival + own != 0)
        return np.asarray(margins[:, 1] if len(self.classes_) == 2 else margins)

    def _members(self, rows: CpuRows, codes: Array) -> list[Array]:
        usable = np.flatnonzero(rows.status < UNPLACEABLE)
        counts = np.bincount(codes[usable], minlength=len(self.classes_))
        if not counts.all():
            label = self.classes_.tolist()[counts.argmin()]
            raise SomlabError(f"No row of the class {label!r} has any values: fill them in, or drop those rows.")
        return np.split(usable[np.argsort(codes[usable], kind="stable")], np.cumsum(counts)[:-1])

    def _start(self, rows: CpuRows, members: list[Array]) -> tuple[Array, Array]:
        """Centres within each class, and the class of each."""
        most = parameters.count("units_per_class", self.units_per_class)
        counts = [min(most, len(own)) for own in members]
        parameters.refuse_large_codebook(sum(counts), rows.n_features)
        rng, centres = parameters.generator(self.random_state), []
        means = np.nanmean(rows.data, axis=0) if rows.has_gaps else 0
        for own, count in zip(members, counts, strict=True):
            drawn = rows.take(rng.choice(own, count, replace=False)).astype(np.float64)
            order = np.resize(rng.permutation(own), _START_STEPS_PER_UNIT * count)
            learner = HardLearner(np.where(np.isnan(drawn), means, drawn), self.metric_, len(order), _START_RATE)
            learner.present(rows.data, order, 0)
            centres.append(learner.codebook)
        return np.vstack(centres), np.repeat(np.arange(len(counts)), counts)

    def _check_fitted_state(self) -> None:
        super()._check_fitted_state()
        classes, of_units = self.classes_, self.unit_classes_
        self._require("classes_", isinstance(classes, np.ndarray) and classes.ndim == 1 and len(classes) > 1)
        self._require_numbers("class_counts_", (len(classes),))
        self._require_numbers("unit_classes_", (len(self.codebook_),))
        in_order = np.array_equal(np.unique(of_units), range(len(classes))) and (np.diff(of_units) >= 0).all()
        self._require("unit_classes_", in_order and of_units.dtype.kind == "i")
