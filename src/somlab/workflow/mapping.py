"""`somlab.map_table`: read, train, analyse and, if asked, save.

No stage changes what the one before it gave, so the workbench keeps each, and repeats only what a setting touches.
"""

from collections.abc import Callable, Iterable
from contextlib import suppress
from copy import copy
from dataclasses import dataclass, replace
from itertools import chain, combinations
from os import PathLike
from pathlib import Path
from threading import Event
from typing import Any, cast

import pandas as pd

from somlab.analysis.analyze import check_request, study_of, variables_of
from somlab.analysis.clusters import CLUSTERINGS
from somlab.analysis.descriptors import (
    Descriptors,
    describe,
    has_classes,
    is_measured,
    side_by_side,
    with_codes_as_classes,
)
from somlab.analysis.ions import check_ion_units, lacks_units
from somlab.analysis.result import Analysis
from somlab.analysis.targets import Target, choose_target, kind_of, split_request
from somlab.analysis.training import compare_shapes, fit_with_curve
from somlab.core.metrics import metric_named
from somlab.core.scalings import scalings_named
from somlab.errors import AmbiguousTable, SomlabError, counted, listed, quiet, warn
from somlab.estimators.novelty import calibrate
from somlab.estimators.predicting import keep_predictor
from somlab.estimators.som import SOM
from somlab.tables.environment import read_environment
from somlab.tables.files import Files
from somlab.tables.joining import as_names
from somlab.tables.options import as_list, flag_for
from somlab.tables.table import Table
from somlab.tables.vocabulary import names_groups
from somlab.workflow.distance_matrix import as_distances, holds_distances
from somlab.workflow.events import Listener, Watcher, current_progress
from somlab.workflow.field_mapping import holds_fields, map_field
from somlab.workflow.field_options import refuse_for_field, take_field_options
from somlab.workflow.loading import load_sources
from somlab.workflow.options import MapOptions, split_keywords
from somlab.workflow.rare_species import without_rare_species
from somlab.workflow.result import MapResult, repeating_line, result_folder
from somlab.workflow.sources import Sources
from somlab.workflow.streamed import hits_for_labels, training_source


@dataclass(frozen=True, eq=False)
class Loaded:
    table: Table
    files: Files | None  # if they are too large to load, and the table is a sample of them
    descriptors: Descriptors
    target: Target | None


@dataclass(frozen=True, eq=False)
class Trained:
    loaded: Loaded
    som: SOM
    shapes: pd.DataFrame | None  # the scores of `shape="search"`
    hits: pd.DataFrame | None  # of streamed files
    decisions: list[str]


def map_table(
    table: Any,
    env: Any = None,
    *,
    env_sheet: str | None = None,
    output: str | PathLike[str] | bool = False,
    on_event: Listener | None = None,
    cancel: Event | None = None,
    processes: int = 1,
    **options: Any,
) -> MapResult:
    """Everything that `somlab map` does. Several threads may each run one.

    Parameters
    ----------
    table : a file, a folder, a list of files, a data frame or an array.
        NetCDF files and xarray fields go to `map_field`.
    env : a file or a data frame of columns that describe the samples, joined by name.
    output : a folder to save in, which is checked before any work; True for the table's name and "-map".
        By default nothing is written until `save`.
    on_event : is called with each `Progress` and `Decision`. Without it, decisions are warnings.
    cancel : once this is set, the run raises `Cancelled` at its next step.
    processes : above 1, on Linux, refits and figures go to forks of this process. Leave it at 1 beside other threads.
    **options : the command's flags, such as `shape=(6, 4)`, `clusters=3` or `sheet="counts"`.
    """
    sources = Sources.of(table)
    if holds_fields(sources.tables):
        refuse_for_field([name for name, value in (("env", env), ("env_sheet", env_sheet)) if value is not None])
        return cast(MapResult, map_field(table, output=output, on_event=on_event, cancel=cancel, **options))
    take_field_options(options).refuse_for_table()
    watcher = Watcher(on_event, cancel)
    with watcher.listening():
        chosen, reading = split_keywords(options)
        sources = Sources(sources.tables, reading, env, env_sheet)
        if not output:
            return _map(sources, chosen, watcher, processes)
        with result_folder(sources, None if output is True else output) as saved:
            result = _map(sources, chosen, watcher, processes)
            result.write(saved.folder, watcher)
    return replace(result, folder=saved.folder)


def _map(sources: Sources, options: MapOptions, watcher: Watcher, processes: int) -> MapResult:
    clustering = _clustering(options.clustering)
    check_request(options.sides, options.clusters, clustering, options.shuffles)
    check_ion_units(options.ion_units)
    trained = train_stage(load_stage(sources, options, watcher), options, watcher)
    return analysis_stage(trained, sources, options, watcher, clustering=clustering, processes=processes)


