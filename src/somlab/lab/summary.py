"""A lesson's run as plain values: some of its iterations, its end, and the verdict."""

from typing import Any

import numpy as np

from somlab.lab.events import to_json
from somlab.lab.lessons import Lesson
from somlab.lab.run import Run

_FIRST_ROWS, _LATER_ROWS = 5, 10


def shown_iterations(steps: int) -> list[int]:
    """The first few, where most happens, and then every tenth of the run."""
    spread = np.linspace(0, steps, _LATER_ROWS + 1).round().astype(int).tolist()
    return sorted({*range(min(steps, _FIRST_ROWS) + 1), *spread})


def iteration(run: Run, t: int) -> dict[str, Any]:
    events, errors = run.events(t), run.errors(t)
    layers = {}
    for name, state in run.state(t).items():
        facts: dict[str, Any] = {"weights": state.weights, "wins": state.wins, "error": errors[name]}
        for event in events:
            if event.layer == name:
                facts |= event.numbers
                facts |= {} if event.winner is None else {"winner": event.winner, "rate": event.rate}
                facts |= {"moved_to": event.vectors["new"]} if event.phase == "move" else {}
        layers[name] = facts
    return {"t": t, "sample": events[0].sample, "networks": to_json(layers)}


def summarize(lesson: Lesson, run: Run, variant: int = 0) -> dict[str, Any]:
    errors = run.errors(run.steps)
    return {
        "lesson": lesson.name,
        "scenario": run.scenario.to_json(),
        "networks": {name: {**to_json(state), "error": errors[name]} for name, state in run.state().items()},
        "effect": {"watch": lesson.variant(variant).watch, **to_json(lesson.judge(run, variant))},
        "iterations": [iteration(run, t) for t in shown_iterations(run.steps)],
    }
