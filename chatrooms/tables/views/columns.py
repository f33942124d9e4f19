from uuid import UUID

from chatrooms.core.rest import RoomView, operation
from chatrooms.tables import column_changes, restoring
from chatrooms.tables.shapes import ColumnOut, ColumnPatch, ColumnSpec


class ColumnsView(RoomView):
    writes_room = True

    @operation(ColumnOut, status=201)
    def post(self, table_id: UUID, body: ColumnSpec) -> ColumnOut:
        """Add a column"""
        return column_changes.add_column(self.access, table_id, body)


class ColumnView(RoomView):
    writes_room = True

    @operation(ColumnOut)
    def patch(self, table_id: UUID, column_id: str, body: ColumnPatch) -> ColumnOut:
        """Change a column; a new type converts every value or none"""
        return column_changes.update_column(self.access, table_id, column_id, body)

    @operation()
    def delete(self, table_id: UUID, column_id: str) -> None:
        """Delete a column; it can be restored"""
        column_changes.delete_column(self.access, table_id, column_id)


class RestoreColumnView(RoomView):
    writes_room = True

    @operation(ColumnOut)
    def post(self, table_id: UUID, column_id: str) -> ColumnOut:
        """Restore a deleted column"""
        return restoring.restore_column(self.access, table_id, column_id)
