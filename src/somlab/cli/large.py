"""What the commands do differently when the rows are not all in memory, or are trained on elsewhere."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from somlab.engine.threads import spans
from somlab.errors import SomlabError
from somlab.networks import placing
from somlab.networks.som import SOM
from somlab.tables.files import Files
from somlab.tables.several import short_names
from somlab.tables.streaming import named_parts
from somlab.tables.table import Table

_CONNECT_SECONDS = 10
_PARTITION_ROWS = 2**19


@contextmanager
def training_source(table: Table, files: Files | None, scheduler: str | None) -> Iterator[Any]:
    """What to pass to `fit`. With `files`, the table is a sample of them."""
    source = table.variables if files is None else Files(files.paths, list(table.variables))
    if scheduler is None:
        yield source
        return
    try:
        import dask.dataframe as dd
        from distributed import Client
    except ModuleNotFoundError:
        raise SomlabError('--scheduler needs Dask: run pip install ".[dask]" in somlab\'s folder.') from None
    from somlab.networks.dask_tables import frame_of_files

    try:
        client = Client(scheduler, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError):
        raise SomlabError(f"No Dask scheduler answers at {scheduler}: give its address, as tcp://HOST:PORT.") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=6 * _CONNECT_SECONDS)
        except TimeoutError:
            raise SomlabError(f"The scheduler at {scheduler} has no workers: start some, and run again.") from None
        if isinstance(source, Files):
            yield frame_of_files(source)
        else:
            parts = max(sum(client.nthreads().values()), len(source) // _PARTITION_ROWS)
            yield dd.from_pandas(source.reset_index(drop=True), npartitions=parts)


def placed_parts(som: SOM, files: Files, sample: Table, place: Any = placing.place) -> Iterator[pd.DataFrame]:
    for variables, groups in named_parts(files, sample):
        yield with_files(place(som, variables), groups)


def sample_parts(som: SOM, files: Files, sample: Table) -> Iterator[pd.DataFrame]:
    """samples.csv for every row. Stability comes from refits of the sample, so these rows have none."""
    return placed_parts(som, files, sample, partial(_located, np.array(som.metadata_["unit_clusters"])))


def _located(clusters: np.ndarray, som: SOM, variables: pd.DataFrame) -> pd.DataFrame:
    match = som.match(variables)
    row, col, cluster = np.where(match.unit >= 0, [*np.divmod(match.unit, som.shape_[1]), clusters[match.unit]], -1)
    columns = {"unit": match.unit, "row": row, "col": col, "cluster": cluster, "distance": match.distance}
    return pd.DataFrame(columns | {"stability": np.nan}, variables.index)


def with_files(rows: pd.DataFrame, files: pd.Series | None) -> pd.DataFrame:
    if files is None:
        return rows
    rows = rows.copy()
    rows.insert(0, "file", files.array)
    return rows


def hits_by_file(som: SOM, files: Files) -> pd.DataFrame:
    """(files, units): how many of all the rows fall in each unit."""
    hits = np.zeros((len(files.paths), len(som.codebook_) + 1), np.int64)
    for counts, units in zip(hits, np.split(som.labels_, np.cumsum(files.sizes)[:-1]), strict=True):
        for part in spans(len(units), _PARTITION_ROWS):
            counts += np.bincount(units[part] + 1, minlength=len(counts))
    return pd.DataFrame(hits[:, 1:], short_names(files.paths))
