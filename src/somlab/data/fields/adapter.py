"""An xarray DataArray or Dataset as a `Dataset`."""

from collections.abc import Callable, Iterable
from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from somlab.compute.compiler import Array
from somlab.data.dask import DaskDataset, blocks_of
from somlab.data.dataset import Dataset, Request
from somlab.data.fields.axes import is_field, sample_dimension, time_of, unstacked
from somlab.data.fields.calendar import cycle_of, cycle_terms, fit_cycle
from somlab.data.fields.columns import Columns
from somlab.data.fields.layout import Layout, Variable
from somlab.data.fields.matching import check_units
from somlab.errors import SomlabError, listed, quiet, warn


class _OfField(Dataset):
    """What a field's rows know, whether or not they are in memory."""

    grids: Layout
    sources: list[Columns]  # one for each variable
    terms: Array | None  # of the annual cycle, at each step

    def per_row(self, answers: Array) -> Any:
        import xarray as xr

        field, samples = self.sources[0].field, self.sources[0].samples
        along = field.isel({dim: 0 for dim in field.dims if dim != samples}, drop=True)
        scalars = [name for name, each in along.coords.items() if not each.ndim]
        return xr.DataArray(answers, along.drop_vars(scalars).coords, [samples], "unit")

    def column_names(self, columns: Iterable[int]) -> str:
        return ", ".join(self.grids.column_name(int(column)) for column in list(columns)[:3])


class _Loaded(_OfField):
    def mapped(self, function: Callable[..., Any], threads: int, keeps_width: bool) -> Dataset:
        plain = super().mapped(function, threads, keeps_width)
        if plain.n_features != self.n_features:
            return plain
        scaled = copy(self)  # so that a bad value is still named by its cell
        scaled.table = scaled._values = plain.values
        return scaled

    def as_columns(self, errors: Any) -> Any:
        own = [source.field for source in self.sources]
        if len(own) == 1 and not is_field(errors) and np.shape(errors) == own[0].shape:
            errors = own[0].copy(data=errors)
        if not is_field(errors):
            return errors
        given = {each.name: each for each in variables_of(errors)}
        if len(own) == len(given) == 1:
            given = {own[0].name: given.popitem()[1]}
        if absent := [field.name for field in own if field.name not in given]:
            raise SomlabError(f"errors must be a Dataset with the names of X's variables, and lacks {listed(absent)}.")
        pairs = zip(self.sources, self.grids.variables, strict=True)
        return np.hstack([source.errors(unstacked(given[source.field.name]), known) for source, known in pairs])

    def filled(self, values: Array) -> Any:
        import xarray as xr

        parts = zip(self.sources, self.grids.split(values), self.grids.variables, strict=True)
        fields = [source.filled(rows, variable, self.terms) for source, rows, variable in parts]
        return xr.Dataset({each.name: each for each in fields}) if self.grids.of_dataset else fields[0]


class _Lazy(_OfField, DaskDataset):
    def __len__(self) -> int:
        return len(self.index)


def is_chunked_field(X: Any) -> bool:
    return is_field(X) and X.__dask_graph__() is not None


def read_chunked_field(X: Any, request: Request) -> Dataset | None:
    return _read(X, request, lazy=True) if is_chunked_field(X) else None


def read_field(X: Any, request: Request) -> Dataset | None:
    return _read(X, request, lazy=False) if is_field(X) else None


def _read(X: Any, request: Request, lazy: bool) -> Dataset | None:
    if request.layout is not None:
        return _matched(X, Layout.restored(request.layout), lazy)
    if request.reading is None:
        return training_field(X, lazy=lazy)
    if getattr(X, "ndim", None) == 2 and not any(isinstance(each, pd.MultiIndex) for each in X.indexes.values()):
        return None  # a plain table, for a map that was trained on one
    raise SomlabError("The map was trained on a table, so it has no grid to match this field to: fit it to the field.")


def training_field(X: Any, anomalies: bool = False, lazy: bool = True) -> Dataset:
    """The rows of a field whose grid is yet to be learnt. With `anomalies`, so is its annual cycle."""
    fields, samples = _with_samples(variables_of(X))
    fields = fields if lazy else [each.compute() for each in fields]
    layout = Layout([Variable.of(each, samples) for each in fields], of_dataset=hasattr(X, "data_vars"))
    sources = [Columns.whole(each, samples, known) for each, known in zip(fields, layout.variables, strict=True)]
    terms = None
    if anomalies:
        cycle = cycle_of(time_of(fields[0]))
        terms = cycle_terms(cycle, time_of(fields[0]))
        variables = [
            replace(each, climatology=fit_cycle(terms, rows))
            for each, rows in zip(layout.variables, _rows(layout, sources, None), strict=True)
        ]
        layout = replace(layout, variables=variables, cycle=cycle)
    if len(fields) > 1:
        layout = layout.balanced(_rows(layout, sources, terms))
    return _dataset(layout, sources, terms)


