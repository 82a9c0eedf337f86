"""A block of cells: what each holds, its number, and its text as typed."""

import mmap
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any, Self
from unicodedata import normalize

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from somlab.tables.vocabulary import BLANKS, MISSING

Floats = NDArray[np.float64]
Mask = NDArray[np.bool_]

# What a cell holds, as bits. A plain whole number, or one that the file stores as a number, has none.
EMPTY, DASH, NA, BELOW, ABOVE, COVER, TICK, FLAW, TEXT = (1 << bit for bit in range(9))
# How a number is spelt. 2.5 and 2,5 prove a decimal mark; 1.234 and 1,234 do not.
POINT, COMMA, UNCLEAR_POINT, UNCLEAR_COMMA, PERCENT = (1 << bit for bit in range(9, 14))
BLANK = EMPTY | DASH
NO_NUMBER = BLANK | NA | COVER | TICK | FLAW | TEXT
CODED = BELOW | ABOVE | COVER | TICK | FLAW | TEXT | PERCENT  # what takes a recipe to read
DECIMAL_MARKS = {".": (POINT, UNCLEAR_POINT), ",": (COMMA, UNCLEAR_COMMA)}

UNCALCULATED = "#UNCALCULATED!"  # stands for a workbook's formula that has no result
FORMULA_ERROR = "#[^ !?]{2,16}[!?]|err:[0-9]{3}"  # #DIV/0! and the rest in any language, and LibreOffice's Err:502

_MARKS = {
    **dict.fromkeys(["x", "\N{CHECK MARK}", "true", "yes", "y"], ("1", TICK)),
    **dict.fromkeys(["false", "no", "n"], ("0", TICK)),
    **dict.fromkeys(["r", "+", "2m", "2a", "2b"], ("1", COVER)),  # present; how much depends on the scale
}
_PLAIN = r"[-+]?(?:[0-9]+[.,]?[0-9]*|[.,][0-9]+)(?:[eE][-+]?[0-9]{1,2})?"
_GROUPED = re.compile(r"[-+]?[1-9][0-9]{0,2}([.,'\u2019 ])[0-9]{3}(?:\1[0-9]{3})*(?:(?!\1)[.,][0-9]*)?")
_NUMBER = "([<>≤≥]?)=? ?([-+]?[.,]?[0-9][0-9.,'\u2019 ]*?(?:e[-+]?[0-9]+)?) ?(%?)"
_NOT_DETECTED = (
    r"(?:<|below |under ) ?(?:[a-z. ]{2,5}|(?:the )?detection.*)|n[./]? ?d\.?|b\.?d\.?l?\.?|bl[do]q?|lo[dq]|tr\.?|trace"
    "|no[nt][- ]?detect(?:ed)?"
)
_BEFORE_LIMIT = r"(?:n\.?d\.?|b\.?d\.?l?\.?|< ?(?:lo[dq]|[mr]?dl)) ?(?:[<=:]|\(<?) ?"  # ND<0.5, <LOD (0.5)
_FLAWED = (
    r"-?[0-9.,]+ ?(?:±|\+/-) ?[0-9.,]+|[$€£]-?[0-9][0-9.,]*"
    r"|-?[0-9][0-9.,]*(?: [^0-9 ]{1,5}|°[cf]?|mm|cm|km|kg|mg|[*†]+)"
    f"|[-+]?inf(?:inity)?|not measured|{FORMULA_ERROR}"
)
_ANNOTATED = "^[$€£]?(-?[0-9][0-9.,]*)(?:[^0-9.,eE].*)?$"
_VALUES = "|".join([_NUMBER, _NOT_DETECTED, f"{_BEFORE_LIMIT}.*", _FLAWED, *map(re.escape, _MARKS)])
_NOT_TEXT = f"(?i)^(?:{_VALUES})$|[\uff0b-\uff1e\u2212]"
_SPACES = "\N{NO-BREAK SPACE}\N{NARROW NO-BREAK SPACE}\N{THIN SPACE}\N{IDEOGRAPHIC SPACE}"
_AS_SPACES = dict.fromkeys(map(ord, _SPACES), " ")
_AS_ASCII = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | {0x2212: ord("-")}  # full-width forms, minus
_NO_WORDS = pa.nulls(1, pa.string())


