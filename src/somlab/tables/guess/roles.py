"""Each column's role: the samples' names, a variable, a label, or nothing."""

import re

import numpy as np

from somlab.errors import SomlabError, listed
from somlab.tables import vocabulary as words
from somlab.tables.apply import ASKED, GROUP_NUMBERS, NO_VALUES
from somlab.tables.cells import BLANK, DASH, EMPTY, NA, TEXT, TICK, Mask, is_whole, matches
from somlab.tables.guess.abundances import choose_kind
from somlab.tables.guess.clues import Clues, are_serial, blanks_as_zero, distinct_share, text_columns
from somlab.tables.guess.columns import Columns
from somlab.tables.guess.measurements import separate_measurements
from somlab.tables.guess.species import not_species, separate_species
from somlab.tables.kinds import is_sparse
from somlab.tables.options import as_list
from somlab.tables.recipe import Recipe, Role
from somlab.tables.sheet import Sheet

_NAMING = "as parts of the samples' names"


@np.errstate(all="ignore")  # a cell may hold 1e308
def assign_roles(sheet: Sheet, clues: Clues, recipe: Recipe, matrix: bool) -> list[int]:
    """Fill in the roles, the kind of table and the meaning of blanks, and return the variables."""
    options, like, cells, names = clues.options, clues.like, sheet.sample, sheet.names
    rows_named = {*cells[:, :6].strings(), *sheet.cells[-8:, :6].strings()} if options.keep else set()
    rows_named |= {*clues.of_rows}
    kept = sheet.select([item for item in as_list(options.keep) if item in names or item not in rows_named], "--keep")
    recipe.keep = list(dict.fromkeys([*recipe.keep, *(names[column] for column in kept)]))
    chosen, label = sheet.select(options.columns, "--columns"), sheet.select(options.label, "--label")
    drop = sheet.select([item for item in as_list(options.drop) if item not in clues.of_rows], "--drop")
    known = {column for column, name in enumerate(names) if clues.is_known(name)}
    if recipe.kind == "distances" and not like:
        known |= set(range(len(names))[-len(sheet.lines) :])
    wanted, text = {*chosen, *kept, *known}, text_columns(cells)
    ticked = cells.has(TICK).any(axis=0) & (cells.has(TICK | BLANK | NA) | (cells.values == 0)).all(axis=0)
    mostly_ticks = matrix and ticked.sum() >= max(3, 0.6 * (~text & ~cells.all(EMPTY, axis=0)).sum())
    recipe.ticks = bool(recipe.ticks or mostly_ticks or ticked[list(wanted)].any())
    text |= ticked & (not recipe.ticks)
    naming = _sample_names(sheet, clues, recipe, text, {*wanted, *drop, *label})
    roles: list[Role] = ["category" if text[c] or _is_identifier(sheet, c) else "label" for c in range(len(names))]
    aside = {column: (roles[column], _NAMING) for column in naming}
    for column, name in ((c, name) for c, name in enumerate(names) if c not in known and c not in naming):
        if not matrix or chosen:
            aside[column] = roles[column], "not among --columns" if matrix else ASKED
        elif like and like.columns.get(name, "variable") != "variable" and like.reasons.get(name) != NO_VALUES:
            aside[column] = like.columns[name], like.reasons.get(name, "as in the map's own table")
        elif recipe.layout == "long":
            aside |= {} if sheet.places[column] else {column: (roles[column], "describes the sample")}
        elif reason := clues.grid.labels.get(name) or ("" if clues.grid.scaling else _metadata(sheet, column, text)):
            aside[column] = roles[column], reason
    # The guess is made first and then overruled, so that an option on one column leaves the others' roles as they were.
    columns = Columns(sheet, clues, recipe, aside, known, kept={*kept, *known}, refused={*drop, *label})
    if columns.variables and not chosen and not clues.grid.scaling and recipe.kind != "distances":
        _choose_variables(columns)
    for column in wanted.difference(naming):
        aside.pop(column, None)
    for column in (*label, *drop):
        aside[column] = "unused" if column in drop else roles[column], _NAMING if column in naming else ASKED
    if columns.variables:
        choose_kind(columns)
    for column in (column for column in columns.variables if column not in known):
        if cells[:, column].has(BLANK | NA).all() and sheet.cells[:, column].has(BLANK | NA).all():
            # Empty, it is a species that never occurs, or else a heading.
            species = recipe.layout == "long" or cells[:, column].any(DASH) or words.taxon_likeness(names[column])
            if not (species and recipe.blank == "zero" and cells[:, column].any(BLANK)):
                aside[column] = "unused", NO_VALUES
    if matrix and not columns.variables:
        raise SomlabError(
            f"The table has no column of numbers to map, only {listed(name[:30] for name in names)}: check that it is "
            "the right table, or check --separator and --header, give its codes numbers with --cover-scale, "
            "or count its rows with --long SAMPLE,VARIABLE."
        )
    recipe.sample_names, listed_columns = [names[c] for c in naming], [c for c in range(len(names)) if [c] != naming]
    recipe.columns = {names[c]: aside[c][0] if c in aside else "variable" for c in listed_columns}
    recipe.reasons = {names[column]: aside[column][1] for column in listed_columns if column in aside}
    return columns.variables


