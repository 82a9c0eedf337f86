"""Choosing the format of a path, an open file or a table in memory."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, Any, NamedTuple

from somlab.errors import SomlabError, decisions_to
from somlab.storage.results import AnyPath, at_home
from somlab.tables.formats.fcs import FCS_SUFFIXES
from somlab.tables.formats.grid import Dialect, Grid, grid_in_memory
from somlab.tables.formats.paths import failure_explained

# Module and function, imported when such a file turns up. Any other extension is taken for delimited text.
WORKBOOK_SUFFIXES = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")
_READERS = {
    **dict.fromkeys(WORKBOOK_SUFFIXES, ("workbook", "read_workbook")),
    **dict.fromkeys([".parquet", ".pq"], ("parquet", "read_parquet")),
    **dict.fromkeys([".dat", ".data", ".cod"], ("columnar", "read_som_pak")),
    **dict.fromkeys(FCS_SUFFIXES, ("columnar", "read_fcs")),
    ".npy": ("columnar", "read_npy"),
}
# An open file may have no name, and a workbook may have been renamed to .csv.
_SIGNATURES = {b"PK\x03\x04": ".xlsx", b"\xd0\xcf\x11\xe0": ".xls"}
NETCDF_SUFFIXES = (".nc", ".nc4", ".cdf", ".netcdf")
NETCDF_SIGNATURES = (b"CDF\x01", b"CDF\x02", b"CDF\x05", b"\x89HDF")
TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".txt", *(suffix for suffix in _READERS if suffix != ".cod"))  # in a folder
_CALLS = {".h5ad": "anndata.read_h5ad", **dict.fromkeys(NETCDF_SUFFIXES, "xarray.load_dataset")}


def opening_call(path: Path) -> str:
    """What loads this file in Python."""
    return f"{_CALLS.get(path.suffix.lower(), 'somlab.read_table')}({str(path)!r})"


class InMemory(NamedTuple):
    """A data frame or an array, to be read as a file of it would be."""

    table: Any


Source = AnyPath | IO[Any] | InMemory


class TableFile:
    """Keeps the cells that it has read, since several readings of them may be tried."""

    def __init__(self, source: Path | InMemory, encoding: str = "") -> None:
        self._read: Callable[[Path, Dialect], Grid]
        self._encoding, self._grids = encoding, dict[Dialect, Grid]()
        if isinstance(source, InMemory):
            self.path, self.is_workbook, self._read = Path("table"), False, lambda *_: grid_in_memory(source.table)
            return
        self.path, suffix = source, ".parquet" if source.is_dir() else source.suffix.lower()
        if suffix not in _READERS or suffix == ".xls":  # instruments and pipelines give text that extension
            with failure_explained(source), source.open("rb") as file:
                suffix = _SIGNATURES.get(signature := file.read(4), "")
            if signature in NETCDF_SIGNATURES:
                field = f"a gridded field goes to somlab map, or in Python to {_CALLS['.nc']}"
                advice = f"in Python, give SOM.fit {opening_call(source)}" if source.suffix == ".h5ad" else field
                raise SomlabError(f"{source.name} is NetCDF or HDF5, not a table: {advice}.")
        module, function = _READERS.get(suffix, ("delimited", "read_delimited"))
        self._module, self.is_workbook = import_module(f"{__package__}.{module}"), module == "workbook"
        self._read = getattr(self._module, function)

    def visible_sheets(self) -> list[str]:
        with failure_explained(self.path):
            return list(self._module.visible_sheets(self.path)) if self.is_workbook else []

    def grid(self, dialect: Dialect) -> Grid:
        if dialect.sheet != "" and not self.is_workbook:
            raise SomlabError(f"{self.path.name} is not a workbook, so it has no sheets: leave out --sheet.")
        if dialect not in self._grids:
            notes: list[str] = []
            with failure_explained(self.path), decisions_to(notes.append):
                grid = self._read(self.path, dialect._replace(encoding=self._encoding or dialect.encoding))
            grid.notes, self._grids[dialect] = notes, grid
        return self._grids[dialect]


@contextmanager
def opened(source: Source) -> Iterator[TableFile]:
    if isinstance(source, InMemory):
        yield TableFile(source)
    elif isinstance(source, str | os.PathLike):
        path = at_home(source)
        # Unlike pathlib's, these do not raise on a name that is too long.
        if not (os.path.isfile(path) or (os.path.isdir(path) and any(path.rglob("*.parquet")))):  # noqa: PTH112, PTH113
            cause = "is not an ordinary file" if os.path.lexists(path) else "does not exist"
            raise SomlabError(f"{str(source)[:200]} {cause}: give the path of a table.")
        yield TableFile(path)
    elif callable(getattr(source, "read", None)):
        name = getattr(source, "name", None)
        with TemporaryDirectory() as folder:
            content, path = source.read(), Path(folder, (isinstance(name, str) and Path(name).name) or "table")
            path.write_bytes(content.encode(errors="replace") if isinstance(content, str) else content)
            yield TableFile(path, "utf_8" if isinstance(content, str) else "")
    else:
        raise SomlabError(f"A {type(source).__name__} is not a file to read: give a path, or an open file.")
