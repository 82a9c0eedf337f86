"""The methods' sentences on how the table became the values that were mapped."""

from typing import Any

import numpy as np

from somlab.analysis.result import Analysis
from somlab.errors import counted
from somlab.report.findings import sizes
from somlab.tables.cells import is_whole
from somlab.tables.cover_scales import title_of
from somlab.tables.table import recipe_in

_LEAST_COUNT = 100  # smaller numbers may be scores or percentages, whose total is no depth of sampling
_BELOW_LIMIT = {
    "half": "replaced by half that limit",
    "limit": "replaced by that limit",
    "zero": "set to zero",
    "missing": "treated as missing",
}


_COMPENSATION = {
    "own": "compensated with the spillover matrix of their own file",
    "given": "compensated with a separately supplied spillover matrix",
    "before": "already compensated when they were read",
    "no matrix": "not compensated, as no spillover was recorded",
    "none": "not compensated",
}


def _cytometry(record: dict[str, Any]) -> str:
    recipe, files = recipe_in(record), record.get("compensation", {})
    if not files:
        return ""
    scale = "had been transformed before export" if recipe.scaling == "none" else "were first put on a linear scale"
    ways = [_COMPENSATION[way] + f" ({counted(count, 'file')})" * (len(files) > 1) for way, count in files.items()]
    return (
        f" The markers were {', '.join(recipe.variables)}. Their values {scale}"
        + ", by each channel's recorded amplification and gain" * (recipe.scaling != "none")
        + f". Events were {' or '.join(ways)}; somlab gated none out."
    )


def _reading(record: dict[str, Any]) -> str:
    sentences = _cytometry(record) if record.get("cytometry") else ""
    for column, values in record.get("leave_out", {}).items():
        sentences += f" Entries whose {column} was {' or '.join(map(repr, values))} were excluded."
    if scale := record.get("cover_scale"):
        sentences += f" Cover codes were first converted to numbers on the {title_of(scale)} scale."
    if count := record.get("below_limit"):
        recipe = recipe_in(record)
        sentences += f" Values below a detection limit ({count:,} in all) were first {_BELOW_LIMIT[recipe.below_limit]}"
        estimated = any(decision.endswith("as its detection limit.") for decision in record.get("decisions", ()))
        sentences += "; where none was reported, the variable's least value stood for it." if estimated else "."
    return sentences


def _rare_species(analysis: Analysis) -> str:
    if not (rare := analysis.som.metadata_.get("rare_species")):
        return ""
    total, samples = analysis.table.shape[1] + len(rare["names"]), counted(rare["fewest"], "sample")
    return f"Species found in fewer than {samples} were left out ({len(rare['names']):,} of {total:,}). "


def _totals(analysis: Analysis) -> str:
    values, rare = analysis.study.values, analysis.study.descriptors.rare_species
    if not (analysis.community and is_whole(values) and np.nanmax(values) > _LEAST_COUNT):
        return ""
    totals = (np.nansum(values, axis=1) + (0 if rare is None else np.nansum(rare, axis=1)))[analysis.study.placed]
    return f" Sample totals ran from {totals.min():,.0f} to {totals.max():,.0f}; somlab rarefied none."


def preparation(analysis: Analysis) -> str:
    if analysis.study.of_distances:
        return f"The table was a matrix of the distances between {sizes(analysis)[0]}."
    left_out = len(analysis.table) - len(analysis.study.placed)
    return (
        _rare_species(analysis)
        + f"The table ({', '.join(sizes(analysis))}"
        + f"; {counted(left_out, 'empty sample')} left out" * bool(left_out)
        + f") was {analysis.som.scaler_.description}."
        + _reading(analysis.som.metadata_.get("reading", {}))
        + _totals(analysis)
    )
