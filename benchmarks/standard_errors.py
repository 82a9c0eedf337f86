"""Matching by chi-square against Euclidean matching: python benchmarks/standard_errors.py [GALAXIES.parquet]

It times 1,000,000 simulated rows. The file, if given, has columns mag_BAND_lsst, mag_err_BAND_lsst and redshift.
"""

import sys

import numpy as np
import pandas as pd
from workloads import median_seconds, mixture

from somlab import SOM


def speed():
    rows, rng = mixture(1_000_000, 10, 0), np.random.default_rng(0)
    # As in a survey, a faint row is uncertain throughout, and some bands are worse than others.
    errors = 0.1 * rng.lognormal(0, 0.7, (len(rows), 1)) * np.geomspace(0.3, 3, 10) * rng.lognormal(0, 0.3, rows.shape)
    errors = errors.astype(np.float32)
    rows += errors * rng.standard_normal(rows.shape, np.float32)
    print("| 1,000,000 x 10, 75 x 150 | Euclidean s | with errors s | ratio (3 at most) |\n|---|---|---|---|")
    times = []
    for given in (None, errors):
        SOM((75, 150), epochs=2).fit(rows[:30_000], errors=None if given is None else given[:30_000])
        fit, som = median_seconds(lambda given=given: SOM((75, 150)).fit(rows, errors=given), 1, warm=False)
        times.append((fit, median_seconds(lambda given=given, som=som: som.predict(rows, given), warm=False)[0]))
    for job, plain, uncertain in zip(("fit", "predict"), *times, strict=True):
        print(f"| {job} | {plain:.2f} | {uncertain:.2f} | {uncertain / plain:.1f} |")


def redshifts(path):
    """Five folds. A galaxy gets the median redshift of its unit, and the scatter is the NMAD of dz / (1 + z)."""
    table = pd.read_parquet(path)
    bands, band_errors = (table[[f"mag_{kind}{band}_lsst" for band in "ugrizy"]].to_numpy() for kind in ("", "err_"))
    band_errors, z = np.where(bands == 99, np.inf, band_errors), table.redshift.to_numpy()
    errors = np.hypot(band_errors[:, :-1], band_errors[:, 1:])
    colours = np.where(np.isinf(errors), np.nan, -np.diff(bands))
    print("\n| matching, 20 x 40 | scatter | off by over 0.15 | on a unit with no galaxy |\n|---|---|---|---|")
    for name, given in {"Euclidean": None, "chi-square": errors}.items():
        found = np.empty(len(z))
        for held in (np.arange(len(z)) % 5 == fold for fold in range(5)):
            known, new = (None if given is None else given[part] for part in (~held, held))
            som = SOM((20, 40)).fit(colours[~held], errors=known)
            medians = np.asarray(som.unit_stats(colours[~held], z[~held], "median", errors=known))
            found[held] = medians[som.predict(colours[held], errors=new)]
        off = ((found - z) / (1 + z))[~np.isnan(found)]
        scatter = 1.4826 * np.median(np.abs(off - np.median(off)))
        print(f"| {name} | {scatter:.4f} | {np.mean(np.abs(off) > 0.15):.1%} | {np.isnan(found).mean():.1%} |")


if __name__ == "__main__":
    speed()
    for path in sys.argv[1:]:
        redshifts(path)
