"""`.npy` and Parquet files as one table, which is read piece by piece and never whole."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from somlab.engine.compiler import Array
from somlab.engine.metrics import as_rows
from somlab.engine.piecewise.streamed import StreamedPieces, Stretch, piece_rows
from somlab.engine.threads import spans
from somlab.errors import SomlabError, listed
from somlab.storage.results import AnyPath

STREAMED_SUFFIXES = (".npy", ".parquet", ".pq")
_READ_BUFFER = 1 << 16  # without one, Arrow loads a whole row group
_MAPPED_FACTOR = 4  # a mapped piece need not be decoded into memory, so it can be larger, and cheaper per row


def files_in(sources: AnyPath | Sequence[AnyPath], suffixes: Sequence[str]) -> list[Path]:
    """The files as given, with each folder's files of these kinds, at any depth and by name, in its place."""
    paths = []
    for source in [sources] if isinstance(sources, str | PathLike) else sources:
        path = Path(source).expanduser()
        if not path.exists():
            raise SomlabError(f"{source} does not exist: give the path of a table.")
        found = [path]
        if path.is_dir():
            named = (file for file in sorted(path.rglob("*")) if file.suffix.lower() in suffixes and file.is_file())
            # Programs keep unfinished parts and locks under such names.
            found = [file for file in named if not any(part[0] in "._~" for part in file.relative_to(path).parts)]
        if not found:
            raise SomlabError(f"{source} holds no file that ends in {listed(suffixes)}: name the files.")
        paths += found
    return paths


class Files:
    """One or more `.npy` files or Parquet files, or folders of them, as a table for `fit` and `predict` to stream.

    A path or a list of paths may be passed to those directly; this class adds the choice of `columns`.
    Those of a `.npy` file are called x0, x1 and so on.
    `paths` lists the files in the order of their rows, and `sizes` counts the rows of each.
    """

    def __init__(self, sources: AnyPath | Sequence[AnyPath], columns: Sequence[str] | None = None) -> None:
        self.paths = files_in(sources, STREAMED_SUFFIXES)
        kinds = {path.suffix.lower().replace(".pq", ".parquet") for path in self.paths}
        if kinds not in ({".npy"}, {".parquet"}):
            raise SomlabError("Only .npy files, or only Parquet files, can be streamed: use somlab.read_table.")
        self._files = [(_Npy if kinds == {".npy"} else _Parquet).open(path) for path in self.paths]
        self.sizes = [file.n_rows for file in self._files]
        if not sum(self.sizes):
            raise SomlabError(f"There are no rows in {listed(map(str, self.paths))}: give files that hold samples.")
        self.named = kinds == {".parquet"} or columns is not None
        self.index = list(self._files[0].index)  # the columns in which pandas stored its index
        self.header = self._header(columns)

    def pieces(self, columns: Sequence[str] | None, threads: int) -> StreamedPieces:
        """Named files give these columns, with zeros for one that `header` lacks."""
        names = list(self.header.columns if columns is None else columns)
        present = [name for name in names if name in self.header]
        for file in self._files:
            if odd := [name for name in present if file.types[name].kind not in "biuf"]:
                raise SomlabError(f"Column {listed(odd)} of {file.path} does not hold numbers: store it as numbers.")
        single = all(file.types[name] == np.float32 for file in self._files for name in present)
        dtype = np.float32 if single else np.float64
        mapped = isinstance(self._files[0], _Npy)
        size = _MAPPED_FACTOR * piece_rows(len(self._files[0].types)) if mapped else piece_rows(len(names))
        stretches = [stretch for file in self._files for stretch in file.stretches(present, size)]
        return StreamedPieces(stretches, len(names), self._files[0].converter(names, dtype), threads)

    def frames(self) -> Iterator[tuple[int, pd.DataFrame]]:
        """Each piece with the number of its file: every column, text too, and the rows' numbers from 0."""
        names, start = [*self.index, *self.header], 0
        for number, file in enumerate(self._files):
            for stretch in file.stretches(names, piece_rows(len(names))):
                for piece in stretch.read():
                    stop = start + len(piece)
                    yield number, file.as_frame(piece).reindex(columns=names).set_axis(pd.RangeIndex(start, stop))
                    start = stop

    def _header(self, columns: Sequence[str] | None) -> pd.DataFrame:
        """An empty frame with the columns and their types."""
        first = self._files[0]
        names = list(first.types if columns is None else [columns] if isinstance(columns, str) else columns)
        for file in self._files:
            odd = set(names) ^ set(file.types) if columns is None else set(names) - set(file.types)
            if odd:
                raise SomlabError(
                    f"{file.path} differs in the columns {listed(sorted(odd))}: every file needs the same columns."
                )
        return pd.DataFrame({name: np.empty(0, first.types[name]) for name in names})


