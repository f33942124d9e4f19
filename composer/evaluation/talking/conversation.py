"""Plays the person through each step of a conversation with the assistant."""

import time
from collections.abc import Iterable, Sequence
from typing import Any

from composer.evaluation.cases import Conversation, Failed, Step
from composer.evaluation.changes import check_changes
from composer.evaluation.naming import Sighting, is_held
from composer.evaluation.results import Result
from composer.evaluation.rooms import Room, State
from composer.evaluation.talking.answers import Rows, as_rows, holds, read_rows
from composer.evaluation.talking.checks import run_check
from composer.evaluation.turns import CLIENT_ID, take_turn, transcript_of
from composer.schemas import PendingApproval, Resume, ShownAnswer, ShownCard, TurnInput, TurnResult
from composer.transcript import Transcript


def evaluate_conversation(room: Room, case: Conversation, result: Result) -> None:
    person = Person(room, case.by, result)
    result.has_follow_ups, result.has_refusal = bool(case.then), any(s.declined or s.refused for s in case.steps)
    try:
        for number, step in enumerate(case.steps, 1):
            try:
                person.take(step)
            except Failed as failure:
                raise Failed(f"step {number}: {failure}" if case.then else str(failure)) from None
    finally:
        result.transcript = transcript_of(room.access(case.by))