def variables_of(X: Any) -> list[Any]:
    """The DataArray, or a Dataset's fields. Bounds, masks, projections and the like are no fields."""
    if not hasattr(X, "data_vars"):
        return [X]
    bounds = {{**each.encoding, **each.attrs}.get("bounds") for each in X.coords.values()}
    numeric = [
        each
        for name, each in X.data_vars.items()
        if each.dtype.kind in "biuf" and each.ndim and name not in bounds and not _is_named_as_bounds(str(name))
    ]
    if not numeric:
        raise SomlabError("The Dataset has no variable of numbers to map.")
    samples = sample_dimension(max(numeric, key=lambda each: each.ndim))
    in_time = [each for each in numeric if samples is None or samples in each.dims]
    return [each for each in in_time if each.ndim > 1] or in_time


def _is_named_as_bounds(name: str) -> bool:
    return name.endswith(("_bnds", "_bounds")) or name.startswith("bounds_")


def _matched(X: Any, layout: Layout, lazy: bool) -> Dataset:
    given, wanted = {each.name: each for each in variables_of(X)}, [each.grid.name for each in layout.variables]
    if len(given) == len(wanted) == 1:  # sources name one quantity differently: msl, psl, slp
        wanted = list(given)
    if absent := [name for name in wanted if name not in given]:
        raise SomlabError(f"The map was trained on {listed(absent)}, and the field has {listed(given)}: rename them.")
    if ignored := [name for name in given if name not in wanted]:
        warn(f"Variables that the map was not trained on are ignored: {listed(ignored)}.")
    fields, samples = _with_samples([given[name] for name in wanted], layout)
    sources = []
    for field, variable in zip(fields, layout.variables, strict=True):
        check_units(variable.grid, field)
        sources.append(Columns.matched(field, samples, variable))
    with quiet():  # the fit has already warned of its grid
        return _dataset(layout, sources, layout.cycle and cycle_terms(layout.cycle, time_of(fields[0])), lazy)


def _with_samples(fields: list[Any], layout: Layout | None = None) -> tuple[list[Any], Any]:
    """The fields on their grids, and the name of the dimension of samples, which a single moment is given."""
    if wrong := [each for each in fields if each.dtype.kind not in "biuf"]:
        raise SomlabError(f"The field holds {wrong[0].dtype}: pass real numbers.")
    if 0 in (size for each in fields for size in each.shape):
        raise SomlabError(f"The field is empty, with sizes {dict(fields[0].sizes)}: check what was selected.")
    samples = sample_dimension(max(fields, key=lambda each: each.ndim))
    if samples is None or (layout and samples in layout.variables[0].grid.dims):
        if layout is None:
            raise SomlabError(f"The field has no time steps, only {listed(fields[0].dims)}: put the samples first.")
        samples = "time" if (time := time_of(fields[0])) is None else time.name
        fields = [each.expand_dims(samples) for each in fields]
    if len(fields) == 1 and fields[0].ndim == 1:
        raise SomlabError("Reshape your data into a field or a table with a row for each sample (X is 1-D).")
    return [unstacked(each if each.ndim > 1 else each.expand_dims("cell", -1)) for each in fields], samples


def _rows(layout: Layout, sources: list[Columns], terms: Array | None) -> list[Any]:
    return [source.rows(variable, terms) for source, variable in zip(sources, layout.variables, strict=True)]


def _dataset(layout: Layout, sources: list[Columns], terms: Any, lazy: bool = True) -> Dataset:
    parts = _rows(layout, sources, terms)
    rows = parts[0] if len(parts) == 1 else np.concatenate(parts, axis=1)
    data = _Lazy(*blocks_of(rows)) if lazy and not isinstance(rows, np.ndarray) else _Loaded(np.asarray(rows))
    data.grids, data.sources, data.terms = layout, sources, terms
    data.layout, data.column_weights = layout.record(), layout.weights()
    data.index = sources[0].field.get_index(sources[0].samples)
    data.in_time = sources[0].samples == "time" or time_of(sources[0].field) is not None
    return data
