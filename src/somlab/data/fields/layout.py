"""Which cell of which variable each column is: learnt from the training field, and kept in the model."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from somlab.compute.compiler import Array
from somlab.data.fields.axes import cell_areas, role_of
from somlab.errors import SomlabError

_KEPT_ATTRIBUTES = ("units", "long_name", "standard_name", "axis", "positive")


@dataclass(frozen=True, eq=False)
class Variable:
    """One variable's columns are (value - annual cycle) / spread, in the cells where `grid` is not NaN."""

    grid: Any  # a DataArray of the mean over time, with the variable's name, coordinates and units
    spread: float = 1.0
    climatology: Array | None = None  # (terms, cells), for anomalies

    @classmethod
    def of(cls, field: Any, samples: Any) -> Self:
        """One pass over the field."""
        import xarray as xr

        # An infinite value keeps its cell, so that validation names it.
        with np.errstate(invalid="ignore", over="ignore"):
            totals = xr.Dataset({"n": field.count(samples).variable, "sum": field.sum(samples, dtype="f8").variable})
            counts, sums = (each.values for each in totals.compute().values())
        if not counts.any():
            raise SomlabError(f"The field {field.name or ''} has no values at all: choose another.".replace("  ", " "))
        mean = np.where(counts > 0, np.nan_to_num(sums) / np.maximum(counts, 1), np.nan)
        coordinates = {
            name: (each.dims, each.values.astype(str) if each.dtype.kind == "O" else each.values, _plain(each.attrs))
            for name, each in field.coords.items()
            if samples not in each.dims and (name in field.dims or role_of(each))
        }
        dims = [dim for dim in field.dims if dim != samples]
        return cls(xr.DataArray(mean, coordinates, dims, field.name, _plain(field.attrs)))

    @cached_property
    def cells(self) -> Array:
        return np.flatnonzero(~np.isnan(self.grid.values))

    @cached_property
    def areas(self) -> Array | None:
        """Each column's share of the area."""
        if (areas := cell_areas(self.grid)) is None:
            return None
        if not (areas := areas.ravel()[self.cells]).any():
            raise SomlabError("The field's cells have no area: check its coordinates.")
        return np.asarray(areas / areas.sum())

    def on_grid(self, columns: Array, dim: str) -> Any:
        """Rows of its columns, which lie along `dim`, in the variable's units. Cells that were left out are NaN."""
        values = np.full((len(columns), self.grid.size), np.nan)
        values[:, self.cells] = columns * self.spread
        return self.grid.expand_dims({dim: len(columns)}).copy(data=values.reshape(-1, *self.grid.shape))

    def cell_name(self, column: int) -> str:
        cell = self.grid[np.unravel_index(self.cells[column], self.grid.shape)]
        places = [f"{name}={each.values}" for name, each in cell.coords.items() if self.grid[name].size > 1]
        return f"{self.grid.name or 'cell'}({', '.join(places) or self.cells[column]})"


@dataclass(frozen=True, eq=False)
class Layout:
    variables: list[Variable]
    of_dataset: bool  # or of a DataArray
    cycle: dict[str, Any] | None = None  # for anomalies: see `calendar.cycle_of`

    @classmethod
    def restored(cls, record: dict[str, Any]) -> Self:
        import xarray as xr

        try:
            variables = [Variable(**each | {"grid": xr.DataArray.from_dict(each["grid"])}) for each in record["fields"]]
            return cls(variables, record["of_dataset"], record["cycle"])
        except (KeyError, TypeError, ValueError) as error:
            raise SomlabError("The grid in metadata_ does not fit the rest of the model: fit it again.") from error

    def record(self) -> dict[str, Any]:
        """As plain values and arrays."""
        fields = [
            {"grid": _as_record(each.grid), "spread": each.spread, "climatology": each.climatology}
            for each in self.variables
        ]
        return {"fields": fields, "of_dataset": self.of_dataset, "cycle": self.cycle}

    @property
    def width(self) -> int:
        return sum(len(each.cells) for each in self.variables)

    def split(self, rows: Array) -> list[Array]:
        """Each variable's columns."""
        return np.split(rows, np.cumsum([len(each.cells) for each in self.variables])[:-1], axis=-1)

    def weights(self) -> Array | None:
        """They add up to 1, so a Euclidean distance is the root mean square difference over the area."""
        if len(self.variables) == 1:
            return self.variables[0].areas
        shares = [
            np.full(len(each.cells), 1 / len(each.cells)) if each.areas is None else each.areas
            for each in self.variables
        ]
        return np.asarray(np.concatenate(shares) / len(shares))

    def balanced(self, rows: list[Any]) -> Self:
        """With each variable divided by its standard deviation in time, so that their units do not matter."""
        variables = []
        for each, columns in zip(self.variables, rows, strict=True):
            centre = 0 if self.cycle else each.grid.values.ravel()[each.cells]
            with np.errstate(invalid="ignore", over="ignore"):
                variances = np.asarray(np.nanmean((columns - centre) ** 2, axis=0))
                spread = float(np.sqrt(np.average(variances, weights=each.areas)))
            rounding = 1e-12 * np.abs(centre).max()
            variables.append(replace(each, spread=spread if rounding < spread < np.inf else 1.0))
        return replace(self, variables=variables)

    def column_name(self, column: int) -> str:
        for each in self.variables[:-1]:
            if column < len(each.cells):
                return each.cell_name(column)
            column -= len(each.cells)
        return self.variables[-1].cell_name(column)


def _plain(attributes: dict[Any, Any]) -> dict[str, str]:
    return {name: str(attributes[name]) for name in _KEPT_ATTRIBUTES if name in attributes}


def _as_record(grid: Any) -> dict[str, Any]:
    """`to_dict` would turn the arrays into lists, or leave them in xarray's own types."""

    def part(each: Any) -> dict[str, Any]:
        return {"dims": list(each.dims), "data": np.asarray(each.values), "attrs": dict(each.attrs)}

    return part(grid) | {"name": grid.name, "coords": {name: part(each) for name, each in grid.coords.items()}}
