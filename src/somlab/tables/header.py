"""Which of a file's first rows holds the column names."""

import re
from itertools import zip_longest

import numpy as np

from somlab.tables.marks import BLANK, COVER_CODES, MEANT_AS_NUMBER, MISSING
from somlab.tables.options import ReadOptions
from somlab.tables.sheet import Row
from somlab.tables.vocabulary import names_samples, names_variables

_MEANT_AS_NUMBER = re.compile(MEANT_AS_NUMBER)
_PC_ORD_TYPES = {"Q", "C", "M"}


def guess_header(rows: list[Row], options: ReadOptions, said: list[str]) -> tuple[int | None, int]:
    """The header's position, if there is one, and that of the first sample."""
    first = _first_full_row(rows)
    if options.transpose:
        header = _row_of_sample_names(rows, first)
        return header, header + 1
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

    if _numbers_the_columns(rows[first]) and first + 2 < len(rows) and is_wordy(rows[first + 1]):
        first += _distinct(rows[first + 1]) > _distinct(rows[first]) / 2  # names, and not units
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
    header = max(range(first, stop), key=lambda number: _distinct(rows[number]))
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


def _first_full_row(rows: list[Row]) -> int:
    """A title or a preamble fills few cells; a header may leave its corner empty."""
    filled = [sum(map(bool, row)) for row in rows]
    most = max(filled)
    for number, row in enumerate(rows):
        if filled[number] and filled[number] + (not row[0]) >= 0.7 * most:
            lists_types = set(row) - {""} <= _PC_ORD_TYPES and filled[number] > _distinct(row)
            if not lists_types and not (row[0].startswith("#") and filled[number] < most):
                return number
    return filled.index(most)


def _row_of_sample_names(rows: list[Row], first: int) -> int:
    """In a transposed table, rows that put the samples into groups may come before the one that names them."""
    filled = sum(map(bool, rows[first]))
    if _distinct(rows[first]) < filled / 2:
        for number, row in enumerate(rows[first : first + 4], first):
            if _distinct(row) >= filled - 1 and (names_samples(row[0]) or names_variables(row[0])):
                return number
    return first


def _distinct(row: Row) -> int:
    return len(set(row) - {""})
