from chatrooms.core.web.rest import RawJson, RoomView, operation
from chatrooms.tables.results.running import run_query
from chatrooms.tables.results.schemas import QueryRequest, ResultOut


class RunsQueries(RoomView):
    """These POSTs only read, so a key that may read can send them."""

    writing_scopes = ("read",)
    checks_key_limits = True
    runs_queries = True


class QueryView(RunsQueries):
    @operation(ResultOut, writes=False)
    def post(self, body: QueryRequest) -> RawJson:
        """Run a query"""
        result = run_query(
            self.access, body.query, body.inputs, cursor=body.cursor, page_size=body.page_size, labels=body.labels
        )
        return RawJson(result.body)
