"""The methods' sentences and the findings on differences, the classical methods, time and ions."""

import numpy as np
import pandas as pd

from somlab.analysis.neighbours import NEIGHBOURS
from somlab.analysis.result import Analysis
from somlab.analysis.significance import LEVEL
from somlab.analysis.times import time_text
from somlab.errors import counted
from somlab.figures.style import shortened
from somlab.report.captions import compared_samples
from somlab.report.prose import in_prose

_MOST_OF = 0.9  # of a cluster's samples


def result_methods(analysis: Analysis) -> list[list[str]]:
    """The sentences of three paragraphs."""
    suited = analysis.suited
    return [
        [_differences(analysis)] if "differences" in suited else [],
        [_comparison(analysis) if "comparison" in suited else "", _structuring() if "structuring" in suited else ""],
        [_time(analysis) if "trajectories" in suited else "", _ions(analysis) if "ions" in suited else ""],
    ]


def _differences(analysis: Analysis) -> str:
    tests, indices = analysis.differences.tests, analysis.diversity.columns
    sentences = ["Clusters are described by n, mean, standard deviation and median, in original units."]
    if len(indices):
        shannon = " and the Shannon index (Shannon 1948; natural logarithm) were" if "shannon" in indices else " was"
        rare = ", with the rare species" * (analysis.study.descriptors.rare_species is not None)
        sentences.append(f"Species richness{shannon} taken from the untransformed table{rare}.")
    if len(tests):
        sentences.append(
            "Numbers were compared between clusters by the Kruskal-Wallis test (Kruskal and Wallis 1952), "
            "corrected for ties"
            + ", with q-values over the descriptors (Benjamini and Hochberg 1995)"
            * bool(tests["q_value"].count())
            + f". Where it reached {LEVEL}, Dunn's test (Dunn 1964) with Holm's adjustment (Holm 1979) "
            "gave the letters (Piepho 2004)."
        )
    labels = analysis.labels
    if subjects := dict.fromkeys(each if each in labels else "a subject" for each in tests["subject"].dropna()):
        sentences.append(
            f"Because samples share {in_prose(subjects)}, both tests took the covariance of the rank sums from the "
            "permutations that exchange mean ranks between those units and "
            "deviations within them (Strasser and Weber 1999); they do not allow for a trend within a unit."
        )
    if tests["p_circular"].count():
        what = "diversity" if analysis.community else "the variables that made the map"
        sentences.append(f"For {what} these tests are circular, and are no evidence that the clusters are real.")
    return " ".join(sentences)


def _comparison(analysis: Analysis) -> str:
    classical, nmds = analysis.classical, analysis.classical.ordination("nmds")
    return (
        f"The map was compared (Giraudel and Lek 2001) with classical analyses of "
        f"{compared_samples(analysis)}: "
        + "PCA of the table as it was mapped; " * ("pca" in classical.methods)
        + "correspondence analysis of the abundances (scaling 1); " * ("ca" in classical.methods)
        + "and, " * ("pca" in classical.methods)
        + f"in {classical.distance} distance, "
        + "principal coordinates (Gower 1966), " * ("pcoa" in classical.methods)
        + f"two-dimensional NMDS (Kruskal 1964; {counted(nmds.starts, 'start')}, stress {nmds.stress:.3f}) and UPGMA. "
        + "Missing values were filled with their columns' means where a method needed them. "
        * analysis.study.rows.has_gaps
        + f"Each was scored on these samples by its trustworthiness and continuity with "
        f"{min(NEIGHBOURS, (len(classical.rows) - 1) // 2)} neighbours (Venna and Kaski 2001) and the Spearman "
        "correlation of its distances, against both its own distance and the map's. The map has discrete units, so "
        "samples in one unit tie; tied neighbours shared their ranks."
    )


def _structuring() -> str:
    return (
        "A species' structuring index (Park et al. 2006) is the sum, over all pairs of units, of the difference in its "
        "scaled weights divided by the units' distance on the map."
    )


def _time(analysis: Analysis) -> str:
    visits, descriptors = analysis.trajectories, analysis.study.descriptors
    whose = (
        f"of each {shortened(descriptors.subject_noun, 60)}" if descriptors.subject else "were taken as one series, and"
    )
    sentences = f"The samples {whose} were put in order of {shortened(descriptors.time, 60)}."
    if len(gaps := visits["elapsed"].dropna()):
        in_days = gaps.dtype.kind == "m"
        gaps = gaps / pd.Timedelta(days=1) if in_days else gaps
        sentences += (
            " A transition is a step from one visit to the next, whatever the interval "
            f"(median {gaps.median():.6g}, longest {gaps.max():.6g}{' days' * in_days})."
        )
    several = " A visit with several samples took their commonest cluster; in a tie, that of the best-fitting sample."
    return sentences + several * (not visits["on_path"].all())


def _ions(analysis: Analysis) -> str:
    assert analysis.ions is not None
    return (
        "For the Piper diagram (Piper 1944), the major ions were converted to meq/L"
        + f", taking those without units to be in {analysis.study.descriptors.ion_units}"
        * bool(analysis.study.descriptors.ion_units)
        + ", and any alkalinity counted as bicarbonate."
        + " Nitrate counted in the charge balance, but not in the diagram or water types." * ("NO3" in analysis.ions)
        + " Potassium was not measured." * ("K" not in analysis.ions)
    )


def result_findings(analysis: Analysis) -> list[str]:
    """Descriptions only: none of these is tested."""
    if analysis.n_clusters == 1:
        return []
    timed = [" ".join([_moves(analysis), *_periods(analysis)]).strip()] if "trajectories" in analysis.suited else []
    return timed + ([_water_types(analysis)] if "ions" in analysis.suited else [])


def _moves(analysis: Analysis) -> str:
    counts = analysis.transitions.to_numpy()
    if not (steps := counts.sum()):
        return ""
    moves = counts - np.diag(np.diag(counts))
    sentence = (
        f"In {np.trace(counts):,} of {counted(steps, 'step')} from one visit to the next, the cluster stays the same."
    )
    if np.count_nonzero(moves == moves.max()) == 1:
        origin, goal = np.add(np.unravel_index(moves.argmax(), moves.shape), 1)
        sentence += f" The commonest move is from cluster {origin} to {goal} ({counted(moves.max(), 'time')})."
    return sentence


def _periods(analysis: Analysis) -> list[str]:
    """The clusters that belong to the first or the last third of the study."""
    times, sentences = analysis.trajectories["time"], []
    first, last = times.quantile([1 / 3, 2 / 3], interpolation="nearest")
    for cluster, own in times.groupby(analysis.trajectories["cluster"]):
        since, until = own.quantile(1 - _MOST_OF, "lower"), own.quantile(_MOST_OF, "higher")
        if len(own) >= 10 and (since > last or until < first):
            when = f"{time_text(since)} or later" if since > last else f"{time_text(until)} or earlier"
            sentences.append(f"At least {_MOST_OF:.0%} of cluster {cluster}'s samples are from {when}.")
    return sentences[:3]


def _water_types(analysis: Analysis) -> str:
    assert analysis.ions is not None
    types = analysis.ions["water_type"].iloc[analysis.study.placed]
    parts = [
        f"{counts.index[0]} in cluster {cluster} ({counts.iloc[0]:,} of {counts.sum():,})"
        for cluster, own in types.groupby(analysis.samples["cluster"].to_numpy()[analysis.study.placed])
        if len(counts := own.value_counts())
    ]
    return f"The commonest water type is {', '.join(parts[:6])}{'; ions.csv has the rest' * (len(parts) > 6)}."
