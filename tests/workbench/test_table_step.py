"""Saying how a sheet is read by pointing at it."""

import re

import numpy as np
import pandas as pd
import pytest
from meadow import community
from scipy.spatial.distance import pdist, squareform
from simulated_cells import MARKERS, acquire, blood

from somlab.tables.demo import simulated_meadows
from somlab.workbench import app

COUNTS = simulated_meadows(6, 5)[0].set_axis(["Baetis", "Caenis", "Elmis", "Perla", "Simulium"], axis=1) + 1
MARKUP = "<img src=x onerror=alert(1) id=injected>"


@pytest.fixture
def reader(user, tmp_path, monkeypatch):
    """Gives a user with this text open. No map is made, since these tests are about the matrix."""
    monkeypatch.setitem(app.ANSWERS, "map", _no_map)

    def with_text(text, name="table.csv", use="table"):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return user.give(tmp_path / name, use)

    return with_text


def _no_map(_):
    raise app.SomlabError("No map.")


def assert_shows(user, expected):
    pd.testing.assert_frame_equal(user.matrix(), expected.astype(float), check_names=False)


def test_cells_have_their_roles_and_a_click_changes_one(reader):
    user = reader("A title\n\n" + COUNTS.assign(bank=["left", "right"] * 3).to_csv())
    roles = [user.cell(*place).get_attribute("aria-description") for place in [(1, 1), (3, 2), (4, 1), (4, 2), (4, 7)]]
    assert roles == ["skipped", "name", "name", "variable", "label"]
    assert_shows(user.select((0, 3)).click("Label"), COUNTS.drop(columns="Caenis"))
    assert user.cell(5, 3).get_attribute("aria-description") == "label"
    assert_shows(user.select((0, 3)).click("Variable"), COUNTS)
    assert_shows(user.select((0, 4), (0, 6)).click("Only these"), COUNTS.iloc[:, 2:])
    assert_shows(user.select((5, 0)).click("Leave out these samples"), COUNTS.iloc[:, 2:].drop(COUNTS.index[1]))
    assert_shows(user.click("Start afresh"), COUNTS)


def test_a_block_is_dragged_out_and_flipped(reader):
    user = reader(COUNTS.to_csv())
    user.cell(1, 1).drag_to(user.cell(5, 4))
    assert user.text("#selected") == "A1:D5"
    assert_shows(user.click("Read this block"), COUNTS.iloc[:4, :3])
    user.page.get_by_label("Samples in columns").check()
    assert_shows(user, COUNTS.iloc[:4, :3].T)
    assert_shows(user.select((3, 0)).click("Leave out"), COUNTS.iloc[[0, 2, 3], :3].T)


def test_records_are_pivoted_on_the_chosen_columns(reader):
    records = COUNTS.rename_axis(columns="taxon").stack().rename("count").reset_index()
    user = reader(records.assign(mass=records["count"] * 0.25).to_csv(index=False))
    user.page.get_by_label("One record a row").check()
    assert_shows(user.choose("Its value", "mass").click("Pivot"), COUNTS / 4)


def test_the_sheet_and_the_environment_are_picked_from_a_workbook(reader, tmp_path):
    user, sites = reader(COUNTS.to_csv()), pd.DataFrame({"bank": ["left", "right"] * 3}, COUNTS.index)
    with pd.ExcelWriter(tmp_path / "book.xlsx") as book:
        for name, table in {"May": COUNTS, "June": COUNTS * 2, "Sites": sites.rename({"S06": "S60"})}.items():
            table.to_excel(book, sheet_name=name)
    assert_shows(user.give(tmp_path / "book.xlsx").choose("Sheet", "June"), COUNTS * 2)
    match = user.choose("Or a sheet of this workbook", "Sites").text("#env-match")
    assert match.split("\n\n") == ["5 of 6 samples matched, with 1 column.", "No row for: S06", "No sample for: S60"]


def test_the_sheet_is_worked_by_keys_alone(reader):
    user = reader(COUNTS.to_csv())
    user.page.focus("#sheet-grid")
    for key in ["ArrowRight", "ArrowRight", "Control+Space", "Shift+ArrowRight", *["Tab"] * 4, "Enter"]:
        user.page.keyboard.press(key)
    assert_shows(user, COUNTS.iloc[:, 2:])
    user.page.keyboard.press("Control+z")
    assert_shows(user, COUNTS)


