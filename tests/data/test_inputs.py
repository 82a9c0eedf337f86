import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse
from sklearn.preprocessing import StandardScaler

from somlab import SOM, NeuralGas, SomlabError, SomlabWarning, SOMRegressor
from somlab.data import as_dataset

COUNTS = np.random.default_rng(0).integers(1, 200, (30, 3))
SITES = [f"site {number}" for number in range(30)]


@pytest.fixture
def table():
    return pd.DataFrame(COUNTS * 1.0, SITES, ["a", "b", "c"])


def fit(rows, sample_weight=None, **params):
    return SOM((3, 3), epochs=5, **params).fit(rows, sample_weight=sample_weight)


@pytest.mark.parametrize("scaling", [None, "standardize", "hellinger", StandardScaler(copy=False)])
def test_every_form_of_a_table_gives_the_same_map_and_is_left_alone(scaling, tmp_path):
    np.save(tmp_path / "rows.npy", COUNTS * 1.0)
    forms = [
        COUNTS * 1.0,
        COUNTS.tolist(),
        COUNTS.astype(np.uint8),
        COUNTS.astype(">f8"),
        COUNTS.astype(object),
        np.asfortranarray(COUNTS * 1.0),
        (COUNTS * 1.0).repeat(2, axis=1)[:, ::2],
        np.load(tmp_path / "rows.npy", mmap_mode="r"),
        pd.DataFrame(COUNTS * 1.0, index=10 * np.arange(1, 31)),
        pd.DataFrame(COUNTS).astype("Int64"),
    ]
    expected = fit(COUNTS, scaling=scaling)
    for form in forms:
        som = fit(form, scaling=scaling)
        np.testing.assert_allclose(som.codebook_, expected.codebook_, rtol=1e-10 if hasattr(scaling, "fit") else 0)
        np.testing.assert_array_equal(som.predict(form), expected.labels_)
        np.testing.assert_array_equal(form, COUNTS)


def test_masks_and_pandas_na_are_missing_values():
    hidden = COUNTS % 11 == 0
    expected = fit(np.where(hidden, np.nan, COUNTS)).codebook_
    for form in (np.ma.masked_array(COUNTS, hidden), pd.DataFrame(COUNTS).astype("Int64").mask(hidden)):
        np.testing.assert_array_equal(fit(form).codebook_, expected)


def test_new_rows_are_matched_by_name_and_get_the_stored_scaling(table):
    som = fit(table, scaling="standardize")
    np.testing.assert_array_equal(som.predict(table[["c", "a", "b"]].iloc[:2]), som.labels_[:2])
    np.testing.assert_array_equal(som.predict(COUNTS[:1]), som.labels_[:1])
    with pytest.warns(SomlabWarning, match="ignored: 'd'"):
        np.testing.assert_array_equal(som.predict(table.assign(d=1)), som.labels_)


def test_a_column_lacking_is_an_error_that_names_it(table):
    with pytest.raises(SomlabError, match="add 'b'"):
        fit(table).predict(table[["a", "c"]])
    with pytest.raises(SomlabError, match="2 features"):
        fit(table).predict(COUNTS[:, :2])


@pytest.mark.parametrize("params", [{"scaling": "hellinger"}, {"metric": "braycurtis"}])
def test_a_species_lacking_is_zero_and_said(table, params):
    som = fit(table, **params)
    with pytest.warns(SomlabWarning, match="zero: 'b'"):
        np.testing.assert_array_equal(som.transform(table[["c", "a"]]), som.transform(table.assign(b=0)))
    with pytest.raises(SomlabError, match="lacks"):
        som.predict(table.add_prefix("other "))


@pytest.mark.filterwarnings("ignore::somlab.SomlabWarning")
def test_repeated_names_serve_only_in_the_order_of_training(table):
    table.iloc[0, 0] = np.nan
    table = table.set_axis(["a", "a", "b"], axis=1).assign(note="text")
    som = fit(table)
    np.testing.assert_array_equal(som.predict(table), som.labels_)
    assert som.impute(table).iloc[0].tolist() == [som.codebook_[som.labels_[0], 0], *table.iloc[0, 1:]]
    with pytest.raises(SomlabError, match="repeated 'a'"):
        som.predict(table.iloc[:, ::-1])


def test_columns_of_text_dates_and_categories_are_set_aside_and_said(table):
    labelled = table.assign(name="x", day=pd.Timestamp("2020-01-01"), plot=pd.Categorical(np.arange(30)))
    with pytest.warns(SomlabWarning, match="'name', 'day', 'plot'"):
        som = fit(labelled)
    np.testing.assert_array_equal(som.codebook_, fit(table).codebook_)
    np.testing.assert_array_equal(som.predict(labelled), som.labels_)
    with pytest.raises(SomlabError, match="column 'b'"):
        som.predict(table.assign(b=labelled["day"]))


@pytest.mark.parametrize(
    ("value", "params"),
    [
        *((np.inf, {"scaling": scaling}) for scaling in (None, "standardize", "hellinger", StandardScaler())),
        (-np.inf, {}),
        (1e200, {}),
        (-1, {"metric": "braycurtis"}),
        (-1, {"scaling": "hellinger"}),
        (-0.5, {"scaling": "log1p"}),
        ("<0.01", {}),
    ],
)
def test_a_bad_value_is_named_by_row_and_column(table, value, params):
    bad = table.astype({"b": object})
    bad.loc["site 7", "b"] = value
    for call in (SOM(**params).fit, fit(table, **params).predict):
        with pytest.raises(SomlabError, match="Row 'site 7', column 'b'"):
            call(bad)


