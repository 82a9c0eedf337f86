"""From the records of a long table to one row a sample."""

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


def widened(sheet: Sheet, recipe: Recipe) -> Sheet:
    """From records to one row a sample and one column a variable, both in order of first appearance."""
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
    merged = _same_variables(spellings, variable, sample[named])
    if (respelt := pd.Index(merged).duplicated()).any():
        warn(f"Counted with their first spelling, although typed otherwise: {listed(spellings[respelt])}.")
    names, shape = list(spellings[~respelt]), (len(firsts), int((~respelt).sum()))
    if (alike := spellings[~respelt].map(loosely).duplicated(keep=False)).any():
        warn(f"Kept apart short names that differ only in their capitals: {listed(spellings[~respelt][alike])}.")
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


def _same_variables(spellings: Any, variable: Any, sample: Any) -> Any:
    """A number for each spelling. Typed afresh in each record, 'Poa annua' is now and then 'poa annua'.

    But Co is not CO, so short names are one only if most samples list one of them, and none lists both.
    """
    plain, loose = (pd.factorize(spellings.map(spelt))[0] for spelt in (plainly, loosely))
    same = np.array([len(name) > 4 for name in spellings], bool)
    for name in np.unique(loose[~same & pd.Index(loose).duplicated()]):
        records = loose[variable] == name
        listings = pd.Series(plain[variable[records]]).groupby(sample[records]).nunique()
        same[loose == name] |= listings.max() == 1 and len(listings) > max(4, sample.max() / 2)
    return pd.factorize(np.where(same, loose, -1 - plain))[0]


def groups(levels: list[Any]) -> Any:
    """One number for each distinct combination of these columns' levels, in order of first appearance."""
    combined = levels[0]
    for level in levels[1:]:
        combined = pd.factorize(combined * (level.max() + 1) + level)[0]
    return combined
