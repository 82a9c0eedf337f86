"""A real workbench on a free loopback port, and a user who works its page by clicks."""

import re
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
from lab_driver import PATIENCE, running_server

from somlab.workbench.app import workbench_app
from somlab.workbench.starting import new_desk

SECRET = "0123456789abcdef"
# Until nothing is busy. It watches and does not poll, which would take time from the server.
SETTLE = f"""() => new Promise((done, fail) => {{
    const check = () => setTimeout(() => document.querySelector("[aria-busy=true]") || done(watcher.disconnect()), 2);
    const watcher = new MutationObserver(check);
    watcher.observe(document, {{ subtree: true, attributeFilter: ["aria-busy"] }});
    setTimeout(fail, {PATIENCE}, new Error("The page stays busy."));
    check();
}})"""


@contextmanager
def running_workbench(given=None):
    with new_desk(given) as desk, running_server(workbench_app(desk, SECRET)) as address:
        yield f"{address}{SECRET}/", desk


class User:
    def __init__(self, page, address):
        self.page, self.address = page, address

    def arrive(self):
        self.page.set_default_timeout(PATIENCE)
        self.page.evaluate("history.replaceState(null, '')")  # or the same address would keep its work
        self.page.goto(self.address)
        return self.settle()

    def settle(self):
        self.page.evaluate(SETTLE)
        return self

    def button(self, name):
        """By its text, since a search by role is slow in a long page."""
        text = re.compile(rf"^\s*{re.escape(name)}$") if isinstance(name, str) else name
        return self.page.locator("button:visible", has_text=text).first

    def click(self, name):
        self.button(name).click()
        return self.settle()

    def give(self, path, use="table"):
        self.page.set_input_files(f"#{use}-file", path)
        return self.settle()

    def field(self, label):
        return self.page.get_by_role("combobox", name=label).locator("visible=true").first

    def choose(self, label, option):
        self.field(label).select_option(label=option)
        return self.settle()

    def type(self, label, text):
        box = self.page.get_by_label(label, exact=True).locator("visible=true").first
        box.fill(text)
        box.press("Enter")
        return self.settle()

    def cell(self, row, column):
        """Of the sheet, from 1; 0 is the heading. The sheet is scrolled until it is there."""
        self.page.evaluate(
            """async ([row, column]) => {
                const grid = document.getElementById("sheet-grid");
                const frame = () => new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)));
                if (row) grid.scrollTop = 26 * (row - 3);
                if (column) grid.scrollLeft = 72 * (column - 3);
                await frame();
            }""",
            [row, column],
        )
        self.settle()
        return self.page.locator(f'#sheet-grid [aria-rowindex="{row + 1}"] [aria-colindex="{column + 1}"]')

    def select(self, first, last=None):
        self.cell(*first).click()
        if last:
            self.cell(*last).click(modifiers=["Shift"])
        return self

    def text(self, selector):
        return self.page.inner_text(selector)

    def save(self, button, folder):
        with self.page.expect_download() as coming:
            self.button(button).click()
        coming.value.save_as(path := Path(folder, coming.value.suggested_filename))
        self.settle()
        return path

    @property
    def work(self):
        return self.page.evaluate("history.state.work")

    def matrix(self):
        """The part that is in sight, with its headings."""
        self.settle()
        head, *rows = self.page.evaluate(
            """() => [...document.querySelectorAll("#matrix-grid [role=row]")].map(
                (row) => [...row.children].map((cell) => cell.textContent))"""
        )
        values = [[float(text or "nan") for text in row[1:]] for row in rows]
        return pd.DataFrame(values, [row[0] for row in rows], head[1:])
