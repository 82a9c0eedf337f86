"""Writing results so that nothing of the user's is replaced and an earlier result survives a failed run."""

import json
import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from uuid import uuid4

from somlab.errors import SomlabError

AnyPath = str | os.PathLike[str]

# Lists the files that somlab wrote, so that the next run can tell them from any the user has added.
MANIFEST = ".somlab-result.json"


def at_home(path: AnyPath) -> Path:
    """With a leading ~ as the home folder."""
    return Path(os.path.expanduser(path))  # noqa: PTH111 - pathlib's raises on a name such as ~$table.xlsx


@contextmanager
def replacing_file(
    path: AnyPath, inputs: Iterable[AnyPath | None] = (), is_ours: Callable[[Path], bool] | None = None
) -> Iterator[Path]:
    """Yield a scratch path that becomes `path` when the block ends without an error.

    An existing file is refused if it is one of `inputs`, or if `is_ours` is given and says no.
    """
    with _explaining_failure(path):
        target = Path(path).resolve()
        if target.exists():
            if not target.is_file():
                raise SomlabError(f"{path} is not an ordinary file: give the name of a file to write.")
            _refuse_inputs(path, [target], inputs)
            if is_ours and target.stat().st_size and not is_ours(target):
                raise SomlabError(f"{path} exists and is not an earlier result of this kind: choose another name.")
        scratch = _beside(target)
        try:
            scratch.touch()
            yield scratch
            _flush(scratch)
            if target.exists():
                shutil.copymode(target, scratch)
            scratch.replace(target)
        finally:
            scratch.unlink(missing_ok=True)


@contextmanager
def replacing_folder(path: AnyPath, inputs: Iterable[AnyPath | None] = ()) -> Iterator[Path]:
    """Yield an empty folder that becomes `path` when the block ends without an error.

    `path` must be new, empty or an earlier result. Files that the user added to an earlier result are kept.
    """
    with _explaining_failure(path):
        target = Path(path).resolve()
        if Path.cwd().is_relative_to(target):
            raise SomlabError(f"The result cannot replace the folder you are in: name a new one, not {path}.")
        earlier = target.with_name(f".{target.name}.earlier")
        _finish_swap(target, earlier)
        _refuse_inputs(path, [target / name for name in _written_before(path, target)], inputs)
        scratch = _beside(target)
        try:
            scratch.mkdir(parents=True)
            yield scratch
            written = _files(scratch)
            (scratch / MANIFEST).write_text(json.dumps({"files": written}), encoding="utf-8")
            for name in [*written, MANIFEST]:
                _flush(scratch / name)
            # Asked again, because the folder may have changed during a long run.
            _carry_over(target, scratch, ours=_written_before(path, target))
            if target.exists():
                shutil.copymode(target, scratch)
                target.rename(earlier)
            scratch.rename(target)
        finally:
            _finish_swap(target, earlier)
            shutil.rmtree(scratch, ignore_errors=True)


def _finish_swap(target: Path, earlier: Path) -> None:
    """A folder is swapped by two renames. Put the earlier one back if only the first took place."""
    if not earlier.is_dir():
        return
    if not target.exists():
        earlier.rename(target)
    elif (target / MANIFEST).exists() and ((earlier / MANIFEST).exists() or not _files(earlier)):
        shutil.rmtree(earlier)


def _written_before(path: AnyPath, target: Path) -> set[str]:
    if not target.exists() or (target.is_dir() and not any(target.iterdir())):
        return set()
    try:
        return {MANIFEST, *json.loads((target / MANIFEST).read_text(encoding="utf-8"))["files"]}
    except (OSError, ValueError, KeyError, TypeError):
        raise SomlabError(f"{path} exists and is not an earlier somlab result: choose another folder.") from None


def _carry_over(target: Path, scratch: Path, ours: set[str]) -> None:
    for name in set(_files(target)) - ours:
        if (scratch / name).exists():
            raise SomlabError(f"The result would replace your own {target / name}: move it or choose another folder.")
        (scratch / name).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy2(target / name, scratch / name, follow_symlinks=False)


def _refuse_inputs(path: AnyPath, replaced: list[Path], inputs: Iterable[AnyPath | None]) -> None:
    for source in map(Path, filter(None, inputs)):
        if source.exists() and any(file.exists() and file.samefile(source) for file in replaced):
            raise SomlabError(f"Writing to {path} would replace the input {source}: choose another name.")


def _files(folder: Path) -> list[str]:
    found = (entry for entry in folder.rglob("*") if entry.is_symlink() or not entry.is_dir())
    return sorted(entry.relative_to(folder).as_posix() for entry in found)


def _beside(target: Path) -> Path:
    """A fresh name on the same file system, so that a rename can put it in place."""
    return target.with_name(f".somlab-{uuid4().hex[:12]}{target.suffix}")


def _flush(file: Path) -> None:
    with file.open("rb+") as stream:
        os.fsync(stream.fileno())


@contextmanager
def _explaining_failure(path: AnyPath) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise SomlabError(f"Cannot write {path} ({error.strerror or error}): choose another place.") from error