def test_a_long_sheet_has_only_its_visible_cells_and_reaches_its_end(reader):
    user = reader("sample,a,b\n" + "".join(f"S{row},{row % 977}.5,{row % 89}.25\n" for row in range(100_000)))
    user.page.focus("#sheet-grid")
    user.page.keyboard.press("Control+End")
    assert user.settle().page.locator("#sheet-grid [role=row]").last.inner_text().split() == [
        *("100001", "S99999", f"{99_999 % 977}.5", f"{99_999 % 89}.25")
    ]
    assert user.page.locator("#sheet-grid [role=row]").count() < 30


def test_distances_can_be_taken_as_measurements(reader):
    user = reader(pd.DataFrame(squareform(pdist(COUNTS)), COUNTS.index, COUNTS.index).round(2).to_csv())
    assert user.text("#matrix-size") == "Distances between 6 samples"
    user.page.get_by_label("Samples in rows").check()
    assert user.settle().text("#matrix-size") == "6 samples \N{MULTIPLICATION SIGN} 6 variables"


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("empty.csv", b""),
        ("cut.xlsx", b"PK\x03\x04 cut"),
        ("map.somlab", b"no"),
        ("noise.csv", np.arange(999).tobytes()),
    ],
)
def test_a_bad_file_gets_its_message_and_the_work_stays(reader, tmp_path, name, content):
    user = reader(COUNTS.to_csv())
    (tmp_path / name).write_bytes(content)
    message = user.give(tmp_path / name).text("#notice p")
    assert message.count(name) == 1
    assert not any(part in message for part in ("--", "somlab-", "somlab itself"))
    assert user.text("#file-name") == "table.csv"
    assert_shows(user, COUNTS)


def test_a_dropped_file_is_opened_and_its_text_stays_text(reader):
    user, table = reader(COUNTS.to_csv()), COUNTS.rename(index={"S01": MARKUP}, columns={"Elmis": MARKUP})
    user.page.evaluate(
        """(text) => {
            const dataTransfer = new DataTransfer();
            dataTransfer.items.add(new File([text], "dropped.csv"));
            document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true }));
        }""",
        table.to_csv(),
    )
    assert_shows(user, table)
    assert user.cell(2, 1).inner_text() == MARKUP
    assert user.page.locator("#injected").count() == 0


def test_samples_that_are_named_like_columns_are_left_out_by_their_rows(reader):
    numbered = COUNTS.set_axis(pd.Index(list("123456"), name="site"))
    user = reader(numbered.to_csv()).select((3, 0), (4, 0)).click("Leave out these samples")
    assert_shows(user, numbered.drop(["2", "3"]))
    assert user.work["reading"] == {"drop": ["row 3-4"]}


def test_an_fcs_files_channels_have_the_roles_of_their_markers(reader, tmp_path):
    acquire(tmp_path / "blood.fcs", blood(np.random.default_rng(0), 200)[0])
    user = reader(COUNTS.to_csv()).give(tmp_path / "blood.fcs")
    assert user.cell(2, 3).get_attribute("aria-description") == "variable"
    assert list(user.select((0, 3)).click("Leave out").matrix()) == list(MARKERS[1:])
    assert list(user.select((0, 4), (0, 7)).click("Only these").matrix()) == list(MARKERS[1:5])


def test_codes_get_their_numbers_by_a_click_and_then_by_typing(user, tmp_path):
    classes = np.ceil(community() / 3).clip(upper=5).astype(int)
    classes.map(["", *"ROFAD"].__getitem__).to_csv(tmp_path / "dafor.csv")
    user.give(tmp_path / "dafor.csv")
    user.click(re.compile("DAFOR"))
    np.testing.assert_array_equal(user.matrix().iloc[:3, :3], classes.iloc[:3, :3])
    user.page.get_by_text("Blanks, codes and marks").click()
    user.type("Cover codes", "R=1,O=4,F=9,A=16,D=25")
    np.testing.assert_array_equal(user.matrix().iloc[:3, :3], classes.iloc[:3, :3] ** 2)
