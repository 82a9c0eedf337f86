"""The phases of Kohonen's map."""

from abc import abstractmethod
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from somlab.compute.compiler import Array
from somlab.core.kohonen import MapLearner, Plan
from somlab.core.measures import umatrix
from somlab.core.metrics import Metric
from somlab.errors import counted
from somlab.estimators import parameters
from somlab.lab.events import Data, Event, Phase, State
from somlab.lab.layers.layer import CodebookLayer, CompetingLayer, Teller, ends
from somlab.lab.scenario import Scenario
from somlab.lab.wording import distance_formula, move_formula, number


class MapLayer(CodebookLayer):
    """Units on a lattice, whether they learn online or in batches."""

    usual_start = "samples"

    def __init__(self, name: str, scenario: Scenario) -> None:
        super().__init__(name, scenario)
        self.grid = parameters.grid((scenario.rows, scenario.cols), scenario.grid, scenario.toroidal, 1)
        last = 1.0 if scenario.neighborhood == "bubble" else 0.5
        self.radii = ends(scenario.radius, scenario.last_radius, (max(max(self.grid.shape) / 2, 1.0), last))

    @abstractmethod
    def radius(self, t: int) -> float: ...

    def starting_count(self, data: Data) -> int:
        return self.grid.n_units

    def shape(self, data: Data) -> tuple[int, int]:
        return self.grid.n_units, data.samples.shape[1]

    def begin(self, weights: Array) -> State:
        return replace(super().begin(weights), edges=self.grid.edges)

    def umatrix(self, state: State, data: Data) -> Array:
        return umatrix(self.grid, self.metric(data), state.weights).ravel()

    def neighborhood_formula(self, radius: float) -> str:
        if not radius:
            return "h = 1 for the unit itself, else 0"
        if self.scenario.neighborhood == "bubble":
            return f"h = 1 if d ≤ {number(radius)}, else 0"
        return f"h = exp(-d² / (2 · {number(radius)}²))"


class KohonenLayer(MapLayer, CompetingLayer[MapLearner]):
    def __init__(self, name: str, scenario: Scenario) -> None:
        super().__init__(name, scenario)
        rate = ends(scenario.rate, scenario.last_rate, (0.5, 0.02))
        self._plan = Plan(self.grid, scenario.neighborhood, self.radii, rate, total=scenario.steps, epoch=1)

    def radius(self, t: int) -> float:
        return float(self._plan.fall(self.radii, self.progress(t))[0])

    def learner(self, state: State, metric: Metric) -> MapLearner:
        return MapLearner(state.weights, metric, self._plan)

    def phases(
        self, tell: Teller, x: Array, winner: int, learner: MapLearner, old: State, new: State
    ) -> Iterator[Event]:
        distances, pulls = learner.scores[: learner.n_units], learner.rule.pulls[: learner.n_units]
        rate, radius, w = learner.rule.rates[0], float(learner.rule.radii[0]), old.weights[winner]
        row, col = divmod(winner, self.grid.cols)
        near = int(np.sum(self.grid.distance(np.arange(len(pulls)), np.array(winner)) <= radius + 1e-9))
        beyond = ", with a fainter pull beyond" if self.scenario.neighborhood == "gaussian" and radius else ""
        yield tell(
            Phase.DISTANCES,
            "Measure the distances",
            "The sample's distance to every unit is measured, to find the unit that is most like it.",
            formula=f"distance(x, w) runs from {number(distances.min(), distances)} to {number(distances.max())}",
            scores=distances,
        )
        yield tell(
            Phase.WINNER,
            "Find the best-matching unit",
            f"Unit {winner}, in row {row} and column {col}, matches best, because no unit is nearer to the sample.",
            formula=distance_formula(x, w, distances[winner]),
            scores=distances,
        )
        yield tell(
            Phase.NEIGHBOURHOOD,
            "Mark its neighbourhood",
            f"The neighbourhood is measured on the map, not in the data, and its radius of {number(radius)} "
            f"takes in {counted(near, 'unit')}{beyond}.",
            formula=self.neighborhood_formula(radius),
            pulls=pulls,
            numbers={"radius": radius},
        )
        yield tell(
            Phase.MOVE,
            "Move them all",
            "The best unit and its neighbourhood move towards the sample, which makes neighbours on the map alike."
            if radius
            else "With a radius of 0 the best unit alone moves towards the sample, so nothing ties it to the others.",
            formula=move_formula("c h", f"{number(rate)} · 1 ·", x, w, new.weights[winner]),
            pulls=pulls,
            numbers={"radius": radius},
            **self.moved(winner, old, new),
        )
