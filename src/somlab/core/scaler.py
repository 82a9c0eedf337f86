"""An estimator's `scaler_`: a scaling as it was fitted, stored with the map and applied to every later table."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial, reduce
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, issparse
from sklearn.base import clone

from somlab.compute.compiler import Array
from somlab.compute.threads import for_each, spans
from somlab.core.column_summary import Summary, Transform, parts_of
from somlab.core.metrics import as_rows
from somlab.core.row_views import RowView
from somlab.core.rows import DeviceArray, beside, canonical, is_tensor, namespace, to_host
from somlab.core.scaling_kernels import compiled_form
from somlab.core.scalings import ORIGINAL_UNITS, Scaling, scalings_named
from somlab.errors import SomlabError

ROUNDING = 1e-6  # of the largest distance: what a matrix that was computed in float32, or printed, may be off by
Stage = tuple[Scaling, Array, Array]  # a step, with its shift and spread


class Scaler(ABC):
    """`name` is None for no scaling. `units` says what `inverse_transform` gives."""

    name: str | None
    steps: Sequence[Scaling]
    units: str
    keeps_width = False  # whether it is known to give as many columns as it takes

    @abstractmethod
    def transform(self, values: Any, threads: int = 1, names: Any = None) -> DeviceArray:
        """`names` are the columns', for a transformer that was fitted to a data frame."""

    @abstractmethod
    def inverse_transform(self, scaled: Array) -> Array: ...

    def fits(self, n_features: int, n_scaled: int) -> bool:
        """Whether it takes and gives so many columns, which one that was read from a file may not."""
        return True

    @property
    def divisors(self) -> Array | None:
        """What each column is divided by in all, where the scaling only shifts and divides."""
        return None

    @property
    def description(self) -> str:
        """Completes "The table was ..." in a paper's methods."""
        unnamed = f"{self.name}-transformed" if self.name else "used unscaled"
        return ", then ".join(step.description for step in self.steps) or unnamed

    @property
    def restores_units(self) -> bool:
        """Whether `inverse_transform` gives the table's own units, and not shares of a row or of presences."""
        return self.units == ORIGINAL_UNITS

    @property
    def can_impute(self) -> bool:
        """Whether `inverse_transform` gives the table's own units, or else its shares or frequencies."""
        return self.restores_units or any(step.for_communities and step.units == self.units for step in self.steps[:1])

    @property
    def for_communities(self) -> bool:
        return any(step.for_communities for step in self.steps)

    @property
    def by_row(self) -> bool:
        return any(step.by_row for step in self.steps)

    @property
    def log_scale(self) -> str | None:
        """The step's name if the variables span decades, so that shades and means are better taken once scaled."""
        return next((step.name for step in self.steps if step.logarithmic and self.restores_units), None)