def _choose_variables(table: Columns) -> None:
    before, like, recipe = len(table.variables), table.clues.like, table.recipe
    table.set_aside_totals()
    if table.share(words.taxon_likeness, table.variables) >= 0.3:  # what a program makes of records with no species
        table.set_aside({c: "it stands for a missing name" for c in table.variables if table.names[c] in words.MISSING})
    if like and table.clues.known:
        table.set_aside(not_species(table) if like.kind == "community" else {})
    elif recipe.layout == "long":
        if table.share(words.taxon_likeness, table.variables) >= 0.3:  # among chemicals, a total is measured
            table.set_aside({c: "a summary, by its name" for c in table.variables if words.names_pool(table.names[c])})
    elif table.variables and not separate_species(table):
        separate_measurements(table)
    if 0 < len(table.variables) < before:
        table.set_aside_totals()  # one that does not cover what has just been set aside


def _metadata(sheet: Sheet, column: int, text: Mask) -> str:
    """Why a column is no variable in any kind of table: its name says so and its values agree, or they alone tell."""
    name, cells, values = sheet.names[column], sheet.sample[:, column], sheet.sample.values[:, column]
    if sheet.line_word == "column" and len(name.split()) > 6 and cells.has(EMPTY).all():
        return "a footnote"
    if re.fullmatch("column [0-9]+", name) and not text[column]:
        return "it has no name"
    coded = cells.any(TEXT) and (cells.has(TEXT) & matches(cells.text(), "^[0-9]+[A-Z]+$")).mean() >= 0.2  # 1, 2, 2B
    if text[column] or coded or words.names_notes(name):
        return "text"
    if _is_identifier(sheet, column) or (sheet.line_word == "column" and words.names_variables(name)):
        return "an identifier"
    whole, in_series = is_whole(values), re.search("[0-9]$|[a-z][ ._]?[A-Z]$", name)  # 'Day 3', 'Species M' head values
    if len(name) > 4 or (blanks_as_zero(cells) == 0).mean() < 0.5:  # 'Lat' may be a species, if it is often absent
        if words.names_dates(name) and not in_series and (whole or re.search("(?i)date|year|time", name)):
            return "a date"
        if _is_coordinate(sheet, column, numeric_columns=int((~text).sum())):
            return "a coordinate"
        if words.names_groups(name) and whole and not in_series:
            return GROUP_NUMBERS
    if name.lower() == "time" and (np.diff(values) > 0).all():
        return "a clock"
    return _metadata_by_values(sheet, column) if whole and (~text).sum() > 3 and len(values) >= 10 else ""


def _is_coordinate(sheet: Sheet, column: int, numeric_columns: int) -> bool:
    """A table of little else is meant to be mapped by its coordinates."""
    name, values = sheet.names[column], sheet.sample.values[:, column]
    if words.names_coordinates(name):
        return numeric_columns > 3 or not all(map(words.names_coordinates, sheet.names[-2:]))
    axes = name.lower() in ("x", "y") and {axis for axis in "xyz" if sheet.lookup(axis) is not None}
    in_a_plane = axes == {"x", "y"} and numeric_columns > 5
    on_a_grid = re.fullmatch(r"(?i)[en]|[xy](?:[\W_].*)?|east|north|este|norte", name)
    return bool(in_a_plane or (on_a_grid and (values > 100_000).mean() > 0.8))


