"""Data frames of any library, and NumPy's structured arrays: tables whose columns are matched by name."""

from collections import defaultdict
from collections.abc import Iterable
from operator import methodcaller
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd

from somlab.compute.compiler import Array
from somlab.compute.threads import in_order
from somlab.core.row_views import ColumnMajor
from somlab.data.arrays import numbers_in_place, worth_reading_in_place
from somlab.data.dataset import Dataset, Request
from somlab.errors import SomlabError, listed, warn
from somlab.tables.vocabulary import respelled


class FrameDataset(Dataset):
    """`native` is what the user gave, `frame` the same in pandas, and `table` the chosen columns of that."""

    frame: pd.DataFrame

    def __init__(self, native: Any, frame: pd.DataFrame, table: pd.DataFrame) -> None:
        super().__init__(table, list(table.columns), table.index)
        self.native, self.frame, self.reading = native, frame, frame.attrs.get("somlab_reading")

    def _converted(self) -> Array | ColumnMajor:
        table = self.table
        if not all(dtype.kind in "biuf" for dtype in table.dtypes):
            table = pd.concat([_column_as_numbers(column) for _, column in table.items()], axis=1)
        dtype = np.float32 if (table.dtypes == np.float32).all() else np.float64
        as_array = methodcaller("to_numpy", dtype, na_value=np.nan)
        # Where pandas holds one array of this type, it gives that much sooner than its columns one by one.
        if not worth_reading_in_place(table.shape) or np.shares_memory(*(as_array(table.iloc[:2]) for _ in range(2))):
            return numbers_in_place(as_array(table), self.threads)
        columns = [column for _, column in table.items()]
        converting = self.threads if (table.dtypes != dtype).any() else 1
        return ColumnMajor(in_order(as_array, columns, converting), dtype, self.threads)

    def take(self, rows: Array) -> Dataset:
        table = self.table.iloc[rows]
        return FrameDataset(table, table, table)

    def filled(self, values: Array) -> Any:
        """The other columns are kept, and so are the types of those that had no gaps."""
        sources = defaultdict(list)  # repeated names are in the order of training
        for source, name in enumerate(self.table.columns):
            sources[name].append(source)
        changes: dict[int, Array] = {}
        for place, (name, gappy) in enumerate(self.frame.isna().any().items()):
            if sources[str(name)]:
                source = sources[str(name)].pop(0)
                changes |= {place: values[:, source]} if gappy else {}
        if nw.dependencies.is_polars_dataframe(self.native):
            frame = nw.from_native(self.native)
            columns = (
                nw.new_series(frame.columns[place], column, backend="polars") for place, column in changes.items()
            )
            return frame.with_columns(*(column.fill_nan(None) for column in columns)).to_native()
        result = self.frame.copy()
        for place, column in changes.items():
            result.isetitem(place, column)
        return result


def read_frame(X: Any, request: Request) -> Dataset | None:
    frame = pd.DataFrame(X) if _names_its_values(X) else as_frame(X)
    return None if frame is None else FrameDataset(X, frame, chosen_columns(frame, request))


def _names_its_values(X: Any) -> bool:
    """A dict of columns, or a list of rows that are dicts or were taken from a data frame."""
    if isinstance(X, dict):
        return len({np.shape(column) for column in X.values()}) == 1 and np.ndim(next(iter(X.values()))) == 1
    first = X[0] if isinstance(X, list | tuple) and X else None
    named = isinstance(first, dict) or (isinstance(first, pd.Series) and first.index.inferred_type == "string")
    return named and all(isinstance(row, type(first)) for row in X)


def spelled_like(X: Any, columns: Any, left_out: Iterable[str] = ()) -> Any:
    """X, with those of its names respelled that differ from `columns` or `left_out` only in case or punctuation."""
    frame = None if columns is None else as_frame(X)
    return X if frame is None else respelled(frame, [*columns, *left_out])


