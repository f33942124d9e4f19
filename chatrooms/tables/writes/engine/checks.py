"""What a write to given tables must lock and check, worked out from the room's rules."""

from collections import defaultdict
from collections.abc import Iterable, Sequence, Set
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any
from uuid import UUID

from chatrooms.core import json
from chatrooms.expressions import (
    WHOLE_DATA,
    Compiled,
    Scope,
    Usage,
    Value,
    compile_condition,
    compile_expression,
    quote,
    types,
)
from chatrooms.tables.locks import LockSet
from chatrooms.tables.restarts import StartAgain
from chatrooms.tables.schema.log_trigger import NOW_SQL, USER_SQL
from chatrooms.tables.schema.snapshot import Snapshot, SnapshotTable
from chatrooms.tables.writes.log.images import row_from_image
from chatrooms.tables.writes.models import ApprovalRule, Watch

PASS_ON = "pass_on_approvals"


def change_scope(snapshot: Snapshot, table: SnapshotTable, **options: Any) -> Scope:
    """What a gate's or a watch's expressions may name."""
    variables = {
        "row": Value("w_row", table.row_type, True),
        "old": Value("w_old", table.row_type),
        "user": Value(USER_SQL, types.USER, True),
        "now": Value(NOW_SQL, types.DATETIME, True),
    }
    return Scope(snapshot, WHOLE_DATA, variables, **options)


def rows_of_change(
    table: SnapshotTable, image: str = "coalesce(w_change.after, w_change.before)", old_image: str = "w_change.before"
) -> str:
    """FROM items that give `change_scope` its rows, for a change with the alias `w_change`."""
    return f"{row_from_image(table, image)} w_row, {row_from_image(table, old_image)} w_old"


@dataclass(frozen=True)
class Selection:
    """Some of the current run's changes to one table. `sql` is a FROM and a WHERE clause."""

    table: SnapshotTable
    sql: str
    reads: frozenset[str]
    usage: Usage = field(default_factory=Usage, compare=False)


@dataclass(frozen=True)
class WriteChecks:
    snapshot: Snapshot
    writes: frozenset[str]
    # The tables whose managers may see the run.
    table_ids: tuple[str, ...]
    locked: frozenset[str]
    gates: tuple[Selection, ...]
    watches: tuple[tuple[Watch, Selection], ...]
    # Statements that have waiting runs passed on, if the write has changed who approves them.
    passing_on: tuple[str, ...]

    @cached_property
    def locks(self) -> LockSet:
        return LockSet.of(self.writes, self.locked)

    @cached_property
    def context(self) -> dict[str, Any]:
        """The part of a run's call that these checks supply."""
        return {"schema_version": self.snapshot.version, "written_ids": sorted(self.writes)}

    @property
    def gated_sql(self) -> str:
        """True when the run has made a change that needs approval."""
        return " OR ".join(f"EXISTS (SELECT FROM {gate.sql})" for gate in self.gates)

    def reads_changes(self, operation: str) -> bool:
        """Whether an approval rule or a watch needs the images of such changes."""
        return bool(self.gates or self.passing_on) or any(watch.operation == operation for watch, _ in self.watches)

    def queue_sql(self, call: str) -> list[str]:
        """The statements that queue the write's messages. `call` is SQL for the call."""
        watched = [
            "INSERT INTO writes_delivery (room_id, run_id, depth, position, handler, payload) "
            f"SELECT ({call}->>'room_id')::uuid, ({call}->>'id')::uuid, "
            f"({call}->>'depth')::integer + 1, w_change.position, {quote(watch.handler)}, "
            f"({quote(json.dumps_text(watch.payload))})::jsonb || jsonb_build_object("
            f"'table_id', '{selection.table.id}', 'record_id', w_change.record_id, "
            "'op', w_change.op, 'before', w_change.before, 'after', w_change.after) "
            f"FROM {selection.sql}"
            for watch, selection in self.watches
        ]
        return [*watched, *self.passing_on]


def write_checks(snapshot: Snapshot, writes: Set[str], reads: Set[str] = frozenset()) -> WriteChecks:
    key = (WriteChecks, frozenset(writes), frozenset(reads))
    checks: WriteChecks = snapshot.memo.get(key) or snapshot.memo.setdefault(key, _plan(snapshot, writes, reads))
    return checks


def _plan(snapshot: Snapshot, writes: Set[str], reads: Set[str]) -> WriteChecks:
    rules = room_rules(snapshot)
    written = [snapshot.get_table(table_id) for table_id in sorted(writes)]
    gates = tuple(_gate(snapshot, table, rules.gates[table.id]) for table in written if table.id in rules.gates)
    watches = tuple(
        (watch, _select(snapshot, table, [watch.operation], watch.condition))
        for table in written
        for watch in rules.watches.get(table.id, ())
    )
    sources = _approver_sources(snapshot)
    passing_on = tuple(
        _passing_on_sql(snapshot, gated_id, usage, writes)
        for gated_id, usage in sources.items()
        if not usage.all_tables.isdisjoint(writes)
    )
    locked = set(writes).union(
        reads,
        _linked_with(snapshot, writes),
        *(gate.reads for gate in gates),
        *(usage.all_tables for gated_id, usage in sources.items() if gated_id in writes),
        *(selection.reads for _, selection in watches),
    )
    table_ids = tuple(sorted({*writes, *reads}))
    return WriteChecks(snapshot, frozenset(writes), table_ids, frozenset(locked), gates, watches, passing_on)


