"""Who sees a message: everyone in the room, or for a comment those who may read its record."""

from uuid import UUID

from django.db.models import BooleanField, QuerySet
from django.db.models.expressions import RawSQL
from django.utils.translation import gettext as _

from chatrooms.core.errors.common import FORBIDDEN, NOT_FOUND
from chatrooms.tables.permissions import readable_ids
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.reads.records import record_gone
from chatrooms.tables.sql import fetch_column
from chatrooms.timeline.models import Message
from chatrooms.timeline.schemas import MessageRecord

_COMMENTED = """
    SELECT id::text FROM unnest(%s::uuid[]) tables (id),
        LATERAL (SELECT FROM timeline_message WHERE table_id = tables.id ORDER BY record_id LIMIT 1) found"""


def visible_messages(reader: Reader, *, with_deleted: bool = False) -> QuerySet[Message]:
    commented = fetch_column(_COMMENTED, [sorted(readable_ids(reader.access, reader.snapshot))])
    cases = "".join(f" WHEN table_id = '{id_}' THEN {_has_record(reader, id_, 'record_id')}" for id_ in commented)
    is_shown = f"CASE WHEN table_id IS NULL THEN true{cases} END".replace("%", "%%")
    messages = Message.objects.filter(RawSQL(is_shown, (), BooleanField()), chatroom_id=reader.access.room_id)
    return messages if with_deleted else messages.filter(is_deleted=False)


def comments_on(reader: Reader, record: MessageRecord) -> QuerySet[Message]:
    require_record(reader, record)
    return Message.objects.filter(table_id=record.table_id, record_id=record.record_id, is_deleted=False)


def find_message(reader: Reader, message_id: UUID, *, with_deleted: bool = False) -> Message:
    if message := visible_messages(reader, with_deleted=with_deleted).filter(id=message_id).first():
        return message
    raise NOT_FOUND(_("This message was deleted, or you may not see it."))


def own_message(reader: Reader, message_id: UUID) -> Message:
    reader.access.require_writable()
    message = find_message(reader, message_id)
    if message.author_id != reader.access.user_id:
        raise FORBIDDEN(_("Only its author can change or delete a message."))
    return message


def record_of(message: Message) -> MessageRecord | None:
    if message.table_id is None or message.record_id is None:
        return None
    return MessageRecord(table_id=message.table_id, record_id=message.record_id)


def sees_record(reader: Reader, record: MessageRecord) -> bool:
    table_id = str(record.table_id)
    if table_id not in readable_ids(reader.access, reader.snapshot):
        return False
    return bool(fetch_column(f"SELECT {_has_record(reader, table_id, f'{record.record_id:d}')}")[0])


def require_record(reader: Reader, record: MessageRecord) -> None:
    reader.table(record.table_id)
    if not sees_record(reader, record):
        raise record_gone()


def _has_record(reader: Reader, table_id: str, id_sql: str) -> str:
    """OFFSET keeps the planner from hashing the whole table to test a page of comments."""
    rows = reader.careful.source(reader.snapshot.table(table_id))
    return f"EXISTS (SELECT FROM {rows} commented WHERE commented.id = {id_sql} OFFSET 0)"