def _metadata_by_values(sheet: Sheet, column: int) -> str:
    values = sheet.sample.values[:, column]
    least, most, steps = values.min(), values.max(), np.diff(sheet.cells.values[:2000, column])
    if values[0] >= 0 and sheet.cells.values[0, column] <= 1 and (steps == 1).all():
        return "a running number"
    if 1950 <= least <= most < 2050 and len(np.unique(values)) <= len(values) / 3:
        return "years, by its values"
    is_date = 1900_00_00 < least <= most < 2100_00_00 and (values % 10_000 <= 1231).all()
    return "dates, by its values" if is_date else ""


def _is_identifier(sheet: Sheet, column: int) -> bool:
    if not words.names_serial_numbers(sheet.names[column]):
        often_absent = sheet.sample.values[:, column] == 0  # 'Pot' may be short for Potamogeton
        return words.names_samples(sheet.names[column]) and not (column and often_absent.mean() > 0.5)
    values = sheet.cells.values[:, column]  # NO is also a gas, whose values are neither in order nor closely packed
    orderly = np.ptp(values) < 3 * len(values) or (np.diff(values) > 0).all()
    return bool(orderly and is_whole(values) and distinct_share(sheet.sample[:, column]) == 1)


def _sample_names(sheet: Sheet, clues: Clues, recipe: Recipe, text: Mask, spoken_for: set[int]) -> list[int]:
    """The columns that name the samples; none if they are to be numbered."""
    options, names, cells = clues.options, sheet.names, sheet.sample
    free = [column for column in range(len(names)) if column not in spoken_for]
    if recipe.layout == "long":
        return list(range(len(recipe.sample_names)))
    if options.id is not None:
        return [] if options.id == "none" and sheet.lookup("none") is None else sheet.select(options.id, "--id", "+")
    for earlier in (clues.like.sample_names if clues.like else [], clues.grid.index):
        if earlier and set(earlier) <= set(names):
            return sheet.find_all(earlier)
    if recipe.layout == "transposed":
        headed = list(range(len(recipe.fill_down) + 1))
        if recipe.fill_down and len(names) > len(headed) + 1 and distinct_share(cells[:, headed[-1]]) < 0.9:
            return headed  # as in 'June Site-A 1'
        distinct = [c for c in free[: 1 if options.header else 40] if distinct_share(cells[:, c]) >= 0.9]
        named = [c for c in distinct if words.names_samples(names[c]) or words.names_variables(names[c])]
        first = [0] * (0 in free and bool(clues.grid.columnar or recipe.header) and words.taxon_likeness(names[0]) < 1)
        return (named or [column for column in distinct if text[column] or not column] or first)[:1]
    if clues.grid.scaling or not free or recipe.kind == "distances":
        return free[:1] * (recipe.kind == "distances")
    share, values = distinct_share(cells[:, 0]) if free[0] == 0 else 0, sheet.cells.values[:, 0]
    if share >= 0.5 and (_is_identifier(sheet, 0) or words.names_samples(names[0].rstrip("sS") or "s")):
        return [0]  # anywhere but in the first column, 'traps' is a count
    for column in free:
        if _is_identifier(sheet, column) and distinct_share(cells[:, column]) == 1:
            return [column]
    if share >= 0.75 and (text[0] or cells[:, 0].has(TEXT).sum() > 1):
        return [0]
    if not text[0] and distinct_share(cells[:, 0]) < 0.1:  # as in mothur's files, where a constant comes first
        return [column for column in free[1:2] if text[column] and distinct_share(cells[:, column]) == 1]
    if share < 1 or len(values) < 5 or len(names) < 2 or not is_whole(cells.values[:, 0]):
        return []
    # Among species, a column that never repeats and never is zero is either in order or closely packed.
    steps, among_species = np.diff(values), values.min() > 0 and is_sparse(blanks_as_zero(cells[:, 1:]))
    serial = (steps == 1).all() or are_serial(cells.values[:, 0]) or (among_species and (steps > 0).all())
    if serial and names[0].lower() not in "xyz":
        clues.notes.append(f"Took {names[0]!r} for the samples' numbers (--keep {names[0]!r} to train on it).")
        return [0]
    return []
