"""What somlab raises and warns of when the cause lies with the input."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager
from contextvars import ContextVar
from inspect import currentframe
from pathlib import Path
from typing import Any

_PACKAGE = str(Path(__file__).parent)
_listener: ContextVar[Callable[[str], object] | None] = ContextVar("listener", default=None)


MOST_CHOICES = 4  # of an `AmbiguousTable`


class SomlabError(ValueError):
    """A mistake that the user can fix. The message gives the cause and the fix."""


class AmbiguousTable(SomlabError):
    """A table with several readings.

    `choices` holds at most four, the likeliest first, each a dict of `read_table` keywords. `outcomes` says what each
    gives, and `question` is the doubt in a sentence.
    """

    def __init__(self, question: str, choices: Sequence[dict[str, Any]], outcomes: Sequence[str] = ()) -> None:
        super().__init__(question, choices, outcomes)
        self.question, self.choices, self.outcomes = question, list(choices), list(outcomes)

    def __str__(self) -> str:
        calls = (", ".join(f"{name}={value!r}" for name, value in choice.items()) for choice in self.choices)
        return "\n".join(
            [self.question, *(f"  {call}: {what}" for call, what in zip(calls, self.outcomes, strict=False))]
        )


class UnknownChoice(SomlabError):
    """A setting whose value is not among its options."""

    def __init__(self, setting: str, value: object, options: Iterable[str]) -> None:
        self.setting, self.value, self.options = setting, value, list(options)
        super().__init__(setting, value, self.options)

    def __str__(self) -> str:
        return f"{self.setting} must be one of {listed(self.options, most=len(self.options))}, not {self.value!r}."


class Cancelled(Exception):
    """The caller stopped a run. Nothing was saved."""


class SomlabWarning(UserWarning):
    """A decision taken for the user, such as a row left off the map."""


def warn(message: str) -> None:
    """Tell of a decision: to the listener if there is one, else by a `SomlabWarning` at the caller's own code."""
    if listener := _listener.get():
        listener(message)
        return
    frame, level = currentframe(), 1
    while frame is not None and frame.f_code.co_filename.startswith(_PACKAGE):
        frame, level = frame.f_back, level + 1
    warnings.warn(message, SomlabWarning, stacklevel=level)


@contextmanager
def decisions_to(listener: Callable[[str], object] | None) -> Iterator[None]:
    """Send the block's decisions to `listener`. Unlike a warnings filter, this leaves other threads alone."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def quiet() -> AbstractContextManager[None]:
    """For work that repeats a fit whose decisions the user has already heard."""
    return decisions_to(lambda _: None)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 or noun == "species" else "s")


def listed(names: Iterable[object], total: int | None = None, most: int = 8) -> str:
    """The first few names for a message, with a count of the rest. `total` counts names that were not passed."""
    quoted = [repr(name) if type(name) is str else str(name) for name in names]
    rest = (len(quoted) if total is None else total) - min(most, len(quoted))
    return ", ".join(quoted[:most]) + (f" and {rest:,} more" if rest else "")


def missing_extra(need: str, extra: str) -> SomlabError:
    """`need`, and how to install the extra. somlab is on no package index, so the line names its folder."""
    return SomlabError(f"""{need}: run pip install ".[{extra}]" in somlab's folder.""")
