import numpy as np
import pandas as pd
import pytest
from meadow import assert_holds, choices, community, measurements, said, understood, with_cell

from somlab import SomlabError, SomlabWarning, read_table

SITES, BIRDS = community(), measurements()
RNG = np.random.default_rng(1)


def test_the_scaling_suits_the_kind_of_table(tmp_path):
    assert understood(tmp_path, SITES).scaling == "hellinger"
    assert understood(tmp_path, BIRDS).scaling == "standardize"
    assert understood(tmp_path, BIRDS.assign(a=[0, 1] * 6, b=[0, 0, 1] * 4)).scaling == "standardize"


@pytest.mark.parametrize("mark", ["", ".", "-"])
def test_blanks_are_zero_in_a_table_without_zeros(tmp_path, mark):
    table = understood(tmp_path, SITES.replace(0, mark))
    assert_holds(table, SITES)
    assert "as zero" in said(table)
    assert table.community
    assert_holds(understood(tmp_path, SITES.replace(0, mark), blank="missing"), SITES.replace(0, np.nan))


@pytest.mark.parametrize("table", [SITES, BIRDS], ids=["beside zeros", "among measurements"])
def test_blanks_are_missing(tmp_path, table):
    read = understood(tmp_path, with_cell(table, 3, 2, ""))
    assert_holds(read, with_cell(table, 3, 2, np.nan))
    assert "1 blank cell as missing" in said(read)
    assert_holds(understood(tmp_path, with_cell(table, 3, 2, ""), blank="zero"), with_cell(table, 3, 2, 0))


def test_na_stays_missing_where_blanks_are_zero(tmp_path):
    assert_holds(understood(tmp_path, with_cell(SITES.replace(0, ""), 3, 2, "NA")), with_cell(SITES, 3, 2, np.nan))


@pytest.mark.parametrize("cell", ["n.d.", "12 g", "#REF!", "inf", "1O"])
def test_a_flaw_among_numbers_is_named(tmp_path, cell):
    with pytest.raises(SomlabError) as refusal:
        understood(tmp_path, with_cell(BIRDS, 3, 2, cell))
    assert f"'wing' has {cell!r} in row 5" in str(refusal.value)
    assert_holds(understood(tmp_path, with_cell(BIRDS, 3, 2, cell), missing=cell), with_cell(BIRDS, 3, 2, np.nan))


def test_a_column_mostly_below_detection_is_not_turned_to_text(tmp_path):
    table = understood(tmp_path, BIRDS.assign(lead=["<0.01"] * 11 + ["0.2"]))
    assert_holds(table, BIRDS.assign(lead=[0.005] * 11 + [0.2]))


def test_a_number_can_stand_for_missing(tmp_path):
    assert_holds(understood(tmp_path, with_cell(BIRDS, 0, 0, "-999.0"), missing=-999), with_cell(BIRDS, 0, 0, np.nan))


@pytest.mark.parametrize(
    ("scale", "codes", "covers", "name"),
    [
        ("braun-blanquet", ["r", "+", "2a", "5"], [0.1, 0.5, 8.75, 87.5], "Braun-Blanquet"),
        ("van-der-maarel", ["r", "+", "2a", "5"], [1, 2, 5, 9], "Braun-Blanquet"),
        ("domin", ["+", "4", "8", "10"], [0.1, 7, 63, 95.5], "Domin"),
    ],
)
def test_cover_codes(tmp_path, scale, codes, covers, name):
    classes = np.ceil(SITES / 4).clip(upper=4).astype(int)
    coded = classes.map([".", *codes].__getitem__)
    with pytest.raises(SomlabError, match=f"{name}.*--cover-scale"):
        understood(tmp_path, coded)
    assert_holds(understood(tmp_path, coded, cover_scale=scale), classes.map([0, *covers].__getitem__))
    with pytest.raises(SomlabError, match="'11' in row 2"):
        understood(tmp_path, with_cell(coded, 0, 0, "11"), cover_scale=scale)


@pytest.mark.parametrize("blank", [0, ""])
@pytest.mark.parametrize("table", [SITES, (SITES / 7).round(2)], ids=["counts", "rounded"])
@pytest.mark.parametrize("place", [0, 3, 7])
def test_totals_are_found_by_their_arithmetic(tmp_path, table, place, blank):
    wide = table.copy()
    wide.insert(place, "Alle", table.sum(axis=1).round(2))
    both = pd.concat([wide[: 2 * place], wide.sum().round(2).to_frame("Gesamt").T, wide[2 * place :]])
    read = understood(tmp_path, both.replace(0, blank))
    assert_holds(read, table)
    assert "'Alle': the total" in said(read)
    assert "('Gesamt'): the total" in said(read)


