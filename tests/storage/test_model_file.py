import io
import json
import os
import signal
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn import preprocessing
from sklearn.decomposition import PCA, TruncatedSVD
from sklearn.exceptions import NotFittedError
from sklearn.feature_selection import VarianceThreshold
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline

from somlab import SOM, SomlabError, load
from somlab.core.scalings import SCALINGS

TABLE = pd.DataFrame(np.random.default_rng(0).poisson(5, (30, 4)), columns=["Truite é", "=1+1", "<b>", "007"])
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs fork and resource limits")
TRANSFORMERS = [
    preprocessing.Binarizer(threshold=4),
    preprocessing.FunctionTransformer(np.log1p, np.expm1),
    preprocessing.MaxAbsScaler(),
    preprocessing.MinMaxScaler(),
    preprocessing.Normalizer(),
    preprocessing.PowerTransformer(),
    preprocessing.QuantileTransformer(n_quantiles=10),
    preprocessing.RobustScaler(),
    preprocessing.StandardScaler().set_output(transform="pandas"),
    TruncatedSVD(random_state=0),
    VarianceThreshold(),
    make_pipeline(SimpleImputer(), preprocessing.StandardScaler(), PCA(2)),
]


@pytest.fixture
def path(tmp_path):
    SOM((2, 3), scaling="standardize", epochs=2).fit(TABLE).save(tmp_path / "map.somlab")
    return tmp_path / "map.somlab"


def rewrite(path, member, change):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    members[member] = change(members[member])
    with zipfile.ZipFile(path, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)


@pytest.mark.parametrize(
    "params",
    [
        *({"scaling": scaling} for scaling in (None, *SCALINGS, "arcsinh:5", "log1p,range", *TRANSFORMERS)),
        {"grid": "rect", "toroidal": True, "metric": "manhattan", "neighborhood": "bubble", "radius": (2, 0.5)},
        {"feature_weights": pd.Series([1, 2, 0, 4], TABLE.columns[::-1]), "init": TABLE[:6], "shape": np.array([2, 3])},
        {"feature_weights": range(4), "random_state": np.int64(3)},
    ],
    ids=lambda params: str(next(iter(params.values())))[:20],
)
def test_a_loaded_model_answers_and_refits_as_the_saved_one(params, tmp_path):
    som = SOM((2, 3), epochs=2).set_params(**params).fit(TABLE)
    som.metadata_["unit_clusters"] = [1, 1, 2, 2, 3, 3]
    som.save(tmp_path / "first.somlab")
    loaded = load(str(tmp_path / "first.somlab"))
    loaded.save(tmp_path / "second.somlab")
    assert (tmp_path / "first.somlab").read_bytes() == (tmp_path / "second.somlab").read_bytes()
    assert loaded.metadata_ == som.metadata_
    np.testing.assert_array_equal(loaded.transform(TABLE.iloc[:, ::-1]), som.transform(TABLE))
    np.testing.assert_array_equal(loaded.umatrix(), som.umatrix())
    np.testing.assert_array_equal(loaded.labels_, som.labels_)
    np.testing.assert_array_equal(loaded.fit(TABLE).codebook_, som.codebook_)


def test_a_model_of_format_1_still_loads():
    """Saved by somlab 0.1.0, from the simulated TABLE. Never write it again: users hold files like it."""
    som = load(Path(__file__).with_name("format-1.somlab"))
    assert (som.shape_, som.metric, som.feature_names_in_.tolist()) == ((2, 3), "manhattan", list(TABLE))
    rows = pd.DataFrame([[1, 9, 4, 6], [8, 2, 5, 5], [5, 5, 11, 1]], columns=TABLE.columns)
    assert som.predict(rows).tolist() == [1, 2, 3]
    assert som.quantization_error(rows) == pytest.approx(3.81244577)


def test_the_file_holds_json_and_plain_arrays(path):
    with zipfile.ZipFile(path) as archive:
        assert json.loads(archive.read("model.json"))["version"] == 2
        for name in set(archive.namelist()) - {"model.json"}:
            assert np.load(io.BytesIO(archive.read(name)), allow_pickle=False).dtype.kind in "fi"


def test_what_belongs_to_one_run_is_left_out(tmp_path):
    som = SOM((1, 2), callback=lambda _: False, random_state=np.random.default_rng(0)).fit(TABLE)
    som.save(tmp_path / "map.somlab")
    loaded = load(tmp_path / "map.somlab")
    assert loaded.callback is loaded.random_state is None


class MyScaler(preprocessing.StandardScaler):
    pass


def halve(values):
    return values / 2


@pytest.mark.parametrize(
    ("scaling", "name"),
    [(MyScaler(), "MyScaler"), (make_pipeline(preprocessing.FunctionTransformer(halve)), "halve")],
)
def test_a_users_own_code_is_refused_by_name_and_the_earlier_file_stays(path, scaling, name):
    before = path.read_bytes()
    with pytest.raises(SomlabError, match=f"{name} cannot be stored"):
        SOM((1, 2), scaling=scaling).fit(TABLE).save(path)
    assert path.read_bytes() == before


