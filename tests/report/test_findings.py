import numpy as np

from somlab import SOM, analyze
from somlab.report.findings import findings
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


def test_large_errors_are_written_as_whole_numbers():
    assert [as_text(error, "#.3g") for error in (0.5, 99.97, 109.2, 1234.4)] == ["0.500", "100", "109", "1234"]
