"""Rows that are no samples: totals, means and other statistics, and the laboratory's detection limits."""

from collections.abc import Collection

import numpy as np

from somlab.errors import SomlabError
from somlab.tables.numbers import matches
from somlab.tables.sheet import Column, Sheet
from somlab.tables.totals import total_rows
from somlab.tables.vocabulary import names_limits, names_statistic, names_summary

_BY_NAME = "a summary, by its name"


def remove_summary_rows(
    sheet: Sheet, naming: Column, variables: list[Column], kept: Collection[str], said: list[str]
) -> None:
    rows = np.ones(len(sheet.rows), bool)
    for row, reason in sorted(_summary_rows(naming, variables).items()):
        name = naming.word(row)
        if name not in kept:
            rows[row] = False
            said.append(
                f"Set aside {sheet.row_word} {sheet.rows[row]} ({name!r}): {reason} (--keep {name!r} to use it)."
            )
    if not rows.any():
        raise SomlabError("The table holds nothing but totals: give the table of samples.")
    if not rows.all():
        sheet.keep_rows(rows)


def _summary_rows(naming: Column, variables: list[Column]) -> dict[int, str]:
    """Their positions, each with the reason."""
    count = len(naming.values)
    named = _named_as_summaries(naming)
    found = dict.fromkeys(named, _BY_NAME)
    found |= {row: f"the {kind} of other rows" for row, kind in total_rows(variables, named.__contains__).items()}
    if found and max(found) >= count - 8:  # the spread and the extremes follow the mean
        found |= {row: _BY_NAME for row in range(max(found) + 1, count) if names_statistic(naming.word(row))}
    ends = {*range(min(3, count)), *range(max(0, count - 3), count)}
    return found | {row: "detection limits, by its name" for row in ends if names_limits(naming.word(row))}


def _named_as_summaries(naming: Column) -> set[int]:
    start = max(0, len(naming.values) - 5000)
    if not naming.unread[start:].any():
        return set()
    likely = start + np.flatnonzero(matches(naming.typed[start:], "(?i)tot|sum|mean|aver"))
    names = naming.take(likely).text.to_pylist()
    return {int(row) for row, name in zip(likely, names, strict=True) if names_summary(name)}
