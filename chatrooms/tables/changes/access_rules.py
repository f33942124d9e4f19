"""Saving a table's rules on who may read and write which rows and cells."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any
from uuid import UUID

from chatrooms.core.errors.common import FORBIDDEN
from chatrooms.core.errors.tables import INVALID_RULE
from chatrooms.core.permissions import RoomAccess
from chatrooms.core.schemas import format_path
from chatrooms.core.wording import at_path, joined
from chatrooms.expressions import Problem, ProblemError, Usage, compile_condition, display
from chatrooms.tables import permissions
from chatrooms.tables.changes.dependencies import ACCESS_RULE, clear_dependencies, set_dependencies
from chatrooms.tables.changes.transaction import table_change
from chatrooms.tables.models import Column, Table
from chatrooms.tables.reads.computed import only_naming
from chatrooms.tables.reads.rule_conditions import rule_scope
from chatrooms.tables.schema.loading import room_snapshot
from chatrooms.tables.schema.snapshot import Snapshot, SnapshotColumn, SnapshotTable
from chatrooms.tables.schemas import AccessRules, Rules

Owner = SnapshotTable | SnapshotColumn
_ANYONE = UUID(int=0)
_ERRORS_IN_MESSAGE = 3


def get_access_rules(access: RoomAccess, table_id: UUID | str) -> AccessRules:
    snapshot = room_snapshot(access)
    return _shown(snapshot, permissions.managed_table(access, snapshot, table_id))


def set_access_rules(access: RoomAccess, table_id: UUID | str, spec: AccessRules) -> AccessRules:
    """Replaces all of the table's rules."""
    with table_change(access, table_id) as (change, table):
        stored = _Checker(access, change.snapshot, table).check(spec)
        Table.objects.filter(id=table.id).update(**stored.pop(table.id), rule_message=spec.message or "")
        Column.objects.filter(id__in=table.value_keys).update(read_rule="", write_rule="")
        for column_id, fields in stored.items():
            Column.objects.filter(id=column_id).update(**fields)
        table = change.reload().table(table.id)
        record_rules(change.snapshot, table, [table, *table.columns])
    return _shown(change.snapshot, change.snapshot.table(table.id))


def checked_rule(access: RoomAccess, table_id: UUID | str, rule: str | None) -> str:
    """One rule as it would read once saved, or the refusal that saving would get."""
    snapshot = room_snapshot(access)
    table = permissions.managed_table(access, snapshot, table_id)
    return display(_Checker(access, snapshot, table).check(AccessRules(read=rule))[table.id]["read_rule"], snapshot)


def clear_access_rules(access: RoomAccess, table_id: UUID | str) -> None:
    set_access_rules(access, table_id, AccessRules())


def record_rules(snapshot: Snapshot, table: SnapshotTable, owners: Sequence[Owner]) -> None:
    """Record what these rules depend on. A rule is deleted with its own table or column, so that is not counted."""
    clear_dependencies(ACCESS_RULE, *(owner.id for owner in owners))
    for owner in owners:
        usage = Usage()
        for key in ("read_rule", "write_rule"):
            if not (rule := getattr(owner, key)):
                continue
            compiled = compile_condition(rule, rule_scope(snapshot, _ANYONE, table))
            if compiled.problems:
                # This rule was restored after something it needs was deleted. It admits nobody, and must not block
                # other changes.
                (Table if owner is table else Column).objects.filter(id=owner.id).update(**{key: "false"})
            else:
                usage |= compiled.usage
        if usage.tables or usage.groups:
            set_dependencies(
                snapshot.room_id,
                ACCESS_RULE,
                owner.id,
                table.name if owner is table else f"{table.name}.{owner.name}",
                table_ids=usage.tables - {table.id},
                column_ids={column_id for _table_id, column_id in usage.columns} - {owner.id},
                group_ids=usage.groups,
            )


def broken_access_rules(snapshot: Snapshot, owner_ids: list[str]) -> list[str]:
    """Those of these tables and columns whose rules do not compile."""
    return [
        owner.id
        for table in snapshot.tables_with_rules
        for owner in list[Owner]([table, *table.columns])
        if owner.id in owner_ids
        and any(compile_condition(rule, rule_scope(snapshot, _ANYONE, table)).problems for rule in _rules_of(owner))
    ]


class _Checker:
    def __init__(self, access: RoomAccess, snapshot: Snapshot, table: SnapshotTable) -> None:
        self.access, self.snapshot, self.table = access, snapshot, table
        managed = permissions.managed_ids(access, snapshot)
        self.scope = replace(rule_scope(only_naming(snapshot, managed), _ANYONE, table), readable=managed)
        self.errors: list[dict[str, Any]] = []
        self.usage = Usage()

    def check(self, spec: AccessRules) -> dict[str, dict[str, str]]:
        """The fields to store, by the id of the table or column. Refuses with every problem at once."""
        stored = {self.table.id: self._fields(spec, ())}
        for name, rules in spec.columns.items():
            try:
                stored[self.table.column(name).id] = self._fields(rules, ("columns", name))
            except ProblemError as error:
                self._report(("columns", name), error.problem)
        if self.errors:
            kind = FORBIDDEN if any(each["error"] == "forbidden" for each in self.errors) else INVALID_RULE
            summary = joined(at_path(each["path"], each["message"]) for each in self.errors[:_ERRORS_IN_MESSAGE])
            raise kind(summary, valid=False, errors=self.errors)
        permissions.require_manage_all(self.access, self.snapshot, self.usage.all_tables)
        return stored

    def _fields(self, rules: Rules, path: tuple[str, ...]) -> dict[str, str]:
        return {f"{key}_rule": self._stored(getattr(rules, key), (*path, key)) for key in ("read", "write")}

    def _stored(self, rule: str | bool | None, path: tuple[str, ...]) -> str:
        if rule is None:
            return ""
        compiled = compile_condition(rule, self.scope)
        # Ids are longer than most names, so the stored form must be within the limits too.
        for problem in compiled.problems or compile_condition(compiled.stored, self.scope).problems:
            self._report(path, problem)
        self.usage |= compiled.usage
        return compiled.stored

    def _report(self, path: tuple[str, ...], problem: Problem) -> None:
        found = {"path": format_path(path), "error": problem.error, "message": problem.message}
        position = {"start": problem.start, "end": problem.end}
        self.errors.append(found | ({"hint": problem.hint} if problem.hint else {}) | {"position": position})


def _rules_of(owner: Owner) -> Iterator[str]:
    return filter(None, (owner.read_rule, owner.write_rule))


def _shown(snapshot: Snapshot, table: SnapshotTable) -> AccessRules:
    def texts(owner: Owner) -> dict[str, Any]:
        rules = {"read": owner.read_rule, "write": owner.write_rule}
        return {key: display(rule, snapshot) for key, rule in rules.items() if rule}

    columns = {table.value_keys[column.id]: Rules(**texts(column)) for column in table.columns if texts(column)}
    return AccessRules(**texts(table), columns=columns, message=table.rule_message or None)
