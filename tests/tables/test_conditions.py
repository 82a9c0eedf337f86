"""Rows that are left out for what a column says of them, now and in later files."""

import io

import numpy as np
import pandas as pd
import pytest
from meadow import assert_holds, chemistry, choices, community, said, understood

from somlab import SOM, AmbiguousTable, Recipe, SomlabError, load, map_table, place
from somlab.tables.options import ReadOptions
from somlab.tables.several import read_several

pytestmark = pytest.mark.filterwarnings("ignore::somlab.SomlabWarning")
WATER, LATER = chemistry(), chemistry(9, seed=1)


def labelled(table, **labels):
    return pd.concat([pd.DataFrame(labels, table.index), table], axis=1)


def with_controls(table, names):
    controls = (chemistry(len(names), seed=2) / 100).round(5).set_axis(names)
    return pd.concat([table[:4], controls, table[4:]]).rename_axis("sample")


def records(table, **labels):
    return table.rename_axis(columns="parameter").stack().rename("value").reset_index().assign(**labels)


def saved(tmp_path, table):
    SOM((3, 3), scaling=table.scaling).fit(table.variables).save(tmp_path / "model.somlab")
    return load(tmp_path / "model.somlab")


def placed(som, text, **options):
    return place(som, io.BytesIO(text.encode()), **options)


SEASONS = labelled(WATER, season=["wet", "dry", "Dry "] * 8, year=[2019] * 12 + [2020] * 12)


@pytest.mark.parametrize(
    ("drop", "rows"),
    [
        ("season=dry", WATER[::3]),
        ("YEAR = 2019.0", WATER[12:]),
        (["season=w*", "year=2020"], WATER[:12].drop(WATER.index[:12:3])),
        ("sample=W1*", WATER[~WATER.index.str.startswith("W1")]),
    ],
)
@pytest.mark.parametrize("turned", [False, True])
def test_drop_takes_a_condition(tmp_path, drop, rows, turned):
    content = SEASONS.T.rename_axis("sample") if turned else SEASONS
    table = understood(tmp_path, content, drop=drop, transpose=turned)
    assert_holds(table, rows)
    assert "Left out" in said(table)
    assert_holds(understood(tmp_path, content, recipe=Recipe.from_toml(table.recipe.to_toml())), rows)


def test_only_the_star_is_special(tmp_path):
    table = labelled(WATER, kind=["a.(b) + [c]?", "ax(b) + [c]?", "é, $"] * 8)
    assert_holds(understood(tmp_path, table, drop=["kind=a.(b) + [c]?", "kind=É, $"]), WATER[1::3])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"drop": "season=dri"}, "no 'dri' under 'season', which holds 'wet', 'dry'"),
        ({"drop": "saison=dry"}, "not a column"),
        ({"drop": "season=*"}, "No sample is left"),
        ({"keep": "season=dry"}, "name the others with --drop"),
    ],
)
def test_a_mistaken_condition_is_refused(tmp_path, options, message):
    with pytest.raises(SomlabError, match=message):
        understood(tmp_path, SEASONS, **options)


def test_a_total_is_found_although_it_covers_rows_that_are_left_out(tmp_path):
    sites = community()
    table = labelled(pd.concat([sites, sites.sum().to_frame("all of them").T]), use=["hay", "grazed"] * 6 + [""])
    assert_holds(understood(tmp_path, table.rename_axis("site"), drop="use=hay"), sites[1::2])


def test_a_long_table_keeps_one_basis_when_it_is_placed_too(tmp_path):
    def on_two_bases(table):
        return pd.concat([records(table, basis="dry"), records(table * 3, basis="wet")]).to_csv(index=False)

    table = understood(tmp_path, on_two_bases(WATER), drop="basis=wet")
    assert_holds(table, WATER)
    som = saved(tmp_path, table)
    np.testing.assert_allclose(placed(som, on_two_bases(LATER))["distance"], som.match(LATER).distance)


def test_rows_that_were_left_out_can_be_placed(tmp_path):
    som = saved(tmp_path, understood(tmp_path, SEASONS, drop="year=2020"))
    assert list(placed(som, SEASONS.to_csv()).index) == list(WATER.index[:12])
    assert list(placed(som, SEASONS.to_csv(), keep="year=2020").index) == list(WATER.index)
    assert list(placed(som, WATER.to_csv()).index) == list(WATER.index)
    with pytest.raises(SomlabError, match='--keep "year=2020"'):
        placed(som, SEASONS[12:].to_csv())


CONTROLS = [
    ["blank"],
    ["FieldBlank", "Lab blank"],
    ["Blank 1", "Blank 2", "QC", "5 ppb mix", "50 ppb mix"],
    ["NIST610 - 1", "NIST610 - 2"],
    ["Std1", "Std2", "CCV", "Rinse"],
]


@pytest.mark.parametrize("names", CONTROLS, ids=str)
@pytest.mark.parametrize("layout", ["wide", "transposed", "long"])
def test_blanks_and_standards_raise_a_question(tmp_path, names, layout):
    whole = with_controls(WATER, names)
    content = {"wide": whole, "transposed": whole.T, "long": records(whole).to_csv(index=False)}[layout]
    without, with_them = choices(tmp_path, content, transpose=layout == "transposed")[:2]
    assert_holds(understood(tmp_path, content, **without), WATER)
    assert_holds(understood(tmp_path, content, **with_them), whole)


