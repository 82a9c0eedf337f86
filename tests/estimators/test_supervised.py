"""`SOMClassifier` and `SOMRegressor`."""

from datetime import date

import numpy as np
import oracle
import pandas as pd
import pytest
from sklearn.datasets import load_iris
from sklearn.linear_model import Ridge
from sklearn.metrics import accuracy_score, r2_score
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from somlab import SOM, Layer, SOMClassifier, SomlabError, SomlabWarning, SOMRegressor, analyze, load

FLOWERS, CLASSES = load_iris(return_X_y=True, as_frame=True)
NAMES = CLASSES.map({0: "setosa", 1: "versicolor", 2: "virginica"})


def held_out(model, X, y):
    return cross_val_predict(model, X, y, cv=PredefinedSplit(np.arange(len(X)) % 5))


def vote_shares(rows, units, metric="euclidean"):
    distances = oracle.distances(rows, units, metric)
    reach = np.sort(distances, axis=1)[:, [min(16, len(units) // 2)]]
    say = ((reach - distances).clip(0) / (reach * distances)) ** 2
    return say / say.sum(axis=1, keepdims=True)


@pytest.mark.parametrize("metric", ["euclidean", "braycurtis"])
def test_the_units_vote_by_inverse_distance(metric):
    model, new = SOMClassifier((5, 8), metric=metric).fit(FLOWERS, NAMES), FLOWERS.mask(np.eye(150, 4) > 0) + 0.05
    expected = (vote_shares(new, model.som_.codebook_, metric) @ model.coef_).clip(0.02 / 3)  # of a third
    expected /= expected.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(model.predict_proba(new), expected, atol=1e-6)
    np.testing.assert_array_equal(model.predict(new), model.classes_[expected.argmax(axis=1)])


def test_the_target_is_a_layer_in_training_and_then_refitted():
    rows, target = FLOWERS.to_numpy()[:, :3], FLOWERS.to_numpy()[:, 3:]
    settings = {"algorithm": "batch", "radius": 1, "epochs": 5}
    model = SOMRegressor((3, 4), target_weight=0.3, **settings).fit(rows, target)
    weights = [0.7 / rows.var(axis=0).sum()] * 3 + [0.3 / target.var()]
    units, trained = np.hsplit(SOM((3, 4), feature_weights=weights, **settings).fit(FLOWERS).codebook_, [3])
    np.testing.assert_allclose(model.som_.codebook_, units, rtol=1e-9)
    shares = vote_shares(rows, units)
    values = trained + Ridge(0.5, fit_intercept=False).fit(shares, target - shares @ trained).coef_.reshape(-1, 1)
    np.testing.assert_allclose(model.coef_, values, rtol=1e-9)
    np.testing.assert_allclose(model.unit_targets_, values.clip(target.min(), target.max()), rtol=1e-9)


@pytest.mark.parametrize("shape", [(1, 1), (1, 2), (9, 9)])
def test_rows_that_all_tie_get_the_mean(shape):
    model = SOMRegressor(shape).fit(np.ones((4000, 2)), [1, 3] * 2000)
    assert model.predict([[1, 1], [5, 0]]) == pytest.approx(2, abs=0.1)


def test_it_is_as_good_as_kohonen(reference_data):
    """R kohonen 3.0.11's `supersom` on the same folds and shapes. One row of wines is 0.006, so seeds are averaged."""
    wines, yeast, nir = (pd.read_csv(reference_data / f"{name}.csv") for name in ("wines", "yeast", "nir"))

    def accuracy(shape, X, y, **settings):
        models = (SOMClassifier(shape, scaling="standardize", random_state=seed, **settings) for seed in range(3))
        return round(np.mean([held_out(model, X, y) == y for model in models]), 3)

    assert accuracy((6, 6), wines.iloc[:, 1:-1], wines.iloc[:, -1]) >= 0.966
    alpha = yeast.filter(regex="^alpha").dropna()
    assert accuracy((8, 8), alpha, yeast["class"][alpha.index]) >= 0.675
    layers = [Layer(yeast.filter(regex=f"^{name}").columns) for name in ("alpha", "cdc15", "cdc28", "elu")]
    assert accuracy((8, 8), yeast, yeast["class"], layers=layers) >= 0.796
    found = held_out(SOMRegressor((6, 6), scaling="standardize"), nir.iloc[:, :200], nir.ethanol)
    assert np.sqrt(np.mean((found - nir.ethanol) ** 2)) <= 0.0782


def test_with_nothing_to_learn_it_does_no_better_than_chance():
    shuffled = np.random.default_rng(0).permutation(CLASSES)
    assert np.mean(held_out(SOMClassifier((4, 5)), FLOWERS, shuffled) == shuffled) < 0.45


@pytest.mark.parametrize(
    "labels",
    [
        NAMES.to_list(),
        NAMES.astype("category"),
        CLASSES > 0,
        pd.cut(CLASSES, 3),
        CLASSES.map(lambda year: date(2000 + year, 1, 1)),
        [(1, "a", 2.5)[code] for code in CLASSES],
        CLASSES * 10 - 1,
        pd.to_datetime((2000 + CLASSES).astype(str), format="%Y"),
    ],
    ids=["list", "category", "bool", "interval", "date", "mixed", "int", "timestamp"],
)
def test_labels_come_back_as_they_were_given(labels, tmp_path):
    SOMClassifier((4, 5)).fit(FLOWERS, labels).save(tmp_path / "model.somlab")
    assert np.mean(load(tmp_path / "model.somlab").predict(FLOWERS) == pd.Series(labels)) > 0.93


def test_unlabelled_rows_shape_the_map_and_every_unit_answers():
    few = NAMES.where(np.arange(150) % 10 == 0)
    model = SOMClassifier((8, 8)).fit(FLOWERS, few)
    alone = SOMClassifier((8, 8)).fit(FLOWERS[::10], few[::10])
    assert model.som_.quantization_error(FLOWERS) < 0.7 * alone.som_.quantization_error(FLOWERS)
    assert list(model.classes_) == ["setosa", "versicolor", "virginica"]
    assert model.score(FLOWERS, NAMES) > 0.85
    on_units = model.predict_proba(model.som_.codebook_)
    np.testing.assert_allclose(on_units, model.unit_targets_, atol=1e-9)
    np.testing.assert_allclose(on_units.sum(axis=1), 1)


def test_several_outputs_count_alike_whatever_their_units():
    sepals, petals = FLOWERS.iloc[:, :2], FLOWERS.iloc[:, 2:]
    small, large = (SOMRegressor((4, 5), algorithm="batch").fit(sepals, petals * [1, size]) for size in (1, 1e6))
    np.testing.assert_allclose(large.predict(sepals), small.predict(sepals) * [1, 1e6], rtol=1e-9)
    both = pd.DataFrame({"name": NAMES, "wide": FLOWERS.iloc[:, 1] > 3})
    assert (
        make_pipeline(StandardScaler(), SOMClassifier()).fit(FLOWERS, both).predict(FLOWERS) == both
    ).mean().min() > 0.9


def test_a_named_target_is_matched_to_the_rows():
    rows, names = FLOWERS.rename(index=str), NAMES.rename(index=str)
    expected = SOMClassifier((3, 3)).fit(rows, names).unit_targets_
    np.testing.assert_array_equal(SOMClassifier((3, 3)).fit(rows, names[::-1]).unit_targets_, expected)
    assert SOMClassifier((3, 3)).fit(rows, names).score(rows, names[::-1]) > 0.9


def test_probabilities_are_the_rates_of_repeated_rows():
    doses, rates = np.repeat([0.0, 1, 2, 3], 1000)[:, None], [0.05, 0.3, 0.35, 0.7]
    outcome = np.concatenate([np.arange(1000) < 1000 * rate for rate in rates])
    np.testing.assert_allclose(SOMClassifier().fit(doses, outcome).predict_proba(doses[::1000])[:, 1], rates, atol=0.01)
    np.testing.assert_allclose(SOMRegressor().fit(doses, outcome).predict(doses[::1000]), rates, atol=0.01)


@pytest.mark.parametrize(("kind", "metric"), [(SOMClassifier, accuracy_score), (SOMRegressor, r2_score)])
def test_any_kind_of_gap_in_the_target_is_left_out_of_the_fit_and_the_score(kind, metric):
    gaps = np.arange(150) % 4 == 0
    expected = metric(CLASSES[~gaps], kind((3, 4)).fit(FLOWERS, CLASSES.mask(gaps)).predict(FLOWERS)[~gaps])
    masked = np.ma.masked_equal(CLASSES.mask(gaps, -999).to_numpy(), -999)
    for target in (masked, masked.tolist(), CLASSES.astype("Int8").mask(gaps)):
        model = kind((3, 4)).fit(FLOWERS, target)
        assert model.score(FLOWERS, target) == pytest.approx(expected)
        assert metric(CLASSES[~gaps], model.predict(FLOWERS)[~gaps]) == pytest.approx(expected)


def test_clusters_that_the_target_shaped_are_not_tested():
    with pytest.raises(SomlabError, match="circular"):
        analyze(SOMClassifier((3, 3)).fit(FLOWERS, NAMES).som_, FLOWERS, NAMES.to_frame())


def test_a_row_with_no_values_gets_the_prior():
    model = SOMRegressor((3, 3)).fit(FLOWERS, 5 + CLASSES)
    with pytest.warns(SomlabWarning, match="nothing to match on"):
        assert model.predict(np.full((1, 4), np.nan)) == pytest.approx([6])


@pytest.mark.parametrize(
    ("model", "target", "message"),
    [
        (SOMClassifier(), None, "requires y"),
        (SOMClassifier(), CLASSES.to_numpy()[:9], "150 rows but y has 9"),
        (SOMClassifier(), ["oak"] * 150, "only one class"),
        (SOMClassifier(), FLOWERS.iloc[:, 0], "SOMRegressor"),
        (SOMClassifier(target_weight=1), NAMES, "ignore X"),
        (SOMClassifier(target_weight=2), NAMES, "target_weight"),
        (SOMRegressor(), NAMES, "use SOMClassifier"),
        (SOMRegressor(), np.full(150, np.nan), "all NaN"),
    ],
)
def test_a_wrong_target_is_refused(model, target, message):
    with pytest.raises(SomlabError, match=message):
        model.fit(FLOWERS, target)


def test_no_class_is_called_impossible():
    rng = np.random.default_rng(0)
    rows = rng.normal(size=(3000, 2))
    rare = (rows[:, 0] > 1.5) ^ (rng.uniform(size=3000) < 0.02)
    model = SOMClassifier().fit(rows[:1500], rare[:1500])
    given = model.predict_proba(rows[1500:])[np.arange(1500), rare[1500:].astype(int)]
    assert given.min() > 0.01 * rare.mean()
    assert -np.log(given).mean() < 0.6 * -np.log(model.prior_[rare.astype(int)]).mean()
