"""CSV, TSV and their kin. Below its head, a large file is parsed by Arrow in pieces, on all cores."""

import codecs
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from itertools import islice, pairwise, takewhile
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.csv

from somlab.compute.threads import in_order, thread_count
from somlab.errors import SomlabError, counted, listed, warn
from somlab.tables.cells import CODED, DASH, DECIMAL_MARKS, EMPTY, NA, TEXT, Cells, matches
from somlab.tables.formats.grid import Dialect, Grid
from somlab.tables.formats.text import Row, decoded, find_separator, split_rows
from somlab.tables.vocabulary import BLANKS, MISSING, starts_note

LARGE_BYTES, PIECE_BYTES = 1 << 20, 2 << 20
_HEAD_LINES, _LONGEST_LINE, _ROWS_AT_ONCE = 200, 1 << 22, 20_000
_BLOCK_BYTES = 256 << 10  # Arrow converts column by column, which is quickest while the block stays in the cache
_SPARE = 1.1  # room that is never written to takes no memory
_NUMBER = re.compile(r"\s*[-+<]?[.,]?[0-9][0-9.,' ]*(?:[eE][-+]?[0-9]+)?%?\s*")
# Arrow has one null, but a blank may mean zero where NA never does, so the kinds are tried in turn.
# The dash comes last, since looking for it slows down every negative number.
_NULLS = {EMPTY: ("",), NA: MISSING, DASH: BLANKS, 0: ()}


def read_delimited(path: Path, dialect: Dialect) -> Grid:
    if path.stat().st_size > LARGE_BYTES:
        with suppress(SomlabError, UnicodeError):  # reading it whole names the fault, or finds none
            return _read_large(path, dialect)
    return _read_whole(path.read_bytes(), dialect)


def _read_whole(raw: bytes, dialect: Dialect) -> Grid:
    text, encoding = decoded(raw, dialect.encoding)
    if encoding == "cp1252" and not dialect.encoding:
        warn("Read the text as Windows-1252 (--encoding if the names look wrong).")
    separator = find_separator(text, dialect.separator)
    rows = list(split_rows(text, separator))
    if separator == " ":
        _without_comments(rows)
    head = [row for row in rows[:_HEAD_LINES] if len(row) > 1] or [[]]
    body = head[1:]
    if body and all(len(row) == len(head[0]) + 1 for row in body) and any(row[-1] for row in body):
        warn("The header is one name short, as R writes it: the first column holds the sample names.")
        head[0].insert(0, "")
    width, short = _checked_width(rows)
    if short:
        warn(f"Filled out {counted(len(short), 'short row')} with blanks: {listed(short)}.")
    starts = range(0, len(rows) or 1, _ROWS_AT_ONCE)
    bands = (([Cells.of_rows(rows[start : start + _ROWS_AT_ONCE], width)], len(rows)) for start in starts)
    return Grid(Cells.gathered(bands), Dialect(encoding=encoding, separator=separator))


def _without_comments(rows: list[Row]) -> None:
    """NumPy and astronomers' catalogues put a # before the header, which a space would make a name of its own."""
    comments = list(takewhile(lambda row: row[:1] == ["#"], rows))
    first = next(filter(None, rows[len(comments) :]), [])
    headless = any(map(_NUMBER.fullmatch, first))
    headers = [row for row in comments if len(row) == len(first) + 1 and not any(map(_NUMBER.fullmatch, row))]
    for row in comments:
        del row[: 1 if headless and headers and row is headers[0] else None]


def _checked_width(rows: list[Row], width: int = 0) -> tuple[int, list[int]]:
    """The table's width and its short rows. A row that has gained or lost a cell among its numbers is refused."""
    short, width_known, after_gap = [], bool(width), False
    for number, row in enumerate(rows, 1):
        if len(row) == width and width_known:
            continue
        if 1 < len(row) < width and starts_note(row[0]) and " " in row[0].strip():
            row[:] = [",".join(row)]  # the comma in 'Source: Smith, 1987' is no separator
        if not any(map(_NUMBER.fullmatch, row[1:])):
            width, after_gap = max(width, len(row)), after_gap or (width_known and not any(row))
        elif not width_known and (len(row) >= width):
            width, width_known = len(row), len(row) == width
        elif "".join(row[width:]).strip():
            raise _ragged(number, len(row), width)
        elif len(row) < width and not after_gap:
            short.append((number, len(row)))
    # Some programs leave off the empty cells at a row's end. In a table without gaps, a short row has lost a cell.
    full = [row for row in rows if len(row) >= width]
    short = [(number, count) for number, count in short if any(any(row[count:]) for row in full)]
    filled = cache(lambda count: sum(any(row[count:]) for row in full) / len(full))  # a last column of remarks is not
    lost = [(number, count) for number, count in short if filled(count) > 0.5 or not rows[number - 1][-1]]
    if lost and not any(any(row) and "" in row[1 : width - 1] for row in rows):
        raise _ragged(*lost[0], width)
    return width, [number for number, _ in short]


