"""From columns to DataFrames."""

from typing import Any
from unicodedata import normalize

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from somlab.errors import listed
from somlab.tables.numbers import is_among, matches
from somlab.tables.sheet import Column, is_whole
from somlab.tables.vocabulary import loosely


def variable_frame(columns: list[Column], index: Any) -> pd.DataFrame:
    """A large table keeps its columns where they lie; a small or wide one is handier as a single block."""
    if len(index) < 50_000:
        block = np.array([column.values for column in columns])
        return pd.DataFrame(block.T, index=index, columns=[column.name for column in columns], copy=False)
    writable = {column.name: np.require(column.values, requirements="W") for column in columns}  # Arrow's are not
    return pd.DataFrame(writable, index, copy=False)


def label_frame(labels: list[Column], numeric: list[Column], index: Any) -> pd.DataFrame:
    """Text stays as typed. 'NA' is a category like any other, unless the table writes missing numbers that way."""
    uses_na = any(column.unread.any() for column in labels) and any(map(_has_missing_marks, numeric))
    frame = pd.DataFrame({column.name: _cells(column, ["", "NA"] if uses_na else [""]) for column in labels})
    return frame.set_axis(index) if labels else pd.DataFrame(index=index)


def say_near_twins(labels: pd.DataFrame, said: list[str]) -> None:
    """'Control' and 'control' stay two categories, but that is seldom meant."""
    for name, cells in labels.select_dtypes(exclude="number").items():
        if cells.iloc[:1000].nunique() > 100:
            continue
        categories = pd.Series(cells.dropna().unique())
        twins = categories[categories.map(lambda text: loosely(normalize("NFKC", text))).duplicated(keep=False)]
        if len(twins):
            said.append(f"Kept apart the labels {listed(twins)} in {name!r}, which differ only in how they are typed.")


def _has_missing_marks(column: Column) -> bool:
    return bool((np.isnan(column.values) & ~column.blank).any())


def _cells(column: Column, missing: list[str]) -> Any:
    if column.unread.any() or (column.typed is not None and matches(column.typed, "^0[0-9]").any()):
        return pc.if_else(pa.array(is_among(column.text, missing)), None, column.text).to_pandas()
    exact_integers = (np.abs(column.values) < 2**53).all() and is_whole(column.values)
    return column.values.astype(np.int64) if exact_integers else column.values
