"""A table beside the map that it is placed on: what every part of the analysis starts from."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

import numpy as np
import pandas as pd

from somlab.analysis.descriptors import Descriptors
from somlab.analysis.distances import between_samples
from somlab.analysis.partitions import tree_of
from somlab.analysis.processes import CAN_FORK, in_processes
from somlab.backends.cpu.rows import CpuRows
from somlab.compute.compiler import Array
from somlab.compute.threads import in_order, thread_count
from somlab.core.metrics import metric_named
from somlab.core.ordination import classical_scaling
from somlab.core.rows import UNPLACEABLE, Match
from somlab.core.sampling import fixed_sample
from somlab.estimators.som import SOM

_WITNESS_RANGE, _WITNESS_WORK = (300, 2000), 2e9  # the work is rows x rows x columns
_MOST_RELATIONAL_ROWS, _REFIT_AXES = 200, 50

Result = TypeVar("Result")
Progress = Callable[[str, int, int], None]


def scaled_rows(som: SOM, values: Array, threads: int = 1) -> CpuRows:
    """Checked values in the map's scaled space."""
    return CpuRows(som.scaler_.transform(values, threads, som._names), som.metric_, threads=threads)


@dataclass(frozen=True)
class Study:
    som: SOM
    values: Array  # in original units, the columns in the map's order
    match: Match
    seed: int
    community: bool
    descriptors: Descriptors
    progress: Progress | None = None
    processes: int = 1
    file_hits: pd.DataFrame | None = None  # each file's rows in each unit, where `values` is only a sample of them

    @property
    def of_cells(self) -> bool:
        """Whether the rows are a cytometer's events."""
        return bool(self.som.metadata_.get("reading", {}).get("cytometry"))

    @property
    def of_distances(self) -> bool:
        """Whether the table holds the distances between its samples, and so no variables."""
        return bool(self.som.metric_.relational)

    @cached_property
    def categories(self) -> list[slice]:
        """On a map of layers, the columns that hold each category's levels."""
        if not self.som._is_layered:
            return []
        return [own for block, own in zip(self.som.blocks_, self.som._layered.given, strict=True) if block.levels]

    @cached_property
    def measured(self) -> Array:
        """Whether each column is a quantity, and not a distance or a category's level."""
        measured = np.full(self.values.shape[1], not self.of_distances)
        for own in self.categories:
            measured[own] = False
        return measured

    @cached_property
    def variable_of(self) -> Array:
        """For each column, the first of its variable. A category's levels are shuffled and left out together."""
        first = np.arange(self.values.shape[1])
        for own in self.categories:
            first[own] = own.start
        return first

    @cached_property
    def rows(self) -> CpuRows:
        return scaled_rows(self.som, self.values, thread_count(self.som.n_jobs))

    @cached_property
    def refit_rows(self) -> CpuRows:
        """What the quick refits learn from. A large matrix of distances is too wide, and gives its main axes."""
        if not self.of_distances or len(self.values) <= _MOST_RELATIONAL_ROWS:
            return self.rows
        points = classical_scaling(self.values.astype(float) ** 2, _REFIT_AXES)[0]
        return CpuRows(points, metric_named("euclidean"), threads=self.rows.threads)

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

    @cached_property
    def witnesses(self) -> Array:
        """The rows that are compared pair by pair: all that have a unit, or a sample of a large table."""
        return fixed_sample(self.placed, int(np.clip(np.sqrt(_WITNESS_WORK / self.values.shape[1]), *_WITNESS_RANGE)))

    @cached_property
    def distances(self) -> Array:
        return between_samples(self.rows.metric, self.rows.data[self.witnesses])

    @cached_property
    def tree(self) -> Array:
        """Ward's linkage of the witnesses."""
        return tree_of(self.distances)

    @cached_property
    def independent_units(self) -> Array:
        """A number for each row, which the visits of one subject share if the subjects are replicates."""
        subject = self.descriptors.replicates
        return np.arange(len(self.values)) if subject is None else self.descriptors.subjects[subject]

    def scale(self, values: Array) -> tuple[Array, Array]:
        """The rows of `values` that can have a unit, scaled, and which rows they are."""
        rows = scaled_rows(self.som, values)
        usable = np.flatnonzero(rows.status < UNPLACEABLE)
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

    def each(self, stage: str, work: Callable[[int], Result], tasks: Sequence[int]) -> list[Result]:
        """The tasks' results, which do not depend on the number of threads or processes."""
        forked = self.processes > 1 and CAN_FORK
        results = in_processes(work, tasks, self.processes) if forked else in_order(work, tasks, self.rows.threads)
        return list(self.watched(stage, results, len(tasks)))