@pytest.mark.parametrize(
    "labels",
    [
        {"province": ["QC", "ON", "BC"]},
        {"diet": ["Standard", "Rich", "Poor"]},
        {"habitat": ["Blanket bog", "Rio Blanco", "Minister's pool"]},
        {"notes": ["blank corrected", "", ""]},
        {"lab": ["NIST", "NIST", "EPA"]},
    ],
    ids=str,
)
def test_labels_that_resemble_controls_raise_none(tmp_path, labels):
    assert_holds(understood(tmp_path, labelled(WATER, **{name: each * 8 for name, each in labels.items()})), WATER)


def test_the_answer_holds_for_other_batches(tmp_path):
    with_controls(WATER, ["Blank 1", "Blank 2"]).to_csv(tmp_path / "a.csv")
    with_controls(LATER, ["BLANK 17"]).to_csv(tmp_path / "b.csv")
    LATER.to_csv(tmp_path / "c.csv")
    answer = choices(tmp_path, (tmp_path / "a.csv").read_text())[0]
    table = read_several([tmp_path / name for name in ("a.csv", "b.csv", "c.csv")], ReadOptions(**answer))
    np.testing.assert_array_equal(table.variables, pd.concat([WATER, LATER, LATER]))


def by_river(table):
    rivers = np.sort(np.resize(["Aire", "Wharfe", "Ure"], len(table)))
    return table.reset_index().assign(river=rivers)[["river", "sample", *table]]


@pytest.mark.parametrize("labels", [{}, {"weather": ["fine", "rain"] + ["fine"] * 22}], ids=str)
def test_a_row_dropped_by_number_is_that_row_and_no_other(tmp_path, labels):
    rows = by_river(WATER).drop(columns="sample").pipe(lambda t: labelled(t.iloc[:, 1:], river=t["river"], **labels))
    table = understood(tmp_path, rows.to_csv(index=False), drop="row 3")
    np.testing.assert_array_equal(table.variables, WATER.drop("W2"))
    reordered = understood(tmp_path, rows[::-1].to_csv(index=False), recipe=table.recipe)
    np.testing.assert_array_equal(reordered.variables, WATER.drop("W2")[::-1])
    later = rows.assign(pH=rows["pH"] + 1, **dict.fromkeys(labels, "rain")).to_csv(index=False)
    assert len(understood(tmp_path, later, recipe=table.recipe).variables) == 24
    assert len(placed(saved(tmp_path, table), later)) == 24


def test_a_row_dropped_by_name_does_not_take_its_whole_group_from_a_later_file(tmp_path):
    table = understood(tmp_path, by_river(WATER).to_csv(index=False), drop="W2")
    later = by_river(LATER)[::-1].to_csv(index=False)
    assert_holds(understood(tmp_path, later, recipe=table.recipe), LATER.drop("W2")[::-1])
    assert list(placed(saved(tmp_path, table), later).index) == list(LATER.drop("W2").index[::-1])


def test_nor_does_a_subtotal(tmp_path):
    def with_subtotals(table):
        parts = []
        for river, rows in by_river(table).groupby("river"):
            parts += [rows, pd.DataFrame([{"river": river, "sample": "Total", **rows[list(table)].sum()}])]
        return pd.concat(parts).to_csv(index=False)

    table = understood(tmp_path, with_subtotals(WATER), id="sample")
    assert_holds(table, WATER)
    assert_holds(understood(tmp_path, with_subtotals(LATER), recipe=table.recipe), LATER)
    assert list(placed(saved(tmp_path, table), with_subtotals(LATER)).index) == list(LATER.index)


def test_a_long_tables_variables_are_told_apart_as_its_recipe_does(tmp_path):
    both = WATER.rename(columns={"Ca": "Co", "Mg": "CO"})
    recipe = understood(tmp_path, records(both).to_csv(index=False)).recipe
    both.iloc[::2, 2] = both.iloc[1::2, 3] = np.nan  # no sample lists both any more
    later = understood(tmp_path, records(both).dropna().to_csv(index=False), recipe=recipe)
    pd.testing.assert_frame_equal(later.variables[list(both)], both, check_names=False, check_index_type=False)
    few = records(both[:2].fillna(1))
    few.loc[0, "parameter"] = "PH"
    assert_holds(understood(tmp_path, few.to_csv(index=False), recipe=recipe), both[:2].fillna(1))


def test_the_methods_say_what_was_left_out(tmp_path):
    SEASONS.to_csv(tmp_path / "water.csv")
    map_table(tmp_path / "water.csv", output=tmp_path / "map", drop="season=wet", figures="none", shuffles=0)
    assert "Entries whose season was 'wet' were excluded." in (tmp_path / "map/methods.txt").read_text("utf-8")


def test_a_pattern_for_blanks_spares_a_town(tmp_path):
    water = WATER.rename({"W7": "Blankenberge"})
    whole = with_controls(water, ["Blank1", "Blank2"])
    assert_holds(understood(tmp_path, whole, **choices(tmp_path, whole)[0]), water)


def test_blanks_in_a_smaller_file_raise_the_question_too(tmp_path):
    WATER.to_csv(tmp_path / "a.csv")
    with_controls(LATER, ["Blank 1", "Blank 2"]).to_csv(tmp_path / "b.csv")
    paths = [tmp_path / "a.csv", tmp_path / "b.csv"]
    with pytest.raises(AmbiguousTable, match=r"b\.csv: 2 rows may be") as doubt:
        read_several(paths, ReadOptions())
    without, with_them = (read_several(paths, ReadOptions(**choice)).variables for choice in doubt.value.choices)
    np.testing.assert_array_equal(without, pd.concat([WATER, LATER]))
    assert len(with_them) == len(without) + 2
