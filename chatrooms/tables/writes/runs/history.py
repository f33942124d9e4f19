"""A record's history, from the change log."""

from typing import Any
from uuid import UUID

from chatrooms.core import json
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.schemas import Listing
from chatrooms.core.web.cursors import seal_cursor, unseal_cursor
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.sql import fetch_batch
from chatrooms.tables.writes.log.effects import IMAGES_SQL, LEFT_A_MARK, operation_of
from chatrooms.tables.writes.log.images import present_image
from chatrooms.tables.writes.log.visibility import visible_changes_sql
from chatrooms.tables.writes.models import Run
from chatrooms.tables.writes.permissions import Viewer
from chatrooms.tables.writes.runs.listing import user_names
from chatrooms.tables.writes.schemas import HistoryEntry


def record_history(
    access: RoomAccess, table_id: str | UUID, record_id: int, *, limit: int = 50, cursor: str | None = None
) -> Listing[HistoryEntry]:
    """Newest first, as far back as runs can be undone. A hidden record has none, like a missing one."""
    viewer = Viewer.of(access)
    reader = viewer.reader
    table = reader.table(table_id)
    if abs(record_id) >= 2**63:
        return Listing(items=[])
    below = unseal_cursor("history", cursor) if cursor else 2**63 - 1
    found, is_cut = _changes(reader, table.id, record_id, below, limit + 1)
    page = found[:limit]
    numbers = [number for _images, number in page]
    runs = {
        run.number: run
        for run in Run.objects.filter(room_id=access.room_id, number__in=numbers).defer("inputs", "output")
    }
    names = user_names(run.user_id for run in runs.values())
    entries = [
        HistoryEntry(
            run_id=run.id,
            at=run.finished_at,
            user_name=names.get(run.user_id, ""),
            kind=run.kind,
            title=viewer.title_of(run),
            op=operation_of(before, after),
            before=present_image(table, before),
            after=present_image(table, after),
        )
        for images, number in page
        for run, (before, after) in [(runs[number], json.loads_trusted(images))]
    ]
    has_more = is_cut or len(found) > limit
    return Listing(items=entries, next_cursor=seal_cursor("history", numbers[-1]) if has_more else None)


def _changes(
    reader: Reader, table_id: str, record_id: int, below: int, count: int
) -> tuple[list[tuple[Any, ...]], bool]:
    """Images and run numbers, newest first, and whether their size cut the list short."""
    earlier = f"writes_change WHERE table_id = '{table_id}' AND run_number < {below:d}"
    own = f"{earlier} AND record_id = {record_id:d} AND last_id IS NULL AND {LEFT_A_MARK} ORDER BY run_number DESC"
    in_range = f"{earlier} AND {record_id:d} BETWEEN record_id AND last_id LIMIT 1"
    # A range inserted the record, so it comes last. It is narrowed to this one record.
    changes = (
        f"(SELECT run_number, table_id, record_id, last_id, before, after FROM {own}) UNION ALL"
        f" (SELECT run_number, table_id, {record_id:d}, {record_id:d}, NULL, NULL FROM {in_range})"
    )
    visible = visible_changes_sql(reader, [reader.snapshot.table(table_id)], changes)
    return fetch_batch(f"SELECT {IMAGES_SQL} AS item, run_number AS key FROM ({visible} LIMIT {count:d}) changes")
