"""The lab as a folder of files, which plays every lesson and the quiz without Python or a network."""

import gzip
from base64 import b64encode
from collections.abc import Callable
from pathlib import Path
from typing import Any

from somlab.lab.course.outline import RUNNABLE, variants
from somlab.lab.course.page import lab_page
from somlab.lab.quiz.questions import questions
from somlab.lab.run import Run
from somlab.lab.server.history import history
from somlab.lab.server.payloads import encoded, overview
from somlab.lab.server.run_table import run_table
from somlab.storage.results import AnyPath, replacing_folder

# A run of up to WHOLE iterations is recorded whole. Of a longer one, the first OPENING and then every STRIDE-th.
WHOLE, OPENING, STRIDE = 1000, 200, 25


def export(folder: AnyPath, progress: Callable[[str, int, int], None] = lambda *_: None) -> Path:
    """Write the site, and return the path of its page. `folder` must be new, empty or an earlier export."""
    with replacing_folder(folder) as site:
        (site / "index.html").write_text(lab_page("recorded"), encoding="utf-8")
        (site / "runs").mkdir()
        for done, (name, lesson) in enumerate(RUNNABLE.items()):
            progress(lesson.title, done, len(RUNNABLE))
            for variant, scenario in enumerate(variants(lesson).values()):
                run = Run(scenario)
                times = _recorded_times(run.steps)
                recording = overview(run, times, lesson.view) | ({"recorded": times} if run.steps > WHOLE else {})
                _pack(site, f"{name}.{variant}", {"run": recording, "history": history(run, lesson)})
                _pack(site, f"{name}.{variant}.csv", {"text": run_table(run, times)})
        _pack(site, "quiz", {"questions": questions(0)})
    return Path(folder, "index.html")


def _recorded_times(steps: int) -> list[int]:
    return [t for t in range(steps + 1) if steps <= WHOLE or t <= OPENING or t % STRIDE == 0 or t == steps]


def _pack(site: Path, name: str, payload: Any) -> None:
    """As a script, which is the one kind of file that a page opened from file:// may load."""
    packed = b64encode(gzip.compress(encoded(payload), compresslevel=4, mtime=0)).decode()
    (site / "runs" / f"{name}.js").write_text(f'document.currentScript.recording = "{packed}";\n', encoding="ascii")
