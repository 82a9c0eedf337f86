"""What the analysis claims about tables in which there is nothing to find."""

import numpy as np
import pytest

from somlab import SOM, analyze, indval
from somlab.tables.demo import simulated_meadows

pytestmark = pytest.mark.filterwarnings("ignore::somlab.SomlabWarning")


def analysed(table, seed=0, scaling="hellinger", **options):
    return analyze(SOM((4, 4), scaling=scaling, algorithm="online", random_state=seed).fit(table), table, **options)


def shuffled_meadows(seed, sites):
    return np.random.default_rng(seed).permuted(simulated_meadows(sites, 60, seed)[0].to_numpy(), axis=0)


def permuted_label_p_values(table, clusters, rng):
    observed = indval(table, clusters).max(axis=1)
    return (1 + sum(indval(table, rng.permutation(clusters)).max(axis=1) >= observed for _ in range(19))) / 20


def test_five_percent_of_noise_passes_where_permuting_labels_lets_far_more_through():
    rng, ours, usual, verdicts = np.random.default_rng(0), [], [], []
    for seed in range(12):
        table = shuffled_meadows(seed, 30)
        analysis = analysed(table, seed, n_clusters=3, shuffles=39)
        assert analysis.markers.test == "refit"
        ours += list(analysis.indicators["p_value"].dropna())
        usual += list(permuted_label_p_values(table, analysis.samples["cluster"].to_numpy(), rng))
        verdicts.append(analysis.structure.verdict)
    assert 0.025 <= np.mean(np.array(ours) <= 0.05) <= 0.075  # 5%, within three standard errors
    assert np.mean(np.array(usual) <= 0.05) > 0.1
    assert verdicts.count("none") >= 10


def test_the_held_out_test_of_large_tables_holds_its_level_too():
    analyses = [analysed(shuffled_meadows(seed, 1200), seed, n_clusters=3, shuffles=39) for seed in range(6)]
    assert {analysis.markers.test for analysis in analyses} == {"held-out"}
    assert 0.015 <= np.mean([analysis.indicators["p_value"] <= 0.05 for analysis in analyses]) <= 0.085


@pytest.mark.parametrize(
    ("verdict", "make"),
    [
        ("none", lambda rng: rng.uniform(size=(100, 4))),
        ("none", lambda rng: rng.normal(size=(100, 4))),
        ("gradient", lambda rng: rng.normal(rng.uniform(0, 10, (100, 1)), 1, (100, 4))),
        ("clusters", lambda rng: rng.normal(6 * np.eye(4)[np.arange(100) % 4])),
        ("clusters", lambda rng: rng.normal(12 * (np.arange(100) % 2))[:, None]),
    ],
)
def test_groups_are_told_from_gradients_and_noise(verdict, make):
    table = make(np.random.default_rng(0))
    assert analysed(table, scaling="standardize", n_clusters=1).structure.verdict == verdict
