"""Running a room's command from a workflow, exactly once."""

import time
import uuid
from dataclasses import asdict, dataclass

from chatrooms.core import json
from chatrooms.core.errors import Refusal
from chatrooms.core.errors.common import BUSY
from chatrooms.core.errors.writes import INVALID_INPUTS, RUN_REJECTED
from chatrooms.core.fairness import database_threads_of, past_obstacles, room_writes, workflow_commands_of
from chatrooms.core.storage.database import in_database
from chatrooms.core.wording import Wording, joined
from chatrooms.core.wording import lasting as _
from chatrooms.tables.writes.schemas import RunOut, RunResult
from commands.execution.running import execute_command
from commands.language.inputs.tool_schemas import with_declared_names
from composer.workflows.engine import held
from composer.workflows.engine.command_inputs import refused_values, typed
from composer.workflows.engine.execution import Execution
from composer.workflows.engine.room import find_tool
from composer.workflows.engine.step_run import StepRun
from composer.workflows.engine.waits import CONFIRMATION, ask_person, sleep_until
from composer.workflows.failures import StepFailed
from composer.workflows.language.problems import quoted
from composer.workflows.language.registry import Outcome
from composer.workflows.language.values import read_json, write_json
from composer.workflows.storage import abandoning, frames
from composer.workflows.storage.memory import Node

FIRST_PAUSE_SECONDS = 0.5
LONGEST_PAUSE_SECONDS = 30
_REFUSED = Wording("{message} ({code})").for_people(lambda message, code: message)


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
        step.journal.emit(frames.tool_call_start(call_id, name, arguments, step.name))
    try:
        outcome = await run_command(step, memory, name, arguments, chosen_by_model)
    except StepFailed as failure:
        step.journal.emit(frames.tool_call_end(memory.pop("tool_call"), f"Error: {failure.message}"))
        raise
    step.journal.emit(frames.tool_call_end(memory.pop("tool_call"), outcome.output))
    return outcome


async def run_command(step: StepRun, memory: Node, name: str, arguments: str, chosen_by_model: bool) -> Outcome:
    if "held" not in memory.values:
        result = await make_call(step, memory, name, arguments, chosen_by_model or step.scope.unapproved)
        goes_on = result.status == "pending_approval" and has_branch(step, result.status, chosen_by_model)
        if result.status == "succeeded" or goes_on:
            return outcome_of(result)
        memory.set(held=str(result.run_id))
    gave_up_waiting = memory.pop("abandoned")
    run = await held.decision_on(step, memory, memory.get("held"), memory.get("call")["name"])
    memory.pop("held")
    if run.status != "succeeded":
        forget_call(step, memory)
    if gave_up_waiting and held.was_withdrawn(run):
        # This is a retry after a timeout, which withdrew the request.
        return await run_command(step, memory, name, arguments, chosen_by_model)
    if run.error:
        raise StepFailed(_REFUSED(message=run.error["message"], code=run.error["error"]))
    if run.status == "rejected" and not has_branch(step, run.status, chosen_by_model):
        raise StepFailed(held.why_rejected(run))
    return outcome_of(run)


def has_branch(step: StepRun, status: str, chosen_by_model: bool) -> bool:
    return not chosen_by_model and status in map(str.casefold, step.definition.branches)


def outcome_of(result: RunResult | RunOut) -> Outcome:
    output = result.output if result.status == "succeeded" else {"run_id": result.run_id, "status": result.status}
    annotations = {"command.run_id": str(result.run_id), "command.status": result.status}
    return Outcome(json.dumps(output).decode(), branch_key=result.status, annotations=annotations)


