"""The first run on a machine: while the command compiles its training loop, a second process compiles the rest.

They share nothing but the disk cache. What the second has not reached in time, the command compiles itself.
"""

import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from somlab.cli.messages import on_first_compilation


@contextmanager
def compiling_ahead() -> Iterator[None]:
    """Enter this before the slow imports, which leave the other core idle too."""
    import numpy as np

    from somlab.backends.cpu.rows import all_in_range
    from somlab.compute.threads import thread_count
    from somlab.core.metrics import as_rows

    def start() -> None:
        if thread_count(None) == 1:
            return
        words, nowhere = [sys.executable, "-P", "-m", __name__], subprocess.DEVNULL  # -P: not from the user's folder
        with suppress(OSError):
            helper = stack.enter_context(subprocess.Popen(words, stdin=nowhere, stdout=nowhere, stderr=nowhere))
            stack.callback(helper.kill)

    with ExitStack() as stack, on_first_compilation(start):
        all_in_range(as_rows(np.ones((2, 2))))  # every run needs this kernel, so it tells at once of an empty cache
        yield


def compile_usual_kernels() -> None:
    """Those of a small table's map and report, in the order in which the command needs them."""
    import numpy as np

    from somlab.backends.cpu.rows import CpuRows
    from somlab.core.metrics import as_rows, metric_named
    from somlab.core.sammon import Flattening, exact_stress
    from somlab.core.scaling_kernels import compiled_form
    from somlab.core.scalings import Hellinger
    from somlab.core.ward import ward_cuts

    units = np.arange(1.0, 10).reshape(3, 3)
    rows, (euclidean, of_species) = (
        as_rows(units),
        (metric_named(name, np.ones(3)) for name in ("euclidean", "braycurtis")),
    )
    CpuRows(rows, of_species)
    scale = compiled_form(Hellinger())
    assert scale
    scale(rows, np.zeros(3), np.ones(3), np.empty((3, 3)))
    CpuRows(rows, euclidean).match(units, distance=True)
    distances = euclidean.pairwise(rows, units)
    ward_cuts(distances, np.ones(3), 2)
    of_species.pairwise(rows, units)
    exact_stress(distances.__getitem__, Flattening(distances.__getitem__, 3).converge(units[:, :2], 1, 0)[0])


if __name__ == "__main__":
    compile_usual_kernels()
