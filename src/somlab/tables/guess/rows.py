"""Non-data rows: notes, repeated headers, totals and other statistics, and detection limits."""

import re
from collections import Counter
from typing import Any

import numpy as np
import pandas as pd

from somlab.errors import AmbiguousTable, SomlabError, listed
from somlab.tables import vocabulary as words
from somlab.tables.cells import BELOW, BLANK, EMPTY, NA, TEXT, Cells, Mask, matches
from somlab.tables.guess.clues import Clues, text_columns, value_columns
from somlab.tables.guess.totals import total_rows
from somlab.tables.options import as_list
from somlab.tables.recipe import Recipe
from somlab.tables.sheet import Sheet, first_cell

_LIMITS = "detection limits"
_MOST_JUDGED = 5000  # of a larger table, only the rows at the ends are judged one by one


def _skip(sheet: Sheet, recipe: Recipe, reasons: dict[int, str]) -> Sheet:
    rows = [row for row in sorted(reasons) if not {*recipe.keep} & {*sheet.cells[row, :6].strings()}]
    if len(rows) == len(sheet.lines):
        raise SomlabError("The table has no samples, only a header, notes or totals: check that it was saved whole.")
    if not rows:
        return sheet
    rest, covered = sheet.rows(np.delete(np.arange(len(sheet.lines)), rows)), sheet.meeting(recipe.leave_out)
    # The recipe finds a row again by its first cell, unless that is a group's name, which other rows have too.
    groups = {*rest.sample[:, :6][:, text_columns(sheet.sample[:, :6])].strings()}
    recipe.skip += [(int(sheet.lines[row]), sheet.mark(row, groups), reasons[row]) for row in rows if not covered[row]]
    return rest


def _after_gap(sheet: Sheet, rows: Any) -> Any:
    return sheet.lines[rows] > sheet.lines[rows - 1] + 1


def skip_notes(sheet: Sheet, recipe: Recipe) -> Sheet:
    cells, numeric, count = sheet.cells, value_columns(sheet.sample), len(sheet.lines)
    wordy = np.flatnonzero(cells[:, numeric.argmax()].has(TEXT))[: _MOST_JUDGED if numeric.any() else 0].tolist()
    reasons = {row: "a repeated header" for row in wordy if cells[row].strings()[1:] == sheet.names[1:]}
    reasons |= dict.fromkeys(_table_of_variables(sheet, numeric), "a table of the variables")
    numeric[0], start = False, count
    while start and numeric.any() and cells[start - 1].has(EMPTY | TEXT)[numeric].all():
        start -= 1
    most_words = max((len(name.split()) for name in cells[max(0, start - 100) : start, 0].strings()), default=0)
    for row in range(start or count, count):  # a last site with no species is the same, but for its wording
        text, after_gap = cells[row, 0].strings()[0], _after_gap(sheet, row)
        prose = words.starts_note(text) or len(text.split()) > most_words + 1 or cells[row][numeric].any(TEXT)
        if prose or not text or (after_gap and len(text.split()) != most_words):
            reasons |= dict.fromkeys(range(row, count), "a footnote")
            break
    return _skip(sheet, recipe, reasons)


def _table_of_variables(sheet: Sheet, numeric: Mask) -> range:
    """Rows set off below the samples, as of correlations. In a square table the samples too bear the columns' names."""
    count, last = len(sheet.lines), sheet.cells[-len(sheet.names) :, 0]
    start = count - int(_at_the_end(last.has(TEXT) & last.among(sheet.names[1:])).sum())
    if not count / 2 <= start <= count - 3:
        return range(0)
    set_off = _after_gap(sheet, start) or sheet.cells[start - 1].has(EMPTY | TEXT)[numeric].all()
    return range(start if set_off else count, count)


def skip_non_records(sheet: Sheet, clues: Clues, recipe: Recipe) -> Sheet:
    """The totals and leftovers of a long table. A sample without a variable is none: nothing was found there."""
    parts = recipe.sample_names, recipe.long_variable, recipe.long_value
    no_sample, no_variable, no_value = (sheet.cells[:, sheet.find_all(part)].all(EMPTY, axis=1) for part in parts)
    leftovers = np.flatnonzero(no_sample & (no_variable | no_value & bool(recipe.long_value))).tolist()
    totals = [int(row) for row in np.flatnonzero(no_variable) if words.names_total(first_cell(sheet.cells[row]))]
    reasons = dict.fromkeys(leftovers + totals, "not a record") | _asked(sheet, clues, by_name=False)
    if strays := [row for row in np.flatnonzero(no_sample) if row not in reasons]:
        question = f"{parts[0][0]!r} is empty in row {sheet.lines[strays[0]]}: name that row's sample, or leave it out."
        raise AmbiguousTable(question, [{"drop": sheet.refer_to_rows(strays)}])
    return _skip(sheet, recipe, reasons)


