import numpy as np
import pandas as pd
import pytest
from meadow import assert_holds, community, measurements, said, understood

from somlab import SomlabError

SITES = community()
TURNED = SITES.T.rename_axis("species")
RECORDS = SITES.rename_axis(columns="species").stack().rename("count").reset_index().query("count > 0")


def long_text(records):
    return records.to_csv(index=False)


def assert_same_but_for_order(table, expected):
    assert table.variables.shape == expected.shape
    np.testing.assert_array_equal(table.variables.loc[expected.index, expected.columns], expected)


@pytest.mark.parametrize("names", [list(SITES.index), [str(number) for number in [7, 3, 12, *range(20, 29)]]])
@pytest.mark.parametrize("layer", ["herb", 6])
def test_species_in_rows_with_name_and_layer_columns(tmp_path, layer, names):
    turned = TURNED.set_axis(names, axis=1).replace(0, ".")
    turned.insert(0, "layer", layer)
    assert_holds(understood(tmp_path, turned, transpose=True), SITES.set_axis(names))
    assert_holds(understood(tmp_path, turned), SITES.set_axis(names))


def test_a_species_in_two_layers_stays_two_variables(tmp_path):
    turned = TURNED.rename(index={"Poa annua": "Salix repens"})
    turned.insert(0, "Layer", ["E2", *["E1"] * 6])
    names = list(understood(tmp_path, turned, transpose=True).variables)
    assert names[:4] == ["Salix repens (E2)", "Carex nigra", "Juncus effusus", "Salix repens (E1)"]


def test_head_rows_and_totals_of_a_transposed_table(tmp_path):
    turned = TURNED.assign(All=TURNED.sum(axis=1))
    turned.loc["Sum"] = turned.sum()
    head = pd.DataFrame([[*range(400, 520, 10), ""], [*"NS" * 6, ""]], ["Altitude (m)", "Aspect"], turned.columns)
    table = understood(tmp_path, pd.concat([head, turned]), transpose=True)
    assert_holds(table, SITES)
    assert set(table.labels) == {"Altitude (m)", "Aspect"}


def test_dropping_a_sample_and_a_species_from_a_transposed_table(tmp_path):
    table = understood(tmp_path, TURNED, transpose=True, drop="S3,Poa annua")
    assert_holds(table, SITES.drop(index="S3", columns="Poa annua"))


def test_a_table_that_only_looks_transposed_can_be_read_as_it_is(tmp_path):
    assert_holds(understood(tmp_path, TURNED, as_is=True), TURNED)


def test_long_form(tmp_path):
    table = understood(tmp_path, long_text(RECORDS), long=("site", "species", "count"))
    assert_same_but_for_order(table, SITES)
    assert table.scaling == "hellinger"


def test_repeated_pairs_are_summed_and_said(tmp_path):
    table = understood(tmp_path, long_text(pd.concat([RECORDS, RECORDS])), long="site,species,count")
    assert_same_but_for_order(table, 2 * SITES)
    assert f"Summed {len(RECORDS)} pairs" in said(table)


def test_one_row_an_individual(tmp_path):
    individuals = RECORDS.loc[RECORDS.index.repeat(RECORDS["count"]), ["site", "species"]]
    individuals = individuals.assign(habitat=individuals["site"].str[-1] + " m bank", mass=range(len(individuals)))
    table = understood(tmp_path, long_text(individuals), long="site,species")
    assert_same_but_for_order(table, SITES)
    assert list(table.labels) == ["habitat"]
    assert "'mass'" in said(table)


def test_a_visit_with_no_catch_is_an_empty_sample(tmp_path):
    table = understood(tmp_path, long_text(RECORDS) + "S13,,\n", long="site,species,count")
    assert table.variables.loc["S13"].tolist() == [0] * 7


def test_unlisted_measurements_are_missing(tmp_path):
    birds = measurements()
    records = birds.rename_axis(columns="parameter").stack().rename("value").reset_index()[:-1]
    birds.iloc[-1, -1] = np.nan
    assert_holds(understood(tmp_path, long_text(records), long="id,parameter,value"), birds)


@pytest.mark.parametrize(
    ("records", "expected"),
    [
        (RECORDS, SITES),
        (RECORDS[["site", "species"]], SITES.clip(upper=1)),
        (RECORDS.set_axis(["Ort name", "Tier", "Anzahl"], axis=1), SITES),
        (
            pd.concat([RECORDS.assign(year=2020), RECORDS.assign(year=2021)]),
            pd.concat([SITES.rename(index=lambda site, year=year: f"{site} {year}") for year in (2020, 2021)]),
        ),
    ],
)
def test_a_long_table_needs_no_flag(tmp_path, records, expected):
    assert_same_but_for_order(understood(tmp_path, long_text(records)), expected)


def test_measurements_of_individuals_are_not_taken_for_a_long_table(tmp_path):
    birds = measurements().assign(species=["Tit", "Wren"] * 6, site=["a", "b", "c"] * 4)
    assert "--long" not in said(understood(tmp_path, birds))


@pytest.mark.parametrize("long", ["site", "site,species,count,count", "site,kind", "site,,count"])
def test_a_wrong_long_option_is_refused(tmp_path, long):
    with pytest.raises(SomlabError, match="--long"):
        understood(tmp_path, long_text(RECORDS), long=long)


def test_a_line_break_in_a_species_name_is_a_space(tmp_path):
    assert_same_but_for_order(understood(tmp_path, long_text(RECORDS.replace("Poa annua", "Poa\nannua"))), SITES)
