"""`layers=`: blocks of columns on one map, each with its own metric, scaling and weight."""

from collections.abc import Iterator
from contextlib import contextmanager
from numbers import Integral, Real
from typing import Any

import narwhals.stable.v2 as nw
import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from somlab.compute.compiler import Array
from somlab.core.layers import LayeredScaler, balanced, spread_of
from somlab.core.metrics import Metric, metric_named, side_by_side
from somlab.core.rows import Rows
from somlab.data import Dataset, as_dataset, is_out_of_core
from somlab.data.frames import spelled_like
from somlab.data.layers import Block, Layer, LayeredDataset, blocks_of, coded, decoded, table_of, without_identifiers
from somlab.errors import SomlabError, listed, quiet, warn
from somlab.estimators.codebook import CodebookNetwork, imputed
from somlab.estimators.preparing import PlainPreparer


class LayeredNetwork(CodebookNetwork):
    """With no `layers` it changes nothing. With them, its features are those of `blocks_`, side by side."""

    layers: Any = None
    blocks_: list[Block]

    def predict_layer(self, X: Any, layer: int | str) -> Any:
        """One layer, given by its name or number, as each row's best unit has it. Only the other layers are matched."""
        check_is_fitted(self)
        layers = self._layers() if self._is_layered else []
        names = [each.name or (each.columns if isinstance(each.columns, str) else None) for each in layers]
        number = names.index(layer) if isinstance(layer, str) and layer in names else layer
        if not isinstance(number, Integral) or not 0 <= number < len(layers):
            known = [name or place for place, name in enumerate(names)]
            raise SomlabError(f"The map has no layer {layer!r}. Its layers are: {listed(known) or 'none'}.")
        (frame, named), wanted = self._table(X), [block for block in self.blocks_ if block.layer == number]
        data = self._coded(frame.drop(columns=[name for b in wanted for name in b.columns], errors="ignore"), named)
        units = self._best_units(self._scaled_rows(data))
        answers = []
        for block in wanted:
            values = self._unit_values(self.blocks_.index(block))
            answers.append(decoded(np.where(units[:, None] < 0, np.nan, values[units]), block, frame.index))
        return pd.concat(answers, axis=1).rename(columns=self._numbered_columns) if named else np.hstack(answers)

    def impute(self, X: Any) -> Any:
        """A copy of X with each NaN taken from the row's best unit, in X's units. Rows of unit -1 stay as they are."""
        if not self._is_layered:
            return super().impute(X)
        data = self._dataset(X)
        assert isinstance(data, LayeredDataset)
        units, result = self._best_units(self._scaled_rows(data)), data.frame.copy()
        for place, (block, columns) in enumerate(zip(self.blocks_, self._layered.given, strict=True)):
            values = data.values[:, columns]
            if np.isnan(values).any():
                by_row = self._layered.scalers[place].by_row
                filled = imputed(values, units, self._unit_values(place), by_row, self._threads)
                if by_row:  # a row that lacks the whole layer has no total, and gets the unit's shares
                    lacking = np.isnan(values).all(axis=1) & (units >= 0)
                    filled[lacking] = self._unit_values(place)[units[lacking]]
                for name, column in decoded(filled, block, result.index).items():
                    if name not in result or result[name].isna().any():
                        result[name] = _merged(result[name], column) if block.levels and name in result else column
        if not data.named:
            return result.to_numpy()
        if nw.dependencies.is_polars_dataframe(X):
            return nw.from_native(result).to_polars()
        return result.rename(columns=self._numbered_columns | {str(name): name for name in getattr(X, "columns", ())})

    @property
    def _is_layered(self) -> bool:
        return hasattr(self, "blocks_")

    @property
    def _layered(self) -> LayeredScaler:
        assert isinstance(self.scaler_, LayeredScaler)
        return self.scaler_

    @property
    def _names(self) -> Array | None:
        return np.array(self._features, object) if self._is_layered else super()._names

    @property
    def _numbered_columns(self) -> dict[str, Any]:
        return self.metadata_.get("numbered_columns", {})

    @property
    def _features(self) -> list[str]:
        return [name for block in self.blocks_ for name in block.features]

    def _layers(self) -> list[Layer]:
        if isinstance(self.layers, str) and self.layers == "auto":
            return [Layer(slice(None), scaling="standardize" if self.scaling is None else self.scaling)]
        if not isinstance(self.layers, list | tuple) or not all(isinstance(each, Layer) for each in self.layers):
            raise SomlabError(f"layers must be 'auto' or a list of somlab.Layer, not {self.layers!r}.")
        return list(self.layers)

    def _unit_values(self, block: int) -> Array:
        scaler = self._layered.scalers[block]
        if not scaler.can_impute:
            raise SomlabError(f"{scaler.name} cannot be undone, so its layer cannot be predicted: use another one.")
        return self._layered.undo(block, self.codebook_)

    def _training_rows(self, X: Any, sample_weight: Any, whole: bool = True, errors: Any = None) -> Rows:
        if self.layers is None:
            return super()._training_rows(X, sample_weight, whole, errors)
        if self.feature_weights is not None:
            raise SomlabError("Layers carry their own weights: leave feature_weights out.")
        (frame, named), layers = self._table(X, errors), self._layers()
        self.blocks_ = blocks_of(layers, without_identifiers(frame) if isinstance(self.layers, str) else frame)
        if not any(layer.weight for layer in layers):
            raise SomlabError("No layer has a weight above zero: give at least one.")
        self._adopt_columns(frame.shape[1], list(frame.columns) if named else None)
        if isinstance(X, pd.DataFrame) and (numbered := {str(name): name for name in X if isinstance(name, Real)}):
            self.metadata_["numbered_columns"] = numbered
        data = as_dataset(self._coded(frame, named), sample_weight=sample_weight)
        self.scaler_, self.metric_ = self._balanced(layers, data)
        return self._not_empty(self._valid_rows(self._scale(data)))

    def _balanced(self, layers: list[Layer], data: Dataset) -> tuple[LayeredScaler, Metric]:
        """Within a layer, a category weighs as much as one column of numbers."""
        kinds = {layers[block.layer].metric or self.metric for block in self.blocks_ if block.levels is None}
        of_categories = "manhattan" if kinds == {"manhattan"} else "euclidean"  # so that the layers share one screen
        scalers, metrics, sizes, first = [], [], [], 0
        for block in self.blocks_:
            layer, columns = layers[block.layer], slice(first, first := first + len(block.features))
            preparer = PlainPreparer(of_categories, None, self.n_jobs)
            if block.levels is None:
                preparer.metric = layer.metric or self.metric
                preparer.scaling = self.scaling if layer.scaling is None else layer.scaling
            with _in_layer(block):
                rows = preparer._training_rows(_having(_some_columns(data, columns)), None)
            n_columns = sum(len(each.columns) for each in self.blocks_ if each.layer == block.layer)
            share = layer.weight / sum(each.weight for each in layers) * len(block.columns) / n_columns
            scalers.append(preparer.scaler_)
            sizes.append(spread_of(rows))
            metrics.append(balanced(rows, share, sizes[-1]))
        widths = [len(block.features) for block in self.blocks_]
        return LayeredScaler(scalers, widths, [len(each.weights) for each in metrics], sizes), side_by_side(metrics)

    def _table(self, X: Any, errors: Any = None) -> tuple[pd.DataFrame, bool]:
        if errors is not None or is_out_of_core(X):
            raise SomlabError("Layers take a table in memory, with no errors: not files, Dask or errors=.")
        frame, named = table_of(X)
        if not self._is_layered:
            return frame, named
        if named and hasattr(self, "feature_names_in_"):
            return spelled_like(frame, self.feature_names_in_), named
        self._check_width(frame.shape[1])
        return frame.set_axis(getattr(self, "feature_names_in_", map(str, range(frame.shape[1]))), axis=1), named

    def _coded(self, frame: pd.DataFrame, named: bool) -> LayeredDataset:
        if not any(frame.columns.isin(block.columns).any() for block in self.blocks_):
            wanted = [name for block in self.blocks_ for name in block.columns]
            raise SomlabError(f"The table has no layer to match on: the map's columns are {listed(wanted)}.")
        trained = getattr(self, "feature_names_in_", frame.columns)
        absent = [block.columns[0] for block in self.blocks_ if not frame.columns.isin(block.columns).any()]
        if absent and len(unseen := frame.columns.difference(trained)):
            warn(
                f"The table lacks the layers of {listed(absent)}, and its unknown columns {listed(unseen)} are ignored."
            )
        parts = [coded(frame, block, self._is_of_species(place)) for place, block in enumerate(self.blocks_)]
        return LayeredDataset(frame, named, self._features, np.hstack(parts))

    def _is_of_species(self, block: int) -> bool:
        fitted = hasattr(self, "scaler_")
        return fitted and (self._layered.scalers[block].for_communities or self._metric_of(block).for_communities)

    def _metric_of(self, block: int) -> Metric:
        first, ends = self._layered.scaled[block].start, np.cumsum([width for _, width in self.metric_.layers])
        return (
            self.metric_.layers[ends.searchsorted(first, "right")][0] if len(ends) else metric_named(self.metric_.name)
        )

    def _dataset(self, X: Any, whole: bool = False, errors: Any = None, **options: Any) -> Dataset:
        if not self._is_layered:
            return super()._dataset(X, whole, errors, **options)
        self._check_fitted_state()
        return as_dataset(self._coded(*self._table(X, errors)), **options)

    def _scaled_rows(self, data: Dataset) -> Rows:
        if not self._is_layered:
            return super()._scaled_rows(data)
        for scaler, columns in zip(self._layered.scalers, self._layered.given, strict=True):
            self._unscaled_rows(_some_columns(data, columns), *scaler.steps[:1])
        scaled = self._scale(data)
        for place, columns in enumerate(self._layered.scaled):
            if (metric := self._metric_of(place)).non_negative:
                _some_columns(scaled, columns).valid_rows(metric, self._back_end(), self._threads, metric.title)
        return self._valid_rows(scaled)

    def _check_fitted_state(self) -> None:
        super()._check_fitted_state()
        blocks = getattr(self, "blocks_", ())
        named = all(isinstance(name, str) for block in blocks for name in block.columns)
        self._require("blocks_", named and [len(b.features) for b in blocks] == getattr(self.scaler_, "widths", []))


def _merged(given: pd.Series, found: pd.Series) -> pd.Series:
    """A category with its gaps filled, in its own type."""
    if isinstance(given.dtype, pd.CategoricalDtype):
        given = given.cat.add_categories(
            [level for level in found.dropna().unique() if level not in given.cat.categories]
        )
        return given.where(given.notna(), found)
    return given.astype(object).where(given.notna(), found).infer_objects()


def _some_columns(data: Dataset, columns: slice) -> Dataset:
    return Dataset(data.values[:, columns], data.columns and data.columns[columns], data.index, data.weights)


def _having(block: Dataset) -> Dataset:
    """Less the rows that lack the whole block, which a transformer may not take."""
    rows = np.flatnonzero(~np.isnan(block.values).all(axis=1))
    if len(rows) in (0, len(block)):
        return block
    return Dataset(
        block.values[rows],
        block.columns,
        block.index[rows],
        block.weights if block.weights is None else block.weights[rows],
    )


@contextmanager
def _in_layer(block: Block) -> Iterator[None]:
    """A row may lack a layer, which is no news. A mistake names the layer."""
    try:
        with quiet():
            yield
    except SomlabError as mistake:
        raise SomlabError(f"In layer {block.layer}: {mistake}") from None
