"""Which of several files a row, a decision or a mistake belongs to."""

import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path, PurePath

import numpy as np
import pandas as pd

from somlab.errors import AmbiguousTable, SomlabError, listed


def short_names(paths: Sequence[Path]) -> list[str]:
    """As much of each path as tells them apart."""
    return names_by_drive([Path(os.path.normpath(path.absolute())) for path in paths])


def names_by_drive(paths: Sequence[PurePath]) -> list[str]:
    """Absolute paths from the folder that they share. Drives share none, so each heads its own, as in D/a.csv."""
    shared: dict[PurePath, PurePath] = {}
    for path in paths:
        folder = shared.get(root := type(path)(path.anchor), path.parent)
        shared[root] = next(each for each in (folder, *folder.parents) if path.parent.is_relative_to(each))
    names = []
    for path in paths:
        drive = re.findall(r"[^\\/:?]+", path.drive) if len(shared) > 1 else []
        names.append("/".join([*drive, path.relative_to(shared[type(path)(path.anchor)]).as_posix()]))
    return names


def file_of_rows(paths: Sequence[Path], numbers: np.ndarray, index: pd.Index) -> pd.Series:
    return pd.Series(pd.Categorical.from_codes(numbers, short_names(paths)), index, name="file")


@contextmanager
def naming_file(path: Path) -> Iterator[None]:
    try:
        yield
    except AmbiguousTable as doubt:
        raise AmbiguousTable(f"In {path}: {doubt.question}", doubt.choices, doubt.outcomes) from None
    except SomlabError as error:
        raise SomlabError(str(error) if path.name in str(error) else f"In {path}: {error}") from None


def decisions_by_file(names: list[str], decisions: list[list[str]]) -> list[str]:
    files_by_decision: dict[str, list[str]] = {}
    for name, own in zip(names, decisions, strict=True):
        for decision in own:
            files_by_decision.setdefault(decision, []).append(name)
    return [
        decision if len(files) == len(names) else f"In {listed(files, most=3)}: {decision}"
        for decision, files in files_by_decision.items()
    ]
