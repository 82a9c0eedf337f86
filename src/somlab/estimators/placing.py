"""Putting new samples on a fitted map."""

from collections.abc import Mapping
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from somlab.backends.cpu.rows import CpuRows
from somlab.compute.compiler import Array
from somlab.core.rows import Match
from somlab.data import Dataset
from somlab.data.files import is_file
from somlab.data.frames import as_frame, spelled_like
from somlab.errors import SomlabError, listed, quiet, warn
from somlab.estimators.novelty import novelty
from somlab.estimators.predicting import (
    environment_of,
    is_environment,
    predicted_target,
    predicted_variables,
    unscaled_predictions,
)
from somlab.estimators.som import SOM
from somlab.tables.apply import MAPPED
from somlab.tables.environment import read_environment
from somlab.tables.options import ReadOptions
from somlab.tables.reading import read
from somlab.tables.recipe import Recipe, Role
from somlab.tables.table import recipe_in


def place(som: SOM, table: Any, **options: Any) -> pd.DataFrame:
    """Each sample's `unit`, `row`, `col`, `cluster`, `distance`, `novelty` and whether it is `novel`.

    `table` is a DataFrame, an array, or a file, which is read like the map's own table with the reader's `options`.
    Columns are matched by name and the stored scaling is applied. A novelty above 1 is further out than ordinary
    held-out samples lie; it needs `calibrate`, which `somlab map` has already called. A map of species also gives
    `unseen_share`, the part of each sample that belongs to species the map has never seen, and one whose clusters
    were named gives `cluster_name`.

    A map from `--predict COLUMN` adds the `predicted` value, and for classes its `probability`. One from `--predict
    species` also takes an environment table: it gives the predicted variables, and the unit that they fall in.
    """
    if is_file(table):
        table = read_for(som, table, ReadOptions.of_keywords(options))
    elif options:
        raise SomlabError(f"{listed(options)} say how to read a file, but the table is not one: leave them out.")
    if is_environment(som, frame := as_frame(table)):
        return _placed_by_environment(som, frame)
    return place_rows(som, matched_columns(som, table))


def matched_columns(som: SOM, table: Any) -> Dataset:
    """The half of `place` whose decisions hold for the whole table."""
    if "novelty" not in som.metadata_:
        warn(
            "Novelty is left empty, since the map does not know what is ordinary: "
            "give its training table to --calibrate, or to somlab.calibrate(som, table)."
        )
    data = som._dataset(spelled_like(table, som._names, som._rare_species))
    listed_only = pd.DataFrame() if data.frame is None else data.frame.filter(_never_found(som))
    if (new := (listed_only.select_dtypes("number") > 0).any()).any():
        warn(f"These species never occurred in the map's own table, and count as unseen: {listed(new.index[new])}.")
    return data


def place_rows(som: SOM, data: Dataset) -> pd.DataFrame:
    """The half of `place` whose decisions name single rows."""
    rows = som._scaled_rows(data)
    match = rows.match(som.codebook_, distance=True)
    placed = placement_table(som, match, data.index, unit_columns(som), no_unit=pd.NA)
    by_species = data.frame is not None and som._names is not None and som.is_for_communities
    unseen = _unseen_shares(som, data.frame) if by_species else None
    scores = novelty(som, rows, match, unseen) if "novelty" in som.metadata_ else np.full(len(placed), np.nan)
    placed["novelty"] = scores
    placed["novel"] = pd.arrays.BooleanArray(scores > 1, np.isnan(scores))
    if unseen is not None:
        placed["unseen_share"] = unseen
    return with_named_index(placed.assign(**predicted_target(som, data, match.unit >= 0)))


def _placed_by_environment(som: SOM, environment: pd.DataFrame) -> pd.DataFrame:
    """A prediction is a mean, whose distance from the map says nothing about the sample."""
    scaled = predicted_variables(som, environment)
    match = CpuRows(scaled, som.metric_).match(som.codebook_, distance=True)
    placed = placement_table(som, match, environment.index, unit_columns(som), no_unit=pd.NA).drop(columns="distance")
    return with_named_index(pd.concat([placed, unscaled_predictions(som, scaled, placed.index)], axis=1))


