"""A lesson: a scenario, what to watch for, and a way to tell from a run whether that happened."""

from collections.abc import Callable
from dataclasses import dataclass, field

from somlab.errors import SomlabError
from somlab.lab.run import Run
from somlab.lab.scenario import Scenario

MOST_STEPS_SEARCHED = 400  # one by one, for a verdict; the lessons' effects show long before this


@dataclass(frozen=True)
class Verdict:
    appeared: bool
    evidence: str  # what was measured, as a sentence
    judged: bool = True  # False where the run is not one that the sentence is about


Measure = Callable[[Run], Verdict]


@dataclass(frozen=True)
class Variant:
    caption: str
    watch: str  # what happens in this run
    scenario: Scenario
    measure: Measure  # whether a run does what `watch` says


@dataclass(frozen=True)
class Lesson:
    name: str
    title: str
    text: str  # what is set up, and why it turns out as it does
    watch: str  # the effect to watch for
    scenario: Scenario
    measure: Measure
    comparisons: list[Variant] = field(default_factory=list)
    view: str = "plane"  # "flow", "angle" and "planes" ask for a second pane; all else follows from the run
    caption: str = "As described"  # of its own run
    opening: int = 0  # the variant that the course shows first
    for_any_run: bool = False  # whether `measure` takes other networks and samples than the lesson's

    @property
    def variants(self) -> list[Variant]:
        """The lesson's own run, and then those to compare it with."""
        return [Variant(self.caption, self.watch, self.scenario, self.measure), *self.comparisons]

    def variant(self, number: object) -> Variant:
        if not isinstance(number, int) or not 0 <= number <= len(self.comparisons):
            fix = f"use 1 to {len(self.comparisons)}" if self.comparisons else "it has only its own run"
            raise SomlabError(f"{self.name} has no variant {number!r}: {fix}.")
        return self.variants[number]

    def judge(self, run: Run, variant: int = 0) -> Verdict:
        """Whether this run, whose settings may be any, does what the variant's own sentence says."""
        given, chosen = run.scenario, self.variant(variant)
        redrawn = given.samples is not None or any(edit.samples or edit.classes for edit in given.edits)
        same = not redrawn and (given.network, given.data) == (chosen.scenario.network, chosen.scenario.data)
        if same or self.for_any_run:
            return chosen.measure(run)
        return Verdict(False, "This run has another network or other samples than the lesson is about.", judged=False)
