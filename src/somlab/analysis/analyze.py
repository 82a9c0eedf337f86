"""`somlab.analyze`: check the request, and set a table and its descriptors beside a fitted map."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from somlab.analysis.clusters import check_clustering
from somlab.analysis.descriptors import Descriptors, describe
from somlab.analysis.indicators import check_shuffles
from somlab.analysis.ions import check_ion_units
from somlab.analysis.prototypes import columns_mapped, species_mapped, variable_names
from somlab.analysis.result import Analysis
from somlab.analysis.study import Progress, Study
from somlab.compute.compiler import Array
from somlab.core.rows import Match
from somlab.core.sampling import fixed_sample
from somlab.data import Dataset
from somlab.data.alignment import has_row_names
from somlab.data.distances import distance_matrix
from somlab.data.files import is_file
from somlab.data.frames import as_frame
from somlab.data.layers import LayeredDataset
from somlab.errors import SomlabError
from somlab.estimators import parameters
from somlab.estimators.som import SOM
from somlab.tables.environment import read_environment
from somlab.tables.kinds import is_sparse

MOST_UNITS = 40_000


def analyze(
    som: SOM,
    table: Any,
    env: Any = None,
    n_clusters: int | None = None,
    *,
    clustering: Any = "auto",
    subject: str | None = None,
    time: str | None = None,
    ion_units: str | None = None,
    shuffles: int | None = None,
    random_state: int | None = None,
    progress: Progress | None = None,
    processes: int = 1,
) -> Analysis:
    """Cluster a fitted map's units, and test what marks the clusters. The map is not changed.

    Parameters
    ----------
    table : the samples, in original units; usually those that the map was trained on.
    env : columns that describe the samples or their subjects, or their file, joined by name. The table's text
        columns are added.
    n_clusters : up to 100. By default it is chosen from the samples.
    clustering : "samples" gives each unit its samples' cluster in Ward's tree of them, and "consensus" the one that
        resampled maps agree on. "populations" keeps large groups whole and rare ones apart. "auto" takes that for cells
        and large tables with dips in their density, and else "samples". "ward", "average" and "kmeans" cluster the
        codebook. Or one label a unit.
    subject : the column that names the independent unit, such as a plot that was visited each year, or "none". By
        default it is taken from the sample names, or from a site, plot or file column.
    time : the column of numbers or dates that orders a subject's visits.
    ion_units : such as "mg/L", for major ions whose names give no units.
    shuffles : permutations in the indicators' test; 0 skips it. By default 999, and more where many columns need it.
    random_state : by default the map's.
    progress : is called with (stage, done, total).
    processes : above 1, on Linux, the refits and figures go to forks of this process. The result is the same.
    """
    if not isinstance(som, SOM):
        raise SomlabError(f"analyze takes a fitted SOM and then its table, not a {type(som).__name__} first.")
    check_is_fitted(som)
    if som.metadata_.get("supervised"):
        raise SomlabError(
            "A target helped to shape this map, so tests of its clusters would be circular: analyze a plain SOM."
        )
    if "errors" in som.metadata_:
        raise SomlabError(
            "analyze takes no errors, and this map was trained with them: see unit_stats, or fit without."
        )
    if is_file(env):
        env = read_environment(env)
    check_request(som.shape_, n_clusters, clustering, shuffles)
    check_ion_units(ion_units)
    data, variables = variables_of(som, table)
    descriptors = replace(_described(data, variables, env, subject, time), ion_units=ion_units)
    study = replace(study_of(som, data, descriptors, random_state), progress=progress, processes=processes)
    return Analysis(study, variables, clustering, n_clusters, shuffles).with_statistics()


def variables_of(som: SOM, table: Any) -> tuple[Dataset, pd.DataFrame]:
    """The table matched to the map's features, and those as a frame. A category has a column for each level."""
    data = som._dataset(table, whole=True)
    if data.in_time:
        raise SomlabError(
            "analyze tests independent samples, which a field's time steps are not: use somlab.occurrence(som, field)."
        )
    if data.sparse:
        raise SomlabError("analyze cannot take a sparse matrix: pass X.toarray(), or that of a sample of its rows.")
    values = data.to_numpy()
    names = data.columns if som._names is None and data.columns else variable_names(som, values.shape[1])
    return data, pd.DataFrame(values, data.index, names, copy=False)


def study_of(som: SOM, data: Dataset, descriptors: Descriptors, random_state: int | None = None) -> Study:
    if som.metric_.relational:
        distance_matrix(data)  # samples are compared with each other, so they must be those of training
    values, match = data.to_numpy(), som.match(data)
    if not (match.unit >= 0).any():
        raise SomlabError("No sample has a place on the map: each is empty or all missing.")
    if data.frame is not None:
        rare = data.frame.filter(som._rare_species) if som._rare_species else None
        descriptors = replace(descriptors.apart_from(data.frame, columns_mapped(som)), rare_species=rare)
    seed = int(parameters.generator(som.random_state if random_state is None else random_state).integers(2**32))
    return Study(som, values, match, seed, _is_community(som, values, match), descriptors)


def _is_community(som: SOM, values: Array, match: Match) -> bool:
    if som._is_layered:
        community = species_mapped(som) == columns_mapped(som)
    elif som.is_for_communities or "reading" in som.metadata_ or som.metric_.relational:
        community = som.is_for_communities
    else:
        community = is_sparse(values[fixed_sample(np.flatnonzero(match.unit >= 0), 10_000)])
    return bool(community and not (values < 0).any())


def check_request(shape: tuple[int, int] | None, n_clusters: int | None, clustering: Any, shuffles: int | None) -> None:
    """Refuse what cannot be analysed. The command asks before it trains."""
    units = shape and shape[0] * shape[1]
    if units and units > MOST_UNITS:
        raise SomlabError(f"A map of {units:,} units is too large to analyse and draw: keep to {MOST_UNITS:,}.")
    check_clustering(clustering, n_clusters, units)
    check_shuffles(shuffles)


def _named_frame(data: Dataset) -> pd.DataFrame | None:
    """Layers make a frame of an array too."""
    return None if isinstance(data, LayeredDataset) and not data.named else data.frame


def _described(data: Dataset, variables: pd.DataFrame, env: Any, subject: str | None, time: str | None) -> Descriptors:
    given, own, parts = _named_frame(data), variables.iloc[:, :0], (data.reading or {}).get("sample_names", ())
    if data.labels is not None:
        own = data.labels
    elif given is not None:
        numbers = given.select_dtypes("number").columns
        own = given.loc[
            :, [name in (subject, time) or not (str(name) in variables or name in numbers) for name in given]
        ]
    if env is not None:
        by_name = given is not None and has_row_names(env)  # an array has none
        env = pd.DataFrame(env if (converted := as_frame(env)) is None else converted)
        if not by_name and len(env) != len(own):
            raise SomlabError(
                f"env has {len(env):,} rows for {len(own):,} samples: give one each, or pass two DataFrames."
            )
        env = env if by_name else env.infer_objects().set_axis(own.index)
    return describe(own, env, subject, parts, time)
