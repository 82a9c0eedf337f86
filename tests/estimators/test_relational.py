"""`metric="precomputed"`: the relational map."""

import numpy as np
import oracle
import pandas as pd
import pytest
from scipy.spatial.distance import cdist, pdist, squareform
from sklearn.datasets import load_iris
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

from somlab import SOM, SOMClassifier, SomlabError, load

RNG = np.random.default_rng(0)
POINTS, NEW = RNG.normal(size=(50, 3)) * [3, 2, 1], RNG.normal(size=(9, 3))
APART = cdist(POINTS, POINTS)


def mixtures(som):
    return som.codebook_[:, : som.n_features_in_]


@pytest.mark.parametrize("algorithm", ["online", "batch"])
def test_euclidean_distances_give_the_map_of_the_points(algorithm):
    som, plain = (
        SOM((3, 4), metric=metric, algorithm=algorithm, init="sample", epochs=8).fit(X)
        for metric, X in (("precomputed", APART), ("euclidean", POINTS))
    )
    np.testing.assert_allclose(mixtures(som) @ POINTS, plain.codebook_, atol=1e-9)
    np.testing.assert_array_equal(som.labels_, plain.labels_)
    np.testing.assert_allclose(som.transform(cdist(NEW, POINTS)), plain.transform(NEW), atol=1e-7)
    np.testing.assert_allclose(som.umatrix(), plain.umatrix(), atol=1e-7)


def test_an_epoch_on_distances_that_no_points_have():
    present = RNG.random((60, 12)) < 0.4
    apart = cdist(present, present, "dice")
    settings = {"metric": "precomputed", "algorithm": "batch", "radius": 1}
    before, after = (SOM((3, 4), epochs=epochs, **settings).fit(apart) for epochs in (1, 2))
    shares, squares = mixtures(before), apart**2
    to_units = squares @ shares.T - np.einsum("ui,ij,uj->u", shares, squares, shares) / 2
    np.testing.assert_allclose(before.transform(apart) ** 2, to_units.clip(0), atol=1e-12)
    pulls = oracle.neighborhood(oracle.grid_distances((3, 4)), 1)[to_units.argmin(axis=1)]
    np.testing.assert_allclose(mixtures(after), (pulls / pulls.sum(axis=0)).T, atol=1e-12)


def test_new_rows_are_matched_by_name_after_loading(tmp_path):
    names = [f"site {number}" for number in range(50)]
    som = SOM(metric="precomputed").fit(pd.DataFrame(APART, names, names))
    som.save(tmp_path / "map.somlab")
    new = pd.DataFrame(cdist(NEW, POINTS), columns=names)
    expected = cdist(NEW, mixtures(som) @ POINTS).argmin(axis=1)
    np.testing.assert_array_equal(load(tmp_path / "map.somlab").predict(new.iloc[:, ::-1]), expected)
    with pytest.raises(SomlabError, match="site 0"):
        som.predict(new.iloc[:, 1:])


def test_threads_change_no_bit():
    points = RNG.normal(size=(700, 3))
    one, two = (SOM((8, 8), metric="precomputed", n_jobs=n).fit(cdist(points, points)) for n in (1, 2))
    np.testing.assert_array_equal(one.codebook_, two.codebook_)


def test_a_classifier_is_cross_validated_on_a_matrix():
    rows, classes = load_iris(return_X_y=True)
    model = make_pipeline(SOMClassifier((4, 4), metric="precomputed"))
    assert cross_val_score(model, cdist(rows, rows, "cityblock"), classes).mean() > 0.92


def changed(row, column, value):
    matrix = APART.copy()
    matrix[row, column] = value
    return matrix


@pytest.mark.parametrize(
    ("matrix", "message"),
    [
        (np.abs(POINTS), "square"),
        (APART[np.triu_indices(50, 1)], "squareform"),
        (changed(1, 2, 40), "Row 1, column 2 differs from its mirror image"),
        (changed(3, 3, 1), "Row 3, column 3 is not zero"),
        (changed(1, 2, np.nan), "Row 1, column 2 is NaN"),
        (changed(1, 2, -1), "Row 1, column 2 is negative"),
        (np.exp(-APART), "is not zero"),  # similarities
        (np.broadcast_to(np.float32(0), (10_001, 10_001)), "10,000 at most"),
    ],
)
def test_what_is_no_matrix_of_distances_is_refused(matrix, message):
    with pytest.raises(SomlabError, match=message):
        SOM(metric="precomputed").fit(matrix)


def test_it_has_no_variables_to_scale():
    with pytest.raises(SomlabError, match="no variables"):
        SOM(metric="precomputed", scaling="standardize").fit(APART)


def test_distances_that_give_most_rows_no_one_unit_are_refused_and_their_roots_taken():
    distances = squareform(pdist(np.random.default_rng(0).normal(size=(200, 3)), "correlation"))
    with pytest.raises(SomlabError, match="square roots"):
        SOM(metric="precomputed").fit(distances)
    assert SOM(metric="precomputed").fit(np.sqrt(distances)).match(np.sqrt(distances)).distance.min() > 0
