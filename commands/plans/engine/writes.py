"""A plan's starting records, and its steps to run once."""

from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from functools import partial
from typing import Any
from uuid import UUID

from django.db import DatabaseError, transaction
from django.utils.translation import gettext as _

from chatrooms.core.errors import Refusal
from chatrooms.core.errors.plans import NEEDS_APPROVAL
from chatrooms.core.errors.tables import IN_USE, INVALID_VALUE
from chatrooms.core.permissions import RoomAccess
from chatrooms.jobs.models import Delivery
from chatrooms.tables.changes.stand_ins import stand_in
from chatrooms.tables.locks import busy
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.restarts import StartAgain
from chatrooms.tables.schema.loading import room_snapshot
from chatrooms.tables.schema.snapshot import SnapshotTable
from chatrooms.tables.sql import fetch_all
from chatrooms.tables.values import read_values
from chatrooms.tables.writes.edits.starting_records import NewRecord, add_records
from chatrooms.tables.writes.engine.program_sql import envelope
from chatrooms.tables.writes.engine.programs import run_program
from chatrooms.tables.writes.log.effects import LEFT_A_MARK
from chatrooms.tables.writes.requests import WriteRequest
from chatrooms.tables.writes.schemas import RunResult
from commands.authoring.checking import check_request
from commands.plans.engine.entries import Draft, Entry
from commands.plans.engine.work import Step, Work
from commands.plans.parts.base import Stage
from commands.plans.parts.mail import note_mail
from commands.plans.references import Directory, as_reference
from commands.plans.schemas import Change, Facts, Object, Written

_RECORDS_SHOWN = 20
_COUNTS = f"""
    SELECT table_id::text, sum(coalesce(last_id - record_id, 0) + 1) FILTER (WHERE before IS NULL),
        count(*) FILTER (WHERE before IS NOT NULL AND after IS NOT NULL),
        count(*) FILTER (WHERE before IS NOT NULL AND after IS NULL)
    FROM writes_change WHERE run_number = (SELECT number FROM writes_run WHERE id = %s) AND {LEFT_A_MARK} GROUP BY 1
"""


def write_steps(work: Work, draft: Draft) -> Iterator[Step]:
    if draft.records or draft.run:
        work.needs_records()
    if draft.records:
        yield Step(Stage.WRITES, None, partial(_add_records, work, draft), is_retried=False)
    if draft.run:
        yield Step(Stage.WRITES, None, partial(_run, work, draft), "run", is_retried=False)


def write(work: Work, table_ids: Collection[str], perform: Callable[[], RunResult]) -> UUID:
    """Make one run as part of the work, and give its id."""
    stand_in(table_ids, with_referrers=True)
    try:
        with transaction.atomic():
            result = perform()
    except StartAgain as again:
        if isinstance(again.__context__, DatabaseError):
            raise busy() from None
        raise IN_USE(_("An approval rule or trigger no longer fits a table that this writes to.")) from None
    if result.status != "succeeded" or result.run_id is None:
        raise NEEDS_APPROVAL(_("These writes would wait for approval, and a plan cannot wait. Make them separately."))
    work.run_ids.append(result.run_id)
    return result.run_id


def facts_of_run(access: RoomAccess, run_id: UUID) -> Facts:
    snapshot = room_snapshot(access)
    written = [
        Written(table=snapshot.table(table_id).name, inserted=inserted or 0, updated=updated, deleted=deleted)
        for table_id, inserted, updated, deleted in fetch_all(_COUNTS, [run_id])
    ]
    sends = Delivery.objects.filter(run_id=run_id).exists()
    return Facts(written=sorted(written, key=lambda each: each.table), lasting=["messages"] if sends else [])


def note_records(work: Work, access: RoomAccess, run_id: UUID, shown: dict[str, list[Object]]) -> None:
    """`shown` has some of each table's records, by its name."""
    facts, snapshot = facts_of_run(access, run_id), room_snapshot(access)
    for written in facts.written:
        name = written.table
        new, own = {"records": shown.get(name, [])}, Facts(written=[written], lasting=facts.lasting)
        change = Change(kind="records", name=name, action="add", table=name, new=new, facts=own)
        change.table_id = snapshot.table(name).id
        work.written.append(change)


def note_run(work: Work, access: RoomAccess, run_id: UUID, name: str, steps: list[Any]) -> None:
    facts = facts_of_run(access, run_id)
    change = Change(kind="run", name=name, action="add", new={"steps": steps}, facts=facts)
    change.risks = ["rewrites_records"] if any(each.updated or each.deleted for each in facts.written) else []
    note_mail(change, "steps")
    work.written.append(change)


