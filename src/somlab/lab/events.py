"""What the recorder yields: the data, the state of each layer, and one event for each phase."""

from dataclasses import dataclass, field, is_dataclass
from enum import StrEnum
from typing import Any

import numpy as np

from somlab.compute.compiler import Array


@dataclass(frozen=True, eq=False)
class Data:
    samples: Array  # (samples, features)
    classes: Array | None = None  # +1 or -1 for each sample
    groups: Array | None = None  # the part of the layout that each sample belongs to, from 0
    names: list[str] | None = None  # of the samples
    features: list[str] | None = None
    links: Array | None = None  # (links, 2): pairs of samples that are neighbours, to be drawn joined
    unseen: Array | None = None  # further samples of the same kind, which are never trained on
    feature_weights: Array | None = None


@dataclass(frozen=True, eq=False)
class State:
    """One layer at one moment. It is never changed, so it can be kept and shared."""

    weights: Array  # a row for each neuron. A perceptron has one, (b, w...); Sammon's has each sample's place
    wins: Array  # for each neuron; a perceptron counts its mistakes
    edges: Array | None = None  # (edges, 2): the map's lattice, or a gas's edges
    ages: Array | None = None  # of a gas's edges
    errors: Array | None = None  # what each neuron of a growing gas has gathered
    pending: Array | None = None  # the corrections that a batch perceptron has summed in this pass
    streak: int | None = None  # a perceptron's right answers since its last mistake
    classes: Array | None = None  # of LVQ's neurons
    umatrix: Array | None = None  # one value a unit, where the picture shows it


class Phase(StrEnum):
    """The comments name what an event of that phase holds, besides the sample, `x`, the winner and the rate."""

    INITIAL = "initial"  # changes: every layer
    UNITS_FROM_SAMPLES = "units-from-samples"
    EDITED = "edited"  # changes: every layer
    PICK = "pick"
    WINNER = "winner"  # scores: distances, or dot products
    MOVE = "move"  # changes; vectors: old, new (the winner's); pulls, where more than the winner moves
    DRAW_M = "draw-m"  # this and the next four: vectors m, x, cx, sum, new, as far as they are built
    ADD_X = "add-x"
    SCALE_X = "scale-x"
    DRAW_SUM = "draw-sum"
    NORMALISE = "normalise"
    TOGETHER = "together"  # both layers on one panel
    DISTANCES = "distances"  # scores
    NEIGHBOURHOOD = "neighbourhood"  # pulls; numbers: radius
    FACE = "face"  # a fitted map is turned to face one way; changes
    ASSIGN = "assign"  # a batch map; winners; numbers: radius
    AVERAGE = "average"  # winners; vectors: means, a row for each unit
    SMOOTH = "smooth"  # changes; numbers: radius
    RANK = "rank"  # scores, ranks, second
    BEST_TWO = "best-two"  # scores, second
    ADD_ERROR = "add-error"  # changes
    LINK = "link"  # changes: the best two linked, edges aged and pruned; second
    INSERT = "insert"  # changes; vectors: new, worst, neighbour
    WEIGHTED_SUM = "weighted-sum"  # vectors: w, inputs, terms, each with the bias first; numbers: sum, angle
    SIGN = "sign"  # numbers: output
    COMPARE = "compare"  # numbers: output, target
    CORRECTION = "correction"  # vectors: old, correction
    ADD_CORRECTION = "add-correction"  # vectors: old, correction, new; a batch perceptron adds to `pending`
    TURN = "turn"  # changes; vectors: old, new
    RIVALS = "rivals"  # LVQ; scores; the winner is the nearest of the sample's class, and second the nearest other
    ATTRACT = "attract"  # changes; vectors: old, new; numbers: pull
    REPEL = "repel"  # the same, of the second
    MEASURE = "measure"  # Sammon; numbers: stress
    FLATTEN = "flatten"  # changes; numbers: stress


@dataclass(frozen=True, eq=False)
class Event:
    t: int  # the iteration, from 1; 0 before the first
    phase: Phase
    title: str  # a few words, fit for a button
    caption: str  # one sentence on what happens and why
    layer: str | None = None  # None where the phase is about all of them
    formula: str = ""  # plain text, with this step's numbers in it
    sample: int | None = None
    x: Array | None = None
    winner: int | None = None
    winners: Array | None = None  # one a sample, where all compete at once
    second: int | None = None
    rate: float | None = None
    scores: Array | None = None  # one a neuron
    ranks: Array | None = None
    pulls: Array | None = None  # the share of the way to the sample that each neuron moves
    vectors: dict[str, Array] = field(default_factory=dict)
    numbers: dict[str, float] = field(default_factory=dict)
    changes: dict[str, State] = field(default_factory=dict)  # the new state of each layer that this phase changes


def to_json(value: Any, decimals: int | None = None) -> Any:
    """Lists, dicts and numbers for any of these records, or containers of them. Fields that are None are left out."""
    if isinstance(value, np.ndarray | np.generic):
        array = np.asarray(value)
        return (array.round(decimals) if decimals and array.dtype.kind == "f" else array).tolist()
    if isinstance(value, dict):
        return {name: to_json(item, decimals) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return [to_json(item, decimals) for item in value]
    if is_dataclass(value):
        return {name: to_json(item, decimals) for name, item in vars(value).items() if item is not None}
    return value
