"""What `--predict` names: a column of classes or numbers, or the table's variables, to be told from the environment."""

from collections.abc import Collection
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Literal

import numpy as np
import pandas as pd

from somlab.analysis.descriptors import MOST_CLASSES, Descriptors, has_classes, is_measured
from somlab.errors import SomlabError, counted, listed, warn
from somlab.tables.joining import as_names

FEWEST_KNOWN = 10
_WHOLE_TABLE, _KINDS = ("species", "variables"), ("classes", "numbers")
_MOST_CODES = 12


@dataclass(frozen=True, eq=False)
class Target:
    kind: Literal["classes", "numbers", "variables"]
    given: pd.DataFrame  # a row a sample: the one column to predict, or for "variables" the environment to predict from

    @property
    def name(self) -> str:
        """Of the column to predict."""
        return str(self.given.columns[0])


def split_request(request: str, columns: Collection[str]) -> tuple[str, str]:
    """The column, and the kind if "COLUMN:classes" or "COLUMN:numbers" gives one."""
    name, _, kind = request.rpartition(":")
    return (name, kind) if kind in _KINDS and request not in columns else (request, "")


def kind_of(column: pd.Series) -> Literal["classes", "numbers"]:
    """Two values, or a few whole numbers that each recur, are codes for classes."""
    if not is_measured(column):
        return "classes"
    count = column.nunique()
    return "classes" if count <= 2 or (count <= _MOST_CODES and has_classes(column)) else "numbers"


def choose_target(request: str, descriptors: Descriptors, environment: Collection[str], variables: pd.Index) -> Target:
    """`environment` names the columns of the environment table, and `variables` those of the map."""
    labels = descriptors.labels
    name, kind = split_request(request, labels.columns)
    if name not in labels and request in _WHOLE_TABLE:
        return Target("variables", _inputs(descriptors, environment))
    if name not in labels:
        near = get_close_matches(name.casefold(), spelled := {each.casefold(): each for each in [*labels, *variables]})
        advice = f"did you mean {spelled[near[0]]!r}?" if near else f"choose from {listed([*labels, *variables])}."
        raise SomlabError(f"--predict {name!r} names no column of the table or the environment: {advice}")
    column = labels[name]
    if name == descriptors.subject:
        raise SomlabError(
            f"{name!r} names the subjects, and no fold sees the subjects that it is tested on: "
            "predict another column, or add --subject none."
        )
    if column.count() < FEWEST_KNOWN:
        raise SomlabError(f"{name!r} has {counted(column.count(), 'value')}, and a score needs {FEWEST_KNOWN} or more.")
    if column.nunique() < 2:
        raise SomlabError(
            f"{name!r} is the same for every sample, so there is nothing to predict: name another column."
        )
    if (kind or kind_of(column)) == "numbers":
        return Target("numbers", _numbers(column).to_frame())
    if not 2 * column.nunique() <= column.count() or column.nunique() > MOST_CLASSES:
        raise SomlabError(
            f"{name!r} has {column.nunique():,} different values among {column.count():,}, too many for classes: "
            f"predict a column of numbers, or one of up to {MOST_CLASSES} classes with two samples each on average."
        )
    if is_measured(column) and not kind:
        warn(f'{name!r} has few values, so they are predicted as classes (--predict "{name}:numbers" to change).')
    return Target("classes", as_names(column).astype(object).to_frame())


def _numbers(column: pd.Series) -> pd.Series:
    values = column if is_measured(column) else pd.to_numeric(as_names(column).astype(object), errors="coerce")
    values = pd.Series(values.to_numpy(float, na_value=np.nan), column.index, name=column.name)
    for sample, value in column[column.notna().to_numpy() & ~np.isfinite(values.to_numpy())].items():
        raise SomlabError(f"{column.name!r} holds {str(value)!r} for sample {sample!r}, which is no finite number.")
    return values


def _inputs(descriptors: Descriptors, environment: Collection[str]) -> pd.DataFrame:
    """Only the environment table's: a column set aside from the other may be a total of what is to be predicted."""
    if not environment:
        raise SomlabError("To predict the table's variables, give the environment to predict them from with --env.")
    usable = {
        name: _numbers(column) if is_measured(column) else as_names(column).astype("category")
        for name, column in descriptors.labels[list(environment)].items()
        if name not in descriptors.identifiers
        and (column.nunique() > 1 if is_measured(column) else has_classes(column))
    }
    if not usable:
        raise SomlabError("The environment has no column of numbers or classes that varies, to predict from.")
    if unused := [name for name in environment if name not in usable]:
        warn(f"Names, notes and constants take no part in the prediction: {listed(unused)}.")
    return pd.DataFrame(usable)
