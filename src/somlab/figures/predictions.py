"""Held-out predictions against what was observed."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from somlab.core.sampling import fixed_sample
from somlab.figures.style import INK, MUTED, Palette, add_colorbar, axes_or_new, lighten_frame, name_axes, shortened

MOST_CLASSES_DRAWN, MOST_POINTS = 20, 5000


def draw_confusion(counts: pd.DataFrame, name: str, ax: Axes | None, palette: Palette) -> Axes:
    """Counts, shaded by their share of the observed class. The rarest classes of many share a row and a column."""
    names, values = [shortened(label, 28) for label in counts.index], counts.to_numpy()
    if len(names) > MOST_CLASSES_DRAWN:
        kept = np.sort(np.argsort(-values.sum(axis=1), kind="stable")[: MOST_CLASSES_DRAWN - 1])
        merge = np.eye(len(names), dtype=int)[kept]
        merge = np.vstack([merge, 1 - merge.sum(axis=0)])
        names, values = [*(names[each] for each in kept), f"{len(names) - len(kept)} others"], merge @ values @ merge.T
    cell = max(0.36, 0.075 * len(f"{values.max():,}"))
    inches = max(2.2, cell * len(names))
    ax = axes_or_new(ax, inches / 0.775, inches / 0.77)
    shares = 100 * values / values.sum(axis=1, keepdims=True)
    cells = ax.pcolormesh(shares, cmap=palette.ramp("Blues"), vmin=0, vmax=100, edgecolors="white", linewidth=0.8)
    for row, col in np.argwhere(values):
        text = ax.text(col + 0.5, row + 0.53, f"{values[row, col]:,}", ha="center", va="center", fontsize=8)
        text.set(color="white" if shares[row, col] > 65 else INK, in_layout=False)
    places, slanted = np.arange(len(names)) + 0.5, 0.07 * max(map(len, names)) > inches / len(names)
    ax.set_xticks(places, names, parse_math=False)
    ax.set_yticks(places, names, parse_math=False)
    for label in ax.get_xticklabels() if slanted else ():
        label.set(rotation=40, ha="right", rotation_mode="anchor")
    ax.set(ylim=(len(names), 0), aspect="equal")
    ax.spines[:].set_visible(False)
    ax.tick_params(length=0, labelsize=8)
    name_axes(ax, f"Predicted {shortened(name, 30)}", f"Observed {shortened(name, 30)}")
    add_colorbar(ax, cells, "% of the observed class")
    return ax


def draw_agreement(
    observed: pd.DataFrame, predicted: pd.DataFrame, name: str, ax: Axes | None, palette: Palette
) -> Axes:
    """Observed up and predicted across, the way round in which an unbiased model follows the line of equality."""
    ax = axes_or_new(ax, 4.2, 4.2)
    across, up = predicted.to_numpy().ravel(), observed.to_numpy().ravel()
    shown = fixed_sample(np.flatnonzero(~np.isnan(up)), MOST_POINTS)
    across, up, many = across[shown], up[shown], len(shown) > 300
    low, high = min(across.min(), up.min()), max(across.max(), up.max())
    ends = np.array([low, high]) + np.array([-0.04, 0.04]) * (high - low or 1)
    ax.plot(ends, ends, color=MUTED, linestyle="--", linewidth=0.8)
    ax.scatter(
        across, up, 7 if many else 20, palette.colour(0), alpha=0.35 if many else 0.8, linewidths=0, rasterized=many
    )
    ax.set(xlim=ends, ylim=ends, aspect="equal")
    ax.locator_params(nbins=5)
    name_axes(ax, f"Predicted {shortened(name, 36)}", f"Observed {shortened(name, 36)}")
    lighten_frame(ax)
    return ax
