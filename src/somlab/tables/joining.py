"""Joining a table that describes the samples to them, by name."""

import re
from typing import Any

import numpy as np
import pandas as pd

from somlab.errors import SomlabError, listed, warn

READ_AS_ENVIRONMENT = "somlab_environment"


def join_by_name(environment: pd.DataFrame, samples: Any) -> pd.DataFrame:
    """The environment's rows in the order of `samples`. A sample that it lacks gets missing values."""
    ours, theirs = (index.to_flat_index().map(str).astype(str) for index in (pd.Index(samples), environment.index))
    # The reader has told repeats apart. They can be paired, in order, only if the samples repeat too.
    stems = theirs[~theirs.isin(ours)].str.extract(r"^(.*) \(2\)$", expand=False)
    repeated = [*theirs[theirs.duplicated()], *stems[stems.isin(ours) & stems.isin(theirs)]]
    if repeated:
        raise SomlabError(f"The environment table lists {listed(repeated)} twice: keep one row each.")
    if _numbered_by_the_reader(environment):
        if len(theirs) != len(ours):
            raise SomlabError("The environment table has no column of sample names: put them in its first column.")
        warn("The environment table names no samples, so its rows are taken to be in the same order.")
        return environment.set_axis(samples)
    _refuse_positions_as_names(environment.index, pd.Index(samples))
    if not ours.isin(theirs).all() and _loosely(ours).is_unique and _loosely(theirs).is_unique:
        respelled = ours[~ours.isin(theirs) & _loosely(ours).isin(_loosely(theirs))]
        if len(respelled):
            warn(f"Matched to the environment although capitals, leading zeros or a .0 differ: {listed(respelled)}.")
        our_spelling = dict(zip(_loosely(ours), ours, strict=True))
        theirs = pd.Index([our_spelling.get(key, name) for key, name in zip(_loosely(theirs), theirs, strict=True)])
    lacking, extra = ours[~ours.isin(theirs)], theirs[~theirs.isin(ours)]
    if len(lacking) == len(ours):
        raise SomlabError(
            f"The environment table names none of the samples ({listed(theirs, most=3)} against "
            f"{listed(ours, most=3)}): use the same names in the first column of both."
        )
    if len(lacking):
        warn(f"The environment table has no row for {listed(lacking)}; their values are missing.")
    if len(extra):
        warn(f"The environment table has rows that match no sample: {listed(extra)}.")
    return environment.set_axis(theirs).reindex(ours).set_axis(samples)


def _numbered_by_the_reader(frame: pd.DataFrame) -> bool:
    """pandas also makes a RangeIndex of sites that are named 1, 2, 3, so the index alone cannot tell."""
    ours = READ_AS_ENVIRONMENT in frame.attrs or "somlab_reading" in frame.attrs
    return ours and isinstance(frame.index, pd.RangeIndex) and frame.index.start == 1


def _refuse_positions_as_names(environment: pd.Index, samples: pd.Index) -> None:
    """pandas' default index counts from 0, so against sites named 1, 2, 3 each would get its neighbour's row."""
    if environment.isin(samples).all() or samples.isin(environment).all():
        return
    for what, index in (("environment", environment), ("table of samples", samples)):
        if isinstance(index, pd.RangeIndex) and index.start == 0 and index.name is None:
            raise SomlabError(
                f"The {what} has row positions as its index, and rows are joined by name: "
                "make the sample names the index of both, with set_index."
            )


def natural(name: str) -> str:
    """A key by which plot 2 comes before plot 10."""
    return re.sub("[0-9]+", lambda number: number[0].zfill(20), name)


def classes_in_order(column: pd.Series) -> tuple[Any, pd.Index]:
    """Each row's class, or -1, and the classes: a category's in its own order, and texts in their natural one."""
    codes, classes = pd.factorize(column, sort=True)
    if classes.inferred_type != "string":
        return codes, classes
    order = classes.map(natural).argsort(kind="stable")
    return np.append(order.argsort(), -1)[codes], classes[order]


def as_names(column: pd.Series) -> pd.Series:
    """A column that names things, as classes in its own order. Plot 7.0 is "7"."""
    codes, values = classes_in_order(column)
    names = pd.Index([f"{value:.15g}" if isinstance(value, float) else str(value) for value in values], str)
    merged, distinct = pd.factorize(names)
    return pd.Series(pd.Categorical.from_codes(np.append(merged, -1)[codes], distinct), column.index, name=column.name)


def share_named(environment: pd.Index, names: pd.Series) -> float:
    """The share of the names for which the environment has a row."""
    return float(_loosely(names.astype(str)).isin(_loosely(environment.to_flat_index().map(str))).mean())


def _loosely(names: Any) -> Any:
    """Spreadsheets turn 007 into 7, programs turn 7 into 7.0, and people turn A1 into a1."""
    names = names.str.casefold().str.replace(r"^0+([0-9])", r"\1", regex=True)
    return names.str.replace(r"^([0-9]+)\.0+$", r"\1", regex=True)
