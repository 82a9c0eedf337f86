"""The settings that the page offers for each network."""

from typing import Any

import numpy as np

from somlab.core.grid import GRIDS
from somlab.core.metrics import METRICS
from somlab.core.neighborhood import NEIGHBORHOODS
from somlab.lab.layers import LAYERS
from somlab.lab.layers.layer import CodebookLayer
from somlab.lab.layouts import DATA_LAYOUTS, STARTS
from somlab.lab.scenario import NETWORKS, ORDERS
from somlab.lab.stream import Stream

_RATES = {"rate": "First rate", "last_rate": "Last rate"}
_FREE = {"units": "Neurons", **_RATES}
_TAUGHT = {"bias": "Bias", "train": "Train on first"}
_MAP = {"rows": "Rows", "cols": "Columns", "grid": "Lattice", "neighborhood": "Neighbourhood", "metric": "Distance"}
_FIRST = "lvq", "moons"  # the page falls back on a network's first layout, and the others suit a perceptron
_RADII = {"radius": "First radius", "last_radius": "Last radius"}

# Each network's title, and the labels of the settings that it has beyond those of all.
_NETWORKS = {
    "hcl": ("Hard competitive", _FREE),
    "dot": ("Dot-product SOM", _FREE),
    "both": ("Both of those", {"dot_start": "Start, dot product", **_FREE, "dot_rate": "First rate, dot"}),
    "kohonen": ("Kohonen map", {**_MAP, **_RATES, **_RADII}),
    "batch-map": ("Kohonen map, batch", {**_MAP, **_RADII}),
    "neural-gas": ("Neural gas", {**_FREE, "radius": "First reach λ", "last_radius": "Last reach λ"}),
    "growing-gas": ("Growing neural gas", {"units": "Most neurons", **_RATES}),
    "perceptron": ("Perceptron", _TAUGHT),
    "batch-perceptron": ("Batch perceptron", _TAUGHT),
    "both-perceptrons": ("Online and batch", _TAUGHT),
    "two-layers": ("Two layers", {"bias": "Bias"}),
    "lvq": ("LVQ", _FREE),
    "sammon": ("Sammon's mapping", {}),
}


def labels(network: object) -> dict[str, str]:
    """Of this network's settings, in the order of the form."""
    common = {"network": "Network", "data": "Data", "start": "Start", "seed": "Seed", "steps": "Iterations, T"}
    if not isinstance(network, str) or network not in NETWORKS:
        return common
    return common | ({"order": "Order"} if LAYERS[NETWORKS[network][0]].takes_samples else {}) | _NETWORKS[network][1]


def traits(network: str) -> dict[str, Any]:
    """What the page must know to carry the visitor's samples and neurons over to this network."""
    layer = LAYERS[NETWORKS[network][0]]
    return {
        "layers": NETWORKS[network],
        "needsClasses": layer.needs_classes,
        "placed": issubclass(layer, CodebookLayer),  # its neurons are points among the samples
        "passes": not layer.takes_samples,  # an iteration is a pass over all the samples
    }


def controls(network: str) -> list[dict[str, Any]]:
    layer = NETWORKS[network][0]
    options = {
        "network": [(name, _NETWORKS[name][0]) for name in NETWORKS],
        "data": _layouts(network),
        "start": _starts(layer),
        "dot_start": _starts("dot"),
        "metric": [(name, metric.title) for name, metric in METRICS.items()],
        **{
            name: [(value, value) for value in values]
            for name, values in {
                "order": ORDERS,
                "grid": GRIDS,
                "neighborhood": NEIGHBORHOODS,
            }.items()
        },
    }
    return [
        {
            "name": name,
            "label": label,
            "kind": "flag" if name == "bias" else "choice" if name in options else "number",
            "options": options.get(name),
            "step": "any" if "rate" in name or "radius" in name else "1",
        }
        for name, label in labels(network).items()
    ]


def _layouts(network: str) -> list[tuple[str, str]]:
    """Those that have a picture with this network."""
    supervised = LAYERS[NETWORKS[network][0]].needs_classes
    most = {"kohonen": 5, "batch-map": 5, "sammon": 5, "dot": 2, "both": 2, "two-layers": 2}.get(network, 3)
    names = [name for name, layout in DATA_LAYOUTS.items() if layout.labelled == supervised and layout.features <= most]
    return [(name, DATA_LAYOUTS[name].title) for name in sorted(names, key=lambda name: (network, name) != _FIRST)]


def fixed_starts() -> list[str]:
    """The starts that bring their own number of neurons, whatever is asked for."""
    asked = 99
    return [name for name, start in STARTS.items() if len(start.make(Stream(0), np.eye(2), asked)) != asked]


def _starts(layer: str) -> list[tuple[str, str]]:
    return [("auto", "The usual"), *((name, start.title) for name, start in STARTS.items() if layer in start.layers)]
