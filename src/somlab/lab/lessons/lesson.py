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


@dataclass(frozen=True)
class Variant:
    caption: str
    watch: str  # what happens in this run
    scenario: Scenario


@dataclass(frozen=True)
class Lesson:
    name: str
    title: str
    text: str  # what is set up, and why it turns out as it does
    watch: str  # the effect to watch for
    scenario: Scenario
    measure: Callable[[Run], Verdict]
    comparisons: list[Variant] = field(default_factory=list)
    view: str = "plane"  # "flow" and "angle" give a perceptron a second pane; all else follows from the run

    @property
    def variants(self) -> list[Variant]:
        """The lesson's own run, and then those to compare it with."""
        return [Variant("As described", self.watch, self.scenario), *self.comparisons]

    def variant(self, number: object) -> Variant:
        if not isinstance(number, int) or not 0 <= number <= len(self.comparisons):
            mend = f"use 1 to {len(self.comparisons)}" if self.comparisons else "it has only its own run"
            raise SomlabError(f"{self.name} has no variant {number!r}: {mend}.")
        return self.variants[number]

    def judge(self, run: Run) -> Verdict:
        """Whether the effect appeared in this run, which may differ from the lesson's own in any setting."""
        given = run.scenario
        own = [(variant.scenario.network, variant.scenario.data) for variant in self.variants]
        redrawn = given.samples is not None or any(edit.samples or edit.classes for edit in given.edits)
        if redrawn or (given.network, given.data) not in own:
            return Verdict(False, "This run has another network or other samples than the lesson is about.")
        return self.measure(run)
