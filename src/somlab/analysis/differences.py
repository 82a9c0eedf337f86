"""How the clusters differ in each column of numbers, in its original units."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from somlab.analysis.descriptors import is_measured
from somlab.analysis.environment import as_numbers
from somlab.analysis.rank_tests import RankTest, compact_letters, rank_test
from somlab.analysis.significance import LEVEL, q_values
from somlab.analysis.study import Study
from somlab.compute.compiler import Array
from somlab.core.sampling import fixed_sample

MOST_ROWS, MOST_TESTED_VARIABLES, MOST_COMPARED_CLUSTERS = 20_000, 100, 30


@dataclass(frozen=True, eq=False)
class Differences:
    """A column's `kind` is "environment", "diversity" or "variable". The last two come from the data that made the
    clusters, so their tests are circular: they have `p_circular` and `letters_circular`, and no other p or letters.
    """

    summary: pd.DataFrame  # by kind, variable and cluster: n, mean, sd, median and letters
    tests: pd.DataFrame  # by kind and variable: Kruskal and Wallis's test
    pairs: pd.DataFrame  # by kind, variable and two clusters: Dunn's test
    values: pd.DataFrame  # those that were compared, with a column for each kind and variable
    clusters: Array  # of the rows of `values`

    def letters(self, column: tuple[str, str]) -> dict[int, str]:
        """By cluster, for a kind and variable. Empty unless its test is fair and shows a difference."""
        return {key[2]: own for key, own in self.summary["letters"].items() if own and key[:2] == column}


def compare_numbers(study: Study, table: pd.DataFrame, diversity: pd.DataFrame, of_units: Array) -> Differences:
    rows, descriptors = fixed_sample(study.placed, MOST_ROWS), study.descriptors
    measured = {name: as_numbers(column)[rows] for name, column in descriptors.labels.items() if is_measured(column)}
    kinds = {"environment": pd.DataFrame(measured), "diversity": diversity.iloc[rows], "variable": table.iloc[rows]}
    kinds = {kind: frame.reset_index(drop=True).astype(float) for kind, frame in kinds.items()}
    values = pd.concat(kinds, axis=1, names=["kind", "variable"]).dropna(axis=1, how="all")
    values, clusters = values.loc[:, ~values.columns.duplicated()], of_units[study.match.unit[rows]]

    found, subjects = dict[tuple[str, str], RankTest](), {}
    untested = "variable" if study.community or table.shape[1] > MOST_TESTED_VARIABLES else ""  # indicators serve
    for (kind, name), column in values.loc[:, values.columns.get_level_values("kind") != untested].items():
        if kind == "environment" and descriptors.follows_series(name):
            continue  # the test of ranks would take each step of a series for new evidence
        least_p = descriptors.least_p(name) if kind == "environment" else 0
        subject = descriptors.subject_for(name) if kind == "environment" else descriptors.subject
        known = column.notna().to_numpy()
        codes = descriptors.subjects[subject][rows[known]] if subject else None
        if least_p <= LEVEL and (test := rank_test(column.to_numpy()[known], clusters[known], codes)):
            # For a column that marks one plot of many, chi-square gives a p that no permutation could.
            found[kind, name], subjects[kind, name] = replace(test, p_value=max(test.p_value, least_p)), subject
    tests = _tests(found, subjects)
    compared = found if of_units.max() <= MOST_COMPARED_CLUSTERS else {}
    return Differences(_summary(values, clusters, tests, compared), tests, _pairs(compared), values, clusters)


def _tests(found: dict[tuple[str, str], RankTest], subjects: dict[tuple[str, str], str | None]) -> pd.DataFrame:
    rows = [(*key, subjects[key], test.h, test.df, test.p_value) for key, test in found.items()]
    tests = pd.DataFrame(rows, columns=["kind", "variable", "subject", "H", "df", "p_value"])
    p, fair = tests["p_value"].astype(float), tests["kind"] == "environment"
    tests = tests.assign(p_value=p.where(fair), q_value=q_values(p.where(fair).to_numpy()), p_circular=p.mask(fair))
    return tests.set_index(["kind", "variable"])


def _summary(
    values: pd.DataFrame, clusters: Array, tests: pd.DataFrame, compared: dict[tuple[str, str], RankTest]
) -> pd.DataFrame:
    groups = values.groupby(clusters)
    statistics = {"n": groups.count(), "mean": groups.mean(), "sd": groups.std(), "median": groups.median()}
    keys = [(*column, cluster) for column in values.columns for cluster in np.unique(clusters).tolist()]
    columns = {name: frame.to_numpy().T.ravel() for name, frame in statistics.items()}
    letters: dict[tuple[str, str, int], str] = {}
    for key, test in compared.items():
        if (tests.loc[key, ["q_value", "p_circular"]] <= LEVEL).any():  # pairs are compared only if the whole differs
            own = compact_letters(test.pair_p_holm <= LEVEL, test.mean_ranks)
            letters |= {(*key, cluster): each for cluster, each in zip(test.groups.tolist(), own, strict=True)}
    for name, fair in (("letters", True), ("letters_circular", False)):
        columns[name] = [letters.get(key, "") if (key[0] == "environment") == fair else "" for key in keys]
    return pd.DataFrame(columns, pd.MultiIndex.from_tuples(keys, names=["kind", "variable", "cluster"]))


def _pairs(compared: dict[tuple[str, str], RankTest]) -> pd.DataFrame:
    rows = []
    for key, test in compared.items():
        pairs = np.triu_indices(len(test.groups), 1)
        numbers = [*(test.groups[side] for side in pairs), test.z[pairs], test.pair_p[pairs], test.pair_p_holm[pairs]]
        rows += [(*key, *row, key[0] != "environment") for row in zip(*numbers, strict=True)]
    names = ["kind", "variable", "cluster", "other", "z", "p_value", "p_holm", "circular"]
    return pd.DataFrame(rows, columns=names).set_index(names[:4])
