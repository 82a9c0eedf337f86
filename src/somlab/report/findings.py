"""What was found, in plain sentences."""

import numpy as np
import pandas as pd

from somlab.analysis.environment import MOST_TESTED_ROWS
from somlab.analysis.indicators import LEAST_INDVAL
from somlab.analysis.result import Analysis
from somlab.analysis.significance import LEVEL
from somlab.errors import counted
from somlab.figures.style import shortened
from somlab.report.populations import abundance_findings, population_findings
from somlab.report.prediction import prediction_finding
from somlab.report.prose import cluster_in_prose, in_prose, samples_sharing
from somlab.report.results import result_findings

UNSTABLE_BELOW = 0.7
_MOST_DESCRIBED = 10
_GOOD_MATCH, _BETTER_MATCH = 0.6, 0.1  # adjusted Rand indices


def variable_noun(analysis: Analysis) -> str:
    return "marker" if analysis.study.of_cells else "species" if analysis.community else "variable"


def sizes(analysis: Analysis) -> tuple[str, str]:
    """Such as '29 samples' and '27 species'."""
    return counted(len(analysis.study.placed), analysis.sample_noun), counted(
        analysis.table.shape[1], variable_noun(analysis)
    )


def findings(analysis: Analysis) -> list[str]:
    rows, cols = analysis.som.shape_
    samples, variables = sizes(analysis)
    of_distances = analysis.study.of_distances
    known = ", known only by their distances," if of_distances else f" with {variables}"
    sentences = [
        f"{samples}{known} went on a map of {rows} by {cols} units, "
        f"where similar {analysis.sample_noun}s lie close together."
        + " With no variables, there are no component planes or indicators."
        * of_distances,
        _fit(analysis),
        sampling_note(analysis),
        _left_out(analysis),
        _thinly_placed(analysis),
    ]
    if analysis.study.of_cells:
        sentences += [
            f"The map was divided into {counted(analysis.n_clusters, 'cluster')}.",
            *population_findings(analysis),
        ]
    else:
        sentences += [_outliers(analysis), " ".join([structure_sentence(analysis), _division(analysis)])]
        sentences += [_alternative(analysis), *_clusters(analysis)]
    sentences += [_stability(analysis), *abundance_findings(analysis), _environment(analysis), _subjects(analysis)]
    sentences += [*result_findings(analysis), prediction_finding(analysis)]
    return [sentence for sentence in sentences if sentence]


def _fit(analysis: Analysis) -> str:
    fit = analysis.held_out
    return (
        f"{'On held-out samples, the' if analysis.flatters_its_samples else 'The'} quantization error is "
        f"{round(fit.quantization_error, 12):.3g} and the topographic error {fit.topographic_error:.0%}."
    )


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


def _samples_are(names: pd.Index, most: int) -> str:
    if len(names) > most:
        return f"{len(names):,} samples are"
    return f"Sample {in_prose(names)} is" if len(names) == 1 else f"Samples {in_prose(names, most)} are"


def _thinly_placed(analysis: Analysis) -> str:
    """A sample that is matched on little lies close to some unit, and would pass for a typical one."""
    table, placed, rare = analysis.table, analysis.study.match.unit >= 0, analysis.study.descriptors.rare_species
    gappy = placed & (np.isnan(analysis.study.values).mean(axis=1) > 0.5)
    stripped = placed & (rare is not None and np.nansum(rare, axis=1) > np.nansum(table, axis=1))
    causes = {
        "the columns: the rest are missing": gappy,
        "the total: the rest is in rare species that were left out": stripped,
    }
    named = {cause: table.index[rows] for cause, rows in causes.items() if rows.any()}
    return " ".join(f"{_samples_are(names, 8)} placed by under half of {cause}." for cause, names in named.items())


def _outliers(analysis: Analysis) -> str:
    names = analysis.table.index[analysis.held_out.outliers]
    if names.empty:
        return ""
    unseen = ", when left out of its training" * analysis.flatters_its_samples
    return f"{_samples_are(names, 8)} unusually far from the map{unseen}."


