"""Finding the table among the rows of a file: its header, and what lies above and around it."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any

import numpy as np
import pyarrow as pa

from somlab.errors import SomlabError, counted, listed
from somlab.tables.clutter import NOTE
from somlab.tables.header import guess_header
from somlab.tables.marks import NUMBER_LIKE, NUMBER_WITH_UNIT
from somlab.tables.numbers import decimal_mark, parse, tidied
from somlab.tables.options import ReadOptions
from somlab.tables.sheet import Row, Sheet

HEAD_ROWS = 200
_ROWS_AT_ONCE = 20_000
_VALUE = re.compile(f"{NUMBER_LIKE}|{NUMBER_WITH_UNIT}")


@dataclass
class Layout:
    header: Row
    body_start: int  # rows above the first sample


def sheet_of_rows(rows: Iterator[Row], options: ReadOptions, separator: str | None, said: list[str]) -> Sheet:
    """The table in rows of text."""
    head = list(islice(rows, HEAD_ROWS + (options.header or 0)))
    layout = find_layout(head, options, said)
    return sheet_of_body(chain(head[layout.body_start :], rows), layout, options.decimal, separator, said)


def sheet_of_body(
    body: Iterable[Row], layout: Layout, decimal: str | None, separator: str | None, said: list[str]
) -> Sheet:
    return sheet_of_texts(_texts(body, layout, said), layout, decimal, separator)


def sheet_of_texts(texts: list[Any], layout: Layout, decimal: str | None, separator: str | None) -> Sheet:
    texts = list(map(tidied, texts))
    decimal = decimal or decimal_mark(pa.chunked_array(texts), separator)
    columns = [parse(name, text, decimal) for name, text in zip(layout.header, texts, strict=True)]
    return Sheet(columns, np.arange(len(texts[0])) + layout.body_start + 1, decimal)


def find_layout(head: list[Row], options: ReadOptions, said: list[str]) -> Layout:
    """Choose the header among the first rows."""
    rows = [[cell.strip() for cell in row] for row in head]
    if not any(map(any, rows)):
        raise SomlabError("The table is empty: check that it is the right file, and that it was saved whole.")
    if options.header is None:
        header, body_start = guess_header(rows, options, said)
    elif 0 <= options.header <= len(rows):
        header, body_start = options.header - 1 if options.header else None, options.header
    else:
        raise SomlabError(f"--header {options.header} is not a row of the table: count from 1, or give 0 for none.")
    skipped = [number for number in range(body_start) if number != header and any(rows[number])]
    if skipped:
        first = " ".join(filter(None, rows[skipped[0]]))[:40]
        said.append(
            f"Skipped {counted(len(skipped), 'row')} around the header: {listed(n + 1 for n in skipped)} ({first!r})."
        )
    body = [row for row in rows[body_start:] if any(row)]
    if header is None:
        return Layout([f"V{number + 1}" for number in range(max(map(len, body)))], body_start)
    names = [" ".join(name.split()) for name in tidied(pa.array(rows[header], pa.string())).to_pylist()]
    if body and all(len(row) == len(names) + 1 for row in body) and any(row[-1] for row in body):
        said.append("The header is one name short, as R writes it: the first column holds the sample names.")
        names.insert(0, "")
    return Layout(names, body_start)


def _texts(body: Iterable[Row], layout: Layout, said: list[str]) -> list[Any]:
    """The body as one Arrow array a column."""
    width = len(layout.header)
    chunks: list[list[Any]] = [[] for _ in range(width)]
    short: list[tuple[int, int]] = []
    numbered = enumerate(body, layout.body_start + 1)
    has_gaps = False
    while batch := list(islice(numbered, _ROWS_AT_ONCE)):
        if len(batch) < _ROWS_AT_ONCE:
            _rejoin_footnotes([row for _, row in batch], width)
        for number, row in batch:
            has_gaps = has_gaps or (any(row) and "" in row[: width - 1])
            if len(row) != width and any(_VALUE.match(cell.strip()) for cell in row[1:]):
                if "".join(row[width:]).strip():
                    raise _ragged(number, len(row), width)
                if any(layout.header[len(row) :]):
                    short.append((number, len(row)))
        padded = (row if len(row) == width else (row + [""] * width)[:width] for _, row in batch)
        for chunk, cells in zip(chunks, zip(*padded, strict=True), strict=True):
            chunk.append(pa.array(cells, pa.string()))
    # Some programs leave off the empty cells at a row's end. In a table without gaps, a short row has lost a cell.
    if short and not has_gaps:
        raise _ragged(*short[0], width)
    if short:
        said.append(f"Filled out {counted(len(short), 'short row')} with blanks: {listed(row for row, _ in short)}.")
    return [pa.chunked_array(chunk, pa.string()).combine_chunks() for chunk in chunks]


def _rejoin_footnotes(last_rows: list[Row], width: int) -> None:
    """The comma in 'Source: Smith, 1987' is no separator, and the year is no value."""
    for row in filter(any, reversed(last_rows)):
        if len(row) >= width or not NOTE.match(row[0]) or " " not in row[0].strip():
            break
        row[:] = [",".join(row)]


def _ragged(number: int, cells: int, width: int) -> SomlabError:
    return SomlabError(
        f"Row {number} has {cells} cells where the header has {width}: mend that row, or give --separator or --header."
    )
