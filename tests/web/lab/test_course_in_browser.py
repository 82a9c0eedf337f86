"""Every lesson, page and quiz question, both served and exported."""

import pandas as pd
import pytest
from lab_driver import Visitor, runs_of

from somlab.lab.course.outline import CHAPTERS, RUNNABLE
from somlab.lab.events import Phase
from somlab.lab.export import FRAMES_A_FILE, export
from somlab.lab.quiz.questions import questions

# Presses the right arrow and notes what the page then says.
STEP_THROUGH = """async (count) => {
    const { lab } = await import("somlab/lab/main.js");
    const text = (id) => document.getElementById(id).textContent;
    const pause = () => new Promise((done) => setTimeout(done));
    const seen = [];
    for (let i = 0; i < count; i++) {
        const [next, { frame, phase }] = [text("next"), lab.stage.player];
        document.body.dispatchEvent(new KeyboardEvent("keydown", { key: "ArrowRight", bubbles: true }));
        while (lab.stage.player.frame === frame && lab.stage.player.phase === phase) await pause();
        await pause();
        const [title, caption, formula, t] = ["phase", "caption", "formula", "counter"].map(text);
        seen.push({ next, title, caption, formula, t });
    }
    return seen;
}"""


# Both ways in draw the same frames with the same code, so a few lessons do for the files: lab/test_export.py has all.
EXPORTED = ["hcl-intro", "poor-start", "sammon", "xor"]


@pytest.fixture(scope="module")
def site(browser, tmp_path_factory):
    return export(tmp_path_factory.mktemp("lab") / "site", lessons=EXPORTED).as_uri()


@pytest.fixture
def reader(still_page, site):
    still_page.context.set_offline(True)
    return Visitor(still_page, site)


@pytest.fixture(params=["visitor", "reader"], ids=["served", "exported"])
def anyone(request):
    return request.getfixturevalue(request.param)


@pytest.mark.parametrize(
    ("who", "names"), [("visitor", list(RUNNABLE)), ("reader", EXPORTED)], ids=["served", "exported"]
)
def test_every_lesson_tells_and_shows_its_trace(request, who, names):
    anyone = request.getfixturevalue(who)
    for name in names:
        lesson = RUNNABLE[name]
        for variant, run in enumerate(runs_of(name)):
            anyone.open(f"lesson={name}&variant={variant}")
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
            anyone.press("End")
            anyone.sees("counter", f"t = {run.steps} of")
            anyone.sees("verdict", lesson.judge(run).evidence if name != "playground" else "")
            for layer, state in run.state().items():
                if layer in ("hcl", "kohonen", "neural-gas", "growing-gas") and state.weights.shape[1] == 2:
                    assert anyone.shows("neuron", *state.weights[:3]), (name, variant)
                elif layer == "dot":
                    assert anyone.shows("vector", *0.8 * state.weights, reach=3), (name, variant)


def test_every_phase_has_a_drawing_of_its_own(visitor):
    drawn = set()
    stops = {"hcl-intro": 4, "dot-intro": 4, "two-views": 3, "kohonen": 9, "neural-gas": 5, "growing-gas": 300}
    stops |= {"community-map": 9, "perceptron-flow": 2, "perceptron-correction": 2, "sammon": 2}
    for name, t in [*stops.items(), ("kohonen", 0)]:
        events, pictures = runs_of(name)[0].events(t), set()
        visitor.open(f"lesson={name}&t={t}")
        for event in events:
            visitor.until("(phase) => document.getElementById('lab').dataset.phase === phase", event.phase)
            pictures.add(visitor.picture())
            visitor.press("ArrowRight")
        assert len(pictures) == len(events), name
        drawn |= {event.phase for event in events}
    assert drawn == set(Phase) - {Phase.EDITED}


def test_reading_pages_have_mathml_and_live_figures(anyone):
    for stop in (stop for chapter in CHAPTERS for stop in chapter.stops if stop.kind == "page"):
        anyone.open(stop.link[1:])
        assert anyone.page.locator("h1:visible").count() == 1
        assert anyone.page.text_content("#course [aria-current=page]") == stop.title
    anyone.open("page=vectors")
    assert anyone.page.locator("article:visible math msqrt").count() == 1
    anyone.page.press("[data-figure=distance] canvas", "ArrowRight")
    assert anyone.page.text_content("[data-figure=distance] output").endswith("√(1.65² + 1.20²) = 2.04")


@pytest.mark.parametrize(("who", "right"), [("visitor", True), ("reader", False)])
def test_the_quiz_grades_and_explains(request, who, right):
    anyone, asked = request.getfixturevalue(who), questions(0)
    anyone.open("page=quiz")
    for question in asked:
        anyone.sees("question", question["text"])
        given = next(answer for answer in question["answers"] if answer.right == right)
        if given.point is None:
            anyone.page.locator("#choices").get_by_text(given.label, exact=True).click()
        else:
            anyone.click(given.point)
        assert anyone.text("feedback") == f"{'Right.' if right else 'Not quite.'} {given.why}"
        anyone.sees("caption", question["run"]["frames"][0]["events"][question["revealing"]].caption)
        anyone.press(*["ArrowRight"] * 6)
        if question is not asked[-1]:
            anyone.page.click("#next-question")
    assert anyone.text("score") == f"{len(asked) * right} right of {len(asked)}"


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
    assert {link.removeprefix("#lesson=") for link in links} == {"", *EXPORTED}
