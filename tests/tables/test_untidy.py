"""Things that people add to a table, which must not be trained on unnoticed."""

import numpy as np
import pandas as pd
import pytest
from meadow import assert_holds, community, measurements, said, understood

from somlab import SomlabError

SITES, BIRDS = community(30), measurements(30)
WIDE = pd.concat([SITES, community(30, seed=1).add_suffix(" minor")], axis=1)
CLASSES = np.arange(30) % 4


def test_a_class_of_management_among_species(tmp_path):
    table = understood(tmp_path, SITES.assign(**{"Manure": CLASSES // 3, "Sheep grazing": CLASSES}))
    assert_holds(table, SITES)
    assert list(table.labels) == ["Manure", "Sheep grazing"]
    assert_holds(understood(tmp_path, SITES.assign(farm=["organic", "hobby"] * 15, Dung=CLASSES)), SITES)
    with pytest.raises(SomlabError, match="'Dung' may be measurements"):
        understood(tmp_path, WIDE.assign(Dung=CLASSES))


def test_species_after_a_label_stay_species(tmp_path):
    table = WIDE.copy()
    table.insert(12, "farm", ["organic", "hobby"] * 15)
    assert_holds(understood(tmp_path, table), WIDE)


@pytest.mark.parametrize("name", ["portal_rodents", "dune", "doubs_fish", "varespec", "boreal_beetles"])
def test_published_species_raise_no_suspicion(reference_data, tmp_path, name):
    assert understood(tmp_path, (reference_data / f"{name}.csv").read_bytes()).decisions == []


@pytest.mark.parametrize(
    "row", [(100 * (WIDE > 0).mean()).round(), (100 * WIDE.sum() / WIDE.sum().sum()).round(1)], ids=["freq", "share"]
)
def test_a_closing_row_of_percentages(tmp_path, row):
    table = pd.concat([WIDE, row.to_frame("%").T])
    assert_holds(understood(tmp_path, table), WIDE)
    assert_holds(understood(tmp_path, table.T, transpose=True), WIDE)


def test_an_absent_species_is_no_percentage_of_many_samples(tmp_path):
    table = community(280).assign(**{"Viola palustris": 0})
    assert_holds(understood(tmp_path, table), table)


def test_subtotals_under_any_name(tmp_path):
    table = WIDE.assign(Others=WIDE.iloc[:, 5:].sum(axis=1))
    table.insert(5, "Grasses", WIDE.iloc[:, :5].sum(axis=1))
    assert_holds(understood(tmp_path, table), WIDE)


def test_a_row_of_detection_limits(tmp_path):
    assert_holds(understood(tmp_path, pd.concat([BIRDS[:1].set_axis(["LOD"]) / 100, BIRDS])), BIRDS)


@pytest.mark.parametrize("line", [0, 1])
def test_a_row_that_numbers_the_columns(tmp_path, line):
    lines = SITES.to_csv().splitlines()
    lines.insert(line, ",1,2,3,4,5,6,7")
    assert_holds(understood(tmp_path, "\n".join(lines)), SITES)


@pytest.mark.parametrize("values", [range(1, 31), 2019 + CLASSES, 20210601 + CLASSES], ids=["counter", "year", "date"])
def test_bookkeeping_among_measurements_under_any_name(tmp_path, values):
    assert_holds(understood(tmp_path, BIRDS.assign(q=values)), BIRDS)


@pytest.mark.parametrize(("table", "code"), [(BIRDS, 9999), (BIRDS, -9), (SITES, 999), (SITES, -1)])
def test_a_number_that_may_stand_for_missing_is_asked_about(tmp_path, table, code):
    coded, expected = table.astype(float), table.astype(float)
    coded.iloc[3, 1], expected.iloc[3, 1] = code, np.nan
    with pytest.raises(SomlabError, match=f"--missing={code} "):
        understood(tmp_path, coded)
    assert_holds(understood(tmp_path, coded, missing=code), expected)
    assert_holds(understood(tmp_path, coded, keep=table.columns[1]), coded)


def test_999_among_values_of_its_size_is_a_value(tmp_path):
    table = BIRDS.assign(wing=[*range(700, 729), 999])
    assert_holds(understood(tmp_path, table), table)


@pytest.mark.parametrize("cells", [["19.8 ± 0.2"] * 30, ["n.d."] * 28 + [1, 2], ["x"] * 3 + [2] + [""] * 26])
def test_numbers_with_flaws_are_not_turned_into_a_label(tmp_path, cells):
    with pytest.raises(SomlabError, match=r"'lead' has .* in row 2"):
        understood(tmp_path, BIRDS.assign(lead=cells))


def test_an_otu_table_is_seen_to_be_transposed(tmp_path):
    otus = SITES.set_axis(pd.Index([f"OTU_{number}" for number in range(7)], name="#OTU ID"), axis=1)
    assert_holds(understood(tmp_path, otus.T), otus)


def test_a_row_of_groups_above_transposed_samples(tmp_path):
    text = "habitat" + ",wet" * 15 + ",dry" * 15 + "\n" + SITES.T.rename_axis("species").to_csv()
    assert_holds(understood(tmp_path, text, transpose=True), SITES)


def test_replicates_that_share_a_name_still_head_a_transposed_table(tmp_path):
    table = understood(tmp_path, BIRDS.set_axis(["a", "b"] * 15).T, transpose=True)
    np.testing.assert_array_equal(table.variables, BIRDS)


def test_a_species_typed_two_ways_in_a_long_table_is_one(tmp_path):
    text = "site,species,n\nA,Poa annua,2\nB,poa  annua,3\nA,Co,1\nB,CO,4\nA,Fe,5\nB,\uff26e.,6\n"
    expected = pd.DataFrame({"Poa annua": [2, 3], "Co": [1, 0], "CO": [0, 4], "Fe": [5, 6]}, ["A", "B"])
    table = understood(tmp_path, text, long="site,species,n")
    assert_holds(table, expected)
    assert "only in their capitals: 'Co', 'CO'." in said(table)
