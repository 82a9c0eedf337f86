"""Abundances written as codes, on a named scale or on the user's own."""

import numpy as np
import pandas as pd
import pytest
from meadow import assert_holds, chemistry, choices, community, understood, with_cell

from somlab import SomlabError
from somlab.tables.options import ReadOptions
from somlab.tables.reading import read
from somlab.tables.recipe import Recipe

SITES = community(24)
CLASSES = np.ceil(SITES / 3).clip(upper=5).astype(int)
DAFOR = CLASSES.map(["", *"ROFAD"].__getitem__)
RECORDS = DAFOR.rename_axis(columns="species").stack().rename("DAFOR").reset_index()
LAYOUTS = {
    "wide": DAFOR,
    "small letters here and there": pd.concat([DAFOR[:9].map(str.lower), DAFOR[9:]]),
    "zeros": DAFOR.replace("", "0"),
    "transposed": DAFOR.T.rename_axis("species"),
    "long": RECORDS.to_csv(index=False),
    "long, with the codes first": RECORDS.query("DAFOR != ''")[["DAFOR", "site", "species"]].to_csv(index=False),
    "transposed, below site data": pd.concat([chemistry()[["pH", "EC"]].set_axis(SITES.index), DAFOR], axis=1).T,
    "after site data": pd.concat(
        [chemistry()[["pH", "EC"]].set_axis(SITES.index).assign(block=[*"AB"] * 12), DAFOR], axis=1
    ),
}


@pytest.mark.parametrize("content", LAYOUTS.values(), ids=LAYOUTS)
def test_dafor_letters_are_offered_as_ranks_and_as_presences(tmp_path, content):
    ranks, presences, *_ = choices(tmp_path, content)
    assert ranks["cover_scale"] == "dafor"
    assert_holds(understood(tmp_path, content, **ranks), CLASSES)
    assert_holds(understood(tmp_path, content, **presences), CLASSES > 0)


def test_the_last_choice_takes_the_codes_for_labels_and_a_layout_settles_nothing(tmp_path):
    content = LAYOUTS["after site data"]
    *_, last = offered = choices(tmp_path, content, as_is=True)
    assert offered[0] == {"as_is": True, "cover_scale": "dafor"}
    assert list(understood(tmp_path, content, **last).variables) == ["pH", "EC"]


def test_a_label_keeps_the_letters_that_are_also_codes(tmp_path):
    table = understood(tmp_path, LAYOUTS["after site data"], cover_scale="dafor")
    assert table.labels["block"].tolist() == [*"AB"] * 12


@pytest.mark.parametrize("words", [("", "P"), ("A", "P"), ("absent", "present"), ("-", "seen")])
def test_words_for_presence_and_absence(tmp_path, words):
    coded = (SITES > 0).map(words.__getitem__)
    table = understood(tmp_path, coded, **choices(tmp_path, coded)[0])
    assert_holds(table, SITES > 0)
    assert table.community


def test_a_long_table_that_lists_its_absences_in_words(tmp_path):
    records = RECORDS.assign(DAFOR=np.where(RECORDS["DAFOR"] == "", "absent", "present"))
    content = records.rename(columns={"DAFOR": "status"}).to_csv(index=False)
    assert_holds(understood(tmp_path, content, **choices(tmp_path, content)[0]), CLASSES > 0)


def test_codes_with_no_absence_are_not_offered_as_presences(tmp_path):
    full = pd.concat([CLASSES, CLASSES[::-1].set_axis(SITES.index).add_suffix(" minor")], axis=1).clip(lower=1)
    coded = full.map(["", *"ROFAD"].__getitem__)
    assert [choice["cover_scale"] for choice in choices(tmp_path, coded) if "label" not in choice] == ["dafor"]
    assert_holds(understood(tmp_path, coded, cover_scale="dafor"), full)


def test_a_sheet_of_codes_is_not_passed_over_for_its_environment(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "survey.xlsx") as book:
        (SITES > 0).map(["", "P"].__getitem__).to_excel(book, sheet_name="Species")
        chemistry().to_excel(book, sheet_name="Environment")
    assert_holds(read(path, ReadOptions(cover_scale="P=1"), warn_of_decisions=False), SITES > 0)


