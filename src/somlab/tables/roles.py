"""Giving each column its role: sample names, variable, label, or nothing."""

import re
from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np

from somlab.errors import SomlabError, listed
from somlab.tables.cells import decode_presences, is_text, require_numbers
from somlab.tables.options import ReadOptions, as_list
from somlab.tables.sample_names import is_identifier, name_columns_of
from somlab.tables.sheet import Column, Sheet
from somlab.tables.strangers import find_strangers, pasted_beside
from somlab.tables.totals import total_columns, total_rows
from somlab.tables.vocabulary import bookkeeping_reason, loosely, names_statistic, names_summary

ASKED = "as asked"
_CODES_FOR_MISSING = (-99, -99.9, -99.99, -999, -999.9, -999.99, -9999, -99999)


@dataclass
class Roles:
    names: list[Column]
    variables: list[Column]
    labels: dict[Column, str] = field(default_factory=dict)  # each with the reason why it is no variable
    unused: dict[Column, str] = field(default_factory=dict)
    doubts: list[str] = field(default_factory=list)  # questions that only the user can answer

    def set_aside(self, reasons: dict[Column, str], as_labels: bool = True) -> None:
        moved = {column: reasons[column] for column in self.variables if column in reasons}
        (self.labels if as_labels else self.unused).update(moved)
        self.variables = [column for column in self.variables if column not in moved]


def assign_roles(sheet: Sheet, options: ReadOptions, known: Collection[str], said: list[str]) -> Roles:
    """`known` are the names, `loosely`, of a map's variables: no guess may set those aside."""
    kept_rows = _kept_rows(sheet, options)
    chosen = sheet.select(options.columns, "--columns")
    keep = [item for item in as_list(options.keep) if item not in kept_rows]
    kept = sheet.select(keep, "--keep")
    wanted = {*chosen, *kept}
    wanted |= {column for column in sheet.columns if loosely(column.name) in known}
    drop, label = sheet.select(options.drop, "--drop"), sheet.select(options.label, "--label")

    names = name_columns_of(sheet, options, {*wanted, *drop, *label}, said)
    roles = Roles(names, [column for column in sheet.columns if column not in names])
    if len(names) > 1:
        roles.labels = dict.fromkeys(names, ASKED)
    roles.set_aside(dict.fromkeys(drop, ASKED), as_labels=False)
    roles.set_aside(dict.fromkeys(label, ASKED))
    if chosen:
        roles.set_aside({column: "not among --columns" for column in sheet.columns if column not in wanted})

    def set_aside(reasons: dict[Column, str], as_labels: bool = True) -> None:
        roles.set_aside({column: reason for column, reason in reasons.items() if column not in wanted}, as_labels)

    set_aside({column: sheet.set_aside[column.name] for column in sheet.columns if column.name in sheet.set_aside})
    decode_presences(roles.variables, said)
    set_aside({column: "text" for column in roles.variables if _is_label(column)})
    if not sheet.from_instrument:
        set_aside({column: "an identifier" for column in roles.variables if is_identifier(column)})
        _require_variables(roles)
        roles.doubts += _codes_for_missing([column for column in roles.variables if column not in kept])
        _remove_total_rows(sheet, roles, kept_rows, said)
        set_aside(total_columns(roles.variables), as_labels=False)
        _require_variables(roles)
        if strangers := find_strangers(roles.variables):
            doubtful = [column.name for column in pasted_beside(roles.variables, strangers) if column not in wanted]
            if doubtful and not known:
                roles.doubts.append(
                    f"{listed(doubtful)} may be measurements, like their neighbours, and not species: "
                    "name the species with --columns FIRST:LAST."
                )
            set_aside(strangers)
            _require_variables(roles)
            set_aside(total_columns(roles.variables), as_labels=False)  # one that does not cover the strangers
        set_aside({column: "a summary, by its name" for column in roles.variables[2:] if names_summary(column.name)})
    _require_variables(roles)
    require_numbers(sheet, roles.variables, options)
    return roles


def _codes_for_missing(columns: list[Column]) -> list[str]:
    """A -999 far below the rest of its column would be trained on as an extreme value."""
    for column in columns:
        least = np.fmin.reduce(column.values)
        if least in _CODES_FOR_MISSING and not ((column.values > least) & (column.values < least / 2)).any():
            return [
                f"{column.name!r} has {least:g}, far below its other values: give --missing={least:g} "
                f"if that marks a missing value, or --keep {column.name!r} if it was measured."
            ]
    return []


def _is_label(column: Column) -> bool:
    return is_text(column) or bool(column.unread.any() and bookkeeping_reason(column.name, among_species=False))


def _kept_rows(sheet: Sheet, options: ReadOptions) -> set[str]:
    """The items of --keep that are no columns, but cells of text, and so name rows."""
    items = {item for item in as_list(options.keep) if item not in [column.name for column in sheet.columns]}
    naming = [column for column in sheet.columns if items and (column is sheet.columns[0] or is_identifier(column))]
    return items & {cell for column in naming for cell in column.text.to_pylist()}


def _remove_total_rows(sheet: Sheet, roles: Roles, kept: set[str], said: list[str]) -> None:
    naming = (roles.names or sheet.columns)[0]
    last_rows = naming.unread[-5000:]
    start = len(sheet.rows) - len(last_rows)
    words = dict(enumerate(naming.typed[start:].to_pylist(), start)) if last_rows.any() else {}
    words = {row: word for row, word in words.items() if re.search("(?i)tot|sum|mean|aver", word)}
    found = total_rows(roles.variables, lambda row: words.get(row, ""))
    found = {row: f"the {kind} of other rows" for row, kind in found.items()}
    found = {row: "a summary, by its name" for row, word in words.items() if word and names_summary(word)} | found
    if found and max(found) >= len(sheet.rows) - 8:  # the spread and the extremes follow the mean
        closing = range(max(found) + 1, len(sheet.rows))
        found |= {row: "a summary, by its name" for row in closing if names_statistic(naming.word(row))}
    rows = np.ones(len(sheet.rows), bool)
    for row, reason in sorted(found.items()):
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


def _require_variables(roles: Roles) -> None:
    if not roles.variables:
        others = [column.name[:30] for column in [*roles.names, *roles.labels]]
        raise SomlabError(
            f"The table has no column of numbers to train on, only {listed(others)}: check --separator and --header, "
            "or count its rows with --long SAMPLE,VARIABLE."
        )
