"""The room as one person sees it: hidden rows do not exist, and hidden cells are empty.

All SQL that reads records on a person's behalf gets its tables and cells from a `Reader`.
"""

from collections.abc import Callable, Iterable, Sequence
from contextlib import nullcontext
from dataclasses import replace
from functools import cached_property
from typing import Any, TypeVar
from uuid import UUID

from django.db import DatabaseError, connection, transaction
from django.utils.translation import gettext as _

from chatrooms.core.errors.common import FORBIDDEN
from chatrooms.core.permissions import RoomAccess
from chatrooms.expressions import (
    WHOLE_DATA,
    Column,
    Compiled,
    Scope,
    Sight,
    Table,
    Value,
    compile_column,
    compile_columns,
    quote,
    run_failure,
    types,
)
from chatrooms.expressions.sight import ALWAYS
from chatrooms.tables import permissions
from chatrooms.tables.reads.computed import ROW, compiled_column, only_naming, reached_tables, unpublished_sources
from chatrooms.tables.reads.rule_conditions import RULE_ROW, Conditions
from chatrooms.tables.schema.loading import room_snapshot
from chatrooms.tables.schema.snapshot import Snapshot, SnapshotColumn, SnapshotTable
from chatrooms.tables.sql import sqlstate

_T = TypeVar("_T")
_DATA_ERRORS = "22"


