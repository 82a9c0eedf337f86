"""Tables with one record a row: sample, variable and perhaps a value."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from numpy.typing import NDArray

from somlab.errors import SomlabError, counted, listed
from somlab.tables.cells import require_numbers
from somlab.tables.numbers import is_among
from somlab.tables.options import ReadOptions, as_list
from somlab.tables.sample_names import joined
from somlab.tables.sheet import Column, Sheet
from somlab.tables.vocabulary import loosely

MOST_CELLS = 200_000_000


def widened(sheet: Sheet, options: ReadOptions, said: list[str]) -> tuple[Sheet, ReadOptions]:
    """One row a sample and one column a variable, both in order of first appearance."""
    parts = options.long.split(",") if isinstance(options.long, str) else as_list(options.long)
    if len(parts) not in (2, 3):
        raise SomlabError("--long takes SAMPLE,VARIABLE or SAMPLE,VARIABLE,VALUE: join several sample columns with +.")
    keys, variables, *values = (sheet.select(part, "--long", "+") for part in parts)
    if not all([keys, variables, *values]) or any(len(value) > 1 for value in values):
        raise SomlabError("--long needs a column for each of its parts, and only one for the value: check its commas.")
    for key in keys:
        if (nameless := is_among(key.text, [""])).any():
            raise SomlabError(f"{key.name!r} is empty in row {sheet.rows[nameless.argmax()]}: name that row's sample.")
    sample = pd.MultiIndex.from_arrays([key.text.to_pandas() for key in keys]).factorize()[0]
    first_records = np.unique(sample, return_index=True)[1]
    is_first = np.isin(np.arange(len(sample)), first_records)

    variable_column = joined(variables)
    named = ~variable_column.blank
    variable, variable_names = pd.factorize(variable_column.text.filter(pa.array(named)).to_pandas())
    variable, variable_names = _one_spelling(variable, variable_names, said)
    if not named.all():
        said.append(f"Counted nothing for {counted((~named).sum(), 'row')} with no {variable_column.name!r}.")
    shape = len(variable_names), len(first_records)
    if shape[0] * shape[1] > MOST_CELLS:
        raise SomlabError(f"--long would make {shape[1]:,} samples x {shape[0]:,} variables: check its columns.")
    if values:
        require_numbers(sheet, values[0], options)
    amounts = values[0][0].values[named] if values else None
    pairs = variable * shape[1] + sample[named]
    records = np.bincount(pairs, minlength=shape[0] * shape[1]).reshape(shape)
    table = np.bincount(pairs, amounts, records.size).reshape(shape).astype(float, copy=False)
    what = f"values of {values[0][0].name!r}" if values else "counts of rows"
    said.append(f"Made {counted(shape[1], 'sample')} x {counted(shape[0], 'variable')} from the long table: {what}.")
    if values and (records > 1).any():
        said.append(
            f"Summed {counted((records > 1).sum(), 'pair')} of sample and variable listed more than once "
            "(to keep replicates apart, join their column to the sample's with +)."
        )
    unlisted = (records == 0) & bool(values)
    table[unlisted] = np.nan

    names = joined(keys).take(is_first)
    others = [column for column in sheet.columns if column not in keys + variables + (values[0] if values else [])]
    constant = [column for column in others if _same_within(column, first_records[sample])]
    if varying := [column.name for column in others if column not in constant]:
        said.append(f"Left out what differs within a sample: {listed(varying)}.")
    labels = [column.take(is_first) for column in (keys if len(keys) > 1 else []) + constant]
    columns = [Column.of_numbers(*column) for column in zip(variable_names, table, unlisted, strict=True)]
    wide = Sheet([names, *columns, *labels], sheet.rows[is_first], names=names, from_records=True)
    wide.set_aside = {column.name: "describes the sample" for column in labels}
    return wide, replace(options, cover_scale=None, id=None)


def _one_spelling(codes: NDArray[np.intp], names: Any, said: list[str]) -> tuple[NDArray[np.intp], Any]:
    """Typed afresh in each record, 'Poa annua' is now and then 'poa annua'. But Co is not CO."""
    merged = pd.factorize(pd.Index([loosely(name) if len(name) > 4 else name for name in names]))[0]
    is_first = ~pd.Index(merged).duplicated()
    if not is_first.all():
        said.append(f"Counted with their first spelling, although typed otherwise: {listed(names[~is_first])}.")
    return merged[codes], names[is_first]


def _same_within(column: Column, first_record_of_sample: NDArray[np.intp]) -> bool:
    codes = pd.factorize(column.text.to_pandas())[0]
    return bool((codes == codes[first_record_of_sample]).all())
