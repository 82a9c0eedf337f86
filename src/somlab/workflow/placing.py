"""The work behind `somlab place`: one file, several, or files too large to load."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

import pandas as pd

from somlab.errors import listed
from somlab.estimators import placing
from somlab.estimators.som import SOM
from somlab.storage.safe_csv import write_csv, write_csv_parts
from somlab.tables.options import ReadOptions
from somlab.tables.provenance import naming_file
from somlab.tables.sampling import open_files, read_sample, worth_streaming
from somlab.tables.several import stacked
from somlab.workflow.streamed import placed_parts, with_files


def write_placements(som: SOM, paths: list[Path], reading: ReadOptions, stream: IO[bytes]) -> str:
    """Write the CSV, and return a sentence about it."""
    like, tally = placing.recipe_of(som), _Tally()
    if som._is_layered or not worth_streaming(paths, reading, like):  # a stream has numbers, and no categories
        return write_placed(_placed(som, paths, reading), stream)
    files = open_files(paths, reading, like)
    write_csv_parts(map(tally.add, placed_parts(som, files, read_sample(files, reading, like))), stream)
    return tally.summary()


def write_placed(placed: pd.DataFrame, stream: IO[bytes]) -> str:
    tally = _Tally()
    write_csv(tally.add(placed), stream, float_format="%.6g", encoding="utf-8")
    return tally.summary()


def _placed(som: SOM, paths: list[Path], reading: ReadOptions) -> pd.DataFrame:
    if len(paths) == 1:
        return placing.place(som, placing.read_for(som, paths[0], reading))

    def each() -> Iterator[pd.DataFrame]:
        for path in paths:
            with naming_file(path):
                yield placing.place(som, placing.read_for(som, path, reading))

    return with_files(*stacked(paths, list(each())))


@dataclass
class _Tally:
    rows: int = 0
    on_map: int = 0
    judged: int = 0
    novel: int = 0
    first_novel: list[object] = field(default_factory=list)

    def add(self, placed: pd.DataFrame) -> pd.DataFrame:
        flags = placed.get("novel", pd.Series(pd.NA, placed.index, "boolean"))  # an environment has none
        novel = placed.index[flags.fillna(False).to_numpy(bool)]
        self.rows += len(placed)
        self.on_map += int((placed["unit"] >= 0).sum())
        self.judged += int(flags.count())
        self.novel += len(novel)
        self.first_novel = [*self.first_novel, *novel[:8].tolist()][:8]
        return placed

    def summary(self) -> str:
        summary = f"Placed {self.on_map:,} of {self.rows:,} samples."
        if not self.judged:
            return summary
        if not self.novel:
            return f"{summary} None is novel."
        return f"{summary} Unlike the map's own samples: {listed(self.first_novel, self.novel)}."
