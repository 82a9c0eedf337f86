"""`somlab place`: new samples on a saved map. `somlab convert`: a saved map to or from SOM_PAK's format."""

import sys
from contextlib import ExitStack
from pathlib import Path
from typing import Annotated

import typer

from somlab.cli.messages import compilation_notice, say
from somlab.cli.reading import Season, Selections, Variables, with_reader_options
from somlab.errors import SomlabError
from somlab.storage.manifest import Origin
from somlab.storage.results import replacing_file
from somlab.tables.options import ReadOptions
from somlab.workflow.field_options import FieldOptions, refuse_for_field
from somlab.workflow.sources import expanded

Model = Annotated[Path, typer.Argument(help="A model.somlab, a result's folder or zip, or a SOM_PAK .cod file.")]


@with_reader_options
def place(
    model: Model,
    tables: Annotated[
        list[Path], typer.Argument(metavar="TABLE...", help="The new samples: files or a folder. Columns go by name.")
    ],
    reading: ReadOptions,
    output: Annotated[
        Path | None, typer.Option("--output", "-o", help="Write the CSV here, not to the screen.")
    ] = None,
    calibrate: Annotated[
        Path | None, typer.Option(metavar="TABLE", help="The training table, for a map that cannot yet score novelty.")
    ] = None,
    variable: Variables = None,
    select: Selections = None,
    season: Season = None,
) -> None:
    """Put new samples on a saved map: each one's unit, cluster, distance and novelty, as CSV."""
    from somlab.data.fields.netcdf import field_paths
    from somlab.estimators import novelty, placing
    from somlab.storage.safe_csv import csv_file
    from somlab.tables.several import table_paths
    from somlab.workflow.field_mapping import holds_fields, place_field
    from somlab.workflow.placing import write_placed, write_placements
    from somlab.workflow.saved_maps import model_file, open_map

    with ExitStack() as stack, compilation_notice():
        tables = expanded(tables)
        gridded, choices = holds_fields(tables), FieldOptions.of_keywords(variable, select, season)
        if gridded:
            refuse_for_field(list(reading.keywords()))
        else:
            choices.refuse_for_table()
        paths = field_paths(tables) if gridded else table_paths(tables, [output])
        origin = Origin("place", [model_file(model), *tables], choices.flags() if gridded else reading.sheet)
        target = output and stack.enter_context(replacing_file(output, [model, *paths, calibrate], origin=origin))
        som = open_map(model)
        if not gridded and "layout" in som.metadata_:
            raise SomlabError("The map was trained on a gridded field: give it NetCDF files, whose names end in .nc.")
        if calibrate and not gridded:
            novelty.calibrate(som, placing.read_for(som, calibrate, reading))
        stream = stack.enter_context(csv_file(target)) if target else sys.stdout.buffer
        if gridded:
            summary = write_placed(place_field(som, paths, choices, calibrate), stream)
        else:
            summary = write_placements(som, paths, reading, stream)
    say(summary + (f" Wrote {output}." if output else ""))


def convert(
    model: Model, output: Annotated[Path, typer.Argument(help="A new file, ending in .cod or .somlab.")]
) -> None:
    """Write a map as a SOM_PAK .cod file, or a .cod file as a somlab model."""
    from somlab.estimators.som_pak import write_cod
    from somlab.workflow.saved_maps import open_map

    if output.suffix.lower() not in (".cod", ".somlab"):
        raise SomlabError(f"{output} does not say which format to write: end its name in .cod or .somlab.")
    if output.exists():
        raise SomlabError(f"{output} exists, and may be the only copy of a map: choose another name.")
    som = open_map(model)
    if output.suffix.lower() == ".cod":
        write_cod(som, output)
    else:
        som.save(output)
    say(f"Wrote {output}.")
