"""Writes rows as XLSX. A value that a spreadsheet would change is written as text."""

import re
from collections.abc import Iterator, Sequence
from datetime import date, datetime
from tempfile import TemporaryDirectory
from typing import IO, Any
from zoneinfo import ZoneInfo

from django.utils.translation import gettext as _
from xlsxwriter import Workbook

from chatrooms.core.errors.transfer import CANNOT_EXPORT
from chatrooms.tables.schema.column_types import ColumnType
from chatrooms.tables.schema.snapshot import SnapshotColumn, SnapshotTable
from chatrooms.tables.transfer import limits

# Spreadsheets disagree about earlier days.
_FIRST_DAY = date(1900, 3, 1)
_COLUMN_WIDTH = 18


def write_workbook(
    file: IO[bytes],
    table: SnapshotTable,
    kinds: Sequence[ColumnType],
    rows: Iterator[Sequence[str | None]],
    time_zone: str,
) -> None:
    with TemporaryDirectory() as folder, Workbook(file, {"constant_memory": True, "tmpdir": folder}) as workbook:
        sheet = _Sheet(workbook, table, kinds, ZoneInfo(time_zone))
        for number, row in enumerate(rows, start=1):
            if number == limits.SHEET_ROWS:
                raise CANNOT_EXPORT(
                    _("A sheet holds at most {most} rows. Export as CSV, or filter.").format(
                        most=f"{limits.SHEET_ROWS:,}"
                    )
                )
            for position, text in enumerate(row):
                if text:
                    sheet.write(number, position, text)


def _number_format(column: SnapshotColumn, kind: ColumnType) -> str:
    """`kind` is the type of the column's values. A formula's decimals have no fixed number of places."""
    if kind.has_date:
        return "yyyy-mm-dd hh:mm:ss" if kind.has_time else "yyyy-mm-dd"
    if kind.is_whole_number:
        return "0"
    return f"{0:.{column.scale}f}" if column.kind.has_scale else "General"


class _Sheet:
    def __init__(self, workbook: Workbook, table: SnapshotTable, kinds: Sequence[ColumnType], zone: ZoneInfo) -> None:
        self.table, self.kinds, self.zone = table, kinds, zone
        self.sheet = workbook.add_worksheet(re.sub(r"[^\w .-]", "_", table.name)[:31])
        self.sheet.freeze_panes(1, 0)
        self.formats = []
        for position, (column, kind) in enumerate(zip(table.columns, kinds, strict=True)):
            self.formats.append(workbook.add_format({"num_format": _number_format(column, kind)}))
            self.sheet.set_column(position, position, _COLUMN_WIDTH)
            self._write_text(0, position, column.name)

    def write(self, row: int, position: int, text: str) -> None:
        value = self._native(self.kinds[position], text)
        if value is None:
            self._write_text(row, position, text)
        else:
            self.sheet.write(row, position, value, self.formats[position])

    def _native(self, kind: ColumnType, text: str) -> Any:
        if kind.is_number:
            digits = (text.rstrip("0") if "." in text else text).replace(".", "").lstrip("-0")
            return float(text) if len(digits) <= limits.SHEET_DIGITS else None
        if kind.is_boolean:
            return text == "true"
        if not kind.has_date:
            return None
        moment = datetime.fromisoformat(text)
        clock = moment.replace(tzinfo=None)
        # A local time that happens twice needs its offset.
        is_exact = moment.tzinfo is None or clock.replace(tzinfo=self.zone).utcoffset() == moment.utcoffset()
        return clock if is_exact and not clock.microsecond and clock.date() >= _FIRST_DAY else None

    def _write_text(self, row: int, position: int, text: str) -> None:
        if len(text) > limits.SHEET_CELL_CHARACTERS:
            name = self.table.columns[position].name
            raise CANNOT_EXPORT(
                _(
                    "Row {row}, column {column} has more than the {most} characters that a spreadsheet "
                    "cell holds. Export as CSV."
                ).format(row=row + 1, column=name, most=f"{limits.SHEET_CELL_CHARACTERS:,}")
            )
        if text.startswith("<r>") and text.endswith("</r>"):
            # XlsxWriter would take this for its own markup and write it unescaped.
            self.sheet.write_rich_string(row, position, text[0], text[1], text[2:])
        else:
            self.sheet.write_string(row, position, text)
