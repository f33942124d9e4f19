"""A record's values as its page shows them: whole, and with links that lead to other records' pages."""

from dataclasses import dataclass
from typing import Any
from uuid import UUID

from chatrooms.core.permissions import RoomAccess
from chatrooms.tables.pages.cells import Record, file_url, shown_html, shown_text
from chatrooms.tables.pages.fields import Field, Sheet, table_url
from chatrooms.tables.reads.labels import label_column

_LONG = 80


@dataclass(frozen=True)
class Shown:
    sheet: Sheet
    field: Field
    record: Record

    @property
    def value(self) -> Any:
        return self.record["values"].get(self.field.key)

    @property
    def text(self) -> str:
        return shown_text(self.field, self.record)

    @property
    def html(self) -> str:
        return shown_html(self.field, self.record)

    @property
    def is_long(self) -> bool:
        return len(self.text) > _LONG

    @property
    def url(self) -> str:
        target = self.field.target
        return record_url(self.sheet.access, target.id, self.value) if target and self.value else ""

    @property
    def files(self) -> list[tuple[str, str]]:
        files = self.value or () if self.field.kind.holds_files else ()
        return [(file["name"], file_url(self.sheet, self.record, file)) for file in files]


def record_url(access: RoomAccess, table_id: UUID | str, record_id: int) -> str:
    return f"{table_url(access, table_id)}/records/{record_id}/page"


def label_field(sheet: Sheet) -> Field | None:
    label = label_column(sheet.table)
    return sheet.fields[label.id] if label else None


def title_of(sheet: Sheet, record: Record) -> str:
    """The same text as a link to the record shows, so a number has no separators."""
    label = label_field(sheet)
    value = record["values"].get(label.key) if label else None
    return f"#{record['id']}" if value is None else str(value)
