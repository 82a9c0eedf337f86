"""What the page asks about the table and its environment."""

from typing import Any

import numpy as np

from somlab.analysis.descriptors import describe
from somlab.errors import SomlabError, quiet
from somlab.tables.demo import simulated_meadows
from somlab.tables.environment import read_environment
from somlab.tables.formats.opening import TableFile
from somlab.tables.recipe import Area
from somlab.workbench.asking import Answer, Asking
from somlab.workbench.pointing import with_role, without_samples
from somlab.workbench.sheet import Reading
from somlab.workbench.work import read_options

_MOST_WINDOW_CELLS, _MOST_OFFERED_COLUMNS, _MOST_UNMATCHED = 20_000, 100, 200
_ROW = "somlab's own count of the rows"


def _reading(asking: Asking) -> Reading:
    desk, options, path = asking.desk, read_options(asking.work.reading), asking.desk.table_path(asking.work)
    file = desk.kept("file", None, path, asking.watcher, lambda: TableFile(path))

    def read() -> Reading:
        asking.watcher.progress("Reading")
        return Reading.of(file, options)

    return desk.kept("sheet", options, path, asking.watcher, read)


def table(asking: Asking) -> Answer:
    reading = _reading(asking)
    read, recipe, height, width = reading.table, reading.recipe, *reading.cells.values.shape
    upright = reading.upright if reading.is_turned else reading.block
    columns = list(enumerate(upright.names[:_MOST_OFFERED_COLUMNS])) if upright else []
    tokens = {name: upright.refer(column) for column, name in columns if upright}
    answer: Answer = {
        "sheets": reading.sheets,
        "sheet": str(reading.dialect.sheet),
        "size": [height, width],
        "columns": [{"name": name, "token": token} for name, token in tokens.items()],
        "question": reading.trouble and asking.question(reading.trouble, asking.work.reading),
        "matrix": None,
    }
    if read and recipe:
        records = recipe.sample_names, recipe.long_variable, recipe.long_value
        answer["matrix"] = {
            "size": read.variables.shape,
            "kind": "cells" if recipe.events else "community" if read.community else recipe.kind,
            "variables": list(map(str, read.variables.columns[:_MOST_OFFERED_COLUMNS])),
            "layout": recipe.layout,
            "long": [[tokens.get(name, name) for name in part] for part in records],
            "decisions": list(map(asking.plain, read.decisions)),
        }
    return answer


def _window(asking: Asking) -> Area:
    area = asking.area
    if not (area.bottom and area.right) or (area.bottom - area.top) * (area.right - area.left) > _MOST_WINDOW_CELLS:
        raise SomlabError(f"Ask for {_MOST_WINDOW_CELLS:,} cells at most.")
    return area


def sheet_cells(asking: Asking) -> Answer:
    return _reading(asking).sheet_window(_window(asking))


def matrix_cells(asking: Asking) -> Answer:
    return _reading(asking).matrix_window(_window(asking))


def point(asking: Asking) -> Answer:
    """The reader's keywords once the area has the role, or with no role, once its samples are left out."""
    reading, role = _reading(asking), asking.asked.role
    return {"reading": with_role(reading, asking.area, role) if role else without_samples(reading, asking.area)}


def environment(asking: Asking) -> Answer:
    """Which names did not match. A column of row numbers goes through the very join that the map will use."""
    read, sources = _reading(asking).table, asking.desk.sources(asking.work)
    answer: dict[str, Any] = {"sheets": [], "trouble": "", "match": None}
    try:
        answer["sheets"] = TableFile(sources.environment).visible_sheets() if sources.env else []
        env = read_environment(sources.environment, sheet=sources.env_sheet)
        if read is None:
            return answer
        numbered = env.assign(**{_ROW: np.arange(len(env))})
        with quiet():
            rows = describe(read.labels, numbered, None, read.sample_names).labels[_ROW]
    except SomlabError as trouble:
        return answer | {"trouble": asking.question(trouble, controls={"env_sheet": "Its sheet"})["message"]}
    lacking, unused = rows.index[rows.isna().to_numpy()], env.index[~np.isin(np.arange(len(env)), rows)]
    match = {
        "columns": env.shape[1],
        "samples": len(rows),
        "lacking": {"count": len(lacking), "names": list(map(str, lacking[:_MOST_UNMATCHED]))},
        "unused": {"count": len(unused), "names": list(map(str, unused[:_MOST_UNMATCHED]))},
    }
    return answer | {"match": match}


def example(asking: Asking) -> Answer:
    """Simulated, and kept as people keep a survey: with a title, blanks for absences and a column of totals."""
    counts, sites = (table[:60] for table in simulated_meadows())  # so the table of `somlab demo` can be placed on it
    survey = counts.assign(Total=counts.sum(axis=1)).astype(str).replace("0", "").to_csv(lineterminator="\n")
    return {
        "table": asking.desk.store.add("meadows.csv", f"Meadow survey (simulated)\n\n{survey}".encode()),
        "env": asking.desk.store.add("sites.csv", sites.to_csv(lineterminator="\n").encode()),
    }
