"""How the result of a table or of a field is saved."""

from abc import ABC, abstractmethod
from contextlib import AbstractContextManager
from os import PathLike
from pathlib import Path
from threading import Event

from somlab.storage.results import Result
from somlab.workflow.events import Listener, Watcher


class SavedAsFolder(ABC):
    def save(
        self,
        folder: str | PathLike[str] | None = None,
        *,
        on_event: Listener | None = None,
        cancel: Event | None = None,
    ) -> Path:
        """Write the report, figures, CSV files, model and recipe or patterns, all or none, and return the folder."""
        watcher = Watcher(on_event, cancel)
        with watcher.listening(), self._folder(folder) as saved:
            self.write(saved.folder, watcher)
        return saved.folder

    @abstractmethod
    def write(self, folder: Path, watcher: Watcher) -> None:
        """Fill a folder that the caller has made and checked."""

    @abstractmethod
    def _folder(self, folder: str | PathLike[str] | None) -> AbstractContextManager[Result]: ...
