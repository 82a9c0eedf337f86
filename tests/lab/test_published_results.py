"""The results published for VisualNnet's examples, to the digits given."""

from dataclasses import replace

import numpy as np
import pytest

from somlab.lab.events import Phase
from somlab.lab.layouts.data import FOUR_CENTRES
from somlab.lab.lessons import LESSONS
from somlab.lab.run import Run


def run(name, **changes):
    return Run(replace(LESSONS[name].scenario, **changes))


def to_digits(expected, digits=4):
    return pytest.approx(np.array(expected), abs=0.5 * 10**-digits)


def test_the_generator_picks_the_published_samples():
    assert "".join(map(str, run("hcl-intro").picks())) == "0001000000001100100101000010110101111001"


@pytest.mark.parametrize(
    ("steps", "t", "place"),
    [
        (40, 1, (0.9, 0.2)),
        (40, 4, (0.3462, 0.8)),
        (40, 5, (0.8432, 0.2615)),
        (40, 20, (0.5546, 0.5741)),
        (40, 40, (0.5236, 0.6077)),
        (100, 5, (0.8765, 0.2255)),
        (100, 20, (0.4121, 0.7285)),
        (100, 100, (0.718, 0.3972)),
    ],
)
def test_hcl_intro(steps, t, place):
    assert run("hcl-intro", steps=steps).state(t)["hcl"].weights[0] == to_digits(place)


@pytest.mark.parametrize(
    ("t", "angles"),
    [(1, (133.49, 23.31)), (2, (23.31, 9.91)), (4, (62.31, 27.34)), (20, (47.57, 28.35)), (40, (21.52, 21.52))],
)
def test_dot_intro_angles(t, angles):
    numbers = run("dot-intro").events(t)[-1].numbers
    assert np.array([numbers["angle_before"], numbers["angle_after"]]) == to_digits(angles, 2)


def test_a_dot_neuron_has_length_one_from_its_first_win():
    intro = run("dot-intro")
    lengths = [np.linalg.norm(intro.state(t)["dot"].weights) for t in range(41)]
    assert lengths == pytest.approx([np.hypot(0.3, 0.5)] + [1] * 40, abs=1e-12)


def test_the_caption_says_un_learns_exactly_when_the_neuron_ends_nearer_the_sample_than_its_old_direction():
    moves = [event for event in run("dot-intro").trace() if event.phase == Phase.MOVE]
    nearer = [2 * move.numbers["angle_after"] < move.numbers["angle_before"] for move in moves]
    assert ["un-learns" in move.caption for move in moves] == nearer
    assert set(nearer) == {True, False}


@pytest.mark.parametrize(
    ("name", "changes", "wins", "places"),
    [
        ("poor-start", {}, [320, 40, 71, 63, 54, 52], {0: (-0.6064, 0.0101), 1: (0.6692, 0.0539)}),
        ("good-start", {}, [145, 94, 81, 93, 101, 86], {0: (-0.6582, -0.0027), 5: (0.6832, -0.0338)}),
        ("hcl-order", {}, [360, 0], {0: (-0.0864, 0.0066)}),
        ("hcl-order", {"order": "random"}, [181, 179], {0: (0.0339, 0.4443), 1: (-0.1575, -0.3909)}),
        ("dot-order", {}, [313, 47], {}),
        ("dot-order", {"order": "random"}, [174, 186], {}),
        ("dot-order", {"start": "opposed-normalised"}, [182, 178], {}),
    ],
)
def test_wins_and_ends(name, changes, wins, places):
    (state,) = run(name, **changes).state().values()
    assert state.wins.tolist() == wins
    for neuron, place in places.items():
        assert state.weights[neuron] == to_digits(place)


@pytest.mark.parametrize(("name", "on_the_left"), [("poor-start", [0]), ("good-start", [0, 1, 2])])
def test_which_neurons_end_in_the_left_disc(name, on_the_left):
    assert np.flatnonzero(run(name).state()["hcl"].weights[:, 0] < 0).tolist() == on_the_left


def test_the_second_dot_neuron_first_wins_once_the_first_lags_by_sixty_degrees():
    ordered = run("dot-order")
    assert [ordered.state(t)["dot"].wins[1] for t in (276, 277)] == [0, 1]
    lags = [np.degrees(np.arccos(ordered.events(t)[1].scores[0] / 0.6)) for t in (276, 277)]
    assert lags[0] < 60 < lags[1]
    assert "77%" in LESSONS["dot-order"].judge(ordered).evidence


def test_four_regions():
    ends = [(0.6729, 0.1972), (0.6832, 0.7968), (0.2373, 0.8045), (0.231, 0.1896)]
    assert run("four-regions").state()["hcl"].weights == to_digits(ends)


def test_of_fifty_seeds_only_the_eighth_leaves_a_disc_without_a_neuron():
    runs = {seed: run("four-regions", seed=seed) for seed in range(1, 51)}

    def served(weights):
        return all(np.linalg.norm(weights - centre, axis=1).min() < 0.1 for centre in FOUR_CENTRES)

    assert [seed for seed, own in runs.items() if not served(own.state()["hcl"].weights)] == [8]
    assert [seed for seed, own in runs.items() if not LESSONS["four-regions"].judge(own).appeared] == [8]


def test_two_views():
    states = run("two-views").state()
    right, left = [(0.3232, 0.1065), (0.5993, 0.216), (0.889, 0.3251)], [(-0.3116, 0.1548), (-0.5953, 0.2553)]
    assert states["hcl"].weights == to_digits([*right, *left, (-0.85, 0.4051)])
    x, y = states["dot"].weights.T
    assert np.degrees(np.arctan2(y, x)) == to_digits([19.78, 154.87], 2)
