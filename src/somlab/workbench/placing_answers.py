"""What the page asks about new samples, on this table's map or on a saved one."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from somlab.errors import SomlabError, counted, listed, quiet
from somlab.estimators import placing
from somlab.estimators.predicting import environment_of
from somlab.estimators.som import SOM
from somlab.figures.export import Drawing, with_cluster_names
from somlab.figures.maps import draw_hits
from somlab.figures.names import MOST_NAMED_SAMPLES, draw_names
from somlab.storage.safe_csv import csv_file
from somlab.workbench.asking import Answer, Asking
from somlab.workbench.map_answers import figure_file
from somlab.workbench.saved import Saved, open_saved
from somlab.workbench.work import read_options
from somlab.workflow.placing import write_placed
from somlab.workflow.sources import shell_line

_MOST_LISTED_ROWS, _MOST_LISTED_COLUMNS = 500, 60
_NOVELTY = "A novelty above 1 means that a sample lies further from the map than its own samples do."
_TITLES = {
    "placed": "The new samples on the map",
    "samples": "The map's own samples",
    "hits": "The map's own samples in each unit",
    "umatrix": "U-matrix",
    "planes": "Component planes",
}
# The columns of the CSV file that the page shows, before any predicted variables.
_HEADINGS = {
    "predicted": "Predicted",
    "probability": "Probability",
    "cluster": "Cluster",
    "unit": "Unit",
    "row": "Row",
    "col": "Column",
    "distance": "Distance",
    "novelty": "Novelty",
}


def _saved(asking: Asking) -> Saved:
    desk, work = asking.desk, asking.work
    if work.saved:
        path = desk.store.path(work.saved.key)
        return desk.kept("saved", None, path, asking.watcher, lambda: open_saved(path))
    result = desk.result(work, asking.watcher)
    units = result.analysis.samples["unit"] if len(result.analysis.table) <= MOST_NAMED_SAMPLES else None
    return Saved(result.som, result.title, f"{Path(result.title).stem}-map", units=units)


def _placed(asking: Asking, som: SOM, fresh: Path) -> pd.DataFrame:
    asking.watcher.progress("Placing")
    return placing.place(som, placing.read_for(som, fresh, read_options(asking.work.fresh_reading)))


def _figures(saved: Saved, fresh_units: pd.Series | None) -> dict[str, Drawing]:
    plot = saved.som.plot

    def on_the_map(units: pd.Series, greyscale: bool) -> Any:
        found, palette = units.to_numpy(np.intp), plot.palette(greyscale)
        if len(found) <= MOST_NAMED_SAMPLES:
            return draw_names(plot.lattice, found, units.index, None, palette)
        return draw_hits(plot.lattice, np.bincount(found[found >= 0], minlength=saved.som.grid_.n_units), None, palette)

    figures: dict[str, Callable[..., Any] | None] = {
        "placed": None if fresh_units is None else partial(on_the_map, fresh_units),
        "samples": None if saved.units is None else partial(on_the_map, saved.units),
        "hits": plot.hits if len(saved.som.labels_) else None,
        "umatrix": plot.umatrix,
        "planes": None if saved.som.metric_.relational else plot.planes,
    }
    return with_cluster_names({name: draw for name, draw in figures.items() if draw}, saved.cluster_names)


def place(asking: Asking) -> Answer:
    """The map in a sentence, and if there are new samples, the command's own table of them."""
    saved, work, store = _saved(asking), asking.work, asking.desk.store
    answer: Answer = {
        "about": _about(saved, bool(work.saved)),
        "methods": saved.methods,
        "question": None,
        "placed": None,
    }
    units, told = None, len(asking.watcher.decisions)
    if work.fresh:
        fresh = store.path(work.fresh.key)
        try:
            placed = _placed(asking, saved.som, fresh)
        except SomlabError as trouble:
            answer["question"] = asking.question(trouble, work.fresh_reading, {})
        else:
            with store.adding(f"{fresh.stem}-placed.csv") as (target, held), csv_file(target) as stream:
                summary = write_placed(placed, stream)
            flags, units = read_options(work.fresh_reading).flags(), placed["unit"]
            words = ["somlab", "place", saved.on_disk, fresh.name, *flags, "-o", held["name"]]
            answer["placed"] = _listing(placed, saved) | {
                "summary": summary,
                "decisions": list(map(asking.plain, asking.watcher.decisions[told:])),
                "file": held,
                "command": shell_line(words),
            }
    figures = [{"name": name, "title": _TITLES[name], "caption": ""} for name in _figures(saved, units)]
    return answer | {"figures": figures}


