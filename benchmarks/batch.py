"""Batch training, "auto" and predict against the peers: python benchmarks/batch.py [WORKLOAD ...]"""

import sys
import tracemalloc
from functools import partial

import faiss
import numpy as np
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

WORKLOADS = {  # name: what makes some rows, how many are trained on, and the side of the map
    "clusters": (partial(mixture, n_features=32, seed=2), 1_000_000, 10),
    "noise": (lambda count: np.random.default_rng(5).random((count, 50), np.float32), 200_000, 23),
    "pixels": (partial(photograph_patches, side=3), 1_000_000, 10),
    "big-map": (partial(photograph_patches, side=2), 150_000, 48),
    "wide": (partial(photograph_patches, side=16), 40_000, 28),
}
HELD_OUT = 20_000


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


def compare(name, rates):
    make, count, side = WORKLOADS[name]
    (rows, held), job = np.split(make(count + HELD_OUT), [count]), name.replace("-", " ")
    start = sampled_start(rows, side)
    scoring, reading = rows.size * side**2 / rates[0], rows.nbytes / rates[1]

    def against_limits(seconds, passes):
        return f"a pass takes {seconds / passes / scoring:.2f} products, {seconds / passes / reading:.0f} reads"

    batch, som = median_seconds(partial(somlab_batch, rows, start, side), 5)
    tracemalloc.start()
    somlab_batch(rows, start, side)
    scratch = (tracemalloc.get_traced_memory()[1] - som.labels_.nbytes) / 1e6
    tracemalloc.stop()
    settings = {"batch_size": 512} if side >= 50 else {}  # its quickest on large maps
    fastersom_batch(rows[:5000], start, side, device="cpu")
    peer, theirs = median_seconds(lambda: fastersom_batch(rows, start, side, device="cpu", **settings), warm=False)
    show(f"{job}: batch", batch, "fastersom", peer, against_limits(batch, 11))

    codebook = som.codebook_.astype(np.float32)
    searches = {"faiss": faiss_search(codebook), "scikit-learn": sklearn_search(codebook)}
    searched, quicker = min((median_seconds(lambda s=s: s(rows), 5)[0], key) for key, s in searches.items())
    search = faiss_search if quicker == "faiss" else sklearn_search
    reference = median_seconds(lambda: reference_batch(rows, start, side, search), warm=False)[0]
    show(f"{job}: batch", batch, f"batch SOM on {quicker}", reference, f"{scratch:.0f} MB")

    auto, auto_map = median_seconds(partial(somlab_batch, rows, "auto", side, algorithm="auto", epochs=None), 5)
    maps = [
        SOM.from_codebook(units, (side, side), grid="rect")
        for units in (auto_map.codebook_, np.asarray(theirs.weights_))
    ]
    fit = maps[0].quantization_error(held) / maps[1].quantization_error(held) - 1
    folds = maps[0].topographic_error(held) - maps[1].topographic_error(held)
    show(f"{job}: auto", auto, "fastersom", peer, f"held-out quantization error {fit:+.1%}, topographic {folds:+.3f}")
    predict = median_seconds(partial(som.predict, rows), 9)[0]
    show(f"{job}: predict", predict, quicker, searched, against_limits(predict, 1))


if __name__ == "__main__":
    rates = machine_rates()
    print(f"BLAS: {2 * rates[0] / 1e9:.0f} GFLOP/s; memory: {rates[1] / 1e9:.0f} GB/s\n\n{HEADER}")
    for name in sys.argv[1:] or WORKLOADS:
        compare(name, rates)