class Reader(Sight):
    """Make one for each request, or each time that something is shown again: it keeps what it has found out."""

    data: Sight = WHOLE_DATA
    """The records, before anything is hidden."""

    def __init__(self, access: RoomAccess, snapshot: Snapshot | None = None, *, is_careful: bool = False) -> None:
        self.access = access
        self.snapshot = snapshot or room_snapshot(access)
        self.is_careful = is_careful
        self.ruled_ids = frozenset(
            table.id for table in self.snapshot.tables_with_rules if not permissions.can_manage(access, table)
        )
        """The tables whose rules bind this person. A table's managers are exempt."""

    @cached_property
    def conditions(self) -> Conditions:
        return Conditions(self.access, self.snapshot, self.ruled_ids, self.is_careful)

    @cached_property
    def careful(self) -> "Reader":
        """The same view, by slower SQL in which neither a hidden row nor a rule can raise an error."""
        return self if self.is_careful or not self.ruled_ids else Reader(self.access, self.snapshot, is_careful=True)

    def read(self, read: Callable[["Reader"], _T]) -> _T:
        """Runs `read`, and again with the careful reader if a value made it fail.

        PostgreSQL may test a filter on a row before the rule that hides the row, and the error would give it away.
        """
        if self.careful is self:
            return read(self)
        try:
            with transaction.atomic() if connection.in_atomic_block else nullcontext():
                return read(self)
        except DatabaseError as error:
            if not (sqlstate(error).startswith(_DATA_ERRORS) or run_failure(sqlstate(error), "", "")):
                raise
        return read(self.careful)

    # Tables

    def can_read(self, table: SnapshotTable) -> bool:
        return permissions.can_read(self.access, table)

    def table(self, table_id: UUID | str) -> SnapshotTable:
        """A table that the person may read, without the columns that they can see in no row."""
        return self.visible(permissions.readable_table(self.access, self.snapshot, table_id))

    def visible(self, table: Table) -> SnapshotTable:
        whole = self.snapshot.table(table.id)
        if table.id not in self.ruled_ids:
            return whole
        key, memo = ("visible", table.id), self.conditions.memo
        if key not in memo:
            kept = {c.id: c for c in whole.columns if self.conditions.remainder(c.read_rule) is not False}
            groups = tuple(ids for ids in whole.unique_together if kept.keys() >= {*ids})
            # Another column stands in for a hidden label, except to someone who may see nothing but labels.
            label_id = "" if whole.label_id not in kept and self.can_read(whole) else whole.label_id
            memo[key] = replace(whole, columns=tuple(kept.values()), unique_together=groups, label_id=label_id)
        visible: SnapshotTable = memo[key]
        return visible

    # Rows

    def hides_rows(self, table: Table) -> bool:
        return self.row_shown_if(table, RULE_ROW) != ALWAYS

    def row_shown_if(self, table: Table, row_sql: str) -> str:
        """`ALWAYS`, `NEVER`, or a condition that holds when this row, or row image, can be seen."""
        return self.holds(table, self.snapshot.table(table.id).read_rule, row_sql)

    def holds(self, table: Table, rule: str, row_sql: str) -> str:
        """One of this table's rules for this person, as `ALWAYS`, `NEVER` or a condition on a row."""
        return self.conditions.sql(table, rule, row_sql) if rule and table.id in self.ruled_ids else ALWAYS

    def rule_lookups(self, table: SnapshotTable) -> set[tuple[str, str]]:
        """The columns whose indexes would find the rows that the person can see."""
        rule = table.id in self.ruled_ids and self.conditions.compiled(table, table.read_rule)
        return set() if isinstance(rule, bool) else rule.usage.lookups | rule.usage.matched

    def source(self, table: Table) -> str:
        """For looking records up by id or by link. To filter or sort them, use `rows`."""
        return self._shown_among(table, self.data.source(table))

    def _shown_among(self, table: Table, rows_sql: str) -> str:
        shown = self.row_shown_if(table, RULE_ROW)
        return rows_sql if shown == ALWAYS else f"(SELECT * FROM {rows_sql} {RULE_ROW} WHERE {shown})"

    def rows(self, table: Table) -> str:
        """The table's visible rows, for FROM. Read their cells with `column` or `cell`."""
        source = self.source(table)
        return f"(SELECT * FROM {source} {RULE_ROW} OFFSET 0)" if self.is_careful and self.hides_rows(table) else source

    def records(self, table: SnapshotTable, columns: Sequence[SnapshotColumn]) -> str:
        """The visible rows for FROM, with `id` and these stored columns as they read."""
        if not any(map(self.may_hide, columns)):
            return self.source(table)
        cells = {column.id: f"{self.stored_cell(column, ROW)} AS {column.id}" for column in columns}
        return f"(SELECT {ROW}.id, {', '.join(cells.values())} FROM {self.source(table)} {ROW})"

    def hides_any(self, table: SnapshotTable) -> bool:
        """Whether some row or stored cell of the table may be hidden."""
        stored = self.snapshot.table(table.id).stored_columns
        return bool(self.ruled_ids) and (self.hides_rows(table) or any(map(self.may_hide, stored)))

    def limits(self, table: SnapshotTable) -> bool:
        """Whether any rule bears on what the person may write to the table."""
        return table.id in self.ruled_ids or bool(self.ruled_ids and self.links_to_hidden(table))

    # Cells

    def links_to_hidden(self, table: SnapshotTable) -> list[SnapshotColumn]:
        return [column for column in table.columns if self._links_to_hidden(column)]

    def may_hide(self, column: SnapshotColumn) -> bool:
        """Whether a stored column may read as empty where it has a value."""
        return self.shown_if(column, RULE_ROW) != ALWAYS or self._links_to_hidden(column)

    def stored_cell(self, column: SnapshotColumn, row_sql: str) -> str:
        """`cell` for a stored column, which compiles nothing where nothing is hidden."""
        return self.cell(column, row_sql) if self.may_hide(column) else f"{row_sql}.{column.id}"

    def _links_to_hidden(self, column: SnapshotColumn) -> bool:
        target_id = column.link_table_id or ""
        return target_id in self.ruled_ids and self.hides_rows(self.snapshot.table(target_id))

    def hides_cells(self, table: Table) -> bool:
        return table.id in self.ruled_ids or bool(self.links_to_hidden(self.snapshot.table(table.id)))

    def shown_if(self, column: Column, row_sql: str) -> str:
        if not self.ruled_ids:
            return ALWAYS
        table = self.snapshot.table(self.snapshot.columns_by_id[column.id][0].id)
        return self.holds(table, table.column(column.id).read_rule, row_sql)

    def column(self, column_id: str) -> Compiled:
        """Any column's value as the person sees it, for the record `ROW`."""
        table = self.snapshot.table(self.snapshot.columns_by_id[column_id][0].id)
        if not self.is_bound_in(table):
            return compiled_column(self.snapshot, column_id)
        key, memo = ("column", column_id), self.conditions.memo
        if key not in memo:
            compiled = compile_columns(self.snapshot, self, table, table.columns, ROW)
            memo.update(zip((("column", each.id) for each in table.columns), compiled, strict=True))
        found: Compiled = memo[key]
        return found

    def cell(self, column: SnapshotColumn, row_sql: str) -> str:
        """SQL for a column's value as the person sees it, in any row or row image of its table."""
        table = self.snapshot.columns_by_id[column.id][0]
        return compile_column(self.snapshot, self, table, column, row_sql).sql

    def is_closed(self, column: SnapshotColumn) -> bool:
        """Whether it is a formula whose source was closed to the person after it was saved without `publish`."""
        return not all(self.can_read(self.snapshot.table(each)) for each in unpublished_sources(self.snapshot, column))

    def empty_ids(self, table: SnapshotTable) -> frozenset[str]:
        """The computed columns that read as empty in every row."""
        return frozenset(
            column.id
            for column in table.columns
            if column.is_computed and (self.is_closed(column) or self.column(column.id).sql.startswith("NULL::"))
        )

    def require_open(self, columns: Iterable[tuple[str, str]]) -> None:
        for table_id, column_id in columns:
            column = self.snapshot.table(table_id).column(column_id)
            if self.is_closed(column):
                message = _("Column {column} comes from a table that you may not read.")
                raise FORBIDDEN(message.format(column=column.name))

    # Expressions

    def scope(self, table: SnapshotTable | None = None) -> Scope:
        """For the person's own expression of `$user`, and with a table of `$row`, which is the record `ROW`."""
        user = Value(f"{quote(str(self.access.user_id))}::uuid", types.USER, True)
        readable = permissions.readable_ids(self.access, self.snapshot)
        scope = Scope(only_naming(self.snapshot, readable), self, {"user": user}, readable=readable)
        return scope.bind("row", Value(ROW, table.row_type, True)) if table else scope

    def is_bound_in(self, table: SnapshotTable) -> bool:
        """Whether any rule can change what the person sees of this table's records."""
        return bool(self.ruled_ids) and not self.ruled_ids.isdisjoint(reached_tables(self.snapshot, table))

    def memo(self, table: SnapshotTable) -> dict[Any, Any]:
        """A cache for SQL made for this table. Everyone to whom no rule applies shares the same cache."""
        return self.conditions.memo if self.is_bound_in(table) else self.snapshot.memo
