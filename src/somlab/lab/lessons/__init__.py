"""The lessons, in the order of the course."""

from difflib import get_close_matches

from somlab.errors import SomlabError, listed
from somlab.lab.lessons import competition, maps, perceptrons
from somlab.lab.lessons.lesson import Lesson, Verdict

__all__ = ["LESSONS", "Lesson", "Verdict", "find"]

LESSONS: dict[str, Lesson] = {
    lesson.name: lesson for part in (competition, maps, perceptrons) for lesson in part.LESSONS
}


def find(name: str) -> Lesson:
    if name not in LESSONS:
        typed = str(name).lower()
        nearest = [known for known in LESSONS if typed in known] or get_close_matches(typed, LESSONS)
        nearest = nearest or get_close_matches(typed, LESSONS, cutoff=0)
        raise SomlabError(f"There is no lesson {name!r}: the nearest are {listed(nearest)}; `somlab lesson` lists all.")
    return LESSONS[name]
