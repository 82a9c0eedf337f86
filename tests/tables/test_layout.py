import csv

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from meadow import assert_holds, community, measurements, said, understood

from somlab import SomlabError

SITES, BIRDS = community(), measurements()
HEADER, *ROWS = SITES.to_csv().splitlines()


def lines(*parts):
    return "\n".join(parts) + "\n"


@pytest.mark.parametrize("table", [SITES, SITES / 4, BIRDS], ids=["counts", "cover", "measurements"])
@pytest.mark.parametrize(("sep", "decimal"), [(",", "."), (";", ","), (";", "."), ("\t", ","), (",", ","), (" ", ".")])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_dialects(tmp_path, table, sep, decimal, line_end):
    assert_holds(understood(tmp_path, table.to_csv(sep=sep, decimal=decimal, lineterminator=line_end)), table)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_encodings(tmp_path, encoding):
    table = understood(tmp_path, SITES.to_csv().encode(encoding))
    assert_holds(table, SITES)
    assert ("Windows-1252" in said(table)) == (encoding == "cp1252")


def test_another_code_page_can_be_named(tmp_path):
    table = SITES.rename(columns={"Poa annua": "Мятлик"})
    assert_holds(
        understood(tmp_path, table.to_csv().encode("cp1251", "ignore"), encoding="cp1251"),
        table.rename(columns={"Silène enflée": "Silne enfle"}),
    )


def test_a_clean_table_needs_no_decision(tmp_path):
    assert understood(tmp_path, SITES).decisions == understood(tmp_path, BIRDS).decisions == []


@pytest.mark.parametrize(
    ("text", "mention"),
    [
        (lines("Meadow survey, 2021", "", HEADER, *ROWS), "Meadow survey"),
        (lines("Meadow survey,,,,,,,", ",,,,,,,", HEADER, *ROWS), "Meadow survey"),
        (lines("12,plots", "7,species", ",Q" * 7, HEADER, *ROWS), "rows 1, 2, 3"),
        (lines(",Grasses,,,Herbs,,,", HEADER, *ROWS), "Grasses"),
        (lines(",grass,sedge,rush,shrub,grass,herb,herb", HEADER, *ROWS), "grass"),
        (lines(HEADER, ",n/m2" * 7, *ROWS), "n/m2"),
        (lines(HEADER, ",-" * 7, *ROWS), "row 2"),
        (lines(HEADER, *ROWS[:3], "", ",,,,,,,", *ROWS[3:]), "empty rows 5, 6"),
        (lines(HEADER, *ROWS[:3], HEADER, *ROWS[3:]), "repeated header"),
        (lines(HEADER, *ROWS, "", "Counted in June"), "footnote"),
        (lines(HEADER, *ROWS, "* flooded,,,,,,,"), "footnote"),
        (lines(HEADER, *ROWS, "Source:,field book,,,,,,"), "footnote"),
        (lines(*(f",{row}," for row in [HEADER, *ROWS])), "empty columns 1, 10"),
        (lines(HEADER.removeprefix("site,"), *ROWS), "as R writes"),
    ],
)
def test_what_surrounds_the_table_is_skipped_and_said(tmp_path, text, mention):
    table = understood(tmp_path, text)
    assert_holds(table, SITES)
    assert mention in said(table)


@pytest.mark.parametrize("blank", ["", "-"])
@pytest.mark.parametrize("row", [0, 5, 11])
def test_a_site_with_nothing_in_it_is_no_footnote_or_row_of_units(tmp_path, blank, row):
    sites = SITES.copy()
    sites.iloc[row] = 0
    assert_holds(understood(tmp_path, sites.replace(0, blank)), sites)


def test_a_first_sample_with_only_missing_values_is_kept(tmp_path):
    birds = BIRDS.copy()
    birds.iloc[0] = np.nan
    assert_holds(understood(tmp_path, birds.to_csv(na_rep="NA")), birds)


@pytest.mark.parametrize("index", [False, True])
def test_a_table_without_a_header_keeps_its_first_row(tmp_path, index):
    table = understood(tmp_path, BIRDS.to_csv(header=False, index=index))
    np.testing.assert_array_equal(table.variables, BIRDS)
    assert "--header 1" in said(table)


