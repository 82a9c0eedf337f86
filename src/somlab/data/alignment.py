"""Numbers or labels that a user gives for each row or column, by position or by name."""

from typing import Any

import numpy as np
import pandas as pd

from somlab.compute.compiler import Array
from somlab.core.rows import to_host
from somlab.data.fields.axes import is_field
from somlab.errors import SomlabError
from somlab.tables.joining import join_by_name

LARGEST_WEIGHT = 1e50


def read_weights(weights: Any, names: Any, count: int, what: str) -> Array:
    """One non-negative number for each row or column. A pandas Series or a dict is matched to `names`, if given."""
    if isinstance(weights, dict) and names is None:
        raise SomlabError(f"{what} is given by name, but the table has no names: pass a list, or a DataFrame as X.")
    in_order = isinstance(weights, pd.Series) and weights.index.equals(names)
    if isinstance(weights, dict | pd.Series) and names is not None and not in_order:
        by_name, wanted = pd.Series(weights).rename(str), pd.Index(names).map(str)
        if not by_name.index.equals(wanted):
            if by_name.index.has_duplicates or not wanted.isin(by_name.index).all():
                raise SomlabError(f"{what} does not carry the table's names, once each: fix them, or pass a list.")
            by_name = by_name[wanted]
        weights = by_name
    try:
        values = np.array(to_host(weights), dtype=np.float64, order="C")
    except (TypeError, ValueError):
        raise SomlabError(f"{what} must be numbers.") from None
    if values.shape != (count,):
        raise SomlabError(f"{what} must hold {count} numbers, not an array of shape {values.shape}.")
    if not ((values >= 0) & (values <= LARGEST_WEIGHT)).all():
        raise SomlabError(f"{what} must be finite and not negative, and {LARGEST_WEIGHT:g} at most.")
    if not values.any():
        raise SomlabError(f"{what} is all zero: at least one weight must be above zero.")
    return values


def has_row_names(table: Any) -> bool:
    return isinstance(table, pd.DataFrame | pd.Series)


def joined_to(values: Any, names: pd.Index | None) -> Any:
    """A Series is matched to the samples' `names`, if they are known. Anything else goes by position."""
    if not isinstance(values, pd.Series) or names is None or values.index.equals(names):
        return values
    return join_by_name(values.to_frame(values.name), names).iloc[:, 0]


def is_shuffled(y: Any, index: Any) -> bool:
    """Whether `y` has just these rows, in another order."""
    alike = has_row_names(y) and index is not None and len(y) == len(index)
    return bool(alike and not y.index.equals(index) and index.isin(y.index).all())


def in_row_order(y: Any, index: Any) -> Any:
    """Labels that carry the rows' names or times follow them. Numbered ones go by position, as in scikit-learn."""
    named = y.to_pandas() if is_field(y) and getattr(y, "ndim", 0) in (1, 2) else y
    return named.loc[index] if is_shuffled(named, index) and index.is_unique and index.dtype.kind not in "iu" else y
