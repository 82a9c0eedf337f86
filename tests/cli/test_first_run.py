import subprocess
import sys

from numba import njit

from somlab.cli import first_run


def test_one_helper_starts_at_the_first_compilation_and_ends_with_the_command(monkeypatch):
    started, popen = [], subprocess.Popen

    def stand_in(words, **streams):
        started.append((words, popen([sys.executable, "-c", "import time; time.sleep(600)"], **streams)))
        return started[-1][1]

    first_run.compile_usual_kernels()  # the helper's own work, after which entering compiles nothing
    monkeypatch.setattr("somlab.compute.threads.thread_count", lambda _: 2)
    monkeypatch.setattr(subprocess, "Popen", stand_in)
    double = njit(lambda value: 2 * value)
    with first_run.compiling_ahead():
        assert started == []
        double(1), double(1.0)
        [(words, helper)] = started
        assert (words[1:], helper.poll()) == (["-P", "-m", "somlab.cli.first_run"], None)
    assert helper.returncode is not None
