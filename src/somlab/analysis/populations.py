"""Each cluster as a cytometrist reads it: its share, its median markers, and a label such as CD3+ CD4+ CD8-."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from somlab.analysis.study import Study
from somlab.compute.compiler import Array
from somlab.core.sampling import fixed_sample

_MOST_ROWS_A_CLUSTER = 20_000
_LEAST_CONTRAST = 2.5  # between a marker's two levels, in standard deviations within clusters
_NEAR_ZERO = 2.0  # on a logarithmic or arcsinh scale, where an unstained cell lies
_MOST_HIGH, _MOST_LOW = 5, 2
_MOST_WIDENING = 2.0  # of a scale for a rare cluster, in ranges between the percentiles


@dataclass(frozen=True)
class Populations:
    table: pd.DataFrame  # a row a cluster: `label`, `cells`, `share`, then each marker's median in the table's units
    medians: pd.DataFrame  # on the map's scale, if that is logarithmic
    ends: tuple[Array, Array]  # each marker's 1st and 99th percentiles on that scale, `_widened`, from 0 at the least

    @property
    def levels(self) -> pd.DataFrame:
        return pd.DataFrame(self.as_levels(self.medians.to_numpy()), self.medians.index, self.medians.columns)

    def as_levels(self, values: Array) -> Array:
        """From 0 to 1 between the `ends`."""
        low, high = self.ends
        return np.asarray(np.clip((values - low) / np.where(high > low, high - low, 1), 0, 1))


def describe_populations(study: Study, names: pd.Index, clusters: Array, cells: Array) -> Populations:
    """`clusters` has each row's, from 1, and `cells` counts each cluster's in the whole table."""
    numbers = pd.RangeIndex(1, len(cells) + 1, name="cluster")
    rows = np.concatenate([fixed_sample(np.flatnonzero(clusters == each), _MOST_ROWS_A_CLUSTER) for each in numbers])
    on_scale = bool(study.som.scaler_.log_scale)
    values = study.rows.data if on_scale else study.values
    shown, by = pd.DataFrame(values[rows], columns=names), clusters[rows]
    lower, medians, upper = (shown.groupby(by).quantile(share).reindex(numbers) for share in (0.25, 0.5, 0.75))
    original = pd.DataFrame(study.values[rows], columns=names).groupby(by).median().reindex(numbers)

    low, high = np.nanquantile(values[fixed_sample(study.placed, _MOST_ROWS_A_CLUSTER)], [0.01, 0.99], axis=0)
    usual = medians.where((medians >= low) & (medians <= high))  # a cluster beyond these is rare, or a few typos
    ends = _widened(low, high, medians, usual, on_scale)
    zeros = study.som.scaler_.transform(np.zeros((1, len(names))))[0] if on_scale else np.full(len(names), np.nan)
    ends = np.fmax(ends[0], zeros), ends[1]  # what lies below zero is the spread of compensation
    # A later step of a chain would change what lies near zero.
    unstained = zeros if on_scale and study.som.scaler_.steps[-1].logarithmic else np.full(len(names), np.nan)
    labels = _labels(lower, medians, upper, np.sqrt(cells), unstained, usual)
    about = pd.DataFrame({"label": labels, "cells": cells, "share": cells / cells.sum()}, numbers)
    original = original.rename(columns=lambda name: f"{name} (variable)" if name in {"cluster", *about} else name)
    return Populations(pd.concat([about, original], axis=1), medians, ends)


def _widened(low: Array, high: Array, medians: pd.DataFrame, usual: pd.DataFrame, on_log: bool) -> tuple[Array, Array]:
    """Makes room for a rare cluster, unless that would flatten the differences between the others."""
    room = on_log | ((usual.max() - usual.min()).to_numpy() < (high - low) / 2)
    reach = np.where(high > low, room * _MOST_WIDENING * (high - low), np.inf)
    least, most = medians.min().to_numpy(), medians.max().to_numpy()
    return np.fmin(low, np.fmax(least, low - reach)), np.fmax(high, np.fmin(most, high + reach))


def _labels(
    lower: pd.DataFrame,
    medians: pd.DataFrame,
    upper: pd.DataFrame,
    weights: Array,
    zeros: Array,
    usual: pd.DataFrame | None = None,  # the medians, less those of rare and extreme clusters
) -> list[str]:
    """From each cluster's quartiles. Markers are + and - if their levels are clear and one is zero, else hi and lo."""
    usual = medians if usual is None else usual
    widths = (upper - lower).clip(upper=(upper - lower).where(usual.notna()).max(), axis=1)
    spreads = np.average(np.nan_to_num(widths), axis=0, weights=weights) / 1.35
    gap = _LEAST_CONTRAST * np.maximum(spreads, 1e-12)
    bounded = medians.clip(usual.min(), usual.max(), axis=1)
    thresholds, lows, highs = _levels(medians, bounded, weights, zeros, gap)
    clear, from_zero = highs - lows >= gap, abs(lows - zeros) <= _NEAR_ZERO
    sides = (lower > thresholds).to_numpy(int) - (upper < thresholds).to_numpy(int)
    far = sides * (medians - bounded).to_numpy() >= gap  # from all the usual clusters, so worth naming in any case
    signs = np.where(far, sides, _telling_signs(sides, clear))
    gated = (clear | (far & (sides > 0))) & from_zero
    places = np.nan_to_num((medians.to_numpy() - thresholds) / np.maximum(highs - lows, 1e-12))
    common = np.argsort(-(weights @ (signs > 0)), kind="stable")  # lineage markers before those of subsets
    labels, names = [], list(map(str, medians.columns))
    if all(name.endswith("-A") for name in names):  # detectors, whose ending would read as a sign
        names = [name.removesuffix("-A") for name in names]
    for own, place, apart, signed in zip(signs, places, far, gated, strict=True):
        strongest = np.flatnonzero(own > 0)[np.argsort(-place[own > 0], kind="stable")][:_MOST_HIGH]
        # Of the many markers that it lacks, those that tell it from large and similar clusters.
        telling = (weights / (1 + ((places - place) ** 2).sum(axis=1)) ** 2) @ (signs > 0)
        telling = np.where(apart & ~clear, weights.sum(), telling) * (own < 0)
        lacking = np.argsort(-telling, kind="stable")[
            : min(np.count_nonzero(telling), _MOST_LOW + (len(strongest) < 2))
        ]
        words = [("+", "-") if each else (" hi", " lo") for each in signed]
        parts = [f"{names[marker]}{words[marker][0]}" for marker in common if marker in strongest]
        parts += [f"{names[marker]}{words[marker][1]}" for marker in lacking]
        labels.append((", " if any(" " in part for part in parts) else " ").join(parts))
    return labels


