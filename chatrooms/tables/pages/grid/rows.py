"""One page of the grid's rows."""

from dataclasses import dataclass
from hashlib import sha256
from itertools import groupby
from typing import Any

from django.utils.safestring import SafeString, mark_safe

from chatrooms.core import json
from chatrooms.core.schemas import parse
from chatrooms.tables.pages.cells import Record, row_drawer
from chatrooms.tables.pages.fields import Sheet
from chatrooms.tables.pages.grid.state import View
from chatrooms.tables.pages.grid.subtotals import Subtotal, group_key, group_row, subtotals
from chatrooms.tables.pages.read_only import locked_cells
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.reads.records import require_current, rereading
from chatrooms.tables.results.listing import Stretch, stretch_of_records
from chatrooms.tables.schema.snapshot import Snapshot, SnapshotTable
from chatrooms.tables.schemas import RecordQuery

_CELLS_A_PAGE = 3000


@dataclass(frozen=True)
class Rows:
    view: View
    stretch: Stretch
    items: list[Record]
    locked: dict[int, frozenset[str]]
    groups: dict[str, Subtotal]

    @classmethod
    def read(cls, view: View, cursor: str | None, limit: int | None = None, *, backwards: bool = False) -> "Rows":
        sheet = view.sheet
        limit = limit or min(100, max(40, _CELLS_A_PAGE // (len(view.layout.shown) + 1)))
        query = {**view.selection, "order_by": view.order_by, "limit": limit, "cursor": cursor}

        def read(reader: Reader, table: SnapshotTable) -> tuple[Stretch, Snapshot]:
            return stretch_of_records(reader, table, parse(RecordQuery, query), backwards), reader.snapshot

        stretch, snapshot = rereading(sheet.access, sheet.table.id, read)
        if snapshot.version != sheet.snapshot.version:
            require_current(sheet.snapshot)
        items = json.loads(f"[{','.join(stretch.items)}]".encode())
        locked = locked_cells(sheet, [record["id"] for record in items])
        return cls(view, stretch, items, locked, subtotals(view, items))

    @property
    def next_cursor(self) -> str | None:
        return self.stretch.next

    @property
    def digest(self) -> str:
        """Of what a page that rules bind shows. Versions are left out, since a hidden cell changes them too."""
        if not self.view.sheet.is_ruled:
            return ""
        shown = [(each["id"], each["values"], each["labels"], sorted(self.locked[each["id"]])) for each in self.items]
        return _digest([shown, self.next_cursor, sorted(self.groups.items())])

    @property
    def html(self) -> SafeString:
        """A group's heading is repeated on each page that it reaches, since any page may be the first in sight."""
        view = self.view
        draw = row_drawer(view.sheet, view.layout.shown, self.locked)
        if not view.group:
            return mark_safe("".join(map(draw, self.items)))
        field, rows = view.group[0], []
        for key, members in groupby(self.items, lambda record: group_key(field, record["values"].get(field.key))):
            records = list(members)
            rows += [group_row(view, key, records[0], self.groups.get(key)), *map(draw, records)]
        return mark_safe("".join(rows))

    def for_page(self) -> dict[str, Any]:
        sheet = self.view.sheet
        return {
            "rows": self.html,
            "columns": [field.id for field in self.view.layout.shown],
            "cursor": self.stretch.cursor,
            "previous": self.stretch.previous,
            "next": self.next_cursor,
            "digest": self.digest,
            "layout": layout_of(sheet),
            "ruled": sheet.is_ruled,
        }


def layout_of(sheet: Sheet) -> str:
    """Changes when the page around the rows is out of date."""
    fields = [(field.column, field.shows, field.editable) for field in sheet.fields.values()]
    viewed = sheet.access.viewer_id and sheet.access.user_id
    rights = (sheet.can_manage, sheet.can_write, sheet.is_ruled, sheet.table.rule_message, viewed)
    return _digest([sheet.table.name, rights, fields])


def _digest(shown: object) -> str:
    return sha256(repr(shown).encode()).hexdigest()[:16]
