import os
import subprocess
from pathlib import Path

from new_process import python_command

from somlab.compute.vectors import LANES

SEARCH_AT_A_WIDTH = """
import sys, pytest
from somlab.compute import vectors
vectors.LANES = int(sys.argv[1])
from somlab.backends.cpu.search import plan
assert plan.LANES == vectors.LANES
sys.exit(pytest.main(sys.argv[2:]))
"""


def test_the_search_at_the_vector_width_of_other_hosts(cache):
    lanes = 64 if LANES == 16 else 16
    tests = [Path(__file__).parents[1] / "backends" / "cpu" / name for name in ("test_search.py", "test_short_cuts.py")]
    kernels = "euclidean-float32 or braycurtis-float64 or correlation-float64 or test_ties_go or that_overflow"
    run = subprocess.run(
        [*python_command(SEARCH_AT_A_WIDTH), str(lanes), *tests, "-qx", "-k", kernels, "-p", "no:cacheprovider"],
        env={**os.environ, "NUMBA_CACHE_DIR": str(cache.mkdir(f"kernels-{lanes}-lanes"))},
        capture_output=True,
        text=True,
    )
    assert run.returncode == 0, run.stdout + run.stderr
