"""A fitted map's own training, replayed phase by phase: the same start, order and schedule, and so the same end."""

from collections.abc import Callable, Iterator
from copy import deepcopy
from dataclasses import replace
from functools import partial
from secrets import token_hex
from threading import Lock
from typing import Any

import numpy as np

from somlab.compute.compiler import Array
from somlab.compute.threads import serial_blas
from somlab.core.init import oriented
from somlab.core.metrics import METRICS
from somlab.core.schedules import ORDERING_SHARE
from somlab.data.frames import as_frame
from somlab.errors import SomlabError, quiet
from somlab.estimators.som import SOM
from somlab.lab import limits
from somlab.lab.events import Data, Event, Phase, State
from somlab.lab.layers.kohonen import KohonenLayer
from somlab.lab.layers.layer import Layer
from somlab.lab.lessons.lesson import Lesson, Verdict
from somlab.lab.run import Run
from somlab.lab.scenario import Scenario
from somlab.training.driver import Trainer
from somlab.training.runs import Epoch

MOST_ROWS = 4096  # past this the early epochs see only a sample of the rows
MOST_KEPT = 8
_ROUNDING = 1e-9  # of the largest weight: the lazy update of a sparse table adds up in another order


def why_not(som: SOM, n_rows: int) -> str | None:
    """What keeps the lab from replaying this map, fitted to so many rows, in a sentence; None if nothing does."""
    n_units, n_features = som.codebook_.shape
    for what, count, most in [
        ("samples", n_rows, MOST_ROWS),
        ("variables", n_features, limits.MOST_FEATURES),
        ("units", n_units, limits.MOST_NEURONS),
    ]:
        if count > most:
            return f"The lab shows up to {most:,} {what}, and this map has {count:,}."
    if n_features < 2:
        return "The lab needs two variables or more for a picture."
    if som.metric not in METRICS or getattr(som, "layers", None) or som.device != "cpu":
        return "The lab shows a map of one block of variables, trained on the CPU."
    return None


class Replay(Run):
    """The run in which `som` was fitted to `table`. Its samples and units are in scaled space."""

    def __init__(self, som: SOM, table: Any, title: str = "") -> None:
        if reason := why_not(som, len(table)):
            raise SomlabError(reason)
        with quiet(), serial_blas():
            trainer = som._first_trainer(som._rows(table))
            first, rows, grid = _first_epoch(trainer), trainer.rows, trainer.grid
            online, schedule, size = first.learning_rate is not None, first.schedule, rows.population.size
            start = trainer.start("sample" if online else "pca", trainer.rng)
        network, steps = ("kohonen", schedule.epochs * size) if online else ("batch-map", schedule.epochs)
        limits.at_most("The number of steps", steps, limits.MOST_STEPS)
        scenario = Scenario(
            network,
            steps=steps,
            rows=grid.rows,
            cols=grid.cols,
            grid=grid.kind,
            toroidal=grid.toroidal,
            neighborhood=schedule.neighborhood,
            metric=som.metric,
            radius=schedule.radius[0],
            last_radius=schedule.radius[1],
            rate=schedule.learning_rate[0],
            last_rate=schedule.learning_rate[1],
            neurons={network: start.tolist()},
        )
        self.title, self.codebook = title, som.codebook_.copy()
        self._given = _named(som, table, rows.take(np.arange(rows.n_rows)))
        self._from_samples = isinstance(som.init, str) and som.init in ("sample", "auto" if online else "")
        self._facing = None
        if online and som.algorithm == "auto" and trainer.plane and isinstance(som.init, str):
            self._facing = int(ORDERING_SHARE * schedule.epochs) * size, partial(oriented, grid, trainer.plane)
        super().__init__(scenario, rows.population.passes(schedule.epochs, trainer.rng) if online else None)
        if not _ends_on_the_map(self).appeared:
            raise SomlabError(
                "This map's training cannot be repeated: give the table that it was fitted to, and a seed."
            )

    def _data(self) -> Data:
        return self._given

    def _layer(self, name: str) -> Layer:
        return _FacingLayer(name, self.scenario, *self._facing) if self._facing else super()._layer(name)

    def _starts_on_samples(self, layer: Layer) -> bool:
        return self._from_samples


