"""The metadata columns in a table of measurements."""

import re
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from itertools import groupby, takewhile
from typing import Any

import numpy as np
import pandas as pd

from somlab.tables import vocabulary as words
from somlab.tables.cells import BELOW, BLANK, NA, NO_NUMBER
from somlab.tables.guess.clues import are_serial
from somlab.tables.guess.columns import Columns
from somlab.tables.widening import groups


def separate_measurements(table: Columns) -> None:
    """Every measurement is a variable, unless its values or its neighbours show it to be something else."""
    names = table.names
    stems = {column: re.sub("[0-9][0-9.,]*", "0", names[column]) for column in table.variables}
    middle = stems[table.variables[len(stems) // 2]]
    if len(series := [column for column in stems if stems[column] == middle]) >= max(30, 0.9 * len(stems)):
        table.set_aside({c: "not of the numbered series" for c in stems if not series[0] <= c <= series[-1]})
    table.set_aside(dict.fromkeys(_uncertainties(table), "the uncertainty of another column"))
    scores = [column for column in table.variables if words.names_scores(names[column]) and table.signed[column]]
    table.set_aside(dict.fromkeys(scores if 2 * len(scores) < len(table.variables) else (), "an ordination's axis"))
    table.set_aside(dict.fromkeys(_restated(table), "another column on another scale"))
    table.set_aside(dict.fromkeys(_heights(table), "a coordinate"))
    table.set_aside(dict.fromkeys(_design(table), "the levels of a design"))
    table.set_aside({column: proof for column in _codes(table) if (proof := _proof_of_code(table, column))})
    columns, codes, block = table.variables, _codes(table), table.block()
    sited = list(takewhile(lambda column: _describes_site(table, column), columns))
    beside = [column for column in columns if block and column not in block]
    doubts = [codes, sited * (len(sited) <= len(columns) - 4), beside * _are_unlike(table, block, beside)]
    sure, twins = set(columns).difference(*doubts), max(_twins(table).values(), key=len, default=[])
    if len(twins) >= max(3, len(columns) / 4):
        table.doubt(twins, "{} may repeat other variables.", {*columns} - {*twins, *codes}, columns, twins)
    acids = [column for column in columns if words.names_fatty_acids(names[column])]
    if len(acids) >= max(5, len(columns) / 2):  # sums of classes, and their ratios, stand among the acids
        table.doubt({*columns} - {*acids}, "{} may be no single fatty acids.", acids, columns)
    if timed := _timings(table):
        table.doubt(timed, "{} may be measured, and not the time of sampling.", columns + timed, columns, sure)
    # One question covers the three doubts. Its first choice leaves out all their columns, and later ones fewer.
    fewer = [{*columns} - {*doubt} for doubt in doubts if doubt]
    if doubts[-1]:
        fewer += [{c for c in columns if c >= block[0]}, {c for c in columns if c <= block[-1]}]
    table.doubt({*columns} - sure, "{} may describe the samples, and not be variables.", sure, columns, *fewer)


def _describes_site(table: Columns, column: int) -> bool:
    """It has the same value throughout each of a label's groups, or it is named as a place is, and recurs."""
    own, most = table.cells[:, column].levels(), len(table.values) / 3
    if words.names_situation(table.names[column]):
        return bool(own.max() < 2 * most)
    return any(own.max() > 0 and label.max() == groups([label, own]).max() < most for label in table.labels)


def _timings(table: Columns) -> list[int]:
    """Days of the year that follow a measurement and are named for an event, as 'flowering date' is."""
    dates = [c for c, (_, why) in table.aside.items() if why == "a date" and table.most[c] <= 366]
    return [c for c in dates if c - 1 in table.variables and words.names_event(table.names[c])]


def _are_unlike(table: Columns, block: list[int], beside: list[int]) -> bool:
    """Beside a large block, other names are enough. Beside a small one, or for a lone column, it takes more."""
    if not beside or len(block) < max(6, 2 * len(beside)):
        return bool(len(beside) >= 2 and table.whole[block].all() and not table.whole[beside].any())
    return bool(beside[1:] or table.whole[beside[0]] or len(_levels(table, beside[0])) <= len(table.values) / 2)


def _twins(table: Columns) -> dict[str, list[int]]:
    """The columns that are named as another is, but for a word before or after, by that word: 'Mg sd', 'log Mg'."""
    spelt = {column: tuple(re.findall(r"[^\W_]+|%", table.names[column])) for column in table.variables}
    known, twins = set(spelt.values()), defaultdict(list)
    for column, parts in spelt.items():
        for cut in range(1, len(parts)):
            if parts[:cut] in known or parts[cut:] in known:
                twins[" ".join(parts[cut:] if parts[:cut] in known else parts[:cut])].append(column)
    return twins


def _uncertainties(table: Columns) -> list[int]:
    """'Mg Err' beside 'Mg'; or an 'SD' for nearly each measurement, however those are named."""
    by_word = defaultdict(list)
    for column in table.variables:
        parts = re.findall(r"[^\W\d_]+|±", table.names[column])
        for word in {*parts[:1], *parts[-1:]}:
            by_word[word].append(column)
    groups = [*_twins(table).items(), *(each for each in by_word.items() if len(each[1]) >= 0.4 * len(table.variables))]
    found = [columns for word, columns in groups if columns[1:] and (word == "±" or words.names_uncertainty(word))]
    return [column for columns in found if len(columns) <= len(table.variables) / 2 for column in columns]


def _levels(table: Columns, column: int) -> Any:
    """How often each value occurs."""
    return np.unique(table.values[:, column], return_counts=True)[1]


def _restated(table: Columns) -> list[int]:
    """Ions again in another unit, or a few logarithms or roots. Each orders the samples as another column does."""
    names, columns, ranks = table.names, table.variables, cache(lambda c: pd.Series(table.values[:, c]).rank())
    logs = [c for c in columns if words.names_transform(names[c])]
    ions = {c: re.split(r"[\W_]", names[c])[0] for c in columns if words.names_analytes(names[c])}

    def follows(column: int, others: Iterable[int]) -> bool:
        return len(_levels(table, column)) >= 8 and any(ranks(column).corr(ranks(other)) > 0.998 for other in others)

    again = [c for c in ions if follows(c, (other for other in ions if other < c and ions[other] == ions[c]))]
    few = len(logs) < len(columns) / 3
    return again * (len(again) >= 3) + [c for c in logs if few and follows(c, {*columns} - {*logs})]


def _heights(table: Columns) -> list[int]:
    """The third coordinate, beside the other two. Outside a chemical analysis, an elevation may well be a variable."""
    beside = {c + step for c, (_, reason) in table.aside.items() if reason == "a coordinate" for step in (-1, 1)}
    chemical = table.share(words.names_analytes, table.variables) >= 0.5
    heights = ("z", "alt", "altitude", "elev", "elevation") if chemical else ("z",)
    return [c for c in table.variables if c in beside and re.split(r"[\W_]", table.names[c].lower())[0] in heights]


def _design(table: Columns) -> list[int]:
    """Columns before the measurements whose few values each occur equally often, as doses and depths do."""
    leading = list(takewhile(lambda column: len(_levels(table, column)) <= len(table.values) / 4, table.variables))
    if len(measured := table.variables[len(leading) :]) < 4 or table.whole[measured].mean() > 0.5:
        return []
    counts = {column: _levels(table, column) for column in leading if not table.cells[:, column].any(NO_NUMBER | BELOW)}
    return [column for column, each in counts.items() if each.min() >= (0.7 if len(each) > 2 else 1) * each.max()]


def _proof_of_code(table: Columns, column: int) -> str:
    if are_serial(table.values[:, column]):
        return "serial numbers"
    if (count := len(_levels(table, column))) == 1:
        return "the same in every sample"
    own = table.cells[:, column].levels()
    if table.whole[column] and count <= len(own) / 4 and any(np.array_equal(own, label) for label in table.labels):
        return "the numbers of a label's groups"
    # Before a label that a large block of measurements follows, unless it is named as one of them might be.
    after = [each for each in table.variables if each > column and table.text[column:each].any()]
    leads = len(after) >= max(10, 0.8 * len(table.variables)) and not words.names_measurement(table.names[column])
    return "among the labels" if leads and (table.whole[column] or len(table.block()) >= 0.8 * len(after)) else ""


def _codes(table: Columns) -> list[int]:
    """The columns among the labels, and at the ends of the measurements, whose values suit a code or a place."""
    filled = [column for column in table.variables if not table.cells[:, column].has(BLANK | NA).all()]
    # What parts the measurements is a label or an empty column, and not their errors or totals.
    parts = np.cumsum(table.text | (np.diff(table.sheet.places, prepend=0) > 1))
    runs = [list(run) for _, run in groupby(filled, parts.__getitem__)] or [table.variables]
    main, rows = max(runs[::-1], key=len), len(table.values)
    levels, fractions = cache(lambda column: len(_levels(table, column))), table.whole[main].mean() <= 0.4
    # Serial dates, and coordinates in their pairs, have an arbitrary origin, far from which they differ little.
    span = table.most - table.least
    narrow = (span > 0) & (span < 0.03 * np.abs(table.most)) & (rows >= 10)
    narrow &= (narrow[main].mean() < 0.5) & (table.whole | np.roll(narrow, 1) | np.roll(narrow, -1))

    def is_class(column: int, few: float) -> bool:
        if table.whole[column] and words.names_serial_numbers(table.names[column]):
            return True
        counts_up = table.values[:, column].min() in (0, 1) and levels(column) >= 0.8 * table.most[column]
        return bool(fractions and table.whole[column] and levels(column) > 1 and (counts_up or levels(column) <= few))

    def is_apart(column: int) -> bool:
        large = len(main) >= max(10, 0.8 * len(filled))  # beside so large a block, being outside it is enough
        few = table.most[column] <= 31 or levels(column) == rows or levels(column) <= rows / 10
        return bool(large or narrow[column] or (table.whole[column] and few and column < main[0]))

    codes = [column for run in runs if len(run) <= 3 and run is not main for column in run if is_apart(column)]
    codes += takewhile(lambda column: narrow[column] or is_class(column, few=min(12, rows / 5)), main[:4])
    codes += [column for column in main[4:] if narrow[column] and not table.whole[column]]
    codes += [column for column in main[-1:] if is_class(column, few=0) and levels(column) <= min(5, rows / 5)]
    named = [c for c in codes if words.names_measurement(table.names[c]) and (c in main or len(main) < 10)]
    named = [column for column in named if not table.binary[column]]  # an N of 0 or 1 is a treatment
    return [column for column in codes if len(filled) - len(codes) >= 4 and column not in named]
