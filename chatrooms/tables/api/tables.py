from uuid import UUID

from chatrooms.core.web.rest import Listing, RoomView, operation
from chatrooms.tables.changes import restoring, tables
from chatrooms.tables.reads import descriptions
from chatrooms.tables.schemas import DeletedOut, ModeratorSpec, TableOut, TablePatch, TableSpec


class TablesView(RoomView):
    reading_scopes = ("read", "manage")
    writes_room = True

    @operation(Listing[TableOut])
    def get(self) -> Listing[TableOut]:
        """List the tables that I may read"""
        return Listing(items=descriptions.list_tables(self.access))

    @operation(TableOut, status=201)
    def post(self, body: TableSpec) -> TableOut:
        """Create a table"""
        return tables.create_table(self.access, body)


class TableView(RoomView):
    reading_scopes = ("read", "manage")
    writes_room = True

    @operation(TableOut)
    def get(self, table_id: UUID) -> TableOut:
        """Get a table with its columns"""
        return descriptions.get_table(self.access, table_id)

    @operation(TableOut)
    def patch(self, table_id: UUID, body: TablePatch) -> TableOut:
        """Change a table's name, access, moderators or unique column groups"""
        return tables.update_table(self.access, table_id, body)

    @operation()
    def delete(self, table_id: UUID) -> None:
        """Delete a table; it can be restored"""
        tables.delete_table(self.access, table_id)


class RestoreTableView(RoomView):
    writes_room = True

    @operation(TableOut)
    def post(self, table_id: UUID) -> TableOut:
        """Restore a deleted table"""
        return restoring.restore_table(self.access, table_id)


class DeletedView(RoomView):
    @operation(Listing[DeletedOut])
    def get(self) -> Listing[DeletedOut]:
        """List the deleted tables and columns that I may restore"""
        return Listing(items=descriptions.list_deleted(self.access))


class ModeratorsView(RoomView):
    writes_room = True

    @operation(TableOut, status=201)
    def post(self, table_id: UUID, body: ModeratorSpec) -> TableOut:
        """Add a moderator to a table"""
        return tables.set_moderator(self.access, table_id, body.user_id, moderates=True)


class ModeratorView(RoomView):
    writes_room = True

    @operation()
    def delete(self, table_id: UUID, user_id: UUID) -> None:
        """Remove a moderator from a table"""
        tables.set_moderator(self.access, table_id, user_id, moderates=False)
