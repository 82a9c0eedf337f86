"""The lab as a folder of files, which plays every lesson and the quiz without Python or a network."""

import gzip
from base64 import b64encode
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

from somlab.lab.course.outline import RUNNABLE
from somlab.lab.course.page import lab_page
from somlab.lab.lessons import Lesson, find
from somlab.lab.payloads import encoded, frame, overview
from somlab.lab.quiz.questions import questions
from somlab.lab.run import Run
from somlab.lab.run_table import run_table
from somlab.lab.server.history import history
from somlab.storage.manifest import Origin
from somlab.storage.results import AnyPath, replacing_folder

FRAMES_A_FILE = 200  # the page loads only the files that it comes to
MOST_SAVED = 1000  # iterations in a run's CSV, which would otherwise be nearly half of the folder


def export(
    folder: AnyPath, progress: Callable[[str, int, int], None] = lambda *_: None, lessons: Iterable[str] = ()
) -> Path:
    """Write the site, with the lessons named or else with all, and return the path of its page.

    `folder` must be new, empty or an earlier export whose files are unchanged.
    """
    chosen = {lesson.name: lesson for lesson in (find(name, RUNNABLE) for name in lessons)} or RUNNABLE
    done, total = 0, sum(variant.scenario.steps + 1 for lesson in chosen.values() for variant in lesson.variants)
    with replacing_folder(folder, Origin("lab")) as result:
        site = result.folder
        (site / "index.html").write_text(lab_page("recorded", tuple(chosen)), encoding="utf-8")
        (site / "runs").mkdir()
        for lesson in chosen.values():
            for count in _record(site, lesson):
                done += count
                progress(lesson.title, done, total)
        _pack(site, "quiz", {"questions": questions(0)})
    return Path(folder, "index.html")


def _record(site: Path, lesson: Lesson) -> Iterator[int]:
    """Write every phase of each variant, yielding how many iterations each file took."""
    for number, variant in enumerate(lesson.variants):
        name, run = f"{lesson.name}.{number}", Run(variant.scenario)
        opening = overview(run, [0, 1], lesson.view)
        _pack(site, name, {"run": opening, "history": history(run, lesson, number), "framesAFile": FRAMES_A_FILE})
        every = -(-run.steps // MOST_SAVED)
        _pack(site, f"{name}.csv", {"text": run_table(run, every), "every": every})
        for part, first in enumerate(range(0, run.steps + 1, FRAMES_A_FILE)):
            frames = [frame(run, t, lesson.view) for t in range(first, min(first + FRAMES_A_FILE, run.steps + 1))]
            _pack(site, f"{name}.{part}", frames)
            yield len(frames)


def _pack(site: Path, name: str, payload: Any) -> None:
    """As a script, which is the one kind of file that a page opened from file:// may load."""
    packed = b64encode(gzip.compress(encoded(payload), compresslevel=6, mtime=0)).decode()
    (site / "runs" / f"{name}.js").write_text(f'document.currentScript.recording = "{packed}";\n', encoding="ascii")
