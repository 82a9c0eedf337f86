"""Formulas that a script wrote into an xlsx file and no spreadsheet has calculated. Calamine gives them as blanks."""

import re
from pathlib import Path
from xml.etree.ElementTree import fromstring
from zipfile import ZipFile, is_zipfile

_WORKBOOK = "xl/workbook.xml"
# A cell whose formula is followed by no value. Type "str" marks a result that is the empty text.
_WITHOUT_RESULT = re.compile(
    rb'<c r="([A-Z]{1,3})([0-9]{1,7})"(?![^<>]* t="str")[^<>]*>'
    rb"\s*<f(?:[^<>]*/>|[^<>]*>[^<]*</f>)\s*(?:<v ?/>|<v></v>)?\s*</c>"
)


def uncalculated_cells(path: Path, sheet_name: str) -> set[tuple[int, int]]:
    """Their rows and columns, from 0."""
    if not is_zipfile(path):
        return set()
    with ZipFile(path) as archive:
        if _WORKBOOK not in archive.namelist():
            return set()
        xml = archive.read(_part_of(archive, sheet_name))
    found = _WITHOUT_RESULT.findall(xml) if b"<f" in xml else []
    return {(int(row) - 1, _column_number(letters) - 1) for letters, row in found}


def _part_of(archive: ZipFile, sheet_name: str) -> str:
    sheets = fromstring(archive.read(_WORKBOOK)).iterfind(".//{*}sheet")
    sheet = next(sheet for sheet in sheets if sheet.get("name") == sheet_name)
    link = next(value for key, value in sheet.items() if key.endswith("}id"))
    links = fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = next(relation.attrib["Target"] for relation in links if relation.get("Id") == link)
    return target[1:] if target.startswith("/") else "xl/" + target.removeprefix("xl/")


def _column_number(letters: bytes) -> int:
    return sum((letter - ord("A") + 1) * 26**place for place, letter in enumerate(letters[::-1]))
