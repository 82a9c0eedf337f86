"""A short cut for large maps: pass over whole groups of units by the triangle inequality.

Each group has a pivot, one of its units, and a radius. No unit of a group can win if the row is further from its pivot
than the radius plus the row's distance to the nearest pivot. Rows are sorted by their nearest pivot, so that the rows
of a tile need much the same groups.
"""

from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_array

from somlab.engine.compiler import Array, frozen, kernel
from somlab.engine.cpu.packing import PANEL, Packed, Panels, Scratch, scratch_for, to_panels
from somlab.engine.cpu.screen import find_leaders, rank_tile, sweep
from somlab.engine.cpu.tiles import fill_tile, row_sizes
from somlab.engine.metrics import EUCLIDEAN
from somlab.engine.vectors import LANES, filled, if_less, load, root, store

_FEWEST_UNITS = 400
_WORTHWHILE_SHARE = 0.25  # of the units left for one row; a tile needs the union of its rows'
_BITS = 16  # groups to a word of a row's mask: float32 lanes add up that many bits exactly


def grouped_search(packed: Packed, trial: Array, n_rows: int) -> Callable[[Array, Array, Array], None] | None:
    """The search, or None if it would not pay."""
    n_groups = min(packed.n_units // 12, int(4 * packed.n_units**0.5))
    if packed.n_units < _FEWEST_UNITS or n_rows < 20 * n_groups:
        return None
    pivots, group = _form_groups(packed.framed, n_groups)
    if len(pivots) < 2:
        return None
    radii = np.zeros(len(pivots), np.float32)
    np.maximum.at(radii, group, np.linalg.norm(packed.framed - packed.framed[pivots[group]], axis=1))
    radii = radii * np.float32(packed.ratio) + np.sqrt(packed.bias[pivots]) * np.float32(1e-6)  # framed is rounded
    pivot_panels = to_panels(-2 * packed.framed[pivots], packed.bias[pivots])
    sizes = np.bincount(group)
    first_panels = np.append(0, np.cumsum(-(-sizes // PANEL)))

    def locate(rows: Array, ranks: int, scratch: Scratch) -> tuple[Array, Array]:
        nearest, masks = np.empty(len(rows), np.int16), np.empty((len(rows), -(-len(pivots) // _BITS)), np.uint16)
        _locate(rows, ranks, packed, pivot_panels, radii, scratch, nearest, masks)
        return nearest, masks

    masks = locate(trial, 1, scratch_for(packed, len(pivot_panels.values)))[1]
    needed = np.unpackbits(masks.view(np.uint8), axis=1, count=len(pivots), bitorder="little")
    if needed.mean(axis=0) @ sizes > _WORTHWHILE_SHARE * packed.n_units:
        return None

    members = np.argsort(group, kind="stable")
    slots = np.arange(packed.n_units) + np.repeat(first_panels[:-1] * PANEL - (np.cumsum(sizes) - sizes), sizes)
    units, bias = np.zeros(first_panels[-1] * PANEL, np.intp), np.full(first_panels[-1] * PANEL, np.inf)
    units[slots], bias[slots] = members, packed.bias[members]
    panels = to_panels(-2 * packed.framed[units], bias, units)

    def search(rows: Array, findings: Array, ranked: Array) -> None:
        scratch = scratch_for(packed, len(panels.values))
        nearest, masks = locate(rows, len(ranked), scratch)
        order, found = np.argsort(nearest, kind="stable"), np.empty_like(ranked)
        rows, masks = frozen(rows.take(order, axis=0)), masks.take(order, axis=0)
        _screen_groups(rows, findings[order], masks, first_panels, packed, panels, scratch, found)
        ranked[:, order] = found

    return search


def _form_groups(units: Array, n_groups: int) -> tuple[Array, Array]:
    """The pivots and each unit's group, by two rounds of k-means. Any grouping is correct; a tight one is quick."""

    def scores(centres: Array) -> Array:
        products: Array = units @ centres.T
        products -= (centres * centres).sum(axis=1) / 2
        return products

    # Sorted, so that groups with nearby numbers lie near each other on the grid.
    centres = units[np.sort(np.random.default_rng(0).choice(len(units), n_groups, replace=False))]
    for _ in range(2):
        group = scores(centres).argmax(axis=1)
        members = csr_array((np.ones(len(units), np.float32), group, np.arange(len(units) + 1))).T
        counts = members.sum(axis=1)
        centres = (members @ units)[counts > 0] / counts[counts > 0, None]
    used, group = np.unique(scores(centres).argmax(axis=1), return_inverse=True)
    central_first = np.lexsort((np.linalg.norm(units - centres[used[group]], axis=1), group))
    return central_first[np.searchsorted(group[central_first], np.arange(len(used)))], group


@kernel
def _locate(
    rows: Array,
    ranks: int,
    packed: Packed,
    pivots: Panels,
    radii: Array,
    scratch: Scratch,
    nearest: Array,
    masks: Array,
) -> None:
    """Each row's nearest pivot, and a bit for each group that may hold one of its best `ranks` units."""
    visited, n_features = scratch.visited[: len(pivots.values)], rows.shape[1]
    for first in range(0, len(rows), LANES):
        count = min(LANES, len(rows) - first)
        fill_tile(rows, first, count, packed.centre, packed.scale, scratch.tile)
        sizes = row_sizes(EUCLIDEAN, scratch.tile, n_features)
        sweep(EUCLIDEAN, scratch.tile, n_features, pivots, visited, sizes, True, scratch.scores)
        find_leaders(len(radii), scratch)
        slack = sizes * packed.spread + packed.floor
        within = root(abs(load(scratch.leaders, (ranks - 1) * LANES)) * packed.ratio + slack)
        for word in range(masks.shape[1]):
            bits = filled(np.float32(0))
            for group in range(min(len(radii), (word + 1) * _BITS) - 1, word * _BITS - 1, -1):
                reach = within + radii[np.uint64(group)]
                beyond = (load(scratch.scores, group * LANES) - slack) * (1 / packed.ratio)
                bits = bits + bits + if_less(reach * reach, beyond, 0.0, 1.0)
            store(scratch.sizes, 0, bits)
            for lane in range(count):
                masks[np.uint64(first + lane), word] = np.int32(scratch.sizes[lane])
        for lane in range(count):
            nearest[np.uint64(first + lane)] = scratch.leading_slot[lane]


@kernel
def _screen_groups(
    rows: Array,
    findings: Array,
    masks: Array,
    first_panels: Array,
    packed: Packed,
    panels: Panels,
    scratch: Scratch,
    ranked: Array,
) -> None:
    for first in range(0, len(rows), LANES):
        count, n_visited = min(LANES, len(rows) - first), 0
        for word in range(masks.shape[1]):
            bits, group = 0, word * _BITS
            for lane in range(count):
                bits |= masks[np.uint64(first + lane), word]
            while bits:
                if bits & 1:
                    for panel in range(first_panels[group], first_panels[group + 1]):
                        scratch.visited[n_visited] = panel
                        n_visited += 1
                bits, group = bits >> 1, group + 1
        fill_tile(rows, first, count, packed.centre, packed.scale, scratch.tile)
        sizes = row_sizes(EUCLIDEAN, scratch.tile, rows.shape[1])
        store(scratch.sizes, 0, sizes)
        sweep(EUCLIDEAN, scratch.tile, rows.shape[1], panels, scratch.visited[:n_visited], sizes, True, scratch.scores)
        rank_tile(EUCLIDEAN, rows, findings, first, n_visited * PANEL, packed, panels, scratch, ranked)
