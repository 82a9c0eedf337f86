"""The target of a classifier or a regressor, in the order of the table's rows."""

from typing import Any

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype
from scipy.sparse import issparse
from sklearn.utils.validation import column_or_1d

from somlab.compute.compiler import Array
from somlab.core.metrics import LARGEST_VALUE
from somlab.data import Dataset
from somlab.data.alignment import in_row_order, is_shuffled
from somlab.data.frames import as_frame
from somlab.errors import SomlabError, warn


def classes_of(y: Any, data: Dataset, learner: str) -> tuple[Array, Array]:
    """The sorted classes, and each row's place among them. `learner` names the estimator in messages."""
    classes, codes = coded_classes(column_or_1d(_given(y, data, learner), warn=True), learner)
    if (codes < 0).any():
        raise SomlabError(f"Row {np.argmax(codes < 0)} has no class (NaN or None): give it one, or drop the row.")
    return classes, codes


def coded_classes(labels: Array, learner: str) -> tuple[Array, Array]:
    """As `classes_of`, with -1 for a row that has no label."""
    codes, classes = pd.factorize(labels, sort=True)
    if len(classes) < 2:
        held = "only one class" if len(classes) else "nothing but NaN"
        raise SomlabError(f"y holds {held}: {learner} needs two or more classes to tell apart.")
    # Any two labels will do, even 0.5 and 1.5; more of that kind are measurements.
    classes = np.asarray(classes, labels.dtype)
    if classes.dtype == object and infer_dtype(classes) in ("integer", "boolean", "floating"):
        classes = np.array(classes.tolist())  # only a gap made them objects, which scikit-learn's metrics refuse
    if classes.dtype.kind == "c" or np.isinf(classes if classes.dtype.kind == "f" else 0).any():
        raise SomlabError("Complex data not supported, and nor is infinity: y must hold classes.")
    if len(classes) > 2 and classes.dtype.kind == "f" and (classes % 1).any():
        raise SomlabError(f"Unknown label type: y is continuous, and {learner} needs classes. Use SOMRegressor.")
    return classes, np.asarray(codes)


def target_columns(y: Any, data: Dataset, learner: str) -> tuple[list[Array], bool]:
    """Each output in its own type, and whether y was a single column with no second axis."""
    given = _given(y, data, learner)
    if isinstance(given, pd.Series | pd.DataFrame):
        columns = [column for _, column in pd.DataFrame(given).items()]
        return [
            each.to_numpy(object if isinstance(each.dtype, pd.BooleanDtype) else None) for each in columns
        ], given.ndim == 1
    if given.ndim > 2 or not given.size:
        raise SomlabError(f"y must have a row for each row of X and a column for each output, not {given.shape}.")
    return list(given.reshape(len(given), -1).T), given.ndim == 1


def measurements(columns: list[Array]) -> Array:
    """(rows, outputs) in float64, with NaN for a row that has no value."""
    if any(column.dtype.kind in "cmM" for column in columns):
        raise SomlabError("Complex data not supported, and nor are dates: y must hold real numbers.")
    try:
        values = np.column_stack([np.where(pd.isna(column), np.nan, column).astype(float) for column in columns])
    except (TypeError, ValueError):
        raise SomlabError("y must hold real numbers: for classes, use SOMClassifier.") from None
    if (np.abs(values) > LARGEST_VALUE).any() or np.isnan(values).all(axis=0).any():
        raise SomlabError("y has an infinite value, or an output that is all NaN: give numbers, and NaN for a gap.")
    return values


def _given(y: Any, data: Dataset, learner: str) -> Any:
    if y is None:
        raise SomlabError(
            f"Fitting {learner} requires y to be passed, but the target y is None: give one for each row."
        )
    frame = as_frame(y)
    y = in_row_order(y if frame is None else frame, data.index)
    if is_shuffled(y, data.index):
        warn("y numbers its rows in another order than X, and is taken by position: pass y.loc[X.index] to pair them.")
    if isinstance(y, list | tuple) and np.asarray(y).dtype.kind == "U":
        items = np.array(y, object)  # NumPy would make text of numbers and NaN among text
        y = y if infer_dtype(items.ravel(), skipna=False) == "string" else items
    if np.ma.is_masked(y):
        y = np.where(y.mask, np.array(None), y.data)
    y = y.toarray() if issparse(y) else y if isinstance(y, pd.Series | pd.DataFrame) else np.atleast_1d(np.asarray(y))
    if len(y) != len(data):
        raise SomlabError(f"X has {len(data):,} rows but y has {len(y):,} labels: give one for each row.")
    return y
