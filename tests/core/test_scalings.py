import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from somlab import SomlabError
from somlab.backends.cpu.rows import CpuRows
from somlab.compute.threads import spans
from somlab.core.metrics import METRICS
from somlab.core.scaler import NamedScaler
from somlab.core.scalings import SCALINGS

NAIVE = {
    "standardize": lambda x: (x - np.nanmean(x, axis=0)) / np.nanstd(x, axis=0, ddof=1),
    "range": lambda x: (x - np.nanmin(x, axis=0)) / (np.nanmax(x, axis=0) - np.nanmin(x, axis=0)),
    "max": lambda x: x / np.nanmax(x, axis=0),
    "total": lambda x: x / np.nansum(x, axis=1, keepdims=True),
    "hellinger": lambda x: np.sqrt(NAIVE["total"](x)),
    "chord": lambda x: x / np.sqrt(np.nansum(x**2, axis=1, keepdims=True)),
    "wisconsin": lambda x: NAIVE["total"](NAIVE["max"](x)),
    "presence": lambda x: np.where(np.isnan(x), np.nan, x > 0),
    "log1p": lambda x: np.log(1 + x),
    "log": lambda x: np.arcsinh(100 * x / np.nanmean(x, axis=0)),
    "arcsinh": lambda x: np.log(x + np.sqrt(x**2 + 1)),
    "arcsinh:150": lambda x: np.arcsinh(x / 150),
    "arcsinh:" + ":".join(map(str, range(1, 13))): lambda x: np.arcsinh(x / np.arange(1, 13)),
    "log1p,range": lambda x: NAIVE["range"](np.log1p(x)),
    "max, total": lambda x: NAIVE["wisconsin"](x),
    "hellinger,standardize,arcsinh:2": lambda x: np.arcsinh(NAIVE["standardize"](NAIVE["hellinger"](x)) / 2),
}
BY_ROW = ["total", "hellinger", "chord", "wisconsin"]
COUNTS = np.random.default_rng(0).poisson(3, (30_000, 12)) * 1.0
each_scaling = pytest.mark.parametrize("name", [*SCALINGS, *(name for name in NAIVE if name not in SCALINGS)])


def fitted(name, values, weights=None, threads=1):
    rows = CpuRows(np.asarray(values), METRICS["euclidean"], weights, threads)
    rows.table = values  # so that a tensor is summarized as one, as on a GPU
    return NamedScaler.fit(name, values.shape[1], rows.column_summary)


def scaled(name, values, weights=None, threads=1):
    return fitted(name, values, weights, threads).transform(values, threads)


@pytest.mark.parametrize(
    ("name", "method"),
    [
        *((name, f"decostand_{name}") for name in ("hellinger", "total", "max", "range", "standardize")),
        ("presence", "decostand_pa"),
        ("wisconsin", "wisconsin"),
    ],
)
def test_the_scalings_of_vegan(reference_data, name, method):
    cover = pd.read_csv(reference_data / "varespec.csv", index_col=0).to_numpy()
    expected = pd.read_csv(reference_data / "reference" / f"varespec_{method}.csv", index_col=0)
    np.testing.assert_allclose(scaled(name, cover), expected, atol=1e-12)


@each_scaling
@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float64, 1e-11), (np.float32, 1e-6)])
def test_the_definitions_with_gaps(name, dtype, tolerance):
    values = np.where(COUNTS[::-1] == 6, np.nan, COUNTS)
    result = scaled(name, values.astype(dtype), threads=2)
    assert result.dtype == dtype
    np.testing.assert_allclose(result, NAIVE[name](values), atol=tolerance)


@each_scaling
def test_whole_weights_are_repeated_rows(name):
    values, repeats = COUNTS[:50], np.arange(50) % 3
    weighted = scaled(name, values, repeats * 1.0).repeat(repeats, axis=0)
    np.testing.assert_allclose(weighted, scaled(name, values.repeat(repeats, axis=0)), atol=1e-12)


def test_fractional_weights_are_relative():
    np.testing.assert_allclose(scaled("standardize", COUNTS[:50], np.full(50, 0.02)), NAIVE["standardize"](COUNTS[:50]))


@pytest.mark.parametrize("name", ["standardize", "range", "max", *BY_ROW])
@pytest.mark.parametrize("size", [1e-200, 1e148])
def test_the_unit_of_measurement_is_scaled_away(name, size):
    np.testing.assert_allclose(scaled(name, COUNTS * size), scaled(name, COUNTS), atol=1e-12)


@pytest.mark.parametrize("name", ["standardize", "range"])
def test_small_steps_on_a_large_offset_count_but_rounding_does_not(name):
    steps = np.arange(4.0)[:, None]
    np.testing.assert_allclose(scaled(name, 1.7e9 + steps), NAIVE[name](steps))
    for size in (1, 2.0**70):
        assert np.abs(scaled(name, size * np.array([[0.3], [0.1 + 0.2], [0.3]]))).max() < 1e-12


