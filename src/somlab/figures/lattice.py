"""The outlines of a map's units and clusters. Row 0 is at the top, as in a table."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection, PolyCollection
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from somlab.analysis.prototypes import touching_on_page
from somlab.core.grid import Grid
from somlab.figures.colours import cluster_colours
from somlab.figures.fitted_text import points_per_unit
from somlab.figures.style import FAINT, INK, MUTED, Palette, add_legend, axes_or_new, cluster_names, swatch

_ANGLES = np.radians(np.arange(30, 390, 60))
_HEXAGON = np.column_stack([np.cos(_ANGLES), np.sin(_ANGLES)]) / np.sqrt(3)
_SQUARE = np.array([[-0.5, -0.5], [0.5, -0.5], [0.5, 0.5], [-0.5, 0.5]])
_MOST_VECTOR_CELLS = 12_000
MOST_IN_LEGEND = 20  # of more clusters, the numbers on the map are the key
_NUMBER_POINTS = 18  # the room that a row's or column's number needs


@dataclass(frozen=True)
class Lattice:
    grid: Grid
    clusters: NDArray[np.intp] | None = None

    @property
    def positions(self) -> NDArray[np.float64]:
        return self.grid.positions

    @property
    def outline(self) -> NDArray[np.float64]:
        return _HEXAGON if self.grid.hexagonal else _SQUARE

    @property
    def extent(self) -> NDArray[np.float64]:
        """The width and height of the drawn map."""
        return np.asarray(np.ptp(self.positions, axis=0) + np.ptp(self.outline, axis=0))

    def palette(self, greyscale: bool = False, italics: frozenset[str] = frozenset()) -> Palette:
        """The colours that every figure of this map, and the report's page, give its clusters."""
        if self.clusters is None:
            return Palette(greyscale, italics=italics)
        colours = cluster_colours(self.clusters.max(), self.clusters[self.grid.edges] - 1, greyscale)
        return Palette(greyscale, colours, italics)

    def umatrix_centres(self) -> NDArray[np.float64]:
        """Where the full U-matrix's cells lie: on the units and halfway between them."""
        rows, cols = (index.ravel() for index in np.indices([2 * side - 1 for side in self.grid.shape]))
        if not self.grid.hexagonal:
            return np.column_stack([cols / 2, rows / 2])
        return np.column_stack([cols / 2 + np.array([0, 0.25, 0.5, 0.25])[rows % 4], rows / 2 * np.sqrt(0.75)])

    def borders(self) -> NDArray[np.float64]:
        """The sides that units of different clusters share, as line segments."""
        if self.clusters is None:
            return np.empty((0, 2, 2))
        edges = self.grid.edges[touching_on_page(self.grid)]
        ends = self.positions[edges[self.clusters[edges[:, 0]] != self.clusters[edges[:, 1]]]]
        side = np.linalg.norm(self.outline[1] - self.outline[0])
        half = (ends[:, 1] - ends[:, 0])[:, ::-1] * [-side / 2, side / 2]
        return np.stack([ends.mean(axis=1) - half, ends.mean(axis=1) + half], axis=1)

    def axes(self, ax: Axes | None, unit_inches: float = 0.6, most_inches: float = 7.5) -> Axes:
        """Axes that frame the map, with rows and columns numbered as in the tables."""
        inches = self.extent * min(max(unit_inches, 4.5 / self.extent.max()), most_inches / self.extent.max())
        ax = axes_or_new(ax, *np.maximum(inches / 0.77, 1.5))
        left, top = self.outline.min(axis=0) - 0.05
        ax.set(xlim=(left, left + self.extent[0] + 0.1), ylim=(top + self.extent[1] + 0.1, top), aspect="equal")
        ax.apply_aspect()
        closest = int(np.ceil(_NUMBER_POINTS / points_per_unit(ax)))
        rows, cols = (np.arange(0, side, max(closest, -(-side // 12))) for side in self.grid.shape)
        ax.set_xticks(cols, map(str, cols))
        ax.set_yticks(self.positions[rows * self.grid.shape[1], 1], map(str, rows))
        ax.tick_params(bottom=False, left=False, length=0, labelsize=7, labelcolor=MUTED)
        ax.set_xlabel("Column", fontsize=7, color=MUTED, labelpad=1)
        ax.set_ylabel("Row", fontsize=7, color=MUTED, labelpad=1)
        ax.spines[:].set_visible(False)
        return ax

    def draw_cells(
        self, ax: Axes, centres: NDArray[np.float64] | None = None, size: Any = 1.0, **style: Any
    ) -> PolyCollection:
        centres = self.positions if centres is None else centres
        defaults: dict[str, Any] = {"edgecolors": "face", "linewidths": 0.3}
        corners = centres[:, None] + np.reshape(size, (-1, 1, 1)) * self.outline
        cells = PolyCollection(corners, rasterized=len(centres) > _MOST_VECTOR_CELLS, **defaults | style)  # type: ignore[arg-type]
        ax.add_collection(cells, autolim=False)
        return cells

    def draw_ground(self, ax: Axes, palette: Palette | None = None) -> None:
        """Empty units and the cluster borders. With a palette, each cluster is tinted."""
        if palette is None or self.clusters is None:
            self.draw_cells(ax, facecolors="white", edgecolors=FAINT, linewidths=0.6)
        else:
            tints = [palette.tint(cluster - 1) for cluster in self.clusters]
            self.draw_cells(ax, facecolors=tints, edgecolors="white", linewidths=0.8)
        self.draw_borders(ax)

    def add_key(self, ax: Axes, palette: Palette, hits: NDArray[np.intp], empty: bool = False) -> None:
        """Each cluster's tint and number of samples, and with `empty` the white of a unit that has none."""
        entries = {}
        if self.clusters is not None and 1 < len(clusters := np.unique(self.clusters)) <= MOST_IN_LEGEND:
            names = cluster_names(clusters.tolist(), np.bincount(self.clusters, hits)[clusters].astype(int).tolist())
            entries = {name: swatch(facecolor=palette.tint(n - 1)) for name, n in zip(names, clusters, strict=True)}
        title = "Cluster" if entries else f"n = {hits.sum():,}"
        if entries := entries | ({"No samples": swatch(facecolor="white")} if empty else {}):
            add_legend(ax, entries, title, ncols=1)

    def draw_borders(self, ax: Axes, origins: Any = ((0, 0),), width: float = 1.6) -> None:
        segments = (np.asarray(origins)[:, None, None] + self.borders()).reshape(-1, 2, 2)
        broken = np.pad(segments, ((0, 0), (0, 1), (0, 0)), constant_values=np.nan)  # one path draws sooner than many
        lines = LineCollection([broken.reshape(-1, 2)], colors=INK, linewidths=width, capstyle="round", zorder=2.5)
        ax.add_collection(lines, autolim=False)

    def pieces(self) -> dict[int, NDArray[np.intp]]:
        """The units of each unbroken piece of a cluster, by its most central. Stray specks are left out."""
        if self.clusters is None:
            return {}
        inner = self.grid.edges[touching_on_page(self.grid) & np.equal(*self.clusters[self.grid.edges.T])]
        graph = csr_array((np.ones(len(inner)), tuple(inner.T.astype(np.int32))), shape=(self.grid.n_units,) * 2)
        piece_of, pieces = connected_components(graph, directed=False)[1], {}
        sizes = np.bincount(piece_of)[piece_of]
        largest = pd.Series(sizes).groupby(self.clusters).transform("max").to_numpy()
        for piece in np.unique(piece_of[sizes >= np.minimum(largest, self.grid.n_units / 100)]):
            own = np.flatnonzero(piece_of == piece)
            offsets = self.positions[own] - self.positions[own].mean(axis=0)
            pieces[int(own[np.linalg.norm(offsets, axis=1).argmin()])] = own
        return pieces

    def number_places(self) -> Iterator[tuple[NDArray[np.float64], int]]:
        """Where each cluster's number goes: on a corner between units, where it hides no name or mark."""
        if self.clusters is None or self.clusters.max() == 1:
            return
        for unit, piece in self.pieces().items():
            corners, own = self.positions[unit] + self.outline, np.isin(np.arange(self.grid.n_units), piece)
            around = np.linalg.norm(corners[:, None] - self.positions, axis=2) < 0.8
            inner = ~(around & ~own).any(axis=1) & (around.sum(axis=1) > 1)
            nearness = -np.linalg.norm(corners - self.positions[own].mean(axis=0), axis=1)
            corner = (nearness + 9 * inner).argmax()
            # On a border it would be anyone's and on the rim no one's, so there it goes in its unit, over the names.
            above = self.positions[unit] + (np.array([0, -0.44]) if self.grid.hexagonal else np.array([-0.38, -0.38]))
            yield corners[corner] if inner[corner] else above, int(self.clusters[unit])

    def number_clusters(self, ax: Axes) -> None:
        badge = {"boxstyle": "circle,pad=0.2", "facecolor": INK, "edgecolor": "white", "linewidth": 0.6}
        points = 0.3 * points_per_unit(ax)
        for (x, y), cluster in self.number_places():
            text = ax.text(x, y, str(cluster), ha="center", va="center", bbox=badge, zorder=4)
            text.set(color="white", fontsize=np.clip(points, 4.5, 8 if cluster < 10 else 6), weight="bold")
