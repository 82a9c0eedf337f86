"""Quick maps of resampled rows, each cut into clusters."""

from dataclasses import dataclass

import numpy as np

from somlab.analysis.distances import filled, some_of
from somlab.engine.compiler import Array
from somlab.engine.grid import Grid
from somlab.engine.kohonen import Plan
from somlab.engine.metrics import Metric, as_rows
from somlab.engine.scaled.choice import map_learner
from somlab.engine.schedules import geometric
from somlab.engine.ward import ward_cuts

RESAMPLED_SHARE = 0.9
MOST_UNITS = 64
MOST_ROWS = 2000
_PASSES, _MOST_STEPS = 15, 8000


@dataclass(frozen=True)
class Refit:
    """The occupied units of one quick map. Row k - 1 of `cuts` has their clusters when there are k."""

    codebook: Array
    cuts: Array
    metric: Metric

    def clusters_of(self, rows: Array) -> Array:
        """(cuts, rows): each row's cluster in each cut."""
        return self.cuts[:, self.metric.pairwise(rows, self.codebook).argmin(axis=1)]


@dataclass(frozen=True)
class Refitter:
    grid: Grid
    metric: Metric
    most_clusters: int

    @classmethod
    def like(cls, grid: Grid, metric: Metric, most_clusters: int) -> "Refitter":
        """Refits take the map's own grid, or a smaller one in its proportions: a few clusters need few units."""
        if grid.n_units > MOST_UNITS:
            rows = int(np.clip(round(np.sqrt(MOST_UNITS * grid.rows / grid.cols)), 1, MOST_UNITS))
            grid = Grid(rows, MOST_UNITS // rows, grid.kind)
        return cls(grid, metric, most_clusters)

    def fit(self, scaled: Array, usable: Array, rng: np.random.Generator) -> Refit:
        """Kohonen's rule from a random start, on a random share of the `usable` rows."""
        rows = as_rows(scaled[some_of(usable, min(MOST_ROWS, round(RESAMPLED_SHARE * len(usable))), rng)])
        order = np.resize(rng.permutation(len(rows)), min(_PASSES * len(rows), _MOST_STEPS))
        start = filled(rows)[rng.integers(len(rows), size=self.grid.n_units)]
        radius = (max(self.grid.shape) / 2, 0.5)
        plan = Plan(self.grid, "gaussian", radius, (0.3, 0.03), total=len(order), epoch=len(order), fall=geometric)
        learner = map_learner(rows, start, self.metric, plan)
        learner.present(rows, order, 0)

        codebook = learner.codebook
        hits = np.bincount(self.metric.pairwise(rows, codebook).argmin(axis=1), minlength=len(codebook))
        occupied = codebook[hits > 0]
        cuts = ward_cuts(self.metric.pairwise(occupied, occupied), hits[hits > 0], self.most_clusters)
        return Refit(occupied, cuts, self.metric)
