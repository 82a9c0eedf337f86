"""The GPU back end against the oracle: on a GPU if there is one, otherwise on few rows in Triton's interpreter."""

import os
import subprocess
from unittest import mock

import numpy as np
import oracle
import pytest
from new_process import python_command

import somlab
from somlab import SOM, SomlabError
from somlab.backends.cpu.rows import CpuRows
from somlab.core.formulas import sum_of
from somlab.core.metrics import METRICS, Metric, metric_named
from somlab.core.scalings import SCALINGS

torch = pytest.importorskip("torch", reason="the [gpu] extra is not installed")
HAS_GPU = torch.cuda.is_available()
ENVIRONMENT = {} if HAS_GPU else {"TRITON_INTERPRET": "1"}
with mock.patch.dict(os.environ, ENVIRONMENT):  # Triton reads it as each kernel is defined
    pytest.importorskip("triton", reason="the [gpu] extra is not installed")
    from somlab.backends.cuda import rows as cuda_rows
    from somlab.backends.cuda import search, sums

needs_gpu = pytest.mark.skipif(not HAS_GPU, reason="needs a GPU")
# The interpreter computes masked lanes too, in NumPy, which warns of what they hold.
pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning:triton", "ignore::somlab.SomlabWarning")
N = 1501 if HAS_GPU else 12
MORE_SHAPES = [(33, 700, True, "f4"), (130, 300, True, "f8"), (3, 700, False, "f4")] if HAS_GPU else []


@pytest.fixture(autouse=True)
def _interpreter(monkeypatch):
    for name, value in ENVIRONMENT.items():
        monkeypatch.setenv(name, value)
    if not HAS_GPU:
        monkeypatch.setattr(search, "_REFINING_PROGRAMS", 2)
    monkeypatch.setattr(search, "_WORTH_LOCATING", 2)


def assert_matches_oracle(rows, units, metric="euclidean", weights=None):
    weights = np.ones(rows.shape[1]) if weights is None else weights
    match = cuda_rows.CudaRows(rows, metric_named(metric, weights)).match(units, distance=True, second=True)
    distances = oracle.assert_exact(rows, units, match.unit, match.second, metric, weights)
    expected = distances[np.arange(len(rows)), match.unit]
    np.testing.assert_allclose(match.distance, expected, rtol=1e-9, atol=1e-14)
    return match


@pytest.mark.parametrize("metric", METRICS)
@pytest.mark.parametrize(
    ("features", "units", "gaps", "dtype"), [(5, 19, True, "f8"), (70, 133, False, "f4"), *MORE_SHAPES]
)
def test_search_is_exact(metric, features, units, gaps, dtype):
    rng = np.random.default_rng(features)
    rows, codebook = rng.gamma(2, size=(N, features)).astype(dtype), rng.gamma(2, size=(units, features))
    codebook[[3, -1]] = rows[0]
    if gaps:
        rows[1:][rng.random((N - 1, features)) < 0.1] = np.nan
        rows[5] = np.nan
    match = assert_matches_oracle(rows, codebook, metric, rng.uniform(0.1, 3, features))
    assert (match.unit[0], match.second[0]) == (3, units - 1)


@pytest.mark.parametrize("features", [5, 70])
@pytest.mark.parametrize("gaps", [False, True])
@pytest.mark.parametrize("offset", [0, pytest.param(1e6, marks=needs_gpu)])
def test_units_closer_than_the_screen_resolves(features, gaps, offset):
    rng = np.random.default_rng(1)
    centres = rng.normal(size=(40, features)) * 100 + (np.arange(40) % 2)[:, None] * offset
    codebook = np.tile(centres, (7, 1)) + rng.normal(size=(280, features)) * 1e-3
    rows = codebook[rng.integers(280, size=N)] + rng.normal(size=(N, features)) * 1e-3
    rows[::2, 0] = np.nan if gaps else rows[::2, 0]
    assert_matches_oracle(rows, codebook)


