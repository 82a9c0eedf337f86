"""`somlab inspect`: how a table is understood, before any training."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from somlab.cli.reading import with_reader_options
from somlab.errors import listed
from somlab.tables.options import ReadOptions

if TYPE_CHECKING:
    from somlab.tables.table import Table

_MOST_VARIABLES = 60
_SCALINGS = {
    "hellinger": "a community table: never negative, with many zeros",
    "standardize": "measurements",
    "arcsinh": "cytometry on a linear scale",
}
_CHANGES = """\
To change this
  --id COLUMN            the sample names     --columns FIRST:LAST  the variables
  --drop COLUMNS         leave out            --label COLUMNS       only colour by
  --keep NAMES           use all the same     --blank zero|missing  what a blank is
  --transpose            variables in rows    --long SAMPLE,VARIABLE[,VALUE]
  somlab map --scaling chooses another scaling; somlab inspect --help lists every flag."""


@with_reader_options
def inspect(
    table: Annotated[Path, typer.Argument(help="CSV, TSV, xlsx, xls, ods, Parquet, SOM_PAK .dat or FCS.")],
    reading: ReadOptions,
) -> None:
    """Show how a table is understood, before any training."""
    from somlab.tables.reading import read

    understood = read(table, reading, warn_of_decisions=False, stop_at_doubt=False)
    sections = [_summary(understood), _set_aside(understood), _decisions(understood), _ranges(understood.variables)]
    for lines in filter(None, sections):
        typer.echo("\n".join(map(_printable, lines)) + "\n")
    typer.echo(_CHANGES)


def _summary(table: "Table") -> list[str]:
    variables = table.variables
    count, width = variables.shape
    named = variables.index.dtype.kind != "i"
    samples = listed(variables.index[:5].tolist(), count) if named else "numbered from 1, since no column names them"
    return [
        f"{table.source}: {count:,} samples x {width:,} variables",
        f"  Samples    {samples}",
        f"  Variables  {listed(variables.columns.tolist(), most=5)}",
        f"  Zeros      {_share(int((variables == 0).to_numpy().sum()), variables.size)} of the cells",
        f"  Missing    {_share(int(variables.isna().to_numpy().sum()), variables.size)} of the cells",
        f"  Scaling    {table.scaling} ({_SCALINGS[table.scaling]})",
    ]


def _set_aside(table: "Table") -> list[str]:
    width = max(map(len, table.set_aside), default=0)
    lines = [
        f"  {name:{width}}  {reason}{'; kept as a label' if name in table.labels else ''}"
        for name, reason in table.set_aside.items()
    ]
    return lines and ["Set aside", *lines]


def _decisions(table: "Table") -> list[str]:
    lines = [f"  {decision}" for decision in table.decisions]
    return lines and ["Decisions", *lines]


def _ranges(variables: Any) -> list[str]:
    shown = variables.iloc[:, :_MOST_VARIABLES]
    width = max(len("Variable") - 2, *map(len, shown.columns))
    lines = [f"{'Variable':{width + 2}} {'least':>10} {'mean':>10} {'most':>10} {'zeros':>7} {'missing':>7}"]
    for name, cells in shown.items():
        zeros, missing = (_share(int(found.sum()), len(cells)) for found in (cells == 0, cells.isna()))
        numbers = " ".join(f"{number:10.4g}" for number in (cells.min(), cells.mean(), cells.max()))
        lines.append(f"  {name:{width}} {numbers} {zeros:>7} {missing:>7}")
    rest = variables.shape[1] - shown.shape[1]
    return [*lines, f"  and {rest:,} more"] if rest else lines


def _share(part: int, whole: int) -> str:
    return "<0.1%" if 0 < part < whole / 1000 else f"{part / whole:.1%}"


def _printable(line: str) -> str:
    return "".join(letter if letter.isprintable() else " " for letter in line)
