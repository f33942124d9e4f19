"""Table triggers, which a table's moderators keep. `firing` carries them out."""

import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any
from uuid import UUID, uuid5

from django.db.models import QuerySet
from django.urls import reverse
from django.utils import timezone
from django.utils.translation import gettext as _
from django.utils.translation import gettext_lazy

from chatrooms.core.accounts.ownership import Handover, Kind
from chatrooms.core.errors import Refusal
from chatrooms.core.errors.automation import TOO_MANY
from chatrooms.core.errors.common import FORBIDDEN, NOT_FOUND
from chatrooms.core.permissions import RoomAccess, room_access
from chatrooms.expressions import Usage, display, types
from chatrooms.tables.changes.dependencies import clear_dependencies, set_dependencies
from chatrooms.tables.changes.transaction import schema_change
from chatrooms.tables.permissions import require_manage_all
from chatrooms.tables.reads.computed import tables_to_manage, wholly_readable_ids
from chatrooms.tables.schema.loading import refreshed, room_snapshot
from chatrooms.tables.schema.snapshot import Snapshot, SnapshotTable
from chatrooms.tables.writes.engine.watches import remove_watch, set_watch
from chatrooms.tables.writes.schemas import Operation
from commands.automation.formulas import require_valid
from commands.automation.invoking import wanted_inputs
from commands.automation.models import DateWatch, Trigger
from commands.automation.ownership import checking_heir, pause_for_heir, save_for_owner, set_owner
from commands.automation.schemas import Action, InvokeCommand, TriggerOut, TriggerSpec, Webhook
from commands.automation.triggers.actions import accept_action, by_key, compile_action, load_action, shown_action
from commands.automation.triggers.conditions import compile_trigger_condition, condition_of, date_of

KIND = "trigger"
MAX_TRIGGERS = 50
OPERATIONS: dict[str, Operation] = {"created": "insert", "updated": "update", "deleted": "delete"}
ONE_COLUMN = re.compile(r"\s*\$row\.(col_[0-9a-f]+|id)\s*")


def handler_name(action_type: str) -> str:
    return f"trigger.{action_type}"


def _moderated(access: RoomAccess, snapshot: Snapshot, table_id: UUID | str) -> SnapshotTable:
    table = snapshot.get_table(table_id)
    if access.user_id not in table.moderator_ids:
        raise FORBIDDEN(_("Only this table's moderators can see or change its triggers."))
    return table


@contextmanager
def _changing(access: RoomAccess, table_id: UUID | str) -> Iterator[tuple[Snapshot, SnapshotTable]]:
    # Checked before locking too, so that others cannot hold up the table's writers.
    table = _moderated(access, room_snapshot(access), table_id)
    with schema_change(access) as change:
        change.lock([table.id])
        table = _moderated(access, change.snapshot, table.id)
        change.watch(access, "trigger", table.id)
        yield change.snapshot, table


def _triggers(table: SnapshotTable) -> QuerySet[Trigger]:
    return Trigger.objects.filter(table=UUID(table.id)).order_by("created_at")


def _trigger(table: SnapshotTable, trigger_id: UUID) -> Trigger:
    trigger = _triggers(table).filter(id=trigger_id).first()
    if trigger is None:
        raise NOT_FOUND(_("Trigger not found."))
    return trigger


def _shown(snapshot: Snapshot, trigger: Trigger) -> TriggerOut:
    fields = {name: getattr(trigger, name) for name in ("id", "table_id", "creator_id", "name", "on", "enabled")}
    actions = [shown_action(snapshot, load_action(stored)) for stored in trigger.actions]
    date = date_of(trigger)
    if date:
        date.value = display(date.value, snapshot)
    when = display(trigger.when, snapshot) if trigger.when else None
    return TriggerOut(**fields, date=date, when=when, actions=actions)


def list_triggers(access: RoomAccess, table_id: UUID | str) -> list[TriggerOut]:
    snapshot = room_snapshot(access)
    return [_shown(snapshot, trigger) for trigger in _triggers(_moderated(access, snapshot, table_id))]


def get_trigger(access: RoomAccess, table_id: UUID | str, trigger_id: UUID) -> TriggerOut:
    snapshot = room_snapshot(access)
    return _shown(snapshot, _trigger(_moderated(access, snapshot, table_id), trigger_id))


def create_trigger(access: RoomAccess, table_id: UUID | str, spec: TriggerSpec) -> TriggerOut:
    with _changing(access, table_id) as (snapshot, table):
        if _triggers(table).count() >= MAX_TRIGGERS:
            raise TOO_MANY(_("A table can have at most {most} triggers.").format(most=MAX_TRIGGERS))
        trigger = Trigger(chatroom_id=access.room_id, table_id=table.id, actions=[])
        return _save(refreshed(access), snapshot, trigger, spec)


