"""The mail and notifications of a run that has not committed, read from the outbox."""

from dataclasses import replace
from itertools import islice
from uuid import UUID

from django.db.backends.utils import CursorWrapper

from chatrooms.core.permissions import RoomAccess
from chatrooms.jobs.models import Delivery
from chatrooms.jobs.outbox.handlers import Message
from chatrooms.tables.writes.engine.checks import WriteChecks
from chatrooms.tables.writes.hooks import PREVIEWS
from chatrooms.tables.writes.schemas import Outgoing

_SHOWN = 20
_READ = 100
_DIGEST = """
    SELECT md5(string_agg(md5(handler || payload::text), '' ORDER BY position)) FROM writes_delivery WHERE run_id = %s
"""


def would_send(
    access: RoomAccess, checks: WriteChecks, cursor: CursorWrapper, run_id: UUID, call: str
) -> tuple[list[Outgoing], bool]:
    """The first few, and whether there are more. Call it before the rollback. Only moderators know of triggers."""
    watches = tuple(
        (watch, selection)
        for watch, selection in checks.watches
        if watch.handler in PREVIEWS and access.user_id in selection.table.moderator_ids
    )
    if watches:
        cursor.execute("; ".join(replace(checks, watches=watches).queue_sql("%(call)s::jsonb")), {"call": call})
    queued = Delivery.objects.filter(run_id=run_id, handler__in=PREVIEWS).order_by("position", "handler")
    rows = list(queued[: _READ + 1])
    messages = (Message(row.id, row.room_id, run_id, row.handler, row.payload, row.depth, 1) for row in rows[:_READ])
    found = list(islice((each for one in messages for each in PREVIEWS[one.handler](access, one)), _SHOWN + 1))
    return found[:_SHOWN], len(found) > _SHOWN or bool(found and rows[_READ:])


def fingerprint(cursor: CursorWrapper, run_id: UUID) -> str:
    """A digest of what the run's own steps have queued."""
    cursor.execute(_DIGEST, [run_id])
    return cursor.fetchone()[0] or ""
