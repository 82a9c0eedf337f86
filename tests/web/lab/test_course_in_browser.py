"""Every lesson and page, both served and exported."""

import numpy as np
import pandas as pd
import pytest
from lab_driver import EXPORTED, PHONE, PROJECTOR, runs_of

from somlab.lab.course.outline import CHAPTERS, RUNNABLE
from somlab.lab.events import Phase
from somlab.lab.export import FRAMES_A_FILE

# Presses the right arrow and notes what the page then says.
STEP_THROUGH = """async (count) => {
    const { lab } = await import("somlab/lab/main.js");
    const text = (id) => document.getElementById(id).textContent;
    const pause = () => new Promise((done) => setTimeout(done, 2));
    const finish = async () => { for (let i = 0; i < 50; i++) await 0; }; // leaves the browser no turn to paint
    const seen = [];
    for (let i = 0; i < count; i++) {
        const [next, { frame, phase }] = [text("next"), lab.stage.player];
        document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowRight", bubbles: true }));
        await finish();
        while (lab.stage.player.frame === frame && lab.stage.player.phase === phase) await pause();
        const [title, caption, formula, t] = ["phase", "caption", "formula", "counter"].map(text);
        const boxes = [...document.querySelectorAll(".caption, .formula, #lesson")];
        const cut = boxes.some((box) => box.scrollHeight > box.clientHeight + 1 || box.scrollWidth > box.clientWidth);
        seen.push({ next, title, caption, formula, t, cut });
    }
    return seen;
}"""


@pytest.fixture(params=["visitor", "reader"], ids=["served", "exported"])
def anyone(request):
    return request.getfixturevalue(request.param)


@pytest.mark.parametrize(
    ("who", "names"), [("visitor", list(RUNNABLE)), ("reader", EXPORTED)], ids=["served", "exported"]
)
def test_every_lesson_tells_and_shows_its_trace(request, who, names):
    anyone = request.getfixturevalue(who)
    anyone.page.set_viewport_size(PROJECTOR)
    for name in names:
        lesson = RUNNABLE[name]
        for variant, run in enumerate(runs_of(name)):
            anyone.open(f"lesson={name}&variant={variant}&projector={int(who == 'visitor')}")
            first, *events = run.trace(0, 1 if variant else 2)
            assert anyone.texts("title", "watch", "caption") == [
                lesson.title,
                lesson.variants[variant].watch,
                first.caption,
            ]
            for event, seen in zip(events, anyone.page.evaluate(STEP_THROUGH, len(events)), strict=True):
                assert (seen["caption"], seen["formula"]) == (event.caption, event.formula)
                assert seen["t"] == f"t = {event.t} of {run.steps}"
                assert seen["title"].startswith(event.title)
                assert seen["next"] == f"Next: {seen['title']} →"
                assert not seen["cut"], (name, variant, seen)
            anyone.press("End")
            anyone.sees("counter", f"t = {run.steps} of")
            if name != "playground":
                anyone.sees("verdict", f"The effect appears. {lesson.judge(run, variant).evidence}")
                assert who == "reader" or anyone.in_sight("verdict", "watch"), (name, variant)
            for layer, state in run.state().items():
                if (
                    layer in ("hcl", "kohonen", "batch-map", "neural-gas", "growing-gas")
                    and state.weights.shape[1] == 2
                ):
                    assert anyone.shows("neuron", *state.weights[:3]), (name, variant)
                elif layer == "dot":
                    assert anyone.shows("vector", *0.8 * state.weights, reach=3), (name, variant)


def test_every_phase_has_a_drawing_of_its_own(visitor):
    drawn = set()
    stops = {"hcl-intro": 4, "dot-intro": 4, "two-views": 3, "kohonen": 9, "neural-gas": 5, "growing-gas": 300}
    stops |= {
        "community-map": 9,
        "perceptron-flow": 2,
        "perceptron-correction": 2,
        "sammon": 2,
        "batch-map": 2,
        "lvq": 5,
    }
    for name, t in [*stops.items(), ("kohonen", 0)]:
        events, pictures = runs_of(name)[0].events(t), set()
        visitor.open(f"lesson={name}&t={t}")
        for event in events:
            visitor.until("(phase) => document.getElementById('lab').dataset.phase === phase", event.phase)
            pictures.add(visitor.picture())
            visitor.press("ArrowRight")
        assert len(pictures) == len(events), name
        drawn |= {event.phase for event in events}
    assert drawn == set(Phase) - {Phase.EDITED, Phase.FACE}  # these show only the state that they leave


def test_a_verdict_follows_the_settings(visitor):
    visitor.open("lesson=growing-gas&variant=1&steps=100&t=100&phase=-1").sees("verdict", "The effect does not appear.")
    assert "has not appeared" in visitor.text("caption")
    visitor.choose("network", "hcl")
    visitor.sees("verdict", "another network")
    assert "effect" not in " ".join(visitor.texts("verdict", "caption"))


