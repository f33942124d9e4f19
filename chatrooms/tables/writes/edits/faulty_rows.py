"""Finding which staged row is at fault. A set-wise statement says only that one is."""

from collections.abc import Sequence
from typing import Any

import psycopg
from django.utils.translation import gettext as _
from psycopg import errors

from chatrooms.core.errors import Refusal
from chatrooms.core.errors.writes import AMBIGUOUS_ROW, CONSTRAINT_VIOLATION
from chatrooms.expressions import WHOLE_DATA
from chatrooms.tables.limits import FAULTS_LISTED
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.reads.records import record_gone
from chatrooms.tables.schema.snapshot import SnapshotColumn, SnapshotTable
from chatrooms.tables.sql import fetch_all
from chatrooms.tables.writes.edits.keyed_rows import Keyed, key_name
from chatrooms.tables.writes.edits.proposals import match_sql


def refuse_repeated_key(stage: str, keys: Sequence[SnapshotColumn]) -> None:
    if rows := _rows(_repeats_sql(stage, [key.id for key in keys])):
        raise CONSTRAINT_VIOLATION(
            _("An earlier row has the same {key}, which is the key.").format(key=key_name(keys)), **rows
        )


def refuse_partial_key(stage: str, keys: Sequence[SnapshotColumn]) -> None:
    """Such a row would never match, and so be added again by every import."""
    for key in keys if len(keys) > 1 else ():
        if rows := _rows(f"SELECT position FROM {stage} WHERE {key.id} IS NULL"):
            raise CONSTRAINT_VIOLATION(
                _("{column} is empty, and is part of the key.").format(column=key.name), **rows, column_id=key.id
            )


def refuse_ambiguous_key(keyed: Keyed, table: SnapshotTable) -> None:
    if any(key.unique for key in keyed.keys):
        return
    if rows := _rows(f"SELECT position FROM {keyed.joined} GROUP BY 1 HAVING count(*) > 1"):
        message = _("Several records of {table} have this {key}, which is the key.")
        raise AMBIGUOUS_ROW(message.format(table=table.name, key=key_name(keyed.keys)), **rows)


def refuse_missing_record(rows: str, records: str) -> None:
    """`rows` has `position` and `id`. A hidden record is as good as deleted."""
    unknown = f"NOT EXISTS (SELECT FROM {records} live WHERE live.id = staged.id)"
    if found := _rows(f"SELECT position FROM {rows} staged WHERE staged.id IS NOT NULL AND {unknown}"):
        raise record_gone(row=found["row"])


def name_row(
    refusal: Refusal,
    error: psycopg.Error,
    reader: Reader,
    table: SnapshotTable,
    stage: str,
    columns: Sequence[SnapshotColumn],
    keys: Sequence[str],
) -> None:
    """Add its `named_rows` to the refusal of a constraint, and `column_id` if it is one column's."""
    staged = {column.id: column for column in columns}
    constraint = error.diag.constraint_name or ""
    column = staged.get(error.diag.column_name or constraint.rpartition("_")[0])
    match = match_sql(reader, table, keys)
    unmatched = f"NOT EXISTS (SELECT FROM {reader.source(table)} live WHERE {match})"
    rows = f"SELECT position FROM {stage} staged WHERE"
    if isinstance(error, errors.NotNullViolation):
        found = _rows(f"{rows} {column.id} IS NULL" if column else f"{rows} {unmatched}")
    elif isinstance(error, errors.ForeignKeyViolation) and column:
        target = reader.source(reader.snapshot.table(column.link_table_id or ""))
        unknown = f"NOT EXISTS (SELECT FROM {target} target WHERE target.id = staged.{column.id})"
        # A link below zero may stand for another staged row.
        found = _rows(f"{rows} {column.id} >= 0 AND {unknown}") or _rows(f"{rows} {column.id} < 0")
    elif isinstance(error, errors.UniqueViolation | errors.ExclusionViolation):
        groups = [[column.id]] if column else [group for group in table.unique_together if staged.keys() >= set(group)]
        clashes = (_rows(_clashes_sql(stage, table, group, match)) for group in groups)
        found = min(filter(None, clashes), key=lambda each: each["row"], default={})
    else:
        found = {}
    refusal.extra |= found
    if found and column:
        refusal.extra["column_id"] = column.id


def _clashes_sql(stage: str, table: SnapshotTable, column_ids: Sequence[str], match: str) -> str:
    """A hidden record takes a value too, and the write has passed its rules by now."""
    same = f"{stage} staged JOIN {WHOLE_DATA.source(table)} live USING ({', '.join(column_ids)})"
    return f"{_repeats_sql(stage, column_ids)} UNION ALL SELECT position FROM {same} WHERE ({match}) IS NOT TRUE"


def _repeats_sql(stage: str, column_ids: Sequence[str]) -> str:
    columns = ", ".join(column_ids)
    return (
        f"SELECT position FROM {stage} JOIN (SELECT {columns}, min(position) AS first FROM {stage} "
        f"GROUP BY {columns} HAVING count(*) > 1) repeated USING ({columns}) WHERE position > first"
    )


def _rows(positions_sql: str) -> dict[str, Any]:
    distinct = f"SELECT DISTINCT position FROM ({positions_sql}) found"
    found = fetch_all(f"SELECT position, count(*) OVER () FROM ({distinct}) faulty ORDER BY 1 LIMIT {FAULTS_LISTED}")
    return named_rows([position for position, _count in found], found[0][1]) if found else {}


def named_rows(first: Sequence[int], count: int) -> dict[str, Any]:
    """A refusal's `row`, counted from 1. If there are several, also the first `rows` and how many `more_rows`."""
    return {"row": first[0]} | ({"rows": first, "more_rows": count - len(first)} if count > 1 else {})
