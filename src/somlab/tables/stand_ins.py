"""Numbers that may stand for a missing value, and would otherwise be trained on as extreme ones."""

import numpy as np

from somlab.tables.kinds import is_sparse, with_blanks_as_zero
from somlab.tables.sheet import Column, Sheet

_LOW_CODES = (-99, -99.9, -99.99, -999, -999.9, -999.99, -9999, -99999)
_HIGH_CODES = (999, 999.9, 9999, 9999.9, 99999)


def code_for_missing(columns: list[Column]) -> list[str]:
    """A question about the first -999 or the like, if there is one."""
    for column in columns:
        values = column.values
        least, most = np.fmin.reduce(values), np.fmax.reduce(values)
        if least in _LOW_CODES and not ((values > least) & (values < least / 2)).any():
            return _question(column, least, f"{column.name!r} has {least:g}, far below its other values")
        if least == -9 and (values > least).any() and not ((values > least) & (values <= 0)).any():
            return _question(column, least, f"{column.name!r} has {least:g}, and is otherwise positive")
        if most in _HIGH_CODES and (values < most).any() and not _reach_towards(most, column, columns):
            return _question(column, most, f"{column.name!r} has {most:g}, far above its other values")
    return []


def _reach_towards(code: float, column: Column, columns: list[Column]) -> bool:
    """A species may well bloom in one sample, if others do too."""
    peers = columns if is_sparse(with_blanks_as_zero(columns)) else [column]
    return any(((np.abs(peer.values) > code / 5) & (peer.values != code)).any() for peer in peers)


def negative_abundance(sheet: Sheet, columns: list[Column]) -> list[str]:
    """A single slip would make a table of species pass for measurements, and change its scaling."""
    if len(columns) < 5 or not is_sparse(with_blanks_as_zero(columns)):
        return []
    negative = np.array([np.count_nonzero(column.values < 0) for column in columns])
    positive = sum(np.count_nonzero(column.values > 0) for column in columns)
    if not 0 < negative.sum() <= max(1, positive / 100):
        return []
    column = columns[np.flatnonzero(negative)[0]]
    row = int((column.values < 0).argmax())
    return _question(column, column.values[row], f"{sheet.cell(column, row)}, among what look like abundances")


def _question(column: Column, value: float, finding: str) -> list[str]:
    return [
        f"{finding}: give --missing={value:g} if that marks a missing value, "
        f"or --keep {column.name!r} if it was measured."
    ]
