"""Reading records. The write path adds the other methods to these views."""

from uuid import UUID

from chatrooms.core.web.rest import Listing, RawJson, RoomView, operation
from chatrooms.tables.reads import records
from chatrooms.tables.results import listing
from chatrooms.tables.schemas import CountOut, RecordFilter, RecordOut, RecordQuery


class RecordsView(RoomView):
    reading_scopes = ("read",)

    @operation(Listing[RecordOut])
    def get(self, table_id: UUID, query: RecordQuery) -> RawJson:
        """List records, filtered, searched and sorted"""
        return RawJson(listing.list_records(self.access, table_id, query))


class RecordView(RoomView):
    reading_scopes = ("read",)

    @operation(RecordOut)
    def get(self, table_id: UUID, record_id: int) -> RawJson:
        """Get a record"""
        return RawJson(records.get_record(self.access, table_id, record_id))


class CountView(RoomView):
    reading_scopes = ("read",)

    @operation(CountOut)
    def get(self, table_id: UUID, query: RecordFilter) -> CountOut:
        """Count the records that match"""
        return CountOut(count=listing.count_records(self.access, table_id, query))