@dataclass(frozen=True)
class Cells:
    """Arrays of one shape, indexed as NumPy's are."""

    values: Floats  # NaN where a cell gives no number; for '<0.05' the limit
    kinds: NDArray[np.uint16]
    codes: NDArray[np.int32]  # positions in `words`; 0 where only the number is kept
    words: Any  # an Arrow array of text, which starts with a null

    @classmethod
    def of_numbers(cls, values: Floats, kinds: Any = 0) -> Self:
        kinds = np.broadcast_to(np.asarray(kinds, np.uint16), values.shape)
        return cls(values, kinds, np.broadcast_to(np.int32(0), values.shape), _NO_WORDS)

    @classmethod
    def of_text(cls, text: Any) -> Self:
        """From an Arrow array. Each distinct word is parsed once."""
        text = (text.combine_chunks() if isinstance(text, pa.ChunkedArray) else text).fill_null("")
        if len(pc.unique(text[:1000])) == 1000:  # names, which seldom repeat
            words, codes = _tidied(text), np.arange(len(text), dtype=np.int32)
        else:
            words, codes = _tidied((encoded := text.dictionary_encode()).dictionary), np.asarray(encoded.indices)
        values, kinds = _parsed(words)
        return cls(values[codes], kinds[codes], codes + 1, pa.concat_arrays([_NO_WORDS, words]))

    @classmethod
    def of_rows(cls, rows: Sequence[list[str]], width: int = 0) -> Self:
        width = width or max(map(len, rows), default=0)
        flat = [cell for row in rows for cell in (row if len(row) == width else (row + [""] * width)[:width])]
        cells, shape = cls.of_text(pa.array(flat, pa.string())), (len(rows), width)
        return cls(cells.values.reshape(shape), cells.kinds.reshape(shape), cells.codes.reshape(shape), cells.words)

    @classmethod
    def of_column(cls, column: Any, null: int = NA) -> "Cells":
        """From an Arrow array of text or floats."""
        if column.type != pa.string():
            column = column.chunk(0) if getattr(column, "num_chunks", 0) == 1 else column  # which is not copied
            values = column.to_numpy(zero_copy_only=False)[:, None]
            if np.isfinite(values).all():
                return cls.of_numbers(values)
            if not np.isinf(values).any():
                return cls.of_numbers(values, np.where(np.c_[column.is_null()], null, np.isnan(values) * NA))
            column = column.cast(pa.string()).fill_null("NA" if null == NA else "")
        return cls.of_text(column)[:, None]

    @classmethod
    def of_table(cls, table: Any, null: int = NA) -> list["Cells"]:
        """The parts of an Arrow table of text and floats. Plain numbers side by side are one part, which is quicker."""
        parts, whole = [], table.combine_chunks()
        plain = [column.type == pa.float64() and not column.null_count for column in whole.columns]
        for is_plain, run in groupby(range(len(plain)), plain.__getitem__):
            some = whole.select(list(run))
            values = some.to_batches()[0].to_tensor(row_major=False).to_numpy() if is_plain and len(some) else None
            if values is not None and np.isfinite(values).all():
                parts.append(cls.of_numbers(values))
            else:
                parts += [cls.of_column(column, null) for column in some.columns]
        return parts

    @classmethod
    def gathered(cls, bands: Iterable[tuple[Sequence["Cells"], int]]) -> "Cells":
        """Bands of rows, each of parts that stand side by side, and with the number of rows to expect in all.

        They are copied as they come, so that a large file's numbers are held once.
        """
        whole, words, top = cls.of_numbers(np.empty((0, 0))), [_NO_WORDS], 0
        count_of_words = 1
        for parts, expected in bands:
            bottom, left = top + len(parts[0]), 0
            if bottom > len(whole) or not top:
                shape = max(bottom, expected), sum(part.values.shape[1] for part in parts)
                earlier, whole = whole[:top], cls(np.empty(shape, order="F"), *_untouched(shape), _NO_WORDS)
                whole[:top, : earlier.values.shape[1]]._fill(earlier, 0)
            for part in parts:
                whole[top:bottom, left : (left := left + part.values.shape[1])]._fill(part, count_of_words)
                if len(part.words) > 1:
                    words.append(part.words)
                    count_of_words += len(part.words)
            top = bottom
        return replace(whole[:top], words=pa.concat_arrays(words))

    def _fill(self, part: "Cells", first_word: int) -> None:
        self.values[:] = part.values
        for ours, theirs, offset in ((self.kinds, part.kinds, 0), (self.codes, part.codes, first_word)):
            if any(theirs.strides) or theirs[:1, :1].any():
                np.add(theirs, offset, out=ours, where=theirs > 0)

    def __getitem__(self, where: Any) -> "Cells":
        return Cells(self.values[where], self.kinds[where], self.codes[where], self.words)

    def __len__(self) -> int:
        return len(self.values)

    def take(self, positions: Iterable[int], axis: int = 0) -> "Cells":
        """Rows or columns; an unbroken run of them is not copied."""
        chosen = np.asarray(positions, np.intp)
        unbroken = len(chosen) and chosen[-1] - chosen[0] == len(chosen) - 1 and (chosen[1:] > chosen[:-1]).all()
        return self[(slice(None),) * axis + (slice(chosen[0], chosen[-1] + 1) if unbroken else chosen,)]

    def transposed(self) -> "Cells":
        return Cells(self.values.T, self.kinds.T, self.codes.T, self.words)

    def has(self, kind: int) -> Mask:
        return np.asarray(self.kinds & kind != 0)

    def any(self, kind: int) -> bool:
        return bool(np.bitwise_or.reduce(self.kinds, axis=None) & kind)

    def all(self, kind: int, axis: int) -> Mask:
        if self.kinds.size and not (first := self.take([0], axis).has(kind)).any():  # spares a pass over a large table
            return first.squeeze(axis)
        return np.asarray(np.bitwise_and.reduce(self.kinds, axis=axis) & kind != 0)

    def text(self) -> Any:
        """An Arrow array, row by row."""
        codes, values = np.ravel(self.codes), np.ravel(self.values)
        typed = self.words.take(codes)
        if codes.all():
            return typed
        whole = (np.abs(values) < 2**53) & (np.floor(values) == values)
        integers = pa.array(np.where(whole, values, 0).astype(np.int64), mask=~whole).cast(pa.string())
        fractions = pa.array(values, mask=whole | np.isnan(values)).cast(pa.string())
        return pc.coalesce(typed, integers, fractions, pc.if_else(np.ravel(self.has(BLANK)), "", "NA"))

    def names(self) -> Any:
        """An Arrow array of each row's cells, joined. A program that stores site 1 as a float writes 1.0."""
        parts = []
        for column in (self[:, position] for position in range(self.values.shape[1])):
            floats = column.any(POINT | COMMA) and not column.any(TEXT) and is_whole(column.values)
            parts.append(pc.replace_substring_regex(column.text(), r"[.,]0$", "") if floats else column.text())
        return pc.utf8_trim(pc.binary_join_element_wise(*parts, " "), " ") if parts[1:] else parts[0]

    def strings(self) -> list[str]:
        return list(self.text().to_pylist())

    def levels(self) -> NDArray[np.int64]:
        """For a line of cells, one number for each distinct text, from 0 in order of first appearance."""
        return np.asarray(pc.dictionary_encode(self.text()).indices, np.int64)

    def among(self, marks: Sequence[str]) -> Mask:
        """Where the text is one of these, or the number is."""
        numbers = np.isin(self.values, Cells.of_text(pa.array(marks, pa.string())).numbers())
        typed = np.asarray(pc.is_in(self.words, pa.array(marks, pa.string())))[self.codes]
        return np.asarray(typed | numbers & ~self.has(NO_NUMBER | BELOW | ABOVE) | self.has(NA) & ("NA" in marks))

    def fitting(self, patterns: Sequence[str]) -> Mask:
        """For a line of cells: as `among`, but in any case, and with * for any text."""
        literal = (".*".join(map(re.escape, pattern.split("*"))) for pattern in patterns)
        return self.among(patterns) | matches(self.text(), f"(?is)^(?:{'|'.join(literal)})$")

    def spelling(self, words: Iterable[str]) -> Mask:
        """Where the text, in small letters, is one of these."""
        found = np.asarray(pc.is_in(pc.utf8_lower(self.words), pa.array(list(words), pa.string())))
        return np.asarray(found[self.codes])

    def numbers(self) -> Floats:
        return np.where(self.has(NO_NUMBER | BELOW | ABOVE), np.nan, self.values)

    def annotated(self) -> Mask:
        """Where a number is followed by its error, its unit or a footnote's mark."""
        return self.has(FLAW) & matches(self.words.fill_null(""), _ANNOTATED)[self.codes]

    def without_annotations(self) -> "Cells":
        where, values, kinds = self.annotated(), self.values.copy(), self.kinds.copy()
        bare = Cells.of_text(pc.replace_substring_regex(self[where].text(), _ANNOTATED, r"\1"))
        values[where], kinds[where] = bare.values, bare.kinds
        return replace(self, values=values, kinds=kinds)

    def changed(self, where: Mask, values: Any, kind: int) -> "Cells":
        kinds = np.where(where, np.uint16(kind), self.kinds)
        return replace(self, values=np.where(where, values, self.values), kinds=kinds)


