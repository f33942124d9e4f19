"""Tries what the assistant has built, by using it."""

import time
from collections.abc import Iterator
from typing import Any

from django.utils import timezone

from chatrooms.core.errors import Refusal
from chatrooms.core.models import Notification
from chatrooms.tables.permissions import can_read
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.saved_views.permissions import visible_views
from chatrooms.tables.writes.edits.records import create_record, delete_record, update_record
from commands.authoring.catalog import visible_commands
from commands.automation.models import Schedule
from commands.automation.schedules.cron import next_due
from commands.dashboards.models import Dashboard
from composer.evaluation.cases import BadCases, Check, Failed, Row
from composer.evaluation.changes import check_names
from composer.evaluation.inputs import says
from composer.evaluation.pacing import pause
from composer.evaluation.rooms import Room, require_record
from composer.evaluation.talking.answers import as_rows, holds, read_rows
from composer.evaluation.trials import check_command
from composer.evaluation.values import as_json, is_same
from composer.workflows.models import SavedWorkflow

TRIGGER_SECONDS = 15
_DUE_TIMES = 12


def run_check(room: Room, check: Check) -> None:
    try:
        for part in (_columns, _command, _edit, _view, _schedule, _workflow):
            part(room, check)
    except BadCases as missing:
        # What the case names was for the model to make.
        raise Failed(str(missing)) from None


def _columns(room: Room, check: Check) -> None:
    for wanted in check.columns:
        tables = [room.table(check.table)] if check.table else room.tables().values()
        if not any(
            (not wanted.types or column.type in wanted.types)
            and (not wanted.words or any(says(column.name, word) for word in wanted.words))
            for table in tables
            for column in table.columns
        ):
            raise Failed(f"no column is like {wanted.model_dump()}")


def _command(room: Room, check: Check) -> None:
    if not check.trials:
        return None
    for trial in check.trials:
        check_names(room, trial)
    reasons = []
    for command in visible_commands(room.access()).order_by("-updated_at"):
        try:
            return check_command(room, check, str(command.id), keep=check.keep)
        except Failed as failure:
            reasons.append(f"{command.name}: {failure}")
    raise Failed(f"no command passes. {'; '.join(reasons)}")


def _edit(room: Room, check: Check) -> None:
    told = Notification.objects.filter(chatroom=room.id, user=room.access(check.notifies or "$me").user_id)
    earlier, started = told.count(), time.monotonic()
    edits = check.insert is not None or check.update or check.delete is not None
    if edits and (outcome := _outcome(room, check)) != check.outcome:
        raise Failed(f"the edit's outcome is {outcome}, and should be {check.outcome}")
    # Triggers act after the write.
    while fault := (_unseen(room, check) or (check.notifies and told.count() == earlier and "nobody was notified")):
        if not edits or time.monotonic() - started > TRIGGER_SECONDS:
            raise Failed(fault)
        pause(started)


def _outcome(room: Room, check: Check) -> str:
    access, table = room.access(check.by), room.table(check.table or "")
    records = room.state({table.id})[table.name]
    try:
        if check.insert is not None:
            written = create_record(access, table.id, room.stored_values(table, check.insert))
        elif check.delete is not None:
            written = delete_record(access, table.id, require_record(records, check.delete))
        for name, row in check.update.items():
            written = update_record(access, table.id, require_record(records, name), room.stored_values(table, row))
    except Refusal as refusal:
        if refusal.status >= 500:
            raise
        return "refused"
    return "done" if written.status == "succeeded" else "waits"


def _unseen(room: Room, check: Check) -> str:
    """What is wrong with the records as the person sees them."""
    if check.rows is None and not check.lacks:
        return ""
    access = room.access(check.by)
    tables = [room.table(check.table)] if check.table else room.tables().values()
    reader = Reader(access)
    seen = [
        read_rows(access, {"from": table.id}) if can_read(access, table) and reader.visible(table).columns else []
        for table in tables
    ]
    cells = [cell for rows in seen for row in rows for cell in row]
    if shown := [value for value in check.lacks if any(is_same(value, cell, room.people) for cell in cells)]:
        return f"{check.by} can see {shown}"
    if check.rows is None or any(holds(as_rows(check.rows), rows, room.people) for rows in seen):
        return ""
    return f"no table holds {check.rows}: they hold {seen}"


def _view(room: Room, check: Check) -> None:
    if check.view is None:
        return
    access, expected = room.access(check.by), as_rows(as_json(check.view, room.people))
    shown = [(read_rows(access, query), chart) for query, chart in _saved_queries(room, check)]
    if not any(holds(expected, rows, room.people) and check.chart in (None, chart) for rows, chart in shown):
        raise Failed(f"no {'dashboard' if check.on_dashboard else 'view'} shows {check.view}: they show {shown}")


def _saved_queries(room: Room, check: Check) -> Iterator[tuple[Row, Any]]:
    views = {str(view.id): (view.query, view.chart) for view in visible_views(room.access(check.by))}
    yield from () if check.on_dashboard else views.values()
    for dashboard in Dashboard.objects.filter(chatroom=room.id):
        for tile in dashboard.tiles:
            if tile.get("query"):
                yield tile["query"], tile.get("chart")
            elif tile.get("view") in views:
                yield views[tile["view"]]


def _schedule(room: Room, check: Check) -> None:
    def due_times(cron: str) -> list[Any]:
        times = [timezone.now().replace(hour=0, minute=0, second=0, microsecond=0)]
        for _ in range(_DUE_TIMES):
            times.append(next_due(cron, "UTC", times[-1]))
        return times

    crons = list(Schedule.objects.filter(command__chatroom=room.id, enabled=True).values_list("cron", flat=True))
    wanted = check.schedule
    if wanted and not any(wanted is True or due_times(cron) == due_times(wanted) for cron in crons):
        raise Failed(f"the schedules are {crons}, and one should be {wanted}")


def _workflow(room: Room, check: Check) -> None:
    if check.workflow and not SavedWorkflow.objects.filter(chatroom=room.id).exists():
        raise Failed("no workflow was saved")
