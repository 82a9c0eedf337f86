"""The starting layouts. A generated one has as many neurons as are asked for; a fixed one has its own."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from somlab.compute.compiler import Array
from somlab.lab.layers.perceptron import PERCEPTRONS
from somlab.lab.layouts.shapes import polar, triples
from somlab.lab.stream import Stream

_FREE = ("hcl", "dot", "neural-gas")  # layers that can start with any number of neurons
_COMPETING = (*_FREE, "kohonen", "batch-map", "growing-gas")
_AMONG_SAMPLES = (*_COMPETING, "lvq")  # for starts that follow the samples, and so can follow each class's


@dataclass(frozen=True)
class Start:
    title: str
    make: Callable[[Stream, Array, int], Array]  # from the layer's inputs and the number of neurons
    layers: tuple[str, ...] = _COMPETING


def _fixed(title: str, points: Any, layers: tuple[str, ...] = _FREE) -> Start:
    return Start(title, lambda *_: np.array(points, np.float64), layers)


def _in_box(first: float, last: float) -> Callable[[Stream, Array, int], Array]:
    """At random in a part of the box around the data, which runs from 0 to 1 on each axis."""

    def make(stream: Stream, samples: Array, count: int) -> Array:
        shares = first + (last - first) * stream.draw(count, samples.shape[1])
        return np.asarray(samples.min(axis=0) + shares * np.ptp(samples, axis=0))

    return make


def _samples(stream: Stream, samples: Array, count: int) -> Array:
    """Each sample is taken once before any is taken twice."""
    return samples[np.resize(np.argsort(stream.draw(len(samples))[:, 0], kind="stable"), count)]


STARTS = {
    "random": Start("At random among the data", _in_box(0, 1), _AMONG_SAMPLES),
    "samples": Start("On random samples", _samples, _AMONG_SAMPLES),
    "unit-square": Start("At random in the unit square", lambda stream, _, count: stream.draw(count, 2)),
    "centre": Start("Huddled in the centre", _in_box(0.45, 0.55), _AMONG_SAMPLES),
    "corner": Start("Huddled in a corner", _in_box(0, 0.1)),
    "circle": Start("Evenly round the unit circle", lambda _, __, count: polar(1, np.arange(count) * 360 / count)),
    "short-and-long": Start(
        "Round the origin, from short to long",
        lambda _, __, count: polar(np.linspace(0.15, 1.2, count), np.arange(count) * 360 / count),
    ),
    "one-neuron": _fixed("One neuron, far away", [(-0.5, -0.4)]),
    "one-vector": _fixed("One neuron, facing away", [(-0.3, -0.5)]),
    "lopsided": _fixed(
        "One left, five right", [(-0.3, 0.2), (0.77, 0), (0.65, 0.16), (0.46, 0.1), (0.46, -0.1), (0.65, -0.16)]
    ),
    "balanced": _fixed(
        "Three left, three right",
        [(-0.5, 0.25), (-0.72, -0.15), (-0.45, -0.22), (0.5, 0.25), (0.72, -0.15), (0.45, -0.22)],
    ),
    "near-and-far": _fixed("One near, one far", [(0.5, 0.5), (-1.2, -0.8)]),
    "opposed": _fixed("Two short, opposed", [(0.4, 0.35), (-0.3, -0.4)]),
    "opposed-normalised": _fixed("Two opposed, the second of length 1", [(0.4, 0.35), (-0.6, -0.8)]),
    "two-rays": _fixed("Three along each of two rays", triples(35, 140)),
    "two-vectors": _fixed("Two, one up and one down", [(0.5, -0.3), (-0.2, 0.6)]),
    "first": Start("The first sample", lambda _, inputs, __: np.append(1.0, inputs[0])[None], PERCEPTRONS),
    "zeros": Start("All zero", lambda _, inputs, __: np.zeros((1, 1 + inputs.shape[1])), PERCEPTRONS),
    "random-weights": Start(
        "Random weights", lambda stream, inputs, _: 2 * stream.draw(1, 1 + inputs.shape[1]) - 1, PERCEPTRONS
    ),
    "shadow": Start(
        "The first two coordinates", lambda _, samples, __: np.pad(samples, ((0, 0), (0, 1)))[:, :2], ("sammon",)
    ),
    "scattered": Start(
        "Scattered at random",
        lambda stream, samples, count: np.ptp(samples, axis=0).max() * (stream.draw(count, 2) - 0.5),
        ("sammon",),
    ),
}
