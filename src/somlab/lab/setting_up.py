"""From a scenario's plain values to checked data and neurons."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from somlab.compute.compiler import Array
from somlab.core.metrics import metric_named
from somlab.errors import SomlabError, counted
from somlab.estimators.parameters import choice
from somlab.lab import limits
from somlab.lab.events import Data, State
from somlab.lab.layers import LAYERS
from somlab.lab.layers.layer import Layer
from somlab.lab.layouts import DATA_LAYOUTS, STARTS
from somlab.lab.scenario import NETWORKS, Edit, Scenario
from somlab.lab.stream import Stream


def first_data(scenario: Scenario, stream: Stream) -> Data:
    if scenario.samples is not None:
        data, names = _given_data(scenario, scenario.samples, scenario.classes), scenario.features
        width = data.samples.shape[1]
        if names is not None and not (isinstance(names, list) and [type(name) for name in names] == [str] * width):
            raise SomlabError(f"features must be a list of {width} names, one for each coordinate of the samples.")
        return replace(data, features=names)
    return _suitable(scenario, DATA_LAYOUTS[scenario.data].make(stream))


def edited_data(scenario: Scenario, data: Data, edit: Edit) -> Data:
    if edit.samples is None and edit.classes is None:
        return data
    edited = _given_data(scenario, data.samples if edit.samples is None else edit.samples, edit.classes)
    if edited.samples.shape[1] != data.samples.shape[1]:
        raise SomlabError(f"Samples added in mid-run must have {data.samples.shape[1]} coordinates, like the others.")
    if scenario.network == "sammon" and len(edited.samples) != len(data.samples):
        raise SomlabError("Sammon's mapping has a place for each sample: start again to add or erase samples.")
    return replace(edited, features=data.features)


def _given_data(scenario: Scenario, samples: Any, classes: Any) -> Data:
    most = limits.MOST_SAMMON_SAMPLES if scenario.network == "sammon" else limits.MOST_SAMPLES
    points = limits.points("samples", samples, most)
    if classes is not None:
        classes = limits.whole_numbers("classes, +1 or -1 for each sample", classes, len(points), range(-1, 2, 2))
    return _suitable(scenario, Data(points, classes))


def _suitable(scenario: Scenario, data: Data) -> Data:
    if data.classes is None and LAYERS[NETWORKS[scenario.network][0]].needs_classes:
        raise SomlabError("This network needs a class for each sample: give classes, or choose data that have them.")
    _refuse_negative(scenario, "samples", data.samples)
    metric, width = metric_named(scenario.metric), data.samples.shape[1]
    if metric.angular and width - metric.centred < 2:  # on a line, two directions are the same or opposite
        raise SomlabError(
            f"With {counted(width, 'feature')}, the {metric.title} distance can only be 0 or 2: "
            "choose another distance, or data with more features."
        )
    return data


def _refuse_negative(scenario: Scenario, what: str, points: Array) -> None:
    if (metric := metric_named(scenario.metric)).non_negative and (points < 0).any():
        raise SomlabError(f"Some {what} are negative, which {metric.title} cannot take: choose another distance.")


def start_name(layer: Layer) -> str:
    scenario = layer.scenario
    name = scenario.dot_start if (scenario.network, layer.name) == ("both", "dot") else scenario.start
    suitable = [name for name, start in STARTS.items() if layer.name in start.layers]
    return layer.usual_start if name == "auto" else choice("The start", name, suitable)


def first_state(layer: Layer, data: Data, stream: Stream) -> State:
    neurons: Any = layer.scenario.neurons.get(layer.name)
    if neurons is None:
        neurons = layer.first_weights(partial(STARTS[start_name(layer)].make, stream), data)
    return layer.begin(checked_neurons(layer, data, neurons))


def checked_neurons(layer: Layer, data: Data, neurons: Any) -> Array:
    weights, (count, width) = limits.points("neurons", neurons, limits.MOST_NEURONS), layer.shape(data)
    if weights.shape[1] != width:
        raise SomlabError(
            f"The neurons have {weights.shape[1]} coordinates where these data need {width}: choose another start."
        )
    if count is not None and len(weights) != count:
        raise SomlabError(
            f"This network has exactly {counted(count, 'neuron')}, which can be moved, but not added or deleted."
        )
    if layer.name != "sammon":
        _refuse_negative(layer.scenario, "neurons", weights)
    limits.check_work(layer.scenario.steps, layer.work(len(weights), data))
    return weights


def edited_states(layers: Mapping[str, Layer], states: dict[str, State], data: Data, edit: Edit) -> dict[str, State]:
    edited = dict(states)
    for name, neurons in edit.neurons.items():
        weights, before = checked_neurons(layers[name], data, neurons), len(states[name].weights)
        kept = np.arange(len(weights))
        origins = limits.whole_numbers(
            f"origins, each -1 or the number of one of the {before:,} neurons before the edit",
            edit.origins.get(name, np.where(kept < before, kept, -1)),
            len(weights),
            range(-1, before),
        )
        edited[name] = layers[name].edited(states[name], weights, origins)
    return edited
