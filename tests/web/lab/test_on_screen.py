"""What the page shows is true of the moment, and can be seen."""

from itertools import combinations

import pytest
from lab_driver import PHONE, Visitor

from somlab.lab.export import export

LAPTOP = {"width": 1366, "height": 768}
# Draws the picture again, and returns each piece of its text with the left, top, right and bottom of its ink.
LETTERING = """(() => {
    const context = picture.getContext("2d"), written = [];
    context.fillText = (text, x, y, width) => {
        const { actualBoundingBoxAscent: up, actualBoundingBoxDescent: down } = context.measureText(text);
        written.push([text, [x, y - up, x + width, y + down]]);
    };
    lab.stage.draw();
    delete context.fillText;
    return written;
})()"""


@pytest.fixture
def visitor(visitor):
    visitor.page.set_viewport_size(LAPTOP)
    return visitor


def words(visitor):
    return [text for text, _ in visitor.lab(LETTERING)]


def overlap(one, other):
    return all(one[axis] < other[axis + 2] and other[axis] < one[axis + 2] for axis in (0, 1))


def test_the_flow_diagram_adds_up_the_weights_that_it_shows(visitor):
    before, after = (set(words(visitor.open(f"lesson=perceptron-flow&t=2&phase={phase}"))) for phase in (5, 6))
    assert {"w₁ = 0.20", "1.33", "class −1 ✗"} <= before  # noqa: RUF001
    assert {"w₁ = 0.80", "−0.28", "class −1 ✓"} <= after  # noqa: RUF001
    visitor.lab("(lab.stage.player.share = 0.5)")  # the weights are on their way
    assert "Σ" in words(visitor)


def test_a_boundary_that_cannot_be_seen_is_accounted_for(visitor):
    for place, notes in {
        "t=7": ["the line is out of view ↘\ufe0e"],
        't=0&neurons={"perceptron":[[-3,-1,1]]}': ["the line is out of view ↖\ufe0e"],
        "t=1": ["w = 0, so there is no line"],
        "t=8": [],
        'variant=1&t=0&neurons={"perceptron":[[9,1,0,0]]}': ["the plane is outside the box"],
    }.items():
        written = words(visitor.open(f"lesson=xor&{place}&phase=-1&projector=true"))
        assert [text for text in written if "line" in text or "plane" in text] == notes


def test_the_state_after_an_iteration_gives_a_perceptrons_weights(visitor):
    formulas = [visitor.open(f"lesson=xor&t={t}&phase=-1").text("formula") for t in (4, 7, 8)]
    assert formulas[0] == formulas[2] == "(b, w) = (0, -1, 0)"
    assert formulas[1] == "(b, w) = (1, -0.5, 0.5)"
    visitor.page.set_viewport_size(PHONE)
    assert visitor.open("lesson=xor&variant=2&t=4&phase=-1").text("formula").count("(b, w)") == 1
    visitor.page.locator("#formula").scroll_into_view_if_needed()
    assert visitor.in_sight("formula")


@pytest.mark.parametrize("window", [LAPTOP, PHONE], ids=["laptop", "phone"])
def test_the_labels_of_vectors_and_angles_keep_clear_of_each_other(visitor, window):
    visitor.page.set_viewport_size(window)
    visitor.open("lesson=perceptron-angle&t=1")
    for _ in range(60):
        for (one, here), (other, there) in combinations(visitor.lab(LETTERING), 2):
            assert not overlap(here, there), (one, other, visitor.texts("counter", "phase"))
        shown = visitor.texts("counter", "phase")
        visitor.press("ArrowRight")
        visitor.until("([t, title]) => counter.textContent !== t || phase.textContent !== title", shown)


def test_the_picture_stays_in_view_beside_the_last_settings(visitor):
    for window in (LAPTOP, {"width": 1024, "height": 640}):
        visitor.page.set_viewport_size(window)
        visitor.open("lesson=kohonen").page.evaluate("scrollTo(0, document.body.scrollHeight)")
        assert visitor.in_sight("picture", "next", "load"), window


@pytest.mark.parametrize(("window", "projector"), [(LAPTOP, "false"), (LAPTOP, "true"), (PHONE, "false")])
def test_a_message_leaves_the_phase_to_be_read(visitor, window, projector):
    visitor.page.set_viewport_size(window)
    visitor.open(f"lesson=dead-neurons&samples=[]&projector={projector}").press("End")
    visitor.sees("notice-text", "nothing to learn")
    visitor.page.evaluate("phase.scrollIntoView({ block: innerWidth < 500 ? 'start' : 'nearest' })")
    script = "(ids) => ids.map((id) => document.getElementById(id).getBoundingClientRect().toJSON())"
    spared = ["phase", "counter", "caption", *(["picture", "next"] if window is LAPTOP else [])]
    boxes = visitor.page.evaluate(script, ["notice", *spared])
    notice, *others = ([box[side] for side in ("left", "top", "right", "bottom")] for box in boxes)
    assert visitor.in_sight("notice")
    assert not any(overlap(notice, other) for other in others)


def test_an_export_prompts_only_for_the_lessons_that_it_holds(page, tmp_path):
    Visitor(page, export(tmp_path / "site", lessons=["dot-intro"]).as_uri()).open("page=competition")
    text = " ".join(page.locator("article").all_text_contents())
    assert "Watch the construction." in text
    assert "and so stays of no use." in text
    for prompt in ("Watch it", "Compare a poor", "Flatten a", "Follow the", "See both", "Count the", "the border bend"):
        assert prompt not in text
