from uuid import UUID

from django.http import HttpResponse

from chatrooms.core.web.rest import Listing, Paging, RawJson, Reply, RoomView, operation
from chatrooms.tables.api import records as reading
from chatrooms.tables.schemas import RecordOut
from chatrooms.tables.writes.api.headers import IF_MATCH, expected_version
from chatrooms.tables.writes.api.replies import MAY_WAIT, run_header, run_reply
from chatrooms.tables.writes.edits import records
from chatrooms.tables.writes.runs.history import record_history
from chatrooms.tables.writes.schemas import HistoryEntry, RecordValues


class RecordsView(reading.RecordsView):
    writing_scopes = ("write",)
    writes_room = True

    @operation(RecordOut, status=201, also=MAY_WAIT)
    def post(self, table_id: UUID, body: RecordValues, idempotency_key: str | None) -> Reply:
        """Create a record"""
        return _reply(records.create_record(self.access, table_id, body.values, idempotency_key=idempotency_key))


class RecordView(reading.RecordView):
    writing_scopes = ("write",)
    writes_room = True

    @operation(RecordOut, also=MAY_WAIT, headers=IF_MATCH)
    def patch(self, table_id: UUID, record_id: int, body: RecordValues, idempotency_key: str | None) -> Reply:
        """Change some of a record's values"""
        version = expected_version(self.request)
        return _reply(
            records.update_record(
                self.access, table_id, record_id, body.values, expected_version=version, idempotency_key=idempotency_key
            )
        )

    @operation(also=MAY_WAIT, headers=IF_MATCH)
    def delete(self, table_id: UUID, record_id: int, idempotency_key: str | None) -> Reply | HttpResponse:
        """Delete a record"""
        version = expected_version(self.request)
        written = records.delete_record(
            self.access, table_id, record_id, expected_version=version, idempotency_key=idempotency_key
        )
        return (
            HttpResponse(status=204, headers=run_header(written.run_id))
            if written.status == "succeeded"
            else _reply(written)
        )


class HistoryView(RoomView):
    reading_scopes = ("read",)

    @operation(Listing[HistoryEntry])
    def get(self, table_id: UUID, record_id: int, query: Paging) -> Listing[HistoryEntry]:
        """List a record's changes, newest first"""
        return record_history(self.access, table_id, record_id, limit=query.limit, cursor=query.cursor)


def _reply(written: records.Written) -> Reply:
    return run_reply(written.run_id, written.status, lambda: RawJson(written.content or b""))
