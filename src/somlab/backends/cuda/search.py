"""The exact search on the GPU: pack the codebook, screen, then refine the close calls."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from somlab.backends.cpu.rows import CpuRows
from somlab.backends.cuda import exact
from somlab.backends.cuda.dialect import ANGLE, CALL_WORDS, CENTRED_ANGLE, TILE, blocks_for, step_for
from somlab.backends.cuda.packing import Framed, factors_for
from somlab.backends.cuda.screen import locate, screen
from somlab.backends.cuda.sums import narrowest_integer
from somlab.backends.error_bounds import ROUNDING, difference_bounds, directions
from somlab.core.blocks import to_blocks
from somlab.core.metrics import SQUARES, Metric
from somlab.core.rows import to_host

_BLOCK = 64  # rows for four warps
_DIFFERENCE_BLOCK = 8  # rows for one warp, which then needs no shared memory
_NARROW = 64  # features that a row can keep in registers
_WORTH_LOCATING = 8  # tiles
_REFINING_PROGRAMS = 8192


class Screening(NamedTuple):
    """What the searches of one table share."""

    metric: Metric
    weights: Tensor  # of the features, and then their sum
    factors: Tensor  # from `factors_for`
    dtype: torch.dtype  # in which rows enter the screen
    gaps: bool


def screening_for(metric: Metric, single: bool, gaps: bool, device: torch.device) -> Screening:
    # A gap makes an angular row NaN throughout, and the screen then passes all of its units on.
    single, gaps = single and not metric.angular, gaps and not metric.angular
    weights, factors = (
        torch.tensor(values, device=device)
        for values in (np.append(metric.weights, metric.weights.sum()), factors_for(metric, single))
    )
    return Screening(metric, weights, factors, torch.float32 if single else torch.float64, gaps)


class Search:
    """One codebook, ready to be searched for any number of chunks of rows."""

    def __init__(self, screening: Screening, codebook: Tensor) -> None:
        metric, self.weights, factors, dtype, self.gaps = screening
        n_units, n_features = codebook.shape
        self.metric, self.codebook = metric, codebook.contiguous()
        self.squared = metric.screen == SQUARES
        self.form = (CENTRED_ANGLE if metric.centred else ANGLE).value if metric.angular else metric.screen
        self.tiles = blocks_for(n_units, TILE.value)
        self.stages = 2 if self.gaps else 3  # gaps triple the shared memory that a stage takes
        self.narrow = n_features <= _NARROW
        self.step = max(16, step_for(n_features)) if self.narrow else 32 if self.gaps else 64
        self.depth = blocks_for(n_features, self.step) * self.step

        units = directions(metric, self.weights[:-1], self.codebook) if metric.angular else self.codebook
        framed = Framed(metric, factors, units, dtype)
        self.centre, self.scale = framed.centre, framed.scale
        self.locating = self.squared and self.narrow and self.tiles >= _WORTH_LOCATING
        self.fine = framed.packed(self.step, 2 if self.narrow else 1, self.gaps)
        self.coarse = framed.packed(self.step, 1, self.gaps) if self.locating else self.fine
        if self.squared:  # a tensor core truncates as it adds, which can cost a rounding for each product
            self.bounds = ((self.depth * (3 if self.gaps else 1) + 24) * ROUNDING, 0.0, 4 * self.depth * ROUNDING)
        else:
            self.bounds = difference_bounds(metric, n_features)

    def _located(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        """Each row's range of tiles, sorted so that a block of rows has few tiles between them, and the rows' order."""
        ranges = torch.empty(len(rows), dtype=narrowest_integer(self.tiles**2), device=rows.device)
        error, _, floor = self.bounds
        locate[(blocks_for(len(rows), _BLOCK),)](
            *(rows, len(rows), self.centre, self.scale, *self.coarse, ranges, error, floor),
            FEATURES=rows.shape[1],
            GAPS=self.gaps,
            TILES=self.tiles,
            ROWS=_BLOCK,
            DEPTH=self.depth,
            num_stages=self.stages,
        )
        return ranges.sort()

    def best(self, rows: Tensor, taken: Tensor | None = None) -> Tensor:
        """Each row's best unit, other than the one `taken`. For a row that can have none, some unit or other."""
        (n_rows, n_features), metric = rows.shape, self.metric
        best = torch.empty(n_rows, dtype=torch.int32, device=rows.device)
        calls, n_calls = best.new_empty((n_rows, CALL_WORDS.value)), best.new_zeros(1)
        screened = directions(metric, self.weights[:-1], rows.double()) if metric.angular else rows
        located = self._located(screened) if self.locating and taken is None else (None, None)
        staging = self.squared and not self.narrow
        block = 2 * _BLOCK if staging else _BLOCK if self.squared else _DIFFERENCE_BLOCK
        programs = blocks_for(n_rows, block)
        staged = rows.new_empty((programs * block, 1 + self.gaps, self.depth), dtype=torch.half) if staging else None
        screen[(programs,)](
            *(screened, n_rows, self.centre, self.scale, *self.fine, *located, staged, taken, best, calls, n_calls),
            *self.bounds,
            SCREEN=metric.screen,
            FEATURES=n_features,
            GAPS=self.gaps,
            TILES=self.tiles,
            ROWS=block,
            STEP=self.step,
            DEPTH=self.depth,
            num_warps=max(1, block // 16),
            num_stages=self.stages,
        )
        step = step_for(n_features)
        exact.refine[(min(n_rows, _REFINING_PROGRAMS),)](
            *(rows, self.codebook, len(self.codebook), self.weights, taken, best, calls, n_calls),
            FORM=self.form,
            FEATURES=n_features,
            PAIRS=max(2, min(16, 256 // step)),
            STEP=step,
            num_warps=1,
        )
        return best

    def distances(self, rows: Tensor, chosen: Tensor) -> Tensor:
        n_rows, n_features = rows.shape
        result = torch.empty(n_rows, dtype=torch.float64, device=rows.device)
        step = step_for(n_features)
        exact.measure[(blocks_for(n_rows, 1024 // step),)](
            *(rows, n_rows, self.codebook, self.weights, chosen, result),
            FORM=self.form,
            FEATURES=n_features,
            PAIRS=1024 // step,
            STEP=step,
        )
        return result


class HostSearch:
    """In place of `Search`, for a metric with no screen: its formula is compiled for the CPU, so chunks go there."""

    def __init__(self, metric: Metric, codebook: Tensor, threads: int) -> None:
        self.metric, self.codebook, self.threads = metric, to_host(codebook), threads

    def best(self, rows: Tensor, taken: Tensor | None = None) -> Tensor:
        match = CpuRows(to_host(rows), self.metric, None, self.threads).match(self.codebook, second=taken is not None)
        return torch.tensor(match.unit if taken is None else match.second, dtype=torch.int32, device=rows.device)

    def distances(self, rows: Tensor, chosen: Tensor) -> Tensor:
        found = self.metric.paired(to_host(rows), to_blocks(self.codebook), to_host(chosen))
        return torch.tensor(found, device=rows.device)
