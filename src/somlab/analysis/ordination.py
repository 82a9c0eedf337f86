"""`somlab.ordinate`: PCA, correspondence analysis, principal coordinates and NMDS."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from somlab.analysis.distances import between_samples, filled, principal_coordinates
from somlab.compute.compiler import Array
from somlab.compute.threads import serial_blas
from somlab.core.nmds import nmds
from somlab.core.ordination import classical_scaling, facing_one_way
from somlab.data import as_dataset
from somlab.errors import SomlabError, quiet, warn
from somlab.estimators import parameters
from somlab.estimators.preparing import PlainPreparer
from somlab.tables.kinds import is_sparse

METHODS = {"pca": "PCA", "ca": "CA", "pcoa": "PCoA", "nmds": "NMDS"}
FEWEST_SAMPLES, MOST_COMPARED = 3, 5000


@dataclass(frozen=True, repr=False, eq=False)
class Ordination:
    method: str  # as it is printed: PCA, CA, PCoA or NMDS
    distance: str  # the one that it tries to keep
    scores: pd.DataFrame  # a row a sample, a column an axis; NaN for a sample that is empty
    eigenvalues: pd.Series | None = None  # NMDS has none
    variables: pd.DataFrame | None = None  # PCA's loadings, or CA's species scores
    stress: float = np.nan  # of NMDS
    starts: int = 0

    def __repr__(self) -> str:
        return f"<{self.method} of {len(self.scores):,} samples, in {self.distance} distance>"

    @property
    def explained(self) -> pd.Series | None:
        """Each axis's share of the variance, of CA's inertia, or of PCoA's positive eigenvalues."""
        return None if self.eigenvalues is None else self.eigenvalues / (self.eigenvalues.sum() or 1)

    def fit_vectors(self, columns: pd.DataFrame) -> pd.DataFrame:
        """As vegan's `envfit`: the direction on the first two axes in which each column grows most, and its `r2`."""
        points, vectors = self.scores.to_numpy()[:, :2], []
        for values in columns.to_numpy(float, na_value=np.nan).T:
            known = np.isfinite(values) & np.isfinite(points[:, 0])
            if known.sum() <= FEWEST_SAMPLES or not np.ptp(values[known]):
                vectors.append([np.nan] * 3)
                continue
            x, y = points[known] - points[known].mean(axis=0), values[known] - values[known].mean()
            slopes = np.linalg.lstsq(x, y)[0]
            vectors.append([*slopes / (np.hypot(*slopes) or 1), np.sum((x @ slopes) ** 2) / (y @ y)])
        return pd.DataFrame(vectors, columns.columns, [*self.scores.columns[:2], "r2"], float)


def ordinate(
    table: Any, method: str, metric: str | None = None, scaling: Any = None, *, random_state: int | None = 0
) -> Ordination:
    """The samples on a few axes, by a classical method. It takes the same tables as `SOM.fit`.

    Parameters
    ----------
    method : "pca", "ca", "pcoa" or "nmds". NMDS has two axes, and the others all that there are.
    metric : for "pcoa" and "nmds", one of `SOM`'s. By default Bray-Curtis for unscaled abundances, and else Euclidean.
    scaling : one of `SOM`'s, such as "hellinger" or "standardize". By default none.
    random_state : of NMDS's starts.
    """
    method = parameters.choice("method", method, tuple(METHODS))
    if method in ("pca", "ca") and metric not in (None, "euclidean" if method == "pca" else None):
        raise SomlabError(f"{METHODS[method]} has a distance of its own: leave metric out, or use 'pcoa' or 'nmds'.")
    with quiet():
        data = as_dataset(table)
    if metric is None:
        values = data.to_numpy()
        abundances = method in ("pcoa", "nmds") and scaling is None and is_sparse(values) and not (values < 0).any()
        metric = "braycurtis" if abundances else "euclidean"
    preparer = _Preparer(metric, scaling)
    rows, usable = preparer.scaled(table)
    if method == "ca":
        if not (rows[usable] >= 0).all():
            raise SomlabError("CA needs abundances of zero or more, with none missing: use 'pca' or 'pcoa'.")
        if (empty := usable & ~rows.any(axis=1)).any():
            warn(f"CA has no place for an empty sample: {data.row_names(np.flatnonzero(empty))}.")
        usable &= ~empty
    if usable.sum() < FEWEST_SAMPLES:
        raise SomlabError(
            f"An ordination needs {FEWEST_SAMPLES} samples that are not empty, and there are {usable.sum()}."
        )
    if method in ("pcoa", "nmds") and usable.sum() > MOST_COMPARED:
        raise SomlabError(f"{METHODS[method]} compares all pairs, of {MOST_COMPARED:,} samples at most: take a sample.")
    columns = data.columns if rows.shape[1] == data.n_features else None
    with serial_blas():
        if method == "pca":  # the weights are 1, unless they are the areas of a field's cells
            result = principal_components(rows[usable] * np.sqrt(preparer.metric_.weights), columns)
        elif method == "ca":
            result = correspondence_analysis(rows[usable], columns)
        else:
            distances, title = between_samples(preparer.metric_, rows[usable]), preparer.metric_.title
            rng = parameters.generator(random_state)
            result = pcoa(distances, title) if method == "pcoa" else nonmetric_scaling(distances, title, rng, 50)
    scores = result.scores.set_axis(np.flatnonzero(usable)).reindex(range(len(rows)))
    return replace(result, scores=scores if data.index is None else scores.set_axis(data.index))


