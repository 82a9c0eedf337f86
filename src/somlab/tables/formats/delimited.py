"""CSV, TSV and their kin."""

from pathlib import Path

from somlab.tables.formats.large import read_large
from somlab.tables.formats.text import decoded, find_separator, split_rows
from somlab.tables.layout import sheet_of_rows
from somlab.tables.options import ReadOptions
from somlab.tables.sheet import Sheet

LARGE_BYTES = 1 << 20


def read_delimited(path: Path, options: ReadOptions, said: list[str]) -> Sheet:
    if path.stat().st_size > LARGE_BYTES:
        said_if_read: list[str] = []
        if sheet := read_large(path, options, said_if_read):
            said += said_if_read
            return sheet
    text, _ = decoded(path.read_bytes(), options.encoding, said)
    separator = find_separator(text, options)
    return sheet_of_rows(split_rows(text, separator), options, separator, said)
