"""Plays the person who asks the composer for a command."""

import time

from chatrooms.core.permissions import RoomAccess
from composer.agent.window import read_reply
from composer.evaluation.cases import Case, Failed
from composer.evaluation.results import POLL_SECONDS, Result
from composer.evaluation.rooms import Room
from composer.evaluation.trials import check_command
from composer.models import Turn
from composer.schemas import Json, Resume, TurnInput, TurnResult
from composer.threads.checkpoints import load_checkpoint
from composer.turns.starting import start_turn
from composer.turns.status import turn_status

CLIENT_ID = "evaluation"


def evaluate_command(room: Room, case: Case, result: Result) -> None:
    started = time.monotonic()
    try:
        turn = _take_turn(room.access(), TurnInput(message=case.request))
        has_asked = turn.status == "answered"
        if has_asked and not case.declined:
            turn = _take_turn(room.access(), TurnInput(message=case.follow_up))
    finally:
        result.measure(room.id, started)
    result.transcript = _transcript(turn.thread_id)
    result.made = turn.draft
    result.reached_card = turn.pending_approval is not None

    if case.declined:
        if result.reached_card:
            raise Failed("it offered a command, and should decline")
        return
    if turn.pending_approval is None:
        raise Failed(f"it offered no command, and said: {turn.assistant_message}")
    if case.must_ask and not has_asked:
        raise Failed("it guessed, and should ask first")
    if turn.pending_approval.command_id != room.commands.get(case.edits or ""):
        raise Failed(f"it does not replace {case.edits}" if case.edits else "it replaces a saved command")
    turn = _take_turn(room.access(), TurnInput(resume=Resume(decision="approve")))
    if turn.saved is None:
        raise Failed(turn.assistant_message)
    check_command(room, case, turn.saved.command_id)


def _take_turn(access: RoomAccess, said: TurnInput) -> TurnResult:
    handle = start_turn(access, CLIENT_ID, said)
    while (status := turn_status(handle.thread_id, handle.turn_id)).state == "running":
        time.sleep(POLL_SECONDS)
    if status.result is None or status.result.status == "failed":
        raise Failed(f"the turn failed: {Turn.objects.get(id=handle.turn_id).cause}")
    return status.result


def _transcript(thread_id: str) -> list[Json]:
    messages = []
    for entry in load_checkpoint(thread_id).entries:
        calls = [
            {"tool": call.tool_name, "arguments": call.args, "result": entry.results.get(call.tool_call_id)}
            for call in (read_reply(entry.reply).tool_calls if entry.reply else ())
        ]
        messages.append({"role": entry.role, "text": entry.text, "calls": calls})
    return messages
