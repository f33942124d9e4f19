"""Reading the conversation: a page of it for the API, and the stretch of it that a web page shows."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from django.db.models import BooleanField, QuerySet
from django.db.models.expressions import RawSQL
from django.utils import timezone

from chatrooms.core.errors.common import INVALID_REQUEST
from chatrooms.core.folding import fold
from chatrooms.core.web.cursors import seal_cursor, unseal_cursor
from chatrooms.expressions import quote
from chatrooms.tables.reads.alike import shared
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.reads.search import contains_sql
from chatrooms.timeline.cards.bursts import Burst, cards_between
from chatrooms.timeline.cards.sources import BEGINNING, END, SOURCES, Card, Moment, Span
from chatrooms.timeline.models import Message
from chatrooms.timeline.permissions import comments_on, visible_messages
from chatrooms.timeline.schemas import MessageRecord, MessagesQuery
from chatrooms.timeline.writing import next_number

Line = Message | Card | Burst

STEP = 30
"""How many messages a web page opens with, and adds at a time."""
MOST_SHOWN = 150
_SEARCHED_WORDS = 10
_THREE_LETTERS = re.compile(r"[^\W_]{3}")


def read_page(reader: Reader, query: MessagesQuery) -> tuple[list[Line], str | None]:
    """Newest first, with the cursor of the next page."""
    kind, first, second = _read_cursor(query.cursor)
    if kind:
        return _page_of_burst(reader, kind, Span(first, second), query.limit)
    high, skipped = Moment(*first), second
    record = _record_in(query)
    messages = comments_on(reader, record) if record else visible_messages(reader)
    messages = containing(messages, query.search or "").filter(number__lt=high.number)
    with_cards = not (record or query.search or query.kind)
    if with_cards and high == END:
        # A page may end among the cards above the newest message, and what happens next must not shift those.
        high = Moment.of(next_number(), timezone.now())
    found = list(messages.filter(number__lt=high.number).order_by("-number")[: query.limit + 1])
    low = None if len(found) > query.limit else BEGINNING
    lines: list[Line] = _with_cards(reader, found, high, low) if with_cards else [*found]
    del lines[:skipped]
    page = lines[: query.limit]
    for line in page:
        high, skipped = (_moment(line), 0) if isinstance(line, Message) else (high, skipped + 1)
    return page, _cursor("", high, skipped) if len(lines) > len(page) else None


def burst_cursor(kind: str, span: Span) -> str:
    return _cursor(kind, *span)


@dataclass(frozen=True)
class Stretch:
    lines: Sequence[Line]
    """Oldest first."""
    start: UUID | None
    """Its first message."""
    earlier: UUID | None
    later: UUID | None
    """Where it would start after a step back or on. Both are None at that end of the conversation."""


def read_stretch(
    reader: Reader, start: UUID | None = None, record: MessageRecord | None = None, *, with_cards: bool = True
) -> Stretch:
    """From the message `start` on, or else the newest messages. A record's comments have no cards."""
    shown, beyond, earlier = shared(("stretch", start, repr(record)), lambda: _messages_from(reader, start, record))
    high, low = _moment(beyond[0]) if beyond else END, None if earlier else BEGINNING
    return Stretch(
        lines=_with_cards(reader, shown[::-1], high, low)[::-1] if with_cards and not record else shown,
        start=shown[0].id if shown else None,
        earlier=earlier[-1] if earlier else None,
        later=shown[STEP].id if beyond else None,
    )


def _messages_from(
    reader: Reader, start: UUID | None, record: MessageRecord | None
) -> tuple[list[Message], list[Message], list[UUID]]:
    """Those to show, the one after them if any, and the ids of a step back."""
    messages = comments_on(reader, record) if record else visible_messages(reader)
    number = start and Message.objects.filter(id=start, chatroom=reader.access.room_id).values("number")[:1]
    found = list(messages.filter(number__gte=number).order_by("number")[: MOST_SHOWN + 1]) if start else []
    found = found or list(messages.order_by("-number")[:STEP])[::-1]
    shown, beyond = found[:MOST_SHOWN], found[MOST_SHOWN:]
    before = messages.filter(number__lt=shown[0].number if shown else 0).order_by("-number")
    return shown, beyond, list(before.values_list("id", flat=True)[:STEP])


def start_near(reader: Reader, message: Message) -> UUID:
    """A start that shows what led up to the message."""
    before = visible_messages(reader).filter(number__lt=message.number).order_by("-number")
    return [message.id, *before.values_list("id", flat=True)[: STEP // 3]][-1]


def _with_cards(reader: Reader, messages: Sequence[Message], high: Moment, low: Moment | None) -> list[Line]:
    """Newest first. Without `low`, it ends at the oldest message."""
    gaps = cards_between(reader, [high, *map(_moment, messages), *([low] if low else [])])
    lines: list[Line] = []
    for place, cards in enumerate(gaps):
        lines += [*cards, *messages[place : place + 1]]
    return lines


def _page_of_burst(reader: Reader, kind: str, span: Span, limit: int) -> tuple[list[Line], str | None]:
    limit = min(limit, STEP)
    (cards,) = SOURCES[kind].newest(reader, [span], limit + 1)
    cursor = burst_cursor(kind, Span(span.low, cards[limit - 1].position)) if len(cards) > limit else None
    return [*cards[:limit]], cursor


def containing(messages: QuerySet[Message], search: str) -> QuerySet[Message]:
    for word in list(filter(fold, search.split()))[:_SEARCHED_WORDS]:
        messages = messages.filter(RawSQL(_holds_sql(word).replace("%", "%%"), (), BooleanField()))
    return messages


def _holds_sql(word: str) -> str:
    """A word with no trigram is kept from the index, which would give every message, and be slower than a scan.

    What counts as a letter depends on the database's locale. PostgreSQL settles the CASE before it plans.
    """
    holds, letters = contains_sql("timeline_message.text", word), _THREE_LETTERS.search(fold(word))
    has_trigram = f"cardinality(show_trgm({quote(letters[0])})) > 0" if letters else "false"
    return f"CASE WHEN {has_trigram} THEN {holds} ELSE {holds}::integer <> 0 END"


def _record_in(query: MessagesQuery) -> MessageRecord | None:
    if query.table_id and query.record_id:
        return MessageRecord(table_id=query.table_id, record_id=query.record_id)
    if query.table_id or query.record_id:
        raise INVALID_REQUEST("table_id and record_id go together.")
    return None


def _moment(message: Message) -> Moment:
    return Moment.of(message.number, message.created_at)


def _cursor(*parts: object) -> str:
    return seal_cursor("conversation", parts)


def _read_cursor(cursor: str | None) -> Any:
    """A burst's kind and span, or else no kind, a moment, and how many lines below it were given already."""
    return unseal_cursor("conversation", cursor) if cursor else ("", END, 0)
