"""A real lab server on a free loopback port, and a visitor who works its page."""

import json
from contextlib import contextmanager
from functools import cache
from threading import Thread

import numpy as np

from somlab.lab.course.outline import RUNNABLE
from somlab.lab.run import Run
from somlab.lab.server.answers import answer
from somlab.lab.server.app import lab_app
from somlab.serving.listening import address_of, listen, make_server

PATIENCE = 60_000  # milliseconds; the first run of a network may have to compile it
# Both ways in draw the same frames with the same code, so a few lessons do for the files: lab/test_export.py has all.
EXPORTED = ["hcl-intro", "poor-start", "sammon", "xor"]
PHONE, PROJECTOR = {"width": 375, "height": 667}, {"width": 1280, "height": 720}
PICTURE = """() => {
    const { data } = picture.getContext("2d").getImageData(0, 0, picture.width, picture.height);
    return new Int32Array(data.buffer).reduce((hash, pixel) => Math.imul(hash ^ (hash >>> 15) ^ pixel, 0x01000193), 0);
}"""


@contextmanager
def running_server(app=None, port=0):
    server = make_server(app or lab_app())
    with listen(port) as listener:
        thread = Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield address_of(listener)
        finally:
            server.should_exit = True
            thread.join()


def ask(kind, **request):
    return json.loads(answer(kind, request))


@cache
def runs_of(name):
    return [Run(variant.scenario) for variant in RUNNABLE[name].variants]


class Visitor:
    def __init__(self, page, address):
        self.page, self.address = page, address

    def open(self, fragment):
        self.page.goto(f"{self.address}#{fragment}")
        self.settle()
        return self

    def settle(self):
        """Waits for the page to take in what was just done, and for Python's answer to it."""
        self.until("() => document.getElementById('main').ariaBusy === 'false'")

    def until(self, condition, argument=None):
        """Playwright's own waits soon look so rarely that they sleep on long after the page is ready."""
        script = f"""async (it) => {{
            const start = performance.now(), waited = () => performance.now() - start;
            do await new Promise((done) => setTimeout(done, 2 + waited() / 8));
            while (!({condition})(it) && waited() < {PATIENCE});
            return ({condition})(it);
        }}"""
        assert self.page.evaluate(script, argument), (condition, argument)

    def lab(self, expression, argument=None):
        script = f"async (it) => {{ const {{ lab }} = await import('somlab/lab/main.js'); return {expression}; }}"
        return self.page.evaluate(script, argument)

    def text(self, name):
        return self.texts(name)[0]

    def texts(self, *names):
        return self.page.evaluate("(ids) => ids.map((id) => document.getElementById(id).textContent)", names)

    def sees(self, name, text):
        self.until("([id, text]) => document.getElementById(id).textContent.includes(text)", [name, text])

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)

    def choose(self, name, value):
        field = self.page.locator(f"#settings [name={name}]")
        if field.evaluate("field => field.tagName") == "SELECT":
            field.select_option(value)
        else:
            field.fill(str(value))
            field.blur()
        self.settle()

    def place(self, point):
        """Where a point of the data's space lies in the window."""
        script = """[lab.stage.canvas.getBoundingClientRect().toJSON(), lab.stage.pen.view.toScreen(it),
            lab.stage.pen.context.getTransform().a]"""
        box, (x, y, *_), scale = self.lab(script, [float(value) for value in point])
        return box["x"] + scale * x, box["y"] + scale * y

    def click(self, point):
        self.page.mouse.click(*self.place(point))
        self.settle()

    def drag(self, start, end):
        start, end = self.place(start), self.place(end)
        self.page.mouse.move(*start)
        self.page.mouse.down()
        self.page.mouse.move(*end, steps=6)
        self.page.mouse.up()
        self.settle()

    def shows(self, colour, *points, reach=6):
        """Whether the picture has a pixel of one of the page's colours near each of these points of the data."""
        script = """async ([name, points, reach]) => {
            const { stage } = (await import("somlab/lab/main.js")).lab;
            const scale = stage.pen.context.getTransform().a;
            const wanted = (await import("somlab/lab/pen.js")).colour(name).match(/\\d+/g).map(Number);
            return points.every((point) => {
                const [x, y] = stage.pen.view.toScreen(point).map((value) => scale * value);
                const copy = new OffscreenCanvas(2 * reach, 2 * reach).getContext("2d");
                copy.drawImage(stage.canvas, Math.round(reach - x), Math.round(reach - y));
                const { data } = copy.getImageData(0, 0, 2 * reach, 2 * reach);
                return data.some((_, i) => i % 4 === 0 && wanted.every((own, j) => Math.abs(data[i + j] - own) < 20));
            });
        }"""
        return self.page.evaluate(script, [colour, [list(map(float, point)) for point in points], reach])

    def samples(self):
        return np.array(self.lab("lab.stage.moment(lab.stage.player).data.samples"))

    def neurons(self):
        return np.array(self.lab("Object.values(lab.stage.moment(lab.stage.player).states)[0].weights"))

    def take(self, tool):
        self.page.check(f"#tools [value={tool}]")

    def use(self, selector):
        self.page.click(selector)
        self.settle()

    def reload(self):
        self.page.reload()
        self.settle()

    def in_sight(self, *names):
        """Whether these lie wholly in the window, and in any box that clips them, with nothing over their middles."""
        script = """(ids) => ids.every((id) => {
            const element = document.getElementById(id);
            const { top, bottom, left, right } = element.getBoundingClientRect();
            const clips = (box) => getComputedStyle(box).overflowY !== "visible";
            for (let box = element.parentElement; box; box = box.parentElement)
                if (clips(box) && box.scrollHeight > box.clientHeight + 1) return false;
            const inside = top >= -1 && left >= 0 && bottom <= innerHeight + 1 && right <= innerWidth;
            return inside && element.contains(document.elementFromPoint((left + right) / 2, (top + bottom) / 2));
        })"""
        return self.page.evaluate(script, names)

    def picture(self):
        """Equal for equal pixels."""
        return self.page.evaluate(PICTURE)

    def saved(self, button):
        with self.page.expect_download() as download:
            self.page.click(f"#{button}")
        return download.value.path()
