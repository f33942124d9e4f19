"""The cards that make a run: of a saved command, of steps that are not saved, and of an undo."""

from collections.abc import Sequence
from functools import cached_property
from typing import Any
from uuid import UUID

from django.utils.translation import gettext as _

from chatrooms.core.errors import Refusal
from chatrooms.core.errors.writes import INVALID_INPUTS
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.values import describe_files
from chatrooms.tables.writes.requests import Witness
from chatrooms.tables.writes.schemas import RunResult
from chatrooms.tables.writes.undo.undoing import undo_run
from commands.authoring.catalog import namer_for
from commands.execution.loading import Runnable, load_command
from commands.execution.matching import Miss, input_labels, match_inputs
from commands.execution.once import check_once, run_once
from commands.execution.running import dry_run_command, execute_command
from commands.language.compiler import Compilation
from commands.language.description import Narrator
from commands.language.input_fields import InputField
from commands.language.inputs.values import read_inputs
from commands.permissions import manages_all, require_runner
from commands.schemas import Line
from composer.assistant.actions import Offer, error_of
from composer.assistant.fingerprints import Changed, Fingerprint, digest, this_moment
from composer.assistant.texts import match_texts
from composer.schemas import Candidate, DryRun, Json, ShownCard, TextNote, Unmatched

SOURCE = "assistant"


class RunAction:
    may_try = True

    def __init__(self, offer: Offer) -> None:
        self.offer = offer
        self.access = offer.access
        self.request = offer.card.request
        self.reader = Reader(offer.access)

    @property
    def fields(self) -> Sequence[InputField]:
        return ()

    @property
    def subject(self) -> Any:
        """What the card stands for, besides its changes."""
        return self.offer.card.number

    def describe(self, shown: ShownCard) -> None:
        pass

    def run(self, inputs: Json, witness: Witness | None, *, dry_run: bool) -> RunResult:
        raise NotImplementedError

    def show(self, shown: ShownCard) -> None:
        self.describe(shown)
        shown.inputs, misses = self._inputs()
        shown.labels = input_labels(self.reader, self.fields, shown.inputs)
        shown.unmatched = list(map(_unmatched, misses))
        values = self._read(shown.inputs, misses)
        moment, changes = this_moment(), list[str]()
        if self.may_try:
            try:
                trial = self.run(shown.inputs, Witness(moment, changes.append), dry_run=True)
            except Refusal as refusal:
                shown.dry_run = DryRun(status="failed", error=error_of(refusal))
                raise
            shown.dry_run = DryRun(**trial.model_dump(exclude={"run_id"}))
        shown.fingerprint = str(Fingerprint(moment, digest([self.subject, *changes[-1:]]), digest(values)))

    def apply(self, fingerprint: str | None, *, has_own_inputs: bool) -> Json:
        inputs, misses = self._inputs()
        values, shown = self._read(inputs, misses), Fingerprint.read(fingerprint)
        if not has_own_inputs and digest(values) != shown.inputs:
            raise Changed
        witness = Witness(shown.now, lambda changes: shown.require([self.subject, changes])) if self.may_try else None
        if witness is None:
            shown.require([self.subject])
        result = self.run(inputs, witness, dry_run=False)
        return {"run_id": str(result.run_id), "run": result.model_dump(mode="json")}

    def _inputs(self) -> tuple[Json, list[Miss]]:
        given = self.request.get("inputs", {}) if self.offer.inputs is None else self.offer.inputs
        return match_inputs(self.reader, self.fields, given)

    def _read(self, inputs: Json, misses: list[Miss]) -> Json:
        if misses:
            raise INVALID_INPUTS(" ".join(_unmatched(miss).message for miss in misses[:3]))
        room_id, user_id = self.access.room_id, self.access.user_id
        return read_inputs(self.fields, inputs, lambda ids: describe_files(room_id, ids, user_id))

    def _steps(self, compilation: Compilation) -> list[Json]:
        namer = namer_for(self.reader.snapshot, compilation.direct_callee_ids)
        lines = Narrator.of(compilation.stored, compilation, namer).steps()
        return [Line(**vars(line)).model_dump() for line in lines]


def _unmatched(miss: Miss) -> Unmatched:
    several, none = _("More than one matches “{text}”. Pick one."), _("Nothing matches “{text}”. Pick one.")
    return Unmatched(
        path=miss.path,
        text=miss.text,
        candidates=[Candidate(value=value, label=label) for value, label in miss.candidates],
        message=(several if miss.is_ambiguous else none).format(text=miss.text),
    )


class RunCommand(RunAction):
    @cached_property
    def runnable(self) -> Runnable:
        runnable = load_command(self.access, self.offer.card.command_id or "")
        require_runner(self.access, runnable.snapshot, runnable.command)
        return runnable

    @property
    def may_try(self) -> bool:  # type: ignore[override]
        return manages_all(self.access, self.runnable.snapshot, self.runnable.command.table_ids)

    @property
    def fields(self) -> Sequence[InputField]:
        return self.runnable.compilation.inputs

    @property
    def subject(self) -> Any:
        return [super().subject, self.runnable.revision.number]

    def describe(self, shown: ShownCard) -> None:
        shown.steps = self._steps(self.runnable.compilation)
        shown.title, shown.command_id = self.runnable.command.name, self.offer.card.command_id

    def run(self, inputs: Json, witness: Witness | None, *, dry_run: bool) -> RunResult:
        if dry_run:
            return dry_run_command(self.access, self.runnable.command.id, inputs, witness=witness)
        return execute_command(self.access, self.runnable.command.id, inputs, witness=witness, source=SOURCE)


class RunOnce(RunAction):
    @cached_property
    def matched(self) -> tuple[Json, list[TextNote]]:
        return match_texts(self.reader, self.request["definition"], self.offer.picks)

    @cached_property
    def compilation(self) -> Compilation:
        return check_once(self.reader, self.matched[0])

    @property
    def fields(self) -> Sequence[InputField]:
        return self.compilation.inputs

    def describe(self, shown: ShownCard) -> None:
        shown.steps, shown.notes = self._steps(self.compilation), self.matched[1]

    def run(self, inputs: Json, witness: Witness | None, *, dry_run: bool) -> RunResult:
        title, definition = self.offer.card.title, self.matched[0]
        return run_once(self.access, title, definition, inputs, dry_run=dry_run, witness=witness, source=SOURCE)


class UndoRun(RunAction):
    def run(self, inputs: Json, witness: Witness | None, *, dry_run: bool) -> RunResult:
        return undo_run(self.access, UUID(self.request["run_id"]), dry_run=dry_run, witness=witness, source=SOURCE)
