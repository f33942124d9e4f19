"""How far each person has read."""

from collections.abc import Collection, Sequence
from uuid import UUID

from django.utils import timezone

from chatrooms.core.permissions import RoomAccess
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.reads.records import reading
from chatrooms.tables.sql import execute, fetch_column
from chatrooms.timeline.mentions import notifications_about
from chatrooms.timeline.models import Message, ReadMark
from chatrooms.timeline.permissions import visible_messages

MOST_COUNTED = 100
_LOOKED_AT = 200
"""A program that only ever posts has any number of its own messages past its mark."""

_MAY_HAVE_ANY = """
    SELECT (SELECT max(number) FROM timeline_message WHERE chatroom_id = %(room)s)
        > coalesce((SELECT number FROM timeline_readmark WHERE chatroom_id = %(room)s AND user_id = %(user)s), 0)"""
_MOVE_MARK = """
    INSERT INTO timeline_readmark AS mark (chatroom_id, user_id, number) VALUES (%s, %s, %s)
    ON CONFLICT (chatroom_id, user_id) DO UPDATE SET number = greatest(mark.number, excluded.number)"""


def read_up_to(access: RoomAccess) -> int:
    marks = ReadMark.objects.filter(chatroom_id=access.room_id, user_id=access.user_id)
    return marks.values_list("number", flat=True).first() or 0


def unread_ids(reader: Reader) -> list[UUID]:
    """The newest of them, newest first. A manager who views the room as a member is not shown what they have read."""
    access = reader.access
    if access.viewer_id:
        return []
    later = visible_messages(reader).filter(number__gt=read_up_to(access)).order_by("-number")
    recent = later.values_list("id", "author")[:_LOOKED_AT]
    return [id_ for id_, author_id in recent if author_id != access.user_id][:MOST_COUNTED]


def unread_count(access: RoomAccess) -> int:
    # Every page shows this, and building the exact query costs more than finding that there is nothing new.
    if not fetch_column(_MAY_HAVE_ANY, {"room": access.room_id, "user": access.user_id})[0]:
        return 0
    return len(reading(access, unread_ids))


def unseen_among(access: RoomAccess, messages: Sequence[Message], *, by_mark: bool) -> list[UUID]:
    """The messages for which `mark_seen` has something to do."""
    if access.read_only or not messages:
        return []
    mentioning = [message.id for message in messages if str(access.user_id) in message.mentions.values()]
    told = notifications_about(mentioning).filter(user=access.user_id, read_at=None)
    told_of = {data["message_id"] for data in told.values_list("data", flat=True)}
    mark = read_up_to(access) if by_mark else messages[-1].number
    return [message.id for message in messages if message.number > mark or str(message.id) in told_of]


def mark_seen(access: RoomAccess, message_ids: Collection[UUID], *, moves_mark: bool = True) -> None:
    """Their mentions are read. With `moves_mark`, so is the conversation up to the newest of them."""
    access.require_writable()
    seen = dict(visible_messages(Reader(access)).filter(id__in=message_ids).values_list("id", "number"))
    if seen:
        notifications_about(seen).filter(user=access.user_id, read_at=None).update(read_at=timezone.now())
    if seen and moves_mark:
        execute(_MOVE_MARK, [access.room_id, access.user_id, max(seen.values())])
