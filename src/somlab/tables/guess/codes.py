"""Abundances that are written as words or letters. Their columns would otherwise pass for labels."""

import re
from collections import Counter
from collections.abc import Collection
from typing import Any

import numpy as np

from somlab.errors import AmbiguousTable, listed
from somlab.tables.cells import COVER, NO_NUMBER, TEXT, TICK, Cells
from somlab.tables.cover_scales import COVER_SCALES
from somlab.tables.guess.clues import Clues
from somlab.tables.guess.groupings import Records
from somlab.tables.options import as_list
from somlab.tables.recipe import Recipe
from somlab.tables.sheet import Sheet
from somlab.tables.vocabulary import names_absence, names_amounts, names_taxa, names_variables, share, taxon_likeness

_WORDS = TEXT | COVER | TICK
_MOST_CODES, _MOST_ROWS, _MOST_COLUMNS = 12, 2000, 500


def recurring_words(cells: Cells, fewest_columns: int) -> set[str]:
    """In small letters. Codes recur from one column to the next, as the categories of labels do not."""
    cells = cells[:_MOST_ROWS, :_MOST_COLUMNS]
    spread = Counter(word for c in np.flatnonzero(cells.has(_WORDS).any(axis=0)) for word in _codes(cells[:, c]))
    words = {word for word, columns in spread.items() if columns >= fewest_columns}
    return words if len(words) <= _MOST_CODES else set()


def scales_for(cells: Cells) -> list[dict[str, Any]]:
    """The choices that make numbers of these cells' words: DAFOR if it fits, and presence or absence."""
    codes = _codes(cells)
    if not 0 < len(codes) <= _MOST_CODES or not all(re.fullmatch("[^,\n]{1,20}", code) for code in codes):
        return []
    presence = ",".join(f"{word}={code not in _absences(codes):d}" for code, word in sorted(codes.items()))
    return [{"cover_scale": scale} for scale in ["dafor"] * _are_dafor(codes) + [presence]]


def ask_of_columns(sheet: Sheet, clues: Clues, recipe: Recipe) -> None:
    """Where the table's chief block holds codes, whichever way it is turned."""
    options, cells = clues.options, sheet.sample[:, :_MOST_COLUMNS]
    if recipe.cover_scale or clues.like or options.columns or cells.has(TEXT).any(axis=0).sum() < 5:
        return
    cells = cells.changed(cells.among([*recipe.missing, *recipe.zero]), 0, 0)
    numbers, worded = (~cells.has(NO_NUMBER) & (cells.values != 0)).sum(axis=0), cells.has(_WORDS).sum(axis=0)
    columns = np.flatnonzero(cells.has(TEXT).any(axis=0) & (worded > numbers)).tolist()
    coded = cells.spelling(recurring_words(cells[:, columns], 3))
    alike = [c for c in columns if 2 * coded[:, c].sum() > worded[c] and not names_taxa(sheet.names[c])]
    valued = [name for name, count in zip(sheet.names, numbers, strict=False) if count]
    long = any(map(names_amounts, valued)) and any(map(names_variables, sheet.names))  # then they are its flags
    if long or len(alike) < max(5, len(columns) / 2):
        return
    block, spans = cells[:, alike], sheet.spans(alike)
    # A laboratory's qualifiers recur too, but each such column follows one of numbers. Answers have no absences.
    chief = len(alike) > 1.5 * np.count_nonzero(numbers > worded)
    present = block.has(_WORDS) & ~block.spelling(_absences(_codes(block)))
    refused = {*as_list(options.label), *as_list(options.drop)}
    settled = refused >= {*spans} or refused >= {sheet.names[column] for column in alike}
    taxa = share(taxon_likeness, [sheet.names[column] for column in alike]) >= 0.4
    if (taxa or (chief and present.mean() <= 0.8)) and not settled and (scales := scales_for(block)):
        # With no absence, presences would make every sample the same.
        raise AmbiguousTable(_question(block), [*scales[: -1 if present.all() else None], {"label": spans}])


def ask_of_records(sheet: Sheet, clues: Clues, recipe: Recipe) -> None:
    """Where rows would be counted although each pair is listed once, and so some column may hold the amount."""
    if recipe.long_value or clues.like or clues.options.long:
        return
    records, sample, variable = Records(sheet), *map(sheet.find_all, (recipe.sample_names, recipe.long_variable))
    if not records.once(sample, variable):
        return
    long = records.spelt(sample, variable)
    for column in {*records.free(variable)} - {*sample}:
        codes = _codes(cells := records.cells[:, column])
        likely = names_amounts(sheet.names[column]) or _are_dafor(codes) or _absences(codes)
        if likely and (scales := scales_for(cells)):
            choices = [{"long": f"{long},{sheet.refer(column)}"} | scale for scale in scales]
            raise AmbiguousTable(_question(cells), [*choices, {"long": long}])


def _question(cells: Cells) -> str:
    return f"The cells hold {listed(sorted(_codes(cells).values()))}: give each code a number (--cover-scale R=1,C=5)."


def _codes(cells: Cells) -> dict[str, str]:
    """Each word in small letters, with one of its spellings."""
    return {word.lower(): word for word in sorted(set(cells[cells.has(_WORDS)].strings()), reverse=True)}


def _are_dafor(codes: Collection[str]) -> bool:
    return len(codes) > 2 and {*codes} <= COVER_SCALES["dafor"].keys()


def _absences(codes: Collection[str]) -> set[str]:
    return {"a"} if {*codes} == {"p", "a"} else set(filter(names_absence, codes))
