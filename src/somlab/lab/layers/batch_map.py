"""The phases of a map trained in batches. One iteration is one epoch: a pass over all the samples."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial

import numpy as np

from somlab.compute.compiler import Array
from somlab.core.batch import batch_epoch
from somlab.core.schedules import geometric
from somlab.lab.events import Data, Event, Phase, State
from somlab.lab.layers.kohonen import MapLayer
from somlab.lab.wording import number, vector

_EPOCH_OVERHEAD = 500_000  # what an epoch costs however small the table, in values touched


class BatchMapLayer(MapLayer):
    takes_samples = False

    def work(self, neurons: int, data: Data) -> int:
        return _EPOCH_OVERHEAD + neurons * data.samples.size

    def radius(self, t: int) -> float:
        return float(geometric(self.radii, self.progress(t))[0])

    def advance(self, state: State, data: Data, picks: Array, done: int) -> State:
        for t in range(done + 1, done + len(picks) + 1):
            state = self._epoch(state, data, self.radius(t))
        return state

    def _epoch(self, state: State, data: Data, radius: float) -> State:
        winners = self.winners(state, data)
        weights = batch_epoch(self.rows(data), state.weights, self.grid, self.scenario.neighborhood, radius)
        return replace(state, weights=weights, wins=np.bincount(winners[winners >= 0], minlength=len(weights)))

    def explain(self, state: State, data: Data, sample: int, t: int) -> Iterator[Event]:
        radius, alone = self.radius(t), self._epoch(state, data, 0.0)
        busiest, winners = int(alone.wins.argmax()), self.winners(state, data)
        tell = partial(Event, t, layer=self.name, numbers={"radius": radius})
        yield tell(
            Phase.ASSIGN,
            "Match every sample",
            "Every sample finds its best-matching unit while no unit moves, so their order cannot matter.",
            formula=f"{np.count_nonzero(alone.wins)} of the {len(alone.wins)} units win a sample",
            winners=winners,
            changes={self.name: replace(state, wins=alone.wins)},
        )
        yield tell(
            Phase.AVERAGE,
            "Average each unit's samples",
            "The samples of each unit are averaged, which is where it would go if it had no neighbours.",
            formula=f"unit {busiest} won {alone.wins[busiest]:,}, and their mean = {vector(alone.weights[busiest])}",
            winners=winners,
            vectors={"means": alone.weights},
        )
        new = self._epoch(state, data, radius)
        yield tell(
            Phase.SMOOTH,
            "Move every unit at once",
            "Each unit jumps to the mean of its own samples and its neighbours', weighted by the neighbourhood, "
            f"whose radius is {number(radius)}.",
            formula=f"w = Σ h x / Σ h, with {self.neighborhood_formula(radius)}",
            changes={self.name: new},
        )
