"""A template's sample records, and removing those that have not become part of the room's real work."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from graphlib import CycleError, TopologicalSorter

from django.db.models import Subquery
from django.utils.translation import gettext as _

from chatrooms.core.permissions import RoomAccess
from chatrooms.tables.reads.labels import label_sql
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.schema.snapshot import Snapshot, SnapshotTable
from chatrooms.tables.sql import fetch_all, fetch_column
from chatrooms.tables.writes.models import Change, Run
from commands.plans.applying import apply_plan
from commands.plans.models import Sample
from commands.plans.room_templates.schemas import SamplesRemoved

Records = dict[str, set[int]]
"""Record ids, by table id."""

_NOT_EDITS = {"command", "plan", "undo"}


@dataclass(frozen=True)
class Samples:
    removable: Records
    kept: int
    """How many samples someone has made their own, or a real record links to."""

    @property
    def count(self) -> int:
        return sum(map(len, self.removable.values()))


def mark_samples(access: RoomAccess, table_names: Iterable[str]) -> None:
    """All that these new tables hold."""
    reader = Reader(access)
    Sample.objects.bulk_create(
        Sample(chatroom_id=access.room_id, table_id=table.id, record_id=record_id, version=version, label=label)
        for table in map(reader.table, table_names)
        for record_id, version, label in _records(reader, table, "true")
    )


def find_samples(access: RoomAccess) -> Samples:
    access.require_manager()
    reader, marked = Reader(access), defaultdict[str, dict[int, Sample]](dict)
    for sample in Sample.objects.filter(chatroom_id=access.room_id, table__deleted_at=None):
        marked[str(sample.table_id)][sample.record_id] = sample
    removable: Records = {}
    present = 0
    for table in (table for table in reader.snapshot.tables if table.id in marked):
        records = _records(reader, table, _among("t.id", marked[table.id]))
        present += len(records)
        removable[table.id] = {row[0] for row in records if _is_still_a_sample(marked[table.id][row[0]], *row[1:])}
    while _keep_linked(reader, removable):
        pass
    removable = {table_id: ids for table_id, ids in removable.items() if ids}
    return Samples(removable, present - sum(map(len, removable.values())))


def remove_samples(access: RoomAccess) -> SamplesRemoved:
    """It is a plan, so the room's history lists it and can undo it."""
    access.require_writable()
    samples = find_samples(access)
    if samples.removable:
        steps = [
            {"kind": "delete", "table": table.name, "where": f"$row.id in {sorted(samples.removable[table.id])}"}
            for table in _linking_first(Reader(access).snapshot, samples.removable)
        ]
        apply_plan(access, {"title": _("Remove the sample records"), "run": steps}, source="template")
    return SamplesRemoved(removed=samples.count, kept=samples.kept)


def _records(reader: Reader, table: SnapshotTable, condition: str) -> list[tuple[int, int, str]]:
    return fetch_all(
        f"SELECT t.id, t.version, {label_sql(reader, table, 't')} FROM {reader.rows(table)} t WHERE {condition}"
    )


def _among(sql: str, ids: Collection[int]) -> str:
    return f"{sql} = ANY('{{{','.join(map(str, ids))}}}'::bigint[])"


def _is_still_a_sample(sample: Sample, version: int, label: str) -> bool:
    """Trying a command on it leaves it one. Renaming or editing it does not, nor a change too old to be in the log."""
    if version == sample.version:
        return True
    changes = Change.objects.filter(table_id=sample.table_id, record_id=sample.record_id, before__isnull=False)
    runs = Run.objects.filter(room_id=sample.chatroom_id, number__in=Subquery(changes.values("run_number")))
    kinds = list(runs.values_list("kind", flat=True))
    return label == sample.label and len(kinds) >= version - sample.version and set(kinds) <= _NOT_EDITS


def _keep_linked(reader: Reader, removable: Records) -> bool:
    """Take out those that a record which stays links to, and say whether there were any."""
    found = False
    for table in reader.snapshot.tables:
        for column in table.stored_columns:
            if targets := removable.get(column.link_table_id or ""):
                link = reader.cell(column, "t")
                linked = fetch_column(
                    f"SELECT DISTINCT {link} FROM {reader.rows(table)} t"
                    f" WHERE {_among(link, targets)} AND NOT {_among('t.id', removable.get(table.id, ()))}"
                )
                targets -= set(linked)
                found = found or bool(linked)
    return found


def _linking_first(snapshot: Snapshot, table_ids: Collection[str]) -> list[SnapshotTable]:
    links = {id_: snapshot.table(id_).linked_table_ids.intersection(table_ids) - {id_} for id_ in table_ids}
    try:
        order = list(TopologicalSorter(links).static_order())
    except CycleError:
        order = list(table_ids)
    return [snapshot.table(table_id) for table_id in reversed(order)]
