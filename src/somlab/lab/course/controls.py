"""The settings that the page offers for each network."""

from typing import Any

import numpy as np

from somlab.core.grid import GRIDS
from somlab.core.metrics import METRICS
from somlab.core.neighborhood import NEIGHBORHOODS
from somlab.lab.layers import LAYERS
from somlab.lab.layers.perceptron import PERCEPTRONS
from somlab.lab.layouts import DATA_LAYOUTS, STARTS
from somlab.lab.scenario import NETWORKS, ORDERS
from somlab.lab.stream import Stream

_RATES = {"rate": "First rate", "last_rate": "Last rate"}
_FREE = {"units": "Neurons", **_RATES}
_TAUGHT = {"bias": "Bias", "train": "Train on first"}
_MAP = {"rows": "Rows", "cols": "Columns", "grid": "Lattice", "neighborhood": "Neighbourhood", "metric": "Distance"}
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
    "sammon": ("Sammon's mapping", {}),
}


def controls(network: str) -> list[dict[str, Any]]:
    layer = NETWORKS[network][0]
    labels = {"network": "Network", "data": "Data", "start": "Start", "seed": "Seed", "steps": "Iterations, T"}
    labels |= ({"order": "Order"} if LAYERS[layer].takes_samples else {}) | _NETWORKS[network][1]
    options = {
        "network": [(name, _NETWORKS[name][0]) for name in NETWORKS],
        "data": _layouts(network),
        "start": _starts(layer),
        "dot_start": _starts("dot"),
        **{
            name: [(value, value) for value in values]
            for name, values in {
                "order": ORDERS,
                "grid": GRIDS,
                "neighborhood": NEIGHBORHOODS,
                "metric": tuple(METRICS),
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
        for name, label in labels.items()
    ]


def _layouts(network: str) -> list[tuple[str, str]]:
    """Those that have a picture with this network."""
    supervised = NETWORKS[network][0] in PERCEPTRONS
    most = {"kohonen": 5, "batch-map": 5, "sammon": 5, "dot": 2, "both": 2, "two-layers": 2}.get(network, 3)
    return [
        (name, layout.title)
        for name, layout in DATA_LAYOUTS.items()
        if layout.labelled == supervised and layout.features <= most
    ]


def fixed_starts() -> list[str]:
    """The starts that bring their own number of neurons, whatever is asked for."""
    asked = 99
    return [name for name, start in STARTS.items() if len(start.make(Stream(0), np.eye(2), asked)) != asked]


def _starts(layer: str) -> list[tuple[str, str]]:
    return [("auto", "The usual"), *((name, start.title) for name, start in STARTS.items() if layer in start.layers)]
