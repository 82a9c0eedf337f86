"""Tables with the variables in rows."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pyarrow as pa

from somlab.errors import SomlabError, counted, listed
from somlab.tables.cells import is_text
from somlab.tables.numbers import parse
from somlab.tables.options import ReadOptions, as_list
from somlab.tables.sample_names import is_identifier
from somlab.tables.sheet import Column, Sheet
from somlab.tables.vocabulary import names_layers, names_variables


def transposed(sheet: Sheet, options: ReadOptions, said: list[str]) -> tuple[Sheet, ReadOptions]:
    """The sheet turned over, and the options that still apply. --id and --columns speak of the file's columns."""
    names = sheet.select(options.id, "--id", "+")
    if options.columns:
        samples = [column for column in sheet.select(options.columns, "--columns") if column not in names]
    else:
        samples = [column for column in sheet.columns if column not in names and not _describes_rows(column, sheet)]
    drop = [part for item in as_list(options.drop) for part in ([item] if sheet.lookup(item) else item.split(","))]
    dropped = [column for column in sheet.columns if column.name in drop]
    describing = [column for column in sheet.columns if column not in samples and column not in dropped]
    samples = [column for column in samples if column not in dropped]
    if not describing or not samples:
        raise SomlabError("--transpose needs a column of variable names beside the samples: name it with --id.")
    names = names or [_best_names(describing)]
    layers = [column for column in describing if column not in names and names_layers(column.name)]
    unused = [column.name for column in sheet.columns if column not in samples + names + layers]
    naming = repr(names[0].name) if names[0].name else "the first"
    said.append(
        f"Transposed: {counted(len(samples), 'column')} are the samples, and {naming} names "
        f"the variables{f'; left out {listed(unused)}' if unused else ''}."
    )
    cells = pa.array([cell for column in samples for cell in column.text.to_pylist()], pa.string())
    columns = [
        parse(name, cells.take(np.arange(row, len(cells), len(sheet.rows))), sheet.decimal)
        for row, name in enumerate(_variable_names(names, layers))
    ]
    sample_names = parse("", pa.array([column.name for column in samples]), ".")
    position = {column: number for number, column in enumerate(sheet.columns, 1)}
    places = np.array([position[column] for column in samples])
    turned = Sheet([sample_names, *columns], places, sheet.decimal, "column", names=sample_names)
    gone = [column.name for column in dropped]
    return turned, replace(options, id=None, columns=None, drop=[name for name in drop if name not in gone])


def _describes_rows(column: Column, sheet: Sheet) -> bool:
    if names_layers(column.name) or names_variables(column.name) or is_text(column):
        return True
    return column is sheet.columns[0] or is_identifier(column)


def _best_names(describing: list[Column]) -> Column:
    """Words rather than numbers, and among those the column that repeats itself least."""
    return max(describing, key=lambda column: (is_text(column), len(set(column.text.to_pylist()))))


def _variable_names(names: list[Column], layers: list[Column]) -> list[str]:
    """A species that is listed in several layers gets the layer added."""
    plain = [" ".join(parts) for parts in zip(*(column.text.to_pylist() for column in names), strict=True)]
    if not layers:
        return plain
    listings = Counter(plain)
    in_layers = zip(plain, layers[0].text.to_pylist(), strict=True)
    return [f"{name} ({layer})" if listings[name] > 1 and layer else name for name, layer in in_layers]