def as_frame(table: Any) -> pd.DataFrame | None:
    """A pandas DataFrame for any table with named columns, and None for anything else."""
    if isinstance(table, pd.DataFrame):
        return table
    if isinstance(table, np.ndarray) and table.dtype.names and table.ndim == 1:
        fields = table.dtype.names
        return pd.DataFrame({name: table[name].tolist() if table.dtype[name].shape else table[name] for name in fields})
    if nw.dependencies.is_polars_dataframe(table) or nw.dependencies.is_pyarrow_table(table):
        # Apart, the columns need no copy, but pandas is slow with very many of them.
        return table.to_pandas(split_blocks=table.shape[0] > 100 * table.shape[1])
    if hasattr(table, "to_pandas") and hasattr(table, "columns"):  # narwhals does not know all, such as Astropy's
        return table.to_pandas()
    wrapped = table if isinstance(table, np.ndarray) else nw.from_native(table, pass_through=True)
    if isinstance(wrapped, nw.LazyFrame) and not wrapped.implementation.is_dask():
        raise SomlabError("X is a lazy frame, whose rows are yet to be computed: pass X.collect().")
    return wrapped.to_pandas() if isinstance(wrapped, nw.DataFrame) else None


def chosen_columns(frame: pd.DataFrame, request: Request) -> pd.DataFrame:
    frame = frame.copy(deep=False)  # in pandas 2, set_axis would copy the values
    if swapped := {each for each in set(frame.dtypes) if isinstance(each, np.dtype) and not each.isnative}:  # from FITS
        frame = frame.astype({name: each.newbyteorder() for name, each in frame.dtypes.items() if each in swapped})
    frame.columns = [str(name) for name in frame.columns]
    return _without_labels(frame) if request.columns is None else _by_name(frame, request.columns, request)


def holds_labels(frame: Any) -> Array:
    """Whether each column holds no numbers: categories, dates or plain text."""

    def is_label(place: int, dtype: Any) -> bool:
        if dtype.kind in "biuf":
            return False
        if dtype.kind in "mM" or isinstance(dtype, pd.CategoricalDtype):
            return True
        return bool(pd.to_numeric(frame.iloc[:, place], errors="coerce").isna().all())

    return np.array([is_label(place, dtype) for place, dtype in enumerate(frame.dtypes)], bool)


def _without_labels(frame: Any) -> Any:
    labels = holds_labels(frame)
    if labels.all():
        raise SomlabError("The table has no column of numbers to train on.")
    if not labels.any():
        return frame
    warn(f"Columns that hold no numbers take no part in training: {listed(frame.columns[labels])}.")
    return frame.loc[:, ~labels]


def _column_as_numbers(column: Any) -> Any:
    numbers = pd.to_numeric(column, errors="coerce")
    never_real = column.dtype.kind in "mM" or numbers.dtype.kind == "c"
    for row, value in column[(numbers.isna() | never_real) & column.notna()].items():
        raise SomlabError(
            f"Row {row!r}, column {column.name!r} holds {value!r} among numbers: "
            "replace it with a number or NaN, or drop the column."
        )
    return numbers


def _by_name(frame: Any, wanted: list[str], request: Request) -> Any:
    given = list(frame.columns)
    if given == wanted:
        return frame
    known, present = set(wanted), set(given)
    used = frame.loc[:, [name in known for name in given]]
    in_order = list(used.columns) == wanted
    for names in (used.columns, pd.Index(wanted)):
        if names.has_duplicates and not in_order:
            raise SomlabError(
                f"Columns cannot be matched by name: rename the repeated {listed(names[names.duplicated()])}."
            )
    absent = [name for name in wanted if name not in present]
    if len(absent) == len(wanted):
        raise SomlabError(
            f"The table lacks all the columns that the map was trained on ({listed(wanted)}): "
            "check that it is the right table."
        )
    if absent and not request.absent_is_zero:
        raise SomlabError(f"The table lacks columns that the map was trained on: add {listed(absent)}.")
    if absent:
        warn(f"Species absent from this table count as zero: {listed(absent)}.")
    known.update(request.left_out)
    unseen = [name for name, dtype in frame.dtypes.items() if name not in known and dtype.kind in "biuf"]
    if unseen:
        warn(f"Columns that the map was not trained on are ignored: {listed(unseen)}.")
    return used if in_order else used.reindex(columns=wanted, fill_value=0)
