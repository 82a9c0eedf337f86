"""A methods paragraph, written from the settings that the run used."""

from somlab.analysis import environment, refits, structure
from somlab.analysis.clusters import KMEANS_STARTS
from somlab.analysis.indicators import LEAST_INDVAL
from somlab.analysis.quality import HeldOut, Quality
from somlab.analysis.result import Analysis
from somlab.analysis.significance import LEVEL, PERMUTATIONS
from somlab.errors import counted
from somlab.estimators.held_out import FOLDS
from somlab.estimators.som import SOM
from somlab.figures.overview import overview_caption
from somlab.report.captions import captions
from somlab.report.findings import sampling_note, variable_noun
from somlab.report.populations import abundance_method, count_method, label_method
from somlab.report.prediction import prediction_method
from somlab.report.preparation import preparation
from somlab.report.prose import in_prose, samples_sharing
from somlab.report.references import references
from somlab.report.results import result_methods
from somlab.version import __version__


def methods(analysis: Analysis) -> list[str]:
    """A paragraph each on the map, the clusters, the groups and the tests."""
    tests = [_indicators(analysis), _environment(analysis)]
    if any(tests):
        tests.append(_subjects(analysis))
    if any(tests := [*tests, abundance_method(analysis)]):
        tests.append("P-values were adjusted to q-values for the false discovery rate (Benjamini and Hochberg 1995).")
    paragraphs = [
        [preparation(analysis), _map(analysis), _training(analysis.som), sampling_note(analysis), _fit(analysis)],
        [_clusters(analysis), _stability(analysis), label_method(analysis)],
        [_structure(analysis), _count(analysis)],
        tests,
        *result_methods(analysis),
        [prediction_method(analysis)],
    ]
    return [" ".join(filter(None, sentences)) for sentences in paragraphs if any(sentences)]


def methods_file(analysis: Analysis, command: str) -> str:
    """The methods, the figures' captions and the references as plain text, to paste into a paper."""
    paragraphs = methods(analysis)
    parts = ["Methods", *paragraphs]
    if analysis.has_indicators:
        parts += ["Caption for figures/overview", overview_caption(analysis)]
    parts += ["Other captions", *(f"figures/{stem}: {text}" for stem, text in captions(analysis).items())]
    return "\n\n".join([*parts, "References", *references(" ".join(paragraphs)), "Command", command]) + "\n"


def _map(analysis: Analysis) -> str:
    som, grid, gaps = analysis.som, analysis.som.grid_, int(analysis.table.isna().to_numpy().sum())
    kind = "self-organizing map (Kohonen 1982)"
    if analysis.study.of_distances:
        kind = f"relational {kind}, whose units are weighted means of the samples (Hammer and Hasenfuss 2010),"
    layout = ("toroidal " * grid.toroidal) + ("hexagonal" if grid.hexagonal else "rectangular")
    return (
        f"It was mapped with a {kind} of {grid.rows} by {grid.cols} {layout} "
        f"units in somlab {__version__} (seed {som.random_state}), using "
        f"{som.metric_.title} distance and a {som.neighborhood.replace('gau', 'Gau')} "
        "neighbourhood."
        + _layers(analysis)
        + f" Missing values ({gaps:,} of {analysis.table.size:,}) were left out of the distances." * bool(gaps)
    )


def _layers(analysis: Analysis) -> str:
    if not analysis.som._is_layered:
        return ""
    weights = [f"{layer.weight:g}" for layer in analysis.som._layers()]
    balance = f" The layers' distances were brought to one mean, and then weighted {in_prose(weights, 30)}."
    coding = " Each category was coded as a variable of 0 and 1 for each of its levels."
    return balance * (len(weights) > 1) + coding * bool(analysis.study.categories)


def _training(som: SOM) -> str:
    """What "auto" did depends on the table's size, so this goes by what `fit_with_curve` saw."""
    if not (run := som.metadata_.get("training_run")):
        return f"It was trained with the algorithm '{som.algorithm}'."
    epochs = counted(run["epochs"], "epoch")
    radius = "The neighbourhood's radius (its standard deviation, in unit spacings) went from {:g} to {:g}"
    radius = radius.format(*run["radius"])
    steps = "in equal steps" if 0 in run["radius"] else "geometrically"
    if not run["online"]:
        return (
            f"It was trained from the plane of the first two principal components by the batch algorithm "
            f"(Kohonen 2013) for {epochs}. {radius}, {steps}."
            + " An epoch used a random subset of the samples where they far outnumbered the units."
            * (som.algorithm == "auto")
        )
    return (
        f"The units started at randomly drawn samples, and were trained by the online rule for {epochs}, each of every "
        f"sample in random order. {radius} and the learning rate from {run['learning_rate'][0]:g} to "
        f"{run['learning_rate'][1]:g}, {steps}: half of the way in the first quarter of the steps (ordering), and half "
        "in the rest (tuning)."
        + " Between the two, the map was mirrored to face along the principal axes."
        * (som.algorithm == "auto")
    )


