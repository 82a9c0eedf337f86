import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

from somlab.storage.values import Decoder, Encoder

plain = st.none() | st.booleans() | st.integers() | st.floats() | st.text()
numbers = arrays(st.sampled_from([np.float32, np.float64, np.int64, np.bool_]), array_shapes(min_dims=0, min_side=0))
keys = st.integers() | st.sampled_from(["tuple", "array", "dict", "sklearn", "a"])
nested = st.recursive(plain | numbers, lambda inner: st.lists(inner) | st.tuples(inner) | st.dictionaries(keys, inner))


@given(nested)
def test_a_value_comes_back_as_it_was(value):
    encoder = Encoder({})
    text = json.dumps(encoder.encode(value), allow_nan=False)
    assert repr(Decoder({}, encoder.arrays.__getitem__).decode(json.loads(text))) == repr(value)


@pytest.mark.parametrize(
    "document",
    [{"ufunc": "load"}, {"sklearn": ["Memory", {"dict": {}}]}, {"record": ["Path", {"dict": {}}]}, {"pickle": ""}],
)
def test_only_listed_kinds_are_rebuilt(document):
    with pytest.raises((KeyError, ValueError)):
        Decoder({}, np.load).decode(document)
