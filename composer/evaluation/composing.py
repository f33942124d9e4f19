"""Plays the person who asks the composer for a command."""

import time

from composer.evaluation.cases import Case, Failed
from composer.evaluation.results import Result
from composer.evaluation.rooms import Room
from composer.evaluation.trials import check_command
from composer.evaluation.turns import take_turn, transcript_of
from composer.schemas import Resume, TurnInput


def evaluate_command(room: Room, case: Case, result: Result) -> None:
    started = time.monotonic()
    try:
        turn = take_turn(room.access(), TurnInput(message=case.request))
        has_asked = turn.status == "answered"
        if has_asked and not case.declined:
            turn = take_turn(room.access(), TurnInput(message=case.follow_up))
    finally:
        result.measure(room.id, started)
    result.transcript = transcript_of(room.access())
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
    turn = take_turn(room.access(), TurnInput(resume=Resume(decision="approve")))
    if turn.saved is None:
        raise Failed(turn.assistant_message)
    check_command(room, case, turn.saved.command_id)
