"""Watches: a message for each record that a write inserts, updates or deletes. Triggers are built on them."""

from collections.abc import Mapping
from typing import Any
from uuid import UUID

from chatrooms.tables.schema.snapshot import Snapshot
from chatrooms.tables.writes.models import Watch
from chatrooms.tables.writes.schemas import Operation


def set_watch(
    snapshot: Snapshot,
    watch_id: UUID,
    table_id: str | UUID,
    op: Operation,
    condition: str | None,
    handler: str,
    payload: Mapping[str, Any],
) -> None:
    """Call inside a `schema_change` of the table, with a condition that compiles in `plans.change_scope`."""
    table = snapshot.get_table(str(table_id))
    Watch(
        watch_id, table.id, snapshot.room_id, operation=op, condition=condition or "", handler=handler, payload=payload
    ).save()


def remove_watch(watch_id: UUID) -> None:
    """Call inside a `schema_change` of the table."""
    Watch.objects.filter(id=watch_id).delete()
