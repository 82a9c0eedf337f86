"""Whether a blank cell is an absence or a missing value."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from somlab.errors import SomlabError, counted
from somlab.tables.kinds import could_be_abundances, has_zeros
from somlab.tables.options import ReadOptions
from somlab.tables.roles import Roles
from somlab.tables.sheet import Column, Sheet


def settle_blanks(
    sheet: Sheet, roles: Roles, options: ReadOptions, like: Mapping[str, Any] | None, said: list[str]
) -> str | None:
    """Fill in the variables' blanks, and return what they were read as."""
    count = sum(int(column.blank.sum()) for column in roles.variables if column.blank.any())
    meaning = None
    if count:
        meaning, reason = _meaning(sheet, roles.variables, options, like)
        what = counted(count, "unlisted pair" if sheet.from_records else "blank cell")
        other = "" if options.blank else f" (--blank {'missing' if meaning == 'zero' else 'zero'} if not)"
        said.append(f"Read {what} as {meaning}, {reason}{other}.")
    if meaning == "zero":
        for column in roles.variables:
            column.values = np.where(column.blank, 0.0, column.values)
    if like is None:
        roles.set_aside({column: "it holds no values" for column in roles.variables if _is_empty(column)}, False)
    if not roles.variables:
        raise SomlabError("The table holds no values: check that it is the right file, and that it was saved whole.")
    return meaning


def _is_empty(column: Column) -> bool:
    return bool(np.isnan(column.values[0]) and np.isnan(column.values).all())


def _meaning(
    sheet: Sheet, columns: list[Column], options: ReadOptions, like: Mapping[str, Any] | None
) -> tuple[str, str]:
    if options.blank:
        return options.blank, "as asked"
    if like and not like.get("community"):
        return like.get("blank") or "missing", "as suits the map's own table"
    abundances = like or options.cover_scale or could_be_abundances(columns)
    if sheet.from_records and abundances:
        return "zero", "since the values look like abundances"
    if has_zeros(columns):
        return "missing", "since zeros are written out"
    if abundances:
        return "zero", "since the table has no zeros"
    return "missing", "since the values look like measurements"
