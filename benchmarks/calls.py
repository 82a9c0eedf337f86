"""A whole small job in a new process, and the other calls on a large map: python benchmarks/calls.py"""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from workloads import median_seconds, mixture

import somlab

ROWS = "import numpy as np; x = np.random.default_rng(0).random((150, 4)); "
SMALL_JOBS = {
    "somlab": "from somlab import SOM; SOM((8, 8)).fit(x)",
    "MiniSom": "from minisom import MiniSom; MiniSom(8, 8, 4).train(x, 1500)",
    "numbasom": "from numbasom import SOM; SOM((8, 8)).train(x, 1500)",
    "fastersom": "from fastersom import SOM; SOM(8, 8).fit(x)",
}


def new_process(job, **environment):
    subprocess.run([sys.executable, "-c", ROWS + job], env=os.environ | environment, check=True, capture_output=True)


def main(folder):
    print("| import and fit 150 x 4 | s |\n|---|---|")
    for name, job in SMALL_JOBS.items():
        print(f"| {name} | {median_seconds(partial(new_process, job))[0]:.2f} |")
    cold = median_seconds(partial(new_process, SMALL_JOBS["somlab"], NUMBA_CACHE_DIR=folder), 1, warm=False)[0]
    print(f"| somlab, first run ever | {cold:.2f} |")

    rows = mixture(1_000_000, 32, 2)
    gappy = np.where(np.random.default_rng(0).random(rows.shape) < 0.1, np.float32("nan"), rows)
    fit, som = median_seconds(partial(somlab.SOM((10, 10)).fit, rows))
    path = Path(folder, "map.somlab")
    calls = {
        "fit, float64": partial(somlab.SOM((10, 10)).fit, rows.astype(np.float64)),
        "fit, DataFrame": partial(somlab.SOM((10, 10)).fit, pd.DataFrame(rows)),
        "fit, standardized": partial(somlab.SOM((10, 10), scaling="standardize").fit, rows),
        "predict": partial(som.predict, rows),
        "quantization_error": partial(som.quantization_error, rows),
        "topographic_error": partial(som.topographic_error, rows),
        "transform": partial(som.transform, rows),
        "impute, 10% NaN": partial(som.impute, gappy),
        "save": partial(som.save, path),
        "load": partial(somlab.load, path),
    }
    print(f"\n| 1,000,000 x 32, 10 x 10 | s | in default fits |\n|---|---|---|\n| fit | {fit:.3f} | 1 |")
    for name, call in calls.items():
        seconds = median_seconds(call, 1)[0]
        print(f"| {name} | {seconds:.3f} | {seconds / fit:.2f} |")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        main(scratch)
