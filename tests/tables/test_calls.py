import io
import subprocess
import sys

import pandas as pd
import pytest
from meadow import community

from somlab import SomlabError, read_table

SITES = community().astype(float)


def test_open_files_are_read(tmp_path):
    SITES.to_excel(book := io.BytesIO())
    SITES.to_parquet(tmp_path / "t.parquet")
    with (tmp_path / "t.parquet").open("rb") as named:
        text = SITES.to_csv()
        for file in (io.StringIO(text), io.BytesIO(text.encode("utf-16")), io.BytesIO(book.getvalue()), named):
            pd.testing.assert_frame_equal(read_table(file), SITES, check_index_type=False)


@pytest.mark.parametrize("source", [None, 3, SITES, ["a.csv"], "a,b\n1,2\n" * 999, "~$lock.xlsx", "a\0b"], ids=range(7))
def test_what_is_no_file_is_refused(source):
    with pytest.raises(SomlabError, match="path"):
        read_table(source)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"sep": ";"}, "did you mean 'separator'"),
        ({"transposed": True}, "did you mean 'transpose'"),
        ({"nrows": 3}, "choose from 'sheet'"),
        ({"header": "infer"}, "--header cannot be 'infer'"),
        ({"header": True}, "--header cannot be True"),
        ({"transpose": "no"}, "--transpose cannot be 'no'"),
        ({"separator": 9}, "--separator cannot be 9"),
        ({"keep": [[1]]}, "--keep cannot be"),
        ({"drop": len}, "--drop cannot be"),
    ],
)
def test_a_mistaken_keyword_is_explained(options, message):
    with pytest.raises(SomlabError, match=message):
        read_table(io.StringIO(SITES.to_csv()), **options)


def test_columns_are_dropped_by_number_from_a_transposed_table():
    assert list(read_table(io.StringIO(SITES.T.to_csv()), transpose=True, drop=[2])) == list(SITES)[1:]


def test_a_plain_csv_is_read_without_the_slow_imports(tmp_path):
    SITES.to_csv(tmp_path / "t.csv")
    code = "import sys, somlab; somlab.read_table(sys.argv[1]); print({'numba', 'clevercsv'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code, tmp_path / "t.csv"], text=True).strip() == "set()"
