"""Where the block of species ends, and which columns beside it are metadata."""

import re
from collections.abc import Iterable
from itertools import pairwise, takewhile

import numpy as np

from somlab.tables import vocabulary as words
from somlab.tables.guess.abundances import are_abundances, are_sizes, is_mixed
from somlab.tables.guess.clues import Naming, usual_naming
from somlab.tables.guess.columns import Columns
from somlab.tables.vocabulary import taxon_likeness


def separate_species(table: Columns) -> bool:
    """Species form one block, with whatever else was recorded at its ends. False if the table has no such block."""
    metadata, names = not_species(table), table.names
    runs = table.runs(set(table.variables) - metadata.keys())
    main = max(runs, key=lambda run: sum(table.absent[c] + taxon_likeness(names[c]) for c in run), default=[])
    taxa = len(main) >= 3 and table.share(taxon_likeness, main) >= 0.4 and not are_sizes(table, main)
    measured = np.count_nonzero(table.absent[main]) < 3 or is_mixed(table, table.variables)
    if table.refused >= {*main} or (not taxa and (measured or are_abundances(table, main) is False)):
        return False
    if not taxa and (table.whole & ~(table.most > 1) & ~table.signed)[table.variables].all():
        return True  # nothing but presences, whatever they are called
    fits = usual_naming([names[column] for column in main])
    strangers = _at_edge(table, main, metadata, fits, taxa) | _at_edge(table, main[::-1], metadata, fits, taxa)
    for run in (run for run in runs if run is not main):
        strangers |= _in_run(table, run, main, fits)
    apart = [column for column, evident in strangers.items() if evident or _is_given_away(table, column, main)]
    others, doubtful = {*metadata, *apart}, [column for column in strangers if column not in apart]
    sure = [column for column in table.variables if column not in others and column not in doubtful]
    evident = len(sure) >= 40 or (sure and table.whole[sure].mean() > 0.5)  # very many, or counted
    if len(others) >= (max(10, len(sure)) if taxa else max(3, len(sure) / 2 * bool(evident))):
        if len(sure) < 5 and not taxa:
            return False
        blocks = sorted([sure, max(table.runs(others), key=len)], key=lambda block: 0 if taxa else -len(block))
        table.doubt(sure, "{} look like abundances, beside measurements.", *blocks, table.variables)
    table.set_aside(metadata | dict.fromkeys(apart, "apart from the species"))
    first, again = _listed_twice(table, sure)
    table.doubt(again, "{} repeat the species before them, perhaps in percent.", first, again, sure)
    second = _second_survey(table, sure)
    first = sure[: len(sure) - len(second)]
    table.doubt(second, "{} differ from the other species in naming and scale.", table.variables, first, second)
    rare = [column for column in doubtful if not table.dense[column]]
    table.doubt(doubtful, "{} may be measurements, and not species.", sure, table.variables, main, sure + rare)
    return True


def _in_run(table: Columns, run: list[int], main: list[int], fits: Naming) -> dict[int, bool]:
    """The columns of another run that may be no species, and whether that is evident. Many rare things are species."""
    between, names = [*range(run[0], main[0]), *range(main[-1], run[0])], table.names
    adjoining = not table.text[between].any() or table.share(taxon_likeness, run) >= 0.4
    if adjoining and len(run) >= 5 and table.absent[run].mean() >= 0.3 and (not fits or table.share(fits, run) >= 0.5):
        return {}
    evident = bool(fits or table.aside.keys() & between or len(run) <= 2) & (table.atypical | np.isnan(table.least))
    if fits and adjoining and not table.atypical[run].all():
        run = [column for column in run if not fits(names[column])]
    return {c: evident[c] for c in run if taxon_likeness(names[c]) < 1 and c not in table.summed}


