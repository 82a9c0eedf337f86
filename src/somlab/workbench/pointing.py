"""From a part of the sheet that was pointed at, and what was said of it, to the reader's keywords."""

from typing import Any, Literal

import numpy as np

from somlab.errors import AmbiguousTable, SomlabError
from somlab.tables.options import as_list
from somlab.tables.recipe import Area
from somlab.tables.sheet import Sheet, first_cell
from somlab.workbench.sheet import Reading
from somlab.workbench.work import read_options

Role = Literal["id", "keep", "label", "drop", "columns", "header"]  # each is named for the keyword that gives it
Keywords = dict[str, Any]
_LISTS = ("keep", "label", "drop")
_OF_COLUMNS = (*_LISTS, "id", "columns", "long")
_MOST_NAMED = 3  # more are given as a span
_OUTSIDE = "That lies outside the block that is read: drag out a block that holds it."


def with_role(reading: Reading, area: Area, role: Role) -> Keywords:
    """For the variables of the area: its columns, or in a transposed table its rows."""
    if role == "header":
        return _with_header(reading, area)
    block, area = _block(reading), area.turned(reading.is_turned)
    chosen = np.flatnonzero((block.places > area.left) & (block.places <= (area.right or 0))).tolist()
    if not chosen:
        raise SomlabError(_OUTSIDE)
    keywords = _with_role(reading, block, chosen, role)
    return keywords if role == "columns" else _with_others_unchanged(reading, block, chosen, keywords)


def _with_role(reading: Reading, block: Sheet, chosen: list[int], role: Role) -> Keywords:
    keywords = _without(reading.options.keywords(), block, chosen, reading.is_turned)
    if role == "id" and reading.is_turned:  # a row of the file, which is then its header
        return _without_names(keywords) | {"header": int(block.places[chosen[0]]), "transpose": True}
    if role == "id":
        return keywords | {"id": "+".join(map(block.refer, chosen))}
    if role == "columns" and reading.is_turned:  # where that keyword would choose samples
        others = reading.variables_in(block) - set(chosen)
        keywords = _without(keywords, block, sorted(others), turned=True)
        return _added(_added(keywords, "keep", _names(block, chosen)), "label", block.spans(others))
    if role == "columns":
        kept = {name: value for name, value in keywords.items() if name != "keep"}
        return kept | {"columns": ",".join(block.spans(chosen))}
    return _added(keywords, role, _names(block, chosen))


def _with_others_unchanged(reading: Reading, block: Sheet, chosen: list[int], keywords: Keywords) -> Keywords:
    """The reader guesses afresh each time, and a click on one column must not put the others in doubt."""
    before, after = reading.recipe, Reading.of(reading.file, read_options(keywords))
    if before is None or (
        after.recipe and (before.layout, before.header) != (after.recipe.layout, after.recipe.header)
    ):
        return keywords
    if not after.recipe and not isinstance(after.trouble, AmbiguousTable):
        return keywords
    were, are = (each.variables_in(block) - set(chosen) for each in (reading, after))
    for role, changed in (("keep", were - are), ("label", are - were)):
        keywords = _added(keywords, role, _names(block, sorted(changed))) if changed else keywords
    return keywords


def _without_names(keywords: Keywords) -> Keywords:
    """Another header gives other names, so what was said by name goes."""
    return {name: value for name, value in keywords.items() if name not in _OF_COLUMNS}


def _with_header(reading: Reading, area: Area) -> Keywords:
    keywords = _without_names(reading.options.keywords())
    if not reading.is_turned:
        return keywords | {"header": area.top + 1}
    if reading.upright is None or area.left + 1 not in reading.upright.places:
        raise SomlabError(_OUTSIDE)
    column = reading.upright.places.tolist().index(area.left + 1)
    return keywords | {"id": reading.upright.refer(column), "transpose": True}


def without_samples(reading: Reading, area: Area) -> Keywords:
    """By name, which holds in a corrected file too; or by number, where a name also stands for something else."""
    block, area, table = _block(reading), area.turned(reading.is_turned), reading.table
    chosen = np.flatnonzero((block.lines > area.top) & (block.lines <= (area.bottom or 0))).tolist()
    if not chosen or table is None:
        raise SomlabError("There is no sample there.")
    if len(chosen) <= _MOST_NAMED:
        naming = block.find_all(table.sample_names[:1]) or slice(None)
        names = [first_cell(block.cells[line][naming]) for line in chosen]
        keywords = _added(reading.options.keywords(), "drop", names)
        after = Reading.of(reading.file, read_options(keywords))
        rest = np.delete(block.lines, chosen)
        if after.table and after.block and np.array_equal(after.block.lines, rest):
            return keywords
    lines = "-".join(map(str, dict.fromkeys(block.lines[[chosen[0], chosen[-1]]].tolist())))
    return _added(reading.options.keywords(), "drop", [f"{block.line_word} {lines}"])


def _block(reading: Reading) -> Sheet:
    if reading.block is None:
        raise SomlabError("No table was found on this sheet: drag out its block first.")
    return reading.block


def _names(block: Sheet, columns: list[int]) -> list[str]:
    if len(columns) > _MOST_NAMED:
        return block.spans(columns)
    return [block.names[column] or block.refer(column) for column in columns]


def _added(keywords: Keywords, name: str, items: list[str]) -> Keywords:
    return keywords | {name: list(dict.fromkeys([*as_list(keywords.get(name)), *items]))}


def _without(keywords: Keywords, block: Sheet, columns: list[int], turned: bool) -> Keywords:
    """With nothing said of these columns. An earlier answer may have named them within a span."""

    def rest(item: str) -> list[str]:
        try:
            named = block.select([item], "")
        except SomlabError:  # a row
            return [item]
        others = [column for column in named if column not in columns]
        return [item] if others == named else block.spans(others)

    kept = keywords | {name: [part for item in as_list(keywords.get(name)) for part in rest(item)] for name in _LISTS}
    if not turned and kept.get("id", "none") != "none":
        naming = [column for column in block.select(kept["id"], "", "+") if column not in columns]
        kept["id"] = "+".join(map(block.refer, naming))
    return {name: value for name, value in kept.items() if value or value == 0}
