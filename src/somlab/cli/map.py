"""`somlab map`: from a table to a folder of results."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from somlab.cli.first_run import compiling_ahead
from somlab.cli.messages import compilation_notice, printable, shown_events
from somlab.cli.reading import Season, Selections, Variables, with_reader_options
from somlab.tables.options import ReadOptions
from somlab.workflow.events import Listener
from somlab.workflow.field_options import FieldOptions
from somlab.workflow.options import MapOptions

if TYPE_CHECKING:
    from somlab.workflow.result import MapResult

_MOST_PROCESSES = 4
_OBJECTS_BETWEEN_SWEEPS = 50_000  # at Python's usual 700, collecting garbage takes a tenth of a small run


@with_reader_options
def map_command(
    tables: Annotated[
        list[Path],
        Argument(
            metavar="TABLE...",
            help="Samples in rows and variables (species) in columns, or a NetCDF field. Several, or a folder.",
        ),
    ],
    reading: ReadOptions,
    env: Annotated[
        Path | None, Option(metavar="TABLE", help="Columns that describe the samples, joined by name.")
    ] = None,
    env_sheet: Annotated[
        str | None, Option(metavar="NAME", help="The sheet of the --env workbook, or else of TABLE.")
    ] = None,
    env_drop: Annotated[list[str] | None, Option(metavar="COLUMNS", help="Leave out these columns of --env.")] = None,
    env_classes: Annotated[
        list[str] | None, Option(metavar="COLUMNS", help="The numbers in these columns of --env are codes of classes.")
    ] = None,
    output: Annotated[
        Path | None, Option("--output", "-o", metavar="DIR", help="[default: the table's name + -map]")
    ] = None,
    shape: Annotated[
        str | None, Option(metavar="ROWSxCOLS", help="Such as 6x4, or 'search' to compare several.")
    ] = None,
    grid: Annotated[
        str | None, Option(metavar="hex|rect", help="The units' form. [default: hex; for a field, rect]")
    ] = None,
    toroidal: Annotated[bool, Option("--toroidal", help="Join the map's opposite edges.")] = False,
    metric: Annotated[
        str,
        Option(
            metavar="NAME",
            help="Such as manhattan, cosine, correlation or braycurtis; precomputed for a matrix of distances.",
        ),
    ] = MapOptions.metric,
    scaling: Annotated[
        str | None,
        Option(
            metavar="NAME",
            help="Such as none, standardize, range, max, total, hellinger, chord, wisconsin, presence, log, log1p or "
            "arcsinh. Commas chain them, and a colon gives a parameter: arcsinh:150,range. "
            "[default: hellinger for a community table, standardize for measurements, after log if they are "
            "skewed; with braycurtis, none or max]",
        ),
    ] = None,
    algorithm: Annotated[str, Option(metavar="auto|online|batch", help="How to train.")] = MapOptions.algorithm,
    epochs: Annotated[int | None, Option(metavar="N", help="Passes over the table.")] = None,
    radius: Annotated[
        str | None, Option(metavar="FIRST,LAST", help="The neighbourhood's sigma, in unit spacings, such as 3,0.5.")
    ] = None,
    learning_rate: Annotated[
        str | None, Option(metavar="FIRST,LAST", help="Of online training, such as 0.5,0.02.")
    ] = None,
    seed: Annotated[int, Option(metavar="N", help="The same seed gives the same result.")] = MapOptions.seed,
    device: Annotated[str, Option(metavar="cpu|cuda", help="Where to train.")] = MapOptions.device,
    clusters: Annotated[int | None, Option(metavar="N", help="How many. [default: chosen from the samples]")] = None,
    clustering: Annotated[
        str,
        Option(
            metavar="METHOD",
            help="samples (Ward's tree of them), populations (for cells), consensus, a cut of the units (ward, average "
            "or kmeans), or a table with a 'cluster' column and a row a unit.",
        ),
    ] = "auto",
    cluster_names: Annotated[
        str | None, Option(metavar="NAMES", help="Names for clusters 1, 2 and so on, separated by commas.")
    ] = None,
    subject: Annotated[
        str | None,
        Option(
            metavar="COLUMN",
            help="What was sampled repeatedly, such as a plot or a mouse; 'none' if samples are independent. "
            "[default: from the names, or a site, plot or file column]",
        ),
    ] = None,
    time: Annotated[
        str | None, Option(metavar="COLUMN", help="Numbers or dates that order the visits: adds paths and transitions.")
    ] = None,
    predict: Annotated[
        str | None,
        Option(
            metavar="COLUMN",
            help="Predict this column from the variables, or with 'species' the variables from --env. "
            "Gives a cross-validated score, and a model with which place predicts.",
        ),
    ] = None,
    min_occurrences: Annotated[
        str | None, Option(metavar="N|P%", help="Leave out species found in fewer samples, such as 3 or 5%.")
    ] = None,
    ion_units: Annotated[
        str | None, Option(metavar="UNITS", help="Such as mg/L, for a Piper diagram of ions whose names give none.")
    ] = None,
    shuffles: Annotated[
        int | None,
        Option(metavar="N", help="Permutations in the indicators' test; 0 skips it. [default: 999, or more as needed]"),
    ] = None,
    figures: Annotated[str, Option(metavar="FORMATS", help="Some of png, svg and pdf, or none.")] = "png,svg",
    dpi: Annotated[int, Option(metavar="N", help="The PNG figures' dots an inch.")] = MapOptions.dpi,
    greyscale: Annotated[bool, Option("--greyscale", help="Draw the figures without colour.")] = False,
    write_fcs: Annotated[
        bool, Option("--write-fcs", help="Also write copies of the FCS files, with unit and cluster channels.")
    ] = False,
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Train on this Dask cluster.")] = None,
    checkpoint: Annotated[
        str | None, Option(metavar="FILE", help="Keep each epoch here; the same command then resumes.")
    ] = None,
    variable: Variables = None,
    select: Selections = None,
    season: Season = None,
    anomalies: Annotated[bool, Option("--anomalies", help="Of a field: subtract each cell's annual cycle.")] = False,
) -> None:
    """Map a table, and write a report, figures, CSV files and the model."""
    flags = locals() | {"env_drop": ",".join(env_drop or ()), "env_classes": ",".join(env_classes or ())}
    options = {
        each.name: flags[each.name] for each in (*fields(MapOptions), *fields(FieldOptions))
    } | reading.keywords()
    with mapping_process() as show:
        result = run_map(tables, env, show, env_sheet=env_sheet, output=output or True, **options)
    assert result.folder
    announce(result, result.folder)


@contextmanager
def mapping_process() -> Iterator[Listener]:
    """Ready a process that does nothing but map a table, and show its events."""
    gc.set_threshold(_OBJECTS_BETWEEN_SWEEPS)
    with compiling_ahead(), compilation_notice(), shown_events() as show:
        yield show


def run_map(table: Any, env: Any, show: Listener, **options: Any) -> "MapResult":
    import matplotlib  # these late, so that --help answers at once

    from somlab import map_table
    from somlab.compute.threads import thread_count

    matplotlib.use("agg")  # or a box plot would have it try each window toolkit
    gc.freeze()  # the libraries' objects live to the end, and need not be swept again for each figure
    return map_table(table, env, on_event=show, processes=min(thread_count(None), _MOST_PROCESSES), **options)


def announce(result: "MapResult", folder: Path) -> None:
    print(printable("\n".join([*result.findings, f"Report: {folder / 'report.html'}"])))
