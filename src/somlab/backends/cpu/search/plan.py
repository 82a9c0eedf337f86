"""The exact search, by the quickest way that suits the rows and the codebook. All ways give the same units."""

import numpy as np

from somlab.backends.cpu.search.groups import grouped_search
from somlab.backends.cpu.search.integers import integer_search
from somlab.backends.cpu.search.packing import Packed, Panels, Scratch, Search, all_panels, pack, scratch_for
from somlab.backends.cpu.search.projection import projected_search
from somlab.backends.cpu.search.screen import fill_tile, mark_gaps, rank_tile, row_sizes, sweep
from somlab.compute.compiler import Array, frozen, inline, kernel
from somlab.compute.threads import serial_blas
from somlab.compute.vectors import LANES, filled, lesser, load, store
from somlab.core.blocks import BLOCK, lowest, scores_for
from somlab.core.metrics import ABSOLUTE_RATIO, SQUARES, Metric
from somlab.core.row_views import RowView
from somlab.core.rows import GAPS

_WORTH_A_SCREEN = 500_000  # rows x units x features; below it, measuring everything is quicker than packing
_WORTH_PRUNING = 2048  # rows; for fewer, preparing a short cut costs more than it could save
_TRIAL_ROWS = 128


def plan_search(metric: Metric, rows: Array | RowView, gaps: bool, codebook: Array, blocks: Array) -> Search:
    """The search for any span of `rows`. A short cut is tried on a few of them, and kept only if it pays."""
    if metric.relational and len(rows) * codebook.size >= _WORTH_A_SCREEN:
        return _product_search(codebook)
    if metric.screen is None or len(rows) * codebook.size < _WORTH_A_SCREEN:
        return lambda span, status, ranked: _measure_every_unit(
            metric, span, status, blocks, len(codebook), scores_for(blocks), ranked
        )
    packed = pack(metric, codebook, blocks, rows.dtype, gaps)
    if metric.screen == SQUARES and not gaps and len(rows) >= _WORTH_PRUNING and packed.floor < np.inf:
        trial = frozen(rows[np.linspace(0, len(rows) - 1, _TRIAL_ROWS).astype(np.intp)])
        short_cut: Search | None = None
        if metric.euclidean:
            with serial_blas():
                short_cut = projected_search(metric, packed, trial)
                short_cut = short_cut or grouped_search(metric, packed, codebook, trial, len(rows))
        short_cut = short_cut or integer_search(metric, packed, trial)
        if short_cut:
            return short_cut
    panels = all_panels(metric, packed, gaps)
    return lambda span, status, ranked: _screen_every_unit(
        metric, span, status, packed, panels, scratch_for(packed, len(panels.values)), ranked
    )


def _product_search(codebook: Array) -> Search:
    """The relational formula as one float64 matrix product, less the term that is the same for every unit."""
    coefficients, squares = np.hsplit(codebook, 2)
    offsets = np.einsum("ij,ij->i", coefficients, squares) / 2

    def search(rows: Array, status: Array, ranked: Array) -> None:
        scores = np.empty((len(rows), -(-len(codebook) // BLOCK) * BLOCK))
        with serial_blas():
            scores[:, : len(codebook)] = np.maximum(np.hsplit(rows, 2)[1] @ coefficients.T - offsets, 0)
        _rank_scores(scores, status, len(codebook), ranked)

    return search


@inline
def _rank(scores: Array, n_units: int, noise: float, status: Array, row: int, ranked: Array) -> None:
    for rank in range(len(ranked)):
        ranked[rank, row] = -1
        if status[row] <= GAPS and rank < n_units:
            ranked[rank, row] = lowest(scores, n_units, noise)
            scores[ranked[rank, row]] = np.inf


@kernel
def _rank_scores(scores: Array, status: Array, n_units: int, ranked: Array) -> None:
    """scores: (rows, blocks * BLOCK); ranked: (1 or 2, rows)."""
    for row in range(len(scores)):
        _rank(scores[row], n_units, 0.0, status, row, ranked)


@kernel
def _measure_every_unit(
    metric: Metric, rows: Array, status: Array, blocks: Array, n_units: int, scores: Array, ranked: Array
) -> None:
    """The exhaustive search, by the metric's own formula. rows: (rows, features); ranked: (1 or 2, rows)."""
    for row in range(len(rows)):
        metric.measure(rows[row], metric.weights, blocks, scores)
        _rank(scores, n_units, metric.noise, status, row, ranked)


@kernel
def _screen_every_unit(
    metric: Metric, rows: Array, status: Array, packed: Packed, panels: Panels, scratch: Scratch, ranked: Array
) -> None:
    """The plain screen, which takes gaps. A ratio's denominator is sum(x) + present . w, a second sweep."""
    tile, scores, visited, n_features = scratch.tile, scratch.scores, scratch.visited, rows.shape[1]
    marked = False
    for first in range(0, len(rows), LANES):
        fill_tile(metric, rows, first, packed, scratch)
        gaps = False
        for row in range(first, first if metric.angular else min(first + LANES, len(rows))):
            gaps |= status[np.uint64(row)] == GAPS
        marked |= gaps  # once a tile has cleared marks of presence, later tiles must set them again
        if marked:
            mark_gaps(tile, n_features)
        sizes, coming = row_sizes(metric.screen, tile, n_features), rows[first + LANES :][:LANES]
        if metric.screen == SQUARES:
            depth, bias = (2 * n_features, panels.unbiased) if gaps else (n_features, panels.bias)
        else:
            depth, bias = n_features, panels.unbiased
        least = sweep(metric.screen, tile, depth, panels.values, bias, visited, scores, coming, None)
        if metric.screen == ABSOLUTE_RATIO:
            depth, bias = (n_features, panels.unbiased) if gaps else (0, panels.bias)
            sweep(SQUARES, tile[n_features:], depth, panels.values, bias, visited, scratch.totals, coming[:0], None)
            least = filled(np.float32(np.inf))
            for at in range(0, packed.n_units * LANES, LANES):
                shares = load(scores, at) / (load(scratch.totals, at) + sizes)
                store(scores, at, shares)
                least = lesser(shares, least)
        rank_tile(metric, rows, status, first, least, sizes, panels.units, visited, packed, scratch, ranked)
