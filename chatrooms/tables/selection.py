"""Turns a caller's `where`, `search` and `order_by` into SQL, within what they may read."""

import re
from dataclasses import dataclass, field

from django.utils.translation import gettext as _

from chatrooms.core.access import RoomAccess
from chatrooms.core.errors.common import INVALID_REQUEST
from chatrooms.expressions import (
    Compiled,
    Scope,
    Value,
    compile_condition,
    compile_expression,
    types,
)
from chatrooms.tables import rights
from chatrooms.tables.computed import compiled_column, require_visible, row_scope
from chatrooms.tables.paging import SortKey, id_key, sort_key
from chatrooms.tables.refusals import refusal_for
from chatrooms.tables.schema import Snapshot, SnapshotTable
from chatrooms.tables.search import search_sql

MAX_SORT_KEYS = 5
_SORT_TERM = re.compile(r"(?:\[[^\]]*\]|[^,])+")


@dataclass
class Selection:
    """Some of a table's records, in some order. Its SQL calls the record `t`."""

    condition: str = "true"
    keys: list[SortKey] = field(default_factory=lambda: [id_key()])
    helpful_indexes: set[tuple[str, str]] = field(default_factory=set)
    """Pairs of a purpose, as `indexes` names them, and a column id."""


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
        compiled = compile_condition(where, _scope(access, snapshot, table))
        _check(access, snapshot, compiled, "where")
        conditions.append(f"({compiled.sql})")
        selection.helpful_indexes |= {
            ("lookup", column_id) for owner, column_id in compiled.usage.lookups if owner == table.id
        }
    if search and search.strip():
        conditions.append(search_sql(snapshot, table, search, access))
        selection.helpful_indexes.add(("search", ""))
    selection.condition = " AND ".join(conditions) or "true"
    if order_by:
        _sort(access, snapshot, table, order_by, selection)
    return selection


def _scope(access: RoomAccess, snapshot: Snapshot, table: SnapshotTable) -> Scope:
    user = Value(f"'{access.user_id}'::uuid", types.USER, True)
    return row_scope(snapshot, table, rights.readable_ids(access, snapshot)).bind("user", user)


def _check(access: RoomAccess, snapshot: Snapshot, compiled: Compiled, parameter: str) -> None:
    if compiled.problems:
        raise refusal_for(compiled.problems[0], parameter)
    require_visible(access, snapshot, compiled.usage.columns)


def _sort(access: RoomAccess, snapshot: Snapshot, table: SnapshotTable, order_by: str, selection: Selection) -> None:
    names = {*table.value_keys, *(column.name for column in table.columns)}
    whole = order_by.removeprefix("-") in names
    terms = [order_by] if whole else [term.strip() for term in _SORT_TERM.findall(order_by)]
    if len(terms) > MAX_SORT_KEYS:
        raise INVALID_REQUEST(_("order_by takes at most {limit} columns.").format(limit=MAX_SORT_KEYS))
    keys: list[SortKey] = []
    for term in terms:
        descending = term.startswith("-") and term not in names
        name = term[1:] if descending else term
        if name == "id" and name not in names:
            keys.append(id_key(descending))
        elif name in names or not re.search(r"[.\[]", name):
            column = table.named_column(name)
            require_visible(access, snapshot, [(table.id, column.id)])
            if column.type == "autonumber":  # As text, 10 would come before 9.
                keys.append(id_key(descending))
                continue
            if not keys:
                selection.helpful_indexes.add(("desc" if descending else "asc", column.id))
            value = compiled_column(snapshot, column.id).value
            keys.append(sort_key(value, descending, snapshot.time_zone))
        else:
            path = compile_expression(f"$row.{name}", _scope(access, snapshot, table))
            _check(access, snapshot, path, "order_by")
            keys.append(sort_key(path.value, descending, snapshot.time_zone))
    by_id = any(key in (id_key(), id_key(True)) for key in keys)
    selection.keys = keys if by_id else [*keys, id_key()]
