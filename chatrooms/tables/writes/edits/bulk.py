"""Writing many rows: copied into a temporary table before any lock is taken, then written set-wise."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any
from uuid import UUID, uuid4

from django.db import connection, transaction
from django.utils.translation import gettext as _
from psycopg import errors

from chatrooms.core.errors import Refusal
from chatrooms.core.errors.writes import COLUMNS_CHANGED
from chatrooms.core.permissions import RoomAccess
from chatrooms.tables.changes.stand_ins import on_stand_ins
from chatrooms.tables.permissions import can_manage, require_manage
from chatrooms.tables.reads.reader import Reader
from chatrooms.tables.rehearsal import rehearsal
from chatrooms.tables.restarts import restarts
from chatrooms.tables.schema.snapshot import SnapshotColumn, SnapshotTable
from chatrooms.tables.sql import execute, fetch_column
from chatrooms.tables.writes.edits import faulty_rows, kept_numbers, keyed_rows, partial_rows
from chatrooms.tables.writes.edits.columns import as_parameter, autonumbers_sql, retyped_since, writable_table
from chatrooms.tables.writes.edits.deferred_links import links_deferred
from chatrooms.tables.writes.edits.differences import Differences
from chatrooms.tables.writes.edits.proposals import RECORD_ID, match_sql, new_value_sql, proposed_sql
from chatrooms.tables.writes.engine.access_rules import under_rules
from chatrooms.tables.writes.engine.checks import WriteChecks, write_checks
from chatrooms.tables.writes.engine.errors import explained
from chatrooms.tables.writes.engine.record_ids import last_record_id, take_ids
from chatrooms.tables.writes.engine.write_path import OpenRun, perform
from chatrooms.tables.writes.requests import WriteRequest

# A larger insert is logged as one range of ids, with no images.
_ROWS_LOGGED_IN_FULL = 100
# So few hold the table no longer than a write does, and are not worth a copy of it.
_ROWS_PREVIEWED_IN_PLACE = 1000

UPSERT = "upsert"
"""The kind of run whose output has the id of each row's record."""


@dataclass(frozen=True)
class Staged:
    """`updated` leaves out matched rows whose values were already the same. The counts are 0 while a run waits."""

    run_id: UUID | None
    status: str
    inserted: int = 0
    updated: int = 0
    first_id: int = 0
    record_ids: Sequence[int] = ()
    differences: Differences = field(default_factory=Differences, compare=False)

    @property
    def inserted_ids(self) -> range:
        return range(self.first_id, self.first_id + self.inserted)


@dataclass(frozen=True)
class _Stage:
    """A temporary table: `position` from 1, `id` if that is the key, these columns, and any of `partial_rows`."""

    name: str
    columns: tuple[SnapshotColumn, ...]

    @property
    def written(self) -> list[str]:
        """An autonumber may be the key, but is never written."""
        return [column.id for column in self.columns if column.is_writable]


def write_rows(
    access: RoomAccess,
    table_id: str | UUID,
    column_ids: Sequence[str],
    rows: Iterable[Sequence[Any]],
    *,
    key: str | Sequence[str] | None = None,
    update_only: bool = False,
    numbers: str = "new",
    inner_links: Sequence[str] = (),
    blanks: str = "clear",
    similar_keys: str = "add",
    title: str = "",
    dry_run: bool = False,
    source: str = "api",
) -> Staged:
    """Insert `rows`; with `key`, a row that matches a record on those columns updates it.

    In the columns of `inner_links`, which link to this table, -N stands for the record that the Nth row writes.
    `blanks` is clear, keep or ask, and `similar_keys` is add, update or ask.
    `numbers` is new, keep or ask, for a new row whose key is an autonumber.
    """
    _snapshot, table = writable_table(access, table_id)
    inputs: dict[str, Any] = {"table_id": table.id, "columns": list(column_ids), "key": key}
    inputs |= {"update_only": True} if update_only else {}
    inputs |= {"numbers": numbers} if key and numbers != "new" else {}
    inputs |= {"inner_links": list(inner_links)} if inner_links else {}
    inputs |= {"blanks": blanks, "similar_keys": similar_keys} if key else {}
    request = WriteRequest("import", title or table.name, inputs=inputs, dry_run=dry_run, source=source)
    return stage_and_write(access, request, rows)


