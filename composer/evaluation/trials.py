"""Scores a saved command by running a case's trials on it. Each trial is rolled back."""

from collections import defaultdict
from itertools import islice
from typing import Any

from django.db import transaction

from chatrooms.core.errors import Refusal
from commands.execution.inputs import input_fields
from commands.execution.running import execute_command
from commands.models import Command
from composer.evaluation.cases import Failed, Row, Trial, Trials
from composer.evaluation.changes import check_changes
from composer.evaluation.inputs import Fill, ways_to_fill
from composer.evaluation.naming import Sighting, is_held
from composer.evaluation.rooms import Room, State
from composer.evaluation.values import as_json

MOST_WAYS = 500


def check_command(room: Room, case: Trials, command_id: str, *, keep: bool = False) -> None:
    """Passes if one way of filling in the inputs is right in every trial. `keep` then runs the first for good."""
    fields = input_fields(room.access(), command_id)
    taken = ", ".join(f"{field.name} ({field.type})" for field in fields) or "nothing"
    furthest, reason = -1, f"it takes {taken}, and the request calls for {', '.join(case.inputs) or 'nothing'}"
    bench = _Bench(room, case, command_id)
    for fill in islice(ways_to_fill(room, case.inputs, fields), MOST_WAYS):
        try:
            bench.check(fill)
            return bench.keep_first(fill) if keep else None
        except Failed as failure:
            if bench.passed > furthest:
                furthest, reason = bench.passed, str(failure)
    raise Failed(reason)


class _Bench:
    def __init__(self, room: Room, case: Trials, command_id: str) -> None:
        self.room = room
        self.trials = case.trials
        self.command_id = command_id
        self.passed = 0
        used = map(str, Command.objects.get(id=command_id).table_ids)
        self.table_ids = {*used, *(room.table(name).id for trial in case.trials for name in trial.changed_tables)}
        self.start = room.state(self.table_ids)

    def check(self, fill: Fill) -> None:
        sightings: dict[str, list[Sighting]] = defaultdict(list)
        self.passed = 0
        for trial in self.trials:
            try:
                output, state = self._try(trial, fill)
            except Failed as failure:
                raise Failed(f"trial {self.passed + 1}: {failure}") from None
            self.passed += 1
            for name, expected in trial.returns.items():
                sightings[f"the output's {name}"].append(Sighting(expected, output or {}, trial.ordered))
            if trial.rows is not None:
                tables = {name: list(records.values()) for name, records in state.items()}
                sightings["one table's rows"].append(Sighting(trial.rows, tables))
        for what, seen in sightings.items():
            if not is_held(seen, self.room.people):
                expected, actual = [each.expected for each in seen], [each.actual for each in seen]
                raise Failed(f"{what} should be {expected} in turn, but it gave {actual}")

    def keep_first(self, fill: Fill) -> None:
        first = self.trials[0]
        for given, person in [*((given, "$me") for given in first.before), (first.given, first.by)]:
            self._run(given, fill, person)

    @transaction.atomic
    def _try(self, trial: Trial, fill: Fill) -> tuple[Any, State]:
        for given in trial.before:
            if isinstance(earlier := self._run(given, fill, "$me"), Refusal):
                raise Failed(f"an earlier run was refused: {earlier.message}")
        outcome = self._run(trial.given, fill, trial.by)
        is_refused = isinstance(outcome, Refusal)
        if is_refused and not trial.refused:
            raise Failed(f"it was refused: {outcome.message}")
        if trial.refused is True and not is_refused:
            raise Failed("it ran, and should be refused")
        state = self.room.state(self.table_ids)
        if trial.rows is None:
            check_changes(self.room, trial, self.start, state)
        transaction.set_rollback(True)
        return None if is_refused else outcome, state

    def _run(self, given: Row, fill: Fill, person: str) -> Any:
        """The output, or the refusal."""
        inputs = fill(as_json(given, self.room.people))
        try:
            return execute_command(self.room.access(person), self.command_id, inputs).output
        except Refusal as refusal:
            if refusal.status >= 500:
                raise
            return refusal
