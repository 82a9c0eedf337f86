import numpy as np
import pandas as pd
import pytest
from meadow import SPECIES, community, measurements

from somlab import SOM, SomlabError, SomlabWarning, calibrate, load, place, read_table

pytestmark = pytest.mark.filterwarnings("ignore::somlab.errors.SomlabWarning")

SITES, NEW = community(40), community(10, seed=1)


def fitted(table, scaling, **params):
    return calibrate(SOM(scaling=scaling, **params).fit(table), table)


@pytest.fixture(scope="module")
def meadow_map():
    som = fitted(SITES, "hellinger", shape=(3, 5))
    som.metadata_["unit_clusters"] = [1 + unit // 5 for unit in range(15)]
    return som


def test_placement_equals_a_naive_search(meadow_map, tmp_path):
    meadow_map.save(tmp_path / "m.somlab")
    placed = place(load(tmp_path / "m.somlab"), NEW[SPECIES[::-1]])
    scaled = np.sqrt(NEW.to_numpy() / NEW.to_numpy().sum(axis=1, keepdims=True))
    distances = np.linalg.norm(scaled[:, None] - meadow_map.codebook_, axis=2)
    units = distances.argmin(axis=1)
    assert list(placed.index) == list(NEW.index)
    assert placed[["unit", "row", "col", "cluster"]].to_numpy().tolist() == [
        [u, u // 5, u % 5, 1 + u // 5] for u in units
    ]
    np.testing.assert_allclose(placed["distance"], distances.min(axis=1), rtol=1e-6)
    assert placed["novel"].tolist() == (placed["novelty"] > 1).tolist()


def test_absent_and_unseen_species_are_reported(meadow_map):
    with pytest.warns(SomlabWarning) as warned:
        placed = place(meadow_map, NEW.drop(columns="Briza media").assign(Alien=[0] * 9 + [500]))
    assert all(name in " ".join(str(warning.message) for warning in warned) for name in ["'Briza media'", "'Alien'"])
    assert placed["unit"].tolist() == meadow_map.predict(NEW.assign(**{"Briza media": 0})).tolist()
    assert placed["unseen_share"].iloc[0] == 0
    assert placed["unseen_share"].iloc[-1] > 0.9
    assert placed["novel"].iloc[-1]


def test_an_empty_sample_has_no_place_and_one_of_only_unseen_species_is_novel(meadow_map):
    placed = place(meadow_map, (NEW[:2] * 0).assign(Alien=[0, 3]))
    assert placed["unit"].tolist() == [-1, -1]
    assert placed[["row", "col", "cluster", "distance"]].isna().all(axis=None)
    assert placed["novel"].tolist() == [pd.NA, True]


def test_names_match_despite_capitals_and_punctuation(meadow_map):
    with pytest.warns(SomlabWarning, match="capitals or punctuation"):
        placed = place(meadow_map, NEW.rename(columns=lambda name: name.replace(" ", ".").lower()))
    pd.testing.assert_frame_equal(placed, place(meadow_map, NEW))


def test_a_measurement_cannot_be_absent():
    with pytest.raises(SomlabError, match="'mass'"):
        place(SOM((2, 2)).fit(measurements()), measurements().drop(columns="mass"))


@pytest.mark.parametrize(("make", "scaling"), [(community, "hellinger"), (measurements, "standardize")])
def test_ordinary_held_out_samples_are_not_flagged(make, scaling):
    flagged, beyond_training = [], []
    for seed in range(4):
        training, held_out = make(40, seed), make(300, seed + 100)
        som = fitted(training, scaling)
        placed = place(som, held_out)
        flagged.append(placed["novel"].mean())
        beyond_training.append((placed["distance"] > som.match(training).distance.max()).mean())
    assert np.mean(flagged) < 0.05 < 0.2 < np.mean(beyond_training)


def test_on_a_large_table_one_in_a_hundred_is_flagged():
    som = fitted(measurements(5000), "standardize", shape=(5, 5))
    assert 0.003 < place(som, measurements(5000, seed=1))["novel"].mean() < 0.02
    assert place(som, measurements(20, seed=2) * [1, 2, 1, 1])["novel"].all()


def test_a_mixture_that_never_occurs_is_novel(meadow_map):
    assert place(meadow_map, pd.DataFrame([[9, 0, 0, 0, 0, 0, 9]], columns=SPECIES))["novel"].all()


def test_without_calibration_no_novelty_is_invented():
    birds = measurements().to_numpy()
    som = SOM((2, 2)).fit(birds)
    with pytest.warns(SomlabWarning, match="calibrate"):
        assert place(som, birds)["novelty"].isna().all()
    assert place(calibrate(som, birds), birds)["novelty"].notna().all()


def test_new_files_are_read_like_the_maps_own(tmp_path):
    def as_kept(table):
        numbered = table.set_axis(pd.Index(range(1, len(table) + 1), name="Fläche"))
        return numbered.replace(0, "").assign(rok=2020)

    as_kept(SITES).to_csv(tmp_path / "old.csv")
    as_kept(NEW[:1]).to_csv(tmp_path / "new.csv")
    som = fitted(read_table(tmp_path / "old.csv"), "hellinger", shape=(3, 3))
    assert "as zero" in " ".join(som.metadata_["reading"]["decisions"])
    expected = place(som, NEW[:1]).set_axis(pd.Index(["1"], name="Fläche"))
    pd.testing.assert_frame_equal(place(som, tmp_path / "new.csv"), expected)


def test_a_variable_of_the_map_is_never_set_aside(tmp_path):
    birds = measurements().assign(year=range(2000, 2012))
    birds.to_csv(tmp_path / "new.csv")
    som = SOM((2, 2)).fit(birds)
    assert place(som, tmp_path / "new.csv")["unit"].tolist() == som.labels_.tolist()


def test_the_names_never_share_a_heading_with_a_result(meadow_map):
    assert place(meadow_map, NEW.rename_axis("unit")).index.name == "sample"


def test_a_few_transposed_samples_are_recognised_by_the_maps_variables(meadow_map, tmp_path):
    NEW[:2].set_axis(["north", "south"]).T.to_csv(tmp_path / "new.csv", index_label="site")
    assert list(place(meadow_map, tmp_path / "new.csv").index) == ["north", "south"]
    assert list(place(meadow_map, tmp_path / "new.csv", transpose=True).index) == ["north", "south"]


@pytest.mark.parametrize("count", [20, 40, 60])
def test_an_outlier_among_the_training_rows_is_novel_though_a_unit_has_gone_to_it(count):
    rows = np.random.default_rng(count).normal(size=(count, 5))
    rows[0] += 40
    placed = place(calibrate(SOM(random_state=0).fit(rows), rows), rows)
    assert placed["novel"].tolist() == [True] + [False] * (count - 1)


def test_a_sample_of_a_large_table_is_not_taken_for_a_small_table():
    rows = np.random.default_rng(0).normal(size=(60_000, 12))
    som = calibrate(SOM((30, 30)).fit(rows), rows)
    own = som.match(rows).distance
    assert som.metadata_["novelty"]["distance"] == pytest.approx(
        max(np.quantile(own, 0.99), np.quantile(own, [0.25, 0.75]) @ [-1.5, 2.5]), rel=0.01
    )


def test_a_chance_assemblage_of_many_species_is_novel_though_it_lies_near_the_map(reference_data):
    sites = read_table(reference_data / "doubs_fish.csv")
    som = fitted(sites, "hellinger")
    rich = sites[(sites > 0).sum(axis=1) > 15].to_numpy()
    scrambled = pd.DataFrame(np.random.default_rng(0).permuted(rich.repeat(5, axis=0), axis=1), columns=sites.columns)
    placed = place(som, scrambled)
    assert placed["novel"].mean() > 0.7
    assert not place(som, sites)["novel"].any()
    np.testing.assert_allclose(place(som, scrambled[3:4])["novelty"], placed["novelty"][3:4])
    del som.metadata_["novelty"]["chance_ratio"]  # as in a released model
    np.testing.assert_allclose(
        place(som, scrambled)["novelty"], placed["distance"] / som.metadata_["novelty"]["distance"]
    )
    assert place(som, scrambled)["novel"].mean() < 0.1


def test_a_species_that_was_listed_but_never_found_is_unseen():
    later = NEW.assign(Alien=[0] * 9 + [500])
    with pytest.warns(SomlabWarning, match="never occurred.*'Alien'"):
        placed = place(fitted(SITES.assign(Alien=0), "hellinger", shape=(3, 5)), later)
    np.testing.assert_allclose(placed["unseen_share"], later["Alien"] / later.sum(axis=1))
    assert placed["novel"].iloc[-1]


def test_a_species_that_the_map_has_learnt_is_seen_whatever_it_was_calibrated_on():
    sites = SITES.assign(Late=[0] * 30 + [50] * 10)
    som = calibrate(SOM((3, 5), scaling="hellinger").fit(sites), sites[:30])
    assert not place(som, sites[30:])["unseen_share"].any()
