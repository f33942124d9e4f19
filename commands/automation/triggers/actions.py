"""What a trigger can do. Each kind of action knows how it is stored, shown and compiled."""

import re
from collections import Counter
from dataclasses import dataclass
from typing import Any
from uuid import UUID, uuid4

from django.utils.translation import gettext as _
from pydantic import TypeAdapter

from chatrooms.core import json
from chatrooms.core.errors.common import NOT_FOUND
from chatrooms.core.models import User
from chatrooms.core.permissions import RoomAccess, can_enter
from chatrooms.expressions import (
    Value,
    compile_expression,
    compile_template,
    display,
    display_template,
    types,
)
from chatrooms.jobs.outbox.handlers import Message
from chatrooms.tables.schema.snapshot import Snapshot, SnapshotTable
from chatrooms.tables.writes.engine.checks import change_scope, rows_of_change
from commands.automation.formulas import Formulas, Slot, map_leaves, stored_form
from commands.automation.schemas import Action, InvokeCommand, MailAction, Notify, Webhook
from commands.automation.webhooks.api_tools import api_tool_ids
from commands.language import recipients
from commands.language.recipients import USER_ID
from commands.saved_requests import SavedRequest, accept_request

BODY_EXPRESSION = re.compile(r"\$(row|old|run|user|now|today)\b")

Stored = dict[str, Any]
_ACTION = TypeAdapter[Action](Action)


@dataclass(frozen=True)
class CompiledAction:
    """`parts` holds what has to be evaluated for each record, with slots where the expressions are."""

    action: Action
    table: SnapshotTable
    formulas: Formulas
    parts: dict[str, Any]

    def evaluate(self, access: RoomAccess, message: Message) -> dict[str, Any]:
        change = "SELECT %s::jsonb AS before, %s::jsonb AS after, %s::uuid AS actor, %s::text AS run_id"
        images = [image and json.dumps_text(image) for image in (message.payload["before"], message.payload["after"])]
        source = f"({change}) w_change, {rows_of_change(self.table)}"
        run_id = message.run_id and str(message.run_id)
        return self.formulas.evaluate(access, self.parts, source, [*images, access.user_id, run_id])

    def stored(self) -> Stored:
        action = self.action.model_copy(update=stored_form(self.parts))
        if not isinstance(action, Webhook):
            return action.model_dump(mode="json")
        public = action.model_dump(mode="json", include={"type", "id", "api_tool_id"})
        return {**public, "sealed_request": request_of(action).seal()}


def compile_action(
    snapshot: Snapshot,
    table: SnapshotTable,
    path: str,
    action: Action,
    inputs: types.ObjectType | None = None,
    readable: frozenset[str] | None = None,
) -> CompiledAction:
    """`inputs` is what an invoked command takes, where that is known."""
    scope = (
        change_scope(snapshot, table, strict=isinstance(action, InvokeCommand), readable=readable)
        .bind("user", Value("w_change.actor", types.USER, True))
        .bind("now", Value("statement_timestamp()", types.DATETIME, True))
        .bind("run", {"id": Value("w_change.run_id", types.TEXT, True)})
    )
    formulas = Formulas(snapshot, scope)
    parts: dict[str, Any]
    match action:
        case InvokeCommand():
            parts = {"inputs": formulas.add_object(f"{path}.inputs", action.inputs, inputs)}
        case Webhook():
            parts = {"body": map_leaves(action.body, lambda leaf: _body_leaf(formulas, f"{path}.body", leaf))}
        case Notify() | MailAction():
            entries, by_mail = recipients.entries(action.recipients), isinstance(action, MailAction)
            parts = {"recipients": [_recipient(formulas, f"{path}.recipients", text, by_mail) for text in entries]}
            for key, text in _texts(action).items():
                parts[key] = formulas.add(f"{path}.{key}", compile_template(text, scope))
    return CompiledAction(action, table, formulas, parts)


