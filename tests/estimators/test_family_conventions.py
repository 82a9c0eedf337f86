"""What every estimator has in common with scikit-learn's."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone, is_regressor
from sklearn.utils import estimator_checks

import somlab

pytestmark = pytest.mark.filterwarnings("ignore::somlab.SomlabWarning", "ignore::sklearn.exceptions.SkipTestWarning")
ESTIMATORS = [
    somlab.SOM((2, 2), algorithm="batch", scaling="standardize"),
    somlab.CompetitiveLearning(4),
    somlab.DotProductSOM(4),
    somlab.NeuralGas(4),
    somlab.GrowingNeuralGas(4),
    somlab.LVQ(2),
    somlab.SOMOutlierDetector((3, 3)),
    somlab.SOMClassifier((3, 3)),
    somlab.SOMRegressor((6, 6)),
    somlab.Perceptron(max_epochs=50),
    somlab.Sammon(max_iter=20),
]
TABLE = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 3)), columns=list("abc"))
LABELS = np.where(TABLE.a > 0, "wet", "dry")
each_estimator = pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda estimator: type(estimator).__name__)
each_transformer = pytest.mark.parametrize("estimator", [e for e in ESTIMATORS if hasattr(e, "transform")], ids=repr)


def failed_checks(estimator, excused=None):
    results = estimator_checks.check_estimator(estimator, on_fail=None, expected_failed_checks=excused)
    return [(result["check_name"], result["exception"]) for result in results if result["status"] == "failed"]


@each_estimator
def test_scikit_learns_checks(estimator):
    assert failed_checks(estimator) == []


@pytest.mark.parametrize("settings", [{}, {"layers": "auto"}, {"metric": "precomputed"}], ids=str)
def test_scikit_learns_checks_of_sparse_layered_and_relational_maps(settings):
    assert failed_checks(somlab.SOM((2, 2), algorithm="batch", **settings)) == []


def test_scikit_learns_checks_under_random_sampling():
    reason = "online training draws rows at random, so weights equal repeats only on average"
    excused = {
        "check_sample_weight_equivalence_on_dense_data": reason,
        "check_sample_weight_equivalence_on_sparse_data": "the default shape follows the number of rows",
    }
    assert failed_checks(somlab.SOM(epochs=5), excused) == []


@each_transformer
@pytest.mark.parametrize(
    "check",
    [
        "check_set_output_transform",
        "check_set_output_transform_pandas",
        "check_global_output_transform_pandas",
        "check_set_output_transform_polars",
        "check_transformer_get_feature_names_out",
        "check_transformer_get_feature_names_out_pandas",
        "check_get_feature_names_out_error",
    ],
)
def test_the_checks_of_output_that_check_estimator_leaves_out(estimator, check):
    getattr(estimator_checks, check)(type(estimator).__name__, estimator)


def test_a_projection_comes_as_a_frame_too():
    places = somlab.Sammon().set_output(transform="pandas").fit_transform(TABLE[::-1])
    assert (places.columns.tolist(), places.index[0]) == (["sammon0", "sammon1"], 29)


def target_of(estimator):
    return TABLE.a.to_numpy() if is_regressor(estimator) else LABELS


def assert_same_model(found, expected):
    assert (type(found), vars(found).keys()) == (type(expected), vars(expected).keys())
    for name in vars(expected).keys() - {"metric_", "scaler_", "som_"}:
        np.testing.assert_equal(getattr(found, name), getattr(expected, name))
    if hasattr(expected, "som_"):
        assert_same_model(found.som_, expected.som_)
    if hasattr(expected, "predict"):
        np.testing.assert_array_equal(found.predict(TABLE[list("cab")]), expected.predict(TABLE))
    if hasattr(expected, "score"):
        assert found.score(TABLE, target_of(found)) == expected.score(TABLE, target_of(found))


@each_estimator
def test_it_is_saved_pickled_and_cloned_whole(estimator, tmp_path):
    fitted = clone(estimator).fit(TABLE, target_of(estimator))
    fitted.save(tmp_path / "model.somlab")
    assert_same_model(somlab.load(tmp_path / "model.somlab"), fitted)
    assert_same_model(pickle.loads(pickle.dumps(fitted)), fitted)
    assert_same_model(clone(fitted).fit(TABLE, target_of(estimator)), fitted)


@each_estimator
def test_polars_gives_the_model_that_pandas_does(estimator):
    frame = pl.DataFrame(TABLE.to_dict("list"))
    assert_same_model(
        clone(estimator).fit(frame, pl.Series(target_of(estimator))), clone(estimator).fit(TABLE, target_of(estimator))
    )
    with pytest.raises(somlab.SomlabError, match=r"X\.collect\(\)"):
        clone(estimator).fit(frame.lazy(), target_of(estimator))
