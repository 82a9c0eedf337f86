"""Each column's extremes, mean and deviation, from one pass over an array or a tensor. NaN is left out."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any

import numpy as np
from array_api_compat import is_torch_array

from somlab.compute.compiler import Array, frozen, kernel
from somlab.compute.threads import in_order, spans
from somlab.core.metrics import as_rows

Transform = Callable[[Any], Any]  # of some rows
_ROUNDING = 4 * np.finfo(np.float64).eps


@dataclass(frozen=True)
class Summary:
    """Of the values that are present and have weight. A column with none has a `mass` of 0, and zeros throughout."""

    mass: Array
    low: Array
    high: Array
    rise: Array  # the mean, less `low`: so a large offset costs no digits, and a constant column's mean is exact
    deviation: Array  # the root of the mean square about the mean; the square itself could overflow or underflow
    row_weights: Array | None = None

    @property
    def mean(self) -> Array:
        return np.asarray(self.low + self.rise)

    @property
    def magnitude(self) -> Array:
        return np.asarray(np.maximum(np.abs(self.low), np.abs(self.high)))

    @property
    def sample_deviation(self) -> Array:
        """With n - 1, as in R. Whole weights count as repeats of a row; others are relative."""
        weights = self.row_weights
        count = self.mass / (weights[weights > 0].mean() if weights is not None and (weights % 1).any() else 1)
        return np.asarray(self.deviation * np.sqrt(count / np.where(count > 1, count - 1, 1)))

    def unless_rounding(self, spread: Array) -> Array:
        """A column that differs only by rounding, as 0.1 + 0.2 does from 0.3, must not be stretched into a pattern."""
        rounding = (self.low < self.high) & (self.high - self.low <= _ROUNDING * self.magnitude)
        return np.where(rounding, self.magnitude, spread)


def parts_of(values: Any) -> list[slice]:
    """Spans of rows that stay in a CPU's cache between passes, or fill a GPU."""
    return spans(len(values), 64 + (32_000_000 if is_torch_array(values) else 1_000_000) // values.shape[1])


def summarize(values: Any, weights: Array | None, after: Transform | None = None, threads: int = 1) -> Summary:
    def of_part(part: slice) -> Summary:
        return _of_part(after(values[part]) if after else values[part], None if weights is None else weights[part])

    return reduce(merged, in_order(of_part, parts_of(values), threads))


def _of_part(rows: Any, weights: Array | None) -> Summary:
    if weights is not None and not weights.all():
        rows, weights = rows[np.flatnonzero(weights)], weights[weights > 0]
    on_device = is_torch_array(rows) and len(rows) > 0
    rows = rows if on_device else as_rows(rows if len(rows) else np.empty(rows.shape))
    low, high = (_tensor_extremes if on_device else _extremes)(rows)
    low, high = (np.where(low <= high, end, 0).astype(np.float64) for end in (low, high))
    # In this unit, a power of two, no square overflows or underflows.
    unit = np.ldexp(1.0, np.maximum(np.frexp(high - low)[1], -1000))
    moments = partial(_tensor_moments if on_device else _moments, rows, weights, 1 / unit)
    mass, total, _ = moments(low)
    divisor = np.where(mass > 0, mass, 1)
    rise = unit * total / divisor
    return Summary(mass, low, high, rise, unit * np.sqrt(moments(low + rise)[2] / divisor))


def summarize_sparse(rows: Any, weights: Array | None) -> Summary:
    """Of a CSR array, with its zeros. A row that holds a NaN is missing as a whole."""
    weights = np.where(np.isnan(rows.sum(axis=1)), 0.0, 1.0 if weights is None else weights)
    entries, weights = rows[weights > 0].tocoo(), weights[weights > 0]
    (row, column), width, mass = entries.coords, rows.shape[1], weights.sum()
    values, shares = entries.data.astype(np.float64), weights[row] / mass
    has_zeros = (np.bincount(column, minlength=width) < len(weights)) | (mass == 0)
    low, high = np.where(has_zeros, 0, np.inf), np.where(has_zeros, 0, -np.inf)
    np.minimum.at(low, column, values)
    np.maximum.at(high, column, values)
    mean = np.bincount(column, shares * values, width)
    of_zeros = has_zeros * np.maximum(1 - np.bincount(column, shares, width), 0) * mean**2
    variance = np.bincount(column, shares * (values - mean[column]) ** 2, width) + of_zeros
    return Summary(np.full(width, mass), low, high, mean - low, np.sqrt(variance))


def merged(first: Summary, second: Summary) -> Summary:
    """Chan, Golub and LeVeque's pairwise update, with `hypot` in place of sums of squares."""
    mass = first.mass + second.mass
    shares = [own.mass / np.where(mass > 0, mass, 1) for own in (first, second)]

    def of_both(pick: np.ufunc, ours: Array, theirs: Array) -> Array:
        return np.where(first.mass == 0, theirs, np.where(second.mass == 0, ours, pick(ours, theirs)))

    low, high = of_both(np.minimum, first.low, second.low), of_both(np.maximum, first.high, second.high)
    rises = [own.rise + (own.low - low) for own in (first, second)]
    within = np.hypot(np.sqrt(shares[0]) * first.deviation, np.sqrt(shares[1]) * second.deviation)
    between = np.sqrt(shares[0] * shares[1]) * (rises[1] - rises[0])
    return Summary(mass, low, high, shares[0] * rises[0] + shares[1] * rises[1], np.hypot(within, between))


def _extremes(rows: Array) -> tuple[Array, Array]:
    low, high = np.full(rows.shape[1], np.inf, rows.dtype), np.full(rows.shape[1], -np.inf, rows.dtype)
    _widen_extremes(rows, low, high)
    return low, high


def _moments(rows: Array, weights: Array | None, factor: Array, origin: Array) -> Array:
    sums = np.zeros((3, rows.shape[1]))
    _add_moments(rows, frozen(np.empty(0) if weights is None else np.ascontiguousarray(weights)), origin, factor, sums)
    return sums


@kernel
def _widen_extremes(rows: Array, low: Array, high: Array) -> None:
    for row in range(len(rows)):
        for k in range(rows.shape[1]):
            value = rows[row, k]
            low[k] = value if value < low[k] else low[k]
            high[k] = value if value > high[k] else high[k]


@kernel
def _add_moments(rows: Array, weights: Array, origin: Array, factor: Array, sums: Array) -> None:
    """To `sums`: each column's weight, and its weighted sums of (x - origin) * factor and of the square of that."""
    mass, total, squares = sums[0], sums[1], sums[2]
    for row in range(len(rows)):
        weight = weights[row] if len(weights) else 1.0
        for k in range(rows.shape[1]):
            offset = (rows[row, k] - origin[k]) * factor[k]
            present = offset == offset
            offset = offset if present else 0.0
            mass[k] += weight if present else 0.0
            total[k] += weight * offset
            squares[k] += weight * offset * offset


def _tensor_extremes(rows: Any) -> tuple[Array, Array]:
    present = ~rows.isnan()
    return rows.where(present, np.inf).amin(0).cpu().numpy(), rows.where(present, -np.inf).amax(0).cpu().numpy()


def _tensor_moments(rows: Any, weights: Array | None, factor: Array, origin: Array) -> Array:
    rows = rows.double()
    offsets = (rows - rows.new_tensor(origin)) * rows.new_tensor(factor)
    mass = (~offsets.isnan()).double() * (1 if weights is None else rows.new_tensor(weights[:, None]))
    weighted = mass * offsets
    return np.array([terms.nansum(0).cpu().numpy() for terms in (mass, weighted, weighted * offsets)])
