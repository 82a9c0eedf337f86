"""What the networks without a lattice share: a start, an order of samples, and one run of the online loop."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass
from itertools import repeat
from numbers import Integral
from typing import Any, Self

import numpy as np
from sklearn.base import clone

from somlab.backends.cpu.rows import CpuRows
from somlab.compute.compiler import Array
from somlab.compute.threads import serial_blas, spans
from somlab.core.init import principal_plane, sample_start
from somlab.core.online import Learner
from somlab.core.rows import UNPLACEABLE
from somlab.core.schedules import Ends
from somlab.data import as_dataset
from somlab.errors import SomlabError, warn
from somlab.estimators import parameters
from somlab.estimators.codebook import CodebookNetwork
from somlab.training.driver import STEPS_PER_UNIT, STREAM_STEPS_PER_UNIT

ORDERS = ("random", "sequential")
MOST_SHARED_STEPS = 1_000_000_000
_STEPS_AT_ONCE = 65_536


# The fields are the constructor's parameters, so that subclasses add theirs without repeating these.
@dataclass(repr=False, eq=False)
class OnlineNetwork(CodebookNetwork, ABC):
    """A subclass says how to make its learner, and keeps what the learner has found besides the codebook."""

    n_units: int | None = None
    _: KW_ONLY
    epochs: int | None = None
    learning_rate: Any = None
    order: Any = "random"
    init: Any = "sample"
    scaling: Any = None
    random_state: Any = 0
    _usual_units = 8

    def fit(self, X: Any, y: Any = None) -> Self:
        """Train on the rows of X. A fit that fails or is interrupted leaves the estimator as it was."""
        with serial_blas(), self._refitting():
            rows = self._training_rows(X, None)
            assert isinstance(rows, CpuRows)
            start, n_units = self._start(rows)
            total, parts = steps_for(self, rows, self._usual_steps(n_units))
            self._check_length(len(start), n_units, total)
            self._train(self._learner(start, n_units, total), rows, parts, np.zeros(len(start), np.intp))
        return self

    def partial_fit(self, X: Any, y: Any = None) -> Self:
        """Learn from one more part of a stream, in one pass. The first part fixes the scaling and the start.

        The rates fall over the stream's first 200 rows a unit, then stay; after `fit` they are at their last.
        """
        fitted = self.__sklearn_is_fitted__()
        with serial_blas(), self._refitting(keep=fitted):
            rows = self._not_empty(self._rows(X)) if fitted else self._training_rows(X, None)
            assert isinstance(rows, CpuRows)
            if fitted:
                self._check_progress()
                start, n_units = self.codebook_, self._room(rows)
            else:
                start, n_units = self._start(rows)
                self.n_steps_, self.wins_ = 0, np.zeros(len(start), np.intp)
                self.falling_steps_ = STREAM_STEPS_PER_UNIT * n_units
            learner = self._learner(start, n_units, getattr(self, "falling_steps_", 1))
            learner.done = self.n_steps_
            self._resume(learner)
            order = rows.population.everyone()[0]
            if isinstance(self.order, str) and _is_random(self.order):
                order = parameters.generator(self.random_state, 1, self.n_steps_).permutation(order)
            self._train(learner, rows, [order], self.wins_)
        return self

    def _start(self, rows: CpuRows) -> tuple[Array, int]:
        """The first units, and how many there may come to be."""
        given = self._given_start(rows)
        n_units = self._unit_count(given)
        parameters.refuse_large_codebook(n_units, rows.n_features)
        return self._drawn_start(rows, self._starting_units(n_units)) if given is None else given, n_units

    def _train(self, learner: Learner, rows: CpuRows, parts: Iterable[Array], wins: Array) -> None:
        wins = np.pad(wins, (0, len(learner.scores) - len(wins)))
        for part in parts:
            winners = learner.present(rows.data, part, learner.done, threads=rows.threads)
            wins += np.bincount(winners, minlength=len(wins))
        self.codebook_, self.wins_, self.n_steps_ = learner.codebook, wins[: learner.n_units], learner.done
        self._keep(learner)
        self._label(rows)

    @abstractmethod
    def _learner(self, start: Array, n_units: int, total: int) -> Learner:
        """This network's rule, for a run of `total` steps from `start`."""

    def _keep(self, learner: Any) -> None:
        """Set the fitted attributes that only this network has."""

    def _resume(self, learner: Any) -> None:
        """Ready the learner for a part of a stream: give it back what `_keep` kept."""

    def _check_length(self, starting: int, n_units: int, total: int) -> None:
        """Warn if a fit of `total` steps is too short."""

    def _check_progress(self) -> None:
        """As `_check_fitted_state`, for what only `partial_fit` reads."""
        for name in ("n_steps_", "falling_steps_"):
            steps = getattr(self, name, 0)
            self._require(name, isinstance(steps, Integral) and 0 <= int(steps) < 2**62)
        self._require("wins_", is_whole(self.wins_, (len(self.codebook_),)))
        last_rate = self._rate((1, 1), most=np.inf)[1]
        if last_rate == 0 and self.n_steps_ >= getattr(self, "falling_steps_", 0):
            warn("learning_rate has fallen to its last value, 0, so these rows move nothing: give it one above 0.")

    def _room(self, rows: CpuRows) -> int:
        """How many units a fitted network may come to have."""
        return len(self.codebook_)

    def _starting_units(self, n_units: int) -> int:
        return n_units

    def _rate(self, usual: Ends, most: float = 1) -> Ends:
        return parameters.ends("learning_rate", self.learning_rate, most) or usual

    def _given_start(self, rows: CpuRows) -> Array | None:
        if isinstance(self.init, str):
            parameters.choice("init", self.init, ("auto", "sample"))
            return None
        count = len(self.init) if hasattr(self.init, "__len__") else 0
        return self._given_units(self.init, (max(count, 1),), rows.n_features)

    def _unit_count(self, given: Array | None) -> int:
        if self.n_units is None:
            return self._usual_units if given is None else len(given)
        n_units = parameters.count("n_units", self.n_units)
        if given is not None and len(given) != n_units:
            raise SomlabError(f"init has {len(given)} units but n_units is {n_units}: leave n_units out.")
        return n_units

    def _drawn_start(self, rows: CpuRows, count: int) -> Array:
        rng = parameters.generator(self.random_state)
        if rows.has_gaps:
            return sample_start(count, rows, principal_plane(rows, rng), rng)
        return rows.take(rows.population.distinct(count, rng)).astype(np.float64)

    def _usual_steps(self, n_units: int) -> int:
        return STEPS_PER_UNIT * n_units