def test_a_first_sample_of_codes_alone_is_no_row_of_units(tmp_path):
    counts = SITES.astype(float)
    counts.iloc[0] = [0.5, 0.5, 0.5, 0, 0, 0, 0]
    assert_holds(understood(tmp_path, counts.replace({0.5: "P", 0: ""}), cover_scale="P=0.5"), counts)


def test_a_code_among_measurements_leaves_their_blanks_missing(tmp_path):
    water = with_cell(chemistry(), 3, 1, np.nan)
    coded = with_cell(with_cell(water, 1, 4, "tr"), 2, 5, "tr")
    assert_holds(understood(tmp_path, coded, cover_scale="tr=0.01"), coded.mask(coded == "tr", 0.01))


def test_a_habitat_of_such_letters_raises_no_question(tmp_path):
    assert_holds(understood(tmp_path, SITES.assign(habitat=[*"AFOR"] * 6)), SITES)


@pytest.mark.parametrize("letters", ["AFOR", "RN"])
def test_such_letters_beside_a_long_tables_counts_raise_no_question(tmp_path, letters):
    records = SITES.rename_axis(columns="species").stack().rename("count").reset_index()
    assert_holds(understood(tmp_path, records.assign(status=np.resize([*letters], 168)).to_csv(index=False)), SITES)


def test_a_mark_for_no_value_is_no_code():
    with pytest.raises(SomlabError, match="use --zero"):
        ReadOptions(cover_scale="NA=0,P=1")


@pytest.mark.parametrize(
    "codes",
    [["R", "C", "A", "VA", "VVA"], ["tr", "<5%", "5-25%", "25-75%", ">=75%"], ["x", "1", "2", "2.5", "N"]],
    ids=["letters", "ranges", "numbers"],
)
def test_the_users_own_codes_hold_in_the_recipe_too(tmp_path, codes):
    numbers, coded = [0.5, 5, 20, 100, 500], CLASSES.map(["", *codes].__getitem__)
    table = understood(tmp_path, coded, cover_scale=", ".join(map("{} = {}".format, codes, numbers)))
    assert_holds(table, CLASSES.map([0, *numbers].__getitem__))
    assert not table.below_limit
    assert_holds(understood(tmp_path, coded, recipe=Recipe.from_toml(table.recipe.to_toml())), table.variables)


def test_counts_stand_beside_a_code_of_the_users_own_but_not_beside_ranks(tmp_path):
    assert_holds(understood(tmp_path, SITES.replace(1, "P"), cover_scale="P=0.5"), SITES.replace(1, 0.5))
    for scale in ("dafor", "r=1,o=2,f=3,a=4,d=5,1=1"):
        with pytest.raises(SomlabError, match="'25' in row 2"):
            understood(tmp_path, with_cell(DAFOR, 0, 0, "25"), cover_scale=scale)


def test_a_code_without_a_number_is_named(tmp_path):
    with pytest.raises(SomlabError, match=r"'LA' in row 2.*not on the dafor scale"):
        understood(tmp_path, with_cell(DAFOR, 0, 0, "LA"), cover_scale="dafor")


@pytest.mark.parametrize("scale", ["", "daphor", "R=1,C", "R=1,r=2", "R=-1", "R=inf", "=1", "R=" + "9" * 400])
def test_a_faulty_scale_is_refused_with_an_example(scale):
    with pytest.raises(SomlabError, match="as in 'R=1,C=5,A=20'"):
        ReadOptions(cover_scale=scale)


def test_a_faulty_scale_in_a_recipe_is_refused():
    with pytest.raises(SomlabError, match="'daphor'"):
        Recipe.from_toml(Recipe(cover_scale="daphor", columns={"a": "variable"}).to_toml())


def test_qualifiers_beside_measurements_are_no_codes(tmp_path):
    water, rng = chemistry(), np.random.default_rng(0)
    flags = pd.DataFrame(rng.choice(["", "", "U", "J"], water.shape), water.index, water.columns + " flag")
    paired = pd.concat([part.iloc[:, column] for column in range(6) for part in (water, flags)], axis=1)
    assert_holds(understood(tmp_path, paired), water)
