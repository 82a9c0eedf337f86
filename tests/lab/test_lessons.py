import json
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


@pytest.mark.parametrize("lesson", LESSONS.values(), ids=LESSONS)
def test_each_lesson_shows_its_effect(lesson):
    assert lesson.judge(Run(lesson.scenario)).appeared is True


@pytest.mark.parametrize("lesson", LESSONS.values(), ids=LESSONS)
def test_each_lesson_and_variant_can_be_summarized_however_short(lesson):
    for variant in lesson.variants:
        for steps in (1, 7):
            json.dumps(summarize(lesson, Run(replace(variant.scenario, steps=steps, order="random"))), allow_nan=False)


@pytest.mark.parametrize(
    ("name", "changes"),
    [
        ("hcl-intro", {"last_rate": 1}),
        ("dot-intro", {"rate": 0}),
        ("poor-start", {"start": "balanced"}),
        ("good-start", {"start": "lopsided"}),
        ("hcl-order", {"order": "random"}),
        ("dot-order", {"order": "random"}),
        ("dot-order", {"start": "opposed-normalised"}),
        ("two-views", {"start": "one-neuron"}),
        ("kohonen", {"radius": 0.9}),
        ("community-map", {"radius": 0, "last_radius": 0}),
        ("neural-gas", {"radius": 0}),
        ("neural-gas", {"rate": None, "last_rate": None, "radius": None, "last_radius": None}),
        ("growing-gas", {"steps": 50}),
        ("sammon", {"steps": 1}),
        ("perceptron-flow", {"steps": 1}),
        ("perceptron-correction", {"steps": 2}),
        ("perceptron-angle", {"steps": 1}),
        ("perceptron-bias", {"bias": False}),
        ("perceptron-batch", {"steps": 5}),
        ("perceptron-discs", {"steps": 1, "train": 100}),
        ("perceptron-3d", {"steps": 2}),
        ("xor", {"data": "xor-lifted"}),
        ("xor", {"network": "two-layers"}),
        ("kohonen", {"network": "hcl"}),
        ("poor-start", {"samples": [[0, 0]]}),
    ],
)
def test_the_verdict_comes_from_the_run(name, changes):
    assert LESSONS[name].judge(Run(replace(LESSONS[name].scenario, **changes))).appeared is False


@pytest.mark.parametrize("variant", LESSONS["xor"].comparisons)
def test_both_mends_of_exclusive_or_separate_it(variant):
    assert " 0 of the 4 samples are wrong" in LESSONS["xor"].judge(Run(variant.scenario)).evidence


def test_a_shifted_origin_does_the_work_of_a_bias():
    fixed, shifted = runs_of("perceptron-bias")[1:]
    assert np.ptp(fixed.data().samples - shifted.data().samples, axis=0) == pytest.approx(0, abs=1e-12)
    assert shifted.errors(shifted.steps)["perceptron"] == 0 < fixed.errors(fixed.steps)["perceptron"]


def test_more_training_samples_leave_fewer_of_the_rest_wrong():
    few, _, many = runs_of("perceptron-discs")
    assert set(few.picks()) == set(range(10))
    assert many.errors(many.steps)["perceptron"] < few.errors(few.steps)["perceptron"]


def test_sammon_reveals_the_fold_of_a_map():
    _, run = runs_of("sammon")
    assert crossings(run.state()["sammon"].weights, run.data().links) > 0


def test_crossings_are_counted_once_and_shared_ends_not_at_all():
    square = np.array([[0, 0], [1, 0], [1, 1], [0, 1]], float)
    assert crossings(square, np.array([[0, 1], [1, 2], [2, 3], [0, 3], [0, 2], [1, 3]])) == 1


def test_half_of_the_neurons_stay_dead_and_both_mends_leave_none():
    far, *mended = runs_of("dead-neurons")
    first, last = (far.state(t)["hcl"] for t in (0, far.steps))
    assert (first.weights == last.weights).all(axis=1).sum() == (last.wins == 0).sum() == 4
    for run in mended:
        assert LESSONS["dead-neurons"].judge(run).evidence.startswith("0 of the 8 neurons never won")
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
