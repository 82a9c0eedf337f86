"""The ways in which the records of a long table can be grouped into samples."""

import re
from collections.abc import Callable, Iterable
from functools import cache

import numpy as np

from somlab.tables import vocabulary as words
from somlab.tables.cells import COVER, EMPTY, TEXT, TICK, is_whole
from somlab.tables.guess.clues import text_columns
from somlab.tables.sheet import Sheet
from somlab.tables.widening import groups

Part = list[int]  # the columns of one part of --long
_ROWS = 20_000
_DATE = "[0-9]{4}-[0-9]{2}-[0-9]{2}|[0-9]{1,2}[./-][0-9]{1,2}[./-][0-9]{2}"


class Records:
    """A table's first rows. `count(*columns)` is the number of distinct combinations of those columns."""

    def __init__(self, sheet: Sheet) -> None:
        self.sheet, self.names, self.cells = sheet, sheet.names, (cells := sheet.cells[:_ROWS])
        self.rows, self.text, self.levels = len(cells), text_columns(cells), cache(lambda c: cells[:, c].levels())
        self.whole, self.columns = [is_whole(column) for column in cells.values.T], range(len(sheet.names))
        coded = (cells.has(COVER).mean(axis=0) > 0.1) & ~cells.has(TEXT | TICK).any(axis=0)
        self.amounts_at = set(self.named(words.names_amounts, self.columns) or np.flatnonzero(coded).tolist())
        self.count = cache(lambda *columns: int(groups(list(map(self.levels, columns))).max()) + 1)

    def named(self, test: Callable[[str], bool], columns: Iterable[int]) -> Part:
        return [column for column in columns if test(self.names[column])]

    def of_amounts(self, columns: Iterable[int]) -> Part:
        """Those that are named as amounts, or if there are none, those that hold cover codes."""
        return [column for column in columns if column in self.amounts_at]

    def spelt(self, *parts: Part) -> str:
        return ",".join("+".join(map(self.sheet.refer, sorted(part))) for part in parts if part)

    def sites(self, columns: Iterable[int]) -> Part:
        """Among the first columns, 'plots' names the plot. Further on, 'traps' is a count."""
        names = {c: self.names[c].removesuffix("s") if c < 3 else self.names[c] for c in columns}
        return [column for column in names if words.names_samples(names[column])]

    def once(self, sample: Part, variable: Part) -> bool:
        return self.count(*sample, *variable) >= 0.97 * self.rows

    def free(self, variable: Part) -> Part:
        """A species fixes its family and its code, which so have no part to play. Most may keep to one site, though."""
        count, kinds = self.count, self.count(*variable)
        rest = [c for c in self.columns if c not in variable and count(c) > 1 and not words.names_edits(self.names[c])]
        sites = [column for column in self.sites(rest) if count(column) < kinds / 2]
        least: dict[int, float] = dict.fromkeys(sites, kinds)
        least |= dict.fromkeys(self.of_amounts(rest), 0)
        least |= {c: 1.15 * count(c) for c in rest if self.text[c] and kinds < count(c) < 1.5 * kinds}  # with slips
        return [column for column in rest if count(column, *variable) > least.get(column, 1.15 * kinds)]

    def design(self, free: Part) -> Part:
        """The columns that are named for a place, a time or a group."""
        sites = sorted(self.sites(free), key=self.count, reverse=True)
        return list(dict.fromkeys(sites + self.named(words.names_dates, free) + self.named(words.names_groups, free)))

    def key(self, columns: Part, variable: Part) -> Part:
        """Those that separate records of the same variable, without any that the others make needless."""
        count, keys = self.count, columns[:1]
        for column in columns[1:]:
            least = count(*keys, *variable) * (1 if words.names_samples(self.names[column]) else 1.02)  # for slips
            keys += [column] * (count(*keys, *variable, column) > least)
        for column in keys[::-1]:
            fewer = [each for each in keys if each != column]
            keys = fewer if fewer and count(*fewer) == count(*keys) else keys
        return keys

    def samples(self, variable: Part, free: Part) -> list[Part]:
        """The distinct groupings, the likeliest first. In each, the usual sample holds several variables."""
        count, design, sites = self.count, self.design(free), self.sites(free)
        of_records = self.of_amounts(free) + self.named(words.names_stages, free)
        other = [column for column in free if column not in design + of_records]
        # A number before the variable may be a replicate's. After it, that is so only if the value is elsewhere.
        amounts = self.of_amounts(set(self.columns) - {*variable})
        last = len(self.names) if amounts else max((c for c in other if not self.text[c]), default=0)
        other = [c for c in other if self.text[c] or c < max(variable[0], last * (self.whole[c] and count(c) <= 12))]
        other.sort(key=lambda c: (c > variable[0], not self.text[c], -count(c)))
        records = ~self.cells[:, variable[-1]].has(EMPTY)  # formulas may run on below them
        filled = [c for c in design + other if self.cells[:, c].has(EMPTY)[records].mean() < 0.05]
        if not (usable := [c for c in filled if count(c) <= 0.7 * self.rows]):
            return []

        def key(columns: Iterable[int]) -> Part:
            return self.key(list(columns), variable)

        # What stands before the variable describes the sample, and what follows it more often the record.
        framing, unnamed = [c for c in usable if c in design or c < variable[0]], [c for c in usable if c in other]
        core = key([c for c in usable if c in design] + unnamed[: not sites] or usable[:1])
        framed, finest = key(sorted(framing)), key(usable)
        # A few samples may share a name. Then something else tells them apart, and each pair is listed just once.
        exact = ([*core[:size], c] for size in range(len(core) + 1) for c in framing if c not in core[:size])
        exact = (each for each in exact if count(*each) <= 1.1 * count(*core) and count(*each, *variable) == self.rows)
        if count(*core, *variable) < self.rows:
            core = min(exact, key=lambda each: count(*each), default=core)
        times = self.named(words.names_dates, usable)
        times += [c for c in usable if re.match(_DATE, self.cells[self.rows // 2, c].strings()[0])]
        places = [key(c for c in each if c not in times) for each in (core, framed or finest)]
        coarser = [[c for c in each if c != dropped] for each in (finest, sorted(framed)) for dropped in each[:0:-1]]
        singly = [[c] for c in usable if (c in design or self.text[c]) and c not in times]
        singly[1:1] = [[c] for c in free if (c in sites or not c) and 0.7 < count(c) / self.rows <= 0.9]
        found: list[Part] = []
        for sample in filter(None, [core, framed, *places, finest, *coarser[:1], *singly[:3], *coarser[1:]]):
            several = count(*sample, *variable) > 1.1 * count(*sample)
            if several and not any(count(*sample) == count(*each) == count(*sample, *each) for each in found):
                found.append(sample)
        return found