@dataclass(kw_only=True, repr=False, eq=False)
class NearestNetwork(OnlineNetwork):
    """One whose winner is the nearest unit, in a metric of the user's choice."""

    metric: str = "euclidean"
    feature_weights: Any = None
    n_jobs: int | None = None


def steps_for(network: Any, rows: CpuRows, usual: int) -> tuple[int, Iterator[Array]]:
    """The number of steps that a network's `epochs` and `order` ask for, and their rows, a stretch at a time."""
    epochs, population = parameters.epochs(network.epochs), rows.population
    if not isinstance(network.order, str):
        order = _row_numbers(network.order, rows.n_rows)
        order = order[rows.status[order] < UNPLACEABLE]
        repeats = epochs or 1
        return repeats * len(order), repeat(order, repeats)
    epochs, shuffled = epochs or -(-usual // population.size), _is_random(network.order)
    rng = parameters.generator(network.random_state, 1)  # apart from the start's, so that init does not change it
    counts = (group.stop - group.start for group in spans(epochs, 1 + _STEPS_AT_ONCE // population.size))
    parts = (population.passes(n, rng) if shuffled else np.tile(population.everyone()[0], n) for n in counts)
    return epochs * population.size, parts


def is_whole(values: Any, shape: tuple[int, ...], below: float = np.inf) -> bool:
    """Whether it is an array of this shape, of whole numbers from 0."""
    sound = isinstance(values, np.ndarray) and values.shape == shape and values.dtype.kind == "i"
    return sound and bool(((values >= 0) & (values < below)).all())


def _is_random(order: Any) -> bool:
    return parameters.choice("order", order, ORDERS) == "random"


def _row_numbers(order: Any, n_rows: int) -> Array:
    try:
        numbers = np.asarray(order)
    except ValueError:  # ragged
        numbers = np.empty(0)
    if numbers.ndim != 1 or numbers.dtype.kind not in "iu" or ((numbers < 0) | (numbers >= n_rows)).any():
        raise SomlabError(f"order must be 'random', 'sequential' or a list of row numbers from 0 to {n_rows - 1}.")
    return numbers.astype(np.intp)


def fit_together(
    networks: Sequence[OnlineNetwork], X: Any, *, epochs: int = 20, order: str = "random", random_state: Any = 0
) -> list[OnlineNetwork]:
    """Fitted copies of the networks, which have all seen the same samples in the same order.

    `epochs` and `order` take the place of each network's own. A copy's `order` is the list of rows that it saw.
    """
    if not all(isinstance(network, OnlineNetwork) for network in networks):
        raise SomlabError("Only CompetitiveLearning, DotProductSOM and the gases can be fitted together.")
    n_rows, epochs = len(as_dataset(X)), parameters.epochs(epochs) or 1
    if n_rows * epochs > MOST_SHARED_STEPS:
        raise SomlabError(
            f"The order of {n_rows * epochs:,} steps would need {8 * n_rows * epochs / 1e9:,.1f} GB for each network: "
            f"keep epochs x rows to {MOST_SHARED_STEPS:,}."
        )
    passes = np.tile(np.arange(n_rows), (epochs, 1))
    if _is_random(order):
        passes = parameters.generator(random_state).permuted(passes, axis=1)
    return [clone(network).set_params(order=passes.ravel(), epochs=None).fit(X) for network in networks]
