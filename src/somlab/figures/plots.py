"""`som.plot`: the figures that need only a fitted map."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from sklearn.utils.validation import check_is_fitted

from somlab.analysis.descriptors import is_measured
from somlab.analysis.distances import between_samples
from somlab.analysis.environment import counts_by, means_by
from somlab.analysis.prototypes import (
    full_umatrix,
    plane_order,
    planes_caption,
    prototypes,
    shades,
)
from somlab.compute.compiler import Array
from somlab.data.alignment import joined_to
from somlab.errors import SomlabError, listed
from somlab.estimators.sammon import Sammon
from somlab.estimators.som import SOM
from somlab.figures.lattice import Lattice
from somlab.figures.maps import draw_hits, draw_pies, draw_umatrix, draw_values
from somlab.figures.names import draw_names
from somlab.figures.planes import draw_planes
from somlab.figures.scatter import draw_projection
from somlab.figures.style import Palette, latin_names

MOST_PLANES, MOST_PROJECTED_UNITS = 48, 2500
_MOST_SLICES = 12


class MapPlots:
    """Each method draws on `ax`, or on a new figure, and returns the axes. `greyscale=True` suits print.

    `X` is a table to place on the map; without it the training rows are shown.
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
        return getattr(self.som, "feature_names_in_", ()) if self.som.is_for_communities else ()

    def umatrix(self, ax: Axes | None = None, *, greyscale: bool = False) -> Axes:
        """The distances between neighbouring units: dark ridges part unlike regions."""
        return draw_umatrix(self.lattice, full_umatrix(self.som), ax, self.palette(greyscale))

    def samples(self, X: Any = None, ax: Axes | None = None, *, greyscale: bool = False) -> Axes:
        """Each sample's name in its unit; where they do not all fit, their count."""
        units, names = self._place(X)
        return draw_names(
            self.lattice, units, pd.RangeIndex(len(units)) if names is None else names, ax, self.palette(greyscale)
        )

    def hits(self, X: Any = None, ax: Axes | None = None, *, greyscale: bool = False) -> Axes:
        """The number of samples in each unit."""
        units = self._place(X)[0]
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

    def overlay(self, values: Any, X: Any = None, ax: Axes | None = None, *, greyscale: bool = False) -> Axes:
        """The mean in each unit of a number that each sample has, such as its altitude. Empty units stay white."""
        units, column = self._aligned(values, X)
        if not is_measured(column):
            raise SomlabError("An overlay needs numbers: draw classes with plot.pies.")
        means = means_by(units, self.som.grid_.n_units, column)
        name = "" if column.name is None else str(column.name)
        return draw_values(self.lattice, means, name, "Mean of the unit's samples", ax, self.palette(greyscale))

    def pies(self, classes: Any, X: Any = None, ax: Axes | None = None, *, greyscale: bool = False) -> Axes:
        """The classes of each unit's samples. Past twelve classes, the rarest share a slice."""
        units, column = self._aligned(classes, X)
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

    def _place(self, X: Any) -> tuple[Array, pd.Index | None]:
        """Each row's unit, and the rows' names if they are known."""
        if X is not None:
            data = self.som._dataset(X)
            return self.som.predict(data), data.index
        if not len(self.som.labels_):
            raise SomlabError("This map has no training rows to show: pass a table as X.")
        return self.som.labels_, None

    def _aligned(self, values: Any, X: Any) -> tuple[Array, pd.Series]:
        units, names = self._place(X)
        values = joined_to(values, names)
        if np.shape(values) != units.shape:
            raise SomlabError(
                f"Give one value for each of the {len(units):,} samples, not the shape {np.shape(values)}."
            )
        return units, pd.Series(values)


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
