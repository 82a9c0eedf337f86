"""Giving each column its role: sample names, variable, label, or nothing."""

from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np

from somlab.errors import SomlabError, listed
from somlab.tables.cells import decode_presences, is_text, require_numbers
from somlab.tables.edges import cut_off, pasted_beside
from somlab.tables.options import ReadOptions, as_list
from somlab.tables.sample_names import is_identifier, name_columns_of
from somlab.tables.sheet import Column, Sheet
from somlab.tables.stand_ins import code_for_missing, negative_abundance
from somlab.tables.strangers import find_strangers, holds_species
from somlab.tables.summary_rows import remove_summary_rows
from somlab.tables.totals import total_columns
from somlab.tables.vocabulary import bookkeeping_reason, loosely, names_summary

ASKED = "as asked"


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


@np.errstate(over="ignore", invalid="ignore")  # a cell may hold 1e308 or infinity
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
        _require_variables(roles)

    set_aside({column: sheet.set_aside[column.name] for column in sheet.columns if column.name in sheet.set_aside})
    decode_presences(roles.variables, said)
    set_aside({column: "text" for column in roles.variables if _is_label(column)})
    if not sheet.from_instrument:
        set_aside({column: "an identifier" for column in roles.variables if is_identifier(column)})
        remove_summary_rows(sheet, (roles.names or sheet.columns)[0], roles.variables, kept_rows, said)
        # Asked before the strangers are sought, since a -999 makes a species look like one.
        roles.doubts += code_for_missing([column for column in roles.variables if column not in kept])
        set_aside(total_columns(roles.variables), as_labels=False)
        strangers = find_strangers(roles.variables)
        doubtful = pasted_beside(roles.variables, strangers) if strangers else []
        if strangers:
            set_aside(strangers)
            set_aside(total_columns(roles.variables), as_labels=False)  # one that does not cover the strangers
        set_aside({column: "a summary, by its name" for column in roles.variables[2:] if names_summary(column.name)})
        found_labels = roles.labels.keys() - {*label, *names}
        if not doubtful and found_labels and holds_species(roles.variables):
            doubtful = cut_off(sheet.columns, roles.variables, found_labels)
        if not known and (unasked := [column.name for column in doubtful if column not in wanted]):
            roles.doubts.append(
                f"{listed(unasked)} may be measurements, like their neighbours, and not species: "
                "name the species with --columns FIRST:LAST."
            )
        roles.doubts += negative_abundance(sheet, [column for column in roles.variables if column not in kept])
    require_numbers(sheet, roles.variables, options)
    return roles


def _is_label(column: Column) -> bool:
    return is_text(column) or bool(column.unread.any() and bookkeeping_reason(column.name, among_species=False))


def _kept_rows(sheet: Sheet, options: ReadOptions) -> set[str]:
    """The items of --keep that are no columns, but cells of text, and so name rows."""
    items = {item for item in as_list(options.keep) if item not in [column.name for column in sheet.columns]}
    naming = [column for column in sheet.columns if items and (column is sheet.columns[0] or is_identifier(column))]
    return items & {cell for column in naming for cell in column.text.to_pylist()}


def _require_variables(roles: Roles) -> None:
    if not roles.variables:
        others = [column.name[:30] for column in [*roles.names, *roles.labels]]
        raise SomlabError(
            f"The table has no column of numbers to train on, only {listed(others)}: check --separator and --header, "
            "or count its rows with --long SAMPLE,VARIABLE."
        )
