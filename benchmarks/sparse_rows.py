"""Sparse rows against sparse-som's batch training: python benchmarks/sparse_rows.py [SIDE]

100,000 simulated documents over 50,000 words, at 0.2% density. Both errors are measured by somlab, on 10,000 more.
"""

import sys
import tracemalloc

import numpy as np
import sparse_som
from scipy.sparse import csr_matrix
from sklearn.feature_extraction.text import TfidfTransformer
from workloads import HEADER, median_seconds, show

from somlab import SOM

WORDS, TOPICS = 50_000, 60


def documents(count, rng):
    """TF-IDF rows. Each document draws from two topics, and from the words that all topics share, by Zipf's law."""
    ranks = (np.exp(rng.uniform(0, np.log(WORDS), (count, 118))) - 1).astype(np.intp)
    topics = np.column_stack([np.full(count, TOPICS), rng.integers(TOPICS, size=(count, 2))])
    sources = np.take_along_axis(topics, rng.choice(3, ranks.shape, p=[0.35, 0.45, 0.2]), axis=1)
    words = np.array([rng.permutation(WORDS) for _ in range(TOPICS + 1)])[sources, ranks]
    counts = csr_matrix((np.ones(words.size, np.float32), (np.arange(count).repeat(118), words.ravel())))
    return TfidfTransformer(sublinear_tf=True).fit_transform(counts)


def peer_map(rows, side):
    """Its sigma is 0.3 of its radius, which here falls to 0.5 as ours does."""
    peer = sparse_som.BSom(side, side, WORDS, sparse_som.topology.RECT)
    peer.codebook = rows[: side * side].toarray().reshape(side, side, -1)
    peer.train(rows, 10, r0=side / 2 / 0.3, rN=0.5 / 0.3, cool=sparse_som.cooling.EXPONENTIAL)
    return peer.codebook.reshape(side * side, -1).copy()


if __name__ == "__main__":
    side = int(sys.argv[1]) if len(sys.argv) > 1 else 20
    everything = documents(110_000, np.random.default_rng(0))
    rows, held_out = everything[:100_000], everything[100_000:]

    def errors(som):
        return f"{som.quantization_error(held_out):.4f} / {som.topographic_error(held_out):.3f}"

    their_seconds, codebook = median_seconds(lambda: peer_map(rows, side), 1, warm=False)
    theirs = errors(SOM.from_codebook(codebook, (side, side), grid="rect"))
    same = {"algorithm": "batch", "epochs": 10, "radius": (side / 2, 0.5), "init": rows[: side * side].toarray()}
    SOM((2, 2)).fit(rows[:3000])
    print(HEADER)
    for job, settings in {"the same ten epochs": same, "default": {}}.items():
        som = SOM((side, side), grid="rect", **settings)
        seconds = median_seconds(lambda som=som: som.fit(rows), 1, warm=False)[0]
        note = f"errors {errors(som)} against {theirs}"
        show(f"sparse, {side} x {side}: {job}", seconds, "sparse-som", their_seconds, note)
    tracemalloc.start()
    som.fit(rows)
    print(
        f"\nDensity {rows.nnz / np.prod(rows.shape, dtype=float):.2%}. The default fit allocates at most "
        f"{tracemalloc.get_traced_memory()[1] / 1e6:.0f} MB, with a codebook of {som.codebook_.nbytes / 1e6:.0f} MB "
        f"and rows of {(rows.data.nbytes + rows.indices.nbytes) / 1e6:.0f} MB."
    )
