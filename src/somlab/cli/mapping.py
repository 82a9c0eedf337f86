"""The work behind `somlab map` and `somlab demo`: read, train, analyse and write."""

import gc
from pathlib import Path

import matplotlib
import pandas as pd

from somlab.analysis.analyze import Analysis, analyze, check_request, side_by_side
from somlab.analysis.environment import has_classes
from somlab.analysis.study import Progress
from somlab.analysis.training import compare_shapes, fit_with_curve
from somlab.cli.messages import compilation_notice, printable, progress_bar, recorded_warnings
from somlab.cli.settings import MapSettings
from somlab.errors import SomlabError, warn
from somlab.figures.export import write_figures
from somlab.networks.novelty import calibrate
from somlab.networks.som import SOM
from somlab.report.findings import counted, findings
from somlab.report.page import render_report
from somlab.storage.results import replacing_folder
from somlab.storage.safe_csv import write_csv
from somlab.tables.environment import join_by_name, read_environment
from somlab.tables.options import ReadOptions
from somlab.tables.reading import read
from somlab.tables.table import Table


def map_files(
    table: Path,
    reading: ReadOptions,
    env: Path | None,
    env_sheet: str | None,
    output: Path,
    settings: MapSettings,
    command: str,
) -> None:
    if env_sheet and not env:
        raise SomlabError("--env-sheet names a sheet of the environment workbook: give that file with --env.")
    with replacing_folder(output, inputs=[table, env]) as folder:
        analysis = write_results(folder, table, reading, env, env_sheet, settings, command)
    announce(analysis, output)


def write_results(
    folder: Path,
    source: Path,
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
            table = read(source, reading)
            labels = [table.labels]
            if env:
                labels.insert(0, join_by_name(read_environment(env, sheet=env_sheet), table.variables.index))
            som, shapes = _train(table, settings, progress)
        analysis = analyze(
            som, table.variables, side_by_side(labels), settings.clusters, shuffles=settings.shuffles, progress=progress
        )
        pictures = write_figures(analysis, folder / "figures", settings.formats, settings.greyscale)
        progress("Writing", 0, 1)
        som.metadata_ |= {"unit_clusters": analysis.clusters.of_units.tolist(), "decisions": decisions}
        calibrate(som, table.variables)
        som.save(folder / "model.somlab")
        for name, frame in _tables(analysis, shapes).items():
            write_csv(frame, folder / f"{name}.csv")
        page = render_report(analysis, title or table.source, pictures, decisions, command, shapes)
        (folder / "report.html").write_text(page, encoding="utf-8", errors="replace")
    return analysis


def announce(analysis: Analysis, output: Path) -> None:
    print(printable("\n".join([*findings(analysis), f"Report: {output / 'report.html'}"])))


def _train(table: Table, settings: MapSettings, progress: Progress) -> tuple[SOM, pd.DataFrame | None]:
    samples, variables = table.variables.shape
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
    return fit_with_curve(som, table.variables).set_params(callback=None, progress=None), shapes


def _tables(analysis: Analysis, shapes: pd.DataFrame | None) -> dict[str, pd.DataFrame]:
    tables = {"samples": analysis.samples, "units": analysis.units, "indicators": analysis.indicators}
    if len(analysis.environment):
        tables["environment"] = analysis.environment
    if classes := [name for name, column in analysis.labels.items() if has_classes(column)]:
        for by in ("cluster", "unit"):
            counts = {name: analysis.counts(name, by).T for name in classes}
            tables[f"counts_by_{by}"] = pd.concat(counts, names=["column", "class"]).add_prefix(f"{by}_")
    return tables if shapes is None else tables | {"shapes": shapes}
