import numpy as np
import pandas as pd
import pytest
from scipy.cluster.hierarchy import fcluster, linkage
from simulated_surveys import species_along

from somlab import SOM, analyze, indval, read_table
from somlab.report.findings import findings
from somlab.tables.demo import simulated_meadows

pytestmark = [
    pytest.mark.filterwarnings("ignore::somlab.SomlabWarning"),
    pytest.mark.usefixtures("statistics_on_demand"),
]


def analysed(table, seed=0, scaling="hellinger", **options):
    return analyze(SOM((4, 4), scaling=scaling, algorithm="batch", random_state=seed).fit(table), table, **options)


def shuffled_meadows(seed, sites):
    return np.random.default_rng(seed).permuted(simulated_meadows(sites, 60, seed)[0].to_numpy(), axis=0)


def test_five_percent_of_noise_passes_where_the_circular_test_lets_far_more_through():
    analyses = [analysed(shuffled_meadows(seed, 30), seed, n_clusters=3, shuffles=39) for seed in range(12)]
    tests = pd.concat(analysis.indicators for analysis in analyses).dropna(subset="p_value")
    assert 0.025 <= np.mean(tests["p_value"] <= 0.05) <= 0.075  # 5%, within three standard errors
    assert np.mean(tests["p_circular"] <= 0.05) > 0.1
    assert [analysis.structure.verdict for analysis in analyses].count("none") >= 10


def test_a_large_table_leaves_out_folds_of_species_and_holds_its_level_too():
    analyses = [analysed(shuffled_meadows(seed, 1200), seed, n_clusters=3, shuffles=39) for seed in range(4)]
    assert {(analysis.markers.folds, analysis.markers.rows) for analysis in analyses} == {(10, 1000)}
    assert 0.015 <= np.mean([analysis.indicators["p_value"] <= 0.05 for analysis in analyses]) <= 0.085


def test_both_p_values_are_those_of_the_test_done_by_hand():
    rng = np.random.default_rng(0)
    table = (
        species_along(rng, rng.random(24), 8) + rng.poisson(6, (24, 8)) * rng.integers(2, size=(24, 8)) + np.eye(8)[7]
    )
    analysis = analysed(table, n_clusters=2, shuffles=9999)

    def by_hand(column, cuts):
        trials = np.column_stack([column, *(rng.permutation(column) for _ in range(1999))])
        statistic = sum(indval(trials, groups).max(axis=1) for groups in cuts)
        return np.mean(statistic >= statistic[0] - 1e-12)

    for species in range(3):
        others = np.delete(table, species, axis=1)
        tree = linkage(np.sqrt(others / others.sum(axis=1, keepdims=True)), "ward")
        left_out = by_hand(table[:, species], [fcluster(tree, count, "maxclust") for count in (3, 4, 5)])
        circular = by_hand(table[:, species], [analysis.samples["cluster"].to_numpy()])
        found = analysis.indicators.iloc[species]
        assert (found["p_value"], found["p_circular"]) == pytest.approx((left_out, circular), abs=0.035)


def test_a_few_indicators_among_hundreds_of_species_are_not_lost_to_the_least_p_value():
    rng, habitat = np.random.default_rng(0), np.arange(40) % 2
    table = np.hstack([rng.poisson(np.outer(habitat, [40, 40])), rng.poisson(0.3, (40, 298))])
    analysis = analysed(table.astype(float), n_clusters=2)
    assert np.flatnonzero(analysis.indicators["marks"]).tolist() == [0, 1]
    assert analysis.markers.permutations[1] > 999


def test_species_that_follow_their_plot_alone_do_not_pass_for_being_counted_often():
    passed = {None: [], "none": []}
    for seed in range(4):
        rng, plot = np.random.default_rng(seed), np.arange(160) % 20
        table = pd.DataFrame(rng.poisson(rng.gamma(0.5, 10, (20, 25))[plot]))
        for subject, found in passed.items():
            analysis = analysed(table, env=pd.DataFrame({"plot": plot}), subject=subject, n_clusters=3, shuffles=99)
            found += list(analysis.indicators["p_value"] <= 0.05)
    assert np.mean(passed[None]) < 0.11
    assert np.mean(passed["none"]) > 0.5


def test_the_summary_names_strong_species_and_strongest_first(reference_data):
    said = {}
    for name in ("varespec", "boreal_beetles"):
        table = read_table(reference_data / f"{name}.csv")
        analysis = analyze(SOM(scaling="hellinger").fit(table), table)
        said[name] = " ".join(findings(analysis))
        assert not [species for species in analysis.indicators.query("indval < 0.25").index if species in said[name]]
    assert "is marked by Cladstel (IndVal 0.9" in said["varespec"]
    assert "(34 samples) is marked by Pterpunc" in said["boreal_beetles"]
