"""Long tables: which columns name the sample and the variable, and which holds the value."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from somlab.errors import MOST_CHOICES, AmbiguousTable, SomlabError
from somlab.tables import vocabulary as words
from somlab.tables.cells import BLANK, NA
from somlab.tables.guess.clues import Clues, typed_once
from somlab.tables.guess.conditions import conditions
from somlab.tables.guess.groupings import Part, Records
from somlab.tables.kinds import is_sparse
from somlab.tables.options import as_list
from somlab.tables.recipe import Recipe
from somlab.tables.sheet import Sheet
from somlab.tables.widening import groups

_MOST_COLUMNS = 80
OPEN_SAMPLE = "auto"  # as the first part of --long, it leaves the samples to be worked out, or asked about


def find_records(sheet: Sheet, clues: Clues, recipe: Recipe) -> bool:
    """Whether the table is long, in which case the recipe now says how."""
    like, long, merged = clues.like, clues.options.long, typed_once(sheet.cells)

    def records() -> _Records:
        wanted = sheet.filled_down(merged)
        for name, value in conditions(sheet, clues.options.drop).values():
            wanted = wanted.without({name: [value]})
        return _Records(wanted)

    if not long and like and like.layout == "long" and {*like.sample_names, *like.long_variable} <= set(sheet.names):
        long = [like.sample_names, like.long_variable, *filter(None, [like.long_value])]
    if not long and len(sheet.names) <= _MOST_COLUMNS and not any(map(clues.is_known, sheet.names)):
        long = records().guess(clues) if len(sheet.lines) >= 6 else None
    if not long:
        return False
    parts = long.split(",") if isinstance(long, str) else as_list(long)
    if len(parts) not in (2, 3):
        raise SomlabError("--long takes SAMPLE,VARIABLE or SAMPLE,VARIABLE,VALUE: join several sample columns with +.")
    variable, *value = (sheet.select(part, "--long", "+") for part in parts[1:])
    if not all([parts[0], variable, *value]) or any(len(columns) > 1 for columns in value):
        raise SomlabError("--long needs a column for each of its parts, and only one for the value: check its commas.")
    if parts[0] == OPEN_SAMPLE and sheet.lookup(OPEN_SAMPLE) is None:
        keys = records().settled_sample(variable, value[0] if value else [])
    else:
        keys = sheet.select(parts[0], "--long", "+")
    named = ([sheet.names[column] for column in part] for part in (keys, variable, value[0] if value else [], merged))
    recipe.layout, (recipe.sample_names, recipe.long_variable, recipe.long_value, recipe.fill_down) = "long", named
    return True


class _Reading(NamedTuple):
    """For one column of variables, what may name the sample and what may hold the value, the likeliest first."""

    variable: Part
    samples: list[Part]
    values: list[Part]  # an empty one counts the records
    sure: bool


class _Records(Records):
    """Names suggest the columns; that each pair of sample and variable is listed once proves them."""

    def entries(self, column: int) -> list[str]:
        return list(dict.fromkeys(self.cells[:2000, column].strings()))

    def guess(self, clues: Clues) -> str | None:
        """What --long would say, if the table is long and leaves no doubt."""
        candidates, likely = self.variables(clues)
        readings = (self.reading(variable, likely) for variable in candidates[: 3 if likely else 1])
        if not (first := next(filter(None, readings), None)):
            return None
        # A family or a common name goes with the species. A column that crosses it, as traits do, is a rival.
        sample, free = first.samples[0], self.free(first.variable)
        crossing = [each for each in candidates[1:] if each[-1] in free]
        crossing = [each for each in crossing if self.count(*sample, *each) > self.count(*sample) or not first.sure]
        others = list(filter(None, (self.reading(variable, likely) for variable in crossing[:2])))
        if first.sure and not (likely and others):
            return self.spelt(first.samples[0], first.variable, first.values[0])
        pairs = [(reading, value) for reading in (first, *others) for value in reading.values]
        # Beside columns of abundances, the recurring names may be the lineage of species in rows.
        turned = [{"transpose": True}] * is_sparse(self.cells.values[:, ~self.text])
        room = MOST_CHOICES - len(turned) - 1  # the last is --as-is
        pairs = sorted(pairs, key=lambda pair: pair[0].values.index(pair[1]))[:room]
        # The likeliest readings are given whole. What does not fit leaves the sample to a second question.
        ranked = [(rank, each, value) for rank in range(room) for each, value in pairs if rank < len(each.samples)]
        whole = [self.spelt(each.samples[rank], each.variable, value) for rank, each, value in ranked]
        crowded = len(whole) > room or len(first.samples) > room
        rest = [f"{OPEN_SAMPLE},{self.spelt(each.variable, value)}" for each, value in pairs[: room - 1] if crowded]
        choices: list[dict[str, Any]] = [{"long": long} for long in whole[: room - len(rest)] + rest]
        question = f"The table looks long, with one record of {self.names[first.variable[-1]]!r} a row."
        raise AmbiguousTable(question, [*choices, *turned, {"as_is": True}])

    def settled_sample(self, variable: Part, value: Part) -> Part:
        samples = self.samples(variable, [column for column in self.free(variable) if column not in value])
        if not samples:
            raise SomlabError(f"No column groups the records: name one in place of {OPEN_SAMPLE} in --long.")
        if samples[1:]:
            choices = [{"long": self.spelt(sample, variable, value)} for sample in samples]
            raise AmbiguousTable("The records can be grouped into samples in several ways.", choices)
        return samples[0]

    def variables(self, clues: Clues) -> tuple[list[Part], bool]:
        """The columns that may name the variables, and whether their names or their entries say so."""

        def likeness(column: int) -> float:
            name, entries = self.names[column], self.entries(column)
            like = self.text[column] * max(words.share(f, entries) for f in (words.variable_likeness, clues.is_known))
            by_name = words.names_variables(name) or 0.4 * words.names_ranks(name) - 0.4 * words.names_samples(name)
            by_entries = max(like, 0.6) * (like >= (0.4 if len(entries) >= 20 else 0.6))
            return float(max(by_name + like, by_entries) * (~self.cells[:, column].has(BLANK | NA)).mean())

        numbered = [c for c in self.named(words.names_variables, self.columns) if self.whole[c]]
        numbered += self.named(words.names_parameters, self.columns)  # such as a wavelength, or a class of size
        naming = sorted({*np.flatnonzero(self.text).tolist(), *numbered})
        recurring = [c for c in naming if 2 <= self.count(c) <= 0.9 * self.rows]
        scores = {c: likeness(c) for c in recurring if not words.names_dates(self.names[c])}
        likely = [column for column in scores if scores[column] >= 0.6]
        if headed := self.named(words.names_variables, likely):  # then a lake called Ba is no element
            likely = [c for c in likely if c in headed or words.share(words.taxon_likeness, self.entries(c)) >= 0.3]
        ranked = likely or [column for column in scores if scores[column] >= 0]
        ranked.sort(key=lambda c: (bool(c or likely), self.count(c) * max(scores[c], 0.5) ** 0.2, c), reverse=True)
        ranked.sort(key=lambda column: not words.names_parameters(self.names[column]))  # a species then has them
        genus = self.named(lambda name: name.casefold() == "genus", naming)  # beside it stands the epithet
        epithets = [c for c in ranked if words.share(lambda entry: " " in entry, self.entries(c)) < 0.5]
        found = [[*genus, c] if c in epithets and self.count(*genus, c) > self.count(c) else [c] for c in ranked]
        return found if likely or ranked != [0] else [], bool(likely)

    def amounts(self, varying: Part, sample: Part) -> Part:
        """The columns that are named as amounts or are zero just where the first is, apart from its multiples."""
        if not (named := self.of_amounts(varying)):
            return []
        values, of_samples = self.cells.values, groups(list(map(self.levels, sample)))
        first = values[:, named[0]]
        named += [c for c in varying if c not in named and 0 in first and ((values[:, c] == 0) == (first == 0)).all()]

        def is_multiple(column: int) -> bool:
            """By one factor a sample, as a density is. The composition is then the same."""
            both = (values[:, column] > 0) & (first > 0)
            factors = pd.Series(np.log(values[both, column] / first[both])).groupby(of_samples[both])
            return column == named[0] or bool((factors.max() - factors.min() < 0.05).mean() >= 0.9)

        named = [column for column in named if column == named[0] or not words.names_transform(self.names[column])]
        multiples = list(filter(is_multiple, named))
        count_itself = min(multiples, key=lambda column: (not self.whole[column], np.nansum(values[:, column])))
        return [count_itself, *(column for column in named if column not in multiples)]

    def varying(self, free: Part, core: Part, finest: Part) -> Part:
        """The columns of numbers that describe the records, and not their samples."""
        count, amounts = self.count, self.of_amounts(free)
        numbers = {c for c in free if not self.text[c] and not words.names_coordinates(self.names[c])}
        # An amount may be mostly marks, such as T for a trace. A sample fixes its depth, so that is no value.
        numbers |= {c for c in amounts if np.isfinite(self.cells.values[:, c]).mean() > 0.1}
        found = [c for c in sorted(numbers - {*self.design(free), *finest}) if count(c, *core) > 1.15 * count(*core)]
        # Several fractions that recur together were measured at a haul within the sample.
        fractions = [column for column in found if not self.whole[column] and column not in amounts]
        of_hauls = len(fractions) > 3 and count(*fractions) < self.rows / 10
        return [column for column in found if not (of_hauls and count(column, *fractions) < self.rows / 10)]

    def reading(self, variable: Part, likely: bool) -> _Reading | None:
        count, free = self.count, self.free(variable)
        # Districts within regions are listed once each too. But a variable recurs, in one sample after another.
        recurs = likely or np.mean(np.bincount(self.levels(variable[-1])) == 1) <= 0.8
        if not recurs or not (samples := self.samples(variable, free)):
            return None
        core, finest, design = samples[0], max(samples, key=lambda sample: count(*sample)), self.design(free)
        varying = self.varying(free, core, finest)
        amounts, many, listed = self.amounts(varying, finest), count(*variable) >= 8, self.once(finest, variable)
        named = self.of_amounts([*amounts, *self.columns[variable[-1] + 1 :]])
        tallied = any(self.whole[column] and not self.text[column] for column in named)
        crowded = len(varying) > (8 if tallied else 6 if amounts else 3 if count(*variable) >= 5 else 1)
        if likely and crowded and not (many and (tallied or (listed and (amounts or len(varying) <= 5)))):
            return None  # those columns are the variables
        if not likely and not (listed and count(*variable) >= 3 and len(varying) <= (3 if many else 1)):
            return None
        once = self.once(core, variable + self.named(words.names_stages, free))
        # One row an individual, if a pair is listed again and again, or all that was recorded is a size.
        sizes = not once and len(varying) <= 1 and varying == self.named(words.names_sizes, varying)
        values = [[column] for column in amounts or varying if count(column, *finest) > count(*finest)]
        values.sort(key=lambda value: not amounts and value < variable)
        values = (values or [[]]) if amounts else [*values, []] if once or (listed and not sizes) else [[], *values]
        framed = [each for each in samples if all(c in design or c < variable[0] for c in each)]
        finer = any(
            count(*each) > count(*core) or count(*core) > self.rows / 2 for each in (framed if sizes else samples)
        )
        sample = next((each for each in (framed if core[1:] else samples) if self.once(each, variable)), None)
        if sample and not once and not sizes:  # the design leaves repeats, which other columns separate
            core, once = sample, bool(amounts) and sample in framed
            samples = [core, *(each for each in samples if each != core)]
        # Any records are listed once in samples that are small enough, and individuals may be grouped in any way.
        evident = self.rows >= 3 * count(*core) and len(core) <= 3 if once else bool(varying) and not finer
        evident = evident or not samples[1:]
        one_value = len(amounts) == 1 or not varying or (len(varying) == 1 and self.whole[varying[0]])
        traits = sum(not self.whole[c] for c in self.columns[variable[-1] :] if c not in free) > 4 and not amounts
        traits |= sum(not self.whole[c] for c in varying if c not in amounts) >= 3  # of each individual
        zeros = (self.cells.values[:, variable[-1] :] == 0).mean(axis=0)
        traits |= int(np.sum((zeros > 0.5) & (zeros < 1))) >= 8  # what was found in each, such as its prey
        plain = not crowded and not traits if likely else many and len(varying) == 1 and (once or bool(amounts))
        return _Reading(variable, samples, values, plain and evident and (sizes or ((once or tallied) and one_value)))
