"""`layers=`: blocks of columns with their own metrics, scalings and weights."""

import numpy as np
import oracle
import pandas as pd
import polars as pl
import pytest
from scipy.spatial.distance import cdist
from sklearn.base import clone
from sklearn.decomposition import PCA
from sklearn.pipeline import make_pipeline

from somlab import SOM, Layer, SomlabError, SomlabWarning, load

RNG = np.random.default_rng(0)
WET = RNG.random(120)
SPECIES, SOIL = list("abcde"), ["pH", "depth"]
TABLE = pd.DataFrame(1.0 + RNG.poisson(30 * np.exp(-20 * (WET[:, None] - np.linspace(0, 1, 5)) ** 2)), columns=SPECIES)
TABLE = TABLE.assign(
    pH=4 + 3 * WET + RNG.normal(0, 0.1, 120), depth=900 * WET, habitat=np.where(WET > 0.5, "fen", "dune")
)
MIXED = [
    Layer(SPECIES, metric="braycurtis", weight=2, name="species"),
    Layer(SOIL, scaling="standardize", name="soil"),
    Layer("habitat", name="habitat"),
]


@pytest.fixture(scope="module")
def som():
    return SOM((4, 6), layers=MIXED).fit(TABLE)


def test_the_distance_is_the_balanced_sum_of_the_layers(som):
    """Each layer's distance is divided by its mean between two rows, and a layer that a row lacks is made up for."""
    units = som.scaler_.inverse_transform(som.codebook_)
    soil = TABLE[SOIL].to_numpy()
    blocks = [
        (TABLE[SPECIES].to_numpy(), units[:, :5], "braycurtis", 0.5),
        (soil / soil.std(axis=0), units[:, 5:7] / soil.std(axis=0), "sqeuclidean", 0.25),
        (pd.get_dummies(TABLE.habitat).to_numpy(float), units[:, 7:], "sqeuclidean", 0.25),
    ]
    terms = [share * cdist(rows, own, name) / cdist(rows, rows, name).mean() for rows, own, name, share in blocks]
    np.testing.assert_allclose(som.transform(TABLE), sum(terms), rtol=0.02)  # Bray-Curtis's mean is from a sample
    np.testing.assert_array_equal(som.labels_, som.transform(TABLE).argmin(axis=1))
    of_species = som.transform(TABLE[SPECIES])
    np.testing.assert_allclose(of_species / terms[0], (of_species / terms[0]).mean(), rtol=1e-9)


@pytest.mark.parametrize("metric", oracle.METRICS)
def test_one_layer_is_the_plain_map(metric):
    settings = {"metric": metric, "scaling": "hellinger", "algorithm": "batch"}
    layered = SOM((3, 4), layers=[Layer(SPECIES)], **settings).fit(TABLE)
    np.testing.assert_array_equal(layered.labels_, SOM((3, 4), **settings).fit(TABLE[SPECIES]).labels_)


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
def test_no_layer_wins_by_its_width_or_units(metric):
    def labels(table, species):
        layers = [Layer(species), Layer(SOIL, scaling="range")]
        return SOM((3, 4), layers=layers, metric=metric, algorithm="batch").fit(table).labels_

    wider = TABLE.join(TABLE[SPECIES].add_suffix(" again"))
    np.testing.assert_array_equal(labels(wider, list(wider.drop(columns=[*SOIL, "habitat"]))), labels(TABLE, SPECIES))
    larger = TABLE.assign(**(1e6 * TABLE[SPECIES]))
    np.testing.assert_array_equal(labels(larger, SPECIES), labels(TABLE, SPECIES))


@pytest.mark.parametrize("metric", ["euclidean", "manhattan"])
def test_layers_of_one_metric_keep_its_tuned_search(metric):
    som = SOM((3, 4), layers="auto", metric=metric).fit(TABLE)
    assert som.metric_.name == metric
    oracle.assert_exact(som._rows(TABLE).data, som.codebook_, som.labels_, None, metric, som.metric_.weights)


def test_any_layer_is_predicted_from_the_others(som):
    assert (som.predict_layer(TABLE, "habitat").habitat == TABLE.habitat).mean() > 0.95
    soil = som.predict_layer(TABLE.drop(columns=SOIL), "soil")
    assert ((soil - TABLE[SOIL]).abs().mean() < [0.15, 50]).all()
    pd.testing.assert_frame_equal(
        som.predict_layer(TABLE.assign(pH=0, depth=0), 1), soil
    )  # its own values play no part
    assert som.predict_layer(TABLE[SOIL], "species").corrwith(TABLE[SPECIES]).min() > 0.85


def test_rows_may_lack_a_layer_and_have_it_imputed():
    gappy = TABLE.copy()
    gappy.loc[:19, SPECIES], gappy.loc[20:39, "habitat"] = np.nan, None
    filled = SOM((4, 6), layers=MIXED).fit(gappy).impute(gappy)
    pd.testing.assert_frame_equal(filled[40:], TABLE[40:], check_dtype=False)
    assert (filled.habitat == TABLE.habitat)[20:40].mean() >= 0.9
    assert filled[SPECIES][:20].corrwith(TABLE[SPECIES][:20]).min() > 0.7


def test_a_layer_of_weight_zero_is_learnt_but_not_matched():
    som = SOM((3, 4), layers=[Layer(SPECIES), Layer("depth", weight=0)]).fit(TABLE)
    np.testing.assert_array_equal(som.predict(TABLE.assign(depth=1e6)), som.labels_)
    assert som.predict_layer(TABLE, "depth").equals(som.predict_layer(TABLE, 1))
    assert som.predict_layer(TABLE, 1).depth.corr(TABLE.depth) > 0.95


