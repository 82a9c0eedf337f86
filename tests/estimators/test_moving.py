"""The recipes of docs/moving.md give maps as close-fitting as the peers' own."""

import numpy as np
import pandas as pd
import pytest
from minisom import MiniSom
from sklearn.datasets import load_iris

from somlab import SOM, Layer, SOMClassifier

SEEDS = range(9)
KOHONEN_DEFAULTS = {"algorithm": "online", "epochs": 100, "learning_rate": (0.05, 0.01), "neighborhood": "bubble"}


@pytest.fixture(scope="module")
def iris(reference_data):
    table = pd.read_csv(reference_data / "iris.csv", index_col=0).select_dtypes("number")
    return ((table - table.mean()) / table.std()).to_numpy()


def our_error(rows, shape, **settings):
    maps = (SOM(shape, init="sample", random_state=seed, **settings).fit(rows) for seed in SEEDS)
    return np.median([som.quantization_error(rows) for som in maps])


# R kohonen 3.0.11 on scale(iris): the median over 20 seeds of mean(sqrt(m$distances)).
@pytest.mark.parametrize(
    ("shape", "settings", "theirs", "within"),
    [
        ((6, 8), {"grid": "rect", "radius": (4, 0)}, 0.2998, 0.07),  # its defaults
        ((4, 5), {"radius": (3, 0)}, 0.4245, 0.03),  # radius = 3
        ((4, 5), {"radius": (3, 1.5)}, 0.5693, 0.03),
        ((4, 5), {"radius": (3, 0.5), "neighborhood": "gaussian"}, 0.4708, 0.07),  # radius = 3
        ((4, 5), {"radius": (3, 1), "neighborhood": "gaussian"}, 0.6199, 0.03),
        ((4, 5), {"radius": (3, 0), "algorithm": "batch", "epochs": 20}, 0.4159, 0.03),
    ],
)
def test_kohonen(iris, shape, settings, theirs, within):
    assert our_error(iris, shape, **KOHONEN_DEFAULTS | settings) == pytest.approx(theirs, rel=within)


def minisom_error(rows, sigma, rate, train):
    errors = []
    for seed in SEEDS:
        peer = MiniSom(5, 4, rows.shape[1], sigma=sigma, learning_rate=rate, random_seed=seed)
        peer.random_weights_init(rows)
        train(peer)
        errors.append(peer.quantization_error(rows))
    return np.median(errors)


@pytest.mark.parametrize(("sigma", "rate"), [(1, 0.5), (2, 0.3)])
@pytest.mark.parametrize("steps", [100, 1000])
def test_minisom_online(iris, sigma, rate, steps):
    theirs = minisom_error(iris, sigma, rate, lambda peer: peer.train(iris, steps, random_order=True))
    schedule = {"radius": (sigma, sigma / 3), "learning_rate": (rate, rate / 3), "epochs": -(-steps // len(iris))}
    ours = our_error(iris, (4, 5), grid="rect", algorithm="online", **schedule)
    # With fewer steps than rows MiniSom never sees the last rows, and a whole epoch fits better.
    assert ours < theirs if steps < len(iris) else ours == pytest.approx(theirs, rel=0.07)


def test_minisom_batch(iris):
    theirs = minisom_error(iris, 1.5, 0.5, lambda peer: peer.train_batch_offline(iris, 30))
    ours = our_error(iris, (4, 5), grid="rect", algorithm="batch", radius=(1.5, 0.5), epochs=30)
    assert ours == pytest.approx(theirs, rel=0.1)


def test_a_rectangular_minisom_is_brought_over():
    rows = load_iris().data
    theirs = MiniSom(5, 4, 4, random_seed=0)
    theirs.train(rows, 500, random_order=True)
    som = SOM.from_codebook(theirs.get_weights().swapaxes(0, 1)[::-1], (4, 5), grid="rect")
    row, col = divmod(som.predict(rows), 5)
    assert [theirs.winner(x) for x in rows] == list(zip(col, 3 - row, strict=True))
    assert np.isclose(som.quantization_error(rows), theirs.quantization_error(rows))
    assert np.isclose(som.topographic_error(rows), theirs.topographic_error(rows))


def test_xyf_and_supersom():
    flowers = load_iris(as_frame=True).frame.astype({"target": "category"})
    known, new = flowers[::2], flowers[1::2]
    xyf = SOMClassifier((4, 5), scaling="standardize").fit(known.iloc[:, :4], known.target)
    assert xyf.score(new.iloc[:, :4], new.target) > 0.9
    layers = [Layer([0, 1]), Layer([2, 3], weight=2), Layer("target", name="species")]
    supersom = SOM((4, 5), layers=layers).fit(known)
    assert (supersom.predict_layer(new, "species").target == new.target).mean() > 0.9
