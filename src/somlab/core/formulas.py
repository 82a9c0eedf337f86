"""The forms that a metric's formula can take. Each adds the feature weights and the missing values to a bare term.

A term is a plain function of two numbers: a row's value x and a unit's value w in one feature. It may use `if`, `math`
and NumPy's scalar functions, and where it is 0 / 0 it counts as 0. With c the features' weights, the forms are

    sum_of(term)             s * sum(c * term)
    root_of_squares(term)    sqrt(s * sum(c * term^2))
    max_of(term)             max(c * term)
    ratio_of(part, whole)    sum(c * part) / sum(c * whole), or 0 where the latter is 0
    angle(centred)           1 - the cosine of the angle between x and w

over the features that the row has. s = (the weight of all features) / (that of those) scales a sum up for its gaps.

Two more take no term: `sum_of_layers` joins formulas, and `relational` works from distances alone.
"""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from somlab.compute.compiler import Array, inline
from somlab.compute.vectors import Vector, filled, greater, if_less, load, on_vectors, root, store
from somlab.core.blocks import BLOCK

Term = Callable[[float, float], float]
Sums = tuple[Vector, Vector]  # a lane for each unit of a block; only a ratio uses the second
ANGLE_NOISE = 1e-28  # the distance that rounding can put between parallel vectors


@dataclass(frozen=True)
class Formula:
    """`inline` functions, in float64. Every distance that somlab reports, and every close call, comes from them."""

    identity: str  # names its kernels in the cache
    # measure(sample (features,), weights (features,), blocks (blocks, features, BLOCK), distances (blocks * BLOCK,))
    measure: Callable[[Array, Array, Array, Array], None]
    # The steps of `measure`, for kernels that have their own loop over the features. Not every formula has them.
    add_term: Any = None  # (sums, x, w, weight) -> sums
    finish: Any = None  # (sums, s) -> distances
    angular: bool = False
    centred: bool = False
    degree: float = 1  # with every weight k times as great, a distance is k^degree times as great


def sum_of(term: Term) -> Formula:
    of = on_vectors(term)

    def add_term(sums: Sums, x: Vector, w: Vector, weight: float) -> Sums:
        total, unused = sums
        total += weight * of(x, w)
        return total, unused

    return _term_by_term(add_term, lambda sums, s: sums[0] * s, 1, term)


def root_of_squares(term: Term) -> Formula:
    of = on_vectors(term)

    def add_term(sums: Sums, x: Vector, w: Vector, weight: float) -> Sums:
        (total, unused), value = sums, of(x, w)
        total += weight * value * value
        return total, unused

    return _term_by_term(add_term, lambda sums, s: root(sums[0] * s), 0.5, term)


def max_of(term: Term) -> Formula:
    of = on_vectors(term)

    def add_term(sums: Sums, x: Vector, w: Vector, weight: float) -> Sums:
        return greater(sums[0], weight * of(x, w)), sums[1]

    return _term_by_term(add_term, lambda sums, s: sums[0], 1, term)


def ratio_of(part: Term, whole: Term) -> Formula:
    part_of, whole_of = on_vectors(part), on_vectors(whole)

    def add_term(sums: Sums, x: Vector, w: Vector, weight: float) -> Sums:
        parts, wholes = sums
        parts += weight * part_of(x, w)
        wholes += weight * whole_of(x, w)
        return parts, wholes

    return _term_by_term(add_term, lambda sums, s: if_less(0.0, sums[1], sums[0] / sums[1], 0.0), 0, part, whole)


def _term_by_term(
    add_term: Callable[..., Sums], finish: Callable[[Sums, float], Vector], degree: float, *terms: Term
) -> Formula:
    code = [(each.__code__.co_code, each.__code__.co_consts, each.__code__.co_names) for each in (add_term, *terms)]
    add_term, finish = inline(add_term), inline(finish)

    @inline
    def each_block(sample: Array, weights: Array, blocks: Array, distances: Array, plain: bool) -> None:
        for block in range(len(blocks)):
            sums, units, observed, missing = (filled(0.0), filled(0.0)), blocks[block], 0.0, 0.0
            for k in range(len(sample)):
                x, weight = np.float64(sample[k]), 1.0 if plain else weights[k]
                if plain or x == x:
                    sums, observed = add_term(sums, filled(x), load(units, k * BLOCK), weight), observed + weight
                else:
                    missing += weight
            store(distances, block * BLOCK, finish(sums, gap_factor(observed, missing)))

    @inline
    def measure(sample: Array, weights: Array, blocks: Array, distances: Array) -> None:
        if is_plain(sample, weights):
            each_block(sample, weights, blocks, distances, True)
        else:
            each_block(sample, weights, blocks, distances, False)

    return Formula(hashlib.sha256(repr(code).encode()).hexdigest()[:8], measure, add_term, finish, degree=degree)


@inline
def is_plain(sample: Array, weights: Array) -> bool:
    """No gaps and no weights. Such a sample gets a loop compiled without them, which is twice as quick."""
    plain = True
    for k in range(len(sample)):
        plain &= (sample[k] == sample[k]) & (weights[k] == 1)
    return plain


@inline
def gap_factor(observed: float, missing: float) -> float:
    """s, from the weight of the features that a sample has, and of those that it lacks."""
    return (observed + missing) / observed if missing > 0 else 1.0


