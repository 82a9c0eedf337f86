"""`errors=`: matching by chi-square, and an update weighted by 1 / e^2."""

import dask.array as da
import numpy as np
import oracle
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import config_context
from sklearn.model_selection import cross_val_score

from somlab import SOM, SomlabError, SomlabWarning, analyze, load

pytestmark = pytest.mark.filterwarnings("ignore::somlab.SomlabWarning")
RNG = np.random.default_rng(0)
ROWS, ERRORS = RNG.normal(size=(200, 4)), RNG.lognormal(size=(200, 4))


def chi_square(rows, errors, units, weights=1):
    """(rows, units)"""
    terms = ((rows[:, None].astype(float) - units) / errors[:, None]) ** 2
    return np.nansum(weights * terms, axis=2)


@given(
    seed=st.integers(0, 999),
    n_units=st.sampled_from([2, 7, 33, 300, 1500, 4200]),
    n_columns=st.integers(1, 12),
    spread=st.sampled_from([0, 1, 6]),
    dtype=st.sampled_from([np.float32, np.float64]),
)
def test_the_search_is_exact(seed, n_units, n_columns, spread, dtype):
    rng = np.random.default_rng(seed)
    rows, errors = rng.normal(size=(30, n_columns)).astype(dtype), rng.lognormal(0, spread, (30, n_columns))
    rows[:, 1:][rng.random((30, n_columns - 1)) < 0.1] = np.nan
    errors[:, 1:][rng.random((30, n_columns - 1)) < 0.1] = np.inf
    units = rng.normal(size=(n_units, n_columns))[rng.integers(n_units, size=n_units)]  # with twins
    weights = rng.choice([0.5, 1, 3], n_columns)
    som = SOM.from_codebook(units, (1, n_units), feature_weights=weights)
    match, table = som.match(rows, errors), chi_square(rows, errors, units, weights)
    np.testing.assert_array_equal(som.predict(rows, errors), match.unit)
    for chosen in (match.unit, match.second):
        np.testing.assert_allclose(table[range(30), chosen], table.min(axis=1), rtol=1e-4)
        for row, unit in enumerate(chosen):
            assert not ((units[:unit] == units[unit]).all(axis=1) & np.isfinite(table[row, :unit])).any()
        table[range(30), chosen] = np.inf


def test_an_epoch_is_the_weighted_batch_rule():
    errors, weights, start = ERRORS.copy(), RNG.integers(0, 3, 200) * 1.0, ROWS[:12]
    errors[::7, 2] = np.inf
    som = SOM((3, 4), algorithm="batch", epochs=1, radius=1, init=start).fit(ROWS, sample_weight=weights, errors=errors)
    pulls = oracle.neighborhood(oracle.grid_distances((3, 4)), 1)[chi_square(ROWS, errors, start).argmin(axis=1)]
    shares = weights[:, None] / errors**2
    np.testing.assert_allclose(som.codebook_, pulls.T @ (shares * ROWS) / (pulls.T @ shares), rtol=1e-10)
    np.testing.assert_array_equal(som.labels_, chi_square(ROWS, errors, som.codebook_).argmin(axis=1))


def test_errors_of_one_give_the_plain_map():
    rows = np.where(RNG.random(ROWS.shape) < 0.1, np.nan, ROWS)
    plain, som = (SOM((3, 4), algorithm="batch").fit(rows, errors=errors) for errors in (None, np.ones(4)))
    np.testing.assert_allclose(som.codebook_, plain.codebook_, atol=1e-12)
    np.testing.assert_allclose(som.transform(rows, np.ones(4)), plain.transform(rows), atol=1e-12)


@pytest.mark.parametrize("scaling", [None, "standardize"])
def test_a_value_with_an_infinite_error_leaves_no_trace(scaling):
    undetected = RNG.random(ROWS.shape) < 0.1
    marked = SOM((3, 4), scaling=scaling).fit(
        np.where(undetected, 99, ROWS), errors=np.where(undetected, np.inf, ERRORS)
    )
    gappy = SOM((3, 4), scaling=scaling).fit(np.where(undetected, np.nan, ROWS), errors=ERRORS)
    np.testing.assert_array_equal(marked.codebook_, gappy.codebook_)
    masked = SOM((3, 4), scaling=scaling).fit(ROWS, errors=np.ma.array(ERRORS, mask=undetected))
    np.testing.assert_array_equal(masked.codebook_, gappy.codebook_)


def test_chi_square_does_not_depend_on_a_linear_scaling():
    rows, errors = ROWS * [1, 10, 100, 1000] + 5, ERRORS * [1, 10, 100, 1000]
    som = SOM((3, 4), scaling="standardize").fit(rows, errors=errors)
    expected = chi_square(rows, errors, som.scaler_.inverse_transform(som.codebook_))
    np.testing.assert_allclose(som.transform(rows, errors) ** 2, expected, rtol=1e-9)