def stage_and_write(access: RoomAccess, request: WriteRequest, rows: Iterable[Iterable[Any]]) -> Staged:
    with transaction.atomic(), connection.cursor() as cursor:
        stage = _new_stage(access, request)
        if any(column.kind.holds_files for column in stage.columns):
            rows = (_as_parameters(stage, row, request) for row in rows)
        position = 0
        with connection.wrap_database_errors, cursor.copy(f"COPY {stage.name} FROM STDIN") as copy:
            for position, row in enumerate(rows, start=1):
                copy.write_row((position, *row))
        is_long_preview = request.dry_run and position > _ROWS_PREVIEWED_IN_PLACE and not rehearsal.get()
        staged = (_preview if is_long_preview else _write)(access, request, stage)
        if staged.run_id and staged.status == "pending_approval":
            cursor.execute(
                "INSERT INTO writes_heldrow (run_id, position, image) "
                f"SELECT %s, position, to_jsonb(staged) FROM {stage.name} staged ON CONFLICT DO NOTHING",
                [staged.run_id],
            )
        return staged


def _as_parameters(stage: _Stage, row: Iterable[Any], request: WriteRequest) -> list[Any]:
    cells = list(row)
    for place, column in enumerate(stage.columns, start=request.inputs.get("key") == RECORD_ID):
        cells[place] = as_parameter(column, cells[place])
    return cells


def replay(access: RoomAccess, request: WriteRequest) -> Staged:
    assert request.replay
    with transaction.atomic(), connection.cursor() as cursor:
        stage = _new_stage(access, request)
        _snapshot, table = writable_table(access, request.inputs["table_id"])
        if retyped_since(table, request.replay.requested_at).keys() & set(request.inputs["columns"]):
            raise columns_changed()
        cursor.execute(
            f"INSERT INTO {stage.name} SELECT staged.* "
            f"FROM writes_heldrow, jsonb_populate_record(NULL::{stage.name}, image) staged WHERE run_id = %s",
            [request.replay.run_id],
        )
        return _write(access, request, stage)


def _new_stage(access: RoomAccess, request: WriteRequest) -> _Stage:
    _snapshot, table = writable_table(access, request.inputs["table_id"])
    stage = _Stage(f"pg_temp.stage_{uuid4().hex}", _columns(table, request))
    definitions = ", id bigint" if request.inputs.get("key") == RECORD_ID else ""
    definitions += "".join(f", {column.id} {column.kind.storage(column.rules)}" for column in stage.columns)
    definitions += partial_rows.DEFINITIONS if request.inputs.get("partial") else ""
    with connection.cursor() as cursor:
        cursor.execute(f"CREATE TEMPORARY TABLE {stage.name} (position integer{definitions}) ON COMMIT DROP")
    return stage


def _columns(table: SnapshotTable, request: WriteRequest) -> tuple[SnapshotColumn, ...]:
    columns = {column.id: column for column in table.columns}
    if not columns.keys() >= set(request.inputs["columns"]):
        raise columns_changed()
    return tuple(columns[column_id] for column_id in request.inputs["columns"])


def columns_changed() -> Refusal:
    return COLUMNS_CHANGED(_("The table's columns changed before these records could be written. Send them again."))


@restarts
def _preview(access: RoomAccess, request: WriteRequest, stage: _Stage) -> Staged:
    snapshot, table = writable_table(access, request.inputs["table_id"])
    with explained(access, snapshot, is_trial=True), on_stand_ins(access, table.id):
        return _write_once(access, request, stage)


