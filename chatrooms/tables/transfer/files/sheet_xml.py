"""What an XLSX sheet says beside its values, which the library that reads them leaves out.

Parsing the sheet again would double the time of an import, so its bytes are searched, and only where needed.
Rows count from 1 and columns from 0.
"""

import io
import re
import zipfile
from collections.abc import Iterator
from functools import cache, cached_property
from xml.etree import ElementTree

from chatrooms.tables.transfer.files.number_formats import BUILT_IN

# Excel's own limit. A longer one is ignored, since reading it takes time in the square of its length.
_LONGEST_FORMAT = 255

_ROW = re.compile(rb"<row\b([^>]*)>")
_CELL = re.compile(rb"<c\b([^>]*?)(?:/>|>(.*?)</c>)", re.DOTALL)
_REFERENCE = re.compile(rb"""\sr=["']([A-Z]*)(\d+)""")
_STYLE = re.compile(rb"""\ss=["'](\d+)""")
_HIDDEN = re.compile(rb"""\shidden=["'](?:1|true)""")
_FORMULA = re.compile(rb"<f[ >/]")
_VALUE = re.compile(rb"<v(?: [^>]*)?>([^<]+)<")
_TEXT_RESULT = re.compile(rb"""\st=["'](?:str|inlineStr)["']""")
_MERGE = re.compile(rb"""<mergeCell\s[^>]*?ref=["']([A-Z]+)(\d+):[A-Z]+(\d+)""")

_Cells = dict[int, tuple[bytes, bytes]]
"""By column: a cell's attributes and content."""


class SheetXml:
    """Reads a sheet's XML. For a workbook that is not XLSX, it finds nothing."""

    def __init__(self, content: bytes, name: str) -> None:
        self.xml = b""
        self.codes: list[str] = []
        self.counts_from_1904 = self.awaits_calculation = False
        if zipfile.is_zipfile(io.BytesIO(content)):
            archive = zipfile.ZipFile(io.BytesIO(content))
            if "xl/workbook.xml" in archive.namelist():
                self._load(archive, name)
        self._rows_left = self._rows()
        self._row = (0, b"", 0, 0)
        self._parsed: tuple[int, _Cells] = (0, {})

    def _load(self, archive: zipfile.ZipFile, name: str) -> None:
        paths = {path.lower(): path for path in archive.namelist()}

        def elements(path: str, query: str) -> list[ElementTree.Element]:
            return ElementTree.fromstring(archive.read(paths[path])).findall(query) if path in paths else []

        settings = {key: value for each in elements("xl/workbook.xml", "*") for key, value in each.items()}
        self.counts_from_1904 = settings.get("date1904") in ("1", "true")
        self.awaits_calculation = settings.get("fullCalcOnLoad") in ("1", "true")
        sheet = next(each for each in elements("xl/workbook.xml", "{*}sheets/*") if each.get("name") == name)
        link = next(value for key, value in sheet.items() if key.endswith("}id"))
        target = next(e.attrib["Target"] for e in elements("xl/_rels/workbook.xml.rels", "*") if e.get("Id") == link)
        self.xml = archive.read(paths["xl/" + target.lower().lstrip("/").removeprefix("xl/")])
        if prefixed := re.search(rb"<(\w+:)worksheet\b", self.xml[:2000]):
            self.xml = self.xml.replace(b"<" + prefixed[1], b"<").replace(b"</" + prefixed[1], b"</")
        custom = elements("xl/styles.xml", "{*}numFmts/*")
        codes = {str(id): code for id, code in BUILT_IN.items()}
        codes |= {each.get("numFmtId", ""): each.get("formatCode", "") for each in custom}
        codes = {id: code for id, code in codes.items() if len(code) <= _LONGEST_FORMAT}
        self.codes = [codes.get(each.get("numFmtId", ""), "") for each in elements("xl/styles.xml", "{*}cellXfs/*")]

    def format_code(self, row: int, column: int) -> str:
        found = _STYLE.search(self._cell(row, column)[0])
        style = int(found[1]) if found else 0
        return self.codes[style] if style < len(self.codes) else ""

    def stored_value(self, row: int, column: int) -> str:
        found = _VALUE.search(self._cell(row, column)[1])
        return found[1].decode() if found else ""

    def merges(self) -> list[tuple[int, int, int]]:
        """The left column, top row and bottom row of each."""
        found = _MERGE.findall(self.xml, max(self.xml.rfind(b"</sheetData>"), 0))
        return [(_column(letters), int(top), int(bottom)) for letters, top, bottom in found]

    def hidden_rows(self) -> list[int]:
        if b"hidden=" not in self.xml:
            return []
        return [number for number, attributes, _start, _end in self._rows() if _HIDDEN.search(attributes)]

    @cached_property
    def uncalculated(self) -> dict[int, list[int]]:
        """By row: the columns that have a formula with no result."""
        if not _FORMULA.search(self.xml):
            return {}
        empty: dict[int, list[int]] = {}
        zeros: dict[int, list[int]] = {}
        has_results = False
        for number, _attributes, start, end in self._rows():
            for column, (attributes, content) in self._cells(start, end).items():
                if not _FORMULA.search(content):
                    continue
                value = _VALUE.search(content)
                if value and value[1] == b"0":
                    zeros.setdefault(number, []).append(column)
                elif value or (_TEXT_RESULT.search(attributes) and re.search(rb"<v|<is", content)):
                    has_results = True
                else:
                    empty.setdefault(number, []).append(column)
        # Some programs store 0 for every formula, and ask the spreadsheet to work them out on opening.
        if self.awaits_calculation and not has_results:
            for number, columns in zeros.items():
                empty.setdefault(number, []).extend(columns)
        return empty

    def _cell(self, row: int, column: int) -> tuple[bytes, bytes]:
        """Rows must be asked for in order."""
        if self._parsed[0] != row:
            while self._row[0] < row:
                self._row = next(self._rows_left, (row, b"", 0, 0))
            self._parsed = row, self._cells(*self._row[2:]) if self._row[0] == row else {}
        return self._parsed[1].get(column, (b"", b""))

    def _rows(self) -> Iterator[tuple[int, bytes, int, int]]:
        """Each row's number and attributes, and where its cells start and end."""
        number = 0
        for tag in _ROW.finditer(self.xml):
            named = _REFERENCE.search(tag[1])
            number = int(named[2]) if named else number + 1
            yield number, tag[1], tag.end(), tag.end() if tag[1].endswith(b"/") else self.xml.find(b"</row>", tag.end())

    def _cells(self, start: int, end: int) -> _Cells:
        cells, column = {}, -1
        for cell in _CELL.findall(self.xml, start, end):
            named = _REFERENCE.search(cell[0])
            column = _column(named[1]) if named else column + 1
            cells[column] = cell
        return cells


@cache
def _column(letters: bytes) -> int:
    return sum(int(26**place) * (letter - 64) for place, letter in enumerate(reversed(letters))) - 1
