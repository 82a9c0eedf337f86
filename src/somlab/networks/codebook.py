"""What every network with a codebook can do once it is fitted: place rows, measure them and fill their gaps."""

from collections import defaultdict
from collections.abc import Callable
from copy import copy
from functools import partial
from typing import Any, cast

import numpy as np
import pandas as pd
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin
from sklearn.utils.validation import check_is_fitted

from somlab.engine import measures
from somlab.engine.backend import DeviceArray, Match, Rows, to_host
from somlab.engine.compiler import Array
from somlab.engine.cpu.rows import CpuRows
from somlab.engine.metrics import LARGEST_VALUE, METRICS, Metric
from somlab.engine.piecewise.pieces import Pieces
from somlab.engine.piecewise.rows import PiecewiseRows
from somlab.engine.sampling import Population
from somlab.engine.threads import spans, thread_count
from somlab.errors import SomlabError, warn
from somlab.networks import parameters
from somlab.networks.inputs import Input, as_frame, read_input, read_weights
from somlab.networks.large_inputs import is_dask, read_in_pieces
from somlab.networks.saving import Storable
from somlab.tables.scaling import FOR_COMMUNITIES, NON_NEGATIVE, SCALINGS, Scaling, TransformerScaling

BackEnd = Callable[[DeviceArray, Metric, Array | None, int], Rows]
_TRANSFORMER_VALUES = 2**23  # a transformer cannot be fitted piece by piece, so it gets a sample of this size


