"""A caption for each figure, since the figures carry no titles."""

from collections.abc import Callable

import numpy as np

from somlab.analysis.comparison import MOST_SAMPLES
from somlab.analysis.prototypes import planes_caption
from somlab.analysis.result import Analysis
from somlab.analysis.significance import LEVEL
from somlab.analysis.spanning_tree import MOST_NODES
from somlab.errors import counted
from somlab.figures.boxes import LETTERS_CAPTION, boxes_caption
from somlab.figures.export import abundance_files, figure_set, pie_files
from somlab.figures.ordinations import LEAST_R2, MOST_ARROWS, arrow_columns
from somlab.figures.plots import MOST_PLANES
from somlab.figures.result_plots import MOST_BARS, MOST_PIPER_POINTS
from somlab.figures.style import shortened
from somlab.figures.timelines import MOST_TIMELINES, fitting_paths
from somlab.report.prediction import prediction_caption

_BORDERS = "Black lines separate the clusters."
_TREES = {"ward": "Ward's method", "average": "average linkage", "consensus": "the consensus of refitted maps"}
BALANCED_WITHIN = 0.1


def captions(analysis: Analysis) -> dict[str, str]:
    """By the stems of the figures' files."""
    pies = {
        stem: f"The classes of {shortened(name, 60)} in each unit. A pie's area follows its number of samples."
        for name, stem in pie_files(analysis).items()
    }
    shares = {
        stem: f"Each file's share by {shortened(name, 60)}, in the clusters that differ most. "
        f"Bars are medians. The q-values are of rank tests across files; a star shows q ≤ {LEVEL}."
        for name, stem in abundance_files(analysis).items()
    }
    return {stem: _WRITERS[stem](analysis) for stem in figure_set(analysis) if stem in _WRITERS} | pies | shares


def compared_samples(analysis: Analysis) -> str:
    count = len(analysis.classical.rows)
    return f"{count:,} random samples" if len(analysis.study.placed) > MOST_SAMPLES else f"the {count:,} samples"


def _variable(analysis: Analysis) -> str:
    return "marker" if analysis.study.of_cells else "variable"


def _arrows(analysis: Analysis) -> str:
    kind = arrow_columns(analysis)[0]
    what = "environment variables" if kind == "environment" else "species" if analysis.community else "variables"
    return (
        f" Arrows show the {what} that the axes explain best (at most {MOST_ARROWS}, with r² ≥ {LEAST_R2}); "
        "each points where its variable grows, and its length follows r."
    ) * (kind != "none")


def _comparison(analysis: Analysis) -> str:
    panels = ", ".join(
        f"({letter}) {method}" for letter, method in zip("abcdef", analysis.comparison.index, strict=False)
    )
    return (
        f"The map beside classical analyses of {compared_samples(analysis)}: {panels}. Each panel names its distance, "
        f"and takes only its colours from the map's clusters.{_arrows(analysis)}{_collapse(analysis)}"
    )


def _collapse(analysis: Analysis) -> str:
    """NMDS can lower its stress by pushing a few samples far away."""
    radii = np.hypot(*(scores := analysis.classical.ordination("nmds").scores).sub(scores.median()).to_numpy().T)
    collapsed = np.quantile(radii, 0.75) < 0.05 * radii.max()
    return " In the NMDS a few distant samples squeeze the rest together, so its fit means little." * bool(collapsed)


def _dendrogram(analysis: Analysis) -> str:
    tree = analysis.clusters.tree
    leaves = "samples" if tree.units is None else "units"
    return (
        f"The tree of {len(tree.linkage) + 1:,} {leaves} by {_TREES[tree.method]}, with each leaf in the colour of its "
        "cluster on the map."
    )


def _boxes(analysis: Analysis) -> str:
    kinds = [kind for kind, _ in analysis.plot.boxed()]
    what = " and ".join(dict.fromkeys(kinds)).capitalize()
    return (
        f"{what} by cluster: {boxes_caption(analysis.differences, analysis.plot.boxed())}"
        + f" {LETTERS_CAPTION}" * bool(analysis.differences.tests["q_value"].count())
        + " Diversity comes from the table that made the clusters, so no test is shown." * ("diversity" in kinds)
    )


