"""The choices that `somlab map` takes, checked before anything heavy is loaded."""

import os
import re
import shlex
import subprocess
from dataclasses import dataclass, field, fields
from pathlib import Path

from somlab.errors import SomlabError
from somlab.tables.options import ReadOptions

FORMATS = ("png", "svg", "pdf")
_WORKBOOKS = (".xlsx", ".xlsm", ".xlsb", ".xls", ".ods")


@dataclass(frozen=True)
class Sources:
    tables: list[Path]
    reading: ReadOptions = field(default_factory=ReadOptions)
    env: Path | None = None
    env_sheet: str | None = None

    def __post_init__(self) -> None:
        one_workbook = len(self.tables) == 1 and self.tables[0].suffix.lower() in _WORKBOOKS
        if self.env_sheet and not self.env and not one_workbook:
            raise SomlabError("--env-sheet names a sheet of the environment workbook: give that file with --env.")

    @property
    def environment(self) -> Path | None:
        """The environment's file. A sheet alone is one of the table's own workbook."""
        return self.env or (self.tables[0] if self.env_sheet else None)

    def words(self) -> list[str]:
        words = [f".{os.sep}" * str(table).startswith("-") + str(table) for table in self.tables]
        words += [f"--{flag}={value}" for flag, value in (("env", self.env), ("env-sheet", self.env_sheet)) if value]
        return words + self.reading.flags()


@dataclass(frozen=True)
class MapSettings:
    shape: str | None = None
    grid: str = "hex"
    toroidal: bool = False
    metric: str = "euclidean"
    scaling: str | None = None
    algorithm: str = "auto"
    epochs: int | None = None
    seed: int = 0
    device: str = "cpu"
    clusters: int | None = None
    shuffles: int = 199
    figures: str = "png,svg"
    greyscale: bool = False
    scheduler: str | None = None
    checkpoint: str | None = None

    def __post_init__(self) -> None:
        if self.shape not in (None, "search") and not self.sides:
            raise SomlabError(f"--shape cannot be {self.shape!r}: give rows and columns, such as 6x4, or 'search'.")
        if not set(self.formats) <= set(FORMATS):
            raise SomlabError(f"--figures cannot be {self.figures!r}: give some of {','.join(FORMATS)}, or none.")
        if self.seed < 0:
            raise SomlabError(f"--seed cannot be {self.seed}: give a whole number of 0 or more.")

    @property
    def sides(self) -> tuple[int, int] | None:
        sides = re.fullmatch(r"([1-9]\d{0,8})[x\N{MULTIPLICATION SIGN}]([1-9]\d{0,8})", (self.shape or "").lower())
        return (int(sides[1]), int(sides[2])) if sides else None

    @property
    def formats(self) -> list[str]:
        return [] if self.figures == "none" else [name.strip() for name in self.figures.lower().split(",")]

    def flags(self) -> list[str]:
        """The command-line arguments that repeat these settings."""
        changed = {
            each.name: getattr(self, each.name) for each in fields(self) if getattr(self, each.name) != each.default
        }
        return [f"--{name}" if value is True else f"--{name}={value}" for name, value in changed.items()]


def command_line(sources: Sources, settings: MapSettings) -> str:
    """The command that repeats a run, quoted for this system's shell."""
    words = ["somlab", "map", *sources.words(), *settings.flags()]
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)
