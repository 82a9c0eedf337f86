"""Rows and columns that are no part of the table: empty ones, footnotes, and the header printed again."""

import re

import numpy as np

from somlab.errors import SomlabError, counted, listed
from somlab.tables.numbers import is_among
from somlab.tables.sheet import Mask, Sheet, kept_apart

NOTE = re.compile(r"[*#†`]|(?:notes?|source|legend|key|remarks?)\b", re.IGNORECASE)


def remove_clutter(sheet: Sheet, said: list[str]) -> None:
    if not len(sheet.rows) or not sheet.columns:
        raise _no_samples()
    if not sheet.from_instrument:
        _remove_empty_columns(sheet, said)
        _remove_rows(sheet, said)


def name_columns(sheet: Sheet, said: list[str]) -> None:
    """Give every column a name of its own. The first may stay without: that marks the sample names."""
    for number, column in enumerate(sheet.columns[1:], 2):
        if not column.name:
            column.name = f"column {number}"
            sheet.set_aside[column.name] = "it has no name"
    names, repeated = kept_apart(column.name for column in sheet.columns)
    for column, name in zip(sheet.columns, names, strict=True):
        column.name = name
    if repeated:
        said.append(f"Kept apart the variables that share a name, by adding (2), (3)...: {listed(repeated)}.")


def _remove_empty_columns(sheet: Sheet, said: list[str]) -> None:
    empty = [number for number, column in enumerate(sheet.columns, 1) if not column.name and column.blank.all()]
    if len(empty) == len(sheet.columns):
        raise _no_samples()
    if empty:
        sheet.columns = [column for number, column in enumerate(sheet.columns, 1) if number not in empty]
        said.append(f"Skipped {counted(len(empty), 'empty column')}: {listed(empty)}.")


def _remove_rows(sheet: Sheet, said: list[str]) -> None:
    empty = np.ones(len(sheet.rows), bool)
    for column in sheet.columns:
        empty &= column.blank
        if not empty.any():
            break
    # A row of dashes is a sample in which nothing was found.
    for column in sheet.columns if empty.any() else ():
        if column.typed is not None:
            empty &= is_among(column.typed, [""])
    kinds = {"empty row": empty, "repeated header": _repeated_headers(sheet), "footnote": _footnotes(sheet, empty)}
    for kind, rows in kinds.items():
        if rows.any():
            said.append(f"Skipped {counted(rows.sum(), kind)}: row {listed(sheet.rows[rows][:8], rows.sum())}.")
    clutter = np.logical_or.reduce(list(kinds.values()))
    if clutter.all():
        raise _no_samples()
    if clutter.any():
        sheet.keep_rows(~clutter)


def _repeated_headers(sheet: Sheet) -> Mask:
    repeated = np.full(len(sheet.rows), any(column.unread.any() for column in sheet.columns))
    for column in sheet.columns:
        if repeated.any():
            repeated &= is_among(column.text, [column.name])
    return repeated


def _footnotes(sheet: Sheet, empty: Mask) -> Mask:
    """Closing rows with words but no values. A last site with no species is the same, but for its wording."""
    first, *others = sheet.columns
    footnote = np.zeros(len(empty), bool)
    start = len(empty)
    while start and others and all(column.blank[start - 1] or column.unread[start - 1] for column in others):
        if sum(not column.blank[start - 1] for column in others) > max(1, len(others) // 2):
            break
        start -= 1
    if start in (0, len(empty)):
        return footnote
    names = first.text[max(0, start - 100) : start].to_pylist()
    most_words = max(len(name.split()) for name in names)
    numbered = first.unread[:start].mean() < 0.2
    for row in range(start, len(empty)):
        text = first.text[row].as_py()
        is_prose = NOTE.match(text) or len(text.split()) > most_words + 1 or (numbered and not re.search("[0-9]", text))
        after_gap = empty[row - 1] and len(text.split()) != most_words
        if not empty[row] and (is_prose or after_gap or not text):
            footnote[row:] = ~empty[row:]
            break
    return footnote


def _no_samples() -> SomlabError:
    return SomlabError("The table has a header but no samples: check that the file was saved whole.")
