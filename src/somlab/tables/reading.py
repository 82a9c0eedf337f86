"""The one reader behind the library and every command: a recipe is given or proposed, and then applied."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd

from somlab.errors import AmbiguousTable, SomlabError, decisions_to, listed, warn
from somlab.tables.apply import apply_recipe
from somlab.tables.choices import with_whole_readings
from somlab.tables.formats.fcs import is_fcs
from somlab.tables.formats.grid import Dialect
from somlab.tables.formats.opening import Source, TableFile, opened
from somlab.tables.guess.proposal import propose
from somlab.tables.options import ReadOptions, as_list, flag_for
from somlab.tables.recipe import Recipe
from somlab.tables.table import Table


def read_table(path: Source, **options: Any) -> pd.DataFrame:
    """Read a table's variables, ready for `SOM.fit`, with the sample names as the index.

    Takes CSV, TSV, xlsx, xls, ods, Parquet, SOM_PAK and FCS files, by path or open. The keywords are the fields of
    `somlab.tables.options.ReadOptions`, which are the command's flags: `recipe`, `sheet`, `range`, `transpose`, `long`,
    `id`, `columns`, `blank`, `below_limit` and more. A table with several readings raises `AmbiguousTable`. Each
    decision taken on the way is a `SomlabWarning`, and is kept in the frame's `attrs`. `somlab.tables.reading.read`
    also returns the label columns and the recipe. An FCS file gives its markers, linear and compensated, and
    `attrs["somlab_reading"]["scaling"]` is the scaling that suits them.
    """
    return read(path, ReadOptions.of_keywords(options)).variables


def read(
    path: Source,
    options: ReadOptions | None = None,
    *,
    warn_of_decisions: bool = True,
    like: Recipe | None = None,
    of_several: bool = False,
) -> Table:
    """Read a table with all that was learnt about it. `like` is the recipe of a table that this one goes with."""
    options = options or ReadOptions()
    with opened(path) as file:
        attempt = partial(_read, file, like=like, of_several=of_several)
        try:
            table = attempt(options)
        except AmbiguousTable as doubt:
            raise with_whole_readings(doubt, options.keywords(), attempt) from None
    return told(table, warn_of_decisions)


def told(table: Table, warn_of_decisions: bool = True) -> Table:
    """With its record in the variables' `attrs`, where `fit` finds it."""
    table.variables.attrs["somlab_reading"] = table.record()
    for decision in table.decisions if warn_of_decisions else ():
        warn(decision)
    return table


def _read(file: TableFile, options: ReadOptions, like: Recipe | None, of_several: bool) -> Table:
    notes: list[str] = []
    if is_experiment([file.path], options, known := given_recipe(options) or like):
        from somlab.tables.cytometry.experiment import Experiment  # late: it brings Numba, which is slow to import

        return Experiment([file.path], options, known).table()
    with decisions_to(notes.append):
        if recipe := given_recipe(options):
            grid = file.grid(Dialect.of(recipe)._replace(sheet=recipe.sheet if file.is_workbook else ""))
            notes += grid.notes
        else:
            grid, recipe = propose(file, options, like, of_several=of_several)
        table = apply_recipe(grid.cells, recipe)
        if table.community and not like and len(never := table.variables.columns[~(table.variables > 0).any()]):
            warn(f"These never occur, so they cannot shape the map: {listed(never)}.")
    return replace(table, decisions=list(dict.fromkeys(notes)), options=options, source=file.path.name)


def is_experiment(paths: Sequence[Path], options: ReadOptions, recipe: Recipe | None) -> bool:
    """Whether the files are read by `Experiment`. A recipe from any other table takes FCS values as stored."""
    if any(map(is_fcs, paths)) and (recipe is None or recipe.events):
        if others := [path.name for path in paths if not is_fcs(path)]:
            raise SomlabError(f"FCS files cannot be read together with {listed(others)}: name the FCS files only.")
        return True
    if options.cofactor or options.compensate not in (None, "none"):
        cause = (
            "this map or recipe takes values as stored"
            if any(map(is_fcs, paths))
            else "--scaling arcsinh:5 suits a table"
        )
        raise SomlabError(f"--compensate and --cofactor are for FCS files, and {cause}: leave them out.")
    return False


def given_recipe(options: ReadOptions) -> Recipe | None:
    """That of --recipe, with the settings that other flags overrule."""
    changes = options.keywords()
    if (recipe := changes.pop("recipe", None)) is None:
        return None
    recipe = recipe if isinstance(recipe, Recipe) else Recipe.load(recipe)
    changes.pop("compensate", None)  # it may name a file, which `Experiment` reads
    for name, value in changes.items():
        if name in ("missing", "zero"):
            changes[name] = [*getattr(recipe, name), *map(str, as_list(value))]
        elif not isinstance(getattr(recipe, name, None), str | bool | float):
            raise SomlabError(f"{flag_for(name)} does not go with --recipe: edit the recipe instead.")
    return replace(recipe, **changes)
