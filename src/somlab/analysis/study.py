"""A table beside the map that it is placed on: what every part of the analysis starts from."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np
import pandas as pd

from somlab.analysis.forking import CAN_FORK, shared_out
from somlab.engine.backend import UNPLACEABLE, Match
from somlab.engine.compiler import Array
from somlab.engine.cpu.rows import CpuRows
from somlab.engine.threads import in_order, thread_count
from somlab.networks.som import SOM
from somlab.tables.scaling import TransformerScaling

Result = TypeVar("Result")
Progress = Callable[[str, int, int], None]


def scaled_rows(som: SOM, values: Array, threads: int = 1) -> CpuRows:
    """Checked values in the map's scaled space."""
    named = isinstance(som.scaler_, TransformerScaling) and hasattr(som, "feature_names_in_")
    given = pd.DataFrame(values, columns=som.feature_names_in_) if named else values
    return CpuRows(som.scaler_.transform(given, threads), som.metric_, threads=threads)


@dataclass(frozen=True)
class Study:
    som: SOM
    values: Array  # in original units, the columns in the map's order
    match: Match
    seed: int
    progress: Progress | None = None
    processes: int = 1

    @cached_property
    def rows(self) -> CpuRows:
        return scaled_rows(self.som, self.values, thread_count(self.som.n_jobs))

    @cached_property
    def placed(self) -> Array:
        """The rows that have a unit."""
        return np.flatnonzero(self.match.unit >= 0)

    @cached_property
    def hits(self) -> Array:
        return np.bincount(self.match.unit[self.placed], minlength=len(self.som.codebook_))

    @cached_property
    def observed(self) -> Array:
        """The rows that a shuffle draws on. An empty site is one of them: a shuffle can make empty sites too."""
        return np.flatnonzero(~np.isnan(self.values).all(axis=1))

    def scale(self, values: Array) -> tuple[Array, Array]:
        """The rows of `values` that can have a unit, scaled, and which rows they are."""
        rows = scaled_rows(self.som, values)
        usable = np.flatnonzero(rows.findings < UNPLACEABLE)
        return rows.data[usable], usable

    def generator(self, purpose: str, number: int = 0) -> np.random.Generator:
        """Each purpose draws from its own stream, so one setting never changes another's result."""
        return np.random.default_rng([self.seed, number, *purpose.encode()])

    def watched(self, stage: str, results: Iterable[Result], total: int) -> Iterator[Result]:
        """The results, each counted towards the stage's progress."""
        for done, result in enumerate(results, start=1):
            yield result
            if self.progress:
                self.progress(stage, done, total)

    def repeat(self, stage: str, work: Callable[[np.random.Generator], Result], times: int) -> list[Result]:
        """Independent random trials, whose results do not depend on the number of threads or processes."""

        def trial(number: int) -> Result:
            return work(self.generator(stage, number))

        if self.processes == 1 or not CAN_FORK:
            return list(self.watched(stage, in_order(trial, range(times), self.rows.threads), times))
        results = dict(self.watched(stage, shared_out(trial, range(times), self.processes), times))
        return [results[number] for number in range(times)]
