"""A frozen snapshot of a room's tables: all that the compiler knows about them."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Generic, TypeVar

from django.utils.translation import gettext as _

from chatrooms.expressions import types
from chatrooms.expressions.problems import ProblemError, did_you_mean


@dataclass(frozen=True)
class Rollup:
    """``function`` over ``column_id`` of the rows of ``table_id`` whose ``link_id`` points here."""

    table_id: str
    link_id: str
    function: str
    column_id: str | None = None


@dataclass(frozen=True)
class Column(ABC):
    """``id`` is also the physical name. A computed column has no physical column.

    Expressions do not know the column types: a subclass answers for them.
    """

    id: str
    name: str
    type: str
    required: bool = False
    unique: bool = False
    default: object = None
    scale: int = 2
    options: tuple[str, ...] = ()
    link_table_id: str | None = None
    prefix: str = ""
    expression: str | None = None
    rollup: Rollup | None = None
    published: bool = False

    @property
    @abstractmethod
    def is_computed(self) -> bool: ...

    @property
    @abstractmethod
    def is_writable(self) -> bool: ...

    @abstractmethod
    def value_type(self, link: types.LinkType | None) -> types.Type:
        """``link`` is to the table that ``link_table_id`` names."""


@dataclass(frozen=True)
class Table:
    """``relation`` is the qualified physical name, ready for SQL."""

    id: str
    name: str
    relation: str
    columns: tuple[Column, ...]
    unique_together: tuple[tuple[str, ...], ...] = ()

    @cached_property
    def _names(self) -> "_Names[Column]":
        return _Names("column", f"Table {self.name}", self.columns)

    @cached_property
    def columns_by_id(self) -> dict[str, tuple["Table", Column]]:
        """Kept here, since most tables outlast a change of the room's schema."""
        return {column.id: (self, column) for column in self.columns}

    @property
    def row_type(self) -> types.RowType:
        return types.RowType(self.id, self.name, self.relation)

    @property
    def link_type(self) -> types.LinkType:
        return types.LinkType(self.id, self.name)

    def column(self, name_or_id: str) -> Column:
        """Raises ProblemError: ``unknown_column`` or ``ambiguous_column``."""
        return self._names.find(name_or_id)

    def label(self, column: Column) -> str:
        """The column's name, or its id where the name would not find it."""
        return self._names.label(column)


@dataclass(frozen=True)
class Group:
    id: str
    name: str


@dataclass(frozen=True)
class Schema:
    tables: tuple[Table, ...]
    time_zone: str
    company_id: str
    groups: tuple[Group, ...] = field(default=(), kw_only=True)

    @cached_property
    def _names(self) -> "_Names[Table]":
        return _Names("table", "This room", self.tables)

    @cached_property
    def columns_by_id(self) -> dict[str, tuple[Table, Column]]:
        merged: dict[str, tuple[Table, Column]] = {}
        for table in self.tables:
            merged |= table.columns_by_id
        return merged

    def table(self, name_or_id: str) -> Table:
        """Raises ProblemError: ``unknown_table`` or ``ambiguous_table``."""
        return self._names.find(name_or_id)

    def label(self, table: Table) -> str:
        """The table's name, or its id where the name would not find it."""
        return self._names.label(table)

    def link_label(self, link: Column) -> str:
        """How `related` names a link: by its table, with its own name if another leads to the same place."""
        table = self.columns_by_id[link.id][0]
        if self.label(table) != table.name or table.label(link) != link.name:
            return link.id
        is_only = sum(each.link_table_id == link.link_table_id for each in table.columns) == 1
        return table.name if is_only else f"{table.name}.{link.name}"

    def group(self, name_or_id: str) -> Group:
        """Raises ProblemError: ``unknown_group``."""
        by_name = {group.name: group for group in self.groups}
        found = {**by_name, **{group.id: group for group in self.groups}}.get(name_or_id)
        if found is None:
            message = _("This room has no group '{name}'.").format(name=name_or_id)
            raise ProblemError("unknown_group", message, did_you_mean(name_or_id, by_name))
        return found

    def stored_type(self, column: Column) -> types.Type:
        """The type of the values of a column that is not computed."""
        return column.value_type(self.table(column.link_table_id).link_type if column.link_table_id else None)


_Named = TypeVar("_Named", Column, Table)


class _Names(Generic[_Named]):
    def __init__(self, noun: str, owner: str, things: Sequence[_Named]) -> None:
        self._noun = noun
        self._owner = owner
        self._by_id: dict[str, _Named] = {thing.id: thing for thing in things}
        self._by_name: dict[str, list[_Named]] = {}
        for thing in things:
            self._by_name.setdefault(thing.name, []).append(thing)

    def find(self, name_or_id: str) -> _Named:
        if name_or_id in self._by_id:
            return self._by_id[name_or_id]
        matches = self._by_name.get(name_or_id, [])
        if len(matches) == 1:
            return matches[0]
        if matches:
            several = (
                _("This room has {count} tables named '{name}': {ids}.")
                if self._noun == "table"
                else _("{table} has {count} columns named '{name}': {ids}.")
            )
            ids = ", ".join(match.id for match in matches)
            raise ProblemError(
                f"ambiguous_{self._noun}",
                several.format(table=self._owner, count=len(matches), name=name_or_id, ids=ids),
                _("Write the id of the one that you mean."),
            )
        missing = (
            _("This room has no table '{name}'.") if self._noun == "table" else _("{table} has no column '{name}'.")
        )
        raise ProblemError(
            f"unknown_{self._noun}",
            missing.format(table=self._owner, name=name_or_id),
            did_you_mean(name_or_id, self._by_name),
        )

    def label(self, thing: _Named) -> str:
        is_clear = len(self._by_name[thing.name]) == 1 and thing.name not in self._by_id
        return thing.name if is_clear else thing.id
