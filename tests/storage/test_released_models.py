"""Files of each format, from simulated counts, with the answers that they gave when saved. Never write them again."""

import io
import json
import os
import random
import warnings
import zipfile
from contextlib import suppress
from copy import deepcopy
from functools import reduce
from operator import getitem
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from somlab import SomlabError, load, place

FOLDER = Path(__file__).with_name("released")
ANSWERS = json.loads((FOLDER / "answers.json").read_text())
ROWS = pd.DataFrame([[1, 9, 4, 6], [8, 2, 5, 5], [5, 5, 11, 1]], columns=["Truite é", "=1+1", "<b>", "007"])
pytestmark = pytest.mark.filterwarnings("ignore::sklearn.exceptions.InconsistentVersionWarning")
each_file = pytest.mark.parametrize("name", ANSWERS)


def members_of(path):
    with zipfile.ZipFile(path) as archive:
        members = {name: archive.read(name) for name in archive.namelist()}
    return json.loads(members.pop("model.json")), members


def places_in(node, path=(), most=3):
    """The path to every value of a document; of a long list, to its first few."""
    children = node.items() if isinstance(node, dict) else enumerate(node[:most]) if isinstance(node, list) else ()
    for key, child in children:
        yield (*path, key)
        yield from places_in(child, (*path, key), most)


@each_file
def test_it_answers_as_it_did(name):
    model = load(FOLDER / f"{name}.somlab")
    if name == "Sammon":
        answer = model.embedding_[:3]
    else:
        method = next(
            each for each in ("transform", "decision_function", "predict_proba", "predict") if hasattr(model, each)
        )
        answer = getattr(model, method)(ROWS.iloc[:, ::-1])
    np.testing.assert_allclose(answer, ANSWERS[name], rtol=1e-12)


@each_file
def test_nothing_in_it_is_lost(name, tmp_path):
    load(FOLDER / f"{name}.somlab").save(tmp_path / "again.somlab")
    (old, old_arrays), (new, new_arrays) = members_of(FOLDER / f"{name}.somlab"), members_of(tmp_path / "again.somlab")
    assert old_arrays == new_arrays
    for where in places_in(old["model"], ("model",), most=None):
        value = reduce(getitem, where, old)
        if not isinstance(value, dict | list) and where[-1] != "_sklearn_version":
            assert reduce(getitem, where, new) == value, where


def test_the_commands_model_keeps_its_clusters_and_what_is_ordinary():
    placed = place(load(FOLDER / "command.somlab"), ROWS)
    assert placed[["unit", "cluster"]].to_numpy().tolist() == [[5, 5], [1, 2], [4, 1]]
    assert placed["novel"].tolist() == [False, False, True]


GONE = object()
ODD_VALUES = [GONE, None, True, -1, 0, 10**30, 2.5, "", "hex", [], [[1]], {"dict": {}}, {"float": "nan"}]
ODD_VALUES += [{"tuple": [1]}, {"objects": [1, "a", None, 2]}, {"ufunc": "add"}, {"array": "arrays/0.npy"}]
ODD_ARRAYS = [
    *(lambda a, kind=kind: np.ones(a.shape, kind) for kind in (">f8", "f2", "i1", "c16", "U3", "?", "M8[s]")),
    *(lambda a, value=value: np.full(a.shape, value) for value in (np.nan, np.inf, -1, 0, 10**9)),
    lambda a: a[:0],
    lambda a: a[1:],
    lambda a: a[None],
    lambda a: a.T,
    lambda a: a.flat[0],
]


def changed(document, arrays, where, odd):
    document, arrays = deepcopy(document), dict(arrays)
    if where in arrays:
        np.save(content := io.BytesIO(), odd(np.load(io.BytesIO(arrays[where]))))
        arrays[where] = content.getvalue()
    elif odd is GONE:
        del reduce(getitem, where[:-1], document)[where[-1]]
    else:
        reduce(getitem, where[:-1], document)[where[-1]] = odd
    return arrays | {"model.json": json.dumps(document)}


def use(path):
    model, gappy = load(path), ROWS.mask(ROWS == 9)
    repr(model)
    calls = dict.fromkeys(["umatrix", "get_feature_names_out"], ()) | {"save": [path]}
    calls |= {"predict": [ROWS], "transform": [gappy], "impute": [gappy], "partial_fit": [ROWS]}
    for method, arguments in calls.items():
        with suppress(SomlabError):
            if hasattr(model, method):
                getattr(model, method)(*arguments)


@each_file
def test_a_file_with_one_part_changed_works_or_is_refused(name, tmp_path):
    """A seeded sample of the changes, or with SOMLAB_FUZZ=all each of them."""
    document, arrays = members_of(FOLDER / f"{name}.somlab")
    changes = [(where, odd) for where in places_in(document) for odd in ODD_VALUES]
    changes += [(where, odd) for where in arrays for odd in ODD_ARRAYS]
    escaped = []
    for where, odd in changes if os.environ.get("SOMLAB_FUZZ") == "all" else random.Random(0).sample(changes, 80):
        with warnings.catch_warnings(action="ignore"):
            with zipfile.ZipFile(tmp_path / "odd.somlab", "w") as archive:
                for member, content in changed(document, arrays, where, odd).items():
                    archive.writestr(member, content)
            try:
                use(tmp_path / "odd.somlab")
            except Exception as error:
                escaped += [] if isinstance(error, SomlabError) else [(where, odd, error)]
    assert escaped == []
