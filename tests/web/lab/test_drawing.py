"""The visitor's own samples and neurons."""

import numpy as np
import pytest
from lab_driver import runs_of


def test_a_neuron_dragged_in_mid_run_goes_on_from_there_and_the_past_stays(visitor):
    run = runs_of("poor-start")[0]
    visitor.open("lesson=poor-start&t=100&phase=-1")
    visitor.drag(run.state(100)["hcl"].weights[1], (-0.6, 0.3))
    assert visitor.neurons()[1] == pytest.approx([-0.6, 0.3], abs=0.01)
    assert visitor.page.locator("#marks i").count() == 1
    visitor.reload()
    visitor.press("End")
    visitor.sees("counter", "t = 600")
    assert (visitor.neurons()[:, 0] < 0).sum() == 2
    visitor.page.fill("#scrubber", "99")
    visitor.sees("counter", "t = 99")
    assert visitor.neurons() == pytest.approx(run.state(99)["hcl"].weights, abs=1e-5)


def test_neurons_are_added_and_deleted_and_back_undoes_it(visitor):
    for lesson in ("good-start", "dot-order", "neural-gas", "growing-gas"):
        before = visitor.open(f"lesson={lesson}&t=30&phase=1").neurons()
        visitor.take("add")
        visitor.click((0.05, 0.3))
        assert visitor.neurons() == pytest.approx(np.vstack([before, [0.05, 0.3]]), abs=0.01)
        visitor.take("delete")
        visitor.click(before[0])
        assert visitor.neurons() == pytest.approx(np.vstack([before[1:], [0.05, 0.3]]), abs=0.01)
        visitor.page.go_back()
        visitor.settle()
        assert len(visitor.neurons()) == len(before) + 1


def test_the_last_neuron_stays(visitor):
    visitor.open("lesson=dot-intro")
    visitor.take("delete")
    visitor.click((-0.3, -0.5))
    assert "one neuron at least" in visitor.text("notice-text")
    assert len(visitor.neurons()) == 1


def test_samples_are_drawn_and_erased_and_outlive_a_change_of_network(visitor):
    where = visitor.open("lesson=hcl-intro").place((0, 0))
    visitor.take("draw")
    visitor.click((0, 0.5))
    assert visitor.samples()[2] == pytest.approx([0, 0.5], abs=0.01)
    assert visitor.place((0, 0)) == pytest.approx(where)
    visitor.take("erase")
    visitor.click((0.9, 0.2))
    assert visitor.samples()[:, 0] == pytest.approx([0.3, 0], abs=0.01)
    visitor.use("#clear")
    visitor.drag((-0.3, 0), (0.6, 0))
    drawn = visitor.samples()
    assert len(drawn) > 10
    assert np.abs(drawn[:, 1]).max() < 0.1
    visitor.choose("network", "kohonen")
    assert visitor.samples() == pytest.approx(drawn)
    visitor.use("#reset")
    assert len(visitor.samples()) == 2


def test_a_map_starts_on_a_drawing_and_nothing_brings_the_cleared_samples_back(visitor):
    visitor.open("lesson=playground&network=kohonen&data=square&rows=3&cols=3&t=20").use("#clear")
    visitor.use("#play")
    assert "draw some samples" in visitor.text("notice-text")
    visitor.choose("seed", 3)
    visitor.reload()
    assert len(visitor.samples()) == len(visitor.neurons()) == 0
    visitor.take("draw")
    visitor.drag((0.2, 0.2), (0.35, 0.2))
    visitor.drag((0.6, 0.7), (0.75, 0.7))
    visitor.choose("metric", "braycurtis")
    assert visitor.page.is_hidden("#notice"), visitor.text("notice-text")
    visitor.press("Home", "ArrowRight")
    visitor.sees("caption", "copy of a random sample")
    assert set(map(tuple, visitor.neurons())) <= set(map(tuple, visitor.samples()))


def test_placed_neurons_and_a_drawing_go_with_the_visitor_from_network_to_network(visitor):
    visitor.open("lesson=hcl-intro").take("add")
    for x in (0, 0.2, 0.4, 0.6):
        visitor.click((x, -0.2))
    visitor.take("draw")
    visitor.click((0.5, 0.5))
    placed, drawn = visitor.neurons(), visitor.samples()
    assert (len(placed), len(drawn)) == (5, 3)
    for network in ("dot", "growing-gas", "kohonen", "perceptron", "lvq", "sammon", "neural-gas"):
        visitor.choose("network", network)
        assert visitor.samples() == pytest.approx(drawn), network
        if network == "perceptron":
            assert "all of class +1" in visitor.text("notice-text")
            visitor.take("relabel")
            visitor.click(drawn[0])
            assert visitor.lab("lab.stage.player.reel.run.data.classes") == [-1, 1, 1]
        elif network != "sammon":
            assert visitor.neurons() == pytest.approx(placed), network


