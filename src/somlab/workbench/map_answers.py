"""What the page asks about the map: its views, its figures, its folder, and its training in the lab."""

import shutil
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from secrets import token_hex
from time import sleep
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
from scipy.cluster.hierarchy import dendrogram

from somlab.analysis.clusters import MOST_CLUSTERS
from somlab.analysis.descriptors import is_measured
from somlab.analysis.partitions import cut
from somlab.analysis.result import Analysis
from somlab.errors import SomlabError
from somlab.figures.export import Drawing, all_figures, names_in_figures
from somlab.figures.files import PRINT_DPI, drawn, figure_files, file_at_width, fonts_for, width_in_mm
from somlab.figures.overview import overview_caption
from somlab.lab.replay import why_not
from somlab.report.captions import captions
from somlab.report.page import render_map, render_views
from somlab.workbench.asking import Answer, Asking
from somlab.workbench.desk import beside_the_user
from somlab.workflow.result import MapResult

_SLIDER_CLUSTERS = 12
_PAINTING_SECONDS = 0.15  # the statistics wait so long, or on two cores they would slow the browser as it draws the map
_TITLES = {
    "overview": "Overview for a paper",
    "samples": "Samples on the map",
    "hits": "Samples in each unit",
    "umatrix": "U-matrix",
    "planes": "Component planes",
    "profiles": "What marks each cluster",
    "boxes": "Box plots by cluster",
    "variables": "The variables by cluster",
    "environment": "Environment on the map",
    "comparison": "Beside the ordinations",
    "prediction": "Prediction",
    "dendrogram": "Dendrogram of the clusters",
    "structuring": "Structuring index",
    "projection": "Sammon's projection",
    "training": "Training error",
    "timeline": "Clusters through time",
    "trajectories": "Paths across the map",
    "sites": "The sites by their coordinates",
    "piper": "Piper diagram",
    "heatmap": "Heat map of the populations",
    "stars": "Star plots",
}


def map_views(asking: Asking) -> Answer:
    """The map is sent as soon as it has its clusters, and the answer has the statistics too."""

    def send_early(analysis: Analysis) -> None:
        asking.send({"early": _about(analysis, render_map(analysis))})
        sleep(_PAINTING_SECONDS)

    result = asking.desk.result(asking.work, asking.watcher, send_early)
    analysis = result.analysis
    html, figures = render_views(analysis, result.shapes, asking.plain), all_figures(analysis)
    described = captions(analysis) | ({"overview": overview_caption(analysis)} if "overview" in figures else {})
    names = sorted(figures, key=lambda name: [*_TITLES, name].index(name))
    return _about(analysis, html) | {
        "figures": [{"name": name, "title": _title(name), "caption": described.get(name, "")} for name in names],
        "decisions": [asking.plain(text) for text in asking.watcher.decisions if text not in result.table.decisions],
        "command": result.command,
        "python": _python_lines(result),
    }


def _title(stem: str) -> str:
    """Such as "Classes: habitat", from "classes-1-habitat"."""
    kind, *words = stem.split("-")
    return _TITLES.get(stem, f"{kind.capitalize()}: {' '.join(words[1:] or words)}" if words else stem.capitalize())


