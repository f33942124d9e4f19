"""The conversation's lines as a page shows them."""

from collections import defaultdict
from collections.abc import Sequence
from datetime import timedelta
from typing import Any
from uuid import UUID

from django.utils import timezone
from django.utils.translation import gettext as _

from chatrooms.tables.pages.record_page.values import record_url
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.reads.records import link_labels
from chatrooms.timeline.cards.bursts import Burst
from chatrooms.timeline.cards.sources import SOURCES, Card
from chatrooms.timeline.descriptions import authors_of, user_ids_in
from chatrooms.timeline.listing import Line, burst_cursor
from chatrooms.timeline.mentions import excerpt
from chatrooms.timeline.models import Message

Row = dict[str, Any]

_SAME_BREATH = timedelta(minutes=5)


def rows_of(reader: Reader, lines: Sequence[Line], *, names_records: bool = True) -> list[Row]:
    """Each has its `template`. A reply's parent is always visible to its reader, being on the same record or none."""
    messages = [line for line in lines if isinstance(line, Message)]
    parents = Message.objects.in_bulk({message.reply_to_id for message in messages} - {None})
    names = {id_: author.name for id_, author in authors_of([*lines, *parents.values()]).items()}
    records = _records(reader, messages) if names_records else {}

    def names_in(line: Line) -> list[str]:
        return [names.get(id_) or _("Someone who has left") for id_ in user_ids_in(line)]

    rows: list[Row] = []
    for place, line in enumerate(lines):
        row: Row = {"line": line, "names": names_in(line), "name": names_in(line)[0]}
        if isinstance(line, Message):
            row |= {"template": "timeline/message.html", "at": line.created_at}
            row |= {"record": records.get((line.table_id, line.record_id)), "follows": _follows(lines, place)}
            if line.reply_to_id and (parent := parents.get(line.reply_to_id)):
                row["parent"] = {"message": parent, "name": names_in(parent)[0], "text": excerpt(parent.text)}
        elif isinstance(line, Card):
            row |= {"template": SOURCES[line.kind].template, "at": line.at}
        else:
            row |= _burst(line, older=next((each for each in lines[place::-1] if isinstance(each, Message)), None))
        row["day"] = timezone.localdate(row["at"])
        row["starts_day"] = not rows or row["day"] > rows[-1]["day"]
        rows.append(row)
    return rows


def _follows(lines: Sequence[Line], place: int) -> bool:
    """Whether a message goes on from the one before, and so needs no heading."""
    before, message = lines[place - 1], lines[place]
    return (
        place > 0
        and isinstance(before, Message)
        and isinstance(message, Message)
        and (before.author_id, before.table_id, before.record_id)
        == (message.author_id, message.table_id, message.record_id)
        and message.reply_to_id is None
        and timedelta() <= message.created_at - before.created_at < _SAME_BREATH
    )


def _burst(burst: Burst, older: Message | None) -> Row:
    """Its key stays the same while it grows, so that it stays open."""
    source, count = SOURCES[burst.kind], len(burst.cards)
    titles = {card.title for card in burst.cards}
    return {
        "template": "timeline/cards/burst.html",
        "at": burst.at,
        "key": f"{burst.kind}-after-{older and older.id}" if burst.has_more else burst.cards[-1].id,
        "icon": source.icon,
        "counted": source.counted(count).format(count=f"{count}+" if burst.has_more else count),
        "title": titles.pop() if len(titles) == 1 and not burst.has_more else "",
        "cursor": burst_cursor(burst.kind, burst.span),
        "version": " ".join(card.status[0] for card in burst.cards),
    }


def _records(reader: Reader, messages: Sequence[Message]) -> dict[tuple[UUID | None, int | None], Row]:
    ids = defaultdict(set)
    for message in messages:
        if message.table_id and message.record_id:
            ids[message.table_id].add(message.record_id)
    return {
        (table_id, record_id): {
            "table": reader.table(table_id).name,
            "label": excerpt(label),
            "url": record_url(reader.access, table_id, record_id),
        }
        for table_id, record_ids in ids.items()
        for record_id, label in link_labels(reader.access, table_id, record_ids).items()
    }
