"""Finding `@username` in a message, and telling those people."""

import re
from collections.abc import Collection, Iterator
from uuid import UUID

from django.db.models import Q, QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from chatrooms.core.accounts.notifications import notify
from chatrooms.core.errors.common import INVALID_REQUEST
from chatrooms.core.models import Notification, User
from chatrooms.core.permissions import RoomAccess, people_with_access, room_access
from chatrooms.core.web.pages.sidebar import room_url
from chatrooms.core.wording import Wording
from chatrooms.tables.reads.reader import Reader
from chatrooms.timeline.models import Message
from chatrooms.timeline.permissions import record_of, sees_record
from chatrooms.timeline.schemas import MessageRecord

KIND = "mention"
MOST_MENTIONS = 50
_SUGGESTED = 8
_QUOTED_CHARACTERS = 200

# Chinese has no spaces, so only Latin letters and digits join an @ or a name to the text beside it.
_START = re.compile(r"(?<![A-Za-z0-9_/])@")
_GOES_ON = re.compile(r"[.@+-]?[A-Za-z0-9_]")

_IN_A_MESSAGE = Wording(gettext_noop("{name} mentioned you: {text}"))
_IN_A_COMMENT = Wording(gettext_noop("{name} mentioned you in a comment on a record."))


def find_mentions(text: str, usernames: Collection[str]) -> Iterator[tuple[int, int, str]]:
    """Where each mention starts and ends, and whom it names. The longest name wins, in any letter case."""
    spellings = {name.lower(): name for name in usernames} | {name: name for name in usernames}
    lengths, end = sorted({len(name) for name in usernames}, reverse=True), 0
    for at in _START.finditer(text):
        for length in lengths if at.start() >= end else ():
            typed = text[at.end() : at.end() + length]
            name = spellings.get(typed) or spellings.get(typed.lower())
            if name and not _GOES_ON.match(text, at.end() + len(typed)):
                end = at.end() + len(typed)
                yield at.start(), end, name
                break


def resolve_mentions(access: RoomAccess, text: str, record: MessageRecord | None) -> tuple[dict[str, str], list[str]]:
    """The ids of those who can see the message by username, and the usernames of the colleagues who cannot."""
    if "@" not in text:
        return {}, []
    company = dict(User.objects.filter(company=access.company_id).values_list("username", "id"))
    named = {name: company[name] for _start, _end, name in find_mentions(text, company)}
    if len(named) > MOST_MENTIONS:
        raise INVALID_REQUEST(_("A message can mention at most {limit} people.").format(limit=MOST_MENTIONS))
    present = set(_people(access).filter(id__in=named.values()).values_list("id", flat=True))
    reached = {name: str(id_) for name, id_ in named.items() if id_ in present and can_see(access, id_, record)}
    return reached, [name for name in named if name not in reached]


def can_see(access: RoomAccess, user_id: UUID, record: MessageRecord | None) -> bool:
    """For someone who can enter the room."""
    return record is None or sees_record(Reader(room_access(user_id, access.room_id)), record)


def suggest_people(access: RoomAccess, typed: str) -> list[User]:
    matches = Q(username__folded__contains=typed) | Q(display_name__folded__contains=typed)
    others = _people(access).filter(matches).exclude(id=access.user_id)
    begins = Q(username__folded__startswith=typed) | Q(display_name__folded__startswith=typed)
    return list(others.annotate(begins=begins).order_by("-begins", "username")[:_SUGGESTED])


def tell_mentioned(access: RoomAccess, message: Message, earlier: Collection[str] = ()) -> None:
    """Brings the notifications in line with the message. Those in `earlier` were told already."""
    now = set(message.mentions.values())
    # A comment is not quoted, since its record may be hidden by the time that the notification is read.
    words = _IN_A_COMMENT(name=access.user_name) if record_of(message) else _quoting(access, message)
    if earlier:
        told = notifications_about([message.id]).filter(user__in=earlier)
        told.exclude(user__in=now).delete()
        told.update(message=words)
    url = room_url("timeline:message", access, message_id=message.id)
    data = {"message_id": str(message.id), "user_name": access.user_name, "url": url}
    notify(map(UUID, now.difference(earlier, [str(access.user_id)])), access.room_id, KIND, words, data)


def notifications_about(message_ids: Collection[UUID]) -> QuerySet[Notification]:
    return Notification.objects.filter(kind=KIND, data__message_id__in=list(map(str, message_ids)))


def excerpt(text: str) -> str:
    line = " ".join(text.split())
    return line if len(line) <= _QUOTED_CHARACTERS else line[:_QUOTED_CHARACTERS] + "…"


def _quoting(access: RoomAccess, message: Message) -> str:
    return _IN_A_MESSAGE(name=access.user_name, text=excerpt(message.text))


def _people(access: RoomAccess) -> QuerySet[User]:
    return people_with_access(access.room_id).filter(is_active=True)
