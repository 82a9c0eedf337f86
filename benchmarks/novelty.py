"""How often `place` flags ordinary held-out sites, and the same sites with their abundances dealt to other species.

    python benchmarks/novelty.py COMMUNITY_TABLE...

Each tenth of a table in turn is left out of the fit and of the calibration. Every site is scrambled 20 times, and
mixed once, half and half, with the site least like it. The figures in brackets are those of the distance alone.
"""

import sys
import warnings
from copy import deepcopy
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist

from somlab import SOM, SomlabWarning, calibrate, place, read_table

FOLDS, SCRAMBLES = 10, 20


def flagged(path: str) -> pd.DataFrame:
    rng = np.random.default_rng(0)
    sites = np.nan_to_num(read_table(path).to_numpy())
    sites = rng.permutation(sites[sites.sum(axis=1) > 0])
    shares, found = sites / sites.sum(axis=1, keepdims=True), []
    for fold in range(FOLDS):
        held = np.arange(len(sites)) % FOLDS == fold
        som = calibrate(SOM(scaling="hellinger").fit(sites[~held]), sites[~held])
        distance_only = deepcopy(som)
        distance_only.metadata_["novelty"].pop("chance_ratio", None)
        kinds = {
            "ordinary": sites[held],
            "scrambled": rng.permuted(sites[held].repeat(SCRAMBLES, axis=0), axis=1),
            "mixed": shares[held] + shares[cdist(shares[held] ** 0.5, shares**0.5).argmax(axis=1)],
        }
        for kind, rows in kinds.items():
            flags = {"all": place(som, rows)["novel"], "distance": place(distance_only, rows)["novel"]}
            found.append(pd.DataFrame(flags).assign(kind=kind))
    return pd.concat(found).set_index("kind")


if __name__ == "__main__":
    warnings.simplefilter("ignore", SomlabWarning)
    paths = sys.argv[1:] or sys.exit(__doc__)
    print("| table | ordinary sites flagged | scrambled | mixed |")
    for path in paths:
        flags = flagged(path)
        ordinary = "{} ({}) of {}".format(*flags.loc["ordinary"].sum(), len(flags.loc["ordinary"]))
        strange = ("{:.0%} ({:.0%})".format(*flags.loc[kind].mean()) for kind in ("scrambled", "mixed"))
        print(f"| {Path(path).stem} | {ordinary} | {' | '.join(strange)} |")
