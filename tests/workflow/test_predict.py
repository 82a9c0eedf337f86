"""`predict=`, on simulated tables."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import metrics
from sklearn.base import clone

from somlab import SomlabError, SomlabWarning, load, map_table, place
from somlab.tables.demo import simulated_meadows

TABLE, ENV = simulated_meadows(40, 12)
NUMBER = ENV.select_dtypes("number").columns[0]
QUICK = {"shape": (3, 3), "clusters": 1, "shuffles": 0, "figures": (), "algorithm": "batch"}
pytestmark = pytest.mark.filterwarnings("ignore::somlab.SomlabWarning")


@pytest.fixture(scope="module")
def habitats():
    habitat = ENV["habitat"].astype(object).mask(np.arange(40) == 3)
    return map_table(TABLE, habitat, predict="habitat", **QUICK)


def test_each_prediction_comes_from_a_map_that_never_saw_the_sample(habitats):
    table, found = habitats.tables["predictions"], habitats.analysis.prediction
    scored = table.dropna()
    held, others = scored[scored["fold"] == 2], scored[scored["fold"] != 2]
    refit = clone(found.model).fit(TABLE.loc[others.index], others["observed"])
    assert refit.predict(TABLE.loc[held.index]).tolist() == held["predicted"].tolist()
    assert table.iloc[3].isna().tolist() == [True, True, False]  # a blank is filled in, and not scored
    pair = scored["observed"], scored["predicted"]
    assert found.scores.loc["map"].tolist() == pytest.approx(
        [metrics.accuracy_score(*pair), metrics.balanced_accuracy_score(*pair), metrics.cohen_kappa_score(*pair)]
    )
    np.testing.assert_array_equal(found.confusion, metrics.confusion_matrix(*pair))
    assert found.scores.at["map", "accuracy"] > 0.7 > 0.4 > found.scores.at["baseline", "accuracy"]
    assert habitats.findings[-1].endswith("for the commonest class in training.")


def test_the_saved_result_shows_the_score_and_its_model_predicts(habitats, tmp_path):
    folder = habitats.save(tmp_path / "result")
    assert 'id="prediction-table"' in (folder / "report.html").read_text()
    assert all(words in (folder / "methods.txt").read_text() for words in ("Melssen, W.", "figures/prediction"))
    new = TABLE.iloc[:6, ::-1].mul([1, 1, 1, 1, 1, 0], axis=0)
    new.to_csv(tmp_path / "new.csv")
    placed = place(load(folder / "model.somlab"), tmp_path / "new.csv")
    assert placed["predicted"][:5].tolist() == habitats.som.predictor_.predict(TABLE[:5]).tolist()
    assert placed["probability"][:5].between(0.25, 1).all()
    assert placed[["predicted", "probability"]].iloc[5].isna().all()


def test_a_target_among_the_variables_is_not_matched_on():
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 3)), columns=["a", "b", "yield"])
    result = map_table(noise, predict="yield", **QUICK)
    assert list(result.som.feature_names_in_) == list(result.som.predictor_.feature_names_in_) == ["a", "b"]
    table, scores = result.tables["predictions"], result.tables["prediction_scores"]
    assert scores.at["map", "rmse"] == pytest.approx(
        metrics.root_mean_squared_error(noise["yield"], table["predicted"])
    )
    means = [table["observed"][table["fold"] != fold].mean() for fold in table["fold"]]
    assert scores.at["baseline", "rmse"] == pytest.approx(metrics.root_mean_squared_error(noise["yield"], means))
    assert result.findings[-1].endswith(("no better than guessing.", "could be chance."))


def test_a_subjects_visits_stay_in_one_fold_so_knowing_the_plot_earns_nothing():
    rng, plots = np.random.default_rng(0), np.repeat(np.arange(16), 5)
    visits = pd.DataFrame(rng.normal(size=(16, 5))[plots] + rng.normal(0, 0.02, (80, 5)), columns=list("abcde"))
    visits = visits.assign(plot=[f"P{plot}" for plot in plots], grazed=np.where(plots % 2, "yes", "no"))
    settings = QUICK | {"shape": (6, 6), "predict": "grazed", "id": "none"}
    by_plot, leaking = (map_table(visits, subject=each, **settings).analysis.prediction for each in (None, "none"))
    assert (pd.Series(by_plot.folds).groupby(plots).nunique() == 1).all()
    assert by_plot.skill[1] < 0 < leaking.skill[1]
    assert leaking.scores.at["map", "accuracy"] > 0.9


def test_the_species_are_predicted_from_a_new_environment(tmp_path):
    result = map_table(TABLE, ENV, predict="species", **QUICK)
    found = result.analysis.prediction
    np.testing.assert_allclose(found.observed, np.sqrt(TABLE.div(TABLE.sum(axis=1), axis=0)).dropna(), rtol=1e-6)
    assert found.skill[1] > 0.1
    som, path = load(result.save(tmp_path / "result") / "model.somlab"), Path(tmp_path / "sites.csv")
    ENV.assign(**{NUMBER: ENV[NUMBER].mask(np.arange(40) == 0, 1e4)}).to_csv(path)
    with pytest.warns(SomlabWarning, match=f"outside the .* in '{ENV.index[0]}'"):
        placed = place(som, path)
    shares = placed.filter(like="predicted_")
    assert list(shares) == [f"predicted_{name}" for name in TABLE]
    assert np.corrcoef(shares.to_numpy()[found.rows].ravel(), (found.observed.to_numpy() ** 2).ravel())[0, 1] > 0.7
    assert place(som, TABLE)["unit"].tolist() == som.labels_.tolist()
    with pytest.raises(SomlabError, match="add 'habitat'"):
        place(som, ENV.drop(columns="habitat"))


def test_codes_are_classes_unless_they_are_called_numbers():
    table = TABLE.assign(grade=np.arange(40) % 4 + 1)
    kinds = [map_table(table, predict=each, **QUICK).analysis.target.kind for each in ("grade", "grade:numbers")]
    assert kinds == ["classes", "numbers"]


@pytest.mark.parametrize(
    ("target", "message"),
    [
        ("Habitat", "did you mean 'habitat'"),
        ("habitat:numbers", "no finite number"),
        ("same", "nothing to predict"),
        ("note", "too many for classes"),
        ("few", "has 3 values"),
        ("plot", "--subject none"),
    ],
)
def test_a_wrong_target_is_refused_before_any_training(target, message):
    rows, stages = np.arange(40), []
    env = ENV.assign(same="x", note=[f"n{row}" for row in rows], few=np.where(rows < 3, rows, np.nan), plot=rows // 4)
    with pytest.raises(SomlabError, match=message):
        map_table(TABLE, env, predict=target, on_event=lambda event: stages.append(getattr(event, "stage", "")))
    assert "Training" not in stages


def test_the_species_need_an_environment():
    with pytest.raises(SomlabError, match="--env"):
        map_table(TABLE, predict="species")
