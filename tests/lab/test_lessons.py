import json
import re
from dataclasses import replace

import numpy as np
import pytest
from lab_driver import runs_of

from somlab import SomlabError
from somlab.lab.layouts import DATA_LAYOUTS, STARTS
from somlab.lab.lessons import LESSONS, find
from somlab.lab.lessons.map_verdicts import crossings
from somlab.lab.run import Run
from somlab.lab.scenario import Scenario
from somlab.lab.summary import summarize

VARIANTS = [(name, number) for name, lesson in LESSONS.items() for number in range(len(lesson.variants))]
# For each lesson, and each of its variants in turn, changes after which its sentence is untrue.
SPOILT = {
    "hcl-intro": [[{"last_rate": 1}], [{"steps": 20}], [{"rate": 0}]],
    "dot-intro": [[{"rate": 0}, {"rate": 0.3}]],
    "poor-start": [[{"start": "balanced"}], [{"start": "lopsided"}, {"steps": 1}]],
    "good-start": [[{"start": "lopsided"}], [{"start": "balanced"}]],
    "hcl-order": [[{"order": "random"}], [{"order": "sequential"}]],
    "dot-order": [
        [{"order": "random"}, {"start": "opposed-normalised"}],
        [{"order": "sequential"}],
        [{"start": "opposed"}],
    ],
    "four-regions": [[{"seed": 8}], [{"seed": 1}]],
    "two-views": [[{"start": "one-neuron"}, {"dot_rate": 0}, {"steps": 1}]],
    "dead-neurons": [[{"start": "samples"}], [{"start": "circle"}], [{"radius": 0}]],
    "kohonen": [[{"radius": 0.9}, {"last_radius": 4}], [{"radius": 0.5}], [{"radius": None}, {"radius": 0}]],
    "community-map": [[{"radius": 0, "last_radius": 0}]],
    "batch-map": [[{"radius": 0, "last_radius": 0}], [{"order": "sequential"}], [{"order": "random"}]],
    "u-matrix": [[{"last_radius": 4}], [{"radius": 0, "last_radius": 0}], [{"steps": 2}]],
    "memorising": [[{"last_radius": 2}], [{"last_radius": 0.01, "last_rate": 0.3}], [{"radius": 8, "last_radius": 2}]],
    "neural-gas": [
        [{"radius": 0}, {"rate": None, "last_rate": None, "radius": None, "last_radius": None}],
        [{"start": "balanced"}],
        [{"radius": 0}],
    ],
    "growing-gas": [[{"steps": 50}], [{"steps": 100}, {"units": 12}]],
    "sammon": [[{"steps": 1}], [{"steps": 2}]],
    "perceptron-flow": [[{"steps": 1}]],
    "perceptron-correction": [[{"steps": 2}]],
    "perceptron-angle": [[{"steps": 1}]],
    "perceptron-bias": [[{"bias": False}], [{"bias": True}], [{"start": "first"}]],  # the last never has to turn
    "perceptron-batch": [[{"steps": 5}]],
    "perceptron-discs": [[{"steps": 1, "train": 100}, {"train": 50}], [{"train": 50}], [{"train": 1}]],
    "perceptron-3d": [[{"steps": 2}]],
    "xor": [[{"steps": 3}], [{"steps": 3}], [{"start": "first"}]],  # the last ends with lines through the corners
    "lvq": [[{"units": 2}, {"rate": 0}], [{"units": 8}]],
}


def verdict(name, number=0, **changes):
    return LESSONS[name].judge(Run(replace(LESSONS[name].variants[number].scenario, **changes)), number)


@pytest.mark.parametrize(("name", "number"), VARIANTS)
def test_each_variant_does_what_its_sentence_says_and_can_fail_to(name, number):
    assert verdict(name, number).appeared is True
    for changes in SPOILT[name][number]:
        spoilt = verdict(name, number, **changes)
        assert (spoilt.appeared, spoilt.judged) == (False, True), changes


@pytest.mark.parametrize("lesson", LESSONS.values(), ids=LESSONS)
def test_each_lesson_and_variant_can_be_summarized_however_short(lesson):
    for number, variant in enumerate(lesson.variants):
        for steps in (1, 7):
            run = Run(replace(variant.scenario, steps=steps, order="random"))
            json.dumps(summarize(lesson, run, number), allow_nan=False)


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        ("xor", {"data": "xor-lifted"}),
        ("xor", {"network": "two-layers"}),
        ("kohonen", {"network": "hcl"}),
        ("poor-start", {"samples": [[0, 0]]}),
    ],
)
def test_a_run_that_the_sentence_is_not_about_is_not_judged(name, changes):
    other = verdict(name, **changes)
    assert (other.appeared, other.judged) == (False, False)


@pytest.mark.parametrize("number", [1, 2])
def test_both_fixes_of_exclusive_or_separate_it(number):
    assert " 0 of the 4 samples are wrong" in verdict("xor", number).evidence


def test_the_course_opens_on_samples_that_take_turns_and_prints_zero_as_zero():
    lesson = LESSONS["hcl-intro"]
    assert runs_of("hcl-intro")[lesson.opening].picks(1, 12).tolist() == [0, 1] * 6
    assert Run(lesson.scenario).events(2)[1].formula.endswith(" = 0")
    for name in ("hcl-intro", "hcl-order", "dot-order"):
        assert not any(re.search(r"\de-", event.formula) for event in runs_of(name)[0].trace(0, 40))


