"""From the answers to one doubt to whole readings, each tried out, so that every choice leads to a matrix."""

from collections.abc import Callable, Hashable, Iterator
from itertools import islice
from typing import Any

import pandas as pd

from somlab.errors import MOST_CHOICES, AmbiguousTable, SomlabError, counted
from somlab.tables.options import ReadOptions, as_list
from somlab.tables.table import Table

Keywords = dict[str, Any]
_MOST_QUESTIONS = 5
_ADDITIVE = ("missing", "zero", "drop", "label", "keep")


def with_whole_readings(doubt: AmbiguousTable, given: Keywords, attempt: Callable[[ReadOptions], Table]) -> SomlabError:
    """An answer that raises a further doubt is followed up while the readings stay few. Dead ends and twins go."""
    mistakes, settled = list[str](), set[Hashable]()

    def readings(chosen: Keywords, siblings: set[Hashable], depth: int) -> Iterator[tuple[Keywords, str]]:
        try:
            table = attempt(ReadOptions(**chosen))
        except AmbiguousTable as further:
            siblings = set(siblings)  # what takes a further question must not hide a later, direct answer
            for answer in _answered(chosen, further) if depth < _MOST_QUESTIONS else ():
                yield from readings(answer, siblings, depth + 1)
        except SomlabError as mistake:
            mistakes.append(str(mistake))
        else:
            if (matrix := _fingerprint(table)) not in siblings:
                siblings.add(matrix)
                yield chosen, _outcome(table)

    def tried(answers: list[Keywords], most: int) -> list[tuple[Keywords, list[tuple[Keywords, str]]]]:
        followed = ((each, list(islice(readings(each, settled, 1), MOST_CHOICES + 1))) for each in answers)
        return list(islice(((answer, found) for answer, found in followed if found), most))

    answers = _answered(given, doubt)  # the last is the way out, such as --as-is, and always has a place
    live = tried(answers[:-1], MOST_CHOICES - 1) + tried(answers[-1:], 1)
    if not live:
        return SomlabError(" ".join([doubt.question, *mistakes[:1]]))
    room, offered = MOST_CHOICES - len(live), list[tuple[Keywords, str]]()
    for answer, found in live:
        whole = found if len(found) - 1 <= room else [(answer, f"{found[0][1]}, or as one more question decides")]
        room, offered = room - len(whole) + 1, offered + whole
    return AmbiguousTable(doubt.question, *zip(*offered, strict=True))


def _answered(given: Keywords, doubt: AmbiguousTable) -> list[Keywords]:
    """The keywords with each answer added, but for those that add nothing new."""
    distinct = [given]
    for answer in doubt.choices:
        chosen = dict(given)
        for name, value in filter(lambda item: item[1], answer.items()):
            chosen[name] = list(dict.fromkeys([*as_list(given.get(name)), *value])) if name in _ADDITIVE else value
        distinct += [chosen] * (chosen not in distinct)
    return distinct[1:]


def _fingerprint(table: Table) -> Hashable:
    return table.variables.shape, tuple(table.variables), pd.util.hash_pandas_object(table.variables, index=False).sum()


def _outcome(table: Table) -> str:
    samples, variables = table.variables.shape
    ends = " to ".join(map(repr, dict.fromkeys(name[:30] for name in table.variables.columns[[0, -1]])))
    return f"{counted(samples, 'sample')} x {counted(variables, 'species' if table.community else 'variable')} ({ends})"
