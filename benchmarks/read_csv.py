"""Read a simulated 1,000,000 x 32 CSV with somlab and with pandas' engines, each in a fresh process.

    python benchmarks/read_csv.py [--rows N] [--repeats N] [--form plain|named|footnote]

Prints the best time and the peak memory of each, and somlab's ratios to the fastest engine. pandas' third engine,
python, is many times slower and is left out. "With start-up" is the whole process, imports included; for the command
that is all of `somlab inspect`. Needs Linux or macOS.
"""

import argparse
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ENGINES = ("c", "pyarrow")
FORMS = {"plain": "numbers only", "named": "a first column of shuffled text names", "footnote": "a closing footnote"}


def write_table(path: Path, rows: int, form: str) -> None:
    import numpy as np
    import pyarrow as pa
    import pyarrow.csv

    rng = np.random.default_rng(0)
    table = pa.table({f"marker{number}": rng.normal(size=rows).round(5) for number in range(32)})
    if form == "named":
        table = table.add_column(0, "cell", pa.array(f"cell_{number}" for number in rng.permutation(rows)))
    with path.open("wb") as file:
        file.write(",".join(table.column_names).encode() + b"\n")
        pyarrow.csv.write_csv(table, file, pyarrow.csv.WriteOptions(include_header=False, quoting_style="none"))
        if form == "footnote":
            file.write(b"Note: simulated" + b"," * 31 + b"\n")


def read_once(reader: str, path: Path) -> None:
    """Print the seconds and the process's peak memory in MB. Imports count towards the memory, not the time."""
    import pandas as pd

    if reader == "somlab":
        import somlab.tables.formats.delimited  # noqa: F401
        from somlab import read_table

    start = time.perf_counter()
    table = read_table(path) if reader == "somlab" else pd.read_csv(path, engine=reader)
    seconds = time.perf_counter() - start
    assert "marker31" in table
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    print(seconds, peak / (1e6 if sys.platform == "darwin" else 1e3))


def in_new_process(*arguments: object) -> tuple[str, float]:
    """What it printed, and how long it ran."""
    start = time.perf_counter()
    output = subprocess.check_output([sys.executable, "-W", "ignore", *map(str, arguments)], text=True)
    return output, time.perf_counter() - start


def compare(rows: int, repeats: int, form: str) -> None:
    runs: dict[str, list[list[float]]] = {reader: [] for reader in ("somlab", *ENGINES)}
    commands = []
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "cells.csv"
        # Written elsewhere, since a child inherits its parent's peak memory.
        in_new_process(__file__, "--rows", rows, "--form", form, "--write", path)
        print(f"{rows:,} x 32, {path.stat().st_size / 1e6:.0f} MB, {FORMS[form]}")
        for _ in range(repeats):
            for reader, results in runs.items():
                output, whole = in_new_process(__file__, "--read", reader, path)
                results.append([*map(float, output.split()), whole])
            commands.append(in_new_process("-c", "from somlab.cli.main import main; main()", "inspect", path)[1])
    seconds, memory, whole = (
        {reader: choose(run[field] for run in results) for reader, results in runs.items()}
        for field, choose in enumerate([min, max, min])
    )
    for reader in runs:
        name = reader if reader == "somlab" else f"pandas {reader}"
        print(f"{name:15} {seconds[reader]:6.2f} s {memory[reader]:6.0f} MB {whole[reader]:6.2f} s with start-up")
    print(f"{'somlab inspect':34} {min(commands):6.2f} s with start-up")
    peer = min(ENGINES, key=seconds.__getitem__)
    print(f"somlab / pandas {peer}: time {seconds['somlab'] / seconds[peer]:.2f}", end=", ")
    print(f"memory {memory['somlab'] / memory[peer]:.2f}, with start-up {whole['somlab'] / whole[peer]:.2f}", end=", ")
    print(f"the command {min(commands) / whole[peer]:.2f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--form", choices=FORMS, default="plain")
    parser.add_argument("--write", type=Path, help=argparse.SUPPRESS)
    parser.add_argument("--read", nargs=2, help=argparse.SUPPRESS)
    given = parser.parse_args()
    if given.write:
        write_table(given.write, given.rows, given.form)
    elif given.read:
        read_once(given.read[0], Path(given.read[1]))
    else:
        compare(given.rows, given.repeats, given.form)
