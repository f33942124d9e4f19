"""Carries a plan out, says what it did, and puts that in the room's history."""

from collections.abc import Iterable
from dataclasses import dataclass
from hashlib import sha256

from django.utils.translation import gettext as _

from chatrooms.core import json
from chatrooms.core.errors import Refusal
from chatrooms.core.errors.plans import STALE_PLAN
from chatrooms.tables.sql import fetch_column
from commands.plans.engine.changes import Comparison
from commands.plans.engine.entries import Draft, Entry
from commands.plans.engine.journal import Item, Journal
from commands.plans.engine.matching import match
from commands.plans.engine.steps import steps_of
from commands.plans.engine.work import Step, Work
from commands.plans.engine.writes import write_steps
from commands.plans.models import AppliedPlan
from commands.plans.parts.tables import COLUMNS
from commands.plans.schemas import Change, Object

_UNCOUNTED: dict[str, bool | set[str]] = {"text": True, "details": True, "facts": {"converted"}}
"""A conversion does the same however many values there are by then."""


def prepare(work: Work, draft: Draft) -> None:
    """Afterwards each entry has the thing that it stands for, under its new name."""
    work.entries = draft.entries
    match(work, draft)
    in_run = [table.id for table in work.before.tables if draft.run_names(table.name)]
    work.lock([*in_run, *(table.thing_id for table in draft.records)])
    work.rename()


def carry_out(work: Work, draft: Draft, more: Iterable[Step] = ()) -> Comparison:
    """Any problems are left in `work.problems`."""
    steps = [*steps_of(work, draft), *more, *write_steps(work, draft)]
    comparison = Comparison(work)
    work.take(steps)
    work.check_dependents()
    return comparison


@dataclass
class Outcome:
    work: Work
    draft: Draft
    by_entry: dict[Entry, Change]

    @property
    def changes(self) -> list[Change]:
        return [*self.by_entry.values(), *self.work.written]

    @property
    def fingerprint(self) -> str:
        told = [change.model_dump(exclude=_UNCOUNTED) for change in self.changes]
        things = [(entry.old and entry.old.id, entry.new and entry.new.secrets) for entry in self.by_entry]
        # Writes could be made twice, so each time that they are applied outdates the previews before it.
        earlier = AppliedPlan.objects.filter(chatroom=self.work.access.room_id, writes_digest=self._writes_digest)
        times = earlier.count() if self._writes_digest else 0
        return _digest([self.work.access.room_id, told, things, self._writes_digest, times])

    @property
    def _writes_digest(self) -> str:
        records = [(table.name, each) for table, each in self.draft.records.items()]
        return _digest([records, self.draft.run]) if records or self.draft.run else ""

    def require(self, fingerprint: str | None) -> None:
        if fingerprint is not None and fingerprint != self.fingerprint:
            raise stale()

    def record(self, source: str, origins: dict[str, Object | None] | None = None) -> AppliedPlan:
        work = self.work
        changed = [entry for entry in work.sound if entry in self.by_entry or (entry.new and not entry.old)]
        reshaped = {entry.table_id for entry in changed if entry.part is COLUMNS} & work.before.table_ids
        orders = {id_: list(work.before.table(id_).value_keys) for id_ in reshaped}
        return AppliedPlan.objects.create(
            id=work.id,
            chatroom_id=work.access.room_id,
            user_id=work.access.user_id,
            title=self.draft.title,
            source=source,
            changes=[change.stored() for change in self.changes],
            run_ids=work.run_ids,
            writes_digest=self._writes_digest,
            sealed_journal=Journal(list(map(Item.of, changed)), orders, origins or {}).sealed(),
            last_run_number=fetch_column("SELECT nextval('writes_run_number')")[0],
        )


def stale() -> Refusal:
    return STALE_PLAN(_("The room has changed, and this would no longer do what was previewed. Preview it again."))


def _digest(value: object) -> str:
    return sha256(json.dumps(value)).hexdigest()[:32]
