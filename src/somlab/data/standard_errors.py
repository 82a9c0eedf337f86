"""The standard errors that a user gives for a table's values."""

from collections.abc import Sequence
from copy import copy
from typing import Any

import numpy as np
import pandas as pd

from somlab.compute.compiler import Array
from somlab.core.rows import to_host
from somlab.data.alignment import in_row_order, is_shuffled
from somlab.data.dataset import Dataset
from somlab.data.frames import as_frame
from somlab.errors import SomlabError, listed

_LEAST, _GREATEST = 1e-50, 1e50  # beyond the greatest, an error is as good as infinite


def with_errors(data: Dataset, given: Any, known: Sequence[str]) -> Dataset:
    """A copy of `data` with its `errors`, in which a value with an infinite error is a gap.

    `known` are the `error_names` of training, which pair such a frame's columns with X's in any order.
    """
    frame, names = as_frame(given), data.columns or []
    own = [] if frame is None else [name for name in frame.columns if isinstance(name, str)]
    if frame is not None and known and len(names) == len(known) and set(known) <= set(own):
        given = frame[list(known)].set_axis(names, axis=1)
    values, errors = data.to_numpy(), _in_order(data.as_columns(given), data)
    if not (float(errors.min()) >= _LEAST and float(errors.max()) <= _GREATEST):
        errors = errors.astype(np.float64)
        for row, column in np.argwhere(~(errors >= _LEAST) & ~np.isnan(values))[:1]:
            raise SomlabError(
                f"{data.cell_name(row, column)} has an error of {errors[row, column]:g}: "
                f"an error must be above zero ({_LEAST:g} at least), or infinite to leave the value out."
            )
        values = np.where(errors > _GREATEST, np.nan, values)
    uncertain = copy(data)
    uncertain._values, uncertain.errors, uncertain.on_device = values, errors, False
    uncertain.error_names = own if len({*own} - {*names}) == len(own) == len(names) else []
    return uncertain


def _in_order(given: Any, data: Dataset) -> Array:
    """(rows, features). Names that are the table's are followed; other errors go by the position of X's columns."""
    frame, names = as_frame(given), data.columns or []
    by_name = isinstance(given, dict)
    if isinstance(given, dict | pd.Series):
        frame = pd.DataFrame([given])
    if np.ma.is_masked(given):
        given = given.astype(np.float64).filled(np.inf)
    own = names if data.frame is None else [name for name in map(str, data.frame.columns) if name in set(names)]
    if frame is not None:
        if is_shuffled(frame := in_row_order(frame, data.index), data.index):
            raise SomlabError("errors numbers its rows in another order than X: pass errors.loc[X.index], or an array.")
        given = frame = frame.rename(columns=str)
        if names and set(names) <= set(frame.columns):
            given, own = frame if list(frame.columns) == names else frame[names], names
        elif (by_name or set(names) & set(frame.columns)) and list(frame.columns) != own:
            raise SomlabError(f"errors must name all the columns of X or none, but has {listed(frame.columns)}.")
    try:
        errors = to_host(given)
        errors = errors if errors.dtype == np.float32 else errors.astype(np.float64, copy=False)
        errors = np.broadcast_to(errors, (len(data), len(own) or data.n_features))
    except (TypeError, ValueError):
        raise SomlabError(
            f"errors must be numbers in the shape of X, {(len(data), data.n_features)}, or one for each column."
        ) from None
    if own == names:
        return errors
    return np.asarray(pd.DataFrame(errors, columns=own).reindex(columns=names, fill_value=np.inf))