def _body_leaf(formulas: Formulas, path: str, leaf: Any) -> Any:
    if isinstance(leaf, str) and BODY_EXPRESSION.match(leaf):
        return formulas.add(path, compile_expression(leaf, formulas.scope))
    return leaf


def _texts(action: Notify | MailAction) -> dict[str, str]:
    return action.model_dump(include={"subject", "message"})


def _recipient(formulas: Formulas, path: str, text: str, by_mail: bool) -> Slot | str:
    if USER_ID.fullmatch(text) or (by_mail and recipients.is_plain(text)):
        return text
    compiled = compile_expression(text, formulas.scope)
    if not recipients.fits(compiled.type, by_mail=by_mail):
        message = (
            _("A recipient is a user or an address, or a list of them, not {type}.")
            if by_mail
            else _("A recipient is a user or a list of users, not {type}.")
        )
        formulas.report(path, "type_mismatch", message.format(type=compiled.type))
    return formulas.add(path, compiled)


def accept_action(access: RoomAccess, name: str, action: Action, live: dict[UUID | None, Webhook]) -> Action:
    """Check what an action names outside its table, and put back the secrets that came as placeholders.

    `live` holds the trigger's webhooks by id. Each is taken out when an action claims it.
    """
    if isinstance(action, Notify | MailAction):
        for user_id in filter(USER_ID.fullmatch, recipients.entries(action.recipients)):
            if not can_enter(UUID(user_id), access.room_id):
                raise NOT_FOUND(_not_here(access, user_id))
    if not isinstance(action, Webhook):
        return action
    if action.api_tool_id:
        access.require_manager()
        if str(action.api_tool_id) not in api_tool_ids(access.room_id):
            raise NOT_FOUND(_("API tool not found."))
    previous = live.pop(action.id, None)
    kept = request_of(previous) if previous and previous.api_tool_id == action.api_tool_id else None
    request = accept_request(name, request_of(action), kept)
    return _webhook(action.id if previous else uuid4(), action.api_tool_id, request)


def request_of(action: Webhook) -> SavedRequest:
    return SavedRequest(action.url, action.method or "POST", action.headers, action.body)


def _webhook(webhook_id: UUID | None, api_tool_id: UUID | None, request: SavedRequest) -> Webhook:
    if api_tool_id:
        return Webhook(type="webhook", id=webhook_id, api_tool_id=api_tool_id, body=request.body)
    return Webhook(type="webhook", id=webhook_id, **vars(request))


def load_action(stored: Stored) -> Action:
    if stored["type"] == "webhook":
        return _webhook(stored["id"], stored["api_tool_id"], SavedRequest.unseal(stored["sealed_request"]))
    return _ACTION.validate_python(stored)


def by_key(actions: list[Stored]) -> dict[str, Stored]:
    """A queued message finds its action by a key that adding or removing other actions does not change."""
    keyed, seen = {}, Counter[str]()
    for action in actions:
        target = action.get("id") or action.get("command_id") or action["type"]
        seen[target] += 1
        keyed[f"{target}:{seen[target]}"] = action
    return keyed


def shown_action(snapshot: Snapshot, action: Action) -> Action:
    """With current column names and without secrets."""

    def named(expressions: Any) -> Any:
        return map_leaves(expressions, lambda text: text if USER_ID.fullmatch(text) else display(text, snapshot))

    match action:
        case InvokeCommand():
            return action.model_copy(update={"inputs": named(action.inputs)})
        case Notify() | MailAction():
            texts = {key: display_template(text, snapshot) for key, text in _texts(action).items()}
            return action.model_copy(update={"recipients": recipients.shown(action.recipients, snapshot), **texts})
        case Webhook():
            return _webhook(action.id, action.api_tool_id, request_of(action).redacted())


def _not_here(access: RoomAccess, user_id: str) -> str:
    if colleague := User.objects.filter(company=access.company_id, id=user_id).first():
        message = _("{name} is not in this room. Add them under Members and settings, or choose another recipient.")
        return message.format(name=colleague.name)
    return _("The recipient is not in this room.")
