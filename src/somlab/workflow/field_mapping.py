"""`somlab map` and `somlab place` for gridded fields."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import replace
from os import PathLike
from pathlib import Path
from threading import Event
from typing import Any

import numpy as np
import pandas as pd

from somlab.analysis.fields import FieldAnalysis, analyze_field
from somlab.analysis.training import training_run_of
from somlab.core.grid import Grid
from somlab.data import Dataset
from somlab.data.fields.adapter import training_field, variables_of
from somlab.data.fields.axes import is_field, time_of
from somlab.data.fields.layout import Layout
from somlab.data.fields.netcdf import field_paths, fields_in, names_fields, one_field, opened
from somlab.errors import SomlabError, counted, listed, warn
from somlab.estimators import parameters, placing
from somlab.estimators.fields import layout_of
from somlab.estimators.novelty import calibrate
from somlab.estimators.som import SOM
from somlab.figures.geography import view_of
from somlab.figures.patterns import MOST_PATTERNS
from somlab.training.runs import Epoch
from somlab.workflow.events import Listener, Watcher
from somlab.workflow.field_options import FieldOptions, shared_options, take_field_options
from somlab.workflow.field_result import FieldResult, field_folder
from somlab.workflow.options import MapOptions
from somlab.workflow.sources import Sources, not_absolute, shell_line

_SHAPE = (3, 4)
# Narrower than a table's 0.5, so that the patterns reach further into the data; narrower still, the map loses order.
_LAST_RADIUS = 0.45
_CALIBRATION_VALUES = 2**25


def holds_fields(tables: Sequence[Any]) -> bool:
    kinds = {names_fields(each) if isinstance(each, Path) else is_field(each) for each in tables}
    if len(kinds) > 1:
        raise SomlabError("Some of the files are NetCDF and some are tables: give one kind.")
    return True in kinds


def som_for_fields(options: MapOptions, grid: str = "rect") -> SOM:
    """Batch epochs from the principal plane, which give one well-ordered map whatever the seed."""
    shape = options.sides or _SHAPE
    radius = options.radius or (max(max(shape) / 4, 1.0), _LAST_RADIUS)
    online = options.algorithm == "online"
    return SOM(
        shape,
        grid=grid,
        toroidal=options.toroidal,
        metric=options.metric,
        scaling=None if options.scaling == "none" else options.scaling,
        algorithm="online" if online else "batch",
        epochs=options.epochs,
        radius=options.radius if online else radius,
        learning_rate=options.learning_rate,
        random_state=options.seed,
        device=options.device,
        progress=False,
    )


def map_field(
    field: Any,
    *,
    output: str | PathLike[str] | bool = False,
    on_event: Listener | None = None,
    cancel: Event | None = None,
    **keywords: Any,
) -> FieldResult:
    """Everything that `somlab map` does with NetCDF files, a DataArray or a Dataset.

    The keywords are the command's flags, such as `variable="slp"`, `shape=(3, 4)` or `anomalies=True`.
    `output`, `on_event` and `cancel` are as in `map_table`.
    """
    sources, choices, watcher = Sources.of(field), take_field_options(keywords), Watcher(on_event, cancel)
    if not holds_fields(sources.tables):
        raise SomlabError("map_field takes NetCDF files or an xarray field: give a table to map_table.")
    with watcher.listening():
        options, grid = shared_options(keywords), keywords.get("grid")  # fields have their own default grid
        som = som_for_fields(options, grid or "rect")
        _check_shape(parameters.grid(som.shape, som.grid, som.toroidal, 1))
        with field_folder(sources, choices, None if output is True else output) if output else nullcontext() as saved:
            watcher.progress("Reading")
            with _field(sources.tables, choices) as chosen:
                analysis = _analysis(som, chosen, choices, options, watcher)
            command = _repeating_line(sources, choices, options, grid)
            result = FieldResult(analysis, sources, choices, options, list(watcher.decisions), command)
            if saved:
                result.write(saved.folder, watcher)
    return replace(result, folder=saved.folder) if saved else result


def place_field(som: SOM, paths: Sequence[Path], choices: FieldOptions, ordinary: Path | None = None) -> pd.DataFrame:
    """Each time step's unit, distance and novelty. `ordinary` is the training field, to learn novelty from."""
    if "layout" not in som.metadata_:
        raise SomlabError("The map was trained on a table, so it has no grid to match a field to: give it a table.")
    names = [each.grid.name for each in layout_of(som).variables]
    if choices.variable and len(choices.variable) != len(names):
        raise SomlabError(f"The map was trained on {listed(names)}: give --variable one name for each, in that order.")
    if ordinary:
        with _field([ordinary], choices, names) as field:
            calibrate(som, field)
    with _field(paths, choices, names) as field:
        return placing.place(som, field)


