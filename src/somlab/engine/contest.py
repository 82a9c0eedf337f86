"""The best map of a small table: several online starts, the best of them mended and turned to face one way."""

from collections.abc import Callable
from concurrent.futures import CancelledError
from dataclasses import dataclass, replace
from functools import partial
from threading import Event

import numpy as np

from somlab.engine.backend import Match
from somlab.engine.batch import batch_epoch
from somlab.engine.compiler import Array
from somlab.engine.cpu.rows import CpuRows
from somlab.engine.grid import Grid
from somlab.engine.measures import quantization_error, topographic_error
from somlab.engine.runs import Epoch, Schedule, Watcher, run_online
from somlab.engine.sampling import Population
from somlab.engine.starts import Plane, grid_axes
from somlab.engine.threads import in_order

_MOST_STARTS, _FINALISTS = 24, 3
_TRIES = (100, 200)  # at mending a finalist: one for each row, within these bounds
_START_BUDGET, _MEND_BUDGET = 3e9, 3e8  # rows x units x features, summed over all passes
_TOO_LONG_TO_REPEAT = 0.25  # the part of one run that the budget for starts pays for


@dataclass(frozen=True)
class Entry:
    codebook: Array
    match: Match
    cost: tuple[float, float]  # the joint cost, then the topographic error to part perfect fits


def run_contest(
    rows: CpuRows,
    population: Population,
    start: Callable[[np.random.Generator], Array],
    schedule: Schedule,
    rng: np.random.Generator,
    watch: Watcher | None,
    *,
    mending: bool,
    facing: Plane | None,
) -> Array:
    """The winning codebook. `watch` is shown the winner's online run, played again, and may stop it.

    A run too long to repeat is the only start, and is watched as it goes, before it is turned.
    """
    grid, one_pass = schedule.grid, population.size * schedule.grid.n_units * (rows.n_features + 8)
    affordable = _START_BUDGET / (one_pass * schedule.epochs)
    alone = affordable < _TOO_LONG_TO_REPEAT
    seeds = rng.integers(2**63, size=1 if alone else int(np.clip(affordable, 2, _MOST_STARTS))).tolist()
    tries = int(min(np.clip(population.size, *_TRIES), _MEND_BUDGET / (one_pass * _FINALISTS))) if mending else 0
    turn, stopped, abandoned, done = np.arange(grid.n_units), False, Event(), dict.fromkeys(seeds, 0.0)

    def watch_turned(epoch: Epoch) -> bool:
        nonlocal stopped
        stopped = bool(watch and watch(replace(epoch, _codebook=lambda: epoch.codebook[turn])))
        return stopped

    def tick(seed: int, share: float) -> None:
        if abandoned.is_set():
            raise CancelledError
        done[seed] = max(done[seed], share)
        if schedule.tick:
            schedule.tick(sum(done.values()) / len(seeds))

    def run(seed: int, watched: bool) -> Array:
        own, ticking = np.random.default_rng(seed), replace(schedule, tick=partial(tick, seed))
        return run_online(rows, population, start(own), ticking, own, watch_turned if watch and watched else None)

    def enter(seed: int) -> Entry:
        codebook = run(seed, watched=alone)
        return (settle if mending and not stopped else judge)(rows, grid, codebook)

    entries = list(in_order(enter, seeds, rows.threads, abandoned))
    if stopped:
        return entries[0].codebook
    finalists = sorted(zip(entries, seeds, strict=True), key=lambda pair: pair[0].cost)[:_FINALISTS]
    mended = [(mend(rows, grid, entry, tries, rng), seed) for entry, seed in finalists]
    winner, seed = min(mended, key=lambda pair: pair[0].cost)
    if facing is not None:
        turn = orientation(grid, facing, winner.codebook)
    replayed = run(seed, watched=True) if watch and not alone else winner.codebook
    return np.asarray((replayed if stopped else winner.codebook)[turn])


def _weights(rows: CpuRows, match: Match) -> Array:
    """Each row's weight; zero for one with no best unit. Such rows must change nothing, not even a random draw."""
    return np.asarray((match.unit >= 0) * (1.0 if rows.row_weights is None else rows.row_weights))


def judge(rows: CpuRows, grid: Grid, codebook: Array) -> Entry:
    """The cost joins both errors. Topology weighs more on a roomy map, where it is cheap to trade away for fit."""
    match = rows.match(codebook, distance=True, second=True)
    fit, folds = quantization_error(match, rows.row_weights), topographic_error(grid, match, rows.row_weights)
    roominess = min(grid.n_units / int(np.count_nonzero(_weights(rows, match))), 1.0)
    return Entry(codebook, match, (fit * (1 + (1 + 20 * roominess) * roominess * folds), folds))


def settle(rows: CpuRows, grid: Grid, codebook: Array) -> Entry:
    """Put each unit at the mean of its own rows."""
    return judge(rows, grid, batch_epoch(rows, codebook, grid, "gaussian", 0.0))


def mend(rows: CpuRows, grid: Grid, entry: Entry, tries: int, rng: np.random.Generator) -> Entry:
    """Hand an ill-fitted row to a little-used neighbour of its unit, again and again, keeping what lowers the cost.

    Kohonen's rule leaves idle units beside crowded ones. Rows only move to a neighbour, so the map keeps its order.
    """
    units, weights = np.arange(grid.n_units), _weights(rows, entry.match)
    members = np.flatnonzero(weights)
    for _ in range(tries if grid.n_units > 1 else 0):
        match = entry.match
        misfit = match.distance[members] * weights[members]
        if not misfit.any():
            break
        row = members[np.argmax(misfit / rng.exponential(size=len(misfit)))]  # a draw in proportion to the misfit
        hits = np.bincount(match.unit[members], minlength=grid.n_units)
        nearby = grid.touching(units, match.unit[row]) & (units != match.unit[row])
        unit = int(np.argmax(nearby / (hits + 0.5) ** 2 / rng.exponential(size=len(hits))))
        codebook = entry.codebook.copy()
        codebook[unit] = np.where(np.isnan(rows.data[row]), codebook[match.unit[row]], rows.data[row])
        entry = min(entry, settle(rows, grid, codebook), key=lambda entry: entry.cost)
    return entry


def orientation(grid: Grid, plane: Plane, codebook: Array) -> Array:
    """The renumbering of units under which the principal axes run most nearly along the grid's."""
    scores = (codebook - plane.mean) @ plane.axes.T
    unit = np.arange(grid.n_units).reshape(grid.shape)
    if grid.toroidal:  # a torus has no corner: roll the unit lowest on the first axis to one
        row, col = divmod(int(scores[:, 0].argmin()), grid.cols)
        unit = np.roll(unit, (-(row - row % 2 * grid.hexagonal), -col), axis=(0, 1))
    choices = [unit.ravel()[reflection] for reflection in grid.reflections()]
    places = grid_axes(grid)
    return max(choices, key=lambda choice: float((scores[choice] * places).sum()))