def test_an_interrupted_save_leaves_the_earlier_file_and_no_other(path, monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    before, som = path.read_bytes(), SOM((1, 2)).fit(TABLE)
    monkeypatch.setattr(np, "save", interrupt)
    with pytest.raises(KeyboardInterrupt):
        som.save(path)
    assert path.read_bytes() == before
    assert list(path.parent.iterdir()) == [path]


def test_saving_needs_a_fit_and_a_place(path):
    with pytest.raises(NotFittedError):
        SOM().save(path)
    for place in (path.parent, path.parent / "absent" / "map.somlab"):
        with pytest.raises(SomlabError, match=place.name):
            load(path).save(place)


def test_a_model_that_would_not_load_is_not_saved(path):
    som = load(path)
    som.codebook_ = som.codebook_[:2]
    with pytest.raises(SomlabError, match="codebook_"):
        som.save(path)


def test_a_newer_file_asks_for_an_upgrade(path):
    rewrite(path, "model.json", lambda text: json.dumps({"format": "somlab model", "version": 3}))
    with pytest.raises(SomlabError, match="newer somlab"):
        load(path)


def test_a_file_cut_short_or_of_another_kind(path):
    whole = path.read_bytes()
    for content in (b"", b"site,a\n1,2\n", *(whole[:end] for end in range(1, len(whole), 97))):
        path.write_bytes(content)
        with pytest.raises(SomlabError, match="damaged"):
            load(path)


def test_a_changed_byte_is_noticed_or_harmless(path):
    whole, expected = path.read_bytes(), load(path).transform(TABLE)
    refusals = []
    for place in range(0, len(whole), 7):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 0x15]) + whole[place + 1 :])
        try:
            np.testing.assert_array_equal(load(path).transform(TABLE), expected)
        except SomlabError as refusal:
            refusals.append(str(refusal))
    assert refusals
    assert all("damaged" in refusal for refusal in refusals)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ('"SOM"', '"SomlabError"'),
        ('"rows": 2', '"rows": 20'),
        ('"n_features_in_": 4', '"n_features_in_": 3'),
        ('"labels_"', '"predict"'),
        ('"metadata_"', '"other_"'),
        ('"007"', '"007", "008"'),
    ],
)
def test_a_document_whose_parts_do_not_fit(path, old, new):
    rewrite(path, "model.json", lambda text: text.decode().replace(old, new))
    with pytest.raises(SomlabError, match="damaged"):
        load(path)


@pytest.mark.parametrize(("setting", "old"), [("metric", '"euclidean"'), ("scaling", '"standardize"')])
def test_an_unknown_metric_or_scaling_is_named(path, setting, old):
    rewrite(path, "model.json", lambda text: text.decode().replace(old, '"unknown"'))
    with pytest.raises(SomlabError, match=f"needs the {setting} 'unknown', which is not defined"):
        load(path)


@pytest.mark.parametrize("array", [np.array([{}]), np.zeros(1), np.full(4, np.nan), np.array(list("abcd"))])
@pytest.mark.parametrize("number", range(4))
def test_an_array_that_does_not_fit(path, array, number):
    content = io.BytesIO()
    np.save(content, array)
    rewrite(path, f"arrays/{number}.npy", lambda _: content.getvalue())
    with pytest.raises(SomlabError, match="damaged"):
        load(path)


def test_saving_replaces_a_model_of_any_name_but_never_a_table(tmp_path):
    som = SOM.from_codebook([[0.0], [1.0]], (1, 2))
    som.save(tmp_path / "map.bin")
    som.save(tmp_path / "map.bin")
    (tmp_path / "fish.csv").write_text("site,trout\n")
    with pytest.raises(SomlabError, match="choose another name"):
        som.save(tmp_path / "fish.csv")
    assert (tmp_path / "fish.csv").read_text() == "site,trout\n"


def test_a_parameter_that_scikit_learn_has_gained_since_takes_its_default(path):
    som = SOM((2, 3), scaling=preprocessing.MinMaxScaler(), epochs=2).fit(TABLE)
    som.save(path)
    rewrite(path, "model.json", lambda text: text.decode().replace('"clip": false', '"dropped_since": 0'))
    np.testing.assert_array_equal(load(path).transform(TABLE), som.transform(TABLE))


def test_one_array_cannot_be_multiplied_to_fill_the_memory(path):
    rewrite(path, "model.json", lambda text: text.decode().replace("arrays/1.npy", "arrays/2.npy"))
    with pytest.raises(SomlabError, match="damaged"):
        load(path)


@posix_only
def test_a_full_disk_leaves_the_earlier_file_and_no_other(path):
    import resource

    before, limits = path.read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    large = SOM.from_codebook(np.ones((1000, 1000)), (10, 100))
    resource.setrlimit(resource.RLIMIT_FSIZE, (4_000_000, limits[1]))  # the system then refuses in mid-write
    try:
        with pytest.raises(SomlabError, match=path.name):
            large.save(path)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert (path.read_bytes(), list(path.parent.iterdir())) == (before, [path])


@posix_only
@pytest.mark.filterwarnings("ignore:This process .* is multi-threaded")
def test_a_kill_during_a_save_leaves_the_earlier_file_and_does_not_hinder_the_next(path):
    before, som = path.read_bytes(), SOM((1, 2)).fit(TABLE)
    if (child := os.fork()) == 0:
        try:
            np.save = lambda *_, **__: os.kill(os.getpid(), signal.SIGKILL)
            som.save(path)
        finally:
            os._exit(0)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGKILL
    assert path.read_bytes() == before
    som.save(path)
    assert load(path).shape_ == (1, 2)


def test_a_tilde_is_the_home_folder_as_for_tables(path, monkeypatch):
    monkeypatch.setenv("HOME", str(path.parent))
    monkeypatch.setenv("USERPROFILE", str(path.parent))
    load("~/map.somlab").save("~/copy.somlab")
    assert path.with_name("copy.somlab").read_bytes() == path.read_bytes()
