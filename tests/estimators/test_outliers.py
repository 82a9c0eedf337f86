import numpy as np
import pytest
from scipy.spatial.distance import cdist
from scipy.stats import gmean
from sklearn.datasets import make_blobs
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from somlab import SomlabError, SomlabWarning, SOMOutlierDetector

ROWS = np.random.default_rng(0).normal(size=(200, 4))


@pytest.mark.parametrize(("metric", "name"), [("euclidean", "euclidean"), ("manhattan", "cityblock")])
def test_the_score_is_the_geometric_mean_distance_to_the_nearest_training_rows_units(metric, name):
    detector = SOMOutlierDetector((4, 5), metric=metric).fit(ROWS)
    units, new = detector.som_.codebook_, 2 * ROWS[:30]
    own = cdist(ROWS, units, name)
    nearest = np.sort(cdist(new, units[own.argmin(axis=1)], name), axis=1)[:, :40]
    expected = gmean(np.hypot(nearest, own.min(axis=1).mean()), axis=1)
    np.testing.assert_allclose(detector.score_samples(new), -expected)


@pytest.mark.parametrize(("count", "strays"), [(20, 1), (200, 1), (200, 8)])
def test_outliers_that_have_drawn_units_to_themselves_are_found(count, strays):
    rows = ROWS[:count].copy()
    rows[:strays] = 15 + 0.01 * rows[:strays]
    detector = SOMOutlierDetector(contamination=strays / count)
    assert np.flatnonzero(detector.fit_predict(rows) == -1).tolist() == list(range(strays))
    assert (SOMOutlierDetector().fit_predict(rows)[:strays] == -1).all()
    if strays > 1:  # the map fits them better than it does the others
        distances = detector.som_.match(rows).distance
        assert distances[:strays].max() < np.median(distances)


def test_rows_between_many_small_groups_are_found_in_a_pipeline():
    rows = make_blobs(600, 6, centers=12, cluster_std=0.4, random_state=0)[0]
    between = np.random.default_rng(0).uniform(-8, 8, (20, 6))
    pipeline = make_pipeline(StandardScaler(), SOMOutlierDetector()).fit(rows)
    assert np.mean(pipeline.predict(between) == -1) > 0.9
    assert np.mean(pipeline.predict(rows) == -1) < 0.1


def test_gaps_empty_rows_and_a_table_of_equal_rows():
    detector = SOMOutlierDetector().fit(ROWS)
    with pytest.warns(SomlabWarning, match="nothing to match on"):
        assert detector.predict([[0, 0, np.nan, 0], [9, 0, np.nan, 0], [np.nan] * 4]).tolist() == [1, -1, -1]
    assert SOMOutlierDetector().fit(np.ones((9, 2))).predict([[1, 1], [1, 2]]).tolist() == [1, -1]


@pytest.mark.parametrize(
    "setting", [{"contamination": 0}, {"contamination": 0.6}, {"contamination": "5%"}, {"neighbor_share": 0}]
)
def test_a_wrong_setting_is_named(setting):
    with pytest.raises(SomlabError, match=next(iter(setting))):
        SOMOutlierDetector(**setting).fit(ROWS)
