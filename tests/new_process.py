"""A script for a new interpreter."""

import sys

# A third of a short script's time would go on sweeping the libraries' objects for garbage, as they load and at the end.
_FEW_SWEEPS = "import atexit, gc; gc.set_threshold(50_000); atexit.register(gc.freeze)\n"


def python_command(script):
    return [sys.executable, "-c", _FEW_SWEEPS + script]
