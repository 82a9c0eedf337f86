"""The reader's questions, refusals and decisions in a page's terms. web/questions.js shows them.

The library's messages name the command's flags. A page has buttons and controls in their place.
"""

import re
from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import Any, TypedDict

from somlab.errors import AmbiguousTable, SomlabError, listed
from somlab.tables.cover_scales import title_of
from somlab.tables.guess.records import OPEN_SAMPLE
from somlab.tables.options import as_list

Keywords = Mapping[str, Any]
_NONE: Keywords = MappingProxyType({})

_QUOTED = re.compile(r"""(?<!\w)(?:'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")(?!\w)""")
_FLAG = r"(?<![\w-])--([a-z][a-z-]+)"
_ASIDE = re.compile(rf" \([^()]*{_FLAG}[^()]*\)")
_WITH_FORM = re.compile(rf"(?:(give|add) (?:its )?)?{_FLAG}(?:=| [A-Z,]+\b)?")


class Choice(TypedDict):
    label: str  # what it means, such as "Blank cells are zeros"
    outcome: str  # the matrix that it gives
    reading: dict[str, Any]  # all the reader's keywords, the earlier ones included


class Question(TypedDict):
    message: str
    choices: list[Choice]  # the likeliest first; a plain refusal has none


def page_question(trouble: SomlabError, given: Keywords = _NONE, controls: Keywords = _NONE) -> Question:
    """`given` are the reader's keywords so far, and `controls` is as for `without_flags`."""
    if not isinstance(trouble, AmbiguousTable):
        return {"message": without_flags(str(trouble), controls), "choices": []}
    outcomes = [outcome.replace(" x ", " \N{MULTIPLICATION SIGN} ", 1) for outcome in trouble.outcomes]
    outcomes += [""] * (len(trouble.choices) - len(outcomes))
    return {
        "message": without_flags(trouble.question),  # the buttons are the advice
        "choices": [
            {"label": _label(choice, given), "outcome": outcome, "reading": {**given, **choice}}
            for choice, outcome in zip(trouble.choices, outcomes, strict=True)
        ],
    }


def without_flags(message: str, controls: Keywords = _NONE) -> str:
    """`controls` has the page's label for each option that it can set. Advice to set any other is left out."""
    quoted: list[str] = _QUOTED.findall(message)  # the user's own text, which may look like a flag
    places = iter(range(len(quoted)))
    text = _ASIDE.sub("", _QUOTED.sub(lambda _: f"\0{next(places)}\0", message.replace("\0", "")))
    text = " ".join(_sentence(each, controls) for each in re.split(r"(?<=\.) (?=[A-Z])", text))
    return re.sub("\0([0-9]+)\0", lambda found: quoted[int(found[1])], text)


def _sentence(text: str, controls: Keywords) -> str:
    def can_follow(advice: str) -> bool:
        return all(flag.replace("-", "_") in controls for flag in re.findall(_FLAG, advice))

    def named(found: re.Match[str]) -> str:
        label = controls.get(found[2].replace("-", "_"), found[2].replace("-", " "))
        return f"{'set ' * bool(found[1])}“{label}”" + " to " * found[0].endswith("=")

    cause, colon, advice = text.rpartition(": ")
    if colon and not can_follow(advice):
        kept = ", or ".join(filter(can_follow, advice.removesuffix(".").split(", or ")))
        text = f"{cause}: {kept}." if kept else f"{cause}."
    return _WITH_FORM.sub(named, text)


def _columns(value: Any) -> str:
    parts = [part for item in as_list(value) for part in str(item).split(",")]
    spans = (
        " to ".join(f"column {end}" if end.isdecimal() else repr(end) for end in part.split(":")) for part in parts
    )
    return ", ".join(spans)


def _columns_or_rows(value: Any) -> str:
    conditions = [item.split("=", 1) for item in as_list(value) if "=" in item]
    rows = (
        f"rows with {listed(held for each, held in conditions if each == column)} under {_columns(column)}"
        for column in dict.fromkeys(column for column, _ in conditions)
    )
    return ", ".join(filter(None, [_columns([item for item in as_list(value) if "=" not in item]), *rows]))


def _records(value: Any) -> str:
    parts = value.split(",") if isinstance(value, str) else ["+".join(as_list(part)) for part in value]
    sample, variable, *amount = (" and ".join(map(_columns, part.split("+"))) for part in parts)
    sample = "sample (to be chosen)" if parts[0] == OPEN_SAMPLE else sample
    return f"{f'sum {amount[0]}' if amount else 'count the rows'} for each {sample} and {variable}"


_MEANINGS: dict[str, Callable[[Any], str]] = {
    "sheet": lambda name: f"read sheet {name!r}",
    "range": lambda block: f"read the cells {block}",
    "transpose": lambda _: "each column is a sample",
    "as_is": lambda _: "each row is a sample",
    "long": _records,
    "id": lambda columns: f"name the samples by {_columns(columns)}",
    "columns": lambda columns: f"map {_columns(columns)}",
    "keep": lambda columns: f"keep {_columns_or_rows(columns)} as data",
    "label": lambda columns: f"use {_columns(columns)} as labels",
    "drop": lambda columns: f"leave out {_columns_or_rows(columns)}",
    "blank": lambda meaning: f"blank cells are {'zeros' if meaning == 'zero' else 'missing values'}",
    "missing": lambda marks: f"read {listed(marks)} as missing",
    "zero": lambda marks: f"read {listed(marks)} as zero",
    "below_limit": lambda meaning: f"values below the limit become {meaning}",
    "annotated": lambda _: "take the first number in each cell",
    "cover_scale": lambda scale: f"{title_of(scale)} cover codes",
    "header": lambda row: f"row {row} holds the names" if row else "there is no row of names",
    "decimal": lambda mark: f"the decimal mark is a {'comma' if mark == ',' else 'point'}",
}


def _label(choice: Keywords, given: Keywords) -> str:
    """Only what the choice adds."""
    phrases = []
    for name, value in choice.items():
        if name in ("missing", "zero", "drop", "label", "keep"):
            value = [item for item in as_list(value) if item not in as_list(given.get(name))] or None
        if value is not None and value != given.get(name):
            phrases.append(_MEANINGS[name](value) if name in _MEANINGS else f"{name.replace('_', ' ')}: {value}")
    text = "; ".join(phrases)
    return text[:1].upper() + text[1:]
