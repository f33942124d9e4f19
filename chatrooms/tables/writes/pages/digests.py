"""Mailing people the notifications that they have not read, several in one mail.

The outbox holds only their ids. The mail is written as it is sent, from what its reader's inbox would show then.
"""

from datetime import timedelta
from uuid import UUID

from django.conf import settings
from django.db import transaction
from django.db.models import Max, Min, Q, QuerySet
from django.db.models.functions import Now
from django.urls import reverse
from django.utils import translation
from django.utils.translation import gettext as _
from django.utils.translation import ngettext

from chatrooms.core.accounts.notifications import notifications_of
from chatrooms.core.mail.sending import Mail, link_to, mail_is_on
from chatrooms.core.models import Notification, User
from chatrooms.core.wording import for_reader
from chatrooms.jobs.mail import outgoing
from chatrooms.jobs.outbox import queueing
from chatrooms.jobs.outbox.handlers import Message
from chatrooms.tables.writes.approvals.decisions import waiting_for
from chatrooms.tables.writes.engine.approvers import REQUESTED
from chatrooms.tables.writes.pages.notifications import Told, with_subjects
from chatrooms.tables.writes.templatetags.effects import notification_text

HANDLER = "mail.unread"
SWEEP_SECONDS = 10
UNREAD_FOR = timedelta(minutes=2)
# While newer ones keep coming, the first waits this long for them.
LONGEST_WAIT = timedelta(minutes=5)
_LISTED = 20


def sweep() -> None:
    waiting = Notification.objects.filter(awaits_mail=True)
    unread = Q(read_at=None)
    times = waiting.values("user").annotate(
        first=Min("created_at", filter=unread), last=Max("created_at", filter=unread)
    )
    due = times.filter(Q(last=None) | Q(last__lte=Now() - UNREAD_FOR) | Q(first__lte=Now() - LONGEST_WAIT))
    for user_id in list(due.values_list("user", flat=True)):
        _gather(user_id, waiting.filter(~unread | Q(created_at__lte=Now() - UNREAD_FOR), user=user_id))


@transaction.atomic
def _gather(user_id: UUID, notifications: QuerySet[Notification]) -> None:
    taken = dict(notifications.select_for_update(skip_locked=True).values_list("id", "read_at"))
    Notification.objects.filter(id__in=taken).update(awaits_mail=False)
    unread = [id_ for id_, read_at in taken.items() if read_at is None]
    if unread and mail_is_on() and _reader(user_id):
        queueing.send(outgoing.NO_ROOM, HANDLER, {"user_id": user_id, "ids": unread})


def _reader(user_id: UUID) -> User | None:
    return User.objects.filter(id=user_id, is_active=True, wants_mail=True).exclude(email="").first()


async def send(message: Message) -> str:
    return await outgoing.deliver(message, _write)


def _write(message: Message) -> Mail | None:
    user = _reader(message.payload["user_id"])
    return write_digest(user, message.payload["ids"]) if user else None


def write_digest(user: User, ids: list[int]) -> Mail | None:
    """None if all of them have since been read, deleted, answered or put out of reach."""
    to_answer = [str(run_id) for run_id in waiting_for(user).values_list("id", flat=True)]
    unread = notifications_of(user).filter(~Q(kind=REQUESTED) | Q(data__run_id__in=to_answer), id__in=ids, read_at=None)
    listed = list(unread.select_related("chatroom").order_by("id")[:_LISTED])
    if not listed:
        return None
    count = unread.count()
    with translation.override(user.language or settings.LANGUAGE_CODE):
        parts = [_paragraph(told) for told in with_subjects(user, listed)]
        if more := count - len(listed):
            parts.append(_lines(_("More in your inbox: {count}").format(count=f"{more:,}"), _link("writes:inbox")))
        parts.append(_lines("-- ", _("You can turn these mails off under Account."), _link("pages:account")))
        several = ngettext("{count} unread notification", "{count} unread notifications", count)
        subject = _headline(listed[0]) if count == 1 else several.format(count=f"{count:,}")
    return Mail(user.email, subject, "\n\n".join(parts))


def _headline(notification: Notification) -> str:
    text = notification_text(notification)
    return f"[{notification.chatroom.name}] {text}" if notification.chatroom else text


def _paragraph(told: Told) -> str:
    notification = told.notification
    # The inbox has the buttons for a request.
    path = "" if notification.kind == REQUESTED else told.url
    reason = for_reader(notification.data.get("reason") or "")
    return _lines(_headline(notification), told.record_label, reason, link_to(path or reverse("writes:inbox")))


def _link(page: str) -> str:
    return link_to(reverse(page))


def _lines(*lines: str) -> str:
    return "\n".join(filter(None, lines))
