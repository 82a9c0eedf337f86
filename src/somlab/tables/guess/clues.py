"""What the stages of guessing go by."""

import re
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from somlab.tables.cells import ABOVE, BLANK, COVER, EMPTY, NA, TEXT, TICK, Cells, Floats, Mask, is_whole
from somlab.tables.formats.grid import Grid
from somlab.tables.options import ReadOptions
from somlab.tables.recipe import Recipe
from somlab.tables.vocabulary import loosely, share, taxon_likeness

Naming = Callable[[str], bool] | None


@dataclass
class Clues:
    grid: Grid
    options: ReadOptions
    like: Recipe | None  # of the table that a map was trained on, or of the largest of several files
    notes: list[str]  # the guesses that the user should hear of
    of_several: bool = False  # whether other files are read with it, as one table
    limits: list[Cells] = field(default_factory=list)  # the table's rows of detection limits
    of_rows: list[str] = field(default_factory=list)  # the items of --drop and --keep that turned out to mean rows
    samples_chosen: bool = False  # by --columns, in a transposed table

    @cached_property
    def known(self) -> set[str]:
        """The earlier table's variables, `loosely` spelt."""
        return set(map(loosely, self.like.variables if self.like else ()))

    def is_known(self, name: str) -> bool:
        return bool(self.known) and loosely(name) in self.known


def text_columns(cells: Cells) -> Mask:
    """Those meant as text, rather than numbers with flaws. A lone letter, such as r or x, counts for little."""
    words, letters = cells.has(TEXT).sum(axis=0), cells.has(COVER | TICK).sum(axis=0)
    numbers = len(cells) - cells.has(BLANK | NA).sum(axis=0) - words - letters
    classes = cells.has(ABOVE).sum(axis=0) > 0.3 * len(cells)  # such as '<5' and '>=5'
    return np.asarray((words > numbers + letters / 4) | ((words + letters == len(cells)) & (words > 2)) | classes)


def value_columns(cells: Cells) -> Mask:
    return np.asarray(~text_columns(cells) & ~cells.has(EMPTY | TEXT).all(axis=0))


def blanks_as_zero(cells: Cells) -> Floats:
    return np.where(cells.has(BLANK), 0, cells.values)


def typed_once(cells: Cells) -> list[int]:
    """The leading columns that are filled in only in the first row of each group."""
    empty = cells[:2000, :8].has(EMPTY)
    return np.flatnonzero(np.logical_and.accumulate(~empty[0] & (empty.mean(axis=0) >= 0.5))).tolist()


def distinct_share(line: Cells) -> float:
    return float(line.levels().max() + 1) / len(line)


def are_serial(values: Floats) -> bool:
    """Whole numbers that never repeat, where measurements so closely packed would, as birthdays do in a class."""
    if not (np.isfinite(values).all() and is_whole(values)) or len(np.unique(values)) < len(values):
        return False
    return bool(np.log1p(-np.arange(len(values)) / (np.ptp(values) + 1)).sum() < np.log(0.01))


def is_numbered(name: str) -> bool:
    """Sites are called 1, 2, 3 or A1, A2, B1; species seldom are."""
    return bool(re.search("[0-9]", name)) and taxon_likeness(name) < 1


def usual_naming(names: Sequence[str]) -> Naming:
    """A test of whether a name is like these, if they are mostly taxa, numbered, or codes of one length."""
    manners = [_manner(name) for name in names]
    [(usual, count)] = Counter(manners).most_common(1) or [("", 0)]
    if share(taxon_likeness, names) >= 0.3 and len(names) >= 5:
        inner = Counter(map(_is_phrase, names[len(names) // 4 : -len(names) // 4]))
        shortest = 5 if inner[True] else 3  # Poa is a genus, but among binomials Mud is not
        return lambda name: taxon_likeness(name) > 0 or (len(name) >= shortest and inner[_is_phrase(name)] >= 2)
    alike = count >= max(5, 0.75 * len(names))
    return (lambda name: taxon_likeness(name) == 1 or _manner(name) == usual) if alike else None


def _is_phrase(name: str) -> bool:
    return bool(re.search(r"[^\W_][ ._]+[^\W_]", name))


def _manner(name: str) -> str:
    return "numbered" if re.search("[0-9]", name) else f"{len(name)} {'capitals' if name.isupper() else 'letters'}"
