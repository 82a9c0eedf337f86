"""CSV, TSV and their kin."""

import csv
import io
import re
from collections.abc import Iterator
from itertools import islice
from pathlib import Path

import charset_normalizer
import clevercsv
import numpy as np
import pyarrow as pa
import pyarrow.csv

from somlab.errors import SomlabError
from somlab.tables.layout import HEAD_ROWS, Row, find_layout, sheet_of_rows
from somlab.tables.marks import BLANK, MISSING
from somlab.tables.numbers import of_arrow
from somlab.tables.options import ReadOptions
from somlab.tables.sheet import Column, Sheet
from somlab.tables.vocabulary import names_samples

HEAD_BYTES = 1 << 20  # a file larger than this is read by Arrow, on all cores, if it is regular enough


def read_delimited(path: Path, options: ReadOptions, said: list[str]) -> Sheet:
    if path.stat().st_size > HEAD_BYTES and not (options.transpose or options.cover_scale):
        said_if_regular: list[str] = []
        if sheet := _read_regular(path, options, said_if_regular):
            said += said_if_regular
            return sheet
    text, _ = decoded(path.read_bytes(), options.encoding, said)
    separator = _separator(text, options)
    return sheet_of_rows(_rows(text, separator), options, separator, said)


def decoded(raw: bytes, encoding: str | None, said: list[str]) -> tuple[str, str]:
    """The text and its encoding."""
    if encoding is None:
        # Left to choose among all code pages, the library takes a lone é for Urdu.
        match = charset_normalizer.from_bytes(raw, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=10).best()
        encoding = match.encoding if match else "utf_8"
        if encoding == "cp1252" and not raw.isascii():
            said.append("Read the text as Windows-1252 (--encoding if the names look wrong).")
    try:
        text = raw.decode(encoding).removeprefix("\N{BOM}").removesuffix("\x1a")  # DOS ended files so
    except (UnicodeError, LookupError):
        raise SomlabError(f"The file is not text in {encoding}: save it as CSV UTF-8, or give --encoding.") from None
    if text.count("\0", 0, 1000) > len(text[:1000]) // 10:
        raise SomlabError("The file is not a table of text: save it as CSV UTF-8 or xlsx, or give --encoding.")
    return text, encoding


def _separator(text: str, options: ReadOptions) -> str:
    if options.separator is None:
        lines = [line[:2000] for line in text[:HEAD_BYTES].replace("\0", "").splitlines()[:40] if line.strip()]
        dialect = clevercsv.Sniffer().sniff("\n".join(lines), delimiters=",;\t| ") if lines else None
        return (dialect and dialect.delimiter) or ","
    separator = {"tab": "\t", r"\t": "\t", "space": " "}.get(options.separator, options.separator)
    if len(separator) != 1 or separator in '"\r\n':
        raise SomlabError(f"--separator cannot be {separator!r}: give one character, 'tab' or 'space'.")
    return separator


def _rows(text: str, separator: str) -> Iterator[Row]:
    lines = io.StringIO(text, newline=None)
    reader = csv.reader(
        map(str.strip, lines) if separator == " " else lines, delimiter=separator, skipinitialspace=True, strict=True
    )
    line = 0
    try:
        for row in reader:
            line = reader.line_num
            yield row
    except csv.Error:
        raise SomlabError(
            f"A quotation mark on line {line + 1} is not closed at the end of its cell: mend it."
        ) from None


def _read_regular(path: Path, options: ReadOptions, said: list[str]) -> Sheet | None:
    """Learn the layout from the head, and let Arrow parse the body. None if the body breaks the head's pattern."""
    with path.open("rb") as file:
        raw = file.read(HEAD_BYTES)
    try:
        text, encoding = decoded(raw[: max(raw.rfind(b"\n"), raw.rfind(b"\r"), 0)], options.encoding, said)
        separator = _separator(text, options)
        head = list(islice(_rows(text, separator), HEAD_ROWS))
        model = sheet_of_rows(iter(head), options, separator, said)
    except SomlabError:  # the cut may be to blame; the whole file will tell
        return None
    skipped = find_layout(head, options, []).body_start
    if not len(model.rows) or any("\n" in cell for row in head[:skipped] for cell in row):
        return None
    numeric = [position > 0 and _holds_plain_numbers(column) for position, column in enumerate(model.columns)]
    # Arrow has one kind of null, and a blank may mean zero where NA never does. The other kind breaks the pattern.
    null_is_blank = not any(cell in MISSING for row in head[skipped:] for cell in row)
    keys = [str(position) for position in range(len(numeric))]
    try:
        cells = pyarrow.csv.read_csv(
            path,
            pyarrow.csv.ReadOptions(
                column_names=keys, skip_rows=skipped, encoding="utf8" if text.isascii() else encoding
            ),
            pyarrow.csv.ParseOptions(separator, newlines_in_values='"' in text, ignore_empty_lines=False),
            pyarrow.csv.ConvertOptions(
                column_types={
                    key: pa.float64() if flag else pa.string() for key, flag in zip(keys, numeric, strict=True)
                },
                null_values=BLANK if null_is_blank else MISSING,
                decimal_point=model.decimal,
            ),
        ).columns
    except (pa.ArrowInvalid, UnicodeError):
        return None
    # Each column leaves the list as it is converted, so that the table is never held twice.
    columns = [of_arrow(column.name, cells.pop(0), model.decimal, null_is_blank) for column in model.columns]
    return Sheet(columns, np.arange(len(columns[0].values)) + skipped + 1, model.decimal)


def _holds_plain_numbers(column: Column) -> bool:
    """False where the spelling matters, as in a site called 007, or is beyond Arrow, as in 5%."""
    spelled = any(re.match(r"0[0-9]|.*[%' ]", cell) for cell in column.text.to_pylist())
    return not (spelled or column.unread.any() or column.blank.all() or names_samples(column.name))
