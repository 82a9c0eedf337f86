from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from matplotlib import pyplot
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score, davies_bouldin_score, silhouette_score

from somlab import SOM, SomlabError, analyze, read_table
from somlab.analysis.partitions import cut, silhouette, tree_of
from somlab.core.ward import ward_cuts
from somlab.report.findings import findings
from somlab.report.methods import methods
from somlab.tables.demo import simulated_meadows

pytestmark = [
    pytest.mark.filterwarnings("ignore::somlab.SomlabWarning"),
    pytest.mark.usefixtures("statistics_on_demand"),
]

TABLE, ENV = simulated_meadows(48, 20)


@pytest.fixture(autouse=True)
def _close_figures():
    yield
    pyplot.close("all")


@pytest.fixture(scope="module")
def som():
    return SOM((5, 6), scaling="hellinger").fit(TABLE)


@given(st.integers(0, 999))
def test_weighted_ward_equals_scipy_on_repeated_rows_and_the_silhouette_equals_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    points, weights = rng.normal(size=(12, 3)), rng.integers(1, 4, 12)
    tree, distances = linkage(points.repeat(weights, axis=0), "ward"), cdist(points, points)
    for count, groups in enumerate(ward_cuts(distances, weights, 6)[1:], start=2):
        assert set(groups) == set(range(count))
        assert adjusted_rand_score(groups.repeat(weights), fcluster(tree, count, "maxclust")) == 1
        assert silhouette(distances, groups) == pytest.approx(silhouette_score(points, groups))


def test_a_tree_of_equal_heights_is_cut_into_the_number_asked():
    tree = tree_of(1 - np.eye(6), "average")
    assert [len(set(cut(tree, count))) for count in range(1, 7)] == [1, 2, 3, 4, 5, 6]


@pytest.mark.parametrize("method", ["ward", "average"])
def test_the_textbook_cuts_and_their_tree_are_scipys_and_their_scores_scikit_learns(som, method):
    analysis, tree = analyze(som, TABLE, n_clusters=5, clustering=method, shuffles=0), linkage(som.codebook_, method)
    assert adjusted_rand_score(analysis.units["cluster"], fcluster(tree, 5, "maxclust")) == 1
    np.testing.assert_allclose(analysis.clusters.tree.linkage, tree)
    rows = som.scaler_.transform(TABLE)
    for count, scores in analysis.clusters.scores.iterrows():
        clusters = fcluster(tree, count, "maxclust")[som.labels_]
        assert scores["silhouette"] == pytest.approx(silhouette_score(rows, clusters))
        assert scores["davies_bouldin"] == pytest.approx(davies_bouldin_score(rows, clusters))


def test_under_kmeans_each_unit_is_nearest_to_its_own_clusters_mean(som):
    clusters = analyze(som, TABLE, n_clusters=4, clustering="kmeans", shuffles=0).units["cluster"]
    means = pd.DataFrame(som.codebook_).groupby(clusters).mean()
    np.testing.assert_array_equal(cdist(som.codebook_, means).argmin(axis=1) + 1, clusters)


@pytest.mark.parametrize("method", ["auto", "consensus", "ward", "kmeans"])
def test_each_method_finds_the_habitats_and_names_its_source(som, method):
    analysis = analyze(som, TABLE, clustering=method, shuffles=0)
    assert pd.crosstab(analysis.samples["cluster"], ENV["habitat"]).idxmax().nunique() == analysis.n_clusters == 4
    assert adjusted_rand_score(analysis.samples["cluster"], ENV["habitat"]) > (0.75 if method == "ward" else 0.85)
    source = {"auto": "Ward 1963", "consensus": "Monti et al. 2003"}.get(method, "Vesanto and Alhoniemi 2000")
    assert source in methods(analysis)[1].partition("silhouette")[0]


def test_the_default_is_wards_tree_of_the_samples_and_the_dendrogram_draws_its_heights(som):
    analysis, tree = analyze(som, TABLE, shuffles=0), linkage(som.scaler_.transform(TABLE), "ward")
    assert adjusted_rand_score(analysis.samples["cluster"], fcluster(tree, 4, "maxclust")) == 1
    forks = analysis.plot.dendrogram().collections[0].get_segments()
    np.testing.assert_allclose([fork[1, 0] for fork in forks], tree[:, 2])


