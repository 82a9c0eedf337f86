"""A whole small job in a new process, and the other calls on a large map: python benchmarks/calls.py [start | ROWS]"""

import os
import subprocess
import sys
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
from workloads import HEADER, median_seconds, mixture, show

import somlab

ROWS = "import numpy as np; x = np.random.default_rng(0).random((150, 4)); "
SMALL_JOBS = {
    "somlab": "from somlab import SOM; SOM((8, 8)).fit(x)",
    "floor": "import sklearn.base, numba",
    "MiniSom": "from minisom import MiniSom; MiniSom(8, 8, 4).train(x, 1500)",
    "numbasom": "from numbasom import SOM; SOM((8, 8)).train(x, 1500)",
    "fastersom": "from fastersom import SOM; SOM(8, 8).fit(x)",
}


def new_process(job, **environment):
    subprocess.run([sys.executable, "-c", ROWS + job], env=os.environ | environment, check=True, capture_output=True)


def start_up(folder):
    seconds = {name: median_seconds(partial(new_process, job))[0] for name, job in SMALL_JOBS.items()}
    cold = median_seconds(partial(new_process, SMALL_JOBS["somlab"], NUMBA_CACHE_DIR=folder), 1, warm=False)[0]
    note = f"{seconds['floor']:.2f} s only imports scikit-learn and Numba; the first run ever takes {cold:.1f} s"
    print(HEADER)
    show("import and fit 150 x 4", seconds["somlab"], "numbasom", seconds["numbasom"], note)
    show("import and fit 150 x 4", seconds["somlab"], "fastersom", seconds["fastersom"])
    show("import and fit 150 x 4", seconds["somlab"], "MiniSom", seconds["MiniSom"])


def with_gaps(rows):
    return np.where(np.random.default_rng(0).random(rows.shape, np.float32) < 0.1, np.float32("nan"), rows)


def calls(rows, som, path):
    """Each call with its name. Inputs are made one at a time, to spare memory."""

    def fit(table, **settings):
        return partial(somlab.SOM((10, 10), **settings).fit, table)

    yield "a copy of the rows, for scale", rows.copy
    yield "fit, standardized", fit(rows, scaling="standardize")
    yield "fit, Hellinger", fit(np.abs(rows), scaling="hellinger")
    yield "fit, arcsinh", fit(rows, scaling="arcsinh")
    for method in ("predict", "quantization_error", "topographic_error", "transform"):
        yield method, partial(getattr(som, method), rows)
    gappy = with_gaps(rows)
    yield "predict, 10% NaN", partial(som.predict, gappy)
    yield "impute, 10% NaN", partial(som.impute, gappy)
    yield "save", partial(som.save, path)
    yield "load", partial(somlab.load, path)


def large_map(folder, n_rows):
    rows, repeats = mixture(n_rows, 32, 2), 3 if n_rows <= 1_000_000 else 1
    fit, som = median_seconds(partial(somlab.SOM((10, 10)).fit, rows))
    print(f"\n| {n_rows:,} x 32, 10 x 10 | s | in default fits |\n|---|---|---|\n| fit | {fit:.3f} | 1 |")
    for name, call in calls(rows, som, Path(folder, "map.somlab")):
        seconds = median_seconds(lambda call=call: call() is None, repeats)[0]  # the result is let go at once
        print(f"| {name} | {seconds:.3f} | {seconds / fit:.2f} |", flush=True)


if __name__ == "__main__":
    for job in sys.argv[1:] or ["start", "1000000"]:
        with tempfile.TemporaryDirectory() as scratch:
            start_up(scratch) if job == "start" else large_map(scratch, int(job))
