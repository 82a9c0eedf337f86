import numpy as np
import pandas as pd
import pytest
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.stats import kruskal, mannwhitneyu, spearmanr
from simulated_cells import BLOOD, blood
from sklearn.metrics import adjusted_rand_score

from somlab import SOM, analyze
from somlab.analysis.abundance import differential_abundance
from somlab.analysis.descriptors import describe
from somlab.analysis.populations import _labels, describe_populations
from somlab.analysis.spanning_tree import spanning_tree
from somlab.errors import quiet

pytestmark = pytest.mark.usefixtures("statistics_on_demand")


@pytest.fixture(scope="module")
def sample():
    """Enough cells for epochs to be sampled."""
    cells, kinds = blood(np.random.default_rng(0), 300_000)
    raw = np.sinh(cells) * 150
    return analyze(SOM(scaling="arcsinh:150").fit(raw), raw), raw, kinds


def test_a_large_population_stays_whole_and_one_in_a_thousand_apart(sample):
    analysis, _, kinds = sample
    table = pd.crosstab(kinds, analysis.samples["cluster"].to_numpy()).to_numpy()
    assert analysis.clusters.method == "populations"
    assert (2 * table / (table.sum(axis=0) + table.sum(axis=1)[:, None])).max(axis=1).min() > 0.95


def test_labels_shares_and_medians_are_the_populations_own(sample):
    analysis, raw, kinds = sample
    clusters = analysis.samples["cluster"]
    for kind, (share, positive) in BLOOD.items():
        row = analysis.populations.loc[clusters[kinds == kind].mode().item()]
        assert [word[:-1] for word in row["label"].split() if word.endswith("+")] == positive
        assert row["share"] == pytest.approx(share, rel=0.15)
        assert row[positive[0]] == pytest.approx(raw.loc[clusters == row.name, positive[0]].median(), rel=0.02)
    assert analysis.populations.at[1, "label"].startswith("CD3+ CD4+ CD8-")


def test_a_dim_marker_is_named_where_nothing_else_tells_two_clusters_apart():
    medians = pd.DataFrame({"CFP": [0.2, 1.9, 1.6], "YFP": [0.2, 0.4, 6]})
    labels = _labels(medians - 0.5, medians, medians + 0.5, np.ones(3), np.zeros(2))
    assert [set(label.split(", ")) for label in labels] == [{"CFP lo", "YFP-"}, {"CFP hi", "YFP-"}, {"YFP+"}]


@pytest.mark.parametrize("scaling", ["arcsinh:150", "arcsinh:150,range"])
def test_a_marker_that_every_cell_has_is_never_called_negative(scaling):
    cells, _ = blood(np.random.default_rng(1), 6000)
    raw = np.sinh(cells.assign(CD3=cells["CD3"] + 4)) * 150
    labels = analyze(SOM(scaling=scaling).fit(raw), raw, clustering="populations").populations["label"]
    assert labels.str.contains("CD3 lo").any()
    assert not labels.str.contains("CD3-").any()


@pytest.mark.parametrize("count", [3, 100])
def test_a_given_number_is_scipys_cut_of_the_occupied_units(sample, count):
    analysis, raw, _ = sample
    found = analyze(analysis.som, raw[:20_000], n_clusters=count)
    occupied = found.units["hits"].to_numpy() > 0
    theirs = fcluster(linkage(analysis.som.codebook_[occupied], "average"), count, "maxclust")
    assert (found.n_clusters, adjusted_rand_score(theirs, found.clusters.of_units[occupied])) == (count, 1)


@pytest.mark.parametrize(
    "make",
    [
        lambda rng: rng.normal(size=(8000, 3)),
        lambda rng: rng.normal(size=(8000, 80)),
        lambda rng: rng.uniform(size=(8000, 2)),
        lambda rng: rng.lognormal(rng.normal(size=(8000, 1)), 0.5, (8000, 8)),
        lambda rng: rng.integers(1, 6, (8000, 3)),
    ],
)
def test_a_large_table_with_no_dip_is_not_read_as_populations(make):
    rows = make(np.random.default_rng(2))
    som = SOM((10, 12), scaling="standardize").fit(rows)
    assert analyze(som, rows, clustering="populations").n_clusters == 1
    assert analyze(som, rows, n_clusters=1).clusters.method == "samples"


