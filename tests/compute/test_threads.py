import threading

import pytest

from somlab.compute import threads as threads_module
from somlab.compute.threads import in_order, serial_blas, thread_count


@pytest.mark.parametrize("threads", [1, 3])
def test_results_come_in_the_order_of_the_tasks(threads):
    assert list(in_order(str, range(50), threads)) == list(map(str, range(50)))


def test_negative_counts_leave_cores_free():
    assert thread_count(None) == thread_count(-1)
    assert thread_count(-2) == max(1, thread_count(-1) - 1)
    assert (thread_count(3), thread_count(-10_000)) == (3, 1)


class Accelerate(threading.local):
    """A stand-in for Apple's, in which each thread has its own setting: 0 for many threads, and 1 for one."""

    mode = 0

    def BLASGetThreading(self):
        return self.mode

    def BLASSetThreading(self, mode):
        self.mode = mode


def test_accelerate_is_serial_in_the_caller_and_each_worker_and_then_as_it_was(monkeypatch):
    library = threads_module._accelerate() or Accelerate()
    monkeypatch.setattr(threads_module, "_accelerate", lambda: library)
    with serial_blas():
        with serial_blas():
            assert set(in_order(lambda _: library.BLASGetThreading(), range(9), 3)) == {1}
        assert library.BLASGetThreading() == 1
    assert library.BLASGetThreading() == 0
