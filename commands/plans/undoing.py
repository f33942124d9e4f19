"""Undoing a plan: its steps the other way round, through the same services and so with the same rights."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from uuid import UUID

from django.conf import settings
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext as _

from chatrooms.core.errors.common import FORBIDDEN, NOT_FOUND
from chatrooms.core.errors.plans import NEEDS_APPROVAL
from chatrooms.core.errors.writes import NOT_UNDOABLE, UNDO_CONFLICT
from chatrooms.core.permissions import RoomAccess
from chatrooms.tables.changes.hooks import follow_options
from chatrooms.tables.changes.restoring import restore
from chatrooms.tables.changes.stand_ins import stand_in
from chatrooms.tables.models import Table
from chatrooms.tables.schema.loading import room_snapshot
from chatrooms.tables.sql import fetch_column, retries_deadlocks
from chatrooms.tables.writes.log.effects import LEFT_A_MARK
from chatrooms.tables.writes.models import Run
from chatrooms.tables.writes.undo.undoing import undo_run
from commands.models import Command
from commands.permissions import can_edit
from commands.plans.applying import told
from commands.plans.engine import conflicts, writes
from commands.plans.engine.changes import Comparison
from commands.plans.engine.entries import Entry
from commands.plans.engine.journal import Item, Journal, kept_values_sql, oldest_undoable
from commands.plans.engine.steps import removal_steps
from commands.plans.engine.work import Step, Work, working
from commands.plans.models import AppliedPlan, KeptValue, Origin
from commands.plans.parts.base import PARTS, Stage, restore_row
from commands.plans.parts.tables import COLUMNS, TABLES, order_columns
from commands.plans.schemas import Applied, Object, PlanProblem

# Writes are undone while the structure is still the one that they were made in.
_CLEARING, _LOOSENING, _WRITES = -3, -2, -1
_TOUCHED = f"SELECT DISTINCT table_id::text FROM writes_change WHERE run_number = %s AND {LEFT_A_MARK}"


def can_undo(access: RoomAccess, plan: AppliedPlan) -> bool:
    """Whether an undo is worth offering. It may still meet a conflict."""
    return is_open_to_undo(access, plan) and _has_rights(access, plan)


def is_open_to_undo(access: RoomAccess, plan: AppliedPlan) -> bool:
    is_open = plan.undone_at is None and plan.sealed_journal and plan.created_at >= oldest_undoable()
    return bool(is_open and not (access.read_only or access.viewer_id))


@retries_deadlocks
def undo_plan(access: RoomAccess, plan_id: UUID, *, dry_run: bool = False) -> Applied:
    # Checked before locking too, so that others cannot hold up the room's changes.
    _undoable(access, plan_id)
    with working(access, rehearse=dry_run) as work:
        plan = _undoable(work.access, plan_id)
        journal = Journal.of(plan)
        undo = _Undo(work, plan, journal)
        work.lock([str(table_id) for run in undo.runs for table_id in run.table_ids])
        conflicts.require_no_conflict(work.access, plan, journal)
        work.rename()
        comparison = Comparison(work)
        work.take([*undo.steps()])
        work.check_dependents()
        _require_no_problem(work)
        changes = [*comparison.changes().values(), *work.written]
        if not dry_run:
            _mark_undone(access, plan, journal)
    return Applied(id=plan.id, changes=told(access, changes))


def _undoable(access: RoomAccess, plan_id: UUID) -> AppliedPlan:
    if not (plan := AppliedPlan.objects.filter(chatroom=access.room_id, id=plan_id).first()):
        raise NOT_FOUND(_("Plan not found."))
    if not _has_rights(access, plan):
        raise FORBIDDEN(_("Undoing a plan takes the rights that applying it took."))
    if plan.undone_at:
        raise UNDO_CONFLICT(_("This plan has already been undone."), conflicts=[])
    if plan.created_at < oldest_undoable():
        raise NOT_UNDOABLE(_("A plan can be undone for {days} days.").format(days=settings.COMPOSER_UNDO_DAYS))
    if not plan.sealed_journal:
        raise NOT_UNDOABLE(_("This change cannot be undone here."))
    return plan


def _has_rights(access: RoomAccess, plan: AppliedPlan) -> bool:
    """A first look, so that nobody else learns of its conflicts. Each step has its own check."""
    if access.is_manager or plan.source == "import":
        return access.is_manager
    if plan.user_id == access.user_id:
        return True
    own = Table.objects.filter(Q(creator=access.user_id) | Q(moderators=access.user_id), chatroom=access.room_id)
    commands = Command.objects.filter(id__in=[each["thing_id"] for each in plan.changes if each["kind"] == "command"])
    snapshot = room_snapshot(access)
    ids = {*map(str, own.values_list("id", flat=True)), *(str(c.id) for c in commands if can_edit(access, snapshot, c))}
    things = [each["table_id"] or each["thing_id"] for each in plan.changes if each["kind"] != "run"]
    return bool(things) and ids >= set(things)


def _require_no_problem(work: Work) -> None:
    problems = work.problems
    if FORBIDDEN in problems.kinds or set(problems.kinds) == {NEEDS_APPROVAL}:
        raise problems.refusal()
    if problems:
        kinds = {entry.label: entry.part.kind for entry in work.entries}
        raise conflicts.refusal_for([_conflict(kinds.get(each.name, "records"), each) for each in problems.found])


def _conflict(kind: str, problem: PlanProblem) -> Object:
    message = ": ".join(filter(None, (problem.name, problem.message)))
    return {"kind": kind, "name": problem.name, "message": message} | problem.model_dump(include={"rows"})


def _mark_undone(access: RoomAccess, plan: AppliedPlan, journal: Journal) -> None:
    plan.undone_at, plan.undone_by_id, plan.sealed_journal = timezone.now(), access.user_id, ""
    plan.save(update_fields=["undone_at", "undone_by", "sealed_journal"])
    KeptValue.objects.filter(plan_id=plan.id).delete()
    Origin.objects.filter(id__in=journal.origins).delete()
    for row in filter(None, journal.origins.values()):
        Origin.objects.filter(chatroom=access.room_id, source=row["source"], kind=row["kind"], key=row["key"]).delete()
        restore_row(Origin, row)


class _Undo:
    def __init__(self, work: Work, plan: AppliedPlan, journal: Journal) -> None:
        self.work, self.plan, self.journal = work, plan, journal
        self.items: dict[Entry, Item] = {}
        tables = {item.thing.id: self._entry(item, None) for item in journal.items if item.kind == "table"}
        for item in (item for item in journal.items if item.kind != "table"):
            table_id = item.thing.table_id
            if table_id and table_id not in tables:
                name = work.before.table(table_id).name if table_id in work.before.table_ids else ""
                tables[table_id] = Entry(TABLES, "", name, thing_id=table_id, old_name=name)
            self._entry(item, tables.get(table_id))
        work.entries = [*tables.values(), *(entry for entry in self.items if entry.part is not TABLES)]
        self.runs = list(Run.objects.filter(id__in=plan.run_ids, undone_by=None).order_by("-number"))
        if self.runs or any(entry.part in (TABLES, COLUMNS) and not entry.remove for entry in self.items):
            work.needs_records()

    def _entry(self, item: Item, table: Entry | None) -> Entry:
        part, wanted = PARTS[item.kind], item.old or item.thing
        entry = Entry(part, "", str(wanted.value.get(part.name_key, "")), wanted.value, table=table)
        entry.thing_id, entry.remove, entry.converts = wanted.id, item.old is None, item.converts
        entry.old_name = str(item.new.value.get(part.name_key, "")) if item.new else None
        self.items[entry] = item
        return entry

    def steps(self) -> Iterator[Step]:
        added = [entry for entry in self.items if entry.remove]
        for step in removal_steps([e for e in added if not (e.part is COLUMNS and e.table and e.table.remove)]):
            yield replace(step, stage=_CLEARING) if step.stage == Stage.CLEARING else step
        for entry, item in self.items.items():
            if item.held and entry.part is COLUMNS:
                yield Step(_LOOSENING, entry, partial(self._loosen, item))
        for run in self.runs:
            yield Step(_WRITES, None, partial(self._undo_run, run), is_retried=False)
        kept = [entry for entry in self.items if not entry.remove]
        # What a restored table's rules name must be there first.
        for entry in (entry for entry in kept if entry.part.kind == "group"):
            yield Step(_CLEARING, entry, partial(self._put_back, entry))
        for stage, is_late in ((_LOOSENING, True), (Stage.STRUCTURE, False)):
            gone = [e for e in kept if e.is_new and e.part in (TABLES, COLUMNS) and self.items[e].is_late is is_late]
            if gone:
                yield Step(stage, gone[0], partial(self._restore, gone))
        for entry in (entry for entry in kept if entry.part.kind != "group"):
            yield Step(entry.part.stage, entry, partial(self._put_back, entry))
        yield Step(Stage.LAST, None, self._order)

    def _loosen(self, item: Item, access: RoomAccess) -> None:
        COLUMNS.save(access, item.thing.id, item.held, item.thing.table_id)

    def _undo_run(self, run: Run, access: RoomAccess) -> None:
        """Records in a table that the undo removes go with it."""
        touched = set(fetch_column(_TOUCHED, [run.number]))
        if touched - {entry.thing_id for entry in self.items if entry.remove and entry.part is TABLES}:
            present = touched & room_snapshot(access).table_ids
            run_id = writes.write(self.work, present, partial(undo_run, access, run.id))
            writes.note_run(self.work, access, run_id, run.title, [])

    def _restore(self, entries: list[Entry], access: RoomAccess) -> None:
        things = {entry: self.items[entry].thing for entry in entries}
        links = [thing.state.get("table") for thing in things.values()]
        stand_in([*(thing.table_id for thing in things.values()), *filter(None, links)])
        columns = {thing.id: thing.table_id for entry, thing in things.items() if entry.part is COLUMNS}
        restore(access, [entry.thing_id for entry in entries if entry.part is TABLES], columns)

    def _put_back(self, entry: Entry, access: RoomAccess) -> None:
        thing = self.items[entry].old
        assert thing
        if entry.converts:
            since = Q(number__gt=self.plan.last_run_number) | Q(id__in=self.plan.run_ids)
            runs = Run.objects.filter(since, room_id=access.room_id, table_ids__contains=[thing.table_id])
            more = {"values_sql": kept_values_sql(self.plan.id, thing.id), "is_log_as_before": not runs.exists()}
            thing = replace(thing, kept=thing.kept | more)
        entry.part.put_back(access, thing, entry.old)
        follow_options(access.room_id, thing.id, self.items[entry].former_options)

    def _order(self, access: RoomAccess) -> None:
        """Where someone has moved columns since, they stay as they are."""
        moved = {item.thing.id: item.old.state["column_order"] for item in self.items.values() if _moves_columns(item)}  # type: ignore[union-attr]
        for table_id, order in (self.journal.orders | moved).items():
            if table_id not in room_snapshot(access).table_ids:
                continue
            found = [id_ for id_ in self.work.before.table(table_id).value_keys if id_ in order]
            if table_id in moved or found == [id_ for id_ in order if id_ in found]:
                order_columns(access, table_id, order)


def _moves_columns(item: Item) -> bool:
    old, new = item.old, item.new
    return bool(item.kind == "table" and old and new and "column_order" in TABLES.differences(old.state, new.state))
