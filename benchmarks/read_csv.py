"""Read a simulated 1,000,000 x 32 CSV with somlab and with pandas' engines, each in a fresh process.

    python benchmarks/read_csv.py [--rows N] [--repeats N]

Prints the best time and the peak memory of each, and somlab's ratios to the fastest engine. Needs Linux or macOS.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

READERS = ("somlab", "pyarrow", "c")


def write_table(path: Path, rows: int) -> None:
    import numpy as np
    import pyarrow as pa
    import pyarrow.csv

    rng = np.random.default_rng(0)
    table = pa.table({f"marker{number}": rng.normal(size=rows).round(5) for number in range(32)})
    pyarrow.csv.write_csv(table, path, pyarrow.csv.WriteOptions(quoting_header="none"))


def read_once(reader: str, path: Path) -> None:
    """Print the seconds and the process's peak memory in MB. Imports count towards the memory, not the time."""
    import pandas as pd

    if reader == "somlab":
        import somlab.tables.formats.delimited  # noqa: F401
        from somlab import read_table

    start = time.perf_counter()
    table = read_table(path) if reader == "somlab" else pd.read_csv(path, engine=reader)
    seconds = time.perf_counter() - start
    assert table.shape[1] == 32
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(seconds, peak / (1e6 if sys.platform == "darwin" else 1e3))


def in_new_process(*arguments: object) -> list[float]:
    command = [sys.executable, __file__, *map(str, arguments)]
    return [float(word) for word in subprocess.check_output(command, text=True).split()]


def compare(rows: int, repeats: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "cells.csv"
        in_new_process("--rows", rows, "--write", path)  # elsewhere, since a child inherits its parent's peak memory
        print(f"{rows:,} x 32, {path.stat().st_size / 1e6:.0f} MB")
        runs = [{reader: in_new_process("--read", reader, path) for reader in READERS} for _ in range(repeats)]
    seconds = {reader: min(run[reader][0] for run in runs) for reader in READERS}
    memory = {reader: max(run[reader][1] for run in runs) for reader in READERS}
    for reader in READERS:
        name = reader if reader == "somlab" else f"pandas {reader}"
        print(f"{name:15} {seconds[reader]:6.2f} s {memory[reader]:6.0f} MB")
    peer = min(READERS[1:], key=seconds.__getitem__)
    print(f"somlab / pandas {peer}: time {seconds['somlab'] / seconds[peer]:.2f}", end=", ")
    print(f"memory {memory['somlab'] / memory[peer]:.2f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--write", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--read", nargs=2, help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.write:
        write_table(given.write, given.rows)
    elif given.read:
        read_once(given.read[0], Path(given.read[1]))
    else:
        compare(given.rows, given.repeats)
