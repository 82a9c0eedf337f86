"""Columns at either end of the species, which is where other data gets pasted."""

import re
from collections import Counter
from collections.abc import Callable, Collection
from itertools import groupby, pairwise, takewhile

import numpy as np

from somlab.tables.kinds import with_blanks_as_zero
from somlab.tables.sheet import Column
from somlab.tables.strangers import MEASURED


def pasted_beside(columns: list[Column], strangers: dict[Column, str]) -> list[Column]:
    """Nearly always present columns that form one block, at an end of the table, with a measurement among species."""
    dense = (with_blanks_as_zero(columns) != 0).mean(axis=0) > 0.75
    in_block = {column for column, is_dense in zip(columns, dense, strict=True) if is_dense or column in strangers}
    if len(in_block) > 0.75 * len(columns):
        return []
    for from_an_end in (columns, columns[::-1]):
        # The block reaches to the innermost measurement, over the odd column with zeros, and on while it is unbroken.
        share = np.cumsum([column in in_block for column in from_an_end]) / np.arange(1, len(columns) + 1)
        reach = [n for n, column in enumerate(from_an_end) if strangers.get(column) in MEASURED and share[n] >= 0.8]
        if not reach:
            continue
        block = {*from_an_end[: reach[-1]], *takewhile(in_block.__contains__, from_an_end[reach[-1] :])}
        others = [column for column in columns if column in block and column not in strangers]
        if len(others) >= 2:
            return others
    return []


def cut_off(columns: list[Column], species: list[Column], labels: Collection[Column]) -> list[Column]:
    """A few columns that labels separate from the one long run of species, and that are named in another manner."""
    is_species = set(species).__contains__
    in_order = [column for column in columns if is_species(column) or column in labels]
    longest = max((list(run) for found, run in groupby(in_order, is_species) if found), key=len)
    if len(longest) < max(5, 0.75 * len(species)):
        return []
    inside, fits = set(longest), _usual_naming(longest)
    return [column for column in species if column not in inside and not (fits and fits(column.name))]


def named_unlike_the_rest(species: list[Column]) -> list[Column]:
    fits = _usual_naming(species[1:-1])
    return _at_the_ends(species, lambda column: not fits(column.name)) if fits else []


def never_absent(species: list[Column]) -> list[Column]:
    """Unless the name, in its manner and its place in the alphabet, is that of a species."""
    if len(species[0].values) < 5:
        return []
    names = [column.name.casefold() for column in species]
    ascending = [first <= second for first, second in pairwise(names)]
    fits = _usual_naming(species) if np.mean(ascending) >= 0.9 else None
    out_of_order = {species[position + step] for position, up in enumerate(ascending) if not up for step in (0, 1)}

    def is_odd(column: Column) -> bool:
        return not (column.values == 0).any() and not (fits and fits(column.name) and column not in out_of_order)

    return _at_the_ends(species, is_odd)


def _at_the_ends(columns: list[Column], is_odd: Callable[[Column], bool]) -> list[Column]:
    first = list(takewhile(is_odd, columns))
    return [] if len(first) == len(columns) else first + list(takewhile(is_odd, columns[::-1]))[::-1]


def _usual_naming(species: list[Column]) -> Callable[[str], bool] | None:
    """A test of whether a name is like these, if they are nearly all binomials, numbered, or codes of one length."""
    manners = Counter(_manner(column.name) for column in species)
    [(usual, count)] = manners.most_common(1) or [("", 0)]
    if count < max(5, 0.75 * len(species)):
        return None
    return lambda name: (manner := _manner(name)) == usual or manners[manner] >= 2


def _manner(name: str) -> str:
    if re.fullmatch(r"[^\W\d_]+[ ._]+[^\W\d_].*", name):
        return "words"
    if re.search("[0-9]", name):
        return "numbered " + re.sub("[0-9].*", "", name).casefold()
    return f"{len(name)} letters"
