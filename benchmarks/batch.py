"""Batch training, "auto" and predict against the peers: python benchmarks/batch.py [WORKLOAD[:FORM] ...]"""

import sys
import tracemalloc
from functools import partial

import faiss
import numpy as np
import pandas as pd
from scipy.sparse import csr_array
from sklearn.cluster import KMeans
from workloads import (
    HEADER,
    fastersom_batch,
    median_seconds,
    mixture,
    photograph_patches,
    sampled_start,
    show,
    somlab_batch,
)

from somlab import SOM

WORKLOADS = {  # name: the rows, the side of the map, and the targets for the four lines
    "cells": (partial(mixture, 1_000_000, 32, 2), 10, (4, 2, 15, 1.5)),
    "big-map": (partial(mixture, 200_000, 16, 3), 50, (20, 3, 30, 2)),
    "wide": (partial(mixture, 60_000, 784, 4), 30, (4, 3, 15, 2)),
    "patches": (partial(photograph_patches, 100_003, 7), 29, (4, 3, 15, 2)),
    "noise": (lambda: np.random.default_rng(5).random((200_000, 50), np.float32), 23, ("", 0.87, "", 0.87)),
}
FORMS = {
    "float32": np.asarray,
    "float64": lambda rows: rows.astype(np.float64),
    "DataFrame": lambda rows: pd.DataFrame(np.asfortranarray(rows, np.float64)),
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


def machine_rates():
    """Float32 multiplications a second in BLAS's matrix product, and bytes read a second, on all cores."""
    square, long = np.ones((2048, 2048), np.float32), np.ones((20_000, 4096), np.float32)
    product = median_seconds(partial(np.matmul, square, square), 5)[0]
    return 2048**3 / product, long.nbytes / median_seconds(partial(np.matmul, long, long[0]), 5)[0]


def compare(name, form, rates):
    make, side, targets = WORKLOADS[name]
    plain = make()
    rows, job = FORMS[form](plain), name.replace("-", " ") + ("" if form == "float32" else f", {form}")
    start, held = sampled_start(plain, side), plain[:20_000]
    scoring, reading = plain.size * side**2 / rates[0], np.asarray(rows).nbytes / rates[1]

    def against_limits(seconds, passes):
        return f"a pass takes {seconds / passes / scoring:.2f} products, {seconds / passes / reading:.0f} reads"

    def single():
        """The peers want C-ordered float32, and pay for it as we do."""
        return np.ascontiguousarray(rows, np.float32)

    batch, som = median_seconds(partial(somlab_batch, rows, start, side), 5)
    tracemalloc.start()
    somlab_batch(rows, start, side)
    scratch = (tracemalloc.get_traced_memory()[1] - som.labels_.nbytes) / 1e6
    tracemalloc.stop()
    settings = {"batch_size": 512} if side >= 50 else {}  # its quickest on large maps
    fastersom_batch(plain[:5000], start, side, device="cpu")
    peer, theirs = median_seconds(lambda: fastersom_batch(single(), start, side, device="cpu", **settings), warm=False)
    show(f"{job}: batch", batch, "fastersom", peer, targets[0], against_limits(batch, 11))

    codebook = som.codebook_.astype(np.float32)
    searches = {"faiss": faiss_search(codebook), "scikit-learn": sklearn_search(codebook)}
    searched, quicker = min((median_seconds(lambda s=s: s(single()), 5)[0], key) for key, s in searches.items())
    search = faiss_search if quicker == "faiss" else sklearn_search
    reference = median_seconds(lambda: reference_batch(single(), start, side, search), warm=False)[0]
    show(f"{job}: batch", batch, f"batch SOM on {quicker}", reference, targets[1], f"{scratch:.0f} MB")

    auto, auto_map = median_seconds(partial(somlab_batch, rows, "auto", side, algorithm="auto", epochs=None), 5)
    maps = [
        SOM.from_codebook(units, (side, side), grid="rect")
        for units in (auto_map.codebook_, np.asarray(theirs.weights_))
    ]
    fit = maps[0].quantization_error(held) / maps[1].quantization_error(held) - 1
    folds = maps[0].topographic_error(held) - maps[1].topographic_error(held)
    show(f"{job}: auto", auto, "fastersom", peer, targets[2], f"errors {fit:+.1%}, {folds:+.3f}")
    predict = median_seconds(partial(som.predict, rows), 9)[0]
    show(f"{job}: predict", predict, quicker, searched, targets[3], against_limits(predict, 1))


if __name__ == "__main__":
    rates = machine_rates()
    print(f"BLAS: {2 * rates[0] / 1e9:.0f} GFLOP/s; memory: {rates[1] / 1e9:.0f} GB/s\n\n{HEADER}")
    for chosen in sys.argv[1:] or [*WORKLOADS, "cells:float64", "cells:DataFrame", "patches:float64"]:
        name, _, form = chosen.partition(":")
        compare(name, form or "float32", rates)
