"""CSV in which a user's text stays text when a spreadsheet opens it."""

from typing import IO, Any

import pandas as pd

from somlab.storage.results import AnyPath

_FORMULA_START = r"^(\s*[=+\-@]|[\t\r])"
_NUMBER = r"[-+]?[0-9]*\.?[0-9]+(?:[eE][-+]?[0-9]+)?"


def write_csv(frame: pd.DataFrame, target: AnyPath | IO[Any], index: bool = True, **options: Any) -> None:
    """Write UTF-8, the index first. Text that would be run as a formula gets a leading apostrophe."""
    table = frame.reset_index(allow_duplicates=True) if index else frame
    columns = [_defused(table.iloc[:, position]) for position in range(table.shape[1])]
    header = _defused(pd.Series(map(str, table.columns), dtype=object)).tolist()
    pd.concat(columns, axis=1).to_csv(target, header=header, index=False, lineterminator="\n", **options)


def _defused(cells: Any) -> Any:
    if pd.api.types.is_numeric_dtype(cells):
        return cells
    text = cells.astype("string").str.replace("\r", " ")
    risky = text.str.match(_FORMULA_START, na=False) & ~text.str.fullmatch(_NUMBER, na=False)
    return text.mask(risky, "'" + text)
