"""Which variables mark each cluster, and whether the other variables bear that out.

Clusters differ in the variables that built them even when the table is noise. So a variable is tested against
clusters that were made without it, for which an ordinary permutation test is valid. Its statistic is averaged over
three cuts of their tree, since without a leading variable any one cut may fall elsewhere.
"""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from somlab.analysis.distances import between_samples, filled
from somlab.analysis.group_statistics import GroupMoments, between_squares, indicator_values
from somlab.analysis.partitions import cut, memberships, tree_of
from somlab.analysis.significance import LEVEL, PERMUTATIONS, permutation_test, q_values
from somlab.analysis.study import Study
from somlab.compute.compiler import Array
from somlab.core.sampling import fixed_sample
from somlab.errors import SomlabError

MOST_SHUFFLES = 99_999
LEAST_INDVAL = 0.25  # Dufrêne and Legendre's: in half of a cluster's samples, with half of the abundance there
_FINEST_CUT = 5  # or the number of clusters, if that is more
_MOST_ROWS, _FEWEST_FOLDS = 1000, 10
_FOLD_WORK = 1.5e9  # rows x rows x (columns + 100) over all folds, where the 100 stands for Ward's method
_FEW_REACHED = 10  # a p-value that rests on so few permutations may fall with more


@dataclass(frozen=True)
class Indicators:
    table: pd.DataFrame  # a row a variable
    profiles: pd.DataFrame  # variables by clusters: IndVal, or the mean's deviation in standard deviations
    permutations: tuple[int, int] = (0, 0)  # the fewest and the most behind a p-value; 0 if no test was made
    folds: int = 0  # the variables were left out in so many sets
    cuts: range = range(0)  # the numbers of clusters into which the rest were divided
    rows: int = 0  # the samples that the test used

    @property
    def tested(self) -> bool:
        return self.permutations[0] > 0


def check_shuffles(shuffles: object) -> None:
    if shuffles is not None and (not isinstance(shuffles, int | np.integer) or not 0 <= shuffles <= MOST_SHUFFLES):
        raise SomlabError(f"shuffles must be a whole number from 0 to {MOST_SHUFFLES:,}, not {shuffles!r}.")


