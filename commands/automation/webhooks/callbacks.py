"""Sending a command's callbacks."""

from dataclasses import replace
from functools import partial
from typing import Any

from django.utils.translation import gettext_noop

from chatrooms.core.wording import Wording
from chatrooms.jobs.outbox.handlers import Message
from chatrooms.tables.writes.models import Run
from commands.authoring.callbacks import callbacks_for
from commands.automation.failure_reports import report_failure
from commands.automation.formulas import map_leaves
from commands.automation.webhooks import sending
from commands.automation.webhooks.api_tools import request_of_tool
from commands.language.callbacks import PLACEHOLDER
from commands.models import CommandRevision
from commands.saved_requests import SavedRequest

_FAILED = Wording(gettext_noop("The callback {callback} of {command} failed: {reason}"))


async def send_callback(message: Message) -> str:
    return await sending.deliver(message, _request)


def _request(message: Message) -> SavedRequest | None:
    event, name = message.payload["on"], message.payload["callback"]
    callback = next((each for each in callbacks_for(message.payload["revision_id"], event) if each.name == name), None)
    run = Run.objects.filter(id=str(message.run_id)).first()
    if callback is None or run is None:
        return None
    if callback.api_tool_id:
        request = request_of_tool(message.room_id, callback.api_tool_id)
    else:
        request = replace(callback.request, body=None)
    body = map_leaves(callback.body, partial(_filled, run))
    return sending.or_event(request.with_body(body), _event(event, run))


def _filled(run: Run, leaf: Any) -> Any:
    reference = PLACEHOLDER.fullmatch(leaf) if isinstance(leaf, str) else None
    if reference is None:
        return leaf
    holders = {"input": run.inputs, "output": run.output or {}, "run": {"id": run.id}}
    return holders[reference["holder"]].get(reference["name"])


def _event(event: str, run: Run) -> dict[str, Any]:
    data = {name: getattr(run, name) for name in ("command_id", "revision", "user_id", "inputs", "output", "error")}
    return {"type": f"command.{event}", "data": {"run_id": run.id, "command": run.title, **data}}


def gave_up(message: Message, reason: str) -> None:
    revision = CommandRevision.objects.select_related("command").get(id=message.payload["revision_id"])
    text = _FAILED(callback=message.payload["callback"], command=revision.command.name, reason=reason)
    report_failure(message, revision.author_id, text, command_id=str(revision.command_id))
