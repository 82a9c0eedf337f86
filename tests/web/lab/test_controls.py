"""Playing, stepping, settings and the address, on the served page."""

from dataclasses import replace
from urllib.parse import urlsplit

import pytest
from lab_driver import Visitor, running_server, runs_of

from somlab.lab.lessons import LESSONS
from somlab.lab.run import Run
from somlab.lab.scenario import NETWORKS


def test_the_page_opens_on_the_first_lesson_and_the_caption_is_its_first_live_region(visitor):
    visitor.open("")
    assert visitor.text("title") == next(iter(LESSONS.values())).title
    assert visitor.page.get_attribute("[aria-live] >> nth=0", "id") == "caption"


def test_quick_key_presses_are_all_kept_and_can_be_taken_back(visitor):
    events = list(runs_of("dot-intro")[0].trace(0, 6))
    first = visitor.open("lesson=dot-intro").picture()
    visitor.press(*["ArrowRight"] * 30)
    visitor.page.wait_for_url("**t=4&phase=5")
    assert visitor.text("formula") == events[30].formula
    visitor.press(*["ArrowLeft"] * 31)
    visitor.sees("counter", "t = 0 of")
    assert visitor.picture() == first


def test_iteration_scrubber_and_restart_reach_the_published_states(visitor):
    visitor.open("lesson=hcl-intro")
    for _ in range(4):
        visitor.page.click("#iteration")
    visitor.sees("formula", "= (0.346, 0.8)")
    assert visitor.text("rate") == "rate c = 0.923"
    visitor.page.fill("#scrubber", "20")
    visitor.sees("wins", "Wins per neuron: 20")
    assert visitor.shows("neuron", (0.5546, 0.5741))
    assert not visitor.shows("neuron", (-0.5, -0.4))
    visitor.page.click("#restart")
    visitor.sees("phase", "Initial state")
    assert visitor.shows("neuron", (-0.5, -0.4))


def test_start_plays_and_pause_holds(visitor):
    visitor.open("lesson=poor-start&speed=8")
    visitor.page.click("#play")
    visitor.page.wait_for_function("() => document.getElementById('scrubber').value > 2")
    visitor.page.click("text=Pause")
    visitor.page.wait_for_timeout(100)
    held = visitor.text("counter"), visitor.text("phase")
    visitor.page.wait_for_timeout(200)
    assert (visitor.text("counter"), visitor.text("phase")) == held


def test_space_plays_the_variant_that_was_just_chosen_and_then_pauses_it(visitor):
    visitor.open("lesson=poor-start&speed=8").use("#variants >> text=A good start")
    visitor.press("Space")
    visitor.until("() => document.getElementById('scrubber').value > 1")
    visitor.press("Space")
    visitor.sees("play", "Start")
    assert int(visitor.page.input_value("#scrubber")) > 1


def test_fast_mode_draws_every_kth_iteration(visitor):
    visitor.open("lesson=poor-start&speed=10")
    visitor.page.check("#fast")
    visitor.page.fill("#every", "140")
    visitor.page.evaluate(
        """() => {
            const counter = document.getElementById("counter");
            window.seen = [];
            new MutationObserver(() => seen.push(counter.textContent)).observe(counter, { childList: true });
        }"""
    )
    visitor.page.click("#play")
    visitor.sees("wins", "320, 40, 71, 63, 54, 52")
    assert visitor.page.evaluate("seen") == [f"t = {t} of 600" for t in (140, 280, 420, 560, 600)]
    assert visitor.text("play") == "Start"


@pytest.mark.parametrize(("motion", "animated"), [("no-preference", True), ("reduce", False)])
def test_a_move_is_animated_unless_motion_is_reduced(visitor, motion, animated):
    visitor.page.emulate_media(reduced_motion=motion)
    visitor.open("lesson=hcl-intro&t=1&phase=1")
    assert visitor.lab("lab.stage.player.next().then(() => lab.stage.player.share < 1)") == animated
    while visitor.lab("lab.stage.player.share < 1"):
        visitor.page.wait_for_timeout(100)
    assert visitor.shows("neuron", (0.9, 0.2))


def test_a_setting_changes_the_run_and_the_link_reproduces_the_picture(visitor):
    visitor.open("lesson=hcl-order&t=360&phase=-1")
    assert visitor.text("wins").endswith("360, 0")
    visitor.choose("order", "random")
    assert visitor.text("wins").endswith("181, 179")
    visitor.choose("seed", 7)
    wins = Run(replace(LESSONS["hcl-order"].scenario, order="random", seed=7)).state()["hcl"].wins
    assert visitor.text("wins").endswith(f"{wins[0]}, {wins[1]}")
    visitor.page.wait_for_selector("#verdict:not(:empty)", state="attached")
    pictures = [visitor.picture()]
    for switch in ("cells", "trails"):
        visitor.page.check(f"#{switch}")
        pictures.append(visitor.picture())
    assert len(set(pictures)) == 3
    visitor.page.wait_for_url("**#lesson=hcl-order&order=random&seed=7&t=360&phase=-1&cells=true&trails=true")
    visitor.page.reload()
    visitor.page.wait_for_selector("#verdict:not(:empty)", state="attached")
    assert visitor.picture() == pictures[-1]


