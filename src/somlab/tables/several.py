"""Several files as one table, in which each row remembers its file."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from somlab.errors import SomlabError, decisions_to, listed, warn
from somlab.storage.results import MANIFEST
from somlab.tables.apply import NO_VALUES
from somlab.tables.cytometry.experiment import Experiment
from somlab.tables.formats.fcs import is_fcs
from somlab.tables.formats.opening import TABLE_SUFFIXES
from somlab.tables.formats.paths import files_in
from somlab.tables.options import ReadOptions
from somlab.tables.provenance import decisions_by_file, file_of_rows, naming_file, short_names
from somlab.tables.reading import given_recipe, is_experiment, read, told
from somlab.tables.table import Table
from somlab.tables.vocabulary import respelled


def table_paths(sources: Sequence[Path], others: Iterable[Path | None] = ()) -> list[Path]:
    """The files, and each folder's tables, apart from earlier results and the command's `others`."""
    skipped, paths = {path.resolve() for path in others if path}, []
    for source in sources:
        if not source.is_dir():
            paths.append(source)
            continue
        results = [manifest.parent for manifest in source.rglob(MANIFEST)]
        found = [
            path
            for path in files_in(source, TABLE_SUFFIXES)
            if path.resolve() not in skipped and not any(map(path.is_relative_to, results))
        ]
        found = list(filter(is_fcs, found)) or found  # the tables beside FCS files describe them
        if not found:
            raise SomlabError(f"{source} holds no table of samples: name the files.")
        warn(f"Found in {source.resolve().name}: {listed(str(path.relative_to(source)) for path in found)}.")
        paths += found
    if (repeats := pd.Index([path.resolve() for path in paths]).duplicated()).any():
        raise SomlabError(f"{paths[repeats.argmax()]} is given twice, so its rows would count twice: name it once.")
    return paths


def read_several(paths: Sequence[Path], options: ReadOptions) -> Table:
    """The largest file shows best which columns are variables, and the others are read by its recipe."""
    if len(paths) == 1:
        return read(paths[0], options)
    if is_experiment(paths, options, recipe := given_recipe(options)):
        return told(Experiment(paths, options, recipe).table())
    largest = max(paths, key=lambda path: path.stat().st_size if path.is_file() else 0)
    with naming_file(largest):
        model = read(largest, options, warn_of_decisions=False, of_several=True)

    def read_like(path: Path) -> Table:
        with naming_file(path):
            table = read(path, options, warn_of_decisions=False, like=model.recipe, of_several=True)
        return replace(table, variables=respelled(table.variables, model.variables.columns))

    tables = [model if path == largest else read_like(path) for path in paths]
    notes = decisions_by_file(short_names(paths), [table.decisions for table in tables])
    with decisions_to(notes.append):
        variables, files = stacked(paths, _with_every_variable(paths, tables, model.community))
    labels = pd.concat([table.labels.reset_index(drop=True) for table in tables]).set_axis(variables.index)
    source = f"{len(paths):,} files"
    whole = replace(model, variables=variables, labels=labels, decisions=notes, source=source, files=files)
    whole.below_limit = sum(table.below_limit for table in tables)
    if whole.recipe:  # a species that only a smaller file has is one of the map's too
        whole.recipe = replace(whole.recipe, columns=whole.recipe.columns | dict.fromkeys(variables, "variable"))
    return told(whole)


def stacked(paths: Sequence[Path], frames: Sequence[pd.DataFrame]) -> tuple[pd.DataFrame, pd.Series]:
    """The files' rows under one another with distinct names, and each row's file."""
    whole = pd.concat(frames)
    numbers = np.repeat(np.arange(len(paths)), [len(frame) for frame in frames])
    if all(isinstance(frame.index, pd.RangeIndex) for frame in frames):
        whole.index = pd.RangeIndex(1, len(whole) + 1)
    elif not (names := whole.index.astype(str)).is_unique:
        warn("Samples in different files share a name, so each name now starts with its file's.")
        whole.index = pd.Index(short_names(paths))[numbers] + ":" + names
    whole.index.name = frames[0].index.name
    return whole, file_of_rows(paths, numbers, whole.index)


def _with_every_variable(paths: Sequence[Path], tables: list[Table], community: bool) -> list[pd.DataFrame]:
    filled = (table.variables.columns[table.variables.notna().any()] for table in tables)
    names, frames = list(dict.fromkeys(name for columns in filled for name in columns)), []
    for path, table in zip(paths, tables, strict=True):
        absent = [name for name in names if name not in table.variables and table.set_aside.get(name) != NO_VALUES]
        if unread := [name for name in absent if name in table.set_aside]:
            raise SomlabError(f"{listed(unread)} would be a variable, but is none in {path}: --keep or --drop it.")
        if absent and not community:
            raise SomlabError(f"{path} lacks {listed(absent)}, which other files have: choose with --columns.")
        if absent:
            warn(f"Species absent from {path.name} count as zero there: {listed(absent)}.")
        frames.append(table.variables.reindex(columns=names).fillna(dict.fromkeys(absent, 0.0)))
    return frames
