"""Telling from a run of competing neurons whether a lesson's effect appeared."""

from bisect import bisect_left
from dataclasses import replace
from itertools import pairwise

import numpy as np

from somlab.compute.compiler import Array
from somlab.errors import counted
from somlab.lab.layers.layer import CodebookLayer
from somlab.lab.lessons.lesson import MOST_STEPS_SEARCHED, Measure, Verdict
from somlab.lab.run import Run
from somlab.lab.wording import degrees_between, number, vector


def final_winners(run: Run, name: str) -> Array:
    layer = run.layers[name]
    assert isinstance(layer, CodebookLayer)
    return layer.winners(run.state()[name], run.data())


def neurons_of_groups(run: Run, name: str) -> list[set[int]]:
    """For each group of samples, the neurons that win some of them at the end."""
    groups, winners = run.data().groups, final_winners(run, name)
    assert groups is not None
    return [set(winners[groups == group].tolist()) for group in np.unique(groups)]


def apart(neurons: list[set[int]]) -> bool:
    """Whether no neuron serves two groups."""
    return sum(map(len, neurons)) == len(set().union(*neurons))


def _last_long_jump(run: Run) -> int:
    """The last iteration, of those searched, in which a neuron covers a third of the way between the two samples."""
    path = [run.state(t)["hcl"].weights for t in range(min(run.steps, MOST_STEPS_SEARCHED) + 1)]
    jumps = [np.linalg.norm(new - old, axis=1).max() if old.shape == new.shape else 0 for old, new in pairwise(path)]
    third = np.linalg.norm(np.subtract(*run.data().samples)) / 3
    return max((t for t, jump in enumerate(jumps, 1) if jump > third), default=0)


def settles_between(run: Run) -> Verdict:
    (first, second), state, last = run.data().samples, run.state()["hcl"], _last_long_jump(run)
    neuron, span = state.weights[state.wins.argmax()], second - first
    share = (neuron - first) @ span / (span @ span)
    on_line = np.linalg.norm(first + share * span - neuron) < 0.05
    return Verdict(
        bool(on_line and 0.1 < share < 0.9 and 0 < last < 0.8 * run.steps),
        f"The neuron ends at {vector(neuron)}, {share:.0%} of the way from the first sample to the second.",
    )


def jumps_for_longer(run: Run) -> Verdict:
    last, usual = _last_long_jump(run), _last_long_jump(Run(replace(run.scenario, steps=40)))
    evidence = f"The last long jump comes at t = {last}, and in a run of 40 steps at t = {usual}."
    return Verdict(last > usual and settles_between(run).appeared, evidence)


def points_between(run: Run) -> Verdict:
    samples, state = run.data().samples, run.state()["dot"]
    neuron = state.weights[state.wins.argmax()]
    angles, length = [degrees_between(neuron, sample) for sample in samples], np.linalg.norm(neuron).item()
    last = min(run.steps, MOST_STEPS_SEARCHED)
    times = [event.t for event in run.trace(1, last) if event.numbers.get("unlearns")]
    latest = f", last at t = {times[-1]}" if times else ""
    return Verdict(
        bool(times) and abs(length - 1) < 1e-9 and max(angles) < 0.9 * degrees_between(*samples),
        f"In {counted(last, 'step')} the neuron un-learns {counted(len(times), 'time')}{latest}. "
        f"It ends with length {number(length)}, at {angles[0]:.1f}° and {angles[1]:.1f}° to the samples.",
    )


def discs_hold(left: int, right: int, stranded: int = 0) -> Measure:
    """So many neurons win in each of two discs at the end, and so many lie in the gap between them and win nothing."""

    def measure(run: Run) -> Verdict:
        [(name, state)] = run.state().items()
        discs, x = neurons_of_groups(run, name), run.data().samples[:, 0]
        serving = list(set().union(*discs))
        idle = np.delete(state.weights[:, 0], serving)
        between = int(((idle > x[x < 0].max()) & (idle < x[x > 0].min())).sum())
        found = [*map(len, discs), between, len(idle)]
        gap = f", with {between} in the gap" if between else ""
        return Verdict(
            found == [left, right, stranded, stranded] and apart(discs) and bool(state.wins[serving].all()),
            f"The left disc ends with {counted(len(discs[0]), 'neuron')} and the right with {len(discs[1])}{gap}; "
            f"wins {state.wins.tolist()}.",
        )

    return measure