def _variables(analysis: Analysis) -> str:
    columns = analysis.plot.boxed(["variable"])
    return (
        f"The {f'first {MOST_PLANES} ' * bool(analysis.study.measured.sum() > MOST_PLANES)}variables that made the "
        f"map, by cluster: {boxes_caption(analysis.differences, columns)} No test is shown, since the clusters were "
        "made from them."
    )


def _subjects(analysis: Analysis, most: int) -> str:
    count = analysis.trajectories["subject"].nunique()
    if count == 1:
        return "the series"
    return f"each of the {count} subjects" if count <= most else f"the {most} most visited of {count:,} subjects"


def _piper(analysis: Analysis) -> str:
    assert analysis.ions is not None
    balance = analysis.ions["charge_balance"].iloc[analysis.study.placed].dropna()
    shown = f"{MOST_PIPER_POINTS:,} of the" if len(balance) > MOST_PIPER_POINTS else "the"
    return (
        f"Piper diagram of {shown} {counted(len(balance), 'sample')} with all the major ions, by cluster. "
        f"In {(balance.abs() > BALANCED_WITHIN).sum():,} of them, the charge balance of these ions"
        f"{' and nitrate' * ('NO3' in analysis.ions)} is off by more than {BALANCED_WITHIN:.0%}."
    )


_WRITERS: dict[str, Callable[[Analysis], str]] = {
    "heatmap": lambda analysis: (
        f"Each cluster's median, from 0 to 1 between the {_variable(analysis)}'s 1st percentile"
        + " (zero at the least)" * bool(analysis.som.scaler_.log_scale)
        + " and its 99th. A rare cluster beyond them widens the scale "
        + ("" if analysis.som.scaler_.log_scale else "only where the others differ little, and ")
        + "by twice that range at most."
    ),
    "stars": lambda analysis: (
        f"The minimum spanning tree of the map, in {MOST_NODES} nodes at most: similar units of a cluster share one. "
        f"A ray's length is a {_variable(analysis)}'s level, and the halo is the cluster's colour. Only the links "
        "carry meaning, not the places."
    ),
    "samples": lambda _: f"The samples in their units, with a count of those whose names do not fit. {_BORDERS}",
    "hits": lambda _: f"The number of samples in each unit. {_BORDERS}",
    "umatrix": lambda _: f"U-matrix: dark ridges separate dissimilar regions of the map. {_BORDERS}",
    "planes": lambda analysis: (
        f"Component planes, in {planes_caption(analysis.som)}, each on its own scale. {_BORDERS}"
    ),
    "environment": lambda _: (
        f"The mean of each unit's samples, for variables that took no part in training. {_BORDERS}"
    ),
    "profiles": lambda analysis: (
        "The indicator value (IndVal) of each cluster's strongest species, in every cluster."
        if analysis.community
        else "Each cluster's mean, in standard deviations from the overall mean."
    ),
    "projection": lambda _: "Sammon's projection of the units. Lines join neighbours; where they cross, the map folds.",
    "training": lambda _: "The quantization error of the training samples after each epoch.",
    "dendrogram": _dendrogram,
    "ordination": lambda analysis: (
        f"{analysis.classical.ordination(analysis.plot.usual_ordination).method} of {compared_samples(analysis)}, "
        f"in the colours of the map's clusters.{_arrows(analysis)}"
    ),
    "comparison": _comparison,
    "boxes": _boxes,
    "variables": _variables,
    "structuring": lambda analysis: (
        "Each species' structuring index"
        + f", for the {MOST_BARS} greatest" * (analysis.table.shape[1] > MOST_BARS)
        + "."
    ),
    "trajectories": lambda analysis: (
        f"The path across the map of {_subjects(analysis, fitting_paths(analysis.plot.lattice))}, shaded by time. "
        "Visits are scattered a little within their units."
    ),
    "timeline": lambda analysis: (
        f"The cluster at each visit of {_subjects(analysis, MOST_TIMELINES)}."
        + " A visit with several samples has their commonest cluster." * (not analysis.trajectories["on_path"].all())
    ),
    "sites": lambda _: (
        "The sites at their coordinates, each in the colour of its samples' commonest cluster. "
        "A ring, if any, marks a site with at least one sample in another cluster."
    ),
    "piper": _piper,
    "prediction": prediction_caption,
}
