"""Exports a table as it stands at one moment, in a form that imports back unchanged."""

import csv
import io
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from tempfile import TemporaryFile
from typing import IO, Any
from uuid import UUID

from django.db import transaction
from django.http import FileResponse

from chatrooms.core.permissions import RoomAccess
from chatrooms.core.web.downloads import download
from chatrooms.expressions import quote, to_text, types
from chatrooms.tables.reads.descriptions import value_kind
from chatrooms.tables.reads.paging import order_sql
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.reads.records import rereading
from chatrooms.tables.reads.selection import select_records
from chatrooms.tables.schema.column_types import ColumnType
from chatrooms.tables.schema.snapshot import SnapshotColumn, SnapshotTable
from chatrooms.tables.sql import execute
from chatrooms.tables.transfer import formulas, references
from chatrooms.tables.transfer.schemas import ExportQuery
from chatrooms.tables.transfer.streaming import streamed_rows

XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"


Rows = Iterator[Sequence[str | None]]


def export_response(access: RoomAccess, table_id: UUID | str, query: ExportQuery) -> FileResponse:
    """The file is made on disk first, so that a slow download holds no connection and no lock."""

    def export(reader: Reader, table: SnapshotTable) -> FileResponse:
        kinds = [value_kind(reader.snapshot, column) for column in table.columns]
        file = TemporaryFile()  # noqa: SIM115 - The response closes it.
        with transaction.atomic(), _rows(reader, table, query) as rows:
            _writer(query.format)(file, table, kinds, rows, reader.snapshot.time_zone)
        content_type = XLSX if query.format == "xlsx" else "text/csv; charset=utf-8"
        return download(file, table.name, query.format, content_type)

    return rereading(access, table_id, export)


def _writer(format: str) -> Callable[[IO[bytes], SnapshotTable, Sequence[ColumnType], Rows, str], None]:
    if format == "csv":
        return _write_csv
    from chatrooms.tables.transfer.workbook_writer import write_workbook

    return write_workbook


def _write_csv(file: IO[bytes], table: SnapshotTable, kinds: Sequence[ColumnType], rows: Rows, time_zone: str) -> None:
    texts = [position for position, kind in enumerate(kinds) if not (kind.is_ordered or kind.is_boolean)]
    text = io.TextIOWrapper(file, "utf-8-sig", newline="")
    # A lone column has no commas to show that its semicolons are not separators.
    writer = csv.writer(text, quoting=csv.QUOTE_ALL if len(kinds) == 1 else csv.QUOTE_MINIMAL)
    writer.writerow(formulas.defused(column.name) for column in table.columns)
    for row in rows:
        cells = list(row)
        for position in texts:
            if cell := cells[position]:
                cells[position] = formulas.defused(cell)
        writer.writerow(cells)
    text.detach()


@contextmanager
def _rows(reader: Reader, table: SnapshotTable, query: ExportQuery) -> Iterator[Rows]:
    selection = select_records(reader, table, query.where, query.search, query.order_by)
    hidden = reader.empty_ids(table)
    cells = [("NULL", "") if c.id in hidden else _cell_sql(reader, c) for c in table.columns]
    lists = [(at, column) for at, column in enumerate(table.columns) if column.kind.is_list]
    # The planner expects almost no name to be unique, and would search all of them again for each record.
    execute("SET LOCAL enable_nestloop = off")
    with streamed_rows(
        reader.snapshot,
        f"SELECT {', '.join(cell for cell, _ in cells)} FROM {reader.rows(table)} t "
        f"{' '.join(join for _, join in cells)} WHERE {selection.condition} ORDER BY {order_sql(selection.keys)}",
    ) as rows:
        yield (_with_lists_as_text(row, lists) for row in rows) if lists else rows


def _with_lists_as_text(row: Sequence[Any], lists: Sequence[tuple[int, SnapshotColumn]]) -> list[str | None]:
    cells = list(row)
    for position, column in lists:
        cells[position] = column.kind.to_text(cells[position], column.rules)
    return cells


def _cell_sql(reader: Reader, column: SnapshotColumn) -> tuple[str, str]:
    """The value, and any join that it needs."""
    value = reader.column(column.id).value
    match value.type:
        case types.LinkType() | types.UserType():
            return references.exported_name(reader, column, value, f"named_{column.id}")
        case types.AttachmentType():
            return f"{value.sql}::json", ""
        case types.ListType() if column.kind.is_list:
            return value.sql, ""
        case types.BooleanType():
            return f"{value.sql}::text", ""
        case types.DatetimeType():
            return f"expr.iso_datetime({value.sql}, {quote(reader.snapshot.time_zone)})", ""
    return to_text(value, reader.snapshot.time_zone), ""
