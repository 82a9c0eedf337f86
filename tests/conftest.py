import gc
import os
import shutil
from copy import deepcopy
from importlib.util import find_spec
from pathlib import Path

import pytest
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.load_profile("seeded")

# Idle threads of BLAS and OpenMP sleep at once. They would spin on a core that another test needs.
os.environ.update(OPENBLAS_THREAD_TIMEOUT="4", OMP_WAIT_POLICY="passive")
gc.set_threshold(50_000)  # at the usual 700, collecting garbage takes a tenth of importing and compiling


def pytest_collection_finish():
    gc.freeze()  # the libraries and the tests live to the end, and need not be swept again


@pytest.fixture(autouse=True)
def _same_draws_in_any_order(request, monkeypatch):
    """Each test draws from its own copy of its file's `RNG`, since the workers share out a file's tests."""
    if hasattr(request.module, "RNG"):
        monkeypatch.setattr(request.module, "RNG", deepcopy(request.module.RNG))


@pytest.fixture(scope="session")
def reference_data():
    """The folder of published tables and R's reference values, which is not part of this repository."""
    folder = Path(os.environ.get("SOMLAB_REFERENCE_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        _absent(f"no reference data in {folder}; set SOMLAB_REFERENCE_DATA")
    return folder


@pytest.fixture(scope="session")
def browser():
    """The system's Chromium, driven by Playwright."""
    names = "chromium-headless-shell", "chromium", "chromium-browser", "google-chrome"  # the first is the quickest
    program = next(filter(None, map(shutil.which, names)), None)
    if not program or not find_spec("playwright"):
        _absent("the pages' tests need Chromium and Playwright")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture(scope="session")
def browser_window(browser):
    """Shared, because opening a window takes longer than most tests. Our pages keep no cookies or storage."""
    with browser.new_context(viewport={"width": 1200, "height": 900}) as context:
        context.new_page()  # keeps it open between tests
        yield context


@pytest.fixture
def page(browser_window):
    """A fresh tab. The test fails if the page logs an error; a test that expects one clears `page.errors`."""
    browser_window.set_offline(False)
    with browser_window.new_page() as page:
        page.errors = []
        page.on("pageerror", lambda error: page.errors.append(str(error)))
        page.on("console", lambda message: message.type == "error" and page.errors.append(message.text))
        yield page
    assert page.errors == []


@pytest.fixture
def blank_pictures(monkeypatch):
    """For a test that looks at no figure. Drawing the report's takes ten times as long as the rest of a small run."""
    from somlab.figures.export import all_figures, embedded_figures

    def write_figures(analysis, folder, formats, *_, **__):
        assert not formats
        return dict.fromkeys(embedded_figures(analysis, all_figures(analysis)), b"")

    monkeypatch.setattr("somlab.workflow.result.write_figures", write_figures)
    monkeypatch.setattr("somlab.cli.map._MOST_PROCESSES", 1)


@pytest.fixture
def statistics_on_demand(monkeypatch):
    """`analyze` works out only the parts that the test reads."""
    monkeypatch.setattr("somlab.analysis.result.Analysis.with_statistics", lambda analysis: analysis)


def _absent(reason):
    (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(reason)
