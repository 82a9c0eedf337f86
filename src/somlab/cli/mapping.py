"""The work behind `somlab map` and `somlab demo`: read, train, analyse and write."""

import gc
from pathlib import Path

import matplotlib
import pandas as pd

from somlab.analysis.analyze import Analysis, analyze, check_request, side_by_side
from somlab.analysis.environment import has_classes
from somlab.analysis.study import Progress
from somlab.analysis.training import compare_shapes, fit_with_curve
from somlab.cli.large import hits_by_file, sample_parts, training_source, with_files
from somlab.cli.messages import compilation_notice, printable, progress_bar, recorded_warnings
from somlab.cli.settings import MapSettings
from somlab.errors import SomlabError, counted, warn
from somlab.figures.export import write_figures
from somlab.networks.novelty import calibrate
from somlab.networks.som import SOM
from somlab.report.findings import findings
from somlab.report.page import render_report
from somlab.storage.results import replacing_folder
from somlab.storage.safe_csv import write_csv, write_csv_parts
from somlab.tables.environment import join_by_name, read_environment
from somlab.tables.files import Files
from somlab.tables.options import ReadOptions
from somlab.tables.several import read_several, table_paths
from somlab.tables.streaming import read_sample, worth_streaming
from somlab.tables.table import Table


def map_files(
    tables: list[Path],
    reading: ReadOptions,
    env: Path | None,
    env_sheet: str | None,
    output: Path,
    settings: MapSettings,
    command: str,
) -> None:
    if env_sheet and not env:
        raise SomlabError("--env-sheet names a sheet of the environment workbook: give that file with --env.")
    with replacing_folder(output, inputs=[*tables, env]) as folder:
        analysis = write_results(folder, tables, reading, env, env_sheet, settings, command)
    announce(analysis, output)


def write_results(
    folder: Path,
    sources: list[Path],
    reading: ReadOptions,
    env: Path | None,
    env_sheet: str | None,
    settings: MapSettings,
    command: str,
    title: str | None = None,
) -> Analysis:
    check_request(settings.sides, settings.clusters, settings.shuffles)
    matplotlib.use("agg")
    gc.freeze()  # the libraries' objects live to the end, and need not be swept again for each figure
    with compilation_notice(), progress_bar() as progress:
        with recorded_warnings() as decisions:
            paths = table_paths(sources, [env])
            files = Files(paths) if worth_streaming(paths, reading) else None
            if files and env:
                raise SomlabError("--env cannot be joined to files this large: put its columns in them, with --label.")
            table = read_sample(files, reading) if files else read_several(paths, reading)
            labels = [table.labels] if table.files is None else [table.files.to_frame(), table.labels]
            if env:
                labels.insert(-1, join_by_name(read_environment(env, sheet=env_sheet), table.variables.index))
            som, shapes = _train(table, files, settings, progress)
        analysis = analyze(
            som, table.variables, side_by_side(labels), settings.clusters, shuffles=settings.shuffles, progress=progress
        )
        pictures = write_figures(analysis, folder / "figures", settings.formats, settings.greyscale)
        progress("Writing", 0, 1)
        som.metadata_ |= {"unit_clusters": analysis.clusters.of_units.tolist(), "decisions": decisions}
        calibrate(som, table.variables)
        tables = _tables(analysis, shapes) | {"samples": with_files(analysis.samples, table.files)}
        if files:
            tables = _of_all_rows(tables, hits_by_file(som, files))
            som.labels_ = som.labels_[:0].copy()  # samples.csv has them, and the model stays small
            with (folder / "samples.csv").open("wb") as stream:
                write_csv_parts(sample_parts(som, files, table), stream)
        som.save(folder / "model.somlab")
        for name, frame in tables.items():
            write_csv(frame, folder / f"{name}.csv")
        page = render_report(analysis, title or table.source, pictures, decisions, command, shapes)
        (folder / "report.html").write_text(page, encoding="utf-8", errors="replace")
    return analysis


def announce(analysis: Analysis, output: Path) -> None:
    print(printable("\n".join([*findings(analysis), f"Report: {output / 'report.html'}"])))


def _train(
    table: Table, files: Files | None, settings: MapSettings, progress: Progress
) -> tuple[SOM, pd.DataFrame | None]:
    samples, variables = sum(files.sizes) if files else len(table.variables), table.variables.shape[1]
    kind = "a community table" if table.community else "measurements"
    read_as = f"Read {counted(samples, 'sample')} and {counted(variables, 'variable')} as {kind}"
    scaling = settings.scaling or table.scaling
    if not settings.scaling and settings.metric == "braycurtis" and scaling == "standardize":
        scaling = "max"  # standardising would give negative values, which Bray-Curtis cannot take
    warn(
        f"{read_as}; "
        + (f"scaling: {scaling}." if settings.scaling else f"chose {scaling} scaling (--scaling to change).")
    )
    som = SOM(
        settings.sides,
        grid=settings.grid,
        toroidal=settings.toroidal,
        metric=settings.metric,
        scaling=None if scaling == "none" else scaling,
        algorithm=settings.algorithm,
        epochs=settings.epochs,
        random_state=settings.seed,
        device=settings.device,
        progress=False,
    )
    shapes = None
    if settings.shape == "search":
        shapes = compare_shapes(som, table.variables, progress=progress)
        advised = shapes[shapes["advised"]]
        som.set_params(shape=(int(advised["rows"].item()), int(advised["cols"].item())))
        warn(f"Compared the shapes {', '.join(shapes.index)} on held-out samples, and took {advised.index[0]}.")
    som.set_params(callback=lambda epoch: progress("Training", epoch.epoch, epoch.epochs))
    with training_source(table, files, settings.scheduler) as source:
        fit_with_curve(som, table.variables, source, settings.checkpoint)
    som.metadata_ |= {"reading": table.record()} | ({"streamed_rows": samples} if files else {})
    return som.set_params(callback=None, progress=None), shapes


def _of_all_rows(tables: dict[str, pd.DataFrame], hits: pd.DataFrame) -> dict[str, pd.DataFrame]:
    """Counts of all the rows in place of those of the analysed sample, whose own table gets another name."""
    kept = {name: frame for name, frame in tables.items() if not name.startswith(("samples", "counts_by"))}
    kept |= {"analysed_samples": tables["samples"], "units": tables["units"].assign(hits=hits.sum())}
    by = {"unit": hits, "cluster": hits.T.groupby(tables["units"]["cluster"]).sum().T}
    for name, counts in by.items() if len(hits) > 1 else ():
        kept[f"counts_by_{name}"] = pd.concat({"file": counts}, names=["column", "class"]).add_prefix(f"{name}_")
    return kept


def _tables(analysis: Analysis, shapes: pd.DataFrame | None) -> dict[str, pd.DataFrame]:
    tables = {"samples": analysis.samples, "units": analysis.units, "indicators": analysis.indicators}
    if len(analysis.environment):
        tables["environment"] = analysis.environment
    if classes := [name for name, column in analysis.labels.items() if has_classes(column)]:
        for by in ("cluster", "unit"):
            counts = {name: analysis.counts(name, by).T for name in classes}
            tables[f"counts_by_{by}"] = pd.concat(counts, names=["column", "class"]).add_prefix(f"{by}_")
    return tables if shapes is None else tables | {"shapes": shapes}
