"""From the records of a long table to one row a sample."""

from collections import Counter
from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd

from somlab.errors import SomlabError, counted, listed, warn
from somlab.tables import cells as kind
from somlab.tables.cells import Cells
from somlab.tables.decoding import decoded
from somlab.tables.recipe import Recipe
from somlab.tables.sheet import Sheet, kept_apart
from somlab.tables.vocabulary import loosely, plainly

MOST_LONG_CELLS = 200_000_000


def widened(sheet: Sheet, recipe: Recipe, known: Collection[str]) -> Sheet:
    """From records to one row a sample and one column a variable, both in order of first appearance.

    `known` are the names that an earlier reading gave its columns. No two of them are taken for one.
    """
    keys, naming, value = map(sheet.find_all, (recipe.sample_names, recipe.long_variable, recipe.long_value))
    if not keys or not naming or value[1:]:
        raise SomlabError("A long table needs sample_names, long_variable and at most one long_value: fix the recipe.")
    for row in np.flatnonzero(sheet.cells[:, keys].all(kind.EMPTY, axis=1))[:1]:
        raise SomlabError(f"{sheet.names[keys[0]]!r} is empty in row {sheet.lines[row]}: name that row's sample.")
    sample = groups([sheet.cells[:, key].levels() for key in keys])
    firsts = np.unique(sample, return_index=True)[1]
    named = ~sheet.cells[:, naming].has(kind.BLANK).all(axis=1)
    if not named.all():
        warn(f"Counted nothing for {counted((~named).sum(), 'row')} with no {sheet.names[naming[0]]!r}.")
    variable, spellings = pd.factorize(sheet.cells[named][:, naming].names().to_pandas())
    spellings = spellings.str.replace(r"\s*[\t\n]\s*", " ", regex=True)  # as in a header
    merged, names = pd.factorize(_usual_spellings(spellings, variable, sample[named], known))
    if (respelt := spellings != names[merged]).any():
        warn(f"Counted with their first spelling, although typed otherwise: {listed(spellings[respelt])}.")
    if (alike := names.map(loosely).duplicated(keep=False)).any():
        warn(f"Kept apart short names that differ only in their capitals: {listed(names[alike])}.")
    shape = len(firsts), len(names)
    if shape[0] * shape[1] > MOST_LONG_CELLS:
        raise SomlabError(f"--long would make {shape[0]:,} samples x {shape[1]:,} variables: check its columns.")
    amounts = decoded(sheet, value, recipe)[named, 0] if value else np.ones(named.sum())
    written = ~sheet.cells[named][:, value].has(kind.BLANK).any(axis=1)
    pairs = (sample[named] * shape[1] + merged[variable])[written]
    records = np.bincount(pairs, minlength=shape[0] * shape[1]).reshape(shape)
    if averaged := recipe.repeats == "mean":  # of the readings that there are, whereas a sum with a gap is unknown
        combined = pd.Series(amounts[written]).groupby(pairs).mean().reindex(range(records.size)).to_numpy()
    else:
        combined = np.bincount(pairs, amounts[written], records.size)
    what, by = f"values of {listed(recipe.long_value)}" if value else "counts of rows", listed(recipe.sample_names)
    warn(f"Made {counted(shape[0], 'sample')} ({by}) x {counted(shape[1], 'variable')} from the records: {what}.")
    if value and (records > 1).any():
        warn(
            f"{'Averaged' if averaged else 'Summed'} {counted((records > 1).sum(), 'pair')} of sample and variable "
            "listed more than once (to keep replicates apart, join their column to the sample's with + in --long)."
        )
    levels = {c: sheet.cells[:, c].levels() for c in range(len(sheet.names)) if c not in keys + naming + value}
    constant = [column for column, level in levels.items() if (level == level[firsts[sample]]).all()]
    if varying := [sheet.names[column] for column in levels if column not in constant]:
        warn(f"Left out what differs within a sample: {listed(varying)}.")
    unlisted = (records == 0) & bool(value)
    values = np.where(unlisted, np.nan, combined.reshape(shape))
    table = Cells.of_numbers(values, np.where(unlisted, kind.EMPTY, np.isnan(values) * kind.NA))
    cells = Cells.gathered([([sheet.cells[firsts][:, keys + constant], table], 0)])
    names = kept_apart([*(sheet.names[column] for column in keys + constant), *names], "variables")
    places = np.r_[np.zeros(len(keys + constant), int), np.arange(shape[1]) + 1]  # 0 marks what describes the sample
    return Sheet(cells, names, sheet.lines[firsts], places)


def _usual_spellings(spellings: Any, variable: Any, sample: Any, known: Collection[str]) -> Any:
    """For each spelling, its variable's name. Typed afresh in each record, 'Poa annua' is now and then 'poa annua'.

    But Co is not CO. Short names are one only if no sample lists both, and one is known or most samples list one.
    """
    plain, loose = (pd.factorize(spellings.map(spelt))[0] for spelt in (plainly, loosely))
    meanings = Counter(map(loosely, {*map(plainly, known)}))
    known_ways = np.array([meanings[loosely(name)] for name in spellings], int)
    same = np.array([len(name) > 4 for name in spellings], bool)
    for name in np.unique(loose[~same & pd.Index(loose).duplicated()]):
        records, own = loose[variable] == name, loose == name
        listings = pd.Series(plain[variable[records]]).groupby(sample[records]).nunique()
        same[own] |= listings.max() == 1 and (known_ways[own].any() or len(listings) > max(4, sample.max() / 2))
    ranked = pd.Series(spellings).iloc[np.argsort(~spellings.isin([*known]), kind="stable")]
    keys = np.where(same & (known_ways < 2), loose, -1 - plain)
    return pd.Index(ranked.groupby(keys[ranked.index]).transform("first").sort_index())


def groups(levels: list[Any]) -> Any:
    """One number for each distinct combination of these columns' levels, in order of first appearance."""
    combined = levels[0]
    for level in levels[1:]:
        combined = pd.factorize(combined * (level.max() + 1) + level)[0]
    return combined
