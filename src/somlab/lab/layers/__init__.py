"""Each network as the recorder sees it: run by the engine, and explained from the engine's own working."""

from somlab.lab.layers.batch_map import BatchMapLayer
from somlab.lab.layers.gases import GrowingGasLayer, NeuralGasLayer
from somlab.lab.layers.kohonen import KohonenLayer
from somlab.lab.layers.layer import Layer
from somlab.lab.layers.lvq import LvqLayer
from somlab.lab.layers.perceptron import PERCEPTRONS, PerceptronLayer
from somlab.lab.layers.sammon import SammonLayer
from somlab.lab.layers.winner_only import DotLayer, HardLayer

LAYERS: dict[str, type[Layer]] = {
    "hcl": HardLayer,
    "dot": DotLayer,
    "kohonen": KohonenLayer,
    "batch-map": BatchMapLayer,
    "neural-gas": NeuralGasLayer,
    "growing-gas": GrowingGasLayer,
    "lvq": LvqLayer,
    "sammon": SammonLayer,
    **dict.fromkeys(PERCEPTRONS, PerceptronLayer),
}
