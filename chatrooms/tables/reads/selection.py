"""Turns a caller's `where`, `search` and `order_by` into SQL, within what they may read."""

import re
from dataclasses import dataclass, field, replace

from django.utils.translation import gettext as _

from chatrooms.core.errors.common import INVALID_REQUEST
from chatrooms.expressions import (
    Compiled,
    Term,
    Value,
    compile_condition,
    compile_expression,
    types,
)
from chatrooms.tables.reads.computed import ROW
from chatrooms.tables.reads.indexes import Wish
from chatrooms.tables.reads.paging import SortKey, id_key, sort_key
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.reads.search import labelled_targets, search_sql
from chatrooms.tables.refusals import refusal_for
from chatrooms.tables.schema.column_types import COLUMN_TYPES
from chatrooms.tables.schema.snapshot import Snapshot, SnapshotTable
from chatrooms.tables.sql import fetch_column

MAX_SORT_KEYS = 5
_SORT_TERM = re.compile(r"(?:\[[^\]]*\]|[^,])+")


@dataclass
class Selection:
    """Some of a table's records, in some order. Its SQL calls the record `t`."""

    condition: str = "true"
    keys: list[SortKey] = field(default_factory=lambda: [id_key()])
    helpful_indexes: set[Wish] = field(default_factory=set)


def select_records(
    reader: Reader,
    table: SnapshotTable,
    where: str | None = None,
    search: str | None = None,
    order_by: str | None = None,
) -> Selection:
    table = reader.visible(table)
    selection = Selection(helpful_indexes={Wish("lookup", *column) for column in reader.rule_lookups(table)})
    conditions = []
    if where and where.strip():
        compiled = _condition(reader, table, where)
        conditions.append(f"({compiled.sql})")
        selection.helpful_indexes |= {Wish("lookup", *column) for column in compiled.usage.lookups}
    if search and search.strip():
        conditions.append(search_sql(reader, table, search))
        searched = (table, *labelled_targets(reader, table).values())
        selection.helpful_indexes |= {Wish("search", each.id) for each in searched}
    selection.condition = " AND ".join(conditions) or "true"
    if order_by:
        _sort(reader, table, order_by, selection)
    return selection


def _condition(reader: Reader, table: SnapshotTable, where: str) -> Compiled:
    """A person's last filter on each table is kept, since every further page and refresh repeats it."""
    filters: dict[str, tuple[str, Compiled]] = reader.conditions.memo.setdefault("filters", {})
    if (last := filters.get(table.id)) and last[0] == where:
        return last[1]
    scope = reader.scope(table)
    compiled = _checked(reader, compile_condition(where, scope), "where")
    if compiled.usage.references.isdisjoint({("now",), ("today",)}):
        filters[table.id] = (where, compiled)
        return compiled
    # From a constant, a date such as last Monday is worked out once, and not for each record.
    (now,) = fetch_column("SELECT statement_timestamp()")
    return compile_condition(where, scope.bind("now", Value(f"'{now.isoformat()}'::timestamptz", types.DATETIME, True)))


def _checked(reader: Reader, compiled: Compiled, parameter: str) -> Compiled:
    if compiled.problems:
        raise refusal_for(compiled.problems[0], parameter)
    reader.require_open(compiled.usage.columns)
    return compiled


def _sort(reader: Reader, table: SnapshotTable, order_by: str, selection: Selection) -> None:
    names = {*table.value_keys, *(column.name for column in table.columns)}
    whole = order_by.removeprefix("-") in names
    terms = [order_by] if whole else [term.strip() for term in _SORT_TERM.findall(order_by)]
    if len(terms) > MAX_SORT_KEYS:
        raise INVALID_REQUEST(_("order_by takes at most {limit} columns.").format(limit=MAX_SORT_KEYS))
    keys: list[SortKey] = []
    for term in terms:
        descending = term.startswith("-") and term not in names
        path, value = _sorted_value(reader, table, term[1:] if descending else term, names)
        if not keys and value.source.column:
            selection.helpful_indexes.add(Wish("desc" if descending else "asc", *value.source.column))
        key = sort_key(value, descending, reader.snapshot.time_zone)
        keys.append(id_key(descending) if value.sql == id_key().sql else replace(key, path=path))
    by_id = any(key in (id_key(), id_key(True)) for key in keys)
    selection.keys = keys if by_id else [*keys, id_key()]


def _sorted_value(reader: Reader, table: SnapshotTable, name: str, names: set[str]) -> tuple[str, Term]:
    """What a sort term names: its path by ids, and its value."""
    if name == "id" and name not in names:
        return name, _id_of(ROW)
    if name in names or not re.search(r"[.\[]", name):
        column = table.named_column(name)
        reader.require_open([(table.id, column.id)])
        path, value = column.id, reader.column(column.id).term
    else:
        compiled = _checked(reader, compile_expression(f"$row.{name}", reader.scope(table)), "order_by")
        path, value = compiled.stored, compiled.term
    return path, as_numbered(reader.snapshot, value, ROW)


def as_numbered(snapshot: Snapshot, value: Term, alias: str) -> Term:
    """An autonumber sorts by its record's id: as text, 10 would come before 9."""
    if value.hop:
        return replace(value.hop, value=as_numbered(snapshot, value.hop.value, value.hop.alias)).term
    if not value.column or not COLUMN_TYPES[snapshot.columns_by_id[value.column[1]][1].type].numbered:
        return value
    if value.sql == f"{alias}.{value.column[1]}":
        return _id_of(alias)
    # A rule may hide the cell, so the number is taken from the value as it is shown.
    return Term(f"substring({value.sql} FROM '[0-9]+\\Z')::numeric", types.DECIMAL)


def _id_of(alias: str) -> Term:
    return Term(f"{alias}.id", types.INTEGER, True)
