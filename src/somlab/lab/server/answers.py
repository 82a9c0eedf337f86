"""Every question that the page can ask. The server and the notebook both pass theirs here."""

from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import Any

import orjson

from somlab.errors import SomlabError
from somlab.estimators.parameters import choice, count
from somlab.lab.course.controls import labels
from somlab.lab.course.outline import RUNNABLE
from somlab.lab.lessons import Lesson, find
from somlab.lab.limits import check_settings
from somlab.lab.payloads import encoded, frame, overview
from somlab.lab.quiz.questions import questions
from somlab.lab.replay import REPLAY, Replay, Replays
from somlab.lab.run import Run
from somlab.lab.run_table import run_table
from somlab.lab.scenario import Scenario
from somlab.lab.server.history import history
from somlab.lab.server.own_table import own_columns

Request = Mapping[str, Any]
MOST_FRAMES = 64  # in one answer


def answer(kind: str, request: Any, replays: Replays | None = None) -> bytes:
    """JSON: what was asked for, or an `error` that says what to fix."""
    try:
        if not isinstance(request, Mapping) or not isinstance(request.get("changes", {}), Mapping):
            raise SomlabError("A request, and the changes in it, must be JSON objects.")
        if choice("The question", kind, [*_OF_A_RUN, *_OTHERS]) in _OTHERS:
            return encoded(_OTHERS[kind](request))
        return encoded(_OF_A_RUN[kind](request, *lesson_and_run(request, replays)))
    except SomlabError as refusal:
        return encoded({"error": str(refusal)})


def lesson_and_run(request: Request, replays: Replays | None = None) -> tuple[Lesson, Run]:
    if request.get("lesson") == REPLAY.name:
        return REPLAY, (replays or Replays()).get(request.get("fit"))
    lesson = find(str(request.get("lesson")), RUNNABLE)
    settings = {**lesson.variant(request.get("variant", 0)).scenario.to_json(), **request.get("changes", {})}
    return lesson, _run(as_json(settings))


def as_json(settings: Mapping[str, Any]) -> bytes:
    """Equal for equal settings. Arrays and data frames become lists."""
    try:
        return orjson.dumps(settings, lambda value: value.__array__().tolist(), orjson.OPT_SORT_KEYS)
    except orjson.JSONEncodeError:
        raise SomlabError("Each setting must be a number of ordinary size, a name, or a table of numbers.") from None


@lru_cache(maxsize=8)
def _run(settings: bytes) -> Run:
    scenario = Scenario.from_json(orjson.loads(settings))
    check_settings(scenario, labels(scenario.network))  # first in the form's words; `Run` would use Python's
    run = Run(scenario)
    if run.data().samples.shape[1] < 2:
        raise SomlabError("A picture needs samples with two coordinates or more.")
    last_edit = max((edit.after for edit in run.scenario.edits), default=0)
    run.state(min(last_edit, run.steps))  # a faulty edit is refused now, not when the run reaches it
    return run


def _overview(request: Request, lesson: Lesson, run: Run) -> Any:
    t = request.get("t", 0)
    t = min(max(t, 0), run.steps) if isinstance(t, int) else 0
    payload = overview(run, sorted({t, min(t + 1, run.steps)}), lesson.view)
    return payload | {"tools": [], "source": run.title} if isinstance(run, Replay) else payload


def _frames(request: Request, lesson: Lesson, run: Run) -> Any:
    times = request.get("times")
    if not isinstance(times, list) or len(times) > MOST_FRAMES:
        raise SomlabError(f"times must list {MOST_FRAMES} iterations at most.")
    return {"frames": [frame(run, t, lesson.view) for t in sorted(count("An iteration", t, least=0) for t in times)]}


def _csv(request: Request, _: Lesson, run: Run) -> Any:
    every = count("every", request.get("every", 1))
    return {"text": run_table(run, every), "every": every}


_OF_A_RUN: dict[str, Callable[[Request, Lesson, Run], Any]] = {
    "run": _overview,
    "frames": _frames,
    "history": lambda request, lesson, run: history(run, lesson, request.get("variant", 0)),
    "csv": _csv,
}
_OTHERS: dict[str, Callable[[Request], Any]] = {
    "quiz": lambda request: {"questions": questions(count("seed", request.get("changes", {}).get("seed", 0), least=0))},
    "columns": lambda request: own_columns(request.get("content"), request.get("reading", {})),
    "pulse": lambda _: {},
}
