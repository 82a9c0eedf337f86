"""The recorder: a scenario run by the engine, kept as a few keyframes, and replayed phase by phase on request."""

from bisect import bisect_right
from collections.abc import Iterator
from numbers import Integral

import numpy as np

from somlab.compute.compiler import Array
from somlab.errors import SomlabError, counted
from somlab.lab import limits, setting_up
from somlab.lab.events import Data, Event, Phase, State
from somlab.lab.layers import LAYERS
from somlab.lab.layers.kohonen import MapLayer
from somlab.lab.layers.layer import CodebookLayer, Layer
from somlab.lab.layouts import DATA_LAYOUTS
from somlab.lab.picking import pick
from somlab.lab.scenario import NETWORKS, Scenario
from somlab.lab.stream import Stream
from somlab.lab.wording import vector

States = dict[str, State]
MOST_KEYFRAMES = 64
_CLOSEST_KEYFRAMES = 50


class Run:
    """Iterations count from 1, and "at t" means after iteration t and after any edit made there.

    `order`, if given, is the sample of each iteration, in place of the scenario's own picks.
    """

    def __init__(self, scenario: Scenario, order: Array | None = None) -> None:
        limits.check_settings(scenario)
        self.scenario, self.steps, self._stream = scenario, scenario.steps, Stream(scenario.seed)
        self.layers = {name: self._layer(name) for name in NETWORKS[scenario.network]}
        self._edits = sorted((edit for edit in scenario.edits if edit.after <= self.steps), key=lambda edit: edit.after)
        self._first_data = data = self._data()
        first = {name: setting_up.first_state(layer, data, self._stream) for name, layer in self.layers.items()}
        self._data_from = {0: data}
        for edit in self._edits:
            self._data_from[edit.after] = data = setting_up.edited_data(scenario, data, edit)
            for name, neurons in edit.neurons.items():
                setting_up.checked_neurons(self.layers[name], data, neurons)
        self._turns = list(self._data_from)  # 0, and then each iteration after which something is edited
        if order is not None:
            fewest = min(len(data.samples) for data in self._data_from.values())
            order = limits.whole_numbers("sample numbers in the order, one a step", order, self.steps, range(fewest))
        self._order, self._spacing = order, max(_CLOSEST_KEYFRAMES, -(-self.steps // MOST_KEYFRAMES))
        self.keyframes = {0: self._edited(first, 0)}
        self._latest = 0, self.keyframes[0]

    def data(self, t: int = 0) -> Data:
        return self._data_from[self._turns[bisect_right(self._turns, self._within(t)) - 1]]

    def picks(self, first: int = 1, last: int | None = None) -> Array:
        """The sample of each iteration from `first` to `last`."""
        steps = np.arange(max(self._within(first), 1) - 1, self.steps if last is None else self._within(last))
        if self._order is not None:
            return self._order[steps]
        if not len(steps):
            return steps
        turns = self._turns[bisect_right(self._turns, steps[0]) : bisect_right(self._turns, steps[-1])]
        return np.concatenate([self._drawn(part) for part in np.split(steps, np.array(turns, np.intp) - steps[0])])

    def state(self, t: int | None = None) -> States:
        """Each layer's state at t; by default at the end."""
        t = self.steps if t is None else self._within(t)
        keyframe = min(t // self._spacing, len(self.keyframes) - 1) * self._spacing
        latest = self._latest  # read once: another thread may replace it
        done, states = latest if keyframe <= latest[0] <= t else (keyframe, self.keyframes[keyframe])
        while done < t:
            edits = self._turns[bisect_right(self._turns, done) :][:1]
            stop = min(t, (done // self._spacing + 1) * self._spacing, *edits)
            picks, data = self.picks(done + 1, stop), self.data(done)
            states = {name: layer.advance(states[name], data, picks, done) for name, layer in self.layers.items()}
            done, states = stop, self._edited(states, stop)
            if done % self._spacing == 0:
                self.keyframes[done] = states
        self._latest = t, states
        return dict(states)

    def events(self, t: int) -> list[Event]:
        """The phases of iteration t. Those of 0 show the initial state."""
        if self._within(t) == 0:
            return list(self._opening())
        states, data, sample = self.state(t - 1), self.data(t - 1), int(self.picks(t, t)[0])
        events = [self._pick(data, sample, t)] if any(layer.takes_samples for layer in self.layers.values()) else []
        for name, layer in self.layers.items():
            events += layer.explain(states[name], data, sample, t)
        if len(self.layers) > 1:
            caption = "The layers share one panel, to show what each has made of the very same samples."
            events.append(Event(t, Phase.TOGETHER, "Show them together", caption, sample=sample, x=events[0].x))
        if t in self._data_from:
            caption = "The samples or neurons were changed here, and the run goes on from the changed state."
            events.append(Event(t, Phase.EDITED, "Apply the change", caption, changes=self.state(t)))
        return events

    def trace(self, first: int = 0, last: int | None = None) -> Iterator[Event]:
        for t in range(first, (self.steps if last is None else last) + 1):
            yield from self.events(t)

    def rates(self, t: int) -> dict[str, float]:
        """The rate of iteration t, for each layer that has one."""
        rates = {name: layer.rate(self._within(t)) for name, layer in self.layers.items()}
        return {name: rate for name, rate in rates.items() if rate is not None}

    def errors(self, t: int) -> dict[str, float]:
        """Each layer's quantization error, share of wrong outputs, or stress."""
        return {name: self.layers[name].error(state, self.data(t)) for name, state in self.state(t).items()}

    def unseen_errors(self, t: int) -> dict[str, float]:
        """The quantization error on the layout's unseen samples, where it has some, of the layer if it is alone."""
        (name, layer), data = next(iter(self.layers.items())), self.data(t)
        if data.unseen is None or len(self.layers) > 1 or not isinstance(layer, CodebookLayer):
            return {}
        return {name: layer.error(self.state(t)[name], Data(data.unseen))}

    def _layer(self, name: str) -> Layer:
        return LAYERS[name](name, self.scenario)

    def _data(self) -> Data:
        return setting_up.first_data(self.scenario, self._stream)

    def _starts_on_samples(self, layer: Layer) -> bool:
        return not self.scenario.neurons and setting_up.start_name(layer) == "samples"

    def _drawn(self, steps: Array) -> Array:
        """The picks of steps that have no edit between them."""
        data = self.data(steps[0])
        drifting = data is self._first_data and self.scenario.samples is None
        window = DATA_LAYOUTS[self.scenario.data].window if drifting else 1.0
        return pick(self.scenario, self._stream, data, window, steps)

    def _within(self, t: int) -> int:
        if not isinstance(t, Integral) or not 0 <= t <= self.steps:
            raise SomlabError(f"The iteration must be a whole number from 0 to {self.steps:,}, not {t!r}.")
        return int(t)

    def _edited(self, states: States, t: int) -> States:
        for edit in self._edits:
            if edit.after == t:
                states = setting_up.edited_states(self.layers, states, self.data(t), edit)
        return states

    def _opening(self) -> Iterator[Event]:
        states, samples = self.state(0), counted(len(self.data().samples), "sample")
        caption = f"Nothing has been learnt yet: this is where the network starts, with {samples} to learn from."
        yield Event(0, Phase.INITIAL, "Initial state", caption, changes=states)
        layer = next(iter(self.layers.values()))
        if isinstance(layer, MapLayer) and self._starts_on_samples(layer):
            caption = "Each unit starts as a copy of a random sample, so the map begins among the data but in no order."
            yield Event(0, Phase.UNITS_FROM_SAMPLES, "Start from random samples", caption, layer.name, changes=states)

    def _pick(self, data: Data, sample: int, t: int) -> Event:
        name = f"Sample {sample}" if data.names is None else f"The sample “{data.names[sample]}”"
        how = "drawn at random" if self.scenario.order == "random" and self._order is None else "next in order"
        caption = f"{name} is {how}, because the network learns from one sample at a time."
        x = data.samples[sample]
        return Event(t, Phase.PICK, "Pick the sample", caption, formula=f"x = {vector(x)}", sample=sample, x=x)
