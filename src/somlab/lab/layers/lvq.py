"""The phases of learning vector quantization. Even neurons are of class +1, and odd ones of class -1."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from somlab.compute.compiler import Array
from somlab.core.lvq import LvqLearner
from somlab.core.metrics import as_rows
from somlab.errors import SomlabError
from somlab.lab.events import Data, Event, Phase, State
from somlab.lab.layers.layer import CodebookLayer, ends
from somlab.lab.scenario import Scenario
from somlab.lab.wording import move_formula, number

# The estimator's own would move nothing that can be seen, except for samples right at a border.
RATE, STEEPNESS = (0.3, 0.0), (2.0, 2.0)


class LvqLayer(CodebookLayer):
    usual_start = "samples"
    needs_classes = True

    def __init__(self, name: str, scenario: Scenario) -> None:
        super().__init__(name, scenario)
        own = scenario.neurons.get(name)
        self._count = len(own) if isinstance(own, list) else scenario.units
        if self._count < 2:
            raise SomlabError("LVQ needs two neurons or more, one for each class.")
        self._rate = ends(scenario.rate, scenario.last_rate, RATE)

    def shape(self, data: Data) -> tuple[int, int]:
        return self._count, data.samples.shape[1]

    def first_weights(self, make: Callable[[Array, int], Array], data: Data) -> Array:
        """Each class's neurons start among its own samples."""
        weights = np.empty(self.shape(data))
        for first, sign in enumerate((1, -1)):
            own = data.samples[data.classes == sign]
            weights[first::2] = make(own if len(own) else data.samples, len(weights[first::2]))
        return weights

    def begin(self, weights: Array) -> State:
        return replace(super().begin(weights), classes=np.resize([1, -1], len(weights)))

    def rate(self, t: int) -> float:
        return float(np.interp(self.progress(t), (0, 1), self._rate)[0])

    def error(self, state: State, data: Data) -> float:
        """The share of samples whose nearest neuron is of the other class."""
        assert state.classes is not None
        return float(np.mean(state.classes[self.winners(state, data)] != data.classes))

    def _present(self, state: State, data: Data, picks: Array, done: int) -> tuple[LvqLearner, State]:
        assert state.classes is not None
        assert data.classes is not None
        metric, steps = self.metric(data), self.scenario.steps
        learner = LvqLearner(state.weights, metric, steps, state.classes, data.classes, self._rate, STEEPNESS)
        wins = np.bincount(learner.present(as_rows(data.samples), picks, done), minlength=len(state.wins))
        return learner, replace(state, weights=learner.codebook, wins=state.wins + wins)

    def advance(self, state: State, data: Data, picks: Array, done: int) -> State:
        return self._present(state, data, picks, done)[1]

    def explain(self, state: State, data: Data, sample: int, t: int) -> Iterator[Event]:
        (learner, new), x = self._present(state, data, np.array([sample]), t - 1), data.samples[sample]
        (own, rival), (pull, push) = learner.rule.pair.tolist(), learner.rule.pair_pulls.tolist()
        distances, rate = learner.scores[: learner.n_units], float(learner.rule.rates[0])
        tell = partial(Event, t, layer=self.name, sample=sample, x=x, winner=own, second=rival, rate=rate)
        right = distances.argmin() == own
        yield tell(
            Phase.RIVALS,
            "Find the two rivals",
            f"Neuron {own} is the nearest of the sample's class and neuron {rival} the nearest of the other, "
            f"and the nearer of the two gives the {'right' if right else 'wrong'} answer.",
            formula="own class: {} away; other: {}".format(*(number(distances[i], distances) for i in (own, rival))),
            scores=distances,
        )
        drawn = state.weights.copy()
        drawn[own] = new.weights[own]
        yield tell(
            Phase.ATTRACT,
            "Draw the right one in",
            f"Neuron {own} moves towards the sample, and the more so the nearer the sample lies to the border.",
            formula=move_formula("p", number(pull), x, state.weights[own], new.weights[own]),
            vectors={"old": state.weights[own], "new": new.weights[own]},
            numbers={"pull": pull},
            changes={self.name: replace(new, weights=drawn)},
        )
        yield tell(
            Phase.REPEL,
            "Push the wrong one away",
            f"Neuron {rival} moves away from the sample, though hardly at all if it was far from winning.",
            formula=move_formula("q", number(-push), x, state.weights[rival], new.weights[rival], sign="-"),
            vectors={"old": state.weights[rival], "new": new.weights[rival]},
            numbers={"push": -push},
            changes={self.name: new},
        )
