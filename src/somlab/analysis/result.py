"""What `analyze` returns: everything that the report says about a table and its map, each part on first use."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any, Self

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

from somlab.analysis.abundance import design_of, differential_abundance
from somlab.analysis.clusters import MOST_CLUSTERS, Clusters, find_clusters
from somlab.analysis.comparison import Classical
from somlab.analysis.coordinates import find_coordinates
from somlab.analysis.descriptors import has_classes, is_measured
from somlab.analysis.differences import MOST_ROWS, Differences, compare_numbers
from somlab.analysis.environment import compare_clusters, counts_by, means_by
from somlab.analysis.indicators import Indicators, find_indicators
from somlab.analysis.ions import major_ions
from somlab.analysis.populations import Populations, describe_populations
from somlab.analysis.prediction import Prediction, predict_target
from somlab.analysis.prototypes import prototypes
from somlab.analysis.quality import HeldOut, Quality, measure_held_out, measure_quality
from somlab.analysis.species import diversity, structuring_index
from somlab.analysis.structure import Structure, assess_structure
from somlab.analysis.study import Study
from somlab.analysis.targets import Target
from somlab.analysis.training import fit_with_curve
from somlab.analysis.trajectories import count_transitions, follow_subjects
from somlab.compute.compiler import Array
from somlab.compute.threads import serial_blas
from somlab.errors import SomlabError, counted, listed, quiet
from somlab.estimators import parameters
from somlab.estimators.held_out import FOLDS, needs_refits
from somlab.estimators.placing import placement_table, with_named_index
from somlab.estimators.som import SOM

if TYPE_CHECKING:
    from somlab.figures.analysis_plots import AnalysisPlots


@dataclass(frozen=True, repr=False, eq=False)
class Analysis:
    """The result of `analyze`. `samples`, `units`, `indicators` and `environment` are the command's CSV files."""

    study: Study
    table: pd.DataFrame  # the variables that the map uses
    clustering: Any
    wanted_clusters: int | None
    shuffles: int | None
    target: Target | None = None
    cluster_names: tuple[str, ...] = ()  # from `named`: none, or one a cluster, which may be empty

    def __repr__(self) -> str:
        return f"<Analysis of {len(self.table):,} samples in {self.n_clusters} clusters>"

    def with_statistics(self) -> Self:
        """Does the slow parts now, while their progress is shown."""
        _ = self.clusters.stability
        if not self.has_populations:  # of a million cells, most callers want only the clusters
            _ = self.markers, self.environment, self.quality, self.structure
        return self

    def named(self, names: Sequence[str]) -> Self:
        """With these names for its clusters, in the order of their numbers. Nothing is worked out again."""
        if len(names) > self.n_clusters:
            raise SomlabError(f"There are {len(names)} names for {counted(self.n_clusters, 'cluster')}: give fewer.")
        names = (*names, *[""] * (self.n_clusters - len(names))) if any(names) else ()
        if names == self.cluster_names:
            return self  # which keeps what it works out later
        twin = replace(self, cluster_names=names)
        vars(twin).update(vars(self) | vars(twin))
        return twin

    def cluster_title(self, number: int) -> str:
        """Such as "Cluster 2", or "Cluster 2: Wet meadows"."""
        name = self.cluster_names[number - 1] if self.cluster_names else ""
        return f"Cluster {number}" + f": {name}" * bool(name)

    @cached_property
    @serial_blas()
    def structure(self) -> Structure:
        return assess_structure(self.study)

    @cached_property
    @serial_blas()
    def clusters(self) -> Clusters:
        return find_clusters(self.study, lambda: self.structure, self.clustering, self.wanted_clusters)

    @cached_property
    @serial_blas()
    def markers(self) -> Indicators:
        """Among thousands of cells every marker passes, so they are tested only if `shuffles` asks."""
        if self.study.of_distances:
            return Indicators(pd.DataFrame(columns=["cluster", "indval", "marks"]), pd.DataFrame())
        shuffles = 0 if self.shuffles is None and self.study.of_cells else self.shuffles
        return find_indicators(self.study, self.table.columns, self._groups, self.n_clusters, shuffles)

    @cached_property
    @serial_blas()
    def environment(self) -> pd.DataFrame:
        rng = self.study.generator("environment")
        return compare_clusters(self.study.descriptors, self._groups, self.n_clusters, rng, self.design_columns)

    @cached_property
    @serial_blas()
    def quality(self) -> Quality:
        return measure_quality(self.study)

    @property
    def _groups(self) -> Array:
        """Each row's cluster from 0, or -1."""
        return np.asarray(np.maximum(self.clusters.of_rows(self.study.match.unit) - 1, -1))

    @property
    def has_populations(self) -> bool:
        """Whether the clusters are read as a cytometrist's populations, by their medians and their shares."""
        return self.study.of_cells or self.clusters.method == "populations"

    @property
    def has_indicators(self) -> bool:
        """Whether the report says which variables mark each cluster. Of cells it describes populations instead."""
        return self.n_clusters > 1 and not (self.study.of_cells or self.study.of_distances)

    @cached_property
    def medoids(self) -> pd.Series:
        """For each cluster, the witness with the least sum of distances to its others."""
        rows = self.study.witnesses
        clusters = self._groups[rows] + 1
        totals = pd.Series((self.study.distances * (clusters[:, None] == clusters)).sum(axis=1))
        return totals.groupby(clusters).idxmin().map(lambda row: self.table.index[rows[row]]).rename_axis("cluster")

    @property
    def sample_noun(self) -> str:
        return "cell" if self.study.of_cells else "sample"

    @cached_property
    def phenotypes(self) -> Populations:
        hits = self.study.hits if self.study.file_hits is None else self.study.file_hits.sum()
        cells = np.bincount(self.clusters.of_units - 1, hits).astype(int)
        return describe_populations(self.study, self.table.columns, self._groups + 1, cells)

    @property
    def populations(self) -> pd.DataFrame:
        """Each cluster's `label`, `cells` and `share`, and the median of each variable."""
        return self.phenotypes.table

    @cached_property
    def abundance(self) -> pd.DataFrame:
        """Each file's share in each cluster, a row a file. Without files, each subject's, or else the whole table's."""
        specimen = self.study.descriptors.specimen
        if self.study.file_hits is not None:
            counts = self.study.file_hits.T.groupby(self.clusters.of_units).sum()
        elif specimen:
            counts = self.counts(specimen)
        else:
            counts = pd.DataFrame({"all": self.study.hits}).groupby(self.clusters.of_units).sum()
        return (counts / counts.sum()).T.rename_axis(index=specimen or "file", columns="cluster")

    @cached_property
    @serial_blas()
    def differential(self) -> pd.DataFrame:
        """For each column with one value a file, whether each cluster's share differs with it, tested across files."""
        return differential_abundance(self.abundance, self.study.descriptors, self.study.generator("abundance"))

    @property
    def design_columns(self) -> list[str]:
        """The labels that are tested across files, and so never across their cells."""
        return list(self.differential.index.unique("variable")) if self._by_file else []

    @property
    def _by_file(self) -> bool:
        """Whether the rows' files or donors are specimens to compare. The sites of another table are mapped instead."""
        specimen = self.study.descriptors.specimen
        meant = self.has_populations and (self.study.of_cells or specimen == "file" or self.clustering != "auto")
        return bool(specimen and meant)

    @cached_property
    def descriptive_labels(self) -> pd.DataFrame:
        """The labels that describe single rows: all, but for populations those that describe whole files."""
        descriptors = self.study.descriptors
        if not self._by_file:
            return self.labels
        return self.labels.drop(columns=[descriptors.specimen, *design_of(descriptors, self.abundance.index)])

    @property
    def som(self) -> SOM:
        return self.study.som

    @property
    def labels(self) -> pd.DataFrame:
        """The environment and the table's own label columns, a row a sample."""
        return self.study.descriptors.labels

    @property
    def community(self) -> bool:
        return self.study.community

    @property
    def n_clusters(self) -> int:
        return self.clusters.count

    @property
    def indicators(self) -> pd.DataFrame:
        return self.markers.table

    @property
    def profiles(self) -> pd.DataFrame:
        return self.markers.profiles

    @cached_property
    def samples(self) -> pd.DataFrame:
        """A sample that has no unit has -1 for its unit, row, column and cluster."""
        placed = placement_table(self.som, self.study.match, self.table.index, {"cluster": self.clusters.of_units})
        return with_named_index(placed.assign(stability=self.clusters.stability))

    @cached_property
    def units(self) -> pd.DataFrame:
        """Each unit's place, cluster, count of samples and U-matrix value, followed by its prototype."""
        row, col = np.divmod(np.arange(len(self.study.hits)), self.som.shape_[1])
        columns = {"row": row, "col": col, "cluster": self.clusters.of_units, "hits": self.study.hits}
        about = pd.DataFrame(columns | {"umatrix": self.som.umatrix().ravel()})
        taken = {"unit", *about.columns}
        values = prototypes(self.som).rename(columns=lambda name: f"{name} (variable)" if name in taken else name)
        return pd.concat([about, values], axis=1).rename_axis("unit")

    @cached_property
    def overlays(self) -> pd.DataFrame:
        """The mean in each unit of each environment column that holds numbers; NaN in an empty unit."""
        units, count = self.study.match.unit, len(self.study.hits)
        means = {
            name: means_by(units, count, column)
            for name, column in self.descriptive_labels.items()
            if is_measured(column)
        }
        return pd.DataFrame(means, pd.RangeIndex(count, name="unit")).dropna(axis=1, how="all")

    @cached_property
    def agreement(self) -> pd.DataFrame:
        """The adjusted Rand index of each column of classes with each number of clusters that was tried."""
        rows, counts = self.study.witnesses, self.clusters.scores.index
        partitions, agreement = [self.clusters.partitions[k][self.study.match.unit[rows]] for k in counts], {}
        for name, column in self.descriptive_labels.iloc[rows].items():
            of_classes = not is_measured(column) and has_classes(column) and column.nunique() <= MOST_CLUSTERS
            if of_classes and name not in self.study.descriptors.mapped:
                classes = pd.factorize(column)[0]
                agreement[name] = [
                    adjusted_rand_score(classes[classes >= 0], each[classes >= 0]) for each in partitions
                ]
        return pd.DataFrame(agreement, counts, dtype=float)

    @cached_property
    def held_out(self) -> HeldOut:
        """The fit to samples left out of training. On first use, five copies of the map are trained."""
        return measure_held_out(self.study)

    @property
    def flatters_its_samples(self) -> bool:
        """Whether each unit has so few samples that `quality` understates the error, and `held_out` can say how far."""
        trained_on = self.som.metadata_.get("streamed_rows", len(self.study.placed))
        return trained_on >= FOLDS and needs_refits(self.som, trained_on)

    @cached_property
    def training_curve(self) -> pd.Series:
        """The quantization error by epoch. Unless the fit recorded it, a copy of the map is trained on the table."""
        som = self.som
        if "training_curve" not in som.metadata_:
            with quiet():
                twin = som._in_scaled_space().set_params(callback=None)
                som = fit_with_curve(twin, pd.DataFrame(self.study.rows.data))
        return pd.Series(dict(som.metadata_["training_curve"]), dtype=float).rename_axis("epoch")

    @cached_property
    def prediction(self) -> Prediction | None:
        """With `map_table(predict=...)`, the cross-validated predictions and their scores."""
        return predict_target(self.study, self.table, self.target) if self.target else None

    @cached_property
    def classical(self) -> Classical:
        """The ordinations and the UPGMA tree of the same table."""
        return Classical(self.study, self.table.index, self.table.columns)

    @property
    def comparison(self) -> pd.DataFrame:
        """How well the map, each ordination and UPGMA keep neighbours and distances."""
        return self.classical.table

    @cached_property
    def differences(self) -> Differences:
        """Each column of numbers by cluster, with Kruskal-Wallis and Dunn's tests, on 20,000 samples at most."""
        return compare_numbers(
            self.study, self.table.loc[:, self.study.measured], self.diversity, self.clusters.of_units
        )

    @cached_property
    def diversity(self) -> pd.DataFrame:
        """Each sample's `richness` and `shannon` index, rare species included. Measurements have neither."""
        if not self.community:
            return self.table.iloc[:, :0]
        return diversity(self.table, self.study.descriptors.rare_species)

    @cached_property
    def structuring(self) -> pd.Series:
        """Each variable's structuring index (Park et al. 2006), the greatest first."""
        index = pd.Series(structuring_index(self.som), prototypes(self.som).columns, name="structuring_index")
        return index.rename_axis("variable").sort_values(ascending=False, kind="stable")

    @cached_property
    def trajectories(self) -> pd.DataFrame:
        """Each subject's samples in order of time, with their units and clusters."""
        return follow_subjects(self.samples, self.study.descriptors)

    @cached_property
    def transitions(self) -> pd.DataFrame:
        """The number of steps between successive visits, from each cluster (rows) to each (columns)."""
        return count_transitions(self.trajectories, self.n_clusters)

    @cached_property
    def coordinates(self) -> pd.DataFrame | None:
        return find_coordinates(self.labels)

    @cached_property
    def ions(self) -> pd.DataFrame | None:
        """The major ions in meq/L, if their names and units are clear."""
        return major_ions([self.labels, self.table], self.study.descriptors.ion_units)

    @cached_property
    def suited(self) -> frozenset[str]:
        """The results above that the report shows. Of cells and very large tables, only time is followed."""
        timed = {"trajectories"} if self.study.descriptors.time and len(self.trajectories) else set()
        if len(self.table) > MOST_ROWS or "streamed_rows" in self.som.metadata_ or self.study.of_cells:
            return frozenset(timed)
        suits = {
            "comparison": bool(self.classical.methods),
            "differences": self.n_clusters > 1 and (self.study.measured.any() or not self.overlays.empty),
            "structuring": self.community,
            "coordinates": self.coordinates is not None and self.coordinates.iloc[self.study.placed, 0].count() > 0,
            "ions": self.ions is not None and self.ions["Ca"].iloc[self.study.placed].count() > 0,
        }
        return frozenset(timed | {name for name in suits if suits[name]})

    @property
    def plot(self) -> "AnalysisPlots":
        """The figures, such as `analysis.plot.profiles()`."""
        from somlab.figures.analysis_plots import AnalysisPlots  # late: Matplotlib is slow to import

        return AnalysisPlots(self)

    def label(self, name: str) -> pd.Series:
        if name not in self.labels:
            raise SomlabError(f"{name!r} is not among the environment and label columns ({listed(self.labels)}).")
        return self.labels[name]

    def counts(self, label: str, by: str = "cluster") -> pd.DataFrame:
        """How many rows of each class of a label column (a file, a treatment, a year) fall in each cluster or unit."""
        if parameters.choice("by", by, ("cluster", "unit")) == "unit":
            return counts_by(self.study.match.unit, len(self.study.hits), self.label(label)).rename_axis(by)
        counts = counts_by(self._groups, self.n_clusters, self.label(label))
        return counts.set_axis(pd.RangeIndex(1, self.n_clusters + 1, name=by))