def unit_columns(som: SOM) -> dict[str, Any]:
    """What a sample takes from its unit, besides its place."""
    of_units = dict[str, Any]()
    if "unit_clusters" in som.metadata_:
        of_units["cluster"] = clusters = som.metadata_["unit_clusters"]
        if names := dict(enumerate(som.metadata_.get("cluster_names", ()), 1)):
            of_units["cluster_name"] = [names.get(cluster, "") for cluster in clusters]
    if "unit_labels" in som.metadata_:
        of_units["unit_label"] = [" ".join(labels) for labels in som.metadata_["unit_labels"]]
    return of_units


def placement_table(som: SOM, match: Match, index: Any, of_units: Mapping[str, Any], no_unit: Any = -1) -> pd.DataFrame:
    """Each sample's `unit`, the unit's `row`, `col` and its entry in each of `of_units`, and the `distance` to it.

    A sample of unit -1 has `no_unit` for what it would have taken from a unit.
    """
    row, col = np.divmod(np.arange(len(som.codebook_)), som.shape_[1])
    as_array = pd.array if no_unit is pd.NA else np.asarray
    columns = {
        name: pd.api.extensions.take(as_array(values), match.unit, allow_fill=True, fill_value=no_unit)
        for name, values in {"row": row, "col": col, **of_units}.items()
    }
    return pd.DataFrame({"unit": match.unit, **columns, "distance": match.distance}, index)


def with_named_index(samples: pd.DataFrame) -> pd.DataFrame:
    """The sample names head a CSV file, where they need a heading that no other column has."""
    unusable = samples.index.nlevels == 1 and samples.index.name in (None, "", *samples.columns)
    return samples.rename_axis("sample") if unusable else samples


def read_for(som: SOM, path: Any, options: ReadOptions) -> pd.DataFrame:
    """The variables of a file, read by the recipe of the map's own table, or the environment to predict them from."""
    if environment_of(som):
        environment = None
        with suppress(SomlabError), quiet():  # a table of species may not be readable in this way
            environment = read_environment(path, **options.keywords())
        if is_environment(som, environment):
            return read_environment(path, **options.keywords())  # this time with its decisions
    if som._is_layered and all(block.levels for block in som.blocks_):  # there is no matrix of numbers to find
        return read_environment(path, **options.keywords())
    table = read(path, options, like=recipe_of(som))
    variables = table.variables.assign(**table.labels.filter(list(_categories(som))))
    if som._names is None and variables.shape[1] != som.n_features_in_:
        raise SomlabError(
            f"The map has {som.n_features_in_} variables without names, and the table has {variables.shape[1]}: "
            "choose them with --columns."
        )
    return variables


def recipe_of(som: SOM) -> Recipe:
    """That of the map's own table. Whatever the map was trained on is a variable in it."""
    recipe = recipe_in(som.metadata_.get("reading", {}) | {"community": som.is_for_communities})
    recipe.kind = "community" if som.is_for_communities else "distances" if som.metric_.relational else recipe.kind
    names = getattr(som, "feature_names_in_", ())
    if som._is_layered and len(names):  # its table may have had columns that are in no layer
        names = [name for block in som.blocks_ for name in block.columns]
    recipe.columns |= dict.fromkeys(map(str, names), "variable")
    recipe.columns |= _categories(som)
    recipe.reasons |= dict.fromkeys(_categories(som), MAPPED)
    return recipe


def _categories(som: SOM) -> dict[str, Role]:
    """A layered map's, each with the role in which a file's column is read as text or as numbers, like its levels."""
    blocks = [block for block in getattr(som, "blocks_", ()) if block.levels]
    return {block.columns[0]: "category" if isinstance(block.levels[0], str) else "label" for block in blocks}


def _never_found(som: SOM) -> list[str]:
    return som.metadata_.get("novelty", {}).get("never_found", [])


def _unseen_shares(som: SOM, table: pd.DataFrame) -> Array:
    amounts = table.select_dtypes(["number", "bool"]).astype(float).clip(lower=0)
    seen = {*som.feature_names_in_, *som._rare_species} - {*_never_found(som)}
    unseen = amounts.loc[:, ~amounts.columns.isin(seen)]
    return np.asarray(unseen.sum(axis=1) / amounts.sum(axis=1))