def one_wins_all(run: Run) -> Verdict:
    state = run.state()["hcl"]
    end, radius = state.weights[state.wins.argmax()], np.linalg.norm(run.data().samples[0])
    return Verdict(
        bool(len(state.wins) > 1 and np.count_nonzero(state.wins) == 1 and np.linalg.norm(end) < radius / 2),
        f"The wins are {state.wins.tolist()}, and the busiest neuron ends at {vector(end)}.",
    )


def _dead(run: Run) -> tuple[float, str]:
    """The share of neurons that never won."""
    [(name, state)] = run.state().items()
    dead, error = int((state.wins == 0).sum()), number(run.errors(run.steps)[name])
    return dead / len(
        state.wins
    ), f"{dead} of the {len(state.wins)} neurons never won, and the mean error ends at {error}."


def half_never_win(run: Run) -> Verdict:
    share, evidence = _dead(run)
    return Verdict(0.4 <= share <= 0.6, evidence)


def all_win(run: Run) -> Verdict:
    """And the error is lower than that of hard competitive learning from the circle."""
    share, evidence = _dead(run)
    plain = Run(replace(run.scenario, network="hcl", start="circle", metric="euclidean", neurons={}, edits=[]))
    [error], [before] = (each.errors(run.steps).values() for each in (run, plain))
    return Verdict(not share and error < before, f"{evidence} With dead neurons it ends at {number(before)}.")


def _first_shared(run: Run) -> tuple[float, Array, str]:
    """The share of the run that passes before a second neuron wins, and the wins at the end."""
    [name] = run.layers
    wins = run.state()[name].wins
    t = bisect_left(range(run.steps + 1), True, key=lambda t: bool(np.count_nonzero(run.state(t)[name].wins) > 1))
    if t > run.steps:
        return 1.0, wins, f"One neuron wins every step: the wins are {wins.tolist()}."
    share = (t - 1) / run.steps
    return share, wins, f"A second neuron first wins at t = {t}, after {share:.0%} of the run; wins {wins.tolist()}."


def second_waits(run: Run) -> Verdict:
    share, wins, evidence = _first_shared(run)
    return Verdict(len(wins) > 1 and 0.5 < share < 1, evidence)


def ring_shared(run: Run) -> Verdict:
    share, wins, evidence = _first_shared(run)
    return Verdict(bool(share < 0.15 and len(wins) == 2 and wins.min() > 0.4 * wins.sum()), evidence)


def _discs_served(run: Run) -> tuple[list[bool], str]:
    data, weights, served = run.data(), run.state()["hcl"].weights, []
    assert data.groups is not None
    for group in np.unique(data.groups):
        disc = data.samples[data.groups == group]
        centre = disc.mean(axis=0)
        served.append(
            bool(np.linalg.norm(weights - centre, axis=1).min() < np.linalg.norm(disc - centre, axis=1).max())
        )
    return served, f"{sum(served)} of the {len(served)} discs hold a neuron."


def every_disc_served(run: Run) -> Verdict:
    served, evidence = _discs_served(run)
    return Verdict(all(served), evidence)


def one_between_two_discs(run: Run) -> Verdict:
    served, evidence = _discs_served(run)
    others = [neurons for neurons, own in zip(neurons_of_groups(run, "hcl"), served, strict=True) if not own]
    return Verdict(len(others) == 2 and len(others[0] | others[1]) == 1, evidence)


def discs_and_rays(run: Run) -> Verdict:
    (served, evidence), vectors = _discs_served(run), run.state()["dot"].weights
    rays = [half.mean(axis=0) for half in np.split(run.data().samples, 2)]
    along = all(any(degrees_between(ray, m) < 5 for m in vectors) for ray in rays)
    directions = ", ".join(f"{angle:.2f}°" for angle in np.degrees(np.arctan2(vectors[:, 1], vectors[:, 0])))
    return Verdict(all(served) and along, f"{evidence} The dot-product neurons point at {directions}.")
