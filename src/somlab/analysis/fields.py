"""A map of gridded fields as numbers: how well it fits, how well it is ordered, and when each pattern occurs."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, cast

import numpy as np
import pandas as pd
from scipy.spatial.distance import squareform
from scipy.stats import spearmanr

from somlab.analysis.occurrence import Occurrence
from somlab.compute.compiler import Array
from somlab.core.measures import quantization_error, topographic_error
from somlab.core.rows import Match, Rows
from somlab.data import Dataset
from somlab.data.fields.axes import is_field, time_of
from somlab.errors import SomlabError, quiet
from somlab.estimators.fields import layout_of
from somlab.estimators.held_out import FOLDS, cross_validate
from somlab.estimators.placing import placement_table
from somlab.estimators.som import SOM


@dataclass(frozen=True, eq=False)
class FieldAnalysis:
    som: SOM
    match: Match
    held_out: Match | None  # on maps that were trained without the step's fifth of the record
    squares: float  # the sum of the steps' squared distances from their mean; NaN unless the metric is Euclidean
    occurrence: Occurrence
    index: pd.Index
    has_gaps: bool

    @cached_property
    def samples(self) -> pd.DataFrame:
        table = placement_table(self.som, self.match, self.index, {})
        if self.held_out:
            table["held_out_distance"] = self.held_out.distance
        return table.assign(**{name: column.array for name, column in self.occurrence.calendar.items()})

    @cached_property
    def units(self) -> pd.DataFrame:
        hits, persistence = self.occurrence.hits, self.occurrence.persistence
        row, col = np.divmod(persistence.index, self.som.shape_[1])
        distances = pd.Series(self.match.distance).groupby(self.match.unit).mean()
        columns = {"row": row, "col": col, "hits": hits, "frequency": hits / hits.sum(), "mean_distance": distances}
        return pd.DataFrame(columns, persistence.index).join(persistence)

    @cached_property
    def quality(self) -> pd.DataFrame:
        """The two errors and the share of the variance explained, of the `training` steps and of those `held out`."""
        matches = {"training": self.match} | ({"held out": self.held_out} if self.held_out else {})
        records = [
            {
                "quantization_error": quantization_error(each),
                "topographic_error": topographic_error(self.som.grid_, each),
                "explained": 1 - np.nansum(each.distance**2) / self.squares,
            }
            for each in matches.values()
        ]
        return pd.DataFrame(records, pd.Index(matches, name="steps"))

    @cached_property
    def order(self) -> float:
        return order_of(self.som)

    @property
    def anomalies(self) -> dict[str, Any] | None:
        return layout_of(self.som).cycle


def analyze_field(som: SOM, data: Dataset, time: Any, progress: Callable[[str, int, int], object]) -> FieldAnalysis:
    """`som` was trained on `data`, whose rows are in order of `time`."""
    with quiet():  # the fit has said it all
        rows = som._scaled_rows(data)
    match = rows.match(som.codebook_, distance=True, second=True)
    held_out = None if data.lazy else _held_out(som, data, match, progress)
    counts = Occurrence(match.unit.astype(np.intp), len(som.codebook_), time)
    cells = rows.column_summary()
    has_gaps = bool(cells.mass.min() < np.count_nonzero(match.unit >= 0))
    return FieldAnalysis(som, match, held_out, _total_squares(som, rows, cells.mean), counts, data.index, has_gaps)


def occurrence(som: SOM, field: Any) -> Occurrence:
    """How often each of a map's patterns occurs in a field, how long it lasts, and what follows it."""
    layout_of(som)
    if not is_field(field):
        raise SomlabError(f"occurrence takes an xarray field, not a {type(field).__name__}.")
    units = cast(Any, som.predict(field)).compute()
    if units.size > 1 and (time := time_of(units)) is not None:
        if pd.Index(time.values).nunique() < time.size:
            raise SomlabError(f"Each step needs its own {time.name!r}: give one run, with each step once.")
        units = units.sortby(time)
    return Occurrence(units.values.astype(np.intp), len(som.codebook_), time_of(units))


def order_of(som: SOM) -> float:
    """Spearman's correlation between the units' distances on the map and those between their patterns."""
    first, second = np.triu_indices(len(som.codebook_), 1)
    apart = som.grid_.distance(first, second).round(9)
    differences = squareform(som.metric_.pairwise(som.codebook_, som.codebook_), checks=False)
    return float(spearmanr(apart, differences)[0]) if len(set(apart)) > 1 and np.ptp(differences) else np.nan


def _total_squares(som: SOM, rows: Rows, mean: Array) -> float:
    if not som.metric_.euclidean:
        return np.nan
    from_mean = rows.match(mean[None], distance=True).distance
    return float(np.nansum(from_mean**2)) or np.nan


def _held_out(som: SOM, data: Dataset, own: Match, progress: Callable[[str, int, int], object]) -> Match | None:
    placed = np.flatnonzero(own.unit >= 0)
    if len(placed) < 2 * FOLDS:
        return None
    scaled, twin = Dataset(som._scale(data).values), som._in_scaled_space().set_params(device="cpu")
    scaled.in_time = True
    match, used = cross_validate(twin, scaled, placed, own, lambda done: progress("Cross-validating", done, FOLDS))
    return match if len(used) == FOLDS else None  # a fit fails if a cell has values in one stretch alone
