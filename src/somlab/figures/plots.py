"""`som.plot`: the figures that need only a fitted map."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from sklearn.utils.validation import check_is_fitted

from somlab.analysis.descriptors import is_measured
from somlab.analysis.distances import between_samples
from somlab.analysis.environment import counts_by
from somlab.analysis.prototypes import (
    full_umatrix,
    plane_order,
    planes_caption,
    prototypes,
    shades,
    species_mapped,
)
from somlab.compute.compiler import Array
from somlab.errors import SomlabError, listed
from somlab.estimators.fields import layout_of
from somlab.estimators.sammon import Sammon
from somlab.estimators.som import SOM
from somlab.estimators.unit_stats import in_order_of, statistic_by_unit, title_of, units_and_names
from somlab.figures.lattice import Lattice
from somlab.figures.maps import draw_hits, draw_pies, draw_umatrix, draw_values
from somlab.figures.names import draw_names
from somlab.figures.patterns import draw_patterns, label_of
from somlab.figures.planes import draw_planes
from somlab.figures.scatter import draw_projection
from somlab.figures.style import Palette, latin_names

MOST_PLANES, MOST_PROJECTED_UNITS = 48, 2500
_MOST_SLICES = 12


class MapPlots:
    """Each method draws on `ax`, or on a new figure, and returns the axes. `greyscale=True` suits print.

    `X` is a table to place on the map; without it the training rows are shown. `errors` are X's, as in `predict`.
    A map that `somlab map` wrote shows its clusters.
    """

    def __init__(self, som: SOM) -> None:
        check_is_fitted(som)
        clusters = som.metadata_.get("unit_clusters")
        self.som, self.lattice = som, Lattice(som.grid_, None if clusters is None else np.asarray(clusters))

    def palette(self, greyscale: bool = False) -> Palette:
        """The clusters' colours, which `colour(cluster - 1)` and the paler `tint(cluster - 1)` give."""
        return self.lattice.palette(greyscale, latin_names(self._species))

    @property
    def _species(self) -> Sequence[str]:
        return species_mapped(self.som)

    def umatrix(self, ax: Axes | None = None, *, greyscale: bool = False) -> Axes:
        """The distances between neighbouring units: dark ridges part unlike regions."""
        return draw_umatrix(self.lattice, full_umatrix(self.som), ax, self.palette(greyscale))

    def samples(self, X: Any = None, ax: Axes | None = None, *, errors: Any = None, greyscale: bool = False) -> Axes:
        """Each sample's name in its unit; where they do not all fit, their count."""
        units, names = self._place(X, errors)
        return draw_names(
            self.lattice, units, pd.RangeIndex(len(units)) if names is None else names, ax, self.palette(greyscale)
        )

    def hits(self, X: Any = None, ax: Axes | None = None, *, errors: Any = None, greyscale: bool = False) -> Axes:
        """The number of samples in each unit."""
        units = self._place(X, errors)[0]
        hits = np.bincount(units[units >= 0], minlength=self.som.grid_.n_units)
        return draw_hits(self.lattice, hits, ax, self.palette(greyscale))

    def planes(
        self, variables: Sequence[str] | None = None, ax: Axes | None = None, *, greyscale: bool = False
    ) -> Axes:
        """A small map of each variable. By default like ones lie together, and of many, the 48 that vary most."""
        self._require_variables()
        note, every = f"In {planes_caption(self.som)}", prototypes(self.som)
        shown = plane_order(self.som, MOST_PLANES) if variables is None else _positions(every, variables)
        if variables is None and len(shown) < every.shape[1]:
            note += f"; the {len(shown)} of {every.shape[1]:,} that vary most"
        return draw_planes(
            self.lattice, every.iloc[:, shown], note, ax, self.palette(greyscale), shades(self.som)[:, shown]
        )

    def plane(self, variable: str, ax: Axes | None = None, *, greyscale: bool = False) -> Axes:
        """One variable's plane, with a colour bar."""
        self._require_variables()
        every = prototypes(self.som)
        name, values = next(every.iloc[:, _positions(every, [variable])].items())
        label = self.som.scaler_.units.capitalize()
        return draw_values(self.lattice, values.to_numpy(), name, label, ax, self.palette(greyscale))

    def overlay(
        self,
        values: Any,
        X: Any = None,
        ax: Axes | None = None,
        *,
        statistic: Any = "mean",
        errors: Any = None,
        greyscale: bool = False,
    ) -> Axes:
        """Each unit's mean, or any `statistic` of `unit_stats`, of a number that each sample has, such as its altitude.

        Units that have too few values stay white.
        """
        label = title_of(statistic)
        units, column = self._aligned(values, X, errors)
        if not is_measured(column):
            raise SomlabError("An overlay needs numbers: draw classes with plot.pies.")
        found = statistic_by_unit(units, self.som.grid_.n_units, column, statistic).to_numpy(float)
        name = "" if column.name is None else str(column.name)
        blank = "Too few values" if np.isnan(found[units[units >= 0]]).any() else "No samples"
        return draw_values(self.lattice, found, name, label, ax, self.palette(greyscale), blank)

    def patterns(
        self,
        X: Any = None,
        ax: Axes | None = None,
        *,
        variable: str | None = None,
        departures: bool = False,
        greyscale: bool = False,
    ) -> Axes:
        """For a map of fields: each unit's pattern, with its share of the time steps, all on one colour scale.

        With `departures`, the shading is the difference from the training field's mean, under the pattern's contours.
        Of several variables it shows `variable`, or the first.
        """
        layout, patterns = layout_of(self.som), self.som.patterns()
        known = {each.grid.name: each for each in layout.variables}
        name = next(iter(known)) if variable is None else variable
        if name not in known:
            raise SomlabError(f"The map has no variable {name!r}: choose from {listed(known)}.")
        patterns, lines = patterns[name] if layout.of_dataset else patterns, None
        if departures and not self.som.scaler_.restores_units:
            raise SomlabError(f"The {self.som.scaler_.name} scaling cannot be undone, so there are no departures.")
        label = label_of(patterns, departures and not layout.cycle)
        if departures and not layout.cycle:  # anomalies have no mean
            patterns, lines = patterns.copy(data=patterns.values - known[name].grid.values), patterns
        units = self.som.labels_ if X is None else self._place(X)[0]
        hits = np.bincount(units[units >= 0], minlength=self.som.grid_.n_units)
        return draw_patterns(self.som.grid_, patterns, hits, label, ax, self.palette(greyscale), lines)

    def pies(
        self, classes: Any, X: Any = None, ax: Axes | None = None, *, errors: Any = None, greyscale: bool = False
    ) -> Axes:
        """The classes of each unit's samples. Past twelve classes, the rarest share a slice."""
        units, column = self._aligned(classes, X, errors)
        counts = counts_by(units, self.som.grid_.n_units, column)
        if counts.shape[1] > _MOST_SLICES:
            rare = counts.sum().sort_values(ascending=False, kind="stable").index[_MOST_SLICES - 1 :]
            counts = counts.drop(columns=rare).assign(**{f"{len(rare)} others": counts[rare].sum(axis=1)})
        return draw_pies(
            self.lattice, counts, "Class" if column.name is None else str(column.name), ax, self.palette(greyscale)
        )

    def projection(self, ax: Axes | None = None, *, greyscale: bool = False) -> Axes:
        """The units placed by their distances from each other, joined as on the map."""
        if self.som.grid_.n_units > MOST_PROJECTED_UNITS:
            raise SomlabError(f"A projection shows at most {MOST_PROJECTED_UNITS:,} units: use plot.umatrix.")
        sammon = Sammon(metric="precomputed", tol=1e-4).fit(between_samples(self.som.metric_, self.som.codebook_))
        return draw_projection(self.lattice, sammon.embedding_, sammon.stress_, ax, self.palette(greyscale))

    def _require_variables(self) -> None:
        if self.som.metric_.relational:
            raise SomlabError("A map of precomputed distances has no variables to draw: use plot.overlay or plot.pies.")

    def _place(self, X: Any, errors: Any = None) -> tuple[Array, pd.Index | None]:
        return units_and_names(self.som, X, errors)

    def _aligned(self, values: Any, X: Any, errors: Any = None) -> tuple[Array, pd.Series]:
        units, names = self._place(X, errors)
        values = in_order_of(values, names)
        if np.shape(values) != units.shape:
            raise SomlabError(
                f"Give one value for each of the {len(units):,} samples, not the shape {np.shape(values)}."
            )
        return units, pd.Series(values, name=getattr(values, "name", None))


def _positions(planes: pd.DataFrame, wanted: Any) -> Array:
    """Of columns that are given by name, or by position."""
    wanted = [wanted] if isinstance(wanted, str) else list(wanted)
    places = {name: place for place, name in enumerate(planes.columns)} | {
        place: place for place in range(planes.shape[1])
    }
    unknown = [name for name in wanted if name not in places]
    if unknown or not wanted:
        raise SomlabError(f"The map has no variable {listed(unknown)}: choose from {listed(planes.columns)}.")
    return np.array([places[name] for name in wanted])
