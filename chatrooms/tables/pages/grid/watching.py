"""Whether an open grid is out of date, told without giving away a change that its reader cannot see."""

from dataclasses import dataclass, field, replace
from typing import Annotated, Any
from uuid import UUID

from django.http import QueryDict
from pydantic import Field

from chatrooms.core import json
from chatrooms.core.errors import Refusal
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.schemas import Shape
from chatrooms.tables.pages.fields import Sheet
from chatrooms.tables.pages.grid.rows import Rows, layout_of
from chatrooms.tables.pages.grid.state import View
from chatrooms.tables.pages.grid.subtotals import Subtotal, grand_total
from chatrooms.tables.pages.read_only import locked_cells
from chatrooms.tables.reads.computed import reached_tables
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.reads.records import get_record, rereading
from chatrooms.tables.schema.snapshot import SnapshotTable

_PAGES_IN_SIGHT = 4


class Window(Shape):
    """What a grid has in sight. Only a grid that rules bind sends it."""

    query: dict[str, list[str]] = {}
    pages: Annotated[dict[str, str], Field(max_length=_PAGES_IN_SIGHT)] = {"": ""}
    """The digest of each page of rows, by its cursor."""
    record: Annotated[int, Field(ge=1, lt=2**63)] | None = None


@dataclass(frozen=True)
class Sighting:
    """Two are equal when the grid would look the same. Where no rule binds the reader, the records are left out."""

    window: Window = field(compare=False)
    table_ids: frozenset[str] = field(compare=False)
    """The tables whose writes could change it."""
    layout: str
    is_ruled: bool
    pages: dict[str, str]
    rest: Any


def look_at(access: RoomAccess, table_id: UUID, window: Window) -> Sighting:
    """Refuses someone who may not read the table."""

    def look(reader: Reader, _table: SnapshotTable) -> Sighting:
        sheet = Sheet.open(replace(access, schema_version=reader.snapshot.version), table_id)
        table_ids = source_tables(sheet)
        if not sheet.is_ruled:
            versions = {each: sheet.snapshot.table(each).version for each in table_ids}
            return Sighting(window, table_ids, layout_of(sheet), False, {}, versions)
        pages, total = _rows(sheet, window)
        return Sighting(window, table_ids, layout_of(sheet), True, pages, (total, _record(sheet, window.record)))

    return rereading(access, table_id, look)


def source_tables(sheet: Sheet) -> frozenset[str]:
    reader, snapshot = sheet.reader, sheet.snapshot
    reached = reached_tables(snapshot, sheet.table)
    if not sheet.is_ruled:
        return frozenset(each for each in reached if reader.can_read(snapshot.table(each)))
    ruled = map(snapshot.table, reached & reader.ruled_ids)
    rules = [reader.conditions.compiled(table, rule) for table in ruled for rule in table.access_rules]
    return reached.union(*(rule.usage.all_tables for rule in rules if not isinstance(rule, bool)))


def _rows(sheet: Sheet, window: Window) -> tuple[dict[str, str], Subtotal | None]:
    if not window.pages:
        return {}, None
    given = QueryDict(mutable=True)
    for name, values in window.query.items():
        given.setlist(name, values)
    view = View.read(sheet, given)
    try:
        pages = {cursor: Rows.read(view, cursor or None).digest for cursor in window.pages}
        return pages, grand_total(view)
    except Refusal:
        # The page is told why when it asks for its rows.
        return {}, None


def _record(sheet: Sheet, record_id: int | None) -> object:
    if record_id is None:
        return None
    try:
        found = json.loads(get_record(sheet.access, sheet.table.id, record_id, labels=True))
    except Refusal:
        return None
    return found["values"], found["labels"], locked_cells(sheet, [record_id])
