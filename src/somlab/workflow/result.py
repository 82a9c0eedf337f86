"""What `map_table` returns, and the folder that it saves."""

from contextlib import AbstractContextManager
from copy import copy
from dataclasses import dataclass, replace
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any
from uuid import uuid4

import pandas as pd

from somlab.analysis.result import Analysis
from somlab.estimators.som import SOM
from somlab.figures.export import write_figures
from somlab.report.findings import findings
from somlab.report.methods import methods_file
from somlab.report.page import compile_templates, render_report
from somlab.storage.manifest import Origin
from somlab.storage.results import Result, replacing_folder
from somlab.storage.safe_csv import csv_file, write_csv, write_csv_parts
from somlab.tables.files import Files
from somlab.tables.recipe import Recipe
from somlab.tables.table import Table
from somlab.workflow.events import Watcher
from somlab.workflow.fcs_copies import write_fcs_copies
from somlab.workflow.options import MapOptions
from somlab.workflow.result_tables import result_tables
from somlab.workflow.saving import SavedAsFolder
from somlab.workflow.sources import Sources, not_absolute, shell_line
from somlab.workflow.streamed import sample_parts


@dataclass(frozen=True, repr=False, eq=False)
class MapResult(SavedAsFolder):
    analysis: Analysis
    table: Table  # as it was read; of streamed files, a sample
    sources: Sources
    options: MapOptions
    decisions: list[str]  # what was decided for the user, up to the end of training
    command: str  # the line that repeats the run
    title: str
    shapes: pd.DataFrame | None = None  # the scores of `shape="search"`
    streamed: Files | None = None
    folder: Path | None = None  # where `output` put it

    def __repr__(self) -> str:
        rows, cols = self.som.shape_
        return f"<MapResult of {self.title}: {rows} x {cols} units in {self.analysis.n_clusters} clusters>"

    @cached_property
    def som(self) -> SOM:
        """With its clusters' names, on a copy, since results that differ only in those share one map."""
        som = self.analysis.som
        if names := self.analysis.cluster_names:
            som = copy(som)
            som.metadata_ = som.metadata_ | {"cluster_names": list(names)}
        return som

    @property
    def recipe(self) -> Recipe | None:
        return self.table.recipe

    @property
    def findings(self) -> list[str]:
        """The report's summary, a sentence or two each."""
        return findings(self.analysis)

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        """The CSV files, by the stems of their names. Streamed rows' samples.csv is made only as it is saved."""
        return result_tables(self.analysis, self.shapes, self.table.files)

    def _folder(self, folder: str | PathLike[str] | None) -> AbstractContextManager[Result]:
        return result_folder(self.sources, folder)

    def _prepare_for_writing(self) -> object:
        compile_templates()
        return self.tables

    def write(self, folder: Path, watcher: Watcher) -> None:
        analysis, options = self.analysis, self.options
        pictures = write_figures(
            analysis,
            folder / "figures",
            options.figures,
            options.greyscale,
            watcher.progress,
            options.dpi,
            meanwhile=self._prepare_for_writing,
        )
        watcher.progress("Writing")
        for name, frame in self.tables.items():
            if name == "samples" and analysis.study.of_cells:  # pandas would take longer than the whole analysis
                with csv_file(folder / "samples.csv") as stream:
                    write_csv_parts([frame], stream)
            else:
                write_csv(frame, folder / f"{name}.csv")
        if self.streamed:
            with csv_file(folder / "samples.csv") as stream:
                write_csv_parts(sample_parts(self.som, self.streamed, self.table, watcher), stream)
        if options.write_fcs:
            write_fcs_copies(self.som, self.table, folder / "fcs", watcher)
        self.som.save(folder / "model.somlab")
        if self.recipe:
            self.recipe.save(folder / "recipe.toml")
        page = render_report(analysis, self.title, pictures, self.decisions, self.command, self.shapes)
        for name, text in {"report.html": page, "methods.txt": methods_file(analysis, self.command)}.items():
            (folder / name).write_text(text, encoding="utf-8", errors="replace")


def result_folder(sources: Sources, folder: str | PathLike[str] | None) -> AbstractContextManager[Result]:
    """The named folder, or else the first table's name and -map."""
    paths = sources.paths
    # Data in memory has no place to be known by, so its result never replaces another.
    origin = Origin("map", paths, sources.sheet if paths else uuid4())
    default = f"{paths[0].absolute().stem if paths else 'table'}-map"
    return replacing_folder(folder or default, origin, sources.inputs, named=bool(folder))


def repeating_line(sources: Sources, options: MapOptions) -> str:
    """The command, or for data in memory the call. Results get shared, so it gives away none of the user's folders."""
    sources, paths = sources.shareable(), {"checkpoint": options.checkpoint, "clustering": options.clustering}
    shared: dict[str, Any] = {
        name: str(not_absolute([Path(path)])[0]) for name, path in paths.items() if isinstance(path, str | Path)
    }
    options = replace(options, **shared)
    if sources.paths and isinstance(sources.env, Path | None) and not isinstance(options.clustering, tuple):
        return shell_line(["somlab", "map", *sources.words(), *options.flags()])
    keywords = {"env_sheet": sources.env_sheet, **sources.reading.keywords(), **options.keywords()}
    if recipe := keywords.get("recipe"):
        keywords["recipe"] = "recipe.toml" if isinstance(recipe, Recipe) else str(recipe)
    words = [repr(list(map(str, sources.paths))) if sources.paths else "table"]
    words += [repr(str(sources.env)) if isinstance(sources.env, Path) else "env"] * (sources.env is not None)
    words += [f"{name}={value!r}" for name, value in keywords.items() if value is not None]
    return f"somlab.map_table({', '.join(words)})"
