"""What is written in the cells besides plain numbers: decimal marks, codes, limits, and marks for a missing value."""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from somlab.errors import AmbiguousTable, SomlabError, listed
from somlab.tables.cells import (
    BELOW,
    BLANK,
    CODED,
    COVER,
    DECIMAL_MARKS,
    FLAW,
    NA,
    PERCENT,
    TEXT,
    UNCALCULATED,
    Cells,
    is_whole,
)
from somlab.tables.decoding import flaw, unreadable
from somlab.tables.guess.clues import Clues, blanks_as_zero, text_columns, value_columns
from somlab.tables.guess.codes import scales_for
from somlab.tables.kinds import is_sparse
from somlab.tables.recipe import Recipe
from somlab.tables.sentinels import sentinels
from somlab.tables.sheet import Sheet
from somlab.tables.vocabulary import share, taxon_likeness

_MOST_MARKS = 40
_NO_VALUE = (  # the two errors are what a formula gives where the cells that it needs have no value
    r"(?i)[-*/_?.]+|n/?a|missing|no data|not? (?:measured|sampled?|recorded|available|analy[sz]ed)|#.+/0!|#value!"
)


def decimal_mark(sheet: Sheet, clues: Clues) -> Any:
    """It matters only for cells such as 1,234, and only the columns of numbers can prove it."""
    kinds = np.bitwise_or.reduce(sheet.cells.kinds, axis=0) * ~text_columns(sheet.sample)
    proofs, unclear = ({mark: np.count_nonzero(kinds & DECIMAL_MARKS[mark][n]) for mark in ".,"} for n in (0, 1))
    like, separator, proven = clues.like or Recipe(), clues.grid.dialect.separator, any(proofs.values())
    same_dialect = like.decimal and like.separator == separator
    if clues.options.decimal or (not proven and (same_dialect or not any(unclear.values()))):
        return clues.options.decimal or like.decimal
    usual = "," if separator == ";" else "."  # semicolons come from where the comma is the decimal mark
    mark = max(proofs, key=proofs.__getitem__) if proven else like.decimal or usual
    other = ",."[mark == ","]
    if not unclear[other] or (proven and not proofs[other] and (mark == usual or unclear[other] <= proofs[mark])):
        return mark
    column, row = np.argwhere((sheet.cells.has(DECIMAL_MARKS[other][1]) & (kinds > 0)).T)[0]
    question = f"{sheet.cell(row, column)}, with a decimal mark or a thousands mark: say which is decimal (--decimal)."
    raise AmbiguousTable(question, [{"decimal": mark}, {"decimal": other}])


def with_absences(sheet: Sheet, recipe: Recipe) -> Sheet:
    """A program that makes a table of species wide writes NA for each absence, and so hardly a zero."""
    taxa = [column for column in np.flatnonzero(value_columns(sheet.sample)) if taxon_likeness(sheet.names[column])]
    cells = sheet.sample[:, taxa]
    unknown, absent = cells.has(NA), cells.has(BLANK) | (cells.values <= 0)
    named = len(taxa) >= 8 and share(taxon_likeness, sheet.names) >= 0.4
    if not named or "NA" in recipe.missing or unknown.mean() < max(0.4, 20 * absent.mean()):
        return sheet
    if np.nanmedian(np.fmin.reduce(cells.values) / np.fmax.reduce(cells.values)) > 0.5 and not is_whole(cells.values):
        return sheet  # sizes, which keep far from zero
    recipe.zero = [*recipe.zero, *sorted(_marks(cells[unknown]))]
    return sheet.with_marks(replace(recipe, decimal=""))


def find_marks(sheet: Sheet, columns: list[int], clues: Clues, recipe: Recipe) -> None:
    """One question for each kind of cell that is no plain number, once it is known which columns are variables."""
    block = sheet.cells.take(columns, axis=1)
    if block.any(CODED) or recipe.cover_scale:
        # Only among measurements, since * may mean that a species is present, and --- that it is absent.
        gaps = [mark for mark in _marks(block[block.has(TEXT | FLAW)][:5000]) if re.fullmatch(_NO_VALUE, mark)]
        if gaps and (recipe.kind, recipe.blank) == ("measurements", "missing") and recipe.layout != "long":
            recipe.missing = [*recipe.missing, *gaps]
            block = (sheet := sheet.with_marks(recipe)).cells.take(columns, axis=1)
        _ask_of_flaws(sheet, columns, block, recipe, may_turn=not (clues.like or clues.options.as_is))
    if block.any(BELOW):
        _find_limits(sheet, columns, block, clues, recipe)
    if not clues.grid.scaling and columns:
        _ask_of_sentinels(sheet, columns, block, recipe)


def _marks(cells: Cells) -> list[str]:
    return list(dict.fromkeys(cells.strings()))


