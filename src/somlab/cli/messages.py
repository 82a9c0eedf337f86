"""What a command tells the user while it works, all on standard error."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from functools import cache
from time import monotonic

from somlab.errors import decisions_to
from somlab.workflow.events import Decision, Listener, Progress


def printable(text: str) -> str:
    """Control characters from a table must not reach the terminal."""
    return "".join(letter if letter.isprintable() or letter == "\n" else " " for letter in text)


def say(sentence: str) -> None:
    print(printable(sentence), file=sys.stderr)


def decisions_as_lines() -> AbstractContextManager[None]:
    """Say each decision once."""
    return decisions_to(cache(say))


def compilation_notice() -> AbstractContextManager[None]:
    """Explain the wait when Numba finds nothing in its cache."""
    return on_first_compilation(lambda: say("Compiling the training code for this machine; later runs reuse it."))


@contextmanager
def on_first_compilation(action: Callable[[], None]) -> Iterator[None]:
    from numba.core import event

    once, command = cache(action), os.getpid()

    class Watch(event.Listener):  # type: ignore[misc]
        def on_start(self, _: object) -> None:
            if os.getpid() == command:  # a fork that draws a figure inherits this listener
                once()

        def on_end(self, _: object) -> None:
            """Numba asks for both hooks."""

    with event.install_listener("numba:compile", Watch()):
        yield


@contextmanager
def shown_events() -> Iterator[Listener]:
    """A listener that says the decisions, and draws one bar where standard error is a terminal."""
    from rich import console, progress

    terminal, drawn = console.Console(stderr=True), 0.0
    # Without a thread of its own, since the command forks.
    bar = progress.Progress(console=terminal, auto_refresh=False, transient=True, disable=not terminal.is_terminal)
    task = bar.add_task("Starting")

    def show(event: Progress | Decision) -> None:
        nonlocal drawn
        if isinstance(event, Decision):
            return say(event.text)
        due = event.stage != bar.tasks[0].description or monotonic() > drawn + 0.1
        bar.update(task, description=event.stage, completed=event.done, total=event.total, refresh=due)
        drawn = monotonic() if due else drawn
        return None

    with bar:
        yield show