@contextmanager
def _field(tables: Sequence[Any], choices: FieldOptions, trained_on: Sequence[Any] = ()) -> Iterator[Any]:
    """For a fitted map, the variables default to those that it was `trained_on`, and take their names."""
    with nullcontext(tables) if is_field(tables[0]) else opened(field_paths(tables)) as datasets:
        parts = fields_in(datasets)
        names = choices.variable or (() if len(parts) == 1 == len(trained_on) else trained_on)
        if not (names or trained_on) and is_field(tables[0]):  # in Python, the caller has already chosen
            names = list(parts)
        names = trained_on if trained_on and {*names} == {*trained_on} else names  # the map's own, in any order
        field = one_field(parts, names, choices.select, choices.season)
        yield field.rename(dict(zip(names, trained_on, strict=True))) if len(trained_on) > 1 else field


def _check_shape(grid: Grid) -> None:
    if grid.n_units > MOST_PATTERNS:
        raise SomlabError(
            f"The panel of a field shows at most {MOST_PATTERNS} patterns, not {grid.n_units:,}: "
            "choose a smaller --shape, or fit somlab.SOM in Python."
        )


def _analysis(som: SOM, field: Any, choices: FieldOptions, options: MapOptions, watcher: Watcher) -> FieldAnalysis:
    variables = variables_of(field)
    for each in variables:
        _check_drawable(each)
    if len(variables[0]) < 2:
        raise SomlabError("The field has one time step, and a map needs many: give more files, or select more.")
    if variables[0].chunks is None:
        field = field.compute()  # once, and not for each pass over the file
    data = training_field(field, choices.anomalies)
    assert data.layout
    _tell_of(data, Layout.restored(data.layout), som)

    def note(epoch: Epoch) -> None:
        som.metadata_["training_run"] = training_run_of(epoch)
        watcher.progress("Training", epoch.epoch, epoch.epochs)

    if data.lazy and (som.device != "cpu" or som.algorithm == "online"):
        raise SomlabError("The field is read chunk by chunk, which only batch epochs on the CPU can do: use those.")
    som.set_params(callback=note).fit(data, checkpoint=options.checkpoint).set_params(callback=None)
    if options.learning_rate and som.algorithm != "online":
        warn("--learning-rate was not used, since batch epochs have none: add --algorithm online.")
    time = time_of(variables[0])
    analysis = analyze_field(som, data, time if time is not None and time.ndim else None, watcher.progress)
    steps = np.arange(0, len(data), 1 + len(data) * data.n_features // _CALIBRATION_VALUES)
    calibrate(som, data.take(steps), held_out=(analysis.held_out or analysis.match).distance[steps])
    som.set_params(progress=None).metadata_["decisions"] = list(watcher.decisions)
    return analysis


def _check_drawable(field: Any) -> None:
    """Before the training, which may be long."""
    if field.ndim > 3:
        dim = field.dims[1]
        raise SomlabError(
            f"{field.name or 'The field'} has the dimensions {listed(field.dims)}, and a pattern is drawn on two: "
            f"choose one {dim}, as with --select {dim}={field[dim].values[0]}."
        )
    view_of(field.isel({field.dims[0]: 0}, drop=True))


def _tell_of(data: Dataset, layout: Layout, som: SOM) -> None:
    for each in layout.variables:
        left_out = each.grid.size - len(each.cells)
        warn(
            f"Read {counted(len(data), 'time step')} of {each.grid.name or 'a field'} on "
            f"{' x '.join(map(str, each.grid.shape))} cells"
            + f", leaving out {left_out:,} that never have a value" * bool(left_out)
            + ("; each cell counts equally." if each.areas is None else "; each cell counts by its area.")
        )
    if len(layout.variables) > 1:
        warn("Each variable is divided by its standard deviation in time, so that they count equally.")
    if len(data) < 3 * np.prod(som.shape or 1):
        warn(f"{len(data)} steps are few for so many patterns: consider a smaller --shape.")


def _repeating_line(sources: Sources, choices: FieldOptions, options: MapOptions, grid: str | None) -> str:
    if options.checkpoint:
        options = replace(options, checkpoint=not_absolute([options.checkpoint])[0])
    hexagons = {"grid": grid} if grid == MapOptions.grid else {}  # a table's default, and so not among the options
    if sources.paths:
        flags = [*choices.flags(), *options.flags(), *(f"--grid={each}" for each in hexagons.values())]
        return shell_line(["somlab", "map", *sources.shareable().words(), *flags])
    keywords = choices.keywords() | options.keywords() | hexagons
    words = [f"{name}={str(value) if isinstance(value, Path) else value!r}" for name, value in keywords.items()]
    return f"somlab.map_field({', '.join(['field', *words])})"
