from threading import Barrier, Event

import pytest

from somlab.engine.threads import in_order, thread_count


@pytest.mark.parametrize("threads", [1, 3])
def test_results_come_in_the_order_of_the_tasks(threads):
    assert list(in_order(str, range(50), threads)) == list(map(str, range(50)))


def test_a_running_task_is_told_when_its_result_is_no_longer_wanted():
    both_running, abandoned, told = Barrier(2), Event(), []

    def work(task):
        both_running.wait()
        if task == 0:
            raise KeyboardInterrupt
        told.append(abandoned.wait(30))

    with pytest.raises(KeyboardInterrupt):
        list(in_order(work, [0, 1], 2, abandoned))
    assert told == [True]


def test_negative_counts_leave_cores_free():
    assert thread_count(None) == thread_count(-1)
    assert thread_count(-2) == max(1, thread_count(-1) - 1)
    assert (thread_count(3), thread_count(-10_000)) == (3, 1)