@pytest.mark.parametrize("name", BY_ROW)
def test_a_row_with_no_total_is_all_missing(name):
    result = scaled(name, np.array([[0, 0, 0], [0, np.nan, 0], [1, 3, 0]]))
    assert np.isnan(result[:2]).all()
    assert np.isfinite(result[2]).all()


@given(
    name=st.sampled_from(list(SCALINGS)),
    values=arrays(np.float64, array_shapes(min_dims=2, max_dims=2), elements=st.integers(1, 10**6)),
)
def test_undoing_gives_the_table_or_its_shares(name, values):
    scaling = fitted(name, values)
    restored = scaling.inverse_transform(scaling.transform(values))
    expected = values if scaling.restores_units else NAIVE[name if name in ("chord", "presence") else "total"](values)
    np.testing.assert_allclose(restored, expected, rtol=1e-8)


@pytest.mark.parametrize(("name", "exact"), [("log1p", np.log1p), ("arcsinh", np.arcsinh)])
def test_the_logarithms_keep_their_digits_at_every_size(name, exact):
    sizes = np.append(0, np.logspace(-300, 150, 5000))[:, None]
    values = np.vstack([sizes, -sizes]) if name == "arcsinh" else sizes
    np.testing.assert_allclose(scaled(name, values), exact(values), rtol=1e-15)


@pytest.mark.parametrize("on_tensor", [False, True])
@pytest.mark.parametrize("name", NAIVE)
def test_parts_that_differ_add_up_to_the_whole(name, on_tensor, monkeypatch):
    monkeypatch.setattr("somlab.core.column_summary.spans", lambda total, _: spans(total, 7))
    values, repeats = COUNTS[:70] + np.arange(70)[:, None], np.arange(70) % 3 * (np.arange(70) // 7 != 4)
    values[:14, 0] = values[21:28, 1] = values[60:, 2] = np.nan
    given = pytest.importorskip("torch").tensor(values) if on_tensor else values
    result = np.asarray(scaled(name, given, repeats * 1.0)).repeat(repeats, axis=0)
    np.testing.assert_allclose(result, NAIVE[name](values.repeat(repeats, axis=0)), atol=1e-12)


@pytest.mark.parametrize("rows", [np.ones((2, 13)), np.ones(12)])
def test_rows_of_another_shape_are_refused(rows):
    with pytest.raises(SomlabError, match="12 columns"):
        fitted("range", COUNTS).transform(rows)


@each_scaling
def test_the_formula_serves_arrays_that_have_no_compiled_form(name, monkeypatch):
    values = np.vstack([np.where(COUNTS[:99] == 6, np.nan, COUNTS[:99]), np.zeros(12)])
    expected = scaled(name, values)
    monkeypatch.setattr("somlab.core.scaler.compiled_form", lambda _: None)
    np.testing.assert_allclose(scaled(name, values), expected, atol=1e-13)


def test_a_tiny_cofactor_overflows_nothing():
    np.testing.assert_allclose(scaled("arcsinh:1e-20", np.array([[-1e150], [1.0]])), np.arcsinh([[-1e170], [1e20]]))


@pytest.mark.parametrize(
    ("name", "units", "expected"),
    [
        ("log1p,range", "original units", lambda x: x),
        ("arcsinh:5,standardize", "original units", lambda x: x),
        ("hellinger,range", "relative abundance", NAIVE["total"]),
        ("log1p,hellinger,max", "relative abundance after the log1p scaling", lambda x: NAIVE["total"](np.log1p(x))),
    ],
)
def test_a_chain_is_undone_as_far_as_it_can_be(name, units, expected):
    scaler = fitted(name, COUNTS)
    assert scaler.units == units
    np.testing.assert_allclose(scaler.inverse_transform(scaler.transform(COUNTS)), expected(COUNTS), atol=1e-12)


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        *((name, "must be one of 'standardize'") for name in ("", "logarithm", "log1p,", "log1p,none", 3, ["range"])),
        *((name, "does not give the numbers") for name in ("range:2", "arcsinh:", "arcsinh:x", "arcsinh:nan")),
        ("arcsinh:0", "must be above 0"),
        ("arcsinh:1:2", "2 numbers for 12 columns"),
        ("standardize,log1p", "negative after the standardize scaling, which the log1p"),
    ],
)
def test_a_faulty_chain_is_refused(name, cause):
    with pytest.raises(SomlabError, match=cause):
        scaled(name, COUNTS)


def test_arcsinh_of_float32_is_right_to_its_last_bit():
    sizes = np.append(np.geomspace(1e-30, 3e38, 4997), [0, np.inf, np.nan]).astype(np.float32)
    rows = np.column_stack([sizes, -sizes, sizes[::-1]])
    scaled = NamedScaler.fit("arcsinh:0.5", 3).transform(rows)
    np.testing.assert_allclose(scaled, np.arcsinh(2 * rows.astype(float)), rtol=2**-23)
