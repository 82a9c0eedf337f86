"""The driver: fills in the settings left open, picks a start and an algorithm, and runs it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from somlab.backends.cpu.online.choice import map_learner
from somlab.backends.cpu.rows import CpuRows
from somlab.compute.compiler import Array
from somlab.core import schedules
from somlab.core.batch import batch_epoch
from somlab.core.grid import Grid
from somlab.core.init import default_grid, oriented, pca_start, principal_plane, sample_start
from somlab.core.rows import Rows, to_host
from somlab.core.sampling import Sample
from somlab.training.pca_warmup import FEWEST_FEATURES, warm_up_for
from somlab.training.runs import Checkpoint, Epoch, Schedule, Watcher, run_batch, run_online

ALGORITHMS = ("auto", "online", "batch")
INITS = ("auto", "pca", "sample")
STEPS_PER_UNIT = 500  # Kohonen's rule of thumb for an online run
STREAM_STEPS_PER_UNIT = 200  # a stream's radius and rate reach their last values after this many rows for each unit
# The last radius, and the rate. On small tables the second pair fits held-out rows closer, with no more folds.
_USUAL, _SMALL = (0.5, (0.5, 0.02)), (0.55, (0.9, 0.08))
_SMALL_ROWS, _SMALL_WORK = 2000, 20_000_000  # rows, and rows x units x features
_SMALL_RUN_WORK = 100 * _SMALL_WORK  # in all its epochs, which a map with far more units than rows would pass
_SAMPLE_GROWTH = 2.5
_WARM_UP_VALUES = 3_000_000  # in the rows that the warm-up's epochs share, unless one epoch's are more
_FINE_EPOCHS = 3  # the last epochs, which always see every feature
_AMPLE_PER_UNIT = 2000  # rows in the last epoch; more would move a unit by about 2% of its rows' standard deviation


@dataclass(frozen=True)
class Settings:
    """Valid settings, as the user gave them. None leaves the choice to the driver."""

    shape: tuple[int, int] | None
    grid: str
    toroidal: bool
    neighborhood: str
    algorithm: str
    epochs: int | None
    radius: schedules.Ends | None
    learning_rate: schedules.Ends | None
    init: str | Array


class Trainer:
    last_radius: float | None = None  # in place of the usual one, where the user gave none

    def __init__(self, rows: Rows, settings: Settings, rng: np.random.Generator) -> None:
        self.rows, self.settings, self.rng = rows, settings, rng
        given = settings.shape is not None and not isinstance(settings.init, str)
        self.plane = None if given else principal_plane(rows, rng)
        if settings.shape is not None:
            self.grid = Grid(*settings.shape, settings.grid, settings.toroidal)
        else:
            assert self.plane is not None
            self.grid = default_grid(rows.population.size, self.plane, settings.grid, settings.toroidal)

    def start(self, usual: str, rng: np.random.Generator) -> Array:
        init = self.settings.init
        if not isinstance(init, str):
            return init.copy()  # a back end may update it in place
        assert self.plane is not None
        if (usual if init == "auto" else init) == "pca":
            return pca_start(self.grid, self.plane)
        return sample_start(self.grid.n_units, self.rows, self.plane, rng)

    def schedule(
        self, epochs: int, reach: float, tick: Callable[[float], None] | None = None, small: bool = False
    ) -> Schedule:
        """The user's schedule, with these values where it is open. `reach` is the first radius over the long side."""
        given, (last_radius, rate) = self.settings, _SMALL if small else _USUAL
        last_radius = self.last_radius or last_radius
        if given.neighborhood == "bubble":  # a disc pulls about as far as a Gaussian of half its radius
            reach, last_radius = 0.5, 2 * last_radius
        radius = given.radius or (max(reach * max(self.grid.shape), 1.0), last_radius)
        return Schedule(
            self.grid, given.neighborhood, given.epochs or epochs, radius, given.learning_rate or rate, tick
        )

    def train(
        self, watch: Watcher | None, tick: Callable[[float], None] | None, checkpoint: Checkpoint | None = None
    ) -> Array:
        rows, population, settings, rng = self.rows, self.rows.population, self.settings, self.rng
        epoch_work = rows.n_rows * self.grid.n_units * rows.n_features
        small = settings.algorithm == "auto" and rows.plain and rows.n_rows <= _SMALL_ROWS and epoch_work <= _SMALL_WORK
        if not small and settings.algorithm != "online":
            return run_batch(*self._plan_batch(watch, tick, checkpoint))
        epochs, turn = -(-STEPS_PER_UNIT * self.grid.n_units // population.size), None
        if small:
            epochs = min(epochs, _SMALL_RUN_WORK // (population.size * self.grid.n_units * rows.n_features))
            if self.plane and isinstance(settings.init, str):
                turn = partial(oriented, self.grid, self.plane)
        schedule = self.schedule(epochs, 0.5, tick, small)
        start, schedule, watch = _resumed(self.start("sample", rng), schedule, watch, checkpoint)
        return run_online(_on_cpu(rows), start, schedule, rng, watch, turn)

    def _plan_batch(
        self, watch: Watcher | None, tick: Callable[[float], None] | None, checkpoint: Checkpoint | None
    ) -> tuple[Callable[[int], Rows], Array, Schedule, Watcher | None]:
        """The arguments of `run_batch`, after the PCA warm-up if there is one."""
        rows, population, settings = self.rows, self.rows.population, self.settings
        unordered = isinstance(settings.init, str) and settings.init == "sample"
        schedule, first = self.schedule(22, 0.5 if unordered else 0.25, tick=tick), self.start("pca", self.rng)
        start, schedule, watch = _resumed(first, schedule, watch, checkpoint)
        seed, epochs = int(self.rng.integers(2**63)), schedule.epochs
        fewest, last = max(4 * self.grid.n_units, 2048), min(population.size, _AMPLE_PER_UNIT * self.grid.n_units)

        def sample_for(epoch: int) -> Sample | None:
            # While the radius is wide each unit averages many rows, so a small sample serves.
            size = max(int(last * _SAMPLE_GROWTH ** (epoch + 1 - epochs)), fewest)
            sampled = settings.algorithm == "auto" and size < population.size / 2
            return Sample(population, size, (seed, epoch), rows.threads) if sampled else None

        early, sample = epochs - _FINE_EPOCHS, sample_for(0)
        wide = rows.plain and rows.metric.euclidean and rows.n_features >= FEWEST_FEATURES
        due = early >= _FINE_EPOCHS and schedule.resume_after < early
        # A GPU runs those epochs on all features in less time than it takes to find the axes.
        if wide and due and sample and isinstance(settings.init, str) and not rows.on_gpu:
            shares = int(np.clip(_WARM_UP_VALUES // (sample.count * rows.n_features), 1, 4))
            pool = rows.take(replace(sample, count=shares * sample.count).rows)
            warm_up = warm_up_for(pool, shares, rows.metric, rows.threads)
            if warm_up:
                start, schedule = warm_up.run(early, first, schedule, watch)
        return rows.sampler(sample_for, epochs), start, schedule, watch

    def train_further(self, codebook: Array, seen: int) -> Array:
        """One pass over the rows, as the part of a stream that follows `seen` earlier rows."""
        rows, grid, schedule = self.rows, self.grid, self.schedule(1, 0.5)
        order, horizon = rows.population.passes(1, self.rng), STREAM_STEPS_PER_UNIT * grid.n_units
        if isinstance(rows, CpuRows) and rows.plain and self.settings.algorithm != "batch":
            learner = map_learner(rows.data, codebook, rows.metric, schedule.online(horizon, len(order)))
            learner.present(rows.data, order, seen, threads=rows.threads)
            return learner.codebook
        units, done = rows.to_device(codebook), 0
        while done < len(order):
            part = order[done : done + 4 * grid.n_units] if seen + done < horizon else order[done:]
            done += len(part)
            radius, rate = schedule.online_at(seen + done, horizon)
            units = batch_epoch(rows.subset(part), units, grid, schedule.neighborhood, radius, rate)
        return to_host(units)


def _resumed(
    start: Array, schedule: Schedule, watch: Watcher | None, checkpoint: Checkpoint | None
) -> tuple[Array, Schedule, Watcher | None]:
    if checkpoint is None:
        return start, schedule, watch

    def write_and_watch(epoch: Epoch) -> object:
        checkpoint.write(epoch)
        return watch and watch(epoch)

    codebook = checkpoint.codebook.reshape(start.shape) if checkpoint.done else start
    return codebook, replace(schedule, resume_after=checkpoint.done), write_and_watch


def _on_cpu(rows: Rows) -> CpuRows:
    if isinstance(rows, CpuRows):
        return rows
    return CpuRows(rows.take(np.arange(rows.n_rows)), rows.metric, rows.row_weights, rows.threads)
