"""Parquet files."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet

from somlab.errors import SomlabError
from somlab.tables.numbers import of_arrow
from somlab.tables.options import ReadOptions
from somlab.tables.sheet import Sheet


def read_parquet(path: Path, options: ReadOptions, said: list[str]) -> Sheet:
    try:
        table = pyarrow.parquet.ParquetFile(path).read()
    except (pa.ArrowException, OSError) as error:
        raise SomlabError(f"{path.name} cannot be opened as Parquet ({error}): write it again.") from None
    index = (table.schema.pandas_metadata or {}).get("index_columns", [])
    sheet = Sheet([], np.arange(table.num_rows) + 1)
    for name, cells in zip(table.column_names, table.columns, strict=True):
        try:
            column = of_arrow(name, cells, options.decimal or ".")
        except pa.ArrowException:
            said.append(f"Left out {name!r}: it holds {cells.type}, neither numbers nor text.")
            continue
        if index == [name]:
            column.name = "" if name.startswith("__index_level_") else name
            sheet.names = column
            sheet.columns.insert(0, column)
        else:
            sheet.columns.append(column)
            if name in index:
                sheet.set_aside[name] = "part of the index"
    return sheet
