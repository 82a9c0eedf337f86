from itertools import combinations

import numpy as np
import oracle
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.cluster.hierarchy import fcluster, is_valid_linkage, linkage
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score, silhouette_score

from somlab import SOM, analyze, read_table
from somlab.analysis.cluster_count import GAP, best_count, score_counts, separation
from somlab.analysis.clusters import unit_tree
from somlab.analysis.consensus import consensus
from somlab.analysis.distances import between_samples, in_fewer_columns
from somlab.analysis.partitions import silhouette
from somlab.analysis.refits import Refitter
from somlab.analysis.regions import contiguous_clusters
from somlab.engine.grid import Grid
from somlab.engine.metrics import Metric
from somlab.engine.ward import ward_cuts

pytestmark = pytest.mark.filterwarnings("ignore::somlab.SomlabWarning")


@given(st.integers(0, 999))
def test_weighted_ward_equals_scipy_on_repeated_rows_and_the_silhouette_equals_scikit_learn(seed):
    rng = np.random.default_rng(seed)
    points, weights = rng.normal(size=(12, 3)), rng.integers(1, 4, 12)
    tree, distances = linkage(points.repeat(weights, axis=0), "ward"), cdist(points, points)
    for count, groups in enumerate(ward_cuts(distances, weights, 6)[1:], start=2):
        assert set(groups) == set(range(count))
        assert adjusted_rand_score(groups.repeat(weights), fcluster(tree, count, "maxclust")) == 1
        assert silhouette(distances, groups) == pytest.approx(silhouette_score(points, groups))


@pytest.mark.parametrize(("for_the_far_group", "joins"), [(6, 0), (9, 3)])
def test_distance_settles_a_close_vote_but_not_a_clear_one(for_the_far_group, joins):
    points = np.array([[0.0], [1], [3], [9], [10]])
    votes = np.array([[0, 0, 1, 1, 1]] * for_the_far_group + [[1, 1, 1, 0, 0]] * (10 - for_the_far_group))
    groups = consensus(votes, 2, cdist(points, points))
    assert groups[2] == groups[joins]
    assert groups[0] != groups[4]


@given(st.integers(0, 9999), st.sampled_from(["hex", "rect"]), st.booleans())
def test_every_cluster_is_one_occupied_piece_whatever_the_votes(seed, kind, toroidal):
    rng = np.random.default_rng(seed)
    hits = rng.permutation(np.arange(20) % 3)
    clusters = contiguous_clusters(rng.random((20, 4)) ** 4, hits, Grid(4, 5, kind, toroidal).edges)
    touching = oracle.sharing_an_edge(oracle.grid_distances((4, 5), kind, toroidal))
    assert connected_components(touching & (clusters[:, None] == clusters))[0] == 4
    assert set(clusters[hits > 0]) == {0, 1, 2, 3}


def test_separation_is_the_gap_in_standard_deviations_and_an_even_gradient_has_none():
    rng, halves = np.random.default_rng(0), np.arange(1000) // 500
    even, apart = np.linspace(0, 1, 1000)[:, None], rng.normal(np.outer(halves, [5, 0, 0]), [1, 3, 1])
    assert separation(cdist(even, even), halves) == pytest.approx(GAP - 2 / np.sqrt(1000), abs=0.02)
    assert separation(cdist(apart, apart), halves) == pytest.approx(5, abs=0.3)
    noise = rng.normal(size=(20, 2000))  # a sample left in its own group's mean would make any split look wide
    assert separation(cdist(noise, noise), np.arange(20) % 2) < 1
    assert np.isnan(separation(cdist(even, even), (np.arange(1000) < 2).astype(int)))


def test_related_groups_are_kept_apart_where_the_silhouette_lumps_them():
    kind = np.arange(60) % 4
    table = np.random.default_rng(0).normal(np.array([[0, 0], [0, 8], [60, 0], [60, 8]])[kind])
    analysis = analyze(SOM((3, 6), algorithm="online").fit(table), table, shuffles=0)
    assert analysis.clusters.scores["silhouette"].idxmax() == 2
    assert adjusted_rand_score(analysis.samples["cluster"], kind) == 1


def test_a_gradient_gets_the_fewest_clusters():
    points = np.linspace(0, 1, 240)[:, None]
    cuts = {count: np.arange(240) * count // 240 for count in range(2, 11)}
    assert best_count(score_counts(cdist(points, points), cuts)) == 2


def test_a_wide_table_is_clustered_alike_in_its_own_few_dimensions():
    rows, metric = np.random.default_rng(0).normal(size=(20, 90)), Metric("euclidean", np.linspace(0.5, 2, 90))
    narrow = in_fewer_columns(metric, rows, between_samples(metric, rows))
    assert narrow[1].shape == (20, 19)
    wide, few = (
        Refitter(Grid(3, 4, "hex"), own, 4).fit(points, np.arange(20), np.random.default_rng(0)).clusters_of(points)
        for own, points in ((metric, rows), narrow)
    )
    np.testing.assert_array_equal(wide, few)


def test_an_island_is_bridged_across_empty_units():
    wanted, hits = np.array([0, 1, 0, 1, 1, 1]), np.array([2, 0, 1, 1, 1, 1])
    votes = np.eye(2)[wanted] * (hits + 1e-4)[:, None]
    assert contiguous_clusters(votes, hits, Grid(2, 3, "rect").edges).tolist() == [0, 0, 0, 1, 1, 1]


def test_a_bridge_that_cuts_another_cluster_is_followed_by_a_second():
    wanted = np.array([[1, 1, 1, 1], [0, 1, 0, 0], [1, 1, 1, 1]]).ravel()
    hits = np.array([[0, 1, 0, 0], [2, 0, 1, 0], [0, 2, 0, 0]]).ravel()
    votes = np.eye(2)[wanted] * (hits + 1e-4)[:, None]
    clusters = contiguous_clusters(votes, hits, Grid(3, 4, "rect").edges)
    assert clusters[hits > 0].tolist() == wanted[hits > 0].tolist()


def test_the_dendrogram_joins_within_clusters_first_at_true_mean_distances():
    tree = unit_tree(Metric("manhattan", np.ones(1)), np.array([[0.0], [3], [4], [9]]), np.array([1, 1, 2, 2]))
    assert is_valid_linkage(tree)
    np.testing.assert_allclose(tree[:, :3], [[0, 1, 3], [2, 3, 5], [4, 5, 5]])


@pytest.mark.parametrize("name", ["doubs_fish", "dune", "varespec"])
def test_four_clusters_do_not_hang_on_the_seed(reference_data, name):
    table = read_table(reference_data / f"{name}.csv")
    maps = [SOM(scaling="hellinger", random_state=seed).fit(table) for seed in range(5)]
    clusters = [analyze(som, table, n_clusters=4, shuffles=0).samples["cluster"] for som in maps]
    assert np.median([adjusted_rand_score(*pair) for pair in combinations(clusters, 2)]) >= 0.9


def test_a_sample_halfway_between_two_groups_is_the_least_stable():
    side = np.random.default_rng(0).normal([3, 0], 0.5, (20, 2))
    table = np.vstack([side, -side, [[0, 0]]])
    stability = analyze(SOM((2, 4)).fit(table), table, n_clusters=2, shuffles=0).samples["stability"].to_numpy()
    assert 0.3 < stability[-1] < 0.7
    assert stability[:-1].min() > 0.95
