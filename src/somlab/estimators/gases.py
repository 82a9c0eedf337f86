"""Neural gas and growing neural gas, as scikit-learn estimators."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from somlab.backends.cpu.online.fused import FusedGasLearner
from somlab.backends.cpu.rows import CpuRows
from somlab.compute.compiler import Array
from somlab.core.edges import EDGE_AGE, MOST_LINKED_UNITS, edges_and_ages, link_table
from somlab.core.growing_gas import GrowingLearner, GrowthSettings
from somlab.core.neural_gas import GAS_RATE, GasLearner, usual_lambda
from somlab.errors import SomlabError, warn
from somlab.estimators import parameters
from somlab.estimators.online import NearestNetwork, is_whole

_OLDEST_EDGE = 2**31 - 3  # ages are kept as int32


@dataclass(kw_only=True, repr=False, eq=False)
class _Gas(NearestNetwork):
    max_age: int = EDGE_AGE
    _usual_units = 50

    def _checked_age(self, n_units: int) -> int:
        if n_units > MOST_LINKED_UNITS:
            raise SomlabError(
                f"The edges of {n_units:,} units would need {4 * n_units**2 / 1e6:,.0f} MB of memory: "
                f"keep to {MOST_LINKED_UNITS:,} units."
            )
        return min(parameters.count("max_age", self.max_age, least=0), _OLDEST_EDGE)

    def _keep(self, learner: Any) -> None:
        self.edges_, self.edge_ages_ = edges_and_ages(learner.links)

    def _resume(self, learner: Any) -> None:
        if hasattr(self, "edges_"):
            learner.links = link_table(len(learner.links), self.edges_, self.edge_ages_)

    def _check_progress(self) -> None:
        super()._check_progress()
        count = np.size(self.edge_ages_)
        self._require("edge_ages_", is_whole(self.edge_ages_, (count,), _OLDEST_EDGE + 1))
        self._require("edges_", is_whole(self.edges_, (count, 2), len(self.codebook_)))


@dataclass(kw_only=True, repr=False, eq=False)
class NeuralGas(_Gas):
    """Neural gas: each unit moves towards the sample by rate * exp(-rank / lambda), and the best two are linked.

    Parameters
    ----------
    n_units : int, optional
        By default 50, or as many as `init` has; 5,000 at most.
    learning_rate : (first, last), optional
        It falls by equal ratios, by default from 0.5 to 0.005.
    radius : (first, last), optional
        Lambda, in ranks. It falls by equal ratios, by default from half the units to 0.01.
    max_age : int
        An edge is dropped once its two units have won more than this many steps without being the best two.
    epochs, order, init, metric, scaling, feature_weights, random_state, n_jobs
        As for `CompetitiveLearning`.

    Attributes
    ----------
    edges_, edge_ages_ : (edges, 2) with the lower unit first, and each edge's age.
    codebook_, labels_, wins_, n_steps_ : as for `CompetitiveLearning`.
    """

    radius: tuple[float, float] | float | None = None

    def _learner(self, start: Array, n_units: int, total: int) -> GasLearner:
        max_age = self._checked_age(n_units)
        lambdas = parameters.ends("radius", self.radius, most=parameters.MOST_UNITS) or usual_lambda(n_units)
        learner = GasLearner if self.metric_.angular else FusedGasLearner  # an angle cannot be fused
        return learner(start, self.metric_, total, self._rate(GAS_RATE), lambdas, max_age, link_table(n_units))


@dataclass(kw_only=True, repr=False, eq=False)
class GrowingNeuralGas(_Gas):
    """Growing neural gas (Fritzke 1995): it starts with two units, and adds one where the most error has gathered.

    Parameters
    ----------
    n_units : int, optional
        The most that it grows to: by default 50; 5,000 at most. A unit that loses its last edge is removed.
    learning_rate, neighbor_rate : number or (first, last)
        For the winner, and for the units that it has edges to.
    insert_every : int
        Steps between insertions.
    split_decay, error_decay : number
        What errors are multiplied by: those on either side of a new unit, and all of them after each step.
    init : "sample" or an array of the first units, in scaled space
    max_age, epochs, order, metric, scaling, feature_weights, random_state, n_jobs
        As for `NeuralGas`.

    Attributes
    ----------
    codebook_, labels_, edges_, edge_ages_, wins_, n_steps_ : as for `NeuralGas`.
    errors_ : the decayed sum of squared distances that each unit has gathered.
    """

    neighbor_rate: Any = GrowthSettings.neighbor_rate[0]
    insert_every: int = GrowthSettings.insert_every
    split_decay: float = GrowthSettings.split_decay
    error_decay: float = GrowthSettings.error_decay

    def _unit_count(self, given: Array | None) -> int:
        starting = 2 if given is None else len(given)
        if self.n_units is None:
            return max(self._usual_units, starting)
        return parameters.count("n_units", self.n_units, least=1 if given is None else starting)

    def _starting_units(self, n_units: int) -> int:
        return min(n_units, 2)

    def _usual_steps(self, n_units: int) -> int:
        return max(super()._usual_steps(n_units), 2 * n_units * parameters.count("insert_every", self.insert_every))

    def _learner(self, start: Array, n_units: int, total: int) -> GrowingLearner:
        settings = GrowthSettings(
            rate=self._rate(GrowthSettings.rate),
            neighbor_rate=parameters.ends("neighbor_rate", self.neighbor_rate, 1) or GrowthSettings.neighbor_rate,
            max_age=self._checked_age(n_units),
            insert_every=parameters.count("insert_every", self.insert_every),
            split_decay=parameters.number("split_decay", self.split_decay),
            error_decay=parameters.number("error_decay", self.error_decay),
        )
        return GrowingLearner(start, self.metric_, total, n_units, settings)

    def _check_length(self, starting: int, n_units: int, total: int) -> None:
        reachable = starting + total // parameters.count("insert_every", self.insert_every)
        if self.n_units is not None and reachable < n_units:
            warn(f"{total:,} steps can grow only {reachable:,} of the {n_units:,} units: raise epochs for more.")

    def _room(self, rows: CpuRows) -> int:
        room = max(self._unit_count(self._given_start(rows)), len(self.codebook_))
        parameters.refuse_large_codebook(room, rows.n_features)
        return room

    def _keep(self, learner: Any) -> None:
        super()._keep(learner)
        # Units are renumbered as they die, so the learner counts.
        self.wins_, self.errors_ = learner.wins[: learner.n_units], learner.errors[: learner.n_units]

    def _resume(self, learner: Any) -> None:
        super()._resume(learner)
        learner.wins[: learner.n_units] = self.wins_
        if hasattr(self, "errors_"):  # a file of version 0.2.0 has none; a few hundred steps gather them again
            self._require_numbers("errors_", (learner.n_units,))
            learner.errors[: learner.n_units] = self.errors_
