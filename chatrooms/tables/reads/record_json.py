"""A record as JSON. PostgreSQL writes it, so Python touches no value."""

import json
from collections.abc import Sequence

from chatrooms.expressions import quote, to_json
from chatrooms.tables.reads.labels import reference_label_sql, shortened
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.schema.snapshot import SnapshotTable

_RECORD = """concat('{{"id":', t.id, ',"version":', t.version, ',"values":', {}, '}}')"""
BARE_RECORD_SQL = _RECORD.format("'{}'")


def record_json_sql(reader: Reader, table: SnapshotTable, labels: bool = False) -> str:
    """The record `t` as JSON text."""
    table = reader.visible(table)
    empty = reader.empty_ids(table)
    parts = [_values_sql(reader, table, empty)]
    if labels:
        parts += ["',\"labels\":'", _labels_sql(reader, table, empty)]
    return _RECORD.format(", ".join(parts))


def _values_sql(reader: Reader, table: SnapshotTable, empty: frozenset[str]) -> str:
    key, memo = ("values", table.id, empty), reader.memo(table)
    if key not in memo:
        memo[key] = _object_sql(
            [
                (name, "NULL" if column_id in empty else _value_sql(reader, column_id))
                for column_id, name in table.value_keys.items()
            ]
        )
    return str(memo[key])


def _value_sql(reader: Reader, column_id: str) -> str:
    return to_json(reader.column(column_id).value, reader.snapshot.time_zone, "json")


def _labels_sql(reader: Reader, table: SnapshotTable, empty: frozenset[str]) -> str:
    labels = [
        (name, reference_label_sql(reader, reader.column(column_id).value))
        for column_id, name in table.value_keys.items()
        if column_id not in empty
    ]
    return _object_sql([(name, f"to_json({shortened(label)})") for name, label in labels if label])


def _object_sql(members: Sequence[tuple[str, str]]) -> str:
    """PostgreSQL's own builders stop at 50 keys, cut long keys short, or reorder them."""
    parts = ["'{'"]
    for place, (name, value_sql) in enumerate(members):
        key = f"{',' if place else ''}{json.dumps(name, ensure_ascii=False)}:"
        parts += [quote(key), f"({value_sql})::text"]
    return f"array_to_string(ARRAY[{', '.join(parts)}, '}}'], '', 'null')"