def test_gated_t_cells_are_found_as_well_as_by_flowsom(reference_data):
    cells = pd.read_parquet(reference_data / "fcs" / "hipc_tcell.parquet")
    found = analyze(SOM().fit(cells), cells, n_clusters=20).samples["cluster"]
    assert adjusted_rand_score(cells["label"], found) > 0.767 - 0.03  # flowsom 0.2.2's


def test_the_spanning_tree_joins_every_cell_in_nodes_of_one_cluster(sample):
    analysis = sample[0]
    tree = spanning_tree(analysis.study, analysis.clusters.of_units, analysis.phenotypes)
    assert (len(tree.points), len(tree.edges), len(np.unique(tree.edges))) == (100, 99, 100)
    np.testing.assert_array_equal(np.bincount(tree.clusters, tree.cells)[1:], analysis.populations["cells"])


def across_files(shares, design, subject=None):
    files = [f"f{number}" for number in range(len(shares))]
    cells = design.assign(file=files).loc[np.repeat(design.index, 3)].reset_index(drop=True)
    return differential_abundance(pd.DataFrame(shares, files), describe(cells, None, subject), np.random.default_rng(0))


def test_the_tests_across_files_are_the_textbook_ones():
    rng = np.random.default_rng(3)
    design = pd.DataFrame({"sex": ["f", "m"] * 15, "diet": list("abc") * 10, "age": rng.uniform(20, 60, 30)})
    share = rng.uniform(size=30) + 0.35 * (design["sex"] == "m") + 0.008 * design["age"]
    result = across_files(share.to_numpy()[:, None], design).droplevel("cluster")
    theirs = [
        mannwhitneyu(share[::2], share[1::2], method="exact"),
        kruskal(share[::3], share[1::3], share[2::3]),
        spearmanr(share, design["age"]),
    ]
    np.testing.assert_allclose(result["p_value"], [each.pvalue for each in theirs], atol=0.02)
    assert result["test"].tolist() == ["Wilcoxon", "Kruskal-Wallis", "Spearman"]
    assert result.loc["sex", ["highest", "share_highest"]].tolist() == ["m", share[1::2].median()]


@pytest.mark.parametrize("subject", [None, "donor"])
def test_a_donors_files_are_paired_and_count_once(subject):
    rng, donors = np.random.default_rng(4), np.repeat(np.arange(8), 4)
    design = pd.DataFrame({"donor": donors, "sick": donors % 2 == 0, "stimulated": np.arange(32) % 2 == 0})
    shares = rng.normal(size=(8, 300))[donors] + rng.normal(0, 0.1, (32, 300))
    shares[:, :20] += 0.3 * design[["stimulated"]].to_numpy()
    passed = across_files(shares, design, subject)["p_value"] <= 0.05
    assert passed["sick"].mean() < 0.08
    assert passed["stimulated"].iloc[20:].mean() < 0.08
    assert passed["stimulated"].iloc[:20].mean() > 0.9


def test_files_that_differ_for_no_reason_give_no_discovery_however_many_their_cells():
    rng = np.random.default_rng(5)
    files = [blood(rng, 2000, rng.lognormal(0, 0.4, 5))[0].assign(file=f"f{number}") for number in range(10)]
    cells = pd.concat(files, ignore_index=True)
    design = pd.DataFrame(rng.normal(size=(10, 20)), pd.Index([f"f{number}" for number in range(10)], name="file"))
    with pytest.warns(UserWarning, match="joined to the samples by file"):
        analysis = analyze(SOM().fit(cells), cells, design)
    expected = pd.crosstab(cells["file"], analysis.samples["cluster"], normalize="index")
    np.testing.assert_allclose(analysis.abundance, expected)
    assert len(analysis.differential) == 20 * analysis.n_clusters
    assert (analysis.differential["p_value"] <= 0.05).mean() < 0.12
    assert analysis.environment["p_value"].isna().all()


