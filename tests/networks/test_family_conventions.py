"""What all the other estimators have in common with scikit-learn's, and with the SOM."""

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.utils.estimator_checks import check_estimator

import somlab

pytestmark = pytest.mark.filterwarnings("ignore::somlab.SomlabWarning", "ignore::sklearn.exceptions.SkipTestWarning")
ESTIMATORS = [
    somlab.CompetitiveLearning(4),
    somlab.DotProductSOM(4),
    somlab.NeuralGas(4),
    somlab.GrowingNeuralGas(4),
    somlab.Perceptron(max_epochs=50),
    somlab.Sammon(max_iter=20),
]
TABLE = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 3)), columns=list("abc"))
LABELS = np.where(TABLE.a > 0, "wet", "dry")


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_scikit_learns_checks(estimator):
    results = check_estimator(estimator, on_fail=None)
    assert [(result["check_name"], result["exception"]) for result in results if result["status"] == "failed"] == []


@pytest.mark.parametrize("estimator", ESTIMATORS, ids=repr)
def test_it_is_saved_and_loaded_whole(estimator, tmp_path):
    fitted = clone(estimator).fit(TABLE, LABELS)
    fitted.save(tmp_path / "model.somlab")
    loaded = somlab.load(tmp_path / "model.somlab")
    assert (type(loaded), vars(loaded).keys()) == (type(fitted), vars(fitted).keys())
    for name in vars(fitted).keys() - {"metric_", "scaler_"}:
        np.testing.assert_equal(getattr(loaded, name), getattr(fitted, name))
    if hasattr(fitted, "predict"):
        np.testing.assert_array_equal(loaded.predict(TABLE[list("cab")]), fitted.predict(TABLE))
