"""Per-unit sums in float64 and in a fixed order: rows are sorted by unit and added in pieces, with no atomics."""

import torch
import triton.language as tl
from torch import Tensor

from somlab.backends.cuda.dialect import Block, blocks_for, jit, step_for

_PIECE = 1024  # rows; a unit that wins most of them is still shared among many programs


@jit
def _sum_of_rows(
    rows: Block,
    order: Block,
    weights: Block,
    start: Block,
    stop: Block,
    feature: Block,
    FEATURES: tl.constexpr,
    MASSES: tl.constexpr,
    ROWS: tl.constexpr,
) -> tuple[Block, Block]:
    """The weighted total of rows[order[start:stop]], and their weight: of those present if there are several MASSES."""
    totals = tl.zeros((ROWS, feature.shape[0]), tl.float64)
    masses = tl.zeros((ROWS, feature.shape[0] if MASSES > 1 else 1), tl.float64)
    while start < stop:
        place = start + tl.arange(0, ROWS)
        real = place < stop
        row = tl.load(order + place, real, 0)
        weight = (real.to(tl.float64) if weights is None else tl.load(weights + row, real, 0.0))[:, None]
        wanted = real[:, None] & (feature < FEATURES)[None, :]
        values = tl.load(rows + row[:, None] * FEATURES + feature[None, :], wanted, 0.0)
        if MASSES > 1:
            weight, values = tl.where(values == values, weight, 0.0), tl.where(values == values, values, 0.0)
        totals += weight * values.to(tl.float64)
        masses += weight
        start += ROWS
    return tl.sum(totals, 0), tl.sum(masses, 0)


@jit
def _add_pieces(
    rows: Block,
    order: Block,
    weights: Block,
    ranked: Block,
    edges: Block,
    n_units: Block,
    pieces: Block,
    FEATURES: tl.constexpr,
    MASSES: tl.constexpr,
    PIECE: tl.constexpr,
    ROWS: tl.constexpr,
    STEP: tl.constexpr,
) -> None:
    """The sorted rows are cut where a unit starts, at `edges`, and at each multiple of PIECE.

    pieces: (units + multiples, FEATURES + MASSES), the sums of the rows that follow each cut of either kind.
    """
    index, feature = tl.program_id(0), tl.program_id(1) * STEP + tl.arange(0, STEP)
    if index < n_units:
        unit, start = index, tl.load(edges + index)
        stop = tl.cdiv(start, PIECE) * PIECE
    else:
        start = (index - n_units) * PIECE
        unit, stop = tl.load(ranked + start).to(tl.int32), start + PIECE
    stop = tl.minimum(stop, tl.load(edges + unit + 1))
    total, mass = _sum_of_rows(rows, order, weights, start, stop, feature, FEATURES, MASSES, ROWS)
    out = pieces + index.to(tl.int64) * (FEATURES + MASSES)
    tl.store(out + feature, total, feature < FEATURES)
    if MASSES > 1:
        tl.store(out + FEATURES + feature, mass, feature < FEATURES)
    else:
        tl.store(out + FEATURES, tl.sum(mass))


@jit
def _join_pieces(
    pieces: Block, edges: Block, WIDTH: tl.constexpr, PIECE: tl.constexpr, ROWS: tl.constexpr, STEP: tl.constexpr
) -> None:
    """pieces[unit] += the unit's later pieces, which are those from the multiples of PIECE between its edges."""
    unit, n_units, column = tl.program_id(0), tl.num_programs(0), tl.program_id(1) * STEP + tl.arange(0, STEP)
    start, stop = tl.cdiv(tl.load(edges + unit), PIECE), tl.cdiv(tl.load(edges + unit + 1), PIECE)
    totals, inside = tl.zeros((ROWS, STEP), tl.float64), column < WIDTH
    while start < stop:
        piece = (start + tl.arange(0, ROWS))[:, None]
        at = pieces + (n_units + piece).to(tl.int64) * WIDTH + column[None, :]
        totals += tl.load(at, (piece < stop) & inside[None, :], 0.0)
        start += ROWS
    first = pieces + unit.to(tl.int64) * WIDTH + column
    total = tl.load(first, inside, 0.0) + tl.sum(totals, 0)
    tl.debug_barrier()  # several threads read each value, and one of them replaces it
    tl.store(first, total, inside)


def narrowest_integer(largest: int) -> torch.dtype:
    """A radix sort takes one pass for each byte of its keys."""
    return torch.int8 if largest < 2**7 else torch.int16 if largest < 2**15 else torch.int32


def unit_sums(rows: Tensor, weights: Tensor | None, units: Tensor, n_units: int, gaps: bool) -> Tensor:
    """As `Rows.sums`, for rows whose units are known. Rows of unit -1 sort to the front and are passed over."""
    (n_rows, n_features), narrow = rows.shape, narrowest_integer(n_units)
    ranked, order = units.to(narrow).sort(stable=True)
    edges = torch.searchsorted(ranked, torch.arange(n_units + 1, dtype=narrow, device=rows.device), out_int32=True)
    masses, step = n_features if gaps else 1, step_for(n_features)
    n_pieces, width = n_units + blocks_for(n_rows, _PIECE), n_features + masses
    pieces = rows.new_empty((n_pieces, width), dtype=torch.float64)
    sizes = {"PIECE": _PIECE, "ROWS": min(128, 2048 // step), "STEP": step}
    _add_pieces[(n_pieces, blocks_for(n_features, step))](
        rows, order, weights, ranked, edges, n_units, pieces, FEATURES=n_features, MASSES=masses, **sizes
    )
    _join_pieces[(n_units, blocks_for(width, step))](pieces, edges, WIDTH=width, **sizes)
    return pieces[:n_units]
