"""CSV in which a user's text stays text, with its accents, when a spreadsheet opens it."""

import os
import re
from codecs import BOM_UTF8
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import IO, Any

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from somlab.storage.results import AnyPath

_FORMULA_START = r"^(\s*[=+\-@]|[\t\r])"
_NUMBER = r"[-+]?[0-9]*\.?[0-9]+(?:[eE][-+]?[0-9]+)?"
_BLOCK = 2**20


@contextmanager
def csv_file(path: AnyPath) -> Iterator[IO[bytes]]:
    """A file for UTF-8. Excel needs a byte order mark for accents, but some programs trip on it: ASCII gets none."""
    with Path(path).open("w+b") as stream:
        yield stream
        starts = range(0, stream.tell(), _BLOCK)
        stream.seek(0)
        if all(stream.read(_BLOCK).isascii() for _ in starts):
            return
        for start in reversed(starts):  # in place, since a streamed file may fill most of the disk
            stream.seek(start)
            block = stream.read(_BLOCK)
            stream.seek(start + len(BOM_UTF8))
            stream.write(block)
        stream.seek(0)
        stream.write(BOM_UTF8)


def write_csv(frame: pd.DataFrame, target: AnyPath | IO[Any], index: bool = True, **options: Any) -> None:
    """Write UTF-8, the index first. Text that would be run as a formula gets a leading apostrophe."""
    table = frame.reset_index(allow_duplicates=True) if index else frame
    columns = [_defused(table.iloc[:, position]) for position in range(table.shape[1])]
    header = _defused(pd.Series(map(str, table.columns), dtype=object)).tolist()
    with csv_file(target) if isinstance(target, str | os.PathLike) else nullcontext(target) as stream:
        pd.concat(columns, axis=1).to_csv(stream, header=header, index=False, lineterminator="\n", **options)


def write_csv_parts(frames: Iterable[pd.DataFrame], stream: IO[bytes]) -> None:
    """One file from many frames of the same columns. Arrow writes the rows, with seven digits and all text quoted."""
    for number, frame in enumerate(frames):
        if number == 0:
            write_csv(frame.iloc[:0], stream, encoding="utf-8")
        cells = [_defused(_shortened(column)) for _, column in frame.reset_index(allow_duplicates=True).items()]
        table = pa.table([pa.array(column) for column in cells], names=list(map(str, range(len(cells)))))
        pyarrow.csv.write_csv(table, stream, pyarrow.csv.WriteOptions(include_header=False))


def as_typed(cell: str) -> str:
    """A cell of such a file, without the apostrophe that kept it from being a formula."""
    return cell[1:] if cell.startswith("'") and re.match(_FORMULA_START, cell[1:]) else cell


def _shortened(cells: Any) -> Any:
    fits_single = (
        cells.dtype.kind == "f" and not (cells.abs() > 1e30).any() and not (cells[cells != 0].abs() < 1e-30).any()
    )
    return cells.astype("float32") if fits_single else cells


def _defused(cells: Any) -> Any:
    if pd.api.types.is_numeric_dtype(cells):
        return cells
    if isinstance(cells.dtype, pd.CategoricalDtype):  # a file's name is checked once, and not for each of its events
        names = _defused(pd.Series(cells.cat.categories).astype("string"))
        return pd.Series(names.array.take(cells.cat.codes.to_numpy(), allow_fill=True), cells.index, name=cells.name)
    text = cells.astype("string").str.replace("\r", " ")
    risky = text.str.match(_FORMULA_START, na=False) & ~text.str.fullmatch(_NUMBER, na=False)
    return text.mask(risky, "'" + text)