def _fit(analysis: Analysis) -> str:
    def errors(fit: HeldOut | Quality) -> tuple[str, str]:
        return f"{round(fit.quantization_error, 12):.3g}", f"{fit.topographic_error:.3f}"

    if not analysis.flatters_its_samples:
        return "The quantization error was {} and the topographic error (Kiviluoto 1996) {}.".format(
            *errors(analysis.quality)
        )
    return (
        "On samples held out in {}-fold cross-validation, the quantization error was {} and the topographic error "
        "(Kiviluoto 1996) {}; on the training samples they were {} and {}."
    ).format(FOLDS, *errors(analysis.held_out), *errors(analysis.quality))


def _witnesses(analysis: Analysis) -> str:
    count = len(analysis.study.witnesses)
    return "the samples" if count == len(analysis.study.placed) else f"{count:,} random samples"


def _clusters(analysis: Analysis) -> str:
    clusters, count = analysis.clusters, analysis.n_clusters
    if count == 1:
        return ""
    by_majority = "Each unit took the cluster of most of its samples, or with none or a tie, that of the nearest mean."
    units = (
        "In a two-level clustering (Vesanto and Alhoniemi 2000), the prototypes of all units, unweighted and in "
        f"Euclidean distance, were divided into {count} clusters by"
    )
    method = {
        "samples": f"Ward's method (Ward 1963; ward.D2 in R) divided {_witnesses(analysis)} into {count} clusters, "
        f"in the map's distance. {by_majority}",
        "consensus": f"Consensus clustering (Monti et al. 2003) divided {_witnesses(analysis)} into {count} clusters: "
        f"average linkage on the share of the refitted maps, described below, that separated each two. {by_majority}",
        "ward": f"{units} Ward's method (Ward 1963; ward.D2 in R).",
        "average": f"{units} average linkage (UPGMA).",
        "populations": f"The prototypes of the occupied units, unweighted and in Euclidean distance, were divided into "
        f"{count} clusters by average linkage, which FlowSOM's metaclustering also rests on (Van Gassen et al. 2015).",
        "kmeans": f"{units} k-means (the best of {KMEANS_STARTS} starts).",
        "own": f"The units' {count} clusters were given beforehand.",
    }[clusters.method]
    return (
        f"{method} The mean silhouette (Rousseeuw 1987) of {_witnesses(analysis)} in the map's clusters was "
        f"{clusters.scores.at[count, 'silhouette']:.2f}, and the Davies-Bouldin index (Davies and Bouldin 1979) "
        f"{clusters.scores.at[count, 'davies_bouldin']:.2f}."
    )


def _count(analysis: Analysis) -> str:
    if analysis.n_clusters == 1 or analysis.clusters.method == "own":
        return ""
    if not analysis.clusters.chosen:
        return "The number of clusters was set beforehand."
    if analysis.clusters.method == "populations":
        return count_method(analysis)
    if len(cuts := analysis.structure.cuts) == 1 or analysis.structure.verdict == "none":
        return "Nothing spoke for more than two clusters."
    return (
        f"The number of clusters was chosen among the cuts into 2 to {cuts.index.max()} of that tree, "
        "as the largest of three: that with the widest silhouette, the fewest that showed all the gaps, "
        f"and the most in which every two clusters reached p ≤ {structure.COUNT_LEVEL} in that test."
    )


def _stability(analysis: Analysis) -> str:
    if not analysis.clusters.refits:
        return ""
    grid, placed, rows = refits.refit_grid(analysis.som.grid_), len(analysis.study.placed), analysis.study.refit_rows
    share = (
        f"{refits.MOST_ROWS:,}"
        if refits.RESAMPLED_SHARE * placed > refits.MOST_ROWS
        else f"{refits.RESAMPLED_SHARE:.0%}"
    )
    return (
        f"A sample's stability is the share of {analysis.clusters.refits} refitted maps that put it in the "
        f"corresponding cluster. Each had {grid.rows} by {grid.cols} units, was trained online on a random {share} of "
        f"the samples ({refits.PASSES} epochs or {refits.MOST_STEPS:,} steps if fewer; "
        f"radius {max(grid.shape) / 2:g} to "
        f"{refits.LAST_RADIUS}, rate {refits.RATE[0]} to {refits.RATE[1]}), and was cut by Ward's method (Ward 1963) "
        "with its units weighted by their samples."
        + f" These maps saw the first {rows.n_features} principal coordinates."
        * (rows is not analysis.study.rows)
    )


