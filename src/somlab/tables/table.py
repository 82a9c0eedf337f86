"""A table as it was understood."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

import pandas as pd

from somlab.tables.options import ReadOptions
from somlab.tables.recipe import Recipe

if TYPE_CHECKING:
    from somlab.tables.formats.events import EventFile


@dataclass
class Table:
    variables: pd.DataFrame  # what a map is trained on; the index holds the sample names
    labels: pd.DataFrame  # columns for colouring, with the same index
    sample_names: list[str]  # the columns that the index comes from
    set_aside: dict[str, str]  # why each of the file's other columns is not a variable
    decisions: list[str]  # one line each
    community: bool  # abundances: never negative, and often zero
    scaling: str  # the one that suits this kind of table
    blank: str | None  # what blank cells were read as, if there were any
    options: ReadOptions = field(default_factory=ReadOptions)
    source: str = "table"
    files: pd.Series | None = None  # each row's file, where there are several
    recipe: Recipe | None = None
    below_limit: int = 0  # how many values were below a detection limit
    compensation: dict[str, int] = field(default_factory=dict)  # how many FCS files were compensated in each way
    event_files: Sequence["EventFile"] = ()  # the FCS files that the rows are from

    def record(self) -> dict[str, Any]:
        """How the table was read, in a form that JSON holds. A model keeps it, to read new samples the same way."""
        recipe = self.recipe or Recipe()
        of_cells = {"cytometry": True, "scaling": self.scaling, "compensation": dict(self.compensation)}
        return {
            **(of_cells if recipe.events else {}),
            "source": self.source,
            "flags": self.options.flags(),
            "decisions": list(self.decisions),
            "set_aside": dict(self.set_aside),
            "community": self.community,
            "blank": self.options.blank or self.blank,
            "sample_names": list(self.sample_names),
            "missing": list(recipe.missing),
            "cover_scale": recipe.cover_scale or None,
            "below_limit": self.below_limit,
            "leave_out": dict(recipe.leave_out),
            "recipe": self.recipe
            and self.recipe.to_toml(),  # as text, since pandas copies a frame's attrs at every step
        }


def recipe_in(record: dict[str, Any]) -> Recipe:
    """The recipe that a model keeps. From a record without one, a recipe that reads as version 0.2 did."""
    if isinstance(text := record.get("recipe"), str):
        return Recipe.from_toml(text, "The map's recipe")
    return Recipe(
        sample_names=list(record.get("sample_names") or ()),
        percent="number",
        blank="zero unless zeros are written" if record.get("community") else record.get("blank") or "missing",
        missing=list(record.get("missing") or ()),
        cover_scale=record.get("cover_scale") or "",
        columns=dict.fromkeys(record.get("set_aside") or (), "label"),
    )
