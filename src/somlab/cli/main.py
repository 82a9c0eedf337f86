"""The `somlab` command: its subcommands, and what becomes of warnings and mistakes."""

import sys
from io import TextIOWrapper
from typing import Annotated

import typer

from somlab.cli.demo import demo
from somlab.cli.inspect import inspect
from somlab.cli.lab import lab
from somlab.cli.lesson import lesson
from somlab.cli.map import map_command
from somlab.cli.messages import decisions_as_lines, say
from somlab.cli.open import open_workbench
from somlab.cli.place import convert, place
from somlab.errors import SomlabError
from somlab.storage.results import at_home
from somlab.version import __version__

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


app.command("demo")(demo)
app.command("open", short_help="Do the whole job in the browser, by pointing.")(open_workbench)
app.command("map", short_help="Map a table: a report, figures, CSV files and a model.")(map_command)
app.command("inspect")(inspect)
app.command("place", short_help="Put new samples on a saved map.")(place)
app.command("convert", short_help="Turn a model into a SOM_PAK .cod file, or back.")(convert)
app.command("lab", short_help="Watch the networks learn, in the browser.")(lab)
app.command("lesson", short_help="Run a lesson in the terminal.")(lesson)


def main() -> None:
    """Run the command. A mistake that the user can fix ends in one sentence and exit status 2."""
    if isinstance(sys.stdout, TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a name may not exist in the terminal's encoding
    with decisions_as_lines():
        try:
            app(list(map(_from_home, sys.argv[1:])), prog_name="somlab")  # left to itself, Typer expands * on Windows
        except SomlabError as mistake:
            _refuse(str(mistake))
        except OSError as failure:
            _refuse(f"{failure.strerror or failure}{f': {failure.filename}' if failure.filename else ''}.")
        except MemoryError:
            _refuse("This machine ran out of memory; use a smaller table or a smaller --shape.")


def _from_home(word: str) -> str:
    """Windows' shells leave a leading ~ to the program."""
    return str(at_home(word)) if word.startswith(("~/", "~\\")) else word


def _refuse(sentence: str) -> None:
    say(f"Error: {sentence}")
    sys.exit(2)
