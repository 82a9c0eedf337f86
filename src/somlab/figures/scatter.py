"""Units or samples as points in a plane, where distances can be read."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from numpy.typing import NDArray

from somlab.figures.lattice import Lattice
from somlab.figures.style import MARKERS, Palette, axes_or_new, lighten_frame, name_axes, set_title


def draw_points(
    points: NDArray[np.float64],
    clusters: NDArray[np.intp] | None,
    title: str,
    axis_names: list[str],
    ax: Axes | None,
    palette: Palette,
) -> Axes:
    ax = axes_or_new(ax, 5.4, 4.6)
    groups = np.ones(len(points), dtype=np.intp) if clusters is None else clusters
    few = len(points) <= 400
    for cluster in np.unique(groups):
        ax.scatter(
            points[groups == cluster, 0],
            points[groups == cluster, 1],
            s=28 if few else 7,
            color=palette.colour(cluster - 1),
            marker=MARKERS[sum(divmod(cluster - 1, len(MARKERS))) % len(MARKERS)],  # shifts as the colours repeat
            edgecolors="0.1" if palette.greyscale else "white",
            linewidths=0.5 if few else 0.15,
            label=f"Cluster {cluster}",
            zorder=3,
        )
    if clusters is not None:
        ax.legend(
            loc="upper left",
            bbox_to_anchor=(1, 1),
            frameon=False,
            fontsize=9,
            handletextpad=0,
            ncols=1 + int(groups.max() > 16),
        )
    ax.set_aspect("equal", adjustable="datalim")
    name_axes(ax, *axis_names)
    lighten_frame(ax)
    set_title(ax, title)
    return ax


def draw_projection(
    lattice: Lattice, points: NDArray[np.float64], title: str, ax: Axes | None, palette: Palette
) -> Axes:
    """The units with the lattice that joins them. Crossing lines show where the map folds."""
    ax = draw_points(points, lattice.clusters, title, ["Axis 1", "Axis 2"], ax, palette)
    ax.add_collection(LineCollection(list(points[lattice.grid.edges]), colors="0.7", linewidths=0.5))
    return ax
