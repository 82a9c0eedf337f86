"""The lessons, in the order of the course."""

from collections.abc import Mapping
from difflib import get_close_matches

from somlab.errors import SomlabError, listed
from somlab.lab.lessons import competition, maps, perceptrons
from somlab.lab.lessons.lesson import Lesson, Verdict

__all__ = ["LESSONS", "Lesson", "Verdict", "find"]

LESSONS: dict[str, Lesson] = {
    lesson.name: lesson for part in (competition, maps, perceptrons) for lesson in part.LESSONS
}


def find(name: str, among: Mapping[str, Lesson] = LESSONS) -> Lesson:
    typed = name.lower()
    if typed in among:
        return among[typed]
    nearest = (
        [known for known, lesson in among.items() if typed in f"{known} {lesson.title}".lower()]
        or get_close_matches(typed, among)
        or get_close_matches(typed, among, cutoff=0)
    )
    raise SomlabError(f"There is no lesson {name!r}: try {listed(nearest)}; `somlab lesson` lists all.")
