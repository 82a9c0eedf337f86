"""A whole run at a glance: its curves, its neurons' trails, and whether the lesson's effect appeared."""

from typing import Any

import numpy as np

from somlab.lab.layers.kohonen import MapLayer
from somlab.lab.layers.perceptron import PERCEPTRONS
from somlab.lab.lessons import Lesson
from somlab.lab.run import Run

_MOST_POINTS = 121
_MOST_DISTANCES = 100_000_000  # over all points of a curve
_ERRORS = {
    "dot": "Cosine error",
    "sammon": "Stress",
    **dict.fromkeys((*PERCEPTRONS, "lvq"), "Share wrong"),
}


def history(run: Run, lesson: Lesson, variant: int) -> dict[str, Any]:
    neurons = max(len(state.weights) for state in run.state().values())
    count = int(np.clip(_MOST_DISTANCES // (neurons * len(run.data(run.steps).samples)), 9, _MOST_POINTS))
    times = np.unique(np.linspace(0, run.steps, count).round().astype(int)).tolist()
    plots: dict[str, dict[str, list[float]]] = {}
    drawn = run.data().samples.shape[1] <= 3  # a table has no trails, and a wide one's would be megabytes
    trails: dict[str, list[Any]] = {
        name: [] for name in run.layers if name not in PERCEPTRONS and (drawn or name == "sammon")
    }
    for t in times:
        for name, rate in run.rates(t).items():
            plots.setdefault("Rate", {}).setdefault(name, []).append(rate)
        for name, error in run.errors(t).items():
            plots.setdefault(_ERRORS.get(name, "Quantization error"), {}).setdefault(name, []).append(error)
        for name, error in run.unseen_errors(t).items():
            plots[_ERRORS.get(name, "Quantization error")].setdefault("unseen", []).append(error)
        for name, state in run.state(t).items():
            if name in trails:
                trails[name].append(state.weights)
            if isinstance(layer := run.layers[name], MapLayer):
                plots.setdefault("Radius", {}).setdefault(name, []).append(layer.radius(t))
            if name in PERCEPTRONS:
                plots.setdefault("Mistakes", {}).setdefault(name, []).append(int(state.wins[0]))
    return {"times": times, "plots": plots, "trails": trails, "verdict": lesson.judge(run, variant)}
