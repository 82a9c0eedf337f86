"""Telling numbers from text, and stopping at the cell that is neither."""

import re

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from somlab.errors import SomlabError, counted, listed
from somlab.tables.marks import COVER_CODES, COVER_SCALES, FORMULA_ERROR, MEANT_AS_NUMBER, UNCALCULATED
from somlab.tables.numbers import is_among, matches, parse
from somlab.tables.options import ReadOptions, as_list
from somlab.tables.sheet import Column, Sheet

_TICKS = ("x", "\N{CHECK MARK}", "true", "yes", "y")
_PRESENT = ("x", "X", "p", "P")  # among counts: seen, but not counted
_NO = ("false", "no", "n")


class FlawedCell(SomlabError):
    """Its two arguments are the cause and the mend."""

    def __str__(self) -> str:
        return "{}: {}.".format(*self.args)


def apply_missing_marks(sheet: Sheet, options: ReadOptions, said: list[str]) -> None:
    marks = [str(mark) for mark in as_list(options.missing)]
    if not marks:
        return
    numbers = parse("", pa.array(marks), sheet.decimal).values
    count = 0
    for column in sheet.columns:
        marked = np.isin(column.values, numbers)
        if column.typed is not None:
            marked |= is_among(column.typed, marks)
        column.values = np.where(marked, np.nan, column.values)
        column.blank, column.unread = column.blank & ~marked, column.unread & ~marked
        count += int(marked.sum())
    said.append(f"Read {counted(count, 'cell')} with {listed(marks)} as missing.")


def is_text(column: Column) -> bool:
    """Whether a column is meant as text, rather than being numbers with flaws."""
    if not column.unread.any():
        return False
    words = column.text.filter(pa.array(column.unread))
    words = words[:: max(1, len(words) // 2000)]
    numberlike = matches(words, MEANT_AS_NUMBER)
    dates = matches(words, r"^[0-9]{1,4}\.[0-9]{1,2}\.[0-9]{0,4}$")
    unread, numbers = column.unread.sum(), np.isfinite(column.values).sum()
    codes = COVER_CODES + (_PRESENT if numbers else ())
    share = ((numberlike & ~dates) | is_among(words, codes)).mean()
    return bool(unread * (1 - share) > unread * share + numbers)


def decode_presences(columns: list[Column], said: list[str]) -> None:
    """A table made of ticks, or of TRUE and FALSE. A few such columns among numbers are labels."""
    worded = [column for column in columns if column.unread.any()]
    if len(worded) < max(3, 0.6 * len(columns)):
        return
    ticked = [column for column in worded if is_among(pc.utf8_lower(column.text), _TICKS + _NO)[column.unread].all()]
    if len(ticked) < max(3, 0.6 * len(columns)):
        return
    for column in ticked:
        column.values = np.where(column.unread, is_among(pc.utf8_lower(column.text), _TICKS), column.values)
        column.unread = np.zeros_like(column.unread)
    said.append(f"Read ticks, yes and TRUE as 1, and no and FALSE as 0, in {counted(len(ticked), 'column')}.")


def require_numbers(sheet: Sheet, columns: list[Column], options: ReadOptions) -> None:
    """Turn cover codes into numbers, if asked to, and refuse whatever is then still not a finite number."""
    for column in columns:
        if options.cover_scale:
            _decode_cover(sheet, column, options.cover_scale)
        if column.unread.any():
            raise _flaw(sheet, column, columns)
        if not np.isfinite(column.total()) and np.isinf(column.values).any():
            where = sheet.cell(column, int(np.isinf(column.values).argmax()))
            raise FlawedCell(f"{where}, which is infinite", "correct it, or read it as missing with --missing inf")


def _decode_cover(sheet: Sheet, column: Column, scale: str) -> None:
    text = pc.utf8_lower(column.text)
    values = np.where(column.values == 0, 0.0, np.nan)
    for code, cover in COVER_SCALES[scale].items():
        values[column.values == int(code) if code.isdecimal() else is_among(text, [code])] = cover
    unknown = np.isnan(values) & (column.unread | ~np.isnan(column.values))
    if unknown.any():
        raise SomlabError(
            f"{sheet.cell(column, int(unknown.argmax()))}, which is not on the {scale} scale: "
            "correct it, or set the column aside with --label."
        )
    column.typed, column.values, column.unread = column.text, values, unknown


def _flaw(sheet: Sheet, column: Column, columns: list[Column]) -> FlawedCell:
    row = int(column.unread.argmax())
    where, cell = sheet.cell(column, row), column.text[row].as_py()
    as_missing = f"read it as missing with --missing {cell[:40]!r}"
    if cell.lower() in COVER_CODES:
        beyond_five = any((other.values > 5).any() for other in columns)
        scale = "Domin" if cell == "+" and beyond_five else "Braun-Blanquet"
        return FlawedCell(f"{where}, which looks like a {scale} cover code", f"give --cover-scale {scale.lower()}")
    if cell == UNCALCULATED:
        return FlawedCell(f"{where}, a formula without a result", "open the workbook in a spreadsheet and save it")
    if re.match(FORMULA_ERROR, cell):
        return FlawedCell(f"{where}, a formula's error", f"correct it, or {as_missing}")
    others = column.unread.sum() - 1
    more = f" (nor {'is' if others == 1 else 'are'} {counted(others, 'other cell')} there)" if others else ""
    mend = f"correct it, {as_missing}, or set the column aside with --label {column.name!r}"
    return FlawedCell(f"{where}, which is not a number{more}", mend)