def _untouched(shape: tuple[int, int]) -> tuple[Any, Any]:
    """Zeros for kinds and codes that take no memory until written. NumPy's own would come in huge pages."""
    pages = (mmap.mmap(-1, 1 + size * shape[0] * shape[1], access=mmap.ACCESS_COPY) for size in (2, 4))
    return np.ndarray(shape, np.uint16, next(pages), order="F"), np.ndarray(shape, np.int32, next(pages), order="F")


def matches(text: Any, pattern: str) -> Mask:
    return np.asarray(pc.match_substring_regex(text, pattern))


def is_whole(values: Floats) -> bool:
    return not (np.floor(values) < values).any()


def _tidied(words: Any) -> Any:
    """Without surrounding spaces, and with one spelling for each accent."""
    words = pc.utf8_trim(words, " \t\r\n\0\N{ZERO WIDTH SPACE}\N{BOM}" + _SPACES)
    if pc.all(pc.string_is_ascii(words), min_count=0).as_py():
        return words
    return pa.array([normalize("NFC", word).translate(_AS_SPACES) for word in words.to_pylist()], pa.string())


def _parsed(words: Any) -> tuple[Floats, NDArray[np.uint16]]:
    """Arrow takes the plain numbers and the plain text. What is left is respelt, one word at a time."""
    plain = matches(words, f"^{_PLAIN}$").copy()
    values, kinds = np.full(len(words), np.nan), np.where(plain, 0, TEXT).astype(np.uint16)
    rest = np.flatnonzero(~plain)
    others = words.take(rest)
    odd = rest[matches(others, _NOT_TEXT) | np.asarray(pc.is_in(others, pa.array(BLANKS + MISSING)))]
    if len(odd):
        spellings, kinds[odd] = zip(*map(_respelt, words.take(odd).to_pylist()), strict=True)
        words = pc.replace_with_mask(words, np.isin(np.arange(len(words)), odd), pa.array(spellings))
        plain[odd] = list(map(bool, spellings))
    numbers = words.filter(plain)
    values[plain] = pc.replace_substring(numbers, ",", ".").cast(pa.float64())
    point, comma = (np.asarray(pc.match_substring(numbers, mark)) for mark in ".,")
    unclear = matches(numbers, "^[-+]?[1-9][0-9]{0,2}[.,][0-9]{3}$")
    spelling = np.where(unclear, point * UNCLEAR_POINT + comma * UNCLEAR_COMMA, point * POINT + comma * COMMA)
    kinds[plain] |= spelling.astype(np.uint16)
    return values, kinds


def _respelt(word: str) -> tuple[str, int]:
    """The plain number in a word, if there is one, and the word's kind."""
    if word in BLANKS + MISSING:
        return "", NA if word in MISSING else DASH if word else EMPTY
    word = word.translate(_AS_ASCII).lower()
    word = re.sub(rf"^{_BEFORE_LIMIT}([0-9.,]+)\)?$", r"<\1", word)
    if word in _MARKS:
        return _MARKS[word]
    if parts := re.fullmatch(_NUMBER, word):
        bound, number, percent = parts.groups()
        if not re.fullmatch(_PLAIN, number) and (grouped := _GROUPED.fullmatch(number)):
            number = number.replace(grouped[1], "")
        if re.fullmatch(_PLAIN.replace("{1,2}", "+"), number):
            kind = (0 if not bound else BELOW if bound in "<≤" else ABOVE) | PERCENT * bool(percent)
            return (number, kind) if np.isfinite(float(number.replace(",", "."))) else ("", FLAW)
    return "", BELOW if re.fullmatch(_NOT_DETECTED, word) else FLAW if re.fullmatch(_FLAWED, word) else TEXT
