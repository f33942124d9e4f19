"""A program that writes one sheet of a workbook as CSV.

A few kilobytes of XLSX can ask for gigabytes: one cell in a far corner, or one long text shared by every cell. So it
is read here, under a memory limit, and not in the web process. Standard input has a line of JSON, then the workbook.
Django is not set up here, so the caller words the refusals.
"""

import csv
import io
import json
import resource
import sys
import zipfile
from contextlib import suppress
from tempfile import NamedTemporaryFile
from typing import Any

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    MergedCellsNotSupported,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from chatrooms.tables.transfer import limits
from chatrooms.tables.transfer.files.sheet_cells import SheetCells
from chatrooms.tables.transfer.files.sheet_xml import SheetXml


class Answer(Exception):
    """Ends the program early with this reply."""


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


def _opened(content: bytes) -> CalamineWorkbook:
    try:
        return CalamineWorkbook.from_filelike(io.BytesIO(content))
    except CalamineError:
        # The library reports a password only when a file's name tells it the format.
        for suffix in (".xlsx", ".xls", ".ods"):
            with NamedTemporaryFile(suffix=suffix) as file:
                file.write(content)
                file.flush()
                try:
                    CalamineWorkbook.from_path(file.name)
                except PasswordError:
                    raise
                except CalamineError:
                    continue
        raise


def _merges(workbook: CalamineWorkbook, name: str, xml: SheetXml) -> list[tuple[int, int, int]]:
    """The library would read an XLSX sheet twice to find them."""
    if xml.xml:
        return xml.merges()
    with suppress(MergedCellsNotSupported):
        ranges = workbook.get_sheet_by_name(name, load_merged_cells=True).merged_cell_ranges
        return [(left, top + 1, bottom + 1) for (top, left), (bottom, _right) in ranges]
    return []


def _convert(request: dict[str, Any], content: bytes) -> dict[str, Any]:
    _require_unpacked_size(content)
    workbook = _opened(content)
    names = [sheet.name for sheet in workbook.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    sheet = _chosen_sheet(workbook, names, request["sheet"])
    xml = SheetXml(content, sheet.name)
    cells = SheetCells(sheet, xml, request["mark"], request["shown"], request["bare"])
    with open(request["output"], "w", encoding="utf-8", newline="") as output:
        output.seek(0)
        output.truncate()
        writer, size = csv.writer(output), 0
        for row in cells.rows(_merges(workbook, sheet.name, xml)) if sheet.start else ():
            size += writer.writerow(row)
            if size > limits.MAX_TEXT_BYTES:
                raise MemoryError
    hidden = [each.name for each in workbook.sheets_metadata if each.visible != SheetVisibleEnum.Visible]
    return {"sheet": sheet.name, "sheets": names, "hidden_sheets": hidden, **cells.facts()}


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
