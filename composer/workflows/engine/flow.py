"""Taking a workflow from step to step, with retries, error policies and time limits."""

import asyncio
import time
from dataclasses import asdict

from chatrooms.core.wording import lasting as _
from composer.workflows import limits
from composer.workflows.engine.scope import Scope
from composer.workflows.engine.step_run import StepRun
from composer.workflows.engine.trail import Trail
from composer.workflows.engine.waits import sleep_until
from composer.workflows.failures import LimitExceeded, StepFailed, Suspended, check_length, earliest
from composer.workflows.language.definition import Block, Step
from composer.workflows.language.problems import quoted
from composer.workflows.language.registry import STEP_TYPES, Outcome
from composer.workflows.storage import frames
from composer.workflows.storage.memory import Node

VENDOR_PARAMETERS = frozenset({"agent_type", "agent_id", "delivery_target_id"})


async def run_workflow(scope: Scope, text: str, caller: StepRun | None = None) -> str:
    while True:
        outcome = await run_block(scope, scope.workflow.body, scope.memory.child("flow"), text, caller, {})
        if outcome.replacement_yaml is None:
            return outcome.output
        scope.memory.clear()
        unapproved = not scope.execution.was_approved(outcome.replacement_yaml)
        scope.memory.child("source").set(yaml=outcome.replacement_yaml, unapproved=unapproved)
        scope.memory.child("flow").set(input=outcome.output)
        scope = await Scope.open(scope.execution, scope.memory, scope.depth)


async def run_block(
    scope: Scope, block: Block, memory: Node, text: str, parent: StepRun | None, names: dict[str, str]
) -> Outcome:
    """The caller records the outcome, and drops `memory`, before it next awaits."""
    trail = Trail(memory)
    while True:
        definition = block.by_id[memory.get("at", block.steps[0].id)]
        step = StepRun(scope, definition, memory.child("step"), memory.get("input", text), parent, names)
        step.counts_writes = bool(trail.open_answers())
        if outcome := trail.earlier_outcome(step):
            step.memory.set(next=successor(step, outcome))
            remember(step, outcome)
        else:
            try:
                outcome = await run_step(step)
            except StepFailed as failure:
                if (question := trail.answer_behind(step, failure)) is None:
                    raise
                trail.go_back(question, failure.message)
                continue
        trail.note(step, outcome)
        step_id = step.memory.get("next")
        step.memory.clear()
        if step_id is None or outcome.replacement_yaml is not None:
            return outcome
        if step_id not in block.by_id:
            raise StepFailed(
                _("Step {step} leads to {target}, which is not a step").format(
                    step=quoted(definition.id), target=quoted(step_id)
                )
            )
        memory.set(at=step_id, input=outcome.output)
        await step.journal.pace()


async def run_substep(
    parent: StepRun, definition: Step, text: str, names: dict[str, str] | None = None, *, isolated: bool = False
) -> str:
    """Run a step inside another, once: when the parent starts again, it gets the same output back."""
    memory = parent.memory.child(definition.id)
    if "output" not in memory.values:
        visible = {**parent.names, **(names or {})}
        outcome = await run_step(StepRun(parent.scope, definition, memory, text, parent, visible, isolated=isolated))
        keep_only(memory, outcome.output)
    return str(memory.get("output"))


async def run_body(parent: StepRun, substep: Step, text: str, names: dict[str, str], *, isolated: bool = False) -> str:
    """Run the parent's `children` if it has any, and otherwise the sub-step that its parameters describe."""
    children = parent.definition.children
    if children is None:
        return await run_substep(parent, substep, text, names, isolated=isolated)
    memory = parent.memory.child(substep.id)
    if "output" not in memory.values:
        outcome = await run_block(parent.scope, children, memory, text, parent, {**parent.names, **names})
        keep_only(memory, outcome.output)
    return str(memory.get("output"))


def keep_only(memory: Node, output: str) -> None:
    memory.clear()
    memory.set(output=output)


async def run_step(step: StepRun) -> Outcome:
    """Leaves the id of the step that comes next in the step's memory."""
    try:
        outcome = await run_with_retries(step)
    except StepFailed as failure:
        outcome = recover(step, failure)
        step.memory.set(next=successor(step, outcome))
    remember(step, outcome)
    return outcome


def remember(step: StepRun, outcome: Outcome) -> None:
    step.scope.remember(step.definition.id, outcome.output)
    step.scope.remember(f"steps.{step.definition.id}", outcome.output)
    if outcome.assigned:
        step.scope.remember(outcome.assigned, outcome.output)


def successor(step: StepRun, outcome: Outcome) -> str | None:
    definition = step.definition
    branch = definition.branch(outcome.branch_key) if outcome.branch_key is not None else None
    return outcome.jump_to or branch or definition.next or definition.following


def recover(step: StepRun, failure: StepFailed) -> Outcome:
    policy = step.definition.on_error
    if policy is None or policy.strategy == "fail" or failure.bypasses_policies:
        raise failure
    jump_to = policy.fallback_step if policy.strategy == "fallback" else None
    return Outcome(policy.output_after(failure.output, failure.message), jump_to=jump_to)


