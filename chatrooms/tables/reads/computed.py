"""Computed columns and rollups: what they read, and who may save them."""

from dataclasses import replace

from django.utils.translation import gettext as _

from chatrooms.core.errors.common import FORBIDDEN
from chatrooms.core.errors.tables import PUBLISH_REQUIRED
from chatrooms.core.permissions import RoomAccess
from chatrooms.expressions import WHOLE_DATA, Compiled, Scope, Sight, Usage, Value, compile_columns, compile_expression
from chatrooms.tables import permissions
from chatrooms.tables.refusals import refusal_for
from chatrooms.tables.schema.snapshot import Snapshot, SnapshotColumn, SnapshotTable

ROW = "t"
"""The alias of the record in every statement that reads a table."""


def compiled_column(snapshot: Snapshot, column_id: str) -> Compiled:
    """Any column's value on the whole data, for the record `ROW`. To show one to a person, use `Reader.column`."""
    key = ("column", column_id)
    if key not in snapshot.memo:
        table, column = snapshot.columns_by_id[column_id]
        together = [each for each in table.columns if each.is_computed] if column.is_computed else [column]
        keys = [("column", each.id) for each in together]
        snapshot.memo.update(zip(keys, compile_columns(snapshot, WHOLE_DATA, table, together, ROW), strict=True))
    compiled: Compiled = snapshot.memo[key]
    return compiled


def _formula_scope(snapshot: Snapshot, sight: Sight, table: SnapshotTable, allowed: frozenset[str]) -> Scope:
    """`$row` is the record `ROW`, whose links may be followed into the `allowed` tables."""
    row = Value(ROW, table.row_type, True)
    return Scope(only_naming(snapshot, allowed), sight, {"row": row}, readable=allowed, is_formula=True)


def only_naming(snapshot: Snapshot, allowed: frozenset[str]) -> Snapshot:
    """The snapshot with no names for the other tables, since a problem's message names where a link leads."""
    key = ("only named", allowed)
    if key not in snapshot.memo:
        others = [replace(each, name="another table") for each in snapshot.tables if each.id not in allowed]
        snapshot.memo[key] = snapshot.with_tables(others) if others else snapshot
    named: Snapshot = snapshot.memo[key]
    return named


def reached_tables(snapshot: Snapshot, table: SnapshotTable) -> frozenset[str]:
    """The tables that its records' values and labels come from."""
    key = ("reached", table.id)
    if key not in snapshot.memo:
        computed = (compiled_column(snapshot, column.id) for column in table.columns if column.is_computed)
        read = {table.id}.union(*(each.usage.all_tables for each in computed))
        snapshot.memo[key] = frozenset(read).union(*(snapshot.table(each).linked_table_ids for each in read))
    reached: frozenset[str] = snapshot.memo[key]
    return reached


def check_column(access: RoomAccess, snapshot: Snapshot, column_id: str) -> str:
    """Refuses a computed column that the caller may not save. Gives its expression by ids."""
    table = snapshot.table(snapshot.columns_by_id[column_id][0].id)
    column = table.column(column_id)
    if column.expression:
        # Checked within the caller's rights first, so that no hint names what they may not see.
        scope = _formula_scope(snapshot, WHOLE_DATA, table, permissions.managed_ids(access, snapshot))
        problems = compile_expression(column.expression, scope).problems
        if any(problem.error == "forbidden" for problem in problems):
            raise FORBIDDEN(_("Column {column} reaches a table that you do not manage.").format(column=column.name))
        if problems:
            raise refusal_for(problems[0], column.name)
    compiled = compiled_column(snapshot, column_id)
    if compiled.problems:
        raise refusal_for(compiled.problems[0], column.name)
    permissions.require_manage_all(access, snapshot, compiled.usage.all_tables)
    for source in map(snapshot.table, sorted(unpublished_sources(snapshot, column))):
        if permissions.is_less_readable(source, table):
            raise PUBLISH_REQUIRED(
                _(
                    "Column {column} would show values from {source} to people who may not read that table."
                    " To allow that, publish it (`publish: true`)."
                ).format(column=column.name, source=source.name),
                column=column.name,
                table_id=source.id,
            )
    return compiled.stored if column.expression else ""


def unpublished_sources(snapshot: Snapshot, column: SnapshotColumn) -> frozenset[str]:
    if not column.is_computed or column.published:
        return frozenset()
    key = ("sources", column.id)
    if key not in snapshot.memo:
        usage = compiled_column(snapshot, column.id).usage
        read = (snapshot.table(t).column(c) for t, c in usage.columns if c != column.id)
        snapshot.memo[key] = frozenset(usage.tables).union(*(unpublished_sources(snapshot, each) for each in read))
    sources: frozenset[str] = snapshot.memo[key]
    return sources


def tables_to_manage(snapshot: Snapshot, usage: Usage) -> set[str]:
    """Those that someone must manage to save an expression that works on the whole data.

    They include the tables with `read` rules behind an unpublished formula, or it would read around those rules.
    """
    columns = (snapshot.table(table_id).column(column_id) for table_id, column_id in usage.columns)
    sources = set[str]().union(*(unpublished_sources(snapshot, column) for column in columns))
    return usage.tables | (sources & _ids_with_read_rules(snapshot))


def wholly_readable_ids(access: RoomAccess, snapshot: Snapshot) -> frozenset[str]:
    """The tables that such an expression may be checked against, since a hint can name any of their columns."""
    bound = _ids_with_read_rules(snapshot) - permissions.managed_ids(access, snapshot)
    return permissions.readable_ids(access, snapshot) - bound


def _ids_with_read_rules(snapshot: Snapshot) -> set[str]:
    return {
        table.id
        for table in snapshot.tables_with_rules
        if table.read_rule or any(column.read_rule for column in table.columns)
    }
