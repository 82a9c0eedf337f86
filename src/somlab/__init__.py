"""Self-organizing maps and their kin."""

import gc
from importlib import import_module
from typing import TYPE_CHECKING, Any

from somlab.version import __version__ as __version__

if TYPE_CHECKING:
    from somlab.analysis.analyze import analyze as analyze
    from somlab.analysis.fields import occurrence as occurrence
    from somlab.analysis.group_statistics import indval as indval
    from somlab.analysis.ordination import ordinate as ordinate
    from somlab.analysis.training import compare_shapes as compare_shapes
    from somlab.data.layers import Layer as Layer
    from somlab.errors import AmbiguousTable as AmbiguousTable
    from somlab.errors import Cancelled as Cancelled
    from somlab.errors import SomlabError as SomlabError
    from somlab.errors import SomlabWarning as SomlabWarning
    from somlab.estimators.competitive import CompetitiveLearning as CompetitiveLearning
    from somlab.estimators.competitive import DotProductSOM as DotProductSOM
    from somlab.estimators.gases import GrowingNeuralGas as GrowingNeuralGas
    from somlab.estimators.gases import NeuralGas as NeuralGas
    from somlab.estimators.loading import load as load
    from somlab.estimators.lvq import LVQ as LVQ
    from somlab.estimators.novelty import calibrate as calibrate
    from somlab.estimators.online import fit_together as fit_together
    from somlab.estimators.outliers import SOMOutlierDetector as SOMOutlierDetector
    from somlab.estimators.perceptron import Perceptron as Perceptron
    from somlab.estimators.placing import place as place
    from somlab.estimators.sammon import Sammon as Sammon
    from somlab.estimators.som import SOM as SOM
    from somlab.estimators.som_pak import read_cod as read_cod
    from somlab.estimators.som_pak import write_cod as write_cod
    from somlab.estimators.supervised import SOMClassifier as SOMClassifier
    from somlab.estimators.supervised import SOMRegressor as SOMRegressor
    from somlab.tables.files import Files as Files
    from somlab.tables.reading import read_table as read_table
    from somlab.tables.recipe import Recipe as Recipe
    from somlab.workflow.events import Decision as Decision
    from somlab.workflow.events import Progress as Progress
    from somlab.workflow.field_mapping import map_field as map_field
    from somlab.workflow.field_result import FieldResult as FieldResult
    from somlab.workflow.mapping import map_table as map_table
    from somlab.workflow.result import MapResult as MapResult

# Each name is imported on first use, so that `import somlab` and `somlab --help` answer at once.
_HOMES = {
    "AmbiguousTable": "somlab.errors",
    "Recipe": "somlab.tables.recipe",
    "CompetitiveLearning": "somlab.estimators.competitive",
    "DotProductSOM": "somlab.estimators.competitive",
    "Files": "somlab.tables.files",
    "GrowingNeuralGas": "somlab.estimators.gases",
    "LVQ": "somlab.estimators.lvq",
    "NeuralGas": "somlab.estimators.gases",
    "Perceptron": "somlab.estimators.perceptron",
    "Sammon": "somlab.estimators.sammon",
    "fit_together": "somlab.estimators.online",
    "SOM": "somlab.estimators.som",
    "SOMClassifier": "somlab.estimators.supervised",
    "SOMRegressor": "somlab.estimators.supervised",
    "Layer": "somlab.data.layers",
    "SOMOutlierDetector": "somlab.estimators.outliers",
    "SomlabError": "somlab.errors",
    "SomlabWarning": "somlab.errors",
    "analyze": "somlab.analysis.analyze",
    "compare_shapes": "somlab.analysis.training",
    "indval": "somlab.analysis.group_statistics",
    "ordinate": "somlab.analysis.ordination",
    "load": "somlab.estimators.loading",
    "calibrate": "somlab.estimators.novelty",
    "place": "somlab.estimators.placing",
    "read_cod": "somlab.estimators.som_pak",
    "write_cod": "somlab.estimators.som_pak",
    "read_table": "somlab.tables.reading",
    "map_table": "somlab.workflow.mapping",
    "MapResult": "somlab.workflow.result",
    "map_field": "somlab.workflow.field_mapping",
    "FieldResult": "somlab.workflow.field_result",
    "occurrence": "somlab.analysis.fields",
    "Progress": "somlab.workflow.events",
    "Decision": "somlab.workflow.events",
    "Cancelled": "somlab.errors",
}


def _imported_on_first_use(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'somlab' has no attribute {name!r}")
    collecting = gc.isenabled()
    gc.disable()  # what scikit-learn and Numba make as they load is no garbage, and searching it is slow
    try:
        globals()[name] = getattr(import_module(_HOMES[name]), name)
    finally:
        if collecting:
            gc.enable()
    return globals()[name]


if not TYPE_CHECKING:  # a type checker would let every misspelt name through
    __all__, __getattr__ = list(_HOMES), _imported_on_first_use


def __dir__() -> list[str]:
    return [*_HOMES, "__version__"]
