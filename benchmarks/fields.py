"""A 3 x 4 map of a gridded field, against MiniSom: python benchmarks/fields.py [FILE.nc...]

Needs the xarray extra and MiniSom. Each field is cut into five stretches of time, and each stretch is placed on a map
of the other four. MiniSom gets the cells as a ready matrix, multiplied by the root of their areas.

order: Spearman's correlation between the units' distances on the map and those between their patterns.
span: the patterns' range on the first principal component, over the range of the middle 90% of the steps.
"""

import sys
import time
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import xarray as xr
from minisom import MiniSom
from scipy.ndimage import gaussian_filter
from scipy.signal import lfilter
from sklearn.decomposition import PCA

from somlab import SOM
from somlab.analysis.fields import order_of
from somlab.data.fields.adapter import training_field
from somlab.workflow.field_mapping import som_for_fields
from somlab.workflow.options import MapOptions

SHAPE = (3, 4)


def simulated_days(years=40):
    """Smooth noise on a 2.5 degree grid, with a memory of some days."""
    noise = np.random.default_rng(0).standard_normal((365 * years, 29, 49), np.float32)
    values = lfilter([1], [1, -0.8], gaussian_filter(noise, (0, 5, 8)), axis=0).astype(np.float32)
    days = xr.date_range("1981", periods=len(values))
    return xr.DataArray(values, {"time": days, "lat": np.linspace(20, 90, 29), "lon": np.linspace(-80, 40, 49)})


def somlab_map(som, field, rows):
    som.fit(field)
    return som.codebook_ * np.sqrt(som.metric_.weights), som.grid


def minisom_map(passes, field, rows):
    """Its radius falls to a third, 0.5. Kohonen advises at least 500 steps a unit."""
    som = MiniSom(*SHAPE, rows.shape[1], sigma=1.5, learning_rate=0.5, random_seed=0)
    som.random_weights_init(rows)
    som.train(rows, max(passes * len(rows), 500 * np.prod(SHAPE)), random_order=True)
    return som.get_weights().reshape(-1, rows.shape[1]), "rect"


def scores(train, field, rows, axis):
    for held in np.array_split(np.arange(len(rows)), 5):
        kept = np.setdiff1d(np.arange(len(rows)), held)
        given, start = (field[kept], rows[kept]), time.perf_counter()
        codebook, grid = train(*given)
        seconds = time.perf_counter() - start
        som = SOM.from_codebook(codebook, SHAPE, grid=grid)
        span = np.ptp(codebook @ axis) / np.ptp(np.quantile(rows[kept] @ axis, [0.05, 0.95]))
        yield seconds, som.quantization_error(rows[held]), som.topographic_error(rows[held]), order_of(som), span


def compare(name, field):
    data = training_field(field)
    rows = data.values * np.sqrt(data.column_weights)
    axis = PCA(1, random_state=0).fit(rows).components_[0]
    maps = {
        "somlab map": partial(somlab_map, som_for_fields(MapOptions())),
        "SOM((3, 4))": partial(somlab_map, SOM(SHAPE, progress=False)),
        "MiniSom, 5 passes": partial(minisom_map, 5),
    }
    print(f"{name}: {len(rows):,} steps of {rows.shape[1]:,} cells")
    print("| map | seconds | held-out error | topographic error | order | span |")
    for title, train in maps.items():
        found = np.array(list(scores(train, field, rows, axis)))
        error, folded, order, span = found[:, 1:].mean(axis=0)
        seconds = np.median(found[:, 0])  # the first fit may compile
        print(f"| {title} | {seconds:.3g} | {error:.4g} | {folded:.3f} | {order:.2f} | {span:.2f} |", flush=True)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    for path in map(Path, sys.argv[1:]):
        compare(path.name, max(xr.load_dataset(path).data_vars.values(), key=np.size))
    compare("simulated days", simulated_days())
