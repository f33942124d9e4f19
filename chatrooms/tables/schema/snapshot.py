"""A room's tables as frozen values: what the expression compiler knows, with rights and tags."""

import re
from collections.abc import Container, Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cached_property
from typing import Any, cast
from uuid import UUID, uuid4

from django.utils.translation import gettext as _

from chatrooms.core.errors.common import NOT_FOUND
from chatrooms.expressions import types
from chatrooms.expressions.problems import ProblemError
from chatrooms.expressions.schema import Column, Rollup, Schema, Table
from chatrooms.tables.refusals import refusal_for
from chatrooms.tables.rehearsal import rehearsal
from chatrooms.tables.schema.column_types import COLUMN_TYPES, ColumnType, ValueRules
from chatrooms.tables.schema.column_types.base import DEFAULT_SCALE
from chatrooms.tables.schema.formats import Format

TEMPORARY = "pg_temp"
_PHYSICAL_NAME = re.compile(r"tbl_([0-9a-f]{32})")


@dataclass(frozen=True)
class SnapshotColumn(Column):
    read_rule: str = ""
    write_rule: str = ""
    retyped_at: datetime | None = None
    time_zone: str = "UTC"
    format: Format | None = None

    @cached_property
    def kind(self) -> ColumnType:
        return COLUMN_TYPES[self.type]

    @cached_property
    def rules(self) -> ValueRules:
        return ValueRules(self.scale, self.options, self.time_zone)

    @property
    def is_computed(self) -> bool:
        return not self.kind.stored

    @property
    def is_writable(self) -> bool:
        return self.kind.writable

    @property
    def may_be_label(self) -> bool:
        return self.is_computed or self.kind.can_be_label

    def value_type(self, link: types.LinkType | None) -> types.Type:
        return self.kind.value_type(self.rules, link)


@dataclass(frozen=True)
class SnapshotTable(Table):
    columns: tuple[SnapshotColumn, ...]
    description: str = ""
    member_access: str = "read"
    creator_id: UUID | None = None
    moderator_ids: frozenset[UUID] = frozenset()
    read_rule: str = ""
    write_rule: str = ""
    rule_message: str = ""
    label_id: str = ""
    """The column that was chosen to name its records, if any."""
    version: str = field(default="", compare=False)
    """Of the saved table that it was loaded from."""

    @property
    def physical_name(self) -> str:
        return self.relation.rpartition(".")[2]

    @property
    def physical_schema(self) -> str:
        return self.relation.rpartition(".")[0] or TEMPORARY

    @cached_property
    def stored_columns(self) -> tuple[SnapshotColumn, ...]:
        return tuple(column for column in self.columns if column.kind.stored)

    @cached_property
    def value_keys(self) -> dict[str, str]:
        """Each column's key in a record's `values`, by column id."""
        return {column.id: self.label(column) for column in self.columns}

    @cached_property
    def linked_table_ids(self) -> frozenset[str]:
        return frozenset(column.link_table_id for column in self.columns if column.link_table_id)

    @cached_property
    def access_rules(self) -> tuple[str, ...]:
        """Its own rules and its columns'."""
        owners: list[SnapshotTable | SnapshotColumn] = [self, *self.columns]
        return tuple(rule for owner in owners for rule in (owner.read_rule, owner.write_rule) if rule)

    def column(self, name_or_id: str) -> SnapshotColumn:
        return cast(SnapshotColumn, super().column(name_or_id))

    def named_column(self, name_or_id: str) -> SnapshotColumn:
        """A column that a request's body names: a miss is a 422 with a hint."""
        try:
            return self.column(name_or_id)
        except ProblemError as error:
            raise refusal_for(error.problem) from None

    def get_column(self, column_id: str) -> SnapshotColumn:
        """A column that a URL names: a miss is a 404."""
        try:
            return self.column(column_id)
        except ProblemError:
            raise NOT_FOUND(_("Column not found.")) from None


