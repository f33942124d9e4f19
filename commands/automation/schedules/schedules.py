"""Schedules. Each has one timer, which queues a run and sets the next timer in the same transaction."""

from datetime import datetime
from functools import partial
from typing import Any
from uuid import UUID

from django.db import transaction
from django.db.models import QuerySet
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy, gettext_noop

from chatrooms.core.accounts.ownership import Handover, Kind
from chatrooms.core.errors.automation import TOO_MANY
from chatrooms.core.errors.common import NOT_FOUND
from chatrooms.core.models import Company
from chatrooms.core.permissions import RoomAccess, room_access
from chatrooms.core.storage.database import fetch_one
from chatrooms.core.wording import Wording
from chatrooms.expressions import WHOLE_DATA, Scope, Value, display, types
from chatrooms.jobs.outbox import queueing
from chatrooms.jobs.outbox.handlers import Message
from chatrooms.jobs.timers import cancel_timer, set_timer
from chatrooms.tables.changes.dependencies import clear_dependencies, set_dependencies
from chatrooms.tables.schema.loading import room_snapshot
from chatrooms.tables.schema.snapshot import Snapshot
from commands.automation.failure_reports import report_failure
from commands.automation.formulas import Formulas, map_leaves, require_valid, stored_form
from commands.automation.invoking import invoke_once, wanted_inputs
from commands.automation.models import Schedule
from commands.automation.ownership import checking_heir, pause_for_heir, save_for_owner, set_owner
from commands.automation.schedules.cron import last_due, next_due
from commands.automation.schemas import ScheduleOut, ScheduleSpec
from commands.automation.webhooks.sending import SKIPPED

_FAILED = Wording(gettext_noop("The scheduled run of {command} failed: {reason}"))

HANDLER = "schedule"
MAX_SCHEDULES = 200
# Plain SQL, since many schedules fall due in the same minute and planning this join takes longer than a command.
_WAITING = """
    SELECT schedule.cron, company.time_zone, room.id, room.deleted_at IS NULL FROM automation_schedule schedule
    JOIN core_chatroom room ON room.id = schedule.chatroom_id JOIN core_company company ON company.id = room.company_id
    WHERE schedule.id = %s AND schedule.next_run_at = %s FOR UPDATE OF schedule"""


def _visible(access: RoomAccess) -> QuerySet[Schedule]:
    schedules = Schedule.objects.filter(chatroom=access.room_id).select_related("command").order_by("created_at")
    return schedules if access.is_manager else schedules.filter(creator=access.user_id)


def _one(schedules: QuerySet[Schedule], schedule_id: UUID) -> Schedule:
    schedule = schedules.filter(id=schedule_id).first()
    if schedule is None:
        raise NOT_FOUND(_("Schedule not found."))
    return schedule


def _locked(access: RoomAccess, schedule_id: UUID) -> Schedule:
    access.require_writable()
    return _one(_visible(access).select_for_update(of=("self",)), schedule_id)


def _shown(access: RoomAccess, schedule: Schedule) -> ScheduleOut:
    fields = ("id", "command_id", "creator_id", "cron", "enabled", "next_run_at", "last_run_at")
    return ScheduleOut(
        **{name: getattr(schedule, name) for name in fields},
        inputs=_named_inputs(access, schedule),
        command_name=schedule.command.name,
        last_error=schedule.last_error or None,
    )


def _named_inputs(access: RoomAccess, schedule: Schedule) -> Any:
    snapshot = room_snapshot(access)
    return map_leaves(schedule.inputs, lambda leaf: display(leaf, snapshot) if isinstance(leaf, str) else leaf)


def list_schedules(access: RoomAccess, command_id: UUID | None = None) -> list[ScheduleOut]:
    """A member's own schedules, or for a manager all of the room's."""
    schedules = _visible(access)
    return [
        _shown(access, schedule) for schedule in (schedules.filter(command=command_id) if command_id else schedules)
    ]


def get_schedule(access: RoomAccess, schedule_id: UUID) -> ScheduleOut:
    return _shown(access, _one(_visible(access), schedule_id))


@transaction.atomic
def create_schedule(access: RoomAccess, spec: ScheduleSpec) -> ScheduleOut:
    access.require_writable()
    if Schedule.objects.filter(chatroom=access.room_id).count() >= MAX_SCHEDULES:
        raise TOO_MANY(_("A room can have at most {most} schedules.").format(most=MAX_SCHEDULES))
    return _save(access, Schedule(chatroom_id=access.room_id), spec)


@transaction.atomic
def replace_schedule(access: RoomAccess, schedule_id: UUID, spec: ScheduleSpec) -> ScheduleOut:
    """It becomes the caller's if they change its command or inputs."""
    schedule = _locked(access, schedule_id)
    if not _does_the_same(access, schedule, spec):
        return _save(access, schedule, spec)
    if not spec.enabled:
        return _set_times(access, schedule, spec)
    return save_for_owner(access, schedule, spec.enabled, partial(_save, schedule=schedule, spec=spec))


def _does_the_same(access: RoomAccess, schedule: Schedule, spec: ScheduleSpec) -> bool:
    return spec.command_id == schedule.command_id and (
        spec.inputs == _named_inputs(access, schedule)
        or stored_form(_compile(access, spec.command_id, spec.inputs)[1]) == schedule.inputs
    )


