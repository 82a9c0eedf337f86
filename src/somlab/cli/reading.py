"""The flags that say how to read a table, which every command that takes one shares."""

import sys
from collections.abc import Callable
from dataclasses import Field, fields
from functools import wraps
from inspect import Parameter, signature
from typing import Annotated, Any

import typer

from somlab.cli.messages import say
from somlab.errors import AmbiguousTable, SomlabError
from somlab.tables.options import ReadOptions, flag_for
from somlab.workflow.sources import shell_line

Variables = Annotated[
    list[str] | None,
    typer.Option(metavar="NAMES", help="Of a NetCDF file: the field, or several with commas. [default: its only one]"),
]
Selections = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NAME=RANGE",
        help="Of a field: a part, such as level=500, lat=30:70, lon=-70:10 or time=1979:2010. Repeatable.",
    ),
]
Season = Annotated[str | None, typer.Option(metavar="MONTHS", help="Of a field: only these, such as DJF or 6,7,8,9.")]


def with_reader_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command one flag for each field of `ReadOptions`, gathered into its parameter `reading`."""

    @wraps(command)
    def gathering(**arguments: Any) -> None:
        given = {option.name: arguments.pop(option.name) for option in fields(ReadOptions)}
        first = reading = ReadOptions.of_keywords(given)
        while True:
            try:
                return command(**arguments, reading=reading)
            except AmbiguousTable as doubt:
                reading = _chosen(doubt, first)

    own = signature(command, eval_str=True)
    parameters = [parameter for parameter in own.parameters.values() if parameter.name != "reading"]
    parameters += map(_as_parameter, fields(ReadOptions))
    gathering.__signature__ = own.replace(parameters=parameters)  # type: ignore[attr-defined]
    gathering.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return gathering


def _chosen(doubt: AmbiguousTable, typed: ReadOptions) -> ReadOptions:
    """Show each reading as a whole command. On a terminal, ask for one; elsewhere, stop."""
    readings, lines = [ReadOptions(**choice) for choice in doubt.choices], [doubt.question]
    for number, (reading, outcome) in enumerate(zip(readings, doubt.outcomes, strict=True), 1):
        added = [flag for flag in reading.flags() if flag not in typed.flags()]
        words = sys.argv[1:]
        end = words.index("--") if "--" in words else len(words)  # what follows is no flag
        lines += [f"  {number}. {outcome}", f"     {shell_line(['somlab', *words[:end], *added, *words[end:]])}"]
    if not (sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()):
        raise SomlabError("\n".join([f"{lines[0]} Run the line that gives the table you mean:", *lines[1:]]))
    say("\n".join(lines))
    numbers = {str(number): reading for number, reading in enumerate(readings, 1)}
    while True:
        print(f"Which reading ({', '.join(numbers)}, or Enter to stop)? ", end="", file=sys.stderr, flush=True)
        if not (answer := sys.stdin.readline().strip()):
            raise SomlabError("No reading was chosen, so nothing was done.")
        if answer in numbers:
            return numbers[answer]


def _as_parameter(option: Field[Any]) -> Parameter:
    kind: Any = str | None
    if option.default is False:
        kind = bool
    elif option.default == ():
        kind = list[str] | None
    elif option.type == int | None:
        kind = option.type
    elif option.type == float | int | None:
        kind = float | None
    flag = typer.Option(
        flag_for(option.name),
        metavar=option.metadata["metavar"],
        help=option.metadata["help"],
        rich_help_panel="Reading the table",
    )
    default = False if kind is bool else None
    return Parameter(option.name, Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[kind, flag])
