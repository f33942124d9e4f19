from uuid import UUID

from chatrooms.core.web.rest import Listing, RoomView, operation
from chatrooms.tables.changes import groups
from chatrooms.tables.schemas import GroupOut, GroupPatch, GroupSpec


class GroupsView(RoomView):
    writes_room = True

    @operation(Listing[GroupOut])
    def get(self) -> Listing[GroupOut]:
        """List a room's groups"""
        return Listing(items=groups.list_groups(self.access))

    @operation(GroupOut, status=201)
    def post(self, body: GroupSpec) -> GroupOut:
        """Create a group"""
        return groups.create_group(self.access, body)


class GroupView(RoomView):
    writes_room = True

    @operation(GroupOut)
    def get(self, group_id: UUID) -> GroupOut:
        """Read a group"""
        return groups.get_group(self.access, group_id)

    @operation(GroupOut)
    def patch(self, group_id: UUID, body: GroupPatch) -> GroupOut:
        """Rename a group or replace its people"""
        return groups.update_group(self.access, group_id, body)

    @operation()
    def delete(self, group_id: UUID) -> None:
        """Delete a group that nothing uses"""
        groups.delete_group(self.access, group_id)
