"""What the page asks about new samples, on this table's map or on a saved one."""

from collections.abc import Callable
from functools import partial
from io import BytesIO
from pathlib import Path
from typing import Any

import pandas as pd

from somlab.errors import SomlabError, counted
from somlab.estimators import placing
from somlab.figures.export import Drawing
from somlab.figures.names import MOST_NAMED_SAMPLES, draw_names
from somlab.storage.safe_csv import csv_file
from somlab.workbench.asking import Answer, Asking
from somlab.workbench.map_answers import figure_file
from somlab.workbench.saved import Saved, open_saved
from somlab.workbench.work import read_options
from somlab.workflow.placing import write_placements
from somlab.workflow.sources import shell_line

_MOST_LISTED = 500
_TITLES = {
    "placed": "The new samples on the map",
    "samples": "The map's own samples",
    "hits": "The map's own samples in each unit",
    "umatrix": "U-matrix",
    "planes": "Component planes",
}


def _saved(asking: Asking) -> Saved:
    desk, work = asking.desk, asking.work
    if work.saved:
        path = desk.store.path(work.saved.key)
        return desk.kept("saved", None, path, asking.watcher, lambda: open_saved(path))
    result = desk.result(work, asking.watcher)
    units = result.analysis.samples["unit"] if len(result.analysis.table) <= MOST_NAMED_SAMPLES else None
    return Saved(result.som, result.title, "", result.analysis.cluster_names, units)


def _figures(asking: Asking, saved: Saved) -> dict[str, Drawing]:
    plot, units = saved.som.plot, saved.units

    def placed(greyscale: bool) -> Any:
        samples = _fresh(asking, saved)
        draw: Callable[..., Any] = plot.samples if len(samples) <= MOST_NAMED_SAMPLES else plot.hits
        return draw(samples, greyscale=greyscale)

    def named(units: pd.Series, greyscale: bool) -> Any:
        return draw_names(plot.lattice, units.to_numpy(), units.index, None, plot.palette(greyscale))

    figures: dict[str, Drawing] = {"placed": placed} if asking.work.fresh else {}
    figures |= {} if units is None else {"samples": partial(named, units)}
    figures |= {"hits": plot.hits} if len(saved.som.labels_) else {}
    return figures | {"umatrix": plot.umatrix, "planes": plot.planes}


def _fresh(asking: Asking, saved: Saved) -> pd.DataFrame:
    assert asking.work.fresh
    path = asking.desk.store.path(asking.work.fresh.key)
    return placing.read_for(saved.som, path, read_options(asking.work.fresh_reading))


def place(asking: Asking) -> Answer:
    """The map in a sentence, and if there are new samples, the command's own table of them."""
    saved, work = _saved(asking), asking.work
    som, told = saved.som, len(asking.watcher.decisions)
    clusters = len(set(som.metadata_.get("unit_clusters", ())))
    answer: Answer = {
        "about": f"The map of {saved.title}: {som.shape_[0]} by {som.shape_[1]} units"
        + f" in {counted(clusters, 'cluster')}" * bool(clusters)
        + f", with {counted(som.n_features_in_, 'species' if som.is_for_communities else 'variable')}.",
        "methods": saved.methods,
        "names": saved.cluster_names,
        "figures": [{"name": name, "title": _TITLES[name], "caption": ""} for name in _figures(asking, saved)],
        "question": None,
        "placed": None,
    }
    if not work.fresh:
        return answer
    path, reading = asking.desk.store.path(work.fresh.key), read_options(work.fresh_reading)
    asking.watcher.progress("Placing")
    try:
        with asking.desk.store.adding(f"{path.stem}-placed.csv") as (target, held), csv_file(target) as stream:
            summary = write_placements(som, [path], reading, stream)
    except SomlabError as trouble:
        return answer | {"question": asking.question(trouble, work.fresh_reading, {}), "figures": answer["figures"][1:]}
    rows = pd.read_csv(BytesIO(target.read_bytes()), dtype=str, keep_default_na=False, nrows=_MOST_LISTED)
    words = ["somlab", "place", f"{Path(saved.title).stem}-map", path.name, *reading.flags(), "-o", held["name"]]
    placed = {
        "summary": summary,
        "decisions": list(map(asking.plain, asking.watcher.decisions[told:])),
        "columns": list(rows.columns),
        "rows": rows.to_numpy().tolist(),
        "cut": len(rows) == _MOST_LISTED,
        "file": held,
        "command": shell_line(words),
    }
    return answer | {"placed": placed}


def placing_figure(asking: Asking) -> Answer:
    saved = _saved(asking)
    names = [*getattr(saved.som, "feature_names_in_", ()), *(() if saved.units is None else saved.units.index)]
    if asking.asked.figure == "placed" and asking.work.fresh:
        names += list(_fresh(asking, saved).index[:MOST_NAMED_SAMPLES])
    return figure_file(asking, _figures(asking, saved), names, saved.title)
