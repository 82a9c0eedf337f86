"""Data frames against an array of the same values: python benchmarks/frames.py"""

import tracemalloc
from functools import partial

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
from workloads import median_seconds, photograph_patches, sampled_start, somlab_batch

from somlab import SOM


def measured(table, start, side):
    """The seconds of the default fit, ten batch epochs and `predict`, and the peak of the fit's arrays in bytes."""
    som = SOM((side, side))
    jobs = partial(som.fit, table), partial(somlab_batch, table, start, side), partial(som.predict, table)
    seconds = np.array([median_seconds(job, 7)[0] for job in jobs])
    tracemalloc.start()
    som.fit(table)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, peak


def compare(rows, side):
    start, frame = sampled_start(rows, side), pd.DataFrame(np.asfortranarray(rows)).add_prefix("x")
    of_array, _ = measured(rows, start, side)
    for library, table in {"pandas": frame, "Polars": pl.from_pandas(frame), "Arrow": pa.table(frame)}.items():
        seconds, peak = measured(table, start, side)
        ratios = " | ".join(f"{ratio:.2f}" for ratio in [*seconds / of_array, peak / rows.nbytes])
        print(f"| {len(rows):,} x {rows.shape[1]}, {rows.dtype}, {library} | {ratios} |", flush=True)


if __name__ == "__main__":
    print("\n| table | fit, in times an array's | batch | predict | memory, in tables |\n|---|---|---|---|---|")
    narrow = photograph_patches(1_000_000, 3)
    for rows, side in (narrow, 10), (narrow.astype(np.float64), 10), (photograph_patches(40_000, 16), 28):
        compare(rows, side)
