"""Running a command for a trigger or a schedule."""

from collections.abc import Iterator
from itertools import count
from typing import Any
from uuid import UUID

from django.utils.translation import gettext as _

from chatrooms.core.errors.common import FORBIDDEN
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.wording import Wording
from chatrooms.expressions import types
from chatrooms.jobs.outbox.handlers import Message
from chatrooms.tables.writes.models import Run, RunStatus
from commands.execution.loading import load_command
from commands.execution.running import execute_command
from commands.permissions import require_runner


def _ran_in_words(run_id: str, status: str) -> str:
    return _("The command ran.") if status == RunStatus.SUCCEEDED else _("The command was sent for approval.")


_RAN = Wording("Run {run_id}: {status}").for_people(_ran_in_words)


def wanted_inputs(access: RoomAccess, command_id: UUID) -> types.ObjectType:
    """What a command takes. Refuses one that the caller could not run directly."""
    runnable = load_command(access, command_id)
    require_runner(access, runnable.snapshot, runnable.command)
    if access.via_api_key and not runnable.command.agent_enabled:
        raise FORBIDDEN("An API key can only invoke a command that is agent_enabled.")
    return runnable.compilation.inputs_type


def invoke_once(access: RoomAccess, message: Message, command_id: UUID, inputs: dict[str, Any], source: str) -> str:
    """Run the command at most once, however often the message is delivered.

    A new idempotency key is used only after a failed run, so that an operator's retry really runs again.
    """
    keys = _keys(message, source)
    key = next(keys)
    # Look for an earlier run by any user, since someone else may have taken the trigger over.
    while message.attempt > 1 and (run := _run_under(key, message, source)):
        if run.status != RunStatus.FAILED:
            return _RAN(run_id=run.id, status=run.status)
        key = next(keys)
    result = execute_command(access, command_id, inputs, idempotency_key=key, source=source, depth=message.depth)
    return _RAN(run_id=result.run_id, status=result.status)


def last_run_of(message: Message, owner_id: UUID) -> UUID | None:
    """The id of the latest run that a trigger's or a schedule's message made."""
    source, found = message.handler.partition(".")[0], None
    runs = Run.objects.filter(room_id=message.room_id, user_id=owner_id).values_list("id", flat=True)
    for key in _keys(message, source):
        if not (run_id := runs.filter(idempotency_key=key).first()):
            break
        found = run_id
    return found


def _keys(message: Message, source: str) -> Iterator[str]:
    return (f"{source}:{message.id}:{number}" for number in count())


def _run_under(key: str, message: Message, source: str) -> Run | None:
    return Run.objects.filter(room_id=message.room_id, idempotency_key=key, source=source).only("status").first()
