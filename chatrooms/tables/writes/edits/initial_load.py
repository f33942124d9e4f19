"""Filling empty tables with records that bring their own ids and autonumbers, as one run."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

from django.db import connection

from chatrooms.core.permissions import RoomAccess
from chatrooms.expressions import WHOLE_DATA
from chatrooms.tables.permissions import require_manage_all
from chatrooms.tables.schema.ddl import number_records
from chatrooms.tables.schema.loading import room_snapshot
from chatrooms.tables.schema.snapshot import SnapshotColumn, SnapshotTable
from chatrooms.tables.writes.edits.deferred_links import links_deferred
from chatrooms.tables.writes.engine.checks import WriteChecks, write_checks
from chatrooms.tables.writes.engine.write_path import OpenRun, perform
from chatrooms.tables.writes.requests import WriteRequest
from chatrooms.tables.writes.schemas import RunResult

# Each unbroken stretch of ids is one entry of the log.
_LOG_RANGES = """
WITH ranges AS (
    SELECT min(id) AS low, max(id) AS high, min(place) AS place
    FROM (SELECT id, row_number() OVER (ORDER BY id) AS place FROM {relation}) numbered GROUP BY id - place
), logged AS (
    INSERT INTO writes_change (run_number, table_id, record_id, last_id, position)
    SELECT %s, %s, low, high, current_setting('writes.rows')::integer + place FROM ranges
)
SELECT current_setting('writes.rows')::integer + count(*) FROM {relation}"""


@dataclass(frozen=True)
class Load:
    table: SnapshotTable
    columns: Sequence[SnapshotColumn]
    rows: Iterable[Sequence[Any]]
    """Each has an id above `last_record_id`, then its values. Making them may run no query."""
    counters: dict[str, int]
    """The last number of each autonumber column."""


def load_tables(access: RoomAccess, loads: Sequence[Load], title: str, source: str = "api") -> RunResult:
    """Call it in a schema change that has locked the tables, and end with `move_ids_on`."""
    snapshot, tables = room_snapshot(access), [load.table for load in loads]
    require_manage_all(access, snapshot, [table.id for table in tables])
    checks = write_checks(snapshot, {table.id for table in tables})

    def write(run: OpenRun) -> None:
        with links_deferred(run, snapshot, tables):
            for load in loads:
                _load(run, checks, load)

    return perform(access, WriteRequest("import", title, source=source), checks, write)


def _load(run: OpenRun, checks: WriteChecks, load: Load) -> None:
    table, cursor, in_full = load.table, run.cursor, checks.reads_changes("insert")
    if not in_full:
        cursor.execute("SET LOCAL writes.run = ''")
    names = ", ".join(["id", *(column.id for column in load.columns)])
    with connection.wrap_database_errors, cursor.copy(f"COPY {table.relation} ({names}) FROM STDIN") as copy:
        for row in load.rows:
            copy.write_row(row)
    for column_id, last in load.counters.items():
        cursor.execute("UPDATE tables_counter SET last = greatest(last, %s) WHERE column_id = %s", [last, column_id])
    for column in table.columns:
        number_records(table, column)
    if not in_full:
        cursor.execute(_LOG_RANGES.format(relation=WHOLE_DATA.source(table)), [run.number, table.id])
        cursor.execute(f"SET LOCAL writes.rows = {cursor.fetchone()[0]}; SET LOCAL writes.run = {run.number}")