def _levels(medians: pd.DataFrame, bounded: pd.DataFrame, weights: Array, zeros: Array, gap: Array) -> Array:
    """Each marker's `_two_levels`. Rare clusters have a level to themselves only if they alone are stained."""
    of_all, of_usual = (
        np.transpose([_two_levels(column, weights) for column in each.to_numpy().T]) for each in (medians, bounded)
    )

    def gated(levels: Array) -> Array:
        return np.asarray((levels[2] - levels[1] >= gap) & (abs(levels[1] - zeros) <= _NEAR_ZERO))

    stained = gated(of_usual) & (of_usual[2] - zeros > _NEAR_ZERO)
    parts_usual = (bounded.min().to_numpy() < of_all[0]) & (of_all[0] < bounded.max().to_numpy())
    return np.where(parts_usual | (gated(of_all) & ~stained), of_all, of_usual)


def _telling_signs(sides: Array, clear: Array) -> Array:
    """A dim marker counts only where it parts two clusters that the clear markers would label alike."""
    alike = (sides[:, None, clear] == sides[:, clear]).all(axis=2)
    opposed = sides[:, None] * sides < 0
    return np.asarray(sides * (clear | (alike[:, :, None] & opposed).any(axis=1)))


def _two_levels(medians: Array, weights: Array) -> tuple[float, float, float]:
    """Otsu's threshold among the clusters' medians, and the mean on each side of it."""
    order = np.argsort(medians)[: np.count_nonzero(~np.isnan(medians))]
    if len(order) < 2:
        return 0.0, 0.0, 0.0
    sizes, sums = np.cumsum(weights[order]), np.cumsum((weights * medians)[order])
    lows, highs = sums[:-1] / sizes[:-1], (sums[-1] - sums[:-1]) / (sizes[-1] - sizes[:-1])
    best = np.argmax(sizes[:-1] * (sizes[-1] - sizes[:-1]) * (highs - lows) ** 2)
    return (lows[best] + highs[best]) / 2, lows[best], highs[best]
