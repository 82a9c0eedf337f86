"""The samples' own values behind the page's planes: the same that every table of means is made from."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from somlab.analysis.environment import as_numbers
from somlab.analysis.group_statistics import GroupMoments
from somlab.analysis.prototypes import shades
from somlab.analysis.result import Analysis
from somlab.compute.compiler import Array


def planes_are_columns(analysis: Analysis) -> bool:
    """Whether each plane is a column of the table. A transformer may make others."""
    return bool(shades(analysis.som).shape[1] == analysis.table.shape[1])


class PlaneValues:
    """The planes of `variables`, which are positions among the prototypes' columns, and then of `overlays`."""

    def __init__(self, analysis: Analysis, variables: Array, overlays: list[pd.Series]) -> None:
        values = analysis.study.values if planes_are_columns(analysis) else analysis.study.rows.data
        # Each block has a row a sample, and the order of its columns. A long table is not copied to reorder it.
        whole = len(variables) == values.shape[1]
        block = (values, variables) if whole else (values[:, variables], np.arange(len(variables)))
        self._blocks = [block] if len(variables) else []  # a map of distances has none
        if measured := [as_numbers(analysis.labels[plane.name]) for plane in overlays]:
            self._blocks.append((np.column_stack(measured), np.arange(len(measured))))

    def columns(self) -> Iterator[Array]:
        return (block[:, column] for block, order in self._blocks for column in order)

    def means(self, groups: Array, count: int) -> Iterator[tuple[Array, Array]]:
        """For each plane, each group's mean and its number of samples that have a value."""
        for block, order in self._blocks:
            moments = GroupMoments(block, groups, count)
            yield from zip(moments.means.T[order], moments.sizes.T[order].astype(int), strict=True)
