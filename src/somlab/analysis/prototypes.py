"""Views of the codebook alone."""

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import leaves_list, linkage

from somlab.analysis.group_statistics import ratio
from somlab.compute.compiler import Array
from somlab.core.blocks import to_blocks
from somlab.core.grid import Grid
from somlab.core.measures import edge_lengths
from somlab.estimators.som import SOM

_MOST_SORTED = 2000


def variable_names(som: SOM, count: int) -> pd.Index:
    """The names of the map's features, where there are `count` of them: a transformer may change the number."""
    if som._names is None or len(som._names) != count:
        return pd.Index([f"x{number}" for number in range(count)])
    return pd.Index(som._names if hasattr(som, "feature_names_in_") else "x" + som._names)  # layers of an array


def columns_mapped(som: SOM) -> list[str]:
    """Those of the training table that the map was made from."""
    if som._is_layered:
        return [name for block in som.blocks_ for name in block.columns]
    return [] if som._names is None else list(som._names)


def species_mapped(som: SOM) -> list[str]:
    """Those of them that the map takes for species."""
    if som._is_layered:
        return [name for place, block in enumerate(som.blocks_) if som._is_of_species(place) for name in block.columns]
    return columns_mapped(som) if som.is_for_communities else []


def prototypes(som: SOM) -> pd.DataFrame:
    """A row a unit, with as much of the scaling undone as can be: see `som.scaler_.units`. Distances have none."""
    values = som.codebook_[:, :0] if som.metric_.relational else som.scaler_.inverse_transform(som.codebook_)
    return pd.DataFrame(values, columns=variable_names(som, values.shape[1])).rename_axis("unit")


def shades(som: SOM) -> Array:
    """(units, variables): what the planes are shaded by, which is the scaled values where the table's span decades."""
    return som.codebook_ if som.scaler_.log_scale else np.asarray(prototypes(som))


def planes_caption(som: SOM) -> str:
    return som.scaler_.units + f", shaded on the {som.scaler_.log_scale} scale" * bool(som.scaler_.log_scale)


def plane_order(som: SOM, most: int) -> Array:
    """The prototypes' columns by position, similar ones side by side. Past `most`, the flattest are left out."""
    planes = prototypes(som)
    scaled = som.codebook_ if som.codebook_.shape == planes.shape else planes.to_numpy()
    kept = np.sort(np.argsort(-scaled.std(axis=0), kind="stable")[:most])
    if 2 < len(kept) <= _MOST_SORTED:
        patterns = ratio(scaled[:, kept] - scaled[:, kept].mean(axis=0), scaled[:, kept].std(axis=0))
        kept = kept[leaves_list(linkage(patterns.T, "average", optimal_ordering=len(kept) <= 300))]
    return kept


def full_umatrix(som: SOM) -> Array:
    """(2 rows - 1, 2 cols - 1). A cell between two units holds their distance; a unit's own cell, the mean of those.

    On a rectangular grid, a cell between four units holds the mean of the two diagonals.
    """
    grid = som.grid_
    full = np.zeros((2 * grid.rows - 1, 2 * grid.cols - 1))
    inner = grid.edges[touching_on_page(grid)]
    rows, cols = np.divmod(inner, grid.cols)
    full[rows.sum(axis=1), cols.sum(axis=1)] = edge_lengths(grid, som.metric_, som.codebook_)[touching_on_page(grid)]
    full[::2, ::2] = som.umatrix()
    if not grid.hexagonal:
        unit, blocks = np.arange(grid.n_units).reshape(grid.shape), to_blocks(som.codebook_)
        for upper, lower in ((unit[:-1, :-1], unit[1:, 1:]), (unit[:-1, 1:], unit[1:, :-1])):
            diagonal = som.metric_.paired(som.codebook_[upper.ravel()], blocks, lower.ravel())
            full[1::2, 1::2] += diagonal.reshape(upper.shape) / 2
    return full


def touching_on_page(grid: Grid) -> Array:
    """Which of `grid.edges` join units that are drawn side by side, and not across a torus's seam."""
    return np.asarray(np.linalg.norm(np.diff(grid.positions[grid.edges], axis=1)[:, 0], axis=1) < 1.01)
