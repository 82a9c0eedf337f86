"""NetCDF files as one field: a file for each variable, for each stretch of time, or both."""

import warnings
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from somlab.data.fields.adapter import variables_of
from somlab.data.fields.axes import role_named, role_of, sample_dimension, time_of, unstacked
from somlab.data.fields.calendar import is_dated
from somlab.data.fields.matching import check_units
from somlab.data.fields.selecting import in_season, named_coordinate, parsed, selected
from somlab.errors import SomlabError, listed, missing_extra, warn
from somlab.tables.formats.opening import NETCDF_SIGNATURES, NETCDF_SUFFIXES, TABLE_SUFFIXES
from somlab.tables.formats.paths import failure_explained

MOST_LOADED_VALUES = 2**28  # more are left to Dask, if it is installed
_OF_CELLS = ("latitude", "longitude", "area")


def names_fields(path: Path) -> bool:
    """Whether it is a NetCDF file, or a folder of them that holds no table."""
    if not path.is_dir():
        return path.suffix.lower() in NETCDF_SUFFIXES
    kinds = {file.suffix.lower() for file in path.iterdir()}
    return bool(kinds & set(NETCDF_SUFFIXES)) and not kinds & (set(TABLE_SUFFIXES) - {".txt"})


def field_paths(sources: Sequence[Path]) -> list[Path]:
    """The files, with each folder's own in its place."""
    paths = []
    for source in sources:
        if not source.exists():
            raise SomlabError(f"{source} does not exist: give the path of a NetCDF file.")
        found = sorted(source.iterdir()) if source.is_dir() else []
        paths += [file for file in found if names_fields(file) and file.is_file() and file.name[0] != "."] or [source]
    return paths


@contextmanager
def opened(paths: Sequence[Path]) -> Iterator[list[Any]]:
    """An xarray Dataset for each, whose values are read when they are used."""
    if not all(map(find_spec, ("xarray", "cftime", "h5netcdf"))):
        raise missing_extra("NetCDF files need xarray, cftime and h5netcdf", "xarray")
    with ExitStack() as stack:
        yield [_dated(stack.enter_context(_open(path)), path) for path in paths]


def fields_in(datasets: Sequence[Any]) -> dict[Any, list[Any]]:
    """Each variable's part in each of the datasets."""
    parts = defaultdict(list)
    for dataset in datasets:
        for field in variables_of(_with_places(dataset)):
            parts[field.name].append(field)
    return dict(parts)


def one_field(parts: dict[Any, list[Any]], names: Sequence[str], select: Sequence[str], season: str | None) -> Any:
    """The variables of these `names`, or else the only one, in order of time: a DataArray, or a Dataset of several."""
    import xarray as xr

    if absent := [name for name in names if name not in parts]:
        raise SomlabError(f"There is no field {listed(absent)}: choose from {listed(parts, most=30)}.")
    if not names and len(parts) > 1:
        raise SomlabError(f"There are several fields: choose with --variable from {listed(parts, most=30)}.")
    chosen = [list(map(_with_time, parts[name])) for name in names or parts]
    for name, ends in map(parsed, select):
        if all(named_coordinate(each[0], name) is None for each in chosen):
            raise SomlabError(f"The field has no {name!r} to select: it has {listed(chosen[0][0].dims)}.")
        chosen = [[_selected(part, name, ends) for part in each] for each in chosen]
    chosen = [[in_season(part, season) for part in each] for each in chosen] if season else chosen
    lazy = sum(part.size for each in chosen for part in each) > MOST_LOADED_VALUES and bool(find_spec("dask"))
    fields = [_in_time_order(each, lazy) for each in chosen]
    if len(fields) == 1:
        return fields[0]
    samples = sample_dimension(fields[0])
    fields = [each if (own := sample_dimension(each)) == samples else each.rename({own: samples}) for each in fields]
    try:
        return xr.merge(fields, join="exact", compat="minimal", combine_attrs="override")
    except ValueError:
        raise SomlabError(f"{listed(names)} differ in their times or grids: select or regrid them to agree.") from None


def _open(path: Path) -> Any:
    import xarray as xr

    with failure_explained(path), warnings.catch_warnings():
        with path.open("rb") as file:
            if file.read(4) not in NETCDF_SIGNATURES:
                raise SomlabError(f"{path} is not a NetCDF file: convert it, or open it with xarray in Python.")
        warnings.simplefilter("ignore", xr.SerializationWarning)
        return xr.open_dataset(path, decode_times=False, decode_timedelta=False, cache=False)


