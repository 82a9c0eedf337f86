import subprocess

import numpy as np
import pandas as pd
import pytest
from anndata import AnnData
from new_process import python_command
from scipy import sparse
from simulated_cells import MARKERS, blood

from somlab import SOM, Sammon, SomlabError, analyze, map_table
from somlab.data import as_dataset

pytestmark = pytest.mark.filterwarnings("ignore::somlab.SomlabWarning")
CELLS = blood(np.random.default_rng(0), 600)[0].rename(index=str)
OBS = pd.DataFrame({"animal": np.repeat(list("abcdef"), 100), "dose": np.repeat([0.0, 1.5], 300)}, CELLS.index)
QUICK = {"shape": (4, 4), "algorithm": "batch", "epochs": 4}


@pytest.mark.parametrize("stored", [np.asarray, sparse.csr_matrix])
def test_it_is_fitted_and_matched_by_var_names(stored):
    data = AnnData(stored(CELLS.to_numpy()), OBS, pd.DataFrame(index=MARKERS))
    som = SOM(**QUICK).fit(data)
    assert np.array_equal(som.codebook_, SOM(**QUICK).fit(CELLS).codebook_)
    assert np.array_equal(som.predict(data[:, ::-1]), som.labels_)


def test_obs_gives_the_subject_and_the_design():
    data = AnnData(CELLS, OBS)
    by_hand = analyze(SOM(**QUICK).fit(data), data, n_clusters=3, clustering="populations", subject="animal")
    whole = map_table(data, clusters=3, subject="animal", drop="CD34", **QUICK)
    for analysis in (by_hand, whole.analysis):
        assert (list(analysis.abundance.index), analysis.design_columns) == (list("abcdef"), ["dose"])
    assert (whole.som.scaling, list(whole.som.feature_names_in_)) == (None, MARKERS[:5])
    assert map_table(AnnData(150 * np.sinh(CELLS)), clusters=3, **QUICK).som.scaling == "arcsinh:150"


def test_imputing_gives_an_anndata_back():
    gappy = AnnData(CELLS.mask(np.eye(600, 6, dtype=bool)), OBS)
    filled = SOM(**QUICK).fit(gappy).impute(gappy)
    assert (np.isnan(filled.X).sum(), np.isnan(gappy.X).sum(), list(filled.obs)) == (0, 6, list(OBS))


def test_a_large_sparse_one_stays_sparse_and_is_matched_by_name():
    counts = sparse.random_array((1100, 20_000), density=0.001, format="csr", rng=0)
    adata = AnnData(counts)
    assert as_dataset(adata, sparse=True).sparse
    som = SOM((2, 2), epochs=3).fit(adata)
    np.testing.assert_array_equal(som.codebook_, SOM((2, 2), epochs=3).fit(counts).codebook_)
    np.testing.assert_array_equal(som.predict(adata[:, ::-1].copy()), som.labels_)
    with pytest.raises(SomlabError, match="sparse matrix"):
        Sammon().fit(adata)


def test_anndata_is_not_imported_for_other_tables():
    code = "import sys, somlab.data; somlab.data.as_dataset([[1.0]]); sys.exit('anndata' in sys.modules)"
    subprocess.run(python_command(code), check=True)
