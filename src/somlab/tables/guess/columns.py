"""The statistics of a table's columns, and which of them are still candidates to be variables."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import groupby
from typing import Any

import numpy as np

from somlab.errors import AmbiguousTable, listed
from somlab.tables import vocabulary as words
from somlab.tables.cells import EMPTY, NA
from somlab.tables.guess.clues import Clues, blanks_as_zero, text_columns
from somlab.tables.guess.totals import total_columns
from somlab.tables.recipe import Recipe, Role
from somlab.tables.sheet import Sheet


@dataclass
class Columns:
    """Each column's statistics, and those set aside so far, with their roles and the reasons."""

    sheet: Sheet
    clues: Clues
    recipe: Recipe
    aside: dict[int, tuple[Role, str]]
    known: set[int]  # the variables of an earlier table, which are never set aside
    kept: set[int]  # those and what the user keeps; no question is about these, or the refused
    refused: set[int]

    def __post_init__(self) -> None:
        sheet = self.sheet
        self.cells, self.names, self.values = sheet.sample, sheet.names, (values := blanks_as_zero(sheet.sample))
        self.text = text_columns(self.cells)
        self.labels = [self.cells[:, column].levels() for column in np.flatnonzero(self.text)[:40]]
        self.absent = (values == 0).sum(axis=0) / np.maximum(np.isfinite(values).sum(axis=0), 1)
        self.absent[self.cells.all(NA, axis=0)] = 1
        self.dense, self.whole = self.absent < 0.3, np.asarray(~(np.floor(values) < values).any(axis=0))
        self.least, self.most = np.fmin.reduce(np.where(values == 0, np.nan, values)), np.fmax.reduce(values)
        # One negative count is a slip, and -999 a mark: neither makes a column of another kind.
        self.signed = ((values < 0) & (values != self.least)).any(axis=0) | ((values < 0).mean(axis=0) > 0.3)
        # Abundances vary as a Poisson count does, or more and with a long tail. Codes, flags and gradients do not.
        filled = np.nan_to_num(values)
        mean, dispersion = filled.mean(axis=0), filled.var(axis=0) / filled.mean(axis=0)
        even = (self.absent == 0) & (mean < 1.15 * np.median(filled, axis=0)) & (np.abs(np.log2(dispersion)) > 1)
        self.binary = (self.most == 1) & self.whole & (filled.sum(axis=0) >= 8)
        flags = self.binary & (mean > 0.3) & (np.mean(self.most > 2) > 0.5)
        self.coded, self.atypical = even | flags, self.dense | flags
        self.summed: set[int] = set()  # by a column of totals, which proves them to be of one kind
        self.numbers = self.variables  # before any is set aside as being of another kind

    @property
    def variables(self) -> list[int]:
        return [column for column in range(len(self.names)) if column not in self.aside]

    def set_aside(self, reasons: dict[int, str], role: Role = "label") -> None:
        self.aside |= {column: (role, reason) for column, reason in reasons.items() if column not in self.known}

    def share(self, test: Callable[[str], float], columns: Iterable[int]) -> float:
        return words.share(test, [self.names[column] for column in columns])

    def runs(self, columns: Iterable[int]) -> list[list[int]]:
        """These columns, in the runs that others separate."""
        return [list(run) for found, run in groupby(range(len(self.names)), set(columns).__contains__) if found]

    def block(self) -> list[int]:
        """The variables that are most alike: the largest stretch of them, most of which are named in one way."""
        columns, families = self.variables, defaultdict(list)
        for place, column in enumerate(columns):
            for family in words.families(self.names[column]):
                families[family].append(place)
        stretches = (_closest(places) for places in families.values() if len(places) >= 3)
        close = [places for places in stretches if len(places) >= max(3, 0.7 * (places[-1] - places[0] + 1))]
        return columns[largest[0] : largest[-1] + 1] if (largest := max(close, key=len, default=[])) else []

    def doubt(self, columns: Iterable[int], question: str, *readings: Iterable[int]) -> None:
        """Ask if these columns are variables, with the likeliest sets of them, unless the user has settled that."""
        spans, variables = self.sheet.spans, {*self.variables, *self.kept} - self.refused
        unsure = [c for c in sorted({*columns} - self.kept - self.refused) if not np.isnan(self.least[c])]
        if not unsure or self.clues.known:
            return
        longest = max(self.runs(self.variables), key=len)
        empty = {*np.flatnonzero(self.cells.all(EMPTY, axis=0))} - {*longest}
        # The last choices are a block alone, and everything, since the doubt may have come of a wrong decision.
        everything = [c for c in self.numbers if c not in self.aside or self.aside[c][0] != "unused"]
        offered = (*readings, self.block() or longest, longest, everything)
        sets = [{*each, *self.kept} - self.refused - empty for each in offered]
        if all(each - self.kept in (set(), variables - self.kept - empty) for each in sets[: len(readings)]):
            return
        choices: list[dict[str, Any]] = [{"columns": ",".join(spans(each))} for each in sets]
        if self.recipe.layout == "transposed":  # where --columns would choose samples
            choices = [{"keep": spans(each), "label": spans(variables - each)} for each in sets]
        raise AmbiguousTable(question.format(listed(self.names[column] for column in unsure)), choices)

    def set_aside_totals(self) -> None:
        among = self.variables
        named = [words.names_summary(self.names[column]) for column in among]
        # Amid measurements, a sum with a name of its own is a variable, as a soil's exchange capacity is.
        measured = not self.whole[among].all()
        amid = among[3:-3] * bool(measured and self.dense[among].all())
        for line, (kind, summed) in total_columns(self.values[:, among], named.__getitem__).items():
            if named[line] or not (among[line] in amid or (self.recipe.layout == "long" and measured)):
                self.set_aside({among[line]: f"the {kind} of other columns"}, "unused")
                self.summed |= {among[each] for each in summed if kind == "total"}
        summaries = [c for c in self.variables if words.names_summary(self.names[c])]
        last = [c for c in self.variables[-8:] if c not in amid or c in summaries]
        suspects = {*summaries[:20], *last}  # only a few, as each costs a regression
        self.set_aside({column: why for column in sorted(suspects) if (why := self._derivation(column))}, "unused")
        # Between an object's area and its least brightness, 'Mean' is one more thing that was measured.
        among = [c for c in summaries if self.names[c].lower() != "mean" or c not in self.variables[1:-3]]
        totals = [c for c in among if words.names_total(self.names[c]) or self.least[c] == self.most[c] == 100]
        if len(self.variables) > 3:
            self.set_aside({c: "a summary, by its name" for c in totals if c not in self.aside})

    def _derivation(self, column: int) -> str:
        """Whether it is exactly a sum of columns from anywhere, as a guild's is, or a weighted one, as an index is."""
        values, own = np.nan_to_num(self.values[:300, self.variables]), np.nan_to_num(self.values[:300, column])
        smaller = (values <= own[:, None]).all(axis=0) & (values != own[:, None]).any(axis=0)
        for parts in (values[:, smaller], values[:, np.less(self.variables, column)]):
            if not 2 <= parts.shape[1] < len(np.unique(own)) - 5 or max(np.abs(parts).max(), own.max()) > 1e100:
                continue
            weights = np.linalg.lstsq(parts, own, rcond=None)[0]
            if (chosen := weights > 0.5).sum() > 2 and np.allclose(parts[:, chosen].sum(axis=1), own, 1e-9, 0):
                return "the total of other columns"
            chosen = weights * parts.std(axis=0) > 1e-4 * own.std()
            if chosen.sum() > 3 and np.allclose(parts[:, chosen] @ weights[chosen], own, 0, 1e-4 * own.std()):
                return "a weighted sum of other columns"
        return ""


def _closest(places: list[int]) -> list[int]:
    """The best stretch of these rising places, where each counts 2 and each gap -1: a far stray does not join it."""
    gain = 3 * np.arange(len(places)) - np.array(places)
    last = len(places) - 1 - int(np.argmax((gain - np.minimum.accumulate(gain))[::-1]))
    return places[int(np.argmin(gain[: last + 1])) : last + 1]