@pytest.mark.parametrize("names", [["400", "410", "420", "430"], ["0", "1", "2", "3"]])
@pytest.mark.parametrize("index", [False, True])
def test_numbers_can_be_column_names(tmp_path, names, index):
    table = understood(tmp_path, BIRDS.set_axis(names, axis=1).to_csv(index=index))
    assert list(table.variables) == names
    assert len(table.variables) == len(BIRDS)


def test_the_header_can_be_given(tmp_path):
    assert_holds(understood(tmp_path, lines(*ROWS[:2], HEADER, *ROWS), header=3), SITES)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        (lines(HEADER), "no samples"),
        (lines(HEADER, *ROWS[:4], ROWS[4] + ",7", *ROWS[5:]), "Row 6 has 9 cells"),
        (lines(HEADER, *ROWS, "S13,1,2"), "Row 14 has 3 cells"),
        (lines(HEADER, *ROWS[:4], '"' + ROWS[4], *ROWS[5:]), "line 6"),
        ("Q,Q,Q\n", "no samples"),
        pytest.param(lines(HEADER, "S" * 131_073), "line 2 runs past 131,072", id="vast cell"),
        (bytes(range(256)) * 4, "not"),
        ("just\nsome\nwords\n", "no column of numbers"),
    ],
)
def test_a_broken_file_is_refused(tmp_path, text, message):
    with pytest.raises(SomlabError, match=message):
        understood(tmp_path, text)


@pytest.mark.parametrize(
    ("cells", "sep", "values"),
    [
        (["1,234.5", "2", "3,000"], ",", [1234.5, 2, 3000]),
        (["1.234,5", "2", "3.000"], ";", [1234.5, 2, 3000]),
        (["1 234", "\N{MINUS SIGN}2", "3'000"], ",", [1234, -2, 3000]),
        (["5%", "12.5 %", "0"], ",", [0.05, 0.125, 0]),
        (["1,234", "2,500", "7"], ";", [1.234, 2.5, 7]),
    ],
)
def test_ways_of_writing_numbers(tmp_path, cells, sep, values):
    text = pd.DataFrame({"site": list("abc"), "u": cells, "v": [9, 4, 8]}).to_csv(sep=sep, index=False)
    assert understood(tmp_path, text).variables["u"].tolist() == values


def test_a_comma_that_could_be_either_mark_is_asked_about(tmp_path):
    text = 'site,u,v\na,"1,234",5\nb,17,6\n'
    with pytest.raises(SomlabError, match="--decimal"):
        understood(tmp_path, text)
    assert understood(tmp_path, text, decimal=".").variables["u"].tolist() == [1234, 17]
    assert understood(tmp_path, text, decimal=",").variables["u"].tolist() == [1.234, 17]


@given(
    seed=st.integers(0, 10_000),
    sites=st.integers(2, 30),
    sep=st.sampled_from(",;\t"),
    quoting=st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
    make=st.sampled_from([community, measurements]),
)
def test_any_clean_table_comes_back_as_written(tmp_path_factory, seed, sites, sep, quoting, make):
    table = make(sites, seed)
    assert_holds(understood(tmp_path_factory.getbasetemp(), table.to_csv(sep=sep, quoting=quoting)), table)


@given(
    rows=st.lists(
        st.lists(
            st.sampled_from(["", "1", "0", "2.5", "-3", "a", "site", "NA", "-", "+", "total", "1e999", '"']), max_size=5
        ),
        max_size=7,
    ),
    options=st.sampled_from([{}, {"transpose": True}, {"long": "1,2"}, {"long": "1,2,3"}, {"header": 0}, {"id": "1"}]),
)
def test_any_jumble_is_read_or_refused_in_words(tmp_path_factory, rows, options):
    try:
        table = understood(tmp_path_factory.getbasetemp(), lines(*map(",".join, rows)), **options)
    except SomlabError:
        return
    assert table.variables.size
    assert table.variables.index.is_unique
    assert not np.isinf(table.variables.to_numpy()).any()
