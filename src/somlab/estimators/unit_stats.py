"""A statistic of any quantity over the rows that each unit wins."""

from collections.abc import Callable
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from somlab.compute.compiler import Array
from somlab.core.rows import to_host
from somlab.data.alignment import joined_to
from somlab.data.fields.axes import is_field, sample_dimension
from somlab.data.frames import as_frame
from somlab.errors import SomlabError, UnknownChoice, listed

_NORMAL_MAD = 0.6744897501960817  # the median absolute deviation of a standard normal distribution

# Each takes the table of values and its rows grouped by unit. Missing values are left out.
STATISTICS: dict[str, tuple[str, Callable[[Any, Any], Any]]] = {
    "mean": ("Mean", lambda table, groups: groups.mean()),
    "median": ("Median", lambda table, groups: groups.median()),
    "std": ("Standard deviation", lambda table, groups: groups.std()),
    "var": ("Variance", lambda table, groups: groups.var()),
    "mad": ("Median absolute deviation", lambda table, groups: _mad(table, groups)),
    "nmad": ("Normalized MAD", lambda table, groups: _mad(table, groups) / _NORMAL_MAD),
    "iqr": ("Interquartile range", lambda table, groups: groups.quantile(0.75) - groups.quantile(0.25)),
    "min": ("Minimum", lambda table, groups: groups.min()),
    "max": ("Maximum", lambda table, groups: groups.max()),
    "sum": ("Sum", lambda table, groups: groups.sum()),
    "count": ("Count", lambda table, groups: groups.count()),
}
_ZERO_IF_EMPTY = ("sum", "count")


def unit_statistics(network: Any, X: Any, values: Any, statistic: Any, errors: Any = None) -> Any:
    """One number a unit, or for a table of values a row a unit, in the type of `values`."""
    title_of(statistic)  # a mistake is refused before the search
    units, names = units_and_names(network, X, errors)
    return statistic_by_unit(units, len(network.codebook_), in_order_of(values, names), statistic)


def units_and_names(network: Any, X: Any, errors: Any = None) -> tuple[Array, pd.Index | None]:
    """Each row's unit, and the rows' names if they are known. Without X, of the training rows."""
    if X is not None:
        data = network._dataset(X, errors=errors)
        return np.asarray(network.predict(data)), data.index
    if errors is not None:
        raise SomlabError("errors can only be used with their rows: pass the table as X.")
    if not len(network.labels_):
        raise SomlabError("This map has no training rows to show: pass a table as X.")
    return network.labels_, None


def title_of(statistic: Any) -> str:
    if callable(statistic):
        return str(getattr(statistic, "__name__", "")).removeprefix("<lambda>") or "Statistic"
    if isinstance(statistic, Real) and not isinstance(statistic, bool):
        if not 0 <= float(statistic) <= 1:
            raise SomlabError(f"A number as the statistic is a quantile, from 0 to 1, not {statistic}.")
        return f"{100 * float(statistic):g}% quantile"
    if not isinstance(statistic, str) or statistic not in STATISTICS:
        raise UnknownChoice("statistic", statistic, STATISTICS)
    return STATISTICS[statistic][0]


def statistic_by_unit(units: Array, n_units: int, values: Any, statistic: Any) -> Any:
    """Rows of unit -1 and values that are not finite are left out. A unit that has none left gets NaN."""
    frame = as_frame(values)
    numbers = _as_numbers(values if frame is None else frame, len(units))
    placed = units >= 0
    table = pd.DataFrame(numbers.reshape(len(units), -1)[placed], units[placed])
    table = table.where(np.isfinite(table))
    groups = table.groupby(level=0)
    if callable(statistic):
        found = groups.agg(lambda column: _applied(statistic, column.dropna().to_numpy()))
    else:
        found = STATISTICS[statistic][1](table, groups) if isinstance(statistic, str) else groups.quantile(statistic)
    found = found.reindex(pd.RangeIndex(n_units, name="unit"), fill_value=0 if statistic in _ZERO_IF_EMPTY else np.nan)
    if frame is not None:
        return found.set_axis(frame.columns, axis=1)
    if isinstance(values, pd.Series):
        return found[0].rename(values.name)
    result = found.to_numpy(copy=True).reshape(n_units, *numbers.shape[1:])
    if not is_field(values):
        return result
    grid = values[0].drop_vars([name for name, each in values.coords.items() if values.dims[0] in each.dims])
    return grid.expand_dims(unit=np.arange(n_units)).copy(data=result)


def in_order_of(values: Any, names: pd.Index | None) -> Any:
    """Values that carry the rows' names or times follow them."""
    if is_field(values):
        if hasattr(values, "data_vars"):
            raise SomlabError(f"values must be one variable of the Dataset: choose from {listed(values.data_vars)}.")
        dim = names.name if names is not None and names.name in values.dims else sample_dimension(values)
        if dim is None:
            raise SomlabError(f"values has no time steps, only {listed(values.dims)}.")
        values = values.transpose(dim, ...)
        if names is None or isinstance(names, pd.RangeIndex) or dim not in values.indexes:
            return values
        if values.indexes[dim].equals(names):
            return values
        if not values.indexes[dim].is_unique or (places := values.indexes[dim].get_indexer(names)).min() < 0:
            raise SomlabError(f"values does not have each {dim} of X once: align the two, as with xarray.align.")
        return values[places]
    if isinstance(values, pd.DataFrame) and values.shape[1]:
        return pd.concat([joined_to(values.iloc[:, place], names) for place in range(values.shape[1])], axis=1)
    return joined_to(values, names)


def _as_numbers(values: Any, count: int) -> Array:
    try:
        if isinstance(values, pd.Series | pd.DataFrame):
            numbers = values.astype(np.float64).to_numpy()
        else:
            given = values if isinstance(values, np.ma.MaskedArray) else to_host(values)
            numbers = np.ma.filled(np.ma.asarray(given, np.float64), np.nan)
    except (TypeError, ValueError):
        raise SomlabError("values must be numbers: count a class with values == name and 'sum'.") from None
    if numbers.shape[:1] != (count,) or not numbers.size:
        raise SomlabError(f"Give one value for each of the {count:,} samples, not the shape {numbers.shape}.")
    return np.asarray(numbers)


def _mad(table: Any, groups: Any) -> Any:
    return (table - groups.transform("median").to_numpy()).abs().groupby(level=0).median()


def _applied(function: Callable[[Array], Any], values: Array) -> float:
    result = function(values) if len(values) else np.nan
    if np.ndim(result):
        raise SomlabError("The statistic must give one number for an array of values.")
    return float(result)