@dataclass(eq=False)
class NamedScaler(Scaler):
    """One of `SCALINGS`, or a chain of them."""

    name: str | None
    shift: Array  # (features,); for a chain, (steps, features)
    spread: Array
    keeps_width = True

    def __post_init__(self) -> None:
        self.steps = scalings_named(self.name)
        # Undoing stops at the last step that loses something, such as the rows' totals.
        self._first_undone = max((n for n, step in enumerate(self.steps) if step.units != ORIGINAL_UNITS), default=0)
        self.units = self.steps[self._first_undone].units if self.steps else ORIGINAL_UNITS
        if self._first_undone:
            self.units += f" after the {self.steps[self._first_undone - 1].name} scaling"

    @classmethod
    def fit(cls, name: Any, n_features: int, summary: Callable[[Transform | None], Summary] | None = None) -> Self:
        """`summary` is `Rows.column_summary`. Each step learns from what the steps before it give."""
        stages: list[Stage] = []
        for step in scalings_named(name):
            earlier = partial(_scaled, tuple(stages)) if stages else None
            numbers = step.shift_and_spread(partial(summary or partial(_no_table, name), earlier))
            shift, spread = (_per_column(step, each, n_features) for each in numbers)
            stages.append((step, shift, np.where(spread > 0, spread, 1.0)))
        _, shifts, spreads = zip(*stages or [(Scaling(), np.zeros(n_features), np.ones(n_features))], strict=True)
        return cls(name, *(np.array(each if len(stages) > 1 else each[0]) for each in (shifts, spreads)))

    def fits(self, n_features: int, n_scaled: int) -> bool:
        shape = (len(self.steps), n_features) if len(self.steps) > 1 else (n_features,)
        vectors = (self.shift, self.spread)
        sound = all(v.shape == shape and v.dtype.kind in "iuf" and np.isfinite(v).all() for v in vectors)
        return sound and n_scaled == n_features and bool((self.spread > 0).all())

    def transform(self, values: Any, threads: int = 1, names: Any = None) -> DeviceArray:
        values = values if is_tensor(values) or issparse(values) or isinstance(values, RowView) else np.asarray(values)
        if not self.steps:
            return values
        if values.ndim != 2 or not self.fits(values.shape[1], values.shape[1]):  # the kernels do not check bounds
            raise SomlabError(f"The scaling takes rows of {self.shift.shape[-1]} columns, not {tuple(values.shape)}.")
        xp, stages = namespace(values), self._stages()
        if issparse(values):
            return _scaled(stages, values)
        dtype = xp.float32 if values.dtype == xp.float32 else xp.float64
        scaled = xp.empty(values.shape, dtype=dtype, device=values.device)
        for_each(lambda part: _scaled(stages, values[part], scaled[part]), parts_of(values), threads)
        return scaled

    def inverse_transform(self, scaled: Array) -> Array:
        values = np.asarray(scaled)
        for step, shift, spread in reversed(self._stages()[self._first_undone :]):
            values = step.undo(values, shift, spread)
        return values if self.steps else values.astype(np.float64)

    @property
    def divisors(self) -> Array | None:
        linear = all(type(step).forward is Scaling.forward for step in self.steps)
        return np.atleast_2d(self.spread).prod(axis=0) if linear else None

    def _stages(self) -> list[Stage]:
        shifts, spreads = (np.array(each, np.float64, order="C", ndmin=2) for each in (self.shift, self.spread))
        return list(zip(self.steps, shifts, spreads, strict=False))


def _no_table(name: str, _: Transform | None) -> Summary:
    raise SomlabError(f"The scaling {name!r} is learnt from a table, and there is none: leave it out.")


def _per_column(step: Scaling, numbers: Array | float, n_features: int) -> Array:
    if np.size(numbers) not in (1, n_features):
        raise SomlabError(f"{step.name} has {np.size(numbers)} numbers for {n_features} columns: give 1, or one each.")
    return np.full(n_features, numbers, np.float64)


def _scaled(stages: Sequence[Stage], rows: DeviceArray, out: DeviceArray = None) -> DeviceArray:
    """A part of a table through all steps, in float64 until it reaches `out`."""
    if issparse(rows):
        return reduce(_scaled_sparse, stages, rows)
    xp = namespace(rows)
    for number, (step, shift, spread) in enumerate(stages):
        if number and step.non_negative and xp.any(rows < 0):
            raise SomlabError(
                f"Some values are negative after the {stages[number - 1][0].name} scaling, which the {step.name} "
                "scaling cannot take: change their order, or choose another scaling."
            )
        last = out is not None and number == len(stages) - 1
        result = out if last else xp.empty(rows.shape, dtype=xp.float64, device=rows.device)
        if not is_tensor(rows) and (kernel := compiled_form(step)):
            kernel(as_rows(rows), shift, spread, result)
        else:
            with np.errstate(invalid="ignore", divide="ignore", over="ignore"):  # validation names such rows
                result[...] = step.forward((rows - beside(rows, shift)) / beside(rows, spread), xp)
        rows = result
    return rows


