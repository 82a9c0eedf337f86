"""What the recorder asks of a layer, and the part of it that all competing layers share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from typing import Any, Generic, TypeVar

import numpy as np

from somlab.backends.cpu.rows import CpuRows
from somlab.compute.compiler import Array
from somlab.core.measures import quantization_error
from somlab.core.metrics import Metric, as_rows, metric_named
from somlab.core.online import Learner
from somlab.core.schedules import Ends, progress
from somlab.lab.events import Data, Event, State
from somlab.lab.scenario import Scenario

Teller = Callable[..., Event]  # makes an event from its phase, title and caption, and whatever else it holds
Engine = TypeVar("Engine", bound=Learner)


class Layer(ABC):
    usual_start = "random"
    takes_samples = True  # one in each iteration
    needs_classes = False
    grows = False  # up to the scenario's `units`

    def __init__(self, name: str, scenario: Scenario) -> None:
        self.name, self.scenario = name, scenario

    def inputs(self, data: Data) -> Array:
        return data.samples

    def starting_count(self, data: Data) -> int:
        """How many neurons a generated start has."""
        return self.scenario.units

    def first_weights(self, make: Callable[[Array, int], Array], data: Data) -> Array:
        """`make` is the chosen start: from inputs and a number of neurons, their weights."""
        return make(self.inputs(data), self.starting_count(data))

    def shape(self, data: Data) -> tuple[int | None, int]:
        """What the weights' shape must be; None where any number of neurons will do."""
        return None, data.samples.shape[1]

    def work(self, neurons: int, data: Data) -> int:
        """About how many values one iteration touches."""
        return neurons * self.shape(data)[1]

    def begin(self, weights: Array) -> State:
        return State(weights, np.zeros(len(weights), np.intp))

    def edited(self, state: State, weights: Array, origins: Array) -> State:
        """`state` with these neurons, each of which was neuron `origins[i]`, or is new where that is -1."""
        return replace(self.begin(weights), wins=np.where(origins < 0, 0, state.wins[origins]))

    def progress(self, t: int) -> Array:
        """How far the schedules have come at iteration t, as an array of one."""
        return progress(np.array([max(t, 1) - 1]), self.scenario.steps)

    def rate(self, t: int) -> float | None:
        return None

    @abstractmethod
    def advance(self, state: State, data: Data, picks: Array, done: int) -> State:
        """The state after `picks`, which are the samples of the iterations that follow the first `done`."""

    @abstractmethod
    def explain(self, state: State, data: Data, sample: int, t: int) -> Iterator[Event]:
        """The phases of iteration t that follow the pick, given the state before it."""

    @abstractmethod
    def error(self, state: State, data: Data) -> float: ...

    def metric(self, data: Data) -> Metric:
        return metric_named(self.scenario.metric, data.feature_weights).for_width(data.samples.shape[1])


class CodebookLayer(Layer):
    """Its neurons are points among the samples, and each sample has a winner."""

    def rows(self, data: Data) -> CpuRows:
        return CpuRows(data.samples, self.metric(data))

    def winners(self, state: State, data: Data) -> Array:
        """The neuron that each sample would pick now."""
        return self.rows(data).match(state.weights).unit

    def error(self, state: State, data: Data) -> float:
        """The quantization error."""
        match = self.rows(data).match(state.weights, distance=True)
        return quantization_error(match) if (match.unit >= 0).any() else 0.0


class CompetingLayer(CodebookLayer, Generic[Engine]):
    @abstractmethod
    def learner(self, state: State, metric: Metric) -> Engine: ...

    @abstractmethod
    def phases(self, tell: Teller, x: Array, winner: int, learner: Engine, old: State, new: State) -> Iterator[Event]:
        """`learner` has just taken the one step from `old` to `new`, and holds its working."""

    def state_of(self, learner: Engine, old: State, winners: Array) -> State:
        return replace(old, weights=learner.codebook, wins=old.wins + np.bincount(winners, minlength=len(old.wins)))

    def advance(self, state: State, data: Data, picks: Array, done: int) -> State:
        learner = self.learner(state, self.metric(data))
        return self.state_of(learner, state, learner.present(as_rows(data.samples), picks, done))

    def explain(self, state: State, data: Data, sample: int, t: int) -> Iterator[Event]:
        learner, x = self.learner(state, self.metric(data)), data.samples[sample]
        winners = learner.present(as_rows(data.samples), np.array([sample]), t - 1)
        winner, rate = int(winners[0]), float(learner.rule.rates[0])
        tell = partial(Event, t, layer=self.name, sample=sample, x=x, winner=winner, rate=rate)
        return self.phases(tell, x, winner, learner, state, self.state_of(learner, state, winners))

    def rate(self, t: int) -> float:
        learner = self.learner(self.begin(np.zeros((1, 1))), metric_named("euclidean", np.ones(1)))
        return float(learner.rule_for(np.array([max(t, 1) - 1])).rates[0])

    def moved(self, winner: int, old: State, new: State) -> dict[str, Any]:
        """What the event of a move holds."""
        return {"vectors": {"old": old.weights[winner], "new": new.weights[winner]}, "changes": {self.name: new}}


def ends(first: float | None, last: float | None, usual: Ends) -> Ends:
    return usual[0] if first is None else float(first), usual[1] if last is None else float(last)
