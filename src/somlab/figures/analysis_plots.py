"""`analysis.plot`: the map's figures with its clusters and samples filled in, and those of the statistics."""

from typing import Any

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from somlab.analysis.result import Analysis
from somlab.compute.compiler import Array
from somlab.errors import SomlabError
from somlab.figures.charts import draw_curve, draw_dendrogram, draw_profiles
from somlab.figures.cytometry import draw_abundance, draw_heatmap, draw_stars
from somlab.figures.lattice import Lattice
from somlab.figures.overview import draw_overview
from somlab.figures.planes import draw_planes
from somlab.figures.plots import MOST_PLANES
from somlab.figures.result_plots import ResultPlots
from somlab.figures.style import shortened

_HEIGHTS = {
    "ward": "Height (Ward's distance)",
    "average": "Mean distance",
    "consensus": "Share of the refits that separate them",
}


class AnalysisPlots(ResultPlots):
    """`overlay` and `pies` also take the name of an environment or label column."""

    def __init__(self, analysis: Analysis) -> None:
        super().__init__(analysis.som)
        self.analysis, self.lattice = analysis, Lattice(analysis.som.grid_, analysis.clusters.of_units)

    def overview(self, *, greyscale: bool = False) -> Figure:
        """A whole figure, 180 mm wide: the map, the indicators, and the environment or else the U-matrix."""
        self._require_variables()
        return draw_overview(self, greyscale)

    def profiles(self, ax: Axes | None = None, *, most: int = 40, letters: int = 34, greyscale: bool = False) -> Axes:
        """What marks each cluster: `most` variables, taken from the clusters in turn. A star shows `marks`."""
        self._require_variables()
        table = self.analysis.indicators.reset_index(drop=True)
        table["strength"] = self.analysis.profiles.abs().max(axis=1).to_numpy()
        table["turn"] = table.groupby("cluster")["strength"].rank(ascending=False, method="first")
        shown = table.sort_values("turn", kind="stable").head(most).sort_values(["cluster", "turn"])
        label = "Indicator value" if self.analysis.community else "SDs from the overall mean"
        profiles, marks = self.analysis.profiles.iloc[shown.index], shown["marks"].tolist()
        sizes = np.bincount(self.analysis.clusters.of_units - 1, self.analysis.study.hits).astype(int).tolist()
        return draw_profiles(profiles, marks, sizes, label, letters, ax, self.palette(greyscale))

    def environment(self, ax: Axes | None = None, *, greyscale: bool = False) -> Axes:
        """A small map of each environment column that holds numbers (the first 48). Empty units stay white."""
        if self.analysis.overlays.empty:
            raise SomlabError("The analysis has no environment column of numbers: pass env to analyze.")
        overlays, note = self.analysis.overlays.iloc[:, :MOST_PLANES], "The mean of each unit's samples"
        return draw_planes(self.lattice, overlays, note, ax, self.palette(greyscale))

    def dendrogram(self, ax: Axes | None = None, *, greyscale: bool = False) -> Axes:
        """`clusters.tree`, with each leaf in the colour of the cluster that it has on the map."""
        study, tree = self.analysis.study, self.analysis.clusters.tree
        if (units := tree.units) is not None:
            names = self.analysis.table.index
            leaves = [
                _as_many_as_fit(names[study.match.unit == unit])
                if study.hits[unit] and study.hits.max() <= 6
                else f"unit {unit} (n={study.hits[unit]:,})"
                for unit in units
            ]
        else:
            units = study.match.unit[study.witnesses]
            leaves = [shortened(name, 40) for name in self.analysis.table.index[study.witnesses]]
        clusters = self.analysis.clusters.of_units[units]
        return draw_dendrogram(tree.linkage, leaves, clusters, _HEIGHTS[tree.method], ax, self.palette(greyscale))

    def heatmap(self, ax: Axes | None = None, *, greyscale: bool = False) -> Axes:
        """Each cluster's label, share and median markers."""
        return draw_heatmap(self.analysis, ax, self.palette(greyscale))

    def stars(self, ax: Axes | None = None, *, greyscale: bool = False) -> Axes:
        """The minimum spanning tree of the map, with a star plot of twelve markers at most in each node."""
        return draw_stars(self.analysis, ax, self.palette(greyscale))

    def abundance(self, name: str | None = None, ax: Axes | None = None, *, greyscale: bool = False) -> Axes:
        """The files' shares by a design column, by default the first, in the twelve clusters that differ most."""
        return draw_abundance(self.analysis, name, ax, self.palette(greyscale))

    def training(self, ax: Axes | None = None, *, greyscale: bool = False) -> Axes:
        """The quantization error after each epoch."""
        return draw_curve(
            self.analysis.training_curve, self.analysis.quality.quantization_error, ax, self.palette(greyscale)
        )

    def _place(self, X: Any, errors: Any = None) -> tuple[Array, pd.Index | None]:
        if X is None and errors is None:
            return self.analysis.study.match.unit, self.analysis.table.index
        return super()._place(X, errors)

    def _aligned(self, values: Any, X: Any, errors: Any = None) -> tuple[Array, pd.Series]:
        return super()._aligned(self.analysis.label(values) if isinstance(values, str) else values, X, errors)


def _as_many_as_fit(names: pd.Index, letters: int = 40) -> str:
    shown = [shortened(name, letters) for name in names]
    while len(", ".join(shown)) > letters:
        shown.pop()
    return ", ".join(shown) + f" +{len(names) - len(shown)}" * (len(shown) < len(names))
