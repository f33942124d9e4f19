"""Running a command for a trigger or a schedule."""

from itertools import count
from typing import Any
from uuid import UUID

from chatrooms.core.errors.common import FORBIDDEN
from chatrooms.core.permissions import RoomAccess
from chatrooms.expressions import types
from chatrooms.jobs.outbox.handlers import Message
from chatrooms.tables.writes.models import Run, RunStatus
from commands.execution.loading import load_command
from commands.execution.running import execute_command
from commands.permissions import require_runner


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
    keys = (f"{source}:{message.id}:{number}" for number in count())
    key = next(keys)
    # Look for an earlier run by any user, since someone else may have taken the trigger over.
    while message.attempt > 1 and (run := _run_under(key, message, source)):
        if run.status != RunStatus.FAILED:
            return f"Run {run.id}: {run.status}"
        key = next(keys)
    result = execute_command(access, command_id, inputs, idempotency_key=key, source=source, depth=message.depth)
    return f"Run {result.run_id}: {result.status}"


def _run_under(key: str, message: Message, source: str) -> Run | None:
    return Run.objects.filter(room_id=message.room_id, idempotency_key=key, source=source).only("status").first()
