"""The `somlab` command: its subcommands, and what becomes of warnings and mistakes."""

import sys
import warnings
from typing import Annotated

import typer

from somlab import __version__
from somlab.cli.inspect import inspect
from somlab.cli.messages import say
from somlab.cli.place import convert, place
from somlab.errors import SomlabError, SomlabWarning

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


def _print_version(asked: bool) -> None:
    if asked:
        typer.echo(f"somlab {__version__}")
        raise typer.Exit


@app.callback()
def _somlab(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Turn a table into a self-organizing map, with clusters, figures and a report. Try: somlab demo"""


app.command("inspect")(inspect)
app.command("place")(place)
app.command("convert")(convert)


def main() -> None:
    """Run the command. A mistake that the user can mend ends in one sentence and exit status 2."""
    with warnings.catch_warnings():
        warnings.simplefilter("default", SomlabWarning)
        warnings.showwarning = lambda message, *_, **__: say(str(message))
        try:
            app(prog_name="somlab")
        except SomlabError as mistake:
            _refuse(str(mistake))
        except OSError as failure:
            _refuse(f"{failure.strerror}: {failure.filename}." if failure.filename else str(failure))
        except MemoryError:
            _refuse("This machine ran out of memory; use a smaller table or a smaller --shape.")


def _refuse(sentence: str) -> None:
    say(f"Error: {sentence}")
    sys.exit(2)
