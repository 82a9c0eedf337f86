"""How soon the workbench shows a changed setting, and how smoothly a long sheet scrolls: python benchmarks/workbench.py

The tables are simulated. Each change is to a setting that the server has not seen, so no answer comes from its cache.
Each figure stands beside a floor from the same run: an empty question to the server, and a page that does not scroll.
"""

import shutil
import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np
import pandas as pd
from playwright.sync_api import sync_playwright

from somlab.tables.demo import simulated_meadows

# The first value of each is not timed, since it may load code.
CHANGES = {
    "scaling": ("[data-options=scaling]", ["total", "chord", "wisconsin", "log1p", "presence"]),
    "metric": ("[data-options=metric]", ["braycurtis", "manhattan", "cosine"]),
    "size": ("#rows", [4, 5, 9, 10]),
    "rare species": ("[data-options=min_occurrences]", [12, 16, 20, 24]),
    "clusters": ("#clusters", [2, 3, 5, 6]),
}

# From the change until the frame after the new map is painted, and likewise for the statistics.
CHANGE = """async ([selector, value]) => {
    const painted = () => new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    const [views, field] = [document.getElementById("views"), document.querySelector(selector)];
    const until = async (condition) => {
        while (!condition())
            await new Promise((done) => new MutationObserver(done).observe(views, { childList: true }));
        await painted();
        return performance.now() - start;
    };
    const [old, start] = [views.querySelector("#samples-map"), performance.now()];
    field.value = value;
    field.dispatchEvent(new Event("change"));
    const map = await until(() => views.querySelector("#samples-map") !== old);
    return [map, await until(() => views.querySelector("#statistics:not(.stale) h2"))];
}"""
FLOOR = """async () => {
    const start = performance.now();
    await (await fetch("api/remember", { method: "POST", body: JSON.stringify({ work: history.state.work }) })).text();
    await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    return performance.now() - start;
}"""

# The gaps between frames, and the share of the frames in which the first row in sight has its cells.
SCROLL = """async (rowsAFrame) => {
    const [grid, gaps] = [document.getElementById("sheet-grid"), []];
    let filled = 0;
    for (let last = await new Promise(requestAnimationFrame), end = last + 3000; last < end; ) {
        grid.scrollTop += 26 * rowsAFrame;
        const now = await new Promise(requestAnimationFrame);
        gaps.push(now - last);
        filled += Boolean(grid.querySelector("[role=rowheader]").textContent);
        last = now;
    }
    return [gaps, filled / gaps.length];
}"""


def settle(page):
    page.wait_for_timeout(50)
    page.locator("[aria-busy=true]").first.wait_for(state="detached", timeout=0)


def time_settings(page, folder):
    species, sites = simulated_meadows(100, 50)
    for use, table in {"table": species, "env": sites}.items():
        table.to_csv(folder / f"{use}.csv")
        page.set_input_files(f"#{use}-file", folder / f"{use}.csv")
        settle(page)
    page.get_by_role("button", name="See the map").click()
    settle(page)
    floor = np.median([page.evaluate(FLOOR) for _ in range(9)])
    print(f"A survey of 100 sites and 50 species, in ms; an empty question takes {floor:.0f}")
    print(f"{'changed':16}{'map':>8}{'worst':>8}{'statistics':>12}{'worst':>8}")

    def change(selector, values):
        times = []
        for value in values:
            times.append(page.evaluate(CHANGE, [selector, str(value)]))
            settle(page)
        page.evaluate("(steps) => history.go(-steps)", len(values))
        page.wait_for_timeout(200)
        settle(page)
        return times

    change(*CHANGES["metric"])  # each is compiled on its first use
    page.evaluate(CHANGE, ["[data-options=seed]", "1"])
    settle(page)
    for name, (selector, values) in CHANGES.items():
        times = change(selector, values)
        (map_, statistics), (worst_map, worst) = np.median(times[1:], axis=0), np.max(times[1:], axis=0)
        print(f"{name:16}{map_:8.0f}{worst_map:8.0f}{statistics:12.0f}{worst:8.0f}", flush=True)


def time_scrolling(page, folder):
    rng, rows = np.random.default_rng(0), 100_000
    values = rng.normal(size=(rows, 12)) + 3 * rng.normal(size=(5, 12))[rng.integers(5, size=rows)]
    table = pd.DataFrame(values.round(3), [f"S{row}" for row in range(rows)], list("abcdefghijkl"))
    table.add_prefix("variable ").rename_axis("sample").to_csv(folder / "long.csv")
    start = perf_counter()
    page.set_input_files("#table-file", folder / "long.csv")
    page.get_by_text("100,000 samples").first.wait_for(timeout=0)
    print(f"\nA sheet of 100,000 rows and 12 variables is shown after {perf_counter() - start:.1f} s")
    print(f"{'rows a frame':28}{'frames/s':>10}{'worst ms':>10}{'filled':>8}")

    def scroll(name, pace):
        gaps, filled = page.evaluate(SCROLL, pace)
        print(f"{name:28}{1000 / np.mean(gaps):10.0f}{max(gaps):10.0f}{filled:8.0%}", flush=True)

    scroll("3, while the map is made", 3)
    settle(page)
    for pace in (0, 3, 20):
        scroll(str(pace), pace)


def main():
    command = [sys.executable, "-c", "from somlab.cli.main import main; main()", "open", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server, TemporaryDirectory() as folder:
        try:
            with sync_playwright() as playwright:
                browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
                page = browser.new_page(viewport={"width": 1400, "height": 900})
                page.goto(server.stdout.readline().strip())
                time_settings(page, Path(folder))
                time_scrolling(page, Path(folder))
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
