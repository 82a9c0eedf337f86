"""The widget, with its own front end in a browser and its own Python behind it."""

import numpy as np
import pytest
from lab_driver import PATIENCE

from somlab.errors import SomlabError
from somlab.lab.run import Run
from somlab.lab.scenario import Scenario

pytest.importorskip("anywidget")
from somlab.lab.notebook import show

# The part of Jupyter's widget protocol that carries messages.
HOST = """async ({ module, traits }) => {
    const widget = (await import(URL.createObjectURL(new Blob([module], { type: "text/javascript" })))).default;
    let heard;
    async function send(message) {
        const [reply, text] = await toKernel(message);
        heard(reply, [new DataView(new TextEncoder().encode(text).buffer)]);
    }
    widget.render({ model: { get: (name) => traits[name], on: (_, hear) => (heard = hear), send }, el: document.body });
}"""


def test_the_player_shows_a_run_of_ones_own_array(page):
    from playwright.sync_api import expect

    points = np.random.default_rng(0).random((40, 2))
    player, replies = show(Scenario("kohonen", rows=2, cols=3), samples=points), []
    player.send = lambda message, buffers: replies.append([message, buffers[0].decode()])

    def to_kernel(message):
        player._handle_custom_msg(message, [])
        return replies.pop()

    page.set_viewport_size({"width": 1400, "height": 900})
    page.set_default_timeout(PATIENCE)
    page.route("http://localhost/notebook", lambda route: route.fulfill(body="<body>", content_type="text/html"))
    page.goto("http://localhost/notebook")
    page.expose_function("toKernel", to_kernel)
    page.evaluate(HOST, {"module": player._esm, "traits": {"page": player.page, "address": player.address}})
    frame = page.frame_locator("iframe")
    frame.locator("#iteration").click()
    frame.locator("#next").click()
    run = Run(Scenario("kohonen", rows=2, cols=3, samples=points.tolist()))
    expect(frame.locator("#formula")).to_have_text(run.events(1)[0].formula)


def test_a_mistake_is_raised_in_the_cell():
    with pytest.raises(SomlabError, match="dot-intro"):
        show("dot-into")
    with pytest.raises(SomlabError, match="no setting 'sed'"):
        show("dot-intro", sed=7)
    for odd in (2**70, {1, 2}, object(), np.array([1j])):
        with pytest.raises(SomlabError, match="Each setting"):
            show("dot-intro", seed=odd)
