"""A lesson: a scenario, what to watch for, and a way to tell from a run whether that happened."""

from collections.abc import Callable
from dataclasses import dataclass, field

from somlab.lab.run import Run
from somlab.lab.scenario import Scenario


@dataclass(frozen=True)
class Verdict:
    appeared: bool
    evidence: str  # what was measured, as a sentence


@dataclass(frozen=True)
class Lesson:
    name: str
    title: str
    text: str  # what is set up, and why it turns out as it does
    watch: str  # the effect to watch for
    scenario: Scenario
    measure: Callable[[Run], Verdict]
    variants: dict[str, Scenario] = field(default_factory=dict)  # runs to compare it with, by their captions
    view: str = "plane"  # the picture that suits it: "plane", "flow", "angle", "space", "map" or "table"

    def judge(self, run: Run) -> Verdict:
        """Whether the effect appeared in this run, which may differ from the lesson's own in any setting."""
        given = run.scenario
        own = [(scenario.network, scenario.data) for scenario in (self.scenario, *self.variants.values())]
        redrawn = given.samples is not None or any(edit.samples or edit.classes for edit in given.edits)
        if redrawn or (given.network, given.data) not in own:
            return Verdict(False, "This run has another network or other samples than the lesson is about.")
        return self.measure(run)
