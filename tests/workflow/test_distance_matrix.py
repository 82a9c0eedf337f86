"""`map_table` on a matrix of distances, from a simulated table."""

import numpy as np
import pandas as pd
import pytest
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import cdist, squareform
from sklearn.metrics import adjusted_rand_score

from somlab import SOM, SomlabError, analyze, load, map_table, place
from somlab.analysis.training import compare_shapes
from somlab.report.methods import methods
from somlab.tables.demo import simulated_meadows

TABLE, ENV = simulated_meadows(36, 20)
ALL = pd.DataFrame(cdist(TABLE, TABLE, "braycurtis"), TABLE.index, list(TABLE.index)).round(6)
MATRIX, NEW = ALL.iloc[:30, :30], ALL.iloc[32:, :30]  # five folds of one size share their kernels
QUICK = {"shape": (3, 4), "algorithm": "batch", "figures": ()}
pytestmark = pytest.mark.filterwarnings("ignore::somlab.SomlabWarning")


@pytest.fixture(scope="module")
def result(tmp_path_factory):
    folder = tmp_path_factory.mktemp("distances")
    MATRIX.where(np.tri(30, dtype=bool)).to_csv(folder / "bray.csv")
    return map_table(folder / "bray.csv", ENV[:30], clusters=4, predict="habitat", output=folder / "map", **QUICK)


def test_a_triangle_is_clustered_by_its_own_distances(result):
    analysis = result.analysis
    assert result.som.metric == "precomputed"
    np.testing.assert_allclose(analysis.study.distances, MATRIX, atol=1e-7)
    ward = fcluster(linkage(squareform(MATRIX), "ward"), 4, "maxclust")
    assert adjusted_rand_score(ward, analysis.samples["cluster"]) > 0.8
    assert analysis.environment.at["habitat", "q_value"] < 0.01
    first = analysis.samples.index[analysis.samples["cluster"] == 1]
    assert f"centres on sample {MATRIX.loc[first, first].sum().idxmin()}." in " ".join(result.findings)
    assert list(analysis.comparison.index) == ["SOM", "PCoA", "NMDS", "UPGMA"]
    assert analysis.prediction.skill[1] > 0


def test_what_needs_variables_is_left_out_in_plain_words(result, page):
    assert "indicators" not in result.tables
    assert list(result.tables["units"]) == ["row", "col", "cluster", "hits", "umatrix"]
    page.goto((result.folder / "report.html").as_uri())
    assert "no component planes or indicators" in page.inner_text("#findings")
    page.wait_for_selector("#sample-table tbody tr")
    assert page.locator("#planes, #indicators").count() == 0
    with pytest.raises(SomlabError, match="no variables"):
        result.analysis.plot.planes()


def test_new_samples_are_placed_by_their_distances_to_the_old(result, tmp_path):
    NEW.iloc[:, ::-1].T.assign(far=3.0).T.rename_axis("site").to_csv(tmp_path / "new.csv")
    placed = place(load(result.folder / "model.somlab"), tmp_path / "new.csv")
    assert placed["unit"][:4].tolist() == result.som.predict(NEW).tolist()
    assert placed["novel"].tolist() == [False] * 4 + [True]
    assert placed["predicted"].notna().all()


def test_a_cut_of_the_units_is_that_of_their_distances():
    euclidean = pd.DataFrame(cdist(TABLE, TABLE), TABLE.index, list(TABLE.index))
    result = map_table(euclidean, clusters=3, clustering="average", **QUICK)
    units = result.som.codebook_[:, :36] @ TABLE.to_numpy()
    np.testing.assert_allclose(result.analysis.clusters.tree.linkage[:, 2], linkage(units, "average")[:, 2], rtol=1e-5)


def test_a_large_matrix_is_refitted_on_its_principal_coordinates():
    points = np.random.default_rng(0).normal(size=(210, 3)) + 12 * np.eye(3)[np.arange(210) % 3]
    matrix = cdist(points, points)
    analysis = analyze(SOM((3, 3), metric="precomputed", algorithm="batch").fit(matrix), matrix, n_clusters=3)
    np.testing.assert_allclose(cdist(*[analysis.study.refit_rows.data] * 2), matrix, atol=1e-4)
    assert analysis.clusters.stability.min() > 0.95
    assert "first 50 principal coordinates" in " ".join(methods(analysis))


def test_shapes_are_compared_as_on_the_points_themselves():
    euclidean = pd.DataFrame(cdist(TABLE, TABLE), TABLE.index, list(TABLE.index))
    of_distances, of_points = (
        compare_shapes(SOM(metric=metric, init="sample"), table, [(2, 2), (3, 4)])["held_out_error"]
        for metric, table in (("precomputed", euclidean), ("euclidean", TABLE))
    )
    np.testing.assert_allclose(of_distances, of_points, rtol=0.05)


@pytest.mark.parametrize(
    ("matrix", "options", "message"),
    [
        (MATRIX, {"scaling": "hellinger"}, "--scaling does not apply"),
        (MATRIX, {"metric": "braycurtis"}, "--metric does not apply"),
        (MATRIX, {"predict": "species"}, "no variables to predict"),
        (MATRIX + np.tri(30, k=-1), {"metric": "precomputed"}, "mirror image"),
        (1 - MATRIX, {"metric": "precomputed"}, "is not zero"),
        (TABLE, {"metric": "precomputed"}, "a column for each sample"),
    ],
)
def test_mistakes_are_explained(matrix, options, message):
    with pytest.raises(SomlabError, match=message):
        map_table(matrix, ENV, **options)
