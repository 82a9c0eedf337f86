"""What `map_field` returns, and the folder that it saves."""

from contextlib import AbstractContextManager
from dataclasses import dataclass
from functools import cached_property
from os import PathLike
from pathlib import Path
from typing import Any
from uuid import uuid4

import pandas as pd

from somlab.analysis.fields import FieldAnalysis
from somlab.data.fields.adapter import variables_of
from somlab.estimators.placing import with_named_index
from somlab.estimators.som import SOM
from somlab.figures.field_figures import field_figures
from somlab.figures.files import drawn, figure_files, fonts_for
from somlab.figures.patterns import label_of
from somlab.report.fields import field_findings, field_methods_file, render_field_report
from somlab.storage.manifest import Origin
from somlab.storage.results import Result, replacing_folder
from somlab.storage.safe_csv import write_csv
from somlab.workflow.events import Watcher
from somlab.workflow.field_options import FieldOptions
from somlab.workflow.options import MapOptions
from somlab.workflow.saving import SavedAsFolder
from somlab.workflow.sources import Sources


@dataclass(frozen=True, repr=False, eq=False)
class FieldResult(SavedAsFolder):
    analysis: FieldAnalysis
    sources: Sources
    choices: FieldOptions
    options: MapOptions
    decisions: list[str]
    command: str  # the line that repeats the run
    folder: Path | None = None  # where `output` put it
    recipe = None  # a field needs none: the model keeps its grid

    def __repr__(self) -> str:
        rows, cols = self.som.shape_
        return f"<FieldResult of {self.title}: {rows} x {cols} patterns>"

    @property
    def som(self) -> SOM:
        return self.analysis.som

    @property
    def title(self) -> str:
        names = ", ".join(str(each.name or "field") for each in variables_of(self.som.patterns()))
        return f"{names} in {self.sources.paths[0].absolute().name}" if len(self.sources.paths) == 1 else names

    @property
    def findings(self) -> list[str]:
        """The report's summary, a sentence or two each."""
        return field_findings(self.analysis)

    @cached_property
    def tables(self) -> dict[str, pd.DataFrame]:
        """The CSV files, by the stems of their names."""
        analysis, occurrence = self.analysis, self.analysis.occurrence
        tables = {
            "samples": with_named_index(analysis.samples),
            "units": analysis.units,
            "frequency_by_season": occurrence.by_season,
            "frequency_by_year": occurrence.by_year,
            "frequency_by_year_and_season": occurrence.by_year_and_season,
            "transitions": occurrence.transitions,
            "quality": analysis.quality,
        }
        return {name: table for name, table in tables.items() if table is not None}

    def _folder(self, folder: str | PathLike[str] | None) -> AbstractContextManager[Result]:
        return field_folder(self.sources, self.choices, folder)

    def write(self, folder: Path, watcher: Watcher) -> None:
        patterns, options, pictures = self.som.patterns(), self.options, {}
        figures, fonts = (
            field_figures(self.analysis, options.greyscale),
            fonts_for(map(label_of, variables_of(patterns))),
        )
        for done, (name, (draw, caption)) in enumerate(figures.items(), 1):
            with drawn(draw, fonts) as figure:
                files = figure_files(figure, options.figures, options.dpi, embedded=True)
            pictures[name] = files.pop("page"), caption
            for kind, content in files.items():
                (folder / "figures").mkdir(exist_ok=True)
                (folder / "figures" / f"{name}.{kind}").write_bytes(content)
            watcher.progress("Drawing figures", done, len(figures))
        watcher.progress("Writing")
        for name, table in self.tables.items():
            write_csv(table, folder / f"{name}.csv")
        _as_dataset(patterns).to_netcdf(folder / "patterns.nc", engine="h5netcdf")
        self.som.save(folder / "model.somlab")
        captions = {name: caption for name, (_, caption) in figures.items()}
        texts = {
            "report.html": render_field_report(self.analysis, self.title, pictures, self.decisions, self.command),
            "methods.txt": field_methods_file(self.analysis, captions, self.command),
        }
        for name, text in texts.items():
            (folder / name).write_text(text, encoding="utf-8", errors="replace")


def field_folder(
    sources: Sources, choices: FieldOptions, folder: str | PathLike[str] | None
) -> AbstractContextManager[Result]:
    """Another variable, region or season of the same file is another input, whose result is not replaced."""
    paths = sources.paths
    origin = Origin("map", paths, (choices.variable, choices.select, choices.season) if paths else uuid4())
    default = f"{paths[0].absolute().stem if paths else 'field'}-map"
    return replacing_folder(folder or default, origin, paths, named=bool(folder))


def _as_dataset(patterns: Any) -> Any:
    return patterns if hasattr(patterns, "data_vars") else patterns.to_dataset(name=patterns.name or "pattern")
