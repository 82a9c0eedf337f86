"""Maps of layers, and inputs that only some maps take, through the analysis. The tables are simulated."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure
from matplotlib.text import Text
from scipy.sparse import csr_array

from somlab import SOM, Layer, SomlabError, SomlabWarning, analyze, calibrate, place
from somlab.report.findings import findings
from somlab.report.page import render_views
from somlab.tables.demo import simulated_meadows
from somlab.tables.options import ReadOptions
from somlab.workflow import placing

SPECIES, ENV = simulated_meadows(32, 20)
NUMBER, OTHER = ENV.select_dtypes("number").columns[:2]
TABLE = SPECIES.join(ENV[[NUMBER, "habitat"]])
LEVELS = [f"habitat={level}" for level in sorted(ENV["habitat"].unique())]


@pytest.fixture(scope="module")
def mixed():
    layers = [Layer(list(SPECIES), scaling="hellinger"), Layer([NUMBER, "habitat"], weight=0.5)]
    return analyze(SOM((3, 4), layers=layers).fit(TABLE), TABLE, ENV, 4, shuffles=99)


def test_each_level_of_a_category_is_a_variable(mixed):
    assert list(mixed.indicators.index) == list(mixed.units)[5:] == [*SPECIES, NUMBER, *LEVELS]
    assert mixed.samples["unit"].tolist() == mixed.som.labels_.tolist()
    np.testing.assert_allclose(mixed.units[LEVELS].sum(axis=1), 1)
    assert not mixed.community
    assert list(mixed.differences.values["variable"]) == [*SPECIES, NUMBER]
    assert mixed.training_curve.iloc[-1] == pytest.approx(mixed.quality.quantization_error)
    assert LEVELS[0] in [text.get_text() for text in mixed.som.plot.plane(LEVELS[0], Figure().gca()).findobj(Text)]


def test_what_made_the_map_is_not_tested_as_if_it_had_not(mixed):
    tested = mixed.environment["p_value"].dropna().index
    assert OTHER in tested
    assert not {NUMBER, "habitat"} & {*tested, *mixed.overlays, *mixed.agreement}
    page = render_views(mixed, None, str)
    assert "Not tested, since they helped to make the map: habitat." in page
    assert "weighted 1 and 0.5." in page


def test_a_copy_of_a_plain_maps_variable_is_not_tested_but_a_namesake_is():
    table = ENV[[NUMBER, OTHER]]
    env = table.assign(**{OTHER: table[OTHER].to_numpy()[::-1]})
    analysis = analyze(SOM((2, 2), scaling="standardize").fit(table), table, env, 1)
    assert list(analysis.environment.index) == [OTHER]


def test_the_levels_of_one_category_do_not_vouch_for_each_other():
    noise = pd.DataFrame(np.random.default_rng(0).choice(["yes", "no"], (60, 12))).add_prefix("q")
    analysis = analyze(SOM((3, 3), layers="auto").fit(noise), noise, shuffles=199)
    assert analysis.structure.verdict == "none"
    assert not analysis.indicators["marks"].any()
    assert "differences" not in analysis.suited
    assert "No variable was shown to mark a cluster." in findings(analysis)


def test_layers_of_species_alone_are_a_community():
    som = SOM((2, 2), layers=[Layer(slice(10)), Layer(slice(10, 20))], scaling="hellinger").fit(SPECIES.to_numpy())
    analysis = analyze(som, SPECIES.to_numpy(), ENV, 1)
    assert analysis.community
    assert list(analysis.table)[:2] == ["x0", "x1"]


@pytest.mark.parametrize("large", [False, True])
def test_a_file_is_placed_with_its_categories_and_without_the_columns_of_no_layer(mixed, tmp_path, monkeypatch, large):
    table = TABLE.assign(observer=["Ann", "Bo"] * 16)
    som = calibrate(SOM((3, 4), layers=mixed.som.layers, epochs=2).fit(table), table)
    (new := table.assign(habitat=TABLE["habitat"].to_numpy()[::-1])).to_csv(tmp_path / "new.csv")
    monkeypatch.setattr(placing, "worth_streaming", lambda *_: large)
    with pytest.warns(SomlabWarning) as told, (tmp_path / "placed.csv").open("wb") as stream:
        placing.write_placements(som, [tmp_path / "new.csv"], ReadOptions(), stream)
    assert not any("habitat" in str(each.message) for each in told)
    np.testing.assert_allclose(pd.read_csv(tmp_path / "placed.csv")["distance"], som.match(new).distance, rtol=1e-5)


def test_a_file_is_placed_on_a_map_of_categories_alone(tmp_path):
    table = ENV[["habitat"]].assign(observer=["Ann", "Bo"] * 16)
    som = SOM((2, 3), layers="auto", epochs=2).fit(table)
    table.to_csv(tmp_path / "new.csv")
    with pytest.warns(SomlabWarning, match="Novelty is left empty"):
        assert place(som, tmp_path / "new.csv")["unit"].tolist() == som.labels_.tolist()


def test_sparse_rows_are_refused_and_their_dense_form_is_taken():
    rows = csr_array(SPECIES.to_numpy(float))
    som = SOM((2, 2)).fit(rows)
    with pytest.raises(SomlabError, match=r"analyze cannot take a sparse matrix: pass X.toarray\(\)"):
        analyze(som, rows)
    assert analyze(som, rows.toarray(), n_clusters=1).samples["unit"].tolist() == som.labels_.tolist()
