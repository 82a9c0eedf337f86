"""Component planes: a small map for each variable, all on one pair of axes."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection

from somlab.analysis.group_statistics import ratio
from somlab.compute.compiler import Array
from somlab.figures.fitted_text import FittedText, text_width
from somlab.figures.lattice import Lattice
from somlab.figures.style import FAINT, MUTED, Palette, add_empty_key, add_note, axes_or_new


def draw_planes(
    lattice: Lattice, planes: pd.DataFrame, note: str, ax: Axes | None, palette: Palette, shades: Array | None = None
) -> Axes:
    """`planes` has a row a unit and a column a variable. Each panel has its own scale, printed beneath it.

    `note` gives the units. `shades`, of the same shape, sets the colours in place of the values.
    """
    width, height = lattice.extent
    room = max(width, 0.8 * height)
    letter = (0.075 if planes.shape[1] > 9 else 0.052) * room
    step = np.array([1.15 * room, height + 5.2 * letter])
    count = planes.shape[1]
    across = count if count <= 3 else min(count, int(np.ceil(np.sqrt(count * step[1] / step[0]))))
    page = step * [across, -(-count // across)]
    panel_inches = np.clip(6.5 / across, 1.45, 3.2)
    ax = axes_or_new(ax, *(page * panel_inches / step[0] / 0.77))
    ax.set(xlim=(0, page[0]), ylim=(page[1], 0), aspect="equal")
    ax.set_axis_off()
    add_note(ax, note, 2)

    corners = step * np.column_stack(np.divmod(np.arange(count), across)[::-1])
    origins = corners + np.array([(step[0] - width) / 2, 2 * letter]) - lattice.outline.min(axis=0)
    values = planes.to_numpy(dtype=float)
    low, high = np.nanmin(values, axis=0), np.nanmax(values, axis=0)
    logarithmic = shades is not None and not np.array_equal(shades, values, equal_nan=True)
    shades = values if shades is None else shades
    shades = shades - np.nanmin(shades, axis=0)
    shades = ratio(shades, np.nanmax(shades, axis=0))
    shades[np.isnan(values)] = np.nan
    centres = (origins[:, None] + lattice.positions).reshape(-1, 2)
    edges = FAINT if np.isnan(values).any() else "face"
    lattice.draw_cells(ax, centres, array=shades.T.ravel(), cmap=palette.ramp(), clim=(0, 1), edgecolors=edges)
    lattice.draw_borders(ax, origins, width=0.7)
    if np.isnan(values).any():
        add_empty_key(ax, loc="upper center", bbox_to_anchor=(0.5, 0), borderaxespad=1.4)

    for (x, y), name, least, most in zip(corners, planes.columns, low, high, strict=True):
        middle, foot = x + step[0] / 2, y + height + 3 * letter
        label = palette.abridged(name, 30)
        size = min(letter, 1.05 * room / max(text_width(label), 1))
        FittedText(ax, (middle, y + letter), label, size, fontstyle=palette.slant(name))
        for side, value, align in zip((-1, 1), scale_ends(least, most, logarithmic), ("right", "left"), strict=True):
            FittedText(ax, (middle + side * 0.19 * room, foot), value, 0.85 * letter, ha=align, color=MUTED)
    _draw_scales(ax, corners + np.array([step[0] / 2, height + 3 * letter]), 0.32 * room, 0.6 * letter, palette)
    return ax


def scale_ends(least: float, most: float, logarithmic: bool = False) -> list[str]:
    """A scale's two ends, to the third figure of its span."""
    digits = 2 - int(np.floor(np.log10(most - least or abs(most) or 1)))
    digits = max(digits, 0) if max(-least, most) < 1e7 else digits
    ends = [f"{round(float(value), digits) + 0.0:.{12 if digits >= 0 else 6}g}" for value in (least, most)]
    return [f"{least:.2g}" if logarithmic and ends[0] == "0" and least >= 1e-3 else ends[0], ends[1]]


def _draw_scales(ax: Axes, centres: np.ndarray, width: float, height: float, palette: Palette) -> None:
    steps = np.linspace(-0.5, 0.5, 9)[:-1] + 1 / 16
    swatches = centres[:, None] + np.column_stack([steps * width, np.zeros(8)])
    box = np.array([[-1, -1], [1, -1], [1, 1], [-1, 1]]) * [width / 16, height / 2]
    colours = np.tile(palette.ramp()(np.linspace(0, 1, 8)), (len(centres), 1))
    bars = PolyCollection(list(swatches.reshape(-1, 1, 2) + box), facecolors=colours, edgecolors="face", linewidths=0.2)
    ax.add_collection(bars, autolim=False)