def _may_write(work: Work, table_ids: Collection[str]) -> bool:
    """After a refusal, writes would only fail for want of it. A blind rehearsal has none of the room's records."""
    is_blind = work.rehearsal and work.rehearsal.is_blind and not work.before.table_ids.isdisjoint(table_ids)
    return not (is_blind or work.problems)


def _add_records(work: Work, draft: Draft, access: RoomAccess) -> None:
    reader, directory = Reader(access), Directory(access)
    records, paths = [], {}
    for entry, written in draft.records.items():
        for index, values in enumerate(written if entry.thing_id and not entry.failed else ()):
            path = f"{entry.path}.records[{index}]"
            if not work.problems.is_full and (record := _record(work, reader, directory, entry, values, path)):
                records.append(record)
                paths[id(record)] = path
    tables = {record.table.id: record.table for record in records}
    if not _may_write(work, {id_ for table in tables.values() for id_ in (table.id, *table.linked_table_ids)}):
        return
    current: list[NewRecord | None] = [None]
    try:
        adding = partial(add_records, access, records, draft.title or _("Starting records"), current.append)
        run_id = write(work, tables, adding)
    except Refusal as refusal:
        if refusal.status >= 500:
            raise
        work.problems.add(paths.get(id(current[-1]), f"{next(iter(draft.records)).path}.records"), refusal)
        return
    shown = {entry.name: directory.with_author(each[:_RECORDS_SHOWN]) for entry, each in draft.records.items()}
    note_records(work, access, run_id, shown)


def _record(work: Work, reader: Reader, names: Directory, entry: Entry, values: Object, path: str) -> NewRecord | None:
    table = reader.table(entry.thing_id)
    plain: Object = {}
    links, is_sound = {}, True
    for name, value in values.items():
        try:
            column = table.named_column(names.with_ids(name))
            if column.kind.holds_link and value is not None:
                links[column.id] = _link(column.name, value)
            else:
                written = names.with_ids(as_reference("user", value) if column.kind.holds_user else value)
                plain |= read_values(reader, table, {column.id: written})
        except Refusal as refusal:
            refusal.extra.pop("path", None)
            work.problems.add(f"{path}.{name}", refusal, name=table.name)
            is_sound = False
    if is_sound and (missing := _missing(table, plain | links)):
        fault = INVALID_VALUE(_("{column} is required.").format(column=missing[0]))
        work.problems.add(f"{path}.{missing[0]}", fault, name=table.name)
        return None
    return NewRecord(table, plain, links) if is_sound else None


def _missing(table: SnapshotTable, values: Object) -> list[str]:
    needed = (column for column in table.columns if column.required and column.is_writable)
    return [column.name for column in needed if values.get(column.id, column.default) is None]


def _link(column: str, value: Any) -> str | int:
    if isinstance(value, str) or (type(value) is int and 0 < value < 2**53):
        return value
    raise INVALID_VALUE(_("{column} takes the text that a record is known by, or its id.").format(column=column))


def _run(work: Work, draft: Draft, access: RoomAccess) -> None:
    directory, title, steps = Directory(access), draft.title or _("Steps run once"), _for_any_records(draft.run)
    request = {"name": title, "definition": {"version": 2, "steps": directory.with_ids(steps)}}
    try:
        checked = check_request(access, room_snapshot(access), request).require_valid()
        body = checked.compilation.body
        if _may_write(work, {*body.writes, *body.reads}):
            # Filling a column takes as many rows as its table has.
            program = replace(envelope(checked.snapshot, body, None), limits_rows=False)
            running = partial(run_program, access, program, WriteRequest("plan", title, source="plan"))
            run_id = write(work, body.writes, running)
            note_run(work, access, run_id, draft.title or "run", directory.with_author(steps))
    except Refusal as refusal:
        if refusal.status >= 500:
            raise
        work.problems.add("run", refusal, within=_in_run)


def _for_any_records(written: Any) -> Any:
    """A plan must also fit a room with nothing to fill, so a write may match no record unless it says otherwise."""
    if isinstance(written, list):
        return list(map(_for_any_records, written))
    if not isinstance(written, dict):
        return written
    if written.get("kind") in ("update", "delete"):
        return written if written.keys() & {"optional", "message"} else written | {"optional": True}
    return written | {key: _for_any_records(written[key]) for key in ("steps", "then", "else") if key in written}


def _in_run(path: str, _error: str) -> str:
    return path.removeprefix("definition").removeprefix(".").removeprefix("steps")
