"""A table's columns as layers: blocks of numbers, and categories as a column of 0 and 1 for each of their levels."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from numbers import Integral, Real
from typing import Any

import numpy as np
import pandas as pd

from somlab.compute.compiler import Array
from somlab.data.arrays import read_array
from somlab.data.dataset import Dataset, Request
from somlab.data.frames import FrameDataset, as_frame, chosen_columns, holds_labels
from somlab.errors import SomlabError, listed, warn

MOST_LEVELS = 1000


@dataclass
class Layer:
    """A block of columns on a map of several.

    Parameters
    ----------
    columns : a name, a list of names or of positions, or a slice
        Columns of text or of pandas' categorical type are categories, and need no metric or scaling.
    metric, scaling : optional
        By default the map's own.
    weight : float
        The layer's share of the distance, beside the others' weights. At 0 it is learnt, but takes no part in matching.
    name : str, optional
        For `predict_layer`.
    """

    columns: Any
    _: KW_ONLY
    metric: str | None = None
    scaling: Any = None
    weight: float = 1.0
    name: str | None = None

    def __post_init__(self) -> None:
        self.columns = self.columns.tolist() if hasattr(self.columns, "tolist") else self.columns


@dataclass
class Block:
    """A layer's numbers, or one of its categories, as found in the training table."""

    layer: int
    columns: list[str]  # an array's are named by their positions
    levels: list[Any] | None = None

    @property
    def features(self) -> list[str]:
        return self.columns if self.levels is None else [f"{self.columns[0]}={level}" for level in self.levels]


class LayeredDataset(Dataset):
    """The blocks' features side by side. `frame` is the table that they came from, and `named` says if it had names."""

    frame: pd.DataFrame

    def __init__(self, frame: pd.DataFrame, named: bool, features: list[str] | None, values: Array) -> None:
        super().__init__(values, features, frame.index)
        self.frame, self.named = frame, named

    def take(self, rows: Array) -> Dataset:
        return LayeredDataset(self.frame.iloc[rows], self.named, self.columns, self.values[rows])


def table_of(X: Any) -> tuple[pd.DataFrame, bool]:
    """X as a data frame with text for names, and whether they are its own."""
    if isinstance(X, LayeredDataset):
        return X.frame, X.named
    frame = X.frame if isinstance(X, Dataset) else as_frame(X)
    if frame is not None:
        return frame.rename(columns=str), True
    data = X if isinstance(X, Dataset) else read_array(X, Request())
    return data.to_frame().rename(columns=str), data.columns is not None


def blocks_of(layers: Sequence[Layer], frame: pd.DataFrame) -> list[Block]:
    blocks, taken = list[Block](), list[str]()
    for number, layer in enumerate(layers):
        if not isinstance(layer.weight, Real) or not 0 <= float(layer.weight) < np.inf:
            raise SomlabError(f"The weight of layer {number} must be a number from 0 up, not {layer.weight!r}.")
        if layer.name is not None and layer.name in [earlier.name for earlier in layers[:number]]:
            raise SomlabError(f"Two layers are named {layer.name!r}: rename one.")
        names = _columns_named(layer.columns, frame.columns, number)
        taken += list(frame.columns[frame.columns.get_indexer_for(names)])
        if twice := [name for name, count in Counter(taken).items() if count > 1]:
            raise SomlabError(f"{listed(twice)} stands twice, in the layers or in the table: keep one.")
        is_category = holds_labels(frame[names])
        if not is_category.all():
            blocks.append(Block(number, np.array(names)[~is_category].tolist()))
        blocks += [Block(number, [name], _levels(frame[name])) for name in np.array(names)[is_category].tolist()]
    return blocks


def without_identifiers(frame: pd.DataFrame) -> pd.DataFrame:
    """A column of labels that never repeat names the rows, and says nothing of how they are alike."""
    unique = holds_labels(frame) & [column.count() > 2 and column.dropna().is_unique for _, column in frame.items()]
    if unique.any():
        warn(f"Columns whose labels never repeat take no part in training: {listed(frame.columns[unique])}.")
    return frame.loc[:, ~unique]


def _columns_named(wanted: Any, names: pd.Index, layer: int) -> list[str]:
    if isinstance(wanted, slice):
        by_name = isinstance(wanted.start, str) or isinstance(wanted.stop, str)
        ends = _columns_named([end for end in (wanted.start, wanted.stop) if end], names, layer) if by_name else ()
        wanted = list(names[names.slice_indexer(wanted.start, wanted.stop, wanted.step) if ends else wanted])
    wanted = [wanted] if isinstance(wanted, str) or not np.iterable(wanted) else list(wanted)
    if len(wanted) == len(names) and all(isinstance(each, bool) for each in wanted):
        wanted = list(names[wanted])

    # Whole numbers are names if all of them are, and otherwise positions.
    by_position = not all(str(column) in names for column in wanted if isinstance(column, Integral))

    def found(column: Any) -> str | None:
        if by_position and isinstance(column, Integral):
            return names[column] if -len(names) <= int(column) < len(names) else None
        return str(column) if str(column) in names else None

    if unknown := [column for column in wanted if found(column) is None]:
        raise SomlabError(f"Layer {layer} names {listed(unknown)}, but the table's columns are {listed(names)}.")
    if not wanted:
        raise SomlabError(f"Layer {layer} names no column: give it some of {listed(names)}.")
    return [str(found(column)) for column in wanted]


def _levels(column: pd.Series) -> list[Any]:
    levels = sorted(column.dropna().unique().tolist(), key=str)
    if column.dtype.kind in "mM" or not 0 < len(levels) <= MOST_LEVELS:
        what = "dates" if column.dtype.kind in "mM" else f"{len(levels):,} different values"
        raise SomlabError(
            f"Column {column.name!r} holds {what}, but a category has from 1 to {MOST_LEVELS:,} levels: "
            "leave it out of the layers, or under 'auto' out of the table."
        )
    return levels


def coded(frame: pd.DataFrame, block: Block, absent_is_zero: bool) -> Array:
    """(rows, the block's features). They are all missing if the table has none of its columns."""
    present = frame.loc[:, frame.columns.isin(block.columns)]
    if not present.shape[1]:
        return np.full((len(frame), len(block.features)), np.nan)
    table = chosen_columns(present, Request(block.columns, absent_is_zero))
    if block.levels is None:
        return FrameDataset(table, table, table).to_numpy()
    column = table.iloc[:, 0].astype(object)
    codes = pd.Index(block.levels, dtype=object).get_indexer(column)
    if len(unseen := column[(codes < 0) & column.notna()].unique()):
        warn(f"The map never saw {listed(unseen)} in {block.columns[0]!r}, so there it counts as missing.")
    return indicators(codes, len(block.levels))


def indicators(codes: Array, n_levels: int) -> Array:
    """(rows, levels): 1 for each row's own level and 0 for the others, or all NaN where its code is -1."""
    return np.vstack([np.eye(n_levels), np.full(n_levels, np.nan)])[codes]


def decoded(values: Array, block: Block, index: Any) -> pd.DataFrame:
    """The block's own columns. A category takes the level with the greatest share."""
    if block.levels is None:
        return pd.DataFrame(values, index, block.columns)
    levels = np.array([*block.levels, None], object)
    codes = np.where(np.isnan(values[:, 0]), -1, values.argmax(axis=1))
    return pd.DataFrame(levels[codes], index, block.columns).infer_objects()
