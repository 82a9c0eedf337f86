"""One variable of a field as rows of a map's columns, and back. A chunked field stays lazy."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self

import numpy as np

from somlab.compute.compiler import Array
from somlab.data.fields.layout import Variable
from somlab.data.fields.matching import locate_cells
from somlab.errors import SomlabError

_BLOCK_VALUES = (2**20, 2**24)  # in a chunk of time steps: smaller ones cost more to schedule than to search


@dataclass(frozen=True, eq=False)
class Columns:
    field: Any  # a DataArray
    samples: Any  # the name of a dimension
    box: dict[Any, slice]  # the part of its grid that holds the map's cells, which is all that is read
    cells: Array  # flat positions in the box

    @classmethod
    def whole(cls, field: Any, samples: Any, variable: Variable) -> Self:
        return cls(field, samples, {}, variable.cells)

    @classmethod
    def matched(cls, field: Any, samples: Any, variable: Variable) -> Self:
        places = locate_cells(variable.grid, variable.cells, field, samples)
        box = {dim: slice(each.min(), each.max() + 1) for dim, each in places.items()}
        sides = [part.stop - part.start for part in box.values()]
        return cls(field, samples, box, np.ravel_multi_index([each - each.min() for each in places.values()], sides))

    def rows(self, variable: Variable, terms: Array | None = None) -> Any:
        """(steps, cells), from NumPy or Dask. `terms` are those of the annual cycle at each step."""
        values = self.field.isel(self.box).transpose(self.samples, ...).data
        dtype = np.float32 if values.dtype.kind == "f" and values.dtype.itemsize <= 4 else np.float64
        convert = partial(_as_rows, self.cells, variable.climatology, variable.spread, dtype)
        terms = np.empty((len(values), 0)) if terms is None else terms
        if self.field.chunks is None:
            return convert(np.asarray(values), terms)
        import dask.array as da

        least, most = (max(limit // int(np.prod(values.shape[1:])), 1) for limit in _BLOCK_VALUES)
        steps = values.chunks[0] if least <= values.chunksize[0] <= most else np.clip(values.chunksize[0], least, most)
        values = da.asarray(values).rechunk((steps, *values.shape[1:]))
        terms = da.from_array(terms, (values.chunks[0], -1))
        return da.blockwise(
            convert,
            (0, -1),
            *(values, tuple(range(values.ndim)), terms, (0, -2)),
            new_axes={-1: len(self.cells)},
            concatenate=True,
            meta=np.empty((0, 0), dtype),
        )

    def errors(self, field: Any, variable: Variable) -> Array:
        """A field of standard errors as rows like these. One with no time holds for every step."""
        steps = self.field.get_index(self.samples)
        if self.samples not in field.dims:
            field = field.expand_dims({self.samples: steps})
        elif not (own := field.get_index(self.samples)).equals(steps):
            if not own.is_unique or (places := own.get_indexer(steps)).min() < 0:
                raise SomlabError(f"errors does not have each {self.samples} of X once: align the two.")
            field = field.isel({self.samples: places})
        return np.asarray(self.matched(field, self.samples, variable).rows(replace(variable, climatology=None)))

    def filled(self, rows: Array, variable: Variable, terms: Array | None) -> Any:
        """A copy of the field, with its gaps in the map's cells taken from `rows`."""
        result = self.field.compute().copy()
        part = result.isel(self.box).transpose(self.samples, ...).values  # a view
        places = (slice(None), *np.unravel_index(self.cells, part.shape[1:]))
        cycle = 0 if terms is None else terms @ variable.climatology
        part[places] = np.where(np.isnan(part[places]), rows * variable.spread + cycle, part[places])
        return result


def _as_rows(cells: Array, climatology: Array | None, spread: float, dtype: type, values: Array, terms: Array) -> Array:
    rows: Array = values.reshape(len(values), -1)
    if np.array_equal(cells, np.arange(rows.shape[1])) and climatology is None and spread == 1:
        return np.ascontiguousarray(rows, dtype)
    rows = rows.take(cells, axis=1).astype(dtype, copy=False)
    if climatology is not None:
        rows -= terms @ climatology
    rows /= spread
    return rows