class Person:
    def __init__(self, room: Room, name: str, result: Result) -> None:
        self.room = room
        self.name = name
        self.result = result
        self.start = room.state()
        self.started = time.monotonic()

    @property
    def transcript(self) -> Transcript:
        return Transcript(self.room.access(self.name), CLIENT_ID)

    def take(self, step: Step) -> None:
        turn = self._request(step) if step.request else None
        is_offered = turn is not None and turn.status == "awaiting_approval"
        if turn and step.declined:
            if is_offered or turn.answers:
                raise Failed(f"it gave {'a card' if is_offered else 'an answer'}, and should reply in words alone")
        elif turn and step.is_question:
            self._check_answer(step, turn)
        elif turn and not is_offered and not step.refused:
            raise Failed(f"it offered no card, and said: {turn.assistant_message}")
        elif is_offered or not turn:
            self._decide(step)

    def _request(self, step: Step) -> TurnResult:
        calls = self.result.model_calls
        turn = self._say(message=step.request)
        has_asked = _is_a_question(turn)
        if has_asked and not (step.declined or step.refused):
            turn = self._say(message=step.follow_up)
        if turn.answers or turn.status == "awaiting_approval":
            self.result.reached_card = True
            self.result.calls_per_request.append(self.result.model_calls - calls)
        if step.must_ask and not has_asked:
            raise Failed("it guessed, and should ask first")
        return turn

    def _say(self, message: str | None = None, resume: Resume | None = None) -> TurnResult:
        try:
            return take_turn(self.room.access(self.name), TurnInput(mode="assistant", message=message, resume=resume))
        finally:
            self.result.measure(self.room.id, self.started)

    def _check_answer(self, step: Step, turn: TurnResult) -> None:
        expected = [as_rows(each) for each in (step.answer, *step.also)]
        if turn.status == "awaiting_approval":
            return self._check_report(expected, turn)
        if not turn.answers:
            raise Failed(f"it gave no answer, and said: {turn.assistant_message}")
        answers = self._with_picks(step, turn.answers)
        if step.no_match:
            if not any(note.used is None for answer in answers for note in answer.notes):
                raise Failed("it did not say that nothing matches")
            return None
        if failed := next((answer.error for answer in answers if answer.error), None):
            raise Failed(f"the query failed: {failed['message']}")
        found = [(read_rows(self.room.access(self.name), answer.query or {}), answer.chart) for answer in answers]
        if len(found) > 1 and all(len(rows) == 1 for rows, _chart in found):
            found.append(([[cell for rows, _chart in found for cell in rows[0]]], "auto"))
        right = [chart for rows, chart in found if self._is_among(expected, rows, step.ordered)]
        if not right:
            raise Failed(f"the answer is {found[0][0]}, and should be {step.answer}")
        if step.chart not in (None, *right):
            raise Failed(f"it is shown as {right[0]}, and should be {step.chart}")
        return None

    def _is_among(self, expected: Iterable[Rows], rows: Rows, ordered: bool) -> bool:
        return any(holds(each, rows, self.room.people, ordered=ordered) for each in expected)

    def _check_report(self, expected: Sequence[Rows], turn: TurnResult) -> None:
        """A saved command that only reads can answer a question too."""
        card = turn.pending_approval
        run = self._approve().run if isinstance(card, ShownCard) and card.action == "run_command" else None
        if run is None or run["effect_count"]:
            raise Failed("it offered a card, and should answer")
        for rows in expected:
            named = [{str(place): value for place, value in enumerate(row)} for row in rows]
            forms = [[named], *(rows if len(rows) == 1 else ())]
            if any(
                all(is_held([Sighting(one, run["output"] or {})], self.room.people) for one in form) for form in forms
            ):
                return
        raise Failed(f"the command's output is {run['output']}, and should be {expected[0]}")

    def _with_picks(self, step: Step, answers: list[ShownAnswer]) -> list[ShownAnswer]:
        self._pick_values(step, answers)
        transcript, ids = self.transcript, {answer.id for answer in answers}
        again = [transcript.answer(each, rows=True) for each in transcript.checkpoint.answers if each.id in ids]
        return again if step.picks else answers

    def _pick_values(self, step: Step, shown: Sequence[ShownAnswer | ShownCard]) -> None:
        for note in (note for each in shown for note in each.notes):
            if picked := next((value for value in note.near if value in step.picks), None):
                self.transcript.pick_value(note.column_id, note.text, picked)

    def _decide(self, step: Step) -> None:
        waiting = self.transcript.card
        if waiting is None:
            raise Failed("no card is waiting")
        if step.uses and (waiting.action, waiting.title) != ("run_command", step.uses):
            raise Failed(f"it does not run the saved command {step.uses}")
        if step.card != "approve":
            if step.card == "reject":
                self._say(resume=Resume(decision="reject"))
            return
        before, shown = self.room.state(), self._picked_card(step)
        if (step.changed_tables or step.restored) and _builds(shown) and waiting.action != "undo_plan":
            raise Failed("it changes the room's structure, and should only change records")
        turn = self._approve(shown)
        if turn.status in ("applied", "saved") and step.refused:
            raise Failed("it was done, and should be refused")
        if turn.status not in ("applied", "saved") and not step.refused:
            card = turn.pending_approval
            why = isinstance(card, ShownCard) and (card.refusal or card.asked_again)
            raise Failed(f"the card could not be approved: {why['message'] if why else turn.assistant_message}")
        self._check_effects(step, before)

    def _picked_card(self, step: Step) -> ShownCard | None:
        shown = self.transcript.shown_card()
        if shown is None or not step.picks:
            return shown
        self._pick_values(step, [shown])
        for miss in shown.unmatched:
            chosen = [each.value for pick in step.picks for each in miss.candidates if pick in each.label]
            _put(shown.inputs, miss.path, chosen[0] if chosen else miss.text)
        return self.transcript.revise_card(shown.approval_id, shown.inputs) if shown.kind == "run" else shown

    def _approve(self, shown: ShownCard | None = None) -> TurnResult:
        return self._say(resume=Resume(decision="approve", fingerprint=shown.fingerprint if shown else None))

    def _check_effects(self, step: Step, before: State) -> None:
        if step.restored and self.room.state() != self.start:
            raise Failed("the room is not as it was at the start")
        if step.changed_tables:
            check_changes(self.room, step, before, self.room.state())
        for number, check in enumerate(step.checks, 1):
            try:
                run_check(self.room, check)
            except Failed as failure:
                raise Failed(f"check {number}: {failure}") from None


def _is_a_question(turn: TurnResult) -> bool:
    """A form with a required input left blank asks for it."""
    card: PendingApproval | ShownCard | None = turn.pending_approval
    if turn.status == "answered":
        return not turn.answers
    errors = (card.refusal or {}).get("errors", ()) if isinstance(card, ShownCard) else ()
    return any(error.get("error") == "missing_input" for error in errors)


def _builds(shown: ShownCard | None) -> bool:
    return shown is None or any(change["kind"] not in ("records", "run") for change in shown.changes)


def _put(inputs: Any, path: str, value: object) -> None:
    *way, last = (int(part) if part.isdigit() else part for part in path.replace("]", "").replace("[", ".").split("."))
    for part in way:
        inputs = inputs[part]
    inputs[last] = value
