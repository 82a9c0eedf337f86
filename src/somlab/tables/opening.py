"""From a path or an open file to a sheet without clutter."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any

from somlab.errors import SomlabError
from somlab.storage.results import AnyPath, at_home
from somlab.tables.clutter import remove_clutter
from somlab.tables.options import ReadOptions
from somlab.tables.sheet import Sheet

Source = AnyPath | IO[Any]
Reader = Callable[[Path, ReadOptions, list[str]], Sheet]

# Module and function, imported when such a file turns up. Any other extension is taken for delimited text.
_READERS = {
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], ("workbook", "read_workbook")),
    **dict.fromkeys([".parquet", ".pq"], ("parquet", "read_parquet")),
    **dict.fromkeys([".dat", ".data", ".cod"], ("som_pak", "read_dat")),
    ".fcs": ("fcs", "read_fcs"),
    ".npy": ("npy", "read_npy"),
}
_BINARY = {
    "workbook": ("a workbook", "save it again as xlsx"),
    "parquet": ("Parquet", "write it again"),
    "fcs": ("FCS", "export it again"),
}
# An open file may have no name, and a workbook may have been renamed to .csv.
_SIGNATURES = {b"PK\x03\x04": ".xlsx", b"\xd0\xcf\x11\xe0": ".xls"}
TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".txt", *(suffix for suffix in _READERS if suffix != ".cod"))  # in a folder


def name_of(source: Source) -> str:
    name = source if isinstance(source, str | os.PathLike) else getattr(source, "name", None)
    return Path(name).name if isinstance(name, str | os.PathLike) else "table"


def open_sheet(source: Source, options: ReadOptions, said: list[str]) -> Sheet:
    if isinstance(source, str | os.PathLike):
        return _open_path(source, options, said)
    if not callable(getattr(source, "read", None)):
        raise SomlabError(f"A {type(source).__name__} is not a file to read: give a path, or an open file.")
    with TemporaryDirectory() as folder:
        content, path = source.read(), Path(folder, name_of(source) or "table")
        path.write_bytes(content.encode(errors="replace") if isinstance(content, str) else content)
        return _open_path(path, replace(options, encoding="utf-8") if isinstance(content, str) else options, said)


def _open_path(source: AnyPath, options: ReadOptions, said: list[str]) -> Sheet:
    path = at_home(source)
    try:
        if not os.path.isfile(path):  # noqa: PTH113 - pathlib's raises on a name that is too long
            cause = "is not an ordinary file" if os.path.lexists(path) else "does not exist"
            raise SomlabError(f"{str(source)[:200]} {cause}: give the path of a table.")
        sheet = _read(path, options, said)
    except OSError as error:
        raise SomlabError(f"Cannot read {source} ({error.strerror or error}): check that you may open it.") from error
    remove_clutter(sheet, said)
    if sheet.decimal == ",":
        said.append("Read commas as decimal marks (--decimal).")
    return sheet


def _read(path: Path, options: ReadOptions, said: list[str]) -> Sheet:
    with path.open("rb") as file:
        suffix = path.suffix.lower()
        kind = suffix if suffix in _READERS else _SIGNATURES.get(file.read(4), suffix)
    module, function = _READERS.get(kind, ("delimited", "read_delimited"))
    if options.sheet is not None and module != "workbook":
        raise SomlabError(f"{path.name} is not a workbook, so it has no sheets: leave out --sheet.")
    reader: Reader = getattr(import_module(f"somlab.tables.formats.{module}"), function)
    with _refusing_damage(path, *_BINARY[module]) if module in _BINARY else nullcontext():
        return reader(path, options, said)


@contextmanager
def _refusing_damage(path: Path, kind: str, mend: str) -> Iterator[None]:
    """The libraries let through whatever error the damage causes; a panic in Rust is not even an Exception."""
    try:
        yield
    except (SomlabError, KeyboardInterrupt, SystemExit):
        raise
    except BaseException as error:
        cause = " ".join(str(error).split())[:200] or type(error).__name__
        raise SomlabError(f"{path.name} cannot be opened as {kind} ({cause}): {mend}.") from error
