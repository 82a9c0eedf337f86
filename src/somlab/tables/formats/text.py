"""From bytes to rows of cells: the encoding, the separator and the quoting."""

import csv
import io
from collections.abc import Iterator

import charset_normalizer

from somlab.errors import SomlabError
from somlab.tables.formats.grid import DETECTED_ENCODINGS, DETECTED_SEPARATORS

Row = list[str]


def decoded(raw: bytes, encoding: str | None) -> tuple[str, str]:
    """The text and its encoding."""
    if not encoding:
        possible = charset_normalizer.from_bytes(raw, cp_isolation=DETECTED_ENCODINGS, threshold=10)
        names = (name for match in possible for name in match.could_be_from_charset)
        encoding = min(names, key=DETECTED_ENCODINGS.index, default="utf_8")
    try:
        text = raw.decode(encoding).removeprefix("\N{BOM}").removesuffix("\x1a")  # DOS ended files so
    except (UnicodeError, LookupError):
        raise SomlabError(f"The file is not text in {encoding}: save it as CSV UTF-8, or give --encoding.") from None
    if text.count("\0", 0, 1000) > len(text[:1000]) // 10:
        raise SomlabError("The file is not a table of text: save it as CSV UTF-8 or xlsx, or give --encoding.")
    return text, encoding


def find_separator(text: str, given: str) -> str:
    if not given:
        lines = [line for line in text[:1_000_000].replace("\0", "").splitlines()[:25] if line.strip()]
        counts = {mark: {line.count(mark) for line in lines} for mark in DETECTED_SEPARATORS}
        regular = [mark for mark, found in counts.items() if len(lines) > 1 and len(found) == 1 and min(found) > 1]
        if "\t" in regular or regular in ([","], [";"]):  # the semicolons of a lineage may be as regular as the tabs
            return "\t" if "\t" in regular else regular[0]
        import clevercsv  # late: slow to import

        start = "\n".join(line[:2000] for line in lines)
        dialect = clevercsv.Sniffer().sniff(start, delimiters=DETECTED_SEPARATORS) if lines else None
        return (dialect and dialect.delimiter) or ","
    separator = {"tab": "\t", r"\t": "\t", "space": " "}.get(given, given)
    if len(separator) != 1 or separator in '"\r\n':
        raise SomlabError(f"--separator cannot be {separator!r}: give one character, 'tab' or 'space'.")
    return separator


def split_rows(text: str, separator: str) -> Iterator[Row]:
    lines = io.StringIO(text, newline=None)
    reader = csv.reader(
        map(str.strip, lines) if separator == " " else lines, delimiter=separator, skipinitialspace=True, strict=True
    )
    line = 0
    try:
        for row in reader:
            line = reader.line_num
            yield row
    except csv.Error as error:
        if "limit" in str(error):
            raise SomlabError(
                f"A cell on line {line + 1} runs past {csv.field_size_limit():,} characters: "
                "close its quotation mark, or shorten it."
            ) from None
        raise SomlabError(
            f"A quotation mark on line {line + 1} is not closed at the end of its cell: fix it."
        ) from None