def _about(analysis: Analysis, html: str) -> Answer:
    som, count, descriptors = analysis.som, analysis.n_clusters, analysis.study.descriptors
    most = min(max(_SLIDER_CLUSTERS, count + count // 2), int(np.count_nonzero(analysis.study.hits)), MOST_CLUSTERS)
    return {
        "html": html,
        "shape": som.shape_,
        "scaling": som.scaler_.name or "none",
        "clusters": count,
        "mostClusters": most,
        "tree": _top_of_tree(analysis, most),
        "variables": analysis.table.shape[1],
        "labels": [
            {"name": str(name), "measured": is_measured(column), "identifier": name in descriptors.identifiers}
            for name, column in analysis.labels.items()
        ],
        "predictedKind": analysis.target and analysis.target.kind,
        "whyNotWatch": why_not(som, len(analysis.table)),
    }


def _top_of_tree(analysis: Analysis, most: int) -> dict[str, Any] | None:
    """The last forks, as lines on leaves 10 apart, and for each leaf the map's cluster of most of what it holds."""
    tree, study = analysis.clusters.tree, analysis.study
    count, most = len(tree.linkage) + 1, min(most, len(tree.linkage) + 1)
    if most < 2:
        return None
    lines = dendrogram(tree.linkage, most, "lastp", no_plot=True)
    clusters = analysis.clusters.of_units[study.match.unit[study.witnesses] if tree.units is None else tree.units]
    branches, leaves = cut(tree.linkage, most), []
    for node in lines["leaves"]:
        while node >= count:
            node = int(tree.linkage[node - count, 0])
        leaves.append(int(np.bincount(clusters[branches == branches[node]]).argmax()))
    return {"across": lines["icoord"], "heights": np.asarray(lines["dcoord"]).tolist(), "leaves": leaves}


def _python_lines(result: MapResult) -> str:
    sources = beside_the_user(result.sources)
    keywords = {"env": sources.env and str(sources.env), "env_sheet": sources.env_sheet}
    keywords |= sources.reading.keywords() | result.options.keywords()
    words = [
        repr(str(sources.paths[0])),
        *(f"{name}={value!r}" for name, value in keywords.items() if value is not None),
    ]
    arguments = words[0] if len(words) == 1 else "".join(f"\n    {word}," for word in words) + "\n"
    return f"from somlab import map_table\n\nresult = map_table({arguments})\nresult.save()"


def figure(asking: Asking) -> Answer:
    result = asking.desk.result(asking.work, asking.watcher)
    return figure_file(asking, all_figures(result.analysis), names_in_figures(result.analysis), result.title)


def figure_file(asking: Asking, figures: dict[str, Drawing], names: Iterable[object], title: str) -> Answer:
    """Held for the page to fetch. The answer has the figure's own width, and any warning about fonts."""
    asked, told = asking.asked, len(asking.watcher.decisions)
    if asked.figure not in figures:
        raise SomlabError("This map has no such figure: choose another.")

    def draw(greyscale: bool) -> Any:
        asking.watcher.progress("Drawing")  # it may have been given up while it waited its turn
        return figures[asked.figure](greyscale=greyscale)

    with drawn(partial(draw, asking.work.map_options.greyscale), fonts_for(names)) as whole:
        if asked.format == "page":
            content = figure_files(whole, [], PRINT_DPI, embedded=True)["page"]
        else:
            content = file_at_width(whole, asked.format, asked.millimetres or width_in_mm(whole))
        width = width_in_mm(whole)
    name = f"{Path(title).stem}-{asked.figure}.{asked.format.replace('page', 'png')}"
    notes = asking.watcher.decisions[told:]
    return {"file": asking.desk.store.add(name, content), "millimetres": round(width), "notes": notes}


def folder(asking: Asking) -> Answer:
    """Written beside the table, as the command does, since a result's manifest records where its input lay."""
    result, watcher = asking.desk.result(asking.work, asking.watcher), asking.watcher
    table = asking.desk.table_path(asking.work)
    scratch, name = table.parent / token_hex(8), f"{table.stem}-map"
    try:
        result.save(scratch, on_event=watcher.listener, cancel=watcher.cancel)
        with asking.desk.store.adding(f"{name}.zip") as (path, held), ZipFile(path, "w", ZIP_DEFLATED) as archive:
            for file in sorted(file for file in scratch.rglob("*") if file.is_file()):
                archive.write(file, name / file.relative_to(scratch))
    finally:
        shutil.rmtree(scratch, ignore_errors=True)
    return {"file": held}


def watch(asking: Asking) -> Answer:
    result = asking.desk.result(asking.work, asking.watcher)
    asking.watcher.progress("Setting up the lab")
    return {"address": "lab/" + asking.desk.replays.add(result.som, result.analysis.table, result.title)}
