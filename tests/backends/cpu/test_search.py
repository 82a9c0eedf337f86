"""The search is exact, both where it measures everything (little work) and where it screens in float32 (much work)."""

import numpy as np
import oracle
import pytest
from hypothesis import given
from hypothesis import strategies as st

from somlab.backends.cpu.rows import CpuRows
from somlab.core.metrics import metric_named

MUCH_WORK = 1_000_000  # rows x units x features
# Each pair is compiled apart, so float32 is tried for one metric of each family.
KERNELS = [(metric, np.float64) for metric in oracle.METRICS]
KERNELS += [(metric, np.float32) for metric in ("euclidean", "cosine", "braycurtis")]
each_kernel = pytest.mark.parametrize(("metric", "dtype"), KERNELS)


def check(rows, units, metric, dtype, weights=None):
    """Search the rows once, then repeated until there is much work: every copy must get the one right answer."""
    if metric == "braycurtis":
        rows, units = np.abs(rows), np.abs(units)
    rows, units = np.asarray(rows, dtype), np.asarray(units, np.float64)
    measure = metric_named(metric, np.ones(units.shape[1]) if weights is None else weights)
    once = CpuRows(rows, measure).match(units, distance=True, second=True)
    least = oracle.assert_exact(rows, units, once.unit, once.second, metric, weights).min(axis=1)
    np.testing.assert_allclose(once.distance, least, rtol=1e-4, atol=1e-24 if measure.angular else 0)

    copies = 1 + MUCH_WORK // (len(rows) * units.size)
    many = CpuRows(np.tile(rows, (copies, 1)), measure, threads=2)
    match = many.match(units, second=True)
    np.testing.assert_array_equal(match.unit, np.tile(once.unit, copies))
    np.testing.assert_array_equal(match.second, np.tile(once.second, copies))
    np.testing.assert_array_equal(many.match(units).unit, match.unit)
    return once


def with_gaps(rows, rng, share=0.2):
    return np.where(rng.random(rows.shape) < share, np.nan, rows)


@each_kernel
def test_sizes_around_every_tile_panel_and_block(metric, dtype):
    rng = np.random.default_rng(0)
    sizes = [(1, 1, 3), (3, 2, 1), (15, 5, 2), (17, 6, 7), (16, 7, 8), (63, 16, 9), (65, 17, 15), (129, 33, 17)]
    for n_rows, n_units, n_features in [*sizes, (67, 97, 64), (19, 13, 1001)]:
        rows, units = rng.normal(size=(n_rows, n_features)), rng.normal(size=(n_units, n_features))
        check(rows, units, metric, dtype)
        check(with_gaps(rows, rng), units, metric, dtype)


@each_kernel
@pytest.mark.parametrize("gaps", [0, 0.2])
def test_near_ties_below_the_resolution_of_float32(metric, dtype, gaps):
    rng = np.random.default_rng(1)
    centres = rng.normal(size=(8, 11))
    for tightness in (1e-3, 1e-5, 1e-7, 1e-9):
        units = centres.repeat(5, axis=0) + tightness * rng.normal(size=(40, 11))
        rows = centres.repeat(9, axis=0) + tightness * rng.normal(size=(72, 11))
        halfway = (units[:-5] + units[5:]) / 2 + tightness * rng.normal(size=(35, 11))
        check(with_gaps(np.vstack([rows, halfway]), rng, gaps), rng.permutation(units), metric, dtype)


@each_kernel
def test_exact_ties_go_to_the_lowest_unit(metric, dtype):
    rng = np.random.default_rng(2)
    units = np.tile(rng.random((9, 10)), (5, 1))
    match = check(np.vstack([units[:9], rng.random((50, 10))]), units, metric, dtype)
    assert (match.unit < 9).all()
    np.testing.assert_array_equal(match.second, match.unit + 9)
    assert not check(rng.random((20, 10)), units[[0] * 20], metric, dtype).unit.any()


@pytest.mark.parametrize("metric", ["euclidean", "manhattan", "chebyshev", "braycurtis"])
def test_ties_between_different_units_of_whole_numbers(metric):
    rng = np.random.default_rng(3)
    rows, units = rng.integers(0, 3, (300, 9)), rng.integers(0, 3, (37, 9))
    match = check(rows, units, metric, np.float64)
    np.testing.assert_array_equal((match.unit, match.second), oracle.best_two(rows, units, metric))