def _ask_of_flaws(sheet: Sheet, columns: list[int], block: Cells, recipe: Recipe, may_turn: bool) -> None:
    flawed = unreadable(block, recipe)
    if not flawed.any():
        return
    marks, coded = _marks(block[flawed]), block.has(COVER)
    few = len(marks) <= _MOST_MARKS and not block[flawed].any(PERCENT)
    choices: list[dict[str, Any]] = [{"missing": marks}] * few
    if (flawed & block.annotated()).any():
        choices.insert(0, {"annotated": True})
    present = (block.values > 0).sum()
    mostly_covers = coded.sum() >= max(1, block.has(TEXT).sum())  # R is also a letter of other scales
    if mostly_covers and not recipe.cover_scale and (block.values > 10).sum() <= 0.02 * present:
        domin = (block.values > 5).sum() > 0.02 * present and _marks(block[coded]) == ["+"]
        scales, (position, row) = ["domin"] if domin else ["braun-blanquet", "van-der-maarel"], np.argwhere(coded.T)[0]
        question = f"{sheet.cell(row, columns[position])}, a {scales[0].title()} cover code: give its --cover-scale."
        raise AmbiguousTable(question, [{"cover_scale": scale} for scale in scales])
    of_species = is_whole(block.values) if recipe.layout == "long" else is_sparse(blanks_as_zero(block))
    own = scales_for(block[flawed]) if of_species and not recipe.cover_scale else []  # such as P for present
    choices = choices + own if (block.numbers() > 0).any() else own + choices
    # A column of numbered sites, some with letters, must not take with it those that only have a mark for missing.
    marked = {columns[p]: len(_marks(block[flawed[:, p], p])) for p in np.flatnonzero(flawed.any(axis=0))}
    for labels in ([column for column in marked if marked[column] > _MOST_MARKS / 4], marked):
        choices += [{"label": sheet.spans(labels)}] * (recipe.layout != "long")
    # Whole rows of words are headings, or else describe samples that stand in columns.
    rows = np.asarray(flawed.any(axis=1))
    wordy = len(columns) > 3 and rows.mean() < 0.5 and block[rows].has(TEXT).mean() > 0.7
    choices.insert(0 if wordy else len(choices), {"drop": sheet.refer_to_rows(rows)})
    if wordy and may_turn and recipe.layout == "wide":
        choices.insert(int(rows[len(rows) // 2 :].any()), {"transpose": True})
    if few and is_sparse(blanks_as_zero(block)):  # among species, a word such as 'absent'
        choices.append({"zero": marks})
    if UNCALCULATED in marks:
        raise SomlabError(f"{flaw(sheet, columns, flawed, recipe)}: open the workbook and save it.")
    raise AmbiguousTable(f"{flaw(sheet, columns, flawed, recipe)}: correct it, or read around it.", choices)


def _find_limits(sheet: Sheet, columns: list[int], block: Cells, clues: Clues, recipe: Recipe) -> None:
    """A cell such as '<LOQ' takes its limit from a row of limits, or else from its column's least value."""
    unstated = block.has(BELOW) & np.isnan(block.values)
    marks = _marks(block[unstated])
    rows = sorted(clues.limits, key=lambda row: not any(row.strings()[0].lower() in mark.lower() for mark in marks))
    earlier, least = clues.like.limits if clues.like else {}, {}
    recipe.limits = dict(earlier)
    # 'n.d.' may mean not determined. In a long table one column holds every variable, and has no one limit.
    below, long = all(mark[0] in "<bB" for mark in marks), recipe.layout == "long"
    for position in np.flatnonzero(unstated.any(axis=0)):
        name, values = sheet.names[columns[position]], block.values[:, position]
        if stated := [limit for row in rows if (limit := _limit(row[columns[position]])) > 0]:
            recipe.limits[name] = stated[0]
        elif name not in earlier and recipe.below_limit in ("half", "limit"):
            if (long or not below) and not (clues.options.below_limit or earlier):
                where = sheet.cell(int(unstated[:, position].argmax()), columns[position])
                choices: list[dict[str, Any]] = [{"below_limit": meaning} for meaning in ("half", "zero")]
                question = f"{where}, and the table gives no limit for it. Half is then half the column's least value."
                raise AmbiguousTable(question, [*choices[: 2 * below], {"missing": marks}, *choices])
            least[name] = float(min(values[values > 0], default=0))
    if least and not long:
        recipe.limits |= least
        clues.notes.append(f"For each of {listed(least)}, took the least value as its detection limit.")


def _limit(cell: Cells) -> float:
    """It may be written with its unit."""
    number = re.match("[0-9]*[.,]?[0-9]+", cell.strings()[0])
    return float(number[0].replace(",", ".") if number and np.isnan(cell.values) else cell.values)


def _ask_of_sentinels(sheet: Sheet, columns: list[int], block: Cells, recipe: Recipe) -> None:
    sparse = len(columns) >= 5 and is_sparse(blanks_as_zero(sheet.sample[:, columns]))
    found = sentinels(block.values, sparse)
    found = {position: code for position, code in found.items() if sheet.names[columns[position]] not in recipe.keep}
    for position, code in found.items():
        where = sheet.cell(int((block.values[:, position] == code).argmax()), columns[position])
        marks = list(dict.fromkeys(repr(code).removesuffix(".0") for code in found.values()))
        question = f"{where}, far from its other values: give --missing={marks[0]} if that marks a missing value."
        raise AmbiguousTable(question, [{"missing": marks}, {"keep": [sheet.refer(columns[place]) for place in found]}])
