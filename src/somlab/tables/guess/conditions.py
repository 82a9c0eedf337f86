"""Rows that are left out for what a column says of them: at the user's word, or as a laboratory's controls."""

import re
from collections import Counter
from typing import Any

import numpy as np

from somlab.errors import AmbiguousTable, SomlabError, counted, listed
from somlab.tables.cells import Cells, matches
from somlab.tables.guess.clues import Clues, text_columns
from somlab.tables.options import as_list
from somlab.tables.recipe import Recipe
from somlab.tables.sheet import Sheet
from somlab.tables.vocabulary import names_notes

_ROWS, _TEXT_COLUMNS = 20_000, 12  # in which controls are sought
_STANDARD = "std|standard|qc|[ci]c[bv]|crm|srm"
_WORD = "(?i:(?:^|[^a-z])(?:{})(?:$|[^a-z]))"
_CONTROL = "Blank(?:$|[^a-z])|(?i:^blanco[^a-z]*$)|" + _WORD.format(
    f"blanks?|cal.?blk|nist|quality control|(?:cal|calibration|check).?(?:std|standard)|(?:{_STANDARD})[ _-]?[0-9]+"
)
# These count only beside one of those above: QC alone is as likely to be Quebec.
_LIKE_A_CONTROL = "|".join([_CONTROL, _WORD.format(f"{_STANDARD}|blk|rinse"), "^[0-9.,]+ ?pp[mbt]"])


def conditions(sheet: Sheet, items: Any) -> dict[str, tuple[str, str]]:
    """The items of --drop or --keep that read COLUMN=VALUE, each with its column's name and its value."""
    parts = {item: item.partition("=") for item in as_list(items) if "=" in item and sheet.lookup(item) is None}
    columns = {item: column for item in parts if (column := sheet.lookup(parts[item][0])) is not None}
    return {item: (sheet.names[column], parts[item][2].strip()) for item, column in columns.items()}


def leave_out(sheet: Sheet, clues: Clues, recipe: Recipe) -> Sheet:
    """By the conditions of --drop and of the earlier table, less those of --keep."""
    like, options = clues.like, clues.options
    dropped, kept = conditions(sheet, options.drop), conditions(sheet, options.keep)
    clues.of_rows += [*dropped, *kept]
    earlier = [(name, value) for name in like.leave_out for value in like.leave_out[name]] if like else []
    for name, value in dropped.values():
        if not sheet.meeting({name: [value]}).any() and value not in recipe.leave_out.get(name, ()):
            held = listed(dict.fromkeys(sheet.cells[:_ROWS, sheet.names.index(name)].strings()))
            if not clues.of_several:
                raise SomlabError(f"--drop finds no {value!r} under {name!r}, which holds {held}.")
            clues.notes.append(f"No row has {value!r} under {name!r} (--drop).")
    for name, value in (pair for pair in (*earlier, *dropped.values()) if pair not in kept.values()):
        recipe.add_condition(name, value)
    vouched = [item for item in kept if re.search(_CONTROL, kept[item][1])]
    for item in (item for item in kept if kept[item] not in earlier and item not in vouched):
        raise SomlabError(f"--keep {item} takes back nothing: to choose rows, name the others with --drop.")
    sheet = sheet.without(recipe.leave_out)
    if (clues.of_several or not like) and not vouched:
        _ask_of_controls(sheet, recipe)
    return sheet


def _ask_of_controls(sheet: Sheet, recipe: Recipe) -> None:
    """A blank may be an experiment's treatment, so a name is cause for a question and no more."""
    text = [c for c in np.flatnonzero(text_columns(sheet.sample)).tolist() if not names_notes(sheet.names[c])]
    head, drop, keep = sheet.cells[:_ROWS], list[str](), list[str]()
    found = np.zeros(len(head), bool)
    for column in [column for column in text if sheet.names[column] not in recipe.long_variable][:_TEXT_COLUMNS]:
        cells, name = head[:, column], sheet.refer(column)
        if not (plain := matches(cells.text(), _CONTROL)).any():
            continue
        if (rows := matches(cells.text(), _LIKE_A_CONTROL)).mean() < 0.6 and (rows & ~found).any():
            drop += [f"{name}={pattern}" for pattern in _patterns(cells[rows].strings(), cells[~rows])]
            keep, found = keep or [f"{name}={cells[plain].strings()[0]}"], found | rows
    if drop:
        question = f"{counted(found.sum(), sheet.line_word)} may be a laboratory's blanks or standards, and no samples."
        raise AmbiguousTable(question, [{"drop": drop}, {"keep": keep}])


def _patterns(names: list[str], samples: Cells) -> list[str]:
    """'Blank 1' and 'Blank 2' as 'Blank *', which holds for the next batch too."""
    general = {name: re.sub("[0-9][0-9.]*", "*", name) for name in names}
    sizes = Counter(general.values())
    safe = {each for each, size in sizes.items() if size > 1 and not samples.fitting([each]).any()}  # no Blankenberge
    return list(dict.fromkeys(each if each in safe else name for name, each in general.items()))
