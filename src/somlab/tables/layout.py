"""Finding the table among the rows of a file: its header, and what lies above and around it."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice, zip_longest
from typing import Any

import numpy as np
import pyarrow as pa

from somlab.errors import SomlabError, counted, listed
from somlab.tables.clutter import NOTE
from somlab.tables.marks import BLANK, COVER_CODES, MEANT_AS_NUMBER, MISSING, NUMBER_LIKE, NUMBER_WITH_UNIT
from somlab.tables.numbers import decimal_mark, parse, tidied
from somlab.tables.options import ReadOptions
from somlab.tables.sheet import Sheet
from somlab.tables.vocabulary import names_samples, names_variables

HEAD_ROWS = 200
_ROWS_AT_ONCE = 20_000
_VALUE = re.compile(f"{NUMBER_LIKE}|{NUMBER_WITH_UNIT}")
_MEANT_AS_NUMBER = re.compile(MEANT_AS_NUMBER)
_PC_ORD_TYPES = {"Q", "C", "M"}

Row = list[str]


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
        header, body_start = _guess_header(rows, options, said)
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


def _guess_header(rows: list[Row], options: ReadOptions, said: list[str]) -> tuple[int | None, int]:
    filled = [sum(map(bool, row)) for row in rows]
    # A title or a preamble fills few cells; a header may leave its corner empty.
    first = next(
        number
        for number, row in enumerate(rows)
        if filled[number]
        and filled[number] + (not row[0]) >= 0.7 * max(filled)
        and not (set(row) - {""} <= _PC_ORD_TYPES and filled[number] > len(set(row) - {""}))
        and not (row[0].startswith("#") and filled[number] < max(filled))
    )
    below = [row for row in rows[first + 1 :] if any(row)][:40]
    numeric = [
        position
        for position, cells in enumerate(zip_longest(*below, fillvalue=""))
        if sum(map(_is_value, cells)) * 2 >= sum(map(bool, cells)) > 0
    ]

    def in_numeric_columns(row: Row) -> Row:
        return [row[position] for position in numeric if position < len(row) and row[position]]

    def is_wordy(row: Row) -> bool:
        cells = in_numeric_columns(["", *row[1:]])
        words = [cell for cell in cells if cell not in BLANK]
        # Dashes alone are units only if the row has no name, and no other row uses them.
        only_dashes = bool(cells) and row[0] in BLANK and not any("-" in other for other in below[1:])
        return not any(map(_is_value, words)) and (bool(words) or only_dashes)

    if options.transpose:
        # Rows that describe the samples may come before the one that names them.
        closer = (n for n in range(first, min(first + 4, len(rows) - 1)) if filled[n] >= filled[first])
        if len(set(rows[first])) < filled[first] / 2:
            first = next((number for number in closer if len(set(rows[number])) >= filled[number]), first)
        return first, first + 1
    if _numbers_the_columns(rows[first]) and first + 2 < len(rows) and is_wordy(rows[first + 1]):
        first += filled[first + 1] >= filled[first] and len(set(rows[first + 1])) > filled[first] / 2
    cells = in_numeric_columns(rows[first])
    if cells and all(map(_is_value, cells)):
        if not _numbers_are_names(rows[first], cells, first_is_numeric=0 in numeric):
            said.append(f"Row {first + 1} holds numbers, so it is a sample (--header {first + 1} if they are names).")
            return None, first
        said.append(f"The numbers in row {first + 1} are the column names (--header 0 if they are a sample).")
        return first, first + 1
    # Group names above the header and units below it are words too, but they repeat.
    stop = first + 1
    while stop < min(first + 4, len(rows) - 1) and is_wordy(rows[stop]):
        stop += 1
    header = max(range(first, stop), key=lambda number: len(set(rows[number]) - {""}))
    return header, stop + (stop + 1 < len(rows) and _numbers_the_columns(rows[stop]))


def _numbers_the_columns(row: Row) -> bool:
    """An empty corner, and then 1, 2, 3 and so on."""
    cells = list(filter(None, row))
    return len(cells) >= 5 and not row[0] and cells == [str(number + 1) for number in range(len(cells))]


def _is_value(cell: str) -> bool:
    return bool(cell) and (bool(_MEANT_AS_NUMBER.match(cell)) or cell in (*MISSING, *BLANK, *COVER_CODES))


@np.errstate(over="ignore", invalid="ignore")  # a cell may hold 1e308 or infinity
def _numbers_are_names(row: Row, cells: Row, first_is_numeric: bool) -> bool:
    """Years, wavelengths or plot numbers across the top, as opposed to a first sample."""
    if len(set(cells)) < len(cells):
        return False
    corner = row[0]
    if (not corner and not first_is_numeric) or (corner and (names_samples(corner) or names_variables(corner))):
        return True
    try:
        steps = np.diff([float(cell) for cell in cells])
    except ValueError:
        return False
    evenly_spaced = len(steps) > 0 and steps[0] != 0 and np.allclose(steps, steps[0])
    counts_from_zero = cells == [str(number) for number in range(len(cells))]
    return counts_from_zero or bool((evenly_spaced and len(steps) >= 3) or (len(steps) >= 9 and (steps > 0).all()))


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
