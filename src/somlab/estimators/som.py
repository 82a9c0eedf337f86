"""The self-organizing map, as a scikit-learn estimator."""

from dataclasses import KW_ONLY, dataclass, replace
from numbers import Integral
from typing import TYPE_CHECKING, Any, Self, cast

import numpy as np
from sklearn.base import clone
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from somlab.compute.compiler import Array
from somlab.compute.threads import serial_blas
from somlab.core import measures
from somlab.core.grid import GRIDS, Grid
from somlab.core.neighborhood import NEIGHBORHOODS
from somlab.core.rows import Rows
from somlab.core.scaler import NamedScaler, TransformerScaler
from somlab.data import is_out_of_core
from somlab.data.frames import as_frame
from somlab.errors import SomlabError, warn
from somlab.estimators import parameters
from somlab.estimators.checkpoint import CheckpointFile
from somlab.estimators.fields import field_patterns
from somlab.estimators.layers import LayeredNetwork
from somlab.estimators.progress import progress_bar
from somlab.estimators.relational import RelationalNetwork
from somlab.estimators.saving import Metadata
from somlab.estimators.unit_stats import unit_statistics
from somlab.storage.results import AnyPath
from somlab.training.driver import ALGORITHMS, INITS, STREAM_STEPS_PER_UNIT, Settings, Trainer
from somlab.training.runs import Watcher

if TYPE_CHECKING:
    from somlab.figures.plots import MapPlots

_OF_THE_TABLE = ("reading", "rare_species", "layout", "errors")  # keys of `metadata_`


