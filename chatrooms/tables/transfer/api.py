from typing import IO, cast
from uuid import UUID

from django.http import FileResponse

from chatrooms.core.errors.common import INVALID_REQUEST
from chatrooms.core.web.rest import Reply, RoomView, operation
from chatrooms.tables.api.queries import RunsQueries
from chatrooms.tables.results.schemas import DownloadRequest
from chatrooms.tables.transfer.exports.exporting import XLSX, export_response, query_download
from chatrooms.tables.transfer.importing import import_into_table
from chatrooms.tables.transfer.new_tables.importing import import_many, import_new_table
from chatrooms.tables.transfer.schemas import (
    ExportQuery,
    ImportedTable,
    ImportedTables,
    ImportManyOptions,
    ImportOptions,
    ImportReport,
)


class _ImportView(RoomView):
    writes_room = True

    @property
    def files(self) -> list[IO[bytes]]:
        uploads = self.request.FILES.getlist("file")
        if not uploads:
            raise INVALID_REQUEST("Send the file as the multipart field `file`.")
        return cast(list[IO[bytes]], uploads)


class ImportNewView(_ImportView):
    @operation(ImportedTable, status=201, also={200: ImportReport})
    def post(self, form: ImportOptions) -> Reply:
        """Make a table from a CSV, TSV or XLSX file, or preview it."""
        return Reply(import_new_table(self.access, self.files[-1], form), status=200 if form.preview else 201)


class ImportManyView(_ImportView):
    @operation(ImportedTables, status=201, also={200: ImportedTables})
    def post(self, form: ImportManyOptions) -> Reply:
        """Make linked tables from several files or sheets, or preview them. Repeat `file` for each file."""
        return Reply(import_many(self.access, self.files, form), status=200 if form.preview else 201)


class ImportIntoView(_ImportView):
    writing_scopes = ("write",)

    @operation(ImportReport, also={202: ImportReport})
    def post(self, table_id: UUID, form: ImportOptions) -> Reply:
        """Add or update a table's records from a CSV, TSV or XLSX file, or preview that."""
        if any(choice.add for choice in form.columns.values()):
            self.caller.require_scope("manage")
        report = import_into_table(self.access, table_id, self.files[-1], form)
        return Reply(report, status=202 if report.status == "pending_approval" else 200)


class ExportView(RoomView):
    reading_scopes = ("read",)
    runs_queries = True

    @operation(media_type=("text/csv", XLSX))
    def get(self, table_id: UUID, query: ExportQuery) -> FileResponse:
        """Download a table's records as CSV or XLSX."""
        return export_response(self.access, table_id, query)


class QueryExportView(RunsQueries):
    @operation(media_type=("text/csv", XLSX), writes=False)
    def post(self, body: DownloadRequest) -> FileResponse:
        """Download a query's whole result as CSV or XLSX"""
        return query_download(self.access, body.query, body.inputs, format=body.format, name=body.name)
