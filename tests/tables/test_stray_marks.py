import numpy as np
import pytest

from somlab import SomlabError, SomlabWarning, read_table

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
