"""Laboratory and instrument files whose right matrix is one of several."""

import numpy as np
import pandas as pd
import pytest
from meadow import SPECIES, assert_holds, chemistry, choices, community, understood, with_cell

RNG = np.random.default_rng(0)
WATER = chemistry()
PEAKS = pd.DataFrame(
    RNG.lognormal(12, 1, (6, 30)).round(), [f"Leaf {n}" for n in range(6)], [f"M{n}" for n in range(30)]
)


@pytest.mark.parametrize("cell", ["ND<0.4", "n.d. < 0.4", "<LOD=0.4", "< LOQ (0.4)", "BDL (<0.4)"])
def test_a_limit_may_follow_its_mark(tmp_path, cell):
    assert_holds(understood(tmp_path, with_cell(WATER, slice(20), 5, cell)), with_cell(WATER, slice(20), 5, 0.2))


def beside(first, second, ratio):
    parts = {first: PEAKS, second: (PEAKS * ratio * RNG.uniform(0.9, 1.1, PEAKS.shape)).round()}
    return pd.concat([part.rename(index=form.format) for form, part in parts.items()])


@pytest.mark.parametrize("forms", [("Area: {}", "Gap Status: {}"), ("{} : Area", "{} : Height"), ("{}_area", "{}_sn")])
def test_one_quantity_is_chosen_for_each_sample(tmp_path, forms):
    whole = beside(*forms, 0.01)
    offered = choices(tmp_path, whole.T.rename_axis("compound"), transpose=True)
    for choice, expected in zip(offered, (whole[:6], whole[6:], whole), strict=True):
        assert_holds(understood(tmp_path, whole.T.rename_axis("compound"), **choice), expected)


def test_replicates_are_all_samples(tmp_path):
    whole = beside("{} a", "{} b", 1.5)
    assert_holds(understood(tmp_path, whole.T.rename_axis("compound"), transpose=True), whole)


def test_a_column_of_sites_does_not_take_the_measurements_with_it(tmp_path):
    water = chemistry(200)
    marked = water.astype(object).mask(RNG.uniform(size=water.shape) < 0.03, "DNC")
    marked.insert(3, "wetland", [f"OG-{n}" if n % 4 == 0 else 100 + n * 37 % 911 for n in range(200)])
    assert_holds(understood(tmp_path, marked, **choices(tmp_path, marked)[0]), water.mask(marked[list(water)] == "DNC"))


def test_what_was_found_in_each_animal_is_not_left_out_unasked(tmp_path):
    prey = pd.DataFrame(RNG.poisson(0.06, (72, 12)), columns=[f"polymer {letter}" for letter in "abcdefghijkl"])
    about = pd.DataFrame(
        {"site": np.repeat(range(24), 3), "species": SPECIES[:6] * 12, "count": RNG.integers(1, 9, 72)}
    )
    assert any(choice.get("as_is") for choice in choices(tmp_path, about.join(prey).to_csv(index=False)))


def test_a_fertiliser_given_or_not_is_no_nutrient(tmp_path):
    table = WATER.assign(N=RNG.uniform(size=24) < 0.75).astype({"N": int})[["N", *WATER]]
    assert_holds(understood(tmp_path, table, **choices(tmp_path, table)[0]), WATER)


def test_unnamed_peaks_of_one_sample_do_not_restate_each_other(tmp_path):
    peaks = pd.DataFrame({f"NA.{2700 + n}": [1000.5 + n, *[0] * 23] for n in range(4)}, WATER.index)
    table = pd.concat([WATER, peaks], axis=1)
    assert_holds(understood(tmp_path, table), table)


def test_lettered_species_are_no_numbers_of_groups(tmp_path):
    table = community(24).set_axis([f"Species{letter}" for letter in "ABCFMNO"], axis=1)
    assert_holds(understood(tmp_path, table), table)


def test_a_code_amid_codes_is_no_limit_or_statistic(tmp_path):
    codes = [f"{first}{second}7" for first in "ABCDEF" for second in "KLMNOPQ"]
    codes[15], codes[25] = "PQL", "SEM"
    table = chemistry(42).set_axis(codes).rename_axis("site")
    assert_holds(understood(tmp_path, table), table)
