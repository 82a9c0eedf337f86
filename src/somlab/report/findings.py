"""What was found, in plain sentences."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from somlab.analysis.analyze import Analysis
from somlab.analysis.significance import LEVEL
from somlab.errors import counted
from somlab.figures.style import shortened

UNSTABLE_BELOW = 0.7
_MOST_DESCRIBED = 10


def in_prose(names: Iterable[object], most: int = 5, total: int | None = None) -> str:
    """'a, b and c', with a count of any beyond `most`."""
    names = list(names)
    shown = [shortened(name, 60) for name in names[: most + (len(names) == most + 1)]]  # never "and 1 more"
    if rest := (total or len(names)) - len(shown):
        shown.append(f"{rest:,} more")
    return " and ".join(filter(None, [", ".join(shown[:-1]), shown[-1]]))


def variable_noun(analysis: Analysis) -> str:
    return "species" if analysis.community else "variable"


def sizes(analysis: Analysis) -> tuple[str, str]:
    """Such as '29 samples' and '27 species'."""
    return counted(len(analysis.study.placed), "sample"), counted(analysis.table.shape[1], variable_noun(analysis))


def findings(analysis: Analysis) -> list[str]:
    rows, cols = analysis.som.shape_
    samples, variables = sizes(analysis)
    sentences = [
        f"{samples} with {variables} "
        f"went on a map of {rows} by {cols} units, where similar samples lie close together.",
        sampling_note(analysis),
        _left_out(analysis),
        _structure(analysis),
        *_clusters(analysis),
        _stability(analysis),
        _environment(analysis),
    ]
    return [sentence for sentence in sentences if sentence]


def sampling_note(analysis: Analysis) -> str:
    total = analysis.som.metadata_.get("streamed_rows", 0)
    if total <= len(analysis.table):
        return ""
    described = len(analysis.table)
    return f"The map was fitted to the whole table of {total:,} rows; the analysis describes a random {described:,}."


def strongest_first(indicators: pd.DataFrame) -> pd.DataFrame:
    strength = indicators["deviation"].abs() if "deviation" in indicators else indicators["indval"]
    return indicators.iloc[np.argsort(-strength.to_numpy(), kind="stable")]


def _left_out(analysis: Analysis) -> str:
    names = analysis.table.index[analysis.study.match.unit < 0]
    if names.empty:
        return ""
    subject = "Sample {} is" if len(names) == 1 else "Samples {} are"
    return f"{subject.format(in_prose(names[:8], 8, len(names)))} empty or all missing, and so not on the map."


def _structure(analysis: Analysis) -> str:
    if analysis.n_clusters == 1:
        return "The map was not divided into clusters."
    clusters = counted(analysis.n_clusters, "cluster")
    return {
        "clusters": f"The samples form distinct groups, and the map was divided into {clusters}.",
        "gradient": "The samples differ in an orderly way, but no clear gaps between groups were found: "
        f"the {clusters} may be stretches of a gradient."
        + " With so few samples, only a wide gap would show."
        * (len(analysis.study.placed) < 20),
        "none": "No cluster structure was found: the table groups no better than with its columns shuffled. "
        f"The {clusters} are only a way to divide the map.",
        "untested": f"The map was divided into {clusters}. There are too few samples to test whether they are real.",
    }[analysis.structure.verdict]


def _clusters(analysis: Analysis) -> list[str]:
    if analysis.n_clusters == 1:
        return []
    if analysis.structure.verdict == "none" and not (analysis.indicators["q_value"] <= LEVEL).any():
        return [f"No {variable_noun(analysis)} marks a cluster beyond chance."] * _could_find_indicators(analysis)
    return [_cluster(analysis, number) for number in range(1, min(analysis.n_clusters, _MOST_DESCRIBED) + 1)]


def _could_find_indicators(analysis: Analysis) -> bool:
    return 1 / (analysis.markers.shuffles + 1) <= LEVEL


def _cluster(analysis: Analysis, number: int) -> str:
    size = analysis.study.hits[analysis.clusters.of_units == number].sum()
    subject, table = f"Cluster {number} ({counted(size, 'sample')})", analysis.indicators
    if analysis.community:
        if analysis.markers.test == "none":
            return f"{subject} was not tested for indicators."
        own = strongest_first(table[table["cluster"].eq(number).fillna(False)])
        if (sure := own[own["q_value"] <= LEVEL]).size:
            return f"{subject} is marked by {in_prose(sure.index)}."
        if (likely := own[own["p_value"] <= LEVEL]).size and analysis.structure.verdict != "none":
            return f"{subject} may be marked by {in_prose(likely.index)}, but among so many tests that may be chance."
        if not _could_find_indicators(analysis):
            return f"{subject} was tested with too few shuffles for any indicator species to be found."
        return f"{subject} has no indicator species beyond chance."
    # A description needs no test, but in a table with no structure it would describe noise.
    described = (table["q_value"].to_numpy() <= LEVEL) | (analysis.structure.verdict != "none")
    deviations = analysis.profiles[number][described].sort_values(key=abs, ascending=False)
    sides = {"high": deviations.index[deviations >= 0.5], "low": deviations.index[deviations <= -0.5]}
    traits = [f"{side} in {in_prose(names, 4)}" for side, names in sides.items() if len(names)]
    return (
        f"{subject} is {', but '.join(traits)}."
        if traits
        else f"{subject} has no variable that sets it apart from the average."
    )


def _stability(analysis: Analysis) -> str:
    if not analysis.clusters.refits:
        return ""
    unsure = analysis.table.index[analysis.clusters.stability < UNSTABLE_BELOW]
    rule = f"in {UNSTABLE_BELOW:.0%} or more of {analysis.clusters.refits} refitted maps"
    if unsure.empty:
        return f"Every sample kept its cluster {rule}."
    placed = len(analysis.study.placed)
    others = f" The less certain: {in_prose(unsure, 12)}." if len(unsure) <= 12 else ""
    return f"{placed - len(unsure):,} of the {placed:,} samples kept their cluster {rule}.{others}"


def _environment(analysis: Analysis) -> str:
    tested = analysis.environment.dropna(subset="p_value").sort_values("effect", ascending=False)
    differing, alike = tested.index[tested["q_value"] <= LEVEL], tested.index[tested["q_value"] > LEVEL]
    sentences = []
    if len(differing):
        sentences.append(f"The clusters differ in {in_prose(differing, 8)}, which took no part in making the map.")
    if len(alike):
        sentences.append(f"No difference between the clusters was found in {in_prose(alike, 8)}.")
    return " ".join(sentences)
