"""Opening a model file."""

from os import PathLike
from typing import Any

from somlab.estimators.competitive import CompetitiveLearning, DotProductSOM
from somlab.estimators.gases import GrowingNeuralGas, NeuralGas
from somlab.estimators.lvq import LVQ
from somlab.estimators.outliers import SOMOutlierDetector
from somlab.estimators.perceptron import Perceptron
from somlab.estimators.sammon import Sammon
from somlab.estimators.saving import RECORDS, is_fitted_name
from somlab.estimators.som import SOM
from somlab.estimators.supervised import SOMClassifier, SOMRegressor
from somlab.storage.model_file import damage_explained, read_model

_ESTIMATORS = (
    SOM,
    SOMClassifier,
    SOMRegressor,
    CompetitiveLearning,
    DotProductSOM,
    NeuralGas,
    GrowingNeuralGas,
    LVQ,
    SOMOutlierDetector,
    Perceptron,
    Sammon,
)


def load(path: str | PathLike[str]) -> Any:
    """The estimator that `save` wrote to `path`. Loading runs no code from the file."""
    model = read_model(path, RECORDS)
    with damage_explained(path):
        return _restored(model)


def _restored(model: dict[str, Any]) -> Any:
    estimator: Any = {kind.__name__: kind for kind in _ESTIMATORS}[model["estimator"]](**model["parameters"])
    fitted = model["fitted"] | {name: _restored(inner) for name, inner in model.get("inner", {}).items()}
    if not all(map(is_fitted_name, fitted)):
        raise KeyError("fitted")
    vars(estimator).update(fitted)
    estimator._check_fitted_state()
    return estimator
