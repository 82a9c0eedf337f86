"""The phases of neural gas and of growing neural gas."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from somlab.compute.compiler import Array
from somlab.core.edges import EDGE_AGE, edges_and_ages, link_table
from somlab.core.growing_gas import CHARGED, LINKED, MOVED, NEIGHBOUR, SECOND, WORST, GrowingLearner, GrowthSettings
from somlab.core.metrics import Metric, as_rows
from somlab.core.neural_gas import GAS_RATE, GasLearner, usual_lambda
from somlab.errors import counted
from somlab.lab.events import Data, Event, Phase, State
from somlab.lab.layers.layer import CompetingLayer, Engine, Teller, ends
from somlab.lab.wording import distance_formula, number, vector


class _LinkedLayer(CompetingLayer[Engine]):
    def begin(self, weights: Array) -> State:
        return replace(super().begin(weights), edges=np.empty((0, 2), np.intp), ages=np.empty(0, np.intp))

    def edited(self, state: State, weights: Array, origins: Array) -> State:
        links = link_table(len(state.weights) + 1, state.edges, state.ages)  # -1 picks the spare row, which is empty
        edges, ages = edges_and_ages(links[np.ix_(origins, origins)])
        return replace(super().edited(state, weights, origins), edges=edges, ages=ages)

    def link_event(self, tell: Teller, winner: int, second: int, old: State, new: State) -> Event:
        assert old.edges is not None
        assert new.edges is not None
        renewed = second == winner or sorted([winner, second]) in old.edges.tolist()
        dropped, lost = len(old.edges) + (not renewed) - len(new.edges), len(old.weights) - len(new.weights)
        caption = (
            f"Neurons {winner} and {second} were the best two, so their edge is {'renewed' if renewed else 'drawn'}, "
            "while the winner's other edges grow older"
            + (f", which removes {counted(dropped, 'edge')} unused for too long" if dropped else "")
            + (f" and {counted(lost, 'neuron')} left with no edge." if lost else ".")
        )
        return tell(
            Phase.LINK,
            "Link, age and prune",
            caption if second != winner else "A neuron that is alone has no other to be linked with.",
            formula=f"age({winner}, {second}) = 0; an edge goes once its age exceeds {EDGE_AGE}",
            changes={self.name: new},
        )


class NeuralGasLayer(_LinkedLayer[GasLearner]):
    def work(self, neurons: int, data: Data) -> int:
        return super().work(neurons, data) + neurons**2 // 8

    def learner(self, state: State, metric: Metric) -> GasLearner:
        given, count = self.scenario, len(state.weights)
        rate, reach = ends(given.rate, given.last_rate, GAS_RATE), usual_lambda(count)
        links = link_table(count, state.edges, state.ages)
        return GasLearner(
            state.weights, metric, given.steps, rate, ends(given.radius, given.last_radius, reach), EDGE_AGE, links
        )

    def state_of(self, learner: GasLearner, old: State, winners: Array) -> State:
        edges, ages = edges_and_ages(learner.links)
        return replace(super().state_of(learner, old, winners), edges=edges, ages=ages)

    def phases(
        self, tell: Teller, x: Array, winner: int, learner: GasLearner, old: State, new: State
    ) -> Iterator[Event]:
        rule, count = learner.rule, learner.n_units
        distances, second, reach = learner.scores[:count], int(rule.second[0]), float(rule.lambdas[0])
        tell = partial(tell, second=second, numbers={"lambda": reach})
        ranks = np.lexsort((distances, -rule.pulls[:count])).argsort()
        yield tell(
            Phase.RANK,
            "Rank every neuron",
            f"All neurons are ranked by their distance to the sample, and neuron {winner}, the nearest, gets rank 0.",
            formula=distance_formula(x, old.weights[winner], distances[winner]),
            scores=distances,
            ranks=ranks,
        )
        yield tell(
            Phase.MOVE,
            "Move each by its rank",
            "Every neuron moves towards the sample by a share that falls with its rank, so even a far one can follow.",
            formula=f"w + {number(rule.rates[0])} exp(-rank / {number(reach)}) (x - w)",
            ranks=ranks,
            pulls=rule.pulls[:count],
            **self.moved(winner, old, replace(new, edges=old.edges, ages=old.ages)),
        )
        yield self.link_event(tell, winner, second, old, new)


class GrowingGasLayer(_LinkedLayer[GrowingLearner]):
    usual_start = "samples"
    grows = True

    def starting_count(self, data: Data) -> int:
        return 2

    def work(self, neurons: int, data: Data) -> int:
        return super().work(max(neurons, self.scenario.units), data)

    def begin(self, weights: Array) -> State:
        return replace(super().begin(weights), errors=np.zeros(len(weights)))

    def edited(self, state: State, weights: Array, origins: Array) -> State:
        assert state.errors is not None
        return replace(super().edited(state, weights, origins), errors=np.where(origins < 0, 0, state.errors[origins]))

    def learner(self, state: State, metric: Metric) -> GrowingLearner:
        given, count = self.scenario, len(state.weights)
        first = ends(given.rate, None, GrowthSettings.rate)[0]
        settings = GrowthSettings(rate=ends(first, given.last_rate, (first, first)))
        learner = GrowingLearner(state.weights, metric, given.steps, given.units, settings)
        learner.links = link_table(len(learner.links), state.edges, state.ages)
        learner.errors[:count], learner.wins[:count] = state.errors, state.wins
        return learner

    def state_of(self, learner: GrowingLearner, old: State, winners: Array) -> State:
        count = learner.n_units
        return State(learner.codebook, learner.wins[:count], *edges_and_ages(learner.links), learner.errors[:count])

    def phases(
        self, tell: Teller, x: Array, winner: int, learner: GrowingLearner, old: State, new: State
    ) -> Iterator[Event]:
        count, rule = len(old.weights), learner.rule
        distances, pulls, second = learner.scores[:count], rule.pulls[:count], int(rule.notes[SECOND])
        tell = partial(tell, second=second)
        charged, moved, linked = (self._part_way(x, learner, old, stage) for stage in (CHARGED, MOVED, LINKED))
        assert old.errors is not None
        assert charged.errors is not None
        yield tell(
            Phase.BEST_TWO,
            "Find the best two",
            f"Neuron {winner} is nearest to the sample and neuron {second} is next, so the data lie between them.",
            formula=f"distances {number(distances[winner])} and {number(distances[second])}",
            scores=distances,
        )
        yield tell(
            Phase.ADD_ERROR,
            "Add the error",
            "The winner adds its squared distance to its error, which marks where neurons are too few.",
            formula=f"error + distance² = {number(old.errors[winner])} + {number(distances[winner])}²"
            f" = {number(charged.errors[winner])}",
            changes={self.name: charged},
        )
        yield tell(
            Phase.MOVE,
            "Move winner and neighbours",
            "The winner moves towards the sample, and those it has edges to follow a little, which keeps the net even.",
            formula=f"w + c (x - w), with c = {number(rule.rates[0])} for the winner"
            f" and {number(rule.neighbor_rates[0])} for its neighbours",
            pulls=pulls,
            **self.moved(winner, old, moved),
        )
        worst, neighbour = (int(rule.notes[place]) for place in (WORST, NEIGHBOUR))
        yield self.link_event(tell, winner, second, old, new if worst < 0 else linked)
        if worst >= 0:
            between = {"worst": new.weights[worst], "neighbour": new.weights[neighbour], "new": new.weights[-1]}
            yield tell(
                Phase.INSERT,
                "Insert a neuron",
                f"Neuron {worst} has gathered the most error, so a new neuron is put halfway to its worst neighbour, "
                f"neuron {neighbour}.",
                formula="({} + {}) / 2 = {}".format(*map(vector, between.values())),
                vectors=between,
                changes={self.name: new},
            )

    def _part_way(self, x: Array, learner: GrowingLearner, old: State, stage: int) -> State:
        """The engine's same step again, cut short after one of its stages."""
        again = self.learner(old, learner.metric)
        again.last_stage = stage
        return self.state_of(again, old, again.present(as_rows(x[None]), np.zeros(1, np.intp), learner.done - 1))