@dataclass(repr=False, eq=False)
class SOM(LayeredNetwork, RelationalNetwork):
    """Kohonen's self-organizing map.

    Parameters
    ----------
    shape : (rows, cols), optional
        By default about 5 sqrt(n) units, 900 at most, with sides in the ratio of the deviations on two principal axes.
    grid : "hex" or "rect"
    toroidal : bool
        Whether opposite edges are joined. A hexagonal torus needs an even number of rows.
    metric : str
        "euclidean", "manhattan", "chebyshev", "cosine", "correlation", "braycurtis" or another in `metrics.METRICS`.
        With "precomputed", X is a square matrix of distances, and new rows give their distances to its rows.
    scaling : str or scikit-learn transformer, optional
        "standardize", "range", "max", "total", "hellinger", "chord", "wisconsin", "presence", "log1p" or "arcsinh".
        Commas chain them, and a colon gives a parameter: "arcsinh:150,range".
    algorithm : "auto", "online" or "batch"
        "auto" is online on a small table, turned to face one way, and batch with sampled early epochs on a large one.
    epochs : int, optional
        Passes over the data.
    radius, learning_rate : (first, last), optional
        The radius is the Gaussian's sigma, or the bubble's radius, in unit spacings. Batch epochs have no rate.
    neighborhood : "gaussian" or "bubble"
    init : "auto", "pca", "sample" or an array in scaled space
    feature_weights : one number a column, optional
    layers : list of Layer, or "auto", optional
        Blocks of columns, balanced against each other. "auto" takes every column, categories too, with equal weights.
    random_state : int, generator or None
    n_jobs : int, optional
        Threads; by default the cores this process may use. The result does not depend on it.
    device : "cpu" or "cuda"
    callback : callable, optional
        Called after each epoch with its `epoch`, `epochs`, `radius`, `learning_rate` and `codebook`.
        Training stops if it returns True.
    progress : bool, optional
        Whether to show a bar. By default one appears on a terminal once a fit has run for two seconds.

    Attributes
    ----------
    codebook_ : (units, features), in scaled space. Unit = row * cols + col.
    labels_ : the best unit of each training row, or -1.
    shape_, positions_, grid_ : the lattice.
    scaler_, metric_ : the fitted scaling and the weighted metric.
    metadata_ : a dict of plain values, saved with the model.
    """

    shape: tuple[int, int] | None = None
    _: KW_ONLY
    grid: str = "hex"
    toroidal: bool = False
    metric: str = "euclidean"
    scaling: Any = None
    algorithm: str = "auto"
    epochs: int | None = None
    radius: tuple[float, float] | float | None = None
    learning_rate: tuple[float, float] | float | None = None
    neighborhood: str = "gaussian"
    init: Any = "auto"
    feature_weights: Any = None
    layers: Any = None
    random_state: Any = 0
    n_jobs: int | None = None
    device: str = "cpu"
    callback: Watcher | None = None
    progress: bool | None = None
    _takes_chunks = True

    def fit(
        self, X: Any, y: Any = None, sample_weight: Any = None, checkpoint: AnyPath | None = None, errors: Any = None
    ) -> Self:
        """Train on the rows of X. A fit that fails or is interrupted leaves the estimator as it was.

        X may be a memory map, `.npy` or Parquet files, or a Dask collection, none of which is loaded whole.
        Each epoch is written to the file `checkpoint`, and the same call goes on from the last one there.
        `errors` has a standard error for each value: rows are then matched by chi-square, and weighted by 1 / e^2.
        `y` is ignored, as scikit-learn requires: weights go by name, in `sample_weight`.
        """
        _warn_of_unused(y, sample_weight)
        online = parameters.choice("algorithm", self.algorithm, ALGORITHMS) == "online"
        if online and is_out_of_core(X):
            raise SomlabError(
                "Online training takes one row at a time in random order, so it cannot be spread over workers "
                "or streamed from files: use algorithm='batch' or 'auto'."
            )
        if checkpoint is not None and not isinstance(self.random_state, Integral):
            raise SomlabError("A fit can only be resumed if it can be repeated: give random_state a whole number.")
        with serial_blas(), self._refitting(), progress_bar(self.progress) as tick:
            trainer = self._first_trainer(self._training_rows(X, sample_weight, online, errors))
            file = None
            if checkpoint is not None:
                file = CheckpointFile(checkpoint, trainer.rows, trainer.settings, int(self.random_state))
            self._keep(trainer.grid, trainer.train(self.callback, tick, file), trainer.rows)
        return self

    def _keep(self, grid: Grid, codebook: Array, rows: Rows) -> None:
        self.grid_, self.codebook_, self.rows_seen_ = grid, codebook, STREAM_STEPS_PER_UNIT * grid.n_units
        self._label(rows)

    def fit_transform(self, X: Any, y: Any = None, **fit_params: Any) -> Any:
        """A pipeline hands its target to every step, so here a `y` is no mistake."""
        return self.fit(X, **fit_params).transform(X, fit_params.get("errors"))

    @available_if(lambda som: not som._is_relational)  # type: ignore[untyped-decorator]
    def partial_fit(self, X: Any, y: Any = None, sample_weight: Any = None, errors: Any = None) -> Self:
        """Learn from one more part of a stream, in one pass. The first part fixes the scaling and the shape.

        The radius and rate fall over the stream's first 200 rows a unit, then stay; after `fit` they are at their last.
        """
        _warn_of_unused(y, sample_weight)
        fitted = self.__sklearn_is_fitted__()
        with serial_blas(), self._refitting(keep=fitted):
            if fitted:
                rows, grid = self._scaled_rows(self._dataset(X, True, errors, sample_weight=sample_weight)), self.grid_
                settings = replace(
                    self._settings(rows), shape=grid.shape, grid=grid.kind, toroidal=grid.toroidal, init=self.codebook_
                )
                rng = parameters.generator(self.random_state, self.rows_seen_)
                trainer = Trainer(self._not_empty(rows), settings, rng)
            else:
                trainer, self.rows_seen_ = self._first_trainer(self._training_rows(X, sample_weight, errors=errors)), 0
            self.grid_ = trainer.grid
            self.codebook_ = trainer.train_further(trainer.start("pca", trainer.rng), self.rows_seen_)
            self.rows_seen_ += trainer.rows.population.size
            self._label(trainer.rows)
            # What was worked out from the earlier codebook, such as clusters of units, no longer holds.
            self.metadata_ = cast(
                Metadata, {key: value for key, value in self.metadata_.items() if key in _OF_THE_TABLE}
            )
        return self

    @classmethod
    def from_codebook(cls, codebook: Any, shape: tuple[int, int], **params: Any) -> Self:
        """A fitted map with these units, which are in scaled space. A data frame's columns name the features."""
        som = cls(shape, **params)
        som.grid_ = parameters.grid(shape, som.grid, som.toroidal, 1)
        som.codebook_ = parameters.codebook("The codebook", codebook, som.grid_.shape)
        frame, n_features = as_frame(codebook), som.codebook_.shape[1]
        names = None if frame is None else [str(name) for name in frame.columns]
        if som.layers is not None:
            raise SomlabError("Layers are balanced on a table, and there is none: leave them out.")
        if TransformerScaler.takes(som.scaling):
            raise SomlabError(f"The scaling {som.scaling!r} is learnt from a table, and there is none: leave it out.")
        som._adopt_columns(n_features, names)
        som._adopt_metric(n_features, names)
        som._refuse_negative_units("The codebook", som.codebook_)
        som.scaler_ = NamedScaler.fit(som.scaling, n_features)
        som.rows_seen_, som.labels_ = STREAM_STEPS_PER_UNIT * som.grid_.n_units, np.empty(0, np.intp)
        return som

    @property
    def shape_(self) -> tuple[int, int]:
        return self.grid_.shape

    @property
    def positions_(self) -> Array:
        return self.grid_.positions

    @property
    def plot(self) -> "MapPlots":
        """The map's figures, such as `som.plot.umatrix()`."""
        from somlab.figures.plots import MapPlots  # late, since figures stand on estimators

        return MapPlots(self)

    def topographic_error(self, X: Any, sample_weight: Any = None, errors: Any = None) -> float:
        """The share of rows whose two best units are not neighbours."""
        rows = self._not_empty(self._rows(X, sample_weight, errors))
        return measures.topographic_error(self.grid_, rows.match(self.codebook_, second=True), rows.row_weights)

    def umatrix(self) -> Array:
        """(rows, cols): each unit's mean distance to the units that share a side with it."""
        check_is_fitted(self)
        self._check_fitted_state()
        return measures.umatrix(self.grid_, self.metric_, self.codebook_)

    def patterns(self) -> Any:
        """The units of a map of gridded fields, on the grid and in the field's own units."""
        return field_patterns(self)

    def unit_stats(self, X: Any, values: Any, statistic: Any = "mean", errors: Any = None) -> Any:
        """A statistic of `values` over each unit's rows of X. `errors` are those of X, as in `predict`."""
        return unit_statistics(self, X, values, statistic, errors)

    def _check_fitted_state(self) -> None:
        super()._check_fitted_state()
        self._require("rows_seen_", isinstance(self.rows_seen_, Integral) and 0 <= self.rows_seen_ < 2**63)
        grid = parameters.grid(self.grid_.shape, self.grid_.kind, self.grid_.toroidal, 1)
        if len(self.codebook_) != grid.n_units:
            raise SomlabError(f"codebook_ has {len(self.codebook_)} units, but the grid has {grid.n_units}.")

    def __sklearn_tags__(self) -> Any:
        tags, scaling = super().__sklearn_tags__(), self.scaling
        plain = self.layers is None and str(self.algorithm) != "online" and str(self.metric) in ("euclidean", "cosine")
        tags.input_tags.sparse = plain and not (isinstance(scaling, str) and "standardize" in scaling)
        return tags

    def _in_scaled_space(self) -> Self:
        """An unfitted copy that takes this map's scaled rows."""
        settings = {"shape": self.shape_, "metric": self.metric_, "scaling": None, "feature_weights": None}
        return cast(Self, clone(self).set_params(**settings, layers=None))

    def _first_trainer(self, rows: Rows) -> Trainer:
        trainer = Trainer(rows, self._settings(rows), parameters.generator(self.random_state))
        parameters.refuse_large_codebook(trainer.grid.n_units, rows.n_features)
        return trainer

    def _settings(self, rows: Rows) -> Settings:
        shape = (
            None if self.shape is None else parameters.grid(self.shape, self.grid, self.toroidal, rows.n_features).shape
        )
        init: str | Array
        if isinstance(self.init, str):
            init = parameters.choice("init", self.init, INITS)
        elif shape is None:
            raise SomlabError("An array as init needs a shape: pass shape=(rows, cols).")
        else:
            init = self._given_units(self.init, shape, rows.n_features)
        if self.callback is not None and not callable(self.callback):
            raise SomlabError(f"callback must be a function of one argument, not {self.callback!r}.")
        if self.progress is not None:
            parameters.flag("progress", self.progress)
        algorithm = parameters.choice("algorithm", self.algorithm, ALGORITHMS)
        if algorithm == "online" and self.device != "cpu":
            raise SomlabError("Online training takes one row at a time, so a GPU cannot help: use 'batch' or 'auto'.")
        if algorithm == "online" and not rows.plain:
            raise SomlabError("Online training takes neither sparse rows nor errors: use algorithm='batch' or 'auto'.")
        return Settings(
            shape=shape,
            grid=parameters.choice("grid", self.grid, GRIDS),
            toroidal=parameters.flag("toroidal", self.toroidal),
            neighborhood=parameters.choice("neighborhood", self.neighborhood, NEIGHBORHOODS),
            algorithm=algorithm,
            epochs=parameters.epochs(self.epochs),
            radius=parameters.ends("radius", self.radius, most=parameters.MOST_UNITS),
            learning_rate=parameters.ends("learning_rate", self.learning_rate, most=1),
            init=init,
        )


def _warn_of_unused(y: Any, sample_weight: Any) -> None:
    if y is not None and sample_weight is None:
        warn("The second argument is y, which a map ignores. If these are weights, pass them as sample_weight=.")
