"""What a command tells the user while it works, all on standard error."""

import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

from somlab.errors import SomlabWarning


def printable(text: str) -> str:
    """Control characters from a table must not reach the terminal."""
    return "".join(letter if letter.isprintable() or letter == "\n" else " " for letter in text)


def say(sentence: str) -> None:
    print(printable(sentence), file=sys.stderr)


@contextmanager
def warnings_as_lines() -> Iterator[None]:
    """Say each warning once, without Python's file name and line."""
    say_once = cache(say)
    with warnings.catch_warnings(action="always", category=SomlabWarning):
        warnings.showwarning = lambda message, *_, **__: say_once(str(message))
        yield


@contextmanager
def recorded_warnings() -> Iterator[list[str]]:
    """A list of the decisions taken in the block. They are still shown as they come."""
    decisions, show = list[str](), warnings.showwarning

    def record(message: Warning | str, category: type[Warning], *place: Any, **named: Any) -> None:
        if category is SomlabWarning and str(message) not in decisions:
            decisions.append(str(message))
        show(message, category, *place, **named)

    with warnings.catch_warnings():
        warnings.showwarning = record
        yield decisions


@contextmanager
def compilation_notice() -> Iterator[None]:
    """Explain the wait when Numba finds nothing in its cache."""
    from numba.core import event

    class Notice(event.Listener):  # type: ignore[misc]
        given = False

        def on_start(self, _: object) -> None:
            if not self.given:
                self.given = True
                say("Compiling the training code for this machine; later runs reuse it.")

        def on_end(self, _: object) -> None:
            """Numba asks for both hooks."""

    with event.install_listener("numba:compile", Notice()):
        yield


@contextmanager
def progress_bar() -> Iterator[Callable[[str, int, int], None]]:
    """A function of (stage, done, total) that draws one bar, where standard error is a terminal."""
    from rich.console import Console
    from rich.progress import Progress

    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Starting")
        yield lambda stage, done, total: bar.update(task, description=stage, completed=done, total=total)
