"""Direct edits of records. Each is a run: logged, gated and undoable."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any
from uuid import UUID

from django.utils.translation import gettext as _

from chatrooms.core import json
from chatrooms.core.errors.common import NOT_FOUND, STALE_VERSION
from chatrooms.core.permissions import RoomAccess
from chatrooms.expressions import quote
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.reads.records import records_json
from chatrooms.tables.restarts import restarts
from chatrooms.tables.schema.snapshot import SnapshotTable
from chatrooms.tables.sql import fetch_row
from chatrooms.tables.values import read_values
from chatrooms.tables.writes.edits.columns import as_parameter, autonumbers_sql, writable_table
from chatrooms.tables.writes.edits.proposals import new_value_sql, proposed_sql
from chatrooms.tables.writes.engine.access_rules import under_rules
from chatrooms.tables.writes.engine.checks import write_checks
from chatrooms.tables.writes.engine.write_path import OpenRun, perform
from chatrooms.tables.writes.log.images import row_from_image
from chatrooms.tables.writes.requests import WriteRequest

TableId = str | UUID
Values = Mapping[str, Any]


@dataclass(frozen=True)
class Written:
    """`content` is the record's JSON; None for a delete, or while the run waits."""

    run_id: UUID | None
    status: str
    content: bytes | None = None


@restarts
def create_record(
    access: RoomAccess, table_id: TableId, values: Values, *, idempotency_key: str | None = None, source: str = "api"
) -> Written:
    return create(access, _request(access, "create", table_id, idempotency_key, source, values=values))


@restarts
def update_record(
    access: RoomAccess,
    table_id: TableId,
    record_id: int,
    values: Values,
    *,
    expected_version: int | None = None,
    idempotency_key: str | None = None,
    source: str = "api",
) -> Written:
    request = _request(access, "update", table_id, idempotency_key, source, record_id=record_id, values=values)
    return update(access, request, expected_version)


@restarts
def delete_record(
    access: RoomAccess,
    table_id: TableId,
    record_id: int,
    *,
    expected_version: int | None = None,
    idempotency_key: str | None = None,
    source: str = "api",
) -> Written:
    request = _request(access, "delete", table_id, idempotency_key, source, record_id=record_id)
    return delete(access, request, expected_version)


def create(access: RoomAccess, request: WriteRequest) -> Written:
    reader, table = _open(access, request)
    values = _parameters(reader, table, request)

    def write(run: OpenRun) -> int:
        cells = {**dict.fromkeys(values, "%s"), **autonumbers_sql(run.cursor, table, 1, "1"), "version": "1"}
        run.cursor.execute(
            f"INSERT INTO {table.relation} ({', '.join(cells)}) VALUES ({', '.join(cells.values())}) RETURNING id",
            list(values.values()),
        )
        return int(run.cursor.fetchone()[0])

    return _edit(reader, request, table, write)


def update(access: RoomAccess, request: WriteRequest, expected_version: int | None = None) -> Written:
    reader, table = _open(access, request)
    values = _parameters(reader, table, request)
    assignments = "".join(f"{each} = {new_value_sql(reader, table.column(each), '%s')}, " for each in values)
    statement = f"UPDATE {table.relation} live SET {assignments}version = version + 1"
    write = _on_record(reader, table, request.inputs["record_id"], expected_version, statement, list(values.values()))
    return _edit(reader, request, table, write)


def delete(access: RoomAccess, request: WriteRequest, expected_version: int | None = None) -> Written:
    reader, table = _open(access, request)
    statement = f"DELETE FROM {table.relation} live"
    write = _on_record(reader, table, request.inputs["record_id"], expected_version, statement, [])
    return _edit(reader, request, table, write)


def _open(access: RoomAccess, request: WriteRequest) -> tuple[Reader, SnapshotTable]:
    snapshot, table = writable_table(access, request.inputs["table_id"])
    return Reader(access, snapshot).careful, table


def _request(
    access: RoomAccess, kind: str, table_id: TableId, key: str | None, source: str, **inputs: Any
) -> WriteRequest:
    """Columns are logged by id, so that a rename does not change what a waiting edit means."""
    snapshot, table = writable_table(access, table_id)
    if abs(inputs.get("record_id", 0)) >= 2**63:
        raise NOT_FOUND(_("No such record."))
    if "values" in inputs:
        values = _read(Reader(access, snapshot), table, inputs)
        columns = (table.column(column_id) for column_id in values)
        inputs["values"] = {column.id: column.kind.to_json(values[column.id], column.rules) for column in columns}
    return WriteRequest(kind, table.name, inputs={"table_id": table.id, **inputs}, idempotency_key=key, source=source)


def _read(reader: Reader, table: SnapshotTable, inputs: Values) -> dict[str, Any]:
    return read_values(reader, table, inputs["values"], record_id=inputs.get("record_id"))


def _parameters(reader: Reader, table: SnapshotTable, request: WriteRequest) -> dict[str, Any]:
    values = _read(reader, table, request.inputs)
    return {column_id: as_parameter(table.column(column_id), value) for column_id, value in values.items()}


def _on_record(
    reader: Reader,
    table: SnapshotTable,
    record_id: int,
    expected_version: int | None,
    statement: str,
    parameters: list[Any],
) -> Callable[[OpenRun], int]:
    def write(run: OpenRun) -> int:
        run.cursor.execute(
            f"{statement} WHERE id = %s AND version = coalesce(%s, version) AND {reader.row_shown_if(table, 'live')}",
            [*parameters, record_id, expected_version],
        )
        if run.cursor.rowcount:
            return record_id
        if found := fetch_row(f"SELECT version FROM {reader.source(table)} live WHERE id = %s", [record_id]):
            raise STALE_VERSION(_("This record has changed since you read it."), version=found[0])
        raise NOT_FOUND(_("No such record."))

    return write


def _proposed(reader: Reader, request: WriteRequest, table: SnapshotTable) -> str:
    record_id, values = request.inputs.get("record_id"), request.inputs.get("values")
    live = f"{reader.source(table)} live"
    if values is None:
        deleted = "NULL::integer AS position, to_jsonb(live) AS before, NULL::jsonb AS changes"
        return f"SELECT {deleted} FROM {live} WHERE id = {record_id:d}"
    staged = (
        f"(SELECT NULL::integer AS position, * FROM {row_from_image(table, quote(json.dumps_text(values)))}) staged"
    )
    join = f"LEFT JOIN {live} ON false" if record_id is None else f"JOIN {live} ON live.id = {record_id:d}"
    return proposed_sql(reader, table, f"{staged} {join}", list(values))


def _edit(reader: Reader, request: WriteRequest, table: SnapshotTable, write: Callable[[OpenRun], int]) -> Written:
    contents: list[bytes] = []

    def read_back(record_id: int) -> bytes:
        return b"" if request.kind == "delete" else records_json(reader, table, [record_id])[1:-1]

    def write_and_read(run: OpenRun) -> dict[str, int]:
        with under_rules(reader, run.number, [table], partial(_proposed, reader, request)):
            record_id = write(run)
        # Under the lock, so that the answer is this write's version and not a later one.
        contents.append(read_back(record_id))
        return {"record_id": record_id}

    result = perform(reader.access, request, write_checks(reader.snapshot, {table.id}), write_and_read)
    if result.status != "succeeded":
        return Written(result.run_id, result.status)
    content = contents[0] if contents else read_back(result.output["record_id"])
    if not content and request.kind != "delete":
        raise NOT_FOUND(_("The record was written, and has been deleted since."))
    return Written(result.run_id, result.status, content or None)
