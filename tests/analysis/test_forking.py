import os
import signal
import sys
import time

import pytest

from somlab.analysis.forking import shared_out

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux has helpers")


def test_each_task_is_done_once_and_by_several_processes():
    results = list(shared_out(lambda task: (task**2, os.getpid()), range(7), 3))
    assert sorted((task, square) for task, (square, _) in results) == [(task, task**2) for task in range(7)]
    assert len({process for _, (_, process) in results}) == 3


def test_the_share_of_a_killed_helper_is_done_here():
    here = os.getpid()
    results = shared_out(lambda task: -task if os.getpid() == here else signal.raise_signal(9), range(4), 2)
    assert dict(results) == {task: -task for task in range(4)}


def test_a_helpers_mistake_is_raised_here():
    with pytest.raises(ZeroDivisionError):
        list(shared_out(lambda task: 1 / task, [1, 0], 2))


def test_ctrl_c_leaves_no_helper_behind():
    reading, writing = os.pipe()

    def work(task):
        if task == "interrupted":
            raise KeyboardInterrupt
        time.sleep(600)

    with pytest.raises(KeyboardInterrupt):
        list(shared_out(work, ["interrupted", "slow"], 2))
    os.close(writing)
    os.set_blocking(reading, False)
    assert os.read(reading, 1) == b""  # a live helper would hold the other end open
    os.close(reading)
