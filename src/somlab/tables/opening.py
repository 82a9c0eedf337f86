"""From a path to a sheet without clutter."""

from importlib import import_module
from pathlib import Path

from somlab.errors import SomlabError
from somlab.storage.results import AnyPath
from somlab.tables.clutter import remove_clutter
from somlab.tables.options import ReadOptions
from somlab.tables.sheet import Sheet

# Module and function, imported when such a file turns up. Any other extension is taken for delimited text.
_READERS = {
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], ("workbook", "read_workbook")),
    **dict.fromkeys([".parquet", ".pq"], ("parquet", "read_parquet")),
    **dict.fromkeys([".dat", ".data", ".cod"], ("som_pak", "read_dat")),
    ".fcs": ("fcs", "read_fcs"),
    ".npy": ("npy", "read_npy"),
}
TABLE_SUFFIXES = (".csv", ".tsv", ".tab", ".txt", *(suffix for suffix in _READERS if suffix != ".cod"))  # in a folder


def open_sheet(source: AnyPath, options: ReadOptions, said: list[str]) -> Sheet:
    path = Path(source).expanduser()
    if not path.is_file():
        cause = "is not an ordinary file" if path.exists() else "does not exist"
        raise SomlabError(f"{source} {cause}: give the path of a table.")
    module, function = _READERS.get(path.suffix.lower(), ("delimited", "read_delimited"))
    if options.sheet is not None and module != "workbook":
        raise SomlabError(f"{path.name} is not a workbook, so it has no sheets: leave out --sheet.")
    try:
        sheet: Sheet = getattr(import_module(f"somlab.tables.formats.{module}"), function)(path, options, said)
    except OSError as error:
        raise SomlabError(f"Cannot read {source} ({error.strerror or error}): check that you may open it.") from error
    remove_clutter(sheet, said)
    if sheet.decimal == ",":
        said.append("Read commas as decimal marks (--decimal).")
    return sheet