def test_bray_curtis_on_standardised_values_blames_the_scaling(table):
    with pytest.raises(SomlabError, match=r"column '.' is negative .* after the standardize scaling"):
        fit(table, metric="braycurtis", scaling="standardize")


@pytest.mark.filterwarnings("ignore::somlab.SomlabWarning")
@pytest.mark.parametrize(
    "rows",
    [
        [],
        None,
        "fish.csv",
        [1, 2, 3],
        [[1, 2], [3]],
        [["a", "b"]],
        np.array([[1j]]),
        np.empty((0, 3)),
        np.empty((3, 0)),
        np.ones((2, 2, 2)),
        sparse.eye(3) * 1j,
        [[np.nan, np.nan]],
        [[1, np.nan], [2, np.nan]],
        pd.DataFrame(),
        pl.LazyFrame({"a": [1.0]}),
        pd.DataFrame({"a": ["x", "y"]}),
        pd.DataFrame({"a": [1j, 2j]}),
    ],
)
def test_what_is_no_table_gets_one_line(rows):
    with pytest.raises(SomlabError) as refusal:
        SOM().fit(rows)
    assert "\n" not in str(refusal.value)


def test_weights_are_matched_by_name(table):
    by_row = pd.Series(np.arange(30.0), SITES)
    named = fit(table, by_row[::-1], feature_weights={"c": 3, "a": 1, "b": 2})
    np.testing.assert_array_equal(named.codebook_, fit(table, by_row.tolist(), feature_weights=[1, 2, 3]).codebook_)


@pytest.mark.parametrize(
    "weights", [[1, 2], [0, 0, 0], [1, -1, 1], [1, np.nan, 1], [1, 1e300, 1], "abc", {"a": 1}, np.ones((3, 1))]
)
def test_bad_weights(table, weights):
    with pytest.raises(SomlabError, match="feature_weights"):
        fit(table, feature_weights=weights)
    with pytest.raises(SomlabError, match="sample_weight"):
        fit(table[:3], weights)


@pytest.mark.parametrize("network", [SOM((2, 2), algorithm="online", epochs=1), NeuralGas(epochs=1)])
def test_a_data_frame_as_init_is_matched_by_name(network):
    table = pd.DataFrame(np.random.default_rng(0).random((9, 2)) + np.array([0, 100]), columns=["a", "b"])
    expected = network.set_params(init=table[:4].to_numpy()).fit(table).codebook_
    assert np.array_equal(network.set_params(init=table[["b", "a"]][:4]).fit(table).codebook_, expected)


@pytest.mark.parametrize("form", [pd.DataFrame, pl.from_pandas, pa.table, lambda frame: frame.to_records(index=False)])
def test_any_table_with_names_is_matched_by_them(table, form):
    data = as_dataset(form(table.reset_index(drop=True)), ["c", "a", "b"], sample_weight=range(30))
    assert (len(data), data.columns, data.weights.sum()) == (30, ["c", "a", "b"], 435)
    np.testing.assert_array_equal(data.values, COUNTS[:, [2, 0, 1]])
    np.testing.assert_array_equal(data.take(np.array([4, 2])).values, data.values[[4, 2]])


def test_a_dataset_serves_as_x_and_is_matched_again_by_name(table):
    som, data = fit(table), as_dataset(table[["b", "c", "a"]])
    np.testing.assert_array_equal(som.predict(data), som.labels_)
    np.testing.assert_array_equal(fit(as_dataset(table), range(30)).codebook_, fit(table, range(30)).codebook_)
    assert as_dataset(data, sample_weight=range(30)).weights is not None
    assert data.weights is None


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_an_array_of_floats_is_not_copied(dtype):
    rows = COUNTS.astype(dtype)
    assert np.shares_memory(as_dataset(rows).values, rows)


@pytest.mark.parametrize("threads", [1, 2])
def test_a_large_table_held_by_columns_gives_its_rows(threads):
    rows = np.random.default_rng(0).integers(9, size=(300_001, 7)).astype(float)
    rows[::1000, 2] = np.nan
    frame = pd.DataFrame(rows, columns=list("abcdefg")).astype({"a": int, "b": "float32", "c": "Int8"})
    for table in (np.asfortranarray(rows), frame, pl.from_pandas(frame), pa.Table.from_pandas(frame)):
        values = as_dataset(table, threads=threads).values
        assert values.flags.c_contiguous
        np.testing.assert_array_equal(values, rows)
    assert np.shares_memory(as_dataset(pd.DataFrame(rows, copy=False), threads=threads).values, rows)


NAMED = pd.DataFrame(np.random.default_rng(0).normal(size=(40, 3)) * [1, 5, 25], columns=list("abc"))


@pytest.mark.parametrize(
    "form",
    [
        lambda table: [row for _, row in table.iterrows()],
        lambda table: table.to_dict("records"),
        lambda table: table.to_dict("list"),
        lambda table: pd.DataFrame({name: table[name].to_numpy(">f8") for name in table}),
    ],
    ids=["rows", "records", "columns", "big-endian"],
)
def test_whatever_names_its_values_is_matched_by_name(form):
    som = SOM((3, 3)).fit(NAMED)
    np.testing.assert_array_equal(som.predict(form(NAMED.iloc[:, ::-1])), som.labels_)


def test_a_target_that_is_numbered_in_another_order_is_warned_of():
    with pytest.warns(SomlabWarning, match="taken by position"):
        SOMRegressor((2, 2)).fit(NAMED[::-1], NAMED["a"])
