"""Writing many records in one run."""

from uuid import UUID

from chatrooms.core import json
from chatrooms.core.web.rest import Listing, RawJson, Reply, RoomView, operation
from chatrooms.tables.schemas import RecordOut
from chatrooms.tables.writes.api.replies import MAY_WAIT, run_reply
from chatrooms.tables.writes.edits import batches, ranges
from chatrooms.tables.writes.edits.bulk import Staged
from chatrooms.tables.writes.schemas import BulkChanges, BulkDeleted, BulkIds, BulkRecords, BulkUpsert, BulkWritten


class BulkRoute(RoomView):
    writing_scopes = ("write",)
    writes_room = True

    def with_records(self, table_id: UUID, staged: Staged, **rest: object) -> Reply:
        def body() -> RawJson:
            items = batches.read_back(self.access, table_id, staged.record_ids)
            return RawJson(b'{"items":%b,%b' % (items, json.dumps(rest).removeprefix(b"{")))

        return run_reply(staged.run_id, staged.status, body)

    def with_counts(self, table_id: UUID, staged: Staged) -> Reply:
        return self.with_records(
            table_id, staged, ids=staged.record_ids, inserted=staged.inserted, updated=staged.updated
        )


class BulkView(BulkRoute):
    @operation(Listing[RecordOut], status=201, also=MAY_WAIT)
    def post(self, table_id: UUID, body: BulkRecords, idempotency_key: str | None) -> Reply:
        """Create up to 10,000 records, all or none"""
        values = [record["values"] for record in body.records]
        staged = batches.create_records(self.access, table_id, values, idempotency_key=idempotency_key)
        return self.with_records(table_id, staged, next_cursor=None)

    @operation(BulkWritten, also=MAY_WAIT)
    def patch(self, table_id: UUID, body: BulkChanges, idempotency_key: str | None) -> Reply:
        """Change up to 10,000 records by id, all or none"""
        staged = batches.update_records(self.access, table_id, body.records, idempotency_key=idempotency_key)
        return self.with_counts(table_id, staged)


class UpsertView(BulkRoute):
    @operation(BulkWritten, also=MAY_WAIT)
    def post(self, table_id: UUID, body: BulkUpsert, idempotency_key: str | None) -> Reply:
        """Update or create up to 10,000 records by a key, all or none"""
        key = [body.key] if isinstance(body.key, str) else body.key
        values = [record["values"] for record in body.records]
        staged = batches.upsert_records(self.access, table_id, key, values, idempotency_key=idempotency_key)
        return self.with_counts(table_id, staged)


class DeleteView(BulkRoute):
    @operation(BulkDeleted, also=MAY_WAIT)
    def post(self, table_id: UUID, body: BulkIds, idempotency_key: str | None) -> Reply:
        """Delete up to 10,000 records by id, all or none"""
        result = ranges.delete_records(self.access, table_id, body.ids, idempotency_key=idempotency_key)
        return run_reply(result.run_id, result.status, lambda: result.output)
