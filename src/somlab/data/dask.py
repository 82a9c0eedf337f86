"""Dask arrays and DataFrames: chunks to train on, and blocks to place lazily.

Dask is optional and slow to load, so it is imported where it is used.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from somlab.backends.chunked.chunks import Chunks
from somlab.backends.chunked.streamed import Segment
from somlab.compute.compiler import Array
from somlab.compute.threads import serial_blas
from somlab.core.metrics import as_rows
from somlab.data.arrays import as_numbers
from somlab.data.dataset import ChunkedDataset, Dataset, Request
from somlab.data.frames import FrameDataset, chosen_columns
from somlab.errors import SomlabError
from somlab.tables.files import Files

_PARTITION_VALUES = 2**24


class DaskDataset(ChunkedDataset):
    """`table` is a list of delayed arrays of whole rows, and `sizes` counts their rows, with NaN where unknown."""

    lazy = True

    def __init__(self, blocks: list[Any], sizes: Any, width: int, columns: list[str] | None = None) -> None:
        super().__init__(blocks, columns)
        self.sizes, self.width = sizes, width

    @property
    def n_features(self) -> int:
        return self.width

    def _converted(self) -> Chunks:
        from somlab.backends.chunked.dask import DaskChunks

        chunks = DaskChunks(self.table, self.width)
        if not len(chunks):
            raise SomlabError("X has no rows: pass a table with a row for each sample.")
        return chunks

    def map_blocks(self, answer: Callable[[Dataset], Array], empty: Array) -> Any:
        """A Dask array. Nothing is computed."""
        import dask.array as da
        from dask import delayed

        shared, run = delayed([answer, empty, self.columns], traverse=False), delayed(_answer)
        blocks = zip(self.table, self.sizes, np.cumsum([0, *self.sizes]), strict=False)
        parts = [
            da.from_delayed(run(shared, block, number, start), (size, *empty.shape[1:]), meta=empty)
            for number, (block, size, start) in enumerate(blocks)
        ]
        return da.concatenate(parts)


def is_dask(X: Any) -> bool:
    return hasattr(X, "__dask_graph__") and hasattr(X, "to_delayed")


def read_dask(X: Any, request: Request) -> Dataset | None:
    if not is_dask(X):
        return None
    import dask.array as da
    from dask import delayed

    if X.ndim != 2:
        raise SomlabError("Reshape your data into a table of numbers with a row for each sample (X is not 2-D).")
    if not isinstance(X, da.Array):
        columns = list(chosen_columns(X._meta, request))
        blocks = list(map(delayed(partial(_frame_as_rows, columns), name="rows"), X.to_delayed()))
        return DaskDataset(blocks, [np.nan] * len(blocks), len(columns), columns)
    if X.dtype.kind not in "biuf" or not X.shape[1] > 0:
        raise SomlabError(f"X holds {X.dtype} in {X.shape[1]} columns: pass real numbers in a known number of columns.")
    return DaskDataset(*blocks_of(X))


def blocks_of(array: Any) -> tuple[list[Any], Any, int]:
    """A 2-D Dask array as the arguments of a `DaskDataset`."""
    from dask import delayed

    return [delayed(_joined)(list(parts)) for parts in array.to_delayed()], array.chunks[0], array.shape[1]


def frame_of_files(files: Files) -> Any:
    """A Dask DataFrame whose partitions the workers read for themselves, at the same paths."""
    import dask.dataframe as dd
    from dask import delayed

    names = list(files.header)
    segments, convert = files.segments(names)
    groups: list[list[Segment]] = [[]]
    for segment in segments:
        if sum(sum(each.sizes) for each in groups[-1]) * len(names) >= _PARTITION_VALUES:
            groups.append([])
        groups[-1].append(segment)
    parts = [delayed(partial(_read_segments, convert, names, group))() for group in groups]
    return dd.from_delayed(parts, meta=files.header, verify_meta=False)


def _read_segments(convert: Callable[[Any], Array], names: list[str], segments: list[Segment]) -> pd.DataFrame:
    rows = np.concatenate([convert(chunk) for segment in segments for chunk in segment.read()])
    return pd.DataFrame(rows, columns=names, copy=False)


def _answer(shared: list[Any], rows: Array, block: int, start: float) -> Any:
    answer, empty, columns = shared
    with serial_blas():
        return answer(Dataset(rows, columns, _RowNames(block, start))) if len(rows) else empty


class _RowNames:
    """Rows by their number in the table, or in their block where the sizes of the earlier ones are unknown."""

    def __init__(self, block: int, start: float) -> None:
        self.block, self.start = block, start

    def __getitem__(self, rows: Array) -> Array:
        if np.isnan(self.start):
            return np.array([f"{row} of partition {self.block}" for row in rows])
        return rows + int(self.start)


def _joined(parts: list[Array]) -> Array:
    parts = [as_numbers(part) if part.size else np.empty(part.shape, np.float32) for part in parts]
    return as_rows(parts[0] if len(parts) == 1 else np.hstack(parts))


def _frame_as_rows(columns: list[str], frame: pd.DataFrame) -> Array:
    if not len(frame):
        return np.empty((0, len(columns)))
    frame = frame.rename(columns=str)
    if list(frame.columns) != columns:
        frame = frame.loc[:, frame.columns.isin(columns)]
    table = frame if list(frame.columns) == columns else frame.reindex(columns=columns, fill_value=0)
    return as_rows(FrameDataset(frame, frame, table).values)
