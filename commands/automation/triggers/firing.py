"""Carrying out a trigger's action for one record, after the write has committed."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any

from django.db import transaction
from django.utils.translation import gettext_noop

from chatrooms.core.errors import Refusal
from chatrooms.core.permissions import RoomAccess, room_access
from chatrooms.core.storage.database import fetch_one
from chatrooms.core.wording import Wording
from chatrooms.jobs.outbox.handlers import Message
from chatrooms.tables.permissions import require_manage_all
from chatrooms.tables.reads.computed import tables_to_manage
from chatrooms.tables.schema.loading import room_snapshot
from chatrooms.tables.schema.snapshot import Snapshot
from chatrooms.tables.writes.log.images import present_image
from chatrooms.tables.writes.schemas import Outgoing
from commands.automation.failure_reports import report_failure
from commands.automation.formulas import require_valid
from commands.automation.invoking import invoke_once
from commands.automation.messages import mail, notices
from commands.automation.models import Trigger
from commands.automation.schemas import InvokeCommand, MailAction, Webhook
from commands.automation.triggers.actions import CompiledAction, by_key, compile_action, load_action, request_of
from commands.automation.triggers.conditions import condition_of
from commands.automation.triggers.triggers import OPERATIONS, inputs_of
from commands.automation.webhooks import sending
from commands.automation.webhooks.api_tools import request_of_tool
from commands.saved_requests import SavedRequest

_FAILED = Wording(gettext_noop("The trigger {trigger} failed: {reason}"))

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
    table_ids: frozenset[str]
    values: dict[str, Any]


def _prepare(access: RoomAccess, snapshot: Snapshot, message: Message) -> Prepared | None:
    trigger = Trigger.objects.filter(id=message.payload["trigger_id"], enabled=True).first()
    if trigger is None or OPERATIONS.get(trigger.on, trigger.on) != message.payload["op"]:
        return None
    stored = by_key(trigger.actions).get(message.payload["action"])
    if stored is None:
        return None
    action, table = load_action(stored), snapshot.get_table(trigger.table_id)
    compiled = compile_action(snapshot, table, action.type, action, inputs_of(access, action))
    require_valid(compiled.formulas)
    usage = compiled.formulas.usage | condition_of(snapshot, trigger).formulas.usage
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
            values = prepared.compiled.evaluate(access, message)
            return Firing(access, prepared.trigger, prepared.compiled, prepared.table_ids, values)
    return None


def invoke_command(message: Message) -> str:
    firing = _begin(message)
    if firing is None:
        return sending.SKIPPED
    action = firing.compiled.action
    assert isinstance(action, InvokeCommand)
    return invoke_once(firing.access, message, action.command_id, firing.values["inputs"], "trigger")


def _recipients(firing: Firing) -> list[str]:
    """Users' ids and addresses, each once."""
    groups = (each if isinstance(each, list) else [each] for each in firing.values["recipients"])
    return sorted({(entry or "").strip() for group in groups for entry in group} - {""})


def notify_recipients(message: Message) -> str:
    firing = _begin(message)
    if firing is None:
        return sending.SKIPPED
    data = {name: message.payload[name] for name in ("trigger_id", "table_id", "record_id")}
    data["trigger"] = firing.trigger.name
    return notices.tell(message, _recipients(firing), "trigger", firing.values["message"] or "", data)


def queue_mail(message: Message) -> str:
    firing = _begin(message)
    return sending.SKIPPED if firing is None else mail.queue_each(message, _mails(firing))


def _mails(firing: Firing) -> list[dict[str, str]]:
    origin = {"name": firing.trigger.name, "trigger_id": str(firing.trigger.id)}
    written = {"subject": firing.values["subject"] or "", "text": firing.values["message"] or ""}
    return [{"to": recipient, **origin, **written} for recipient in _recipients(firing)]


def preview(access: RoomAccess, message: Message) -> Iterable[Outgoing]:
    """What a `notify` or `mail` action would send, for someone who manages all that it reads."""
    try:
        with transaction.atomic():
            firing = _begin(message)
        if firing is None:
            return []
        require_manage_all(access, room_snapshot(access), firing.table_ids)
    except Refusal:
        # It would fail by itself, after the run and without stopping it.
        return []
    name = firing.trigger.name
    if isinstance(firing.compiled.action, MailAction):
        return (mail.outgoing(access.room_id, each, name) for each in _mails(firing))
    return notices.outgoing(access.room_id, _recipients(firing), firing.values["message"] or "", name)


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
