"""From cells to numbers: ticks, percentages, cover codes and values below a detection limit."""

import re

import numpy as np

from somlab.errors import SomlabError, counted, warn
from somlab.tables import cells as kind
from somlab.tables.cells import Cells, Floats, Mask
from somlab.tables.cover_scales import COVER_SCALES, codes_of
from somlab.tables.recipe import Recipe
from somlab.tables.sheet import Sheet

_BELOW_LIMIT = {"half": "half the limit", "limit": "the limit", "zero": "zero", "missing": "missing"}


def unreadable(block: Cells, recipe: Recipe) -> Mask:
    """The cells for which the recipe gives no number."""
    if recipe.cover_scale:
        return np.isnan(_covers(block, recipe.cover_scale)) & ~block.has(kind.BLANK | kind.NA)
    flawed = block.has(kind.TEXT | kind.FLAW | kind.COVER | kind.TICK * (not recipe.ticks))
    if block.any(kind.PERCENT):  # beside 5%, a bare 5 may be 5% or 500%
        percent = block.has(kind.PERCENT)
        flawed |= percent & (~percent & (np.abs(block.numbers()) > 0)).any(axis=0)
    return flawed


def flaw(sheet: Sheet, columns: list[int], flawed: Mask, recipe: Recipe) -> str:
    """The first flawed cell, what is wrong with it, and how many more there are."""
    position, row = (int(place) for place in np.argwhere(flawed.T)[0])
    word, others = sheet.cells[row, columns[position]].strings()[0], int(flawed.sum()) - 1
    cause = f"which is not on the {recipe.cover_scale} scale" if recipe.cover_scale else "which is not a number"
    if word == kind.UNCALCULATED:
        cause = "a formula without a result, which a spreadsheet calculates on saving"
    elif re.fullmatch(kind.FORMULA_ERROR, word.lower()):
        cause = "a formula's error"
    return f"{sheet.cell(row, columns[position])}, {cause}" + f" ({counted(others, 'other cell')} too)" * bool(others)


def decoded(sheet: Sheet, columns: list[int], recipe: Recipe) -> Floats:
    """The numbers that these columns stand for, with NaN for blanks."""
    block = sheet.cells.take(columns, axis=1)
    values = block.values
    if block.any(kind.COMMA | kind.UNCLEAR_COMMA * (recipe.decimal == ",")):
        marks = "both commas and points" if block.any(kind.POINT) else "commas"
        warn(f"Read {marks} as decimal marks (--decimal).")
    if not block.any(kind.CODED) and not recipe.cover_scale:
        return values
    if (flawed := unreadable(block, recipe)).any():
        raise SomlabError(f"{flaw(sheet, columns, flawed, recipe)}: correct it, or read it as missing with --missing.")
    if recipe.cover_scale:
        warn(f"Read the values as cover codes on the {recipe.cover_scale} scale.")
        return _covers(block, recipe.cover_scale)
    if block.any(kind.TICK):
        warn("Read ticks, yes and TRUE as 1, and no and FALSE as 0.")
    if block.any(kind.PERCENT) and recipe.percent == "fraction":
        values = np.where(block.has(kind.PERCENT), values / 100, values)
        warn("Read percentages as a spreadsheet stores them: 5% is 0.05.")
    if block.any(kind.ABOVE):
        warn(f"Read {counted(block.has(kind.ABOVE).sum(), 'value')} above an upper limit as that limit.")
    if block.any(kind.BELOW):
        below, share = block.has(kind.BELOW), {"half": 0.5, "limit": 1.0}.get(recipe.below_limit)
        stated = [recipe.limits.get(sheet.names[column], np.nan) for column in columns]
        limits = np.where(np.isnan(values), stated, values)
        for row, position in np.argwhere(below & np.isnan(limits))[:1] if share else ():
            raise SomlabError(f"{sheet.cell(row, columns[position])} and no limit: give --below-limit zero or missing.")
        values = np.where(below, limits * share if share else 0.0 if recipe.below_limit == "zero" else np.nan, values)
        meaning = _BELOW_LIMIT[recipe.below_limit]
        warn(f"Read {counted(below.sum(), 'value')} below a detection limit as {meaning} (--below-limit).")
    return values


def _covers(block: Cells, scale: str) -> Floats:
    """Beside the user's own codes, if none of them is a number, a number stands for itself."""
    numbers, codes = block.numbers(), codes_of(scale)
    classes = {code: float(code) for code in codes if re.fullmatch(r"[0-9]*\.?[0-9]+", code)}
    mixed = scale not in COVER_SCALES and not classes
    covers = np.where((numbers == 0) | (mixed & ~block.has(kind.PERCENT)), numbers, np.nan)
    for code, cover in codes.items():
        covers[numbers == classes[code] if code in classes else block.has(kind.COVER) & block.spelling([code])] = cover
    return covers