@dataclass(frozen=True)
class Snapshot(Schema):
    tables: tuple[SnapshotTable, ...]
    room_id: UUID
    version: UUID
    tags: Mapping[str, frozenset[str]]

    memo: dict[Any, Any] = field(default_factory=dict, init=False, compare=False, repr=False)
    """A cache for values that depend only on this snapshot. It lives as long as the snapshot does."""

    def __hash__(self) -> int:
        return hash(self.version)

    @cached_property
    def table_ids(self) -> frozenset[str]:
        return frozenset(table.id for table in self.tables)

    @cached_property
    def tables_with_rules(self) -> tuple[SnapshotTable, ...]:
        return tuple(table for table in self.tables if table.access_rules)

    def table(self, name_or_id: str) -> SnapshotTable:
        return cast(SnapshotTable, super().table(name_or_id))

    def get_table(self, name_or_id: str | UUID) -> SnapshotTable:
        """Gives no hint, which could name a table that the caller may not read."""
        try:
            return self.table(str(name_or_id))
        except ProblemError:
            raise NOT_FOUND(_("Table not found.")) from None

    def tables_read_by(self, sql: str) -> frozenset[str]:
        """The ids of the tables that a statement names, whether for its own sake or for a rule or a formula."""
        return self.table_ids & {str(UUID(digits)) for digits in set(_PHYSICAL_NAME.findall(sql))}

    def with_tables(self, tables: Iterable[SnapshotTable]) -> "Snapshot":
        """A copy in which these tables are added, or replace those with their ids."""
        merged = {table.id: table for table in (*self.tables, *tables)}
        return replace(self, tables=tuple(merged.values()), version=uuid4())

    def only(self, table_ids: Container[str]) -> "Snapshot":
        kept = tuple(table for table in self.tables if table.id in table_ids)
        return replace(self, tables=kept, version=uuid4())


def physical_schema(company_id: UUID | str) -> str:
    return f"co_{UUID(str(company_id)).hex}"


def physical_name(table_id: UUID | str) -> str:
    return f"tbl_{UUID(str(table_id)).hex}"


def column_info(row: Mapping[str, Any], time_zone: str) -> SnapshotColumn:
    """`row` holds the fields of a `models.Column`."""
    return SnapshotColumn(
        id=row["id"],
        name=row["name"],
        type=row["type"],
        required=row["required"],
        unique=row["unique"],
        default=row["default"],
        scale=DEFAULT_SCALE if row["scale"] is None else row["scale"],
        options=tuple(row["options"]),
        link_table_id=row["link_table_id"] and str(row["link_table_id"]),
        prefix=row["prefix"],
        format=Format.stored(row["format"]),
        expression=row["expression"] or None,
        rollup=row["rollup"] and Rollup(**row["rollup"]),
        published=row["published"],
        read_rule=row["read_rule"],
        write_rule=row["write_rule"],
        retyped_at=row["retyped_at"] and datetime.fromisoformat(str(row["retyped_at"])),
        time_zone=time_zone,
    )


def table_info(
    row: Mapping[str, Any],
    company_id: str,
    columns: Iterable[SnapshotColumn],
    moderator_ids: Iterable[str] = (),
) -> SnapshotTable:
    """`row` holds the fields of a `models.Table`."""
    table_id = UUID(str(row["id"]))
    creator_id = row["creator_id"] and UUID(str(row["creator_id"]))
    live, name = tuple(columns), physical_name(table_id)
    live_ids = {column.id for column in live}
    return SnapshotTable(
        id=str(table_id),
        name=row["name"],
        relation=name if rehearsal.get() else f"{physical_schema(company_id)}.{name}",
        columns=live,
        unique_together=tuple(tuple(ids) for ids in row["unique_together"] if live_ids >= {*ids}),
        description=row["description"],
        member_access=row["member_access"],
        read_rule=row["read_rule"],
        write_rule=row["write_rule"],
        rule_message=row["rule_message"],
        label_id=next((each.id for each in live if each.id == row["label_id"] and each.may_be_label), ""),
        creator_id=creator_id,
        moderator_ids=frozenset({*map(UUID, moderator_ids), creator_id} - {None}),
    )
