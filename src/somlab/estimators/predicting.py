"""The supervised map that `--predict` keeps beside a map, as its `predictor_`, and what it says of new samples."""

from typing import Any

import numpy as np
import pandas as pd

from somlab.compute.compiler import Array
from somlab.data import Dataset
from somlab.errors import SomlabError, listed, quiet, warn
from somlab.estimators.saving import PredictionRecord
from somlab.estimators.som import SOM
from somlab.tables.joining import as_names
from somlab.tables.vocabulary import respelled


def keep_predictor(som: SOM, model: Any, given: pd.DataFrame, from_environment: bool) -> None:
    """`given` is the column that `model` predicts, or else the environment from which it predicts the variables."""
    som.predictor_, record = model, PredictionRecord()
    if from_environment:
        record["environment"] = {
            str(name): [float(column.min()), float(column.max())] if column.dtype.kind == "f" else None
            for name, column in given.dropna(axis=1, how="all").items()
        }
    else:
        record["target"] = str(given.columns[0])
    som.metadata_["prediction"] = record


def predicted_target(som: SOM, data: Dataset, placed: Array) -> dict[str, Any]:
    """`predicted`, and for classes its `probability`. A sample that is not `placed` gets neither."""
    if "target" not in som.metadata_.get("prediction", {}):
        return {}
    model, variables = som.predictor_, data.to_frame().set_axis(som.feature_names_in_, axis=1)
    variables = variables.loc[:, variables.columns.isin(model.feature_names_in_)]
    with quiet():  # the first map has named the empty rows
        if hasattr(model, "classes_"):
            shares = model.predict_proba(variables)
            columns = {"predicted": model.classes_[shares.argmax(axis=1)], "probability": shares.max(axis=1)}
        else:
            columns = {"predicted": model.predict(variables)}
    return {name: pd.Series(values).where(placed).array for name, values in columns.items()}


def environment_of(som: SOM) -> dict[str, list[float] | None]:
    """The columns from which the map's variables are predicted, each with its range unless it holds classes."""
    return som.metadata_.get("prediction", {}).get("environment", {})


def is_environment(som: SOM, table: pd.DataFrame | None) -> bool:
    """Whether the table has more of the columns to predict from than of the map's own variables."""
    if table is None or not (inputs := environment_of(som)):
        return False
    with quiet():
        columns = respelled(table, [*inputs, *som.feature_names_in_]).columns
    return bool(columns.isin(list(inputs)).sum() > columns.isin(som.feature_names_in_).sum())


def predicted_variables(som: SOM, table: pd.DataFrame) -> Array:
    """The map's variables in its scaled space; NaN for a sample with no environment."""
    ranges = environment_of(som)
    table = respelled(table, list(ranges))
    if absent := [name for name in ranges if name not in table]:
        raise SomlabError(f"The table lacks columns that the map predicts from: add {listed(absent)}, even if blank.")
    inputs = table[list(ranges)].copy()
    for name, ends in ranges.items():
        if ends is None:
            inputs[name] = as_names(inputs[name]).astype("category")
        elif ((values := pd.to_numeric(inputs[name], errors="coerce")) < ends[0]).any() or (values > ends[1]).any():
            beyond = listed(inputs.index[((values < ends[0]) | (values > ends[1])).fillna(False)].tolist())
            warn(f"{name!r} is outside the {ends[0]:g} to {ends[1]:g} that was learnt from, in {beyond}.")
    predicted = np.reshape(som.predictor_.predict(inputs), (len(inputs), -1))
    return np.where(inputs.notna().any(axis=1).to_numpy()[:, None], predicted, np.nan)


def unscaled_predictions(som: SOM, scaled: Array, index: Any) -> pd.DataFrame:
    """With as much of the scaling undone as can be, as in a result's units.csv."""
    return pd.DataFrame(som.scaler_.inverse_transform(scaled), index, som.feature_names_in_).add_prefix("predicted_")