def _structure(analysis: Analysis) -> str:
    if analysis.study.of_cells or (found := analysis.structure).verdict == "untested":
        return ""
    outcome = f"Gaps separated {found.groups} groups."
    if found.verdict != "clusters":
        outcome = "No group was separated from the rest."
    if found.verdict in ("gradient", "none"):
        outcome += (
            f" The first principal axis was compared with those of "
            f"{structure.SHUFFLES} tables with each column shuffled "
            f"(Buja and Eyuboglu 1992; p = {found.p_shuffled:.2f})."
        )
    return (
        f"To tell groups from a gradient, every two clusters of {structure.FEWEST_MEMBERS} or more in each cut of "
        f"Ward's tree of {_witnesses(analysis)} were projected on the line through their means, each sample left out "
        "of its own. They had a gap if more disjunct than two parts of a uniform distribution (Sneath 1977; "
        f"p ≤ {structure.GAP_LEVEL}), and if the density between them fell to {structure.GAP_DENSITY:.0%} of the lower "
        "peak (a Gaussian kernel of a tenth of the distance between their medians, with half a sample added). "
        + outcome
    )


def _indicators(analysis: Analysis) -> str:
    markers, noun = analysis.markers, variable_noun(analysis)
    if not markers.tested:
        return ""
    statistic = (
        "its greatest indicator value (IndVal; Dufrêne and Legendre 1997) in them"
        if analysis.community
        else "its sum of squares between them"
    )
    fewest, most = markers.permutations
    in_folds = markers.folds < len(set(analysis.study.variable_of[markers.table["p_value"].notna()]))
    return (
        f"Because the clusters were made from the same data, each {noun} was left out"
        + f" (in one of {markers.folds} sets)" * in_folds
        + f", the rest were scaled and divided into {in_prose(markers.cuts)} clusters by Ward's method "
        "(Ward 1963), and "
        + statistic
        + ", averaged over those cuts," * (len(markers.cuts) > 1)
        + f" was tested with {fewest:,} permutations"
        + f" of {markers.rows:,} random samples" * (markers.rows < len(analysis.study.placed))
        + f", or up to {most:,} for the smallest p-values and close calls" * (most > fewest)
        + f". A {noun} marked its cluster on the map if it had q ≤ {LEVEL}"
        + f", an IndVal there of {LEAST_INDVAL} or more," * analysis.community
        + f" and p ≤ {LEVEL} in the usual (circular) permutation test of the map's own clusters."
    )


def _environment(analysis: Analysis) -> str:
    if analysis.environment["p_value"].isna().all():
        return ""
    sampled = len(analysis.study.placed) > environment.MOST_TESTED_ROWS
    return (
        "Descriptors that took no part in training were compared between clusters (eta squared for numbers, "
        f"Cramér's V squared for classes) with {PERMUTATIONS} permutations"
        + f" of {environment.MOST_TESTED_ROWS:,} random samples" * sampled
        + "."
    )


def _subjects(analysis: Analysis) -> str:
    descriptors, used = analysis.study.descriptors, analysis.environment.dropna(subset="p_value")["subject"].dropna()
    if descriptors.is_series:
        return (
            "As the samples form one series, a descriptor was permuted only by shifting it along that series, which "
            "was reflected at its ends. A short series allows fewer shifts than that number, and then all were used. "
            "The other tests took the samples as independent."
        )
    if not (subject := descriptors.subject) or not (descriptors.replicates or len(used)):
        return "The tests assume that the samples are independent."
    others = [
        f"{in_prose(names.index)} as whole units of {in_prose([unit])}"
        for unit, names in used.groupby(used)
        if unit != subject
    ]
    return (
        f"{samples_sharing(descriptors, subject)} were repeats of one of {descriptors.count(subject):,} subjects. "
        + ("The permutations" if descriptors.replicates else "For the descriptors, the permutations")
        + " exchanged the subjects' means between subjects, and the deviations from them within each, so that a column "
        "that is constant within subjects moved as whole subjects"
        + "".join(f", and {each}" for each in others)
        + (
            ". The test for gaps counted subjects, not samples."
            if descriptors.replicates
            else ". The other tests took the samples as independent."
        )
    )