def test_an_earlier_change_keeps_a_later_drawing(visitor):
    visitor.open("lesson=hcl-intro&t=20&phase=-1").take("draw")
    visitor.click((0, 0.5))
    visitor.use("#restart")
    visitor.sees("counter", "t = 0 of")
    visitor.click((0.5, 0))
    visitor.take("move")
    visitor.drag((-0.5, -0.4), (0, 0))
    assert visitor.samples()[:, 0] == pytest.approx([0.9, 0.3, 0.5], abs=0.01)
    visitor.page.fill("#scrubber", "30")
    visitor.sees("counter", "t = 30 of")
    assert sorted(visitor.samples()[:, 0]) == pytest.approx([0, 0.3, 0.5, 0.9], abs=0.01)


def test_undo_and_redo_retrace_strokes_settings_and_a_reset_even_after_a_reload(visitor):
    def state():
        return len(visitor.samples()), visitor.page.input_value("[name=seed]")

    visitor.open("lesson=hcl-intro").take("draw")
    assert visitor.page.get_attribute("#undo", "aria-disabled") == "true"
    visitor.click((0, 0.5))
    visitor.choose("seed", 5)
    visitor.use("#clear")
    visitor.use("#reset")
    visitor.reload()
    for expected in [(0, "5"), (3, "5"), (3, "2001"), (2, "2001"), (2, "2001")]:
        visitor.press("Control+z")
        visitor.settle()
        assert state() == expected
    visitor.use("#redo")
    visitor.press("Control+Shift+z")
    visitor.settle()
    assert state() == (3, "5")
    visitor.use("#undo")
    assert state() == (3, "2001")


def test_the_playground_is_as_it_was_left_after_a_visit_to_a_theory_page(visitor):
    visitor.open("lesson=playground&samples=[[0,0],[1,1]]&units=2").take("draw")
    visitor.click((0.2, 0.8))
    visitor.use("#course >> text=Theory: maps")
    visitor.use("#course >> text=Your own experiment")
    assert len(visitor.samples()) == 3


def test_a_link_with_a_drawing_as_an_edit_at_the_start_still_opens_and_can_be_drawn_on(visitor):
    visitor.open('lesson=hcl-intro&edits=[{"after":0,"samples":[[0,0],[0.5,0.5]],"neurons":{"hcl":[[0.4,0]]}}]')
    visitor.take("draw")
    visitor.click((0, 0.4))
    assert visitor.samples() == pytest.approx(np.array([[0, 0], [0.5, 0.5], [0, 0.4]]), abs=0.01)
    assert visitor.neurons().tolist() == [[0.4, 0]]


def test_a_perceptron_whose_w_has_outgrown_the_picture_is_held_by_the_arrow_that_is_drawn(visitor):
    [[_, *w]] = visitor.open("lesson=perceptron-batch&network=batch-perceptron&t=360&phase=-1").neurons()
    script = "import('somlab/lab/views.js').then((views) => views.shrinkToFit(lab.stage.pen.view, [it]))"
    tip = visitor.lab(script, w) * np.array(w)
    assert np.linalg.norm(tip) < np.linalg.norm(w) / 2
    assert visitor.shows("winner", 0.95 * tip)
    visitor.drag(tip, (0.5, 0))
    assert visitor.neurons()[0, 1:] == pytest.approx([0.5, 0], abs=0.01)


def test_a_perceptron_takes_drawn_classes_and_a_dragged_w(visitor):
    [[bias, *w]] = visitor.open("lesson=perceptron-flow").neurons()
    visitor.drag(w, (0.5, 0))
    assert visitor.neurons()[0] == pytest.approx([bias, 0.5, 0], abs=0.01)
    for tool, point in {"draw-negative": (-0.4, -0.5), "draw": (0.4, 0.5)}.items():
        visitor.take(tool)
        visitor.click(point)
    assert visitor.lab("lab.stage.player.reel.run.data.classes")[-2:] == [-1, 1]


def test_drawing_and_the_quiz_work_by_keyboard_alone(visitor):
    visitor.open("lesson=hcl-intro")
    visitor.page.press("#tools [value=move]", "ArrowRight")
    visitor.page.focus("#picture")
    visitor.press("Enter", "Enter", "Shift+ArrowRight", "Enter")
    visitor.settle()
    assert len(visitor.samples()) == 6
    assert visitor.text("counter") == "t = 0 of 40"
    visitor.open("page=quiz&question=2")
    visitor.page.focus("#picture")
    visitor.press("Enter", "Enter")
    visitor.sees("feedback", "of the way to the sample")


def test_voronoi_cells_hold_exactly_the_points_nearest_to_their_sites(visitor):
    from matplotlib.path import Path

    generator = np.random.default_rng(0)
    sites, probes = generator.random((60, 2)), generator.random((500, 2))
    sites[7] = sites[3]
    script = "import('somlab/lab/geometry.js').then(({ voronoi }) => voronoi(it, [[0, 0], [1, 0], [1, 1], [0, 1]]))"
    nearest = np.linalg.norm(probes[:, None] - sites, axis=2).argmin(axis=1)
    for site, cell in enumerate(visitor.open("").lab(script, sites.tolist())):
        assert ((Path(cell).contains_points(probes) if cell else False) == (nearest == site)).all()
