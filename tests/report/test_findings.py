from somlab import SOM, analyze
from somlab.report.findings import findings
from somlab.tables.demo import simulated_meadows


def test_too_few_shuffles_are_not_reported_as_no_indicators():
    table, _ = simulated_meadows(40, 12)
    said = " ".join(findings(analyze(SOM((4, 5), scaling="hellinger").fit(table), table, n_clusters=2, shuffles=9)))
    assert "too few shuffles" in said
    assert "no indicator species" not in said