def structure_sentence(analysis: Analysis) -> str:
    """The one verdict on groups, for the summary and the Quality section alike."""
    found = analysis.structure
    if found.verdict == "clusters":
        made = " The map's categories may be all that makes those gaps." * bool(analysis.study.categories)
        return f"The samples form distinct groups: {found.groups} groups have clear gaps between them.{made}"
    if found.verdict == "untested":
        return "There are too few samples to test for groups."
    few = " With so few samples, only a wide gap would show." * (len(analysis.study.placed) < 40)
    if found.verdict == "no gap":
        return f"No clear gap between groups of samples was found.{few}"
    together = f"The {'species' if analysis.community else 'variables'} vary together"
    if found.verdict == "gradient":
        return f"{together}, but no clear gap between groups of samples was found.{few}"
    return f"No cluster structure was found: no clear gap, and no stronger trend than with the columns shuffled.{few}"


def _division(analysis: Analysis) -> str:
    found, count = analysis.structure, analysis.n_clusters
    if count == 1:
        return "The map was not divided into clusters."
    caveat = {
        "clusters": ", so not every border between them is such a gap" * (count > found.groups),
        "gradient": ", which may be stretches of a gradient or groups that overlap",
        "none": ", which may mean nothing",
        "no gap": ", which may be stretches of a gradient, groups that overlap, or cuts through noise",
        "untested": "",
    }[found.verdict]
    return f"The map was divided into {count} clusters{caveat}."


def _alternative(analysis: Analysis) -> str:
    """Another number of clusters: one that a column of labels speaks for, or else the best of the finer ones."""
    count, widths = analysis.n_clusters, analysis.clusters.scores["silhouette"]
    if not analysis.clusters.chosen or analysis.structure.verdict in ("none", "untested") or count == 1:
        return ""
    agreement, matching = analysis.agreement, ""
    better = agreement.loc[:, agreement.max() >= np.maximum(_GOOD_MATCH, agreement.loc[count] + _BETTER_MATCH)]
    if better.size:
        other, name = better.stack().idxmax()
        matching = f", which match {in_prose([name])} better (adjusted Rand index {better.at[other, name]:.2f} "
        matching += f"against {better.at[count, name]:.2f})"
    elif (widths.index > count).any():
        other = widths[widths.index > count].idxmax()
    else:
        return ""
    return (
        f"Another reading is {other} clusters (--clusters {other}){matching}; "
        f"their silhouette is {widths[other]:.2f} against {widths[count]:.2f}."
    )


def _clusters(analysis: Analysis) -> list[str]:
    if analysis.n_clusters == 1:
        return []
    if analysis.structure.verdict == "none" and not analysis.indicators["marks"].any():
        return [f"No {variable_noun(analysis)} was shown to mark a cluster."] * _could_find_indicators(analysis)
    sentences = [_cluster(analysis, number) for number in range(1, min(analysis.n_clusters, _MOST_DESCRIBED) + 1)]
    return sentences + ["The other clusters are in the report's tables."] * (analysis.n_clusters > _MOST_DESCRIBED)


def _could_find_indicators(analysis: Analysis) -> bool:
    return 1 / (analysis.markers.permutations[1] + 1) <= LEVEL


def _cluster(analysis: Analysis, number: int) -> str:
    size = analysis.study.hits[analysis.clusters.of_units == number].sum()
    subject, table = cluster_in_prose(number, analysis.cluster_names, counted(size, "sample")), analysis.indicators
    if not size:
        return f"Cluster {number} is made of empty units."
    if analysis.study.of_distances:
        return (
            f"{subject} centres on sample {in_prose([analysis.medoids[number]])}." if number in analysis.medoids else ""
        )
    if analysis.community:
        return f"{subject} {_indicator_species(analysis, table[table['cluster'].eq(number).fillna(False)])}."
    # A description needs no test, but in a table with no structure it would describe noise.
    described = table["marks"].to_numpy() | (analysis.structure.verdict != "none")
    deviations = analysis.profiles[number][described].sort_values(key=abs, ascending=False)
    sides = {"high": deviations.index[deviations >= 0.5], "low": deviations.index[deviations <= -0.5]}
    traits = [f"{side} in {in_prose(names, 4)}" for side, names in sides.items() if len(names)]
    every = "every variable" if described.all() else "the variables that passed the test"
    return (
        f"{subject} is {', but '.join(traits)}."
        if traits
        else f"{subject} is within half a standard deviation of the average in {every}."
    )


