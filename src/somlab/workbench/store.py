"""The files that a page sent or is to fetch, in a private folder. A request names them by keys, and never by paths."""

import os
import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path
from secrets import token_hex
from threading import Lock
from typing import TypedDict

from somlab.errors import SomlabError

MOST_FILE_BYTES = 100_000_000
_MOST_HELD_BYTES, _MOST_HELD_FILES = 2_000_000_000, 5000
_DEVICES = re.compile(r"(?i)(con|prn|aux|nul|com[0-9]|lpt[0-9])(\.|$)")  # on Windows, whatever the folder


class Held(TypedDict):
    key: str
    name: str


def too_large() -> SomlabError:
    megabytes = MOST_FILE_BYTES // 10**6
    return SomlabError(f"The workbench takes files of up to {megabytes} MB: give a larger one to somlab map.")


def bare_name(name: str) -> str:
    """A name that leads nowhere. It is kept, since the format, the title and the repeating command come from it."""
    name = "".join(letter if letter.isprintable() else "_" for letter in re.split(r"[/\\]", name)[-1])
    name = re.sub(r'[<>:"|?*]', "_", name).strip(". ").lstrip("~")
    while len(name.encode()) > 200:
        name = name[: len(name) // 2] + name[len(name) // 2 + 1 :]
    return "_" * bool(_DEVICES.match(name)) + (name or "table")


@dataclass
class Store:
    root: Path
    _held: dict[str, tuple[Path, int]] = field(default_factory=dict)  # with its size; the last used comes last
    _lock: Lock = field(default_factory=Lock)

    @contextmanager
    def adding(self, name: str) -> Iterator[tuple[Path, Held]]:
        """A path to write, alone in a new folder. If the block fails, nothing is kept."""
        key = token_hex(12)
        path = self.root / key / bare_name(name)
        path.parent.mkdir()
        try:
            yield path, {"key": key, "name": path.name}
        except BaseException:
            shutil.rmtree(path.parent, ignore_errors=True)
            raise
        with self._lock:
            self._held[key] = path, path.stat().st_size
            while len(self._held) > _MOST_HELD_FILES or (self._bytes() > _MOST_HELD_BYTES and len(self._held) > 1):
                shutil.rmtree(self._held.pop(next(iter(self._held)))[0].parent, ignore_errors=True)

    def add(self, name: str, content: bytes) -> Held:
        with self.adding(name) as (path, held):
            path.write_bytes(content)
        return held

    def path(self, key: str) -> Path:
        with self._lock:
            if key not in self._held:
                raise SomlabError("That file is no longer held: open it again.")
            self._held[key] = self._held.pop(key)
            return self._held[key][0]

    def without_folders(self, message: str) -> str:
        return re.sub(re.escape(f"{self.root}{os.sep}") + r"[0-9a-f]+[/\\]", "", message)

    def _bytes(self) -> int:
        return sum(size for _, size in self._held.values())
