"""The lab's one HTML page, with its styles, modules and reading pages inside it."""

from functools import cache
from html import escape
from typing import Any, Literal

from jinja2 import Environment, StrictUndefined
from latex2mathml.converter import convert
from markdown_it import MarkdownIt
from mdit_py_plugins.dollarmath import dollarmath_plugin

from somlab.lab import limits
from somlab.lab.course.controls import controls, fixed_starts, traits
from somlab.lab.course.outline import CHAPTERS, RUNNABLE, chapters_with
from somlab.lab.layouts import DATA_LAYOUTS
from somlab.lab.replay import REPLAY
from somlab.lab.run_table import MOST_ROWS
from somlab.lab.scenario import NETWORKS
from somlab.web.bundle import module_scripts, source

Mode = Literal["served", "recorded", "notebook"]  # where the page gets its runs from


@cache
def lab_page(mode: Mode, lessons: tuple[str, ...] = tuple(RUNNABLE)) -> str:
    reading = [stop.name for chapter in CHAPTERS for stop in chapter.stops if stop.kind == "page"]
    templates = Environment(autoescape=True, undefined=StrictUndefined)
    templates.policies["json.dumps_kwargs"] = {"sort_keys": False}  # the lessons keep the order of the course
    return templates.from_string(source("lab/index.html")).render(
        mode=mode,
        chapters=chapters_with(lessons),
        pages={name: _reading_page(name) for name in reading if name != "quiz"},
        catalogue=_catalogue(lessons),
        styles="".join(source(f"lab/{name}.css") for name in ("base", "layout", "phone", "projector")),
        scripts=module_scripts("lab/main.js"),
    )


def _catalogue(names: tuple[str, ...]) -> dict[str, Any]:
    lessons = {
        name: {
            "title": lesson.title,
            "text": lesson.text,
            "variants": [
                {"caption": variant.caption, "watch": variant.watch, "scenario": variant.scenario.to_json()}
                for variant in lesson.variants
            ],
            "opening": lesson.opening,
        }
        for name, lesson in [*((name, RUNNABLE[name]) for name in RUNNABLE if name in names), (REPLAY.name, REPLAY)]
    }
    return {
        "lessons": lessons,
        "networks": {network: {"controls": controls(network), **traits(network)} for network in NETWORKS},
        "fixedStarts": fixed_starts(),
        "flatLayouts": [name for name, layout in DATA_LAYOUTS.items() if layout.features == 2],
        "mostFileBytes": limits.MOST_FILE_BYTES,
    }


def _reading_page(name: str) -> str:
    def mathml(latex: str, options: dict[str, Any]) -> str:
        return convert(latex, display="block" if options["display_mode"] else "inline")

    markdown = MarkdownIt().enable("table").use(dollarmath_plugin, renderer=mathml)
    text = source(f"lab/pages/{name}.md").replace("{{ course }}", _cards()).replace("{{ limits }}", _limits())
    return str(markdown.render(text))


def _cards() -> str:
    cards = (
        f'<a href="{chapter.stops[0].link}"><b>{escape(chapter.title)}</b>{escape(chapter.summary)}</a>'
        for chapter in CHAPTERS
        if chapter.summary
    )
    return f'<div class="cards">{"".join(cards)}</div>'


def _limits() -> str:
    most = {
        "Samples": limits.MOST_SAMPLES,
        "Samples for Sammon's mapping": limits.MOST_SAMMON_SAMPLES,
        "Coordinates of a sample": limits.MOST_FEATURES,
        "Neurons": limits.MOST_NEURONS,
        "Iterations, and fewer for a large network": limits.MOST_STEPS,
        "Changes made by hand": limits.MOST_EDITS,
        "Bytes in a loaded table": limits.MOST_FILE_BYTES,
        "Bytes in one of its rows": limits.MOST_ROW_BYTES,
        "Rows in a saved run": MOST_ROWS,
    }
    return "\n".join(["| What | At most |", "|---|---|", *(f"| {what} | {count:,} |" for what, count in most.items())])
