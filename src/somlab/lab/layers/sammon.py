"""The phases of Sammon's mapping. One iteration is one sweep over all the points."""

from collections.abc import Iterator
from dataclasses import replace

from somlab.compute.compiler import Array
from somlab.core.sammon import Flattening
from somlab.lab.events import Data, Event, Phase, State
from somlab.lab.layers.layer import Layer
from somlab.lab.wording import number


class SammonLayer(Layer):
    usual_start = "shadow"
    takes_samples = False
    _prepared: tuple[Data, Flattening] | None = None

    def starting_count(self, data: Data) -> int:
        return len(data.samples)

    def shape(self, data: Data) -> tuple[int, int]:
        return len(data.samples), 2

    def work(self, neurons: int, data: Data) -> int:
        return 2 * neurons * (1 + neurons)

    def _flattening(self, data: Data) -> Flattening:
        prepared = self._prepared
        if prepared is None or prepared[0] is not data:
            distances = self.metric(data).pairwise(data.samples, data.samples)
            prepared = self._prepared = data, Flattening(lambda span: distances[span], len(distances))
        return prepared[1]

    def advance(self, state: State, data: Data, picks: Array, done: int) -> State:
        return replace(state, weights=self._flattening(data).sweep(state.weights, len(picks)))

    def error(self, state: State, data: Data) -> float:
        return self._flattening(data).stress(state.weights)

    def explain(self, state: State, data: Data, sample: int, t: int) -> Iterator[Event]:
        new = replace(state, weights=self._flattening(data).sweep(state.weights, 1))
        before, after = self.error(state, data), self.error(new, data)
        yield Event(
            t,
            Phase.MEASURE,
            "Compare the distances",
            "Each distance d in the plane is set against the true distance D, and errors in short ones count most.",
            self.name,
            f"stress = Σ (D - d)² / D ÷ Σ D = {number(before)}",
            numbers={"stress": before},
        )
        yield Event(
            t,
            Phase.FLATTEN,
            "Move every point",
            "Each point in turn moves away from those too near it and towards those too far, to lower the stress.",
            self.name,
            f"stress: {number(before)} → {number(after)}",
            numbers={"stress": after},
            changes={self.name: new},
        )
