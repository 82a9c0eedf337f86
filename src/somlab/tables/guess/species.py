"""Where the block of species ends, and which columns beside it are metadata."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from itertools import takewhile

import numpy as np

from somlab.tables import vocabulary as words
from somlab.tables.guess.abundances import are_abundances, are_sizes, is_mixed
from somlab.tables.guess.clues import usual_naming
from somlab.tables.guess.columns import Columns
from somlab.tables.vocabulary import taxon_likeness


def separate_species(table: Columns) -> bool:
    """Species form one block, with whatever else was recorded at its ends. False if the table has no such block."""
    metadata, names = not_species(table), table.names
    runs = table.runs(set(table.variables) - metadata.keys())
    main = max(runs, key=lambda run: sum(table.absent[c] + taxon_likeness(names[c]) for c in run), default=[])
    taxa = len(main) >= 3 and table.share(taxon_likeness, main) >= 0.5 and not are_sizes(table, main)
    measured = np.count_nonzero(table.absent[main]) < 3 or is_mixed(table, table.variables)
    if not taxa and (measured or are_abundances(table, main) is False):
        return False
    if not taxa and (table.whole & ~(table.most > 1) & ~table.signed)[table.variables].all():
        return True  # nothing but presences, whatever they are called
    block = _Block(table, main, set(metadata), taxa, usual_naming([names[column] for column in main]))
    for run in (run for run in runs if run is not main):
        block.judge_run(run)
    block.judge_edge(main)
    block.judge_edge(main[::-1])
    others, doubtful = {*metadata, *block.apart}, block.doubtful
    sure = [column for column in table.variables if column not in others and column not in doubtful]
    evident = len(sure) >= 40 or (sure and table.whole[sure].mean() > 0.5)  # very many, or counted
    if not taxa and len(others) >= max(3, len(sure) / 2 * bool(evident)):
        if len(sure) < 5:
            return False
        blocks = sorted([sure, max(table.runs(others), key=len)], key=len, reverse=True)
        table.doubt(sure, "{} look like abundances, beside measurements.", *blocks, table.variables)
    table.set_aside(metadata | dict.fromkeys(block.apart, "apart from the species"))
    first, again = sure[: len(sure) // 2], sure[len(sure) // 2 :]
    if len(first) == len(again) >= 5 and np.array_equal(table.values[:, first] > 0, table.values[:, again] > 0):
        table.doubt(again, "{} repeat the species before them, perhaps in percent.", first, again, sure)
    second = _second_survey(table, sure)
    first = sure[: len(sure) - len(second)]
    table.doubt(second, "{} differ from the other species in naming and scale.", table.variables, first, second)
    rare = [column for column in doubtful if not table.dense[column]]
    table.doubt(doubtful, "{} may be measurements, and not species.", sure, table.variables, sure + rare)
    return True


@dataclass
class _Block:
    """The longest run of species, and the verdicts on the columns around it."""

    table: Columns
    main: list[int]
    metadata: set[int]
    taxa: bool  # whether most are named as taxa
    fits: Callable[[str], bool] | None  # whether a name is like theirs, if they are named in one way
    apart: list[int] = field(default_factory=list)
    doubtful: list[int] = field(default_factory=list)

    def judge_run(self, run: list[int]) -> None:
        """Beyond a label or a total, a long run of rare things is more species."""
        table, names, fits = self.table, self.table.names, self.fits
        if len(run) >= 5 and table.absent[run].mean() >= 0.3 and (not fits or table.share(fits, run) >= 0.5):
            return
        between = {*range(run[0], self.main[0]), *range(self.main[-1], run[0])}
        clear = fits or between & table.aside.keys() or len(run) <= 2
        for column in (column for column in run if taxon_likeness(names[column]) < 1 and column not in table.summed):
            if not (fits and fits(names[column])) or table.atypical[run].all():
                (self.apart if table.atypical[column] and clear else self.doubtful).append(column)

    def judge_edge(self, inwards: list[int]) -> None:
        """The block's first columns from this end may be measurements, above all where others stand next to them."""
        table, names, fits = self.table, self.table.names, self.fits
        measured = any((column - inwards[0]) * (inwards[-1] - inwards[0]) < 0 for column in self.metadata)
        coded_names = fits and table.share(taxon_likeness, inwards) < 0.3  # then a name that fits is proof enough

        def suspect(column: int) -> bool:
            by_values = table.atypical[column] and (measured or table.coded[column]) and not coded_names
            by_name = fits and not fits(names[column])
            return bool(by_name or (by_values and not taxon_likeness(names[column]))) and column not in table.summed

        edge = list(takewhile(suspect, inwards))
        if table.atypical[edge].any() and len(edge) < (len(inwards) if fits or measured else min(4, len(inwards) / 3)):
            (self.apart if self.taxa and measured and table.dense[edge].all() else self.doubtful).extend(edge)


