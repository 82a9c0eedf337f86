"""A methods paragraph, written from the settings that the run used."""

from somlab import __version__
from somlab.analysis import environment, structure
from somlab.analysis.analyze import Analysis
from somlab.analysis.indicators import NULL_REFITS
from somlab.analysis.refits import MOST_ROWS, MOST_UNITS, RESAMPLED_SHARE
from somlab.errors import counted
from somlab.report.findings import sampling_note, sizes

_SCALINGS = {
    None: "was used unscaled",
    "standardize": "was standardised to mean 0 and standard deviation 1",
    "range": "was scaled to the range of each column",
    "max": "was divided by the maximum of each column",
    "total": "was converted to relative abundances",
    "wisconsin": "was given the Wisconsin double standardisation",
    "presence": "was reduced to presence and absence",
    "hellinger": "was Hellinger-transformed",
    "log1p": "was transformed to log(1 + x)",
}
_METRICS = {"braycurtis": "Bray-Curtis", "cosine": "cosine", "correlation": "correlation"}
_TRAINING = {
    "auto": "somlab's automatic training",
    "online": "Kohonen's online rule",
    "batch": "the batch algorithm",
}


def methods(analysis: Analysis) -> str:
    parts = [_map(analysis), sampling_note(analysis), _clusters(analysis), _structure(analysis)]
    parts += [_indicators(analysis), _environment(analysis)]
    if analysis.markers.test != "none" or analysis.environment["p_value"].notna().any():
        parts.append("P-values were adjusted to q-values by the method of Benjamini and Hochberg.")
    return " ".join(filter(None, parts))


def _map(analysis: Analysis) -> str:
    som, grid, quality = analysis.som, analysis.som.grid_, analysis.quality
    left_out = len(analysis.table) - len(analysis.study.placed)
    scaling = _SCALINGS.get(som.scaler_.name, f"was {som.scaler_.name}-transformed")
    layout = ("toroidal " * grid.toroidal) + ("hexagonal" if grid.hexagonal else "rectangular")
    return (
        f"The table ({', '.join(sizes(analysis))}"
        + f"; {counted(left_out, 'empty sample')} left out" * bool(left_out)
        + f") {scaling} and mapped with a self-organizing map of {grid.rows} by {grid.cols} {layout} units, using "
        f"{_METRICS.get(som.metric, som.metric.capitalize())} distance, a {som.neighborhood.replace('gau', 'Gau')} "
        f"neighbourhood and {_TRAINING[som.algorithm]} (somlab {__version__}, seed {som.random_state}). "
        + "Missing values were left out of the distances. "
        * analysis.study.rows.has_gaps
        + f"The quantization error was {quality.quantization_error:.3g} and the topographic error "
        f"{quality.topographic_error:.3f}."
    )


def _clusters(analysis: Analysis) -> str:
    clusters = analysis.clusters
    if not clusters.refits:
        return ""
    sampled = RESAMPLED_SHARE * len(analysis.study.placed) > MOST_ROWS
    share = f"{MOST_ROWS:,}" if sampled else f"{RESAMPLED_SHARE:.0%}"
    choice = "was set beforehand"
    if len(clusters.silhouettes) > 1:
        widest = clusters.silhouettes[clusters.count]
        choice = f"gave the widest mean silhouette ({widest:.2f}) among 2 to {max(clusters.silhouettes)}"
    return (
        f"Units were grouped into {clusters.count} contiguous clusters by the consensus of {clusters.refits} maps "
        f"of at most {MOST_UNITS} units, each trained on a random {share} "
        f"of the samples and cut by Ward's method, with close votes settled by the least sum of squares; "
        f"the number of clusters {choice}. "
        "A sample's stability is the share of those maps that put it in its cluster."
    )


def _structure(analysis: Analysis) -> str:
    found = analysis.structure
    if found.verdict == "untested":
        return ""
    return (
        f"The widest silhouette among Ward's cuts of the samples was compared with {structure.TRIALS} tables whose "
        f"columns were shuffled (p = {found.p_shuffled:.2f}) and {structure.TRIALS} uniform clouds with the same "
        f"principal variances (p = {found.p_smooth:.2f})."
    )


def _indicators(analysis: Analysis) -> str:
    markers = analysis.markers
    if markers.test == "none":
        return ""
    statistic = (
        "Each species' greatest indicator value (IndVal of Dufrêne and Legendre)"
        if analysis.community
        else "The share of each variable's variance that lies between clusters"
    )
    if markers.test == "refit":
        return (
            f"{statistic}, added to its value when the samples are reassigned to cluster means by the other columns, "
            f"was tested against {markers.shuffles:,} tables in which every column was shuffled "
            f"independently, with maps and clusters refitted to each (a consensus of {NULL_REFITS} maps). "
            "The observed value was capped at its upper quartile over like refits of the real table."
        )
    return (
        f"{statistic} was tested on held-out samples, sorted into clusters by a map refitted without them, against "
        f"{markers.shuffles:,} copies in which every column was shuffled independently and the samples sorted again."
    )


def _environment(analysis: Analysis) -> str:
    if analysis.environment["p_value"].isna().all():
        return ""
    sampled = len(analysis.study.placed) > environment.MOST_TESTED_ROWS
    return (
        "Descriptors that took no part in training were compared between clusters (eta squared for numbers, "
        f"Cramér's V squared for classes) with {environment.PERMUTATIONS} permutations"
        + f" of {environment.MOST_TESTED_ROWS:,} random samples" * sampled
        + ", which assumes that the samples are independent."
    )
