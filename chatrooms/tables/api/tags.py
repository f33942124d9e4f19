from uuid import UUID

from chatrooms.core.web.rest import Listing, RoomView, operation
from chatrooms.tables.changes import tags
from chatrooms.tables.schemas import TagOut, TagPatch, TagSpec


class TagsView(RoomView):
    writes_room = True

    @operation(Listing[TagOut])
    def get(self) -> Listing[TagOut]:
        """List tags"""
        return Listing(items=tags.list_tags(self.access))

    @operation(TagOut, status=201)
    def post(self, body: TagSpec) -> TagOut:
        """Create a tag on tables that I manage"""
        return tags.create_tag(self.access, body)


class TagView(RoomView):
    writes_room = True

    @operation(TagOut)
    def patch(self, tag_id: UUID, body: TagPatch) -> TagOut:
        """Rename a tag or replace its tables"""
        return tags.update_tag(self.access, tag_id, body)

    @operation()
    def delete(self, tag_id: UUID) -> None:
        """Delete a tag"""
        tags.delete_tag(self.access, tag_id)