@transaction.atomic
def delete_schedule(access: RoomAccess, schedule_id: UUID) -> None:
    schedule = _locked(access, schedule_id)
    plan_next_run(schedule.id, None)
    clear_dependencies(HANDLER, schedule.id)
    schedule.delete()


def _save(access: RoomAccess, schedule: Schedule, spec: ScheduleSpec) -> ScheduleOut:
    formulas, slots = _compile(access, spec.command_id, spec.inputs)
    schedule.inputs = stored_form(slots)
    schedule.command_id = spec.command_id
    set_owner(schedule, access.user_id, spec.enabled)
    shown = _set_times(access, schedule, spec)
    set_dependencies(access.room_id, HANDLER, schedule.id, shown.command_name, group_ids=formulas.usage.groups)
    return shown


def _set_times(access: RoomAccess, schedule: Schedule, spec: ScheduleSpec) -> ScheduleOut:
    due = next_due(spec.cron, access.time_zone, timezone.now())
    schedule.cron, schedule.enabled, schedule.last_error = " ".join(spec.cron.split()), spec.enabled, ""
    schedule.next_run_at = due if spec.enabled else None
    schedule.save()
    plan_next_run(schedule.id, schedule.next_run_at)
    return _shown(access, schedule)


def _compile(access: RoomAccess, command_id: UUID, inputs: dict[str, object]) -> tuple[Formulas, dict[str, object]]:
    formulas = schedule_formulas(room_snapshot(access))
    slots = formulas.add_object("inputs", inputs, wanted_inputs(access, command_id))
    require_valid(formulas)
    return formulas, slots


def schedule_formulas(snapshot: Snapshot) -> Formulas:
    variables = {
        "user": Value("run.actor", types.USER, True),
        "now": Value("statement_timestamp()", types.DATETIME, True),
        "due": Value("run.due", types.DATETIME, True),
    }
    return Formulas(snapshot, Scope(snapshot, WHOLE_DATA, variables, strict=True, readable=frozenset()))


def plan_next_run(schedule_id: UUID | str, due: datetime | None) -> None:
    """Give the schedule a timer for that time, or none."""
    Schedule.objects.filter(id=schedule_id).update(next_run_at=due)
    key = f"schedule:{schedule_id}"
    if due:
        set_timer(key, due, fall_due, str(schedule_id), due.isoformat())
    else:
        cancel_timer(key)


@transaction.atomic
def follow_time_zone(instance: Company, **_signal: object) -> None:
    """Moves a company's schedules to the zone that it was saved with. One that is already due still runs."""
    now = timezone.now()
    coming = Schedule.objects.filter(chatroom__company=instance, next_run_at__gt=now)
    for schedule in coming.select_for_update(of=("self",)):
        if (due := next_due(schedule.cron, instance.time_zone, now)) != schedule.next_run_at:
            plan_next_run(schedule.id, due)


def fall_due(schedule_id: str, due_text: str) -> None:
    due = datetime.fromisoformat(due_text)
    waiting = fetch_one(_WAITING, [schedule_id, due])
    if waiting is None:
        return
    cron, time_zone, room_id, room_is_live = waiting
    now = max(timezone.now(), due)
    if room_is_live:
        latest = last_due(cron, time_zone, due, now)
        queueing.send(room_id, HANDLER, {"schedule_id": schedule_id, "due": latest.isoformat()})
    # Counting from now, not from `due`, makes one run of all the times that were missed.
    plan_next_run(schedule_id, next_due(cron, time_zone, now))


def run_schedule(message: Message) -> str:
    row = Schedule.objects.filter(id=message.payload["schedule_id"], enabled=True)
    schedule = row.first()
    if schedule is None:
        return SKIPPED
    access = room_access(schedule.creator_id, message.room_id)
    formulas, slots = _compile(access, schedule.command_id, schedule.inputs)
    # A message that an earlier release queued has no time.
    facts = [access.user_id, message.payload.get("due") or timezone.now().isoformat()]
    inputs = formulas.evaluate(access, slots, "(SELECT %s::uuid AS actor, %s::text::timestamptz AS due) run", facts)
    outcome = invoke_once(access, message, schedule.command_id, inputs, "schedule")
    row.update(last_run_at=timezone.now(), last_error="")
    return outcome


def gave_up(message: Message, reason: str) -> None:
    row = Schedule.objects.filter(id=message.payload["schedule_id"])
    if schedule := row.first():
        row.update(last_run_at=timezone.now(), last_error=reason)
        text = _FAILED(command=schedule.command.name, reason=reason)
        report_failure(message, schedule.creator_id, text, _page_of(schedule), schedule_id=str(schedule.id))


def _page_of(schedule: Schedule) -> str:
    return reverse("automation:schedules", args=(schedule.chatroom_id, schedule.command_id))


def _owned(room_id: UUID) -> list[tuple[UUID, UUID, str]]:
    return list(Schedule.objects.filter(chatroom=room_id).values_list("creator", "id", "command__name"))


def _hand_on(handover: Handover) -> None:
    heir = handover.heir
    schedules = Schedule.objects.filter(chatroom=heir.room_id, creator=handover.leaver_id)
    schedules.update(last_error="")
    for schedule in schedules.select_related("command"):
        if schedule.enabled:
            with checking_heir(heir, schedule.command.name):
                wanted_inputs(heir, schedule.command_id)
        pause_for_heir(handover, schedule, schedule.command.name, _page_of(schedule))
        plan_next_run(schedule.id, None)


OWNED = Kind("schedule", gettext_lazy("Schedule"), _owned, _hand_on)
