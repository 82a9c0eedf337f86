"""How soon the lab shows a changed setting, and how smoothly it plays a large run: python benchmarks/lab.py

Each figure stands beside a floor from the same run: an empty question to the server, and a page that draws nothing.
"""

import json
import shutil
import subprocess
import sys

import numpy as np
from playwright.sync_api import sync_playwright

from somlab.lab.lessons import LESSONS

REPEATS = 9

# From the change of the field until the frame after the one that painted the new run.
CHANGE = """async (seed) => {
    const { lab } = await import("somlab/lab/main.js");
    const [field, start] = [document.querySelector("[name=seed]"), performance.now()];
    if (seed) {
        field.value = seed;
        field.dispatchEvent(new Event("change"));
        await lab.settled();
    } else await lab.ask("pulse", {});
    await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
    return performance.now() - start;
}"""

# The gaps between frames, and how many of the frames showed something new.
PLAY = """async (playing) => {
    const { lab } = await import("somlab/lab/main.js");
    const [gaps, pictures, { player }] = [[], new Set(), lab.stage];
    if (playing) player.play();
    for (let last = await new Promise(requestAnimationFrame), end = last + 3000; last < end; ) {
        const now = await new Promise(requestAnimationFrame);
        gaps.push(now - last);
        pictures.add([player.frame.t, player.phase, player.share].join());
        last = now;
    }
    player.pause();
    return [gaps, pictures.size];
}"""

LARGE = {
    "hard competitive": "network=hcl&units=400",
    "Kohonen map": "network=kohonen&rows=20&cols=20",
    "neural gas": "units=400",
}
PACES = {"phases": "speed=4", "fast mode": "speed=10&fast=true", "fast, cells": "speed=10&fast=true&cells=true"}


def visit(page, address):
    page.goto("about:blank")
    page.goto(address)
    wait_for_curves(page)


def wait_for_curves(page):
    while not page.evaluate("import('somlab/lab/main.js').then(({ lab }) => Boolean(lab.stage.player?.reel.history))"):
        page.wait_for_timeout(20)


def time_settings(page, address):
    print(f"{'A changed seed, in mid-run':28}{'median ms':>10}{'worst ms':>10}{'x floor':>9}")
    for name, lesson in LESSONS.items():
        visit(page, f"{address}#lesson={name}&t={lesson.scenario.steps // 2}")
        floor, times = np.median([page.evaluate(CHANGE, 0) for _ in range(REPEATS)]), []
        for seed in range(1, REPEATS + 1):
            times.append(page.evaluate(CHANGE, seed))
            wait_for_curves(page)
        print(f"{name:28}{np.median(times):10.0f}{max(times):10.0f}{np.median(times) / floor:9.1f}")


def time_playing(page, address):
    samples = json.dumps(np.random.default_rng(0).uniform(-1, 1, (5000, 2)).round(4).tolist(), separators=(",", ":"))
    print(f"\n{'5,000 samples, 400 neurons':34}{'frames/s':>9}{'of floor':>9}{'pictures/s':>11}{'95% gap ms':>11}")
    floor = 1000 / np.mean(page.evaluate(PLAY, False)[0])
    for network, settings in LARGE.items():
        for pace, switches in PACES.items():
            visit(page, f"{address}#lesson=playground&steps=20000&t=5000&{settings}&{switches}&samples={samples}")
            gaps, pictures = page.evaluate(PLAY, True)
            rate, fresh, gap = 1000 / np.mean(gaps), 1000 * pictures / sum(gaps), np.percentile(gaps, 95)
            print(f"{network + ', ' + pace:34}{rate:9.0f}{rate / floor:9.0%}{fresh:11.0f}{gap:11.0f}")


def main():
    command = [sys.executable, "-c", "from somlab.cli.main import main; main()", "lab", "--no-browser"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server, sync_playwright() as playwright:
        try:
            address = server.stdout.readline().strip()
            browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
            page = browser.new_page(viewport={"width": 1440, "height": 900})
            for name in LESSONS:  # so that no network's code is still being loaded or compiled
                visit(page, f"{address}#lesson={name}")
            time_settings(page, address)
            time_playing(page, address)
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
