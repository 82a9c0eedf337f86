"""Excel and OpenDocument workbooks."""

from pathlib import Path
from typing import Any

from python_calamine import CalamineSheet, CalamineWorkbook, MergedCellsNotSupported, SheetTypeEnum, SheetVisibleEnum

from somlab.errors import SomlabError, counted, listed
from somlab.tables.formats.formulas import uncalculated_cells
from somlab.tables.layout import HEAD_ROWS, sheet_of_rows
from somlab.tables.marks import UNCALCULATED
from somlab.tables.options import ReadOptions
from somlab.tables.sheet import Sheet

MOST_CELLS = 20_000_000

Cells = list[list[Any]]
Range = tuple[tuple[int, int], tuple[int, int]]  # its first and last cell


def read_workbook(path: Path, options: ReadOptions, said: list[str]) -> Sheet:
    with path.open("rb") as file:
        book = CalamineWorkbook.from_filelike(file)
    name = _chosen_sheet(book, options.sheet, said)
    sheet, merged = _with_merged_ranges(book, name)
    _refuse_vast(sheet)
    cells = sheet.to_python(skip_empty_area=False, preserve_errors=True)
    _mark_formulas(cells, uncalculated_cells(path, name))
    _fill_merged(cells, merged, said)
    return sheet_of_rows((list(map(_as_text, row)) for row in cells), options, None, said)


def _with_merged_ranges(book: CalamineWorkbook, name: str) -> tuple[CalamineSheet, list[Range]]:
    try:
        sheet = book.get_sheet_by_name(name, load_merged_cells=True)
    except MergedCellsNotSupported:  # ods
        return book.get_sheet_by_name(name, load_merged_cells=False), []
    return sheet, sheet.merged_cell_ranges


def _refuse_vast(sheet: CalamineSheet) -> None:
    rows, columns = (last + 1 for last in sheet.end or (0, 0))
    if rows * columns > MOST_CELLS:
        raise SomlabError(
            f"Sheet {sheet.name!r} reaches to row {rows:,} and column {columns:,}, which is more than {MOST_CELLS:,} "
            "cells: clear any stray cell out there, or save the table as CSV."
        )


def _mark_formulas(cells: Cells, formulas: set[tuple[int, int]]) -> None:
    """A formula without a result looks blank, and a blank may be taken for zero. Beyond the table it does no harm."""
    for row, column in formulas:
        if 0 <= row < len(cells) and column < len(cells[row]):
            cells[row][column] = UNCALCULATED


def _fill_merged(cells: Cells, merged: list[Range], said: list[str]) -> None:
    """A site or a habitat merged down a column belongs to each of its rows, but is stored in the first only."""
    filled = 0
    for (top, column), (bottom, last_column) in merged:
        for row in cells[top + 1 : bottom + 1] if column == last_column else ():
            if column < len(row) and cells[top][column] != "" and any(cell != "" for cell in row):
                row[column], filled = cells[top][column], filled + 1
    if filled:
        said.append(f"Repeated the content of merged cells down their columns, in {counted(filled, 'cell')}.")


def _as_text(cell: object) -> str:
    if not isinstance(cell, float):
        return str(cell)
    text = repr(cell).removesuffix(".0")
    # A stored 1.234 is not a thousand and more, whatever commas the sheet's text cells have.
    return text + "0" if text[-4:-3] == "." and "e" not in text else text


def _chosen_sheet(book: CalamineWorkbook, wanted: str | int | None, said: list[str]) -> str:
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets]
    if wanted is not None:
        choices = {str(number): name for number, name in enumerate(names, 1)}
        if isinstance(wanted, str):
            choices |= {name.strip().casefold(): name for name in names} | {name: name for name in names}
        if chosen := choices.get(str(wanted)) or choices.get(str(wanted).strip().casefold()):
            return chosen
        raise SomlabError(f"There is no sheet {wanted!r}: give --sheet one of {listed(names, most=40)}.")
    if len(names) == 1:
        return names[0]
    visible = [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    candidates = [name for name in visible if _holds_a_table(book, name)]
    if len(candidates) != 1:
        cause = "Several sheets hold a table" if candidates else "No sheet holds a table of numbers"
        raise SomlabError(f"{cause}: choose with --sheet from {listed(candidates or names, most=40)}.")
    said.append(f"Read sheet {candidates[0]!r} of {len(names)}, as no other shows a table of numbers (--sheet).")
    return candidates[0]


def _holds_a_table(book: CalamineWorkbook, name: str) -> bool:
    rows = book.get_sheet_by_name(name, load_merged_cells=False).to_python(nrows=HEAD_ROWS)
    with_numbers = [row for row in rows if any(_as_text(cell).lstrip("-")[:1].isdigit() for cell in row[1:])]
    return len(with_numbers) >= 2