def _about(saved: Saved, is_saved: bool) -> str:
    som = saved.som
    clusters, noun = len(set(som.metadata_.get("unit_clusters", ()))), "variable"
    text = f"The {'saved ' * is_saved}map of {saved.title} has {som.shape_[0]} by {som.shape_[1]} units"
    text += f" in {counted(clusters, 'cluster')}" * bool(clusters)
    if som.metric_.relational:
        text += f". Give each new sample's distances to its {counted(som.n_features_in_, 'sample')}."
    else:
        noun = "species" if som.is_for_communities else noun
        text += f", for {counted(som.n_features_in_, noun)}."
    if inputs := environment_of(som):
        return f"{text} Given the new samples' environment ({listed(inputs)}), it predicts each {noun}."
    target = som.metadata_.get("prediction", {}).get("target")
    return f"{text} It predicts {target!r}." if target else text


def _listing(placed: pd.DataFrame, saved: Saved) -> Answer:
    """The first rows and columns, as text."""
    variables = {name: name.removeprefix("predicted_") for name in placed if name.startswith("predicted_")}
    headings = {name: heading for name, heading in _HEADINGS.items() if name in placed} | variables
    shown = placed[list(headings)].iloc[:_MOST_LISTED_ROWS, :_MOST_LISTED_COLUMNS]
    shown = shown.assign(unit=shown["unit"].astype("Int64").replace(-1, pd.NA))
    if "cluster" in shown:
        named = {str(number): f"{number}: {name}" for number, name in enumerate(saved.cluster_names, 1) if name}
        shown["cluster"] = shown["cluster"].astype("string").replace(named)
    # Species share one unit, so a rare one's tiny predictions are shown as the zeros that they are.
    largest = shown.select_dtypes("floating").abs().max()
    if saved.som.is_for_communities:
        largest[largest.index.isin(variables)] = largest[largest.index.isin(variables)].max()

    def cells(name: str) -> list[str]:
        form = f".{max(0, 2 - int(np.floor(np.log10(largest[name]))))}f" if largest.get(name, 0) > 0 else ""
        return ["\N{EN DASH}" if pd.isna(value) else format(value, form) for value in shown[name].tolist()]

    columns = [
        {"heading": headings[name], "isText": not pd.api.types.is_numeric_dtype(shown[name]), "cells": cells(name)}
        for name in shown
    ]
    novel = placed.get("novel", pd.Series(False, placed.index)).iloc[: len(shown)].fillna(False)
    notes = [_NOVELTY] * ("novelty" in placed) + [f"The predictions are in {saved.som.scaler_.units}."] * bool(
        variables
    )
    notes += ["This is the start of the table; the CSV file has all of it."] * (
        shown.size < len(placed) * len(headings)
    )
    return {
        "samples": list(map(str, shown.index)),
        "novel": novel.tolist(),
        "columns": columns,
        "note": " ".join(notes),
    }


def placing_figure(asking: Asking) -> Answer:
    saved, units, fresh = _saved(asking), None, asking.work.fresh
    if asking.asked.figure == "placed" and fresh:
        with quiet():  # the page has the decisions already
            units = _placed(asking, saved.som, asking.desk.store.path(fresh.key))["unit"]
    samples = saved.units if units is None else units
    names = [
        *saved.cluster_names,
        *getattr(saved.som, "feature_names_in_", ()),
        *(() if samples is None else samples.index[:MOST_NAMED_SAMPLES]),
    ]
    return figure_file(asking, _figures(saved, units), names, saved.title)