def load_stage(sources: Sources, options: MapOptions, watcher: Watcher) -> Loaded:
    watcher.progress("Reading")
    table, files, env = _load_despite_design(sources, options)
    if holds_distances(table, options):
        table = as_distances(table, options, bool(files))
    if options.write_fcs and not table.event_files:
        raise SomlabError("--write-fcs makes copies of FCS files, and the table is not read from any: leave it out.")
    if files and options.time:
        raise SomlabError("--time needs every row in memory, and these files are too large: leave it out.")
    predicted, kind = split_request(options.predict or "", [*table.variables, *table.labels])
    # A subject's number and a time are no measurements, and a target must not help to match its own samples.
    if design := [name for name in (options.subject, options.time, predicted) if name and name in table.variables]:
        if holds_distances(table, options):
            raise SomlabError(f"{design[0]!r} is a sample of the distance matrix: name a column of the --env table.")
        table, files, env = load_sources(_with_labels(sources, design))
    no_codes = [options.time]
    for frame in (table.labels, *([] if env is None else [env])):
        if predicted in frame and (kind or kind_of(frame[predicted])) == "numbers":
            no_codes.append(predicted)
    env = _as_meant(env, options, no_codes)
    reasons = {name: reason for name, reason in table.set_aside.items() if name not in no_codes}
    labels = with_codes_as_classes(table.labels, reasons)
    own = side_by_side([labels] if table.files is None else [table.files.to_frame(), labels])
    descriptors = describe(own, env, options.subject, table.sample_names, options.time)
    if not options.ion_units and lacks_units([*descriptors.labels, *table.variables]):
        warn("The major ions' names give no units, so there is no Piper diagram (--ion-units mg/L gives them).")
    environment = [] if env is None else [str(name) for name in env if str(name) in descriptors.labels]
    target = (
        choose_target(options.predict, descriptors, environment, table.variables.columns) if options.predict else None
    )
    if target and target.kind == "variables" and holds_distances(table, options):
        raise SomlabError("A matrix of distances has no variables to predict: name a column of the --env table.")
    return Loaded(table, files, descriptors, target)


def _as_meant(env: pd.DataFrame | None, options: MapOptions, no_codes: list[str | None]) -> pd.DataFrame | None:
    """Without --env-drop, and with classes for the numbers of --env-classes and of columns such as 'group'."""
    for option in ("env_drop", "env_classes"):
        if unknown := [name for name in getattr(options, option) if env is None or name not in env]:
            fix = "give --env too" if env is None else f"its columns are {listed(env, most=30)}"
            raise SomlabError(f"{flag_for(option)} names {listed(unknown)}, which the environment lacks: {fix}.")
    if env is None:
        return None
    env = env.assign(**{name: as_names(env[name]) for name in options.env_classes}).drop(columns=[*options.env_drop])
    groups = [name for name in env if isinstance(name, str) and names_groups(name) and name not in no_codes]
    if numbered := [name for name in groups if _numbers_groups(env[name])]:
        warn(f"Environment table: Took the numbers in {listed(numbered)} for classes (rename a column of amounts).")
    return env.assign(**{name: as_names(env[name]) for name in numbered})


def _numbers_groups(column: pd.Series) -> bool:
    """1, 2, 3 and so on, unlike doses or a count of species."""
    return is_measured(column) and has_classes(column) and {*column.dropna()} == {*range(1, column.nunique() + 1)}


def _load_despite_design(sources: Sources, options: MapOptions) -> tuple[Table, Files | None, pd.DataFrame | None]:
    """The reader need not ask about a column that is the subject, the time or the target. Some may be in --env."""
    try:
        return load_sources(sources)
    except AmbiguousTable:
        design = [name for name in (options.subject, options.time, split_request(options.predict or "", ())[0]) if name]
        for names in chain.from_iterable(combinations(design, count) for count in range(len(design), 0, -1)):
            with suppress(SomlabError):
                return load_sources(_with_labels(sources, names))
        raise


def _with_labels(sources: Sources, names: Iterable[str]) -> Sources:
    return replace(sources, reading=replace(sources.reading, label=[*as_list(sources.reading.label), *names]))


def train_stage(loaded: Loaded, options: MapOptions, watcher: Watcher) -> Trained:
    table, files = loaded.table, loaded.files
    mapped, rare = table, None
    if options.min_occurrences is not None:
        mapped, rare = without_rare_species(table, options.min_occurrences, bool(files))
    som, shapes = _train(mapped, files, options, watcher)
    if rare:
        som.metadata_["rare_species"] = rare
    som.metadata_["reading"], decisions = table.record(), list(watcher.decisions)
    return Trained(loaded, som, shapes, hits_for_labels(som, files) if files else None, decisions)


