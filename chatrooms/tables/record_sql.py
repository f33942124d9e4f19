"""A record as JSON. PostgreSQL writes it, so Python touches no value."""

import json
from collections.abc import Sequence

from chatrooms.core.access import RoomAccess
from chatrooms.expressions import quote, to_json
from chatrooms.tables.computed import compiled_column, hidden_ids
from chatrooms.tables.labels import reference_label_sql, shortened
from chatrooms.tables.schema import Snapshot, SnapshotTable

_RECORD = """concat('{{"id":', t.id, ',"version":', t.version, ',"values":', {}, '}}')"""
BARE_RECORD_SQL = _RECORD.format("'{}'")


def record_json_sql(
    snapshot: Snapshot, table: SnapshotTable, access: RoomAccess | None = None, labels: bool = False
) -> str:
    """The record `t` as JSON text. Given `access`, columns hidden from that caller are null."""
    hidden = hidden_ids(access, snapshot, table) if access else frozenset()
    parts = [_values_sql(snapshot, table, hidden)]
    if access and labels:
        parts += ["',\"labels\":'", _labels_sql(access, snapshot, table, hidden)]
    return _RECORD.format(", ".join(parts))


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
    return to_json(compiled_column(snapshot, column_id).value, snapshot.time_zone, "json")


def _labels_sql(access: RoomAccess, snapshot: Snapshot, table: SnapshotTable, hidden: frozenset[str]) -> str:
    labels = [
        (name, reference_label_sql(access, snapshot, compiled_column(snapshot, column_id).value))
        for column_id, name in table.value_keys.items()
        if column_id not in hidden
    ]
    return _object_sql([(name, f"to_json({shortened(label)})") for name, label in labels if label])


def _object_sql(members: Sequence[tuple[str, str]]) -> str:
    """PostgreSQL's own builders stop at 50 keys, cut long keys short, or reorder them."""
    parts = ["'{'"]
    for place, (name, value_sql) in enumerate(members):
        key = f"{',' if place else ''}{json.dumps(name, ensure_ascii=False)}:"
        parts += [quote(key), f"({value_sql})::text"]
    return f"array_to_string(ARRAY[{', '.join(parts)}, '}}'], '', 'null')"
