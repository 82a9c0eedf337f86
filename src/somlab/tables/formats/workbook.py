"""Excel and OpenDocument workbooks."""

from pathlib import Path

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum

from somlab.errors import SomlabError, listed
from somlab.tables.layout import HEAD_ROWS, sheet_of_rows
from somlab.tables.options import ReadOptions
from somlab.tables.sheet import Sheet


def read_workbook(path: Path, options: ReadOptions, said: list[str]) -> Sheet:
    try:
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        name = _chosen_sheet(book, options.sheet, said)
        rows = book.get_sheet_by_name(name, load_merged_cells=False).to_python(skip_empty_area=False)
    except CalamineError as error:
        raise SomlabError(f"{path.name} cannot be opened as a workbook ({error}): save it again as xlsx.") from None
    return sheet_of_rows(([_as_text(cell) for cell in row] for row in rows), options, None, said)


def _as_text(cell: object) -> str:
    if not isinstance(cell, float):
        return str(cell)
    text = repr(cell).removesuffix(".0")
    # A stored 1.234 is not a thousand and more, whatever commas the sheet's text cells have.
    return text + "0" if text[-4:-3] == "." and "e" not in text else text


def _chosen_sheet(book: CalamineWorkbook, wanted: str | int | None, said: list[str]) -> str:
    names = [sheet.name for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    if wanted is not None:
        choices = {str(number): name for number, name in enumerate(names, 1)}
        if isinstance(wanted, str):
            choices |= {name.casefold(): name for name in names}
        if str(wanted).casefold() not in choices:
            raise SomlabError(f"There is no sheet {wanted!r}: give --sheet one of {listed(names, most=40)}.")
        return choices[str(wanted).casefold()]
    if len(names) == 1:
        return names[0]
    candidates = [name for name in names if _holds_a_table(book, name)]
    if len(candidates) != 1:
        cause = "Several sheets hold a table" if candidates else "No sheet holds a table of numbers"
        raise SomlabError(f"{cause}: choose with --sheet from {listed(candidates or names, most=40)}.")
    said.append(f"Read sheet {candidates[0]!r}, the only one of {len(names)} with a table of numbers (--sheet).")
    return candidates[0]


def _holds_a_table(book: CalamineWorkbook, name: str) -> bool:
    rows = book.get_sheet_by_name(name, load_merged_cells=False).to_python(nrows=HEAD_ROWS)
    with_numbers = [row for row in rows if any(_as_text(cell).lstrip("-")[:1].isdigit() for cell in row[1:])]
    return len(with_numbers) >= 2