def _ragged(row: int, cells: int, width: int) -> SomlabError:
    return SomlabError(f"Row {row} has {cells} cells where the table has {width}: fix that row, or give --separator.")


def _read_large(path: Path, dialect: Dialect) -> Grid:
    with path.open("rb") as file:
        lines = list(islice(iter(lambda: file.readline(_LONGEST_LINE), b""), _HEAD_LINES))
        size, cuts = path.stat().st_size, [file.tell()]
        while cuts[-1] < size and lines[-1].endswith(b"\n"):
            file.seek(cuts[-1] + max(PIECE_BYTES, len(lines[-1]) * PIECE_BYTES // 2000))
            file.readline()
            cuts.append(min(size, file.tell()))
    if len(cuts) < 2 or b"\0" in lines[0] or not all(line.endswith(b"\n") for line in lines):
        raise SomlabError("The file cannot be cut at the ends of lines.")
    grid = _read_whole(b"".join(lines), dialect)
    head, (_, encoding, separator, *_) = grid.cells, grid.dialect
    if separator == " " or not separator.isascii():
        raise SomlabError("Arrow cannot split at this separator.")
    # Text is kept where the spelling matters, as in a site called 007, or is beyond Arrow, as in 5%.
    spelt = matches(head.words.fill_null(""), "^0[0-9]|[%' ]|^[0-9]{15}")[head.codes] & ~head.has(TEXT)
    as_text = spelt.any(axis=0) | head[len(head) // 2 :].has(CODED).any(axis=0)
    marks = [mark for mark, kinds in DECIMAL_MARKS.items() if head[len(head) // 2 :, ~as_text].any(sum(kinds))]
    decimal, names = dialect.decimal or "".join(marks[:1]), list(map(str, range(head.values.shape[1])))
    block_size = min(max(_BLOCK_BYTES, 256 * max(map(len, lines))), 1 << 28)
    reading = pyarrow.csv.ReadOptions(use_threads=False, block_size=block_size, column_names=names)

    def content(first: int, stop: int) -> bytes:
        with path.open("rb") as file:
            file.seek(first)
            raw = file.read(stop - first)
        return raw if codecs.lookup(encoding).name == "utf-8" else raw.decode(encoding).encode()

    def quick(span: tuple[int, int]) -> tuple[list[Cells], bool]:
        """The columns, unless the rows are irregular, and whether a quotation mark is left open."""
        quoted = b'"' in (raw := content(*span))
        unbalanced = quoted and raw.count(b'"') % 2 == 1
        if unbalanced or (quoted and f'{separator} "'.encode() in raw):  # Arrow sees no quoting after a space
            return [], unbalanced
        parsing = pyarrow.csv.ParseOptions(delimiter=separator, newlines_in_values=quoted, ignore_empty_lines=False)
        for null, nulls in _NULLS.items():
            types = dict(zip(names, np.where(as_text | (not null), "string", "double").tolist(), strict=True))
            # While no decimal mark has been seen, a number with either goes the way of text, which notes it.
            converting = pyarrow.csv.ConvertOptions(column_types=types, null_values=nulls, decimal_point=decimal or "~")
            with suppress(pa.ArrowInvalid):
                table = pyarrow.csv.read_csv(pa.BufferReader(raw), reading, parsing, converting)
                return Cells.of_table(table, null), False
        return [], False

    def bands() -> Iterator[tuple[list[Cells], int]]:
        yield [head], int(_SPARE * size / np.median(list(map(len, lines))))
        spans, count, begin, in_quotes = list(pairwise(cuts)), len(head), cuts[0], False
        for (first, stop), (band, unbalanced) in zip(spans, in_order(quick, spans, thread_count(None)), strict=True):
            in_quotes ^= unbalanced
            if in_quotes and stop < size:  # the cut fell inside a cell of several lines
                continue
            if not (band := quick((begin, stop))[0] if begin < first else band):
                rows = list(split_rows(content(begin, stop).decode(), separator))
                if _checked_width(rows, len(names)) != (len(names), []):
                    raise SomlabError("The rows differ in length.")
                band = [Cells.of_rows(rows, len(names))]
            begin, count = stop, count + len(band[0])
            yield band, int(_SPARE * count * size / stop)

    cells = Cells.gathered(bands())
    pa.default_memory_pool().release_unused()  # Arrow would keep the pieces' memory for itself
    return Grid(cells, grid.dialect._replace(decimal=decimal))
