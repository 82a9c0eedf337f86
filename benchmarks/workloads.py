"""The data of the training benchmarks, and the timing that they share."""

import time

import numpy as np

CLUSTERS = 25
HEADER = "| job | somlab s | peer | times as fast | notes |\n|---|---|---|---|---|"


def mixture(n_rows, n_features, seed, device=None):
    """Shuffled float32 rows from clusters of unequal size, each stretched along its own axes.

    With a `device`, the rows are made there by PyTorch.
    """
    rng = np.random.default_rng(seed)
    if device is None:
        normal, convert = lambda *shape: rng.standard_normal(shape, np.float32), np.asarray
    else:
        import torch

        source = torch.Generator(device).manual_seed(seed)

        def normal(*shape):
            return torch.randn(shape, generator=source, device=device)

        def convert(values):
            return torch.tensor(values, device=device)

    rank = min(n_features, 32)
    lengths = 0.7 * np.sqrt(n_features) / np.arange(1, rank + 1)
    sizes = rng.multinomial(n_rows, rng.dirichlet([5.0] * CLUSTERS))
    rows = 0.2 * normal(n_rows, n_features)
    for members in np.split(rng.permutation(n_rows), np.cumsum(sizes)[:-1]):
        axes = (np.linalg.qr(rng.standard_normal((n_features, rank))).Q * lengths).T.astype(np.float32)
        rows[convert(members)] += normal(len(members), rank) @ convert(axes) + 2 * normal(1, n_features)
    return rows


def photograph_patches(n_rows, side):
    """Square colour patches of scikit-learn's photograph of a flower, turned four ways, in random order."""
    from sklearn.datasets import load_sample_image

    windows = np.lib.stride_tricks.sliding_window_view(load_sample_image("flower.jpg"), (side, side), (0, 1))
    places = np.random.default_rng(0).choice(4 * windows.shape[0] * windows.shape[1], n_rows, replace=False)
    turns, *corners = np.unravel_index(places, (4, *windows.shape[:2]))
    patches = windows[tuple(corners)]
    for turn in range(4):
        patches[turns == turn] = np.rot90(patches[turns == turn], turn, (2, 3))
    return patches.reshape(n_rows, -1).astype(np.float32) / 255


def sampled_start(rows, side):
    return rows[np.random.default_rng(0).choice(len(rows), side * side, replace=False)]


def somlab_batch(rows, start, side, **params):
    """Ten epochs on a rectangular grid, with sigma falling by equal ratios from side / 4 to 1, and then the labels."""
    from somlab import SOM

    settings = {"grid": "rect", "algorithm": "batch", "epochs": 10, "radius": (side / 4, 1), "init": start}
    return SOM((side, side), **settings | params).fit(rows)


def fastersom_batch(rows, start, side, **params):
    """The same job. Its final sigma is that of an eleventh epoch, so it is set one ratio below 1."""
    from fastersom import SOM

    return SOM(side, side, 10, side / 4, (4 / side) ** (1 / 9), init=start, **params).fit(rows)


def show(job, ours, peer, theirs, note=""):
    """One line of the table that chart.py draws."""
    print(f"| {job} | {ours:.3g} | {peer} | {theirs / ours:.{2 if theirs < 2 * ours else 1}f} | {note} |", flush=True)


def median_seconds(job, repeats=3, warm=True):
    """The median time of `job` and its result. With `warm`, one call goes first, untimed."""
    result, seconds = job() if warm else None, []
    for _ in range(repeats):
        began = time.perf_counter()
        result = job()
        seconds.append(time.perf_counter() - began)
    return float(np.median(seconds)), result