def analysis_stage(
    trained: Trained,
    sources: Sources,
    options: MapOptions,
    watcher: Watcher,
    *,
    clustering: Any = None,
    processes: int = 1,
    on_clusters: Callable[[Analysis], object] | None = None,
) -> MapResult:
    """`clustering` has the labels, if the option names a file of them. `on_clusters` is called before any statistic."""
    table, files, decisions = trained.loaded.table, trained.loaded.files, trained.decisions
    clustering = options.clustering if clustering is None else clustering
    check_request(trained.som.shape_, options.clusters, clustering, options.shuffles)
    check_ion_units(options.ion_units)
    som = copy(trained.som)
    som.metadata_ = som.metadata_.copy()
    data, variables = variables_of(som, table.variables)
    study = replace(
        study_of(som, data, replace(trained.loaded.descriptors, ion_units=options.ion_units)),
        progress=current_progress,
        processes=1 if files else processes,  # streaming is to spare memory
        file_hits=trained.hits,
    )
    analysis = Analysis(study, variables, clustering, options.clusters, options.shuffles, trained.loaded.target)
    analysis = analysis.named(options.cluster_names)
    if on_clusters:
        on_clusters(analysis)
    analysis.with_statistics()
    watcher.progress("Cross-validating")
    som.metadata_["unit_clusters"], som.metadata_["decisions"] = analysis.clusters.of_units.tolist(), decisions
    calibrate(som, table.variables, held_out=analysis.held_out.distances if analysis.flatters_its_samples else None)
    if found := analysis.prediction:
        keep_predictor(som, found.model, found.target.given.iloc[found.rows], found.target.kind == "variables")
    command = repeating_line(sources, options)
    return MapResult(analysis, table, sources, options, decisions, command, table.source, trained.shapes, files)


def _clustering(given: str | Path | tuple[int | str, ...]) -> Any:
    """A method's name, or one label a unit."""
    if isinstance(given, tuple) or given in CLUSTERINGS:
        return given
    if not Path(given).is_file():
        raise SomlabError(f"--clustering cannot be {str(given)!r}: choose from {listed(CLUSTERINGS)}, or name a file.")
    with quiet():
        units = read_environment(given, id="none").rename(columns=str.casefold)
    if "cluster" not in units:
        raise SomlabError(f"{given} has no 'cluster' column: give a table like a result's units.csv.")
    if "unit" in units and sorted(units["unit"]) != list(range(len(units))):
        raise SomlabError(f"The 'unit' column of {given} must name each unit once, counting from 0.")
    return (units.sort_values("unit") if "unit" in units else units)["cluster"].to_numpy()


def _train(table: Table, files: Files | None, options: MapOptions, watcher: Watcher) -> tuple[SOM, pd.DataFrame | None]:
    samples = sum(files.sizes) if files else len(table.variables)
    metric, scaling = _metric_and_scaling(table, options, samples)
    som = SOM(
        options.sides,
        grid=options.grid,
        toroidal=options.toroidal,
        metric=metric,
        scaling=None if scaling == "none" else scaling,
        algorithm=options.algorithm,
        epochs=options.epochs,
        radius=options.radius,
        learning_rate=options.learning_rate,
        random_state=options.seed,
        device=options.device,
        progress=False,
    )
    shapes = None
    if options.shape == "search":
        shapes = compare_shapes(som, table.variables, progress=watcher.progress)
        advised = shapes[shapes["advised"]]
        som.set_params(shape=(int(advised["rows"].item()), int(advised["cols"].item())))
        warn(f"Compared the shapes {', '.join(shapes.index)} on held-out samples, and took {advised.index[0]}.")
    som.set_params(callback=lambda epoch: watcher.progress("Training", epoch.epoch, epoch.epochs))
    with training_source(table, files, options.scheduler) as source:
        fit_with_curve(som, table.variables, source, options.checkpoint)
    if options.learning_rate and not som.metadata_["training_run"].get("online", True):
        warn("--learning-rate was not used, since batch epochs have none: add --algorithm online.")
    if files:
        som.metadata_["streamed_rows"] = samples
    return som.set_params(callback=None, progress=None), shapes


def _metric_and_scaling(table: Table, options: MapOptions, samples: int) -> tuple[str, str]:
    if holds_distances(table, options):
        warn(f"Read a matrix of the distances between {counted(samples, 'sample')}.")
        return "precomputed", "none"
    scaling = _scaling(table, options)
    size = f"{counted(samples, 'sample')} and {counted(table.variables.shape[1], 'variable')}"
    chose = f"chose {scaling.replace('none', 'no')} scaling (--scaling to change)"
    warn(
        f"Read {size} as {'a community table' if table.community else 'measurements'}; "
        f"{f'scaling: {scaling}' if options.scaling else chose}."
    )
    return options.metric, scaling


def _scaling(table: Table, options: MapOptions) -> str:
    if options.scaling:
        return options.scaling
    metric, usual = metric_named(options.metric), scalings_named(None if table.scaling == "none" else table.scaling)
    # A metric for communities compares amounts, which a scaling by row would discard.
    if metric.for_communities and any(step.by_row for step in usual):
        return "none"
    return "max" if metric.non_negative and any(step.centres for step in usual) else table.scaling
