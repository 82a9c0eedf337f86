"""A table as it was understood."""

from dataclasses import dataclass
from typing import Any

import pandas as pd

from somlab.tables.options import ReadOptions, as_list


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
    options: ReadOptions
    source: str
    files: pd.Series | None = None  # each row's file, where there are several

    def record(self) -> dict[str, Any]:
        """How the table was read, in a form that JSON holds. A model keeps it, to read new samples the same way."""
        return {
            "source": self.source,
            "flags": self.options.flags(),
            "decisions": list(self.decisions),
            "set_aside": dict(self.set_aside),
            "community": self.community,
            "blank": self.options.blank or self.blank,
            "sample_names": list(self.sample_names),
            "missing": [str(mark) for mark in as_list(self.options.missing)],
            "cover_scale": self.options.cover_scale,
        }
