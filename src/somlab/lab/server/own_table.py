"""The columns of a CSV that the visitor sent. Its bytes come in the request, so no path of theirs is ever opened."""

from base64 import b64decode
from io import BytesIO
from typing import Any

from somlab.errors import SomlabError
from somlab.lab import limits
from somlab.tables.cells import is_text, require_numbers
from somlab.tables.clutter import name_columns
from somlab.tables.frames import label_frame
from somlab.tables.opening import open_sheet
from somlab.tables.options import ReadOptions
from somlab.tables.sample_names import name_columns_of, sample_index

MOST_FILE_BYTES = 5_000_000
MOST_ROW_BYTES = 50_000  # thousands of columns; a million would take minutes to read


def own_columns(content: Any) -> dict[str, Any]:
    """The numeric columns, those with two values as classes of +1 and -1, and what the reader has to say."""
    try:
        raw = b64decode(content, validate=True)
    except (TypeError, ValueError):
        raise SomlabError("The file's content must come as base64.") from None
    limits.at_most("The file's size in bytes", len(raw), MOST_FILE_BYTES)
    limits.at_most(
        "The length in bytes of the file's longest row", max(map(len, raw.splitlines()), default=0), MOST_ROW_BYTES
    )
    options, notes = ReadOptions(), list[str]()
    upload = BytesIO(raw)
    upload.name = "table.csv"
    sheet = open_sheet(upload, options, notes)
    name_columns(sheet, notes)
    limits.at_most("The number of rows", len(sheet.rows), limits.MOST_SAMPLES)
    numeric = []
    for column in (column for column in sheet.columns if not is_text(column)):
        try:
            require_numbers(sheet, [column], options)
            numeric.append(column)
        except SomlabError as flaw:
            notes.append(f"Not offered: {flaw}")
    if len(numeric) < 2:
        raise SomlabError(" ".join(["The file needs two columns of numbers, under a row of names.", *notes]))
    # Row numbers and the like are offered last.
    naming = name_columns_of(sheet, options, (), [])
    numbers = sorted(numeric, key=lambda column: column in naming and len(numeric) > 2)
    table = label_frame(sheet.columns, numeric, sample_index(sheet, [], []))
    return {
        "numbers": [{"name": column.name, "values": column.values.tolist()} for column in numbers],
        "classes": [_classes(name, values) for name, values in table.items() if values.nunique() == 2],
        "notes": notes,
    }


def _classes(name: str, values: Any) -> dict[str, Any]:
    codes, (lower, higher) = values.factorize(sort=True)
    signs = [None if code < 0 else 2 * code - 1 for code in codes.tolist()]
    return {"name": name, "values": signs, "meaning": f"Class +1 is “{higher}”, and -1 is “{lower}”."}
