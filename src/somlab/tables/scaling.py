"""The scalings: fitted once, stored with the map, and applied to every later table. NaN stays NaN."""

from dataclasses import dataclass
from functools import partial, reduce
from typing import Any, Self

import numpy as np
from sklearn.base import clone

from somlab.engine.backend import DeviceArray, beside, is_tensor, namespace, to_host
from somlab.engine.compiler import Array
from somlab.engine.piecewise.pieces import Pieces
from somlab.engine.threads import for_each, in_order, spans
from somlab.errors import SomlabError

FITTED_TO_COLUMNS = ("standardize", "range", "max", "wisconsin")
BY_ROW = ("total", "hellinger", "chord", "wisconsin")
SCALINGS = ("standardize", "range", "max", *BY_ROW, "presence", "log1p", "arcsinh")
FOR_COMMUNITIES = (*BY_ROW, "presence")
NON_NEGATIVE = ("total", "hellinger", "wisconsin", "presence", "log1p")
_ROUNDING = 4 * np.finfo(np.float64).eps


def _parts(values: DeviceArray) -> list[slice]:
    """Spans of rows whose float64 temporaries stay in a CPU's cache, or fill a GPU."""
    return spans(len(values), 1 + (32_000_000 if is_tensor(values) else 100_000) // values.shape[1])


def _double(values: DeviceArray) -> DeviceArray:
    xp = namespace(values)
    return xp.asarray(values, dtype=xp.float64)


@dataclass(frozen=True, eq=False)
class Scaling:
    """(x - shift) / spread by column, then the named step. A row that lacks a needed total becomes all NaN."""

    name: str | None
    shift: Array
    spread: Array

    @classmethod
    def fit(cls, name: str | None, values: DeviceArray, weights: Array | None = None, threads: int = 1) -> Self:
        shift, spread = np.zeros(values.shape[1]), np.ones(values.shape[1])
        if name in FITTED_TO_COLUMNS:
            values = values.weighted(weights) if isinstance(values, Pieces) else values
            low, high = _extremes(values, weights, threads)
            low, high = np.where(low <= high, low, 0), np.where(low <= high, high, 0)
            spread = size = np.maximum(np.abs(low), np.abs(high))
            if name == "standardize":
                shift, spread = _mean_and_deviation(values, weights, low, high, threads)
            elif name == "range":
                shift, spread = low, high - low
            # A column that differs only by rounding, as 0.1 + 0.2 does from 0.3, must not be stretched into a pattern.
            spread = np.where((low < high) & (high - low <= _ROUNDING * size), size, spread)
        return cls(name, shift, np.where(spread > 0, spread, 1.0))

    def fits(self, n_features: int) -> bool:
        """Whether this is a known scaling for so many columns, which one read from a file may not be."""
        vectors = (self.shift, self.spread)
        return self.name in (None, *SCALINGS) and all(
            v.shape == (n_features,) and np.isfinite(v).all() for v in vectors
        )

    @property
    def restores_units(self) -> bool:
        """Whether `inverse_transform` gives the table's own units, and not shares of a row or of presences."""
        return self.name not in FOR_COMMUNITIES

    def transform(self, values: DeviceArray, threads: int = 1) -> DeviceArray:
        values = values if is_tensor(values) else np.asarray(values)
        if self.name is None:
            return values
        xp, shift, spread = namespace(values), beside(values, self.shift), beside(values, self.spread)
        result = xp.empty(
            values.shape, dtype=xp.float32 if values.dtype == xp.float32 else xp.float64, device=values.device
        )

        def scale(part: slice) -> None:
            with np.errstate(invalid="ignore", over="ignore"):
                result[part] = self._step((values[part] - shift) / spread)

        for_each(scale, _parts(values), threads)
        return result

    def _step(self, values: DeviceArray) -> DeviceArray:
        xp = namespace(values)
        match self.name:
            case "total" | "wisconsin":
                return values / xp.nansum(values, 1)[:, None]
            case "hellinger":
                return xp.sqrt(values / xp.nansum(values, 1)[:, None])
            case "chord":
                values = values / xp.nansum(abs(values), 1)[:, None]  # so that no square underflows
                return values / xp.sqrt(xp.nansum(values * values, 1))[:, None]
            case "presence":
                return xp.where(xp.isnan(values), values, xp.sign(values))
            case "log1p":
                return xp.log1p(values)
            case "arcsinh":
                return xp.arcsinh(values)
        return values

    def inverse_transform(self, scaled: Array) -> Array:
        """Undo what can be undone. Row totals are lost: total, Hellinger and Wisconsin give relative abundances."""
        undo = {"hellinger": np.square, "log1p": np.expm1, "arcsinh": np.sinh}.get(self.name or "")
        values: Array = (undo(scaled) if undo else np.asarray(scaled)) * self.spread + self.shift
        if self.name in ("hellinger", "wisconsin"):
            return np.asarray(values / np.maximum(values.sum(axis=-1, keepdims=True), 1e-300))
        return values

    def estimates(self, rows: Array, scaled_units: Array) -> Array:
        """Each row's unit in that row's own terms: under a scaling by row, sized to match its observed values."""
        values = self.inverse_transform(scaled_units)
        if self.name not in BY_ROW:
            return values
        expected = np.where(np.isnan(rows), 0, np.abs(values)).sum(axis=1, keepdims=True)
        return np.asarray(values * np.nansum(np.abs(rows), axis=1, keepdims=True) / np.where(expected > 0, expected, 1))


def _extremes(values: DeviceArray, weights: Array | None, threads: int) -> tuple[Array, Array]:
    if isinstance(values, Pieces):
        return values.total(partial(_extremes, threads=1), _widest)
    xp = namespace(values)

    def of_part(part: slice) -> tuple[Array, Array]:
        counted = ~xp.isnan(values[part])
        if weights is not None:
            counted &= beside(values, weights[part, None] > 0)
        return (
            to_host(xp.amin(xp.where(counted, values[part], np.inf), 0)),
            to_host(xp.amax(xp.where(counted, values[part], -np.inf), 0)),
        )

    nothing = np.full(values.shape[1], np.inf), np.full(values.shape[1], -np.inf)
    return reduce(_widest, in_order(of_part, _parts(values), threads), nothing)


def _widest(first: tuple[Array, Array], second: tuple[Array, Array]) -> tuple[Array, Array]:
    return np.minimum(first[0], second[0]), np.maximum(first[1], second[1])


def _mean_and_deviation(
    values: DeviceArray, weights: Array | None, low: Array, high: Array, threads: int
) -> tuple[Array, Array]:
    """With n - 1, as in R. Whole weights count as repeats of a row; others are relative."""
    unit = np.ldexp(1.0, np.frexp(high - low)[1])  # a power of two, in which no square overflows or underflows
    usual = float(weights[weights > 0].mean()) if weights is not None and (weights % 1).any() else 1.0
    moments = partial(_moments, values, weights, threads, unit=unit, usual_weight=usual)
    count, total, _ = moments(origin=low)  # from the least value, so that a constant column has its mean exactly
    mean = low + unit * total / np.where(count > 0, count, 1)
    return mean, unit * np.sqrt(moments(origin=mean)[2] / np.where(count > 1, count - 1, 1))


def _moments(
    values: DeviceArray, weights: Array | None, threads: int, origin: Array, unit: Array, usual_weight: float
) -> Array:
    if isinstance(values, Pieces):
        return values.total(partial(_moments, threads=1, origin=origin, unit=unit, usual_weight=usual_weight), np.add)
    xp = namespace(values)

    def of_part(part: slice) -> Array:
        offsets = (_double(values[part]) - beside(values, origin)) / beside(values, unit)
        counts = _double(~xp.isnan(offsets))
        offsets = xp.where(counts > 0, offsets, 0.0)
        if weights is not None:
            counts = counts * beside(values, weights[part, None] / usual_weight)
        weighted = counts * offsets
        return to_host(xp.stack([counts.sum(0), weighted.sum(0), (weighted * offsets).sum(0)]))

    return np.asarray(sum(in_order(of_part, _parts(values), threads)))


def _can_be_undone(transformer: Any) -> bool:
    """Having `inverse_transform` is not enough: with no inverse function it does nothing, and an imputer's may fail."""
    if hasattr(transformer, "steps"):
        return all(step in (None, "passthrough") or _can_be_undone(step) for _, step in transformer.steps)
    one_way = getattr(transformer, "func", None) and not getattr(transformer, "inverse_func", None)
    return hasattr(transformer, "inverse_transform") and not one_way and getattr(transformer, "add_indicator", True)


@dataclass(frozen=True, eq=False)
class TransformerScaling:
    """A scikit-learn transformer in the place of a named scaling."""

    transformer: Any

    @property
    def name(self) -> str:
        return type(self.transformer).__name__

    @classmethod
    def fit(cls, transformer: Any, values: Any) -> Self:
        own = clone(transformer, safe=False)
        own.fit(values.copy())
        return cls(own)

    @property
    def restores_units(self) -> bool:
        return _can_be_undone(self.transformer)

    def transform(self, values: Any, threads: int = 1) -> Array:
        scaled = self.transformer.transform(values.copy())  # it may have been told to work in place
        return np.asarray(scaled.toarray() if hasattr(scaled, "toarray") else scaled)

    def inverse_transform(self, scaled: Array) -> Array:
        return np.asarray(self.transformer.inverse_transform(scaled.copy())) if self.restores_units else scaled

    def estimates(self, rows: Array, scaled_units: Array) -> Array:
        if not self.restores_units:
            raise SomlabError(f"{self.name} cannot be undone, so there is nothing to impute from: use another scaling.")
        return self.inverse_transform(scaled_units)
