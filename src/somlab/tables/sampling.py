"""Files too large to load, for the commands: the reader judges a sample, and all rows are streamed by its recipe."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from somlab.errors import SomlabError, quiet, warn
from somlab.tables.files import STREAMED_SUFFIXES, Files
from somlab.tables.formats.fcs import is_fcs, open_data_set
from somlab.tables.formats.grid import UNNAMED_INDEX
from somlab.tables.formats.opening import InMemory
from somlab.tables.options import ReadOptions, as_list
from somlab.tables.provenance import file_of_rows
from somlab.tables.reading import given_recipe, is_experiment, read, told
from somlab.tables.recipe import Recipe
from somlab.tables.table import Table
from somlab.tables.vocabulary import loosely

MOST_LOADED_VALUES = 50_000_000
SAMPLE_ROWS, _SAMPLE_VALUES = 100_000, 3_000_000


def worth_streaming(paths: Sequence[Path], options: ReadOptions, like: Recipe | None = None) -> bool:
    """Large .npy, Parquet or FCS files are streamed, unless an option asks for their cells to be rewritten."""
    values, columns, known = 0, set[str](), given_recipe(options) or like
    if is_experiment(paths, options, known):
        with quiet():
            data_sets = [open_data_set(path, options.sheet or "") for path in paths]
        return sum(data.n_events * len(data.channels) for data in data_sets) > MOST_LOADED_VALUES
    if all(path.suffix.lower() in STREAMED_SUFFIXES and not is_fcs(path) for path in paths):
        for path in paths:
            with suppress(SomlabError):  # whoever reads it will say what is wrong
                values += (file := Files(path)).sizes[0] * file.header.shape[1]
                columns |= {str(name).casefold() for name in file.header}
    recipe = known or Recipe()
    rewrites = options.transpose or options.long or options.range or options.blank == "zero" or recipe.layout != "wide"
    rewrites = rewrites or any(each.missing or each.zero or each.cover_scale for each in (options, recipe))
    conditions = [*recipe.leave_out, *(item.partition("=")[0] for item in as_list(options.drop) if "=" in item)]
    rewrites = rewrites or any(name.strip().casefold() in columns for name in conditions)
    if values > MOST_LOADED_VALUES and rewrites:
        warn("The files are loaded whole, since the reading options rewrite their cells.")
    return values > MOST_LOADED_VALUES and not rewrites


def open_files(paths: Sequence[Path], options: ReadOptions, like: Recipe | None = None) -> Files:
    return Files(paths, reading=options, like=given_recipe(options) or like)


def read_sample(files: Files, options: ReadOptions, like: Recipe | None = None) -> Table:
    """A random sample of the rows, with the roles that the reader gives to its columns."""
    total = sum(files.sizes)
    count = min(total, SAMPLE_ROWS, max(_SAMPLE_VALUES // files.header.shape[1], 2000))
    chosen = np.sort(np.random.default_rng(0).choice(total, count, replace=False))
    if files.experiment:  # a file's row of the design table is known through its events, so none may be missed
        firsts = np.cumsum(files.sizes) - files.sizes
        missed = np.bincount(np.searchsorted(firsts, chosen, "right") - 1, minlength=len(firsts)) == 0
        return told(files.experiment.table(np.union1d(chosen, firsts[missed & (firsts < total)])), False)
    sample = pd.concat(frame for _, frame in files.frames(chosen))
    stored = sample.set_index(files.index) if files.index else sample.reset_index(drop=True)
    stored = stored.astype(dict.fromkeys(set(stored) - set(files.header), "category"))  # Hive's partitions
    table = read(
        InMemory(stored if files.named else sample.to_numpy()), replace(options, as_is=not options.recipe), like=like
    )
    if len(table.variables) < count:
        raise SomlabError("Files this large must hold samples only: remove their empty rows and totals.")

    spelling = {loosely(name): name for name in sample}  # the reader tidies names
    spelling |= {name: name for name in sample}
    naming = [spelling.get(name or UNNAMED_INDEX) or spelling[loosely(name)] for name in table.sample_names]
    index = sample_names(sample, naming)
    columns = [spelling.get(name) or spelling[loosely(name)] for name in table.variables]
    numbers = np.searchsorted(np.cumsum(files.sizes), chosen, "right")
    several = len(files.paths) > 1
    return replace(
        table,
        variables=table.variables.set_axis(index).set_axis(columns, axis=1),
        labels=table.labels.set_axis(index),
        sample_names=naming,
        options=options,
        source=f"{len(files.paths):,} files" if several else files.paths[0].name,
        files=file_of_rows(files.paths, numbers, index) if several else None,
    )


def sample_names(frame: pd.DataFrame, naming: Sequence[str]) -> pd.Index:
    """From these columns; without any, the rows' numbers from 1, running on from file to file."""
    if not naming:
        return (frame.index + 1).rename("sample")
    first, *others = (frame[name].astype("string").fillna("") for name in naming)
    title = " ".join(naming).replace(UNNAMED_INDEX, "sample")
    return pd.Index(first.str.cat(others, sep=" ") if others else first, name=title)


def named_parts(files: Files, sample: Table) -> Iterator[tuple[pd.DataFrame, pd.Series | None]]:
    """Every row's variables, part by part, and its file if there are several."""
    groups = file_of_rows(files.paths, np.arange(len(files.paths)), pd.RangeIndex(len(files.paths)))
    for number, frame in files.frames():
        index = sample_names(frame, sample.sample_names)
        of_rows = groups.take(np.full(len(frame), number)).set_axis(index) if len(groups) > 1 else None
        yield frame[sample.variables.columns].set_axis(index), of_rows