def test_a_shifted_origin_does_the_work_of_a_bias():
    fixed, shifted = runs_of("perceptron-bias")[1:]
    assert np.ptp(fixed.data().samples - shifted.data().samples, axis=0) == pytest.approx(0, abs=1e-12)
    assert shifted.errors(shifted.steps)["perceptron"] == 0 < fixed.errors(fixed.steps)["perceptron"]


def test_more_training_samples_leave_fewer_of_the_rest_wrong():
    five, one, fifty = runs_of("perceptron-discs")
    assert set(five.picks()) == set(range(10))
    wrong = [run.errors(run.steps)["perceptron"] for run in (one, five, fifty)]
    assert wrong[0] > wrong[1] > wrong[2]


def test_the_lesson_on_margins_says_how_unlucky_its_seed_is():
    lesson = LESSONS["perceptron-discs"]
    five, one = (
        sum(Run(replace(each.scenario, seed=seed)).errors(200)["perceptron"] > 0 for seed in range(1, 51))
        for each in lesson.variants[:2]
    )
    assert lesson.text.endswith(f"with {five}; with one of each class, with {one}.")
    judged = [sum(verdict(lesson.name, number, seed=seed).appeared for seed in range(1, 51)) for number in (0, 1)]
    assert judged == [five, one]


def test_error_curves_that_do_not_fall_are_as_their_lessons_explain():
    assert "error stays flat" in LESSONS["hcl-intro"].text
    for run in runs_of("hcl-intro"):
        half_the_gap = np.linalg.norm(np.subtract(*run.data().samples)) / 2
        assert [run.errors(t)["hcl"] for t in range(1, run.steps + 1)] == pytest.approx([half_the_gap] * run.steps)
    assert "error starts at 0" in LESSONS["community-map"].text
    [run] = runs_of("community-map")
    assert sorted(run.state(0)["kohonen"].weights.tolist()) == sorted(run.data().samples.tolist())
    assert run.errors(0)["kohonen"] == 0 < run.errors(run.steps)["kohonen"] < run.errors(10)["kohonen"]


def test_the_unseen_error_is_the_mean_distance_from_samples_that_are_never_picked():
    run = runs_of("memorising")[0]
    data, units = run.data(), run.state()["kohonen"].weights
    assert run.picks().max() < len(data.samples) == 10
    expected = np.linalg.norm(data.unseen[:, None] - units, axis=2).min(axis=1).mean()
    assert run.unseen_errors(run.steps) == {"kohonen": pytest.approx(expected)}


def test_sammon_reveals_the_fold_of_a_map():
    _, run = runs_of("sammon")
    assert crossings(run.state()["sammon"].weights, run.data().links) > 0


def test_crossings_are_counted_once_and_shared_ends_not_at_all():
    square = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], float)
    assert crossings(square, np.array([[0, 1], [1, 2], [2, 3], [0, 3], [0, 2], [1, 3]])) == 1


def test_half_of_the_neurons_stay_dead_and_both_fixes_leave_none():
    far, *fixed = runs_of("dead-neurons")
    first, last = (far.state(t)["hcl"] for t in (0, far.steps))
    assert (first.weights == last.weights).all(axis=1).sum() == (last.wins == 0).sum() == 4
    for number, run in enumerate(fixed, 1):
        assert LESSONS["dead-neurons"].judge(run, number).evidence.startswith("0 of the 8 neurons never won")
        assert min(run.errors(run.steps).values()) < far.errors(far.steps)["hcl"]


def test_un_learning_is_counted_where_the_neuron_ends_nearer_to_the_sample_than_to_its_past():
    [run] = runs_of("dot-intro")
    path = np.array([run.state(t)["dot"].weights[0] for t in range(run.steps + 1)])
    path, samples = (rows / np.linalg.norm(rows, axis=1)[:, None] for rows in (path, run.data().samples[run.picks()]))
    times = 1 + np.flatnonzero((path[1:] * samples).sum(axis=1) > (path[1:] * path[:-1]).sum(axis=1))
    assert f"un-learns {len(times)} times, last at t = {times[-1]}." in LESSONS["dot-intro"].judge(run).evidence


@pytest.mark.parametrize(
    ("typed", "meant"),
    [("hcl-intr", "hcl-intro"), ("Samon", "sammon"), ("gas", "growing-gas"), ("un-learning", "dot-intro")],
)
def test_an_unknown_name_gets_the_nearest(typed, meant):
    with pytest.raises(SomlabError, match=meant):
        find(typed)


@pytest.mark.parametrize("name", DATA_LAYOUTS)
def test_a_data_layout_is_what_it_says(name):
    data, layout = Run(Scenario(data=name)).data(), DATA_LAYOUTS[name]
    assert (data.samples.shape[1], data.classes is not None) == (layout.features, layout.labelled)
    assert np.abs(data.samples).max() <= 1.01


@pytest.mark.parametrize("layer", ["hcl", "dot"])
def test_there_are_at_least_six_different_starts(layer):
    names = [name for name, start in STARTS.items() if layer in start.layers]
    starts = {Run(Scenario(layer, "square", name)).state(0)[layer].weights.tobytes() for name in names}
    assert len(starts) == len(names) >= 6


@pytest.mark.parametrize("order", ["random", "sequential"])
def test_the_moving_cloud_moves_in_either_order(order):
    run = Run(Scenario(data="moving-cloud", steps=2000, order=order))
    x = run.data().samples[run.picks(), 0]
    assert x[:100].max() < 0 < x[-100:].min()