def _scaled_sparse(rows: Any, stage: Stage) -> Any:
    """A CSR array through one step. The formula gets each row's nonzeros side by side, and at least one zero."""
    step, shift, spread = stage
    counts = np.diff(rows.indptr)
    values, lost = np.empty_like(rows.data), np.empty(len(counts), bool)
    for span in spans(len(counts), 1 + 1_000_000 // (counts.max(initial=0) + 1)):
        entries = slice(rows.indptr[span.start], rows.indptr[span.stop])
        held = np.arange(counts[span].max() + 1) < counts[span, None]
        packed = np.zeros(held.shape)
        packed[held] = rows.data[entries] / spread[rows.indices[entries]]
        with np.errstate(invalid="ignore", divide="ignore", over="ignore"):
            packed = step.forward(packed, np)
        if step.centres or shift.any() or np.nan_to_num(packed[:, -1]).any():
            raise SomlabError(
                f"The {step.name} scaling would fill in the zeros of sparse rows: "
                "use one that keeps them, such as 'max', 'log1p' or 'hellinger', or pass X.toarray()."
            )
        values[entries], lost[span] = packed[held], np.isnan(packed[:, -1])
    scaled = csr_array((values, rows.indices, rows.indptr), rows.shape)
    if not lost.any():
        return scaled
    marks = np.full(lost.sum(), np.nan, values.dtype), (np.flatnonzero(lost), np.zeros(lost.sum(), np.int32))
    return scaled + csr_array(marks, rows.shape)


@dataclass(eq=False)
class SquaredDistances(Scaler):
    """Distances to the n training rows as the 2 n features of `formulas.relational`."""

    name, steps, units = None, (), "root mean square distance"

    def fits(self, n_features: int, n_scaled: int) -> bool:
        return n_scaled == 2 * n_features

    def transform(self, values: Any, threads: int = 1, names: Any = None) -> Array:
        values = to_host(values)
        scaled = np.zeros((len(values), 2 * values.shape[1]))
        coefficients, squares = np.hsplit(scaled, 2)
        np.square(values, out=squares, dtype=np.float64)
        if len(values) == values.shape[1] and np.abs(values.diagonal()).max() <= ROUNDING * values.max():
            np.fill_diagonal(coefficients, 1)  # these are the training rows
        return scaled

    def inverse_transform(self, scaled: Array) -> Array:
        return np.asarray(np.sqrt(np.hsplit(scaled, 2)[1].clip(0)))


@dataclass(eq=False)
class TransformerScaler(Scaler):
    """A scikit-learn transformer in the place of a named scaling."""

    transformer: Any

    def __post_init__(self) -> None:
        self.name, self.steps = type(self.transformer).__name__, ()
        self.units = ORIGINAL_UNITS if _can_be_undone(self.transformer) else f"{self.name}-scaled units"

    @staticmethod
    def takes(scaling: Any) -> bool:
        return hasattr(scaling, "fit") and hasattr(scaling, "transform") and not isinstance(scaling, type)

    @classmethod
    def fit(cls, transformer: Any, values: Array, names: Any) -> Self:
        scaler = cls(clone(transformer, safe=False))
        with scaler._failure_explained():
            scaler.transformer.fit(_own_copy(values, names))
        return scaler

    def transform(self, values: Any, threads: int = 1, names: Any = None) -> DeviceArray:
        with self._failure_explained():
            scaled = self.transformer.transform(_own_copy(values, names))
            if issparse(scaled):
                return canonical(scaled) if issparse(values) else as_rows(scaled.toarray())
            return as_rows(scaled)

    def inverse_transform(self, scaled: Array) -> Array:
        with self._failure_explained():
            return np.asarray(self.transformer.inverse_transform(scaled.copy())) if self.restores_units else scaled

    @contextmanager
    def _failure_explained(self) -> Iterator[None]:
        try:
            yield
        except (ValueError, TypeError, AttributeError, LookupError) as error:
            cause = str(error).partition("\n")[0].rstrip(" :.")
            raise SomlabError(
                f"The scaling {self.name} failed ({cause}): fix the table, or use another scaling."
            ) from error


def _own_copy(values: Any, names: Any) -> Any:
    """A transformer may have been told to work in place."""
    values = to_host(values) if is_tensor(values) or isinstance(values, RowView) else values
    return (values if names is None or issparse(values) else pd.DataFrame(values, columns=names, copy=False)).copy()


def _can_be_undone(transformer: Any) -> bool:
    """Having `inverse_transform` is not enough: with no inverse function it does nothing, and an imputer's may fail."""
    if hasattr(transformer, "steps"):
        return all(step in (None, "passthrough") or _can_be_undone(step) for _, step in transformer.steps)
    one_way = getattr(transformer, "func", None) and not getattr(transformer, "inverse_func", None)
    return hasattr(transformer, "inverse_transform") and not one_way and getattr(transformer, "add_indicator", True)