class _Preparer(PlainPreparer):
    def scaled(self, table: Any) -> tuple[Array, Array]:
        """The rows, and which have something to be compared on."""
        rows = self._training_rows(table, None)
        usable = np.ones(rows.n_rows, bool)
        usable[rows.flagged()[0]] = False
        return np.asarray(rows.take(np.arange(rows.n_rows)), float), usable


def principal_components(rows: Array, columns: Any = None) -> Ordination:
    """A gap takes its column's mean. The eigenvalues are the axes' variances."""
    rows = filled(rows).astype(float)
    sites, lengths, loadings = _decomposed(rows - rows.mean(axis=0), np.abs(rows).max())
    return _named("PCA", "Euclidean", sites * lengths, lengths**2 / (len(rows) - 1), loadings, columns)


def correspondence_analysis(counts: Array, columns: Any = None) -> Ordination:
    """In vegan's scaling 1, in which the distances between samples on all axes are their chi-square distances."""
    shares = counts / counts.sum(dtype=float)
    of_rows, of_columns = shares.sum(axis=1, keepdims=True), shares.sum(axis=0)
    expected = of_rows * of_columns
    sites, lengths, species = _decomposed((shares - expected) / np.sqrt(np.where(expected > 0, expected, 1)), 1)
    species = species / np.sqrt(np.where(of_columns > 0, of_columns, np.nan))[:, None]
    return _named("CA", "chi-square", sites * lengths / np.sqrt(of_rows), lengths**2, species, columns)


def pcoa(distances: Array, title: str) -> Ordination:
    """The axes with positive eigenvalues, with no correction for negative ones."""
    points = principal_coordinates(distances)[0]
    return _named("PCoA", title, points, (points**2).sum(axis=0))


def nonmetric_scaling(distances: Array, title: str, rng: np.random.Generator, most_starts: int) -> Ordination:
    """From the principal coordinates and from random places: fewer of those for many samples, whose steps cost more."""
    count = len(distances)
    if not distances.any():
        return replace(_named("NMDS", title, np.zeros((count, 2))), stress=0.0)
    first = classical_scaling(distances**2, 2)[0]
    others = int(np.clip(most_starts * (40 / count) ** 2, 1, most_starts)) - 1
    starts = [first + 1e-6 * first.std() * rng.normal(size=first.shape), *rng.normal(size=(others, count, 2))]
    points, stress = nmds(distances, starts)
    return replace(_named("NMDS", title, points * facing_one_way(points)), stress=stress, starts=len(starts))


def _decomposed(matrix: Array, scale: float) -> tuple[Array, Array, Array]:
    """The singular vectors and values, without those that are only rounding; zeros make up two axes if need be."""
    left, lengths, right = np.linalg.svd(matrix, full_matrices=False)
    kept = lengths > 1e-10 * max(lengths[0], 1e-3 * scale)
    signs, lacking = facing_one_way(left[:, kept]), (0, max(0, 2 - kept.sum()))
    left, right = (np.pad(side[:, kept] * signs, ((0, 0), lacking)) for side in (left, right.T))
    return left, np.pad(lengths[kept], lacking), right


def _named(
    method: str,
    distance: str,
    points: Array,
    eigenvalues: Array | None = None,
    variables: Array | None = None,
    columns: Any = None,
) -> Ordination:
    axes = [f"{'PC' if method == 'PCA' else method}{axis + 1}" for axis in range(points.shape[1])]
    return Ordination(
        method,
        distance,
        pd.DataFrame(points, columns=axes),
        None if eigenvalues is None else pd.Series(eigenvalues, axes),
        None if variables is None else pd.DataFrame(variables, columns, axes),
    )
