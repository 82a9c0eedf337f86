"""One `.npy` or Parquet file, read a chunk at a time."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from somlab.backends.chunked.streamed import Segment, chunk_rows
from somlab.compute.compiler import Array
from somlab.compute.threads import spans
from somlab.core.metrics import as_rows
from somlab.core.row_views import ColumnMajor
from somlab.errors import SomlabError
from somlab.tables.formats.grid import array_names, is_number
from somlab.tables.formats.parquet import READ_BUFFER, Parquet
from somlab.tables.formats.paths import failure_explained

UNTYPED = np.dtype(bool)  # stands for a Parquet column of nulls alone, which goes with any other
_MAPPED_FACTOR = 4  # a mapped chunk need not be decoded into memory, so it can be larger, and cheaper per row


def mapped_spans(n_rows: int, n_features: int) -> list[slice]:
    return spans(n_rows, _MAPPED_FACTOR * chunk_rows(n_features))


class StreamedFile(ABC):
    n_rows: int
    types: dict[str, np.dtype[Any]]  # of the columns, apart from those of the index

    def __init__(self, path: Path) -> None:
        self.path = path.absolute()
        self._version = self._version_now()
        self.index: list[str] = []  # the columns of pandas' index
        self.implied: list[str] = []  # columns that are not stored cell by cell

    def refuse_change(self) -> None:
        if self._version_now() != self._version:
            raise SomlabError(f"{self.path} changed while it was being read: run again once it is complete.")

    def _version_now(self) -> tuple[int, int, int]:
        with failure_explained(self.path):
            status = self.path.stat()
        return status.st_ino, status.st_size, status.st_mtime_ns

    def _checked(self, sizes: list[int], read: Callable[[], Iterator[Any]]) -> Iterator[Any]:
        """Exactly these chunks, or an error. A worker's copy of the file has its own inode and date, but this size."""
        if self._version_now()[1] != self._version[1]:
            self.refuse_change()
        with failure_explained(self.path):
            for size, chunk in zip(sizes, read(), strict=True):
                if len(chunk) != size:
                    raise ValueError("it holds other rows than when it was opened")
                yield chunk

    def _segment(self, parts: list[slice], read: Callable[[], Iterator[Any]]) -> Segment:
        sizes = [part.stop - part.start for part in parts]
        return Segment(sizes, partial(self._checked, sizes, read))

    @abstractmethod
    def segments(self, columns: Sequence[str], threads: int) -> list[Segment]: ...

    @abstractmethod
    def converter(self, names: list[str], dtype: type) -> Callable[[Any], Array]:
        """From a chunk to rows of these columns, with zeros for one that it lacks."""

    @abstractmethod
    def as_frame(self, chunk: Any, rows: Any) -> pd.DataFrame:
        """`rows` are the chunk's positions in the file."""


class MappedFile(StreamedFile):
    """Any span of its rows can be read at once, as an array of all its columns."""

    @abstractmethod
    def _read(self, part: slice) -> Iterator[Array]: ...

    def segments(self, columns: Sequence[str], threads: int) -> list[Segment]:
        return [self._segment([part], partial(self._read, part)) for part in mapped_spans(self.n_rows, len(self.types))]

    def converter(self, names: list[str], dtype: type) -> Callable[[Any], Array]:
        places = None if names == list(self.types) else pd.Index(self.types).get_indexer(names)
        return partial(_array_as_rows, places, dtype)

    def as_frame(self, chunk: Array, rows: Any) -> pd.DataFrame:
        return pd.DataFrame(as_rows(chunk), columns=list(self.types), copy=False)


class NpyFile(MappedFile):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        with failure_explained(path):
            array = np.lib.format.open_memmap(path, "r")
        self.types, self.n_rows = dict.fromkeys(array_names(array, path), array.dtype), len(array)

    def _read(self, part: slice) -> Iterator[Array]:
        """Mapped anew for each chunk, so that its pages leave the process with it."""
        yield np.lib.format.open_memmap(self.path, "r")[part]


class ParquetFile(StreamedFile):
    def __init__(self, path: Path) -> None:
        super().__init__(path)
        with failure_explained(path):
            self._file = file = Parquet(self.path)
        self.index, self.implied, self.n_rows = file.index, list(file.implied), file.metadata.num_rows
        self.types = {field.name: _as_dtype(field.type) for field in file.schema if field.name not in self.index}

    def segments(self, columns: Sequence[str], threads: int) -> list[Segment]:
        """A large row group is cut into chunks, and small ones are joined into one."""
        size, runs, counts = chunk_rows(len(columns)), list[list[int]](), list[int]()
        for group in range(self._file.metadata.num_row_groups):
            count = self._file.metadata.row_group(group).num_rows
            if not runs or counts[-1] + count > size:
                runs.append([])
                counts.append(0)
            runs[-1].append(group)
            counts[-1] += count
        return [
            self._segment(spans(count, size), partial(self._read, groups, columns, size, threads > 1))
            for groups, count in zip(runs, counts, strict=True)
            if count
        ]

    def converter(self, names: list[str], dtype: type) -> Callable[[Any], Array]:
        return partial(_columns_as_rows, names, dtype)

    def as_frame(self, chunk: Any, rows: Any) -> pd.DataFrame:
        return self._file.with_implied(chunk, rows).to_pandas(ignore_metadata=True, use_threads=False)

    def _read(self, groups: list[int], columns: Sequence[str], size: int, use_threads: bool) -> Iterator[Any]:
        with self._file.open(buffer_size=READ_BUFFER, pre_buffer=False) as file:
            if len(groups) > 1:
                yield file.read_row_groups(groups, columns, use_threads)
            else:
                yield from file.iter_batches(size, groups, columns, use_threads)


def _as_dtype(kind: Any) -> np.dtype[Any]:
    if pa.types.is_null(kind):
        return UNTYPED
    number = is_number(kind) or pa.types.is_boolean(kind)
    return np.dtype(np.float32 if pa.types.is_float32(kind) else np.float64 if number else object)


def _array_as_rows(places: Array | None, dtype: type, chunk: Array) -> Array:
    return np.ascontiguousarray(chunk if places is None else np.where(places >= 0, chunk[:, places], 0), dtype)


def _columns_as_rows(names: Sequence[str], dtype: type, chunk: Any) -> Array:
    kind, given = pa.from_numpy_dtype(dtype), dict(zip(chunk.schema.names, chunk.columns, strict=True))
    absent: Array = np.zeros(len(chunk), dtype)
    columns = (absent if cells is None else cells.cast(kind, safe=False) for cells in map(given.get, names))
    return np.asarray(ColumnMajor(columns, dtype))
