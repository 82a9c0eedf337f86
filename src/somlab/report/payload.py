"""What the report's script draws. web/report/types.d.ts describes it."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.colors import Colormap

from somlab.analysis.prototypes import full_umatrix, shades
from somlab.analysis.result import Analysis
from somlab.compute.compiler import Array
from somlab.figures.lattice import Lattice
from somlab.figures.names import MOST_NAMED_SAMPLES, lay_out_names
from somlab.figures.style import Palette
from somlab.report.findings import sampling_note
from somlab.report.groups import groupings_of, summaries
from somlab.report.numbers import as_text, figures_for
from somlab.report.packing import as_base64, between_ends, packed
from somlab.report.plane_values import PlaneValues

_MISSING = 255  # of a shade's byte
_MAP_POINTS = 400  # the large maps' long side on a desktop screen


def map_payload(
    analysis: Analysis,
    variables: Array,
    overlays: list[pd.Series],
    labels: list[pd.Series],
    palette: Palette,
    complete: bool,
) -> str:
    """`variables` are positions among the prototypes' columns, and `labels` come from `class_labels`."""
    lattice, study = Lattice(analysis.som.grid_, analysis.clusters.of_units), analysis.study
    shaded = [*shades(analysis.som)[:, variables].T, *(plane.to_numpy() for plane in overlays)]
    values = PlaneValues(analysis, variables, overlays)
    unit_points = _MAP_POINTS / lattice.extent.max()
    is_named = unit_points > 18 and len(analysis.table) <= MOST_NAMED_SAMPLES and not study.of_cells
    # With no names to keep clear of, a number goes in the middle of a unit, where it is plain whose it is.
    middles = [(lattice.positions[unit], int(analysis.clusters.of_units[unit])) for unit in lattice.pieces()]
    numbers = lattice.number_places() if is_named or analysis.n_clusters == 1 else middles
    payload = {
        "cols": lattice.grid.cols,
        "cells": {"centres": lattice.positions.round(4).tolist(), "outline": lattice.outline.tolist()},
        "umatrixCells": {
            "centres": lattice.umatrix_centres().round(4).tolist(),
            "outline": (lattice.outline / 2).tolist(),
        },
        "borders": lattice.borders().round(3).tolist(),
        "clusters": analysis.clusters.of_units.tolist(),
        "clusterNumbers": [(place.round(3).tolist(), cluster) for place, cluster in numbers],
        "names": lay_out_names(study.match.unit, analysis.table.index, unit_points) if is_named else {},
        "tints": _as_bytes([palette.tint(index) for index in range(analysis.n_clusters)]),
        "colours": [palette.colour(index) for index in range(analysis.n_clusters)],
        "titles": [analysis.cluster_title(number) for number in range(1, analysis.n_clusters + 1)],
        "ordinations": _ordinations(analysis) if complete and "comparison" in analysis.suited else [],
        "ramp": _as_bytes(palette.ramp()(np.linspace(0, 1, _MISSING))),
        "umatrixRamp": _as_bytes(palette.ramp("YlOrBr")(np.linspace(0, 1, _MISSING))),
        "umatrix": _levels(full_umatrix(analysis.som).ravel()),
        "planes": [
            {"levels": _levels(plane), **means}
            for plane, means in zip(shaded, _cluster_means(analysis, values), strict=True)
        ],
        "groupings": summaries(groupings_of(analysis, labels), values),
        "labels": [
            {
                "name": label.name,
                "classes": label.cat.categories.tolist(),
                "colours": [palette.class_colour(index) for index in range(len(label.cat.categories))],
            }
            for label in labels
        ],
        "noun": "analysed " * bool(sampling_note(analysis)) + analysis.sample_noun,
    }
    return packed(payload)


def css_gradient(ramp: Colormap) -> str:
    stops = (f"rgb({red} {green} {blue})" for red, green, blue in _as_bytes(ramp(np.linspace(0, 1, 9))))
    return f"linear-gradient(90deg, {', '.join(stops)})"


def _ordinations(analysis: Analysis) -> list[dict[str, Any]]:
    """The first two axes of each, on one scale, within a square from -1 to 1."""
    views = []
    for ordination in map(analysis.classical.ordination, analysis.classical.methods):
        points = np.pad(ordination.scores.to_numpy()[:, :2], ((0, 0), (0, 2)))[:, :2]  # a table may have one axis
        points = points - (points.min(axis=0) + points.max(axis=0)) / 2
        points = (points / (np.abs(points).max() or 1)).round(3)
        about = {"method": ordination.method, "distance": ordination.distance}
        views.append(about | {"samples": analysis.classical.rows.tolist(), "points": points.tolist()})
    return views


def _cluster_means(analysis: Analysis, values: PlaneValues) -> Iterator[dict[str, Any]]:
    """For each plane, its clusters' means as the tables write them, and the figures that they are written to."""
    groups = np.maximum(analysis.clusters.of_rows(analysis.study.match.unit) - 1, -1)
    for column, (means, _) in zip(values.columns(), values.means(groups, analysis.n_clusters), strict=True):
        figures = figures_for(pd.Series(column))
        yield {"figures": figures, "ofClusters": [as_text(mean, figures=figures) for mean in means]}


def _as_bytes(colours: Any) -> Any:
    return (255 * np.asarray(colours)[:, :3]).round().astype(int).tolist()


def _levels(values: Array) -> str:
    """A byte a value: its colour's place in a ramp."""
    return as_base64(np.nan_to_num(between_ends(values)[2] * (_MISSING - 1), nan=_MISSING).round(), "u1")