def replace_trigger(access: RoomAccess, table_id: UUID | str, trigger_id: UUID, spec: TriggerSpec) -> TriggerOut:
    """It becomes the caller's if they change when it fires or what it does."""
    with _changing(access, table_id) as (snapshot, table):
        trigger = _trigger(table, trigger_id)
        save = partial(_save, snapshot=snapshot, trigger=trigger, spec=spec)
        before = _spec_of(snapshot, trigger)
        if (spec.on, spec.date, spec.when or None, spec.actions) != (
            before.on,
            before.date,
            before.when,
            before.actions,
        ):
            return save(refreshed(access))
        if spec.enabled or spec.name != trigger.name:
            return save_for_owner(refreshed(access), trigger, spec.enabled, save)
        _stop_watching(trigger)
        trigger.enabled = False
        trigger.save()
        _follow_dates(trigger)
        return _shown(snapshot, trigger)


def _spec_of(snapshot: Snapshot, trigger: Trigger) -> TriggerSpec:
    """As a caller would send it back unchanged."""
    return TriggerSpec(**_shown(snapshot, trigger).model_dump(include=set(TriggerSpec.model_fields)))


def delete_trigger(access: RoomAccess, table_id: UUID | str, trigger_id: UUID) -> None:
    with _changing(access, table_id) as (_snapshot, table):
        trigger = _trigger(table, trigger_id)
        _stop_watching(trigger)
        clear_dependencies(KIND, trigger.id)
        trigger.delete()


def _save(access: RoomAccess, snapshot: Snapshot, trigger: Trigger, spec: TriggerSpec) -> TriggerOut:
    table = snapshot.get_table(trigger.table_id)
    readable = wholly_readable_ids(access, snapshot)
    live = {action.id: action for action in map(load_action, trigger.actions) if isinstance(action, Webhook)}
    compiled = []
    for number, given in enumerate(spec.actions):
        path = f"actions[{number}]"
        action = accept_action(access, path, given, live)
        compiled.append(compile_action(snapshot, table, path, action, inputs_of(access, action), readable))
    condition = compile_trigger_condition(snapshot, table, spec.when or "", spec.date, access.user_id, readable)
    checked = [condition.formulas, *(action.formulas for action in compiled)]
    usage = Usage(tables={table.id})
    for formulas in checked:
        usage |= formulas.usage
    require_manage_all(access, snapshot, tables_to_manage(snapshot, usage))
    require_valid(*checked)

    _stop_watching(trigger)
    set_owner(trigger, access.user_id, spec.enabled)
    trigger.name, trigger.on, trigger.enabled = spec.name, spec.on, spec.enabled
    trigger.when = condition.when.stored if condition.when else ""
    trigger.date = spec.date.model_dump() | {"value": condition.date.stored} if spec.date and condition.date else None
    trigger.actions = [action.stored() for action in compiled]
    trigger.save()
    _follow_dates(trigger)
    columns = [column_id for _, column_id in usage.columns]
    set_dependencies(
        access.room_id,
        KIND,
        trigger.id,
        trigger.name,
        table_ids=usage.tables,
        column_ids=columns,
        group_ids=usage.groups,
    )
    if trigger.enabled and not trigger.date:
        _watch(snapshot, trigger)
    return _shown(snapshot, trigger)


def inputs_of(access: RoomAccess, action: Action) -> types.ObjectType | None:
    return wanted_inputs(access, action.command_id) if isinstance(action, InvokeCommand) else None


def messages_of(trigger: Trigger) -> Iterator[tuple[str, dict[str, str]]]:
    """A handler and a payload for each action, so that it succeeds, fails and is retried alone."""
    for key, action in by_key(trigger.actions).items():
        # A table's commands keep their order, and wait for no other table's. Each webhook has a lane to itself.
        lane = key if action["type"] == "webhook" else str(trigger.table_id)
        payload = {"trigger_id": str(trigger.id), "action": key, "name": trigger.name, "lane": lane}
        yield handler_name(action["type"]), payload


def _watch(snapshot: Snapshot, trigger: Trigger) -> None:
    for handler, payload in messages_of(trigger):
        watch_id = uuid5(trigger.id, payload["action"])
        set_watch(snapshot, watch_id, trigger.table_id, OPERATIONS[trigger.on], trigger.when, handler, payload)


