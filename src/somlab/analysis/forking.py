"""Several cores for work that holds the interpreter's lock: drawing, and thousands of very small refits."""

import os
import pickle
import signal
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, suppress
from io import StringIO
from typing import BinaryIO, TypeVar
from warnings import catch_warnings

Task = TypeVar("Task")
Result = TypeVar("Result")

CAN_FORK = sys.platform == "linux"  # macOS's libraries may crash in a fork, and Windows has none


def shared_out(work: Callable[[Task], Result], tasks: Sequence[Task], processes: int) -> Iterator[tuple[Task, Result]]:
    """Each task with its result, in no set order. This process does the first, and any that a helper fails at.

    A fork inherits the analysis and the libraries, which a new interpreter would take longer to load than to use.
    """
    processes = max(1, min(processes, len(tasks))) if CAN_FORK else 1
    own, *others = (tasks[first::processes] for first in range(processes))
    with ExitStack() as cleanup:
        pipes = [_helper(work, share, cleanup) for share in others]
        yield from zip(own, map(work, own), strict=True)
        for share, pipe in zip(others, pipes, strict=True):
            try:
                results = pickle.load(pipe)
            except (EOFError, pickle.UnpicklingError):
                results = map(work, share)  # whatever went wrong there is raised here, where it can be explained
            yield from zip(share, results, strict=True)


def _helper(work: Callable[[Task], object], share: Sequence[Task], cleanup: ExitStack) -> BinaryIO:
    """The pipe on which a forked process sends its results. It is empty if there was no room for one."""
    reading, writing = os.pipe()
    pipe = cleanup.enter_context(os.fdopen(reading, "rb"))
    # Python warns of forking beside a thread, here the progress bar's. The helper keeps off its streams and lock.
    with os.fdopen(writing, "wb") as sink, suppress(OSError), catch_warnings(action="ignore"):
        if child := os.fork():
            cleanup.callback(os.waitpid, child, 0)
            cleanup.callback(os.kill, child, signal.SIGKILL)
        else:
            try:
                pipe.close()
                sys.stdout = sys.stderr = StringIO()
                pickle.dump([work(task) for task in share], sink)
                sink.flush()
            finally:
                os._exit(0)
    return pipe