def test_every_network_can_follow_any_other(visitor):
    visitor.open("lesson=community-map&t=3")
    for network in [*NETWORKS, "hcl"]:
        visitor.choose("network", network)
        assert visitor.page.is_hidden("#notice"), visitor.text("notice-text")
        assert visitor.lab("lab.stage.player.reel.run.layers") == list(NETWORKS[network])


def test_the_number_of_neurons_is_the_true_one_and_can_be_changed(visitor):
    visitor.open("lesson=hcl-intro")
    assert visitor.page.input_value("[name=units]") == "1"
    visitor.choose("units", 3)
    assert visitor.text("wins").endswith(": 0, 0, 0")


def test_a_refusal_is_shown_and_the_run_stays(visitor):
    visitor.open("lesson=hcl-intro")
    visitor.choose("steps", 10**9)
    assert "at most" in visitor.text("notice-text")
    assert visitor.page.input_value("[name=steps]") == "40"
    visitor.choose("last_rate", 5)
    assert visitor.text("notice-text").startswith("“Last rate” must be")
    visitor.choose("steps", "")
    assert (visitor.page.is_hidden("#notice"), visitor.page.input_value("[name=steps]")) == (True, "40")
    for fragment, words in {
        "lesson=<b>x</b>": "no lesson “<b>x</b>”",
        "lesson=xor&colour=red": "no setting 'colour'",
        "page=constructor": "no page",
        "lesson=xor&variant=9": "no variant",
    }.items():
        assert words in visitor.open(fragment).text("notice-text")
        assert visitor.page.is_visible("#picture")


def test_space_turns_with_the_mouse_and_the_keyboard(visitor):
    first = visitor.open("lesson=perceptron-3d&t=50").picture()
    visitor.drag((0, 0, 0), (0.5, 0.5, 0))
    dragged = visitor.picture()
    visitor.press("Enter", "Enter", "Shift+ArrowUp", "Enter", "Escape")
    assert len({first, dragged, visitor.picture()}) == 3
    visitor.page.wait_for_url("**turn=*&tilt=*")


def test_a_phone_needs_no_sideways_scrolling_and_dark_is_dark(visitor):
    visitor.page.set_viewport_size({"width": 360, "height": 740})
    visitor.page.emulate_media(color_scheme="dark")
    for fragment in (
        "page=reference",
        "page=maps",
        "page=quiz",
        "lesson=community-map&t=9&phase=4",
        "lesson=two-views",
    ):
        visitor.open(fragment)
        assert visitor.page.evaluate("document.documentElement.scrollWidth") == 360
    corner = "document.getElementById('picture').getContext('2d').getImageData(3, 3, 1, 1).data[0]"
    assert visitor.page.evaluate(corner) < 60
    visitor.page.click("#theme")
    assert visitor.page.evaluate(corner) > 220
    visitor.reload()
    assert visitor.page.evaluate(corner) > 220
    visitor.page.click("#menu")
    visitor.page.click("#course >> text=Quiz")
    visitor.sees("title", "Question 1")


@pytest.mark.parametrize("window", [(1024, 768), (1920, 1080)])
def test_the_projector_fills_the_window_obeys_a_remote_and_lasts_from_lesson_to_lesson(visitor, window):
    visitor.page.set_viewport_size(dict(zip(("width", "height"), window, strict=True)))
    usual = visitor.open("lesson=xor").page.locator("#picture").bounding_box()
    visitor.press("p", "PageDown")
    visitor.sees("phase", "Pick the sample")
    visitor.open("lesson=hcl-intro")
    assert visitor.page.locator("#picture").bounding_box()["height"] > 1.2 * usual["height"]
    assert visitor.page.evaluate("[document.body.scrollWidth, document.body.scrollHeight]") == list(window)
    visitor.drag((-0.5, -0.4), (0, 0.5))
    assert visitor.lab("lab.address.changes.neurons.hcl[0]") == pytest.approx([0, 0.5], abs=0.01)


def test_the_curves_do_not_run_ahead_of_the_phase(visitor):
    for phase, mistakes in [(4, 2), (6, 3)]:
        visitor.open(f"lesson=xor&t=4&phase={phase}").sees("verdict", "effect")
        assert visitor.text("wins") == f"Mistakes so far: {mistakes}"
        assert visitor.page.get_attribute("#plot", "aria-label").endswith(f"Mistakes: {mistakes}")


def test_the_page_follows_its_server_through_two_outages_and_copies_what_it_shows(still_page):
    with running_server() as address:
        visitor = Visitor(still_page, address).open("lesson=poor-start&t=7")
    visitor.sees("notice-text", "server has stopped")
    visitor.open("lesson=good-start")
    assert "server has stopped" in visitor.text("notice-text")
    assert still_page.url.endswith("#lesson=good-start")
    assert visitor.lab("lab.link").endswith("#lesson=poor-start&t=7")
    with running_server(port=urlsplit(address).port):
        visitor.sees("title", "A good start")
        assert still_page.is_hidden("#notice")
    visitor.sees("notice-text", "server has stopped")
    visitor.press("ArrowRight")
    visitor.sees("counter", "t = 1 of")
    assert visitor.lab("lab.link").endswith("#lesson=good-start&t=1")
    still_page.goto("about:blank")  # or it would go on asking
    still_page.errors[:] = [error for error in still_page.errors if "ERR_CONNECTION" not in error]
