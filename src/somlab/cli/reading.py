"""The flags that say how to read a table, which every command that takes one shares."""

from collections.abc import Callable
from dataclasses import Field, fields
from functools import wraps
from inspect import Parameter, signature
from typing import Annotated, Any

import typer

from somlab.tables.options import ReadOptions, flag_for


def with_reader_options(command: Callable[..., None]) -> Callable[..., None]:
    """Give a command one flag for each field of `ReadOptions`, gathered into its parameter `reading`."""

    @wraps(command)
    def gathering(**arguments: Any) -> None:
        given = {option.name: arguments.pop(option.name) for option in fields(ReadOptions)}
        command(**arguments, reading=ReadOptions.of_keywords(given))

    own = signature(command, eval_str=True)
    parameters = [parameter for parameter in own.parameters.values() if parameter.name != "reading"]
    parameters += map(_as_parameter, fields(ReadOptions))
    gathering.__signature__ = own.replace(parameters=parameters)  # type: ignore[attr-defined]
    gathering.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return gathering


def _as_parameter(option: Field[Any]) -> Parameter:
    kind: Any = str | None
    if option.default is False:
        kind = bool
    elif option.default == ():
        kind = list[str] | None
    elif option.type == int | None:
        kind = option.type
    flag = typer.Option(
        flag_for(option.name),
        metavar=option.metadata["metavar"],
        help=option.metadata["help"],
        rich_help_panel="Reading the table",
    )
    default = False if kind is bool else None
    return Parameter(option.name, Parameter.KEYWORD_ONLY, default=default, annotation=Annotated[kind, flag])