def _write_once(access: RoomAccess, request: WriteRequest, stage: _Stage) -> Staged:
    snapshot, table = writable_table(access, request.inputs["table_id"])
    if list(map(_storage, _columns(table, request))) != list(map(_storage, stage.columns)):
        raise columns_changed()
    inputs, keys, inner_links = request.inputs, key_ids(request.inputs), request.inputs.get("inner_links")
    keeps, differences = inputs.get("blanks") == "keep", Differences()
    reader, checks = Reader(access, snapshot).careful, write_checks(snapshot, {table.id})
    key_columns = [table.column(key) for key in keys if key != RECORD_ID]
    keyed = keyed_rows.Keyed(stage.name, reader.records(table, stage.columns), key_columns)
    if keys:
        with connection.cursor() as cursor:
            cursor.execute(f"ANALYZE {stage.name} ({', '.join(keys)})")
    if key_columns:
        faulty_rows.refuse_partial_key(stage.name, key_columns)
        faulty_rows.refuse_repeated_key(stage.name, key_columns)

    # Without a key every row is new, so they can be counted before the table is locked.
    new_rows = None if keys else fetch_column(f"SELECT count(*) FROM {stage.name}")[0]

    def keep_omitted() -> None:
        if inputs.get("partial"):
            partial_rows.keep_omitted(reader, table, stage.name, stage.columns, keys)

    def write(run: OpenRun) -> dict[str, Any]:
        numbered: list[SnapshotColumn] = []
        if key_columns:
            _match_keys(table, stage, keyed, inputs)
            differences.find_unmatched(keyed)
            if inputs.get("update_only"):
                run.cursor.execute(f"DELETE FROM {stage.name} staged WHERE {keyed.is_new}")
            elif differences.unmatched:
                numbered = _settle_numbers(access, table, keyed, inputs.get("numbers"))
        elif keys:
            faulty_rows.refuse_missing_record(stage.name, reader.source(table))
            if inputs.get("partial") and not request.replay:
                partial_rows.refuse_stale_version(reader, table, stage.name)
        keep_omitted()
        matched = _matched_ids(reader, table, stage, keys) if request.kind == UPSERT else None
        with (
            _linked_within(run, reader, table, stage, keys, inner_links) if inner_links else nullcontext(),
            under_rules(reader, run.number, [table], partial(_proposed, reader, stage, keys, keeps)),
        ):
            if key_columns and request.dry_run:
                differences.find_changes(reader, keyed, list(map(table.column, stage.written)), keeps)
            updated = _update(run, reader, table, stage, keys, keeps) if keys else 0
            inserted, first_id = _insert(run, reader, checks, table, stage, keys, numbered, new_rows)
        output: dict[str, Any] = {"inserted": inserted, "updated": updated, "first_id": first_id}
        if matched is not None:
            new_ids = iter(range(first_id, first_id + inserted))
            output["record_ids"] = [record_id or next(new_ids) for record_id in matched]
        return output

    try:
        result = perform(access, request, checks, write)
    except Refusal as refusal:
        if isinstance(refusal.__cause__, errors.IntegrityError):
            if inputs.get("update_only"):
                execute(f"DELETE FROM {stage.name} staged WHERE {keyed.is_new}")
            keep_omitted()
            faulty_rows.name_row(refusal, refusal.__cause__, reader, table, stage.name, stage.columns, keys)
        raise
    return Staged(result.run_id, result.status, **(result.output or {}), differences=differences)


_write = restarts(_write_once)


def key_ids(inputs: Mapping[str, Any]) -> list[str]:
    """A run's inputs have one key as it is, and several as a list."""
    key = inputs.get("key") or []
    return [key] if isinstance(key, str) else list(key)


def _proposed(reader: Reader, stage: _Stage, keys: Sequence[str], keeps: bool, table: SnapshotTable) -> str:
    """A row that matches a record and changes nothing is no write, so a whole export can be sent back."""
    rows = proposed_sql(reader, table, _matched(reader, table, stage, keys), stage.written, keeps)
    return f"SELECT * FROM ({rows} OFFSET 0) proposed WHERE before IS NULL OR changes <> '{{}}'"


def _matched(reader: Reader, table: SnapshotTable, stage: _Stage, keys: Sequence[str]) -> str:
    return f"{stage.name} staged LEFT JOIN {reader.source(table)} live ON {match_sql(reader, table, keys)}"


def _matched_ids(reader: Reader, table: SnapshotTable, stage: _Stage, keys: Sequence[str]) -> list[int | None]:
    return fetch_column(f"SELECT live.id FROM {_matched(reader, table, stage, keys)} ORDER BY position")


def _match_keys(table: SnapshotTable, stage: _Stage, keyed: keyed_rows.Keyed, inputs: Mapping[str, Any]) -> None:
    similar_keys = inputs.get("similar_keys", "add")
    if similar_keys != "add":
        keyed_rows.match_similar_keys(keyed, updates=similar_keys == "update")
    if similar_keys == "update":
        faulty_rows.refuse_repeated_key(stage.name, keyed.keys)
    faulty_rows.refuse_ambiguous_key(keyed, table)
    if inputs.get("blanks") == "ask":
        keyed_rows.refuse_erasing(keyed, [table.column(each) for each in stage.written])


