"""Waiting without holding anything: a step raises `Suspended`, and starts again when the run is woken."""

import asyncio
import time
import uuid
from dataclasses import dataclass
from datetime import UTC, datetime

from composer.workflows.engine.frames import Frame
from composer.workflows.engine.memory import Node
from composer.workflows.engine.step_run import StepRun
from composer.workflows.engine.store import storable
from composer.workflows.failures import Suspended
from composer.workflows.models import Wait

# A pause this short is not worth parking a run for. Taking it on again reads all its state, so that counts too.
LONGEST_SLEEP_SECONDS = 0.1
SLEEP_SECONDS_PER_NODE = 0.0001
CONFIRMATION = "command_confirmation"


@dataclass(frozen=True)
class Answer:
    approved: bool = False
    user_input: str = ""
    edited_content: str = ""
    feedback: str = ""
    timed_out: bool = False
    by_starter: bool = True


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
    memory, journal = memory or step.memory, step.journal
    if "wait" not in memory.values:
        expires = time.time() + seconds if seconds else None
        memory.set(wait=str(uuid.uuid4()), expires=expires)
        wait = Wait(
            id=memory.get("wait"),
            run=journal.run,
            step_id=step.name,
            kind=kind,
            signal_name=storable(signal_name),
            expires_at=datetime.fromtimestamp(expires, UTC) if expires else None,
        )
        journal.pending.opened_waits.append(wait)
        journal.emit(announcement)
        journal.commit_soon()
    if memory.get("wait") not in journal.answers:
        raise Suspended(memory.get("expires"))
    wait_id = memory.pop("wait")
    journal.pending.closed_waits.append(wait_id)
    return Answer(**journal.answers[wait_id])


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
    request = {
        "type": "HUMAN_INPUT_REQUEST",
        "runId": step.execution.run_id,
        "stepId": step.name,
        "suspensionType": kind,
        "prompt": prompt,
        "content": content,
        "timeoutSeconds": seconds,
        "variableName": variable,
        "metadata": metadata or ({"variable": variable} if variable else {}),
    }
    answer = wait_for(step, kind, request, seconds, memory=memory)
    if not answer.timed_out:
        step.execution.root.pop("refinements")
    return answer
