"""Python values as JSON and plain arrays, and back. Only listed kinds are rebuilt, so a file can run no code."""

import dataclasses
import math
from collections.abc import Callable, Iterator, Mapping
from datetime import date
from typing import Any

import numpy as np
import pandas as pd

from somlab.compute.compiler import Array
from somlab.errors import SomlabError


def _transformers() -> Iterator[type]:
    """The scikit-learn classes that can be stored. They are slow to import, so the rarer ones come only if needed."""
    from sklearn import pipeline
    from sklearn import preprocessing as pre

    yield from (pre.Binarizer, pre.FunctionTransformer, pre.MaxAbsScaler, pre.MinMaxScaler, pre.Normalizer)
    yield from (pre.PowerTransformer, pre.QuantileTransformer, pre.RobustScaler, pre.StandardScaler, pipeline.Pipeline)
    from sklearn import decomposition, feature_selection, impute

    yield from (
        decomposition.PCA,
        decomposition.TruncatedSVD,
        feature_selection.VarianceThreshold,
        impute.SimpleImputer,
    )


class Encoder:
    """Anything that JSON lacks becomes an object with one key, which names its kind.

    A record is a dataclass. One that holds code lists the fields to keep in `STORED`, and `restored` rebuilds it.
    """

    def __init__(self, records: Mapping[str, type]) -> None:
        self.record_names = {kind: name for name, kind in records.items()}
        self.arrays: dict[str, Array] = {}

    def encode(self, value: Any) -> Any:
        kind = type(value)
        if isinstance(value, np.generic):
            return self.encode(value.item())
        if isinstance(value, float) and not math.isfinite(value):
            return {"float": repr(value)}
        if value is None or isinstance(value, bool | int | float | str):
            return value
        if isinstance(value, list | range):
            return [self.encode(item) for item in value]
        if isinstance(value, tuple):
            return {"tuple": self.encode(list(value))}
        if isinstance(value, slice):
            return {"slice": self.encode([value.start, value.stop, value.step])}
        if isinstance(value, pd.Interval):  # the labels that `pandas.cut` makes
            return {"interval": self.encode([value.left, value.right, value.closed])}
        if isinstance(value, date):
            return {"date" if kind is date else "timestamp": value.isoformat()}
        if isinstance(value, dict | pd.Series):
            if all(isinstance(key, str) for key, _ in value.items()):
                return {"dict": {key: self.encode(item) for key, item in value.items()}}
            return {"pairs": [self.encode(list(pair)) for pair in value.items()]}
        if isinstance(value, np.ndarray | pd.DataFrame):
            return self._encode_array(np.asarray(value))
        if isinstance(value, np.dtype):
            return {"dtype": value.str}
        if isinstance(value, np.ufunc) and getattr(np, name := value.__name__, None) is value:
            return {"ufunc": name}
        if kind in self.record_names:
            names = getattr(value, "STORED", None) or [field.name for field in dataclasses.fields(value)]
            fields = {name: getattr(value, name) for name in names}
            return {"record": [self.record_names[kind], self.encode(fields)]}
        if kind in _transformers():
            return {"sklearn": [kind.__name__, self.encode(value.__getstate__())]}
        storable = ", ".join(each.__name__ for each in _transformers())
        raise SomlabError(
            f"{getattr(value, '__name__', kind.__name__)} cannot be stored without pickle, which a model file never "
            f"holds: apply it before the map, or use a named scaling or one of {storable}."
        )

    def _encode_array(self, array: Array) -> Any:
        if array.dtype == object:
            return {"objects": self.encode(array.tolist())}
        name = f"arrays/{len(self.arrays)}.npy"
        self.arrays[name] = array
        return {"array": name}


class Decoder:
    def __init__(self, records: Mapping[str, type], read_array: Callable[[str], Array]) -> None:
        self.records, self.read_array = records, read_array

    def decode(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self.decode(item) for item in value]
        if not isinstance(value, dict):
            return value
        ((kind, content),) = value.items()
        match kind:
            case "float":
                return float(content)
            case "interval":
                return pd.Interval(*self.decode(content))
            case "date":
                return date.fromisoformat(content)
            case "timestamp":
                return pd.Timestamp(content)
            case "tuple":
                return tuple(self.decode(content))
            case "slice":
                return slice(*self.decode(content))
            case "dict":
                return {key: self.decode(item) for key, item in content.items()}
            case "pairs":
                return dict(self.decode(content))
            case "array":
                return self.read_array(content)
            case "objects":
                return np.array(self.decode(content), dtype=object)
            case "dtype":
                return np.dtype(content)
            case "ufunc" if isinstance(getattr(np, content), np.ufunc):
                return getattr(np, content)
            case "record":
                record = self.records[content[0]]
                return getattr(record, "restored", record)(**self.decode(content[1]))
            case "sklearn":
                return _rebuilt(content[0], self.decode(content[1]))
        raise ValueError(kind)


def _rebuilt(name: str, attributes: dict[str, Any]) -> Any:
    """A parameter that scikit-learn has gained since the file was saved takes its default."""
    kind = next((each for each in _transformers() if each.__name__ == name), None)
    if kind is None:
        raise KeyError(name)
    transformer = kind([]) if name == "Pipeline" else kind()
    transformer.__setstate__(attributes)
    return transformer