def find_indicators(study: Study, names: pd.Index, groups: Array, count: int, shuffles: int | None) -> Indicators:
    """`groups` has each row's cluster from 0, or -1."""
    community, original = study.community, GroupMoments(study.values, groups, count)
    moments = (
        GroupMoments(study.rows.data, groups, count) if study.som.scaler_.log_scale and not community else original
    )
    profiles = moments.indval() if community else moments.deviations()
    best = np.abs(profiles).argmax(axis=0), np.arange(len(names))

    p, circular = np.full((2, len(names)), np.nan)
    rows, varying = fixed_sample(study.witnesses, _MOST_ROWS), np.flatnonzero(moments.total_squares > 0)
    occupied, permutations, folds = len(np.unique(groups[rows])), (0, 0), 0
    finest = max(occupied, min(_FINEST_CUT, len(rows) // 4))
    cuts = range(max(2, finest - 2), finest + 1)
    variables = len(np.unique(study.variable_of[varying]))
    if occupied > 1 and shuffles != 0 and variables > 1:
        folds = min(variables, max(_FEWEST_FOLDS, int(_FOLD_WORK / (len(rows) ** 2 * (len(names) + 100)))))
        p[varying], permutations = _left_out_test(study, rows, varying, folds, cuts, shuffles)
        circular[varying] = _test(
            study, rows, varying, groups[None, rows], None, permutations[0], study.generator("circular")
        )

    columns = {"cluster": best[0] + 1, "indval": profiles[best] if community else np.nan}
    columns |= {"p_value": p, "q_value": q_values(p), "mean": original.means[best]}
    if community:
        columns["frequency"] = moments.frequencies[best]
    else:
        columns |= {"deviation": profiles[best], "variance_between": moments.between_share()}
    table = pd.DataFrame(columns | {"p_circular": circular}, index=names.rename("variable"))
    # The circular test proves nothing, but what fails even that follows some other division than this one.
    table["marks"] = (table["q_value"] <= LEVEL) & (circular <= LEVEL) & ~(table["indval"] < LEAST_INDVAL)
    table["cluster"] = table["cluster"].astype("Int64").mask(profiles[best] == 0)
    return Indicators(
        table, pd.DataFrame(profiles.T, table.index, range(1, count + 1)), permutations, folds, cuts, len(rows)
    )


def _left_out_test(
    study: Study, rows: Array, columns: Array, folds: int, counts: range, shuffles: int | None
) -> tuple[Array, tuple[int, int]]:
    """The columns' p-values, and the fewest and most permutations behind them."""
    fold_of = np.unique(study.variable_of[columns], return_inverse=True)[1] % folds
    values = study.values[rows]
    # A constant says nothing of any sample, and suits every scaling. Among abundances, zero adds to no total.
    blank = np.zeros(values.shape[1]) if study.community else filled(values).mean(axis=0)

    def clustered_without(fold: int) -> tuple[Array, Array]:
        scaled, usable = study.scale(np.where(np.isin(np.arange(len(blank)), columns[fold_of == fold]), blank, values))
        tree = tree_of(between_samples(study.rows.metric, scaled))
        return rows[usable], np.array([cut(tree, count)[: len(usable)] for count in counts])

    clusterings = study.each("Leaving out each variable", clustered_without, range(folds))
    p, pending, times = np.ones(len(columns)), np.ones(len(columns), bool), shuffles or PERMUTATIONS

    def test(fold: int) -> Array:
        (kept, cuts), own = clusterings[fold], columns[pending & (fold_of == fold)]
        rng = study.generator(f"indicators {times}", fold)
        return _test(study, kept, own, cuts, study.independent_units[kept], times, rng)

    while True:
        due = np.unique(fold_of[pending]).tolist()
        for fold, result in zip(due, study.each("Testing indicators", test, due), strict=True):
            p[pending & (fold_of == fold)] = result
        # More are drawn where a q-value is a close call, or is held up by the least p-value, 1 / (times + 1).
        reached, q = p * (times + 1), q_values(p)
        floor_binds = len(p) / (max(int(np.sum(reached < 2.5)), 1) * (times + 1)) > LEVEL / 5
        pending = ((reached < _FEW_REACHED) & floor_binds) | (
            (q > LEVEL / 2) & (q < 2 * LEVEL) & (times == PERMUTATIONS)
        )
        if shuffles or times == MOST_SHUFFLES or not pending.any():
            return p, (shuffles or PERMUTATIONS, times)
        times = 10 * times + 9


def _test(
    study: Study, rows: Array, columns: Array, cuts: Array, subjects: Array | None, times: int, rng: np.random.Generator
) -> Array:
    """Of each column's greatest IndVal, or its sum of squares between groups, summed over nested (cuts, rows)."""
    firsts = np.unique(cuts[-1], return_index=True)[1]
    if len(firsts) < 2:
        return np.ones(len(columns))
    merges = [memberships(groups[firsts], groups.max() + 1).T for groups in cuts]  # from the finest cut to each
    values = study.values[np.ix_(rows, columns)].astype(float)
    seen = ~np.isnan(values)
    if study.community:
        totals = [np.nan_to_num(values), values > 0]
    else:
        values = filled(study.rows.data[np.ix_(rows, columns)].astype(float) if study.som.scaler_.log_scale else values)
        totals = [(values - values.mean(axis=0)) / np.maximum(np.ptp(values, axis=0), 1e-300)]
    width = len(totals) * len(columns)

    def of_cut(sums: Array) -> Array:
        parts, sizes = np.split(sums[..., :width], len(totals), axis=-1), sums[..., width:]
        if study.community:  # permuted in two parts, a sum can fall below zero
            return np.asarray(indicator_values(sizes, *np.maximum(parts, 0)).max(axis=-2))
        return between_squares(sizes, *parts)

    def statistic(sums: Array) -> Array:
        return np.asarray(sum(of_cut(merge @ sums) for merge in merges))

    features = np.hstack([*totals, seen[:, :1] if seen.all() else seen])
    return permutation_test(statistic, features, cuts[-1], subjects, times, rng)
