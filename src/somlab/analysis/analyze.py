"""`somlab.analyze`: check the request, and set a table and its descriptors beside a fitted map."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from somlab.analysis.clusters import check_clustering
from somlab.analysis.descriptors import Descriptors, describe
from somlab.analysis.distances import fixed_sample
from somlab.analysis.indicators import check_shuffles
from somlab.analysis.ions import check_ion_units
from somlab.analysis.prototypes import variable_names
from somlab.analysis.result import Analysis
from somlab.analysis.study import Progress, Study
from somlab.analysis.targets import Target
from somlab.data import Dataset, as_dataset
from somlab.data.alignment import has_row_names
from somlab.data.distances import distance_matrix
from somlab.data.files import is_file
from somlab.data.frames import as_frame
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
    _file_hits: pd.DataFrame | None = None,
    _lazy: bool = False,
    _target: Target | None = None,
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
    if is_file(env):
        env = read_environment(env)
    check_request(som.shape_, n_clusters, clustering, shuffles)
    data = as_dataset(
        table,
        getattr(som, "feature_names_in_", None),
        absent_is_zero=som.is_for_communities,
        left_out=som._rare_species,
    )
    values = data.to_numpy()
    variables = pd.DataFrame(values, data.index, data.columns or variable_names(som, values.shape[1]), copy=False)
    descriptors = env if isinstance(env, Descriptors) else _described(data, variables, env, subject, time)
    check_ion_units(ion_units)
    rare = data.frame.filter(som._rare_species) if som._rare_species and data.frame is not None else None
    descriptors = replace(descriptors, rare_species=rare, ion_units=ion_units)
    if som.metric_.relational:
        distance_matrix(data)  # samples are compared with each other, so they must be those of training
    match = som.match(data)
    if not (match.unit >= 0).any():
        raise SomlabError("No sample has a place on the map: each is empty or all missing.")
    community = som.is_for_communities
    if not community and "reading" not in som.metadata_ and not som.metric_.relational:
        community = is_sparse(values[fixed_sample(np.flatnonzero(match.unit >= 0), 10_000)])
    seed = int(parameters.generator(som.random_state if random_state is None else random_state).integers(2**32))
    study = Study(
        som,
        values,
        match,
        seed,
        bool(community and not (values < 0).any()),
        descriptors,
        progress,
        processes,
        _file_hits,
    )

    analysis = Analysis(study, variables, clustering, n_clusters, shuffles, _target)
    return analysis if _lazy else analysis.with_statistics()


def check_request(shape: tuple[int, int] | None, n_clusters: int | None, clustering: Any, shuffles: int | None) -> None:
    """Refuse what cannot be analysed. The command asks before it trains."""
    units = shape and shape[0] * shape[1]
    if units and units > MOST_UNITS:
        raise SomlabError(f"A map of {units:,} units is too large to analyse and draw: keep to {MOST_UNITS:,}.")
    check_clustering(clustering, n_clusters, units)
    check_shuffles(shuffles)


def _described(data: Dataset, variables: pd.DataFrame, env: Any, subject: str | None, time: str | None) -> Descriptors:
    given, own, parts = data.frame, variables.iloc[:, :0], (data.reading or {}).get("sample_names", ())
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
