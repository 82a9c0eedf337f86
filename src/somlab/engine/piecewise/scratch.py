"""A temporary file of decoded pieces, so that a fit's many passes decode a compressed table only once."""

import mmap
import os
import shutil
import tempfile
import threading
import weakref
from contextlib import suppress
from pathlib import Path

import numpy as np

from somlab.engine.compiler import Array

_MOUNTS = Path("/proc/self/mountinfo")
_IN_MEMORY = ("tmpfs", "ramfs")


class Scratch:
    """Only this user can open the file, and the system removes it however the process ends."""

    def __init__(self, folder: str) -> None:
        self._file = tempfile.TemporaryFile(dir=folder)  # noqa: SIM115 (it lasts as long as this object)
        self._close = weakref.finalize(self, self._file.raw.close)
        self._places: dict[int, tuple[int, tuple[int, ...], np.dtype[np.generic]]] = {}
        self._lock = threading.Lock()

    def __contains__(self, number: int) -> bool:
        return number in self._places

    def keep(self, number: int, rows: Array) -> None:
        """If the disk fills up, all of the space is given back, and the pieces are decoded at each pass."""
        with self._lock:
            if not self._close.alive or number in self:
                return
            try:
                end = self._file.seek(0, os.SEEK_END)
                start = self._file.seek(end + -end % mmap.ALLOCATIONGRANULARITY)
                self._file.write(rows.data)
                self._file.flush()
                self._places[number] = start, rows.shape, rows.dtype
            except OSError:
                self._places.clear()
                self._close()

    def read(self, number: int) -> Array:
        """Mapped anew for each piece, so that its pages leave the process with it."""
        start, shape, dtype = self._places[number]
        size = shape[0] * shape[1] * dtype.itemsize
        return np.ndarray(shape, dtype, mmap.mmap(self._file.fileno(), size, access=mmap.ACCESS_READ, offset=start))


def scratch_for(size: int) -> Scratch | None:
    """None unless the temporary folder is on a disk, of whose free space this many bytes are half at most."""
    with suppress(OSError):
        folder = tempfile.gettempdir()
        if folder == "/tmp" and _is_in_memory(folder):
            folder = "/var/tmp"  # where such systems keep large temporary files
        if not _is_in_memory(folder) and 2 * size <= shutil.disk_usage(folder).free:
            return Scratch(folder)
    return None


def _is_in_memory(folder: str) -> bool:
    if not _MOUNTS.exists():  # only Linux keeps temporary folders in memory by default
        return False
    device = Path(folder).stat().st_dev
    mounts = (line.split() for line in _MOUNTS.read_text(errors="replace").splitlines())
    kinds = {fields[2]: fields[fields.index("-") + 1] for fields in mounts}
    return kinds.get(f"{os.major(device)}:{os.minor(device)}") in _IN_MEMORY
