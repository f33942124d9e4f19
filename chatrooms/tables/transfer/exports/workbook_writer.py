"""Writes rows as XLSX. A value that a spreadsheet would change is written as text."""

import re
from collections.abc import Sequence
from datetime import date, datetime
from tempfile import TemporaryDirectory
from typing import IO, Any
from zoneinfo import ZoneInfo

from django.utils.translation import gettext as _
from xlsxwriter import Workbook

from chatrooms.core.errors.transfer import CANNOT_EXPORT
from chatrooms.tables.schema.column_types import ColumnType
from chatrooms.tables.transfer import limits
from chatrooms.tables.transfer.exports.csv_writer import Heading, Rows

# Spreadsheets disagree about earlier days.
_FIRST_DAY = date(1900, 3, 1)
_COLUMN_WIDTH = 18


def write_workbook(file: IO[bytes], title: str, headings: Sequence[Heading], rows: Rows, time_zone: str) -> None:
    with TemporaryDirectory() as folder, Workbook(file, {"constant_memory": True, "tmpdir": folder}) as workbook:
        sheet = _Sheet(workbook, title, headings, ZoneInfo(time_zone))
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


def _number_format(heading: Heading) -> str:
    kind = heading.kind
    if kind.has_date:
        return "yyyy-mm-dd hh:mm:ss" if kind.has_time else "yyyy-mm-dd"
    if kind.is_whole_number:
        return "0"
    return "General" if heading.scale is None else f"{0:.{heading.scale}f}"


class _Sheet:
    def __init__(self, workbook: Workbook, title: str, headings: Sequence[Heading], zone: ZoneInfo) -> None:
        self.headings, self.zone = headings, zone
        self.sheet = workbook.add_worksheet(re.sub(r"[^\w .-]", "_", title)[:31])
        self.sheet.freeze_panes(1, 0)
        self.formats = []
        for position, heading in enumerate(headings):
            self.formats.append(workbook.add_format({"num_format": _number_format(heading)}))
            self.sheet.set_column(position, position, _COLUMN_WIDTH)
            self._write_text(0, position, heading.name)

    def write(self, row: int, position: int, text: str) -> None:
        value = self._native(self.headings[position].kind, text)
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
            name = self.headings[position].name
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
