"""One page of the grid's rows."""

from dataclasses import dataclass
from hashlib import sha256
from typing import Any

from chatrooms.core import json
from chatrooms.core.schemas import parse
from chatrooms.tables.pages.cells import Record, rows_html
from chatrooms.tables.pages.fields import Sheet
from chatrooms.tables.pages.grid.state import View
from chatrooms.tables.pages.read_only import locked_cells
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.reads.records import require_current, rereading
from chatrooms.tables.results.listing import page_of_records
from chatrooms.tables.schema.snapshot import Snapshot, SnapshotTable
from chatrooms.tables.schemas import RecordQuery

_CELLS_A_PAGE = 3000


@dataclass(frozen=True)
class Rows:
    sheet: Sheet
    items: list[Record]
    next_cursor: str | None
    locked: dict[int, frozenset[str]]

    @classmethod
    def read(cls, view: View, cursor: str | None, limit: int | None = None) -> "Rows":
        sheet = view.sheet
        limit = limit or min(100, max(40, _CELLS_A_PAGE // (len(sheet.fields) + 1)))
        query = {**view.selection, "order_by": view.order_by, "limit": limit, "cursor": cursor, "labels": True}

        def read(reader: Reader, table: SnapshotTable) -> tuple[bytes, Snapshot]:
            return page_of_records(reader, table, parse(RecordQuery, query)), reader.snapshot

        body, snapshot = rereading(sheet.access, sheet.table.id, read)
        if snapshot.version != sheet.snapshot.version:
            require_current(sheet.snapshot)
        page = json.loads(body)
        locked = locked_cells(sheet, [record["id"] for record in page["items"]])
        return cls(sheet, page["items"], page["next_cursor"], locked)

    @property
    def digest(self) -> str:
        """Of what a page that rules bind shows. Versions are left out, since a hidden cell changes them too."""
        if not self.sheet.is_ruled:
            return ""
        shown = [(each["id"], each["values"], each["labels"], sorted(self.locked[each["id"]])) for each in self.items]
        return _digest([shown, self.next_cursor])

    def for_page(self) -> dict[str, Any]:
        return {
            "rows": rows_html(self.sheet, self.items, self.locked),
            "next": self.next_cursor,
            "digest": self.digest,
            "layout": layout_of(self.sheet),
            "ruled": self.sheet.is_ruled,
        }


def layout_of(sheet: Sheet) -> str:
    """Changes when the page around the rows is out of date."""
    fields = [(field.column, field.shows, field.editable) for field in sheet.fields.values()]
    viewed = sheet.access.viewer_id and sheet.access.user_id
    rights = (sheet.can_manage, sheet.can_write, sheet.is_ruled, sheet.table.rule_message, viewed)
    return _digest([sheet.table.name, rights, fields])


def _digest(shown: object) -> str:
    return sha256(repr(shown).encode()).hexdigest()[:16]
