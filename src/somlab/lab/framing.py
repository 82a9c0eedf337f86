"""How much of the space a picture must show, so that it can stay still for a whole run."""

import numpy as np

from somlab.compute.compiler import Array
from somlab.lab.layers.perceptron import PERCEPTRONS
from somlab.lab.run import Run

_EARLY_STEPS = 24  # the rate is highest here, so the constructions are longest
_LONGEST_VECTOR = 1.5  # in data radii; more would shrink the samples to a speck
_ROOM = 0.2  # around a perceptron's samples, for lines that pass outside them and for labels


def framing(run: Run) -> dict[str, Array]:
    """The `extent`, as its lowest and its highest corner, and the `focus` on which zooming closes."""
    samples, edits = run.data().samples, [edit for edit in run.scenario.edits if edit.after <= run.steps]
    if samples.shape[1] not in (2, 3) or np.isnan(samples).any():
        extent = np.nan_to_num([np.fmin.reduce(samples), np.fmax.reduce(samples)])
        return {"extent": extent, "focus": extent.mean(axis=0)}
    width = samples.shape[1]
    later = [run.data(edit.after).samples for edit in edits]
    later += [np.array(points)[:, -width:] for edit in edits for points in edit.neurons.values()]
    later = [points for points in later if points.shape[1] == width]
    frames = {"extent": _box(np.vstack([samples, *_marks(run), *later])), "focus": samples.mean(axis=0)}
    if "dot" in run.layers:  # where no phase is shown, there is no construction to leave room for
        neurons = [state.weights for state in run.state(0).values()]
        neurons.append(samples / np.maximum(np.linalg.norm(samples, axis=1, keepdims=True), 1e-12))  # where they go
        frames["closeUp"] = _box(np.vstack([samples, np.zeros(width), *neurons, *later]))
    return frames


def sheet_extent(run: Run) -> Array:
    return _box(np.vstack([run.state(t)["sammon"].weights for t in (0, min(run.steps, 5), min(run.steps, 60))]))


def _marks(run: Run) -> list[Array]:
    """What else is drawn among the samples."""
    samples = run.data().samples
    width, marks = samples.shape[1], [] if (unseen := run.data().unseen) is None else [unseen]
    early = range(min(run.steps, _EARLY_STEPS) + 1)
    for name in run.layers:
        if name == "dot":
            built = [event.vectors for t in early for event in run.events(t) if "sum" in event.vectors]
            tips = np.array([tip for vectors in built for tip in (vectors["sum"], vectors["m"] + vectors["x"])])
            marks += [np.eye(width), -np.eye(width), run.state(0)[name].weights, np.clip(tips, -3, 3)]
        elif name in PERCEPTRONS and name != "output":
            longest = np.abs(samples).max() * (_LONGEST_VECTOR if width == 2 else 1)
            vectors = np.vstack([run.state(t)[name].weights[:, 1:] for t in [*early, min(run.steps, 400)]])
            around = samples + _ROOM * (samples - samples.mean(axis=0))
            marks += [np.zeros((1, width)), np.clip(vectors, -longest, longest), around]
        elif name not in ("output", "sammon"):
            marks.append(run.state(0)[name].weights)
    return marks


def _box(points: Array) -> Array:
    low, high = points.min(axis=0), points.max(axis=0)
    size = (high - low).max() or 1.0
    half = np.maximum((high - low) / 2, 0.2 * size) + 0.04 * size
    return np.array([(low + high) / 2 - half, (low + high) / 2 + half])
