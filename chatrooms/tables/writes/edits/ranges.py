"""Changing or deleting many records that are named by id, as one run."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any
from uuid import UUID

from psycopg import errors

from chatrooms.core.errors import Refusal
from chatrooms.core.permissions import RoomAccess
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.restarts import restarts
from chatrooms.tables.schema.snapshot import SnapshotTable
from chatrooms.tables.writes.edits.bulk import Staged, stage_and_write
from chatrooms.tables.writes.edits.columns import writable_table
from chatrooms.tables.writes.edits.faulty_rows import refuse_missing_record
from chatrooms.tables.writes.edits.partial_rows import staged_cells
from chatrooms.tables.writes.edits.proposals import RECORD_ID
from chatrooms.tables.writes.engine.access_rules import under_rules
from chatrooms.tables.writes.engine.checks import write_checks
from chatrooms.tables.writes.engine.write_path import OpenRun, perform
from chatrooms.tables.writes.requests import WriteRequest
from chatrooms.tables.writes.schemas import RunResult

_KEY_IN_DETAIL = re.compile(r"\(id\)=\((\d+)\)")


def write_cells(
    access: RoomAccess,
    table_id: str,
    column_ids: Sequence[str],
    rows: Iterable[Sequence[Any]],
    *,
    starting: Mapping[str, Any],
    source: str,
) -> Staged:
    """Each row is a record's id, or None for a new record, and then its values.

    `starting` has checked values by column id, which only the new records get, and only in other columns.
    """
    _snapshot, table = writable_table(access, table_id)
    others = {column_id: value for column_id, value in starting.items() if column_id not in column_ids}
    inputs: dict[str, Any] = {"table_id": table.id, "columns": [*column_ids, *others], "key": RECORD_ID}
    if others:
        inputs["partial"], defaults = True, dict.fromkeys(column_ids) | others
        rows = ((id_, *staged_cells(dict(zip(column_ids, cells, strict=True)), defaults)) for id_, *cells in rows)
    return stage_and_write(access, WriteRequest("cells", table.name, inputs=inputs, source=source), rows)


@restarts
def delete_records(
    access: RoomAccess,
    table_id: UUID | str,
    record_ids: Sequence[int],
    *,
    source: str = "api",
    idempotency_key: str | None = None,
) -> RunResult:
    """A refusal's `row` counts these ids from 1."""
    _snapshot, table = writable_table(access, table_id)
    inputs = {"table_id": table.id, "record_ids": list(record_ids)}
    request = WriteRequest("bulk_delete", table.name, inputs=inputs, idempotency_key=idempotency_key, source=source)
    return delete(access, request)


def delete(access: RoomAccess, request: WriteRequest) -> RunResult:
    snapshot, table = writable_table(access, request.inputs["table_id"])
    reader, record_ids = Reader(access, snapshot).careful, request.inputs["record_ids"]
    listed = f"'{{{','.join(f'{each:d}' for each in record_ids)}}}'::bigint[]"
    rows = f"(SELECT * FROM unnest({listed}) WITH ORDINALITY given (id, position))"

    def proposed(table: SnapshotTable) -> str:
        deleted = "position, to_jsonb(live) AS before, NULL::jsonb AS changes"
        return f"SELECT {deleted} FROM {rows} staged JOIN {reader.source(table)} live USING (id)"

    def write(run: OpenRun) -> dict[str, int]:
        refuse_missing_record(rows, reader.source(table))
        with under_rules(reader, run.number, [table], proposed):
            run.cursor.execute(f"DELETE FROM {table.relation} WHERE id = ANY ({listed})")
            return {"deleted": run.cursor.rowcount}

    try:
        return perform(access, request, write_checks(snapshot, {table.id}), write)
    except Refusal as refusal:
        cause = refusal.__cause__
        is_linked = isinstance(cause, errors.ForeignKeyViolation | errors.RestrictViolation)
        if is_linked and (key := _KEY_IN_DETAIL.search(str(cause))) and int(key[1]) in record_ids:
            refusal.extra["row"] = record_ids.index(int(key[1])) + 1
        raise
