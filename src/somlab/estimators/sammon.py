"""Sammon's mapping, as a scikit-learn estimator."""

from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin

from somlab.backends.cpu.rows import CpuRows
from somlab.compute.compiler import Array
from somlab.compute.threads import serial_blas
from somlab.core.metrics import METRICS, metric_named
from somlab.core.sammon import MOST_ROWS, Distances, Flattening, exact_stress
from somlab.data import Dataset, as_dataset
from somlab.data.distances import distance_matrix
from somlab.errors import SomlabError, warn
from somlab.estimators import parameters
from somlab.estimators.saving import Storable

MOST_COMPONENTS = 100


@dataclass(repr=False, eq=False)
class Sammon(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Storable):  # type: ignore[misc]
    """Places for the rows in few dimensions, whose distances keep the rows' own, the short ones above all.

    Parameters
    ----------
    n_components : int
    metric : any of `SOM`'s, or "precomputed" for a square matrix of distances
    init : "classical" (also called "pca" or "auto"), "random" or an array of (rows, n_components)
    max_iter : int
        The most sweeps over all pairs.
    tol : float, optional
        Stop once ten sweeps lower the stress by less than this share of it. By default 1e-13 up to 100 rows,
        rising with the cost of a sweep to 2e-3 at 2,000 rows.
    random_state : int, generator or None
        For a random start.

    Attributes
    ----------
    embedding_ : (rows, n_components). NaN for a row with nothing to measure (all missing, or empty).
    stress_ : sum((D - d)^2 / D) / sum(D), over the pairs with D > 0.
    n_iter_ : the sweeps taken.

    Time and memory grow with the square of the rows, so more than 10,000 are refused.
    """

    n_components: int = 2
    _: KW_ONLY
    metric: str = "euclidean"
    init: Any = "classical"
    max_iter: int = 2000
    tol: float | None = None
    random_state: Any = 0

    def fit(self, X: Any, y: Any = None) -> Self:
        n_components = parameters.count("n_components", self.n_components)
        most_sweeps = parameters.count("max_iter", self.max_iter, least=0)
        tolerance = None if self.tol is None else parameters.number("tol", self.tol)
        if n_components > MOST_COMPONENTS:
            raise SomlabError(f"n_components is {n_components:,}: keep to {MOST_COMPONENTS}.")
        data = as_dataset(X)
        if len(data) > MOST_ROWS:
            raise SomlabError(
                f"Sammon's mapping of {len(data):,} rows would need about {9 * len(data) ** 2 / 1e9:,.1f} GB "
                f"of memory: keep to {MOST_ROWS:,} rows, by taking a sample or by mapping a SOM's codebook_."
            )
        with serial_blas(), self._refitting():
            self._adopt_columns(data.n_features, data.columns)
            precomputed = self.metric == "precomputed"
            distances, kept = _given_distances(data) if precomputed else _measured_distances(data, self.metric)
            flattening = Flattening(distances, len(kept))
            start = self._start(flattening, kept, (len(data), n_components))
            places, self.n_iter_ = flattening.converge(start, most_sweeps, tolerance)
            self.stress_ = exact_stress(distances, places)
            self.embedding_ = np.full((len(data), n_components), np.nan)
            self.embedding_[kept] = places
        return self

    def fit_transform(self, X: Any, y: Any = None) -> Array:
        return np.array(self.fit(X).embedding_)

    @property
    def _n_features_out(self) -> int:
        return int(self.embedding_.shape[1])

    def _check_fitted_state(self) -> None:
        super()._check_fitted_state()
        parameters.choice("metric", self.metric, (*METRICS, "precomputed"))
        self._require("embedding_", self.embedding_.ndim == 2 and self.embedding_.dtype.kind == "f")

    def _start(self, flattening: Flattening, kept: Array, shape: tuple[int, int]) -> Array:
        if not isinstance(self.init, str):
            return parameters.codebook("init", self.init, shape[:1], shape[1])[kept]
        if parameters.choice("init", self.init, ("classical", "pca", "auto", "random")) == "random":
            return parameters.generator(self.random_state).uniform(0, float(flattening.unit), (len(kept), shape[1]))
        return flattening.classical_start(shape[1])

    def __sklearn_tags__(self) -> Any:
        tags, precomputed = super().__sklearn_tags__(), self.metric == "precomputed"
        tags.input_tags.pairwise = tags.input_tags.positive_only = precomputed
        tags.input_tags.allow_nan = not precomputed
        return tags


def _measured_distances(data: Dataset, name: str) -> tuple[Distances, Array]:
    """The distances, and the rows that they are between: all but those with nothing to measure."""
    metric = metric_named(parameters.choice("metric", name, (*METRICS, "precomputed")), np.ones(data.n_features))
    rows = data.valid_rows(metric, CpuRows, 1, metric.title)
    left_out = rows.flagged()[0]
    kept = np.delete(np.arange(rows.n_rows), left_out)
    if not len(kept):
        raise SomlabError("No row has anything to measure: each is empty or all missing.")
    if len(left_out):
        warn(f"Rows with nothing to measure (empty or all missing) are placed at NaN: {data.row_names(left_out)}.")
    values = rows.take(kept).astype(np.float64)
    if not np.isnan(values).any():
        return lambda span: metric.pairwise(values[span], values), kept
    matrix = metric.between(values, values)
    unknown = np.isnan(matrix)
    if unknown.any():
        pair = data.row_names(kept[np.array(divmod(unknown.argmax(), len(kept)))])
        warn(f"Pairs of rows with no column in common, such as {pair}, have no distance and count for nothing.")
        matrix[unknown] = 0
    return matrix.__getitem__, kept


def _given_distances(data: Dataset) -> tuple[Distances, Array]:
    matrix, size = distance_matrix(data), len(data)

    def distances(span: slice) -> Array:
        part = np.maximum(np.add(matrix[span], matrix[:, span].T, dtype=np.float64) / 2, 0)
        np.fill_diagonal(part[:, span], 0)
        return np.asarray(part)

    return distances, np.arange(size)
