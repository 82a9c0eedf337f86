import numpy as np
import openpyxl
import pytest
from meadow import assert_holds, community, said

from somlab import SomlabError
from somlab.tables.environment import read_environment
from somlab.tables.formats import workbook
from somlab.tables.options import ReadOptions
from somlab.tables.reading import read

SITES = community()


def book_of(table):
    """Absences are left blank, so any cell that is misread as blank becomes a zero."""
    book = openpyxl.Workbook()
    for row in [[table.index.name, *table], *table.reset_index().to_numpy().tolist()]:
        book.active.append([None if cell == 0 else cell for cell in row])
    return book


def opened(book, folder, **options):
    book.save(folder / "t.xlsx")
    return read(folder / "t.xlsx", ReadOptions(**options), warn_of_decisions=False)


@pytest.mark.parametrize(
    ("cell", "message"), [("#DIV/0!", "'#DIV/0!' in row 3"), ("#REF!", "formula's error"), ("=2+2", "without a result")]
)
def test_a_formula_without_a_number_is_no_absence(tmp_path, cell, message):
    book = book_of(SITES)
    book.create_sheet("About", 0)["H3"] = "=1"
    book["Sheet"]["C3"] = cell
    with pytest.raises(SomlabError, match=f"'Carex nigra' has .*{message}"):
        opened(book, tmp_path)
    with pytest.raises(SomlabError, match="'ratio'"):
        opened(book_of(SITES.assign(ratio=cell)), tmp_path)
    with pytest.raises(SomlabError, match="In the environment table, 'ratio'"):
        read_environment(tmp_path / "t.xlsx")


def test_not_available_is_missing(tmp_path):
    book, expected = book_of(SITES), SITES.astype(float)
    book.active["C3"], expected.iloc[1, 1] = "#N/A", np.nan
    assert_holds(opened(book, tmp_path), expected)


def test_formulas_in_what_is_set_aside_do_no_harm(tmp_path):
    assert_holds(opened(book_of(SITES.assign(Total="=SUM(B2:H2)")), tmp_path), SITES)


def test_merged_cells_belong_to_each_of_their_rows(tmp_path):
    book = book_of(SITES.assign(soil=["wet"] * 5 + ["dry"] * 7))
    book.active.merge_cells("I2:I6")
    book.active.merge_cells("I7:I13")
    table = opened(book, tmp_path)
    assert table.labels["soil"].tolist() == ["wet"] * 5 + ["dry"] * 7
    assert "merged" in said(table)


def test_a_hidden_sheet_is_read_only_if_named(tmp_path):
    book = book_of(SITES)
    old = book.copy_worksheet(book.active)
    old.title, old["B2"] = "old", 77
    book.save(tmp_path / "both.xlsx")
    with pytest.raises(SomlabError, match="--env-sheet from 'Sheet', 'old'"):
        read_environment(tmp_path / "both.xlsx")
    old.sheet_state = "hidden"
    assert_holds(opened(book, tmp_path), SITES)
    assert opened(book, tmp_path, sheet="old").variables.iloc[0, 0] == 77


def test_the_limit_on_cells(tmp_path, monkeypatch):
    book = book_of(SITES)
    monkeypatch.setattr(workbook, "MOST_CELLS", 13 * 8)
    assert_holds(opened(book, tmp_path), SITES)
    book.active["A14"] = "stray"
    with pytest.raises(SomlabError, match="row 14 and column 8"):
        opened(book, tmp_path)
