"""What a command tells the user while it works, all on standard error."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager


def say(sentence: str) -> None:
    """One line on standard error. Control characters from a table never reach the terminal."""
    shown = (letter if letter.isprintable() or letter == "\n" else " " for letter in sentence)
    print("".join(shown), file=sys.stderr)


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
