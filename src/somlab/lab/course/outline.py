"""The order of the course."""

from collections.abc import Container
from dataclasses import dataclass, replace

from somlab.lab.lessons import LESSONS, Lesson, Verdict, competition, maps, perceptrons
from somlab.lab.scenario import Scenario

PLAYGROUND = Lesson(
    "playground",
    "Your own experiment",
    "Choose a network and some data, draw samples of your own, or load two columns of a table. You can drag, add and "
    "delete neurons at any iteration. Your samples and neurons stay when you change the network.",
    "What does each network make of the same data, and how much depends on the seed?",
    Scenario("neural-gas", "spiral", steps=1000, units=30),
    lambda _: Verdict(False, "", judged=False),
    for_any_run=True,
)
RUNNABLE = {**LESSONS, PLAYGROUND.name: PLAYGROUND}


@dataclass(frozen=True)
class Stop:
    kind: str  # "page" or "lesson"
    name: str
    title: str
    variant: int = 0

    @property
    def link(self) -> str:
        return f"#{self.kind}={self.name}" + (f"&variant={self.variant}" if self.variant else "")


@dataclass(frozen=True)
class Chapter:
    title: str
    stops: list[Stop]
    summary: str = ""  # for the introduction


def _lessons(lessons: list[Lesson]) -> list[Stop]:
    return [Stop("lesson", lesson.name, lesson.title, lesson.opening) for lesson in lessons]


CHAPTERS = [
    Chapter(
        "Start",
        [Stop("page", "introduction", "Introduction"), Stop("page", "vectors", "Theory: points and angles")],
    ),
    Chapter(
        "Competition",
        [Stop("page", "competition", "Theory: competitive learning"), *_lessons(competition.LESSONS)],
        "The winner takes all. Two ways to choose it, and how the start and the order decide what is learnt.",
    ),
    Chapter(
        "Maps and gases",
        [Stop("page", "maps", "Theory: maps and gases"), *_lessons(maps.LESSONS)],
        "Neighbours learn too. Kohonen's map, how to train and read it, two gases and Sammon's mapping.",
    ),
    Chapter(
        "Learning classes",
        [Stop("page", "perceptron", "Theory: the perceptron"), *_lessons(perceptrons.LESSONS)],
        "A perceptron draws a line between two classes, and learns only from its mistakes. LVQ can bend the line.",
    ),
    Chapter(
        "Go further",
        [
            Stop("page", "quiz", "Quiz"),
            *_lessons([PLAYGROUND]),
            Stop("page", "guide", "User guide"),
            Stop("page", "reference", "Reference"),
        ],
        "Foretell the next phase in the quiz, then try the networks on your own drawing or table.",
    ),
]


def chapters_with(lessons: Container[str]) -> list[Chapter]:
    """The course with all its pages, but only these lessons."""
    return [
        replace(chapter, stops=[stop for stop in chapter.stops if stop.kind == "page" or stop.name in lessons])
        for chapter in CHAPTERS
    ]