def _as_conditions(sheet: Sheet, recipe: Recipe, name: str, skipped: list[int]) -> None:
    """A name beside a group's, such as that of a subtotal, is the same in the next file, whose numbers are not."""
    text = np.flatnonzero(text_columns(sheet.sample[:, :6])).tolist()
    for column in (column for column in text if column):
        named = np.flatnonzero(sheet.cells[:, column].fitting([name]))
        if len(named) and np.isin(named, skipped).all() and not sheet.cells[named, :6].among(recipe.keep).any():
            recipe.add_condition(sheet.names[column], name)


def _asked(sheet: Sheet, clues: Clues, by_name: bool) -> dict[int, str]:
    """The rows of --drop: by name, or as "row 12" or "row 12-15" of the file; in a transposed table, "column 12"."""
    reasons: dict[int, str] = {}
    for name in (name for name in as_list(clues.options.drop) if sheet.lookup(name) is None):
        found = re.fullmatch(rf"{sheet.line_word} ([0-9]{{1,9}})(?:-([0-9]{{1,9}}))?", name)
        first, last = (int(found[1]), int(found[2] or found[1])) if found else (1, 0)
        rows = np.flatnonzero(by_name and sheet.cells[:, :6].among([name]).any(axis=1)).tolist()
        if rows := rows or np.flatnonzero((sheet.lines >= first) & (sheet.lines <= last)).tolist():
            reasons |= dict.fromkeys(rows, "as asked")
            clues.of_rows.append(name)
    return reasons


def skip_summaries(sheet: Sheet, clues: Clues, recipe: Recipe) -> Sheet:
    """Arithmetic proves a summary under any name. Without it, the name must leave no doubt, or two signs agree."""
    count, turned = len(sheet.lines), recipe.layout == "transposed"
    judged = np.arange(count) if count <= _MOST_JUDGED else np.r_[:8, count - 60 : count]
    cells = sheet.cells.take(judged)
    filled = ~cells[:, :6].has(EMPTY)
    usual = (filled.mean(axis=0) > 0.6).argmax() * turned  # below the headings of groups of samples
    firsts = cells[np.arange(len(cells)), np.where(filled[:, usual], usual, filled.argmax(axis=1))]
    worded = firsts.has(TEXT | BELOW)  # 'LOD' also marks a value below it
    names = dict(zip(judged[worded].tolist(), firsts[worded].strings(), strict=True))
    for column in np.flatnonzero(text_columns(sheet.sample)[:3]):  # a subtotal may stand after its group's name
        labels = zip(judged.tolist(), cells[:, column].strings(), strict=True)
        names |= {row: label for row, label in labels if words.names_total(label)}
    numeric = value_columns(sheet.sample) & ~np.array(list(map(words.names_samples, sheet.names)))
    earlier = {name: reason for _, name, reason in clues.like.skip if name} if clues.like else {}
    reasons = {row: "a summary, by its name" for row, name in names.items() if words.names_total(name)}
    reasons |= {row: _LIMITS for row, name in names.items() if len(name) > 2 and words.names_limits(name)}
    reasons |= {row: earlier[name] for row, name in names.items() if name in earlier}
    for row in _namesakes(sheet, names, numeric):
        del reasons[row]
    coded = _among_codes(names, count)
    reasons = {row: reason for row, reason in reasons.items() if row not in coded or reason != _LIMITS}
    reasons |= _asked(sheet, clues, by_name=True)
    describing = text_columns(sheet.sample) & (sheet.sample.has(EMPTY).mean(axis=0) < 0.25)
    limits = sorted(row for row in reasons if reasons[row] == _LIMITS)
    clues.limits = [sheet.cells[row] for row in limits]
    if numeric.any() and len(rest := np.delete(np.arange(count), limits)):
        values = sheet.cells.take(np.flatnonzero(numeric).tolist(), axis=1).take(rest).values
        totals = total_rows(values, lambda row: rest[row] in names and words.names_summary(names[rest[row]]))
        reasons |= {int(rest[row]): f"the {what} of other {sheet.line_word}s" for row, what in totals.items()}
    if count > 3 and not clues.samples_chosen:
        found, gaps = np.isin(judged, list(reasons)), _after_gap(sheet, judged)
        others, doubtful = _non_samples(cells, firsts, numeric, describing, found, gaps, turned)
        reasons |= dict.fromkeys({*judged[others & ~found].tolist()} - coded, "not a sample")
        unsure = [name for name in firsts[doubtful & ~found & ~others].strings() if name not in ("", *recipe.keep)]
        if unsure and not clues.like:
            question = f"{listed(unsure)} may describe the variables, and not be samples."
            raise AmbiguousTable(question, [{"drop": unsure}, {"keep": unsure}])
    for name in dict.fromkeys([*clues.of_rows, *(name for name in names.values() if words.names_total(name))]):
        _as_conditions(sheet, recipe, name, [*reasons])
    return _skip(sheet, recipe, reasons)


