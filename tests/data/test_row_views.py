"""Large tables that are held by columns are read where they lie, and give what their rows give."""

import pickle

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from memory import peak_memory
from sklearn.preprocessing import StandardScaler

from somlab import SOM, CompetitiveLearning, SomlabError
from somlab.backends.cpu.rows import CpuRows
from somlab.core.metrics import metric_named
from somlab.core.row_views import ColumnMajor

ROWS = np.random.default_rng(0).gamma(2, size=(80_003, 13)).astype(np.float32)
FRAME = pd.DataFrame(np.asfortranarray(ROWS)).add_prefix("x")
TABLES = {
    "fortran": lambda: np.asfortranarray(ROWS),
    "pandas": lambda: FRAME,
    "pandas over rows": lambda: pd.DataFrame(ROWS, copy=False),
    "polars": lambda: pl.from_pandas(FRAME),
    "arrow in two chunks": lambda: pa.concat_tables(map(pa.table, (FRAME[:9], FRAME[9:]))),
}


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("width", [1, 7, 8, 9, 27])
def test_any_span_or_choice_of_rows_is_that_of_the_array(dtype, width):
    rng = np.random.default_rng(width)
    rows = rng.normal(size=(101, width)).astype(dtype)
    table = ColumnMajor(rows.T, dtype)
    spans = [slice(first, first + count) for first in (0, 5, 94) for count in (0, 1, 7, 8, 9, 16, 17, 200)]
    for part in [*spans, slice(None, None, -3), rng.integers(101, size=50), np.arange(0)]:
        np.testing.assert_array_equal(table[part], rows[part], strict=True)
    copy = pickle.loads(pickle.dumps(table))
    table.columns[0].base[:] = 0
    assert np.asarray(copy).all()
    for outside in (-1, 101):
        with pytest.raises(IndexError):
            table[np.array([outside])]


@pytest.mark.parametrize("kind", TABLES)
def test_each_library_gives_the_arrays_map_to_the_bit(kind):
    table, som = TABLES[kind](), SOM((3, 4), epochs=6)
    codebook, labels, match = som.fit(ROWS).codebook_, som.labels_, som.match(ROWS)
    assert (som.fit(table).codebook_ == codebook).all()
    assert (som.labels_ == labels).all()
    assert (som.match(table).distance == match.distance).all()


@pytest.mark.parametrize(
    "network",
    [
        SOM((3, 4), epochs=4, scaling="log1p,standardize"),
        SOM((3, 4), epochs=4, scaling=StandardScaler()),
        SOM((3, 4), epochs=1, algorithm="online"),
        CompetitiveLearning(5),
    ],
    ids=["named scalings", "transformer", "online", "competitive"],
)
def test_mixed_types_and_gaps_give_the_arrays_map(network):
    frame = FRAME.assign(x0=(FRAME.x0 * 9).astype(int), x1=FRAME.x1 > 2, x2=FRAME.x2.round().astype("Int64"))
    frame.loc[::7, "x2"] = pd.NA
    rows = np.ascontiguousarray(frame.to_numpy(float, na_value=np.nan))
    np.testing.assert_allclose(network.fit(frame).codebook_, network.fit(rows).codebook_, rtol=1e-9)


def test_a_bad_cell_is_named():
    frame = FRAME.copy()
    frame.loc[80_002, "x12"] = np.inf
    with pytest.raises(SomlabError, match="Row 80002, column 'x12' is infinite"):
        SOM((3, 4)).fit(frame)


@pytest.mark.parametrize(("scaling", "copies"), [(None, 0), ("standardize", 1)])
def test_a_frame_is_not_copied_but_to_scale_it(scaling, copies):
    frame, som = pd.concat([FRAME] * 8).set_axis(range(8 * len(FRAME))), SOM((2, 2), scaling=scaling, n_jobs=1)
    som.fit(FRAME)
    peak = peak_memory(lambda: som.fit(frame))
    assert peak < (copies + 0.6) * 8 * ROWS.nbytes


def test_a_sample_of_a_sample_has_its_own_rows_gaps_and_sums():
    rows, metric = ROWS[:300].copy(), metric_named("euclidean")
    rows[7, 2], rows[9] = np.nan, np.nan
    whole, units = CpuRows(ColumnMajor(rows.T, np.float32), metric, np.arange(300.0)), ROWS[-5:].astype(float)
    first = np.arange(1, 300, 2)
    assert whole.population.size == 298
    for second in (np.arange(10), np.arange(10, 99)):
        some, copied = whole.subset(first).subset(second), CpuRows(rows[first[second]], metric)
        assert some.population.size == copied.population.size
        np.testing.assert_array_equal(some.data, copied.data)
        np.testing.assert_array_equal(some.flagged(), copied.flagged())
        np.testing.assert_array_equal(some.sums(units), copied.sums(units), strict=True)
