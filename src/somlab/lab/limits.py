"""What a scenario may ask for. Anything else is refused before any work is done."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from somlab.compute.compiler import Array
from somlab.core.competitive import LARGEST_DOT_RATE
from somlab.core.grid import GRIDS
from somlab.core.metrics import METRICS
from somlab.core.neighborhood import NEIGHBORHOODS
from somlab.errors import SomlabError
from somlab.estimators.parameters import choice, count, flag, number
from somlab.lab.layouts import DATA_LAYOUTS, STARTS
from somlab.lab.scenario import NETWORKS, ORDERS, Scenario

MOST_STEPS = 1_000_000
MOST_SAMPLES = 20_000
MOST_SAMMON_SAMPLES = 1000
MOST_NEURONS = 1024
MOST_FEATURES = 256
MOST_EDITS = 500
MOST_WORK = 4_000_000_000  # steps x values touched in a step: a few seconds
MOST_FILE_BYTES = 5_000_000
MOST_ROW_BYTES = 50_000  # thousands of columns; a million would take minutes to read
LARGEST_COORDINATE = 1e12


def check_settings(scenario: Scenario, labels: Mapping[str, str] | None = None) -> None:
    """A message calls a number by its label, where it has one."""

    def called(name: str) -> str:
        return f"“{labels[name]}”" if labels and name in labels else name

    def whole(name: str, least: int = 1) -> int:
        return count(called(name), getattr(scenario, name), least)

    for name, options in {
        "network": list(NETWORKS),
        "data": list(DATA_LAYOUTS),
        "start": ["auto", *STARTS],
        "dot_start": ["auto", *STARTS],
        "order": ORDERS,
        "grid": GRIDS,
        "neighborhood": NEIGHBORHOODS,
        "metric": list(METRICS),
    }.items():
        choice(name, getattr(scenario, name), options)
    for name in ("bias", "toroidal"):
        flag(name, getattr(scenario, name))
    at_most(called("seed"), whole("seed", least=0), 2**32 - 1)
    at_most(called("steps"), whole("steps"), MOST_STEPS)
    at_most(called("units"), whole("units"), MOST_NEURONS)
    at_most("The number of the map's units", whole("rows") * whole("cols"), MOST_NEURONS)
    if scenario.train is not None:
        whole("train")
    largest = LARGEST_DOT_RATE if scenario.network == "dot" else 1
    ranges = {"rate": largest, "last_rate": largest, "dot_rate": LARGEST_DOT_RATE}
    for name, most in {**ranges, "radius": MOST_NEURONS, "last_radius": MOST_NEURONS}.items():
        if getattr(scenario, name) is not None:
            number(called(name), getattr(scenario, name), most)
    at_most("The number of edits", len(scenario.edits), MOST_EDITS)
    for edit in scenario.edits:
        count("An edit's `after`", edit.after, least=0)
    for by_layer in [scenario.neurons, *(part for edit in scenario.edits for part in (edit.neurons, edit.origins))]:
        if not isinstance(by_layer, dict):
            raise SomlabError("Neurons must be given by layer, as in {'hcl': [[0.1, 0.2]]}.")
        for layer in by_layer:
            choice("The layer", layer, NETWORKS[scenario.network])


def at_most(what: str, value: int, most: int) -> None:
    if value > most:
        raise SomlabError(f"{what} is {value:,}, and the lab takes {most:,} at most.")


def check_work(steps: int, work: int) -> None:
    if steps > (most := MOST_WORK // work):
        raise SomlabError(f"{steps:,} steps of a network this large would take too long: use {most:,} or fewer.")


def points(what: str, value: Any, most: int) -> Array:
    """A float64 copy of a list of points."""
    try:
        array = np.array(value, np.float64, order="C")
    except (TypeError, ValueError, OverflowError):
        array = np.empty(0)
    if array.ndim != 2 or not array.size:
        raise SomlabError(f"The {what} must be a list of one or more points, each with the same number of coordinates.")
    at_most(f"The number of {what}", len(array), most)
    at_most("The number of coordinates", array.shape[1], MOST_FEATURES)
    if not (np.abs(array) <= LARGEST_COORDINATE).all():
        raise SomlabError(f"The {what} must be finite numbers, no further than {LARGEST_COORDINATE:g} from zero.")
    return array


def whole_numbers(what: str, value: Any, length: int, allowed: range) -> Array:
    values = value.tolist() if isinstance(value, np.ndarray) else value
    if not isinstance(values, list | tuple) or len(values) != length or not all(item in allowed for item in values):
        raise SomlabError(f"There must be {length:,} {what}.")
    return np.array(values, np.intp)
