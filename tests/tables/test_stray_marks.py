import numpy as np
import pandas as pd
import pytest

from somlab import SOM, AmbiguousTable, SomlabError, SomlabWarning, read_table

LAKES = "site,depth,colour,iron\na,1.5,20,{}\nb,4.2,35,0.3\nc,2.8,11,{}\n"


def read_text(tmp_path, text, **options):
    (tmp_path / "t.csv").write_text(text)
    return read_table(tmp_path / "t.csv", **options)


@pytest.mark.filterwarnings("ignore::somlab.SomlabWarning")
@pytest.mark.parametrize("code", [-99, -999, -999.9, -9999])
def test_a_code_for_missing_is_not_trained_on_unasked(tmp_path, code):
    text = LAKES.format(code, 0.7)
    with pytest.raises(SomlabError, match=f"'iron'.*--missing={code}"):
        read_text(tmp_path, text)
    assert np.isnan(read_text(tmp_path, text, missing=code).loc["a", "iron"])
    assert read_text(tmp_path, text, keep="iron").loc["a", "iron"] == code


def test_minus_999_among_its_like_is_a_number(tmp_path):
    assert read_text(tmp_path, LAKES.format(-999, -850))["iron"].tolist() == [-999, 0.3, -850]


@pytest.mark.parametrize("note", ["* after Smith, 1987\n", "\nSource: own survey, 2020\n* dry year, 2019\n"])
def test_a_footnote_may_hold_a_comma_and_a_year(tmp_path, note):
    with pytest.warns(SomlabWarning) as said:
        assert list(read_text(tmp_path, LAKES.format(0.1, 0.7) + note).index) == list("abc")
    assert any("footnote" in str(each.message) for each in said)


def test_the_number_of_a_visit_is_a_label(tmp_path):
    with pytest.warns(SomlabWarning, match="'visit'"):
        assert list(read_text(tmp_path, "site,visit,pH,iron\na,1,6.5,3\nb,2,7.1,9\nc,1,5.2,4\n")) == ["pH", "iron"]


MAGNITUDES = pd.DataFrame(np.random.default_rng(0).uniform(18, 29, (60, 4)).round(2), columns=list("ugri"))


def with_code(code, count=6):
    return MAGNITUDES.assign(u=MAGNITUDES["u"].mask(MAGNITUDES.index < count, code))


@pytest.mark.filterwarnings("ignore::somlab.SomlabWarning")
@pytest.mark.parametrize("code", [99, 99.99, 1e20, 9.969209968386869e36])
def test_a_non_detection_or_a_fill_value_raises_a_question(tmp_path, code):
    text = with_code(code).to_csv(index=False)
    with pytest.raises(AmbiguousTable, match="far from its other values") as doubt:
        read_text(tmp_path, text)
    np.testing.assert_array_equal(read_text(tmp_path, text, **doubt.value.choices[0]), with_code(np.nan))


@pytest.mark.parametrize("table", [with_code(99, count=1), with_code(33) * 3], ids=["once", "among percentages"])
def test_99_is_an_ordinary_number(tmp_path, table):
    np.testing.assert_allclose(read_text(tmp_path, table.to_csv(index=False)), table)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("code", [99, -99.9, -9999, 1e20])
def test_an_estimator_warns_of_such_a_code(code, dtype):
    with pytest.warns(SomlabWarning, match="far from the other values in column 'u'"):
        SOM((2, 2), scaling="standardize", epochs=1).fit(with_code(code).astype(dtype))


def test_a_header_may_follow_a_hash_as_numpy_writes_it(tmp_path):
    np.savetxt(tmp_path / "stars.cat", MAGNITUDES, "%8.2f", header="u g r i")
    table = read_table(tmp_path / "stars.cat")
    assert (list(table), table.to_numpy().tolist()) == (list("ugri"), MAGNITUDES.to_numpy().tolist())


@pytest.mark.parametrize(("name", "call"), [("cells.h5ad", "anndata.read_h5ad"), ("sst.nc", "xarray.load_dataset")])
def test_an_hdf5_file_is_sent_to_what_opens_it(tmp_path, name, call):
    (tmp_path / name).write_bytes(b"\x89HDF\r\n")
    for reading in (read_table, SOM().fit):
        with pytest.raises(SomlabError, match=call):
            reading(tmp_path / name)


@pytest.mark.filterwarnings("ignore::somlab.SomlabWarning")
@pytest.mark.parametrize(
    ("head", "names"),
    [
        ("# stars seen in May\nu g r i\n", "ugri"),
        ("# u g r i\n# 90 90 90 90\n", "ugri"),
        ("# by my script\n", ["V1", "V2", "V3", "V4"]),
    ],
)
def test_a_comment_is_neither_header_nor_sample(tmp_path, head, names):
    table = read_text(tmp_path, head + MAGNITUDES.to_csv(sep=" ", header=False, index=False))
    assert (list(table), table.to_numpy().tolist()) == (list(names), MAGNITUDES.to_numpy().tolist())