def test_a_total_of_unrounded_values_is_found(tmp_path):
    exact = SITES / 7
    assert_holds(understood(tmp_path, exact.assign(T=exact.sum(axis=1)).round(2)), exact.round(2))


def test_totals_richness_means_and_strangers_together(tmp_path):
    table = SITES.assign(N=SITES.sum(axis=1), S=(SITES > 0).sum(axis=1))
    table = pd.concat([table, pd.DataFrame({"all": table.sum(), "typical": table.mean().round(2)}).T])
    table.insert(0, "year", [2020] * 12 + ["", ""])
    assert_holds(understood(tmp_path, table), SITES)


def test_a_total_can_be_kept(tmp_path):
    table = SITES.assign(T=SITES.sum(axis=1))
    table.loc["sum"] = table.sum()
    assert_holds(understood(tmp_path, table, keep=["T", "sum"]), table)


@pytest.mark.parametrize("blank", [0, ""])
@pytest.mark.parametrize("place", [0, 7])
@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("Year", [2019, 2020] * 6),
        ("rok", [2019, 2020] * 6),
        ("Date", [f"2021-06-{day:02}" for day in range(1, 13)]),
        ("date", [f"{day}.6.2021" for day in range(1, 13)]),
        ("plot no.", [1, 2, 3] * 4),
        ("Lat", RNG.uniform(52, 53, 12)),
        ("x", RNG.integers(1, 30, 12)),
        ("Water temp (°C)", RNG.integers(-2, 20, 12)),
        ("T", RNG.uniform(4, 20, 12).round(1)),
        ("anomaly", [-3, 4, -1] * 4),
        ("k", range(1, 13)),
    ],
)
def test_strangers_among_species_become_labels(tmp_path, name, values, place, blank):
    table = SITES.replace(0, blank)
    table.insert(place, name, values)
    read = understood(tmp_path, table)
    assert_holds(read, SITES)
    assert list(read.labels) == list(read.set_aside) == [name]
    assert repr(name) in said(read)


def test_a_column_that_could_be_a_species_is_asked_about(tmp_path):
    table = SITES.assign(Q=[3, 9, 14] * 4)
    for choice, expected in zip(choices(tmp_path, table), [SITES, table], strict=True):
        assert_holds(understood(tmp_path, table, **choice), expected)


def test_species_codes_that_resemble_strangers_stay(tmp_path):
    table = SITES.rename(columns={"Poa annua": "Lat", "Rumex acetosa": "Rana temp"})
    assert_holds(understood(tmp_path, table), table)


def test_among_measurements_only_bookkeeping_is_set_aside(tmp_path):
    table = BIRDS.assign(temperature=RNG.normal(size=12), x=RNG.normal(size=12))
    assert_holds(understood(tmp_path, table.assign(year=2020, target=[0, 1, 2] * 4)), table)


def test_choosing_columns(tmp_path):
    table = SITES.assign(year=2020)
    assert_holds(understood(tmp_path, table, columns="Carex nigra:Salix repens"), SITES.iloc[:, 1:4])
    assert_holds(understood(tmp_path, table, columns="2,6:"), table.iloc[:, [0, 4, 5, 6, 7]])
    assert_holds(understood(tmp_path, table, keep="year"), table)
    read = understood(tmp_path, table, drop="year,Poa annua", label=["carex nigra"])
    assert_holds(read, SITES.iloc[:, 2:])
    assert list(read.labels) == ["Carex nigra"]
    with pytest.raises(SomlabError, match="did you mean 'Poa annua'"):
        understood(tmp_path, table, drop="Poa anua")


@pytest.mark.parametrize("numbers", [range(1, 13), range(101, 113), [2, 3, 5, 8, 9, 12, 20, 21, 25, 30, 31, 44]])
def test_site_numbers_under_any_heading_name_the_samples(tmp_path, numbers):
    table = SITES.set_axis(pd.Index(map(str, numbers), name="Fläche"))
    assert_holds(understood(tmp_path, table), table)


def test_choosing_the_sample_names(tmp_path):
    table = SITES.assign(year=[2020, 2021] * 6)
    assert understood(tmp_path, table, id="site+year").variables.index[1] == "S2 2021"
    assert list(understood(tmp_path, table, id="none").variables.index) == list(range(1, 13))
    assert_holds(understood(tmp_path, SITES.assign(site=SITES.index).to_csv(index=False)), SITES)


def test_names_and_categories_are_kept_as_typed(tmp_path):
    names = ["NA", "007", "7", "1e3", "None", "=1+1", "<b>x</b>", "$x^$", "1.10", "1.1", "nan", "TRUE"]
    table = BIRDS.set_axis(pd.Index(names, name="site"))
    read = understood(tmp_path, table.assign(grazing=["None", "none", "heavy"] * 4, region=["EU", "NA", "AS"] * 4))
    assert_holds(read, table)
    assert read.labels["grazing"].tolist() == ["None", "none", "heavy"] * 4
    assert read.labels["region"].tolist() == ["EU", "NA", "AS"] * 4


