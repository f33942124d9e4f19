"""Running a chatroom's command from a workflow, exactly once."""

import uuid
from dataclasses import asdict, dataclass

from chatrooms.core import json
from chatrooms.core.admission import room_writes
from chatrooms.core.database import in_database
from chatrooms.core.errors import Refusal
from chatrooms.core.errors.writes import INVALID_INPUTS
from chatrooms.jobs.shares import database_threads_of, share
from commands.execution import execute_command
from composer.workflows.engine import frames
from composer.workflows.engine.command_inputs import typed
from composer.workflows.engine.execution import Execution
from composer.workflows.engine.memory import Node
from composer.workflows.engine.room import find_tool
from composer.workflows.engine.step_run import StepRun
from composer.workflows.engine.waits import CONFIRMATION, ask_person
from composer.workflows.failures import StepFailed
from composer.workflows.language.problems import quoted
from composer.workflows.language.registry import Outcome
from composer.workflows.language.values import read_json, write_json

CONFIRMATION_SECONDS = 24 * 3600


@dataclass(frozen=True)
class Call:
    command_id: str
    name: str
    writes: bool
    inputs: str


async def call_tool(
    step: StepRun, memory: Node, call_id: str, name: str, arguments: str, *, chosen_by_model: bool = False
) -> Outcome:
    if "tool_call" not in memory.values:
        memory.set(tool_call=call_id)
        step.journal.emit(frames.tool_call_start(call_id, name, step.name))
    try:
        outcome = await run_command(step, memory, name, arguments, chosen_by_model or step.scope.unapproved)
    except StepFailed as failure:
        step.journal.emit(frames.tool_call_end(memory.pop("tool_call"), f"Error: {failure.message}"))
        raise
    step.journal.emit(frames.tool_call_end(memory.pop("tool_call"), outcome.output))
    return outcome


async def run_command(step: StepRun, memory: Node, name: str, arguments: str, needs_consent: bool) -> Outcome:
    """The call is committed, with its idempotency key, before it is made. Making it again gives the first result."""
    first_try = "key" not in memory.values
    try:
        if "call" not in memory.values:
            memory.set(call=asdict(await in_database(prepare, step.execution, name, arguments)))
        call = Call(**memory.get("call"))
        if first_try:
            if needs_consent and call.writes:
                confirm(step, memory, call)
            memory.set(key=str(uuid.uuid4()))
            count_effect(step, call, 1)
        await step.journal.commit()
        return await execute_in_turn(step.execution, call, memory.get("key"))
    except Refusal as refusal:
        # Unless an earlier try may have gone through, nothing changed, and the key would only repeat the refusal.
        was_rolled_back = "run_id" in refusal.extra and refusal.kind is not INVALID_INPUTS
        if "key" in memory.values and (was_rolled_back or (first_try and refusal.status < 500)):
            memory.pop("key")
            count_effect(step, Call(**memory.pop("call")), -1)
        raise StepFailed(f"{refusal.message} ({refusal.code})") from None


def count_effect(step: StepRun, call: Call, change: int) -> None:
    """Tell the steps that might start afresh that a command has written inside them."""
    for outer in (step, *step.ancestors()):
        if call.writes and outer.definition.retry:
            outer.memory.set(effects=outer.memory.get("effects", 0) + change)


async def execute_in_turn(execution: Execution, call: Call, key: str) -> Outcome:
    """One person's commands fill neither a room's queue nor, across rooms, the worker's database threads."""
    starter_id, room_id = execution.run.starter_id, execution.run.chatroom_id
    assert room_id
    async with share("commands", starter_id, room_id, places=2), room_writes(room_id), database_threads_of(starter_id):
        return await in_database(execute, execution, call, key)


def prepare(execution: Execution, name: str, arguments: str) -> Call:
    if execution.run.chatroom_id is None:
        raise StepFailed(f"tool {quoted(name)} not found: only a run started with `chatroomId` has commands")
    tool = execution.from_room(find_tool, name)
    inputs = read_json(arguments) if arguments.strip() else {}
    if not isinstance(inputs, dict):
        raise StepFailed("A command's inputs must be a JSON object")
    return Call(tool.command_id, tool.title, tool.writes, write_json(typed(inputs, tool.schema), indent=True))


def confirm(step: StepRun, memory: Node, call: Call) -> None:
    answer = ask_person(
        step,
        CONFIRMATION,
        f'Run the command "{call.name}"?',
        call.inputs,
        CONFIRMATION_SECONDS,
        metadata={"commandId": call.command_id, "commandName": call.name},
        memory=memory,
    )
    if not answer.approved:
        reason = answer.feedback or answer.user_input
        raise StepFailed(f"The person did not confirm the command, so it was not run. {reason}".strip())


def execute(execution: Execution, call: Call, key: str) -> Outcome:
    result = execute_command(
        execution.access(),
        call.command_id,
        json.loads(call.inputs),
        idempotency_key=key,
        as_agent=True,
        source="workflow",
    )
    output = result.output if result.status == "succeeded" else {"run_id": result.run_id, "status": result.status}
    annotations = {"command.run_id": str(result.run_id), "command.status": result.status}
    return Outcome(json.dumps(output).decode(), branch_key=result.status, annotations=annotations)
