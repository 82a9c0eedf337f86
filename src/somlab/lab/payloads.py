"""A run as the page draws it. web/lab/types.d.ts describes the same records from the other side."""

from dataclasses import fields, replace
from typing import Any

import numpy as np
import orjson
import pandas as pd

from somlab.figures.lattice import Lattice
from somlab.lab.events import Data, State, to_json
from somlab.lab.framing import framing, sheet_extent
from somlab.lab.layers.kohonen import MapLayer
from somlab.lab.layers.perceptron import PERCEPTRONS
from somlab.lab.picking import on_offer
from somlab.lab.run import Run

_DECIMALS = 5  # far finer than a pixel
_DRAWINGS = ("samples", "classes", "neurons", "edits")  # the page has these already, in its address


def encoded(payload: Any) -> bytes:
    return orjson.dumps(to_json(payload, _DECIMALS))  # not through its callback, which turns Ctrl-C into a TypeError


def view_of(run: Run, wanted: str) -> str:
    """The picture that suits a run, given the one that its lesson asks for."""
    samples, layer = run.data().samples, next(iter(run.layers.values()))
    if samples.shape[1] > 3 or np.isnan(samples).any():
        return "table"
    if samples.shape[1] == 3:
        return "space"
    return wanted if wanted in ("flow", "angle") and layer.name in PERCEPTRONS and len(run.layers) == 1 else "plane"


def overview(run: Run, times: list[int], view: str = "plane") -> dict[str, Any]:
    """What holds for the whole run, with the frames of `times`. `view` is the picture that its lesson asks for."""
    scenario, data, layer = run.scenario, run.data(), next(iter(run.layers.values()))
    supervised, shown = layer.name in PERCEPTRONS, view_of(run, view)
    edits = sorted({edit.after for edit in scenario.edits if 0 < edit.after <= run.steps})
    payload = {
        "settings": {
            item.name: getattr(scenario, item.name) for item in fields(scenario) if item.name not in _DRAWINGS
        },
        "usual": _usual_rates(run),
        "units": scenario.units if layer.grows else len(run.state(0)[layer.name].weights),
        "steps": run.steps,
        "data": data,
        "layers": list(run.layers),
        "supervised": supervised,
        "needsClasses": layer.needs_classes,
        "view": shown,
        **framing(run),
        "tools": _tools(run) if shown not in ("table", "space") and layer.name != "sammon" else [],
        "edits": edits,
        "redrawn": [{"after": t, "data": run.data(t)} for t in edits if run.data(t) is not run.data(t - 1)],
        "frames": [frame(run, t, view) for t in times],
    }
    if isinstance(layer, MapLayer):
        grid = layer.grid
        payload["lattice"] = {"centres": grid.positions, "outline": Lattice(grid).outline, "edges": grid.edges}
        payload["planes"] = view == "planes"
    if shown == "table":
        payload["spread"] = np.nan_to_num(pd.DataFrame(data.samples).std(ddof=0).to_numpy())
    if layer.name == "sammon":
        payload["sheet"] = sheet_extent(run)
    if layer.needs_classes and scenario.train and not payload["redrawn"]:
        payload["trained"] = on_offer(data, scenario.train)
    if "output" in run.layers:
        payload["hidden"] = Data(run.layers["output"].inputs(data), data.classes)
    return payload


def frame(run: Run, t: int, view: str = "plane") -> dict[str, Any]:
    """One iteration: each layer before it, and its phases."""
    earlier = max(t - 1, 0)
    before, data, layer = run.state(earlier), run.data(earlier), next(iter(run.layers.values()))
    if not isinstance(layer, MapLayer):
        return {"t": t, "before": before, "events": run.events(t)}

    def shown(states: dict[str, State]) -> dict[str, State]:
        """A map's edges never change, so they are sent once, with its lattice."""
        return {
            name: replace(state, edges=None, umatrix=layer.umatrix(state, data) if view == "planes" else None)
            for name, state in states.items()
        }

    events = [replace(event, changes=shown(event.changes)) for event in run.events(t)]
    homes = {"homes": layer.winners(before[layer.name], data)} if data.names else {}
    return {"t": t, "before": shown(before), "events": events, **homes}


def _usual_rates(run: Run) -> dict[str, float]:
    """For the empty fields of the form."""
    first, last, layer = run.rates(1), run.rates(run.steps), next(iter(run.layers))
    rates = {"rate": first.get(layer), "last_rate": last.get(layer), "dot_rate": first.get("dot")}
    if isinstance(units := run.layers[layer], MapLayer):
        rates["radius"], rates["last_radius"] = units.radii
    return {name: float(np.round(rate, _DECIMALS)) for name, rate in rates.items() if rate is not None}


def _tools(run: Run) -> list[str]:
    layer = next(iter(run.layers.values()))
    any_number = layer.shape(run.data())[0] is None
    second_class = ["draw-negative", "relabel"] if layer.needs_classes else []
    return ["move", "draw", *second_class, "erase", *(["add", "delete"] if any_number else [])]
