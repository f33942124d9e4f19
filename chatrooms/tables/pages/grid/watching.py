"""Whether an open grid is out of date, told without giving away a change that its reader cannot see."""

from contextlib import suppress
from dataclasses import dataclass, replace
from hashlib import sha256
from typing import Annotated
from uuid import UUID

from django.core.exceptions import TooManyFieldsSent
from django.http import QueryDict
from pydantic import Field, StringConstraints

from chatrooms.core import json
from chatrooms.core.errors import Refusal
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.schemas import Shape
from chatrooms.tables.live.rounds import Sighting
from chatrooms.tables.live.sockets import CHANGED
from chatrooms.tables.pages.fields import Sheet
from chatrooms.tables.pages.grid.rows import Rows, layout_of
from chatrooms.tables.pages.grid.state import View
from chatrooms.tables.pages.grid.subtotals import Subtotal, grand_total
from chatrooms.tables.pages.read_only import locked_cells
from chatrooms.tables.pages.record_page.related import MOST_ROWS, read_related, relations_to
from chatrooms.tables.reads.computed import reached_tables
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.reads.records import get_record, rereading
from chatrooms.tables.schema.snapshot import SnapshotTable

_PAGES_IN_SIGHT = 4


class Window(Shape):
    """What a grid or a record's page has in sight."""

    address: Annotated[str, StringConstraints(max_length=100_000)] | None = None
    """The page's query string. A page that gives it is sent its rows, and any other is only told to fetch them."""
    pages: Annotated[dict[str, str], Field(max_length=_PAGES_IN_SIGHT)] = {"": ""}
    """The digests of consecutive pages of rows, by their cursors."""
    record: Annotated[int, Field(ge=1, lt=2**63)] | None = None
    related_rows: Annotated[int, Field(ge=0, le=MOST_ROWS)] = 0
    """For a record's page, how many rows it lists of each table that links to the record."""


@dataclass(frozen=True)
class Shown:
    """Two are equal when the grid would look the same. Where no rule binds the reader, the records are left out."""

    layout: str
    is_ruled: bool
    pages: tuple[tuple[str, str], ...]
    rest: str


def look_at(access: RoomAccess, table_id: UUID, window: Window, told: Shown | None, *, was_written: bool) -> Sighting:
    """Refuses someone who may not read the table."""

    def look(reader: Reader, _table: SnapshotTable) -> Sighting:
        sheet = Sheet.open(replace(access, schema_version=reader.snapshot.version), table_id)
        if window.record and window.related_rows:
            shown, table_ids = _record_page(sheet, window.record, window.related_rows)
            return Sighting(shown, table_ids, None if shown == told else CHANGED)
        table_ids, layout = source_tables(sheet), layout_of(sheet)
        may_send = window.address is not None and told is not None and told.layout == layout
        pages, total = _rows(sheet, window) if sheet.is_ruled or (may_send and was_written) else ({}, None)
        if sheet.is_ruled:
            digests = tuple((cursor, rows.digest) for cursor, rows in pages.items())
            shown = Shown(layout, True, digests, repr((total, _record(sheet, window.record))))
        else:
            shown = Shown(layout, False, (), repr([sheet.snapshot.table(each).version for each in sorted(table_ids)]))
        if shown == told and (sheet.is_ruled or not was_written):
            return Sighting(shown, table_ids, None)
        if not (may_send and total):
            return Sighting(shown, table_ids, CHANGED)
        sent = {"address": window.address, "pages": [rows.for_page() for rows in pages.values()]}
        return Sighting(shown, table_ids, json.dumps_text(sent | {"count": total.for_page()}))

    return rereading(access, table_id, look)


def source_tables(sheet: Sheet) -> frozenset[str]:
    reader, snapshot = sheet.reader, sheet.snapshot
    reached = reached_tables(snapshot, sheet.table)
    if not sheet.is_ruled:
        return frozenset(each for each in reached if reader.can_read(snapshot.table(each)))
    ruled = map(snapshot.table, reached & reader.ruled_ids)
    rules = [reader.conditions.compiled(table, rule) for table in ruled for rule in table.access_rules]
    return reached.union(*(rule.usage.all_tables for rule in rules if not isinstance(rule, bool)))


def _rows(sheet: Sheet, window: Window) -> tuple[dict[str, Rows], Subtotal | None]:
    """As the page reads them: from its first cursor on, each page after the one before."""
    pages: dict[str, Rows] = {}
    cursor = next(iter(window.pages), None)
    # The page is told of a fault when it asks for its rows.
    with suppress(Refusal, TooManyFieldsSent):
        view = View.read(sheet, QueryDict(window.address))
        while cursor is not None and len(pages) < len(window.pages):
            pages[cursor] = rows = Rows.read(view, cursor or None)
            cursor = rows.next_cursor
        return pages, grand_total(view) if pages else None
    return {}, None


def _record_page(sheet: Sheet, record_id: int, rows: int) -> tuple[Shown, frozenset[str]]:
    """Compared by what it shows, since a rule may bind any of its tables."""
    table_ids, record, lists = source_tables(sheet), _record(sheet, record_id), []
    for relation in relations_to(sheet.reader, sheet.table) if record else ():
        linking = Sheet.seen_by(sheet.reader, relation.table.id)
        table_ids |= source_tables(linking)
        # The page is told of a fault when it asks for the list.
        with suppress(Refusal):
            related = read_related(linking, linking.field(relation.link.id), record_id, rows)
            lines = [(line.url, line.title, [cell.text for cell in line.cells]) for line in related.lines]
            lists.append((relation.title, layout_of(linking), lines, related.count, related.totals))
    return Shown(layout_of(sheet), True, (), sha256(repr((record, lists)).encode()).hexdigest()), table_ids


def _record(sheet: Sheet, record_id: int | None) -> object:
    if record_id is None:
        return None
    try:
        found = json.loads(get_record(sheet.access, sheet.table.id, record_id, labels=True))
    except Refusal:
        return None
    return found["values"], found["labels"], locked_cells(sheet, [record_id])
