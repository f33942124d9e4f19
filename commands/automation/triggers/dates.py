"""Triggers that fire by a date.

Nothing is planned ahead. A sweep asks each table which records are due now, so a changed date or time zone needs no
bookkeeping, and `DateFiring` keeps a record from firing twice for one date.
"""

import logging
from contextlib import suppress
from datetime import datetime, timedelta
from uuid import UUID

from django.db import connection, transaction
from django.utils import timezone

from chatrooms.core import json
from chatrooms.core.errors import Refusal
from chatrooms.core.permissions import room_access
from chatrooms.expressions import WHOLE_DATA, quote, types
from chatrooms.jobs.outbox import queueing
from chatrooms.jobs.outbox.handlers import Message
from chatrooms.tables import limits
from chatrooms.tables.restarts import StartAgain
from chatrooms.tables.results.versions import current_version
from chatrooms.tables.schema.loading import room_snapshot
from chatrooms.tables.schema.snapshot import Snapshot
from chatrooms.tables.writes.engine.errors import explained
from chatrooms.tables.writes.log.images import row_from_image
from commands.automation.formulas import require_valid
from commands.automation.models import DateFiring, DateWatch, Trigger
from commands.automation.schemas import MAX_DAYS
from commands.automation.triggers import firing
from commands.automation.triggers.conditions import CLOCK, Condition, condition_of, date_of
from commands.automation.triggers.triggers import messages_of

logger = logging.getLogger(__name__)

SWEEP_SECONDS = 20
FORGETTING_SECONDS = 3600
USUAL_TIME = "09:00"
# By then the date is out of reach of any number of days.
_REMEMBERED = timedelta(days=2 * MAX_DAYS + 30)


def sweep() -> None:
    live = DateWatch.objects.filter(trigger__table__deleted_at=None, trigger__chatroom__deleted_at=None)
    # A table or a room that is brought back does not make up for the time in which it was deleted.
    DateWatch.objects.exclude(trigger__in=live.values("trigger")).update(checked_at=timezone.now())
    for trigger_id in list(live.order_by("checked_at").values_list("trigger", flat=True)):
        try:
            fire_due(trigger_id, timezone.now())
        except Exception:
            # One room's fault must not hold up the others.
            logger.exception("Looking for the dates of trigger %s raised", trigger_id)


def forget_old() -> None:
    DateFiring.objects.filter(fired_at__lt=timezone.now() - _REMEMBERED).delete()


def fire_due(trigger_id: UUID, now: datetime) -> None:
    """Queue the actions for each record whose moment has come. After a failure the next call covers the gap."""
    row = DateWatch.objects.filter(trigger=trigger_id)
    watch = row.select_related("trigger").first()
    if watch is None:
        return
    try:
        with suppress(StartAgain):
            row.update(checked_at=now, last_error="", **_look(watch, now))
    except Refusal as refusal:
        if refusal.status < 500 and refusal.message != watch.last_error:
            row.update(last_error=refusal.message)
            stand_in = Message(
                watch.trigger.id, watch.trigger.chatroom_id, None, "", {"trigger_id": str(trigger_id)}, 0, 1
            )
            firing.gave_up(stand_in, refusal.message)


def _look(watch: DateWatch, now: datetime) -> dict[str, object]:
    """Gives what to note on the watch."""
    trigger = watch.trigger
    access = room_access(trigger.creator_id, trigger.chatroom_id)
    snapshot = room_snapshot(access)
    condition = condition_of(snapshot, trigger)
    version = str(current_version(snapshot, {str(trigger.table_id), *condition.formulas.usage.all_tables}))
    require_valid(condition.formulas)
    follows_clock = ("now",) in condition.formulas.usage.references
    if version == watch.version and watch.next_at and watch.next_at > now and not follows_clock:
        return {}
    with explained(access, snapshot), transaction.atomic(), connection.cursor() as cursor:
        cursor.execute(f"SET LOCAL statement_timeout = {round(limits.RUN_SECONDS * 1000)}")
        cursor.execute(_firing_sql(snapshot, trigger, condition, watch.checked_at, now))
        fired, next_at = cursor.fetchone()
        if fired:
            queueing.wake(snapshot.room_id)
    # The search looks only a little way ahead.
    tomorrow = now + timedelta(days=1)
    return {"version": version, "next_at": min(next_at or tomorrow, tomorrow)}


def _firing_sql(snapshot: Snapshot, trigger: Trigger, condition: Condition, since: datetime, now: datetime) -> str:
    """Gives the number of messages queued, and the next moment to come.

    A record that missed its moment, by being added or changed late, still fires until it `lapses`: when both its date
    and that moment are past. So does one that lapsed after `since`, while no worker was looking.
    """
    date, table, zone = date_of(trigger), snapshot.get_table(trigger.table_id), quote(snapshot.time_zone)
    assert date and condition.date
    if condition.date.type == types.DATE:
        day, time, key = "value", quote(date.at or USUAL_TIME), "value::text"
        lapses = f"(value + {max(0, -date.days_before) + 1})::timestamp AT TIME ZONE {zone}"
    else:
        day, key = f"(value AT TIME ZONE {zone})::date", "(value AT TIME ZONE 'UTC')::text"
        time = quote(date.at) if date.at else f"(value AT TIME ZONE {zone})"
        lapses = "greatest(value, moment) + interval '5 minutes'"
    moment = f"({day} - ({date.days_before}) + {time}::time) AT TIME ZONE {zone}"
    if condition.date.type == types.DATETIME and not (date.at or date.days_before):
        # The wall clock cannot say which of a repeated hour is meant.
        moment = "value"
    earliest = (since + timedelta(min(0, date.days_before) - 3)).date()
    latest = (now + timedelta(date.days_before + 4)).date()
    is_near = f"({condition.date.sql}) BETWEEN '{earliest}' AND '{latest}'"
    messages = json.dumps_text([{"handler": handler, "payload": payload} for handler, payload in messages_of(trigger)])
    return f"""
        WITH w_near AS MATERIALIZED (
            SELECT w_row.id, ({condition.date.sql}) AS value, to_jsonb(w_row) AS image
            FROM (SELECT '{now.isoformat()}'::timestamptz AS now) {CLOCK},
                 {WHOLE_DATA.source(table)} w_row, {row_from_image(table, "NULL::jsonb")} w_old
            WHERE {is_near} AND CASE WHEN {is_near} THEN ({condition.when.sql if condition.when else "true"}) END
        ), w_timed AS (
            SELECT *, {moment} AS moment FROM w_near
        ), w_fired AS (
            INSERT INTO automation_datefiring (trigger_id, record_id, value)
            SELECT '{trigger.id}', id, {key} FROM w_timed
            WHERE moment <= '{now.isoformat()}' AND {lapses} > '{since.isoformat()}'
            ORDER BY id ON CONFLICT DO NOTHING RETURNING record_id AS id
        ), w_queued AS (
            INSERT INTO writes_delivery (room_id, depth, position, handler, payload)
            SELECT '{snapshot.room_id}', 1, row_number() OVER (ORDER BY id), handler, payload || jsonb_build_object(
                'table_id', '{table.id}', 'record_id', id, 'op', 'date', 'before', NULL, 'after', image)
            FROM w_near, jsonb_to_recordset({quote(messages)}::jsonb) AS w_action (handler text, payload jsonb)
            WHERE id IN (SELECT id FROM w_fired)
            RETURNING 1
        )
        SELECT (SELECT count(*) FROM w_queued), (SELECT min(moment) FROM w_timed WHERE moment > '{now.isoformat()}')
    """
