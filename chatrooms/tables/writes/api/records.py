from uuid import UUID

from django.http import HttpResponse

from chatrooms.core.web.rest import Listing, Paging, RawJson, Reply, RoomView, operation
from chatrooms.tables.api import records as reading
from chatrooms.tables.schemas import RecordOut
from chatrooms.tables.writes.api.headers import IF_MATCH, expected_version
from chatrooms.tables.writes.edits import records
from chatrooms.tables.writes.runs.history import record_history
from chatrooms.tables.writes.schemas import BulkRecords, HistoryEntry, Pending, RecordValues

_MAY_WAIT = {202: Pending}


class RecordsView(reading.RecordsView):
    writing_scopes = ("write",)
    writes_room = True

    @operation(RecordOut, status=201, also=_MAY_WAIT)
    def post(self, table_id: UUID, body: RecordValues, idempotency_key: str | None) -> Reply:
        """Create a record"""
        return _reply(records.create_record(self.access, table_id, body.values, idempotency_key=idempotency_key))


class BulkView(RoomView):
    writing_scopes = ("write",)
    writes_room = True

    @operation(Listing[RecordOut], status=201, also=_MAY_WAIT)
    def post(self, table_id: UUID, body: BulkRecords, idempotency_key: str | None) -> Reply:
        """Create up to 10,000 records, all or none"""
        values = [record["values"] for record in body.records]
        written = records.create_records(self.access, table_id, values, idempotency_key=idempotency_key)
        return _reply(written, b'{"items":%b,"next_cursor":null}')


class RecordView(reading.RecordView):
    writing_scopes = ("write",)
    writes_room = True

    @operation(RecordOut, also=_MAY_WAIT, headers=IF_MATCH)
    def patch(self, table_id: UUID, record_id: int, body: RecordValues, idempotency_key: str | None) -> Reply:
        """Change some of a record's values"""
        version = expected_version(self.request)
        return _reply(
            records.update_record(
                self.access, table_id, record_id, body.values, expected_version=version, idempotency_key=idempotency_key
            )
        )

    @operation(also=_MAY_WAIT, headers=IF_MATCH)
    def delete(self, table_id: UUID, record_id: int, idempotency_key: str | None) -> Reply | HttpResponse:
        """Delete a record"""
        version = expected_version(self.request)
        written = records.delete_record(
            self.access, table_id, record_id, expected_version=version, idempotency_key=idempotency_key
        )
        return (
            HttpResponse(status=204, headers=_run_header(written)) if written.status == "succeeded" else _reply(written)
        )


class HistoryView(RoomView):
    reading_scopes = ("read",)

    @operation(Listing[HistoryEntry])
    def get(self, table_id: UUID, record_id: int, query: Paging) -> Listing[HistoryEntry]:
        """List a record's changes, newest first"""
        return record_history(self.access, table_id, record_id, limit=query.limit, cursor=query.cursor)


def _reply(written: records.Written, template: bytes = b"%b") -> Reply:
    if written.status == "pending_approval":
        return Reply({"run_id": written.run_id, "status": written.status}, 202, _run_header(written))
    return Reply(RawJson(template % written.content), headers=_run_header(written))


def _run_header(written: records.Written) -> dict[str, str]:
    return {"X-Run-Id": str(written.run_id)}
