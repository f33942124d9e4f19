"""Exports a table, in a form that imports back unchanged, or a query's result. Either is of one moment."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from math import inf
from tempfile import TemporaryFile
from typing import IO, Any, NamedTuple
from uuid import UUID

from django.db import transaction
from django.http import FileResponse

from chatrooms.core import patience
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.web.downloads import download
from chatrooms.expressions import Value, quote, to_text, types
from chatrooms.tables.locks import giving_way_sql
from chatrooms.tables.queries.compiled import Json, ResultColumn
from chatrooms.tables.reads.descriptions import value_kind
from chatrooms.tables.reads.labels import reference_label_sql
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.reads.records import reading, rereading
from chatrooms.tables.results.fetching import stopped_after, too_large
from chatrooms.tables.results.listing import sorted_records
from chatrooms.tables.results.running import explained
from chatrooms.tables.results.statements import prepare
from chatrooms.tables.schema.column_types import kind_of_result
from chatrooms.tables.schema.snapshot import SnapshotColumn, SnapshotTable
from chatrooms.tables.sql import execute, fetch_each, time_limit_sql
from chatrooms.tables.transfer import limits, progress, references
from chatrooms.tables.transfer.exports.csv_writer import Heading, Rows, write_csv
from chatrooms.tables.transfer.exports.streaming import streamed_rows
from chatrooms.tables.transfer.schemas import ExportQuery

XLSX = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"


class Export(NamedTuple):
    file: IO[bytes]
    title: str
    format: str

    def response(self) -> FileResponse:
        return download(self.file, self.title, self.format, "text/csv; charset=utf-8" if self.format == "csv" else XLSX)


def export_response(access: RoomAccess, table_id: UUID | str, query: ExportQuery) -> FileResponse:
    return export_file(access, table_id, query).response()


def export_file(access: RoomAccess, table_id: UUID | str, query: ExportQuery) -> Export:
    def export(reader: Reader, table: SnapshotTable) -> Export:
        compiled = sorted_records(reader, table, query, query.order_by).compiled
        hidden = reader.empty_ids(table)
        cells = [("NULL", "") if c.id in hidden else _stored_cell_sql(reader, c) for c in table.columns]
        sql = compiled.selecting(", ".join(cell for cell, _join in cells), " ".join(join for _cell, join in cells))
        headings = [
            Heading(c.name, value_kind(reader.snapshot, c), c.scale if c.kind.has_scale else None)
            for c in table.columns
        ]
        lists = [(at, column) for at, column in enumerate(table.columns) if column.kind.is_list]
        # The planner expects almost no name to be unique, and would search all of them again for each record.
        with _streamed(reader, sql, "SET LOCAL enable_nestloop = off", inf) as rows:
            texts = (_with_lists_as_text(row, lists) for row in rows) if lists else rows
            return _file(reader, table.name, headings, texts, query.format)

    return rereading(access, table_id, export)


def query_download(
    access: RoomAccess, query: Json, inputs: Json | None = None, format: str = "csv", name: str | None = None
) -> FileResponse:
    """Links and users are written as their labels."""

    def export(reader: Reader) -> FileResponse:
        with explained(reader):
            compiled = prepare(reader, query, inputs).compiled
            columns, seconds = compiled.columns, limits.DOWNLOAD_SECONDS
            headings = [Heading(column.name, kind_of_result(column.type), _scale(reader, column)) for column in columns]
            sql = compiled.selecting(", ".join(_shown_sql(reader, Value(each.sql, each.type)) for each in columns))
            with _streamed(reader, sql, time_limit_sql(seconds), seconds) as rows:
                return _file(reader, name or compiled.table.name, headings, _within_size(rows), format).response()

    return reading(access, export)


@contextmanager
def _streamed(reader: Reader, sql: str, setting: str, seconds: float) -> Iterator[Rows]:
    giving_way = giving_way_sql(reader.snapshot.tables_read_by(sql))
    if patience.may_step_aside():
        # This meets a change that is under way before the transaction does, which could only wait for it.
        fetch_each(giving_way)
    with stopped_after(seconds), transaction.atomic():
        execute(f"{setting}; {giving_way}")
        with streamed_rows(reader.snapshot, sql) as rows:
            yield rows


def _file(reader: Reader, title: str, headings: Sequence[Heading], rows: Rows, format: str) -> Export:
    """The file is made on disk first, so that a slow download holds no connection and no lock."""
    file = TemporaryFile()  # noqa: SIM115 - The response closes it.
    rows = progress.counted("exporting", rows)
    if format == "csv":
        write_csv(file, headings, rows)
    else:
        from chatrooms.tables.transfer.exports.workbook_writer import write_workbook

        write_workbook(file, title, headings, rows, reader.snapshot.time_zone)
    return Export(file, title, format)


def _within_size(rows: Rows) -> Rows:
    """A short query can make far more text than its tables hold."""
    left = limits.DOWNLOAD_MB * 2**20
    for row in rows:
        left -= sum(map(len, filter(None, row)))
        if left < 0:
            raise too_large(limits.DOWNLOAD_MB)
        yield row


def _scale(reader: Reader, column: ResultColumn) -> int | None:
    """A decimal column that is shown as it is keeps its places."""
    source = column.source and reader.snapshot.table(column.source[0]).column(column.source[1])
    return source.scale if source and source.kind.has_scale else None


def _with_lists_as_text(row: Sequence[Any], lists: Sequence[tuple[int, SnapshotColumn]]) -> list[str | None]:
    cells = list(row)
    for position, column in lists:
        cells[position] = column.kind.to_text(cells[position], column.rules)
    return cells


def _stored_cell_sql(reader: Reader, column: SnapshotColumn) -> tuple[str, str]:
    """The value as an import reads it back, and any join that it needs."""
    value = reader.column(column.id).value
    match value.type:
        case types.LinkType() | types.UserType():
            return references.exported_name(reader, column, value, f"named_{column.id}")
        case types.AttachmentType():
            return f"{value.sql}::json", ""
        case types.ListType() if column.kind.is_list:
            return value.sql, ""
    return _text_sql(value, reader.snapshot.time_zone), ""


def _shown_sql(reader: Reader, value: Value) -> str:
    return reference_label_sql(reader, value) or _text_sql(value, reader.snapshot.time_zone)


def _text_sql(value: Value, time_zone: str) -> str:
    match value.type:
        case types.BooleanType():
            return f"{value.sql}::text"
        case types.DatetimeType():
            return f"expr.iso_datetime({value.sql}, {quote(time_zone)})"
    return to_text(value, time_zone)
