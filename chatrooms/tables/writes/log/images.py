"""Row images: a row as `to_jsonb` gives it, by column id."""

from collections.abc import Mapping
from datetime import datetime
from decimal import Decimal
from typing import Any

from chatrooms.expressions.schema import Table
from chatrooms.tables.schema.snapshot import SnapshotColumn, SnapshotTable

Image = Mapping[str, Any]


def row_from_image(table: Table, image_sql: str) -> str:
    return f"jsonb_populate_record(NULL::{table.relation}, {image_sql})"


def present_image(table: SnapshotTable, image: Image | None) -> dict[str, Any] | None:
    """Values by display name, in their JSON forms. Deleted columns are left out."""
    if image is None:
        return None
    keys = table.value_keys
    return {
        keys[column.id]: _present(column, image[column.id]) for column in table.stored_columns if column.id in image
    }


def _present(column: SnapshotColumn, value: Any) -> Any:
    """A value logged before its column changed type is shown as it was."""
    if isinstance(value, Decimal):
        return f"{value:f}"
    if column.type == "decimal" and type(value) is int:
        return str(value)
    if column.type == "datetime" and isinstance(value, str):
        try:
            moment = datetime.fromisoformat(value)
            return column.kind.to_json(moment, column.rules) if moment.tzinfo else value
        except (ValueError, OverflowError):
            return value
    return value
