"""Early epochs on wide data only rough out the map, which a sample's leading principal axes serve as well as all."""

from dataclasses import dataclass, replace

import numpy as np

from somlab.engine.axes import leading_axes
from somlab.engine.compiler import Array
from somlab.engine.cpu.rows import CpuRows
from somlab.engine.metrics import Metric
from somlab.engine.runs import Epoch, Schedule, Watcher, run_batch

FEWEST_FEATURES = 100
_MOST_AXES = 60
_AMPLE_SHARE, _LEAST_SHARE = 0.98, 0.6  # of the variance: no more axes are needed; too little for a likeness


@dataclass(frozen=True)
class Sketch:
    samples: list[CpuRows]  # on the axes; the epochs take turns with them
    mean: Array
    down: Array  # (features, axes)
    up: Array  # (axes, features)

    def lifted(self, units: Array) -> Array:
        return np.asarray(self.mean + units @ self.up)

    def run(self, epochs: int, start: Array, schedule: Schedule, watch: Watcher | None) -> tuple[Array, Schedule]:
        """The codebook after the first `epochs`, and the rest of the schedule. A resumed run repeats them unwatched."""
        done = epochs

        def relay(epoch: Epoch) -> bool:
            nonlocal done
            shown = replace(epoch, _codebook=lambda: self.lifted(epoch.codebook))
            if watch and epoch.epoch > schedule.resume_after and watch(shown):
                done = schedule.epochs
            return epoch.epoch == epochs or done > epochs

        units = run_batch(
            lambda epoch: self.samples[epoch % len(self.samples)],
            (start - self.mean) @ self.down,
            replace(schedule, resume_after=0),
            relay,
        )
        return self.lifted(units), replace(schedule, resume_after=done)


def sketch_of(sample: Array, shares: int, metric: Metric, threads: int) -> Sketch | None:
    """The sample, dealt out into `shares`. None if it has gaps, or a few axes give no likeness of it."""
    centred = sample - sample[0]  # so that a constant feature is exactly zero
    shift = centred.mean(axis=0, dtype=np.float64)
    centred -= shift.astype(sample.dtype)
    reach = np.maximum(centred.max(axis=0), -centred.min(axis=0)).astype(np.float64)
    size = (reach * np.sqrt(metric.weights)).max()
    if not 1e-30 < size < 1e30:
        return None
    factors = np.sqrt(metric.weights) / size * (reach > 0)
    weighted = np.multiply(centred, factors, dtype=np.float32)
    axes = leading_axes(np.ascontiguousarray(weighted[::shares]), _MOST_AXES, rounds=2)
    parts = weighted @ axes.astype(np.float32)
    held = np.cumsum((parts * parts).sum(axis=0)) / np.vdot(weighted, weighted)
    if held[-1] < _LEAST_SHARE:
        return None
    count = min(int(np.searchsorted(held, _AMPLE_SHARE)) + 2, _MOST_AXES)
    parts, doubles = parts[:, :count], parts[:, :count].astype(np.float64)
    # By regression, so that features of weight 0 follow the others.
    up = np.linalg.pinv(doubles.T @ doubles, 1e-6, hermitian=True) @ (parts.T @ centred)
    plain = Metric("euclidean", np.ones(count))
    samples = [CpuRows(parts[first::shares], plain, None, threads) for first in range(shares)]
    return Sketch(samples, sample[0] + shift, axes[:, :count] * factors[:, None], up)
