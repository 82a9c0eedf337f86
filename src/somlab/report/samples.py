"""The samples that the page can find by name and list: all, or as many as leave it quick to open and to send."""

from collections.abc import Iterable

import numpy as np

from somlab.analysis.result import Analysis
from somlab.compute.compiler import Array
from somlab.report.groups import Grouping
from somlab.report.numbers import as_text
from somlab.report.packing import packed

MOST_SAMPLES, MOST_BYTES = 200_000, 2_000_000


def sample_scores(analysis: Analysis) -> dict[str, tuple[Array, str]]:
    """The last columns of the table of samples, each with its format."""
    scores = {"Distance": (analysis.study.match.distance.round(12), "#.3g")}
    if analysis.flatters_its_samples:
        scores["Held out"] = np.asarray(analysis.held_out.distances), "#.3g"
    if analysis.clusters.refits:
        scores["Stability"] = analysis.clusters.stability, ".0%"
    return scores


def sample_payload(analysis: Analysis, groupings: list[Grouping], scored: Iterable[tuple[Array, str]]) -> str:
    """A cytometer's events have no names, so none of them is held."""
    held = 0 if analysis.study.of_cells else min(len(analysis.table), MOST_SAMPLES)
    names = [" ".join(map(str, name)) if isinstance(name, tuple) else str(name) for name in analysis.table.index[:held]]
    scores = [_as_texts(values[:held], form) for values, form in scored] if held else []
    while True:
        columns = {
            "names": names[:held],
            "groups": [grouping.groups[:held].tolist() for grouping in groupings],
            "scores": [column[:held] for column in scores],
        }
        payload = packed(columns | {"lacking": _lacking(analysis, held)})
        if len(payload) <= MOST_BYTES:
            return payload
        held = int(float(f"{0.9 * held * MOST_BYTES / len(payload):.2g}"))  # a round number


def _as_texts(values: Array, form: str) -> list[str]:
    """`as_text` is slow, so it gets only the missing and the large values, which need it."""
    return [format(value, form) if value < 99 else as_text(value, form) for value in values.tolist()]


def _lacking(analysis: Analysis, held: int) -> str:
    total = max(len(analysis.table), analysis.som.metadata_.get("streamed_rows", 0))
    if held == total or analysis.study.of_cells:
        return ""
    which = "the first" if total == len(analysis.table) else "a random"
    return f"This page holds {which} {held:,} of the {total:,} samples; samples.csv has all."