@each_kernel
@pytest.mark.parametrize("gaps", [0, 0.2])
def test_offsets_and_extreme_sizes(metric, dtype, gaps):
    rng = np.random.default_rng(4)
    single = dtype == np.float32
    sizes = (1e-42, 1e-36, 1e-20, 1e20, 1e31, 3e37) if single else (1e-140, 1e-45, 1e-20, 1e39, 1e149)
    for offset, size in [(1e5, 1), (1e3 if single else 1.7e9, 0.01), *((0, size) for size in sizes)]:
        values = offset + size * rng.normal(size=(100, 10))
        check(with_gaps(values[20:], rng, gaps), values[:30], metric, dtype)


@each_kernel
@pytest.mark.parametrize("gaps", [0, 0.2])
def test_rows_units_and_columns_of_very_different_sizes(metric, dtype, gaps):
    rng = np.random.default_rng(5)
    values = rng.normal(size=(140, 9))
    for reach in (3, 12, 30):
        for sizes in (10 ** rng.uniform(-reach, reach, shape) for shape in [(140, 1), (1, 9), (140, 9)]):
            check(with_gaps((values * sizes)[30:], rng, gaps), (values * sizes)[:40], metric, dtype)
        for size in (10.0**reach, 10.0**-reach):
            check(with_gaps(values[40:] * size, rng, gaps), values[:40], metric, dtype)
    two_groups = values + 1e6 * rng.integers(0, 2, (140, 1))
    check(with_gaps(two_groups[30:], rng, gaps), two_groups[:40], metric, dtype)


@each_kernel
def test_feature_weights(metric, dtype):
    rng = np.random.default_rng(6)
    rows, units = rng.normal(size=(90, 10)), rng.normal(size=(25, 10))
    some_zero = rng.random(10) * (np.arange(10) % 3 > 0)
    for weights in (some_zero, 10 ** rng.uniform(-8, 8, 10), np.full(10, 1e-40), np.full(10, 1e40)):
        check(rows, units, metric, dtype, weights)
        check(with_gaps(rows, rng, 0.5), units, metric, dtype, weights)
    check(rows * np.where(some_zero, 1, 1e30), units, metric, dtype, some_zero)


@each_kernel
def test_sparse_rows_and_units_with_no_total_or_direction(metric, dtype):
    rng = np.random.default_rng(7)
    rows, units = (rng.poisson(0.3, (count, 8)) * 1.0 for count in (150, 20))
    rows[[3, 40]], rows[5], rows[77], units[2], units[6] = 0, 2, np.nan, 0, 3
    rows[100:] = with_gaps(rows[100:], rng)  # complete tiles follow tiles with gaps, and the other way round
    match = check(rows, units, metric, dtype)
    assert match.unit[77] == -1
    assert (match.unit[3] == -1) == (metric in ("cosine", "correlation", "braycurtis"))
    assert (match.unit[5] == -1) == (metric == "correlation")


@each_kernel
@pytest.mark.parametrize("n_features", [12, 130])
def test_a_large_ordered_map_with_rows_on_and_off_it(metric, dtype, n_features):
    rng = np.random.default_rng(8)
    plane = rng.normal(size=(2, n_features)) / 10
    units = 3 + np.sin(oracle.positions((24, 25)) @ plane)
    rows = (
        3
        + np.sin(rng.uniform(0, 24, (200, 2)) @ plane)
        + 10 ** rng.uniform(-4, 0, (200, 1)) * rng.normal(size=(200, n_features))
    )
    once = check(rows, units, metric, dtype)
    rows = np.tile(np.abs(rows) if metric == "braycurtis" else rows, (150, 1)).astype(dtype)
    found = CpuRows(rows, metric_named(metric, np.ones(n_features)), threads=2).match(units).unit
    np.testing.assert_array_equal(found, np.tile(once.unit, 150))


@given(
    metric=st.sampled_from(oracle.METRICS),
    sizes=st.tuples(st.integers(1, 70), st.integers(1, 40), st.integers(3, 20)),
    exponent=st.integers(-60, 60),
    offset=st.sampled_from([0, 1, 1e3, 1e7]),
    gaps=st.sampled_from([0, 0.02, 0.6]),
    seed=st.integers(0, 1000),
)
def test_any_table(metric, sizes, exponent, offset, gaps, seed):
    rng, (n_rows, n_units, n_features) = np.random.default_rng(seed), sizes
    rows, units = ((offset + rng.normal(size=(count, n_features))) * 10.0**exponent for count in (n_rows, n_units))
    check(with_gaps(rows, rng, gaps), units, metric, np.float64, rng.random(n_features))