def test_two_views_leaves_the_samples_to_be_seen_around_its_neurons(visitor):
    visitor.open("lesson=two-views&t=890&phase=2")
    assert visitor.shows("neuron", *visitor.neurons(), reach=1)
    half_way_to_the_rim = visitor.neurons() - np.array([0, 0.03])
    assert not any(visitor.shows("neuron", point, reach=1) for point in half_way_to_the_rim)


def test_the_u_matrix_is_dark_on_its_ridges_and_stays_pale_without_groups(visitor):
    script = """() => {
        const { width, height } = picture, { data } = picture.getContext("2d").getImageData(0, 0, width, height);
        return data.filter((red, i) => i % 4 === 0 && red - data[i + 1] > 60 && data[i + 2] > 100).length;
    }"""
    ridged, even = (visitor.open(f"lesson=u-matrix&variant={n}&t=1000&phase=-1").page.evaluate(script) for n in (0, 1))
    assert ridged > 1000 > 10 * even


def test_the_longest_formulas_keep_their_results_and_a_phone_shows_caption_picture_and_button_at_once(visitor):
    for window in (PROJECTOR, PHONE):
        visitor.page.set_viewport_size(window)
        for place in ("community-map&t=30&phase=4", "dot-intro&t=4&phase=6", "sammon&t=2", "xor&variant=2&t=3"):
            visitor.open(f"lesson={place}&projector=true")
            visitor.page.evaluate("document.getElementById('next').scrollIntoView({ block: 'end' })")
            assert visitor.in_sight("phase", "caption", "formula", "picture", "next"), (window, place)


def test_a_theory_link_opens_the_variant_that_it_speaks_of_and_back_returns_to_the_line(visitor):
    for page, words, caption in [
        ("maps", "meet in a twist", "Too small a radius"),
        ("maps", "the sheet is folded", "The codebook of a folded map"),
        ("perceptron", "a second layer", "Two layers"),
    ]:
        link = visitor.open(f"page={page}").page.locator("article:visible a", has_text=words)
        link.scroll_into_view_if_needed()
        scrolled = visitor.page.evaluate("scrollY")
        link.click()
        visitor.settle()
        assert visitor.page.text_content("#variants [aria-pressed=true]") == caption
        visitor.page.go_back()
        visitor.settle()
        assert visitor.page.evaluate("scrollY") == scrolled
    visitor.reload()
    assert visitor.page.evaluate("scrollY") == scrolled > 0


def test_reading_pages_have_mathml_and_live_figures(anyone):
    for stop in (stop for chapter in CHAPTERS for stop in chapter.stops if stop.kind == "page"):
        anyone.open(stop.link[1:])
        assert anyone.page.locator("h1:visible").count() == 1
        assert anyone.page.text_content("#course [aria-current=page]") == stop.title
    anyone.open("page=vectors")
    assert anyone.page.locator("article:visible math msqrt").count() == 1
    anyone.page.press("[data-figure=distance] canvas", "ArrowRight")
    assert anyone.page.text_content("[data-figure=distance] output").endswith("√(1.65² + 1.20²) = 2.04")


def test_the_picture_and_the_run_are_saved(anyone):
    anyone.open("lesson=hcl-intro")
    assert anyone.saved("save-picture").read_bytes().startswith(b"\x89PNG")
    table = pd.read_csv(anyone.saved("save-run"), index_col="t")
    assert table.loc[40, ["w1", "w2"]].tolist() == pytest.approx([0.5236, 0.6077], abs=5e-5)


def test_the_export_says_what_needs_python(reader):
    reader.open("lesson=poor-start&seed=7")
    assert "needs Python" in reader.text("notice-text")
    assert reader.page.is_visible("#needs-python")
    assert reader.page.is_disabled("#settings [name=seed]")
    assert reader.page.is_disabled("#tools [value=draw]")
    assert reader.page.url.endswith("#lesson=poor-start")
    reader.open("lesson=poor-start&seed=2001")
    assert reader.page.is_hidden("#notice")


def test_the_export_steps_from_one_file_into_the_next_and_back(reader):
    run = runs_of("poor-start")[0]
    reader.open(f"lesson=poor-start&t={FRAMES_A_FILE - 1}&phase=2").press("ArrowRight")
    reader.sees("formula", run.events(FRAMES_A_FILE)[0].formula)
    reader.open(f"lesson=poor-start&t={2 * FRAMES_A_FILE}").press("ArrowLeft")
    reader.sees("formula", run.events(2 * FRAMES_A_FILE - 1)[-1].formula)


def test_an_export_links_only_to_the_lessons_that_it_holds(reader):
    links = reader.open("").page.eval_on_selector_all("a[href^='#lesson=']", "links => links.map(link => link.hash)")
    assert {link.removeprefix("#lesson=").split("&")[0] for link in links} == {"", *EXPORTED}
