"""Untidy and published sheets, each taken to its right matrix and a saved figure by clicks alone."""

import re

import numpy as np
import pandas as pd
import pytest
from workbench_driver import User

from somlab.tables.formats.opening import opened
from somlab.tables.options import ReadOptions
from somlab.tables.recipe import Area
from somlab.workbench.sheet import Reading
from somlab.workbench.work import Work
from somlab.workflow.events import Watcher

# The button that answers the reader's question, if it asks one.
CASES = {
    "below-detection": None,
    "chemistry-with-gaps": None,
    "comma-in-a-note": None,
    "dominant-species": None,
    "gas-called-no": None,
    "long-one-row-a-tree": None,
    "measurements-with-flags": None,
    "misleading-names": None,
    "mixed-decimal-marks": None,
    "numbers-as-header": None,
    "one-typed-zero": None,
    "range-index": None,
    "scores-between-samples": None,
    "summer-samples": None,
    "ticks-and-long-names": None,
    "wavelengths-as-header": None,
    "long-several-numbers": "Sum 'num'",
    "releves-under-site-data": "Braun-Blanquet",
    "skipped-answers": "Blank cells are missing",
}
SHEETS = {
    "darleq-diatoms.xlsx": "Rivers TDI",
    "gw-sampling.csv": "Map 'pH' to 'U'",
    "lochchon.xlsx": None,
    "mls-vegetation.xlsx": None,
    "nl-benthic.csv": None,
    "phragmites-emerging.csv": "Map 'Araneae' to 'Crambidae'",
    "semarang-groundwater.csv": "Map 'tds' to 'hco3' 58",
}


@pytest.fixture(scope="module")
def user(tab, workbench, survey_work):
    """One page for all the files, with the quickest figure chosen."""
    address, desk = workbench
    desk.latest = survey_work
    tab.errors.clear()
    tab.set_viewport_size({"width": 1200, "height": 800})
    user = User(tab, address).arrive().click("Map")
    tab.click("#umatrix-map button")
    yield user.settle()
    assert tab.errors == []


def mapped_matrix(user, desk, path, answer, folder):
    user.give(path)
    if user.page.is_visible("#question"):
        user.click(re.compile(answer or "no question was expected"))
    shown = user.matrix()
    figure = user.click("Take away").save("Save SVG", folder)
    assert figure.name == f"{path.stem}-umatrix.svg"
    assert "<svg" in figure.read_text(encoding="utf-8")
    mapped = desk.result(Work(**user.work), Watcher(lambda _: None)).analysis.table
    np.testing.assert_allclose(shown, mapped.iloc[: shown.shape[0], : shown.shape[1]], rtol=1e-5)
    return mapped


@pytest.mark.filterwarnings("ignore::somlab.SomlabWarning")
@pytest.mark.parametrize("name", CASES)
def test_a_simulated_case(user, workbench, reference_data, tmp_path, name):
    cases = reference_data.parent / "cases"
    [path] = cases.glob(f"{name}.*")
    mapped = mapped_matrix(user, workbench[1], path, CASES[name], tmp_path)
    expected = pd.read_csv(cases / "expected" / f"{name}.csv", index_col=0, dtype={0: str})
    mapped = mapped.set_axis(mapped.index.astype(str))
    assert (sorted(mapped.index), sorted(mapped.columns)) == (sorted(expected.index), sorted(expected.columns))
    np.testing.assert_allclose(mapped.loc[expected.index, expected.columns], expected, rtol=1e-6)


@pytest.mark.filterwarnings("ignore::somlab.SomlabWarning")
@pytest.mark.parametrize("name", SHEETS)
def test_a_published_sheet(user, workbench, reference_data, tmp_path, name):
    wanted = pd.read_csv(reference_data / "sheets" / "wanted.csv", index_col=0).loc[name]
    mapped = mapped_matrix(user, workbench[1], reference_data / "sheets" / name, SHEETS[name], tmp_path)
    assert mapped.shape == (wanted["samples"], wanted["variables"])
    assert np.nansum(mapped) == pytest.approx(wanted["total"], rel=1e-6)


@pytest.mark.filterwarnings("ignore::somlab.SomlabWarning")
def test_a_laboratorys_blanks(user, workbench, tmp_path):
    values = np.random.default_rng(0).lognormal(size=(24, 4)).round(2)
    whole = pd.DataFrame(values, [f"W{n}" if n % 8 else f"Blank {n}" for n in range(24)], ["Ca", "Mg", "Fe", "Zn"])
    whole.rename_axis("sample").to_csv(path := tmp_path / "run.csv")
    mapped = mapped_matrix(user, workbench[1], path, r"Leave out rows with 'Blank \*' under 'sample'", tmp_path)
    assert list(mapped.index) == [name for name in whole.index if name[0] == "W"]
    with opened(path) as file:
        roles = Reading.of(file, ReadOptions(drop="sample=Blank *")).sheet_window(Area(0, 0, 3, 5))["roles"]
    assert roles == ["nnnnn", "sssss", "nvvvv"]
