"""The columns of a table that the visitor sent. Its bytes come in the request, so no path of theirs is ever opened."""

from base64 import b64decode
from io import BytesIO
from typing import Any

import pandas as pd

from somlab.errors import AmbiguousTable, SomlabError
from somlab.lab import limits
from somlab.serving.questions import page_question, without_flags
from somlab.tables.options import ReadOptions
from somlab.tables.reading import read
from somlab.tables.table import Table

_PATHS = ("recipe", "compensate")  # the reader's keywords that name a file


def own_columns(content: Any, reading: Any) -> dict[str, Any]:
    """The numeric columns, those with two values as classes, and the reader's notes; or else its `question`."""
    if not isinstance(reading, dict) or any(name in reading for name in _PATHS):
        raise SomlabError("The way to read the table must be given by keywords that name no file.")
    upload = _upload(content)
    try:
        table = read(upload, ReadOptions.of_keywords(reading), warn_of_decisions=False)
        columns = _columns(table)
    except SomlabError as trouble:
        return {"question": page_question(trouble, reading)}
    if table.recipe and not table.recipe.header:  # the page has no other way to overrule that
        doubt = AmbiguousTable("The first row was taken for a sample, since it holds numbers.", [{"header": 1}])
        columns["question"] = page_question(doubt, reading)
    return columns


def _upload(content: Any) -> BytesIO:
    try:
        raw = b64decode(content, validate=True)
    except (TypeError, ValueError):
        raise SomlabError("The file's content must come as base64.") from None
    limits.at_most("The file's size in bytes", len(raw), limits.MOST_FILE_BYTES)
    longest = max(map(len, raw.splitlines()), default=0)
    limits.at_most("The length in bytes of the file's longest row", longest, limits.MOST_ROW_BYTES)
    upload = BytesIO(raw)
    upload.name = "table.csv"  # a workbook is known by its first bytes
    return upload


def _columns(table: Table) -> dict[str, Any]:
    limits.at_most("The number of rows", len(table.variables), limits.MOST_SAMPLES)
    # What a map would leave out, such as coordinates and row numbers, makes a picture too, but is offered last.
    columns = dict([*table.variables.items(), *table.labels.items()])
    numbers = {name: values for name, values in columns.items() if values.dtype.kind in "fiu"}
    if len(table.sample_names) == 1:
        ids = pd.to_numeric(table.variables.index.to_series(), errors="coerce")
        numbers |= {table.sample_names[0]: ids} if ids.notna().all() else {}
    if len(numbers) < 2:
        raise SomlabError("The table needs two columns of numbers, under a row of names.")
    return {
        "numbers": [{"name": str(name), "values": values.astype(float).tolist()} for name, values in numbers.items()],
        "classes": [_classes(str(name), values) for name, values in reversed(columns.items()) if values.nunique() == 2],
        "notes": [without_flags(note) for note in table.decisions],
    }


def _classes(name: str, values: pd.Series) -> dict[str, Any]:
    codes, (lower, higher) = values.factorize(sort=True)
    signs = [None if code < 0 else 2 * code - 1 for code in codes.tolist()]
    lower, higher = (str(each).removesuffix(".0") for each in (lower, higher))
    return {"name": name, "values": signs, "meaning": f"Class +1 is “{higher}”, and -1 is “{lower}”."}
