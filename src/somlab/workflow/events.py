"""What a run tells its caller while it works, and how the caller stops it."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from dataclasses import dataclass, field
from threading import Event as Flag

from somlab.errors import Cancelled, decisions_to, warn


@dataclass(frozen=True)
class Progress:
    stage: str
    done: int
    total: int


@dataclass(frozen=True)
class Decision:
    """Something decided for the user, in a sentence."""

    text: str


Listener = Callable[[Progress | Decision], object]


@dataclass
class Watcher:
    """One run's line to its caller. With no listener, decisions are warnings."""

    listener: Listener | None = None
    cancel: Flag | None = None
    decisions: list[str] = field(default_factory=list)

    def progress(self, stage: str, done: int = 0, total: int = 1) -> None:
        if self.listener:
            self.listener(Progress(stage, done, total))
        if self.cancel and self.cancel.is_set():
            raise Cancelled(f"Cancelled at: {stage.lower()}.")

    @contextmanager
    def listening(self) -> Iterator[None]:
        """Keep each decision of the block, and pass it on once."""
        outside = copy_context()

        def decided(text: str) -> None:
            if text in self.decisions:
                return
            self.decisions.append(text)
            if self.listener:
                outside.copy().run(self.listener, Decision(text))
            else:
                outside.copy().run(warn, text)

        token = _at_work.set(self)
        try:
            with decisions_to(decided):
                yield
        finally:
            _at_work.reset(token)


_at_work = ContextVar[Watcher | None]("watcher", default=None)


def current_progress(stage: str, done: int, total: int) -> None:
    """For a result's lazy parts. Only the run that asks for one sees its progress and can cancel it."""
    if watcher := _at_work.get():
        watcher.progress(stage, done, total)
