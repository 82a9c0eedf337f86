"""How far the analysis can be trusted on your tables: python benchmarks/calibration.py TABLE...

For four clusters: their agreement between seeds, and the share of variables at p <= 0.05 in the table itself,
in copies with every column shuffled, and among shuffled columns added to the intact table.
"""

import sys
import warnings
from itertools import combinations

import numpy as np
from sklearn.metrics import adjusted_rand_score

from somlab import SOM, SomlabWarning, analyze
from somlab.tables.reading import read

SEEDS = range(20)


def analysed(values, scaling, seed, shuffles=99):
    return analyze(SOM(scaling=scaling, random_state=seed).fit(values), values, n_clusters=4, shuffles=shuffles)


def passing(p_values):
    p = np.concatenate(p_values)
    p = p[~np.isnan(p)]
    return f"{np.mean(p <= 0.05):.1%} of {len(p)}"


def main():
    warnings.simplefilter("ignore", SomlabWarning)
    print("| table | median adjusted Rand index | real | shuffled | added noise | shuffled called structureless |")
    print("|---|---|---|---|---|---|")
    for path in sys.argv[1:]:
        table, rng = read(path), np.random.default_rng(0)
        values, scaling = table.variables.to_numpy(), table.scaling
        clusters = [analysed(values, scaling, seed, 0).samples["cluster"] for seed in SEEDS]
        agreement = np.median([adjusted_rand_score(*pair) for pair in combinations(clusters, 2)])
        real = analysed(values, scaling, 0).indicators["p_value"]
        shuffled = [analysed(rng.permuted(values, axis=0), scaling, seed) for seed in SEEDS]
        padded = [np.hstack([values, rng.permuted(values[:, seed % 3 :: 3], axis=0)]) for seed in SEEDS]
        noise = [analysed(each, scaling, 0).indicators["p_value"][values.shape[1] :] for each in padded]
        cells = [table.source, f"{agreement:.2f}", passing([real])]
        cells += [passing([each.indicators["p_value"] for each in shuffled]), passing(noise)]
        cells += [f"{sum(each.structure.verdict == 'none' for each in shuffled)} of {len(SEEDS)}"]
        print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    main()
