"""Noticing a table that is transposed or long, and finding the flags for it."""

import re
import shlex
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from somlab.tables.cells import is_text
from somlab.tables.kinds import is_sparse, with_blanks_as_zero
from somlab.tables.sheet import Column, Sheet
from somlab.tables.vocabulary import bookkeeping_reason, loosely, names_layers, names_samples, names_variables

_ROWS = 5000
_AMOUNT = r"(?i)count|abund|cover|value|number|density|biomass|freq|qty|quantity|individuals|^n$"


@dataclass
class Hint:
    message: str
    certain: bool  # enough to stop for: read as it stands, the table would give a meaningless map


def shape_hint(sheet: Sheet) -> Hint | None:
    if sheet.from_instrument or len(sheet.rows) < 3:
        return None
    sheet = Sheet([column.head(_ROWS) for column in sheet.columns], sheet.rows[:_ROWS])
    return _long_hint(sheet) or _transposed_hint(sheet)


def variables_in_rows(sheet: Sheet, known: Collection[str]) -> Hint | None:
    """New samples may be too few to show their layout, but the map's variables, `loosely` spelt, give it away."""
    for column in sheet.columns if known else ():
        names = column.head(_ROWS).text.to_pylist() if is_text(column) else []
        found = [name for name in names if name and loosely(name) in known]
        if len(found) > len(names) / 2:
            return Hint(
                f"The map's variables, such as {found[0]!r}, are in this table's rows: "
                "give --transpose, or --long SAMPLE,VARIABLE,VALUE if each row is one record.",
                certain=True,
            )
    return None


def _transposed_hint(sheet: Sheet) -> Hint | None:
    text = [column for column in sheet.columns if is_text(column)]
    numeric = [column for column in sheet.columns if column not in text and not names_layers(column.name)]
    naming = [column for column in text if len(np.unique(_codes(column))) > 0.6 * len(sheet.rows)]
    if len(numeric) < 2 or not naming:
        return None
    if naming[0].name and names_samples(naming[0].name) and not names_variables(naming[0].name):  # 'OTU ID' is both
        return None
    # Sites are called 1, 2, 3 or A1, A2, B1; species are not.
    numbered_columns = np.mean([bool(re.search("[0-9]", column.name)) for column in numeric]) > 0.8
    names = naming[0].text[:200].to_pylist()
    wordy_rows = np.mean([not re.search("[0-9]", name) for name in names]) > 0.8
    binomials = np.mean([bool(re.match("[A-Z][a-z]+ [a-z]{2}", name)) for name in names]) > 0.6
    says_species = any(names_variables(column.name) for column in naming)
    sparse = is_sparse(with_blanks_as_zero(numeric))
    if (says_species and (sparse or numbered_columns)) or (sparse and (binomials or (wordy_rows and numbered_columns))):
        return Hint(
            f"The table looks transposed, with variables such as {names[0]!r} in rows: "
            "give --transpose, or --as-is if the rows are the samples.",
            certain=bool(sparse and numbered_columns and (says_species or binomials or numeric[-1].name.isdecimal())),
        )
    return None


def _long_hint(sheet: Sheet) -> Hint | None:
    if len(sheet.columns) > 20:
        return None
    count = len(sheet.rows)
    repeating = [column for column in sheet.columns if 1 < len(np.unique(_codes(column))) <= 0.7 * count]
    variables = [column for column in repeating if names_variables(column.name)]
    variables = variables or [column for column in repeating[::-1] if is_text(column) and column is not repeating[0]]
    if not variables:
        return None
    variable = variables[0]
    keys = [column for column in repeating if column is not variable and names_samples(column.name)]
    keys = keys or [column for column in repeating if column is not variable and is_text(column)][:1]
    dates = [column for column in repeating if bookkeeping_reason(column.name, False) == "a date"]
    amounts = [
        column
        for column in sheet.columns
        if column is not variable
        and not (is_text(column) or names_samples(column.name) or bookkeeping_reason(column.name, False))
    ]
    named_amounts = [column for column in amounts if re.search(_AMOUNT, column.name)]
    by_name = bool(keys) and names_variables(variable.name) and names_samples(keys[0].name)
    if not keys or (len(amounts) > 1 and not (by_name and (len(named_amounts) == 1 or len(amounts) == 2))):
        return None
    value = (named_amounts or amounts if len(amounts) == 1 else named_amounts)[:1]
    if value and _pairs_repeat([*keys, variable]):
        keys += [column for column in dates if column not in keys]
    parts = ["+".join(column.name for column in keys), variable.name, *(column.name for column in value)]
    return Hint(
        f"The table looks long, with one record a row: give --long {shlex.quote(','.join(parts))}, "
        "or --as-is if each row is a sample.",
        certain=len(amounts) <= 1 and (by_name or not _pairs_repeat([*keys, variable])),
    )


def _codes(column: Column) -> NDArray[np.intp]:
    cells = column.values if column.typed is None else column.typed.to_pandas()
    return np.asarray(pd.factorize(cells)[0])


def _pairs_repeat(columns: list[Column]) -> bool:
    codes = np.column_stack([_codes(column) for column in columns])
    return len(np.unique(codes, axis=0)) < len(codes)
