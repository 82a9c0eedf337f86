"""The one reader behind the library and every command."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from somlab.errors import SomlabError, listed, warn
from somlab.tables.blanks import settle_blanks
from somlab.tables.cells import apply_missing_marks
from somlab.tables.clutter import name_columns
from somlab.tables.edges import named_unlike_the_rest, never_absent
from somlab.tables.frames import label_frame, say_near_twins, variable_frame
from somlab.tables.kinds import is_community
from somlab.tables.long_form import widened
from somlab.tables.opening import Source, name_of, open_sheet
from somlab.tables.options import ReadOptions
from somlab.tables.roles import ASKED, Roles, assign_roles
from somlab.tables.sample_names import sample_index
from somlab.tables.shape_hints import shape_hint, variables_in_rows
from somlab.tables.sheet import Sheet
from somlab.tables.table import Table
from somlab.tables.transposing import transposed
from somlab.tables.vocabulary import loosely


def read_table(path: Source, **options: Any) -> pd.DataFrame:
    """Read a table's variables, ready for `SOM.fit`, with the sample names as the index.

    Takes CSV, TSV, xlsx, xls, ods, Parquet, SOM_PAK and FCS files, by path or open. The keywords are the fields of
    `somlab.tables.options.ReadOptions`, which are the command's flags: `sheet`, `transpose`, `long`, `id`, `columns`,
    `drop`, `blank`, `cover_scale` and more. Each decision taken on the way is a `SomlabWarning`, and is kept in the
    frame's `attrs`. `somlab.tables.reading.read` also returns the label columns.
    """
    return read(path, ReadOptions.of_keywords(options)).variables


def read(
    path: Source,
    options: ReadOptions | None = None,
    *,
    warn_of_decisions: bool = True,
    stop_at_doubt: bool = True,
    known_variables: Collection[str] = (),
    like: Mapping[str, Any] | None = None,
) -> Table:
    """Read a table with all that was learnt about it.

    For new samples, `known_variables` are the map's, and `like` is the record of the table it was trained on.
    With `stop_at_doubt` off, a table that raises a question, such as one that is clearly long, is read as it stands.
    """
    given = options or ReadOptions()
    if like:
        cover_scale, missing = given.cover_scale or like.get("cover_scale"), given.missing or like.get("missing", ())
        given = replace(given, cover_scale=cover_scale, missing=missing)
    known = set(map(loosely, known_variables))
    said: list[str] = []
    sheet = open_sheet(path, given, said)
    sheet, options = _reshaped(sheet, given, known, stop_at_doubt, said)
    if like:
        options = _with_earlier_roles(sheet, options, like)
    roles = assign_roles(sheet, options, known, said)
    if roles.doubts and stop_at_doubt:
        raise SomlabError(roles.doubts[0])
    said += roles.doubts
    if given.cover_scale:
        said.append(f"Read the values as cover codes on the {given.cover_scale} scale.")
    blank = settle_blanks(sheet, roles, options, like, said)
    community = not sheet.from_instrument and is_community(roles.variables)
    _say_what_is_set_aside(roles, said)
    if community and not known:
        _say_what_is_odd_among_species(roles, options, said)

    index = sample_index(sheet, roles.names, said)
    set_aside = {column.name: reason for column, reason in (roles.labels | roles.unused).items()}
    labels = label_frame(list(roles.labels), roles.variables, index)
    say_near_twins(labels, said)
    scaling = sheet.scaling or ("hellinger" if community else "standardize")
    variables = variable_frame(roles.variables, index)
    naming = [column.name for column in roles.names]
    table = Table(variables, labels, naming, set_aside, said, community, scaling, blank, given, name_of(path))
    variables.attrs["somlab_reading"] = table.record()
    for decision in said if warn_of_decisions else ():
        warn(decision)
    return table


def _reshaped(
    sheet: Sheet, options: ReadOptions, known: set[str], stop_at_doubt: bool, said: list[str]
) -> tuple[Sheet, ReadOptions]:
    if options.transpose:
        sheet, options = transposed(sheet, options, said)
    apply_missing_marks(sheet, options, said)
    if options.long:
        sheet, options = widened(sheet, options, said)
    name_columns(sheet, said)
    settled = options.transpose or options.long or options.as_is
    if not settled and not any(loosely(column.name) in known for column in sheet.columns):
        hint = shape_hint(sheet) or variables_in_rows(sheet, known)
        if hint and hint.certain and stop_at_doubt:
            raise SomlabError(hint.message)
        if hint:
            said.append(hint.message)
    return sheet, options


def _with_earlier_roles(sheet: Sheet, options: ReadOptions, like: Mapping[str, Any]) -> ReadOptions:
    """A few new samples are too few to tell a year from a species, so the first table's answers are used."""
    names = [column.name for column in sheet.columns]
    sheet.set_aside |= {name: "as in the map's own table" for name in like.get("set_aside", ()) if name in names}
    naming = like.get("sample_names")
    if options.id is None and not sheet.names and naming and set(naming) <= set(names):
        return replace(options, id=naming)
    return options


def _say_what_is_set_aside(roles: Roles, said: list[str]) -> None:
    by_reason = defaultdict(list)
    for column, reason in (roles.labels | roles.unused).items():
        by_reason[reason].append(column.name)
    for reason, names in by_reason.items():
        if reason == "text":
            said.append(f"Took the text in {listed(names)} as labels, not variables.")
        elif reason == ASKED:
            said.append(f"Set aside {listed(names)}, as asked.")
        else:
            said.append(f"Set aside {listed(names)}: {reason} (--keep to train on {'them' if names[1:] else 'it'}).")


def _say_what_is_odd_among_species(roles: Roles, options: ReadOptions, said: list[str]) -> None:
    if absent := [column.name for column in roles.variables if not np.nanmax(column.values, initial=0)]:
        said.append(f"Kept what never occurs, although it cannot shape the map: {listed(absent)}.")
    everywhere = never_absent(roles.variables)
    misnamed = [column for column in named_unlike_the_rest(roles.variables) if column not in everywhere]
    for oddity, columns in {"never absent": everywhere, "named unlike the rest": misnamed}.items():
        if columns and not options.columns and not options.long:
            names = listed(column.name for column in columns)
            said.append(f"Took {names} for species, although {oddity} (--label if not).")
