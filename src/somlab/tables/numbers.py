"""From the text of cells to numbers."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any
from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from somlab.errors import SomlabError
from somlab.tables.marks import BLANK, MISSING
from somlab.tables.sheet import Column, Mask

_SPACES = "\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}"
_PLAIN_SPACES = dict.fromkeys(map(ord, _SPACES), " ")


def tidied(cells: Any) -> Any:
    """Text without surrounding spaces and with one spelling for each accent."""
    cells = pc.utf8_trim(cells.fill_null(""), " \t\r\n\0\N{ZERO WIDTH SPACE}\N{BOM}" + _SPACES)
    if pc.all(pc.string_is_ascii(cells), min_count=0).as_py():
        return cells
    return pa.array([normalize("NFC", cell).translate(_PLAIN_SPACES) for cell in cells.to_pylist()], pa.string())


def matches(text: Any, pattern: str) -> Mask:
    return np.asarray(pc.match_substring_regex(text, pattern))


def is_among(text: Any, marks: Sequence[str]) -> Mask:
    return np.asarray(pc.is_in(text, pa.array(marks, text.type)))


def parse(name: str, text: Any, decimal: str) -> Column:
    """Read every cell that is a number. Whether the rest matter is decided once the column's role is known."""
    if decimal == ".":
        with suppress(pa.ArrowInvalid):  # the usual case, and much the quickest: nothing but plain numbers
            pc.cast(text[:20], pa.float64())  # Arrow fails slowly: it words an error for every cell
            return replace(Column.of_numbers(name, np.asarray(pc.cast(text, pa.float64()))), typed=text)
    blank = is_among(text, BLANK)
    no_value = blank | is_among(text, MISSING)
    if not matches(text, "^[-+\N{MINUS SIGN}.,]*(?:[0-9]|(?i:inf))").any():
        return Column(name, np.full(len(text), np.nan), blank, ~no_value, text)
    plain = text
    readable = matches(plain, _plain_pattern(decimal))
    if not (readable | no_value).all():
        plain = _without_ornament(text, decimal)
        readable = matches(plain, _plain_pattern(decimal))
    if decimal == ",":
        plain = pc.replace_substring(plain, ",", ".")
    values = pc.cast(plain if readable.all() else pc.if_else(pa.array(readable), plain, "nan"), pa.float64())
    return Column(name, np.asarray(values), blank, ~(readable | no_value), text)


def of_arrow(name: str, cells: Any, decimal: str) -> Column:
    """A column of any Arrow type."""
    if pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type) or pa.types.is_decimal(cells.type):
        column = Column.of_numbers(name, np.asarray(pc.cast(cells, pa.float64(), safe=False)))
        if pa.types.is_integer(cells.type) and (np.abs(column.values) >= 1e10).any():
            column.typed = pc.cast(cells, pa.string()).fill_null("NA")  # long serial numbers keep every digit
        return column
    return parse(name, tidied(pc.cast(cells, pa.string())), decimal)


def decimal_mark(text: Any, separator: str | None) -> str:
    """The mark that most cells prove. '1,234' proves nothing, and is refused where nothing else settles it."""
    if separator != ";" and not pc.any(pc.match_substring(text, ",")).as_py():
        return "."
    marked = text.filter(pa.array(matches(text, "^[-+]?[0-9.,' ]*[.,][0-9]+(?:[eE][-+]?[0-9]+)? ?%?$")))
    unclear = matches(marked, r"^[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}$")
    points, commas = (
        (matches(_without_ornament(marked, mark), _plain_pattern(mark)) & ~unclear).sum() for mark in ".,"
    )
    if points or commas:
        return "," if commas > points else "."
    # Files with semicolons come from where the comma is the decimal mark.
    usual, other = (",", ".") if separator == ";" else (".", ",")
    doubtful = marked.filter(pa.array(unclear & matches(marked, re.escape(other))))
    if len(doubtful):
        raise SomlabError(
            f"{doubtful[0].as_py()!r} may have a decimal mark or a thousands mark: "
            f"say which the decimal mark is, with --decimal . or --decimal ,"
        )
    return usual if unclear.any() else "."


def _plain_pattern(decimal: str) -> str:
    return f"^[-+]?(?:(?:[0-9]+[{decimal}]?[0-9]*|[{decimal}][0-9]+)(?:[eE][-+]?[0-9]+)?|(?i:inf|infinity))$"


def _without_ornament(text: Any, decimal: str) -> Any:
    """Drop thousands marks, and percent signs if every number has one (5% beside 0.05 would be a guess)."""
    text = pc.replace_substring(text, "\N{MINUS SIGN}", "-")
    if matches(text, "%$").sum() >= matches(text, "^[-+.,]?[0-9]").sum() - is_among(text, ["0"]).sum():
        text = pc.replace_substring_regex(text, "([0-9])[ ]?%$", r"\1")
    thousands = f"[{',' if decimal == '.' else '.'}'\N{RIGHT SINGLE QUOTATION MARK} ]"
    grouped = pc.match_substring_regex(
        text, f"^[-+]?[1-9][0-9]{{0,2}}(?:{thousands}[0-9]{{3}})+(?:[{decimal}][0-9]*)?$"
    )
    return pc.if_else(grouped, pc.replace_substring_regex(text, thousands, ""), text)
