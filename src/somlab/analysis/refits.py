"""Quick maps of resampled rows, each cut into clusters: the consensus, and each sample's stability."""

from dataclasses import dataclass

import numpy as np

from somlab.analysis.distances import filled
from somlab.analysis.partitions import memberships, renaming, tree_of
from somlab.analysis.study import Study
from somlab.backends.cpu.online.choice import map_learner
from somlab.compute.compiler import Array
from somlab.core.grid import Grid
from somlab.core.kohonen import Plan
from somlab.core.metrics import Metric, as_rows
from somlab.core.sampling import some_of
from somlab.core.schedules import geometric
from somlab.core.ward import ward_cuts

RESAMPLED_SHARE = 0.9
MOST_UNITS, MOST_ROWS = 64, 2000
PASSES, MOST_STEPS = 15, 8000
RATE, LAST_RADIUS = (0.3, 0.03), 0.5


@dataclass(frozen=True)
class Refit:
    """The occupied units of one quick map. Row k - 1 of `cuts` has their clusters when there are k."""

    codebook: Array
    cuts: Array
    witnessed: Array  # each witness's unit

    def opinion(self, count: int) -> Array:
        return np.asarray(self.cuts[count - 1, self.witnessed])


def refit_grid(grid: Grid) -> Grid:
    """The map's own grid, or a smaller one in its proportions: a few clusters need few units."""
    if grid.n_units <= MOST_UNITS:
        return grid
    rows = int(np.clip(round(np.sqrt(MOST_UNITS * grid.rows / grid.cols)), 1, MOST_UNITS))
    return Grid(rows, MOST_UNITS // rows, grid.kind)


def refit_count(study: Study, most: int) -> int:
    """A large table gets fewer."""
    return int(np.clip(4_000_000 // (len(study.placed) * study.refit_rows.data.shape[1]), 40, most))


def refit_maps(study: Study, most_clusters: int, times: int) -> list[Refit]:
    """Each on a random share of the rows, and cut by Ward's method with its units weighted by their samples."""
    grid, metric, scaled = refit_grid(study.som.grid_), study.refit_rows.metric, study.refit_rows.data
    witnesses, share = scaled[study.witnesses], min(MOST_ROWS, round(RESAMPLED_SHARE * len(study.placed)))

    def refit(number: int) -> Refit:
        rng = study.generator("refit", number)
        rows = as_rows(scaled[some_of(study.placed, share, rng)])
        codebook = _quick_map(rows, grid, metric, rng)
        hits = np.bincount(metric.pairwise(rows, codebook).argmin(axis=1), minlength=len(codebook))
        occupied = codebook[hits > 0]
        cuts = ward_cuts(metric.pairwise(occupied, occupied), hits[hits > 0], most_clusters)
        return Refit(occupied, cuts, metric.pairwise(witnesses, occupied).argmin(axis=1))

    return study.each("Refitting", refit, range(times))


def _quick_map(rows: Array, grid: Grid, metric: Metric, rng: np.random.Generator) -> Array:
    order = np.resize(rng.permutation(len(rows)), min(PASSES * len(rows), MOST_STEPS))
    start = filled(rows)[rng.integers(len(rows), size=grid.n_units)]
    radius = (max(grid.shape) / 2, LAST_RADIUS)
    learner = map_learner(rows, start, metric, Plan(grid, "gaussian", radius, RATE, len(order), len(order), geometric))
    learner.present(rows, order, 0)
    return learner.codebook


def consensus_tree(refits: list[Refit], count: int) -> Array:
    """Monti et al. (2003): average linkage of the witnesses, by the share of refits that separate each two."""
    votes = np.hstack([memberships(refit.opinion(count), count).astype(np.float32) for refit in refits])
    return tree_of(1 - (votes @ votes.T).astype(float) / len(refits), "average")


def stability(study: Study, refits: list[Refit], clusters: Array, count: int) -> Array:
    """For each row, the share of refits that put it in the cluster that corresponds to its own (from 0, or -1)."""
    kept = np.zeros(len(clusters))
    for refit in study.watched("Scoring stability", refits, len(refits)):
        renamed = renaming(refit.opinion(count), clusters[study.witnesses], count)[refit.cuts[count - 1]]
        kept += renamed[study.refit_rows.match(refit.codebook).unit] == clusters
    return np.where(clusters >= 0, kept / len(refits), np.nan)
