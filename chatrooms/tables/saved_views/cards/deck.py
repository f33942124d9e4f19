"""What a board and a calendar have in common: lanes of cards, read as the grid reads its rows."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, ClassVar

from django.http import QueryDict

from chatrooms.core import json
from chatrooms.core.schemas import parse
from chatrooms.tables.charts.addresses import digest_of
from chatrooms.tables.pages.cells import Record, colour_of, form_texts, shown_text
from chatrooms.tables.pages.fields import Field
from chatrooms.tables.pages.grid.state import View
from chatrooms.tables.reads.labels import label_column
from chatrooms.tables.reads.records import link_labels
from chatrooms.tables.results.listing import count_records, list_records
from chatrooms.tables.saved_views.cards.waiting import waiting_ids
from chatrooms.tables.saved_views.layouts.storing import Stored
from chatrooms.tables.schemas import RecordFilter, RecordQuery

NOWHERE = ""
"""The key of the lane for records whose column is empty."""
MOST_IN_A_LANE = 300
_READ_AT_ONCE = 300
_MORE = 50
_LONGEST_TEXT = 140


@dataclass(frozen=True)
class Card:
    id: int
    title: str
    facts: list[tuple[str, str, str]]
    """Each column's name, its text and its colour."""
    place: str
    """What the placing column holds. A move says it, to show that nobody else moved the card meanwhile."""
    time: str = ""
    is_waiting: bool = False


@dataclass
class Lane:
    """A column of a board, or a day of a calendar."""

    key: str
    label: str
    condition: str
    colour: str = ""
    records: list[Record] = field(default_factory=list, repr=False)
    cards: list[Card] = field(default_factory=list)
    count: int = 0

    @property
    def unshown(self) -> int:
        return max(self.count - len(self.cards), 0)

    @property
    def can_grow(self) -> bool:
        return len(self.cards) < MOST_IN_A_LANE


class Deck:
    template: ClassVar[str]
    first_cards: ClassVar[int]
    """How many a lane shows until the person asks for more."""
    usual_facts: ClassVar[int]

    def __init__(self, view: View, layout: Stored, given: QueryDict) -> None:
        self.view, self.sheet, self.layout, self.given = view, view.sheet, layout, given
        self.by = self.sheet.fields[layout["by"]]

    def empty_lanes(self) -> list[Lane]:
        raise NotImplementedError

    def keys_of(self, record: Record, keys: Iterable[str]) -> Iterable[str]:
        """The keys of the lanes that the record is in."""
        raise NotImplementedError

    def moved(self, record: Record, source: str, target: str) -> list[tuple[Field, Any]]:
        """The values that take the record from one lane to another."""
        raise NotImplementedError

    def time_of(self, record: Record, lane: Lane) -> str:
        return ""

    @property
    def scope(self) -> str:
        """A condition that holds for the records of all lanes."""
        return ""

    @property
    def order_by(self) -> str:
        return self.view.order_by

    def place_of(self, record: Record) -> str:
        return "".join(form_texts(self.by, record["values"].get(self.by.key)))

    def command_for(self, lane: str) -> tuple[bool, str | None]:
        """Whether the view says how a card gets there, and by which command. With none, it cannot."""
        moves = self.layout.get("moves", {})
        return lane in moves or "*" in moves, moves.get(lane, moves.get("*"))

    @cached_property
    def can_move(self) -> bool:
        has_command = any(self.layout.get("moves", {}).values())
        return not self.sheet.access.read_only and (self.by.editable or has_command)

    @cached_property
    def lanes(self) -> list[Lane]:
        lanes = {lane.key: lane for lane in self.empty_lanes()}
        records, has_more = self._read(self.scope, _READ_AT_ONCE)
        if has_more:
            for lane in lanes.values():
                lane.records, has_more = self._read(lane.condition, self._size(lane))
                lane.count = self._count(lane.condition) if has_more else len(lane.records)
        else:
            for record in records:
                for key in self.keys_of(record, lanes):
                    lanes[key].records.append(record)
            for lane in lanes.values():
                lane.count, lane.records = len(lane.records), lane.records[: self._size(lane)]
        access, table_id = self.sheet.access, self.sheet.table.id
        ids = {record["id"] for lane in lanes.values() for record in lane.records}
        titles, waiting = link_labels(access, table_id, list(ids)), waiting_ids(access, table_id)
        for lane in lanes.values():
            lane.cards = [self._card(record, lane, titles, record["id"] in waiting) for record in lane.records]
        return list(lanes.values())

    @property
    def digest(self) -> str:
        """Of all that the person sees. The labels of fixed lanes are left out, since they depend on the language."""
        is_named = self.by.kind.shown_by_name
        lanes = [replace(lane, label=lane.label if is_named and lane.key else "") for lane in self.lanes]
        return digest_of([repr(lanes), self.can_move, self.by.editable])

    def matching(self, condition: str) -> dict[str, str]:
        selection = self.view.selection
        return selection | {"where": " and ".join(f"({each})" for each in (selection["where"], condition) if each)}

    @cached_property
    def fact_fields(self) -> list[Field]:
        fields, label = self.sheet.fields, label_column(self.sheet.table)
        if "fields" in self.layout:
            return [fields[id_] for id_ in self.layout["fields"] if id_ in fields]
        told = (self.by.id, self.layout.get("until"), label and label.id)
        return [each for each in fields.values() if each.id not in told][: self.usual_facts]

    def _size(self, lane: Lane) -> int:
        return min(self.first_cards + _MORE * self.given.getlist("more").count(lane.key), MOST_IN_A_LANE)

    def _read(self, condition: str, limit: int, order_by: str = "") -> tuple[list[Record], bool]:
        query = parse(RecordQuery, {**self.matching(condition), "order_by": order_by or self.order_by, "limit": limit})
        page = json.loads(
            list_records(self.sheet.access, self.sheet.table.id, query.model_copy(update={"labels": True}))
        )
        return page["items"], page["next_cursor"] is not None

    def _count(self, condition: str) -> int:
        return count_records(self.sheet.access, self.sheet.table.id, parse(RecordFilter, self.matching(condition)))

    def _card(self, record: Record, lane: Lane, titles: Mapping[int, str], is_waiting: bool) -> Card:
        texts = ((each, _fact(each, record)) for each in self.fact_fields)
        facts = [(each.name, text[:_LONGEST_TEXT], colour_of(each, text)) for each, text in texts if text]
        title = titles.get(record["id"]) or f"#{record['id']}"
        return Card(record["id"], title, facts, self.place_of(record), self.time_of(record, lane), is_waiting)


def _fact(field: Field, record: Record) -> str:
    value = record["values"].get(field.key)
    if field.kind.is_boolean:
        return "✓" if value else ""
    if field.kind.holds_files:
        return ", ".join(file["name"] for file in value or ())
    return ", ".join(value or ()) if field.kind.is_list and field.kind.has_options else shown_text(field, record)