def _dated(dataset: Any, path: Path) -> Any:
    """With its times decoded. Some models stamp a mean with the end of its period, and so with the next month."""
    import xarray as xr

    for name, time in dataset.coords.items():
        bounds = dataset.get(time.attrs.get("bounds"))
        timed = "since" in str(time.attrs.get("units")) and bounds is not None and bounds.shape == (*time.shape, 2)
        if timed and np.array_equal(time, bounds[..., 1]) and (bounds.values[..., 0] < time.values).all():
            warn("The steps are stamped with the end of their periods, so each is dated by its middle.")
            dataset = dataset.assign_coords({name: time.variable.copy(data=bounds.values.mean(axis=-1))})
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # of which library holds the dates
        try:
            return xr.decode_cf(dataset, decode_timedelta=False)
        except (ValueError, OverflowError):
            warn(f"The times in {path.name} cannot be read as dates, so they are taken as numbers.")
            return dataset


def _with_places(dataset: Any) -> Any:
    """Not every file marks its latitudes, longitudes and areas as coordinates."""
    variables = getattr(dataset, "data_vars", {})
    places = [name for name, each in variables.items() if role_named(name) in _OF_CELLS and each.ndim <= 2]
    return dataset.set_coords(places) if places else dataset


def _with_time(field: Any) -> Any:
    """With its steps along the first dimension, which is their time if they have one."""
    field, time = unstacked(field), time_of(field)
    if (samples := sample_dimension(field)) is None:
        return field.expand_dims("time" if time is None else time.name)
    if time is not None and time.dims == (samples,) and time.name != samples:
        if isinstance(field.indexes.get(samples), pd.MultiIndex):
            raise SomlabError("Stacked runs have no one order in time: fit somlab.SOM to them, or map one run.")
        field, samples = field.swap_dims({samples: time.name}), time.name
    return field.transpose(samples, ...)


def _selected(field: Any, name: str, ends: list[str]) -> Any:
    coordinate = named_coordinate(field, name)
    return field if coordinate is None else selected(field, coordinate, ends)


def _in_time_order(parts: list[Any], lazy: bool) -> Any:
    import xarray as xr

    if not (parts := [part for part in parts if len(part)]):
        raise SomlabError("No time step is left of the field: check --select and --season.")
    parts = [part.squeeze([dim for dim in part.dims[1:] if part.sizes[dim] == 1]) for part in parts]
    if lazy:
        parts = [part.chunk({part.dims[0]: max(2**22 // part[0].size, 1)}) for part in parts]
    field = parts[0]
    if len(parts) > 1:
        parts = [_like(field, part) for part in _in_one_calendar(parts)]
        field = xr.concat(parts, field.dims[0], coords="minimal", compat="override", join="override")
    if (time := time_of(field)) is None or not time.ndim or time.dtype.kind not in "iufMO":
        return field
    if time.isnull().any():
        raise SomlabError(f"Some of the field's {time.name!r} are missing: drop those steps.")
    steps, order = np.unique(time.values, return_index=True)
    if len(steps) == 1 < time.size and not is_dated(time):
        warn(f"Every {time.name!r} is {steps[0]}, so the steps are taken in the order given.")
        return field.drop_vars(time.name)
    if len(steps) < time.size:
        repeat = time.values[np.setdiff1d(np.arange(time.size), order)[0]]
        raise SomlabError(f"{field.name or 'The field'} has the time {repeat} twice: give each step once, of one run.")
    return field if (np.diff(order) == 1).all() else field.isel({field.dims[0]: order})


def _in_one_calendar(parts: list[Any]) -> list[Any]:
    """xarray gives NumPy's dates where it can, so a long run's last files alone may have cftime's."""
    times = list(map(time_of, parts))
    calendars = {
        time.dt.calendar.replace("proleptic_gregorian", "standard") if is_dated(time) else "none" for time in times
    }
    if len(calendars) > 1:
        raise SomlabError(f"The files' calendars differ ({listed(sorted(calendars))}): map each on its own.")
    if others := [time for time in times if is_dated(time) and time.dtype.kind == "O"]:
        return [
            part.convert_calendar(others[0].dt.calendar, time.name, use_cftime=True) if time.dtype.kind == "M" else part
            for part, time in zip(parts, times, strict=True)
        ]
    return parts


def _like(first: Any, part: Any) -> Any:
    """The next file's part, once it is seen to be on the first one's grid and in its units."""
    check_units(first, part)
    samples = first.dims[0]
    part = part if part.dims[0] == samples else part.rename({part.dims[0]: samples})
    grid = {name: each for name, each in first.coords.items() if role_of(each) and samples not in each.dims}
    same = part.dims == first.dims and part.shape[1:] == first.shape[1:]
    if not same or not all(
        name in part.coords and np.allclose(part[name], each, equal_nan=True) for name, each in grid.items()
    ):
        raise SomlabError(f"The files hold {first.name!r} on different grids or levels: regrid them, or select one.")
    return part.drop_vars([name for name in part.coords if name not in first.coords])
