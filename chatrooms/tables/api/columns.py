from uuid import UUID

from chatrooms.core.web.rest import RoomView, operation
from chatrooms.tables.changes import columns, restoring
from chatrooms.tables.schemas import ColumnOut, ColumnPatch, ColumnSpec


class ColumnsView(RoomView):
    writes_room = True

    @operation(ColumnOut, status=201)
    def post(self, table_id: UUID, body: ColumnSpec) -> ColumnOut:
        """Add a column"""
        return columns.add_column(self.access, table_id, body)


class ColumnView(RoomView):
    writes_room = True

    @operation(ColumnOut)
    def patch(self, table_id: UUID, column_id: str, body: ColumnPatch) -> ColumnOut:
        """Change a column; a new type converts every value or none"""
        return columns.update_column(self.access, table_id, column_id, body)

    @operation()
    def delete(self, table_id: UUID, column_id: str) -> None:
        """Delete a column; it can be restored"""
        columns.delete_column(self.access, table_id, column_id)


class RestoreColumnView(RoomView):
    writes_room = True

    @operation(ColumnOut)
    def post(self, table_id: UUID, column_id: str) -> ColumnOut:
        """Restore a deleted column"""
        return restoring.restore_column(self.access, table_id, column_id)
