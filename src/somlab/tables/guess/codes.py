"""Abundances that are written as words or letters. Their columns would otherwise pass for labels."""

import re
from collections import Counter

import numpy as np

from somlab.errors import AmbiguousTable, listed
from somlab.tables.cells import COVER, NO_NUMBER, TEXT, TICK
from somlab.tables.cover_scales import COVER_SCALES
from somlab.tables.guess.clues import Clues
from somlab.tables.options import as_list
from somlab.tables.recipe import Recipe
from somlab.tables.sheet import Sheet
from somlab.tables.vocabulary import share, taxon_likeness

_DAFOR = COVER_SCALES["dafor"].keys()
_ABSENCES = {"absent", "none", "no", "n", "false"}
_MOST_CODES, _MOST_COLUMNS = 12, 500


def ask_of_codes(sheet: Sheet, clues: Clues, recipe: Recipe) -> None:
    options, cells = clues.options, sheet.sample[:, :_MOST_COLUMNS]
    if recipe.cover_scale or clues.like or options.columns or not cells.any(TEXT):
        return
    marked = cells.among([*recipe.missing, *recipe.zero])
    coded = cells.has(TEXT | COVER | TICK) & ~marked
    numeric = (~cells.has(NO_NUMBER) & ~marked & (cells.values != 0)).any(axis=0)
    columns = np.flatnonzero((coded & cells.has(TEXT)).any(axis=0) & ~numeric).tolist()
    words = {column: set(map(str.lower, cells[coded[:, column], column].strings())) for column in columns}
    # Codes recur from one column to the next, as the categories of labels do not.
    spread = Counter(word for each in words.values() for word in each)
    alike = [c for c in columns if 2 * sum(spread[word] >= 3 for word in words[c]) > len(words[c])]
    absences = {"a"} if {word for c in alike for word in words[c]} == {"p", "a"} else _ABSENCES
    # A laboratory's qualifiers recur too, but each such column follows one of numbers.
    chief = len(alike) > 1.5 * numeric.sum() or share(taxon_likeness, [sheet.names[c] for c in alike]) >= 0.4
    if len(alike) < max(5, len(columns) / 2) or not chief or (coded & ~cells.spelling(absences))[:, alike].mean() > 0.8:
        alike = [c for c in columns if len(words[c]) >= 4 and words[c] <= _DAFOR]  # as in a long table
    codes = {word.lower(): word for word in sorted(set(cells[:, alike][coded[:, alike]].strings()), reverse=True)}
    refused = {*as_list(options.label), *as_list(options.drop)}
    settled = refused >= {*sheet.spans(alike)} or refused >= {sheet.names[column] for column in alike}
    if not settled and len(codes) <= _MOST_CODES and all(re.fullmatch("[^,\n]{1,20}", code) for code in codes):
        presence = ",".join(f"{word}={code not in absences:d}" for code, word in sorted(codes.items()))
        scales = ["dafor"] * (len(codes) > 1 and codes.keys() <= _DAFOR) + [presence]
        question = f"The cells hold {listed(sorted(codes.values()))}: give each code a number, such as 1 for present."
        raise AmbiguousTable(question, [*({"cover_scale": scale} for scale in scales), {"label": sheet.spans(alike)}])
