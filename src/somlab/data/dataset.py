"""A table of numbers with all that is known about it, whatever type it came in."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from somlab.backends.chunked.rows import ChunkedRows
from somlab.backends.cpu.uncertain import UncertainRows
from somlab.compute.compiler import Array
from somlab.core.metrics import LARGEST_VALUE, Metric
from somlab.core.row_views import RowView
from somlab.core.rows import NEGATIVE, TOO_LARGE, DeviceArray, Rows, to_host
from somlab.errors import SomlabError, listed

BackEnd = Callable[[DeviceArray, Metric, Array | None, int], Rows]


@dataclass(frozen=True)
class Request:
    """What `as_dataset` asks of an adapter."""

    columns: list[str] | None = None
    absent_is_zero: bool = False
    many_passes: bool = False
    threads: int = 1
    left_out: Collection[str] = ()
    reading: dict[str, Any] | None = None
    layout: dict[str, Any] | None = None


class Dataset:
    """`table` has a `shape`. An adapter's `_converted` turns it into numbers when they are first used."""

    frame: pd.DataFrame | None = None  # all of a data frame that the user gave, label columns too
    labels: pd.DataFrame | None = None  # where the type keeps its label columns apart
    reading: dict[str, Any] | None = None  # what `read_table` knew of it
    layout: dict[str, Any] | None = None  # plain values by which its adapter gives later data the same columns
    column_weights: Array | None = None  # that the type implies, such as the areas of a grid's cells
    errors: Array | None = None  # a standard error for each value
    error_names: list[str] | None = None  # with `errors`: their own name for each column, if they have such names
    sparse = False
    threads = 1  # that converting may use
    in_time = False  # whether the rows are successive time steps, which are not independent
    on_device = False  # whether the values are on a GPU
    lazy = False  # whether results for its rows should come from `map_blocks`
    _values: DeviceArray = None

    def __init__(
        self, table: Any, columns: list[str] | None = None, index: Any = None, weights: Array | None = None
    ) -> None:
        self.table, self.columns, self.index, self.weights = table, columns, index, weights

    @property
    def in_place(self) -> DeviceArray:
        """The `values`, or a `RowView` that reads them where they lie."""
        if self._values is None:  # in Python 3.11 a cached_property would make all threads convert in turn
            self._values = self._converted()
        return self._values

    @property
    def values(self) -> DeviceArray:
        """(rows, features) in float32 or float64, with NaN for a missing value."""
        return np.asarray(self.in_place) if isinstance(self.in_place, RowView) else self.in_place

    def _converted(self) -> DeviceArray:
        return self.table

    def __len__(self) -> int:
        return int(self.table.shape[0])

    @property
    def n_features(self) -> int:
        return int(self.table.shape[1])

    def set_weights(self, weights: Array) -> None:
        self.weights = weights

    def to_numpy(self) -> Array:
        return to_host(self.values)

    def to_frame(self) -> pd.DataFrame:
        return pd.DataFrame(self.to_numpy(), self.index, self.columns, copy=False)

    def filled(self, values: Array) -> Any:
        """What the user gave, in its own type, with its gaps taken from `values`."""
        return values

    def per_row(self, answers: Array) -> Any:
        """One answer for each row, in the type that suits what the user gave."""
        return answers

    def as_columns(self, errors: Any) -> Any:
        """Standard errors that are laid out as the user's values were, as rows of these columns."""
        return errors

    def take(self, rows: Array) -> "Dataset":
        """Some rows of the chosen columns, unweighted."""
        return self._part(self.values[rows], rows)

    def _part(self, values: DeviceArray, rows: Array) -> "Dataset":
        part = Dataset(values, self.columns, None if self.index is None else self.index[rows])
        part.layout, part.column_weights, part.in_time = self.layout, self.column_weights, self.in_time
        return part

    def held(self, most_rows: int) -> Array:
        """The rows in main memory: all, or of a chunked table a random `most_rows`."""
        return self.to_numpy()

    def mapped(self, function: Callable[..., Any], threads: int, keeps_width: bool) -> "Dataset":
        """`function(rows, threads)` of all rows. The columns keep their names if they keep their number."""
        values = function(self.in_place, threads)
        return Dataset(values, self.columns if values.shape[1] == self.n_features else None, self.index, self.weights)

    def map_blocks(self, answer: Callable[["Dataset"], Array], empty: Array) -> Any:
        """The `answer` for each block of rows, end to end. `empty` is the answer for no rows."""
        return answer(self)

    def valid_rows(self, metric: Metric, back_end: BackEnd, threads: int, refuser: str, stage: str = "") -> Rows:
        """The rows on a back end. The first value that it does not allow is an error, which names the cell.

        `refuser` is what cannot take negative values, if the metric cannot.
        """
        rows = self._on(back_end, metric, threads)
        flagged, statuses = rows.flagged()
        for status in (TOO_LARGE, NEGATIVE):
            for row in flagged[statuses == status][:1]:
                values = rows.take(np.array([row]))[0].astype(np.float64)
                column = int(np.argmax(values < 0 if status == NEGATIVE else np.abs(values) > LARGEST_VALUE))
                if status == NEGATIVE:
                    fault = (
                        f"negative ({values[column]:g}), which {refuser} cannot take: choose another metric or scaling"
                    )
                else:
                    what = "infinite" if np.isinf(values[column]) else f"beyond {LARGEST_VALUE:g}"
                    fault = f"{what}{stage}: replace it with a number, or with NaN if it is missing"
                raise SomlabError(f"{self.cell_name(row, column)} is {fault}.")
        return rows

    def _on(self, back_end: BackEnd, metric: Metric, threads: int) -> Rows:
        if self.errors is not None:
            return UncertainRows(self.values, metric, self.weights, threads, self.errors)
        return back_end(self.in_place, metric, self.weights, threads)

    def row_names(self, rows: Array) -> str:
        first = rows[:8]
        return listed(first.tolist() if self.index is None else self.index[first].tolist(), len(rows))

    def column_names(self, columns: Iterable[int]) -> str:
        return listed(self.columns[column] if self.columns else int(column) for column in columns)

    def cell_name(self, row: int, column: int) -> str:
        return f"Row {self.row_names(np.array([row]))}, column {self.column_names([column])}"


class ChunkedDataset(Dataset):
    """Its `values` are `Chunks`, which bring their own back end."""

    def __len__(self) -> int:
        return len(self.values)

    def set_weights(self, weights: Array) -> None:
        self.weights, self._values = weights, self.values.weighted(weights)

    def held(self, most_rows: int) -> Array:
        rows = np.random.default_rng(0).choice(len(self), min(len(self), most_rows), replace=False)
        return self.take(np.sort(rows)).to_numpy()

    def take(self, rows: Array) -> Dataset:
        return self._part(self.values.take(rows), rows)

    def mapped(self, function: Callable[..., Any], threads: int, keeps_width: bool) -> Dataset:
        width = self.n_features if keeps_width else function(self.values.take(np.arange(1)), 1).shape[1]
        chunks = self.values.then(partial(function, threads=1), width)
        return ChunkedDataset(chunks, self.columns if width == self.n_features else None, None, self.weights)

    def _on(self, back_end: BackEnd, metric: Metric, threads: int) -> Rows:
        return ChunkedRows(self.values, metric, threads)
