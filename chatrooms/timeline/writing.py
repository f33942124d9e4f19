"""Posting, editing and deleting a message."""

from typing import Any
from uuid import UUID, uuid4, uuid5

from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from chatrooms.core.errors.common import INVALID_REQUEST
from chatrooms.core.permissions import RoomAccess
from chatrooms.jobs.events import publish_on_commit
from chatrooms.tables.attachments import hold_for_message, release_from_message
from chatrooms.tables.queries.compiler import compile_query
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.sql import execute, fetch_column
from chatrooms.timeline.mentions import resolve_mentions, tell_mentioned
from chatrooms.timeline.models import Message
from chatrooms.timeline.permissions import find_message, own_message, record_of, require_record
from chatrooms.timeline.schemas import AnswerSpec, MessageRecord, MessageSent, MessageSpec


def messages_channel(room_id: UUID) -> str:
    """Told, with no details, that a message was posted, edited or deleted."""
    return f"messages:{room_id}"


def post_message(access: RoomAccess, spec: MessageSpec, key: str = "") -> MessageSent:
    """Of an author's messages with the same `key`, only the first is posted."""
    access.require_writable()
    reader = Reader(access)
    record = _record_for(reader, spec)
    mentions, not_notified = resolve_mentions(access, spec.text, record)
    message = Message(
        id=uuid5(access.user_id, f"{access.room_id} {key}") if key else uuid4(),
        chatroom_id=access.room_id,
        author_id=access.user_id,
        text=spec.text,
        reply_to_id=spec.reply_to,
        mentions=mentions,
        answer=spec.answer and _stored_answer(reader, spec.answer),
        **(record.model_dump() if record else {}),
    )
    with transaction.atomic():
        _lock_conversation(access)
        if not (key and Message.objects.filter(id=message.id).exists()):
            message.files = _files(access, spec.file_ids)
            _require_content(message)
            message.number, message.created_at = next_number(), timezone.now()
            message.save(force_insert=True)
            tell_mentioned(access, message)
            _announce(access)
    return MessageSent(id=message.id, not_notified=not_notified)


def edit_message(access: RoomAccess, message_id: UUID, text: str) -> MessageSent:
    mentions, not_notified = resolve_mentions(access, text, record_of(own_message(Reader(access), message_id)))
    with transaction.atomic():
        _lock_conversation(access)
        message = own_message(Reader(access), message_id)
        if text != message.text:
            message.text = text
            _require_content(message)
            _save_change(access, message, mentions)
    return MessageSent(id=message.id, not_notified=not_notified)


@transaction.atomic
def delete_message(access: RoomAccess, message_id: UUID) -> None:
    _lock_conversation(access)
    message = own_message(Reader(access), message_id)
    release_from_message([file["id"] for file in message.files])
    message.text, message.files, message.answer, message.is_deleted = "", [], None, True
    _save_change(access, message, {})


def next_number() -> int:
    """Every run and message so far has a lower one."""
    return int(fetch_column("SELECT nextval('writes_run_number')")[0])


def _save_change(access: RoomAccess, message: Message, mentions: dict[str, str]) -> None:
    earlier = list(message.mentions.values())
    message.mentions, message.edited_at = mentions, timezone.now()
    message.save()
    tell_mentioned(access, message, earlier)
    _announce(access)


def _lock_conversation(access: RoomAccess) -> None:
    """So that messages commit in the order of their numbers, and a read mark passes none that is yet to appear.

    The two-number form of the lock cannot collide with a table's.
    """
    execute("SELECT pg_advisory_xact_lock(-1, hashtext(%s))", [str(access.room_id)])


def _announce(access: RoomAccess) -> None:
    publish_on_commit(messages_channel(access.room_id), {})


def _require_content(message: Message) -> None:
    if not (message.text or message.files or message.answer):
        raise INVALID_REQUEST(_("A message cannot be empty."), path="text")


def _record_for(reader: Reader, spec: MessageSpec) -> MessageRecord | None:
    """A reply to a comment is a comment on the same record, even if that comment was deleted meanwhile."""
    if spec.record:
        require_record(reader, spec.record)
    inherited = record_of(find_message(reader, spec.reply_to, with_deleted=True)) if spec.reply_to else None
    if inherited and spec.record not in (None, inherited):
        raise INVALID_REQUEST(_("A reply to a comment belongs to the same record."), path="record")
    return inherited or spec.record


def _files(access: RoomAccess, file_ids: list[UUID]) -> list[dict[str, Any]]:
    ids = list(dict.fromkeys(file_ids))
    found = hold_for_message(access, ids)
    if len(found) < len(ids):
        raise INVALID_REQUEST(_("One of the files is not among your uploads to this room."), path="file_ids")
    return [found[id_].model_dump(mode="json") for id_ in ids]


def _stored_answer(reader: Reader, answer: AnswerSpec) -> dict[str, Any]:
    return dict(answer) | {"query": compile_query(answer.query, reader, answer.inputs).stored}
