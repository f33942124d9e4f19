"""What direct and staged writes share about a table's columns."""

from datetime import datetime
from typing import Any
from uuid import UUID

from django.db.backends.utils import CursorWrapper

from chatrooms.core import json
from chatrooms.core.permissions import RoomAccess
from chatrooms.expressions import quote
from chatrooms.tables.models import Column
from chatrooms.tables.permissions import require_write
from chatrooms.tables.schema.loading import room_snapshot
from chatrooms.tables.schema.snapshot import Snapshot, SnapshotColumn, SnapshotTable


def writable_table(access: RoomAccess, table_id: str | UUID) -> tuple[Snapshot, SnapshotTable]:
    access.require_writable()
    snapshot = room_snapshot(access)
    table = snapshot.get_table(str(table_id))
    require_write(access, table)
    return snapshot, table


def retyped_since(table: SnapshotTable, moment: datetime) -> dict[str, str]:
    """Names by id. Values of these columns that were kept before that moment are of another type."""
    return dict(Column.objects.filter(table_id=table.id, retyped_at__gt=moment).values_list("id", "name"))


def as_parameter(column: SnapshotColumn, value: Any) -> Any:
    return json.dumps_text(value) if column.kind.holds_files and isinstance(value, list) else value


def autonumbers_sql(cursor: CursorWrapper, table: SnapshotTable, count: int, ordinal_sql: str) -> dict[str, str]:
    """Take `count` numbers for each autonumber column. Gives the SQL of the value of a row, counted from 1."""
    prefixes = {column.id: column.prefix for column in table.columns if column.kind.numbered}
    if not prefixes:
        return {}
    cursor.execute(
        "UPDATE tables_counter SET last = last + %(count)s WHERE column_id = ANY (%(columns)s) "
        "RETURNING column_id, last - %(count)s",
        {"count": count, "columns": list(prefixes)},
    )
    return {
        column_id: f"{quote(prefixes[column_id])} || ({last} + {ordinal_sql})" for column_id, last in cursor.fetchall()
    }
