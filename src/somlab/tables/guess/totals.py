"""Rows and columns that sum up the others, found by their arithmetic."""

from collections.abc import Callable, Iterator
from functools import cache
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from somlab.tables.cells import Floats, Mask, is_whole

_EDGE = 3  # summaries, and metadata that they do not cover, lie within this many lines of an end
_MOST_METADATA = 40
_LARGE = 20_000  # with more rows than this, totals are sought at the ends only
_MOST_CELLS = 20_000_000  # the search makes several copies, and some of a wide table's columns are evidence enough


class Summary(NamedTuple):
    kind: str
    of: range  # the lines that it sums up


def total_columns(values: Floats, is_named: Callable[[int], bool]) -> dict[int, Summary]:
    return _summaries(_finite(values[:: 1 + len(values) // 300]).T.copy(), is_named, agreement=0.9)


def total_rows(values: Floats, is_named: Callable[[int], bool]) -> dict[int, str]:
    """The year or site number in a totals row is no sum, so most columns must agree, not all."""
    count = len(values)
    if count <= _LARGE:
        lines = _finite(values[:, :: 1 + max(values.size // _MOST_CELLS, values.shape[1] // 3000)])
        return {row: summary.kind for row, summary in _summaries(lines, is_named, agreement=0.7).items()}
    # The middle is folded into one line, which leaves every sum as it is.
    rows, sums = np.r_[0 : 2 * _EDGE + 1, count - 2 * _EDGE : count], values.sum(axis=0)
    for column in np.flatnonzero(~np.isfinite(sums)):
        sums[column] = _finite(values[:, column]).sum()
    lines = _finite(values[rows])
    lines[2 * _EDGE] += sums - lines.sum(axis=0)
    found = _summaries(lines, lambda line: is_named(int(rows[line])), agreement=0.7)
    return {int(rows[line]): summary.kind for line, summary in found.items() if line != 2 * _EDGE}


def _finite(values: Floats) -> Floats:
    return np.where(np.abs(values) < 1e150, values, 0)


def _accumulated(lines: Any) -> Floats:
    return np.vstack([np.zeros(lines[:1].shape), lines.cumsum(axis=0)])


def _summaries(lines: Floats, is_named: Callable[[int], bool], agreement: float) -> dict[int, Summary]:
    """Which of the lines (rows of this array) are the total, mean, count or percentage of a run of the others."""
    count = len(lines)
    running, present = _accumulated(lines), _accumulated(lines != 0)
    runs = list(_runs(count, is_named))
    # A table sorted by name has its total in the middle, where it is half of the sum of everything.
    halves = np.flatnonzero((np.abs(2 * lines - running[-1]) <= 0.02 * np.abs(running[-1])).mean(axis=1) >= agreement)
    runs += [(half, 0, count) for half in halves[: int(count >= 3 and lines.shape[1] >= 3)]]
    line, start, stop = np.array(runs, int).reshape(-1, 3).T
    written, within = lines[line], ((start <= line) & (line < stop))[:, None]
    total, occurring = running[stop] - running[start] - within * written, present[stop] - present[start]
    length, named = (stop - start)[:, None] - within, np.array(list(map(is_named, line)), bool)
    rounding = np.array(list(map(cache(lambda each: _rounding(lines[each])), line)))

    def agree(expected: Floats, least_evidence: Any, spread: float = np.sqrt(count)) -> Mask:
        telling, error, size = (written != 0) | (expected != 0), np.abs(written - expected), np.abs(expected)
        slack = _rounding(lines) * spread + rounding[:, None] + 1e-7 * size
        slack[named] = np.inf  # a named total may hold traces that are not shown
        near = telling & (error <= np.minimum(0.02 * size, slack))
        return np.asarray(near.sum(axis=1) >= np.maximum(least_evidence, agreement * telling.sum(axis=1)))

    def in_percent(shares: Floats) -> Mask:
        """Samples in percent resemble the table's shares, so every digit must agree, and in many places."""
        exact = np.abs(written - 100 * shares).max(axis=1) - 1e-9 <= np.where(rounding, rounding, 0.5)
        return np.asarray(exact & (np.count_nonzero(written, axis=1) >= 8) & (written.max(axis=1) >= 1))

    def varied(run: int) -> bool:
        """Among lines that are all alike, each is the mean of the rest."""
        some = lines[start[run] : stop[run]]
        return len(some) >= 5 and bool((np.ptp(some, axis=0) > 0.1 * np.abs(some[0])).mean() > 0.5)

    # The fewer lines a run leaves out, the less likely it is to add up by chance.
    evidence = np.where(named, 1, np.where(length[:, 0] == count - 1, 3, 5))
    with np.errstate(all="ignore"):
        matching = {
            "total": agree(total, evidence) & ((occurring >= 2 + within).sum(axis=1) > (written != 0).sum(axis=1) / 5),
            "mean": agree(total / length, evidence, count**-0.5) & (length[:, 0] > 2),  # no middle of a range
            "count": agree(occurring, 5),
            "frequency": in_percent(occurring / length),
            "share": in_percent(total / total.sum(axis=1, keepdims=True)),
        }
    found = {line: Summary("total", range(first, line)) for first, line in _exact_subtotals(lines)}
    for first, last in _exact_subtotals(lines[::-1]):  # a total may also stand before what it sums
        found.setdefault(count - 1 - last, Summary("total", range(count - last, count - first)))
    for kind, run in ((kind, run) for kind, mask in matching.items() for run in np.flatnonzero(mask).tolist()):
        counted = kind in ("count", "frequency") and len(np.unique(occurring[run])) >= 3
        averaged = kind in ("mean", "share") and ((named[run] and kind == "mean") or varied(run))
        if kind == "total" or ((counted or averaged) and not within[run, 0]):
            found.setdefault(int(line[run]), Summary(kind, range(start[run], stop[run])))
    return found


def _runs(count: int, is_named: Callable[[int], bool]) -> Iterator[tuple[int, int, int]]:
    """A candidate line, with the start and stop of lines that it might sum up."""
    edge = range(min(_EDGE + 1, count))
    for near in edge:
        for gap in range(near + 1):
            for far in edge:
                if count - far - near - 1 >= (2 if far == near == 0 else 3):
                    yield gap, near + 1, count - far
                    yield count - 1 - gap, far, count - near - 1
    # Subtotals follow their group, and say what they are.
    named = list(filter(is_named, range(count)))
    for before, line in pairwise([-1, *named]):
        if line - before > 2:
            yield line, before + 1, line
    # A total beside its block may leave out any number of metadata columns at the block's other end.
    for far in range(min(count - 3, _MOST_METADATA), 0, -1):
        yield from ((line, far, line) for line in named[-1:] if line - far >= 3)
        yield from ((line, line + 1, count - far) for line in named[:3] if count - far - line > 3)


def _exact_subtotals(lines: Floats) -> Iterator[tuple[int, int]]:
    """Where three or more lines start, and the next one, which is exactly their sum in too many places for chance."""
    lines = np.maximum(lines, 0)
    running, present = _accumulated(lines), _accumulated(lines != 0)
    # One number a line, rising, in which the start of a run can be looked up.
    heights = running @ np.sqrt(np.arange(2, 2 + lines.shape[1]))
    starts = np.searchsorted(heights, 2 * heights[:-1] - heights[1:] * (1 + 1e-12))
    possible = (starts <= np.arange(len(lines)) - 3) & (np.count_nonzero(lines, axis=1) >= 10)
    possible &= np.isclose(heights[:-1] - heights[starts], np.diff(heights), 1e-7, 0)
    for line in np.flatnonzero(possible):
        exact = np.allclose(running[line] - running[starts[line]], lines[line], 1e-7, 1e-9)
        if exact and (present[line] - present[starts[line]]).max() >= 2:
            yield int(starts[line]), int(line)


def _rounding(values: Floats) -> float:
    """Half of the last decimal place in use, by which a written number may differ from the true one."""
    values = values.ravel()[:5000]
    steps = (10.0**-places for places in range(7) if np.abs(values - values.round(places)).max() <= 1e-9)
    return 0.0 if is_whole(values) else next(steps, 0.0) / 2
