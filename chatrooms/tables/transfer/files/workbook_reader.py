"""A program that writes one sheet of a workbook as CSV.

A few kilobytes of XLSX can ask for gigabytes: one cell in a far corner, or one long text shared by every cell. So it
is read here, under a memory limit, and not in the web process. Standard input has a line of JSON, then the workbook.
Django is not set up here, so the caller words the refusals.
"""

import csv
import io
import json
import re
import resource
import sys
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from decimal import Decimal
from functools import cached_property
from typing import IO, Any

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from chatrooms.tables.transfer import limits

_LARGEST_EXACT_FLOAT = 2**53
_LONG_INTEGER_CELL = re.compile(rb'<(?:\w+:)?c [^>]*?r="([A-Z]+)(\d+)"[^>]*>\s*<(?:\w+:)?v>(-?\d{16,40})<')


class Answer(Exception):
    """Ends the program early with this reply."""


class Converter:
    def __init__(self, workbook: bytes, mark: str) -> None:
        self.workbook = workbook
        self.mark = mark
        self.fractional_columns: set[int] = set()

    def write(self, sheet: CalamineSheet, output: IO[str]) -> None:
        writer, size = csv.writer(output), 0
        left = (sheet.start or (0, 0))[1]
        rows: Iterator[list[Any]] = sheet.iter_rows(preserve_errors=True)
        for number, row in enumerate(rows, start=1):
            size += writer.writerow(
                [cell if type(cell) is str else self._text(cell, number, left, at) for at, cell in enumerate(row)]
            )
            if size > limits.MAX_TEXT_BYTES:
                raise MemoryError

    def _text(self, cell: Any, row: int, left: int, position: int) -> str:
        if isinstance(cell, CellError):
            return cell.value
        if isinstance(cell, bool):
            return str(cell).lower()
        if not isinstance(cell, float):
            return str(cell)
        if cell.is_integer() and abs(cell) < _LARGEST_EXACT_FLOAT:
            return str(int(cell))
        if cell.is_integer() and (digits := self._long_integers.get((row, left + position, cell))):
            return digits
        # As a spreadsheet shows it: 0.1 + 0.2 is 0.3.
        text = format(Decimal(f"{cell:.{limits.SHEET_DIGITS}g}"), "f")
        if "." in text:
            self.fractional_columns.add(position)
        return text.replace(".", self.mark)

    @cached_property
    def _long_integers(self) -> dict[tuple[int, int, float], str]:
        """The digits that programs write and a float cannot hold, by row, column and nearest float."""
        found = {}
        if zipfile.is_zipfile(io.BytesIO(self.workbook)):
            archive = zipfile.ZipFile(io.BytesIO(self.workbook))
            for name in filter(lambda name: "worksheets/" in name, archive.namelist()):
                for letters, row, digits in _LONG_INTEGER_CELL.findall(archive.read(name)):
                    column = sum(26**place * (letter - 64) for place, letter in enumerate(reversed(letters))) - 1
                    found[int(row), column, float(digits)] = digits.decode()
        return found


def _require_unpacked_size(workbook: bytes) -> None:
    if zipfile.is_zipfile(io.BytesIO(workbook)):
        parts = zipfile.ZipFile(io.BytesIO(workbook)).infolist()
        if sum(part.file_size for part in parts) > limits.MAX_UNPACKED_BYTES:
            raise MemoryError


def _chosen_sheet(workbook: CalamineWorkbook, names: list[str], wanted: str | None) -> CalamineSheet:
    if wanted is not None:
        named = [name for name in names if name.casefold() == wanted.casefold()]
        if not named:
            raise Answer({"unreadable": "no such sheet", "sheets": names})
        return workbook.get_sheet_by_name(named[0], load_merged_cells=False)
    visible = {sheet.name for sheet in workbook.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible}
    fallback = None
    for name in filter(visible.__contains__, names):
        sheet = workbook.get_sheet_by_name(name, load_merged_cells=False)
        if sheet.height > 1 and sheet.width > 1:
            return sheet
        if sheet.start and fallback is None:
            fallback = sheet
    if fallback is None:
        raise Answer({"unreadable": "empty"})
    return fallback


def _convert(request: dict[str, Any], content: bytes) -> dict[str, Any]:
    _require_unpacked_size(content)
    workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
    names = [sheet.name for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    sheet = _chosen_sheet(workbook, names, request["sheet"])
    converter = Converter(content, request["mark"])
    with open(request["output"], "w", encoding="utf-8", newline="") as output:
        if sheet.start:
            converter.write(sheet, output)
    return {"sheet": sheet.name, "sheets": names, "fractional_columns": sorted(converter.fractional_columns)}


def main() -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    with suppress(ValueError):  # macOS has no such limit.
        resource.setrlimit(resource.RLIMIT_DATA, (limits.MAX_WORKBOOK_MEMORY, limits.MAX_WORKBOOK_MEMORY))
    answer: dict[str, Any]
    try:
        answer = _convert(json.loads(sys.stdin.buffer.readline()), sys.stdin.buffer.read())
    except Answer as early:
        answer = early.args[0]
    except MemoryError:
        answer = {"too_large": True}
    except PasswordError:
        answer = {"unreadable": "password"}
    except CalamineError as error:
        if "limit exceeded" not in str(error):
            raise
        answer = {"too_large": True}
    print(json.dumps(answer))


if __name__ == "__main__":
    main()
