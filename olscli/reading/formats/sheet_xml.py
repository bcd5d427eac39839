"""What calamine does not tell about a sheet, taken from the workbook's own XML."""

import posixpath
import re
from collections.abc import Iterator
from xml.etree import ElementTree
from zipfile import ZipFile

Cell = tuple[int, int]  # row and column, from 0

_FORMULA = re.compile(
    rb"<(?:\w+:)?c ([^>]*)>\s*<(?:\w+:)?f\b[^>]*(?:/>|>[^<]*</[\w:]+>)\s*(?:<(?:\w+:)?v>([^<]*))?"
)
_NEGATIVE = re.compile(
    rb'<(?:\w+:)?c ([^>]*\br="[^>]*)>\s*(?:<(?:\w+:)?f\b[^>]*(?:/>|>[^<]*</[\w:]+>)\s*)?'
    rb"<(?:\w+:)?v>(-[0-9.Ee+-]*[0-9])<"
)
_TABLE = "{urn:oasis:names:tc:opendocument:xmlns:table:1.0}"
_VALUE_TYPE = "{urn:oasis:names:tc:opendocument:xmlns:office:1.0}value-type"


def uncalculated(archive: ZipFile, sheet: str) -> list[Cell]:
    """The formulas that have no stored result, because no spreadsheet program has run them."""
    if "xl/workbook.xml" not in archive.namelist():
        return [
            place
            for place, cell in _open_document_cells(archive, sheet, b"table:formula")
            if cell.get(f"{_TABLE}formula") and not cell.get(_VALUE_TYPE) and not len(cell)
        ]
    book, text = _workbook(archive, sheet)
    formulas = _FORMULA.findall(text) if re.search(rb"[<:]f[ >]", text) else []
    # Some writers store 0 for every result, and ask that all be calculated on opening.
    asked = any(item.get("fullCalcOnLoad") in ("1", "true") for item in book)
    zeros = asked and all(result in (b"", b"0") for _, result in formulas)
    return [
        _place(attributes.decode())
        for attributes, result in formulas
        if (zeros if result else b't="str"' not in attributes)
    ]


def negative_numbers(archive: ZipFile, sheet: str) -> dict[Cell, float]:
    if "xl/workbook.xml" not in archive.namelist():
        return {}
    found = _NEGATIVE.findall(_workbook(archive, sheet)[1])
    return {_place(attributes.decode()): float(value) for attributes, value in found}


def _workbook(archive: ZipFile, sheet: str) -> tuple[ElementTree.Element, bytes]:
    """An Excel workbook's settings, and the text of one of its sheets."""
    book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    entry = next(item for item in book.iterfind("*/{*}sheet") if item.get("name") == sheet)
    key = next(value for name, value in entry.items() if name.endswith("}id"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    target = next(link.attrib["Target"] for link in links if link.get("Id") == key)
    return book, archive.read(posixpath.join("/xl", target)[1:])


def open_document_merges(archive: ZipFile, sheet: str) -> list[tuple[Cell, Cell]]:
    merges = []
    cells = list(_open_document_cells(archive, sheet, b"-spanned"))
    covered = {place for place, cell in cells if cell.tag == f"{_TABLE}covered-table-cell"}
    for (row, column), cell in cells:
        down = _count(cell, "rows-spanned") - 1
        # pandas writes spans that are too long, over cells that it does not mark as covered.
        across = _count(cell, "columns-spanned") - 1 if (row, column + 1) in covered else 0
        if down > 0 or across > 0:
            merges.append(((row, column), (row + down, column + across)))
    return merges


def _place(attributes: str) -> Cell:
    letters, row = re.findall(r'\br="([A-Z]+)(\d+)"', attributes)[0]
    column = sum(26**power * (ord(letter) - 64) for power, letter in enumerate(letters[::-1]))
    return int(row) - 1, column - 1


def _open_document_cells(
    archive: ZipFile, sheet: str, sought: bytes
) -> Iterator[tuple[Cell, ElementTree.Element]]:
    """A sheet's cells; none if the document lacks `sought`, which saves parsing it."""
    if "content.xml" not in archive.namelist() or sought not in (
        text := archive.read("content.xml")
    ):
        return
    tables = ElementTree.fromstring(text).iter(f"{_TABLE}table")
    table, row = next(item for item in tables if item.get(f"{_TABLE}name") == sheet), 0
    for cells in table.iter(f"{_TABLE}table-row"):
        column = 0
        for cell in cells:
            yield (row, column), cell
            column += _count(cell, "columns-repeated")
        row += _count(cells, "rows-repeated")


def _count(element: ElementTree.Element, what: str) -> int:
    return int(element.get(f"{_TABLE}number-{what}", 1))
