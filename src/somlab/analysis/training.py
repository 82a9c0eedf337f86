"""What only training can tell: the error epoch by epoch, and the size of map that suits a table."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone

from somlab.analysis.study import Progress, scaled_rows
from somlab.core.measures import quantization_error
from somlab.core.sampling import some_of
from somlab.data import Dataset
from somlab.errors import SomlabError, quiet
from somlab.estimators import parameters
from somlab.estimators.held_out import FOLDS, cross_validate, folds_of
from somlab.estimators.saving import TrainingRun
from somlab.estimators.som import SOM
from somlab.training.runs import Epoch

_CURVE_ROWS, _CURVE_POINTS = 2000, 200
_SEARCH_ROWS = 50_000
_SIDE_FACTORS = (0.35, 0.5, 0.7, 1.0, 1.4)
_AS_GOOD = 0.25


def fit_with_curve(som: SOM, table: pd.DataFrame, source: Any = None, checkpoint: Any = None) -> SOM:
    """`som.fit(table)`, noting [epoch, quantization error of up to 2,000 rows] in `metadata_["training_curve"]`.

    `metadata_["training_run"]` has the settings that the driver filled in, for the methods paragraph.
    With a `source`, such as files that the table is a sample of, that is what the map is trained on.
    """
    watched = table.to_numpy()[some_of(np.arange(len(table)), _CURVE_ROWS, np.random.default_rng(0))]
    curve, run, callback = [], TrainingRun(), som.callback

    def note(epoch: Epoch) -> object:
        run.update(training_run_of(epoch))
        if (epoch.epochs - epoch.epoch) % -(-epoch.epochs // _CURVE_POINTS) == 0:
            match = scaled_rows(som, watched).match(epoch.codebook, distance=True)
            if (match.unit >= 0).any():
                curve.append([epoch.epoch, quantization_error(match)])
        return callback and callback(epoch)

    try:
        som.set_params(callback=note).fit(table if source is None else source, checkpoint=checkpoint)
    finally:
        som.set_params(callback=callback)
    som.metadata_ |= {"training_curve": curve, "training_run": run}
    return som


def training_run_of(epoch: Epoch) -> TrainingRun:
    radius, rate = list(epoch.schedule.radius), list(epoch.schedule.learning_rate)
    return TrainingRun(epochs=epoch.epoch, online=epoch.learning_rate is not None, radius=radius, learning_rate=rate)


def compare_shapes(som: SOM, table: Any, shapes: Any = None, progress: Progress | None = None) -> pd.DataFrame:
    """Five-fold cross-validation of `som`'s settings on several shapes; by default, five around its own.

    Of the shapes whose held-out error is within 25% or one standard error of the best, the `advised` one has the
    least sum of topographic error and share of empty units.
    """
    pilot = clone(som).set_params(callback=None, progress=False).fit(table)
    rows = some_of(np.flatnonzero(pilot.labels_ >= 0), _SEARCH_ROWS, np.random.default_rng(0))
    if len(rows) < 2 * FOLDS:
        raise SomlabError(f"Comparing shapes takes {2 * FOLDS} samples or more, not {len(rows)}: choose a shape.")
    with quiet():  # the pilot has said it all
        data = pilot._dataset(table, whole=True).take(rows)
    model = pilot
    if pilot.metric_.relational:  # a fold's rows are no square matrix
        model, data = pilot._in_scaled_space(), Dataset(scaled_rows(pilot, data.values).data)
    shapes = sorted(map(tuple, _shapes_around(pilot) if shapes is None else shapes), key=np.prod)
    records = []
    for shape in shapes:
        records.append(_scores(clone(model).set_params(shape=shape), data))
        if progress:
            progress("Comparing shapes", len(records), len(shapes))
    scores = pd.DataFrame(records, pd.Index([f"{rows}x{cols}" for rows, cols in shapes], name="shape"))
    best = scores.loc[scores["held_out_error"].idxmin()]
    limit = best["held_out_error"] + max(best["standard_error"], _AS_GOOD * best["held_out_error"])
    advised = (scores["topographic_error"] + scores["empty_share"])[scores["held_out_error"] <= limit].idxmin()
    return scores.assign(advised=scores.index == advised)


def _shapes_around(som: SOM) -> set[tuple[int, int]]:
    rows, cols = som.shape_
    step = 2 if som.grid_.toroidal and som.grid_.hexagonal else 1
    return {(max(2, step * round(rows * factor / step)), max(2, round(cols * factor))) for factor in _SIDE_FACTORS}


def _scores(som: SOM, data: Dataset) -> dict[str, float]:
    match, used = cross_validate(som, data, np.arange(len(data)))
    grid = parameters.grid(som.shape, som.grid, som.toroidal, 1)
    independent = pd.Series(match.distance)
    if data.in_time:
        independent = independent.groupby(folds_of(len(data), True)).mean()
    return {
        "rows": grid.rows,
        "cols": grid.cols,
        "held_out_error": np.nanmean(match.distance),
        "standard_error": independent.sem(),
        "topographic_error": np.mean(~grid.touching(match.unit, np.maximum(match.second, 0))),
        "empty_share": np.mean(1 - np.array(used) / grid.n_units),
    }
