"""The statements that read records. PostgreSQL writes the JSON, so Python touches no value."""

import json
from collections.abc import Sequence

from chatrooms.core.access import RoomAccess
from chatrooms.expressions import quote, to_json
from chatrooms.tables.computed import compiled_column, hidden_ids
from chatrooms.tables.labels import label_sql, reference_label_sql
from chatrooms.tables.paging import order_sql, position_sql, ranges_after
from chatrooms.tables.schema import Snapshot, SnapshotTable
from chatrooms.tables.search import search_sql
from chatrooms.tables.selection import Selection

__all__ = ["label_sql", "page_sql", "record_json_sql", "search_sql"]


def record_json_sql(
    snapshot: Snapshot, table: SnapshotTable, access: RoomAccess | None = None, labels: bool = False
) -> str:
    """The record `t` as JSON text. Given `access`, columns hidden from that caller are null."""
    hidden = hidden_ids(access, snapshot, table) if access else frozenset()
    parts = [_values_sql(snapshot, table, hidden)]
    if access and labels:
        parts += ["',\"labels\":'", _labels_sql(access, snapshot, table, hidden)]
    return f"""concat('{{"id":', t.id, ',"version":', t.version, ',"values":', {", ".join(parts)}, '}}')"""


def page_sql(table: SnapshotTable, selection: Selection, item_sql: str, limit: int, cursor: str | None) -> str:
    """Rows of an item and its position. Items are made only for the records on the page."""
    order = f"ORDER BY {order_sql(selection.keys)} LIMIT {limit}"
    ranges = ranges_after(selection.keys, cursor) if cursor else ["true"]
    page = " UNION ALL ".join(
        f"(SELECT t.* FROM {table.relation} t WHERE {selection.condition} AND {each} {order})" for each in ranges
    )
    return f"SELECT {item_sql}, {position_sql(selection.keys)} FROM ({page}) t {order}"


def _values_sql(snapshot: Snapshot, table: SnapshotTable, hidden: frozenset[str]) -> str:
    key = ("values", table.id, hidden)
    if key not in snapshot.memo:
        snapshot.memo[key] = _object_sql(
            [
                (name, "NULL" if column_id in hidden else _value_sql(snapshot, column_id))
                for column_id, name in table.value_keys.items()
            ]
        )
    return str(snapshot.memo[key])


def _value_sql(snapshot: Snapshot, column_id: str) -> str:
    return to_json(compiled_column(snapshot, column_id).value, snapshot.time_zone)


def _labels_sql(access: RoomAccess, snapshot: Snapshot, table: SnapshotTable, hidden: frozenset[str]) -> str:
    labels = [
        (name, reference_label_sql(access, snapshot, compiled_column(snapshot, column_id).value))
        for column_id, name in table.value_keys.items()
        if column_id not in hidden
    ]
    return _object_sql([(name, f"to_json({label})") for name, label in labels if label])


def _object_sql(members: Sequence[tuple[str, str]]) -> str:
    """PostgreSQL's own builders stop at 50 keys, cut long keys short, or reorder them."""
    parts = ["'{'"]
    for place, (name, value_sql) in enumerate(members):
        key = f"{',' if place else ''}{json.dumps(name, ensure_ascii=False)}:"
        parts += [quote(key), f"({value_sql})::text"]
    return f"array_to_string(ARRAY[{', '.join(parts)}, '}}'], '', 'null')"
