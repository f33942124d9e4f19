from django.http import FileResponse

from chatrooms.core.web.rest import RawJson, RoomView, operation
from chatrooms.tables.results.running import run_query
from chatrooms.tables.results.schemas import DownloadRequest, QueryRequest, ResultOut
from chatrooms.tables.transfer.exporting import XLSX, query_download


class _QueryView(RoomView):
    """These POSTs only read, so a key that may read can send them."""

    writing_scopes = ("read",)
    checks_key_limits = True
    runs_queries = True


class QueryView(_QueryView):
    @operation(ResultOut, writes=False)
    def post(self, body: QueryRequest) -> RawJson:
        """Run a query"""
        options = {"cursor": body.cursor, "page_size": body.page_size, "labels": body.labels}
        return RawJson(run_query(self.access, body.query, body.inputs, **options).body)


class QueryExportView(_QueryView):
    @operation(media_type=("text/csv", XLSX), writes=False)
    def post(self, body: DownloadRequest) -> FileResponse:
        """Download a query's whole result as CSV or XLSX"""
        return query_download(self.access, body.query, body.inputs, format=body.format, name=body.name)