def test_your_own_clusters_keep_their_numbers_even_one_that_holds_no_sample(som):
    own = np.where(np.arange(30) % 6 < 3, 3, 2)
    own[np.setdiff1d(np.arange(30), som.labels_)[0]] = 1
    analysis = analyze(som, TABLE, ENV, clustering=own, shuffles=99)
    np.testing.assert_array_equal(analysis.units["cluster"], own)
    assert set(analysis.indicators["cluster"]) == {2, 3}
    assert analysis.environment["p_value"].notna().all()
    assert "Cluster 1 is made of empty units." in findings(analysis)
    assert analysis.plot.overview().axes


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"clustering": "single"}, "'consensus', 'ward'"),
        ({"clustering": [1, 2]}, "2 cluster labels for 30 units"),
        ({"clustering": [None, *"ab" * 14, "a"]}, "Unit 0 has no cluster"),
        ({"clustering": [*"ab" * 15], "n_clusters": 3}, "2 clusters, not 3"),
    ],
)
def test_a_wrong_clustering_is_explained(som, options, cause):
    with pytest.raises(SomlabError, match=cause):
        analyze(som, TABLE, **options)


def test_a_cluster_that_no_unit_votes_for_still_gets_one():
    table = np.array([[0.0], [0.1], [0.2], [4], [10], [10.1], [20], [20.1]])
    som = SOM.from_codebook([[1.0], [10], [20], [20.1]], (1, 4))
    assert analyze(som, table, n_clusters=4, shuffles=0).samples["cluster"].nunique() == 4


def test_related_groups_are_kept_apart_where_the_silhouette_lumps_them():
    kind = np.arange(60) % 4
    table = np.random.default_rng(0).normal(np.array([[0, 0], [0, 8], [60, 0], [60, 8]])[kind])
    analysis = analyze(SOM((3, 6), algorithm="online").fit(table), table, shuffles=0)
    assert analysis.clusters.scores["silhouette"].idxmax() == 2
    assert adjusted_rand_score(analysis.samples["cluster"], kind) == 1


def test_a_gradient_gets_the_fewest_clusters():
    points = np.linspace(0, 1, 240)[:, None] * [1, 2]
    assert analyze(SOM((1, 24)).fit(points), points, shuffles=0).n_clusters == 2


@pytest.mark.parametrize("count", [None, 4])
@pytest.mark.parametrize("name", ["doubs_fish", "dune", "varespec"])
def test_the_clusters_do_not_hang_on_the_seed(reference_data, name, count):
    table = read_table(reference_data / f"{name}.csv")
    maps = [SOM(scaling="hellinger", random_state=seed).fit(table) for seed in range(5)]
    clusters = [analyze(som, table, n_clusters=count, shuffles=0).samples["cluster"] for som in maps]
    assert len({each.max() for each in clusters}) == 1
    assert np.median([adjusted_rand_score(*pair) for pair in combinations(clusters, 2)]) >= 0.9


def test_the_three_penguin_species_are_offered_beside_two_clusters(reference_data):
    table = pd.read_csv(reference_data / "penguins.csv").drop(columns="year")
    analysis = analyze(SOM(scaling="standardize").fit(table), table, shuffles=0)
    assert (analysis.structure.verdict, analysis.n_clusters) == ("clusters", 2)
    assert "3 clusters (--clusters 3), which match species better" in " ".join(findings(analysis))


def test_a_sample_halfway_between_two_groups_is_the_least_stable():
    side = np.random.default_rng(0).normal([3, 0], 0.5, (20, 2))
    table = np.vstack([side, -side, [[0, 0]]])
    stability = analyze(SOM((2, 4)).fit(table), table, n_clusters=2, shuffles=0).samples["stability"].to_numpy()
    assert 0.3 < stability[-1] < 0.7
    assert stability[:-1].min() > 0.95


def test_a_few_strays_do_not_use_up_the_clusters_that_were_asked_for():
    rng = np.random.default_rng(0)
    kinds = rng.choice(4, 8000, p=[0.49, 0.49, 0.01, 0.01])
    rows = rng.normal(size=(8000, 2)) + np.array([[0, 0], [12, 0], [0, 40], [0, -40]])[kinds]
    som = SOM().fit(rows)
    assert analyze(som, rows, shuffles=0).clusters.method == "populations"
    assert analyze(som, rows, n_clusters=2, shuffles=0).samples["cluster"].value_counts(normalize=True).max() < 0.6