@pytest.mark.parametrize(("number", "others"), [("NA", ["EU", "AS"]), (1, ["F", "M"]), (1, ["Stim", "Control"])])
def test_na_is_a_missing_label_unless_it_may_be_a_code(tmp_path, number, others):
    table = understood(tmp_path, with_cell(BIRDS, 0, 0, number).assign(sort=["NA", *others] * 4))
    assert table.labels["sort"].isna().tolist() == [True, False, False] * 4


def test_labels_that_differ_only_in_case_are_said(tmp_path):
    assert "'Wet', 'wet'" in said(understood(tmp_path, BIRDS.assign(soil=["Wet", "wet", "dry"] * 4)))


def test_repeated_names_and_absent_species_are_kept_apart_and_said(tmp_path):
    table = SITES.rename(index={"S2": "S1", "S3": "S1 (2)"}, columns={"Carex nigra": "Poa annua"}).assign(Ghost=0)
    read = understood(tmp_path, table)
    np.testing.assert_array_equal(read.variables, table)
    assert list(read.variables.index[:3]) == ["S1", "S1 (3)", "S1 (2)"]
    assert list(read.variables.columns[:2]) == ["Poa annua", "Poa annua (2)"]
    assert all(name in said(read) for name in ["'S1'", "'Poa annua'", "'Ghost'"])


def test_the_library_warns_of_each_decision_and_keeps_it(tmp_path):
    decisions = understood(tmp_path, SITES.replace(0, "").assign(year=2020)).decisions
    with pytest.warns(SomlabWarning) as warned:
        frame = read_table(tmp_path / "table.csv")
    assert [str(warning.message) for warning in warned] == decisions == frame.attrs["somlab_reading"]["decisions"]
    assert len(decisions) == 2
    frame.iloc[0, 0] = 1  # the frame is the caller's own


def test_a_block_of_measurements_beside_the_species_is_set_aside(tmp_path):
    table = SITES.assign(Ca=RNG.integers(1, 30, 12), Mg=RNG.integers(1, 30, 12), pH=[5, 6, 7] * 4)
    assert_holds(understood(tmp_path, table), SITES)
    assert_holds(understood(tmp_path, table, columns="Poa annua:Rumex acetosa"), SITES)


def test_statistics_below_the_table_are_set_aside(tmp_path):
    assert_holds(understood(tmp_path, pd.concat([BIRDS, BIRDS.agg(["mean", "std", "min", "max"]).round(1)])), BIRDS)


def test_equal_samples_are_not_each_others_mean(tmp_path):
    assert_holds(understood(tmp_path, SITES * 0 + 1), SITES * 0 + 1)


@pytest.mark.parametrize("marks", [("", "x"), ("FALSE", "TRUE")])
def test_a_table_of_ticks(tmp_path, marks):
    assert_holds(understood(tmp_path, SITES.clip(upper=1).map(marks.__getitem__)), SITES.clip(upper=1))


def test_counts_of_traps_are_not_identifiers(tmp_path):
    table = BIRDS.set_axis(["traps", "cases", "%", "(m)"], axis=1)
    assert_holds(understood(tmp_path, table), table)


@pytest.mark.parametrize("option", ["label", "drop"])
@pytest.mark.parametrize("place", [1, 2, 5])
def test_an_option_on_one_species_leaves_the_other_columns_as_they_were(tmp_path, option, place):
    table = (SITES + np.array([1, 0, 0, 0, 0, 0, 1])).set_axis([*SITES.columns[:6], "Sand sedge"], axis=1)
    table = table.rename(columns={"Poa annua": "Marram grass", "Briza media": "Sea holly"})
    read = understood(tmp_path, table.assign(Alle=table.sum(axis=1)), **{option: table.columns[place]})
    assert_holds(read, table.drop(columns=table.columns[place]))


def test_without_the_species_the_measurements_are_mapped(tmp_path):
    water = BIRDS.set_axis(SITES.index).set_axis(["pH", "Ca", "Mg", "Fe"], axis=1)
    assert_holds(understood(tmp_path, SITES.join(water), label="Poa annua:Rumex acetosa"), water)


def test_a_rare_zero_beside_a_flag_makes_no_community(tmp_path):
    clock = measurements(120).iloc[:, :2].assign(active=[0, 0, 0, 0, 1] * 24)
    assert understood(tmp_path, with_cell(clock, 0, 0, 0)).scaling == "standardize"
