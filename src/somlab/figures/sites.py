"""The sites at their coordinates, in their clusters' colours. There is no base map, so no network is needed."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes

from somlab.compute.compiler import Array
from somlab.figures.point_labels import PointLabels
from somlab.figures.scatter import add_cluster_legend, frame_points, mark_points
from somlab.figures.style import Palette, axes_or_new, shortened

_MOST_NAMED = 100


def draw_sites(places: pd.DataFrame, clusters: Array, names: Array, ax: Axes | None, palette: Palette) -> Axes:
    """A place that was sampled more than once has its commonest cluster, and a ring if it has had others."""
    samples = pd.DataFrame(places.to_numpy(), columns=["x", "y"]).assign(cluster=clusters, name=names)
    samples = samples[samples["x"].notna() & (clusters > 0)]
    counts = samples.groupby(["x", "y", "cluster"])["name"].agg(["size", "first"]).reset_index()
    counts["mixed"] = counts.duplicated(["x", "y"], keep=False)
    sites = counts.sort_values("size", ascending=False, kind="stable").drop_duplicates(["x", "y"])
    points, degrees = sites[["x", "y"]].to_numpy(copy=True), "latitude" in places
    if degrees and np.ptp(points[:, 0] % 360) < np.ptp(points[:, 0]) - 1e-6:  # the sites straddle the date line
        points[:, 0] %= 360
    aspect = 1 / max(np.cos(np.radians(points[:, 1].mean())), 0.05) if degrees else 1.0
    width, height = np.ptp(points, axis=0) * [1, aspect]
    ax = axes_or_new(ax, *np.maximum(6.5 * np.array([width, height]) / (max(width, height) or 1), 3.2))
    entries = mark_points(ax, points, sites["cluster"].to_numpy(), palette, 6.5)
    if (mixed := sites["mixed"].to_numpy()).any():
        size = 1.6 * ax.lines[0].get_markersize()
        entries["Also in another"] = ax.plot(*points[mixed].T, "o", ms=size, mfc="none", mec="0.2", mew=0.5)[0]
    ax.margins(0.08)
    given = [shortened(name, 40) for name in places.attrs["columns"]]
    frame_points(ax, ["Longitude (°E)", "Latitude (°N)"] if degrees else given, aspect)
    ax.ticklabel_format(style="plain", useOffset=False)
    if len(sites) <= _MOST_NAMED:
        PointLabels(ax, points, 6 if mixed.any() else 4).add_all(points, sites["first"], 6.5)
    add_cluster_legend(ax, entries, "Cluster (n sites)" if len(sites) < len(samples) else "Cluster")
    return ax
