"""The whole of `somlab map`, and the report in a browser: python benchmarks/command.py

Name some of small, features, stages, large and page to run those alone.
No peer does this job, so these are times. Each table is run once beforehand, to fill Numba's cache.
"""

import os
import shutil
import subprocess
import sys
import time
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import matplotlib
import numpy as np
import pandas as pd
from playwright.sync_api import sync_playwright
from scipy.spatial.distance import cdist
from workloads import median_seconds, mixture

from somlab import SOM, analyze
from somlab.analysis.training import fit_with_curve
from somlab.compute.threads import thread_count
from somlab.figures.export import write_figures
from somlab.report.page import render_report
from somlab.tables.demo import simulated_meadows


def run_python(folder, *words, **variables):
    subprocess.run(
        [sys.executable, "-c", *words], cwd=folder, env=os.environ | variables, check=True, capture_output=True
    )


def run(folder, *words, **variables):
    run_python(folder, "from somlab.cli.main import main; main()", *words, **variables)


def run_map(folder, *words, **variables):
    run(folder, "map", *words, "-o", "result", **variables)


def measurements(path, rows, columns):
    pd.DataFrame(np.asarray(mixture(rows, columns, 0))).add_prefix("marker ").to_parquet(path)


def small(folder):
    for frame, name in zip(simulated_meadows(), ("table.csv", "env.csv"), strict=True):
        frame.to_csv(folder / name)
    seconds = median_seconds(lambda: run_map(folder, "table.csv", "--env=env.csv"))[0]
    imports = median_seconds(lambda: run_python(folder, "import somlab.cli.main; from somlab import map_table"))[0]
    start = time.perf_counter()
    run_map(folder, "table.csv", "--env=env.csv", NUMBA_CACHE_DIR=str(folder / "empty"))
    first = time.perf_counter() - start
    print(
        f"70 x 35 with its environment: {seconds:.1f} s, {seconds / imports:.1f} times its imports; first {first:.1f} s"
    )


def features(folder):
    """Each on a survey of 20 visits to each plot."""
    for sites in (100, 1000):
        table, env = simulated_meadows(sites)
        table = table[table.sum(axis=1) > 0]
        table.to_csv(folder / "table.csv")
        env.assign(quadrat=np.arange(sites) // 20, year=2000 + np.arange(sites) % 20).to_csv(folder / "env.csv")
        pd.DataFrame(cdist(table, table, "braycurtis"), table.index, list(table.index)).to_csv(folder / "bray.csv")
        for words in (
            "map bray.csv --env=env.csv",
            "map table.csv --env=env.csv --subject=quadrat --time=year --predict=habitat",
            "place table-map table.csv",
            "inspect table.csv",
        ):
            seconds = median_seconds(partial(run, folder, *words.split()), repeats=1)[0]
            print(f"{sites} sites, {words}: {seconds:.1f} s", flush=True)


def stages(folder):
    """The library's calls on the usual table, and on ten times its sites or its species."""
    matplotlib.use("agg")
    for number, (sites, species) in enumerate([(70, 35), (70, 35), (700, 35), (70, 350)]):
        table, env = simulated_meadows(sites, species)
        analyze(SOM(scaling="hellinger").fit(table), table, env)  # each size has its own kernels to compile
        clock = [time.perf_counter()]

        def timed(result, clock=clock):
            clock.append(time.perf_counter())
            return result

        som = timed(fit_with_curve(SOM(scaling="hellinger"), table))
        analysis = timed(analyze(som, table, env, processes=thread_count(None)))
        timed(analysis.held_out)
        pictures = timed(write_figures(analysis, folder, ["png", "svg"], False))
        timed(render_report(analysis, "", pictures, [], ""))
        seconds = zip(("fit", "analyze", "held out", "figures", "report"), np.diff(clock), strict=True)
        if number:  # the first round loads the kernels and the fonts
            print(f"{sites} x {species}:", ", ".join(f"{name} {each:.2f} s" for name, each in seconds))


def large(folder):
    measurements(folder / "table.parquet", 1_000_000, 32)
    seconds = median_seconds(lambda: run_map(folder, "table.parquet"), repeats=1)[0]
    print(f"1,000,000 x 32 from Parquet: {seconds:.1f} s")


def page(folder):
    measurements(folder / "table.parquet", 10_000, 150)
    run_map(folder, "table.parquet", "--shape=50x50", "--figures=none")
    report = folder / "result" / "report.html"

    def visit(browser):
        tab = browser.new_page()
        start = time.perf_counter()
        tab.goto(report.as_uri())
        tab.wait_for_selector("[data-ready]")
        opening = time.perf_counter() - start
        selecting = tab.evaluate("""async () => {
            const start = performance.now();
            const menu = document.querySelector("#cluster-menu");
            menu.value = "1";
            menu.dispatchEvent(new Event("change"));
            await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
            return performance.now() - start;
        }""")
        browser.close()
        return opening, selecting

    with sync_playwright() as playwright:
        visits = [visit(playwright.chromium.launch(executable_path=shutil.which("chromium"))) for _ in range(3)]
    opening, selecting = np.median(visits, axis=0)
    megabytes = report.stat().st_size / 1e6
    print(f"2,500 units x 150 planes: {megabytes:.1f} MB, open in {opening:.2f} s", end=", ")
    print(f"a selection in {selecting:.0f} ms")


if __name__ == "__main__":
    for job in (small, features, stages, large, page):
        if job.__name__ in sys.argv[1:] or not sys.argv[1:]:
            with TemporaryDirectory() as folder:
                job(Path(folder))