def _at_edge(table: Columns, inwards: list[int], metadata: Iterable[int], fits: Naming, taxa: bool) -> dict[int, bool]:
    """The same for the main run's first columns from one end, above all where measurements stand next to them."""
    measured = any((column - inwards[0]) * (inwards[-1] - inwards[0]) < 0 for column in metadata)
    odd = table.atypical & (measured | table.coded | (table.absent == 0) & (np.median(table.absent[inwards]) > 0.5))
    odd &= not (fits and table.share(taxon_likeness, inwards) < 0.3)  # among codes, a name that fits is proof enough

    def suspect(column: int) -> bool:
        name = table.names[column]
        return bool((odd[column] and not taxon_likeness(name)) or (fits and not fits(name)))

    edge = list(takewhile(lambda column: suspect(column) and column not in table.summed, inwards))
    few = len(edge) < len(inwards) / (1 if fits or measured else 3)
    evident = taxa and measured and bool(table.dense[edge].all())
    return dict.fromkeys(edge, evident) if few and (table.atypical[edge].any() or (measured and taxa)) else {}


def _is_given_away(table: Columns, column: int, main: list[int]) -> bool:
    """Seldom zero, and named with a unit, or numbering equal groups, or before the species' alphabetical order."""
    name, inner = table.names[column], [table.names[each].casefold() for each in main[1:-1]]
    in_order = len(inner) >= 15 and np.mean([before <= after for before, after in pairwise(inner)]) >= 0.9
    misplaced = in_order and column < np.median(main) and name.casefold() > inner[len(inner) // 10]
    levels, sizes = np.unique(table.values[:, column], return_counts=True)
    numbering = np.array_equal(levels, np.arange(len(levels)) + 1) and sizes.min() >= max(3, 0.7 * sizes.max())
    weighed = words.names_quantity(name) and table.share(words.names_quantity, main) < 0.3
    return bool(table.dense[column] and not taxon_likeness(name) and (misplaced or numbering or weighed))


def not_species(table: Columns) -> dict[int, str]:
    """The columns that cannot be species, if the others are."""
    columns, found = table.variables, {}
    fits = usual_naming([table.names[c] for c in columns]) if table.share(taxon_likeness, columns) < 0.3 else None
    analytes, rare = table.share(words.names_analytes, columns) >= 0.5, [c for c in columns if table.absent[c] >= 0.5]
    amid_rare, few_summaries = set(rare[5:-5]), table.share(words.names_summary, columns) < 0.3
    for column, name in ((column, table.names[column]) for column in columns):
        # 'Temp' may be short for a species, and a 'Bare-faced ibis' is one. Those are mostly absent.
        unlikely = analytes or table.absent[column] < 0.5 or (len(name) > 4 and column not in amid_rare)
        unlikely = unlikely and not (fits and fits(name) and table.absent[column] >= 0.1)  # a code like the others
        if table.absent[column] == 0 and table.least[column] == table.most[column] > 5 and len(table.values) >= 10:
            found[column] = "the same in every sample"
        elif table.signed[column]:
            found[column] = "negative values among abundances"
        elif unlikely and not taxon_likeness(name) and words.names_measurement(name):
            found[column] = "not a species, by its name"
        elif words.names_summary(name) and (table.absent[column] < 0.5 or (few_summaries and unlikely)):
            found[column] = "a summary, by its name"
    species = [column for column in columns if column not in found and table.absent[column] > 0]
    if len(species) < 4 or len(table.values) < 4 or table.whole[species].mean() < 0.9:
        return found
    fractional = np.count_nonzero(~table.whole[species])
    for column in (c for c in columns if c not in found and taxon_likeness(table.names[c]) < 1):
        present = table.values[table.values[:, column] > 0, column]
        alone = fractional <= 1 + len(species) / 50 and np.count_nonzero(present % 1) >= max(10, len(present) / 5)
        if (alone or table.absent[column] < 0.1) and not table.whole[column]:
            found[column] = "fractions among counts"
    return found


def _listed_twice(table: Columns, columns: list[int]) -> tuple[list[int], list[int]]:
    """The species, and the same again: with the same absences, or most of them by the same names."""
    first, again = columns[: len(columns) // 2], columns[len(columns) // 2 :]
    found = table.values > 0
    if len(first) == len(again) >= 5 and np.array_equal(found[:, first], found[:, again]) and not found[:, first].all():
        return first, again
    places = {table.names[column]: column for column in columns}
    pairs = {places[name]: twin for name in places if (twin := places.get(f"{name} (2)"))}
    return ([*pairs], [*pairs.values()]) if len(pairs) >= max(5, 0.4 * len(columns)) else ([], [])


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
