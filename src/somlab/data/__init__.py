"""One door for data: `as_dataset` turns whatever a user passes as X into a `Dataset`."""

from collections.abc import Collection, Iterable
from copy import copy
from typing import Any

from somlab.data.alignment import in_row_order, read_weights
from somlab.data.anndata import read_anndata
from somlab.data.arrays import read_array, read_tensor
from somlab.data.dask import is_dask, read_dask
from somlab.data.dataset import Dataset, Request
from somlab.data.fields.adapter import is_chunked_field, read_chunked_field, read_field
from somlab.data.files import is_streamable, read_files, read_memory_map
from somlab.data.frames import read_frame
from somlab.data.sparse import ONLY_A_PLAIN_SOM
from somlab.errors import SomlabError

__all__ = ["Dataset", "as_dataset", "is_out_of_core"]

# Each gives None for a type that is not its own. What none of them takes is read as an array.
_CHUNKED_ADAPTERS = (read_chunked_field, read_dask, read_files, read_memory_map)
_ADAPTERS = (read_field, read_anndata, read_frame, read_tensor)


def as_dataset(
    X: Any,
    columns: Iterable[str] | None = None,
    *,
    absent_is_zero: bool = False,
    left_out: Collection[str] = (),
    reading: dict[str, Any] | None = None,
    layout: dict[str, Any] | None = None,
    sample_weight: Any = None,
    chunked: bool = False,
    sparse: bool = False,
    many_passes: bool = False,
    threads: int = 1,
) -> Dataset:
    """With `columns`, a table that has names is matched to them; without, it gives all its columns of numbers.

    `absent_is_zero` fills in a column that it lacks. Columns that training `left_out` are ignored without a warning.
    `reading` is the record of a fitted map's table, by which FCS files are read, and `layout` that of its grid.
    With `chunked`, files, Dask collections and large memory maps are not loaded. They are read on `threads`, and
    `many_passes` says that decoding them once is worth a temporary file. Without `sparse`, a sparse X is refused.
    """
    names = None if columns is None else list(columns)
    request = Request(names, absent_is_zero, many_passes, threads, left_out, reading, layout)
    if isinstance(X, Dataset):
        matched = X.columns is None or request.columns in (None, X.columns)
        data = copy(X) if matched else as_dataset(X.to_frame(), request.columns, absent_is_zero=absent_is_zero)
    else:
        answers = (read(X, request) for read in (*(_CHUNKED_ADAPTERS if chunked else ()), *_ADAPTERS, read_array))
        data = next(answer for answer in answers if answer is not None)
    data.threads = threads
    if data.sparse and not sparse:
        raise SomlabError(ONLY_A_PLAIN_SOM)
    if sample_weight is not None:
        data.set_weights(read_weights(in_row_order(sample_weight, data.index), data.index, len(data), "sample_weight"))
    return data


def is_out_of_core(X: Any) -> bool:
    """Whether X has no random access to its rows, as files and Dask collections have not."""
    return is_dask(X) or is_chunked_field(X) or is_streamable(X)
