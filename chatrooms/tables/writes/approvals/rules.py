"""A table's approval rule."""

from collections.abc import Iterator
from functools import partial
from uuid import UUID

from django.db import transaction
from django.utils.translation import gettext as _

from chatrooms.core.errors.common import INVALID_REQUEST, NOT_FOUND
from chatrooms.core.permissions import RoomAccess
from chatrooms.expressions import Compiled, Usage, compile_condition, compile_expression, display, types
from chatrooms.tables.changes.dependencies import clear_dependencies, set_dependencies
from chatrooms.tables.changes.transaction import table_change
from chatrooms.tables.permissions import managed_table, require_manage_all
from chatrooms.tables.reads.computed import tables_to_manage, wholly_readable_ids
from chatrooms.tables.refusals import refusal_for
from chatrooms.tables.schema.loading import room_snapshot
from chatrooms.tables.schema.snapshot import Snapshot, SnapshotTable
from chatrooms.tables.values import unknown_users
from chatrooms.tables.writes.engine.approvers import follow_rule
from chatrooms.tables.writes.engine.checks import change_scope
from chatrooms.tables.writes.models import ApprovalRule
from chatrooms.tables.writes.schemas import ApprovalRuleSpec

DEPENDENT = "approval"


def find_approval_rule(access: RoomAccess, table_id: str | UUID) -> ApprovalRuleSpec | None:
    snapshot = room_snapshot(access)
    rule = ApprovalRule.objects.filter(table_id=managed_table(access, snapshot, table_id).id).first()
    return _shown(snapshot, rule) if rule else None


def get_approval_rule(access: RoomAccess, table_id: str | UUID) -> ApprovalRuleSpec:
    rule = find_approval_rule(access, table_id)
    if rule is None:
        raise NOT_FOUND(_("This table has no approval rule."))
    return rule


def set_approval_rule(access: RoomAccess, table_id: str | UUID, spec: ApprovalRuleSpec) -> ApprovalRuleSpec:
    with table_change(access, table_id) as (change, table):
        snapshot = change.snapshot
        if unknown_users(snapshot, spec.approver_ids or ()):
            raise INVALID_REQUEST(_("An approver must be a user of this company."), path="approver_ids")
        stored, usage = {}, Usage()
        readable = wholly_readable_ids(access, snapshot)
        for path, compiled in _compile(snapshot, table, spec.when, spec.approvers, readable):
            _check(path, compiled)
            stored[path], usage = compiled.stored, usage | compiled.usage
        require_manage_all(access, snapshot, tables_to_manage(snapshot, usage))
        rule = ApprovalRule(
            table_id=table.id,
            room_id=access.room_id,
            operations=list(dict.fromkeys(spec.on)),
            condition=stored.get("when", ""),
            approver_ids=list(dict.fromkeys(spec.approver_ids or ())),
            approvers=stored.get("approvers", ""),
        )
        rule.save()
        # The rule is deleted with its own table, so it must not block that table's deletion.
        set_dependencies(
            access.room_id,
            DEPENDENT,
            table.id,
            table.name,
            table_ids=usage.tables - {table.id},
            column_ids=[column_id for _table_id, column_id in usage.columns],
            group_ids=usage.groups,
        )
    # Do this after the table is unlocked: an approver locks the run and then waits for the table.
    transaction.on_commit(partial(follow_rule, str(access.room_id), table.id))
    return _shown(change.snapshot, rule)


def clear_approval_rule(access: RoomAccess, table_id: str | UUID) -> None:
    """Runs that already wait stay with those who were asked."""
    with table_change(access, table_id) as (_change, table):
        ApprovalRule.objects.filter(table_id=table.id).delete()
        clear_dependencies(DEPENDENT, table.id)


def broken_rules(snapshot: Snapshot, table_ids: list[str]) -> list[str]:
    """Those of these tables whose rule would not survive a schema change."""
    live = [table.id for table in snapshot.tables if table.id in table_ids]
    return [
        str(rule.table_id)
        for rule in ApprovalRule.objects.filter(table_id__in=live)
        for path, compiled in _compile(snapshot, snapshot.get_table(rule.table_id), rule.condition, rule.approvers)
        if compiled.problems or (path == "approvers" and not _gives_users(compiled))
    ]


def _compile(
    snapshot: Snapshot,
    table: SnapshotTable,
    when: str | None,
    approvers: str | None,
    readable: frozenset[str] | None = None,
) -> Iterator[tuple[str, Compiled]]:
    scope = change_scope(snapshot, table, readable=readable)
    if when:
        yield "when", compile_condition(when, scope)
    if approvers:
        yield "approvers", compile_expression(approvers, scope)


def _check(path: str, compiled: Compiled) -> None:
    if compiled.problems:
        refusal = refusal_for(compiled.problems[0])
        refusal.extra["path"] = path
        raise refusal
    if path == "approvers" and not _gives_users(compiled):
        raise INVALID_REQUEST(_("The approvers must be a user or a list of users."), path=path)


def _gives_users(compiled: Compiled) -> bool:
    return compiled.type in (types.USER, types.ListType(types.USER))


def _shown(snapshot: Snapshot, rule: ApprovalRule) -> ApprovalRuleSpec:
    return ApprovalRuleSpec(
        approver_ids=rule.approver_ids or None,
        approvers=display(rule.approvers, snapshot) if rule.approvers else None,
        on=rule.operations,
        when=display(rule.condition, snapshot) if rule.condition else None,
    )
