"""A real lab server on a free loopback port, and a visitor who works its page."""

import json
from contextlib import contextmanager
from threading import Thread

from somlab.lab.course.outline import RUNNABLE, variants
from somlab.lab.run import Run
from somlab.lab.server.answers import answer
from somlab.lab.server.serving import address_of, listen, make_server


@contextmanager
def running_server():
    server = make_server()
    with listen() as listener:
        thread = Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            yield address_of(listener)
        finally:
            server.should_exit = True
            thread.join()


def ask(kind, **request):
    return json.loads(answer(kind, request))


def runs_of(name):
    return [Run(scenario) for scenario in variants(RUNNABLE[name]).values()]


class Visitor:
    def __init__(self, page, address):
        self.page, self.address = page, address

    def open(self, fragment):
        self.page.goto(f"{self.address}#{fragment}")
        self.settle()
        return self

    def settle(self):
        """Waits for the page to take in what was just done, and for Python's answer to it."""
        self.page.evaluate("new Promise(done => setTimeout(done))")
        self.page.wait_for_selector("#main[aria-busy=false]")

    def lab(self, expression, argument=None):
        script = f"async (it) => {{ const {{ lab }} = await import('somlab/lab/main.js'); return {expression}; }}"
        return self.page.evaluate(script, argument)

    def text(self, name):
        return self.page.text_content(f"#{name}")

    def sees(self, name, text):
        from playwright.sync_api import expect

        expect(self.page.locator(f"#{name}")).to_contain_text(text, timeout=60_000)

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

    def _pixel(self, point):
        return self.lab("lab.stage.pen.view.toScreen(it)", [float(value) for value in point])[:2]

    def place(self, point):
        """Where a point of the data's space lies in the window."""
        box, (x, y) = self.page.locator("#picture").bounding_box(), self._pixel(point)
        return box["x"] + x, box["y"] + y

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

    def shows(self, colour, point, reach=6):
        """Whether the picture has a pixel of one of the page's colours near a point of the data's space."""
        script = """async ([name, [x, y], reach]) => {
            const wanted = (await import("somlab/lab/pen.js")).colour(name).match(/\\d+/g).map(Number);
            const copy = new OffscreenCanvas(2 * reach, 2 * reach).getContext("2d");
            copy.drawImage(document.getElementById("picture"), Math.round(reach - x), Math.round(reach - y));
            const { data } = copy.getImageData(0, 0, 2 * reach, 2 * reach);
            return data.some((_, i) => i % 4 === 0 && wanted.every((value, j) => Math.abs(data[i + j] - value) < 20));
        }"""
        return self.page.evaluate(script, [colour, self._pixel(point), reach])

    def picture(self):
        return self.page.evaluate("document.getElementById('picture').toDataURL()")

    def saved(self, button):
        with self.page.expect_download() as download:
            self.page.click(f"#{button}")
        return download.value.path()
