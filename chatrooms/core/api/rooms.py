from datetime import datetime
from uuid import UUID

from chatrooms.core.models import Chatroom
from chatrooms.core.permissions import accessible_rooms
from chatrooms.core.rooms import chatrooms
from chatrooms.core.schemas import Name
from chatrooms.core.web.paging import page_of
from chatrooms.core.web.rest import ApiView, Listing, Paging, RoomView, Shape, operation


class ChatroomRename(Shape):
    name: Name


class ChatroomCreate(ChatroomRename):
    department_id: UUID | None = None


class ChatroomOut(ChatroomCreate):
    id: UUID
    creator_id: UUID
    created_at: datetime


class ChatroomsView(ApiView):
    reading_scopes = ("read", "manage")
    writing_scopes = ()

    @operation(Listing[ChatroomOut])
    def get(self, query: Paging) -> Listing[ChatroomOut]:
        """List the rooms that I have joined or manage"""
        return page_of(accessible_rooms(self.user), query, ChatroomOut.of)

    @operation(ChatroomOut, status=201)
    def post(self, body: ChatroomCreate) -> ChatroomOut:
        """Create a room and join it"""
        return ChatroomOut.of(chatrooms.create_room(self.user, body.name, body.department_id))


class ChatroomView(RoomView):
    reading_scopes = ("read", "manage")
    writing_scopes = ()

    @operation(ChatroomOut)
    def get(self) -> ChatroomOut:
        """Read a room"""
        return ChatroomOut.of(Chatroom.objects.get(id=self.access.room_id))

    @operation(ChatroomOut)
    def patch(self, body: ChatroomRename) -> ChatroomOut:
        """Rename a room"""
        chatrooms.rename_room(self.access, body.name)
        return ChatroomOut.of(Chatroom.objects.get(id=self.access.room_id))

    @operation()
    def delete(self) -> None:
        """Delete a room, which an operator can bring back"""
        chatrooms.delete_room(self.access)