def angle(centred: bool) -> Formula:
    """With `centred`, x and w first lose their means, which makes the cosine Pearson's correlation.

    It is computed as |x/|x| - w/|w||^2 / 2, which keeps its digits at small angles.
    """

    @inline
    def measure(sample: Array, weights: Array, blocks: Array, distances: Array) -> None:
        first, origin, mean, factor, observed = direction(sample, weights, centred)
        for block in range(len(blocks)):
            units = blocks[block]
            origins = means = squares = total = filled(0.0)
            if centred:
                origins = load(units, first * BLOCK)
                for k in range(len(sample)):
                    if sample[k] == sample[k]:
                        means += weights[k] * (load(units, k * BLOCK) - origins)
                means = means / observed
            for k in range(len(sample)):
                if sample[k] == sample[k]:
                    w = load(units, k * BLOCK) - origins - means
                    squares += weights[k] * w * w
            factors = if_less(0.0, squares, 1.0 / root(squares), 0.0)
            for k in range(len(sample)):
                if sample[k] == sample[k]:
                    gap = (load(units, k * BLOCK) - origins - means) * factors - (sample[k] - origin - mean) * factor
                    total += weights[k] * gap * gap
            # What has no direction is at distance 1 from all that has one.
            lone = abs(if_less(0.0, squares, 1.0, 0.0) - (1.0 if factor > 0 else 0.0))
            store(distances, block * BLOCK, (total + lone) * 0.5)

    return Formula(f"angle{centred:d}", measure, angular=True, centred=centred, degree=0)


@inline
def direction(sample: Array, weights: Array, centred: bool) -> tuple[int, float, float, float, float]:
    """(first, origin, mean, factor, observed weight), where (x - origin - mean) * factor has length 1, or is all zero.

    When centred, the origin is the first observed value, which makes a constant row's deviations exactly zero.
    """
    first, origin, mean, observed, squares = -1, 0.0, 0.0, 0.0, 0.0
    for k in range(len(sample)):
        if weights[k] > 0 and sample[k] == sample[k]:
            if first < 0:
                first, origin = k, float(sample[k]) if centred else 0.0
            observed += weights[k]
            mean += weights[k] * (sample[k] - origin)
    mean = mean / observed if centred and observed > 0 else 0.0
    for k in range(len(sample)):
        if sample[k] == sample[k]:
            squares += weights[k] * (sample[k] - origin - mean) * (sample[k] - origin - mean)
    return max(first, 0), origin, mean, 1 / np.sqrt(squares) if squares > 0 else 0.0, observed


def sum_of_layers(layers: Sequence[tuple[Formula, int]]) -> Formula:
    """Each formula measures so many features in turn, and the distance is s * sum(p * d) (Wehrens and Buydens 2007).

    p is the share of a layer's weight that the row has. d is the layer's distance, made to grow in proportion to its
    weights: a root is squared, and a ratio or an angle is multiplied by their sum.
    A first layer of width 0 takes the features that the others leave, so that its width need not be compiled in.
    """
    add_layers: Callable[..., Vector] = inline(lambda sample, weights, units, scratch: filled(0.0))
    for place, (formula, width) in enumerate(layers):
        add_layers = _one_more_layer(add_layers, formula, width, sum(later for _, later in layers[place + 1 :]))

    @inline
    def measure(sample: Array, weights: Array, blocks: Array, distances: Array) -> None:
        observed, missing = _weight_present(sample, weights)
        for block in range(len(blocks)):
            total = add_layers(sample, weights, blocks[block : block + 1], distances[block * BLOCK :])
            store(distances, block * BLOCK, total * gap_factor(observed, missing))

    return Formula(" ".join(f"{formula.identity}:{width}" for formula, width in layers), measure)


def _one_more_layer(add_earlier: Callable[..., Vector], formula: Formula, width: int, following: int) -> Any:
    measure, degree = formula.measure, formula.degree

    @inline
    def add_layers(sample: Array, weights: Array, units: Array, scratch: Array) -> Vector:
        total = add_earlier(sample, weights, units, scratch)
        stop = len(sample) - following
        first = stop - width if width else 0
        observed, missing = _weight_present(sample[first:stop], weights[first:stop])
        if observed > 0:
            measure(sample[first:stop], weights[first:stop], units[:, first:stop], scratch)
            d = load(scratch, 0)
            total += (d * d if degree == 0.5 else d) * (observed if degree == 0 else observed / (observed + missing))
        return total

    return add_layers


@inline
def _weight_present(sample: Array, weights: Array) -> tuple[float, float]:
    """The weight of the features that a sample has, and of those that it lacks."""
    observed = missing = 0.0
    for k in range(len(sample)):
        observed += weights[k] if sample[k] == sample[k] else 0.0
        missing += 0.0 if sample[k] == sample[k] else weights[k]
    return observed, missing


def relational() -> Formula:
    """The distance between mixtures of n objects whose squared distances Q are known (Hammer and Hasenfuss 2010).

    A mixture with coefficients a is held as the 2 n features (a, Q a), so that averaging two of them mixes them, as
    Kohonen's rules require. A new object has no coefficients, and its squared distances for Q a. For (b, q) and (a, g),

        d^2 = c * (a . q - a . g / 2 - b . q / 2)

    with c the weight of every feature. Where Q is not Euclidean this can fall below zero, and then counts as zero.
    """

    @inline
    def measure(sample: Array, weights: Array, blocks: Array, distances: Array) -> None:
        n, own = len(sample) // 2, 0.0
        for k in range(n):
            own += sample[k] * sample[n + k]
        for block in range(len(blocks)):
            units, total = blocks[block], filled(-0.5 * own)
            for k in range(n):
                total += load(units, k * BLOCK) * (sample[n + k] - 0.5 * load(units, (n + k) * BLOCK))
            store(distances, block * BLOCK, root(greater(total, 0.0) * weights[0]))

    return Formula("relational", measure, degree=0.5)
