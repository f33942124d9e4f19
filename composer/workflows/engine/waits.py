"""Waiting without holding anything: a step raises `Suspended`, and starts again when the run is woken."""

import asyncio
import time
import uuid
from dataclasses import dataclass
from datetime import UTC, datetime

from chatrooms.core.wording import unpack
from composer.workflows.engine.step_run import StepRun
from composer.workflows.failures import Suspended, earliest
from composer.workflows.models import Wait
from composer.workflows.storage.commits import storable
from composer.workflows.storage.frames import Frame
from composer.workflows.storage.memory import Node

# A pause this short is not worth parking a run for. Resuming reads all its state, so a larger run sleeps longer.
LONGEST_SLEEP_SECONDS = 0.1
SLEEP_SECONDS_PER_NODE = 0.0001
CONFIRMATION = "command_confirmation"
HELD = "command_approval"


@dataclass(frozen=True)
class Answer:
    approved: bool = False
    user_input: str = ""
    edited_content: str = ""
    feedback: str = ""
    timed_out: bool = False
    waited_seconds: int = 0
    by_starter: bool = True
    in_place_by: str = ""
    """The name of the manager who answered in the starter's place."""


async def sleep_until(step: StepRun, moment: float) -> None:
    remaining = moment - time.time()
    if remaining > max(LONGEST_SLEEP_SECONDS, SLEEP_SECONDS_PER_NODE * step.journal.memory.size):
        raise Suspended(moment)
    if remaining > 0:
        step.journal.commit_soon()
        await asyncio.sleep(remaining)


def wait_for(
    step: StepRun, kind: str, announcement: Frame, seconds: float, *, signal_name: str = "", memory: Node | None = None
) -> Answer:
    """The answer, if it has come. `seconds` of 0 waits without limit."""
    memory = memory or step.memory
    if "wait" not in memory.values:
        expires = time.time() + seconds if seconds else None
        begin_wait(step, memory, kind, announcement, str(uuid.uuid4()), expires, signal_name)
    stored = step.journal.answers.get(memory.get("wait"))
    if stored is None or (stored.get("timed_out") and memory.get("cut_short")):
        raise Suspended(memory.get("expires"))
    end_wait(step, memory)
    return Answer(**stored)


def begin_wait(
    step: StepRun,
    memory: Node,
    kind: str,
    announcement: Frame,
    wait_id: str,
    expires: float | None = None,
    signal_name: str = "",
) -> None:
    """The `timeout_ms` of this step or of one around it is a deadline too, and that step fails when it passes."""
    deadline = earliest(expires, *(outer.memory.get("deadline") for outer in (step, *step.ancestors())))
    memory.set(wait=wait_id, expires=expires, cut_short=deadline != expires)
    pending = step.journal.pending
    if wait_id in pending.closed_waits:
        pending.closed_waits.remove(wait_id)
    else:
        wait = Wait(
            id=wait_id,
            run=step.journal.run,
            step_id=step.name,
            kind=kind,
            signal_name=storable(signal_name),
            objection=storable(unpack(step.memory.get("objection", ""))),
            expires_at=datetime.fromtimestamp(deadline, UTC) if deadline else None,
        )
        pending.opened_waits.append(wait)
    step.journal.emit(announcement)
    step.journal.commit_soon()


def end_wait(step: StepRun, memory: Node) -> None:
    step.journal.pending.closed_waits.append(memory.pop("wait"))


def ask_person(
    step: StepRun,
    kind: str,
    prompt: str,
    content: str,
    seconds: int,
    *,
    variable: str = "",
    metadata: dict[str, str] | None = None,
    memory: Node | None = None,
) -> Answer:
    metadata = metadata or ({"variable": variable} if variable else {})
    if objection := step.memory.get("objection"):
        metadata["error"] = unpack(objection)
    request = {
        "type": "HUMAN_INPUT_REQUEST",
        "runId": step.execution.run_id,
        "stepId": step.name,
        "suspensionType": kind,
        "prompt": prompt,
        "content": content,
        "timeoutSeconds": seconds,
        "variableName": variable,
        "metadata": metadata,
    }
    answer = wait_for(step, kind, request, seconds, memory=memory)
    if not answer.timed_out:
        step.execution.root.pop("refinements")
    return answer
