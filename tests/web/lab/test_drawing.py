"""The visitor's own samples and neurons."""

import numpy as np
import pytest
from lab_driver import runs_of


def samples(visitor):
    return np.array(visitor.lab("lab.stage.moment(lab.stage.player).data.samples"))


def neurons(visitor):
    return np.array(visitor.lab("Object.values(lab.stage.moment(lab.stage.player).states)[0].weights"))


def take(visitor, tool):
    visitor.page.check(f"#tools [value={tool}]")


def load(visitor, content):
    visitor.page.set_input_files("#file", {"name": "mine.csv", "mimeType": "text/csv", "buffer": content})


def test_a_neuron_dragged_in_mid_run_goes_on_from_there_and_the_past_stays(visitor):
    run = runs_of("poor-start")[0]
    visitor.open("lesson=poor-start&t=100&phase=-1")
    visitor.drag(run.state(100)["hcl"].weights[1], (-0.6, 0.3))
    assert neurons(visitor)[1] == pytest.approx([-0.6, 0.3], abs=0.01)
    assert visitor.page.locator("#marks i").count() == 1
    visitor.page.reload()
    visitor.settle()
    visitor.press("End")
    visitor.sees("counter", "t = 600")
    assert (neurons(visitor)[:, 0] < 0).sum() == 2
    visitor.page.fill("#scrubber", "99")
    visitor.sees("counter", "t = 99")
    assert neurons(visitor) == pytest.approx(run.state(99)["hcl"].weights, abs=1e-5)


@pytest.mark.parametrize("lesson", ["good-start", "dot-order", "neural-gas", "growing-gas"])
def test_neurons_are_added_and_deleted_and_back_undoes_it(visitor, lesson):
    before = neurons(visitor.open(f"lesson={lesson}&t=30&phase=1"))
    take(visitor, "add")
    visitor.click((0.05, 0.3))
    assert neurons(visitor) == pytest.approx(np.vstack([before, [0.05, 0.3]]), abs=0.01)
    take(visitor, "delete")
    visitor.click(before[0])
    assert neurons(visitor) == pytest.approx(np.vstack([before[1:], [0.05, 0.3]]), abs=0.01)
    visitor.page.go_back()
    visitor.settle()
    assert len(neurons(visitor)) == len(before) + 1


def test_the_last_neuron_stays(visitor):
    visitor.open("lesson=dot-intro")
    take(visitor, "delete")
    visitor.click((-0.3, -0.5))
    assert "one neuron at least" in visitor.text("notice-text")
    assert len(neurons(visitor)) == 1


def test_samples_are_drawn_and_erased_and_outlive_a_change_of_network(visitor):
    where = visitor.open("lesson=hcl-intro").place((0, 0))
    take(visitor, "draw")
    visitor.click((0, 0.5))
    assert samples(visitor)[2] == pytest.approx([0, 0.5], abs=0.01)
    assert visitor.place((0, 0)) == pytest.approx(where)
    take(visitor, "erase")
    visitor.click((0.9, 0.2))
    assert samples(visitor)[:, 0] == pytest.approx([0.3, 0], abs=0.01)
    visitor.page.click("#clear")
    visitor.drag((-0.3, 0), (0.6, 0))
    drawn = samples(visitor)
    assert len(drawn) > 10
    assert np.abs(drawn[:, 1]).max() < 0.1
    visitor.choose("network", "kohonen")
    assert samples(visitor) == pytest.approx(drawn)
    visitor.page.click("#reset")
    visitor.settle()
    assert len(samples(visitor)) == 2


def test_a_perceptron_takes_drawn_classes_and_a_dragged_w(visitor):
    [[bias, *w]] = neurons(visitor.open("lesson=perceptron-flow"))
    visitor.drag(w, (0.5, 0))
    assert neurons(visitor)[0] == pytest.approx([bias, 0.5, 0], abs=0.01)
    for tool, point in {"draw-negative": (-0.4, -0.5), "draw": (0.4, 0.5)}.items():
        take(visitor, tool)
        visitor.click(point)
    assert visitor.lab("lab.stage.player.reel.run.data.classes")[-2:] == [-1, 1]


def test_drawing_and_the_quiz_work_by_keyboard_alone(visitor):
    visitor.open("lesson=hcl-intro")
    visitor.page.press("#tools [value=move]", "ArrowRight")
    visitor.page.focus("#picture")
    visitor.press("Enter", "Enter", "Shift+ArrowRight", "Enter")
    visitor.settle()
    assert len(samples(visitor)) == 6
    assert visitor.text("counter") == "t = 0 of 40"
    visitor.open("page=quiz&question=2")
    visitor.page.focus("#picture")
    visitor.press("Enter", "Enter")
    visitor.sees("feedback", "of the way to the sample")


def test_two_columns_of_a_csv_become_the_samples(visitor):
    visitor.open("lesson=four-regions")
    load(visitor, b"site;depth;<b>pH</b>;width;kind\na;10;6,5;3;lake\nb;20;7,5;;pond\nc;30;8,5;1;lake\nd;50;;2;pond\n")
    visitor.page.wait_for_selector("#columns")
    assert samples(visitor).tolist() == [[-0.9, -0.9], [0, 0], [0.9, 0.9]]
    assert "Left out for lack of a value: 1." in visitor.text("rows-used")
    assert visitor.page.locator("#up option").all_text_contents() == ["depth", "<b>pH</b>", "width"]
    visitor.page.select_option("#up", label="width")
    visitor.settle()
    assert samples(visitor).tolist() == [[-0.9, 0.9], [0, -0.9], [0.9, 0]]


def test_a_csv_gives_a_perceptron_its_classes(visitor):
    visitor.open("lesson=xor")
    load(visitor, b"x,y\n0.5,1.5\n2.5,3.5\n1.5,0.5\n")
    visitor.sees("notice-text", "exactly two values")
    load(visitor, b"x,y,kind\n0.5,1.5,lake\n2.5,3.5,pond\n1.5,0.5,lake\n")
    visitor.page.wait_for_selector("#classes")
    assert visitor.lab("lab.stage.player.reel.run.data.classes") == [-1, 1, -1]


def test_voronoi_cells_hold_exactly_the_points_nearest_to_their_sites(visitor):
    from matplotlib.path import Path

    generator = np.random.default_rng(0)
    sites, probes = generator.random((60, 2)), generator.random((500, 2))
    sites[7] = sites[3]
    script = "import('somlab/lab/geometry.js').then(({ voronoi }) => voronoi(it, [[0, 0], [1, 0], [1, 1], [0, 1]]))"
    nearest = np.linalg.norm(probes[:, None] - sites, axis=2).argmin(axis=1)
    for site, cell in enumerate(visitor.open("").lab(script, sites.tolist())):
        assert ((Path(cell).contains_points(probes) if cell else False) == (nearest == site)).all()