async def run_with_retries(step: StepRun) -> Outcome:
    retry, memory = step.definition.retry, step.memory
    while True:
        if "retry_at" in memory.values:
            await sleep_until(step, memory.get("retry_at"))
            memory.pop("retry_at")
        try:
            return await attempt(step)
        except StepFailed as failure:
            number = memory.pop("attempt") or 1
            if retry is None or number >= retry.max_attempts or failure.bypasses_policies:
                raise
            # Starting afresh would repeat a command that has taken effect, so such a step goes on from its failure.
            if not memory.get("effects"):
                wrote = memory.get("wrote", 0)
                memory.clear()
                memory.set(wrote=wrote)
            memory.set(attempt=number + 1, retry_at=time.time() + retry.seconds_after(number))


async def attempt(step: StepRun) -> Outcome:
    if "open" not in step.memory.values:
        announce(step)
    try:
        outcome = await (perform_in_time(step) if step.definition.timeout_ms else perform(step))
        check_length(len(outcome.output))
    except StepFailed as failure:
        step.journal.abandon_within(step.memory)
        step.journal.abandon(step.memory, failure.message, failure.output, failure.annotations)
        raise
    if step.memory.children:
        step.journal.abandon_within(step.memory)
    step.memory.set(next=successor(step, outcome))
    step.journal.finish_step(step.memory, completion(step, outcome))
    return outcome


def announce(step: StepRun) -> None:
    journal, definition = step.journal, step.definition
    if journal.counts["taken"] >= limits.STEPS_PER_RUN:
        raise LimitExceeded(
            _("Step limit exceeded: a run may take {most} steps").format(most=f"{limits.STEPS_PER_RUN:,}")
        )
    if journal.frame_bytes > limits.FRAME_BYTES_PER_RUN:
        raise LimitExceeded(
            _("Event limit exceeded: a run's frames may hold {size} MB").format(size=limits.FRAME_BYTES_PER_RUN >> 20)
        )
    if step.nesting > limits.STEP_NESTING:
        raise LimitExceeded(
            _("Nesting limit exceeded: steps may run {most} deep inside one another").format(most=limits.STEP_NESTING)
        )
    # An answer is addressed by step id, so no two steps under way may share one.
    taken = definition.id in journal.open_steps
    step.name = f"{definition.id}#{journal.counts['taken']}" if taken else definition.id
    counted = int(step.scope.depth == 0)
    journal.open_steps.add(step.name)
    journal.counts["taken"] += 1
    journal.counts["requested"] += counted
    step.memory.set(open=step.name, counted=counted)
    if definition.timeout_ms:
        step.memory.set(deadline=time.time() + definition.timeout_ms / 1000)
    request = {
        "runId": journal.run_id,
        "stepId": step.name,
        "stepType": definition.type,
        "targetRole": definition.role,
        "input": step.input,
    }
    if step.parent:
        request["parentStepId"] = step.parent.name
    journal.emit({"type": "STEP_STARTED", "stepName": step.name})
    journal.emit(frames.custom(frames.STEP_REQUEST, request))


def completion(step: StepRun, outcome: Outcome) -> dict[str, object]:
    return {
        "success": True,
        "output": outcome.output,
        "error": "",
        "annotations": outcome.annotations or {},
        "nextStepId": step.memory.get("next") or "",
        "branchKey": outcome.branch_key or "",
        "assignedVariable": outcome.assigned or "",
        "assignedValue": outcome.output if outcome.assigned else "",
    }


async def perform_in_time(step: StepRun) -> Outcome:
    deadline = step.memory.get("deadline")
    try:
        async with asyncio.timeout(deadline - time.time()):
            return await perform(step)
    except Suspended as suspension:
        if time.time() < deadline:
            raise Suspended(earliest(suspension.wake_at, deadline), under_way=suspension.under_way) from None
    except TimeoutError:
        pass
    raise StepFailed(_("TIMEOUT after {milliseconds}ms").format(milliseconds=step.definition.timeout_ms))


async def perform(step: StepRun) -> Outcome:
    definition = step.definition
    declared = STEP_TYPES.get(definition.type)
    if declared is None:
        raise StepFailed(_("unknown step type {type}").format(type=quoted(definition.type)))
    if not VENDOR_PARAMETERS.isdisjoint(definition.parameters):
        names = ", ".join(sorted(VENDOR_PARAMETERS.intersection(definition.parameters)))
        raise StepFailed(
            _("The parameter {names} is not available here: it addresses another platform's agents").format(names=names)
        )
    if own := step.memory.get("own_outcome"):
        outcome = Outcome(**own)
    else:
        result = await declared.run(step)
        outcome = Outcome(result) if isinstance(result, str) else result
    if definition.children and not declared.runs_children:
        step.memory.set(own_outcome=asdict(outcome))
        outcome.output = await run_body(step, step.substep("children", ""), outcome.output, {})
    return outcome
