"""Proposing a recipe: the sheet, the block and its layout, the rows, the columns' roles, and the cells last.

Each stage fills in its part of the recipe, or raises `AmbiguousTable` with the keywords that would answer its doubt.
"""

from dataclasses import replace

from somlab.errors import AmbiguousTable, SomlabError, quiet, warn
from somlab.tables.cells import TEXT
from somlab.tables.formats.grid import DETECTED_ENCODINGS, DETECTED_SEPARATORS, Dialect, Grid
from somlab.tables.formats.opening import TableFile
from somlab.tables.guess import block, codes, conditions, marks, orientation, roles, rows
from somlab.tables.guess.clues import Clues, typed_once
from somlab.tables.options import ReadOptions, as_list
from somlab.tables.recipe import Recipe
from somlab.tables.sheet import Sheet
from somlab.tables.vocabulary import share, taxon_likeness
from somlab.tables.widening import widened


def propose(
    file: TableFile, options: ReadOptions, like: Recipe | None, matrix: bool = True, of_several: bool = False
) -> tuple[Grid, Recipe]:
    """With `like`, the table is found afresh and keeps that recipe's meaning. Without `matrix`, it has only labels."""
    notes: list[str] = []
    dialect = Dialect.of(options)._replace(sheet=block.find_sheet(file, options, like, notes))
    if like:  # what the user had to say about that table, since no file shows it
        dialect = dialect._replace(
            encoding=dialect.encoding or like.encoding * (like.encoding not in DETECTED_ENCODINGS),
            separator=dialect.separator or like.separator * (like.separator not in DETECTED_SEPARATORS),
            marker_names=dialect.marker_names or like.marker_names,
        )
    grid = file.grid(dialect)
    with quiet():  # the stages try out parts of the recipe, whose decisions are told when it is applied
        recipe = _recipe_for(Clues(grid, options, like, notes, of_several), matrix)
    if grid.dialect.decimal not in ("", recipe.decimal):  # a large file was parsed with the other mark
        return propose(file, replace(options, decimal=recipe.decimal), like, matrix, of_several)
    for note in grid.notes + notes:
        warn(note)
    return grid, recipe


def _recipe_for(clues: Clues, matrix: bool) -> Recipe:
    grid, options, like, recipe = clues.grid, clues.options, clues.like, Recipe(**clues.grid.dialect._asdict())
    for name in ("percent", "missing", "zero", "cover_scale", "below_limit", "ticks", "annotated", "keep"):
        given, usual = getattr(options, name, None), getattr(like or recipe, name)
        setattr(recipe, name, [*usual, *map(str, as_list(given))] if isinstance(usual, list) else given or usual)
    sheet = block.find_block(clues, recipe)
    if matrix and not grid.scaling:
        codes.ask_of_columns(sheet, clues, recipe)
        sheet = orientation.find_layout(sheet, clues, recipe)
    try:
        return _completed(recipe, sheet, clues, matrix)
    except SomlabError as trouble:
        # The trouble may have come of a wrong guess at the layout, which the user must be able to take back.
        asked = isinstance(trouble, AmbiguousTable)
        evident = asked and recipe.layout == "transposed" and share(taxon_likeness, sheet.names) >= 0.5
        if like or evident or recipe.layout == "wide" or options.keywords().keys() - {"sheet"}:
            raise
        choices = [*getattr(trouble, "choices", ()), {"as_is": True}]
        raise AmbiguousTable(getattr(trouble, "question", str(trouble)), choices) from None


def _completed(recipe: Recipe, sheet: Sheet, clues: Clues, matrix: bool) -> Recipe:
    """With the rows, the roles and the marks, once the layout is known."""
    grid = clues.grid
    recipe.decimal = marks.decimal_mark(sheet, clues) or recipe.decimal
    if grid.dialect.decimal not in ("", recipe.decimal):
        return recipe
    sheet = sheet.with_marks(recipe)
    only_data = grid.scaling or recipe.kind == "distances"
    sheet = sheet if only_data else rows.skip_notes(sheet, recipe)
    if recipe.layout == "long":
        sheet = rows.skip_non_records(sheet.filled_down(sheet.find_all(recipe.fill_down)), clues, recipe)
        sheet = conditions.leave_out(sheet, clues, recipe)
        codes.ask_of_records(sheet, clues, recipe)
        marks.find_marks(sheet, sheet.find_all(recipe.long_value), clues, recipe)
        sheet = widened(sheet, recipe, clues.like.columns if clues.like else ())
    elif matrix and not only_data:
        sheet = rows.skip_summaries(sheet, clues, recipe)  # first, since a total covers the rows that are left out
    if recipe.layout == "transposed":  # a heading over several samples, such as their month, stands above the first
        headings = [column for column in typed_once(sheet.cells) if sheet.cells[:, column].any(TEXT)]
        sheet, recipe.fill_down = sheet.filled_down(headings), [sheet.names[column] for column in headings]
    if matrix and not only_data and recipe.layout != "long":
        sheet = conditions.leave_out(sheet, clues, recipe)
    if matrix and not only_data and not clues.like:
        sheet = marks.with_absences(sheet, recipe)
    variables = roles.assign_roles(sheet, clues, recipe, matrix)
    if matrix and recipe.layout != "long":
        marks.find_marks(sheet, variables, clues, recipe)
    return recipe