async def make_call(step: StepRun, memory: Node, name: str, arguments: str, needs_consent: bool) -> RunResult:
    """The call is committed, with its idempotency key, before it is made. Making it again gives the first result."""
    if "call" not in memory.values:
        try:
            memory.set(call=asdict(await in_database(prepare, step.execution, name, arguments)))
        except Refusal as refusal:
            raise StepFailed(_REFUSED(message=refusal.message, code=refusal.code)) from None
    call = Call(**memory.get("call"))
    if "key" not in memory.values:
        if needs_consent and call.writes:
            confirm(step, memory, call)
        memory.set(key=str(uuid.uuid4()), unsent=True)
        count_effect(step, call, 1)
    while True:
        await sleep_until(step, memory.get("busy_until", 0))
        first_try = bool(memory.pop("unsent"))
        await step.journal.commit()
        if memory.get("abandoned"):
            await in_database(abandoning.take_up_again, memory.get("key"))
        try:
            return await execute_in_turn(step.execution, call, memory.get("key"))
        except Refusal as refusal:
            if refusal.kind is RUN_REJECTED:
                # An earlier try was held, and has been rejected or withdrawn since.
                return RunResult(run_id=refusal.extra["run_id"], status="rejected")
            if refusal.kind is BUSY:
                memory.set(unsent=first_try)
                back_off(step, memory, call)
                continue
            # Unless an earlier try may have gone through, nothing changed, and the key would only repeat the refusal.
            was_rolled_back = "run_id" in refusal.extra and refusal.kind is not INVALID_INPUTS
            if was_rolled_back or (first_try and refusal.status < 500):
                forget_call(step, memory)
            message = _REFUSED(message=refusal.message, code=refusal.code)
            raise StepFailed(message, bad_values=refused_values(call.inputs, refusal)) from None


def back_off(step: StepRun, memory: Node, call: Call) -> None:
    pause = min(2 * memory.get("busy_pause", FIRST_PAUSE_SECONDS / 2), LONGEST_PAUSE_SECONDS)
    memory.set(busy_pause=pause, busy_until=time.time() + pause)
    busy = {"runId": step.execution.run_id, "stepId": step.name, "commandName": call.name}
    step.journal.emit(frames.custom(frames.COMMAND_BUSY, {**busy, "retryInMs": round(pause * 1000)}))


def forget_call(step: StepRun, memory: Node) -> None:
    """It wrote nothing, so a retry starts anew."""
    memory.pop("key")
    count_effect(step, Call(**memory.pop("call")), -1)


def count_effect(step: StepRun, call: Call, change: int) -> None:
    """Tell the steps that might start afresh that a command has written inside them."""
    if not call.writes:
        return
    step.count_write(change)
    for outer in (step, *step.ancestors()):
        if outer.definition.retry:
            outer.memory.set(effects=outer.memory.get("effects", 0) + change)


async def execute_in_turn(execution: Execution, call: Call, key: str) -> RunResult:
    """One person's commands fill neither a room's queue nor, across rooms, the worker's database threads."""
    starter_id, room_id = execution.run.starter_id, execution.run.chatroom_id
    assert room_id

    async def attempt() -> RunResult:
        async with workflow_commands_of(starter_id, room_id), room_writes(room_id), database_threads_of(starter_id):
            return await in_database(execute, execution, call, key)

    return await past_obstacles(attempt)


def prepare(execution: Execution, name: str, arguments: str) -> Call:
    if execution.run.chatroom_id is None:
        raise StepFailed(
            _("tool {name} not found: only a run started with `chatroomId` has commands").format(name=quoted(name))
        )
    tool = execution.from_room(find_tool, name)
    try:
        inputs = read_json(arguments) if arguments.strip() else {}
    except StepFailed as failure:
        raise StepFailed(failure.message, bad_values=[arguments]) from None
    if not isinstance(inputs, dict):
        raise StepFailed(_("A command's inputs must be a JSON object"), bad_values=[arguments])
    inputs = typed(with_declared_names(inputs, tool.schema), tool.schema)
    return Call(tool.command_id, tool.title, tool.writes, write_json(inputs, indent=True))


def confirm(step: StepRun, memory: Node, call: Call) -> None:
    answer = ask_person(
        step,
        CONFIRMATION,
        f'Run the command "{call.name}"?',
        call.inputs,
        0,
        metadata={"commandId": call.command_id, "commandName": call.name},
        memory=memory,
    )
    if not answer.approved:
        reason = answer.feedback or answer.user_input
        raise StepFailed(
            joined(filter(None, [_("The person did not confirm the command, so it was not run."), reason]))
        )


def execute(execution: Execution, call: Call, key: str) -> RunResult:
    return execute_command(
        execution.access(),
        call.command_id,
        json.loads(call.inputs),
        idempotency_key=key,
        as_agent=True,
        source=abandoning.SOURCE,
    )
