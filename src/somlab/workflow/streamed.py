"""What the commands do differently when the rows are not all in memory, or are trained on elsewhere."""

import ctypes
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from copy import copy
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from somlab.analysis.study import scaled_rows
from somlab.compute.threads import in_order, serial_blas, spans, thread_count
from somlab.data import Dataset
from somlab.data.dask import frame_of_files
from somlab.errors import SomlabError, decisions_to, missing_extra, quiet, warn
from somlab.estimators import placing
from somlab.estimators.som import SOM
from somlab.tables.files import Files
from somlab.tables.provenance import short_names
from somlab.tables.sampling import named_parts
from somlab.tables.table import Table
from somlab.workflow.events import Watcher

_CONNECT_SECONDS = 10
_PARTITION_ROWS = 2**19
_MOST_PLACING_THREADS = 4  # one thread reads and writes for them all, so more would only hold more parts


@contextmanager
def training_source(table: Table, files: Files | None, scheduler: str | None) -> Iterator[Any]:
    """What to pass to `fit`. With `files`, the table is a sample of them."""
    source = table.variables if files is None else files.narrowed(list(table.variables))
    if files:
        give_back_memory()
    if scheduler is None:
        yield source
        return
    try:
        import dask.dataframe as dd
        from distributed import Client
    except ModuleNotFoundError:
        raise missing_extra("--scheduler needs Dask", "dask") from None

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


def placed_parts(
    som: SOM, files: Files, sample: Table, place: Callable[[SOM, Dataset], pd.DataFrame] = placing.place_rows
) -> Iterator[pd.DataFrame]:
    """In order, each part on one thread, while the caller writes the earlier ones."""
    twin, notes = copy(som).set_params(n_jobs=1), list[str]()

    def placed(part: tuple[pd.DataFrame, pd.Series | None]) -> pd.DataFrame:
        with decisions_to(notes.append):
            data = placing.matched_columns(twin, part[0])
        with quiet():  # each part would name its own empty rows, which the output marks
            return with_files(place(twin, data), part[1])

    give_back_memory()
    with serial_blas():
        yield from in_order(placed, named_parts(files, sample), min(thread_count(None), _MOST_PLACING_THREADS))
    for note in dict.fromkeys(notes):
        warn(note)


def sample_parts(som: SOM, files: Files, sample: Table, watcher: Watcher) -> Iterator[pd.DataFrame]:
    """samples.csv for every row. Stability comes from refits of the sample, so these rows have none."""
    done = 0
    for part in placed_parts(som, files, sample, _located):
        yield part
        watcher.progress("Writing", done := done + len(part), sum(files.sizes))


def _located(som: SOM, data: Dataset) -> pd.DataFrame:
    match = scaled_rows(som, data.values).match(som.codebook_, distance=True)
    return placing.placement_table(som, match, data.index, placing.unit_columns(som)).assign(stability=np.nan)


def with_files(rows: pd.DataFrame, files: pd.Series | None) -> pd.DataFrame:
    if files is None:
        return rows
    rows = rows.copy()
    rows.insert(0, "file", files.array)
    return rows


def hits_for_labels(som: SOM, files: Files) -> pd.DataFrame:
    """Takes the labels off the map, to keep it and the process small, and returns their counts: (files, units)."""
    hits = _hits_by_file(som, files)
    som.labels_ = som.labels_[:0].copy()
    give_back_memory()
    return hits


def give_back_memory() -> None:
    """Arrow and glibc each keep what they have freed, where the other, and so the next stage, cannot use it."""
    pa.default_memory_pool().release_unused()
    if sys.platform == "linux" and hasattr(libc := ctypes.CDLL(None), "malloc_trim"):
        libc.malloc_trim(0)


def _hits_by_file(som: SOM, files: Files) -> pd.DataFrame:
    hits = np.zeros((len(files.paths), len(som.codebook_) + 1), np.int64)
    for counts, units in zip(hits, np.split(som.labels_, np.cumsum(files.sizes)[:-1]), strict=True):
        for part in spans(len(units), _PARTITION_ROWS):
            counts += np.bincount(units[part] + 1, minlength=len(counts))
    return pd.DataFrame(hits[:, 1:], short_names(files.paths))
