from uuid import UUID

from django.http import FileResponse

from chatrooms.core.schemas import Listing
from chatrooms.core.web.rest import RoomView, operation
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.reads.records import reading
from chatrooms.timeline import unread, writing
from chatrooms.timeline.descriptions import describe
from chatrooms.timeline.files import download_file
from chatrooms.timeline.listing import read_page
from chatrooms.timeline.permissions import find_message
from chatrooms.timeline.schemas import (
    ConversationItem,
    MessagePatch,
    MessageSent,
    MessageSpec,
    MessagesQuery,
    MessagesSeen,
    UnreadOut,
)


class _ConversationView(RoomView):
    reading_scopes = ("read",)
    writing_scopes = ("write",)


class MessagesView(_ConversationView):
    @operation(Listing[ConversationItem])
    def get(self, query: MessagesQuery) -> Listing[ConversationItem]:
        """List or search the room's conversation, newest first"""
        lines, cursor = reading(self.access, lambda reader: read_page(reader, query))
        return Listing(items=describe(Reader(self.access), lines), next_cursor=cursor)

    @operation(MessageSent, status=201)
    def post(self, body: MessageSpec) -> MessageSent:
        """Post a message, or a comment on a record"""
        return writing.post_message(self.access, body)


class MessageView(_ConversationView):
    @operation(ConversationItem)
    def get(self, message_id: UUID) -> ConversationItem:
        """Read a message"""
        return reading(self.access, lambda reader: describe(reader, [find_message(reader, message_id)])[0])

    @operation(MessageSent)
    def patch(self, message_id: UUID, body: MessagePatch) -> MessageSent:
        """Edit your own message"""
        return writing.edit_message(self.access, message_id, body.text)

    @operation()
    def delete(self, message_id: UUID) -> None:
        """Delete your own message"""
        writing.delete_message(self.access, message_id)


class MessageFileView(_ConversationView):
    @operation(media_type="*/*")
    def get(self, message_id: UUID, attachment_id: UUID) -> FileResponse:
        """Download one of a message's files"""
        return download_file(self.access, message_id, attachment_id)


class MessagesReadView(_ConversationView):
    @operation()
    def post(self, body: MessagesSeen) -> None:
        """Mark messages, and their mentions of you, as read"""
        unread.mark_seen(self.access, body.ids)


class MessagesUnreadView(_ConversationView):
    @operation(UnreadOut)
    def get(self) -> UnreadOut:
        """Count the messages that you have not read"""
        return UnreadOut(count=unread.unread_count(self.access))
