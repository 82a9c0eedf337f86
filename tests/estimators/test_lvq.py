import family_oracle
import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_iris
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from somlab import LVQ, SomlabError, SomlabWarning
from somlab.core.lvq import LvqLearner
from somlab.core.metrics import metric_named

X, Y = load_iris(return_X_y=True)


def test_each_step_follows_the_gradient_of_the_published_cost():
    rng = np.random.default_rng(0)
    rows, classes, start = rng.normal(size=(30, 3)), rng.integers(3, size=30), rng.normal(size=(18, 3))
    rows[::7, 1], unit_classes, order = np.nan, np.arange(18) % 3, rng.permutation(30)
    learner = LvqLearner(start, metric_named("euclidean"), 30, unit_classes, classes)
    learner.present(rows, order[:11], 0)
    learner.present(rows, order[11:], 11)
    expected = family_oracle.glvq(rows[order], classes[order], start, unit_classes)
    np.testing.assert_allclose(learner.codebook, expected, atol=1e-7)
    assert np.abs(expected - start).max() > 0.02


@pytest.mark.parametrize(("name", "columns", "olvq1"), [("wines", "", 0.955), ("yeast", "alpha", 0.679)])
def test_it_is_as_accurate_as_olvq1(reference_data, name, columns, olvq1):
    table = pd.read_csv(reference_data / f"{name}.csv", index_col=0)
    rows = table.iloc[:, :-1].filter(regex=f"^{columns}").dropna()
    classes, folds = table.iloc[:, -1][rows.index], PredefinedSplit(np.arange(len(rows)) % 5)
    assert (
        np.mean(cross_val_predict(make_pipeline(StandardScaler(), LVQ()), rows, classes, cv=folds) == classes) >= olvq1
    )


def test_the_tables_units_of_measurement_change_nothing():
    np.testing.assert_allclose(LVQ().fit(X * 1024, Y).codebook_, LVQ().fit(X, Y).codebook_ * 1024)


def test_the_margin_is_positive_for_the_predicted_class_alone():
    lvq = LVQ(2).fit(X, Y)
    squares, margins = lvq.transform(X[70:71])[0].reshape(3, 2).min(axis=1) ** 2, lvq.decision_function(X)
    assert margins[70, 0] == pytest.approx((squares.min() - squares[0]) / (squares.min() + squares[0]))
    np.testing.assert_array_equal(margins > 0, lvq.predict(X)[:, None] == lvq.classes_)


def test_a_small_class_gets_a_unit_a_row_and_an_empty_row_the_commonest_class():
    lvq = LVQ(3).fit(X[48:100], np.array(["rare", "usual"])[Y[48:100]])
    assert lvq.unit_classes_.tolist() == [0, 0, 1, 1, 1]
    with pytest.warns(SomlabWarning, match="nothing to match on"):
        assert lvq.predict([[np.nan] * 4, X[0], [np.nan, *X[0, 1:]]]).tolist() == ["usual", "rare", "rare"]


@pytest.mark.filterwarnings("ignore::somlab.SomlabWarning")
@pytest.mark.parametrize(
    ("settings", "rows", "classes", "message"),
    [
        ({}, X, Y[1:], "150 rows but y has 149"),
        ({}, X, Y * 0, "only one class"),
        ({}, np.where(Y[:, None] == 1, np.nan, X), Y, "No row of the class 1"),
        ({"units_per_class": 0}, X, Y, "units_per_class"),
        ({"steepness": -1}, X, Y, "steepness"),
    ],
)
def test_mistakes_are_explained(settings, rows, classes, message):
    with pytest.raises(SomlabError, match=message):
        LVQ(**settings).fit(rows, classes)
