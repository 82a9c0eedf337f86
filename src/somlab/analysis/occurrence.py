"""How often each pattern of a map of fields occurs, how long it lasts, and what follows it.

Successive steps are not independent, so these are counts with no tests.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from somlab.compute.compiler import Array
from somlab.data.fields.calendar import SEASONS, elapsed, is_dated, season_years, usual_step

_GAP = 1.5  # usual steps, beyond which two steps are not successive
_STEPS = {"day": (1, 1), "week": (7, 7), "month": (28, 31), "year": (360, 366)}  # in days


@dataclass(frozen=True, eq=False)
class Occurrence:
    """`units` has each step's unit or -1, in order of `time`: a coordinate of dates or numbers, or None."""

    units: Array
    n_units: int
    time: Any = None

    @cached_property
    def hits(self) -> Array:
        return np.bincount(self.units[self.units >= 0], minlength=self.n_units)

    @cached_property
    def step(self) -> float:
        """In days, if the steps are dated."""
        return 1.0 if self.time is None else usual_step(elapsed(self.time))

    @property
    def noun(self) -> str:
        """What one step is called."""
        days = self.step if is_dated(self.time) else 0
        return next((name for name, (low, high) in _STEPS.items() if low <= days <= high), "time step")

    @cached_property
    def calendar(self) -> pd.DataFrame:
        """Each step's `year` and `season`; no columns if it has no date."""
        if not is_dated(self.time):
            return pd.DataFrame(index=range(len(self.units)))
        season = pd.Categorical.from_codes(self.time.dt.month.values % 12 // 3, SEASONS)
        return pd.DataFrame({"year": season_years(self.time), "season": season})

    @cached_property
    def by_season(self) -> pd.DataFrame | None:
        """A row a season: its number of `steps`, and each unit's share of them."""
        return self._shares(self.calendar["season"]) if "season" in self.calendar else None

    @cached_property
    def by_year(self) -> pd.DataFrame | None:
        return self._shares(self.calendar["year"]) if "year" in self.calendar else None

    @cached_property
    def by_year_and_season(self) -> pd.DataFrame | None:
        """A December counts to the winter of the next year."""
        if "year" not in self.calendar:
            return None
        years = self.time.dt.year.values + (self.time.dt.month.values == 12)
        return self._shares(pd.Series(years, name="year"), self.calendar["season"])

    @cached_property
    def successive(self) -> Array:
        """For each step but the first, whether it and the one before it have units, and no gap between them."""
        known = (self.units[:-1] >= 0) & (self.units[1:] >= 0)
        return known if self.time is None else known & (np.diff(elapsed(self.time)) <= _GAP * self.step)

    @cached_property
    def transitions(self) -> pd.DataFrame:
        """The number of steps from the row's unit to the column's."""
        pairs = (self.units[:-1] * self.n_units + self.units[1:])[self.successive]
        counts, units = np.bincount(pairs, minlength=self.n_units**2), pd.RangeIndex(self.n_units)
        return pd.DataFrame(counts.reshape(self.n_units, -1), units.rename("from"), units.rename("to"))

    @cached_property
    def persistence(self) -> pd.DataFrame:
        """For each unit: the chance that the next step `stays` in it, and its unbroken `episodes`, in steps."""
        starts = np.flatnonzero(np.r_[True, ~self.successive | (np.diff(self.units) != 0)])
        lengths = pd.Series(np.diff(starts, append=len(self.units))).groupby(self.units[starts])
        table = lengths.agg(episodes="size", mean_duration="mean", longest="max")
        table = table.reindex(pd.RangeIndex(self.n_units, name="unit")).fillna({"episodes": 0, "longest": 0})
        table.insert(0, "stays", np.diag(self.transitions) / self.transitions.sum(axis=1))
        return table.astype({"episodes": int, "longest": int})

    def _shares(self, *keys: pd.Series) -> pd.DataFrame:
        placed = self.units >= 0
        counts = pd.Series(self.units)[placed].groupby([key[placed] for key in keys], observed=True).value_counts()
        counts = counts.unstack(fill_value=0).reindex(columns=range(self.n_units), fill_value=0)
        shares = counts.div(counts.sum(axis=1), axis=0)
        shares.insert(0, "steps", counts.sum(axis=1))
        return shares
