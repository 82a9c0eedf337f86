"""Running serial kernels on many cores, with results that do not depend on how many there are."""

import ctypes
import os
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sized
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from contextvars import copy_context
from functools import cache
from typing import Any, TypeVar

from joblib import cpu_count
from threadpoolctl import ThreadpoolController

Task = TypeVar("Task")
Result = TypeVar("Result")

_ACCELERATE = "/System/Library/Frameworks/Accelerate.framework/Accelerate"
_SINGLE_THREADED = 1  # its BLAS_THREADING_SINGLE_THREADED


def _cores() -> int:
    affinity = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else None
    return _cores_given(affinity)


@cache
def _cores_given(affinity: int | None) -> int:
    """Reading a container's quota is slow, so it is done once for each affinity."""
    return int(cpu_count())


def thread_count(n_jobs: int | None) -> int:
    """None and -1 mean the cores this process may use, -2 all but one, and so on."""
    if n_jobs is not None and n_jobs > 0:
        return n_jobs
    return max(1, _cores() + 1 + (n_jobs or -1))


def spans(total: int, size: int) -> list[slice]:
    return [slice(start, min(start + size, total)) for start in range(0, total, size)]


def in_order(work: Callable[[Task], Result], tasks: Iterable[Task], threads: int) -> Iterator[Result]:
    """Each task's result, in the tasks' order. Few are in flight at once, which bounds memory and Ctrl-C's delay."""
    if threads == 1 or (isinstance(tasks, Sized) and len(tasks) <= 1):
        yield from map(work, tasks)
        return
    # A new pool each time: a kept one would be dead in a forked child.
    pool = ThreadPoolExecutor(threads, initializer=_set_accelerate, initargs=(_SINGLE_THREADED,))
    try:
        pending: deque[Future[Result]] = deque()
        for task in tasks:
            pending.append(pool.submit(copy_context().run, work, task))
            if len(pending) > 2 * threads:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)


def for_each(work: Callable[[Task], object], tasks: Iterable[Task], threads: int) -> None:
    deque(in_order(work, tasks, threads), maxlen=0)


@cache
def _accelerate() -> Any:
    """Apple's BLAS, which threadpoolctl does not know. None elsewhere, and before macOS 15, which added the setting."""
    library = ctypes.CDLL(_ACCELERATE) if sys.platform == "darwin" else None
    return library if hasattr(library, "BLASSetThreading") else None


def _set_accelerate(mode: int) -> int:
    """For the calling thread alone. Returns the mode that it had."""
    if (library := _accelerate()) is None:
        return mode
    before = int(library.BLASGetThreading())
    library.BLASSetThreading(mode)
    return before


class _SerialBlas:
    """Holds BLAS to one thread while any fit runs: its bits vary with the count, and its idle threads spin."""

    def __init__(self) -> None:
        self.reset()

    def reset(self) -> None:
        self._lock, self._holders, self._limit = threading.Lock(), 0, ExitStack()

    @contextmanager
    def held(self) -> Iterator[None]:
        with self._lock:
            if self._holders == 0:
                self._limit.enter_context(_controller().limit(limits=1, user_api="blas"))
            self._holders += 1
        before = _set_accelerate(_SINGLE_THREADED)
        try:
            yield
        finally:
            _set_accelerate(before)
            with self._lock:
                self._holders -= 1
                if self._holders == 0:
                    self._limit.close()


_controller = cache(ThreadpoolController)
_serial_blas = _SerialBlas()
serial_blas = _serial_blas.held
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_serial_blas.reset)