def _among_codes(names: dict[int, str], count: int) -> set[int]:
    """Amid samples with codes of three capitals, PQL and SEM are two more, and no limit or standard error."""
    lengths = Counter(len(name) for name in names.values() if name.isupper())
    distinct = len({*names.values()}) > 0.9 * len(names)  # each group's SEM would recur
    usual = {length for length, rows in lengths.items() if distinct and rows > count / 2}
    return {row for row, name in names.items() if 3 <= row < count - 8 and name.isupper() and len(name) in usual}


def _namesakes(sheet: Sheet, names: dict[int, str], numeric: Mask) -> list[int]:
    """Rows amid the samples that merely share a total's name, as the Somme does: it is unique, and they are small."""
    listings = Counter(names.values())
    amid = [row for row in names if 3 <= row < len(sheet.lines) - 8 and listings[names[row]] == 1]
    named = [row for row in amid if words.names_total(names[row])]
    sizes = {row: np.nansum(sheet.cells.values[: row + 1, numeric], axis=1) for row in named}
    return [row for row in named if sizes[row][-1] < sizes[row].max()]


def _non_samples(
    cells: Cells, firsts: Cells, numeric: Mask, describing: Mask, found: Mask, gaps: Mask, turned: bool
) -> tuple[Mask, Mask]:
    """The rows that show two signs of being no sample, and those at the ends whose signs are too weak to decide."""
    names, filled = firsts.strings(), ~cells.has(EMPTY)
    numbered, nameless = matches(firsts.text(), "[0-9]"), ~filled[:, describing].any(axis=1) & describing.any()
    misnamed = ~numbered & (numbered[~found].sum() >= 0.65 * (~found).sum() > 2)
    labels = describing & (np.arange(len(describing)) > 0)
    unlabelled = ~filled[:, labels].any(axis=1) & labels.any()
    breaks = np.flatnonzero((gaps | found)[3:]) + 3  # where there are several, they separate groups of samples
    set_off = np.r_[False, found[:-1]]
    set_off[breaks[0] if len(breaks) and breaks[0] > 0.6 * len(cells) else len(cells) :] = True
    suggestive = firsts.has(TEXT | BELOW) & np.array(
        [words.names_non_sample(name) or (turned and words.names_peaks(name)) for name in names]
    )
    suggestive |= misnamed & turned & pd.Index(names).duplicated(keep=False)
    set_off |= _at_the_end(suggestive | found) & (_at_the_end(suggestive).sum() > 1)  # a block of statistics
    odd = _odd_values(cells[:, numeric])
    signs = np.sum([set_off, suggestive, *odd], axis=0)
    closing = _at_the_end(found | nameless) & nameless & (set_off | turned | (describing.sum() > 1))
    by_name_alone = suggestive & (signs == 1) & ~unlabelled & ((suggestive | found).sum() == 1)  # a dog called Max
    at_an_end = _at_the_end(found | misnamed) | _at_the_end((found | misnamed)[::-1])[::-1]
    misnamed &= at_an_end | set_off | suggestive | turned | (signs > odd[2])  # amid samples, one may just be rich
    others = (signs + (misnamed | (unlabelled & (signs > set_off))) >= 2) & ~by_name_alone | closing
    unlabelled &= filled[:, numeric].any(axis=1)
    return others, misnamed & at_an_end & (turned | suggestive | ~filled[:, 0] | unlabelled)


def _odd_values(cells: Cells) -> list[Any]:
    """Words; fractions among counts; far more values than a sample has; and no absence, where samples have many."""
    fractions, present = (np.floor(cells.values) < cells.values).sum(axis=1), np.count_nonzero(cells.values > 0, axis=1)
    words = cells.has(TEXT).sum(axis=1) > (~cells.has(BLANK | NA)).sum(axis=1) / 2
    counts = np.mean(fractions == 0) >= 0.7
    usual, full = np.percentile(present, 80), present >= 0.98 * cells.values.shape[1]
    return [words, counts & (fractions > present / 2), present > 1.5 * usual + 2, full & (present > 2 * usual + 10)]


def _at_the_end(rows: Mask) -> Mask:
    return np.logical_and.accumulate(rows[::-1])[::-1]