@pytest.mark.parametrize(
    "values", [1.7e9 + np.arange(4.0), np.float32(1e5 + np.arange(4)), np.float32([1e20, 3e20]), np.float32([0, 1e-30])]
)
def test_each_row_finds_its_own_unit_at_any_size(values):
    match = assert_matches_oracle(values[:, None], values[:, None].astype(float))
    assert match.unit.tolist() == list(range(len(values)))
    assert not match.distance.any()


def test_a_metric_with_no_screen_is_searched_exhaustively():
    def naive(row, units, weights, share):
        return share * (weights * np.abs(row - units) ** 3).sum(axis=1)

    rng, cubes = np.random.default_rng(8), Metric("cubes", "cubes", "", sum_of(lambda x, w: abs(x - w) ** 3))
    rows, codebook = rng.normal(size=(N, 5)), rng.normal(size=(19, 5))
    rows[::3, 1] = rows[5] = np.nan
    on_gpu = cuda_rows.CudaRows(torch.tensor(rows, device=cuda_rows.default_device()), cubes)
    match = on_gpu.match(codebook, distance=True, second=True)
    oracle.assert_exact(rows, codebook, match.unit, match.second, naive)
    np.testing.assert_allclose(match.distance, oracle.distances(rows, codebook, naive).min(axis=1), rtol=1e-9)
    np.testing.assert_allclose(on_gpu.sums(on_gpu.to_device(codebook)).cpu(), CpuRows(rows, cubes).sums(codebook))


def test_ties_between_different_units_go_to_the_lowest():
    rng = np.random.default_rng(2)
    rows, codebook = rng.integers(3, size=(N, 5)).astype(float), rng.integers(3, size=(133, 5)).astype(float)
    squared = ((rows[:, None] - codebook) ** 2).sum(axis=2)
    np.testing.assert_array_equal(assert_matches_oracle(rows, codebook).unit, squared.argmin(axis=1))


def test_rows_far_outside_the_codebook():
    rng = np.random.default_rng(3)
    assert_matches_oracle(rng.normal(size=(N, 5)) * 10.0 ** rng.integers(-9, 9, (N, 1)), rng.normal(size=(19, 5)))


@pytest.mark.parametrize(
    ("grid", "toroidal", "neighborhood", "gaps"),
    [("hex", False, "gaussian", False), ("hex", True, "bubble", True), ("rect", True, "gaussian", True)],
)
def test_batch_epochs(grid, toroidal, neighborhood, gaps, monkeypatch):
    monkeypatch.setattr(sums, "_PIECE", 8)
    rng = np.random.default_rng(4)
    rows, expected, weights = rng.normal(size=(N, 5)), rng.normal(size=(6, 5)), rng.random(N)
    rows[rng.random(rows.shape) < 0.1 * gaps] = np.nan
    rows[2] = np.nan
    settings = {"grid": grid, "toroidal": toroidal, "neighborhood": neighborhood, "radius": (1.5, 1), "init": expected}
    som = SOM((2, 3), algorithm="batch", epochs=2, device="cuda", **settings).fit(rows, sample_weight=weights)
    for radius in (1.5, 1):
        pulls = oracle.neighborhood(oracle.grid_distances((2, 3), grid, toroidal), radius, neighborhood)
        expected = oracle.batch_epoch(rows, expected, pulls, row_weights=weights)
    np.testing.assert_allclose(som.codebook_, expected, rtol=1e-10, atol=1e-12)
    oracle.assert_exact(rows, som.codebook_, som.labels_)
    assert som.labels_[2] == -1


@pytest.mark.parametrize("gaps", [False, True])
@pytest.mark.parametrize(
    "sizes", [(0, 8, 0, 16, 0), (3, 5, 8, 1, 0), (7, 0, 2, 27, 1), (0, 0, 0, 0, 40), (9, 0, 0, 0, 0)]
)
def test_sums_wherever_a_unit_starts_among_the_pieces(sizes, gaps, monkeypatch):
    """`sizes` are the rows of unit -1, which count for nothing, and then those of each unit."""
    monkeypatch.setattr(sums, "_PIECE", 8)
    rng = np.random.default_rng(9)
    units = rng.permutation(np.repeat(np.arange(-1, 4), sizes))
    rows, weights = rng.normal(size=(len(units), 3)), rng.random(len(units))
    rows[rng.random(rows.shape) < 0.2 * gaps] = np.nan
    present = ~np.isnan(rows) if gaps else np.ones((len(rows), 1))
    expected = (units == np.arange(4)[:, None]) * weights @ np.hstack([np.nan_to_num(rows), present])
    tensors = (torch.tensor(each, device=cuda_rows.default_device()) for each in (rows, weights, units))
    np.testing.assert_allclose(sums.unit_sums(*tensors, 4, gaps).cpu(), expected, rtol=1e-12)


