"""A table that holds the distances between its samples, and no variables."""

from dataclasses import replace

import numpy as np
import pandas as pd

from somlab.data import as_dataset
from somlab.data.distances import distance_matrix
from somlab.errors import SomlabError, warn
from somlab.tables.options import flag_for
from somlab.tables.table import Table
from somlab.workflow.options import MapOptions

MOST_SAMPLES = 3000  # the analysis trains some fifty maps, and each costs the square of this
_NEED_VARIABLES = ("scaling", "min_occurrences", "scheduler")


def holds_distances(table: Table, options: MapOptions) -> bool:
    return options.metric == "precomputed" or bool(table.recipe and table.recipe.kind == "distances")


def as_distances(table: Table, options: MapOptions, streamed: bool) -> Table:
    """The table with its matrix made whole and checked."""
    unusable = [name for name in _NEED_VARIABLES if getattr(options, name) not in (None, "none")]
    unusable += ["metric"] * (options.metric not in (MapOptions.metric, "precomputed"))
    if unusable:
        raise SomlabError(
            f"The table holds the distances between its samples, to which {flag_for(unusable[0])} does not apply: "
            "leave it out, or add --as-is to map the rows as measurements."
        )
    if streamed or len(table.variables) > MOST_SAMPLES:
        raise SomlabError(
            f"A matrix of distances can be analysed for {MOST_SAMPLES:,} samples at most: map some of them, and place "
            "the others by their distances to those."
        )
    values = table.variables.to_numpy(float)
    if values.shape[0] != values.shape[1]:
        raise SomlabError(
            f"A matrix of distances has a column for each sample, and this has {values.shape[1]:,} for "
            f"{values.shape[0]:,}: see how it is read with somlab inspect."
        )
    whole = np.where(np.isnan(values), values.T, values)
    np.fill_diagonal(whole, np.nan_to_num(whole.diagonal()))
    variables = pd.DataFrame(whole, table.variables.index, table.variables.columns)
    distance_matrix(as_dataset(variables))
    if np.isnan(values).any():
        warn("Blank distances were taken from the other side of the diagonal.")
    return replace(table, variables=variables, community=False, scaling="none")