def mapped_pieces(array: Array, threads: int) -> StreamedPieces:
    """The pieces of an array that the user has mapped into memory."""
    parts = spans(len(array), _MAPPED_FACTOR * piece_rows(array.shape[1]))
    stretches = [Stretch([part.stop - part.start], partial(iter, [array[part]])) for part in parts]
    return StreamedPieces(stretches, array.shape[1], as_rows, threads)


@dataclass(frozen=True)
class _Npy:
    path: Path
    n_rows: int
    types: dict[str, np.dtype[Any]]
    index: Sequence[str] = ()

    @classmethod
    def open(cls, path: Path) -> "_Npy":
        with _reading(path):
            array = np.lib.format.open_memmap(path, "r")
        if array.ndim != 2 or not array.shape[1] or array.dtype.kind not in "biuf":
            raise SomlabError(f"{path} holds {array.dtype} in the shape {array.shape}: save a table of numbers.")
        return cls(path.absolute(), len(array), {f"x{column}": array.dtype for column in range(array.shape[1])})

    def converter(self, names: list[str], dtype: type) -> Callable[[Any], Array]:
        places = None if names == list(self.types) else pd.Index(self.types).get_indexer(names)
        return partial(_array_as_rows, places, dtype)

    def as_frame(self, piece: Array) -> pd.DataFrame:
        return pd.DataFrame(as_rows(piece), columns=list(self.types))

    def stretches(self, columns: Sequence[Any], size: int) -> list[Stretch]:
        parts = spans(self.n_rows, size)
        return [Stretch([part.stop - part.start], partial(self._read, part)) for part in parts]

    def _read(self, part: slice) -> list[Array]:
        """Mapped anew for each piece, so that its pages leave the process with it."""
        with _reading(self.path):
            return [np.lib.format.open_memmap(self.path, "r")[part]]


@dataclass(frozen=True)
class _Parquet:
    path: Path
    n_rows: int
    types: dict[str, np.dtype[Any]]
    index: Sequence[str]
    metadata: Any

    @classmethod
    def open(cls, path: Path) -> "_Parquet":
        with _reading(path), pq.ParquetFile(path) as file:
            schema, metadata = file.schema_arrow, file.metadata
        if len(set(schema.names)) < len(schema.names):
            raise SomlabError(f"{path} repeats a column's name: rename one of them.")
        index = [name for name in (schema.pandas_metadata or {}).get("index_columns", []) if name in schema.names]
        types = {field.name: _as_dtype(field.type) for field in schema if field.name not in index}
        return cls(path.absolute(), metadata.num_rows, types, index, metadata)

    def converter(self, names: list[str], dtype: type) -> Callable[[Any], Array]:
        return partial(_batch_as_rows, names, dtype)

    def as_frame(self, piece: Any) -> pd.DataFrame:
        return piece.to_pandas(ignore_metadata=True)

    def stretches(self, columns: Sequence[str], size: int) -> list[Stretch]:
        groups = [spans(self.metadata.row_group(group).num_rows, size) for group in range(self.metadata.num_row_groups)]
        return [
            Stretch([part.stop - part.start for part in parts], partial(self._read, group, columns, size))
            for group, parts in enumerate(groups)
        ]

    def _read(self, group: int, columns: Sequence[str], size: int) -> Iterator[Any]:
        options = {"metadata": self.metadata, "buffer_size": _READ_BUFFER, "pre_buffer": False}
        with _reading(self.path), pq.ParquetFile(self.path, **options) as file:
            yield from file.iter_batches(size, [group], columns)


def _as_dtype(kind: Any) -> np.dtype[Any]:
    types = pa.types
    number = any(test(kind) for test in (types.is_floating, types.is_integer, types.is_boolean, types.is_decimal))
    return np.dtype(np.float32 if types.is_float32(kind) else np.float64 if number or types.is_null(kind) else object)


def _array_as_rows(places: Array | None, dtype: type, piece: Array) -> Array:
    return np.ascontiguousarray(piece if places is None else np.where(places >= 0, piece[:, places], 0), dtype)


def _batch_as_rows(names: Sequence[str], dtype: type, batch: Any) -> Array:
    kind, given = pa.from_numpy_dtype(dtype), dict(zip(batch.schema.names, batch.columns, strict=True))
    zeros = pa.array(np.zeros(len(batch), dtype))
    columns = [given.get(name, zeros) for name in names]
    columns = [column if column.type == kind else column.cast(kind, safe=False) for column in columns]
    return np.asarray(pa.RecordBatch.from_arrays(columns, names).to_tensor(null_to_nan=True, row_major=True))


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        yield
    except (OSError, ValueError, pa.ArrowException) as error:
        cause = str(error).partition("\n")[0].rstrip(".")
        raise SomlabError(f"Cannot read {path} ({cause}): check that it is whole, and that you may open it.") from error
