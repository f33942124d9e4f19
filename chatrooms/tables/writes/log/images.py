"""Row images: a row as `to_jsonb` gives it, by column id."""

from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from chatrooms.core import json
from chatrooms.expressions import WHOLE_DATA
from chatrooms.expressions.schema import Table
from chatrooms.tables.schema.snapshot import Snapshot, SnapshotColumn, SnapshotTable

Image = Mapping[str, Any]


def row_from_image(table: Table, image_sql: str) -> str:
    return f"jsonb_populate_record(NULL::{table.relation}, {image_sql})"


def defaults_image(table: SnapshotTable) -> str:
    """What each column that people fill in holds in a new record, or in one that is older than the column."""
    return json.dumps_text({column.id: default_of(column) for column in table.columns if column.is_writable})


def default_of(column: SnapshotColumn) -> Any:
    return column.kind.read(column.default, column.rules)


def live_image_sql(table: Table, id_sql: str) -> str:
    return f"(SELECT to_jsonb(live) FROM {WHOLE_DATA.source(table)} live WHERE live.id = {id_sql})"


def last_image_sql(snapshot: Snapshot, table: SnapshotTable, id_sql: str) -> str:
    """A record as it stands, or else as it was when it was deleted."""
    deleted = still_typed_sql(snapshot, table, "latest.before", "latest.run_number")
    return f"""coalesce({live_image_sql(table, id_sql)}, (
        SELECT {deleted} FROM writes_change latest
        WHERE latest.table_id = '{table.id}' AND latest.record_id = {id_sql}
        ORDER BY latest.run_number DESC LIMIT 1))"""


def inserted_image_sql(table: Table, id_sql: str, number_sql: str) -> str:
    """A record of a run's range was inserted as the next run found it, or else as it stands."""
    return f"""coalesce((
        SELECT later.before FROM writes_change later
        WHERE later.table_id = '{table.id}' AND later.record_id = {id_sql} AND later.run_number > {number_sql}
        ORDER BY later.run_number LIMIT 1), {live_image_sql(table, id_sql)}, '{{}}')"""


def still_typed_sql(snapshot: Snapshot, table: SnapshotTable, image_sql: str, number_sql: str) -> str:
    """A run's image without the columns that have changed type since, so that it can be made a row."""
    moment = f"(SELECT finished_at FROM writes_run WHERE room_id = '{snapshot.room_id}' AND number = {number_sql})"
    retyped = [
        f"CASE WHEN {moment} < '{column.retyped_at.isoformat()}' THEN '{column.id}' END"
        for column in table.stored_columns
        if column.retyped_at
    ]
    return f"({image_sql} - ARRAY[{', '.join(retyped)}])" if retyped else image_sql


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
    return column.kind.from_log(value, column.rules)