def _first_epoch(trainer: Trainer) -> Epoch:
    """The driver chooses the algorithm and the schedule. A run that is stopped at once tells what it chose."""
    told, unused = list[Epoch](), deepcopy(trainer.rng)
    trainer.train(lambda epoch: told.append(epoch) is None, None)  # type: ignore[func-returns-value]
    trainer.rng = unused
    return told[0]


def _named(som: SOM, table: Any, samples: Array) -> Data:
    frame, features = as_frame(table), getattr(som, "feature_names_in_", None)
    return Data(
        samples.astype(np.float64),
        names=None if frame is None else [str(name) for name in frame.index],
        features=list(map(str, features)) if features is not None and som.scaler_.keeps_width else None,
        feature_weights=som.metric_.weights,
    )


class _FacingLayer(KohonenLayer):
    """Once `after` steps have put the map in order, `turn` mirrors it."""

    def __init__(self, name: str, scenario: Scenario, after: int, turn: Callable[[Array], Array]) -> None:
        super().__init__(name, scenario)
        self._after, self._turn = after, turn

    def _turned(self, state: State) -> State:
        weights, wins = self._turn(state.weights), np.empty_like(state.wins)
        wins[np.lexsort(weights.T)] = state.wins[np.lexsort(state.weights.T)]  # each unit takes its wins along
        return replace(state, weights=weights, wins=wins)

    def advance(self, state: State, data: Data, picks: Array, done: int) -> State:
        if not 0 <= (before := self._after - done) < len(picks):
            return super().advance(state, data, picks, done)
        state = super().advance(state, data, picks[:before], done) if before else state
        return super().advance(self._turned(state), data, picks[before:], self._after)

    def explain(self, state: State, data: Data, sample: int, t: int) -> Iterator[Event]:
        if t == self._after + 1:
            old, state = state, self._turned(state)
            caption = (
                "The map is in order, and already faces the way that is chosen for every seed."
                if np.array_equal(old.weights, state.weights)
                else "The map is in order, and is now mirrored so that it faces the same way whatever the seed."
            )
            yield Event(t, Phase.FACE, "Turn it to face one way", caption, self.name, changes={self.name: state})
        yield from super().explain(state, data, sample, t)


def _ends_on_the_map(run: Run) -> Verdict:
    assert isinstance(run, Replay)
    [state], [error] = run.state().values(), run.errors(run.steps).values()
    same = np.allclose(state.weights, run.codebook, rtol=0, atol=_ROUNDING * np.abs(run.codebook).max())
    return Verdict(same, f"The run ends on the units of your map, with a quantization error of {error:.4g}.")


REPLAY = Lesson(
    "replay",
    "Your map, as it learnt",
    "This is the training that made your map: the same scaled table, the same start and the same order of samples. "
    "Step through a few iterations to see the rule, then switch on fast mode to see the map take shape.",
    "The units sort themselves while the radius is wide, then settle, and end as those of your map.",
    Scenario("kohonen"),
    _ends_on_the_map,
    for_any_run=True,
)


class Replays:
    """The latest replays that a server offers, by keys that cannot be guessed."""

    def __init__(self) -> None:
        self._kept, self._lock = dict[str, Replay](), Lock()

    def add(self, som: SOM, table: Any, title: str = "") -> str:
        """Returns the part from "#" of the address at which the lab plays it."""
        key, replay = token_hex(8), Replay(som, table, title)
        with self._lock:
            self._kept = dict([*self._kept.items(), (key, replay)][-MOST_KEPT:])
        return f"#lesson={REPLAY.name}&fit={key}"

    def get(self, key: object) -> Replay:
        if replay := self._kept.get(str(key)):
            return replay
        raise SomlabError("This map is no longer open: choose “Watch it learn” in the workbench again.")
