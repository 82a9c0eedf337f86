"""Telling from the run of a perceptron or of LVQ whether a lesson's effect appeared."""

from dataclasses import replace
from functools import partial

import numpy as np

from somlab.compute.compiler import Array
from somlab.core.metrics import as_rows
from somlab.core.perceptron import weighted_sums
from somlab.errors import counted
from somlab.lab.layouts.data import CLASS_CENTRE
from somlab.lab.lessons.lesson import MOST_STEPS_SEARCHED, Measure, Verdict
from somlab.lab.picking import on_offer
from somlab.lab.run import Run
from somlab.lab.wording import degrees_between, number, vector


def _classes(run: Run) -> Array:
    classes = run.data().classes
    assert classes is not None
    return classes


def _wrong(run: Run, name: str = "perceptron") -> Array:
    """Which samples the final network gets wrong. Two layers are judged as a whole."""
    states = run.state()

    def outputs(layer: str, inputs: Array) -> Array:
        return np.where(weighted_sums(as_rows(inputs), states[layer].weights[0]) > 0, 1.0, -1.0)

    inputs = run.data().samples
    if "output" in states:
        name, inputs = "output", np.column_stack([outputs("or", inputs), outputs("nand", inputs)])
    return np.asarray(outputs(name, inputs) != _classes(run))


def separates(run: Run) -> Verdict:
    wrong, mistakes = _wrong(run), sum(int(state.wins[0]) for state in run.state().values())
    evidence = f"After {counted(mistakes, 'correction')}, {wrong.sum()} of the {len(wrong)} samples are wrong."
    return Verdict(mistakes > 0 and not wrong.any(), evidence)


def both_mistakes(run: Run) -> Verdict:
    last = min(run.steps, MOST_STEPS_SEARCHED)
    mistaken = np.diff([run.state(t)["perceptron"].wins[0] for t in range(last + 1)]) > 0
    classes, wrong = _classes(run)[run.picks(1, last)[mistaken]], _wrong(run).sum()
    added, subtracted = int((classes > 0).sum()), int((classes < 0).sum())
    return Verdict(
        bool(added and subtracted and not wrong),
        f"In {counted(last, 'step')}, {counted(added, 'sample')} added and {subtracted} subtracted; {wrong} end wrong.",
    )


def angles_decide(run: Run) -> Verdict:
    w = run.state()["perceptron"].weights[0, 1:]
    angles, positive = np.array([degrees_between(w, x) for x in run.data().samples]), _classes(run) > 0
    widest, narrowest = angles[positive].max(), angles[~positive].min()
    evidence = f"Class +1 lies within {widest:.1f}° of w, and class -1 no nearer than {narrowest:.1f}°."
    return Verdict(bool(widest < 90 <= narrowest), evidence)


def bias_frees_the_line(run: Run) -> Verdict:
    weights, wrong = run.state()["perceptron"].weights[0], _wrong(run).sum()
    if not run.scenario.bias or not weights[1:].any():
        return Verdict(False, separates(run).evidence)
    without, offset = _wrong(Run(replace(run.scenario, bias=False))).sum(), weights[0] / np.linalg.norm(weights[1:])
    return Verdict(
        bool(without and not wrong),
        f"The line ends {number(abs(offset))} from the origin with {wrong} wrong; without a bias, {without} are wrong.",
    )


def keeps_erring(run: Run) -> Verdict:
    size = len(run.data().samples)
    earlier, total = (int(run.state(t)["perceptron"].wins[0]) for t in (max(run.steps - size, 0), run.steps))
    return Verdict(
        not run.scenario.bias and run.steps >= 3 * size and total > earlier and bool(_wrong(run).any()),
        f"Of {counted(total, 'mistake')}, {total - earlier} come in the last pass.",
    )


def separates_through_the_origin(run: Run) -> Verdict:
    verdict = separates(run)
    return replace(verdict, appeared=verdict.appeared and not run.state()["perceptron"].weights[0, 0])


def two_lines_enclose(run: Run) -> Verdict:
    """A line through a corner would leave it to the eye which side that corner is on."""
    verdict, samples = separates(run), run.data().samples
    lines = [run.state()[name].weights[0] for name in ("or", "nand")]
    room = min(np.abs(samples @ w[1:] + w[0]).min() / (np.linalg.norm(w[1:]) or np.inf) for w in lines)
    evidence = f"{verdict.evidence} The nearest corner is {room:.2f} from a line."
    return Verdict(bool(verdict.appeared and room > 0.05), evidence)


def different_lines(run: Run) -> Verdict:
    online, batch = (state.weights[0] for state in run.state().values())
    wrong = [_wrong(run, name).sum() for name in run.layers]
    return Verdict(
        not any(wrong) and degrees_between(online, batch) > 0.5,
        f"Online ends at (b, w) = {vector(online)} with {wrong[0]} wrong; batch at {vector(batch)} with {wrong[1]}.",
    )


def within_bound(others_wrong: bool) -> Measure:
    """The training samples are separated within the bound, and of the others some are wrong, or none."""
    return partial(_within_bound, others_wrong)


def _within_bound(others_wrong: bool, run: Run) -> Verdict:
    data, wrong, mistakes = run.data(), _wrong(run), int(run.state()["perceptron"].wins[0])
    trained = on_offer(data, run.scenario.train)
    samples, across = data.samples[trained], np.divide(CLASS_CENTRE, np.hypot(*CLASS_CENTRE))
    margin = (_classes(run)[trained] * (samples @ across)).min()
    bound = ((samples**2).sum(axis=1).max() + run.scenario.bias) / margin**2
    unseen = np.delete(wrong, trained)
    return Verdict(
        bool(mistakes <= bound and not wrong[trained].any() and unseen.any() == others_wrong),
        f"{counted(mistakes, 'mistake')} against a bound of {number(bound)}; {wrong[trained].sum()} of the "
        f"{len(trained)} training samples end wrong, and {unseen.sum()} of the {len(unseen)} others.",
    )


def cycles(run: Run) -> Verdict:
    if not _wrong(run).any():
        return Verdict(False, separates(run).evidence)
    seen: dict[tuple[float, ...], tuple[int, int]] = {}
    for t in range(0, min(run.steps, MOST_STEPS_SEARCHED) + 1, len(run.data().samples)):
        state = run.state(t)["perceptron"]
        then, mistakes = seen.setdefault(tuple(state.weights[0].tolist()), (t, int(state.wins[0])))
        if mistakes < state.wins[0]:
            since = counted(int(state.wins[0]) - mistakes, "correction")
            return Verdict(True, f"At t = {t} the weights are back where they were at t = {then}, after {since}.")
    return Verdict(False, "The weights do not repeat at the end of any pass.")


def _lvq_wrong(run: Run) -> tuple[float, float, str]:
    first, last = (run.errors(t)["lvq"] for t in (0, run.steps))
    return first, last, f"{first:.1%} of the samples are wrong at the start, and {last:.1%} at the end."


def border_bends(run: Run) -> Verdict:
    first, last, evidence = _lvq_wrong(run)
    return Verdict(last <= 0.02 < first, evidence)


def border_stays_straight(run: Run) -> Verdict:
    first, last, evidence = _lvq_wrong(run)
    return Verdict(len(run.state()["lvq"].weights) == 2 and 0.05 < last < first, evidence)
