"""The definitions, written naively in float64, for every back end to be checked against. It shares no code with somlab.

Feature weights count as repeats of a column; under Chebyshev they multiply its differences. A metric is one of
`METRICS`, or a function of (row, units, weights, share) over the features that the row has.
"""

import itertools

import numpy as np

METRICS = ("euclidean", "manhattan", "chebyshev", "cosine", "correlation", "braycurtis")


def _directions(vectors, weights, metric):
    """Each vector at length 1, or all zero where it has no direction."""
    if metric == "correlation":
        vectors = vectors - vectors[:, :1]  # so that a large offset costs the mean no digits
        vectors = vectors - np.average(vectors, axis=1, weights=weights)[:, None]
    peaks = np.abs(vectors).max(axis=1, keepdims=True)
    vectors = vectors / np.where(peaks > 0, peaks, 1)
    lengths = np.sqrt((weights * vectors**2).sum(axis=1, keepdims=True))
    return vectors / np.where(lengths > 0, lengths, 1)


def _row_distances(row, units, metric, all_weights):
    seen = ~np.isnan(row) & (all_weights > 0)
    if not seen.any():
        return np.nan
    row, units, weights = row[seen], units[:, seen], all_weights[seen]
    gaps, share = np.abs(units - row), all_weights.sum() / weights.sum()
    if callable(metric):
        return metric(row, units, weights, share)
    if metric == "euclidean":
        return np.sqrt(share * (weights * gaps**2).sum(axis=1))
    if metric == "manhattan":
        return share * (weights * gaps).sum(axis=1)
    if metric == "chebyshev":
        return (weights * gaps).max(axis=1)
    if metric == "braycurtis":
        return (weights * gaps).sum(axis=1) / (weights * (units + row)).sum(axis=1) if row.any() else np.nan
    assert metric in ("cosine", "correlation"), f"the oracle does not define {metric}"
    row, units = _directions(row[None], weights, metric), _directions(units, weights, metric)
    # For vectors of length 1, 1 - cos is half the squared chord, which keeps its digits at small angles.
    return np.where(units.any(axis=1), (weights * (units - row) ** 2).sum(axis=1) / 2, 1.0) if row.any() else np.nan


def distances(rows, units, metric="euclidean", weights=None):
    """(rows, units), over the features that each row has. All NaN for a row that can have no best unit."""
    rows, units = np.asarray(rows, np.float64), np.asarray(units, np.float64)
    weights = np.ones(units.shape[1]) if weights is None else np.asarray(weights, np.float64)
    result = np.empty((len(rows), len(units)))
    for index, row in enumerate(rows):
        result[index] = _row_distances(row, units, metric, weights)
    return result


def best_two(rows, units, metric="euclidean", weights=None):
    """Each row's best unit and its second best, the lowest among equals; -1 where there is none."""
    table = distances(rows, units, metric, weights)
    ranked = np.column_stack([np.argsort(table, axis=1, kind="stable"), np.full(len(table), -1)])
    ranked[np.isnan(table[:, 0])] = -1
    return ranked[:, 0], ranked[:, 1]


def assert_exact(rows, units, best, second=None, metric="euclidean", weights=None):
    """The promise of every search: each choice is within 1 + 1e-4 of the least, and no equal unit comes before it.

    Returns the `distances`.
    """
    measured, units = distances(rows, units, metric, weights), np.asarray(units)
    placed = ~np.isnan(measured[:, 0])
    rounding = 1e-24 if metric in ("cosine", "correlation") else 0.0
    table, index = measured[placed], np.arange(placed.sum())
    for rank, chosen in enumerate([best] if second is None else [best, second]):
        np.testing.assert_array_equal(chosen >= 0, placed & (rank < len(units)), "the rows that have a unit")
        if rank < len(units):
            chosen = chosen[placed]
            found, least = table[index, chosen], table.min(axis=1)
            wrong = np.flatnonzero(~(found <= least * (1 + 1e-4) + rounding))
            assert not len(wrong), f"rank {rank}: chose {found[wrong[:3]]} where {least[wrong[:3]]} was to be had"
            for row, unit in enumerate(chosen):
                twins = (units[:unit] == units[unit]).all(axis=1) & np.isfinite(table[row, :unit])
                assert not twins.any(), f"rank {rank}: chose unit {unit} over its twin {twins.argmax()}"
            table[index, chosen] = np.inf
    return measured


def positions(shape, grid="hex"):
    cells = itertools.product(range(shape[0]), range(shape[1]))
    if grid == "hex":
        return np.array([(col + 0.5 * (row % 2), row * np.sqrt(0.75)) for row, col in cells])
    return np.array([(col, row) for row, col in cells], np.float64)


def grid_distances(shape, grid="hex", toroidal=False):
    """(units, units), in unit spacings. On a torus, to the nearest of the map's nine copies."""
    places = positions(shape, grid)
    period = np.array([shape[1], shape[0] * (np.sqrt(0.75) if grid == "hex" else 1)])
    copies = itertools.product((-1, 0, 1), repeat=2) if toroidal else [(0, 0)]
    return np.min([np.linalg.norm(places[:, None] - places - period * copy, axis=2) for copy in copies], axis=0)


def sharing_an_edge(apart):
    return np.isclose(apart, 1)


def neighborhood(apart, radius, kind="gaussian"):
    if kind == "bubble" or radius == 0:
        return (apart <= radius + 1e-12) * 1.0
    return np.exp(-(apart**2) / (2 * radius**2))


def batch_epoch(rows, units, pulls, metric="euclidean", weights=None, row_weights=None):
    """Each unit becomes the mean of the rows, weighted by `pulls[winner, unit]`. A value nothing pulls on stays."""
    rows, units = np.asarray(rows, np.float64), np.array(units, np.float64)
    row_weights = np.ones(len(rows)) if row_weights is None else row_weights
    totals, masses = np.zeros(units.shape), np.zeros(units.shape)
    for row, row_weight, winner in zip(rows, row_weights, best_two(rows, units, metric, weights)[0], strict=True):
        if winner >= 0:
            totals += np.outer(row_weight * pulls[winner], np.nan_to_num(row))
            masses += np.outer(row_weight * pulls[winner], ~np.isnan(row))
    return np.divide(totals, masses, out=units, where=masses > 0)


def online_steps(samples, units, apart, rates, radii, kind="gaussian", metric="euclidean", weights=None):
    """Kohonen's rule, w += rate h (x - w), for each sample in turn. `apart` is from `grid_distances`."""
    units = np.array(units, np.float64)
    for sample, rate, radius in zip(np.asarray(samples, np.float64), rates, radii, strict=True):
        winner = best_two([sample], units, metric, weights)[0][0]
        units += rate * neighborhood(apart[winner], radius, kind)[:, None] * np.nan_to_num(sample - units)
    return units


def quantization_error(rows, units, metric="euclidean", weights=None):
    return np.nanmean(distances(rows, units, metric, weights).min(axis=1))


def topographic_error(rows, units, apart, metric="euclidean", weights=None):
    """The diagonal of a square counts as a neighbour; the next ring of a hexagon, at sqrt(3), does not."""
    best, second = best_two(rows, units, metric, weights)
    return np.mean(apart[best, second][best >= 0] > np.sqrt(2) + 1e-9)


def umatrix(units, apart, metric="euclidean", weights=None):
    """One value a unit: its mean distance to the units that share an edge with it."""
    table = distances(units, units, metric, weights)
    return np.array([row[near].mean() for row, near in zip(table, sharing_an_edge(apart), strict=True)])
