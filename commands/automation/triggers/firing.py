"""Carrying out a trigger's action for one record, after the write has committed."""

from dataclasses import dataclass, replace
from typing import Any
from uuid import UUID

from django.utils.translation import gettext_noop

from chatrooms.core.accounts.notifications import notify
from chatrooms.core.models import Notification
from chatrooms.core.permissions import RoomAccess, can_enter, room_access
from chatrooms.core.storage.database import fetch_one
from chatrooms.core.wording import Wording
from chatrooms.jobs.outbox.handlers import Message
from chatrooms.tables.permissions import require_manage_all
from chatrooms.tables.reads.computed import tables_to_manage
from chatrooms.tables.schema.loading import room_snapshot
from chatrooms.tables.schema.snapshot import Snapshot
from chatrooms.tables.writes.log.images import present_image
from commands.automation.failure_reports import report_failure
from commands.automation.formulas import require_valid
from commands.automation.invoking import invoke_once
from commands.automation.models import Trigger
from commands.automation.schemas import InvokeCommand, Webhook
from commands.automation.triggers.actions import CompiledAction, by_key, compile_action, load_action, request_of
from commands.automation.triggers.triggers import OPERATIONS, compile_when, inputs_of
from commands.automation.webhooks import sending
from commands.automation.webhooks.api_tools import request_of_tool
from commands.saved_requests import SavedRequest

_NOTIFIED = Wording(gettext_noop("People notified: {count}"))
_FAILED = Wording(gettext_noop("The trigger {trigger} failed: {reason}"))

MAX_MESSAGE_LENGTH = 4000
_CREATOR = "SELECT creator_id FROM automation_trigger WHERE id = %s AND enabled"


@dataclass(frozen=True)
class Prepared:
    trigger: Trigger
    compiled: CompiledAction
    table_ids: frozenset[str]


@dataclass(frozen=True)
class Firing:
    access: RoomAccess
    trigger: Trigger
    compiled: CompiledAction
    values: dict[str, Any]


def _prepare(access: RoomAccess, snapshot: Snapshot, message: Message) -> Prepared | None:
    trigger = Trigger.objects.filter(id=message.payload["trigger_id"], enabled=True).first()
    if trigger is None or OPERATIONS[trigger.on] != message.payload["op"]:
        return None
    stored = by_key(trigger.actions).get(message.payload["action"])
    if stored is None:
        return None
    action, table = load_action(stored), snapshot.get_table(trigger.table_id)
    compiled = compile_action(snapshot, table, action.type, action, inputs_of(access, action))
    require_valid(compiled.formulas)
    usage = compiled.formulas.usage | compile_when(snapshot, table, trigger.when)[0].usage
    return Prepared(trigger, compiled, frozenset({table.id, *tables_to_manage(snapshot, usage)}))


def _begin(message: Message) -> Firing | None:
    """Recheck the creator's rights and evaluate the action. None if the trigger no longer has it."""
    while creator := fetch_one(_CREATOR, [message.payload["trigger_id"]]):
        access = room_access(creator[0], message.room_id)
        snapshot = room_snapshot(access)
        # Saving a trigger replaces the snapshot, so an import's records share one compilation.
        key = (message.handler, *(message.payload[name] for name in ("trigger_id", "action", "op")))
        if key not in snapshot.memo:
            snapshot.memo[key] = _prepare(access, snapshot, message)
        prepared: Prepared | None = snapshot.memo[key]
        if prepared is None:
            break
        # Otherwise someone else has just saved it.
        if prepared.trigger.creator_id == access.user_id:
            require_manage_all(access, snapshot, prepared.table_ids)
            return Firing(access, prepared.trigger, prepared.compiled, prepared.compiled.evaluate(access, message))
    return None


def invoke_command(message: Message) -> str:
    firing = _begin(message)
    if firing is None:
        return sending.SKIPPED
    action = firing.compiled.action
    assert isinstance(action, InvokeCommand)
    return invoke_once(firing.access, message, action.command_id, firing.values["inputs"], "trigger")


def notify_recipients(message: Message) -> str:
    firing = _begin(message)
    if firing is None:
        return sending.SKIPPED
    groups = (each if isinstance(each, list) else [each] for each in firing.values["recipients"])
    named = {UUID(user_id) for group in groups for user_id in group if user_id}
    recipients = {user_id for user_id in named if can_enter(user_id, message.room_id)}
    data = {name: message.payload[name] for name in ("trigger_id", "table_id", "record_id")}
    data["delivery_id"] = str(message.id)
    if message.attempt == 1 or not Notification.objects.filter(user__in=recipients, data__contains=data).exists():
        data |= {"run_id": str(message.run_id), "trigger": firing.trigger.name}
        notify(recipients, message.room_id, "trigger", (firing.values["message"] or "")[:MAX_MESSAGE_LENGTH], data)
    return _NOTIFIED(count=len(recipients))


async def send_webhook(message: Message) -> str:
    return await sending.deliver(message, _webhook_request)


def _webhook_request(message: Message) -> SavedRequest | None:
    firing = _begin(message)
    if firing is None:
        return None
    action = firing.compiled.action
    assert isinstance(action, Webhook)
    request = replace(request_of(action), body=None)
    if action.api_tool_id:
        firing.access.require_manager()
        request = request_of_tool(message.room_id, action.api_tool_id)
    return sending.or_event(request.with_body(firing.values["body"]), _event(firing, message))


def _event(firing: Firing, message: Message) -> dict[str, Any]:
    table = firing.compiled.table
    data = {
        "trigger": firing.trigger.name,
        "table_id": table.id,
        "table": table.name,
        "record_id": message.payload["record_id"],
        "run_id": message.run_id,
        "before": present_image(table, message.payload["before"]),
        "after": present_image(table, message.payload["after"]),
    }
    return {"type": f"record.{firing.trigger.on}", "data": data}


def gave_up(message: Message, reason: str) -> None:
    if trigger := Trigger.objects.filter(id=message.payload["trigger_id"]).first():
        text = _FAILED(trigger=trigger.name, reason=reason)
        report_failure(message, trigger.creator_id, text, trigger_id=str(trigger.id), table_id=str(trigger.table_id))
