"""From a piece of a large text file, cut at the ends of lines, to its columns."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.csv

from somlab.errors import SomlabError
from somlab.tables.formats.text import split_rows
from somlab.tables.layout import Layout, sheet_of_body, sheet_of_texts
from somlab.tables.marks import BLANK, MISSING
from somlab.tables.numbers import parse, tidied
from somlab.tables.sheet import Column, Sheet

_BLOCK_BYTES = 256 << 10  # Arrow converts column by column, which is quickest while the block stays in the cache
# Arrow has one null, but a blank may mean zero where NA never does, so the kinds are tried in turn.
# The dash comes last, since looking for it slows down every negative number.
_NULLS = (("",), MISSING, BLANK)


@dataclass
class Pattern:
    """What the head of the file leads us to expect."""

    encoding: str
    separator: str
    decimal: str | None  # None while only whole numbers have been seen
    header: list[str]
    numeric: list[bool]
    line_bytes: int


def quick_columns(raw: bytes, pattern: Pattern, quoted: bool) -> list[Column] | None:
    """None unless every row has as many cells as the header. `quoted` says whether there is any quotation mark."""
    if pattern.encoding != "utf-8":
        raw = raw.decode(pattern.encoding).encode()
    if quoted and f'{pattern.separator} "'.encode() in raw:  # Arrow sees no quoting after a space
        return None
    for nulls in _NULLS:
        if cells := _arrow_columns(raw, pattern, pattern.numeric, nulls, quoted):
            named = zip(pattern.header, cells, strict=True)
            return [_as_column(name, column, pattern, null_is_blank=nulls != MISSING) for name, column in named]
    if cells := _arrow_columns(raw, pattern, [False] * len(pattern.header), (), quoted):
        texts = [column.combine_chunks() for column in cells]
        return _in_pattern(
            sheet_of_texts(texts, Layout(pattern.header, 0), pattern.decimal, pattern.separator), pattern
        )
    return None


def slow_columns(raw: bytes, pattern: Pattern, rows_above: int, said: list[str]) -> list[Column]:
    rows = split_rows(raw.decode(pattern.encoding), pattern.separator)
    layout = Layout(pattern.header, rows_above)
    return _in_pattern(sheet_of_body(rows, layout, pattern.decimal, pattern.separator, said), pattern)


def _in_pattern(sheet: Sheet, pattern: Pattern) -> list[Column]:
    if sheet.decimal != (pattern.decimal or "."):
        raise SomlabError("The decimal mark differs from the one assumed so far.")
    return sheet.columns


def _arrow_columns(
    raw: bytes, pattern: Pattern, numeric: list[bool], nulls: Sequence[str], quoted: bool
) -> list[Any] | None:
    names = list(map(str, range(len(numeric))))
    types = {name: pa.float64() if flag else pa.string() for name, flag in zip(names, numeric, strict=True)}
    block = min(max(_BLOCK_BYTES, 256 * pattern.line_bytes), 1 << 28)
    try:
        table = pyarrow.csv.read_csv(
            pa.BufferReader(raw),
            pyarrow.csv.ReadOptions(use_threads=False, block_size=block, column_names=names),
            pyarrow.csv.ParseOptions(delimiter=pattern.separator, newlines_in_values=quoted, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(column_types=types, null_values=nulls, decimal_point=pattern.decimal or "."),
        )
    except pa.ArrowInvalid:
        return None
    return list(table.columns)


def _as_column(name: str, cells: Any, pattern: Pattern, null_is_blank: bool) -> Column:
    cells = cells.combine_chunks()
    if cells.type == pa.string():
        return parse(name, tidied(cells), pattern.decimal or ".")
    blank = np.asarray(cells.is_null()) if null_is_blank and cells.null_count else None
    return Column.of_numbers(name, cells.to_numpy(zero_copy_only=False), blank)