def not_species(table: Columns) -> dict[int, str]:
    """The columns that cannot be species, if the others are."""
    columns, found = table.variables, {}
    fits = usual_naming([table.names[c] for c in columns]) if table.share(taxon_likeness, columns) < 0.3 else None
    analytes, rare = table.share(words.names_analytes, columns) >= 0.5, [c for c in columns if table.absent[c] >= 0.5]
    amid_rare, summaries = set(rare[5:-5]), set[int]()
    for column, name in ((column, table.names[column]) for column in columns):
        # 'Temp' may be short for a species, and a 'Bare-faced ibis' is one. Those are mostly absent.
        unlikely = analytes or table.absent[column] < 0.5 or (len(name) > 4 and column not in amid_rare)
        unlikely = unlikely and not (fits and fits(name) and table.absent[column] >= 0.1)  # a code like the others
        if table.signed[column]:
            found[column] = "negative values among abundances"
        elif unlikely and not taxon_likeness(name) and words.names_measurement(name):
            found[column] = "not a species, by its name"
        elif words.names_summary(name) and (table.absent[column] < 0.5 or column - 1 in summaries):
            summaries.add(column)  # after one, even that of a rare group is evident
            found[column] = "a summary, by its name"
    species = [column for column in columns if column not in found and table.absent[column] > 0]
    if len(species) < 4 or len(table.values) < 4:
        return found
    counts, most = table.whole[species].mean() >= 0.9, np.nanmax(table.most[species], initial=100)
    fractional = np.count_nonzero(~table.whole[species])
    for column in (c for c in columns if c not in found and taxon_likeness(table.names[c]) < 1):
        present = table.values[table.values[:, column] > 0, column]
        alone = fractional <= 1 + len(species) / 50 and np.count_nonzero(present % 1) >= max(10, len(present) / 5)
        if (alone or table.absent[column] < 0.1) and counts and not table.whole[column]:
            found[column] = "fractions among counts"
        elif table.dense[column] and table.least[column] > max(most, 0.7 * table.most[column]):
            found[column] = "nearly constant, and far above every abundance"
    return found


def _second_survey(table: Columns, columns: list[int]) -> list[int]:
    """Two surveys side by side, such as plants and insects, change in their naming and their scale at once."""
    if len(columns) < 20:
        return []
    naming = [(table.names[c].isupper(), bool(re.search("[ ._]", table.names[c]))) for c in columns]
    before = np.cumsum(np.c_[naming, table.whole[columns], table.most[columns] <= 1], axis=0)
    sizes = np.arange(8, len(columns) - 7)[:, None]
    shifts = np.abs(before[7:-8] / sizes - (before[-1] - before[7:-8]) / (len(columns) - sizes))
    in_naming, in_scale = shifts[:, :2].max(axis=1), shifts[:, 2:].max(axis=1)
    best = int((in_naming + in_scale).argmax())
    return columns[8 + best :] if in_naming[best] >= 0.6 and in_scale[best] >= 0.4 else []
