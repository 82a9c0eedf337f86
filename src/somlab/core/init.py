"""Where training starts: the data's principal plane, the size of the map, and the first codebook."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.utils.extmath import randomized_svd

from somlab.compute.compiler import Array
from somlab.core.grid import Grid
from somlab.core.ordination import classical_scaling
from somlab.core.rows import Rows

MOST_DEFAULT_UNITS = 900
_PLANE_ROWS = 4096
_MOST_DENSE_VALUES = 2_000_000  # of a sample of sparse rows
_MOST_ELONGATED = 4


@dataclass(frozen=True)
class Plane:
    """The first two principal axes, with each feature's mean and range."""

    mean: Array
    axes: Array  # (2, features): the move for one standard deviation along each
    deviations: Array  # (2,): the standard deviation along each
    low: Array
    high: Array


def principal_plane(rows: Rows, rng: np.random.Generator) -> Plane:
    population, enough = rows.population, int(np.clip(1_000_000 // rows.n_features, 1024, _PLANE_ROWS))
    if population.size <= enough:
        chosen, shares = population.everyone()
    else:
        chosen, shares = population.stratified(enough, rng), np.full(enough, 1 / enough)
    if issparse(rows.table) and len(chosen) * rows.n_features > _MOST_DENSE_VALUES:
        return _plane_of_sparse(rows.data[chosen].astype(np.float64), shares, rows.metric.weights)
    sample = rows.take(chosen).astype(np.float64)
    if rows.metric.relational:
        return _plane_of_mixtures(sample, shares)
    low, high = (np.nan_to_num(extreme.reduce(sample)) for extreme in (np.fmin, np.fmax))
    gaps = np.isnan(sample)
    sample -= low
    sample[gaps] = 0
    above = shares @ sample / np.maximum(shares @ ~gaps if gaps.any() else shares.sum(), 1e-300)
    sample -= above
    sample[gaps] = 0
    mean, centred = low + above, sample * np.sqrt(shares)[:, None]
    weighted = centred * np.sqrt(rows.metric.weights)
    size = max(weighted.max(), -weighted.min()) or 1.0
    weighted /= size
    scores, singular, _ = randomized_svd(weighted, 2, n_iter=4, transpose=False, random_state=0)
    return _plane(mean, scores.T @ centred, singular * size, low, high)


def _plane_of_sparse(sample: Any, shares: Array, weights: Array) -> Plane:
    """The axes come from the products of the rows with one another, so the rows are never centred."""
    weighted = sample * np.sqrt(weights)
    products = (weighted @ weighted.T).toarray()
    scores, deviations = _leading_scores(np.add.outer(*[products.diagonal()] * 2) - 2 * products, shares)
    low, high = (extreme(axis=0).toarray().ravel() for extreme in (sample.min, sample.max))
    return _plane(shares @ sample, scores.T @ sample, deviations, low, high)


def _plane_of_mixtures(sample: Array, shares: Array) -> Plane:
    """For the relational metric. Holding a mixture within a range would part its coefficients from its distances."""
    coefficients, squares = np.hsplit(sample, 2)
    scores, deviations = _leading_scores(squares[:, coefficients.argmax(axis=1)], shares)
    unbounded = np.full(sample.shape[1], np.inf)
    return _plane(shares @ sample, scores.T @ sample, deviations, -unbounded, unbounded)


def _leading_scores(squares: Array, shares: Array) -> tuple[Array, Array]:
    """From squared distances: (rows, 2) amounts of each row in a move of one deviation, and the two deviations."""
    points = classical_scaling(squares, 2)[0] if squares.any() else np.zeros((len(squares), 2))
    points -= shares @ points
    deviations = np.sqrt(shares @ points**2)
    return points * shares[:, None] / np.where(deviations > 0, deviations, 1), deviations


def _plane(mean: Array, found: Array, found_deviations: Array, low: Array, high: Array) -> Plane:
    """With two axes even where the data have fewer, each facing the same way on any LAPACK."""
    axes, deviations = np.zeros((2, len(mean))), np.zeros(2)
    axes[: len(found)], deviations[: len(found)] = found, found_deviations
    axes *= np.where(axes[[0, 1], np.abs(axes).argmax(axis=1)] < 0, -1, 1)[:, None]
    return Plane(mean, axes, deviations, low, high)


def default_grid(n_rows: int, plane: Plane, kind: str, toroidal: bool) -> Grid:
    """About 5 sqrt(n) units, with the sides in the ratio of the two deviations. The long side is horizontal."""
    units = min(5 * np.sqrt(n_rows), MOST_DEFAULT_UNITS)
    first, second = plane.deviations
    ratio = first / max(second, first / _MOST_ELONGATED) if first > 0 else 1.0
    step = 2 if toroidal and kind == "hex" else 1
    rows = max(2, step * round(np.sqrt(units / ratio) / step))
    return Grid(rows, max(2, round(units / rows)), kind, toroidal)


def grid_axes(grid: Grid) -> Array:
    """(units, 2): each unit's place along the long side and the short, with mean 0 and variance 1."""
    row, col = np.divmod(np.arange(grid.n_units), grid.cols)
    across = grid.positions[:, 0] if grid.cols > 1 else col
    places = np.column_stack([across, row] if grid.cols >= grid.rows else [row, across])
    places = places - places.mean(axis=0)
    return np.asarray(places / np.maximum(places.std(axis=0), 1e-12))


def pca_start(grid: Grid, plane: Plane) -> Array:
    """Units on the principal plane, with the data's variance, and kept within each feature's range."""
    units: Array = grid_axes(grid) @ plane.axes
    units += plane.mean
    return np.clip(units, plane.low, plane.high, out=units)


def sample_start(n_units: int, rows: Rows, plane: Plane, rng: np.random.Generator) -> Array:
    """Random rows, with the mean in place of a missing value."""
    chosen = rows.take(rows.population.distinct(n_units, rng))
    return np.where(np.isnan(chosen), plane.mean, chosen)


def oriented(grid: Grid, plane: Plane, codebook: Array) -> Array:
    """The mirror image of the map in which the principal axes run most nearly along the grid's.

    Mirroring hexagons may shift rows, which tuning corrects. On a square of hexagons the map lies from corner to
    corner, and its corners differ, so there only the exact image is tried: the others leave more folds.
    """
    scores = (codebook - plane.mean) @ plane.axes.T
    unit = np.arange(grid.n_units).reshape(grid.shape)
    if grid.toroidal:  # a torus has no corner: roll the unit lowest on the first axis to one
        row, col = divmod(int(scores[:, 0].argmin()), grid.cols)
        unit = np.roll(unit, (-(row - row % 2 * grid.hexagonal), -col), axis=(0, 1))
    images = [unit, unit[::-1], unit[:, ::-1], unit[::-1, ::-1]]
    if grid.rows == grid.cols:
        images = [unit, images[1 if grid.rows % 2 else 3]] if grid.hexagonal else images + [each.T for each in images]
    places = grid_axes(grid)
    return np.asarray(codebook[max(images, key=lambda image: float((scores[image.ravel()] * places).sum())).ravel()])