def _approver_sources(snapshot: Snapshot) -> dict[str, Usage]:
    """For each table whose rule finds its approvers in records, what it reads."""
    if _approver_sources not in snapshot.memo:
        rules = room_rules(snapshot).gates
        snapshot.memo[_approver_sources] = {
            table.id: compile_expression(rule.approvers, change_scope(snapshot, table)).usage
            for table in snapshot.tables
            if (rule := rules.get(table.id)) and rule.approvers
        }
    sources: dict[str, Usage] = snapshot.memo[_approver_sources]
    return sources


def _passing_on_sql(snapshot: Snapshot, gated_id: str, usage: Usage, writes: Set[str]) -> str:
    def changed(table_id: str) -> str:
        keys = sorted(column_id for owner_id, column_id in usage.all_columns if owner_id == table_id)
        differs = " OR ".join(["op <> 'update'", *(f"before->'{key}' <> after->'{key}'" for key in keys)])
        # Each approved request may add a record to the gated table, and that moves no other request.
        operations = ["update"] if table_id == gated_id else ["insert", "update", "delete"]
        return f"EXISTS (SELECT FROM {_changes_sql(table_id, operations)} WHERE {differs})"

    return (
        "INSERT INTO writes_delivery (room_id, handler, payload) "
        f"SELECT '{snapshot.room_id}', '{PASS_ON}', jsonb_build_object('table_id', '{gated_id}') "
        f"WHERE ({' OR '.join(map(changed, sorted(usage.all_tables.intersection(writes))))}) "
        f"AND EXISTS (SELECT FROM writes_run WHERE room_id = '{snapshot.room_id}' "
        f"AND status = 'pending_approval' AND '{gated_id}' = ANY (table_ids))"
    )


@dataclass(frozen=True)
class RoomRules:
    gates: dict[str, ApprovalRule]
    watches: dict[str, list[Watch]]


def room_rules(snapshot: Snapshot) -> RoomRules:
    """Rules newer than the snapshot do no harm: a run under an old version starts again."""
    if RoomRules not in snapshot.memo:
        snapshot.memo[RoomRules] = _read_rules(snapshot.room_id)
    rules: RoomRules = snapshot.memo[RoomRules]
    return rules


def _read_rules(room_id: UUID) -> RoomRules:
    watches = defaultdict(list)
    for watch in Watch.objects.filter(room_id=room_id).order_by("id"):
        watches[str(watch.table_id)].append(watch)
    gates = ApprovalRule.objects.filter(room_id=room_id)
    return RoomRules({str(gate.table_id): gate for gate in gates}, watches)


def _linked_with(snapshot: Snapshot, table_ids: Set[str]) -> Iterable[str]:
    """Foreign keys are checked in both directions."""
    for table in snapshot.tables:
        if not table.linked_table_ids.isdisjoint(table_ids):
            yield table.id
        if table.id in table_ids:
            yield from table.linked_table_ids


def _changes_sql(table_id: str, operations: Sequence[str]) -> str:
    return f"writes_changes('{table_id}', '{{{','.join(operations)}}}')"


def _select(snapshot: Snapshot, table: SnapshotTable, operations: Sequence[str], condition: str) -> Selection:
    changes = f"{_changes_sql(table.id, operations)} w_change"
    if not condition:
        return Selection(table, f"{changes} WHERE true", frozenset())
    compiled = usable(compile_condition(condition, change_scope(snapshot, table)))
    sql = f"{changes}, {rows_of_change(table)} WHERE ({compiled.sql})"
    return Selection(table, sql, frozenset(compiled.usage.all_tables), compiled.usage)


def _gate(snapshot: Snapshot, table: SnapshotTable, rule: ApprovalRule) -> Selection:
    gate = _select(snapshot, table, rule.operations, rule.condition)
    # A condition is tested after the write, so it cannot see the linked rows that were deleted
    # along with this one. Such a delete waits, or deleting more would be a way around the rule.
    blind = "".join(
        f" OR w_change.op = 'delete' AND EXISTS (SELECT FROM {_changes_sql(other, ['delete'])})"
        for other in sorted(gate.reads - {table.id})
    )
    return replace(gate, sql=gate.sql + blind)


def usable(compiled: Compiled) -> Compiled:
    """A saved rule always compiles, unless it is newer than the snapshot."""
    if compiled.problems:
        raise StartAgain
    return compiled