def _indicator_species(analysis: Analysis, own: pd.DataFrame) -> str:
    strong = strongest_first(own[own["indval"] >= LEAST_INDVAL])
    if strong.empty:
        return f"has no species with an IndVal of {LEAST_INDVAL} or more"

    def named(species: pd.DataFrame, most: int) -> str:
        values = enumerate(species["indval"].items())
        words = [f"{shortened(name, 60)} ({'IndVal ' * (not rank)}{value:.2f})" for rank, (name, value) in values]
        return in_prose(words, most, letters=80)

    passed = strong["marks"]
    doubt = "not confirmed by the test"
    if not _could_find_indicators(analysis):
        doubt = "tested with too few shuffles" if analysis.markers.tested else "not tested"
    if not passed.any():
        return f"is best described by {named(strong.head(3), 3)}, {doubt}"
    stronger = strong[~passed.cummax()].head(3)
    return f"is marked by {named(strong[passed], 5)}" + (
        f"; stronger, but {doubt}: {named(stronger, 3)}" if len(stronger) else ""
    )


def _stability(analysis: Analysis) -> str:
    """Only as a warning: a cut of a gradient can be perfectly stable."""
    unsure = analysis.table.index[analysis.clusters.stability < UNSTABLE_BELOW]
    if unsure.empty:
        return ""
    return f"{_samples_are(unsure, 12)} in another cluster on over {1 - UNSTABLE_BELOW:.0%} of the refitted maps."


def _environment(analysis: Analysis) -> str:
    tested = analysis.environment.dropna(subset="p_value").sort_values("effect", ascending=False)
    by_ranks = analysis.differences.tests["q_value"].dropna() if "differences" in analysis.suited else pd.Series()
    passed = tested["q_value"] <= LEVEL  # the figures show the other test, and must not contradict these sentences
    disputed = passed != [by_ranks.get(("environment", name), q) <= LEVEL for name, q in tested["q_value"].items()]
    differing, alike = tested.index[passed & ~disputed], tested.index[~passed & ~disputed]
    sentences = []
    if len(differing):
        sentences.append(f"The clusters differ in {in_prose(differing, 8)}, which took no part in making the map.")
    if disputed.any():
        sentences.append(
            f"The evidence is mixed for {in_prose(tested.index[disputed], 8)}: "
            "of the test of means and that of ranks, only one shows a difference."
        )
    if len(alike):
        sentences.append(f"No difference between the clusters was shown in {in_prose(alike, 8)}.")
    untested = analysis.environment[analysis.environment["p_value"].isna()]["subject"].dropna()
    for unit, names in untested.groupby(untested):
        count = analysis.study.descriptors.count(str(unit))
        sentences.append(
            f"No test was made of {in_prose(names.index, 8)}, with one value for each {in_prose([unit])}: "
            f"{count:,} of those are too few."
        )
    if len(tested) and len(analysis.study.placed) > MOST_TESTED_ROWS:
        sentences.append(f"Each test took at most {MOST_TESTED_ROWS:,} random {analysis.sample_noun}s.")
    return " ".join(sentences)


def _subjects(analysis: Analysis) -> str:
    descriptors = analysis.study.descriptors
    used = (descriptors.replicates and not analysis.study.of_cells) or analysis.environment["p_value"].count()
    if not (subject := descriptors.subject) or not used:
        return ""
    return (
        f"{samples_sharing(descriptors, subject)} were tested as repeats of one subject, of which there are "
        f"{descriptors.count(subject):,} (--subject to change)."
    )