@pytest.mark.parametrize("seed", range(3))
def test_two_groups_among_many_columns_of_noise_are_not_shattered(seed):
    rows = np.random.default_rng(seed).normal(size=(6000, 8))
    rows[1::2, 0] += 10
    analysis = analyze(SOM(scaling="standardize").fit(rows), rows, shuffles=0)
    assert analysis.n_clusters == 2
    assert adjusted_rand_score(np.arange(6000) % 2, analysis.samples["cluster"]) > 0.85


def test_a_column_is_tested_among_the_units_that_it_was_given_to():
    rng, patients = np.random.default_rng(6), np.repeat(np.arange(12), 4)
    design = pd.DataFrame({"site": patients // 6, "patient": patients, "arm": patients % 2 == 0})
    result = across_files(rng.normal(size=(12, 300))[patients] + rng.normal(0, 0.3, (48, 300)), design)
    assert result.loc["arm", "subject"].unique().tolist() == ["patient"]
    assert (result.loc["arm", "p_value"] <= 0.05).mean() < 0.08


def test_a_design_with_a_time_notes_and_missing_files():
    rng, files = np.random.default_rng(7), pd.Index([f"f{number}" for number in range(12)], name="file")
    parts = [blood(rng, 500, [1, 1, 1 + number % 2, 1, 1])[0].assign(file=file) for number, file in enumerate(files)]
    cells = pd.concat(parts, ignore_index=True)
    design = pd.DataFrame({"donor": np.arange(12) // 2, "day": np.arange(12) % 2 * 7, "note": files + "!"}, files)
    with quiet():
        analysis = analyze(SOM((6, 6)).fit(cells), cells, design[:10], clustering="populations", time="day")
    assert analysis.study.descriptors.count("donor") == 5 + 2
    assert analysis.differential["subject"].to_dict() == {("day", each): "donor" for each in analysis.populations.index}
    assert analysis.environment["p_value"].isna().all()


def test_a_detectors_ending_does_not_run_into_the_sign():
    medians = pd.DataFrame({"PE-A": [0, 5.0], "Alexa Fluor 430-A": [5.0, 0]})
    labels = _labels(medians - 0.2, medians, medians + 0.2, np.ones(2), np.zeros(2))
    assert labels == ["Alexa Fluor 430+, PE-", "PE+, Alexa Fluor 430-"]


def of_known_clusters(rows, sizes, **params):
    """Each run of rows is a cluster."""
    study = analyze(SOM((3, 3), **params).fit(rows), rows, n_clusters=1).study
    return describe_populations(study, rows.columns, np.repeat(np.arange(len(sizes)), sizes) + 1, np.array(sizes))


@pytest.mark.parametrize(("typo", "word"), [(60, "y hi"), (1e7, "y hi"), (-999, "y lo")])
def test_two_typos_set_neither_the_thresholds_nor_the_colours(typo, word):
    sizes, rng = [2000, 2000, 2], np.random.default_rng(8)
    rows = pd.DataFrame({"y": np.repeat([5, 8, typo], sizes) + rng.normal(0, 0.3, sum(sizes))})
    rows.iloc[-1] *= 2
    found = of_known_clusters(rows, sizes)
    assert found.table["label"].tolist() == ["y lo", "y hi", word]
    np.testing.assert_allclose(np.ravel(found.ends), rows["y"].quantile([0.01, 0.99]), rtol=1e-5)


@pytest.mark.parametrize(("scaling", "sign"), [("arcsinh:150", "+"), (None, " hi")])
@pytest.mark.parametrize("rare", [3, 100])
def test_a_rare_population_keeps_its_own_marker(scaling, sign, rare):
    sizes, rng = [15_000, 15_000, rare], np.random.default_rng(9)
    cells = np.repeat([[0, 0], [4, 0.4], [0, 4]], sizes, axis=0) + rng.normal(0, 0.5, (sum(sizes), 2))
    rows = pd.DataFrame(np.sinh(cells) * 150 if scaling else cells, columns=["CD3", "CD34"])
    found = of_known_clusters(rows, sizes, scaling=scaling)
    assert [f"CD34{sign}" in label for label in found.table["label"]] == [False, False, True]
    assert found.levels.at[3, "CD34"] == pytest.approx(1)
    assert found.levels["CD34"].iloc[:2].max() < 0.35
