"""Sparse rows give what the same rows give when dense, and are never made dense."""

import numpy as np
import oracle
import pytest
from hypothesis import given
from hypothesis import strategies as st
from memory import peak_memory
from scipy import sparse
from sklearn.feature_extraction.text import TfidfTransformer
from sklearn.pipeline import make_pipeline

from somlab import LVQ, SOM, NeuralGas, SomlabError, SomlabWarning, load

pytestmark = pytest.mark.filterwarnings("ignore::somlab.SomlabWarning")
each_metric = pytest.mark.parametrize("metric", ["euclidean", "cosine"])


def counts(n_rows=120, n_columns=40, seed=0, density=0.15):
    rng = np.random.default_rng(seed)
    return sparse.csr_array(rng.integers(1, 9, (n_rows, n_columns)) * (rng.random((n_rows, n_columns)) < density) * 1.0)


@given(
    seed=st.integers(0, 999),
    n_units=st.integers(1, 70),
    n_columns=st.integers(1, 30),
    metric=st.sampled_from(["euclidean", "cosine"]),
    size=st.sampled_from([1e-20, 1.0, 1e20]),
    dtype=st.sampled_from([np.float32, np.float64]),
)
def test_the_search_is_exact(seed, n_units, n_columns, metric, size, dtype):
    rng = np.random.default_rng(seed)
    rows = (counts(40, n_columns, seed, 0.3) * size).astype(dtype)
    # Some units are rows, or all but rows, and some are twins: there a difference of squares loses its digits.
    units = rows.toarray()[rng.integers(40, size=n_units)] + size * rng.choice([0, 1e-9, 1], (n_units, 1))
    weights = rng.choice([0.5, 1, 3], n_columns)
    match = SOM.from_codebook(units, (1, n_units), metric=metric, feature_weights=weights).match(rows)
    oracle.assert_exact(rows.toarray(), units, match.unit, match.second, metric, weights)


@each_metric
def test_an_epoch_is_the_batch_rule(metric):
    rows, rng = counts(n_columns=700), np.random.default_rng(1)
    start, weights = rng.random((900, 700)), rng.integers(0, 4, 120) * 1.0  # so large that it is updated in strips
    som = SOM((30, 30), metric=metric, algorithm="batch", epochs=1, radius=4, init=start)
    pulls = oracle.neighborhood(oracle.grid_distances((30, 30)), 4)
    expected = oracle.batch_epoch(rows.toarray(), start, pulls, metric, row_weights=weights)
    np.testing.assert_allclose(som.fit(rows, sample_weight=weights).codebook_, expected, rtol=1e-9, atol=1e-12)
    assert start.min() > 0  # the user's array was not written to


@each_metric
@pytest.mark.parametrize(
    "scaling", [None, "max", "total", "hellinger", "chord", "wisconsin", "presence", "log1p,chord"]
)
def test_it_is_the_dense_map(metric, scaling):
    rows = counts()
    settings = {"metric": metric, "scaling": scaling, "algorithm": "batch", "epochs": 4}
    som, dense = SOM((3, 4), **settings).fit(rows), SOM((3, 4), **settings).fit(rows.toarray())
    np.testing.assert_allclose(som.codebook_, dense.codebook_, atol=1e-9)
    np.testing.assert_array_equal(som.labels_, dense.labels_)
    np.testing.assert_allclose(som.transform(rows), dense.transform(rows.toarray()), atol=1e-7)


@pytest.mark.parametrize("form", [sparse.csr_matrix, sparse.csc_array, sparse.coo_array, sparse.lil_matrix])
def test_any_format_of_whole_numbers_will_do(form):
    expected = SOM((2, 3)).fit(counts()).codebook_
    np.testing.assert_array_equal(SOM((2, 3)).fit(form(counts().astype(int))).codebook_, expected)


def test_repeated_and_unsorted_entries_add_up_and_stay_as_given():
    rows = sparse.csr_array(([1.0, 2, 4, 3], [2, 0, 2, 1], [0, 3, 4]), (2, 3))
    som = SOM.from_codebook([[2, 0, 5], [0, 3, 0]], (1, 2))
    assert (som.match(rows).distance.tolist(), rows.indices.tolist()) == ([0, 0], [2, 0, 2, 1])


def test_sampled_epochs_threads_and_saving(tmp_path):
    rows = counts(12_000, 300, density=0.3)
    one, two = (SOM((3, 3), metric="cosine", n_jobs=threads).fit(rows) for threads in (1, 2))
    np.testing.assert_array_equal(one.codebook_, two.codebook_)
    one.save(tmp_path / "map.somlab")
    np.testing.assert_array_equal(load(tmp_path / "map.somlab").predict(rows), two.labels_)


def test_memory_follows_the_nonzeros():
    rows = sparse.random_array((20_000, 20_000), density=0.0005, format="csr", rng=0)  # 3.2 GB if dense
    som = SOM((3, 3), scaling="log1p", metric="cosine", epochs=3)
    peak = peak_memory(lambda: som.fit(rows).quantization_error(rows))
    assert peak < 150e6


def test_an_empty_row_has_no_direction():
    rows = sparse.vstack([counts(), sparse.csr_array((1, 40))])
    with pytest.warns(SomlabWarning, match="120.* nothing to match on"):
        assert SOM((2, 2), metric="cosine").fit(rows).labels_[-1] == -1
    assert SOM((2, 2)).fit(rows).labels_[-1] >= 0


def test_in_a_pipeline_and_as_a_stream():
    rows = counts()
    assert make_pipeline(TfidfTransformer(), SOM((2, 2), metric="cosine")).fit(rows).predict(rows).shape == (120,)
    stream, dense = SOM((2, 2), algorithm="batch"), SOM((2, 2), algorithm="batch")
    for part in (rows[:60], rows[60:]):
        stream.partial_fit(part), dense.partial_fit(part.toarray())
    np.testing.assert_allclose(stream.codebook_, dense.codebook_, atol=1e-9)


@pytest.mark.parametrize(
    ("estimator", "message"),
    [
        (SOM(scaling="standardize"), "standardize"),
        (SOM(metric="manhattan"), "Euclidean or the cosine metric, not Manhattan"),
        (SOM(metric="correlation"), "not correlation"),
        (SOM(algorithm="online"), "Online training"),
        (SOM(device="cuda"), "on the CPU"),
        (SOM(layers="auto"), "sparse"),
        (NeuralGas(3), "sparse"),
        (LVQ(), "sparse"),
    ],
    ids=str,
)
def test_what_cannot_take_them_says_so(estimator, message):
    with pytest.raises(SomlabError, match=message):
        estimator.fit(counts(), np.arange(120) % 2)


@pytest.mark.parametrize(("value", "fault"), [(np.nan, "NaN"), (np.inf, "infinite"), (-1, "negative")])
def test_a_bad_value_is_named(value, fault):
    rows = counts().tolil()
    rows[7, 3] = value
    with pytest.raises(SomlabError, match=f"Row 7, column 3 is {fault}"):
        SOM(scaling="hellinger").fit(rows)
