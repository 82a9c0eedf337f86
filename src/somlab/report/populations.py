"""The summary's and the methods' sentences on populations and their abundance."""

from somlab.analysis import abundance, metaclustering
from somlab.analysis.result import Analysis
from somlab.analysis.significance import LEVEL
from somlab.figures.cytometry import percent
from somlab.figures.style import shortened
from somlab.report.prose import cluster_in_prose, in_prose

_MOST_DESCRIBED, _MOST_DIFFERENCES = 10, 4


def population_findings(analysis: Analysis) -> list[str]:
    table = analysis.populations.iloc[:, :3].sort_values("cells", ascending=False, kind="stable")
    sentences = [
        cluster_in_prose(row.Index, analysis.cluster_names, f"{percent(row.share)} of cells")
        + (f" is {row.label}." if row.label else " is not clearly high or low in any marker.")
        for row in table.head(_MOST_DESCRIBED).itertuples()
    ]
    if len(rest := table[_MOST_DESCRIBED:]):
        sentences.append(f"The other {len(rest)} hold {percent(rest['share'].sum())} of cells, and are in the table.")
    return sentences


def abundance_findings(analysis: Analysis) -> list[str]:
    return [_differences(analysis, name) for name in analysis.design_columns]


def _differences(analysis: Analysis, name: str) -> str:
    tests = analysis.differential.loc[name]
    across = f"Across {tests['files'].iloc[0]} {_replicates(analysis)}"
    differing = tests[tests["q_value"] <= LEVEL]
    if differing.empty:
        few = " With so few, even a large difference may not pass." if tests["files"].iloc[0] < 12 else ""
        return f"{across}, no cluster's share was shown to differ with {in_prose([name])}.{few}"
    largest = (differing["share_highest"] - differing["share_lowest"]).abs().nlargest(_MOST_DIFFERENCES)
    changes = [
        f"cluster {row.Index} (median {percent(row.share_lowest)} at {_level(row.lowest)} and "
        f"{percent(row.share_highest)} at {_level(row.highest)}, q = {row.q_value:.2g})"
        for row in differing.loc[largest.index].itertuples()
    ]
    named = in_prose(changes, _MOST_DIFFERENCES, len(differing), letters=160)
    return f"{across}, the share of {analysis.sample_noun}s differs with {in_prose([name])} in {named}."


def _level(value: object) -> str:
    return f"{value:g}" if isinstance(value, float) else shortened(value, 30)


def _replicates(analysis: Analysis) -> str:
    specimen = analysis.study.descriptors.specimen
    return "files" if specimen == "file" else f"values of {in_prose([specimen])}"


def count_method(analysis: Analysis) -> str:
    rows = len(analysis.study.placed)
    among = f" among {metaclustering.MOST_ROWS:,} random samples" * (rows > metaclustering.MOST_ROWS)
    return (
        f"The number of clusters was chosen by somlab's own rule: one more than the number of the tree's "
        f"{metaclustering.MOST_POPULATIONS - 1} highest forks that had a dip in density{among}, or lay above one that "
        f"had. A dip fell below {metaclustering.DIP_DENSITY:.0%} of the lower peak, and by {metaclustering.DIP_ERRORS} "
        f"standard errors (the deepest by {metaclustering.CLEAR_ERRORS}), along Fisher's discriminant between the "
        "fork's two branches, in a tube that held half of the narrower."
    )


def label_method(analysis: Analysis) -> str:
    return (
        "A cluster was labelled high or low in a variable if three quarters of it lay on that side of a threshold that "
        "Otsu's method set among the clusters' medians. Clusters beyond the 1st or 99th percentile set no threshold "
        "unless they alone stood clear of zero."
    ) * (analysis.has_populations and analysis.n_clusters > 1)


def abundance_method(analysis: Analysis) -> str:
    if not analysis.design_columns:
        return ""
    tests = analysis.differential.groupby("variable", sort=False).first()
    each = [f"{in_prose([name])} ({test} statistic)" for name, test in tests["test"].items()]
    paired = "".join(
        f" Those that share {in_prose([subject])} were repeats of one subject: the subjects' means were exchanged "
        "between subjects, and the deviations from them within each."
        for subject in tests["subject"].dropna().unique()
    )
    return (
        f"Each cluster's share was compared across the {len(analysis.abundance)} {_replicates(analysis)} "
        f"by {in_prose(each, 20, letters=100)}, one column at a time, in rank tests with {abundance.PERMUTATIONS:,} "
        f"permutations.{paired} The shares sum to one, so a rise in one cluster lowers the others."
    )
