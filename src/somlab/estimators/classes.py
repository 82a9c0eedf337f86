"""The target of a classifier that needs a class for every row."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d

from somlab.compute.compiler import Array
from somlab.data import Dataset
from somlab.data.alignment import in_row_order
from somlab.errors import SomlabError


def classes_of(y: Any, data: Dataset, learner: str) -> tuple[Array, Array]:
    """The sorted classes, and each row's place among them. `learner` names the estimator in messages."""
    if y is None:
        raise SomlabError(
            f"Fitting {learner} requires y to be passed, but the target y is None: give each row's class."
        )
    labels = column_or_1d(in_row_order(y, data.index), warn=True)
    if len(labels) != len(data):
        raise SomlabError(f"X has {len(data):,} rows but y has {len(labels):,} labels: give one for each row.")
    codes, classes = pd.factorize(labels, sort=True)
    if (codes < 0).any():
        raise SomlabError(f"Row {np.argmax(codes < 0)} has no class (NaN or None): give it one, or drop the row.")
    if len(classes) < 2:
        raise SomlabError(f"y holds only one class: {learner} needs two or more to tell apart.")
    if len(classes) > 2:  # any two labels will do, even 0.5 and 1.5; more of that kind are measurements
        check_classification_targets(labels)
    return np.asarray(classes, labels.dtype), np.asarray(codes)
