"""How often `place` flags ordinary held-out sites, and the same sites with their abundances dealt to other species.

    python benchmarks/novelty.py COMMUNITY_TABLE...

Each tenth of a table in turn is left out of the fit and of the calibration. Every site is scrambled 20 times.
"""

import sys
import warnings

import numpy as np

from somlab import SOM, SomlabWarning, calibrate, place, read_table

FOLDS, SCRAMBLES = 10, 20


def flagged(path: str) -> tuple[np.ndarray, np.ndarray]:
    rng = np.random.default_rng(0)
    sites = read_table(path).to_numpy()
    sites = rng.permutation(sites[sites.sum(axis=1) > 0])
    ordinary, scrambled = [], []
    for fold in range(FOLDS):
        held = np.arange(len(sites)) % FOLDS == fold
        som = calibrate(SOM(scaling="hellinger").fit(sites[~held]), sites[~held])
        ordinary += place(som, sites[held])["novel"].tolist()
        scrambled += place(som, rng.permuted(sites[held].repeat(SCRAMBLES, axis=0), axis=1))["novel"].tolist()
    return np.array(ordinary), np.array(scrambled)


if __name__ == "__main__":
    warnings.simplefilter("ignore", SomlabWarning)
    for path in sys.argv[1:] or sys.exit(__doc__):
        ordinary, scrambled = flagged(path)
        print(f"{path}: {ordinary.sum()} of {len(ordinary)} ordinary sites, {scrambled.mean():.0%} of scrambled ones")
