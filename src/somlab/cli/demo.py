"""`somlab demo`: the whole job on a built-in table."""

import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from somlab.cli.map import announce, mapping_process, run_map
from somlab.errors import SomlabError
from somlab.workflow.events import Watcher


def demo(
    name: Annotated[
        str, Argument(metavar="[meadows|wine]", help="Simulated meadows, or scikit-learn's wine data.")
    ] = "meadows",
    output: Annotated[Path | None, Option("--output", "-o", metavar="DIR", help="[default: somlab-demo]")] = None,
    no_browser: Annotated[bool, Option("--no-browser", help="Do not open the report.")] = False,
) -> None:
    """Map a built-in table and open the report. The table is saved with it, as a pattern for your own."""
    if name not in ("meadows", "wine"):
        raise SomlabError(f"There is no demo {name!r}: choose meadows or wine.")
    from somlab.storage.manifest import Origin
    from somlab.storage.results import replacing_folder
    from somlab.storage.safe_csv import write_csv  # late, so that --help answers at once
    from somlab.tables.demo import simulated_meadows, wines

    title, make = {"meadows": ("Simulated meadows", simulated_meadows), "wine": ("Wines", wines)}[name]
    with replacing_folder(output or "somlab-demo", Origin("demo", part=name), named=bool(output)) as saved:
        table, env = saved.folder / f"{name}.csv", saved.folder / f"{name}_env.csv"
        for frame, path in zip(make(), (table, env), strict=True):
            write_csv(frame, path)
        with mapping_process() as show:
            command = f"somlab map {table.name} --env={env.name}"
            result = replace(run_map(table, env, show), title=title, command=command)
            result.write(saved.folder, Watcher(show))
    announce(result, saved.folder)
    if not no_browser:
        open_in_browser((saved.folder / "report.html").resolve().as_uri())


def open_in_browser(url: str) -> None:
    """In a process of its own, because `webbrowser` waits for some browsers to close."""
    nowhere = subprocess.DEVNULL
    opener = [sys.executable, "-I", "-m", "webbrowser", "-t", url]
    subprocess.Popen(opener, stdin=nowhere, stdout=nowhere, stderr=nowhere, start_new_session=True)