def test_an_unseen_level_is_a_gap(som):
    with pytest.warns(SomlabWarning, match="never saw 'bog'"):
        units = som.predict(TABLE.assign(habitat="bog"))
    np.testing.assert_array_equal(units, som.predict(TABLE.drop(columns="habitat")))


def test_a_misspelt_layer_is_not_dropped_in_silence(som):
    with pytest.warns(SomlabWarning, match="capitals"):
        np.testing.assert_array_equal(som.predict(TABLE.rename(columns=str.upper)), som.labels_)
    with pytest.warns(SomlabWarning, match="lacks the layers of 'habitat'.*'biotope'"):
        som.predict(TABLE.rename(columns={"habitat": "biotope"}))


def test_imputing_keeps_the_type_of_the_table_and_of_a_category(som):
    only_fens = TABLE.assign(habitat=pd.Categorical(TABLE.habitat.where(TABLE.habitat == "fen")))
    assert list(som.impute(only_fens).habitat.cat.categories) == ["fen", "dune"]
    assert som.impute(pl.DataFrame(only_fens.astype({"habitat": object})))["habitat"].null_count() == 0


def test_a_row_may_lack_a_layer_that_a_transformer_scales():
    gappy = TABLE.assign(**TABLE[SOIL][5:])
    som = SOM((3, 4), layers=[Layer(SPECIES), Layer(SOIL, scaling=PCA(1))]).fit(gappy)
    np.testing.assert_array_equal(som.labels_[:5], som.predict(TABLE[SPECIES][:5]))


def test_whole_numbers_are_all_names_or_all_positions():
    table = TABLE[SPECIES].set_axis(["a", "b", "c", 1, 7], axis=1)
    chosen = [SOM((1, 2), layers=[Layer(each)]).fit(table).blocks_[0].columns for each in ([0, 1, 2], [1, 7])]
    assert chosen == [["a", "b", "c"], ["1", "7"]]


def test_auto_leaves_out_a_column_that_only_names_the_rows():
    with pytest.warns(SomlabWarning, match="never repeat.*'site'"):
        som = SOM((3, 4), layers="auto").fit(TABLE.assign(site=[f"s{row}" for row in range(120)]))
    np.testing.assert_array_equal(som.codebook_, SOM((3, 4), layers="auto").fit(TABLE).codebook_)


def test_it_is_saved_cloned_and_piped(som, tmp_path):
    som.save(tmp_path / "map.somlab")
    loaded = load(tmp_path / "map.somlab")
    assert loaded.layers == MIXED
    np.testing.assert_array_equal(loaded.transform(TABLE.iloc[:, ::-1]), som.transform(TABLE))
    np.testing.assert_array_equal(make_pipeline(clone(som)).fit(pl.DataFrame(TABLE)).predict(TABLE), som.labels_)
    assert not np.array_equal(loaded.partial_fit(TABLE[:30]).codebook_, som.codebook_)


def test_an_array_takes_positions_and_slices(tmp_path):
    layers = [Layer(slice(5), metric="cosine"), Layer([5, -1], scaling="standardize")]
    som = SOM((3, 4), layers=layers).fit(TABLE[SPECIES + SOIL].to_numpy())
    named = [Layer(slice("a", "e"), metric="cosine"), Layer(SOIL, scaling="standardize")]
    np.testing.assert_array_equal(som.labels_, SOM((3, 4), layers=named).fit(TABLE).labels_)
    som.save(tmp_path / "map.somlab")
    assert load(tmp_path / "map.somlab").layers == layers


@pytest.mark.parametrize("name", ["penguins", "dune_env"])
def test_a_mixed_table_trains_whole(reference_data, name):
    table = pd.read_csv(reference_data / f"{name}.csv", index_col=0)
    som = SOM(layers="auto").fit(table)
    assert {column for block in som.blocks_ for column in block.columns} == set(table)
    assert som.labels_.min() >= 0
    assert not som.impute(table).isna().any(axis=None)


@pytest.mark.parametrize(
    ("layers", "message"),
    [
        ([Layer(["pH", "salt"])], "Layer 0 names 'salt'"),
        ([Layer(SOIL), Layer([])], "Layer 1 names no column"),
        ([Layer(SOIL), Layer("pH")], "'pH' stands twice"),
        ([Layer(SOIL, weight=-1)], "weight of layer 0"),
        ([Layer(SOIL, weight=0)], "No layer has a weight"),
        ([Layer(SOIL, metric="nearest")], "In layer 0: .*nearest"),
        ([Layer(SPECIES), Layer(SOIL, metric="braycurtis", scaling="standardize")], "In layer 1: .*negative"),
        ([Layer(SOIL, name="a"), Layer(SPECIES, name="a")], "Two layers are named 'a'"),
        ([SPECIES, SOIL], "list of somlab.Layer"),
        ([], "No layer"),
    ],
)
def test_a_wrong_layer_is_named(layers, message):
    with pytest.raises(SomlabError, match=message):
        SOM(layers=layers).fit(TABLE)


def test_an_unknown_layer_cannot_be_predicted(som):
    with pytest.raises(SomlabError, match=r"no layer 'fish'.*'species', 'soil'"):
        som.predict_layer(TABLE, "fish")


def test_columns_named_by_numbers_come_back_as_numbers(tmp_path):
    table = pd.DataFrame(np.random.default_rng(0).random((20, 4)), columns=[400, 500, "7", 2.5])
    SOM((2, 2), layers=[Layer(slice(0, 3)), Layer([2.5])], epochs=2).fit(table).save(tmp_path / "map.somlab")
    som = load(tmp_path / "map.somlab")
    assert list(som.predict_layer(table[[2.5]], 0)) == [400, 500, "7"]
    assert list(som.impute(table[[2.5]])) == [2.5, 400, 500, "7"]
