"""Streamed and Dask fits against the fit in memory, on simulated rows: python benchmarks/scale.py FOLDER

Writes the table to FOLDER as .npy and as Parquet, unless it is there, and runs each source in a fresh process.
"parquet-loaded" times pandas.read_parquet and the fit in memory together. --commands times map and place instead.
Memory is read from /proc, so this needs Linux.
"""

import argparse
import multiprocessing
import subprocess
import sysconfig
import threading
import time
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from somlab import SOM, Files

FEATURES, SHAPE, GROUP_ROWS, DASK_ROWS = 32, (30, 30), 2**20, 2**19
SOURCES = ("memory", "memmap", "npy", "parquet", "parquet-no-scratch", "parquet-loaded", "dask")


def write(npy, parquet, n_rows):
    rng = np.random.default_rng(0)
    centres = 3 * rng.standard_normal((50, FEATURES), np.float32)
    table = np.lib.format.open_memmap(npy, "w+", np.float32, (n_rows, FEATURES))
    schema = pa.schema([(f"x{column}", pa.float32()) for column in range(FEATURES)])
    with pq.ParquetWriter(parquet, schema) as writer:
        for start in range(0, n_rows, GROUP_ROWS):
            rows = table[start : start + GROUP_ROWS]
            rows[:] = centres[rng.integers(50, size=len(rows))] + rng.standard_normal(rows.shape, np.float32)
            writer.write_table(pa.table(list(np.ascontiguousarray(rows.T)), schema=schema))
    table.flush()


def megabytes(field, process="self"):
    lines = dict(line.split(":", 1) for line in Path(f"/proc/{process}/status").read_text().splitlines())
    return int(lines.get(field, "0").split()[0]) * 1024 / 1e6  # a process that has ended has none


def load_rows(path, start):
    return np.array(np.load(path, mmap_mode="r")[start : start + DASK_ROWS])


def on_cluster(npy, stack):
    """The table in the memory of one single-threaded worker a core, and a function for the bytes they have fetched."""
    import dask
    import dask.array as da
    from distributed import Client, LocalCluster, wait

    cluster = LocalCluster(threads_per_worker=1, host="127.0.0.1", dashboard_address=None)
    client = stack.enter_context(Client(stack.enter_context(cluster)))
    n_rows = len(np.load(npy, mmap_mode="r"))
    blocks = [
        da.from_delayed(dask.delayed(load_rows)(npy, start), (min(DASK_ROWS, n_rows - start), FEATURES), np.float32)
        for start in range(0, n_rows, DASK_ROWS)
    ]
    table = da.concatenate(blocks).persist()
    wait(table)

    def moved():
        logs = client.run(lambda dask_worker: [transfer["total"] for transfer in dask_worker.transfer_incoming_log])
        return sum(map(sum, logs.values()))

    return table, moved


def measure(source, npy, parquet, settings):
    """Seconds for the fit with its labels, peak MB of own and of resident memory, and bytes moved by each epoch."""
    with ExitStack() as stack:
        head, moved = np.load(npy, mmap_mode="r")[:20_000].copy(), []
        if source == "dask":
            table, bytes_so_far = on_cluster(npy, stack)
            head = table[: 4 * DASK_ROWS : 50]
        elif source in ("memory", "memmap"):
            table = np.load(npy, mmap_mode="r" if source == "memmap" else None)
        else:
            table = npy if source == "npy" else Files(parquet, scratch=source == "parquet")
        som = SOM(SHAPE, **settings).fit(head)  # loads the kernels
        if source == "dask":
            som.set_params(callback=lambda _: moved.append(bytes_so_far()))
        own, done = [megabytes("RssAnon")], threading.Event()

        def watch():
            while not done.wait(0.01):
                own.append(megabytes("RssAnon"))

        threading.Thread(target=watch, daemon=True).start()
        start = time.perf_counter()
        som.fit(pd.read_parquet(parquet) if source == "parquet-loaded" else table)
        seconds = time.perf_counter() - start
        done.set()
        return seconds, max(own), megabytes("VmHWM"), np.diff(moved), som.codebook_


def measure_commands(table, commands):
    """The commands as a user runs them, start-up included. They write beside the table."""
    result = table.with_name("simulated-map")
    for command in commands:
        words = [table, "-o", result] if command == "map" else [result, table, "-o", table.with_name("placed.csv")]
        start, own = time.perf_counter(), 0
        with subprocess.Popen(
            [Path(sysconfig.get_path("scripts"), "somlab"), command, *words], stdout=subprocess.DEVNULL
        ) as process:
            while process.poll() is None:
                own = max(own, megabytes("RssAnon", process.pid))
                time.sleep(0.01)
        if process.returncode:
            raise SystemExit(process.returncode)
        print(f"{command} {table.name}: {time.perf_counter() - start:.1f} s, {own:.0f} MB of own memory", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--rows", type=int, default=2**25)
    parser.add_argument("--algorithm", default="auto")
    parser.add_argument("--epochs", type=int)
    parser.add_argument("--scaling")
    parser.add_argument("--sources", nargs="*", choices=SOURCES[1:], default=SOURCES[1:])
    parser.add_argument("--commands", nargs="*", choices=("map", "place"))
    given = parser.parse_args()
    npy, parquet = (given.folder / f"simulated-{given.rows}.{suffix}" for suffix in ("npy", "parquet"))
    if not parquet.exists():
        write(npy, parquet, given.rows)
    if given.commands:
        for table in (path for path in (npy, parquet) if path.suffix[1:] in given.sources):
            measure_commands(table, given.commands)
        return
    settings = {"algorithm": given.algorithm, "epochs": given.epochs, "scaling": given.scaling}
    print(f"{given.rows:,} x {FEATURES} float32, {npy.stat().st_size / 1e9:.1f} GB, {SHAPE} units, {settings}")
    print("source             seconds  speed  own MB  resident MB  largest codebook gap")
    for source in ("memory", *given.sources):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as fresh:
            seconds, own, resident, moved, codebook = fresh.submit(measure, source, npy, parquet, settings).result()
        if source == "memory":
            usual, expected = seconds, codebook
        gap = np.abs(codebook - expected).max()
        print(f"{source:18} {seconds:7.1f} {usual / seconds:6.0%} {own:7.0f} {resident:12.0f} {gap:21.1e}", flush=True)
        if len(moved):
            print(
                f"  MB between workers in an epoch: median {np.median(moved) / 1e6:.2f}, most {moved.max() / 1e6:.2f}"
            )


if __name__ == "__main__":
    main()
