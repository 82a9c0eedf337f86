"""Online training, and the batch metrics against Euclidean: python benchmarks/online.py. R's kohonen is optional."""

import shutil
import subprocess
import tempfile
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path

import numbasom
import numpy as np
import sparse_som
from scipy.sparse import csr_matrix
from threadpoolctl import threadpool_limits
from workloads import HEADER, median_seconds, mixture, sampled_start, show, somlab_batch

from somlab import SOM

KOHONEN = """
suppressMessages({library(kohonen); library(Rcpp)})
arguments <- commandArgs(TRUE)
rows <- as.matrix(read.table(arguments[1], na.strings = "nan")); distance <- arguments[2]
if (distance == "braycurtis") {
  sourceCpp(system.file("Distances/BC.cpp", package = "kohonen")); distance <- "BrayCurtis"
}
cat(system.time(som(rows, somgrid(15, 15, "hexagonal"), rlen = 50, dist.fcts = distance, maxNA.fraction = 0.9))[[3]])
"""


def kohonen_seconds(rows, distance):
    with tempfile.TemporaryDirectory() as folder:
        table, script = Path(folder, "rows.txt"), Path(folder, "time.R")
        np.savetxt(table, rows)
        script.write_text(KOHONEN)
        return float(subprocess.check_output(["Rscript", script, table, distance]))


def sparse_som_fit(rows, side, steps):
    peer = sparse_som.Som(side, side, rows.shape[1], sparse_som.topology.HEXA)
    peer.codebook = sampled_start(rows, side).reshape(side, side, -1).astype(peer.codebook.dtype)
    peer.train(csr_matrix(rows), r0=side / 2, rN=2, std=0.5, tmax=steps, a0=0.1)


def with_gaps(rows):
    return np.where(np.random.default_rng(0).random(rows.shape) < 0.1, np.float32("nan"), rows)


def one_core_rate():
    """Float64 multiplications a second in BLAS's matrix product. Online steps follow one another, on one core."""
    square = np.ones((1024, 1024))
    with threadpool_limits(1):
        return 1024**3 / median_seconds(partial(np.matmul, square, square), 5)[0]


def main():
    print(HEADER)
    rate = one_core_rate()

    def online(job, rows, side, epochs, peer, theirs, **params):
        ours = median_seconds(partial(SOM((side, side), algorithm="online", epochs=epochs, **params).fit, rows))[0]
        # For each unit, a value that is not zero takes one multiplication to measure it and one to move it.
        limit = 2 * epochs * np.count_nonzero(rows) * side**2 / rate
        show(job, ours, peer, theirs, f"{ours / limit:.1f} times its arithmetic at one core's float64 rate")

    community, clusters = np.floor(np.exp(0.8 * mixture(2000, 150, 1) - 1)), mixture(1_000_000, 32, 2)
    peer = median_seconds(partial(sparse_som_fit, community, 15, 100_000), 1)[0]
    online("community: online", community, 15, 50, "sparse-som", peer)
    if shutil.which("Rscript"):
        peer = kohonen_seconds(community, "braycurtis")
        online("community: online, Bray-Curtis", community, 15, 50, "R kohonen", peer, metric="braycurtis")
        gappy = with_gaps(community)
        online("community: online, 10% NaN", gappy, 15, 50, "R kohonen", kohonen_seconds(gappy, "sumofsquares"))
    with redirect_stdout(None):  # it prints its time
        numbasom.SOM((10, 10)).train(clusters[:100], 100)
        peer = median_seconds(partial(numbasom.SOM((10, 10)).train, clusters, len(clusters)), 1, warm=False)[0]
    online("clusters: online", clusters, 10, 1, "numbasom", peer, grid="rect")

    clusters = np.abs(clusters)
    batch = partial(somlab_batch, start=sampled_start(clusters, 10), side=10)
    euclidean = median_seconds(partial(batch, clusters))[0]
    for job, rows, metric in [("10% NaN", with_gaps(clusters), "euclidean")] + [
        (metric, clusters, metric) for metric in ("manhattan", "braycurtis", "chebyshev", "cosine")
    ]:
        ours = median_seconds(partial(batch, rows, metric=metric), 1)[0]
        show(f"clusters: batch, {job}", ours, "our Euclidean", euclidean)


if __name__ == "__main__":
    main()
