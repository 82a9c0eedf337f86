"""Laying out the lessons, and a lesson's run, as plain text."""

import textwrap
from typing import Any

import pandas as pd
import typer

from somlab.lab.lessons import Lesson

_WIDTH = 100
_MOST_NEURONS_LISTED = 12
# What a row shows of an iteration, where the network has it: (heading, format).
_COLUMNS = {
    "rate": ("rate", "z.4f"),
    "radius": ("radius", ".2f"),
    "lambda": ("lambda", ".3f"),
    "winner": ("winner", "d"),
    "moved_to": ("moves to", "z.4f"),
    "pull": ("pull", ".4f"),
    "push": ("push", ".4f"),
    "angle_before": ("angle before", ".2f"),
    "angle_after": ("angle after", ".2f"),
    "sum": ("sum", "z.4f"),
    "output": ("output", "+d"),
    "target": ("class", "+d"),
}


def print_list(titles: dict[str, str]) -> None:
    width = max(map(len, titles))
    for name, title in titles.items():
        typer.echo(f"{name:{width}}  {title}")
    typer.echo("\nRun one with: somlab lesson NAME")


def print_lesson(lesson: Lesson, variant: int, summary: dict[str, Any]) -> None:
    scenario, effect = summary["scenario"], summary["effect"]
    settings = "Data: {data}; {steps:,} steps; {order} order; seed {seed}.".format(**scenario)
    parts = [f"{lesson.name}: {lesson.title}", *map(_wrapped, [lesson.text, settings])]
    if variant:
        parts.append(f"Variant {variant}: {lesson.variant(variant).caption}")
    for name, end in summary["networks"].items():
        parts.append(f"{name}\n{_table([_row(step, name, end) for step in summary['iterations']])}")
        if "streak" not in end and name != "sammon" and len(end["wins"]) <= _MOST_NEURONS_LISTED:
            neurons = enumerate(zip(end["weights"], end["wins"], strict=True))
            parts.append(_table([{"neuron": n, "wins": wins, "ends at": _cell(w, "z.4f")} for n, (w, wins) in neurons]))
    verdict = "The effect appeared." if effect["appeared"] else "The effect did not appear."
    watch = f"Watch for: {effect['watch']}"
    parts.append(f"{_wrapped(watch)}\n{_wrapped(verdict + ' ' + effect['evidence'])}")
    if others := [f"  --variant {n}  {other.caption}" for n, other in enumerate(lesson.variants) if n != variant]:
        parts.append("\n".join(["Compare with:", *others]))
    typer.echo("\n\n".join(parts))


def _row(step: dict[str, Any], name: str, end: dict[str, Any]) -> dict[str, Any]:
    facts, row = step["networks"][name], {"t": step["t"]}
    if step["sample"] is not None:
        row["sample"] = step["sample"]
    row |= {heading: _cell(facts[key], form) for key, (heading, form) in _COLUMNS.items() if key in facts}
    if "unlearns" in facts:
        row["un-learns"] = "yes" if facts["unlearns"] else "no"
    if "errors" in end:
        row["neurons"] = len(facts["wins"])
    if "streak" in end:
        row |= {"(b, w) after": _cell(facts["weights"][0], "z.4f"), "mistakes": facts["wins"][0]}
        return {**row, "wrong": f"{facts['error']:.0%}"}
    if "classes" in end:
        return {**row, "wrong": f"{facts['error']:.0%}"}
    return {**row, "stress" if name == "sammon" else "mean error": f"{facts['error']:.4f}"}


def _cell(value: Any, form: str) -> str:
    return f"({', '.join(format(item, form) for item in value)})" if isinstance(value, list) else format(value, form)


def _table(rows: list[dict[str, Any]]) -> str:
    frame = pd.DataFrame(rows, columns=list(rows[-1]), dtype=object).map(
        lambda cell: "" if pd.isna(cell) else f" {cell}"
    )
    return str(frame.rename(columns=" {}".format).to_string(index=False))


def _wrapped(text: str) -> str:
    return textwrap.fill(text, _WIDTH)
