"""Turns a caller's `where`, `search` and `order_by` into SQL, within what they may read."""

import re
from dataclasses import dataclass, field, replace

from django.utils.translation import gettext as _

from chatrooms.core.access import RoomAccess
from chatrooms.core.errors.common import INVALID_REQUEST
from chatrooms.expressions import (
    Compiled,
    Scope,
    Term,
    Value,
    compile_condition,
    compile_expression,
    types,
)
from chatrooms.tables import rights
from chatrooms.tables.computed import ROW, compiled_column, require_visible, row_scope
from chatrooms.tables.indexes import Wish
from chatrooms.tables.paging import SortKey, id_key, sort_key
from chatrooms.tables.refusals import refusal_for
from chatrooms.tables.schema import Snapshot, SnapshotTable
from chatrooms.tables.search import labelled_targets, search_sql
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
    access: RoomAccess,
    snapshot: Snapshot,
    table: SnapshotTable,
    where: str | None = None,
    search: str | None = None,
    order_by: str | None = None,
) -> Selection:
    selection = Selection()
    conditions = []
    if where and where.strip():
        compiled = _condition(access, snapshot, table, where)
        conditions.append(f"({compiled.sql})")
        selection.helpful_indexes |= {Wish("lookup", *column) for column in compiled.usage.lookups}
    if search and search.strip():
        conditions.append(search_sql(access, snapshot, table, search))
        searched = (table, *labelled_targets(access, snapshot, table).values())
        selection.helpful_indexes |= {Wish("search", each.id) for each in searched}
    selection.condition = " AND ".join(conditions) or "true"
    if order_by:
        _sort(access, snapshot, table, order_by, selection)
    return selection


def _scope(access: RoomAccess, snapshot: Snapshot, table: SnapshotTable) -> Scope:
    user = Value(f"'{access.user_id}'::uuid", types.USER, True)
    return row_scope(snapshot, table, rights.readable_ids(access, snapshot)).bind("user", user)


def _condition(access: RoomAccess, snapshot: Snapshot, table: SnapshotTable, where: str) -> Compiled:
    scope = _scope(access, snapshot, table)
    compiled = _checked(access, snapshot, compile_condition(where, scope), "where")
    if compiled.usage.references.isdisjoint({("now",), ("today",)}):
        return compiled
    # From a constant, a date such as last Monday is worked out once, and not for each record.
    (now,) = fetch_column("SELECT statement_timestamp()")
    return compile_condition(where, scope.bind("now", Value(f"'{now.isoformat()}'::timestamptz", types.DATETIME, True)))


def _checked(access: RoomAccess, snapshot: Snapshot, compiled: Compiled, parameter: str) -> Compiled:
    if compiled.problems:
        raise refusal_for(compiled.problems[0], parameter)
    require_visible(access, snapshot, compiled.usage.columns)
    return compiled


def _sort(access: RoomAccess, snapshot: Snapshot, table: SnapshotTable, order_by: str, selection: Selection) -> None:
    names = {*table.value_keys, *(column.name for column in table.columns)}
    whole = order_by.removeprefix("-") in names
    terms = [order_by] if whole else [term.strip() for term in _SORT_TERM.findall(order_by)]
    if len(terms) > MAX_SORT_KEYS:
        raise INVALID_REQUEST(_("order_by takes at most {limit} columns.").format(limit=MAX_SORT_KEYS))
    keys: list[SortKey] = []
    for term in terms:
        descending = term.startswith("-") and term not in names
        value = _sorted_value(access, snapshot, table, term[1:] if descending else term, names)
        if not keys and value.source.column:
            selection.helpful_indexes.add(Wish("desc" if descending else "asc", *value.source.column))
        keys.append(
            id_key(descending) if value.sql == id_key().sql else sort_key(value, descending, snapshot.time_zone)
        )
    by_id = any(key in (id_key(), id_key(True)) for key in keys)
    selection.keys = keys if by_id else [*keys, id_key()]


def _sorted_value(access: RoomAccess, snapshot: Snapshot, table: SnapshotTable, name: str, names: set[str]) -> Term:
    if name == "id" and name not in names:
        return _id_of(ROW)
    if name in names or not re.search(r"[.\[]", name):
        column = table.named_column(name)
        require_visible(access, snapshot, [(table.id, column.id)])
        value = compiled_column(snapshot, column.id).term
    else:
        path = compile_expression(f"$row.{name}", _scope(access, snapshot, table))
        value = _checked(access, snapshot, path, "order_by").term
    return as_numbered(snapshot, value, ROW)


def as_numbered(snapshot: Snapshot, value: Term, alias: str) -> Term:
    """An autonumber sorts by its record's id: as text, 10 would come before 9."""
    if value.hop:
        return replace(value.hop, value=as_numbered(snapshot, value.hop.value, value.hop.alias)).term
    is_autonumber = value.column and snapshot.columns_by_id[value.column[1]][1].type == "autonumber"
    return _id_of(alias) if is_autonumber else value


def _id_of(alias: str) -> Term:
    return Term(f"{alias}.id", types.INTEGER, True)
