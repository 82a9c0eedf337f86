"""From a file's cells and a recipe to the table. Nothing is guessed here: what the recipe does not cover is refused."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from somlab.errors import SomlabError, counted, listed, quiet, warn
from somlab.tables import cells as kind
from somlab.tables.cells import Cells, is_whole, matches
from somlab.tables.decoding import decoded
from somlab.tables.recipe import Recipe, Role
from somlab.tables.sheet import Sheet, kept_apart
from somlab.tables.table import Table
from somlab.tables.vocabulary import loosely, names_variables
from somlab.tables.widening import widened

ASKED, NO_VALUES, GROUP_NUMBERS = "as asked", "it holds no values", "the numbers of groups"
MAPPED = "a category of the map"  # no variable, but used all the same


def rows_read(cells: Cells, recipe: Recipe) -> Sheet:
    """The samples, or a long table's records."""
    sheet = Sheet.cut(cells, recipe).with_marks(recipe)
    return sheet.filled_down(sheet.find_all(recipe.fill_down)).without(recipe.leave_out)


def apply_recipe(cells: Cells, recipe: Recipe) -> Table:
    records = sheet = rows_read(cells, recipe)
    if recipe.layout == "transposed":
        warn(f"Transposed: {counted(len(sheet.lines), 'column')} are the samples (--as-is if the rows are).")
    if long := recipe.layout == "long":
        sheet = widened(records, recipe, recipe.columns)
    names, naming, community = sheet.names, sheet.find_all(recipe.sample_names), recipe.kind == "community"
    # The parts of a joined name are labels too; a name in one piece is only the index.
    unlisted: dict[bool, Role] = {True: "label", False: "variable" if community else "unused"}
    roles = {c: recipe.columns.get(name, unlisted[c in naming]) for c, name in enumerate(names) if [c] != naming}
    variables, absent = [c for c in roles if roles[c] == "variable"], sorted(set(recipe.variables) - set(names))
    if absent and (not community or len(absent) == len(recipe.variables)):
        raise SomlabError(f"The table lacks {listed(absent)}, which the recipe makes variables: check its header.")
    if absent:
        warn(f"The table lacks these species of the recipe: {listed(absent)}.")
    if not variables:
        raise SomlabError("The recipe names no variable under [columns]: check that it is whole.")
    block, meaning = sheet.cells.take(variables, axis=1), None
    values = block.values if long else decoded(sheet, variables, recipe)
    if block.any(kind.BLANK):
        blank, has_zeros = block.has(kind.BLANK), not long and (values == 0).any()
        meaning = recipe.blank if recipe.blank in ("zero", "missing") else "missing" if has_zeros else "zero"
        values = np.where(blank, 0.0, values) if meaning == "zero" else values
        what = counted(blank.sum(), "blank or unlisted pair" if long else "blank cell")
        warn(f"Read {what} as {meaning} (--blank {'missing' if meaning == 'zero' else 'zero'} if not).")
    aside = {names[c]: recipe.reasons.get(names[c], "as the recipe says") for c in roles if roles[c] != "variable"}
    report_set_aside(aside)
    frame = pd.DataFrame(values, sample_index(sheet, naming), [names[c] for c in variables], copy=False)
    labels = label_frame(sheet, {c: role for c, role in roles.items() if role != "unused"}, recipe, frame.index)
    table = Table(frame, labels, [names[c] for c in naming], aside, [], community, recipe.scaling, meaning)
    measured = records.cells[:, records.find_all(recipe.long_value)] if long else block
    return replace(table, recipe=recipe, below_limit=int(measured.any(kind.BELOW) and measured.has(kind.BELOW).sum()))


def report_set_aside(set_aside: dict[str, str]) -> None:
    by_reason = defaultdict(list)
    for name, reason in set_aside.items():
        by_reason[reason].append(name)
    for reason, names in by_reason.items():
        if reason == "text":
            warn(f"Took the text in {listed(names)} as labels, not variables.")
        elif reason.startswith("as "):
            warn(f"Set aside {listed(names)}, {reason}.")
        elif reason != MAPPED:
            warn(f"Set aside {listed(names)}: {reason} (--keep to train on {'them' if names[1:] else 'it'}).")


def sample_index(sheet: Sheet, columns: list[int]) -> Any:
    if not columns:
        return pd.RangeIndex(1, len(sheet.lines) + 1, name="sample")
    text = sheet.cells.take(columns, axis=1).names()
    nameless = pc.equal(text, "")
    if pc.any(nameless).as_py():
        places = [f"{sheet.line_word} {line}" for line in sheet.lines[np.asarray(nameless)]]
        text = pc.replace_with_mask(text, nameless, pa.array(places))
        warn(f"Named the samples without a name by their place: {listed(places)}.")
    numbers = sheet.cells.values[:, columns[0]]
    if not (numbers[1:] > numbers[:-1]).all() and len(pc.unique(text)) < len(text):
        text = pa.array(kept_apart(text.to_pylist(), "samples"))
    title = " ".join(sheet.names[column] for column in columns)
    is_corner = sheet.line_word == "column" and (names_variables(title) or len(columns) > 1)
    return pd.Index(text.to_pandas(), name="sample" if is_corner else title or "sample")


def label_frame(sheet: Sheet, roles: dict[int, Role], recipe: Recipe, index: Any) -> pd.DataFrame:
    """Text stays as typed. 'NA' is missing, but for North America: among such codes, where no number is NA."""
    labels = {column: role for column, role in roles.items() if role != "variable"}
    if not labels:
        return pd.DataFrame(index=index)
    kinds = np.bitwise_or.reduce(sheet.cells.kinds, axis=0)
    na_is_usual = any(kinds[column] & (kind.NA | kind.TEXT) == kind.NA for column in roles)
    frame, plain = {}, replace(recipe, cover_scale="", ticks=False)
    for column, role in labels.items():
        name, cells = sheet.names[column] or "column 1", sheet.cells[:, column]
        if role == "label" and not kinds[column] & kind.TEXT and not matches(cells[:2000].text(), "^0[0-9]").any():
            with suppress(SomlabError), quiet():  # a label may hold anything, and is then text
                values = decoded(sheet, [column], plain)[:, 0]
                frame[name] = values.astype(np.int64) if (np.abs(values) < 2**53).all() and is_whole(values) else values
                continue
        text = sheet.cells.take([column], axis=1).names()
        absent = ["", *recipe.missing]
        if kinds[column] & kind.NA and (na_is_usual or not matches(text, "^(?:[A-Z]{2,3})?$").all()):
            absent.append("NA")
        frame[name] = pc.if_else(pc.is_in(text, pa.array(absent)), None, text).to_pandas()
        # 'Control' and 'control' stay two categories, but that is seldom meant.
        levels = pd.Index(pc.unique(text).to_pylist() if len(pc.unique(text[:1000])) <= 100 else [])
        if len(twins := levels[levels.map(loosely).duplicated(keep=False)]):
            warn(f"Kept apart the labels {listed(twins)} in {name!r}, which differ only in how they are typed.")
    return pd.DataFrame(frame).set_axis(index)
