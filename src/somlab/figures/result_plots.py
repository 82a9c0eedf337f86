"""The part of `analysis.plot` that a paper's results need: differences, ordinations, time, place and ions."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from somlab.analysis.result import Analysis
from somlab.compute.compiler import Array
from somlab.core.sampling import fixed_sample
from somlab.errors import SomlabError, listed
from somlab.estimators import parameters
from somlab.figures.boxes import Column, draw_box_panels, draw_boxes
from somlab.figures.charts import draw_bars
from somlab.figures.ordinations import draw_comparison, draw_ordination
from somlab.figures.piper import draw_piper
from somlab.figures.plots import MOST_PLANES, MapPlots
from somlab.figures.predictions import draw_agreement, draw_confusion
from somlab.figures.sites import draw_sites
from somlab.figures.timelines import MOST_TIMELINES, draw_timeline, draw_trajectories, fitting_paths, most_visited

MOST_BARS, MOST_PIPER_POINTS = 25, 5000
_ARROWS = ("auto", "environment", "variables", "none")


class ResultPlots(MapPlots):
    analysis: Analysis

    def boxes(
        self, name: str | Sequence[str] | None = None, ax: Axes | None = None, *, greyscale: bool = False
    ) -> Axes:
        """Box plots by cluster of one column of numbers or several: by default the environment's, and diversity."""
        found, count, palette = self.analysis.differences, self.analysis.n_clusters, self.palette(greyscale)
        if isinstance(name, str):
            return draw_boxes(found, self._column(name), count, ax, palette)
        columns = self.boxed() if name is None else [self._column(each) for each in name]
        if not columns:
            raise SomlabError("The analysis has no environment column of numbers: name the variables to draw.")
        return draw_box_panels(found, columns, count, ax, palette)

    def variables(self, ax: Axes | None = None, *, greyscale: bool = False) -> Axes:
        """Box plots by cluster of the variables that made the map (the first 48), in their original units."""
        self._require_variables()
        found, columns = self.analysis.differences, self.boxed(["variable"])
        if not columns:
            raise SomlabError("The map was made from categories alone: draw them with plot.pies.")
        return draw_box_panels(found, columns, self.analysis.n_clusters, ax, self.palette(greyscale))

    def boxed(self, kinds: Sequence[str] = ("environment", "diversity")) -> list[Column]:
        """The first columns of each kind: by default, those that `boxes` draws."""
        columns = list(self.analysis.differences.values)
        return [column for kind in kinds for column in [each for each in columns if each[0] == kind][:MOST_PLANES]]

    def structuring(self, ax: Axes | None = None, *, most: int = MOST_BARS, greyscale: bool = False) -> Axes:
        """The species with the greatest structuring index."""
        return draw_bars(self.analysis.structuring.nlargest(most), "Structuring index", ax, self.palette(greyscale))

    def ordination(
        self, ax: Axes | None = None, *, method: str | None = None, arrows: str = "auto", greyscale: bool = False
    ) -> Axes:
        """The samples by "pca", "ca", "pcoa" or "nmds": by default PCA, or PCoA if the map is not Euclidean.

        `arrows` are of the "environment", the "variables" or "none": by default the first, if it has two numbers.
        """
        method, arrows = method or self.usual_ordination, parameters.choice("arrows", arrows, _ARROWS)
        return draw_ordination(self.analysis, method, arrows, ax, self.palette(greyscale))

    @property
    def usual_ordination(self) -> str:
        return "pca" if self.som.metric_.euclidean else "pcoa"

    def comparison(self, ax: Axes | None = None, *, arrows: str = "auto", greyscale: bool = False) -> Axes:
        """The map beside each ordination and the UPGMA tree, all in the map's colours."""
        arrows = parameters.choice("arrows", arrows, _ARROWS)
        return draw_comparison(self.analysis, self.lattice, arrows, ax, self.palette(greyscale))

    def trajectories(
        self, subjects: Sequence[object] | None = None, ax: Axes | None = None, *, greyscale: bool = False
    ) -> Axes:
        """Each subject's path across the map: by default of the 24 with the most visits."""
        visits, most = self.analysis.trajectories, fitting_paths(self.lattice)
        if subjects is not None:
            wanted = [str(subject) for subject in np.atleast_1d(np.asarray(subjects, object))]
            if unknown := sorted(set(wanted) - set(names := visits["subject"].astype(str))):
                raise SomlabError(f"There is no subject {listed(unknown)}: choose from {listed(names.unique())}.")
            visits, most = visits[names.isin(wanted).to_numpy()], len(wanted)
        paths = most_visited(visits, most)
        return draw_trajectories(self.lattice, paths, *self._subject_and_time, ax, self.palette(greyscale))

    def timeline(self, ax: Axes | None = None, *, most: int = MOST_TIMELINES, greyscale: bool = False) -> Axes:
        """The cluster of each visit, with a row for each of the subjects that have the most visits."""
        paths = most_visited(self.analysis.trajectories, most)
        return draw_timeline(paths, *self._subject_and_time, ax, self.palette(greyscale))

    def sites(self, ax: Axes | None = None, *, greyscale: bool = False) -> Axes:
        """The sites at their coordinates."""
        if (places := self.analysis.coordinates) is None:
            raise SomlabError("No coordinates were found: head two columns longitude and latitude, or x and y.")
        names = self.analysis.study.descriptors.subject_names
        names = self.analysis.table.index.to_flat_index() if names is None else names
        return draw_sites(places, self._clusters, names.to_numpy(), ax, self.palette(greyscale))

    def piper(self, ax: Axes | None = None, *, greyscale: bool = False) -> Axes:
        """Piper's diagram of the samples that have all the major ions, 5,000 at most."""
        if (ions := self.analysis.ions) is None:
            raise SomlabError(
                "A Piper diagram needs Ca, Mg, Na, Cl, SO4, and HCO3 or alkalinity as CaCO3, with their units: "
                "head them like 'Ca (mg/L)', or give ion_units."
            )
        rows = fixed_sample(np.flatnonzero(ions["Ca"].notna().to_numpy() & (self._clusters > 0)), MOST_PIPER_POINTS)
        return draw_piper(ions.iloc[rows], self._clusters[rows], ax, self.palette(greyscale))

    def prediction(self, ax: Axes | None = None, *, greyscale: bool = False) -> Axes:
        """The held-out predictions: a confusion matrix of classes, or observed against predicted numbers."""
        if not (found := self.analysis.prediction):
            raise SomlabError("Nothing was predicted: name a column in map_table(..., predict=).")
        if found.of_classes:
            return draw_confusion(found.confusion, found.target.name, ax, self.palette(greyscale))
        whole = "abundance, scaled" if self.analysis.community else "value, scaled"
        name = whole if found.target.kind == "variables" else found.target.name
        return draw_agreement(found.observed, found.predicted, name, ax, self.palette(greyscale))

    @property
    def _species(self) -> Sequence[str]:
        return list(self.analysis.table.columns) if self.analysis.community else ()

    @property
    def _clusters(self) -> Array:
        return self.analysis.clusters.of_rows(self.analysis.study.match.unit)

    @property
    def _subject_and_time(self) -> tuple[str, str]:
        descriptors = self.analysis.study.descriptors
        return descriptors.subject_noun or "", descriptors.time or ""

    def _column(self, name: str) -> Column:
        for kind, own in self.analysis.differences.values:
            if own == name:
                return kind, own
        self.analysis.label(name)  # says so if there is no such column at all
        raise SomlabError("Box plots need numbers: draw classes with plot.pies.")
