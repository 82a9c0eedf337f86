"""From what a user passes as X to checked, scaled rows on a back end: in training, and the same way ever after."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from somlab.backends.cpu.rows import CpuRows
from somlab.compute.compiler import Array
from somlab.compute.threads import thread_count
from somlab.core.metrics import METRICS, Metric, metric_named
from somlab.core.row_views import RowView
from somlab.core.rows import Rows
from somlab.core.scaler import NamedScaler, Scaler, TransformerScaler
from somlab.core.scalings import Scaling, scalings_named
from somlab.data import Dataset, as_dataset, is_out_of_core
from somlab.data.alignment import LARGEST_WEIGHT, read_weights
from somlab.data.dataset import BackEnd
from somlab.data.standard_errors import with_errors
from somlab.errors import SomlabError, missing_extra, warn
from somlab.estimators import parameters
from somlab.estimators.saving import Storable
from somlab.tables.sentinels import sentinels

_TRANSFORMER_VALUES = 2**23  # a transformer cannot be fitted chunk by chunk, so it gets a sample of this size
_VALUES_LOOKED_AT = 20_000  # for sentinels


class RowPreparer(Storable):
    """A subclass has these five parameters, or keeps the values here."""

    metric: str = "euclidean"
    scaling: Any = None
    feature_weights: Any = None
    n_jobs: int | None = None
    device: str = "cpu"
    _takes_chunks = False  # whether X may be sparse, streamed or left on Dask's workers, and not only loaded

    metric_: Metric
    scaler_: Scaler

    @property
    def is_for_communities(self) -> bool:
        """Whether the columns are species, so that one which a new table lacks counts as zero."""
        by_settings = self.scaler_.for_communities or self.metric_.for_communities
        return by_settings or bool(self.metadata_.get("reading", {}).get("community"))

    @property
    def _rare_species(self) -> list[str]:
        """Those of the training table that a filter left out. The model knows them, but does not match on them."""
        return self.metadata_["rare_species"]["names"] if "rare_species" in self.metadata_ else []

    @property
    def _threads(self) -> int:
        return thread_count(parameters.jobs(self.n_jobs))

    def _training_rows(self, X: Any, sample_weight: Any, whole: bool = True, errors: Any = None) -> Rows:
        """Learn the columns, the scaling and the metric from X, and return its rows in scaled space."""
        data = self._open(X, whole, errors, sample_weight=sample_weight, many_passes=True)
        self._adopt_columns(data.n_features, data.columns)
        if data.reading is not None:
            self.metadata_["reading"] = data.reading
        if data.layout is not None:
            self.metadata_["layout"] = data.layout
        if data.error_names is not None:
            self.metadata_["errors"] = data.error_names
        scaled = self._learn_space(data)
        rows = self._not_empty(self._valid_rows(scaled))
        if len(empty := np.flatnonzero(rows.empty_columns())):
            raise SomlabError(f"Column {scaled.column_names(empty)} has no values at all: drop it.")
        self._warn_of_distortions(data)
        return rows

    def _warn_of_distortions(self, data: Dataset) -> None:
        """What the commands would ask about or choose by themselves."""
        suited = data.reading["scaling"] if data.reading and data.reading.get("cytometry") else "none"
        if suited != "none" and not self.scaler_.name:
            warn(f"The events are not scaled, so the brightest will shape the map: pass scaling={suited!r}.")
        in_memory = not data.sparse and isinstance(data.in_place, np.ndarray | RowView)
        if data.reading or self.metric_.relational or not in_memory:
            return
        if found := sentinels(data.in_place[:: 1 + len(data) // max(100, _VALUES_LOOKED_AT // data.n_features)]):
            warn(
                f"{next(iter(found.values())):g} lies far from the other values in column {data.column_names(found)}: "
                "if such a number marks a missing value, replace it with NaN."
            )

    def _learn_space(self, data: Dataset) -> Dataset:
        """Set `scaler_` and `metric_`, and return the data as scaled."""
        self.scaler_ = self._fitted_scaler(data)
        scaled = self._scale(data)
        if data.column_weights is not None and scaled.n_features != data.n_features:
            raise SomlabError(
                f"The scaling {self.scaler_.name} changes the number of columns, so they cannot be weighted by area: "
                "use a named scaling, or pass the transformed values as a plain array."
            )
        self._adopt_metric(scaled.n_features, scaled.columns, data.column_weights)
        return scaled

    def _rows(self, X: Any, sample_weight: Any = None, errors: Any = None) -> Rows:
        return self._scaled_rows(self._dataset(X, errors=errors, sample_weight=sample_weight))

    def _dataset(self, X: Any, whole: bool = False, errors: Any = None, **options: Any) -> Dataset:
        """X, matched to the columns of training. The options are those of `as_dataset`."""
        check_is_fitted(self)
        self._check_fitted_state()
        data = self._open(
            X,
            whole,
            errors,
            columns=self._names,
            absent_is_zero=self.is_for_communities,
            left_out=self._rare_species,
            reading=self.metadata_.get("reading", {}),
            layout=self.metadata_.get("layout"),
            **options,
        )
        self._check_width(data.n_features)
        if "errors" in self.metadata_ and data.errors is None and not isinstance(X, Dataset):
            warn("The map was trained with errors, and without errors= rows may fall in quite other units.")
        return data

    def _scaled_rows(self, data: Dataset) -> Rows:
        if self.scaler_.name:
            self._unscaled_rows(data, *self.scaler_.steps[:1])
        return self._valid_rows(self._scale(data))

    def _open(self, X: Any, whole: bool, errors: Any = None, **options: Any) -> Dataset:
        if errors is not None and (self.device != "cpu" or is_out_of_core(X)):
            raise SomlabError("errors are taken only with device='cpu' and rows in memory: not files or Dask.")
        chunked = self._takes_chunks and not whole and errors is None
        if chunked and self.device != "cpu" and is_out_of_core(X):
            raise SomlabError(
                "Only device='cpu' takes files or a Dask collection: use that, or pass an array, a memory map or "
                "a loaded field."
            )
        # The GPU streams a memory map by itself.
        on_cpu = self.device == "cpu"
        options |= {"chunked": chunked and on_cpu, "sparse": self._takes_chunks and on_cpu}
        data = as_dataset(X, threads=self._threads, **options)
        return data if errors is None else with_errors(data, errors, getattr(self, "metadata_", {}).get("errors", ()))

    def _check_fitted_state(self) -> None:
        super()._check_fitted_state()
        weights = self.metric_.weights
        usable = weights.dtype == np.float64 and weights.ndim == 1 and weights.any()
        self._require("metric_", usable and ((weights >= 0) & (weights <= LARGEST_WEIGHT)).all())
        self._require("scaler_", self.scaler_.fits(self.n_features_in_, len(weights)))

    def _adopt_metric(self, n_features: int, names: list[str] | None, implied: Array | None = None) -> None:
        weights = np.ones(n_features) if implied is None else implied
        if self.feature_weights is not None:
            weights = weights * read_weights(self.feature_weights, names, n_features, "feature_weights")
        given: Any = self.metric  # a refit in scaled space passes the fitted metric itself
        self.metric_ = given if isinstance(given, Metric) else metric_named(given, weights)

    def _fitted_scaler(self, data: Dataset) -> Scaler:
        if not TransformerScaler.takes(self.scaling):
            steps = scalings_named(self.scaling)
            summary = self._unscaled_rows(data, steps[0]).column_summary if steps else None
            return NamedScaler.fit(self.scaling, data.n_features, summary)
        self._unscaled_rows(data)
        held = data.held(max(_TRANSFORMER_VALUES // data.n_features, 1000))
        if held.shape[0] < len(data):
            warn(f"The transformer is fitted to a random {len(held):,} of the {len(data):,} rows.")
        return TransformerScaler.fit(self.scaling, held, self._names)

    def _unscaled_rows(self, data: Dataset, first: Scaling | None = None) -> Rows:
        """Scaling would smear a bad value over its row or column, so it is looked for first."""
        # A back end validates rows for a metric, so one with the scaling's domain stands for it.
        probe = METRICS["braycurtis" if first and first.non_negative else "euclidean"].for_width(data.n_features)
        back_end = self._back_end() if data.on_device else CpuRows
        return data.valid_rows(probe, back_end, self._threads, f"the {first and first.name} scaling")

    def _scale(self, data: Dataset) -> Dataset:
        scaler = self.scaler_
        scaled = data.mapped(partial(scaler.transform, names=self._names), self._threads, scaler.keeps_width)
        if data.errors is not None:
            if scaler.divisors is None:
                raise SomlabError(
                    f"errors cannot be carried through the {scaler.name or 'precomputed'} scaling: use 'standardize', "
                    "'range', 'max' or none, or transform the values and their errors first."
                )
            scaled.errors = data.errors / scaler.divisors if scaler.name else data.errors
        return scaled

    def _back_end(self) -> BackEnd:
        if parameters.choice("device", self.device, ("cpu", "cuda")) == "cpu":
            return CpuRows
        try:
            from somlab.backends.cuda.rows import CudaRows
        except ModuleNotFoundError as error:
            need = f"device='cuda' needs a GPU, PyTorch and Triton, and {error.name} is not installed"
            raise missing_extra(need, "gpu") from None
        return CudaRows

    def _valid_rows(self, scaled: Dataset) -> Rows:
        if scaled.n_features != len(self.metric_.weights):
            raise SomlabError(f"The scaling gave {scaled.n_features} columns in place of {len(self.metric_.weights)}.")
        if scaled.errors is not None and not self.metric_.euclidean:
            raise SomlabError(f"errors give chi-square, not {self.metric_.title} distance: leave the metric out.")
        after = f"after the {self.scaler_.name} scaling, " if self.scaler_.name else ""
        refuser, stage = after + self.metric_.title, " once scaled" if after else ""
        rows = scaled.valid_rows(self.metric_, self._back_end(), self._threads, refuser, stage)
        left_out = rows.flagged()[0]
        if len(left_out):
            subject = "Row {} has" if len(left_out) == 1 else "Rows {} have"
            warn(f"{subject.format(scaled.row_names(left_out))} nothing to match on (empty or all missing): unit -1.")
        return rows

    @staticmethod
    def _not_empty(rows: Rows) -> Rows:
        if rows.population.size == 0:
            raise SomlabError("No row has anything to match on: each is empty, all missing or of weight zero.")
        return rows


@dataclass(repr=False, eq=False)
class PlainPreparer(RowPreparer):
    """Checks and scales a table as a map's `fit` does, where there is no map."""

    metric: str = "euclidean"
    scaling: Any = None
    n_jobs: int | None = None
