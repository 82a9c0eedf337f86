"""Which column names the samples."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from somlab.errors import listed
from somlab.tables.cells import is_text
from somlab.tables.kinds import is_sparse, with_blanks_as_zero
from somlab.tables.numbers import parse
from somlab.tables.options import ReadOptions
from somlab.tables.sheet import Column, Sheet, is_whole, kept_apart
from somlab.tables.vocabulary import bookkeeping_reason, names_samples, names_serial_numbers

# Anywhere but in the first column, these are counts.
_PLURALS = ("sites", "plots", "samples", "stations", "quadrats", "releves", "relevés", "stands", "names")


def name_columns_of(
    sheet: Sheet, options: ReadOptions, spoken_for: Collection[Column], said: list[str]
) -> list[Column]:
    """The columns that name the samples; none if they are to be numbered."""
    if options.id is not None:
        return [] if options.id == "none" and not sheet.lookup("none") else sheet.select(options.id, "--id", "+")
    if sheet.names:
        return [sheet.names]
    if sheet.from_instrument:
        return []
    first = sheet.columns[0]
    free = [column for column in sheet.columns if column not in spoken_for]
    if first in free and (is_identifier(first) or first.name.lower() in _PLURALS) and _distinct_share(first) >= 0.5:
        return [first]
    for column in free:
        if is_identifier(column) and _distinct_share(column) == 1:
            return [column]
    if first in free and is_text(first) and _distinct_share(first) >= 0.75:
        return [first]
    if first in free and _looks_like_numbering(first, sheet.columns[1:]):
        said.append(f"Took {first.name!r} for the samples' numbers (--keep {first.name!r} to train on it).")
        return [first]
    return []


def is_identifier(column: Column) -> bool:
    if names_serial_numbers(column.name):
        return is_whole(column.values) and _distinct_share(column) == 1
    return names_samples(column.name)


def joined(columns: list[Column]) -> Column:
    """One column of names from several."""
    if len(columns) == 1:
        return columns[0]
    text = pc.binary_join_element_wise(*(column.text for column in columns), " ")
    return parse(" ".join(column.name for column in columns), text, ".")


def sample_index(sheet: Sheet, columns: list[Column], said: list[str]) -> Any:
    if not columns:
        return pd.RangeIndex(1, len(sheet.rows) + 1, name="sample")
    column = joined(columns)
    text = column.text
    nameless = pc.equal(text, "")
    if pc.any(nameless).as_py():
        stand_ins = pa.array([f"{sheet.row_word} {number}" for number in sheet.rows])
        text = pc.if_else(nameless, stand_ins, text)
        said.append(
            f"Named the samples without a name by their place: {listed(stand_ins.filter(nameless).to_pylist())}."
        )
    if not _ascends(column) and len(pc.unique(text)) < len(text):
        names, repeated = kept_apart(text.to_pylist())
        text = pa.array(names)
        said.append(f"Kept apart the samples that share a name, by adding (2), (3)...: {listed(repeated)}.")
    return pd.Index(text.to_pandas(), name=column.name or "sample")


def _ascends(column: Column) -> bool:
    return bool((column.values[1:] > column.values[:-1]).all())


def _distinct_share(column: Column) -> float:
    text = column.head(20_000).text
    return len(pc.unique(text)) / len(text)


@np.errstate(over="ignore", invalid="ignore")  # a cell may hold 1e308 or infinity
def _looks_like_numbering(column: Column, others: list[Column]) -> bool:
    values, count = column.values, len(column.values)
    if count < 5 or not others or not is_whole(values[:100]) or not np.isfinite(values).all() or not is_whole(values):
        return False
    if _distinct_share(column) < 1 or bookkeeping_reason(column.name, among_species=True) == "a coordinate":
        return False
    if (np.diff(values) == 1).all() or (count >= 10 and np.ptp(values) < 1.5 * count):
        return True
    # Among species, a column that never repeats and never is zero is either in order or closely packed.
    numbered = (count >= 6 and _ascends(column)) or (count >= 15 and np.ptp(values) < 3 * count)
    return bool(numbered and values.min() > 0 and is_sparse(with_blanks_as_zero(others)))
