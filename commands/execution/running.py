"""Running commands, for real or as a dry run."""

from dataclasses import replace
from functools import partial
from typing import Any
from uuid import UUID

from chatrooms.core.errors import Refusal
from chatrooms.core.errors.common import FORBIDDEN
from chatrooms.core.errors.writes import INVALID_INPUTS
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.wording import lasting as _
from chatrooms.tables.restarts import restarts
from chatrooms.tables.schema.loading import room_snapshot
from chatrooms.tables.values import describe_files
from chatrooms.tables.writes.engine.program_sql import Program, envelope
from chatrooms.tables.writes.engine.programs import run_program
from chatrooms.tables.writes.engine.results import first_result, has_first_result, log_failure
from chatrooms.tables.writes.requests import Witness, WriteRequest
from chatrooms.tables.writes.schemas import RunResult
from commands.authoring.checking import check_request
from commands.execution.keys import with_record_ids
from commands.execution.links import without_hidden_links
from commands.execution.loading import Runnable, load_agent_tool, load_command
from commands.language.compiler import Compilation
from commands.language.inputs.tool_schemas import with_declared_names
from commands.language.inputs.values import read_inputs
from commands.permissions import manages_all, not_found, require_runner


@restarts
def execute_command(
    access: RoomAccess,
    command_id: UUID | str,
    inputs: Any,
    *,
    idempotency_key: str | None = None,
    as_agent: bool = False,
    source: str = "api",
    depth: int = 0,
    witness: Witness | None = None,
) -> RunResult:
    """An agent, or an API key, may run only a command that is `agent_enabled`."""
    runnable = load_command(access, command_id)
    if (as_agent or access.via_api_key) and not runnable.command.agent_enabled:
        raise FORBIDDEN(_("This command is not offered to agents."))
    return execute_runnable(
        access, runnable, inputs, idempotency_key=idempotency_key, source=source, depth=depth, witness=witness
    )


@restarts
def execute_agent_tool(access: RoomAccess, agent_tool_name: str, inputs: Any, **options: Any) -> RunResult:
    """Takes the options of `execute_command`."""
    runnable = load_agent_tool(access, agent_tool_name)
    if not runnable.command.agent_enabled:
        raise not_found()
    return execute_runnable(access, runnable, with_declared_names(inputs, runnable.inputs_schema), **options)


@restarts
def dry_run_command(
    access: RoomAccess, command_id: UUID | str, inputs: Any, *, witness: Witness | None = None
) -> RunResult:
    runnable = load_command(access, command_id)
    if not manages_all(access, runnable.snapshot, runnable.command.table_ids):
        raise FORBIDDEN(_("A trial run is for the managers of the command's tables."))
    return execute_runnable(access, runnable, inputs, dry_run=True, witness=witness)


@restarts
def dry_run_draft(
    access: RoomAccess, request: object, inputs: Any, *, command_id: UUID | str | None = None
) -> RunResult:
    checked = check_request(access, room_snapshot(access), request, command_id).require_valid()
    asked = _read(access, checked.compilation, inputs)
    values = with_record_ids(access, checked.snapshot, checked.compilation.inputs, asked)
    program = envelope(checked.snapshot, checked.compilation.body, None)
    order = checked.compilation.output_order
    return _run(
        access, program, WriteRequest(title=checked.request.name, inputs=values, output_order=order, dry_run=True)
    )


def replay(access: RoomAccess, request: WriteRequest) -> RunResult:
    """Runs the revision that was requested, now that it is approved, if its requester still may."""
    assert request.command_id and request.revision
    runnable = load_command(access, request.command_id)
    require_runner(access, runnable.snapshot, runnable.command)
    if request.revision != runnable.revision.number:
        runnable = Runnable(runnable.snapshot, runnable.command.revisions.get(number=request.revision))
    request = replace(request, output_order=runnable.compilation.output_order)
    # A column that an input follows may have changed while the run waited.
    values = _read(access, runnable.compilation, request.inputs)
    arguments = without_hidden_links(access, runnable.snapshot, runnable.compilation.inputs, values)
    return run_program(access, runnable.program, request, arguments)


def execute_runnable(access: RoomAccess, runnable: Runnable, inputs: Any, **options: Any) -> RunResult:
    """Runs this very revision. Call it from a function that `restarts`."""
    command, compilation = runnable.command, runnable.compilation
    require_runner(access, runnable.snapshot, command)
    if compilation.body.writes:
        access.require_writable()
    request_with = partial(
        WriteRequest,
        title=command.name,
        command_id=command.id,
        revision=runnable.revision.number,
        output_order=compilation.output_order,
        hooks=runnable.hooks,
        **options,
    )
    asked = None
    try:
        asked = _read(access, compilation, inputs)
        values = with_record_ids(access, runnable.snapshot, compilation.inputs, asked)
    except Refusal as refusal:
        # The run that this request repeats may have deleted the record that a link's key named.
        if asked and has_first_result(access, repeat := request_with(inputs=asked)):
            return first_result(access, repeat, runnable.snapshot)
        # Nothing ran, so the key is not used up: the same request, once corrected, may carry it.
        failed = replace(request_with(inputs=_worth_logging(inputs, refusal)), idempotency_key=None)
        log_failure(access, failed, refusal, runnable.program.table_ids)
        raise
    arguments = without_hidden_links(access, runnable.snapshot, compilation.inputs, values)
    request = request_with(inputs=values, asked=asked)
    return _run(access, runnable.program, request, None if arguments is values else arguments)


def _read(access: RoomAccess, compilation: Compilation, inputs: Any) -> dict[str, Any]:
    find_files = partial(describe_files, access.room_id, uploader_id=access.user_id)
    return read_inputs(compilation.inputs, inputs, find_files, takes_keys=True)


def _worth_logging(inputs: Any, refusal: Refusal) -> dict[str, Any]:
    is_too_long = any(error["error"] == "limit_exceeded" for error in refusal.extra["errors"])
    return inputs if isinstance(inputs, dict) and not is_too_long else {}


def _run(access: RoomAccess, program: Program, request: WriteRequest, arguments: Any = None) -> RunResult:
    try:
        return run_program(access, program, request, arguments)
    except Refusal as refusal:
        if refusal.code == INVALID_INPUTS.code and refusal.extra.get("path", "").startswith("inputs."):
            # The failing list item is known only from the path at the start of the message.
            path = refusal.extra["path"] = f"inputs.{refusal.message.partition(' ')[0]}"
            refusal.extra["errors"] = [{"path": path, "error": "invalid_value", "message": refusal.message}]
        raise
