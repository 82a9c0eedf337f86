"""The metrics. To add one, add an entry to `METRICS`: `formulas` lists the forms that its formula can take."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import Any

import numpy as np

from somlab.compute.compiler import Array, frozen, kernel
from somlab.compute.specializing import specialize_on
from somlab.compute.threads import for_each, spans
from somlab.compute.vectors import filled, if_less, load, store
from somlab.core.blocks import BLOCK, scores_for, to_blocks
from somlab.core.formulas import (
    ANGLE_NOISE,
    Formula,
    angle,
    max_of,
    ratio_of,
    relational,
    root_of_squares,
    sum_of,
    sum_of_layers,
)
from somlab.errors import SomlabError, UnknownChoice

LARGEST_VALUE = 1e150  # its square is still finite
MOST_LAYERS = 32  # whose metrics differ from their neighbours': each is compiled into the search

# A screen is a back end's fast search for one exact expression, and is right for no other:
# sum((x - w)^2), of the directions if the formula is an angle; sum(|x - w|); max(|x - w|); sum(|x - w|) / sum(x + w).
SQUARES, ABSOLUTE_SUM, ABSOLUTE_MAX, ABSOLUTE_RATIO = range(4)


@dataclass(frozen=True, eq=False)
class Metric:
    """A distance between a row and a unit. `METRICS` has them unweighted, and an estimator's `metric_` has weights."""

    name: str  # as in `SOM(metric=...)`
    title: str  # as in the sentence "... using Bray-Curtis distance"
    description: str
    formula: Formula = field(repr=False)
    # Its domain. A row with no values never has a best unit, and under an angle nor has one with no direction.
    non_negative: bool = False  # a negative value is refused
    needs_nonzero: bool = False  # a row of zeros has no best unit
    for_communities: bool = False  # it compares the abundances of species, so an absent column counts as zeros
    screen: int | None = None  # with none, the search measures every unit
    weights: Array = field(default_factory=lambda: np.empty(0))  # (features,); empty gives every feature weight 1
    layers: tuple[tuple["Metric", int], ...] = ()  # if `side_by_side` made it: each metric, and its number of features

    STORED = ("name", "weights")  # in a model file

    @staticmethod
    def restored(name: str, weights: Array) -> "Metric":
        if ":" not in name:
            return replace(RELATIONAL, weights=weights) if name == RELATIONAL.name else metric_named(name, weights)
        names, widths = zip(*(layer.split(":") for layer in name.split("+")), strict=True)
        parts = np.split(weights, np.cumsum([int(width) for width in widths])[:-1])
        return side_by_side([Metric.restored(*layer) for layer in zip(names, parts, strict=True)])

    def __reduce__(self) -> Any:
        return Metric.restored, (self.name, self.weights)

    def for_width(self, n_features: int) -> "Metric":
        """The metric with a weight for each of so many features. Kernels would read out of bounds with any other."""
        if len(self.weights) not in (0, n_features):
            raise ValueError(f"{n_features} features, and weights for {len(self.weights)}")
        return self if len(self.weights) else _equally_weighted(self, n_features)

    def pairwise(self, rows: Array, units: Array, threads: int = 1, out: Array | None = None) -> Array:
        """(rows, units) distances. Rows may hold NaN; units may not."""
        return self._all_pairs(_pairwise, rows, units, threads, out)

    def between(self, rows: Array, others: Array) -> Array:
        """(rows, others) distances, where both may hold NaN: each pair is measured over the features that both have.

        Sums are scaled up to all features, as in R's `dist`. A pair with no feature in common is at NaN.
        """
        if self.add_term is not None:
            return self._all_pairs(_between, rows, others, 1, None)
        # A direction, or a layer's share, depends on which features count: so one pattern of gaps at a time.
        result, counted = np.empty((len(rows), len(others))), self.for_width(rows.shape[1]).weights > 0
        patterns, pattern_of = np.unique(np.isnan(others), axis=0, return_inverse=True)
        for number, pattern in enumerate(patterns):
            matching, masked = pattern_of.ravel() == number, np.where(pattern, np.nan, rows)
            distances = self.pairwise(masked, np.nan_to_num(others[matching]))
            distances[np.isnan(masked[:, counted]).all(axis=1)] = np.nan
            result[:, matching] = distances
        return result

    def _all_pairs(self, fill: Any, rows: Array, units: Array, threads: int, out: Array | None) -> Array:
        rows, blocks = as_rows(rows), to_blocks(units)
        metric = self.for_width(rows.shape[1]).for_width(blocks.shape[1])
        result = np.empty((len(rows), len(units))) if out is None else out
        parts = spans(len(rows), 1 + 20_000_000 // blocks.size)
        for_each(lambda span: fill(metric, rows[span], blocks, scores_for(blocks), result[span]), parts, threads)
        return result

    def paired(self, rows: Array, blocks: Array, chosen: Array) -> Array:
        """Each row's distance to its one chosen unit of `to_blocks(units)`; NaN where that is -1."""
        metric, result = self.for_width(rows.shape[1]).for_width(blocks.shape[1]), np.empty(len(rows))
        _paired(metric, as_rows(rows), blocks, np.ascontiguousarray(chosen, np.intp), np.empty(BLOCK), result)
        return result

    @property
    def euclidean(self) -> bool:
        """Whether it is the straight-line distance, under which PCoA is PCA."""
        return self.screen == SQUARES and not self.angular

    @property
    def relational(self) -> bool:
        """Whether rows and units are mixtures of the training rows, and not points with coordinates."""
        return self.formula is RELATIONAL.formula

    @property
    def noise(self) -> float:
        """What rounding can make of a distance of 0."""
        return ANGLE_NOISE if self.angular else 0.0

    @property
    def identity(self) -> str:
        name = "layers" if self.layers else self.name  # theirs has a width that the kernels do not depend on
        return f"{name} {self.formula.identity} {self.screen} {self.non_negative:d}{self.needs_nonzero:d}"

    # Kernels cannot reach into the formula.
    angular = property(lambda self: self.formula.angular)
    centred = property(lambda self: self.formula.centred)
    measure = property(lambda self: self.formula.measure)
    add_term = property(lambda self: self.formula.add_term)
    finish = property(lambda self: self.formula.finish)


METRICS = {
    metric.name: metric
    for metric in [
        Metric(
            name="euclidean",
            title="Euclidean",
            description="the straight-line distance",
            formula=root_of_squares(lambda x, w: x - w),
            screen=SQUARES,
        ),
        Metric(
            name="manhattan",
            title="Manhattan",
            description="the sum of the absolute differences",
            formula=sum_of(lambda x, w: abs(x - w)),
            screen=ABSOLUTE_SUM,
        ),
        Metric(
            name="chebyshev",
            title="Chebyshev",
            description="the greatest absolute difference",
            formula=max_of(lambda x, w: abs(x - w)),
            screen=ABSOLUTE_MAX,
        ),
        Metric(
            name="cosine",
            title="cosine",
            description="1 minus the cosine of the angle",
            formula=angle(centred=False),
            screen=SQUARES,
        ),
        Metric(
            name="correlation",
            title="correlation",
            description="1 minus Pearson's correlation",
            formula=angle(centred=True),
            screen=SQUARES,
        ),
        Metric(
            name="braycurtis",
            title="Bray-Curtis",
            description="the share of the abundance that differs",
            formula=ratio_of(lambda x, w: abs(x - w), lambda x, w: x + w),
            non_negative=True,
            needs_nonzero=True,
            for_communities=True,
            screen=ABSOLUTE_RATIO,
        ),
        # A new metric goes here. Give it no `screen`: each of those searches by its own expression, not by `formula`.
    ]
}

RELATIONAL = Metric("precomputed", "the given", "the distances of a square matrix", relational(), non_negative=True)

specialize_on(
    Metric,
    constants=("non_negative", "needs_nonzero", "screen", "euclidean", "noise", "angular", "centred"),
    functions=("measure", "add_term", "finish"),
)


def metric_named(name: object, weights: Array | None = None) -> Metric:
    """The metric of this name, with float64 `weights`, one a feature, if they are given."""
    if not isinstance(name, str) or name not in METRICS:
        raise UnknownChoice("metric", name, METRICS)
    return METRICS[name] if weights is None else replace(METRICS[name], weights=weights)


def side_by_side(metrics: Sequence[Metric]) -> Metric:
    """One metric for rows that hold each weighted metric's features in turn.

    Neighbours that are both Euclidean, or both Manhattan, are one weighted metric of that kind, and keep its screen.
    """
    layers: list[tuple[Metric, int]] = []
    for metric in metrics:
        for layer, width in metric.layers or [(Metric.restored(metric.name, np.empty(0)), len(metric.weights))]:
            additive = layer.euclidean or layer.screen == ABSOLUTE_SUM
            width += layers.pop()[1] if additive and layers and layers[-1][0].name == layer.name else 0
            layers.append((layer, width))
    weights = np.concatenate([metric.weights for metric in metrics])
    if len(layers) == 1:
        return replace(layers[0][0], weights=weights)
    if len(layers) > MOST_LAYERS:
        raise SomlabError(f"A map takes {MOST_LAYERS} layers at most, unless they are all Euclidean: join some.")
    return Metric(
        name="+".join(f"{layer.name}:{width}" for layer, width in layers),
        title=" and ".join(dict.fromkeys(layer.title for layer, _ in layers)),
        description="the weighted sum of the layers' distances",
        formula=_layered(tuple((layer.formula, width if place else 0) for place, (layer, width) in enumerate(layers))),
        weights=weights,
        layers=tuple(layers),
    )


_layered = lru_cache(maxsize=16)(sum_of_layers)


@lru_cache(maxsize=16)  # Numba is slow to type a metric that it has not met
def _equally_weighted(metric: Metric, n_features: int) -> Metric:
    return replace(metric, weights=np.ones(n_features))


def as_rows(rows: Array) -> Array:
    """Rows as kernels take them, copied only if they are not C-ordered float32 or float64 already."""
    rows = np.asarray(rows)
    return frozen(np.ascontiguousarray(rows, np.float32 if rows.dtype == np.float32 else np.float64))


@kernel
def _pairwise(metric: Metric, rows: Array, blocks: Array, scratch: Array, result: Array) -> None:
    """result[r, u] = distance(rows[r], unit u). rows: (rows, features); scratch: (blocks * BLOCK,)."""
    for row in range(len(rows)):
        metric.measure(rows[row], metric.weights, blocks, scratch)
        for unit in range(result.shape[1]):
            result[row, unit] = scratch[unit]


@kernel
def _between(metric: Metric, rows: Array, blocks: Array, scratch: Array, result: Array) -> None:
    """As `_pairwise`, where a unit's gap gives that feature a weight of 0 in its lane."""
    for row in range(len(rows)):
        for block in range(len(blocks)):
            sums, shared, whole = (filled(0.0), filled(0.0)), filled(0.0), 0.0
            for k in range(rows.shape[1]):
                x, w = filled(np.float64(rows[row, k])), load(blocks[block], k * BLOCK)
                known = abs(x) + abs(w)  # -1 is less than it, unless either is NaN
                weight = if_less(-1.0, known, metric.weights[k], 0.0)
                sums = metric.add_term(sums, if_less(-1.0, known, x, 1.0), if_less(-1.0, known, w, 1.0), weight)
                shared, whole = shared + weight, whole + metric.weights[k]
            store(scratch, block * BLOCK, if_less(0.0, shared, metric.finish(sums, whole / shared), np.nan))
        for unit in range(result.shape[1]):
            result[row, unit] = scratch[unit]


@kernel
def _paired(metric: Metric, rows: Array, blocks: Array, chosen: Array, scratch: Array, result: Array) -> None:
    """result[r] = distance(rows[r], unit chosen[r]). rows: (rows, features); scratch: (BLOCK,)."""
    for row in range(len(rows)):
        result[row] = np.nan
        if chosen[row] >= 0:
            block, lane = divmod(chosen[row], BLOCK)
            metric.measure(rows[row], metric.weights, blocks[block : block + 1], scratch)
            result[row] = scratch[lane]
