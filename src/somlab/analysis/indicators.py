"""Which variables mark each cluster, with p-values that allow for the clusters having been made from them.

Clusters differ in the variables that built them even when the table is noise, so permuting cluster labels gives
p-values that are far too small. Both tests here shuffle the table instead, and let the clusters follow the shuffle.
"""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np
import pandas as pd

from somlab.analysis.consensus import consensus
from somlab.analysis.distances import between_samples, filled, in_fewer_columns, some_of
from somlab.analysis.group_statistics import GroupMoments
from somlab.analysis.prototypes import on_scale, shade_scale
from somlab.analysis.refits import Refitter
from somlab.analysis.significance import p_values, q_values
from somlab.analysis.study import Study
from somlab.engine.compiler import Array
from somlab.errors import SomlabError

NULL_REFITS, MOST_SHUFFLES = 5, 99_999
_MOST_REFITTED_ROWS, _MOST_REFITTED_CELLS = 300, 60_000
_MOST_HELD_OUT, _REAL_TRIALS = 2000, 9

Statistic = Callable[[Array, Array], Array]


@dataclass(frozen=True)
class Indicators:
    table: pd.DataFrame  # a row a variable
    profiles: pd.DataFrame  # variables by clusters: IndVal, or the mean's deviation in standard deviations
    test: Literal["refit", "held-out", "none"]
    shuffles: int


def check_shuffles(shuffles: object) -> None:
    if not isinstance(shuffles, int | np.integer) or not 0 <= shuffles <= MOST_SHUFFLES:
        raise SomlabError(f"shuffles must be a whole number from 0 to {MOST_SHUFFLES:,}, not {shuffles!r}.")


def find_indicators(study: Study, names: pd.Index, groups: Array, community: bool, shuffles: int) -> Indicators:
    """`groups` has each row's cluster from 0, or -1."""
    count, scale = int(groups.max()) + 1, None if community else shade_scale(study.som)

    def statistic(values: Array, groups: Array) -> Array:
        moments = GroupMoments(on_scale(values, scale), groups, count)
        return np.asarray(moments.indval().max(axis=0) if community else moments.between_share())

    original = GroupMoments(study.values, groups, count)
    moments = GroupMoments(study.rows.data, groups, count) if scale else original
    profiles = moments.indval() if community else moments.deviations()
    best = np.abs(profiles).argmax(axis=0), np.arange(len(names))
    refitter = Refitter.like(study.som.grid_, study.rows.metric, count)
    rows = len(study.observed)
    test: Literal["refit", "held-out", "none"]
    if count == 1 or shuffles == 0:
        test, p = "none", np.full(len(names), np.nan)
    elif rows <= _MOST_REFITTED_ROWS and (rows * len(names) <= _MOST_REFITTED_CELLS or rows < 100):
        test, p = "refit", _refitted_test(study, refitter, groups, statistic, shuffles)
    else:
        test, p = "held-out", _held_out_test(study, refitter, statistic, shuffles)
    p[moments.total_squares <= 0] = np.nan

    columns = {"cluster": best[0] + 1, "indval": profiles[best] if community else np.nan}
    columns |= {"p_value": p, "q_value": q_values(p), "mean": original.means[best]}
    if community:
        columns["frequency"] = moments.frequencies[best]
    else:
        columns |= {"deviation": profiles[best], "variance_between": moments.between_share()}
    table = pd.DataFrame(columns, index=names.rename("variable"))
    table["cluster"] = table["cluster"].astype("Int64").mask(profiles[best] == 0)
    return Indicators(table, pd.DataFrame(profiles.T, table.index, range(1, count + 1)), test, shuffles)


def _refitted_test(study: Study, refitter: Refitter, groups: Array, statistic: Statistic, shuffles: int) -> Array:
    """Against tables with each column shuffled, which are scaled, mapped and clustered afresh."""
    table, count = study.values[study.observed], refitter.most_clusters

    def corroborated(values: Array, scaled: Array, groups: Array) -> Array:
        # Even shuffled, a bold variable splits the samples on its own. A real indicator also has the others' backing.
        if scaled.shape != values.shape:  # a transformer has mixed the variables
            return statistic(values, groups)
        points = filled(scaled) * np.sqrt(refitter.metric.weights)
        return statistic(values, groups) + statistic(values, _sorted_by_the_others(points, groups, count))

    def refitted(values: Array, rng: np.random.Generator) -> Array:
        scaled, usable = study.scale(values)
        if len(usable) < count:  # no clusters to compare with: count the trial against every variable
            return np.full(table.shape[1], np.inf)
        distances = between_samples(refitter.metric, scaled)
        metric, points = in_fewer_columns(refitter.metric, scaled, distances)
        refits = (replace(refitter, metric=metric).fit(points, np.arange(len(points)), rng) for _ in range(NULL_REFITS))
        opinions = np.array([refit.clusters_of(points)[-1] for refit in refits])
        return corroborated(values[usable], scaled, consensus(opinions, count, distances))

    # The reported clusters are fitted with more care than a shuffled table's, which alone would let 8% of noise pass.
    # So a variable must also do well when the real table is clustered just as the shuffled ones are.
    reported = corroborated(study.values[study.placed], study.rows.data[study.placed], groups[study.placed])
    alike = study.repeat("Refitting", lambda rng: refitted(table, rng), _REAL_TRIALS)
    null = study.repeat("Testing indicators", lambda rng: refitted(rng.permuted(table, axis=0), rng), shuffles)
    return p_values(np.minimum(reported, np.quantile(alike, 0.75, axis=0, method="lower")), np.array(null))


def _sorted_by_the_others(points: Array, groups: Array, count: int) -> Array:
    """(samples, variables): the group whose mean is nearest when that variable, and the sample itself, are left out."""
    least, nearest = np.full(points.shape, np.inf), np.zeros(points.shape, np.intp)
    for group in range(count):
        own = groups == group
        if size := int(own.sum()):
            squares = (points - points[own].mean(axis=0)) ** 2
            squares[own] *= (size / max(size - 1, 1)) ** 2
            distances = squares.sum(axis=1, keepdims=True) - squares
            nearest[distances < least] = group
            least = np.minimum(least, distances)
    return nearest


def _held_out_test(study: Study, refitter: Refitter, statistic: Statistic, shuffles: int) -> Array:
    """One map of half the rows sorts the others into clusters, as they are and with each column shuffled.

    The shuffled rows must be sorted again: a held-out row's cluster still depends on its own values.
    """
    rng = study.generator("held out")
    held_out = some_of(study.observed, min(_MOST_HELD_OUT, len(study.observed) // 2), rng)
    refit = refitter.fit(study.rows.data, np.setdiff1d(study.placed, held_out, assume_unique=True), rng)
    values = study.values[held_out]

    def sorted_statistic(values: Array) -> Array:
        scaled, usable = study.scale(values)
        return statistic(values[usable], refit.clusters_of(scaled)[-1])

    null = study.repeat("Testing indicators", lambda rng: sorted_statistic(rng.permuted(values, axis=0)), shuffles)
    return p_values(sorted_statistic(values), np.array(null))