@pytest.mark.parametrize("resident", [True, False])
def test_a_subset_is_unweighted_and_keeps_its_flags(resident, monkeypatch):
    if not resident:
        monkeypatch.setattr(cuda_rows, "free_bytes", lambda device: 0)
    rng = np.random.default_rng(10)
    rows, codebook, chosen = rng.normal(size=(12, 5)), rng.normal(size=(6, 5)), np.array([9, 2, 2, 7, 4])
    rows[7] = rows[4, 1] = np.nan
    whole = cuda_rows.CudaRows(rows, metric_named("euclidean"), rng.random(12))
    assert whole.population.size == 11
    some = whole.subset(chosen)
    assert (some.flagged()[0].tolist(), some.population.size) == ([3], 4)
    expected = CpuRows(rows[chosen], whole.metric).sums(codebook)
    np.testing.assert_allclose(some.sums(some.to_device(codebook)).cpu(), expected)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "cosine"])
@pytest.mark.parametrize("value", [0.0, 0.1])
def test_equal_units_tie(metric, value):
    rows = np.random.default_rng(11).random((N, 5), np.float32)
    assert not assert_matches_oracle(rows, np.full((19, 5), value), metric).unit.any()


def test_units_that_differ_only_in_length_tie_under_cosine():
    rng = np.random.default_rng(12)
    rows, codebook = rng.random((N, 5)), rng.uniform(1, 9, (19, 1)) * rng.random(5)
    assert not assert_matches_oracle(rows, codebook, "cosine").unit.any()


