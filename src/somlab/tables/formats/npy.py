"""NumPy's .npy files."""

from pathlib import Path

import numpy as np

from somlab.tables.files import Files
from somlab.tables.options import ReadOptions
from somlab.tables.sheet import Column, Sheet


def read_npy(path: Path, options: ReadOptions, said: list[str]) -> Sheet:
    names, values = Files(path).header.columns, np.load(path, mmap_mode="r")
    columns = [Column.of_numbers(name, np.array(cells, float)) for name, cells in zip(names, values.T, strict=True)]
    return Sheet(columns, np.arange(len(values)) + 1, from_instrument=True)
