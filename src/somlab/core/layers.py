"""Several layers on one map: their scalings side by side, and the balance that keeps any from winning by its units."""

from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from somlab.compute.compiler import Array
from somlab.core.metrics import Metric
from somlab.core.rows import Rows, to_host
from somlab.core.scaler import Scaler
from somlab.core.scalings import ORIGINAL_UNITS

_ROWS_COMPARED = 300


@dataclass(eq=False)
class LayeredScaler(Scaler):
    """Each block of columns goes through its own scaler, and is then divided by its size."""

    scalers: list[Scaler]
    widths: list[int]
    scaled_widths: list[int]
    sizes: list[float]
    name, steps = "layered", ()

    def __post_init__(self) -> None:
        units = dict.fromkeys(scaler.units for scaler in self.scalers)
        self.units = ORIGINAL_UNITS if list(units) == [ORIGINAL_UNITS] else " or ".join(units)
        self.given, self.scaled = _consecutive(self.widths), _consecutive(self.scaled_widths)

    @property
    def description(self) -> str:
        return "split into layers, which were " + " or ".join(dict.fromkeys(each.description for each in self.scalers))

    def fits(self, n_features: int, n_scaled: int) -> bool:
        blocks = zip(self.scalers, self.widths, self.scaled_widths, self.sizes, strict=True)
        return n_scaled == sum(self.scaled_widths) and all(s.fits(a, b) and size > 0 for s, a, b, size in blocks)

    def transform(self, values: Any, threads: int = 1, names: Any = None) -> Array:
        values = to_host(values)
        result = np.empty((len(values), sum(self.scaled_widths)), values.dtype)
        for scaler, given, scaled, size in zip(self.scalers, self.given, self.scaled, self.sizes, strict=True):
            having = ~np.isnan(values[:, given]).all(axis=1)  # a transformer may not take a row that lacks the layer
            rows, own_names = slice(None) if having.all() else having, None if names is None else names[given]
            result[~having, scaled] = np.nan
            if having.any():
                result[rows, scaled] = scaler.transform(values[rows, given], threads, own_names) / size
        return result

    def inverse_transform(self, scaled: Array) -> Array:
        return np.hstack([self.undo(block, scaled) for block in range(len(self.scalers))])

    def undo(self, block: int, scaled: Array) -> Array:
        return self.scalers[block].inverse_transform(scaled[:, self.scaled[block]] * self.sizes[block])


def _consecutive(widths: list[int]) -> list[slice]:
    return [slice(*ends) for ends in pairwise(accumulate(widths, initial=0))]


def spread_of(rows: Rows) -> float:
    """The root of the columns' mean variance, or 1 if they are all constant."""
    summary = rows.column_summary()
    deviations = summary.unless_rounding(summary.deviation)
    return float(np.hypot.reduce(deviations) / np.sqrt(len(deviations))) or 1.0


def balanced(rows: Rows, share: float, size: float = 1) -> Metric:
    """The rows' metric, weighted so that on average it puts `share` between two of them in a sum of layers.

    The rows count as divided by `size`.
    """
    metric = rows.metric
    if metric.euclidean:
        mean = 2 * metric.weights @ (rows.column_summary().deviation / size) ** 2
    else:
        sample = rows.take(rows.population.stratified(_ROWS_COMPARED, np.random.default_rng(0))) / size
        distances, degree = metric.between(sample, sample), metric.formula.degree
        mean = np.nanmean(distances ** (1 / degree) if degree else distances * metric.weights.sum())
    return replace(metric, weights=metric.weights * share / (mean if mean > 1e-30 else metric.weights.sum()))
