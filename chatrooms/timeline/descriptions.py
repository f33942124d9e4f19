"""The conversation's lines as the API gives them."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any
from uuid import UUID

from chatrooms.core.errors import Refusal
from chatrooms.core.models import User
from chatrooms.tables.charts.problems import Unshown
from chatrooms.tables.queries.compiler import compile_query
from chatrooms.tables.queries.naming import shown
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.saved_views.quoting import without_quotes
from chatrooms.timeline.cards.bursts import Burst
from chatrooms.timeline.cards.sources import Card
from chatrooms.timeline.listing import Line, burst_cursor
from chatrooms.timeline.models import Message
from chatrooms.timeline.permissions import record_of
from chatrooms.timeline.schemas import Author, BurstOut, CardOut, ConversationItem, SharedAnswer

Authors = Mapping[UUID | None, Author]


def authors_of(lines: Sequence[Line]) -> Authors:
    ids = {user_id for line in lines for user_id in user_ids_in(line)}
    return {user.id: Author.of(user) for user in User.objects.filter(id__in=ids).only("username", "display_name")}


def user_ids_in(line: Line) -> Iterator[UUID | None]:
    match line:
        case Message():
            yield line.author_id
        case Card():
            yield line.user_id
        case Burst():
            yield from dict.fromkeys(card.user_id for card in line.cards)


def describe(reader: Reader, lines: Sequence[Line]) -> list[ConversationItem]:
    authors = authors_of(lines)
    return [ConversationItem(author=authors.get(next(user_ids_in(line))), **_fields(reader, line)) for line in lines]


def _fields(reader: Reader, line: Line) -> dict[str, Any]:
    match line:
        case Card():
            return {"id": line.id, "kind": line.kind, "created_at": line.at, "reference": CardOut.of(line)}
        case Burst():
            cursor = burst_cursor(line.kind, line.span)
            burst = BurstOut(kind=line.kind, count=len(line.cards), has_more=line.has_more, cursor=cursor)
            return {"id": line.cards[0].id, "kind": "burst", "created_at": line.at, "burst": burst}
    return {name: getattr(line, name) for name in ("id", "text", "created_at", "edited_at", "files")} | {
        "kind": "message",
        "reply_to": line.reply_to_id,
        "record": record_of(line),
        "mentions": list(line.mentions.values()),
        "answer": line.answer and _answer(reader, seen_answer(reader, line)),
    }


def seen_answer(reader: Reader, message: Message) -> dict[str, Any]:
    """Its answer, as this person may be told of it. It is empty if there is none."""
    answer = message.answer or {}
    return answer and answer | {"query": without_quotes(reader, message, answer["query"], answer["inputs"])}


def _answer(reader: Reader, answer: dict[str, Any]) -> SharedAnswer:
    """Its title may name what it reads, so that is only for those who can run it."""
    try:
        stored = compile_query(answer["query"], reader, answer["inputs"]).stored
    except Refusal as refusal:
        return SharedAnswer(problem=Unshown("", refusal).problem)
    return SharedAnswer(**answer | {"query": shown(stored, reader.snapshot)})
