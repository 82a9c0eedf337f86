"""Columns of numbers that are not variables: site numbers, years, coordinates, a temperature among the species."""

import numpy as np

from somlab.tables.kinds import could_be_abundances, has_zeros, is_sparse, with_blanks_as_zero
from somlab.tables.sheet import Column, Mask, is_whole, probe
from somlab.tables.vocabulary import NOT_A_SPECIES, bookkeeping_reason, names_groups

_FRACTIONS = "fractions among counts"
MEASURED = (_FRACTIONS, NOT_A_SPECIES)


def find_strangers(columns: list[Column]) -> dict[Column, str]:
    """The columns to set aside, each with the reason."""
    values = with_blanks_as_zero(columns)
    dense = (values != 0).mean(axis=0) > 0.5
    if holds_species(columns):
        reasons = _by_name(columns, dense, among_species=True)
        return reasons | _by_values([column for column in columns if column not in reasons])
    reasons = {column: reason for column in columns if (reason := _counter_or_calendar(column))}
    if len(reasons) > len(columns) - 3:
        reasons = {}
    reasons |= _by_name(columns, dense, among_species=False)
    # A table of nothing but coordinates is meant to be mapped.
    return reasons if len(reasons) < len(columns) else {}


def holds_species(columns: list[Column]) -> bool:
    """Whether the table is sparse once the columns under suspicion are overlooked."""
    core = [column for column in columns if not bookkeeping_reason(column.name, among_species=True)]
    core = [column for column in core if not (probe([column])[0] < 0).any()]
    if len(core) * 2 < len(columns):
        return False
    blank_is_zero = not has_zeros(core) and could_be_abundances(core)
    return is_sparse(with_blanks_as_zero(core) if blank_is_zero else probe(core)[0])


def _by_name(columns: list[Column], dense: Mask, among_species: bool) -> dict[Column, str]:
    reasons = {}
    for column, is_dense in zip(columns, dense, strict=True):
        # 'Lat' and 'Temp' may be short for species; those are mostly absent.
        if (is_dense or len(column.name) > 4) and (reason := bookkeeping_reason(column.name, among_species)):
            reasons[column] = reason
        elif column.name.lower() == "time" and (np.diff(column.values) > 0).all():
            reasons[column] = "a clock"
        elif names_groups(column.name) and is_whole(column.values):
            reasons[column] = "the numbers of groups"
    return reasons


def _counter_or_calendar(column: Column) -> str | None:
    """What gives away such a column among measurements, whatever it is called."""
    values = column.values
    if len(values) < 10 or not is_whole(values[:100]):
        return None
    if values[0] in (0, 1) and (values == values[0] + np.arange(len(values))).all():
        return "a running number"
    if ((values >= 1950) & (values < 2050)).all() and is_whole(values) and len(np.unique(values)) <= len(values) / 3:
        return "years, by its values"
    if ((values > 1900_00_00) & (values < 2100_00_00)).all() and (values % 10_000 <= 1231).all():
        return "dates, by its values"
    return None


def _by_values(columns: list[Column]) -> dict[Column, str]:
    values = with_blanks_as_zero(columns)
    with_zeros = (values == 0).any(axis=0) & ~(values < 0).any(axis=0)
    if len(values) < 5 or with_zeros.sum() < 4 or with_zeros.mean() < 0.6:
        return {}
    species = values[:, with_zeros]
    reasons = {}
    for position in np.flatnonzero(~with_zeros):
        known = values[:, position][np.isfinite(values[:, position])]
        if not len(known):
            continue
        if known.min() < 0:
            # One negative count is a slip to be corrected, not a column of another kind.
            if (known < 0).sum() > 1 and (known == 0).mean() < 0.2:
                reasons[columns[position]] = "negative values among abundances"
        elif known.min() > 0.7 * known.max() and known.min() > np.nanmax(species):
            reasons[columns[position]] = "nearly constant, and far above every abundance"
        elif is_whole(species) and not is_whole(known):
            reasons[columns[position]] = _FRACTIONS
        elif len(known) >= 8 and (np.diff(known) == 1).all():
            reasons[columns[position]] = "a running number"
    return reasons
