"""Online training, and the batch metrics against Euclidean: python benchmarks/online.py. R's kohonen is optional."""

import shutil
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import numbasom
import numpy as np
import sparse_som
from scipy.sparse import csr_matrix
from workloads import median_seconds, mixture, sampled_start, somlab_batch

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


def show(job, ours, peer, theirs):
    print(f"| {job} | {ours:.3f} | {peer} | {theirs:.3f} | {theirs / ours:.2f} |", flush=True)


def main():
    print("| job | somlab s | peer | peer s | ratio |\n|---|---|---|---|---|")

    def online(rows, side, epochs, **params):
        return median_seconds(partial(SOM((side, side), algorithm="online", epochs=epochs, **params).fit, rows))[0]

    community, cells = np.floor(np.exp(0.8 * mixture(2000, 150, 1) - 1)), mixture(1_000_000, 32, 2)
    peer = median_seconds(partial(sparse_som_fit, community, 15, 100_000), 1)[0]
    show("community, 100,000 steps", online(community, 15, 50), "sparse-som", peer)
    numbasom.SOM((10, 10)).train(cells[:100], 100)
    peer = median_seconds(partial(numbasom.SOM((10, 10)).train, cells, len(cells)), 1, warm=False)[0]
    show("cells, one pass", online(cells, 10, 1, grid="rect"), "numbasom", peer)
    if shutil.which("Rscript"):
        ours = online(community, 15, 50, metric="braycurtis")
        show("community, Bray-Curtis", ours, "R kohonen", kohonen_seconds(community, "braycurtis"))
        gappy = with_gaps(community)
        show("community, 10% NaN", online(gappy, 15, 50), "R kohonen", kohonen_seconds(gappy, "sumofsquares"))

    cells = np.abs(cells)
    batch = partial(somlab_batch, start=sampled_start(cells, 10), side=10)
    euclidean = median_seconds(partial(batch, cells))[0]
    for job, rows, metric in [("10% NaN", with_gaps(cells), "euclidean")] + [
        (metric, cells, metric) for metric in ("manhattan", "braycurtis", "chebyshev", "cosine")
    ]:
        show(
            f"batch on cells, {job}", median_seconds(partial(batch, rows, metric=metric), 1)[0], "Euclidean", euclidean
        )


if __name__ == "__main__":
    main()
