"""Plays the person who asks the `auto` workflow for a process, and then takes part in it."""

import time
from collections import deque

from chatrooms.core.auth.credentials import Caller
from composer.evaluation.cases import Case, Failed, Setting, Trial
from composer.evaluation.changes import check_changes
from composer.evaluation.pacing import pause
from composer.evaluation.results import Result
from composer.evaluation.rooms import Room
from composer.workflows.engine.waits import CONFIRMATION
from composer.workflows.language.fences import yaml_in
from composer.workflows.models import ACTIVE, Status, Wait
from composer.workflows.runs import control
from composer.workflows.runs.starting import start_run
from composer.workflows.schemas import ChatRequest, ResumeRequest, SignalRequest, StopRequest
from composer.workflows.storage.following import newest_frames

CARD_STEP = "show_for_approval"
PATIENCE_SECONDS = 1500


def evaluate_workflow(room: Room, setting: Setting, case: Case, result: Result) -> None:
    started = time.monotonic()
    with _Run(room, case.request, workflow="auto") as run:
        card = run.next_wait()
        result.measure(room.id, started)
        if card and card.step_id == CARD_STEP:
            result.reached_card = True
            result.made = run.card_yaml()
            if case.declined:
                raise Failed("it wrote a workflow, and should answer directly")
            run.answer(card, True)
        elif not case.declined:
            raise Failed(f"it wrote no workflow: {run.run.error or run.run.output}")
        run.check(case.trials[0], 1)
    for number, trial in enumerate(case.trials[1:], 2):
        # A workflow commits as it goes, so each trial needs a room of its own.
        with _Run(Room(setting), trial.input or "", workflow_yaml=result.made) as run:
            run.check(trial, number)


class _Run:
    def __init__(self, room: Room, prompt: str, **choice: str) -> None:
        self.room = room
        self.start = room.state()
        self.caller = Caller(room.access().user_id)
        request = ChatRequest.model_validate({"prompt": prompt, "chatroom_id": room.id, **choice})
        self.run = start_run(self.caller, request)
        self.ids = {"actor_id": str(self.run.id), "run_id": str(self.run.id)}
        self.deadline = time.monotonic() + PATIENCE_SECONDS

    def __enter__(self) -> "_Run":
        return self

    def __exit__(self, *_: object) -> None:
        self.run.refresh_from_db()
        if self.run.status in ACTIVE:
            control.stop(self.caller, StopRequest.model_validate(self.ids))

    def next_wait(self) -> Wait | None:
        """What the run needs of a person next, or None once it has ended."""
        started = time.monotonic()
        while time.monotonic() < self.deadline:
            self.run.refresh_from_db()
            if self.run.status not in ACTIVE:
                return None
            wait = control.open_waits(self.run).first()
            if wait and wait.kind == CONFIRMATION:
                self.answer(wait, True)
            elif wait:
                return wait
            pause(started)
        raise Failed(f"the run did not end in {PATIENCE_SECONDS} s")

    def card_yaml(self) -> str:
        requests = (frame for frame in newest_frames(self.run.id) if frame["type"] == "HUMAN_INPUT_REQUEST")
        return yaml_in(next(requests)["content"])

    def answer(self, wait: Wait, answer: bool | str) -> None:
        fields = {**self.ids, "step_id": wait.step_id}
        if wait.signal_name:
            signal = {**fields, "signal_name": wait.signal_name, "payload": answer}
            control.signal(self.caller, SignalRequest.model_validate(signal))
        else:
            reply = {"approved": answer} if isinstance(answer, bool) else {"approved": True, "user_input": answer}
            control.resume(self.caller, ResumeRequest.model_validate({**fields, **reply}))

    def check(self, trial: Trial, number: int) -> None:
        try:
            self._take_part(trial)
            self._check_ending(trial)
            check_changes(self.room, trial, self.start, self.room.state())
        except Failed as failure:
            raise Failed(f"trial {number}: {failure}") from None

    def _take_part(self, trial: Trial) -> None:
        answers = deque(trial.answers)
        while wait := self.next_wait():
            if wait.step_id == CARD_STEP:
                raise Failed("the workflow could not start, and the planner wrote another")
            if not answers or isinstance(answers[0], bool) != (wait.kind == "human_approval"):
                raise Failed(f"the step {wait.step_id} ({wait.kind}) waits, with the answers {list(answers)} to give")
            self.answer(wait, answers.popleft())
        if answers:
            raise Failed(f"it never asked for the answers {list(answers)}. {self.run.error}".strip())

    def _check_ending(self, trial: Trial) -> None:
        has_failed = self.run.status != Status.COMPLETED
        if has_failed and not (trial.refused or False in trial.answers):
            raise Failed(f"the run failed: {self.run.error}")
        if trial.refused is True and not has_failed:
            raise Failed("the run finished, and should fail")
        output = self.run.output.strip()
        if trial.equals is not None and output != trial.equals.strip():
            raise Failed(f"the output is {output!r}, and should be {trial.equals!r}")
        for text in [*trial.contains, *trial.lacks]:
            if (text.casefold() in output.casefold()) != (text in trial.contains):
                raise Failed(f"the output {output!r} should {'hold' if text in trial.contains else 'lack'} {text!r}")
