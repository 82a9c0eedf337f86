"""The map beside the classical ordinations and UPGMA of the same table, after Giraudel and Lek (2001)."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import pandas as pd
from scipy.cluster.hierarchy import cophenet
from scipy.spatial.distance import pdist, squareform

from somlab.analysis.distances import between_samples, filled
from somlab.analysis.neighbours import Neighbours
from somlab.analysis.ordination import (
    FEWEST_SAMPLES,
    METHODS,
    Ordination,
    correspondence_analysis,
    nonmetric_scaling,
    pcoa,
    principal_components,
)
from somlab.analysis.partitions import tree_of
from somlab.analysis.study import Study
from somlab.compute.compiler import Array
from somlab.compute.threads import serial_blas
from somlab.core.metrics import metric_named
from somlab.core.sampling import fixed_sample
from somlab.errors import SomlabError, listed

MOST_SAMPLES, _NMDS_STARTS = 800, 20


class _Distances:
    """(rows, rows) distances, ranked once for all the comparisons that they enter."""

    def __init__(self, matrix: Array, title: str = "") -> None:
        self.matrix, self.title, self.neighbours = matrix, title, Neighbours(matrix)

    @cached_property
    def ranks(self) -> Array:
        """Ties share their mean rank. SciPy's `rankdata` sorts stably, which takes several times as long."""
        pairs = squareform(self.matrix / (self.matrix.max() or 1), checks=False).round(12)
        _, value_of, counts = np.unique(pairs, return_inverse=True, return_counts=True)
        return np.asarray((np.cumsum(counts) - (counts - 1) / 2)[value_of])

    def kept_by(self, picture: "_Distances") -> list[float]:
        ours, theirs = self.neighbours, picture.neighbours
        return [ours.confirm(theirs), theirs.confirm(ours), _correlation(self.ranks, picture.ranks)]


@dataclass(frozen=True, eq=False)
class Classical:
    """The classical methods as their users run them, each worked out on first use.

    PCA takes the map's scaling. A community's CA takes its abundances, and its PCoA, NMDS and UPGMA their Bray-Curtis
    distances. For measurements those three take the map's distances.
    """

    study: Study
    names: pd.Index  # of all the samples
    columns: pd.Index

    @cached_property
    def rows(self) -> Array:
        """The samples that are compared: those on the map, or a random 800. Abundances must not all be zero."""
        rows = fixed_sample(self.study.placed, MOST_SAMPLES)
        return rows[(self.study.values[rows] > 0).any(axis=1)] if self.study.community else rows

    @property
    def methods(self) -> list[str]:
        """Those that suit the table. On Euclidean distances PCoA would repeat PCA."""
        if len(self.rows) < FEWEST_SAMPLES:
            return []
        suits = {
            "pca": not self.study.of_distances,
            "ca": self.study.community,
            "pcoa": self.study.community or not self.study.rows.metric.euclidean,
        }
        return [method for method in METHODS if suits.get(method, True)]

    def ordination(self, method: str) -> Ordination:
        if method not in self.methods:
            choice = f"choose from {listed(self.methods)}" if self.methods else "it has too few samples"
            raise SomlabError(f"This table has no ordination {method!r}: {choice}.")
        if method not in self._ordinations:
            with serial_blas():
                result = self._ordinate(method)
            self._ordinations[method] = replace(result, scores=result.scores.set_axis(self.names[self.rows]))
        return self._ordinations[method]

    @cached_property
    def upgma(self) -> Array:
        """SciPy's linkage."""
        return tree_of(self._usual.matrix, "average")

    @property
    def distance(self) -> str:
        """That of PCoA, NMDS and UPGMA."""
        return self._usual.title

    @cached_property
    def table(self) -> pd.DataFrame:
        """Each method is judged twice: by the distance that it tries to keep, and by the map's."""
        ordinations = [self.ordination(method) for method in self.methods or METHODS]
        units, of_map = self.study.match.unit[self.rows], self._of_map

        def judged(picture: Array, own: _Distances, **fit: float) -> dict[str, object]:
            shown, measures = _Distances(picture), ["trustworthiness", "continuity", "rank_correlation"]
            scores = [*own.kept_by(shown), *of_map.kept_by(shown)]
            names = measures + [f"{name}_in_map_distance" for name in measures]
            return {"distance": own.title, "samples": len(units), **dict(zip(names, scores, strict=True)), **fit}

        rows = {"SOM": judged(self.study.som.grid_.distance(units[:, None], units), of_map)}
        for each in ordinations:
            points, own = each.scores.to_numpy(), self._usual
            if each.variables is not None:  # all the axes of PCA or CA together hold its distances exactly
                same = each.method == "PCA" and self.study.rows.metric.euclidean
                own = of_map if same else _Distances(squareform(pdist(points)), each.distance)
            explained = np.nan if each.explained is None else each.explained.iloc[:2].sum()
            rows[each.method] = judged(squareform(pdist(points[:, :2])), own, explained=explained, stress=each.stress)
        heights = cophenet(self.upgma)
        cophenetic = _correlation(heights, squareform(self._usual.matrix, checks=False))
        rows["UPGMA"] = judged(squareform(heights), self._usual, cophenetic_correlation=cophenetic)
        return pd.DataFrame.from_dict(rows, orient="index").rename_axis("method")

    @cached_property
    def _ordinations(self) -> dict[str, Ordination]:
        return {}

    def _ordinate(self, method: str) -> Ordination:
        if method == "pca":
            scaled = self.study.rows.data[self.rows] * np.sqrt(self.study.rows.metric.weights)
            pca = principal_components(scaled, self.columns if scaled.shape[1] == len(self.columns) else None)
            return replace(pca, distance=self._scaled(pca.distance))
        if method == "ca":
            return correspondence_analysis(filled(self.study.values[self.rows]), self.columns)
        if method == "pcoa":
            return pcoa(self._usual.matrix, self.distance)
        return nonmetric_scaling(self._usual.matrix, self.distance, self.study.generator("nmds"), _NMDS_STARTS)

    def _scaled(self, title: str) -> str:
        scaling = self.study.som.scaler_.name
        return f"{title} ({scaling})" if scaling else title

    @cached_property
    def _of_map(self) -> _Distances:
        metric = self.study.rows.metric
        title = "given distances" if metric.relational else self._scaled(metric.title)
        return _Distances(between_samples(metric, self.study.rows.data[self.rows]), title)

    @cached_property
    def _usual(self) -> _Distances:
        if not self.study.community or self.study.rows.metric.for_communities:
            return self._of_map
        metric = metric_named("braycurtis")
        return _Distances(between_samples(metric, self.study.values[self.rows]), metric.title)


def _correlation(first: Array, second: Array) -> float:
    return float(np.corrcoef(first, second)[0, 1]) if np.ptp(first) and np.ptp(second) else np.nan
