"""Batch training, "auto" and predict on the CPU, against the peers: python benchmarks/batch.py [WORKLOAD ...]"""

import sys
import tracemalloc
from functools import partial

import faiss
import numpy as np
from scipy.sparse import csr_array
from sklearn.cluster import KMeans
from workloads import fastersom_batch, median_seconds, mixture, photograph_patches, sampled_start, somlab_batch

from somlab import SOM

WORKLOADS = {  # name: (the rows, the side of the map)
    "cells": (partial(mixture, 1_000_000, 32, 2), 10),
    "big-map": (partial(mixture, 200_000, 16, 3), 50),
    "wide": (partial(mixture, 60_000, 784, 4), 30),
    "patches": (partial(photograph_patches, 100_003, 7), 29),
    "noise": (lambda: np.random.default_rng(5).random((200_000, 50), np.float32), 23),
}


def faiss_search(codebook):
    return lambda rows: faiss.knn(rows, codebook, 1)[1].ravel()


def sklearn_search(codebook):
    model = KMeans(len(codebook))
    model.cluster_centers_, model.n_features_in_, model._n_threads = (
        codebook,
        codebook.shape[1],
        faiss.omp_get_max_threads(),
    )
    return model.predict


def reference_batch(rows, codebook, side, search):
    """No shipped package: the least code that makes a batch SOM of a tuned nearest-centroid search."""
    places = np.indices((side, side)).reshape(2, -1).T.astype(np.float32)
    squared = ((places[:, None] - places) ** 2).sum(axis=2)
    for sigma in np.geomspace(side / 4, 1, 10, dtype=np.float32):
        units = search(codebook)(rows)
        members = csr_array((np.ones(len(rows), np.float32), units, np.arange(len(rows) + 1)), (len(rows), side**2)).T
        pulls = np.exp(-np.minimum(squared / (2 * sigma**2), 60))
        codebook = pulls @ (members @ rows) / (pulls @ members.sum(axis=1))[:, None]
    return codebook


def compare(name):
    make, side = WORKLOADS[name]
    rows = make()
    start, held = sampled_start(rows, side), rows[:20_000]

    def show(job, ours, peer, theirs, note=""):
        print(f"| {name} | {job} | {ours:.3f} | {peer} | {theirs:.3f} | {theirs / ours:.1f} | {note} |", flush=True)

    batch, som = median_seconds(partial(somlab_batch, rows, start, side))
    tracemalloc.start()
    somlab_batch(rows, start, side)
    scratch = (tracemalloc.get_traced_memory()[1] - som.labels_.nbytes) / 1e6
    tracemalloc.stop()
    settings = {"batch_size": 512} if side >= 50 else {}  # its quickest on large maps
    fastersom_batch(rows[:5000], start, side, device="cpu")
    peer, their_map = median_seconds(
        partial(fastersom_batch, rows, start, side, device="cpu", **settings), 1, warm=False
    )
    show("batch", batch, "fastersom", peer, f"{scratch:.0f} MB of arrays beyond the data and labels")

    codebook = som.codebook_.astype(np.float32)
    searches = {"faiss": faiss_search, "scikit-learn": sklearn_search}
    searched, quicker = min((median_seconds(partial(s(codebook), rows))[0], key) for key, s in searches.items())
    reference = median_seconds(partial(reference_batch, rows, start, side, searches[quicker]), 1, warm=False)[0]
    show("batch", batch, f"batch SOM on {quicker}", reference)
    show("predict", median_seconds(partial(som.predict, rows), 5)[0], quicker, searched)

    auto, som = median_seconds(partial(somlab_batch, rows, "auto", side, algorithm="auto", epochs=None))
    their_map = SOM.from_codebook(np.asarray(their_map.weights_), (side, side), grid="rect")
    fit = som.quantization_error(held) / their_map.quantization_error(held) - 1
    folds = som.topographic_error(held) - their_map.topographic_error(held)
    show("auto", auto, "fastersom", peer, f"quantization error {fit:+.1%}, topographic error {folds:+.3f}")


if __name__ == "__main__":
    print("| workload | job | somlab s | peer | peer s | ratio | |\n|---|---|---|---|---|---|---|")
    for workload in sys.argv[1:] or WORKLOADS:
        compare(workload)
