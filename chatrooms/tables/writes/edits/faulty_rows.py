"""Finding which staged row is at fault. A set-wise statement says only that one is."""

from collections.abc import Sequence

import psycopg
from django.db import connection
from django.utils.translation import gettext as _
from psycopg import errors

from chatrooms.core.errors import Refusal
from chatrooms.core.errors.writes import AMBIGUOUS_ROW, CONSTRAINT_VIOLATION
from chatrooms.tables.schema.snapshot import Snapshot, SnapshotColumn, SnapshotTable


def refuse_repeated_key(stage: str, key: SnapshotColumn) -> None:
    if row := _first(_repeats_sql(stage, [key.id])):
        raise CONSTRAINT_VIOLATION(
            _("An earlier row has the same {key}, which is the key.").format(key=key.name), row=row
        )


def refuse_ambiguous_key(stage: str, table: SnapshotTable, key: SnapshotColumn) -> None:
    if key.unique:
        return
    matches = f"SELECT position FROM {stage} JOIN {table.relation} USING ({key.id}) GROUP BY 1 HAVING count(*) > 1"
    if row := _first(matches):
        raise AMBIGUOUS_ROW(
            _("Several records of {table} have this {key}, which is the key.").format(table=table.name, key=key.name),
            row=row,
        )


def name_row(
    refusal: Refusal,
    error: psycopg.Error,
    snapshot: Snapshot,
    table: SnapshotTable,
    stage: str,
    columns: Sequence[SnapshotColumn],
    key: str | None,
) -> None:
    """Add `row`, counted from 1, to the refusal of a constraint."""
    staged = {column.id: column for column in columns}
    constraint = error.diag.constraint_name or ""
    column = staged.get(error.diag.column_name or constraint.rpartition("_")[0])
    unmatched = f"NOT EXISTS (SELECT FROM {table.relation} live WHERE live.{key} = staged.{key})" if key else "true"
    rows = f"SELECT position FROM {stage} staged WHERE"
    if isinstance(error, errors.NotNullViolation):
        row = _first(f"{rows} {column.id} IS NULL" if column else f"{rows} {unmatched}")
    elif isinstance(error, errors.ForeignKeyViolation) and column:
        target = snapshot.get_table(column.link_table_id or "").relation
        unknown = f"NOT EXISTS (SELECT FROM {target} WHERE id = staged.{column.id})"
        # A link below zero may stand for another staged row.
        row = _first(f"{rows} {column.id} >= 0 AND {unknown}") or _first(f"{rows} {column.id} < 0")
    elif isinstance(error, errors.UniqueViolation | errors.ExclusionViolation):
        groups = [[column.id]] if column else [group for group in table.unique_together if staged.keys() >= set(group)]
        row = min(filter(None, (_first(_clashes_sql(stage, table, group, key)) for group in groups)), default=None)
    else:
        row = None
    if row:
        refusal.extra["row"] = row


def _clashes_sql(stage: str, table: SnapshotTable, column_ids: Sequence[str], key: str | None) -> str:
    other_record = f" WHERE (live.{key} = staged.{key}) IS NOT TRUE" if key else ""
    taken = f"SELECT position FROM {stage} staged JOIN {table.relation} live USING ({', '.join(column_ids)})"
    return f"{_repeats_sql(stage, column_ids)} UNION ALL {taken}{other_record}"


def _repeats_sql(stage: str, column_ids: Sequence[str]) -> str:
    columns = ", ".join(column_ids)
    return (
        f"SELECT position FROM {stage} JOIN (SELECT {columns}, min(position) AS first FROM {stage} "
        f"GROUP BY {columns} HAVING count(*) > 1) repeated USING ({columns}) WHERE position > first"
    )


def _first(positions_sql: str) -> int | None:
    with connection.cursor() as cursor:
        cursor.execute(f"SELECT min(position) FROM ({positions_sql}) found")
        position: int | None = cursor.fetchone()[0]
        return position
