"""`somlab open`: the workbench."""

import signal
from pathlib import Path
from secrets import token_hex
from typing import Annotated

from typer import Argument, Option, echo

from somlab.cli.demo import open_in_browser
from somlab.cli.messages import compilation_notice, say


def open_workbench(
    table: Annotated[Path | None, Argument(metavar="[TABLE]", help="A table to start with, or a saved result.")] = None,
    port: Annotated[
        int, Option(metavar="N", min=0, max=65535, help="The port to listen on; by default a free one.")
    ] = 0,
    no_browser: Annotated[bool, Option("--no-browser", help="Print the address without opening it.")] = False,
) -> None:
    """From a spreadsheet to a paper's figure, in the browser. The data stays on this machine."""
    from somlab.serving.listening import address_of, listen, serve, until_interrupted  # late, for a quick --help
    from somlab.workbench.app import workbench_app
    from somlab.workbench.starting import new_desk, warm_up

    # Being stopped, or losing the terminal, must delete the copies of the user's files as Ctrl-C does.
    for name in ("SIGTERM", "SIGHUP"):
        if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) == signal.SIG_DFL:
            signal.signal(getattr(signal, name), signal.default_int_handler)
    secret = token_hex(16)
    with until_interrupted(), listen(port) as listener, new_desk(table) as desk, compilation_notice():
        echo(address := f"{address_of(listener)}{secret}/")
        say("The workbench is at that address, on this machine only. Save what you need before Ctrl-C stops it.")
        if not no_browser:
            open_in_browser(address)
        if table is None:
            warm_up(desk)
        serve(workbench_app(desk, secret), listener)
