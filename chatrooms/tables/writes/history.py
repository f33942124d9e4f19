"""A record's history, from the change log."""

from uuid import UUID

from chatrooms.core.access import RoomAccess
from chatrooms.core.shapes import Listing
from chatrooms.tables.rights import readable_table
from chatrooms.tables.snapshot import room_snapshot
from chatrooms.tables.writes.effects import LEFT_A_MARK, inserted_entries, operation_of
from chatrooms.tables.writes.images import present_image
from chatrooms.tables.writes.models import Change, Run
from chatrooms.tables.writes.runs import read_cursor, user_names
from chatrooms.tables.writes.shapes import HistoryEntry


def record_history(
    access: RoomAccess, table_id: str | UUID, record_id: int, *, limit: int = 50, cursor: str | None = None
) -> Listing[HistoryEntry]:
    """Newest first, as far back as runs can be undone."""
    table = readable_table(access, room_snapshot(access), table_id)
    changes = Change.objects.filter(LEFT_A_MARK, table_id=table.id)
    if cursor:
        changes = changes.filter(run_number__lt=read_cursor(cursor))
    found = list(changes.filter(record_id=record_id, last_id=None).order_by("-run_number")[: limit + 1])
    if len(found) <= limit:
        for span in changes.filter(record_id__lte=record_id, last_id__gte=record_id)[:1]:
            span.after = inserted_entries(table, span.run_number, record_id, record_id)[0].after
            found.append(span)
    page = found[:limit]
    numbers = [change.run_number for change in page]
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
            title=run.title,
            op=operation_of(change.before, change.after),
            before=present_image(table, change.before),
            after=present_image(table, change.after),
        )
        for change in page
        for run in [runs[change.run_number]]
    ]
    return Listing(items=entries, next_cursor=str(numbers[-1]) if len(found) > limit else None)