def _follow_dates(trigger: Trigger) -> None:
    """One that is new or resumed starts from now, and does not make up for the time before."""
    if trigger.enabled and trigger.date:
        DateWatch.objects.get_or_create(trigger=trigger, defaults={"checked_at": timezone.now()})
    else:
        DateWatch.objects.filter(trigger=trigger).delete()


def _stop_watching(trigger: Trigger) -> None:
    for key in by_key(trigger.actions):
        remove_watch(uuid5(trigger.id, key))


def broken_triggers(snapshot: Snapshot, trigger_ids: list[str]) -> list[str]:
    """Which of these a schema change would leave unable to compile."""
    return [str(trigger.id) for trigger in Trigger.objects.filter(id__in=trigger_ids) if _is_broken(snapshot, trigger)]


def _is_broken(snapshot: Snapshot, trigger: Trigger) -> bool:
    table = snapshot.get_table(trigger.table_id)
    checked = [condition_of(snapshot, trigger).formulas]
    for action in map(load_action, trigger.actions):
        inputs = None
        # A trigger that cannot reach its command fails when it fires. That is no fault of this change.
        with suppress(Refusal):
            inputs = inputs_of(room_access(trigger.creator_id, trigger.chatroom_id), action)
        checked.append(compile_action(snapshot, table, "", action, inputs).formulas)
    errors = {error["error"] for formulas in checked for error in formulas.errors}
    return bool(errors - {"missing_input", "unknown_input"})


def invoke_command_triggers(access: RoomAccess, table_ids: Iterable[UUID | str]) -> dict[str, list[dict[str, Any]]]:
    """What a model may know of the triggers that invoke commands, for the tables that the caller moderates."""
    snapshot, asked = room_snapshot(access), set(map(str, table_ids))
    found: dict[str, list[dict[str, Any]]] = {
        table.id: [] for table in snapshot.tables if table.id in asked and access.user_id in table.moderator_ids
    }
    triggers = Trigger.objects.filter(table__in=found, enabled=True, actions__contains=[{"type": "invoke_command"}])
    for trigger in triggers.order_by("created_at"):
        actions = [_projected(snapshot, action) for action in trigger.actions]
        found[str(trigger.table_id)].append(
            {"id": str(trigger.id), "name": trigger.name, "on": trigger.on, "actions": actions}
        )
    return found


def _projected(snapshot: Snapshot, action: dict[str, Any]) -> dict[str, Any]:
    if action["type"] != "invoke_command":
        return {"type": action["type"]}
    inputs = {
        name: display(value, snapshot).strip() if ONE_COLUMN.fullmatch(str(value)) else "__SECRET__"
        for name, value in action["inputs"].items()
    }
    return {**action, "inputs": inputs}


def _in_room(room_id: UUID) -> QuerySet[Trigger]:
    return Trigger.objects.filter(chatroom=room_id, table__deleted_at=None)


def _owned(room_id: UUID) -> list[tuple[UUID, UUID, str]]:
    return list(_in_room(room_id).values_list("creator", "id", "name"))


def _hand_on(handover: Handover) -> None:
    heir = handover.heir
    with schema_change(handover.manager) as change:
        triggers = _in_room(heir.room_id).filter(creator=handover.leaver_id)
        for trigger in triggers.filter(enabled=True):
            with checking_heir(heir, trigger.name):
                _require_rights(refreshed(heir), change.snapshot, trigger)
        for trigger in filter(_acts_as_its_creator, triggers):
            url = reverse("automation:triggers", args=(heir.room_id, trigger.table_id))
            pause_for_heir(handover, trigger, trigger.name, url)
            _stop_watching(trigger)
            _follow_dates(trigger)
        triggers.update(creator=heir.user_id)


def _acts_as_its_creator(trigger: Trigger) -> bool:
    """Otherwise it only sends messages about a write, in which `$user` is the writer."""
    return bool(trigger.date) or any(isinstance(load_action(each), InvokeCommand) for each in trigger.actions)


def _require_rights(access: RoomAccess, snapshot: Snapshot, trigger: Trigger) -> None:
    """Require the same rights that are checked each time the trigger fires."""
    table = snapshot.get_table(trigger.table_id)
    usage = condition_of(snapshot, trigger).formulas.usage
    for action in map(load_action, trigger.actions):
        if isinstance(action, Webhook) and action.api_tool_id:
            access.require_manager()
        usage |= compile_action(snapshot, table, "", action, inputs_of(access, action)).formulas.usage
    require_manage_all(access, snapshot, {table.id, *tables_to_manage(snapshot, usage)})


OWNED = Kind("trigger", gettext_lazy("Trigger"), _owned, _hand_on)
