"""The computed values that an approval rule read, such as an order's total, which tell an approver why they are asked.

A waiting run is rolled back, so they cannot be worked out later. They are kept in the held change's `after` image.
They come from the whole data, so they are shown only to someone who sees all of each table that they came from.
"""

from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from typing import Any
from uuid import UUID

from chatrooms.core import json
from chatrooms.expressions import WHOLE_DATA, Usage, compile_column, quote, types
from chatrooms.expressions.sight import ALWAYS
from chatrooms.tables.reads.descriptions import kind_of_result
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.reads.rule_conditions import RULE_ROW
from chatrooms.tables.schema.column_types import COLUMN_TYPES
from chatrooms.tables.schema.snapshot import Snapshot, SnapshotColumn, SnapshotTable
from chatrooms.tables.sql import fetch_column
from chatrooms.tables.writes.schemas import Effect

NO_VALUES = "'{}'::jsonb"
HeldValues = dict[SnapshotColumn, dict[int, Any]]
"""By record id. Each column has the type of its result."""


def held_values_sql(snapshot: Snapshot, table: SnapshotTable, usage: Usage, row_sql: str) -> str:
    """What to add to a row's image, for a condition with this usage. Lists, people and links are not kept."""
    parts = [NO_VALUES]
    for column in (each for each in table.columns if each.is_computed and (table.id, each.id) in usage.columns):
        compiled = compile_column(snapshot, WHOLE_DATA, table, column, row_sql)
        kind = kind_of_result(compiled.type)
        if not (isinstance(compiled.type, types.ListType) or kind.shown_by_name):
            facts = quote(json.dumps_text({"type": kind.name, "tables": sorted(compiled.usage.all_tables)}))
            value = f"({facts})::jsonb || jsonb_build_object('value', {compiled.sql})"
            parts.append(f"jsonb_build_object('{_key(column)}', {value})")
    return " || ".join(parts)


def held_values(reader: Reader, run_id: UUID, table: SnapshotTable, effects: Sequence[Effect]) -> HeldValues:
    """For the effects of one table that this person was shown."""
    columns = [each for each in table.columns if each.is_computed and reader.shown_if(each, RULE_ROW) == ALWAYS]
    if not columns:
        return {}
    kept = ", ".join(f"after->'{_key(column)}'" for column in columns)
    ids = ", ".join(f"{effect.record_id:d}" for effect in effects)
    rows = fetch_column(
        f"SELECT json_build_array(record_id, ARRAY[{kept}])::text FROM writes_heldchange"
        f" WHERE run_id = '{run_id}' AND gated AND table_id = '{table.id}' AND record_id IN ({ids})"
    )
    found: HeldValues = {}
    for record_id, cells in map(json.loads_trusted, rows):
        for column, cell in zip(columns, cells, strict=True):
            if cell and all(_sees_all_of(reader, table_id) for table_id in cell["tables"]):
                value = COLUMN_TYPES[cell["type"]].from_log(cell["value"], column.rules)
                by_record = found.setdefault(replace(column, type=cell["type"]), {})
                by_record[record_id] = f"{value:f}" if isinstance(value, Decimal) else value
    return found


def _key(column: SnapshotColumn) -> str:
    """Not the column's id, which would be read as a cell if the column became a stored one."""
    return f"computed {column.id}"


def _sees_all_of(reader: Reader, table_id: str) -> bool:
    if table_id not in reader.snapshot.table_ids:
        return False
    table = reader.snapshot.table(table_id)
    hides_a_column = any(reader.shown_if(column, RULE_ROW) != ALWAYS for column in table.columns)
    return reader.can_read(table) and not (reader.hides_any(table) or hides_a_column)
