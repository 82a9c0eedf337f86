"""`somlab lab`: the browser lab, served or written to a folder."""

from pathlib import Path
from typing import Annotated

from typer import Option, echo

from somlab.cli.demo import open_in_browser
from somlab.cli.messages import compilation_notice, say, shown_events
from somlab.errors import SomlabError
from somlab.workflow.events import Watcher


def lab(
    port: Annotated[int, Option(metavar="N", help="The port to listen on; by default a free one.")] = 0,
    no_browser: Annotated[bool, Option("--no-browser", help="Print the address without opening it.")] = False,
    export: Annotated[
        Path | None, Option(metavar="DIR", help="Write a site that plays every lesson without a server.")
    ] = None,
    lessons: Annotated[
        list[str] | None, Option("--lesson", metavar="NAME", help="Export only this lesson; may be repeated.")
    ] = None,
) -> None:
    """Watch the networks learn in the browser, phase by phase, with lessons, theory and a quiz."""
    if not 0 <= port <= 65535:
        raise SomlabError(f"--port must be from 0 to 65535, not {port}.")
    if export is None:
        if lessons:
            raise SomlabError("--lesson chooses what to export: add --export DIR, or leave it out to serve all.")
        _serve(port, no_browser)
    elif port:
        raise SomlabError("An exported lab has no server: give either --export or --port.")
    else:
        from somlab.lab.export import export as write_site  # late, so that --help answers at once

        with compilation_notice(), shown_events() as show:
            page = write_site(export, Watcher(show).progress, lessons or ())
        echo(page)


def _serve(port: int, no_browser: bool) -> None:
    from somlab.lab.server.app import lab_app, warm_up
    from somlab.serving.listening import address_of, listen, serve, until_interrupted

    with until_interrupted(), listen(port) as listener, compilation_notice():
        echo(address_of(listener))
        say("The lab is at that address, on this machine only. Ctrl-C stops it.")
        if not no_browser:
            open_in_browser(address_of(listener))
        warm_up()
        serve(lab_app(), listener)
