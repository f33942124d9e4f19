"""Taking a turn as a client would."""

import time

from chatrooms.core.permissions import RoomAccess
from composer.agent.window import read_reply
from composer.evaluation.cases import Failed
from composer.evaluation.pacing import pause
from composer.models import Turn
from composer.schemas import Json, TurnInput, TurnResult
from composer.threads.addresses import ThreadAddress
from composer.threads.checkpoints import load_checkpoint
from composer.turns.starting import start_turn
from composer.turns.status import turn_status

CLIENT_ID = "evaluation"


def take_turn(access: RoomAccess, said: TurnInput) -> TurnResult:
    started, handle = time.monotonic(), start_turn(access, CLIENT_ID, said)
    while (status := turn_status(handle.thread_id, handle.turn_id)).state == "running":
        pause(started)
    if status.result is None or status.result.status == "failed":
        raise Failed(f"the turn failed: {Turn.objects.get(id=handle.turn_id).cause}")
    return status.result


def transcript_of(access: RoomAccess) -> list[Json]:
    messages = []
    for entry in load_checkpoint(ThreadAddress.of(access, CLIENT_ID).id).entries:
        calls = [
            {"tool": call.tool_name, "arguments": call.args, "result": entry.results.get(call.tool_call_id)}
            for call in (read_reply(entry.reply).tool_calls if entry.reply else ())
        ]
        messages.append({"role": entry.role, "text": entry.note or entry.text, "calls": calls})
    return messages
