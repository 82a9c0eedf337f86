"""Saving any estimator to a model file, and loading it again."""

from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Integral
from os import PathLike
from typing import Any, TypedDict

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from somlab.compute.compiler import Array
from somlab.core.grid import Grid
from somlab.core.layers import LayeredScaler
from somlab.core.metrics import Metric
from somlab.core.scaler import NamedScaler, SquaredDistances, TransformerScaler
from somlab.data.layers import Block, Layer
from somlab.errors import SomlabError
from somlab.storage.model_file import write_model

# These names, and the classes' field names, are part of the file format.
RECORDS = {
    "grid": Grid,
    "metric": Metric,
    "scaling": NamedScaler,
    "transformer_scaling": TransformerScaler,
    "layered_scaling": LayeredScaler,
    "squared_distances": SquaredDistances,
    "layer": Layer,
    "block": Block,
}
_OF_THIS_RUN = ("callback", "device")


class NoveltyLimits(TypedDict, total=False):
    distance: float  # that an ordinary held-out sample stays within
    samples: int  # how many it was learnt from
    remoteness: list[float]  # for a unit that an outlier has drawn away, its distance from the ordinary rows
    chance_ratio: float  # of a site's distance to its distance from the map with the species shuffled
    unseen_share: float  # of a sample, in species that the map has never seen
    never_found: list[str]  # the species that the training table listed, and that are unseen all the same


class TrainingRun(TypedDict, total=False):
    epochs: int
    online: bool
    radius: list[float]  # first and last
    learning_rate: list[float]


class RareSpecies(TypedDict):
    fewest: int  # the samples that a species had to occur in
    names: list[str]  # of those that did not


class PredictionRecord(TypedDict, total=False):
    """What `predictor_` is for. It has one of these."""

    target: str  # the column that it predicts from the map's variables
    environment: dict[str, list[float] | None]  # the columns from which it predicts them, with the numbers' ranges


class Metadata(TypedDict, total=False):
    """What somlab keeps in `metadata_`, which is a plain dict. Users may add plain values of their own."""

    reading: dict[str, Any]  # how the training table was read, so that new ones are read the same way
    numbered_columns: dict[str, Any]  # of a map of layers: the column names that were numbers, by their text
    layout: dict[str, Any]  # of a gridded field: which cell each column is
    errors: list[str]  # only if it was trained with errors: the names of their columns, if they had their own
    decisions: list[str]  # taken for the user, a sentence each
    streamed_rows: int  # in the whole table, where only a sample of it was analysed
    training_curve: list[Any]  # [epoch, quantization error]
    training_run: TrainingRun  # the settings that the driver filled in
    unit_clusters: list[int]
    cluster_names: list[str]  # of clusters 1, 2 and so on; some may be empty
    unit_labels: list[list[str]]  # from a SOM_PAK file
    novelty: NoveltyLimits
    prediction: PredictionRecord
    rare_species: RareSpecies
    supervised: bool  # whether a target helped to shape the map


class Storable(BaseEstimator):  # type: ignore[misc]
    """An estimator whose whole state is its parameters and its attributes that end in an underscore."""

    n_features_in_: int
    feature_names_in_: Array  # only after a fit on a data frame
    metadata_: Metadata

    def save(self, path: str | PathLike[str]) -> None:
        """Write the model to one file, atomically. `somlab.load` reads it. The callback and device are not kept."""
        write_model(path, self._as_stored(), RECORDS)

    def _as_stored(self) -> dict[str, Any]:
        check_is_fitted(self)
        self._check_fitted_state()
        settings = {name: value for name, value in self.get_params(deep=False).items() if name not in _OF_THIS_RUN}
        if isinstance(settings.get("random_state"), np.random.Generator | np.random.RandomState):
            settings["random_state"] = None
        name = next(kind.__name__ for kind in type(self).__mro__ if kind.__module__.startswith("somlab."))
        fitted = self._fitted()
        inner = {key: fitted.pop(key)._as_stored() for key in list(fitted) if isinstance(fitted[key], Storable)}
        return {"estimator": name, "parameters": settings, "fitted": fitted, "inner": inner}

    def _fitted(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if is_fitted_name(name)}

    @property
    def _names(self) -> Array | None:
        return getattr(self, "feature_names_in_", None)

    def _adopt_columns(self, n_features: int, names: list[str] | None) -> None:
        self.n_features_in_, self.metadata_ = n_features, {}
        if names is not None:
            self.feature_names_in_ = np.array(names, dtype=object)

    def _check_width(self, n_features: int) -> None:
        if n_features != self.n_features_in_:
            raise SomlabError(
                f"X has {n_features} features, but {type(self).__name__} is expecting "
                f"{self.n_features_in_} features as input: pass the columns it was trained on."
            )

    def _check_fitted_state(self) -> None:
        """Kernels do not check bounds, so attributes that were replaced or loaded must be seen to fit together."""
        self._require("n_features_in_", isinstance(self.n_features_in_, Integral))
        self._require("metadata_", type(self.metadata_) is dict and type(self.metadata_.get("reading", {})) is dict)
        if hasattr(self, "feature_names_in_"):
            names = self.feature_names_in_
            named = np.shape(names) == (self.n_features_in_,) and all(isinstance(name, str) for name in names)
            self._require("feature_names_in_", named)

    @staticmethod
    def _require(attribute: str, sound: bool | np.bool_) -> None:
        if not sound:
            raise SomlabError(f"{attribute} does not fit the rest of the model: fit it again.")

    def _require_numbers(self, attribute: str, shape: tuple[int, ...]) -> None:
        array = getattr(self, attribute)
        self._require(f"{attribute}, of shape {np.shape(array)},", np.shape(array) == shape and np.size(array) > 0)
        if np.asarray(array).dtype.kind not in "biuf" or not np.isfinite(array).all():
            raise SomlabError(f"{attribute} must hold finite numbers only: fit the model again.")

    @contextmanager
    def _refitting(self, keep: bool = False) -> Iterator[None]:
        """Start from no fitted attributes, unless told to keep them, and put the old ones back if the block fails."""

        def forget() -> None:
            for name in self._fitted():
                delattr(self, name)

        before = self._fitted()
        try:
            if not keep:
                forget()
            yield
        except BaseException:
            forget()
            self.__dict__.update(before)
            raise


def is_fitted_name(name: str) -> bool:
    return name.endswith("_") and not name.startswith("_")