def test_named_errors_follow_their_columns_and_rows():
    table, errors = (pd.DataFrame(values, columns=list("ugri")).rename(index=str) for values in (ROWS, ERRORS))
    som = SOM((3, 4)).fit(table, errors=errors)
    turned = table[list("irgu")]
    for given_as in (errors.iloc[::-1, ::-1], errors, ERRORS[:, ::-1], errors[list("irgu")].add_suffix("_err")):
        np.testing.assert_array_equal(som.predict(turned, errors=given_as), som.labels_)
    with pytest.raises(SomlabError, match="another order"):  # numbers may be names, or only positions
        som.predict(table.rename(index=int), errors=errors.rename(index=int)[::-1])


def test_sampled_epochs_threads_saving_and_a_checkpoint(tmp_path):
    rows, errors = RNG.normal(size=(30_000, 3)), RNG.lognormal(size=(30_000, 3))
    one = SOM((6, 6), n_jobs=1).fit(rows, errors=errors)
    SOM((6, 6), callback=lambda epoch: epoch.epoch == 9).fit(rows, errors=errors, checkpoint=tmp_path / "run")
    with pytest.raises(SomlabError, match="checkpoint"):
        SOM((6, 6)).fit(rows, errors=errors[::-1], checkpoint=tmp_path / "run")
    two = SOM((6, 6), n_jobs=2).fit(rows, errors=errors, checkpoint=tmp_path / "run")
    np.testing.assert_array_equal(one.codebook_, two.codebook_)
    one.save(tmp_path / "map.somlab")
    np.testing.assert_array_equal(load(tmp_path / "map.somlab").predict(rows, errors=errors), two.labels_)


@pytest.mark.parametrize("error", [0, -0.1, np.nan, -np.inf])
def test_an_impossible_error_names_its_cell(error):
    errors = ERRORS.copy()
    errors[5, 2] = error
    with pytest.raises(SomlabError, match="Row 5, column 'r' has an error of"):
        SOM().fit(pd.DataFrame(ROWS, columns=list("ugri")), errors=errors)


@pytest.mark.parametrize(
    ("settings", "rows", "errors", "message"),
    [
        ({}, ROWS, ERRORS[:9], "shape of X"),
        ({}, pd.DataFrame(ROWS, columns=list("ugri")), {"u": 0.1}, "all the columns of X or none"),
        ({}, pd.DataFrame(ROWS, columns=list("ugri")), pd.DataFrame(ERRORS, columns=list("irgU")), "or none"),
        ({}, ROWS, {"typo": 0.1}, "all the columns of X or none"),
        ({"metric": "manhattan"}, ROWS, ERRORS, "not Manhattan"),
        ({"scaling": "arcsinh"}, ROWS, ERRORS, "arcsinh"),
        ({"algorithm": "online"}, ROWS, ERRORS, "Online training"),
        ({"device": "cuda"}, ROWS, ERRORS, "device='cpu'"),
        ({"layers": "auto"}, ROWS, ERRORS, "Layers"),
        ({}, da.from_array(ROWS), ERRORS, "Dask"),
    ],
)
def test_what_cannot_take_them_says_so(settings, rows, errors, message):
    with pytest.raises(SomlabError, match=message):
        SOM(**settings).fit(rows, errors=errors)


FLUXES, NOISE = pd.DataFrame(ROWS, columns=list("ugri")), pd.DataFrame(ERRORS, columns=["du", "dg", "dr", "di"])


@pytest.fixture(scope="module")
def weighted(tmp_path_factory):
    SOM((4, 4)).fit(FLUXES, errors=NOISE).save(path := tmp_path_factory.mktemp("map") / "model.somlab")
    return load(path)


@pytest.mark.parametrize("errors", [NOISE, NOISE.iloc[:, ::-1], pd.concat([FLUXES, NOISE], axis=1)])
@pytest.mark.parametrize("rows", [FLUXES, FLUXES.iloc[:, ::-1]])
def test_errors_keep_the_partners_that_they_had_in_training(weighted, rows, errors):
    np.testing.assert_array_equal(
        weighted.predict(rows, errors), chi_square(ROWS, ERRORS, weighted.codebook_).argmin(1)
    )


def test_a_search_scores_by_chi_square(weighted):
    least = chi_square(ROWS, ERRORS, weighted.codebook_).min(axis=1)
    assert weighted.score(FLUXES, errors=NOISE) == pytest.approx(-np.sqrt(least).mean())
    with config_context(enable_metadata_routing=True):
        som = SOM((4, 4)).set_fit_request(errors=True).set_score_request(errors=True)
        found = cross_val_score(som, FLUXES, cv=[(np.arange(200), np.arange(200))], params={"errors": NOISE})
    assert found[0] == pytest.approx(-np.sqrt(least).mean())


def test_such_a_map_is_not_used_without_errors_unnoticed(weighted):
    with pytest.warns(SomlabWarning, match="trained with errors"):
        weighted.predict(FLUXES)
    with pytest.raises(SomlabError, match="analyze takes no errors"):
        analyze(weighted, FLUXES)
