"""Large text files: the head gives the layout, and pandas' C parser reads the body.

If the body breaks the head's pattern, with a footnote or a word among the numbers, it is cut into pieces, and only
the pieces at fault are read the slow way that a small file is.
"""

import codecs
import io
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice, pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from somlab.engine.threads import in_order, thread_count
from somlab.errors import SomlabError
from somlab.tables.formats.text import decoded, find_separator, split_rows
from somlab.tables.layout import HEAD_ROWS, Layout, find_layout, sheet_of_body
from somlab.tables.marks import BLANK, MISSING
from somlab.tables.numbers import matches, parse, tidied
from somlab.tables.options import ReadOptions
from somlab.tables.sheet import Column, Sheet, is_whole
from somlab.tables.vocabulary import names_samples

PIECE_BYTES = 4 << 20
_LONGEST_LINE = 1 << 22


@dataclass
class _Pattern:
    path: Path
    encoding: str
    separator: str
    decimal: str | None  # None while only whole numbers have been seen
    header: list[str]
    numeric: list[bool]
    # The parser has one NaN, but a blank may mean zero where NA never does. The other kind breaks the pattern.
    nan_is_blank: bool
    spaced: bool  # a space follows each separator, and takes time to skip

    def bytes_between(self, start: int, stop: int) -> bytes:
        with self.path.open("rb") as file:
            file.seek(start)
            return file.read(stop - start)


def read_large(path: Path, options: ReadOptions, said: list[str]) -> Sheet | None:
    """None if the file has few lines, cannot be cut at their ends, or has a fault, which reading it whole names."""
    with path.open("rb") as file:
        lines = list(islice(iter(lambda: file.readline(_LONGEST_LINE), b""), HEAD_ROWS))
    if len(lines) < HEAD_ROWS or not all(line.endswith(b"\n") for line in lines) or b"\0" in lines[0]:
        return None
    try:
        text, encoding = decoded(b"".join(lines), options.encoding, said)
        separator = find_separator(text, options)
        head = list(split_rows(text, separator))
        layout = find_layout(head, options, said)
        skipped = layout.body_start
        one_line_each = not any("\n" in cell for row in head[:skipped] for cell in row) and len(head) <= len(lines)
        if separator == " " or skipped >= len(head) or not one_line_each:
            return None
        model = sheet_of_body(head[skipped:], layout, options.decimal, separator, [])
        numeric = list(map(_holds_plain_numbers, model.columns))
        has_na = any((np.isnan(column.values) & ~column.blank & ~column.unread).any() for column in model.columns)
        encoding = codecs.lookup(options.encoding or ("utf-8" if text.isascii() else encoding)).name
        spaced = f"{separator} " in text
        proven = options.decimal or not all(is_whole(column.values) for column in model.columns)
        decimal = model.decimal if proven else None
        pattern = _Pattern(path, encoding, separator, decimal, layout.header, numeric, not has_na, spaced)
        start = sum(map(len, lines[:skipped]))
        columns = _regular(pattern, start, path.stat().st_size, skipped) or [
            _concatenated(pieces) for pieces in zip(*_pieces(pattern, start, skipped, said), strict=True)
        ]
    except (SomlabError, UnicodeError):
        return None
    return Sheet(columns, np.arange(len(columns[0].values)) + skipped + 1, model.decimal)


def _holds_plain_numbers(column: Column) -> bool:
    """False where the spelling matters, as in a site called 007, or is beyond the parser, as in 5%."""
    if column.unread.any() or column.blank.all() or matches(column.text, "^0[0-9]|[%' ]|^[0-9]{15}").any():
        return False
    return not names_samples(column.name) or is_whole(column.values)


def _pieces(pattern: _Pattern, start: int, rows_above: int, said: list[str]) -> Iterator[list[Column]]:
    size = pattern.path.stat().st_size
    cuts = [start]
    with pattern.path.open("rb") as file:
        while cuts[-1] < size:
            file.seek(cuts[-1] + PIECE_BYTES)
            file.readline()
            cuts.append(min(size, file.tell()))

    spans = list(pairwise(cuts))
    regular = in_order(lambda span: _regular(pattern, *span), spans, thread_count(None))
    for span, piece in zip(spans, regular, strict=True):
        if piece is None:
            rows = split_rows(pattern.bytes_between(*span).decode(pattern.encoding), pattern.separator)
            sheet = sheet_of_body(rows, Layout(pattern.header, rows_above), pattern.decimal, pattern.separator, said)
            if sheet.decimal != (pattern.decimal or "."):
                raise SomlabError("The decimal mark differs from the one assumed so far.")
            piece = sheet.columns
        rows_above += len(piece[0].values)
        yield piece


def _regular(pattern: _Pattern, start: int, stop: int, rows_above: int | None = None) -> list[Column] | None:
    """With `rows_above`, the stretch is the whole body: given the path, pandas 3.1 reads it on all cores."""
    numeric = [position for position, flag in enumerate(pattern.numeric) if flag]
    try:
        frame = pd.read_csv(
            io.BytesIO(pattern.bytes_between(start, stop)) if rows_above is None else pattern.path,
            skiprows=rows_above,
            compression=None,
            sep=pattern.separator,
            decimal=pattern.decimal or ".",
            encoding=pattern.encoding,
            header=None,
            dtype={position: float if flag else "string[pyarrow]" for position, flag in enumerate(pattern.numeric)},
            keep_default_na=False,
            na_values=dict.fromkeys(numeric, BLANK if pattern.nan_is_blank else MISSING),
            skip_blank_lines=False,
            skipinitialspace=pattern.spaced,
        )
    except ValueError:
        return None
    if frame.shape[1] != len(pattern.header):
        return None
    columns = []
    for name, is_numeric, (_, cells) in zip(pattern.header, pattern.numeric, frame.items(), strict=True):
        if is_numeric:
            column = Column.of_numbers(name, cells.to_numpy())
            if pattern.nan_is_blank and np.isnan(column.total()):
                column.blank = np.isnan(column.values)
            columns.append(column)
        else:
            columns.append(parse(name, tidied(pa.array(cells, pa.string())), pattern.decimal or "."))
    # The parser fills out short rows without a word.
    maybe_short = (np.isnan(columns[-1].values) & ~columns[-1].unread).any()
    if maybe_short and _separators(pattern.bytes_between(start, stop), pattern, columns) != len(frame) * (
        len(columns) - 1
    ):
        return None
    return columns


def _separators(raw: bytes, pattern: _Pattern, columns: list[Column]) -> int:
    """How many lie between cells, and not inside quoted ones."""
    texts = [column.typed for column in columns if column.typed is not None]
    quoted = sum(pc.sum(pc.count_substring(text, pattern.separator)).as_py() for text in texts)
    return int(raw.count(pattern.separator.encode(pattern.encoding)) - quoted)


def _concatenated(pieces: tuple[Column, ...]) -> Column:
    column = Column.of_numbers(pieces[0].name, np.concatenate([piece.values for piece in pieces]))
    if any(piece.blank.any() or piece.unread.any() for piece in pieces):
        column.blank = np.concatenate([piece.blank for piece in pieces])
        column.unread = np.concatenate([piece.unread for piece in pieces])
    if column.unread.any() or all(piece.typed is not None for piece in pieces):
        texts = [piece.text.cast(pa.string()) for piece in pieces]  # pandas 2 gives large strings
        column.typed = pa.chunked_array([part for text in texts for part in getattr(text, "chunks", [text])])
    return column
