"""A room's mail. Each recipient has a delivery of its own, whose payload has `to`, `subject` and `text`."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any
from uuid import UUID, uuid5

from django.db.models import Q
from django.utils.translation import gettext_noop

from chatrooms.core.mail.addresses import LONGEST_ADDRESS, is_address
from chatrooms.core.mail.sending import Mail, mail_is_on
from chatrooms.core.mail.smtp import one_line
from chatrooms.core.models import Chatroom
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.wording import Wording
from chatrooms.jobs.mail import outgoing as outbox
from chatrooms.jobs.models import Delivery
from chatrooms.jobs.outbox import claims, queueing
from chatrooms.jobs.outbox.handlers import GiveUp, Message
from chatrooms.tables.writes.models import Run
from chatrooms.tables.writes.schemas import Outgoing
from commands.automation.failure_reports import report_failure
from commands.automation.messages import rate
from commands.automation.messages.notices import in_the_room
from commands.automation.models import Trigger
from commands.language import limits
from commands.language.recipients import USER_ID
from commands.language.steps.sending import MAIL_HANDLER
from commands.models import CommandRevision

_OFF = Wording(gettext_noop("Email is off on this installation."))
_NOT_HERE = Wording(gettext_noop("The recipient is not in this room."))
_NO_ADDRESS = Wording(gettext_noop("{name} has no email address."))
_NOT_AN_ADDRESS = Wording(gettext_noop("“{text}” is not one email address."))
_TOO_LONG = Wording(gettext_noop("A mail can have at most {most} characters."))
_QUEUED = Wording(gettext_noop("Mails queued: {count}"))
_FAILED = Wording(gettext_noop("A mail of {name} was not sent: {reason}"))

_PREVIEWED_CHARACTERS = 4000

Payload = Mapping[str, Any]


def _addressed(room_id: UUID, payload: Payload) -> tuple[str, Mail | str]:
    """What to call the recipient, and the mail or else why it cannot be sent."""
    name = address = payload["to"]
    if USER_ID.fullmatch(name):
        found = in_the_room(room_id, [name])
        if not found:
            return "", _NOT_HERE()
        name, address = found[0].name, found[0].email
        if not address:
            return name, _NO_ADDRESS(name=name)
    if not is_address(address):
        return name[:LONGEST_ADDRESS], _NOT_AN_ADDRESS(text=address[:LONGEST_ADDRESS])
    if len(payload["text"]) > limits.MAIL_CHARACTERS:
        return name, _TOO_LONG(most=f"{limits.MAIL_CHARACTERS:,}")
    return name, Mail(address, payload["subject"], payload["text"]) if mail_is_on() else _OFF()


def queue_each(message: Message, payloads: Iterable[Payload]) -> str:
    """Turn a message into its mails. Their ids follow from its own, so doing it twice queues nothing more."""
    origin = {"room_id": message.room_id, "run_id": message.run_id, "depth": message.depth, "handler": MAIL_HANDLER}
    mails = [Delivery(id=uuid5(message.id, each["to"]), payload=each, **origin) for each in payloads]
    Delivery.objects.bulk_create(mails, ignore_conflicts=True)
    queueing.wake(message.room_id)
    return _QUEUED(count=len(mails))


async def send(message: Message) -> str:
    # With no mail server set up it fails at once, so that setting one up does not release months of stale mail.
    if not mail_is_on():
        raise GiveUp(_OFF())
    return await outbox.deliver(message, _write)


def _write(message: Message) -> Mail | None:
    if not _is_wanted(message):
        return None
    _name, mail = _addressed(message.room_id, message.payload)
    if isinstance(mail, str):
        raise GiveUp(mail)
    rate.take_turn(message)
    return mail


def _is_wanted(message: Message) -> bool:
    """It may have waited long. Undoing its run stops it, and so does pausing its trigger."""
    trigger_id = message.payload.get("trigger_id")
    return (
        claims.is_pending(message)
        and Chatroom.objects.filter(id=message.room_id, deleted_at=None).exists()
        and not Run.objects.filter(Q(id=message.run_id), undone_by__isnull=False).exists()
        and (trigger_id is None or Trigger.objects.filter(id=trigger_id, enabled=True).exists())
    )


def outgoing(room_id: UUID, payload: Payload, trigger: str | None = None) -> Outgoing:
    name, mail = _addressed(room_id, payload)
    text = payload["text"]
    return Outgoing(
        kind="mail",
        to=[name] if name else [],
        subject=one_line(payload["subject"]),
        text=text if len(text) <= _PREVIEWED_CHARACTERS else f"{text[:_PREVIEWED_CHARACTERS]}…",
        trigger=trigger,
        problem=mail if isinstance(mail, str) else None,
    )


def preview(access: RoomAccess, message: Message) -> Iterator[Outgoing]:
    yield outgoing(access.room_id, message.payload)


def gave_up(message: Message, reason: str) -> None:
    """Tell whoever wrote the trigger or the command. The reason may quote a cell that its runner cannot see."""
    text = _FAILED(name=message.payload["name"], reason=reason)
    if trigger_id := message.payload.get("trigger_id"):
        if trigger := Trigger.objects.filter(id=trigger_id).first():
            report_failure(message, trigger.creator_id, text, trigger_id=trigger_id)
    elif run := Run.objects.filter(id=str(message.run_id)).only("command_id", "revision", "user_id").first():
        revision = CommandRevision.objects.filter(Q(command_id=run.command_id, number=run.revision)).first()
        report_failure(message, revision.author_id if revision else run.user_id, text, command_id=str(run.command_id))