def test_streamed_rows_give_the_same_bits(monkeypatch):
    monkeypatch.setattr(cuda_rows, "_CHUNK_ROWS", N // 2 + 1)
    rows, som = np.random.default_rng(5).normal(size=(N, 5)), SOM((2, 3), algorithm="batch", epochs=2, device="cuda")
    resident = som.fit(rows).codebook_
    monkeypatch.setattr(cuda_rows, "free_bytes", lambda device: 0)
    assert isinstance(cuda_rows.CudaRows(rows, som.metric_).data, np.ndarray)
    np.testing.assert_array_equal(som.fit(rows).codebook_, resident)


@pytest.mark.parametrize(
    ("value", "metric", "cause"), [(np.inf, "euclidean", "infinite"), (-1, "braycurtis", "negative")]
)
def test_bad_values_are_named(value, metric, cause):
    rows = np.ones((9, 3))
    rows[7, 2] = value
    with pytest.raises(SomlabError, match=f"Row 7, column 2 is {cause}"):
        SOM(metric=metric, device="cuda").fit(rows)


def test_a_map_of_one_unit_has_no_topographic_error():
    som = SOM.from_codebook([[0.0] * 5], (1, 1), device="cuda")
    assert som.match(np.ones((2, 5))).second.tolist() == [-1, -1]


def test_online_training_is_refused():
    with pytest.raises(SomlabError, match="one row at a time"):
        SOM(algorithm="online", device="cuda").fit(np.eye(3))


def test_without_a_gpu_the_model_opens_and_asking_for_one_is_an_error(tmp_path):
    som = SOM((2, 2), algorithm="batch", epochs=1, device="cuda").fit(np.eye(5))
    som.save(tmp_path / "map.somlab")
    script = "import somlab, numpy; m = somlab.load('map.somlab'); print(m.predict(numpy.eye(5)).tolist());"
    script += "m.set_params(device='cuda').predict(numpy.eye(5))"
    environment = os.environ | {"CUDA_VISIBLE_DEVICES": "", "TRITON_INTERPRET": "0"}
    run = subprocess.run(python_command(script), cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert run.stdout.strip() == str(som.labels_.tolist())
    assert "SomlabError: device='cuda' needs an NVIDIA GPU" in run.stderr
    assert somlab.load(tmp_path / "map.somlab").device == "cpu"


@needs_gpu
@pytest.mark.parametrize("features", [16, 32, 64, 300])
@pytest.mark.parametrize("algorithm", ["batch", "auto"])
def test_large_fits_repeat_and_equal_the_cpu(features, algorithm):
    """Smooth maps on clustered rows are full of close calls, where too narrow an error bound would pick wrongly."""
    rng = np.random.default_rng(features)
    rows = np.float32(
        rng.normal(size=(200_000, features)) + 3 * rng.normal(size=(9, features))[rng.integers(9, size=200_000)]
    )
    settings = {"shape": (40, 50), "algorithm": algorithm, "epochs": 5, "radius": (20, 4)}
    first, again = (SOM(device="cuda", **settings).fit(data) for data in (rows, torch.tensor(rows, device="cuda")))
    np.testing.assert_array_equal(first.codebook_, again.codebook_)
    on_cpu = SOM(**settings).fit(rows)
    np.testing.assert_allclose(first.codebook_, on_cpu.codebook_, atol=1e-9)
    np.testing.assert_array_equal(first.labels_, on_cpu.labels_)
    assert first.topographic_error(rows) == on_cpu.topographic_error(rows)


@needs_gpu
def test_the_default_fit_of_wide_rows_is_the_cpus_without_its_warm_up(monkeypatch):
    rng = np.random.default_rng(13)
    rows = np.float32(rng.normal(size=(50_000, 8)) @ rng.normal(size=(8, 120)) + rng.normal(size=(50_000, 120)))
    on_gpu, warmed_up = SOM((12, 15), device="cuda").fit(rows), SOM((12, 15)).fit(rows)
    assert on_gpu.quantization_error(rows) == pytest.approx(warmed_up.quantization_error(rows), rel=0.01)
    monkeypatch.setattr("somlab.training.driver.FEWEST_FEATURES", 121)
    np.testing.assert_allclose(on_gpu.codebook_, SOM((12, 15)).fit(rows).codebook_, atol=1e-9)


@needs_gpu
@pytest.mark.parametrize("scaling", SCALINGS)
def test_tensors_are_scaled_as_arrays_are(scaling):
    rng = np.random.default_rng(6)
    rows, weights = rng.poisson(2, (3000, 5)).astype(float), rng.integers(3, size=3000)
    rows[rng.random(rows.shape) < 0.05] = np.nan
    tensor, settings = torch.tensor(rows, device="cuda"), {"shape": (3, 4), "scaling": scaling}
    som, on_cpu = SOM(device="cuda", **settings), SOM(**settings).fit(rows, sample_weight=weights)
    np.testing.assert_allclose(som.fit(tensor, sample_weight=weights).codebook_, on_cpu.codebook_, atol=1e-9)
    np.testing.assert_allclose(som.impute(tensor), on_cpu.impute(rows), atol=1e-8)
    np.testing.assert_allclose(som.transform(tensor), on_cpu.transform(tensor), atol=1e-8)


@needs_gpu
def test_a_tensor_is_not_copied():
    rows = torch.randn((6_000_000, 256), device="cuda")
    torch.cuda.reset_peak_memory_stats()
    SOM((10, 10), algorithm="batch", epochs=1, device="cuda").fit(rows)
    assert torch.cuda.max_memory_allocated() < 1.2 * rows.nbytes


@needs_gpu
def test_a_stream_of_tensors_learns_as_arrays_do():
    rows = np.random.default_rng(7).normal(size=(6000, 5))
    on_gpu, on_cpu = SOM((3, 4), device="cuda"), SOM((3, 4), algorithm="batch")
    for part in np.split(rows, 3):
        on_gpu.partial_fit(torch.tensor(part, device="cuda"))
        on_cpu.partial_fit(part)
    np.testing.assert_allclose(on_gpu.codebook_, on_cpu.codebook_, atol=1e-9)
