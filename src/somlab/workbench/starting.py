"""Setting up the workbench: its private folder, the file that the command names, and the code that is slow to load."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from threading import Event, Thread
from typing import Any
from zipfile import ZipFile

from somlab.errors import SomlabError
from somlab.storage.results import at_home
from somlab.tables.formats.paths import failure_explained
from somlab.workbench.app import answer
from somlab.workbench.asking import Asked
from somlab.workbench.desk import Desk
from somlab.workbench.saved import PARTS, SAVED_SUFFIXES
from somlab.workbench.store import MOST_FILE_BYTES, Store, too_large
from somlab.workbench.work import Upload, Work
from somlab.workflow.saved_maps import MODEL


@contextmanager
def new_desk(given: Path | None = None) -> Iterator[Desk]:
    """With a copy of the table or the saved result, so that the user's own is never touched. All goes at the end."""
    with TemporaryDirectory(prefix="somlab-", ignore_cleanup_errors=True) as folder:
        store = Store(Path(folder).resolve())
        yield Desk(store, _work_on(at_home(given), store) if given else Work())


def _work_on(path: Path, store: Store) -> Work:
    if (path / MODEL).is_file():
        parts = [part for name in PARTS if (part := path / name).is_file()]
        with (
            failure_explained(path),
            store.adding(f"{path.resolve().name}.zip") as (target, held),
            ZipFile(target, "w") as archive,
        ):
            for part in parts:
                if part.name == MODEL or part.stat().st_size <= MOST_FILE_BYTES:
                    archive.writestr(part.name, part.read_bytes())
        return Work(saved=Upload(**held))
    if not path.is_file():
        cause = "is neither a file nor a result" if path.exists() else "does not exist"
        raise SomlabError(f"{path} {cause}: give one table, or a folder that somlab map wrote.")
    if path.stat().st_size > MOST_FILE_BYTES:
        raise too_large()
    with failure_explained(path), store.adding(path.name) as (target, held):
        shutil.copyfile(path, target)
    return Work(saved=Upload(**held)) if path.suffix.lower() in SAVED_SUFFIXES else Work(table=Upload(**held))


def warm_up(desk: Desk) -> None:
    """Maps the example in the background while the user finds a file, which loads or compiles what that will need."""

    def run() -> None:
        events: list[dict[str, Any]] = []
        answer(desk, "example", Asked(), events.append, Event())
        answer(desk, "map", Asked(work=Work(**events[-1].get("answer", {}))), events.append, Event())

    Thread(target=run, daemon=True).start()
