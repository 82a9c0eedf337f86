"""Every example in the documentation runs.

A page's blocks run in order, in one empty folder, and its `python` blocks share one namespace. Each line of an `sh`
block is a `somlab` command that must succeed, or a line that sets up the project, which is checked without installing
anything. Blocks of `text` or `json` are output. Comments, which readers do not see, say the rest:

    <!-- setup              Python that makes what the next examples assume, such as a spreadsheet
    ...
    -->
    <!-- needs: gpu -->     before a block that runs only on a GPU
    <!-- skip: REASON -->   before a block that no test machine can run
"""

import re
import runpy
import shlex
import subprocess
import sys
import tomllib
from glob import glob
from importlib.util import find_spec
from pathlib import Path

import matplotlib.pyplot as plt
import pytest

from somlab.cli.main import main

ROOT = Path(__file__).parents[1]
PIECE = re.compile(
    r"^<!-- setup\n(?P<setup>.*?)^-->"
    r"|(?:^<!-- (?P<mark>needs|skip): (?P<why>[^\n]+?) -->\n+)?^```(?P<language>\w*)\n(?P<code>.*?)^```",
    re.DOTALL | re.MULTILINE,
)
PAGES = {
    page.relative_to(ROOT).as_posix(): page.read_text(encoding="utf-8")
    for page in [*sorted(ROOT.glob("*.md")), *sorted((ROOT / "docs").rglob("*.md"))]
}
OUTPUT = ("text", "json")


def obstacle(piece):
    """Why a block cannot run here, if it cannot."""
    if piece["mark"] != "needs":
        return piece["why"]
    assert piece["why"] == "gpu"
    return None if find_spec("torch") and __import__("torch").cuda.is_available() else "needs a GPU"


def check_installation(words):
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    for named in re.findall(r"\[([\w,]+)\]", " ".join(words)):
        assert set(named.split(",")) <= set(extras)


def run_line(line, monkeypatch):
    words = [found for word in shlex.split(line, comments=True) for found in _expanded(word)]
    match words:
        case []:
            pass
        case ["somlab", *_]:
            monkeypatch.setattr(sys, "argv", words)
            with pytest.raises(SystemExit) as ended:
                main()
            assert ended.value.code == 0, line
        case ["cd", folder]:
            monkeypatch.chdir(folder)
        case ["make", *targets]:
            subprocess.run(["make", "--dry-run", *targets], cwd=ROOT, check=True)
        case ["pip", "install", *packages] | ["python", "-m", "pip", "install", *packages]:
            check_installation(packages)
        case ["python", script, *_] if script.startswith("benchmarks/"):
            assert (ROOT / script).is_file()
        case ["python", script]:
            runpy.run_path(script, run_name="__main__")
        case _:
            pytest.fail(f"no way to check {line!r}: mark its block with <!-- skip: REASON -->")


def _expanded(word):
    return sorted(glob(word)) or [word] if "*" in word else [word]  # noqa: PTH207


@pytest.fixture
def empty_desk(tmp_path, monkeypatch):
    """An empty folder, no windows, and a lab that is stopped as soon as it listens."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("BROWSER", "true")  # the program that does nothing
    monkeypatch.setattr("uvicorn.Server.main_loop", _return_at_once)
    monkeypatch.setattr("somlab.lab.server.app.warm_up", lambda: None)
    plt.switch_backend("agg")
    yield
    plt.close("all")


async def _return_at_once(_):
    pass


@pytest.mark.usefixtures("empty_desk")
@pytest.mark.parametrize("page", [page for page, text in PAGES.items() if PIECE.search(text)])
def test_the_examples_run(page, monkeypatch):
    names = {"__name__": "__main__"}
    for piece in PIECE.finditer(PAGES[page]):
        if obstacle(piece) or piece["language"] in OUTPUT:
            continue
        if piece["language"] == "sh":
            for line in piece["code"].replace("\\\n", " ").splitlines():
                run_line(line, monkeypatch)
            continue
        assert piece["language"] in (None, "python"), f"a block of {piece['language']!r} is neither run nor marked"
        part = "setup" if piece["language"] is None else "code"
        lines_above = "\n" * PAGES[page].count("\n", 0, piece.start(part))  # a traceback then shows the page's line
        exec(compile(lines_above + piece[part], ROOT / page, "exec"), names)


MARKED = [(page, piece) for page, text in PAGES.items() for piece in PIECE.finditer(text) if piece["mark"]]


@pytest.mark.parametrize(("page", "piece"), MARKED, ids=[page for page, _ in MARKED])
def test_a_marked_block_parses_and_says_why_it_is_not_run(page, piece):
    if piece["language"] == "python":
        compile(piece["code"], page, "exec")
    if why := obstacle(piece):
        pytest.skip(f"{page}: {why}")


@pytest.mark.parametrize("page", PAGES)
def test_links_lead_somewhere(page):
    for file, heading in re.findall(r"\]\((?!\w+:)([^)#\s]*)#?([^)\s]*)\)", PIECE.sub("", PAGES[page])):
        target = (ROOT / page).parent / file if file else ROOT / page
        assert target.exists(), file
        if heading and target.suffix == ".md":
            titles = re.findall(r"^#+ (.*)", target.read_text(encoding="utf-8"), re.MULTILINE)
            assert heading in [re.sub(r"[^\w\- ]", "", title).lower().replace(" ", "-") for title in titles]
