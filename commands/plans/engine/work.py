"""What a plan and its undo share: one transaction, steps in any order, and the checks at the end."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from uuid import UUID, uuid4

from django.db import transaction

from chatrooms.core.errors import Refusal
from chatrooms.core.permissions import RoomAccess
from chatrooms.tables.changes.dependencies import recompile_dependents
from chatrooms.tables.changes.stand_ins import rehearsing
from chatrooms.tables.changes.transaction import SchemaChange, combined_change
from chatrooms.tables.permissions import managed_ids
from chatrooms.tables.rehearsal import rehearsal
from chatrooms.tables.schema.loading import refreshed
from commands.plans.engine.entries import Entry
from commands.plans.engine.problems import Problems
from commands.plans.parts.base import Part, Thing, read_things
from commands.plans.parts.tables import COLUMNS, TABLES
from commands.plans.schemas import Change, PlanProblem


@dataclass(eq=False)
class Step:
    stage: int
    entry: Entry | None
    act: Callable[[RoomAccess], object]
    path: str = ""
    """Where its problems are, if it has no entry."""
    is_retried: bool = True
    """False for writes, which must come at their own stage."""
    is_wanted: Callable[[], bool] = lambda: True
    refusal: Refusal | None = None
    tried_at: int = -1


class Work:
    def __init__(self, access: RoomAccess, change: SchemaChange) -> None:
        self.id = uuid4()
        self.change, self.before = change, change.snapshot
        self.access = refreshed(access)
        self.problems = Problems()
        self.entries: list[Entry] = []
        self.run_ids: list[UUID] = []
        self.written: list[Change] = []
        """The changes that the plan's runs made."""
        self.rehearsal = rehearsal.get()

    @property
    def sound(self) -> list[Entry]:
        return [entry for entry in self.entries if not entry.failed]

    def refuse(self, entry: Entry, refusal: Refusal) -> None:
        entry.failed = True
        self.problems.add(entry.path, refusal, name=entry.label, within=partial(entry.part.written_path, entry.written))

    def needs_records(self) -> None:
        """Call it before any step. A rehearsal otherwise works on empty copies of the tables."""
        if self.rehearsal and not self.rehearsal.is_blind:
            self.rehearsal.with_records = True

    def lock(self, written_ids: Collection[str]) -> None:
        """All in one go, in the writers' order, so that no writer can be caught in a deadlock."""
        named = {entry.thing_id for entry in self.sound if entry.part is TABLES}
        targets = [entry.given.get("table") for entry in self.sound if entry.part is COLUMNS]
        named |= {table.id for table in self.before.tables if table.name in targets}
        managed = managed_ids(self.access, self.before)
        written = managed.intersection(written_ids)
        referrers = [table.id for table in self.before.tables if table.linked_table_ids & written]
        self.change.lock(named & managed | written, also=referrers)

    def rename(self) -> None:
        """Give everything its new name, and then read it, so that old and new values name other things alike."""
        existing = [entry for entry in self.sound if entry.old_name is not None]
        wanted = {(e.part, e.table, e.name.lower()) for e in self.sound if not e.remove and e.part.name_key == "name"}
        moved = {entry: entry.name for entry in existing if entry.is_renamed}
        for entry in existing:
            if entry.remove and not entry.part.is_single and (entry.part, entry.table, entry.name.lower()) in wanted:
                moved[entry] = f"{entry.name[:180]} (removed)"
        originals = self._read(moved)
        # Two things may swap their names.
        for entry in moved:
            entry.part.rename(self.access, entry.thing_id, uuid4().hex)
        for entry, name in moved.items():
            with self.attempt(entry):
                entry.part.rename_if_free(self.access, entry.thing_id, name)
        if moved:
            self.change.reload()
            self.access = refreshed(self.access)
        for entry, thing in self._read(existing).items():
            if original := originals.get(entry):
                named = {"name": entry.old_name}
                thing = replace(original, value=thing.value | named, state=thing.state | named)
            entry.old = thing

    def read_new(self) -> None:
        for entry, thing in self._read(e for e in self.sound if e.thing_id and not e.remove).items():
            entry.new = thing

    def _read(self, entries: Iterable[Entry]) -> dict[Entry, Thing]:
        by_part = defaultdict[Part, dict[str, Entry]](dict)
        for entry in entries:
            by_part[entry.part][entry.thing_id] = entry
        return {
            by_id[id_]: thing
            for part, by_id in by_part.items()
            for id_, thing in read_things(self.access, part, by_id.keys()).items()
        }

    @contextmanager
    def attempt(self, entry: Entry) -> Iterator[None]:
        try:
            with transaction.atomic():
                yield
        except Refusal as refusal:
            self.refuse(entry, _own_fault(refusal))

    def take(self, steps: list[Step]) -> None:
        """A step that is refused is tried again once another has succeeded, since it may have needed that one."""
        waiting: list[Step] = []
        done = 0
        for stage in sorted({step.stage for step in steps}):
            waiting += [step for step in steps if step.stage == stage]
            if not all(step.is_retried for step in waiting):
                # Writes can be undone only in the structure that they were made in, so that is final by now.
                self._give_up([step for step in waiting if step.entry and step.entry.is_structure])
            while ready := [s for s in waiting if s.tried_at < done and not (s.entry and s.entry.failed)]:
                for step in ready:
                    step.tried_at = done
                    if step.is_wanted():
                        self._try(step)
                        done += step.refusal is None
                    if not step.is_retried:
                        self._give_up([step])
                waiting = [step for step in waiting if step.refusal and step.is_retried]
        self._give_up(waiting)

    def _give_up(self, steps: list[Step]) -> None:
        for step in steps:
            if step.refusal and step.entry is None:
                self.problems.add(step.path, step.refusal)
            elif step.refusal and step.entry and not step.entry.failed:
                self.refuse(step.entry, step.refusal)

    def _try(self, step: Step) -> None:
        try:
            with transaction.atomic():
                step.act(self.access)
            step.refusal = None
            self.access = refreshed(self.access)
        except Refusal as refusal:
            step.refusal = _own_fault(refusal)

    def check_dependents(self) -> None:
        """Everything that the plan left alone must still work."""
        for entry in self.sound:
            if entry.remove and entry.old:
                with self.attempt(entry):
                    entry.part.require_unused(self.access, self.before, entry.old)
        change = self.change
        snapshot, checks = change.reload(), [*change.last_checks.items()]
        self.access = refreshed(self.access)
        owners = {entry.thing_id: entry for entry in self.sound}
        for owner_id, check in checks:
            if (owner := owners.get(owner_id)) and not owner.remove:
                with self.attempt(owner):
                    check(snapshot)
        try:
            with transaction.atomic():
                recompile_dependents(self.access, snapshot, change.table_ids)
        except Refusal as refusal:
            self._report_broken(_own_fault(refusal))
        change.last_checks.clear()
        change.table_ids.clear()
        self._drop_echoes()

    def _report_broken(self, refusal: Refusal) -> None:
        told = {each["id"] for problem in self.problems.found for each in problem.dependents}
        if not (self.problems and {each["id"] for each in refusal.extra.get("dependents", ())} <= told):
            causes = [entry for entry in self.sound if entry.converts] or [e for e in self.sound if e.part is TABLES]
            place = (causes[0].path, causes[0].label) if len(causes) == 1 else ("tables", "")
            self.problems.add(place[0], refusal, name=place[1])

    def _drop_echoes(self) -> None:
        """A thing that was refused is then missing for whatever uses it, and that is no second problem."""
        failed = [entry for entry in self.entries if entry.failed]
        stale = {entry.thing_id for entry in failed}
        absent = {e: re.compile(rf"(?<!\w){re.escape(e.name)}(?!\w)") for e in failed if e.is_new and e.name}

        def is_echo(problem: PlanProblem) -> bool:
            if problem.dependents:
                return {each["id"] for each in problem.dependents} <= stale
            return any(
                problem.error == f"unknown_{entry.part.kind}"
                and problem.name != entry.label
                and name.search(problem.message)
                for entry, name in absent.items()
            )

        self.problems.drop(is_echo)


@contextmanager
def working(access: RoomAccess, *, rehearse: bool, is_blind: bool = False) -> Iterator[Work]:
    """With `rehearse`, all of it is rolled back. `is_blind` keeps the room's records out of a rehearsal."""
    access.require_writable()
    with (
        rehearsing(access, is_blind=is_blind) if rehearse else nullcontext() as current,
        combined_change(access) as change,
    ):
        if current:
            current.real = change.snapshot
        yield Work(access, change)


def _own_fault(refusal: Refusal) -> Refusal:
    """A busy or failing server is no problem of the plan's."""
    if refusal.status >= 500:
        raise refusal
    return refusal
