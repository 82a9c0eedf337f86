"""How far the analysis can be trusted: python benchmarks/calibration.py [counts] [nulls] [TABLE...]

counts: how often the number of clusters is right, on simulated tables of known groups.
nulls: how often the tests find something in simulated tables that hold nothing; nulls=3 runs the fourth shape alone.
TABLE: for four clusters, their agreement between seeds, and the share of variables at p <= 0.05 in the table itself,
in copies with every column shuffled, and among shuffled columns added to the intact table.
"""

import sys
import warnings
from itertools import combinations, product

import numpy as np
from simulated_tables import GROUPED, unrelated_measurements, unrelated_presences, unrelated_species
from sklearn.metrics import adjusted_rand_score

from somlab import SOM, SomlabWarning, analyze
from somlab.tables.reading import read

SEEDS = range(20)
# The maker, its rows and columns, the scaling, the metric, the number of clusters and how many tables.
NULLS = [
    (unrelated_species, 15, 20, "hellinger", "euclidean", None, 40),
    (unrelated_species, 25, 150, "hellinger", "euclidean", 3, 15),
    (unrelated_species, 100, 40, "hellinger", "euclidean", None, 20),
    (unrelated_species, 40, 30, "total", "braycurtis", 2, 25),
    (unrelated_presences, 60, 25, "presence", "euclidean", 5, 25),
    (unrelated_measurements, 50, 12, "standardize", "euclidean", None, 50),
    (unrelated_species, 500, 40, "hellinger", "euclidean", None, 15),
]


def analysed(values, scaling, seed, shuffles=99, clusters=4, metric="euclidean"):
    som = SOM(scaling=scaling, metric=metric, random_state=seed).fit(values)
    return analyze(som, values, n_clusters=clusters, shuffles=shuffles)


def passing(p_values):
    """The share at p <= 0.05, with its standard error between tables: the columns of one are not independent."""
    tested = [p[~np.isnan(p)] for p in map(np.asarray, p_values)]
    error = f" ± {100 * np.std([np.mean(p <= 0.05) for p in tested]) / np.sqrt(len(tested)):.1f}" * (len(tested) > 1)
    p = np.concatenate(tested)
    return f"{np.mean(p <= 0.05):.1%}{error} of {len(p):,}"


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def counts(part):
    row("simulated groups", "right, too few, too many", "by the widest silhouette alone")
    for make, scaling in list(GROUPED.items())[part]:
        errors = []
        for count, seed in product(range(2, 7), range(100, 104)):  # the rule was chosen on seeds 0 to 7
            values = make(np.random.default_rng([seed, count]), count)[0]
            scores = analysed(values, scaling, seed, 0, None).clusters
            errors.append(np.sign([scores.count - count, scores.scores["silhouette"].idxmax() - count]))
        tallies = (", ".join(str(np.sum(each == sign)) for sign in (0, -1, 1)) for each in np.transpose(errors))
        row(make.__name__.replace("_", " "), *tallies)


def nulls(part):
    row("simulated noise", "clusters", "at p <= 0.05", "tables not called `none`")
    for make, rows, columns, scaling, metric, clusters, tables in NULLS[part]:
        values = (make(np.random.default_rng([seed, rows]), rows, columns) for seed in range(tables))
        found = [analysed(each, scaling, seed, 99, clusters, metric) for seed, each in enumerate(values)]
        row(
            f"{rows} x {columns} {make.__name__.split('_')[1]}, {scaling}, {metric}",
            clusters or "chosen",
            passing(each.indicators["p_value"] for each in found),
            f"{sum(each.structure.verdict != 'none' for each in found)} of {tables}",
        )


def own_table(path):
    table, rng = read(path), np.random.default_rng(0)
    values, scaling = table.variables.to_numpy(), table.scaling
    clusters = [analysed(values, scaling, seed, 0).samples["cluster"] for seed in SEEDS]
    shuffled = [analysed(rng.permuted(values, axis=0), scaling, seed) for seed in SEEDS]
    padded = [np.hstack([values, rng.permuted(values[:, seed % 3 :: 3], axis=0)]) for seed in SEEDS]
    row("table", "median adjusted Rand index", "real", "shuffled", "added noise", "shuffled called `none`")
    row(
        table.source,
        f"{np.median([adjusted_rand_score(*pair) for pair in combinations(clusters, 2)]):.2f}",
        passing([analysed(values, scaling, 0).indicators["p_value"]]),
        passing(each.indicators["p_value"] for each in shuffled),
        passing(analysed(each, scaling, 0).indicators["p_value"][values.shape[1] :] for each in padded),
        f"{sum(each.structure.verdict == 'none' for each in shuffled)} of {len(SEEDS)}",
    )


if __name__ == "__main__":
    warnings.simplefilter("ignore", SomlabWarning)
    for word in sys.argv[1:] or ["counts", "nulls"]:
        name, _, number = word.partition("=")
        if job := {"counts": counts, "nulls": nulls}.get(name):
            job(slice(int(number), int(number) + 1) if number else slice(None))
        else:
            own_table(word)
