"""SOM_PAK data files."""

from pathlib import Path

import numpy as np
import pyarrow as pa

from somlab.storage.som_pak import is_som_pak, parse_som_pak
from somlab.tables.formats.delimited import read_delimited
from somlab.tables.formats.text import decoded
from somlab.tables.numbers import parse
from somlab.tables.options import ReadOptions
from somlab.tables.sheet import Column, Sheet


def read_dat(path: Path, options: ReadOptions, said: list[str]) -> Sheet:
    """All manner of text tables are called .dat, so the header decides."""
    text, _ = decoded(path.read_bytes(), options.encoding, [])
    if not is_som_pak(text):
        return read_delimited(path, options, said)
    content = parse_som_pak(text)
    count, width = content.vectors.shape
    names = content.names or [f"V{number + 1}" for number in range(width)]
    columns = [Column.of_numbers(name, values) for name, values in zip(names, content.vectors.T, strict=True)]
    sheet = Sheet(columns, np.arange(count) + 1, row_word="vector", from_instrument=True)
    labels = [" ".join(words) for words in content.labels]
    if any(labels):
        column = parse("label", pa.array(labels), ".")
        sheet.columns.append(column)
        if all(labels) and len(set(labels)) == count:
            sheet.names = column
        else:
            sheet.set_aside["label"] = "text"
    return sheet
