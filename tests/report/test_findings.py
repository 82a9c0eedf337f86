import numpy as np
import pandas as pd
import pytest
from meadow import community

from somlab import SOM, analyze, map_table
from somlab.report.findings import _environment, findings
from somlab.report.methods import methods
from somlab.report.numbers import as_text
from somlab.tables.demo import simulated_meadows


def test_too_few_shuffles_are_not_reported_as_no_indicators():
    table = simulated_meadows(40, 12)[0].drop("S06")
    said = " ".join(findings(analyze(SOM((4, 5), scaling="hellinger").fit(table), table, n_clusters=2, shuffles=9)))
    assert "too few shuffles" in said
    assert "no indicator species" not in said


def test_the_clusters_of_noise_are_not_described():
    table = np.random.default_rng(0).normal(size=(40, 3))
    said = " ".join(findings(analyze(SOM((2, 5), algorithm="batch").fit(table), table, n_clusters=3, shuffles=19)))
    assert "No variable was shown to mark a cluster" in said
    assert "Cluster 1" not in said


def test_tests_of_a_sample_of_the_rows_say_so():
    rng = np.random.default_rng(0)
    table, env = rng.normal(size=(5001, 2)), pd.DataFrame({"depth": rng.random(5001)})
    for rows in (5001, 50):
        analysis = analyze(SOM((1, 2), epochs=1).fit(table[:rows]), table[:rows], env[:rows], clustering=[0, 1])
        assert ("at most 5,000 random samples" in _environment(analysis)) == (rows > 5000)


def test_large_errors_are_written_as_whole_numbers():
    assert [as_text(error, "#.3g") for error in (0.5, 99.97, 109.2, 1234.4)] == ["0.500", "100", "109", "1234"]


@pytest.mark.filterwarnings("ignore::somlab.SomlabWarning")
def test_samples_that_are_placed_by_little_are_named():
    sites = community(30).astype(float).assign(Ghost=[0] * 29 + [900])
    sites.iloc[3, 2:] = np.nan
    result = map_table(sites, min_occurrences=2, shuffles=0)
    assert (
        "Sample S4 is placed by under half of the columns: the rest are missing. Sample S30 is placed by under half of "
        "the total: the rest is in rare species that were left out."
    ) in result.findings


@pytest.mark.filterwarnings("ignore::somlab.SomlabWarning")
def test_the_methods_give_the_gaps_and_the_depths_of_sampling():
    reads = community(30) * 100.0
    reads.iloc[3, 0] = np.nan
    totals = reads.sum(axis=1)
    text = methods(map_table(reads, shuffles=0).analysis)[0]
    assert "Missing values (1 of 210)" in text
    assert f"totals ran from {totals.min():,.0f} to {totals.max():,.0f};" in text