class CodebookNetwork(ClassNamePrefixFeaturesOutMixin, TransformerMixin, Storable):  # type: ignore[misc]
    """A subclass has these five parameters, or keeps the values here, and its `fit` sets `codebook_` and `labels_`."""

    metric: str = "euclidean"
    scaling: Any = None
    feature_weights: Any = None
    n_jobs: int | None = None
    device: str = "cpu"
    _takes_pieces = False  # whether X may be streamed or spread, and not only loaded

    codebook_: Array
    labels_: Array
    metric_: Metric
    scaler_: Scaling | TransformerScaling

    def predict(self, X: Any) -> Array:
        """Each row's best-matching unit, or -1 for a row that has none. A SOM answers Dask input lazily."""
        if self._takes_pieces and is_dask(X):
            return self._lazily(X, CodebookNetwork._best_units, np.empty(0, np.intp))
        return self._best_units(self._rows(X))

    def fit_predict(self, X: Any, y: Any = None, **fit_params: Any) -> Array:
        return np.array(self.fit(X, **fit_params).labels_)

    def match(self, X: Any) -> Match:
        """Each row's best `unit`, its `distance` to it, and its `second` best unit."""
        return self._rows(X).match(self.codebook_, distance=True, second=True)

    def transform(self, X: Any) -> Array:
        """(rows, units): each row's distance to every unit; NaN for a row that has no best unit."""
        if self._takes_pieces and is_dask(X):
            return self._lazily(X, CodebookNetwork._distances, np.empty((0, len(self.codebook_))))
        return self._distances(self._rows(X))

    def _best_units(self, rows: Rows) -> Array:
        return rows.match(self.codebook_).unit

    def _distances(self, rows: Rows) -> Array:
        distances = np.empty((rows.n_rows, len(self.codebook_)))
        for part in spans(rows.n_rows, 1 + 8_000_000 // rows.n_features):
            values = rows.take(np.arange(part.start, part.stop))
            self.metric_.pairwise(values, self.codebook_, self._threads, out=distances[part])
        distances[rows.flagged()[0]] = np.nan
        return distances

    def quantization_error(self, X: Any, sample_weight: Any = None) -> float:
        """The mean distance to the best unit, in the network's own metric and in scaled space."""
        rows = self._rows(X, sample_weight)
        self._population(rows)
        return measures.quantization_error(rows.match(self.codebook_, distance=True), rows.row_weights)

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """The quantization error, negated so that greater is better."""
        return -self.quantization_error(X, sample_weight)

    def impute(self, X: Any) -> Any:
        """A copy of X with each NaN taken from the row's best unit, in X's units. Rows of unit -1 stay as they are."""
        given = self._read(X, whole=True)
        units, filled = self._scaled_rows(given).match(self.codebook_).unit, to_host(given.values).copy()
        gappy = np.flatnonzero(np.isnan(filled).any(axis=1) & (units >= 0))
        for part in spans(len(gappy), 1 + 1_000_000 // filled.shape[1]):
            rows = filled[gappy[part]]
            estimates = self.scaler_.estimates(rows, self.codebook_[units[gappy[part]]])
            filled[gappy[part]] = np.where(np.isnan(rows), estimates, rows)
        frame = as_frame(X)
        if frame is None:
            return filled
        result, sources = frame.copy(), defaultdict(list)
        for index, name in enumerate(given.columns or ()):
            sources[name].append(index)  # repeated names are in the order of training
        for place, name in enumerate(map(str, frame.columns)):
            source = sources[name].pop(0) if sources[name] else None
            if source is not None and result.iloc[:, place].isna().any():
                result.isetitem(place, filled[:, source])
        return result

    @property
    def is_for_communities(self) -> bool:
        """Whether the columns are species, so that one which a new table lacks counts as zero."""
        by_settings = self.scaler_.name in FOR_COMMUNITIES or self.metric_.name == "braycurtis"
        return by_settings or bool(self.metadata_.get("reading", {}).get("community"))

    @property
    def _threads(self) -> int:
        return thread_count(parameters.jobs(self.n_jobs))

    @property
    def _n_features_out(self) -> int:
        return len(self.codebook_)

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "codebook_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _training_rows(self, X: Any, sample_weight: Any, whole: bool = True) -> Rows:
        """Learn the columns, the scaling and the metric from X, and return its rows in scaled space."""
        given = self._open(X, whole, training=True)
        weights = self._row_weights(given, sample_weight)
        self._adopt_columns(given.values.shape[1], given.columns)
        if isinstance(X, pd.DataFrame) and "somlab_reading" in X.attrs:
            self.metadata_["reading"] = X.attrs["somlab_reading"]
        if hasattr(self.scaling, "fit") and hasattr(self.scaling, "transform") and not isinstance(self.scaling, type):
            self._check_unscaled(given, "a transformer")
            self.scaler_ = TransformerScaling.fit(self.scaling, self._for_transformer(self._held(given.values)))
        else:
            name = None if self.scaling is None else parameters.choice("scaling", self.scaling, SCALINGS)
            self._check_unscaled(given, name)
            self.scaler_ = Scaling.fit(name, given.values, weights, self._threads)
        scaled = self._scale(given)
        self._adopt_metric(scaled.values.shape[1], scaled.columns)
        rows = self._checked_rows(scaled, weights)
        self._refuse_empty_columns(scaled, rows)
        return rows

    def _adopt_metric(self, n_features: int, names: list[str] | None) -> None:
        weights = np.ones(n_features)
        if self.feature_weights is not None:
            weights = read_weights(self.feature_weights, names, n_features, "feature_weights")
        self.metric_ = Metric(parameters.choice("metric", self.metric, METRICS), weights)

    def _given_units(self, init: Any, shape: tuple[int, ...], n_features: int) -> Array:
        """The start that the user gave. A data frame that has the table's columns is put in their order."""
        frame, names = as_frame(init), list(getattr(self, "feature_names_in_", ()))
        if frame is not None and len(names) == n_features and set(map(str, frame.columns)) & set(names):
            init = read_input(frame, names).values
        units = parameters.codebook("init", init, shape, n_features)
        self._refuse_negative_units("init", units)
        return units

    def _refuse_negative_units(self, name: str, units: Array) -> None:
        negative = np.flatnonzero((units < 0).any(axis=0))
        if self.metric_.name == "braycurtis" and len(negative):
            raise SomlabError(f"{name} is negative in column {negative[0]}, which Bray-Curtis cannot take.")

    def _rows(self, X: Any, sample_weight: Any = None) -> Rows:
        return self._scaled_rows(self._read(X), sample_weight)

    def _lazily(self, X: Any, answer: Callable[[Any, Rows], Array], empty: Array) -> Array:
        from somlab.networks.dask_tables import for_each_block  # late: Dask is optional

        check_is_fitted(self)
        self._check_fitted_state()
        self._refuse_device("a Dask collection")
        twin = copy(self)  # all that the workers need, which a later fit cannot change
        twin.__dict__.update(n_jobs=1, callback=None, labels_=None)
        names, of_block = getattr(self, "feature_names_in_", None), partial(twin._answer_for, answer)
        return cast(Array, for_each_block(X, names, self.is_for_communities, self._check_width, of_block, empty))

    def _answer_for(self, answer: Callable[[Any, Rows], Array], given: Input) -> Array:
        return answer(self, self._scaled_rows(given))

    def _open(
        self, X: Any, whole: bool, names: Any = None, absent_is_zero: bool = False, training: bool = False
    ) -> Input:
        """Unless X is wanted whole, in pieces if it comes in them. The GPU streams a memory map by itself."""
        whole = whole or not self._takes_pieces or (isinstance(X, np.memmap) and self.device != "cpu")
        in_pieces = None if whole else read_in_pieces(X, self._threads, names, absent_is_zero, training)
        if in_pieces:
            self._refuse_device("files or a Dask collection")
        return in_pieces or read_input(X, names, absent_is_zero)

    def _refuse_device(self, source: str) -> None:
        if self.device != "cpu":
            raise SomlabError(f"Only device='cpu' takes {source}: use that, or pass an array or a memory map.")

    def _read(self, X: Any, whole: bool = False) -> Input:
        check_is_fitted(self)
        self._check_fitted_state()
        given = self._open(X, whole, getattr(self, "feature_names_in_", None), self.is_for_communities)
        self._check_width(given.values.shape[1])
        return given

    def _check_fitted_state(self) -> None:
        """Kernels do not check bounds, so a codebook that was replaced or loaded must be seen to fit."""
        parameters.choice("metric", self.metric_.name, METRICS)
        weights, codebook = self.metric_.weights, self.codebook_
        named = isinstance(self.scaler_, Scaling)
        if codebook.shape[1:] != weights.shape or not codebook.size or (named and len(weights) != self.n_features_in_):
            raise SomlabError(f"codebook_ has the shape {codebook.shape}, which does not fit the model: fit it again.")
        if not (np.abs(codebook) <= LARGEST_VALUE).all():
            raise SomlabError("codebook_ must hold finite numbers only: fit the model again.")
        n_names = len(getattr(self, "feature_names_in_", range(self.n_features_in_)))
        scaler_fits = not isinstance(self.scaler_, Scaling) or self.scaler_.fits(n_names)
        if not (
            scaler_fits and n_names == self.n_features_in_ and (weights >= 0).all() and type(self.metadata_) is dict
        ):
            raise SomlabError("The model's names, scaling, weights and metadata do not fit together: fit it again.")
        if codebook.dtype != np.float64:
            self.codebook_ = codebook.astype(np.float64)

    def _scaled_rows(self, given: Input, sample_weight: Any = None) -> Rows:
        self._check_unscaled(given, self.scaler_.name)
        return self._checked_rows(self._scale(given), self._row_weights(given, sample_weight))

    def _check_unscaled(self, given: Input, scaling: str | None) -> None:
        """Scaling would smear a bad value over its row or column, so it is looked for first."""
        if scaling is not None:
            probe = Metric("braycurtis" if scaling in NON_NEGATIVE else "euclidean", np.ones(given.values.shape[1]))
            on_host = isinstance(given.values, np.ndarray)
            rows = (CpuRows if on_host else self._back_end_for(given.values))(given.values, probe, None, self._threads)
            given.refuse_bad_values(rows, f"the {scaling} scaling")

    @staticmethod
    def _held(values: DeviceArray) -> DeviceArray:
        if not isinstance(values, Pieces):
            return values
        count = min(len(values), max(_TRANSFORMER_VALUES // values.shape[1], 1000))
        if count < len(values):
            warn(f"The transformer is fitted to a random {count:,} of the {len(values):,} rows.")
        return values.take(np.sort(np.random.default_rng(0).choice(len(values), count, replace=False)))

    def _for_transformer(self, values: DeviceArray) -> Any:
        return _with_names(getattr(self, "feature_names_in_", None), values)

    def _scale(self, given: Input) -> Input:
        scale = partial(_scaled, self.scaler_, getattr(self, "feature_names_in_", None))
        values = given.values
        if not isinstance(values, Pieces):
            return given.with_values(scale(values, self._threads))
        sample = values if isinstance(self.scaler_, Scaling) else scale(values.take(np.arange(1)))
        return given.with_values(values.then(scale, sample.shape[1]))

    def _back_end_for(self, values: DeviceArray) -> BackEnd:
        return PiecewiseRows if isinstance(values, Pieces) else self._back_end()

    def _back_end(self) -> BackEnd:
        if parameters.choice("device", self.device, ("cpu", "cuda")) == "cpu":
            return lambda values, *rest: CpuRows(to_host(values), *rest)
        try:
            from somlab.engine.cuda.rows import CudaRows
        except ModuleNotFoundError as error:
            raise SomlabError(
                f"device='cuda' needs a GPU, PyTorch and Triton, and {error.name} is not installed: "
                "run pip install \".[gpu]\" in somlab's folder, or use 'cpu'."
            ) from None
        return CudaRows

    def _checked_rows(self, scaled: Input, weights: Array | None) -> Rows:
        if scaled.values.shape[1] != len(self.metric_.weights):
            raise SomlabError(
                f"The scaling gave {scaled.values.shape[1]} columns in place of {len(self.metric_.weights)}."
            )
        rows = self._back_end_for(scaled.values)(scaled.values, self.metric_, weights, self._threads)
        after = f"after the {self.scaler_.name} scaling, " if self.scaler_.name else ""
        scaled.refuse_bad_values(rows, f"{after}Bray-Curtis")
        left_out = rows.flagged()[0]
        if len(left_out):
            subject = "Row {} has" if len(left_out) == 1 else "Rows {} have"
            warn(f"{subject.format(scaled.row_names(left_out))} nothing to match on (empty or all missing): unit -1.")
        return rows

    @staticmethod
    def _row_weights(given: Input, sample_weight: Any) -> Array | None:
        if sample_weight is None:
            return None
        return read_weights(sample_weight, given.index, len(given.values), "sample_weight")

    @staticmethod
    def _population(rows: Rows) -> Population:
        population = Population(rows)
        if population.size == 0:
            raise SomlabError("No row has anything to match on: each is empty, all missing or of weight zero.")
        return population

    def _refuse_empty_columns(self, scaled: Input, rows: Rows) -> None:
        self._population(rows)
        empty = np.flatnonzero(rows.empty_columns if isinstance(rows, PiecewiseRows) else _empty_columns(rows))
        if len(empty):
            raise SomlabError(f"Column {scaled.column_names(empty.tolist())} has no values at all: drop it.")


def _empty_columns(rows: Rows) -> Array:
    empty = np.ones(rows.n_features, bool)
    for part in [slice(0, min(rows.n_rows, 64)), *spans(rows.n_rows, 1 + 1_000_000 // rows.n_features)]:
        empty &= np.isnan(rows.take(np.arange(part.start, part.stop))).all(axis=0)
        if not empty.any():
            break
    return empty


def _with_names(names: Array | None, values: DeviceArray) -> Any:
    return to_host(values) if names is None else pd.DataFrame(to_host(values), columns=names, copy=False)


def _scaled(scaler: Scaling | TransformerScaling, names: Array | None, values: DeviceArray, threads: int = 1) -> Any:
    return scaler.transform(values if isinstance(scaler, Scaling) else _with_names(names, values), threads)
