"""Groups, gradients and noise, on simulated tables."""

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from simulated_surveys import species_along

from somlab import SOM, analyze, read_table
from somlab.analysis.structure import EVEN_DISJUNCTION, border, borders

pytestmark = [
    pytest.mark.filterwarnings("ignore::somlab.SomlabWarning"),
    pytest.mark.usefixtures("statistics_on_demand"),
]


def structure(table, scaling="standardize", **options):
    return analyze(SOM((1, 1), scaling=scaling, epochs=1).fit(table), table, n_clusters=1, **options).structure


def called_grouped(make, scaling):
    tables = (make(np.random.default_rng([seed, 13]), (40, 60, 100, 250)[seed % 4]) for seed in range(20))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("somlab.analysis.structure.SHUFFLES", 1)  # they only tell a gradient from noise
        return sum(structure(table, scaling).verdict == "clusters" for table in tables)


@pytest.mark.parametrize(
    ("make", "scaling"),
    [
        (lambda rng, n: species_along(rng, np.linspace(0, 1, n)), "hellinger"),
        (lambda rng, n: species_along(rng, rng.random(n)), "hellinger"),
        (lambda rng, n: np.exp(rng.normal(rng.normal(0, 0.7, (n, 1)), 0.6, (n, 9))), "standardize"),
        (lambda rng, n: rng.normal(size=(n, 6)), "standardize"),
        (lambda rng, n: rng.integers(1, 4, (n, 2)).astype(float), "standardize"),
    ],
    ids=["even coenocline", "random coenocline", "skewed population", "noise", "scores"],
)
def test_at_most_a_tenth_of_tables_without_groups_are_said_to_have_them(make, scaling):
    assert called_grouped(make, scaling) <= 2


def test_nine_tenths_of_separated_habitats_are_found():
    def habitats(rng, n):
        return species_along(rng, rng.normal(np.resize(np.linspace(0.1, 0.9, rng.integers(3, 6)), n), 0.02))

    assert called_grouped(habitats, "hellinger") >= 18


@pytest.mark.parametrize(
    ("name", "scaling", "verdict"), [("iris", "standardize", "clusters"), ("doubs_fish", "hellinger", "gradient")]
)
def test_published_tables(reference_data, name, scaling, verdict):
    assert structure(read_table(reference_data / f"{name}.csv"), scaling).verdict == verdict


@pytest.mark.parametrize(
    ("verdict", "groups", "make"),
    [
        ("none", 1, lambda rng: rng.uniform(size=(100, 4))),
        ("none", 1, lambda rng: rng.normal(size=(100, 4))),
        ("gradient", 1, lambda rng: rng.normal(rng.uniform(0, 10, (100, 1)), 1, (100, 4))),
        ("clusters", 4, lambda rng: rng.normal(6 * np.eye(4)[np.arange(100) % 4])),
        ("clusters", 2, lambda rng: rng.normal(12 * (np.arange(100) % 2))[:, None]),
        ("untested", 1, lambda rng: rng.normal(size=(7, 2))),
    ],
)
def test_groups_are_told_from_gradients_and_noise(verdict, groups, make):
    found = structure(make(np.random.default_rng(0)))
    assert (found.verdict, found.groups) == (verdict, groups)


def test_an_outlier_is_no_group_and_hides_none():
    rows = np.random.default_rng(0).normal(10 * (np.arange(60) % 2)[:, None], 1, (60, 3))
    found = structure(np.vstack([rows, [[300, -300, 0]]]), None)
    assert (found.groups, found.suggested) == (2, 3)


def test_repeated_visits_to_a_gradient_do_not_make_groups_of_it():
    verdicts = {None: [], "none": []}
    for seed in range(6):
        rng, plot = np.random.default_rng(seed), np.arange(200) % 20
        table = pd.DataFrame(species_along(rng, rng.random(20)[plot]))
        for subject, found in verdicts.items():
            found.append(structure(table, "hellinger", env=pd.DataFrame({"plot": plot}), subject=subject).verdict)
    assert verdicts[None].count("clusters") <= 1 < 4 <= verdicts["none"].count("clusters")


@pytest.mark.parametrize("cut", [100, 500])
def test_an_even_gradient_has_sneaths_disjunction_wherever_it_is_cut(cut):
    found = border(*np.split(np.linspace(0, 1, 1000), [cut]), cut, 1000 - cut)
    assert found.disjunction == pytest.approx(EVEN_DISJUNCTION, rel=0.01)
    assert 0.4 < found.p_value < 0.65
    assert found.density > 0.9


def test_the_p_value_holds_its_level_where_normal_groups_are_just_that_far_apart():
    rng = np.random.default_rng(0)
    p = [border(rng.normal(0, 1, 20), rng.normal(2 * EVEN_DISJUNCTION, 1, 20), 20, 20).p_value for _ in range(1000)]
    assert np.mean(np.array(p) <= 0.05) == pytest.approx(0.05, abs=0.02)


def test_disjunction_is_half_the_gap_in_standard_deviations_and_a_split_of_wide_noise_has_none():
    def disjunction(rows, halves):
        return borders(cdist(rows, rows) ** 2, halves, np.arange(len(rows)))[1][0, 1].disjunction

    rng, halves = np.random.default_rng(0), np.arange(1000) // 500
    assert disjunction(rng.normal(np.outer(halves, [5, 0, 0]), [1, 3, 1]), halves) == pytest.approx(2.5, abs=0.15)
    assert disjunction(rng.normal(size=(20, 2000)), np.arange(20) % 2) < 0.5