def _settle_numbers(
    access: RoomAccess, table: SnapshotTable, keyed: keyed_rows.Keyed, numbers: str | None
) -> list[SnapshotColumn]:
    """Gives the autonumber whose staged values are written, if there is one."""
    key, *others = keyed.keys
    if others or not key.kind.numbered or not numbers:
        return []
    if numbers == "ask":
        kept_numbers.ask_about_numbers(keyed, key, may_keep=can_manage(access, table))
        return []
    # Anyone else might repeat the number of a record that is hidden from them.
    require_manage(access, table)
    kept_numbers.keep_numbers(keyed, key)
    return [key]


def _storage(column: SnapshotColumn) -> tuple[str, int, str | None]:
    return column.type, column.scale, column.link_table_id


@contextmanager
def _linked_within(
    run: OpenRun, reader: Reader, table: SnapshotTable, stage: _Stage, keys: Sequence[str], links: Sequence[str]
) -> Iterator[None]:
    """Turn links to staged rows into the ids that those rows have, or that `_insert` is about to give them."""
    new_id = f"{last_record_id(table)} + row_number() OVER (PARTITION BY live.id IS NULL ORDER BY position)"
    ids = f"SELECT position, coalesce(live.id, {new_id}) AS id FROM {_matched(reader, table, stage, keys)}"
    for link in links:
        run.cursor.execute(
            f"UPDATE {stage.name} SET {link} = target.id FROM ({ids}) target WHERE -{link} = target.position"
        )
    # An updated record may link to one that is inserted after it.
    with links_deferred(run, reader.snapshot, [table]):
        yield


def _update(run: OpenRun, reader: Reader, table: SnapshotTable, stage: _Stage, keys: Sequence[str], keeps: bool) -> int:
    values = {
        each: new_value_sql(reader, table.column(each), f"staged.{each}", keeps)
        for each in stage.written
        if each not in keys
    }
    if not values:
        return 0
    assignments = ", ".join(f"{column_id} = {value}" for column_id, value in values.items())
    differences = " OR ".join(f"live.{column_id} IS DISTINCT FROM {value}" for column_id, value in values.items())
    run.cursor.execute(
        f"UPDATE {table.relation} live SET {assignments}, version = version + 1 FROM {stage.name} staged "
        f"WHERE {match_sql(reader, table, keys)} AND ({differences})"
    )
    return int(run.cursor.rowcount)


def _insert(
    run: OpenRun,
    reader: Reader,
    checks: WriteChecks,
    table: SnapshotTable,
    stage: _Stage,
    keys: Sequence[str],
    numbered: Sequence[SnapshotColumn],
    count: int | None,
) -> tuple[int, int]:
    """Gives the count and the first id. The lock lets a run take a whole range of ids at once."""
    source, ordinal = f"{stage.name} staged", "position"
    if keys:
        source += f" WHERE NOT EXISTS (SELECT FROM {reader.source(table)} live WHERE {match_sql(reader, table, keys)})"
        ordinal = "row_number() OVER (ORDER BY position)"
    if count is None:
        run.cursor.execute(f"SELECT count(*) FROM {source}")
        count = run.cursor.fetchone()[0]
    if not count:
        return 0, 0
    last_id = take_ids(table, count)
    to_number = replace(table, columns=tuple(column for column in table.columns if column not in numbered))
    cells = {
        "id": f"{last_id - count} + {ordinal}",
        **{column_id: column_id for column_id in stage.written},
        **{column.id: column.id for column in numbered},
        **autonumbers_sql(run.cursor, to_number, count, ordinal),
    }
    insert = f"INSERT INTO {table.relation} ({', '.join(cells)}) SELECT {', '.join(cells.values())} FROM {source}"
    if count <= _ROWS_LOGGED_IN_FULL or checks.reads_changes("insert"):
        run.cursor.execute(insert)
    else:
        run.cursor.execute(
            f"""SET LOCAL writes.run = ''; {insert}; SET LOCAL writes.run = {run.number};
            INSERT INTO writes_change (run_number, table_id, record_id, last_id, position)
            VALUES ({run.number}, '{table.id}', {last_id - count + 1}, {last_id},
                    current_setting('writes.rows')::integer + 1)"""
        )
    return count, last_id - count + 1
